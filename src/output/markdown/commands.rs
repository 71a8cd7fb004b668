//! The results of `check`, `advise` and `trim` as Markdown.

use std::io::{self, Write};

use super::{MAX_TABLE_BYTES, TITLE, as_json, code, table, title};
use crate::base::text::{counted, grouped};
use crate::ops::advise::{Advice, AdviceReport, CONFIG};
use crate::ops::check::{CheckReport, Outcome, Verdict};
use crate::ops::trim::{Portion, TrimReport};
use crate::output::wording::{self, Subject};
use crate::output::{Rendering, units};

pub fn check(report: &CheckReport, rendering: &Rendering, out: &mut dyn Write) -> io::Result<()> {
    /// A comment is read at a glance, and a build may breach a limit in every file.
    const MOST_VERDICTS: usize = 10;
    writeln!(out, "{TITLE}budgets\n\n**{}**", wording::outcome(&report.verdicts))?;
    let listed = wording::listed(report);
    let most = if report.changes.is_some() { MOST_VERDICTS } else { usize::MAX };
    if !listed.is_empty() {
        writeln!(out)?;
        let headings = ["Result", "Input", "Path", "Size", "Largest parts"];
        let rows = listed.iter().take(most).map(|verdict| verdict_cells(verdict, rendering));
        table(&headings, rows, MAX_TABLE_BYTES, rendering, out)?;
    }
    if listed.len() > most {
        let more = counted(listed.len() - most, "more limit");
        writeln!(out, "\n{more} did not pass; `{}` lists them all.", as_json(rendering))?;
    }
    let Some(changes) = &report.changes else { return Ok(()) };
    writeln!(out, "\n{}", wording::audit_summary(changes))?;
    for (noun, listed) in wording::audit_tables(changes, rendering) {
        writeln!(out)?;
        let heading = noun[..1].to_uppercase() + &noun[1..];
        super::changes::size_changes(listed, &heading, rendering, out)?;
    }
    Ok(())
}

fn verdict_cells(verdict: &Verdict, rendering: &Rendering) -> Vec<String> {
    let contributors = verdict.contributors.iter().map(|contributor| {
        format!("{} {}", code(&contributor.path), wording::contribution(verdict, contributor.bytes))
    });
    let (result, parts) = match &verdict.outcome {
        Outcome::Exceeded => ("**FAIL**", Vec::from_iter(contributors).join(", ")),
        Outcome::Unseen(cause) => ("**?**", code(&rendering.word(cause))),
        Outcome::Passed => ("ok", String::new()),
    };
    vec![
        result.to_owned(),
        code(&verdict.input),
        verdict.path.as_deref().map_or("all of it".into(), code),
        wording::finding(verdict),
        parts,
    ]
}

pub fn advice(report: &AdviceReport, rendering: &Rendering, out: &mut dyn Write) -> io::Result<()> {
    let profile = &report.profile;
    title("advice for", Subject::of(profile), &format!("{}.", wording::totals(profile)), out)?;
    if report.advice.is_empty() {
        return writeln!(out, "{}", wording::NO_ADVICE);
    }
    let (shown, rest) = wording::shown_advice(report, rendering);
    let mut headings = vec![">Saves", ">Share", "Rule", "Field", "Edit", "Compatibility"];
    headings.extend(profile.cost.map(|_| ">Field, compressed"));
    let rows = shown.into_iter().map(|advice| advice_cells(advice, profile.total_bytes()));
    table(&headings, rows, MAX_TABLE_BYTES, rendering, out)?;
    let rest = rest.map(|note| format!(" {}", rendering.word(&note)));
    writeln!(out, "\n{}{}", wording::ADVICE_CAVEAT, rest.unwrap_or_default())
}

fn advice_cells(advice: &Advice, total_bytes: u64) -> Vec<String> {
    // The edit of a config quotes the input.
    let mut edit = if advice.rule == CONFIG { code(&advice.edit) } else { advice.edit.clone() };
    edit += if advice.edits_builtin { " (in a built-in schema)" } else { "" };
    for places in advice.located_values() {
        let listed = Vec::from_iter(places.iter().map(|place| code(&wording::place(place))));
        edit += &format!("; {} at {}", units::size(places[0].bytes), listed.join(", "));
    }
    let mut cells = vec![
        // A tilde on two lines could strike through what lies between.
        wording::saving(advice).replace('~', "\\~"),
        units::share(advice.saves_bytes, total_bytes),
        advice.rule.into(),
        code(&advice.field),
        edit,
        wording::compatibility(advice).into(),
    ];
    cells.extend(advice.field_compressed_bytes.map(units::size));
    cells
}

pub fn trim(report: &TrimReport, rendering: &Rendering, out: &mut dyn Write) -> io::Result<()> {
    let summary = format!("{}.", wording::totals(&report.profile));
    title("saved in", Subject::of(&report.profile), &summary, out)?;
    let row =
        |dropped: &Portion, name| vec![units::size(dropped.bytes), grouped(dropped.count), name];
    let mut rows = Vec::new();
    for dropped in &report.summary.dropped {
        rows.push(row(dropped, code(&dropped.name)));
    }
    for entries in &report.summary.also_dropped {
        rows.push(row(entries, format!("{}: {}", code(&entries.name), wording::ONLY_MATCHES_USED)));
    }
    table(&[">Size", ">Count", "Dropped"], rows.into_iter(), MAX_TABLE_BYTES, rendering, out)?;
    writeln!(out)?;
    if !report.summary.kept.is_empty() {
        let kept = report.summary.kept.iter();
        let rows = kept
            .map(|(kept, why)| vec![units::size(kept.bytes), code(&kept.name), why.to_string()]);
        table(&[">Size", "Kept", "Why"], rows, MAX_TABLE_BYTES, rendering, out)?;
        writeln!(out)?;
    }
    let sizes =
        wording::trimmed(report).into_iter().map(|(cells, name)| [&cells[..], &[name]].concat());
    table(
        &[">Before", ">After", ">Change", ">Percent", "Measure"],
        sizes,
        MAX_TABLE_BYTES,
        rendering,
        out,
    )
}
