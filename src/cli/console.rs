//! Standard error: notes, warnings, damage and progress.

use std::io::{self, IsTerminal, Write};
use std::path::PathBuf;
use std::sync::mpsc::{self, RecvTimeoutError};
use std::time::Duration;

use anstream::AutoStream;
use anstream::stream::RawStream;
use clap::ColorChoice;

use super::Status;
use super::args::RunArgs;
use crate::base::error::Error;
use crate::base::pattern::Pattern;
use crate::base::text::{self, counted};
use crate::input::Progress;
use crate::ops::view::{self, Tree};
use crate::output::terminal::{Ink, Terminal};
use crate::output::units;
use crate::profile::Profile;

const LISTED_DAMAGE: usize = 10;
/// A run that ends sooner shows no progress.
const PATIENCE: Duration = Duration::from_millis(500);
const REDRAW: Duration = Duration::from_millis(100);
const ERASE_LINE: &str = "\r\x1b[K";

pub fn has_color(choice: ColorChoice, stream: &impl RawStream) -> bool {
    match choice {
        ColorChoice::Auto => AutoStream::choice(stream) != anstream::ColorChoice::Never,
        _ => choice == ColorChoice::Always,
    }
}

fn is_dumb() -> bool {
    std::env::var_os("TERM").is_some_and(|name| name == "dumb")
}

/// There is nowhere to report that standard error cannot be written.
fn say(label: &str, message: &str) {
    let _ = writeln!(AutoStream::always(io::stderr()), "{label} {}", text::printable(message));
}

pub fn fatal(error: &Error) {
    say("error:", &error.to_string());
}

pub struct Console {
    terminal: Terminal,
    is_quiet: bool,
    is_lenient: bool,
    /// A remark is made once, however many profiles it applies to.
    said: ahash::AHashSet<String>,
    /// The result carries these, even when they are not shown.
    pub warnings: Vec<String>,
}

impl Console {
    pub fn new(run: &RunArgs) -> Self {
        let has_color = has_color(run.color, &io::stderr());
        let terminal = Terminal { has_color, ..Terminal::default() };
        Self {
            terminal,
            is_quiet: run.quiet,
            is_lenient: run.lenient,
            said: Default::default(),
            warnings: Vec::new(),
        }
    }

    fn remark(&mut self, ink: Ink, label: &str, message: &str) -> bool {
        let is_new = self.said.insert(message.to_owned());
        if is_new && !self.is_quiet {
            say(&self.terminal.paint(ink, label), message);
        }
        is_new
    }

    pub fn warn(&mut self, message: &str) {
        if self.remark(Ink::Yellow, "warning:", message) {
            self.warnings.push(message.to_owned());
        }
    }

    /// Warns if the `pattern` that was given with `flag` matches nothing in `tree`.
    pub fn expect_match(&mut self, flag: &str, pattern: Option<&Pattern>, tree: &impl Tree) {
        if let Some(pattern) = pattern.filter(|it| !it.is_root() && !view::has_match(tree, it)) {
            self.warn(&format!("{flag} {pattern} matches no path{}", pattern.hint_for_no_match()));
        }
    }

    pub fn review_report(&mut self, is_damaged: bool, name: &str) {
        if is_damaged {
            self.warn(&format!("{name} is a report of damaged input, so its sizes may be too low"));
        }
    }

    /// Tells what the walk found. Damage explains an exit code, so it is told even when quiet.
    pub fn review(&mut self, profile: &Profile) -> Status {
        profile.notes().iter().for_each(|note| _ = self.remark(Ink::Faint, "note:", note));
        profile.warnings().iter().for_each(|warning| self.warn(warning));
        if !(self.is_quiet && self.is_lenient) {
            let label = self.terminal.paint(Ink::Red, "damaged:");
            profile
                .damage()
                .iter()
                .take(LISTED_DAMAGE)
                .for_each(|damage| say(&label, &damage.to_string()));
            if let more @ 1.. = profile.damage_count.saturating_sub(LISTED_DAMAGE as u64) {
                say(
                    &label,
                    &format!("{}; --format json lists the first 100", counted(more, "more place")),
                );
            }
        }
        if profile.damage_count == 0 || self.is_lenient { Status::Done } else { Status::Damaged }
    }

    /// Runs `work`, and on a terminal shows how far it has come through `files` if it takes long.
    pub fn with_progress<T>(
        &self,
        progress: &Progress,
        files: &[PathBuf],
        work: impl FnOnce() -> T,
    ) -> T {
        if self.is_quiet || !io::stderr().is_terminal() || is_dumb() {
            return work();
        }
        let before = progress.bytes();
        let (running, ended) = mpsc::channel::<()>();
        let draw = move || {
            if ended.recv_timeout(PATIENCE) != Err(RecvTimeoutError::Timeout) {
                return;
            }
            let size =
                |file: &PathBuf| file.metadata().ok().filter(|it| it.is_file()).map(|it| it.len());
            let total = files.iter().map(size).sum();
            while ended.recv_timeout(REDRAW) == Err(RecvTimeoutError::Timeout) {
                let _ = write!(
                    io::stderr(),
                    "{ERASE_LINE}{}",
                    progress_line(progress.bytes() - before, total)
                );
            }
            let _ = write!(io::stderr(), "{ERASE_LINE}");
        };
        std::thread::scope(|scope| {
            let _ = std::thread::Builder::new().spawn_scoped(scope, draw);
            let _until_done = running;
            work()
        })
    }
}

fn progress_line(done: u64, total: Option<u64>) -> String {
    const CELLS: usize = 30;
    let Some(total) = total else { return format!("{} read", units::size(done)) };
    let fraction = units::fraction(done, total).min(1.0);
    let filled = "█".repeat((fraction * CELLS as f64) as usize);
    format!(
        "{filled:░<CELLS$} {:3.0}%  {} of {}",
        100.0 * fraction,
        units::size(done),
        units::size(total)
    )
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn progress_is_a_bar_when_the_size_is_known() {
        let half = format!("{}{}  50%  1.00 GB of 2.00 GB", "█".repeat(15), "░".repeat(15));
        assert_eq!(progress_line(1_000_000_000, Some(2_000_000_000)), half);
        assert_eq!(progress_line(1_000_000_000, None), "1.00 GB read");
    }
}
