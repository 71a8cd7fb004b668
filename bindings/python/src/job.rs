//! Work on a thread of its own. The calling thread waits without the GIL, heeds Ctrl-C, and runs
//! all the Python code that the work needs. A database cursor may be used on no other thread.

use std::collections::VecDeque;
use std::io;
use std::iter::Fuse;
use std::panic::AssertUnwindSafe;
use std::sync::mpsc::{self, Receiver, Sender};
use std::thread;
use std::time::Duration;

use protoprofile::{Profiler, Progress, require_memory};
use pyo3::prelude::*;
use pyo3::pybacked::PyBackedBytes;

use crate::outcome::Outcome;
use crate::refusal::{Refusal, Result};

const TIME_BETWEEN_SIGNAL_CHECKS: Duration = Duration::from_millis(50);
/// Work that has been cancelled gets this long to remove its temporary files. After that it is left
/// to end by itself, since it may be waiting for a pipe.
const TIME_TO_CLEAN_UP: Duration = Duration::from_secs(1);
/// The work gets as much stack as the main thread of the command line has.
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
    pub fn watch(&self, profiler: &Profiler) {
        let _ = self.0.send(Event::Started(profiler.progress()));
    }
}

/// What one feed gives. Whenever it runs out, it asks the calling thread for more.
pub struct Pieces {
    feed: usize,
    sender: Sender<Event>,
    waiting: VecDeque<PyBackedBytes>,
}

impl Pieces {
    fn ask_for_more(&mut self) -> io::Result<()> {
        /// A message is copied here, and again on its way to being a line of base64.
        const COPIES: usize = 6;
        let (reply, replies) = mpsc::channel();
        let _ = self.sender.send(Event::Wants(self.feed, reply));
        let Ok(pieces) = replies.recv() else {
            return Err(io::Error::other("the caller has given up"));
        };
        let bytes: usize = pieces.iter().map(|piece| piece.len()).sum();
        require_memory(COPIES * bytes)?;
        self.waiting = pieces.into();
        Ok(())
    }
}

impl Iterator for Pieces {
    type Item = io::Result<Vec<u8>>;

    fn next(&mut self) -> Option<Self::Item> {
        if self.waiting.is_empty()
            && let Err(cause) = self.ask_for_more()
        {
            return Some(Err(cause));
        }
        let piece = self.waiting.pop_front()?;
        Some(Ok(piece.to_vec()))
    }
}

impl<'py> Job<'py> {
    pub fn new(py: Python<'py>) -> Self {
        let (sender, events) = mpsc::channel();
        Self { py, feeds: Vec::new(), sender, events }
    }

    /// The pieces that the Python `function` gives, for any thread to take while the job runs.
    pub fn pieces_of(&mut self, function: Bound<'py, PyAny>) -> Fuse<Pieces> {
        let feed = self.feeds.len();
        self.feeds.push(function);
        Pieces { feed, sender: self.sender.clone(), waiting: VecDeque::new() }.fuse()
    }

    /// An exception from a feed or a signal ends the work, and is then raised as it is.
    pub fn run(
        mut self,
        work: impl FnOnce(&Caller) -> Result<Outcome> + Send + 'static,
    ) -> PyResult<Outcome> {
        require_memory(STACK_BYTES).map_err(Refusal::from)?;
        let caller = Caller(self.sender.clone());
        thread::Builder::new().stack_size(STACK_BYTES).spawn(move || {
            let ending = std::panic::catch_unwind(AssertUnwindSafe(|| work(&caller)));
            let _ = caller.0.send(Event::Ended(ending));
        })?;
        let mut progress = None;
        match self.serve(&mut progress) {
            Ok(Ok(outcome)) => Ok(outcome?),
            Ok(Err(panic)) => std::panic::resume_unwind(panic),
            Err(exception) => {
                self.cancel(progress);
                Err(exception)
            }
        }
    }

    fn next_event(&mut self, timeout: Duration) -> Option<Event> {
        let events = &mut self.events;
        self.py.detach(move || events.recv_timeout(timeout).ok())
    }

    fn serve(
        &mut self,
        progress: &mut Option<Progress>,
    ) -> PyResult<thread::Result<Result<Outcome>>> {
        loop {
            match self.next_event(TIME_BETWEEN_SIGNAL_CHECKS) {
                Some(Event::Started(started)) => *progress = Some(started),
                Some(Event::Wants(feed, reply)) => {
                    let pieces = self.feeds[feed].call0()?.extract()?;
                    let _ = reply.send(pieces);
                }
                Some(Event::Ended(ending)) => return Ok(ending),
                None => {}
            }
            self.py.check_signals()?;
        }
    }

    fn cancel(mut self, mut progress: Option<Progress>) {
        loop {
            if let Some(progress) = &progress {
                progress.cancel();
            }
            match self.next_event(TIME_TO_CLEAN_UP) {
                Some(Event::Started(started)) => progress = Some(started),
                Some(Event::Wants(..)) => {}
                Some(Event::Ended(_)) | None => return,
            }
        }
    }
}
