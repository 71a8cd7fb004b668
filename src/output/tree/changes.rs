//! A diff as text: the files that changed, and then the tree of changes.

use std::io::{self, Write};

use super::{CLOSED, footnotes, plain, rest, rows_of, signed, title};
use crate::base::text;
use crate::ops::diff::Diff;
use crate::ops::view::{Line, Selection};
use crate::output::terminal::{Ink, Table, Terminal};
use crate::output::wording;

pub fn diff(
    diff: &Diff,
    selection: &Selection,
    terminal: Terminal,
    out: &mut dyn Write,
) -> io::Result<()> {
    terminal.fit(out, |room, terminal, out| diff_in(room, diff, selection, terminal, out))
}

fn diff_in(
    mut room: Option<usize>,
    diff: &Diff,
    selection: &Selection,
    terminal: Terminal,
    out: &mut dyn Write,
) -> io::Result<()> {
    title(
        (diff.root_type.as_deref(), diff.is_mixed),
        &wording::overall_change(diff),
        terminal,
        out,
    )?;
    if let Some(files @ [_, ..]) = diff.files.as_deref() {
        let mut table = Table::new(&["old", "new", "change", "percent"], "file");
        // Files take up to a third of a window.
        let rows = selection.rows.or(room.map(|room| (room / 3).max(1)));
        let listed = wording::changed_files(files, &Selection { rows, focus: None });
        room = room.map(|room| room.saturating_sub(listed.len()));
        for (cells, name) in listed {
            let name = name.map_or_else(
                |rest| (Ink::Faint, format!("({rest})")),
                |it| plain(text::printable(it)),
            );
            table.push(cells.map(signed), 0, name);
        }
        table.write(terminal, out)?;
        writeln!(out)?;
    }
    let (view, closed_note) = rows_of(diff, selection, room);
    if view.lines.is_empty() {
        return writeln!(out, "{}", wording::NO_CHANGE);
    }
    let columns = if diff.cost.is_some() { 5 } else { 4 };
    let mut table =
        Table::new(&["old", "new", "change", "percent", "raw change"][..columns], "field");
    for line in &view.lines {
        let (old, new) = diff.sizes_of(line.nodes());
        let [_, _, raw_change, _] = wording::change_cells(diff, old, new, false);
        let cells = wording::change_cells(diff, old, new, diff.cost.is_some());
        let cells = cells.into_iter().chain([raw_change]).map(signed);
        match *line {
            Line::Node { node, level, is_closed } => {
                let name = diff.nodes[node].label.to_string();
                table.push(cells, level, plain(if is_closed { name + CLOSED } else { name }));
            }
            Line::Rest { ref nodes, level } => table.push(cells, level, rest(nodes.len())),
        }
    }
    table.write(terminal, out)?;
    footnotes(Vec::from_iter(closed_note), terminal, out)
}
