//! A diff as text: the files that changed, and then the tree of changes.

use std::io::{self, Write};

use super::{CLOSED, ending, footnotes, plain, rest, rows_of, signed, title};
use crate::base::text;
use crate::ops::diff::{Changes, Comparison, SizeChange};
use crate::output::terminal::{Ink, Table, Terminal};
use crate::output::view::Line;
use crate::output::wording::{self, Subject};
use crate::output::{Rendering, hint};

pub const CHANGE_HEADINGS: [&str; 4] = ["old", "new", "change", "percent"];

/// `changes` are those of `diff`, by path or by field.
pub fn diff(
    diff: &Comparison,
    changes: &Changes,
    warnings: &[String],
    rendering: &Rendering,
    out: &mut dyn Write,
) -> io::Result<()> {
    rendering.terminal.fit(out, |mut room, terminal, out| {
        title(Subject::of_diff(diff), &wording::overall_change(diff), terminal, out)?;
        if let Some(files @ [_, ..]) = diff.files.as_deref() {
            // Files take up to a third of a window.
            let third = room.filter(|_| rendering.rows.is_none()).map(|room| (room / 3).max(1));
            let lines =
                files_table(diff, files, third.unwrap_or(rendering.shown_rows()), terminal, out)?;
            room = room.map(|room| room.saturating_sub(lines));
        }
        let rendering = &Rendering { terminal, ..rendering.clone() };
        paths_table(diff, changes, rendering, room, out)?;
        ending(warnings, Vec::from_iter(hint::for_diff(diff)), rendering, out)
    })
}

/// Returns the number of rows that it has written.
fn files_table(
    diff: &Comparison,
    files: &[SizeChange],
    limit: usize,
    terminal: Terminal,
    out: &mut dyn Write,
) -> io::Result<usize> {
    let listed = wording::listed_changes(files, limit, "file");
    let rows = listed.shown.len() + usize::from(listed.rest.is_some());
    size_changes(listed, &wording::files_heading("file", diff), terminal, out)?;
    writeln!(out).map(|()| rows)
}

pub fn size_changes(
    listed: wording::ListedFiles,
    heading: &str,
    terminal: Terminal,
    out: &mut dyn Write,
) -> io::Result<()> {
    let mut table = Table::new(&CHANGE_HEADINGS, heading);
    for (cells, name) in listed.shown {
        table.push(cells.map(signed), 0, plain(text::printable(name)));
    }
    if let Some((cells, count)) = listed.rest {
        table.push(cells.map(signed), 0, (Ink::Faint, format!("({count})")));
    }
    table.write(terminal, out)
}

fn paths_table(
    diff: &Comparison,
    changes: &Changes,
    rendering: &Rendering,
    room: Option<usize>,
    out: &mut dyn Write,
) -> io::Result<()> {
    let (view, closed_note) = rows_of(changes, rendering, room);
    if view.lines.is_empty() {
        return writeln!(out, "{}", wording::NO_CHANGE);
    }
    let mut headings = Vec::from(CHANGE_HEADINGS);
    headings.extend(changes.measure.is_compressed.then_some("raw change"));
    let mut table = Table::new(&headings, &wording::paths_heading("field", diff));
    let mut has_unknown = false;
    for line in &view.lines {
        let change = changes.sum(line.rows());
        has_unknown |= change.may_be_in_other;
        let cells = wording::change_cells(change, changes.measure).into_iter();
        let cells = cells.chain(wording::raw_change(change, changes.measure)).map(signed);
        match *line {
            Line::Row { row, level, is_closed } => {
                let name = changes.rows[row].label.to_string();
                table.push(cells, level, plain(if is_closed { name + CLOSED } else { name }));
            }
            Line::Rest { ref rows, level } => table.push(cells, level, rest(rows.len())),
        }
    }
    table.write(rendering.terminal, out)?;
    let notes = has_unknown.then(|| wording::UNKNOWN_NOTE.into()).into_iter().chain(closed_note);
    footnotes(notes.collect(), rendering.terminal, out)
}
