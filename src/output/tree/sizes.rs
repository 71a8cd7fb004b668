//! A profile as text: its tree, its outliers or its ranked fields.

use std::io::{self, Write};

use super::{CLOSED, ending, footnotes, plain, rest, rows_of, title};
use crate::base::path::DAMAGED;

use crate::base::text;

use crate::output::terminal::{Cell, Ink, Table, Terminal, bar};
use crate::output::view::{Line, View};
use crate::output::wording::{self, Subject};
use crate::output::{Rendering, hint, units};
use crate::profile::{
    GUESSED_MESSAGE, Origin, Outlier, Profile, ProfileSource, Row, Sizes, ranking,
};

/// The headings of [`weight`], and then `others`.
pub fn headings<'a>(profile: &Profile, others: &[&'a str]) -> Vec<&'a str> {
    match profile.cost {
        Some(basis) => [&[basis.cost.name(), "share", "", "raw", "share"], others].concat(),
        None => [&["size", "share", ""], others].concat(),
    }
}

/// Size, share and bar. With a cost they are the compressed ones, and the raw ones follow.
pub fn weight(profile: &Profile, sizes: Sizes) -> Vec<Cell> {
    let compressed = profile.compressed_bytes().map(|total| (sizes.compressed_bytes, total));
    let mut cells = Vec::new();
    for (bytes, total) in compressed.into_iter().chain([(sizes.bytes, profile.total_bytes())]) {
        let is_first = cells.is_empty();
        cells.extend([units::size(bytes), units::share(bytes, total)].map(plain));
        cells.extend(is_first.then(|| (Ink::Blue, bar(units::fraction(bytes, total)))));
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
    warnings: &[String],
    rendering: &Rendering,
    out: &mut dyn Write,
) -> io::Result<()> {
    rendering.terminal.fit(out, |room, terminal, out| {
        title(Subject::of(profile), &wording::totals(profile), terminal, out)?;
        let mut notes = Vec::from_iter(wording::damage(profile));
        let rendering = &Rendering { terminal, ..rendering.clone() };
        if let Some(largest) = &profile.largest {
            outliers(largest, profile.total_bytes(), terminal, out)?;
            footnotes(notes, terminal, out)?;
            return ending(warnings, Vec::new(), rendering, out);
        }
        let (view, closed_note) = rows_of(profile, rendering, room);
        paths_table(profile, &view).write(terminal, out)?;
        if view.rows().any(|row| &*profile.rows[row].type_name == GUESSED_MESSAGE) {
            notes.push("A number is a field that no schema names; message? is a guess.".into());
        }
        notes.extend(closed_note);
        if profile.source == ProfileSource::PartialReport {
            notes.push("The report was saved without some of its rows.".into());
        }
        notes.extend(wording::cost_note(profile).map(|note| rendering.word(&note)));
        footnotes(notes, terminal, out)?;
        ending(warnings, hint::for_profile(profile), rendering, out)
    })
}

fn paths_table(profile: &Profile, view: &View) -> Table {
    // Beside a cost, there is no room for the sizes of payloads.
    let columns = if profile.cost.is_some() { 1 } else { 4 };
    let mut table =
        Table::new(&headings(profile, &["count", "min", "med", "max"][..columns]), "field");
    for line in &view.lines {
        let sizes = profile.rows.sum(line.rows());
        let mut cells = weight(profile, sizes);
        cells.push(plain(units::compact(sizes.count)));
        match *line {
            Line::Row { row, level, is_closed } => {
                let figures = profile.rows[row].payloads.figures();
                cells.extend(
                    [figures.min, figures.median, figures.max].map(units::compact).map(plain),
                );
                let (ink, name) = name_of(&profile.rows[row]);
                table.push(cells, level, (ink, if is_closed { name + CLOSED } else { name }));
            }
            Line::Rest { ref rows, level } => table.push(cells, level, rest(rows.len())),
        }
    }
    table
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
        let input =
            if has_many_inputs { text::printable(&outlier.input) + ": " } else { String::new() };
        table.push(cells.map(plain), 0, plain(input + &wording::place(outlier)));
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

pub fn top(profile: &Profile, rendering: &Rendering, out: &mut dyn Write) -> io::Result<()> {
    let terminal = rendering.terminal;
    title(Subject::of(profile), &wording::totals(profile), terminal, out)?;
    let fields = ranking::fields(profile, rendering.focus.as_ref(), false);
    let mut table = Table::new(&headings(profile, &["count", "paths"]), "field");
    let (shown, others) = fields.split_at(rendering.shown_rows().min(fields.len()));
    for field in shown {
        let numbers = [field.sizes.count, field.paths].map(units::compact).map(plain);
        table.push(
            weight(profile, field.sizes).into_iter().chain(numbers),
            0,
            plain(field.name(profile)),
        );
    }
    if !others.is_empty() {
        table.push(
            weight(profile, others.iter().map(|field| field.sizes).sum()),
            0,
            rest(others.len()),
        );
    }
    table.write(terminal, out)?;
    let mut notes = Vec::from_iter(wording::damage(profile));
    notes.push("A message counts only its headers here, so the rows add up to the whole.".into());
    notes.extend(wording::cost_note(profile).map(|note| rendering.word(&note)));
    footnotes(notes, terminal, out)
}
