//! Text for a terminal. This file has the cells, titles and notes that all results share.

mod changes;
mod commands;
mod sizes;
mod values;

use std::io::{self, Write};

pub use self::changes::diff;
pub use self::commands::{advice, check, trim, types};
pub use self::sizes::{report, top};
pub use self::values::{changed_values, values};
use super::Rendering;
use super::hint::NextStep;
use super::terminal::{Cell, Ink, Terminal};
use super::view::{View, Weighed};
use super::wording::{self, Subject};
use crate::base::remark::remark;
use crate::base::setting::Setting;
use crate::base::text::{self, grouped};

/// How the first line of each report begins.
const TITLE: &str = "Size of ";
/// What follows the name of a row whose children are left out.
const CLOSED: &str = " …";
/// A title that would be longer than this takes two lines.
const MAX_TITLE_BYTES: usize = 78;

fn plain(text: String) -> Cell {
    (Ink::Plain, text)
}

/// A cell that is red if it shows growth, and green if it shows a fall.
fn signed(text: String) -> Cell {
    if text.starts_with('+') || text == wording::NEW {
        (Ink::Red, text)
    } else if text.starts_with('-') || text == wording::REMOVED {
        (Ink::Green, text)
    } else {
        plain(text)
    }
}

fn rest(count: usize) -> Cell {
    (Ink::Faint, format!("({} more)", grouped(count as u64)))
}

fn title(
    subject: Subject,
    summary: &str,
    terminal: Terminal,
    out: &mut dyn Write,
) -> io::Result<()> {
    let is_long = TITLE.len() + subject.name().len() + summary.len() > MAX_TITLE_BYTES;
    let name = terminal.paint(Ink::Bold, subject.name());
    writeln!(out, "{TITLE}{name}:{}{summary}\n", if is_long { '\n' } else { ' ' })
}

fn footnotes(notes: Vec<String>, terminal: Terminal, out: &mut dyn Write) -> io::Result<()> {
    if !notes.is_empty() {
        writeln!(out)?;
    }
    notes.iter().try_for_each(|note| writeln!(out, "{}", terminal.paint(Ink::Faint, note)))
}

/// The rows that fit in `room` lines, unless there is no window or a number was asked for, and the
/// note on those that are closed.
fn rows_of(
    tree: &impl Weighed,
    rendering: &Rendering,
    room: Option<usize>,
) -> (View, Option<String>) {
    let (view, closed) = match room.filter(|_| rendering.rows.is_none()) {
        Some(room) => (View::fitting(tree, rendering, room), "closed to fit the window"),
        None => (View::for_people(tree, rendering), "a row that is small or deep, left closed"),
    };
    let note = remark![
        format!("… is {closed}. Open it with "),
        Setting::Focus.with("PATH"),
        ", or all with ",
        Setting::Rows.with(0),
        ".",
    ];
    let note = view.has_closed_rows().then(|| rendering.word(&note));
    (view, note)
}

/// Ends a tree with its `warnings` and its next `steps`. The best step comes last, as a command.
fn ending(
    warnings: &[String],
    steps: Vec<NextStep>,
    rendering: &Rendering,
    out: &mut dyn Write,
) -> io::Result<()> {
    self::warnings(if rendering.hides_warnings { &[] } else { warnings }, out)?;
    let terminal = rendering.terminal;
    let sentence = |step: &NextStep| {
        text::printable(&format!("{} with {}", step.lead, rendering.word(&step.settings)))
    };
    let Some(((best, others), rerun)) = steps.split_first().zip(rendering.rerun.as_ref()) else {
        return footnotes(steps.iter().map(sentence).collect(), terminal, out);
    };
    let notes = others.iter().map(sentence).chain([text::printable(&format!("{}:", best.lead))]);
    footnotes(notes.collect(), terminal, out)?;
    writeln!(out, "  {}", text::printable(&format!("{rerun} {}", rendering.word(&best.settings))))
}

pub fn warnings(warnings: &[String], out: &mut dyn Write) -> io::Result<()> {
    let lines = warnings.iter().map(|warning| format!("Warning: {}", text::printable(warning)));
    footnotes(lines.collect(), Terminal::default(), out)
}
