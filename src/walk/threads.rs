//! Sharing inputs among threads. Each thread takes an input of its own while there are any, and
//! then helps with those still open. Threads take turns at an input's splitter, so one reads or
//! decompresses while the others walk.

use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::thread;

use super::Settings;
use super::counter::Counter;
use super::fast_path::FastPath;
use super::fold::{Entry, FoldQueue, PieceId};
use super::interned::SharedNames;
use super::splitter::Splitter;
use super::waiting::{try_awake, wait_until};
use super::worker::{Route, Worker};
use crate::error::Result;
use crate::input::{Input, Opened};
use crate::plan::Plan;
use crate::probe::Probe;

pub enum Pending<'a> {
    Opened(Opened<'a>),
    Closed(Input<'a>),
}

pub type Opener<'w, 'a> = &'w (dyn Fn(Input<'a>) -> Result<Opened<'a>> + Sync);

struct OpenInput<'a> {
    index: usize,
    /// The pieces are `None` once the last has been taken.
    pieces: Mutex<Option<Pieces<'a>>>,
    names: Option<Arc<SharedNames>>,
}

struct Pieces<'a> {
    splitter: Splitter<'a, Route>,
    next_number: u64,
    /// The wrappers around the input, until the first piece has reported them.
    wrappers: Vec<String>,
}

pub struct Threads<'w, 'p, 'a, P: Probe> {
    plan: &'p Plan,
    queue: &'w FoldQueue<'p, P>,
    settings: Settings,
    opener: Opener<'w, 'a>,
    pending: Mutex<std::iter::Enumerate<std::vec::IntoIter<Pending<'a>>>>,
    open: Mutex<Vec<Arc<OpenInput<'a>>>>,
    /// Whether a thread is waiting for a splitter without sleeping.
    is_one_awake: AtomicBool,
}

/// A thread that panics stops the run, so the state that it leaves is never used.
fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Keeps the other threads from waiting for one that has panicked.
struct StopOnPanic<'w, 'p, P: Probe>(&'w FoldQueue<'p, P>);

impl<P: Probe> Drop for StopOnPanic<'_, '_, P> {
    fn drop(&mut self) {
        if thread::panicking() {
            self.0.stop();
        }
    }
}

impl<'w, 'p, 'a, P: Probe> Threads<'w, 'p, 'a, P> {
    pub fn new(
        (plan, queue): (&'p Plan, &'w FoldQueue<'p, P>),
        inputs: Vec<Pending<'a>>,
        opener: Opener<'w, 'a>,
        settings: Settings,
    ) -> Self {
        let pending = Mutex::new(inputs.into_iter().enumerate());
        let (open, is_one_awake) = Default::default();
        Self { plan, queue, settings, opener, pending, open, is_one_awake }
    }

    /// Walks every input, on the calling thread and on others.
    pub fn run(&self) {
        thread::scope(|scope| {
            // Fewer threads than were asked for give the same result.
            let spawn = |_| thread::Builder::new().spawn_scoped(scope, || self.work()).ok();
            let helpers: Vec<_> = (1..self.settings.threads).map_while(spawn).collect();
            self.work();
            for helper in helpers {
                helper.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic));
            }
        });
    }

    fn new_worker(&self) -> Worker<'w, 'p, P> {
        Worker::new(Counter::new(self.plan, self.queue, FastPath::new(self.settings.vectors)))
    }

    fn begin_piece(
        &self,
        worker: &mut Worker<'w, 'p, P>,
        piece: PieceId,
        names: Option<&Arc<SharedNames>>,
    ) {
        if !worker.counter().can_take(piece) {
            std::mem::replace(worker, self.new_worker()).retire();
        }
        worker.begin_piece(piece, names);
    }

    fn work(&self) {
        let _guard = StopOnPanic(self.queue);
        let mut worker = self.new_worker();
        while let Some(own) = self.next_input(&mut worker) {
            while let Some(input) = self.input_with_room(&own) {
                if !self.walk_piece(&input, &mut worker) {
                    lock(&self.open).retain(|other| other.index != input.index);
                    if input.index == own.index {
                        break;
                    }
                }
            }
        }
        worker.retire();
    }

    fn next_input(&self, worker: &mut Worker<'w, 'p, P>) -> Option<Arc<OpenInput<'a>>> {
        let mut pending = Some(lock(&self.pending)).filter(|_| !self.queue.has_stopped())?;
        let Some((index, next)) = pending.next() else {
            return lock(&self.open).iter().min_by_key(|input| Arc::strong_count(input)).cloned();
        };
        // Threads that find nothing pending or open go home, so they wait for the last input.
        let until_it_is_open = (pending.len() == 0).then_some(pending);
        let opened = match next {
            Pending::Opened(opened) => Ok(opened),
            Pending::Closed(closed) => (self.opener)(closed),
        };
        let Opened { source, framer, wrappers } = match opened {
            Ok(opened) => opened,
            Err(error) => {
                drop(until_it_is_open);
                // The run ends when the fold comes to this input, so later ones are not needed.
                lock(&self.pending).by_ref().for_each(drop);
                self.begin_piece(worker, PieceId { input: index, number: 0 }, None);
                worker.counter().note(Entry::Ended { end: 0, ending: Err(error) });
                worker.counter().end_piece();
                return self.next_input(worker);
            }
        };
        let splitter = Splitter::new(source, framer, self.settings.batch_bytes);
        let pieces = Mutex::new(Some(Pieces { splitter, next_number: 0, wrappers }));
        let names = self.plan.interning.map(|_| Arc::default());
        let input = Arc::new(OpenInput { index, pieces, names });
        lock(&self.open).push(input.clone());
        Some(input)
    }

    /// The thread's `own` input or, if that is too far ahead of the fold, the one that holds the
    /// fold up. `None` if the run has failed.
    fn input_with_room(&self, own: &Arc<OpenInput<'a>>) -> Option<Arc<OpenInput<'a>>> {
        let mut found = None;
        wait_until(|| {
            found = self.queue.input_with_room(own.index).and_then(|index| match index {
                // The fold has passed an input that has ended, as the thread will now find.
                _ if index >= own.index => Some(own.clone()),
                _ => lock(&self.open).iter().find(|input| input.index == index).cloned(),
            });
            found.is_some() || self.queue.has_stopped()
        });
        found.filter(|_| !self.queue.has_stopped())
    }

    /// Walks the next piece of `input`, and says whether there may be more.
    fn walk_piece(&self, input: &OpenInput<'a>, worker: &mut Worker<'w, 'p, P>) -> bool {
        let mut turn = self.take_turn(&input.pieces);
        let Some(pieces) = &mut *turn else { return false };
        let piece = PieceId { input: input.index, number: pieces.next_number };
        pieces.next_number += 1;
        self.begin_piece(worker, piece, input.names.as_ref());
        if piece.number == 0 {
            let (framer, wrappers) =
                (pieces.splitter.framer(), std::mem::take(&mut pieces.wrappers));
            worker.counter().note(Entry::Began { framer, wrappers });
        }
        let taken = worker.take(&mut pieces.splitter);
        let has_more = !taken.ends_input;
        let finished = turn.take_if(|_| !has_more);
        drop((turn, finished));
        worker.end_piece(taken);
        has_more
    }

    /// The splitter would stand still while a thread wakes, so the next in line stays awake.
    fn take_turn<'s, T>(&self, pieces: &'s Mutex<T>) -> MutexGuard<'s, T> {
        let mut turn = pieces.try_lock().ok();
        if turn.is_none() && !self.is_one_awake.swap(true, Relaxed) {
            turn = try_awake(|| pieces.try_lock().ok());
            self.is_one_awake.store(false, Relaxed);
        }
        turn.unwrap_or_else(|| lock(pieces))
    }
}
