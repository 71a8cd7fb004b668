//! The results of `check`, `advise`, `trim` and `types` as text.

use std::io::{self, Write};

use super::{footnotes, plain, rest, signed, title};
use crate::base::text;
use crate::count::detect::Score;
use crate::ops::advice::Advice;
use crate::ops::budget::Verdict;
use crate::ops::trim::{Savings, Trim};
use crate::ops::view::Selection;
use crate::output::terminal::{Ink, Table, Terminal};
use crate::output::{units, wording};
use crate::profile::Profile;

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
