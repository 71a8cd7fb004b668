//! Standard error: notes, warnings and damage.

use std::io::{self, Write};

use crate::{Remark, Remarks, printable};
use anstream::AutoStream;
use anstream::stream::RawStream;
use anstyle::{AnsiColor, Style};
use clap::ColorChoice;

use crate::Flags;
use crate::cli::args::RunArgs;
use crate::cli::failure::Failure;

const LISTED_DAMAGE: usize = 10;

pub fn has_color(choice: ColorChoice, stream: &impl RawStream) -> bool {
    match choice {
        ColorChoice::Auto => AutoStream::choice(stream) != anstream::ColorChoice::Never,
        _ => choice == ColorChoice::Always,
    }
}

/// A failure to write is ignored, since there is nowhere to report it.
fn say(style: Style, label: &str, message: &str) {
    let _ = writeln!(
        AutoStream::always(io::stderr()),
        "{style}{label}:{style:#} {}",
        printable(message)
    );
}

pub fn say_failure(failure: &Failure) {
    say(Style::new(), "error", &failure.message);
    if let Some(example) = failure.example {
        let _ = writeln!(io::stderr(), "\n{example}");
    }
}

/// Tells what a run found. Damage explains an exit code, so it is told even when quiet.
pub fn say_remarks(remarks: &Remarks, warnings: &[Remark], run: &RunArgs) {
    let has_color = has_color(run.color, &io::stderr());
    let styled = |style| if has_color { style } else { Style::new() };
    if !run.quiet {
        for note in remarks.notes() {
            say(styled(Style::new().dimmed()), "note", &note.worded(&Flags));
        }
        for warning in warnings {
            say(styled(AnsiColor::Yellow.on_default()), "warning", &warning.worded(&Flags));
        }
    }
    if run.quiet && run.lenient {
        return;
    }
    let red = styled(AnsiColor::Red.on_default());
    for damage in remarks.damage().iter().take(LISTED_DAMAGE) {
        say(red, "damaged", &damage.to_string());
    }
    let more = remarks.damage_count().saturating_sub(LISTED_DAMAGE as u64);
    if more > 0 {
        let places = if more == 1 { "place" } else { "places" };
        say(red, "damaged", &format!("{more} more {places}; --format json lists the first 100"));
    }
}
