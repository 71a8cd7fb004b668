//! Runs work on a worker thread. The calling thread waits without the GIL and checks for Ctrl-C. It
//! also runs all the Python code that the work needs, since some sources, such as a database
//! cursor, may be used on no other thread.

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

/// What the work tells the calling thread.
enum Event {
    Started(Progress),
    /// The work needs more bytes: call this index of `Job::functions`, and send back the result.
    Wants(usize, Sender<Vec<PyBackedBytes>>),
    Ended(thread::Result<Result<Outcome>>),
}

pub struct Job<'py> {
    py: Python<'py>,
    /// Python functions, each of which returns some more bytes, or an empty list at their end.
    functions: Vec<Bound<'py, PyAny>>,
    sender: Sender<Event>,
    events: Receiver<Event>,
}

/// The worker's end of the channel to the calling thread.
pub struct Caller(Sender<Event>);

impl Caller {
    /// Lets the calling thread cancel the runs of `profiler`.
    pub fn watch(&self, profiler: &Profiler) {
        let _ = self.0.send(Event::Started(profiler.progress()));
    }
}

/// The chunks of a file, or the messages, that one Python function gives. Whenever `waiting` is
/// empty, the feed asks the calling thread to call the function again.
pub struct Feed {
    function_index: usize,
    sender: Sender<Event>,
    waiting: VecDeque<PyBackedBytes>,
}

impl Feed {
    fn ask_for_more(&mut self) -> io::Result<()> {
        /// An estimate of how many copies of a message are in memory at once. It is copied here,
        /// and again when the library turns it into a line of base64 for the walk.
        const COPIES: usize = 6;
        let (reply, replies) = mpsc::channel();
        let _ = self.sender.send(Event::Wants(self.function_index, reply));
        let Ok(items) = replies.recv() else {
            return Err(io::Error::other("the caller has given up"));
        };
        let bytes: usize = items.iter().map(|item| item.len()).sum();
        require_memory(COPIES * bytes)?;
        self.waiting = items.into();
        Ok(())
    }
}

impl Iterator for Feed {
    type Item = io::Result<Vec<u8>>;

    fn next(&mut self) -> Option<Self::Item> {
        if self.waiting.is_empty()
            && let Err(cause) = self.ask_for_more()
        {
            return Some(Err(cause));
        }
        let item = self.waiting.pop_front()?;
        Some(Ok(item.to_vec()))
    }
}

impl<'py> Job<'py> {
    pub fn new(py: Python<'py>) -> Self {
        let (sender, events) = mpsc::channel();
        Self { py, functions: Vec::new(), sender, events }
    }

    /// An iterator over what the Python `function` returns. Any thread can use it during `run`.
    pub fn feed_from(&mut self, function: Bound<'py, PyAny>) -> Fuse<Feed> {
        let function_index = self.functions.len();
        self.functions.push(function);
        Feed { function_index, sender: self.sender.clone(), waiting: VecDeque::new() }.fuse()
    }

    /// Runs `work`, and waits for it. An exception from a Python function or a signal ends the
    /// work, and is then raised as it is.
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
            Ok(outcome) => Ok(outcome?),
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

    /// Handles events until the work ends, and returns its result. The outer error is an exception
    /// from a Python function or a signal handler.
    fn serve(&mut self, progress: &mut Option<Progress>) -> PyResult<Result<Outcome>> {
        loop {
            match self.next_event(TIME_BETWEEN_SIGNAL_CHECKS) {
                Some(Event::Started(started)) => *progress = Some(started),
                Some(Event::Wants(index, reply)) => {
                    let items = self.functions[index].call0()?.extract()?;
                    let _ = reply.send(items);
                }
                Some(Event::Ended(Ok(outcome))) => return Ok(outcome),
                Some(Event::Ended(Err(panic))) => std::panic::resume_unwind(panic),
                None => {}
            }
            self.py.check_signals()?;
        }
    }

    /// Cancels the work, and lets it clean up. A request for bytes gets no reply, and so fails.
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
