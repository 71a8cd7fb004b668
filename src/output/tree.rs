//! Text for a terminal: the size tree, the ranked fields, and the other commands' results.

use std::io::{self, Write};

use super::terminal::{Cell, Ink, Table, Terminal, bar};
use super::{units, wording};
use crate::analysis::advice::Advice;
use crate::analysis::budget::Verdict;
use crate::analysis::diff::Diff;
use crate::analysis::view::{Line, Selection, View};
use crate::analysis::{hint, top};
use crate::detect::Score;
use crate::path::DAMAGED;
use crate::profile::{GUESSED_MESSAGE, Origin, Outlier, Profile, Row};
use crate::text::{self, counted, grouped};

/// How the first line of each report begins, by which a saved one is recognised.
pub const TITLE: &str = "Size of ";
const CLOSED: &str = " …";
const CLOSED_NOTE: &str =
    "… is a row under 1%, left closed. Open it with --focus PATH, or all with -n 0.";

fn plain(text: String) -> Cell {
    (Ink::Plain, text)
}

/// Size, share and bar.
fn weight(bytes: u64, total: u64) -> Vec<Cell> {
    let bar = (Ink::Blue, bar(units::fraction(bytes, total)));
    vec![plain(units::size(bytes)), plain(units::share(bytes, total)), bar]
}

fn rest(count: usize) -> Cell {
    (Ink::Faint, format!("({} more)", grouped(count as u64)))
}

fn title(
    root_type: Option<&str>,
    summary: &str,
    terminal: Terminal,
    out: &mut dyn Write,
) -> io::Result<()> {
    let root = terminal.paint(Ink::Bold, root_type.unwrap_or("messages with no schema"));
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

pub fn report(
    profile: &Profile,
    selection: &Selection,
    terminal: Terminal,
    out: &mut dyn Write,
) -> io::Result<()> {
    title(profile.root_type(), &wording::totals(profile), terminal, out)?;
    let mut notes = Vec::from_iter(wording::damage(profile));
    if let Some(largest) = &profile.largest {
        outliers(largest, profile.total_bytes(), terminal, out)?;
        return footnotes(notes, terminal, out);
    }
    let (view, total) = (View::for_people(profile, selection), profile.total_bytes());
    let mut table = Table::new(&["size", "share", "", "count", "min", "med", "max"], "field");
    for line in &view.lines {
        match *line {
            Line::Node { node, level, is_closed } => {
                let (row, figures) = (&profile.rows[node], profile.rows[node].payloads.figures());
                let numbers = [figures.count, figures.min, figures.median, figures.max];
                let cells = weight(row.bytes, total)
                    .into_iter()
                    .chain(numbers.map(units::compact).map(plain));
                let (ink, name) = name_of(row);
                table.push(cells, level, (ink, if is_closed { name + CLOSED } else { name }));
            }
            Line::Rest { ref nodes, level } => {
                let sum =
                    |of: fn(&Row) -> u64| nodes.iter().map(|&node| of(&profile.rows[node])).sum();
                let mut cells = weight(sum(|row| row.bytes), total);
                cells.push(plain(units::compact(sum(|row| row.count))));
                table.push(cells, level, rest(nodes.len()));
            }
        }
    }
    table.write(terminal, out)?;

    if view.nodes().any(|node| &*profile.rows[node].type_name == GUESSED_MESSAGE) {
        notes.push("A number is a field that no schema names; message? is a guess.".into());
    }
    notes.extend(view.has_closed_nodes().then(|| CLOSED_NOTE.into()));
    notes.extend(hint::for_profile(profile).map(|(hint, bytes)| {
        format!(
            "{} hold {}. To see which, try --by {}",
            hint.subject,
            units::share(bytes, total),
            hint.split
        )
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

pub fn top(
    profile: &Profile,
    selection: &Selection,
    terminal: Terminal,
    out: &mut dyn Write,
) -> io::Result<()> {
    title(profile.root_type(), &wording::totals(profile), terminal, out)?;
    let (ranked, total) = (top::rank(profile, selection.focus.as_ref()), profile.total_bytes());
    let (shown, others) = ranked.split_at(selection.shown_rows().min(ranked.len()));
    let mut table = Table::new(&["size", "share", "", "count", "paths"], "field");
    for field in shown {
        let numbers = [field.count, field.paths].map(units::compact).map(plain);
        table.push(
            weight(field.bytes, total).into_iter().chain(numbers),
            0,
            plain(field.name(profile)),
        );
    }
    if !others.is_empty() {
        table.push(
            weight(others.iter().map(|field| field.bytes).sum(), total),
            0,
            rest(others.len()),
        );
    }
    table.write(terminal, out)?;
    let note = "A message counts only its headers here, so the rows add up to the whole.";
    footnotes(wording::damage(profile).into_iter().chain([note.into()]).collect(), terminal, out)
}

pub fn diff(
    diff: &Diff,
    selection: &Selection,
    terminal: Terminal,
    out: &mut dyn Write,
) -> io::Result<()> {
    title(diff.root_type.as_deref(), &wording::overall_change(diff), terminal, out)?;
    let view = View::for_people(diff, selection);
    if view.lines.is_empty() {
        return writeln!(out, "{}", wording::NO_CHANGE);
    }
    let mut table = Table::new(&["old", "new", "change", "percent"], "field");
    for line in &view.lines {
        let (old, new) = diff.bytes_of(line.nodes());
        let ink = [Ink::Green, Ink::Plain, Ink::Red][(new.cmp(&old) as i8 + 1) as usize];
        let change = units::change(i128::from(new) - i128::from(old));
        let cells = [
            plain(units::size(old)),
            plain(units::size(new)),
            (ink, change),
            (ink, units::growth(old, new)),
        ];
        match *line {
            Line::Node { node, level, is_closed } => {
                let name = diff.nodes[node].label.to_string();
                table.push(cells, level, plain(if is_closed { name + CLOSED } else { name }));
            }
            Line::Rest { ref nodes, level } => table.push(cells, level, rest(nodes.len())),
        }
    }
    table.write(terminal, out)?;
    footnotes(Vec::from_iter(view.has_closed_nodes().then(|| CLOSED_NOTE.into())), terminal, out)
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
    title(profile.root_type(), &wording::totals(profile), terminal, out)?;
    if advice.is_empty() {
        return writeln!(out, "{}", wording::NO_ADVICE);
    }
    for one in advice.iter().take(selection.shown_rows()) {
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
        writeln!(out, "{:16}{}", "", terminal.paint(ink, wording::compatibility(one)))?;
    }
    let mut notes = vec![wording::ADVICE_CAVEAT.to_owned()];
    if let Some(more @ 1..) = advice.len().checked_sub(selection.shown_rows()) {
        notes.push(format!("-n 0 shows {}.", counted(more, "smaller saving")));
    }
    footnotes(notes, terminal, out)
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
    footnotes(lines.collect(), Terminal { has_color: false, columns: None }, out)
}
