//! Starting a thread on another processor than the one that spawns it.
//!
//! In a virtual machine, Linux may leave a new thread beside its parent for 5 to 15 ms although a
//! processor is idle. The walk of 250 MB takes only a few times as long. `docs/performance.md` gives
//! the gain.

/// Where the thread runs that is about to spawn others.
#[derive(Clone, Copy)]
pub struct Spawner {
    #[cfg(target_os = "linux")]
    processor: usize,
}

impl Spawner {
    pub fn here() -> Self {
        Self {
            #[cfg(target_os = "linux")]
            processor: rustix::thread::sched_getcpu(),
        }
    }

    /// Moves the calling thread off the spawner's processor, once. It may come back later.
    pub fn step_aside(self) {
        #[cfg(target_os = "linux")]
        {
            use rustix::thread::{CpuSet, sched_getaffinity, sched_getcpu, sched_setaffinity};
            if sched_getcpu() == self.processor
                && self.processor < CpuSet::MAX_CPU
                && let Ok(allowed) = sched_getaffinity(None)
            {
                let mut others = allowed;
                others.unset(self.processor);
                // A thread that cannot move gives the same result.
                let _ = sched_setaffinity(None, &others)
                    .and_then(|()| sched_setaffinity(None, &allowed));
            }
        }
    }
}
