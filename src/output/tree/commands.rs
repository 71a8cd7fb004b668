//! The results of `check`, `advise`, `trim` and `types` as text.

use std::io::{self, Write};

use super::{footnotes, plain, rest, signed, title};
use crate::base::text;
use crate::ops::advise::{Advice, AdviceReport, CONFIG};
use crate::ops::check::{CheckReport, Outcome};
use crate::ops::trim::{Portion, TrimReport};
use crate::ops::types::TypeList;
use crate::output::terminal::{Ink, Table, Terminal};
use crate::output::wording::{self, Subject};
use crate::output::{Rendering, units};
use crate::profile::Profile;

pub fn check(report: &CheckReport, rendering: &Rendering, out: &mut dyn Write) -> io::Result<()> {
    let terminal = rendering.terminal;
    for verdict in wording::listed(report) {
        let mark = match verdict.outcome {
            Outcome::Exceeded => terminal.paint(Ink::Red, "FAIL"),
            Outcome::Unseen(_) => terminal.paint(Ink::Yellow, "?   "),
            Outcome::Passed => terminal.paint(Ink::Green, "ok  "),
        };
        let path = verdict.path.as_ref().map(|path| format!(" {path}")).unwrap_or_default();
        let subject = format!("{}{path} ({}:{})", verdict.input, report.budget_file, verdict.line);
        writeln!(out, "{mark} {}\n     {}", text::printable(&subject), wording::finding(verdict))?;
        if let Outcome::Unseen(cause) = &verdict.outcome {
            writeln!(out, "     {}", text::printable(&rendering.word(cause)))?;
        }
        for contributor in &verdict.contributors {
            writeln!(
                out,
                "{:>15}  {}",
                wording::contribution(verdict, contributor.bytes),
                contributor.path
            )?;
        }
    }
    writeln!(out, "{}", terminal.paint(Ink::Bold, &wording::outcome(&report.verdicts)))?;
    let Some(changes) = &report.changes else { return Ok(()) };
    writeln!(out, "\n{}", wording::audit_summary(changes))?;
    for (noun, listed) in wording::audit_tables(changes, rendering) {
        writeln!(out)?;
        super::changes::size_changes(listed, noun, terminal, out)?;
    }
    Ok(())
}

pub fn advice(report: &AdviceReport, rendering: &Rendering, out: &mut dyn Write) -> io::Result<()> {
    let terminal = rendering.terminal;
    title(Subject::of(&report.profile), &wording::totals(&report.profile), terminal, out)?;
    if report.advice.is_empty() {
        return writeln!(out, "{}", wording::NO_ADVICE);
    }
    let (shown, rest) = wording::shown_advice(report, rendering);
    let first_builtin = shown.iter().position(|advice| advice.edits_builtin);
    for (index, advice) in shown.iter().enumerate() {
        if Some(index) == first_builtin {
            let gap = if index == 0 { "" } else { "\n" };
            writeln!(out, "{gap}{}", terminal.paint(Ink::Faint, wording::BUILTIN_EDITS))?;
        }
        one_advice(advice, &report.profile, terminal, out)?;
    }
    let mut notes = vec![wording::ADVICE_CAVEAT.to_owned()];
    notes.extend(rest.map(|note| rendering.word(&note)));
    footnotes(notes, terminal, out)
}

fn one_advice(
    advice: &Advice,
    profile: &Profile,
    terminal: Terminal,
    out: &mut dyn Write,
) -> io::Result<()> {
    const INDENT: &str = "                ";
    let saving = wording::saving(advice);
    let share = units::share(advice.saves_bytes, profile.total_bytes());
    writeln!(
        out,
        "{saving:>8} {share:>5}  {}  {}",
        terminal.paint(Ink::Bold, advice.rule),
        advice.field
    )?;
    let location =
        advice.location.as_ref().map(|location| format!("{}: ", text::printable(location)));
    writeln!(out, "{INDENT}{}{}", location.unwrap_or_default(), advice.edit)?;
    for places in advice.located_values() {
        for (index, place) in places.iter().enumerate() {
            let lead = if index == 0 {
                format!("{} at", units::size(place.bytes))
            } else {
                "and at".into()
            };
            writeln!(out, "{lead:>26} {}", wording::place(place))?;
        }
    }
    if let Some((basis, bytes)) = profile.cost.zip(advice.field_compressed_bytes) {
        writeln!(out, "{INDENT}all of it costs {} with {basis}", units::size(bytes))?;
    }
    if advice.rule == CONFIG {
        return Ok(());
    }
    let ink = if advice.breaks_readers { Ink::Yellow } else { Ink::Green };
    writeln!(out, "{INDENT}{}", terminal.paint(ink, wording::compatibility(advice)))
}

pub fn trim(report: &TrimReport, terminal: Terminal, out: &mut dyn Write) -> io::Result<()> {
    title(Subject::of(&report.profile), &wording::totals(&report.profile), terminal, out)?;
    let mut table = Table::new(&["size", "count"], "dropped");
    let summary = &report.summary;
    let cells =
        |dropped: &Portion| [units::size(dropped.bytes), units::compact(dropped.count)].map(plain);
    for dropped in &summary.dropped {
        table.push(cells(dropped), 0, plain(text::printable(&dropped.name)));
    }
    for entries in &summary.also_dropped {
        table.push(
            cells(entries),
            0,
            plain(format!("{}: {}", entries.name, wording::ONLY_MATCHES_USED)),
        );
    }
    table.write(terminal, out)?;
    writeln!(out)?;
    if !summary.kept.is_empty() {
        let mut table = Table::new(&["size"], "kept");
        for (kept, why) in &summary.kept {
            let name = text::printable(&format!("{}: {why}", kept.name));
            table.push([plain(units::size(kept.bytes))], 0, plain(name));
        }
        table.write(terminal, out)?;
        writeln!(out)?;
    }
    let mut table = Table::new(&["before", "after", "change", "percent"], "measure");
    for (cells, name) in wording::trimmed(report) {
        table.push(cells.map(signed), 0, plain(name));
    }
    table.write(terminal, out)?;
    footnotes(Vec::from_iter(wording::damage(&report.profile)), terminal, out)
}

/// Names alone, or a ranking if they have scores.
pub fn types(list: &TypeList, rendering: &Rendering, out: &mut dyn Write) -> io::Result<()> {
    let scored =
        Vec::from_iter(list.types.iter().filter_map(|listed| Some((&listed.name, listed.score?))));
    if scored.is_empty() {
        let mut shown = list.types.iter().take(rendering.stored_rows());
        return shown.try_for_each(|listed| writeln!(out, "{}", listed.name));
    }
    let mut table = Table::new(&["fits", "fields", "against"], "type");
    for (name, score) in scored.iter().take(rendering.shown_rows()) {
        let fits = if score.fits { (Ink::Green, "yes".into()) } else { (Ink::Faint, "no".into()) };
        let cells = [
            fits,
            plain(score.distinct.to_string()),
            plain(units::share(score.against, score.known)),
        ];
        table.push(cells, 0, plain(name.to_string()));
    }
    if let more @ 1.. = scored.len().saturating_sub(rendering.shown_rows()) {
        table.push([], 0, rest(more));
    }
    // A name is there to be copied, so it is never shortened.
    table.write(Terminal { columns: None, ..rendering.terminal }, out)
}
