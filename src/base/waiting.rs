//! The one way in which a walking thread waits for another. A thread that waits sleeps, so a run on
//! an idle pipe uses no processor.

use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::SeqCst};
use std::sync::{Condvar, Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use super::locking::lock;

/// Where the threads of one job sleep until what they wait for has happened, or the job has stopped.
///
/// A thread that changes anything that another may be waiting for must then call [`Self::wake_all`].
#[derive(Default)]
pub struct WaitingRoom {
    counts: Mutex<Counts>,
    woken: Condvar,
    has_stopped: AtomicBool,
}

#[derive(Default)]
struct Counts {
    /// The number of calls of `wake_all` so far. It prevents a lost wakeup: a thread does not sleep
    /// if the number has changed since it tested its condition.
    wakings: u64,
    sleepers: usize,
}

impl WaitingRoom {
    /// Returns when `is_ready` says so, or the job has stopped. The room holds no lock while it
    /// calls `is_ready`, which may therefore take any lock.
    pub fn wait_until(&self, mut is_ready: impl FnMut() -> bool) {
        if holds_soon(|| is_ready() || self.has_stopped()) {
            return;
        }
        loop {
            let wakings_before = lock(&self.counts).wakings;
            if is_ready() || self.has_stopped() {
                return;
            }
            let mut counts = lock(&self.counts);
            if counts.wakings == wakings_before {
                counts.sleepers += 1;
                counts = self.woken.wait(counts).unwrap_or_else(PoisonError::into_inner);
                counts.sleepers -= 1;
            }
        }
    }

    /// Makes each waiting thread test its condition again.
    pub fn wake_all(&self) {
        let mut counts = lock(&self.counts);
        counts.wakings += 1;
        if counts.sleepers > 0 {
            self.woken.notify_all();
        }
    }

    /// Ends every wait, now and later.
    pub fn stop(&self) {
        self.has_stopped.store(true, SeqCst);
        self.wake_all();
    }

    pub fn has_stopped(&self) -> bool {
        self.has_stopped.load(SeqCst)
    }
}

/// A thread's turn at some work that must be done in order. Turns are numbered from 0.
#[derive(Clone, Copy)]
pub struct Turn<'t> {
    pub number: u64,
    /// The number of turns at this work that have ended.
    pub ended_turns: &'t AtomicU64,
    pub room: &'t WaitingRoom,
}

impl Turn<'_> {
    /// Whether all earlier turns have ended. It takes no lock, so a scan may ask often.
    pub fn has_come(self) -> bool {
        self.ended_turns.load(SeqCst) >= self.number
    }

    /// Returns when the turn has come, or the job has stopped.
    pub fn wait(self) {
        if !self.has_come() {
            self.room.wait_until(|| self.has_come());
        }
    }

    /// Waits for the turn, and then lets the next one come.
    pub fn end(self) {
        self.wait();
        self.ended_turns.fetch_add(1, SeqCst);
        self.room.wake_all();
    }
}

/// Spins for a moment, and returns whether `condition` became true. Most waits are shorter than it
/// takes to wake a thread, so each wait begins with this. `docs/performance.md` gives the gain.
fn holds_soon(mut condition: impl FnMut() -> bool) -> bool {
    const MOMENT: Duration = Duration::from_micros(200);
    // This test precedes `Instant::now`, since WebAssembly has no clock. With only one thread
    // there, the condition always holds at once.
    if condition() {
        return true;
    }
    let start = Instant::now();
    while start.elapsed() < MOMENT {
        std::thread::yield_now();
        if condition() {
            return true;
        }
    }
    false
}

/// Locks a mutex that is usually held only briefly, by spinning for a moment before blocking.
pub fn lock_spinning_first<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    let mut guard = None;
    holds_soon(|| {
        guard = mutex.try_lock().ok();
        guard.is_some()
    });
    guard.unwrap_or_else(|| lock(mutex))
}

#[cfg(test)]
mod tests {
    use std::thread;

    use super::*;

    #[test]
    fn turns_come_in_order() {
        const THREADS: u64 = 5;
        const TURNS: u64 = 2000;
        let room = &WaitingRoom::default();
        let ended_turns = &AtomicU64::new(0);
        let order = &Mutex::new(Vec::new());
        thread::scope(|scope| {
            for first in 0..THREADS {
                scope.spawn(move || {
                    for number in (first..TURNS).step_by(THREADS as usize) {
                        let turn = Turn { number, ended_turns, room };
                        turn.wait();
                        lock(order).push(number);
                        turn.end();
                    }
                });
            }
        });
        assert_eq!(*lock(order), Vec::from_iter(0..TURNS));
    }

    #[test]
    fn stopping_ends_a_wait_for_a_turn_that_never_comes() {
        let room = &WaitingRoom::default();
        let turn = Turn { number: 1, ended_turns: &AtomicU64::new(0), room };
        thread::scope(|scope| {
            scope.spawn(|| turn.wait());
            room.stop();
        });
        assert!(!turn.has_come());
    }
}
