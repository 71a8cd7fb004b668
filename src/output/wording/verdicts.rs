//! How the verdicts of a check are put.

use super::changes::{ListedFiles, between, listed_changes, sentence};
use crate::base::text::{counted, grouped};
use crate::ops::check::{AuditChanges, CheckReport, Limit, Outcome, Verdict};
use crate::ops::diff::Sides;
use crate::output::{Rendering, units};
use crate::profile::Units;

/// What was measured, and how it stands to the limit.
pub fn finding(verdict: &Verdict) -> String {
    let &Verdict { actual_bytes: actual, allowed_bytes: allowed, .. } = verdict;
    let would_hide = actual != allowed && units::size(actual) == units::size(allowed);
    let size =
        |bytes| if would_hide { format!("{} B", grouped(bytes)) } else { units::size(bytes) };
    let in_units = |bytes, among: Option<Units>| match among {
        Some(Units { count, are_nanos: true }) => {
            format!("{} in {}", size(bytes), units::duration(count))
        }
        Some(Units { count, .. }) => format!("{} in {}", size(bytes), counted(count, "unit")),
        None => size(bytes),
    };
    let measured = in_units(actual, verdict.units);
    let old = verdict.baseline_bytes.unwrap_or(0);
    let grown =
        format!("{measured}, was {} ({})", in_units(old, verdict.baseline_units), growth(verdict));
    let each = verdict.units.map_or("", |units| if units.are_nanos { "/s" } else { " for each" });
    let most = size(allowed);
    let (measured, limit) = match verdict.limit {
        Limit::Bytes(bytes) if verdict.units.is_some() => {
            (measured, format!("{}{each} = {most}", units::size(bytes)))
        }
        Limit::Bytes(_) => (measured, most),
        Limit::Each(_) if verdict.path.is_none() => (format!("largest message {measured}"), most),
        Limit::Each(_) => (format!("largest payload {measured}"), most),
        Limit::Share(share) => (
            format!("{measured} ({})", units::share(actual, verdict.total_bytes)),
            format!("{share} = {most}"),
        ),
        Limit::GrowthBytes(bytes) => (grown, format!("{}{each} = {most}", units::size(bytes))),
        Limit::GrowthPercent(percent) => (grown, format!("{percent}{each} = {most}")),
    };
    let key = verdict.limit.key();
    let measured = if verdict.is_compressed { format!("compressed {measured}") } else { measured };
    let unseen = units::size(verdict.unseen_bytes);
    match verdict.outcome {
        Outcome::Exceeded => {
            format!("{measured}, over {key} {limit} by {}", units::size(actual - allowed))
        }
        Outcome::Unseen(_) => format!("{measured}, may be over {key} {limit}"),
        Outcome::Passed if verdict.unseen_bytes > 0 => {
            format!("{measured}, within {key} {limit}, also with the {unseen} not seen")
        }
        Outcome::Passed => format!("{measured}, within {key} {limit}"),
    }
}

fn growth(verdict: &Verdict) -> String {
    match verdict.comparable_baseline(verdict.baseline_bytes.unwrap_or(0)) {
        0 if verdict.actual_bytes > 0 => super::NEW.into(),
        old => units::growth(old, verdict.actual_bytes),
    }
}

pub fn contribution(verdict: &Verdict, bytes: u64) -> String {
    if verdict.limit.needs_baseline() { units::change(bytes.into()) } else { units::size(bytes) }
}

pub fn outcome(verdicts: &[Verdict]) -> String {
    let checked = counted(verdicts.len(), "limit");
    match verdicts.iter().filter(|verdict| verdict.is_breach()).count() {
        0 => format!("Passed: {checked} checked."),
        breaches => format!("Failed: {breaches} of {checked} exceeded."),
    }
}

/// The verdicts to list: all that do not pass, and the others too if they are few.
pub fn listed(report: &CheckReport) -> Vec<&Verdict> {
    // What has changed takes most of a screen.
    let few = if report.changes.is_some() { 6 } else { 20 };
    let mut listed = Vec::from_iter(&report.verdicts);
    if listed.len() > few {
        listed.retain(|verdict| verdict.outcome != Outcome::Passed);
    }
    listed.sort_by_key(|verdict| (!verdict.is_breach(), verdict.outcome == Outcome::Passed));
    listed
}

/// One sentence on all the files that were compared.
pub fn audit_summary(changes: &AuditChanges) -> String {
    if changes.files.is_empty() && changes.archives.is_empty() {
        return "No file has changed in size.".into();
    }
    if changes.files.is_empty() {
        return "Only the size as stored has changed.".into();
    }
    let total = sentence(between(Sides { old: changes.old_bytes, new: changes.new_bytes }));
    format!("{} changed. In all: {total}.", counted(changes.files.len(), "file"))
}

/// The tables of what changed, each with what its rows are. None is empty.
pub fn audit_tables<'c>(
    changes: &'c AuditChanges,
    rendering: &Rendering,
) -> Vec<(&'static str, ListedFiles<'c>)> {
    const FEW_ROWS: usize = 7;
    let limit = if rendering.rows.is_some() { rendering.shown_rows() } else { FEW_ROWS };
    let mut tables = Vec::new();
    let lists =
        [("archive", &changes.archives), ("file", &changes.files), ("field", &changes.fields)];
    for (noun, list) in lists {
        if !list.is_empty() {
            tables.push((noun, listed_changes(list, limit, noun)));
        }
    }
    tables
}
