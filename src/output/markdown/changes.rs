//! A diff as Markdown. One of several files leads with the files and the fields.

use std::io::{self, Write};

use super::{MAX_TABLE_BYTES, closed_note, code, name, table, title};
use crate::ops::diff::{Changes, Comparison};
use crate::output::Rendering;
use crate::output::view::View;
use crate::output::wording::{self, Subject};

/// The three tables of a diff of several files share one comment.
const LEADING_TABLE_BYTES: usize = 5_000;
const LEADING_FIELD_ROWS: usize = 8;

const CHANGE_HEADINGS: [&str; 4] = [">Old", ">New", ">Change", ">Percent"];

pub fn diff(diff: &Comparison, rendering: &Rendering, out: &mut dyn Write) -> io::Result<()> {
    title("change in", Subject::of_diff(diff), &wording::overall_change(diff), out)?;
    let path_heading = wording::paths_heading("Path", diff);
    let Some(files @ [_, ..]) = diff.files.as_deref() else {
        return changes(&diff.changes, &path_heading, MAX_TABLE_BYTES, rendering, out);
    };
    let listed = wording::listed_changes(files, rendering.shown_rows(), "file");
    size_changes(listed, &wording::files_heading("File", diff), rendering, out)?;
    writeln!(out)?;

    let few_fields = Rendering {
        rows: rendering.rows.or(Some(LEADING_FIELD_ROWS)),
        ..rendering.without_focus()
    };
    let field_heading = wording::paths_heading("Field, at any depth", diff);
    changes(
        &diff.by_field(rendering.focus.as_ref()),
        &field_heading,
        LEADING_TABLE_BYTES,
        &few_fields,
        out,
    )?;

    writeln!(out, "\n<details><summary>By path</summary>\n")?;
    changes(
        &diff.changes,
        &path_heading,
        MAX_TABLE_BYTES - 2 * LEADING_TABLE_BYTES,
        rendering,
        out,
    )?;
    writeln!(out, "\n</details>")
}

pub fn size_changes(
    listed: wording::ListedFiles,
    heading: &str,
    rendering: &Rendering,
    out: &mut dyn Write,
) -> io::Result<()> {
    let named =
        listed.shown.into_iter().map(|(cells, name)| (cells, code(name))).chain(listed.rest);
    let rows = Vec::from_iter(named.map(|(cells, name)| [&cells[..], &[name]].concat()));
    let headings = [&CHANGE_HEADINGS[..], &[heading]].concat();
    table(&headings, rows.into_iter(), LEADING_TABLE_BYTES, rendering, out)
}

fn changes(
    changes: &Changes,
    heading: &str,
    room: usize,
    rendering: &Rendering,
    out: &mut dyn Write,
) -> io::Result<()> {
    let view = View::for_people(changes, rendering);
    if view.lines.is_empty() {
        return writeln!(out, "{}", wording::NO_CHANGE);
    }
    let rows = view.lines.iter().map(|line| {
        let change = changes.sum(line.rows());
        let mut cells = Vec::from(wording::change_cells(change, changes.measure));
        cells.extend(wording::raw_change(change, changes.measure));
        cells.push(name(&changes.rows, line));
        cells
    });
    let mut headings = Vec::from(CHANGE_HEADINGS);
    headings.extend(changes.measure.is_compressed.then_some(">Raw change"));
    headings.push(heading);
    table(&headings, rows, room, rendering, out)?;
    if view.lines.iter().any(|line| changes.sum(line.rows()).may_be_in_other) {
        writeln!(out, "\n{}", wording::UNKNOWN_NOTE)?;
    }
    closed_note(&view, rendering, out)
}
