//! A profile as text: its tree, its outliers or its ranked fields.

use std::io::{self, Write};

use super::{CLOSED, footnotes, plain, rest, rows_of, title};
use crate::base::path::DAMAGED;
use crate::base::text;
use crate::ops::view::{Line, Selection};
use crate::ops::{hint, top};
use crate::output::terminal::{Cell, Ink, Table, Terminal, bar};
use crate::output::{units, wording};
use crate::profile::{GUESSED_MESSAGE, Origin, Outlier, Profile, Row};

/// The headings of [`weight`], and then `others`.
fn headings<'a>(profile: &Profile, others: &[&'a str]) -> Vec<&'a str> {
    match profile.cost {
        Some(basis) => [&[basis.cost.name(), "share", "", "raw", "share"], others].concat(),
        None => [&["size", "share", ""], others].concat(),
    }
}

/// Size, share and bar. With a cost they are the compressed ones, and the raw ones follow.
fn weight(profile: &Profile, bytes: u64, compressed_bytes: u64) -> Vec<Cell> {
    let compressed = profile.compressed_bytes().map(|total| (compressed_bytes, total));
    let mut cells = Vec::new();
    for (bytes, total) in compressed.into_iter().chain([(bytes, profile.total_bytes())]) {
        let bar = cells.is_empty().then(|| (Ink::Blue, bar(units::fraction(bytes, total))));
        cells.extend(
            [units::size(bytes), units::share(bytes, total)].map(plain).into_iter().chain(bar),
        );
    }
    cells
}

fn name_of(row: &Row) -> Cell {
    let name = row.label.to_string();
    match row.origin {
        Origin::Unknown => (Ink::Yellow, format!("{name} ({})", row.type_name)),
        Origin::Extra if name == DAMAGED => (Ink::Red, name),
        _ => plain(name),
    }
}

pub fn report(
    profile: &Profile,
    selection: &Selection,
    terminal: Terminal,
    out: &mut dyn Write,
) -> io::Result<()> {
    terminal.fit(out, |room, terminal, out| report_in(room, profile, selection, terminal, out))
}

fn report_in(
    room: Option<usize>,
    profile: &Profile,
    selection: &Selection,
    terminal: Terminal,
    out: &mut dyn Write,
) -> io::Result<()> {
    title((profile.root_type(), profile.is_mixed()), &wording::totals(profile), terminal, out)?;
    let mut notes = Vec::from_iter(wording::damage(profile));
    if let Some(largest) = &profile.largest {
        outliers(largest, profile.total_bytes(), terminal, out)?;
        return footnotes(notes, terminal, out);
    }
    let ((view, closed_note), total) = (rows_of(profile, selection, room), profile.total_bytes());
    // Beside a cost, there is no room for the sizes of payloads.
    let columns = if profile.cost.is_some() { 1 } else { 4 };
    let mut table =
        Table::new(&headings(profile, &["count", "min", "med", "max"][..columns]), "field");
    for line in &view.lines {
        match *line {
            Line::Node { node, level, is_closed } => {
                let (row, figures) = (&profile.rows[node], profile.rows[node].payloads.figures());
                let numbers = [figures.count, figures.min, figures.median, figures.max];
                let cells = weight(profile, row.bytes, row.compressed_bytes)
                    .into_iter()
                    .chain(numbers.map(units::compact).map(plain));
                let (ink, name) = name_of(row);
                table.push(cells, level, (ink, if is_closed { name + CLOSED } else { name }));
            }
            Line::Rest { ref nodes, level } => {
                let sum =
                    |of: fn(&Row) -> u64| nodes.iter().map(|&node| of(&profile.rows[node])).sum();
                let mut cells =
                    weight(profile, sum(|row| row.bytes), sum(|row| row.compressed_bytes));
                cells.push(plain(units::compact(sum(|row| row.count))));
                table.push(cells, level, rest(nodes.len()));
            }
        }
    }
    table.write(terminal, out)?;

    if view.nodes().any(|node| &*profile.rows[node].type_name == GUESSED_MESSAGE) {
        notes.push("A number is a field that no schema names; message? is a guess.".into());
    }
    notes.extend(closed_note);
    notes.extend(
        profile.is_partial.then(|| "The report was saved without some of its rows.".into()),
    );
    notes.extend(wording::cost_note(profile));
    let is_worth_naming_files = profile.files.len() > 1 && !profile.options.is_by_file();
    notes.extend(
        is_worth_naming_files.then(|| "See which files are large with --by file --depth 1".into()),
    );
    let hints = hint::for_profile(profile).into_iter().take(2 - usize::from(is_worth_naming_files));
    notes.extend(hints.map(|(it, bytes)| match bytes < total {
        true => format!("{} hold {}. {}", it.subject, units::share(bytes, total), it.advice),
        false => it.advice.into(),
    }));
    footnotes(notes, terminal, out)
}

fn outliers(
    largest: &[Outlier],
    total: u64,
    terminal: Terminal,
    out: &mut dyn Write,
) -> io::Result<()> {
    let has_many_inputs = largest.iter().any(|outlier| outlier.input != largest[0].input);
    let mut table = Table::new(&["size", "share", "offset"], "occurrence");
    for outlier in largest {
        let cells = [
            units::size(outlier.bytes),
            units::share(outlier.bytes, total),
            outlier.offset.to_string(),
        ];
        let input = has_many_inputs.then(|| text::printable(&outlier.input) + ":");
        let parts = [input, Some(outlier.path.clone()), outlier.label.as_deref().map(text::quote)];
        table.push(
            cells.map(plain),
            0,
            plain(parts.into_iter().flatten().collect::<Vec<_>>().join(" ")),
        );
    }
    // A path with a piece missing would locate nothing.
    table.write(Terminal { columns: None, ..terminal }, out)?;
    match largest.first() {
        Some(first) if !has_many_inputs => {
            writeln!(out, "\nOffsets are in {}.", text::printable(&first.input))
        }
        _ => Ok(()),
    }
}

/// A table of the first `limit` rows, each of bytes, compressed bytes, a count and a number of paths.
fn ranking(
    profile: &Profile,
    (heading, limit): (&str, usize),
    mut rows: impl ExactSizeIterator<Item = [u64; 4]>,
    name: impl Fn(usize) -> String,
) -> Table {
    let mut table = Table::new(&headings(profile, &["count", "paths"]), heading);
    for (index, [bytes, compressed_bytes, count, paths]) in rows.by_ref().take(limit).enumerate() {
        let numbers = [count, paths].map(units::compact).map(plain);
        table.push(
            weight(profile, bytes, compressed_bytes).into_iter().chain(numbers),
            0,
            plain(name(index)),
        );
    }
    if let others @ 1.. = rows.len() {
        let sums = rows.fold((0_u64, 0_u64), |sums, it| {
            (sums.0.saturating_add(it[0]), sums.1.saturating_add(it[1]))
        });
        table.push(weight(profile, sums.0, sums.1), 0, rest(others));
    }
    table
}

pub fn top(
    profile: &Profile,
    selection: &Selection,
    terminal: Terminal,
    out: &mut dyn Write,
) -> io::Result<()> {
    title((profile.root_type(), profile.is_mixed()), &wording::totals(profile), terminal, out)?;
    let (values, limit) =
        (top::rank_values(profile, selection.focus.as_ref()), selection.shown_rows());
    if !values.is_empty() {
        let rows = values.iter().map(|it| [it.bytes, it.compressed_bytes, it.count, it.paths]);
        ranking(profile, ("value", limit), rows, |index| values[index].label.clone())
            .write(terminal, out)?;
        writeln!(out)?;
    }
    let fields = top::rank(profile, selection.focus.as_ref());
    let rows = fields.iter().map(|it| [it.bytes, it.compressed_bytes, it.count, it.paths]);
    ranking(profile, ("field", limit), rows, |index| fields[index].name(profile))
        .write(terminal, out)?;
    let note = match values.is_empty() {
        true => "A message counts only its headers here, so the rows add up to the whole.",
        false => {
            "A value counts all that is in its messages. Among the fields, a message counts only its headers."
        }
    };
    let notes = [wording::damage(profile), Some(note.into()), wording::cost_note(profile)];
    footnotes(notes.into_iter().flatten().collect(), terminal, out)
}
