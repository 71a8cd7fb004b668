//! Messages that a program hands over one by one.
//!
//! They wait in a pipe, each after its length, so that they can be copied to a file and read again.
//! The walk gets them as lines of base64, which is the framing that adds no bytes of its own.

use std::io::{self, BufRead, BufReader, Cursor, Read};
use std::sync::Arc;

use super::Stored;
use super::dump::{Encoding, Notation};

/// The bytes of some pieces, end to end. A piece is made when the one before has been read.
struct Joined<I> {
    pieces: I,
    current: Cursor<Vec<u8>>,
}

impl<I: Iterator<Item = io::Result<Vec<u8>>>> Read for Joined<I> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        if self.current.fill_buf()?.is_empty() {
            self.current = Cursor::new(self.pieces.next().transpose()?.unwrap_or_default());
        }
        self.current.read(buffer)
    }
}

pub fn packed(messages: impl Iterator<Item = io::Result<Vec<u8>>>) -> impl Read {
    let with_length = |message: Vec<u8>| [&message.len().to_le_bytes()[..], &message].concat();
    let pieces = messages.fuse().map(move |message| message.map(with_length));
    Joined { pieces, current: Cursor::default() }
}

/// The lines for the messages in `packed`. Their own sizes are what is `stored`.
pub fn as_lines(packed: impl Read, stored: Arc<Stored>) -> impl Read {
    let mut packed = BufReader::new(packed);
    let mut next_line = move || {
        stored.require_wanted()?;
        if packed.fill_buf()?.is_empty() {
            return Ok(None);
        }
        let mut length = [0; size_of::<usize>()];
        packed.read_exact(&mut length)?;
        let mut message = vec![0; usize::from_le_bytes(length)];
        packed.read_exact(&mut message)?;
        stored.note_taken(message.len());
        let line = Notation::plainest(Encoding::Base64).encode_line(&message) + "\n";
        Ok(Some(line.into_bytes()))
    };
    let pieces = std::iter::from_fn(move || next_line().transpose());
    Joined { pieces, current: Cursor::default() }
}
