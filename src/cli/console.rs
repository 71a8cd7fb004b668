//! Standard error: notes, warnings and damage.

use std::io::{self, Write};

use anstream::AutoStream;
use anstream::stream::RawStream;
use anstyle::{AnsiColor, Style};
use clap::ColorChoice;

use crate::cli::args::RunArgs;
use crate::cli::failure::Failure;
use crate::{Flags, Remark, Remarks, Terminal, fold_warnings, printable};

/// This many places of damage are listed, and the rest are only counted.
const LISTED_DAMAGE: usize = 10;

pub fn has_color(choice: ColorChoice, stream: &impl RawStream) -> bool {
    match choice {
        ColorChoice::Auto => AutoStream::choice(stream) != anstream::ColorChoice::Never,
        _ => choice == ColorChoice::Always,
    }
}

/// Prints `label: message` with the label in `style`, and returns the number of lines that it took.
/// A failure to write is ignored, since there is nowhere to report it.
fn say(style: Style, label: &str, message: &str) -> usize {
    let size = terminal_size::terminal_size_of(io::stderr());
    let columns = size.map(|(width, _)| usize::from(width.0));
    let window = Terminal { columns, ..Terminal::default() };
    let lines = window.wrapped(&format!("{label}: {}", printable(message)));
    let after_label = &lines[label.len() + 1..];
    let _ = writeln!(AutoStream::always(io::stderr()), "{style}{label}:{style:#}{after_label}");
    lines.lines().count()
}

pub fn say_failure(failure: &Failure) {
    say(Style::new(), "error", &failure.message);
    if let Some(example) = failure.example {
        let _ = writeln!(io::stderr(), "\n{example}");
    }
}

/// Prints the notes, warnings and damage of a run, and returns the number of lines that they took.
/// Damage explains exit code 3, so `--quiet` hides it only together with `--lenient`.
pub fn say_remarks(remarks: &Remarks, warnings: &[Remark], run: &RunArgs) -> usize {
    let mut lines = 0;
    let has_color = has_color(run.color, &io::stderr());
    let styled = |style| if has_color { style } else { Style::new() };
    if !run.quiet {
        for note in remarks.notes() {
            lines += say(styled(Style::new().dimmed()), "note", &note.worded(&Flags));
        }
        let worded = Vec::from_iter(warnings.iter().map(|warning| warning.worded(&Flags)));
        for warning in fold_warnings(&worded) {
            lines += say(styled(AnsiColor::Yellow.on_default()), "warning", &warning);
        }
    }
    if run.quiet && run.lenient {
        return lines;
    }
    let red = styled(AnsiColor::Red.on_default());
    for damage in remarks.damage().iter().take(LISTED_DAMAGE) {
        lines += say(red, "damaged", &damage.to_string());
    }
    let more = remarks.damage_count().saturating_sub(LISTED_DAMAGE as u64);
    if more > 0 {
        let places = if more == 1 { "place" } else { "places" };
        let message = format!("{more} more {places}; --format json lists the first 100");
        lines += say(red, "damaged", &message);
    }
    lines
}
