//! The progress bar of a long run.

use std::io::{self, IsTerminal, Write};
use std::sync::mpsc::{self, RecvTimeoutError};
use std::time::Duration;

use crate::cli::args::RunArgs;
use crate::{Profiler, format_size};

/// A run that ends sooner shows no progress.
const FIRST_DRAW: Duration = Duration::from_millis(500);
const REDRAW: Duration = Duration::from_millis(100);
const ERASE_LINE: &str = "\r\x1b[K";

/// Runs `work`, and on a terminal shows how far `profiler` has come if it takes long.
pub fn show_during<T>(profiler: &Profiler, run: &RunArgs, work: impl FnOnce() -> T) -> T {
    let is_dumb = std::env::var_os("TERM").is_some_and(|name| name == "dumb");
    if run.quiet || !io::stderr().is_terminal() || is_dumb {
        return work();
    }
    let progress = profiler.progress();
    // Nothing is ever sent. Dropping `running` wakes the drawing thread, and tells it to stop.
    let (running, ended) = mpsc::channel::<()>();
    let draw = move || {
        if ended.recv_timeout(FIRST_DRAW) != Err(RecvTimeoutError::Timeout) {
            return;
        }
        while ended.recv_timeout(REDRAW) == Err(RecvTimeoutError::Timeout) {
            let line = line(progress.bytes(), progress.total_bytes());
            let _ = write!(io::stderr(), "{ERASE_LINE}{line}");
        }
        let _ = write!(io::stderr(), "{ERASE_LINE}");
    };
    std::thread::scope(|scope| {
        let _ = std::thread::Builder::new().spawn_scoped(scope, draw);
        let _dropped_after_work = running;
        work()
    })
}

fn line(done: u64, total: Option<u64>) -> String {
    const CELLS: usize = 30;
    let Some(total) = total else { return format!("{} read", format_size(done)) };
    let fraction = (done as f64 / total as f64).min(1.0);
    let filled = "█".repeat((fraction * CELLS as f64) as usize);
    let percent = 100.0 * fraction;
    format!("{filled:░<CELLS$} {percent:3.0}%  {} of {}", format_size(done), format_size(total))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn progress_is_a_bar_when_the_size_is_known() {
        let half = format!("{}{}  50%  1.00 GB of 2.00 GB", "█".repeat(15), "░".repeat(15));
        assert_eq!(line(1_000_000_000, Some(2_000_000_000)), half);
        assert_eq!(line(1_000_000_000, None), "1.00 GB read");
    }
}
