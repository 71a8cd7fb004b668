//! The values of each key as text, one table a key.

use std::io::{self, Write};

use super::changes::CHANGE_HEADINGS;
use super::sizes::{headings, weight};
use super::{footnotes, plain, rest, signed, title};
use crate::base::text::printable;
use crate::count::plan::is_timeline;
use crate::ops::diff::{Change, Comparison};
use crate::output::terminal::{Cell, Ink, Table, bar};
use crate::output::view::{self, Line, View};
use crate::output::wording::{self, Subject};
use crate::output::{Rendering, units};
use crate::profile::Profile;
use crate::profile::values::{ValueTable, place_in_time};
use crate::schema::short_name;

/// The index of the bar among the cells of a weight.
const BAR: usize = 2;

const OVERLAP_NOTE: &str = "Rows overlap, since some values lie within others.";

/// The name of the last line, for the bytes that `key` does not apply to.
fn without(key: &str) -> Cell {
    let field = key.split([':', '~']).next().unwrap_or(key);
    (Ink::Faint, format!("(no {})", printable(short_name(field))))
}

pub fn values(profile: &Profile, rendering: &Rendering, out: &mut dyn Write) -> io::Result<()> {
    let terminal = rendering.terminal;
    title(Subject::of(profile), &wording::totals(profile), terminal, out)?;
    let mut has_overlap = false;
    for (index, values) in profile.value_tables(rendering.focus.as_ref()).into_iter().enumerate() {
        if index > 0 {
            writeln!(out)?;
        }
        has_overlap |= values.rows.overlap();
        table_of(profile, values, rendering).write(terminal, out)?;
    }
    let mut notes = Vec::new();
    if has_overlap {
        notes.push(OVERLAP_NOTE.into());
    }
    notes.extend(wording::damage(profile));
    notes.extend(wording::cost_note(profile).map(|note| rendering.word(&note)));
    footnotes(notes, terminal, out)
}

fn table_of(
    profile: &Profile,
    ValueTable { key, mut values, without: other_bytes, rows }: ValueTable,
    rendering: &Rendering,
) -> Table {
    let are_windows = is_timeline(key);
    let others = values.split_off(view::limit(rendering, are_windows).min(values.len()));
    let is_compressed = profile.cost.is_some();
    let fullest = values.first().map_or(0, |value| value.sizes.measured(is_compressed));
    if are_windows {
        values.sort_by_key(|value| place_in_time(value.label));
    }
    let mut table = Table::new(&headings(profile, &["count", "paths"]), &printable(key));
    for value in values {
        let mut cells = weight(profile, value.sizes);
        if are_windows {
            // Each of many windows is a small share, so the fullest one sets the scale.
            cells[BAR].1 = bar(units::fraction(value.sizes.measured(is_compressed), fullest));
        }
        cells.extend([value.sizes.count, value.paths].map(units::compact).map(plain));
        table.push(cells, 0, plain(value.label.to_string()));
    }
    if !others.is_empty() {
        let sizes = rows.sum(others.iter().map(|value| value.label));
        table.push(weight(profile, sizes), 0, rest(others.len()));
    }
    if other_bytes.bytes > 0 {
        table.push(weight(profile, other_bytes), 0, without(key));
    }
    table
}

pub fn changed_values(
    diff: &Comparison,
    rendering: &Rendering,
    out: &mut dyn Write,
) -> io::Result<()> {
    let terminal = rendering.terminal;
    title(Subject::of_diff(diff), &wording::overall_change(diff), terminal, out)?;
    let measure = diff.changes.measure;
    let cells = |change: Change| {
        wording::change_cells(change, measure)
            .into_iter()
            .chain(wording::raw_change(change, measure))
            .map(signed)
    };
    let mut headings = Vec::from(CHANGE_HEADINGS);
    if measure.is_compressed {
        headings.push("raw change");
    }
    let mut has_overlap = false;
    let mut has_unknown = false;
    for (index, values) in diff.by_value(rendering.focus.as_ref()).into_iter().enumerate() {
        if index > 0 {
            writeln!(out)?;
        }
        let mut table =
            Table::new(&headings, &wording::paths_heading(&printable(&values.key), diff));
        let view = View::for_people(&values.changes, &rendering.without_focus());
        for line in &view.lines {
            let change = values.sum(line.rows());
            has_unknown |= change.may_be_in_other;
            let name = match line {
                Line::Row { row, .. } => plain(values.changes.rows[*row].label.to_string()),
                Line::Rest { rows, .. } => rest(rows.len()),
            };
            table.push(cells(change), 0, name);
        }
        if measure.of(values.without.sizes).distance() > 0 {
            table.push(cells(values.without), 0, without(&values.key));
        } else if view.lines.is_empty() {
            writeln!(out, "No value of {} changed.", printable(&values.key))?;
            continue;
        }
        has_overlap |= values.overlap();
        table.write(terminal, out)?;
    }
    let mut notes = Vec::new();
    if has_overlap {
        notes.push(OVERLAP_NOTE.into());
    }
    if has_unknown {
        notes.push(wording::UNKNOWN_NOTE.into());
    }
    footnotes(notes, terminal, out)
}
