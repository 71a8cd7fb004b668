//! The results of `check`, `advise` and `trim` as Markdown.

use std::io::{self, Write};

use super::{MAX_TABLE_BYTES, TITLE, code, table, title};
use crate::base::text::grouped;
use crate::ops::advise::{Advice, AdviceReport, CONFIG};
use crate::ops::check::Verdict;
use crate::ops::trim::TrimReport;
use crate::output::wording::{self, Subject};
use crate::output::{Rendering, units};

pub fn check(verdicts: &[Verdict], rendering: &Rendering, out: &mut dyn Write) -> io::Result<()> {
    writeln!(out, "{TITLE}budgets\n\n**{}**", wording::outcome(verdicts))?;
    let rows = Vec::from_iter(wording::listed(verdicts).map(verdict_cells));
    if rows.is_empty() {
        return Ok(());
    }
    writeln!(out)?;
    let headings = ["Result", "Input", "Path", "Size", "Largest parts"];
    table(&headings, rows.into_iter(), MAX_TABLE_BYTES, rendering, out)
}

fn verdict_cells(verdict: &Verdict) -> Vec<String> {
    let contributors = verdict.contributors.iter().map(|contributor| {
        format!("{} {}", code(&contributor.path), wording::contribution(verdict, contributor.bytes))
    });
    vec![
        if verdict.is_breach() { "**FAIL**" } else { "ok" }.to_owned(),
        code(&verdict.input),
        verdict.path.as_deref().map_or("all of it".into(), code),
        wording::finding(verdict),
        Vec::from_iter(contributors).join(", "),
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
    let dropped = report.dropped.iter().map(|dropped| {
        vec![units::size(dropped.sizes.bytes), grouped(dropped.sizes.count), code(&dropped.pattern)]
    });
    table(&[">Size", ">Count", "Dropped"], dropped, MAX_TABLE_BYTES, rendering, out)?;
    writeln!(out)?;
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
