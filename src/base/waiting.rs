//! Waiting for another thread.

use std::thread;
use std::time::{Duration, Instant};

/// Longer than it takes to decompress or walk a batch.
const AWAKE: Duration = Duration::from_millis(2);
const NAP: Duration = Duration::from_micros(500);

/// Tries `attempt` for a short while without sleeping. Most waits are for one batch, and waking a
/// thread can take as long as that.
pub fn try_awake<T>(mut attempt: impl FnMut() -> Option<T>) -> Option<T> {
    attempt().or_else(|| {
        let start = Instant::now();
        while start.elapsed() < AWAKE {
            thread::yield_now();
            if let Some(result) = attempt() {
                return Some(result);
            }
        }
        None
    })
}

pub fn wait_until(mut is_ready: impl FnMut() -> bool) {
    if try_awake(|| is_ready().then_some(())).is_none() {
        while !is_ready() {
            thread::sleep(NAP);
        }
    }
}

/// A thread's place in a line. The function says whether its turn has come, and never takes that back.
#[derive(Clone, Copy)]
pub struct Ticket<'t>(pub &'t dyn Fn() -> bool);

impl Ticket<'_> {
    pub fn is_called(self) -> bool {
        self.0()
    }

    pub fn wait(self) {
        wait_until(self.0);
    }
}
