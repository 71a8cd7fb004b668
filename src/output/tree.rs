//! Text for a terminal: the size tree, the ranked fields, and the other commands' results.

use std::io::{self, Write};

use super::terminal::{Cell, Ink, Table, Terminal, bar};
use super::{units, wording};
use crate::analysis::advice::Advice;
use crate::analysis::budget::Verdict;
use crate::analysis::diff::Diff;
use crate::analysis::trim::{Savings, Trim};
use crate::analysis::view::{Line, Selection, Tree, View};
use crate::analysis::{hint, top};
use crate::detect::Score;
use crate::path::DAMAGED;
use crate::profile::{GUESSED_MESSAGE, Origin, Outlier, Profile, Row};
use crate::text::{self, grouped};

/// How the first line of each report begins, by which a saved one is recognised.
pub const TITLE: &str = "Size of ";
const CLOSED: &str = " …";

fn plain(text: String) -> Cell {
    (Ink::Plain, text)
}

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

fn name_of(row: &Row) -> Cell {
    let name = row.label.to_string();
    match row.origin {
        Origin::Unknown => (Ink::Yellow, format!("{name} ({})", row.type_name)),
        Origin::Extra if name == DAMAGED => (Ink::Red, name),
        _ => plain(name),
    }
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

pub fn check(
    budget_file: &str,
    verdicts: &[Verdict],
    terminal: Terminal,
    out: &mut dyn Write,
) -> io::Result<()> {
    for verdict in wording::listed(verdicts) {
        let (ink, mark) =
            if verdict.is_breach() { (Ink::Red, "FAIL") } else { (Ink::Green, "ok  ") };
        let path = verdict.path.as_ref().map(|path| format!(" {path}")).unwrap_or_default();
        let subject =
            text::printable(&format!("{}{path} ({budget_file}:{})", verdict.input, verdict.line));
        writeln!(
            out,
            "{} {subject}\n     {}",
            terminal.paint(ink, mark),
            wording::finding(verdict)
        )?;
        for (path, bytes) in &verdict.contributors {
            writeln!(out, "{:>15}  {path}", wording::contribution(verdict, *bytes))?;
        }
    }
    writeln!(out, "{}", terminal.paint(Ink::Bold, &wording::outcome(verdicts)))
}

pub fn advice(
    profile: &Profile,
    advice: &[Advice],
    selection: &Selection,
    terminal: Terminal,
    out: &mut dyn Write,
) -> io::Result<()> {
    title((profile.root_type(), profile.is_mixed()), &wording::totals(profile), terminal, out)?;
    if advice.is_empty() {
        return writeln!(out, "{}", wording::NO_ADVICE);
    }
    let (shown, rest) = wording::shown_advice(profile, advice, selection);
    for (index, one) in shown.iter().enumerate() {
        if one.edits_builtin && (index == 0 || !shown[index - 1].edits_builtin) {
            let gap = if index == 0 { "" } else { "\n" };
            writeln!(out, "{gap}{}", terminal.paint(Ink::Faint, wording::BUILTIN_EDITS))?;
        }
        let share = units::share(one.saves_bytes, profile.total_bytes());
        let (saving, rule) = (wording::saving(one), terminal.paint(Ink::Bold, one.rule));
        writeln!(out, "{saving:>8} {share:>5}  {rule}  {}", one.field)?;
        let place = one
            .location
            .as_ref()
            .map(|at| format!("{}: ", text::printable(at)))
            .unwrap_or_default();
        let ink = if one.breaks_readers { Ink::Yellow } else { Ink::Green };
        writeln!(out, "{:16}{place}{}", "", one.edit)?;
        for places in wording::located_values(one) {
            for (index, place) in places.iter().enumerate() {
                let lead = if index == 0 {
                    format!("{} at", units::size(place.bytes))
                } else {
                    "and at".into()
                };
                let label = place.label.as_deref().map(|it| format!(" {}", text::quote(it)));
                writeln!(out, "{lead:>26} {}{}", place.path, label.unwrap_or_default())?;
            }
        }
        if let Some((basis, bytes)) = profile.cost.zip(one.field_compressed_bytes) {
            writeln!(out, "{:16}all of it costs {} with {basis}", "", units::size(bytes))?;
        }
        writeln!(out, "{:16}{}", "", terminal.paint(ink, wording::compatibility(one)))?;
    }
    footnotes([wording::ADVICE_CAVEAT.to_owned()].into_iter().chain(rest).collect(), terminal, out)
}

pub fn trim(
    trim: &Trim,
    savings: &Savings,
    terminal: Terminal,
    out: &mut dyn Write,
) -> io::Result<()> {
    title(
        (trim.profile.root_type(), trim.profile.is_mixed()),
        &wording::totals(&trim.profile),
        terminal,
        out,
    )?;
    let mut table = Table::new(&["size", "count"], "dropped");
    for it in &trim.dropped {
        let cells = [units::size(it.bytes), units::compact(it.count)];
        table.push(cells.map(plain), 0, plain(text::printable(&it.pattern)));
    }
    table.write(terminal, out)?;
    writeln!(out)?;
    let mut table = Table::new(&["before", "after", "change", "percent"], "measure");
    for (cells, name) in wording::trimmed(trim, savings) {
        table.push(cells.map(signed), 0, plain(name));
    }
    table.write(terminal, out)?;
    footnotes(Vec::from_iter(wording::damage(&trim.profile)), terminal, out)
}

/// Names alone, or a table if they have scores. `more` types are left out.
pub fn types<'a>(
    types: impl Iterator<Item = (&'a str, Option<Score>)>,
    more: usize,
    terminal: Terminal,
    out: &mut dyn Write,
) -> io::Result<()> {
    let mut table = None;
    for (name, score) in types {
        let Some(score) = score else {
            writeln!(out, "{name}")?;
            continue;
        };
        let fits = if score.fits { (Ink::Green, "yes".into()) } else { (Ink::Faint, "no".into()) };
        let cells = [
            fits,
            plain(score.distinct.to_string()),
            plain(units::share(score.against, score.known)),
        ];
        let table = table.get_or_insert_with(|| Table::new(&["fits", "fields", "against"], "type"));
        table.push(cells, 0, plain(name.into()));
    }
    let Some(mut table) = table else { return Ok(()) };
    if more > 0 {
        table.push([], 0, rest(more));
    }
    // A name is there to be copied.
    table.write(Terminal { columns: None, ..terminal }, out)
}

#[cfg(feature = "cli")]
pub fn warnings(warnings: &[String], out: &mut dyn Write) -> io::Result<()> {
    let lines = warnings.iter().map(|warning| format!("Warning: {}", text::printable(warning)));
    footnotes(lines.collect(), Terminal::default(), out)
}
