//! The members of an archive that can be read only from its start. One thread reads it, and hands
//! each member on: a small one whole, and a large one as it is taken.

use std::io::{self, Cursor, Read};
use std::sync::mpsc::{self, Receiver, SyncSender};
use std::sync::{Arc, Mutex};

use crate::base::error::Error;
use crate::input::{Input, Inputs};

/// A member up to this size is handed on whole.
const WHOLE_BYTES: u64 = 1 << 20;
const CHUNK_BYTES: u64 = 256 << 10;
/// This many members, or chunks of one, may wait to be taken.
const WAITING: usize = 8;

pub struct Relay(SyncSender<Input<'static>>);

/// The inputs that `read` gives to a relay, on a thread of its own.
pub fn inputs(read: impl FnOnce(&Relay) + Send + 'static) -> Inputs<'static> {
    let (sender, receiver) = mpsc::sync_channel(WAITING);
    match std::thread::Builder::new().spawn(move || read(&Relay(sender))) {
        Ok(_) => Box::new(receiver.into_iter()),
        Err(cause) => {
            Box::new([Input::failure(Error::unreadable("an archive", cause))].into_iter())
        }
    }
}

/// Bytes that come in chunks. An error is the last of them.
struct Chunks(Cursor<Vec<u8>>, Receiver<io::Result<Vec<u8>>>);

impl Read for Chunks {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        while self.0.position() == self.0.get_ref().len() as u64 {
            let Ok(chunk) = self.1.recv() else { return Ok(0) };
            self.0 = Cursor::new(chunk?);
        }
        self.0.read(buffer)
    }
}

/// A reader that gives nothing but a fault.
pub struct Failing(pub io::ErrorKind, pub String);

impl Read for Failing {
    fn read(&mut self, _: &mut [u8]) -> io::Result<usize> {
        Err(io::Error::new(self.0, self.1.clone()))
    }
}

impl Relay {
    /// It returns `None` if the run has ended.
    pub fn send(&self, input: Input<'static>) -> Option<()> {
        self.0.send(input).ok()
    }

    /// Hands on `bytes`, as the member that `finish` completes. A fault in them is that member's damage.
    pub fn send_member(
        &self,
        mut bytes: impl Read,
        finish: impl FnOnce(Input<'static>) -> Input<'static>,
    ) -> Option<()> {
        let mut head = Vec::new();
        let fault = bytes.by_ref().take(WHOLE_BYTES).read_to_end(&mut head).err();
        let head = Arc::<[u8]>::from(head);
        let (held_bytes, preview) = (head.len() as u64, head.clone());
        if fault.is_some() || held_bytes < WHOLE_BYTES {
            let open = move || match &fault {
                Some(it) => Ok(Box::new(
                    Cursor::new(head.clone()).chain(Failing(it.kind(), it.to_string())),
                ) as Box<dyn Read + Send>),
                None => Ok(Box::new(Cursor::new(head.clone())) as _),
            };
            let mut input = finish(Input::member(Arc::new(open)));
            input.origin.held_bytes = held_bytes;
            return self.send(input);
        }
        let (chunks, receiver) = mpsc::sync_channel(WAITING);
        let rest = Mutex::new(Some(Cursor::new(head).chain(Chunks(Cursor::default(), receiver))));
        let open = move || {
            let rest = rest.lock().ok().and_then(|mut it| it.take());
            rest.map(|it| Box::new(it) as _).ok_or(io::Error::other("it can be read only once"))
        };
        let mut input = finish(Input::member(Arc::new(open)));
        input.origin.preview = Some(preview);
        self.send(input)?;
        loop {
            let mut chunk = Vec::with_capacity(CHUNK_BYTES as usize);
            let read = bytes.by_ref().take(CHUNK_BYTES).read_to_end(&mut chunk);
            // A member that nobody takes is passed over.
            if chunks.send(Ok(chunk)).is_err() || !read.as_ref().is_ok_and(|&count| count > 0) {
                read.err().map(|fault| chunks.send(Err(fault)));
                return Some(());
            }
        }
    }
}
