//! Text for a terminal. This file has the cells, titles and notes that all results share.

mod changes;
mod commands;
mod sizes;

use std::io::{self, Write};

pub use self::changes::diff;
pub use self::commands::{advice, check, trim, types};
pub use self::sizes::{report, top};
use super::terminal::{Cell, Ink, Terminal};
use super::wording;
use crate::base::text::{self, grouped};
use crate::ops::view::{Selection, Tree, View};

/// How the first line of each report begins, by which a saved one is recognised.
pub const TITLE: &str = "Size of ";
const CLOSED: &str = " …";

fn plain(text: String) -> Cell {
    (Ink::Plain, text)
}

/// A cell that is red if it shows growth, and green if it shows a fall.
fn signed(text: String) -> Cell {
    match text.as_bytes() {
        [b'+', ..] | b"new" => (Ink::Red, text),
        [b'-', ..] | b"removed" => (Ink::Green, text),
        _ => plain(text),
    }
}

fn rest(count: usize) -> Cell {
    (Ink::Faint, format!("({} more)", grouped(count as u64)))
}

fn title(
    (root_type, is_mixed): (Option<&str>, bool),
    summary: &str,
    terminal: Terminal,
    out: &mut dyn Write,
) -> io::Result<()> {
    let root = terminal.paint(Ink::Bold, root_type.unwrap_or(wording::untyped(is_mixed)));
    let is_long = TITLE.len() + root_type.map_or(23, str::len) + summary.len() > 78;
    writeln!(out, "{TITLE}{root}:{}{summary}\n", if is_long { '\n' } else { ' ' })
}

fn footnotes(notes: Vec<String>, terminal: Terminal, out: &mut dyn Write) -> io::Result<()> {
    if !notes.is_empty() {
        writeln!(out)?;
    }
    notes.iter().try_for_each(|note| writeln!(out, "{}", terminal.paint(Ink::Faint, note)))
}

/// The rows that fit in `room` lines, unless there is no window or `-n` says how many, and the note
/// on those that are closed.
fn rows_of(tree: &impl Tree, selection: &Selection, room: Option<usize>) -> (View, Option<String>) {
    let (view, closed) = match room.filter(|_| selection.rows.is_none()) {
        Some(room) => (View::fitting(tree, selection, room), "closed to fit the window"),
        None => (View::for_people(tree, selection), "a row under 1%, left closed"),
    };
    let note = format!("… is {closed}. Open it with --focus PATH, or all with -n 0.");
    let note = view.has_closed_nodes().then_some(note);
    (view, note)
}

pub fn warnings(warnings: &[String], out: &mut dyn Write) -> io::Result<()> {
    let lines = warnings.iter().map(|warning| format!("Warning: {}", text::printable(warning)));
    footnotes(lines.collect(), Terminal::default(), out)
}
