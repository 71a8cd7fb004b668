//! Work on a thread of its own. The calling thread waits without the GIL, heeds Ctrl-C, and runs
//! all the Python code that the work needs. A database cursor may be used on no other thread.

use std::io;
use std::panic::AssertUnwindSafe;
use std::sync::mpsc::{self, Receiver, Sender};
use std::thread;
use std::time::Duration;

use protoprofile::{Profiler, Progress};
use pyo3::prelude::*;
use pyo3::pybacked::PyBackedBytes;

use crate::keywords::Result;
use crate::outcome::Outcome;

const SIGNAL_CHECKS: Duration = Duration::from_millis(50);
/// Work that has been cancelled gets this long to remove its temporary files. After that it is left
/// to end by itself, since it may be waiting for a pipe.
const GRACE: Duration = Duration::from_secs(1);
/// That of a main thread, which is what the command line has.
const STACK_BYTES: usize = 8 << 20;

enum Event {
    Started(Progress),
    /// The work waits for what the feed at this index gives next.
    Wants(usize, Sender<Vec<PyBackedBytes>>),
    Ended(thread::Result<Result<Outcome>>),
}

pub struct Job<'py> {
    py: Python<'py>,
    /// Python functions, each of which returns some more bytes, or an empty list at their end.
    feeds: Vec<Bound<'py, PyAny>>,
    sender: Sender<Event>,
    events: Receiver<Event>,
}

/// The work's way to reach the calling thread.
pub struct Caller(Sender<Event>);

impl Caller {
    /// Lets the calling thread cancel the runs of `profiler`.
    pub fn watching<'s>(&self, profiler: Profiler<'s>) -> Profiler<'s> {
        let _ = self.0.send(Event::Started(profiler.progress()));
        profiler
    }
}

impl<'py> Job<'py> {
    pub fn new(py: Python<'py>) -> Self {
        let (sender, events) = mpsc::channel();
        Self { py, feeds: Vec::new(), sender, events }
    }

    /// The pieces that `feed` gives, for any thread to take while the job runs.
    pub fn pieces_of(
        &mut self,
        feed: Bound<'py, PyAny>,
    ) -> impl Iterator<Item = io::Result<Vec<u8>>> + Send + use<> {
        let index = self.feeds.len();
        self.feeds.push(feed);
        let sender = self.sender.clone();
        let mut waiting = Vec::new().into_iter();
        let pieces = std::iter::from_fn(move || {
            if waiting.len() == 0 {
                let (reply, replies) = mpsc::channel();
                let _ = sender.send(Event::Wants(index, reply));
                match replies.recv() {
                    Ok(pieces) => waiting = pieces.into_iter(),
                    Err(_) => return Some(Err(io::Error::other("the caller has given up"))),
                }
            }
            waiting.next().map(|piece| Ok(piece.to_vec()))
        });
        pieces.fuse()
    }

    /// An exception from a feed or a signal ends the work, and is then raised as it is.
    pub fn run(
        mut self,
        work: impl FnOnce(&Caller) -> Result<Outcome> + Send + 'static,
    ) -> PyResult<Outcome> {
        let caller = Caller(self.sender.clone());
        thread::Builder::new().stack_size(STACK_BYTES).spawn(move || {
            let ending = std::panic::catch_unwind(AssertUnwindSafe(|| work(&caller)));
            let _ = caller.0.send(Event::Ended(ending));
        })?;
        let mut progress = None;
        match self.serve(&mut progress) {
            Ok(ending) => Ok(ending.unwrap_or_else(|panic| std::panic::resume_unwind(panic))?),
            Err(exception) => {
                self.cancel(progress);
                Err(exception)
            }
        }
    }

    fn next_event(&mut self, patience: Duration) -> Option<Event> {
        let events = &mut self.events;
        self.py.detach(move || events.recv_timeout(patience).ok())
    }

    fn serve(
        &mut self,
        progress: &mut Option<Progress>,
    ) -> PyResult<thread::Result<Result<Outcome>>> {
        loop {
            match self.next_event(SIGNAL_CHECKS) {
                Some(Event::Started(started)) => *progress = Some(started),
                Some(Event::Wants(feed, reply)) => {
                    let _ = reply.send(self.feeds[feed].call0()?.extract()?);
                }
                Some(Event::Ended(ending)) => return Ok(ending),
                None => {}
            }
            self.py.check_signals()?;
        }
    }

    fn cancel(mut self, mut progress: Option<Progress>) {
        loop {
            progress.take().inspect(Progress::cancel);
            match self.next_event(GRACE) {
                Some(Event::Started(started)) => progress = Some(started),
                Some(Event::Wants(..)) => {}
                Some(Event::Ended(_)) | None => return,
            }
        }
    }
}
