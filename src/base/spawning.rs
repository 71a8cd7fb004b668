//! Running one job on several threads, and moving each new thread off the caller's processor.
//!
//! In a virtual machine, Linux may leave a new thread on its parent's processor for 5 to 15 ms
//! although another is idle. The walk of 250 MB takes only a few times as long.
//! `docs/performance.md` gives the gain.

use std::thread;

/// Runs `work` on `count` threads, of which the caller's is one. If the system refuses some of
/// them, the others must do all of the work.
pub fn run_on_threads(count: usize, work: impl Fn() + Sync) {
    let callers_processor = current_processor();
    let help = || {
        leave_processor(callers_processor);
        work();
    };
    thread::scope(|scope| {
        let mut helpers = Vec::new();
        for _ in 1..count {
            let Ok(helper) = thread::Builder::new().spawn_scoped(scope, help) else { break };
            helpers.push(helper);
        }
        work();
        for helper in helpers {
            helper.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic));
        }
    });
}

#[cfg(target_os = "linux")]
fn current_processor() -> usize {
    rustix::thread::sched_getcpu()
}

/// Moves the calling thread off `processor`, once. It may come back later.
#[cfg(target_os = "linux")]
fn leave_processor(processor: usize) {
    use rustix::thread::{CpuSet, sched_getaffinity, sched_setaffinity};
    if current_processor() != processor || processor >= CpuSet::MAX_CPU {
        return;
    }
    let Ok(allowed) = sched_getaffinity(None) else { return };
    let mut others = allowed;
    others.unset(processor);
    // Excluding the processor forces the move. A failure only costs speed, so it is ignored.
    if sched_setaffinity(None, &others).is_ok() {
        let _ = sched_setaffinity(None, &allowed);
    }
}

#[cfg(not(target_os = "linux"))]
fn current_processor() -> usize {
    0
}

#[cfg(not(target_os = "linux"))]
fn leave_processor(_: usize) {}
