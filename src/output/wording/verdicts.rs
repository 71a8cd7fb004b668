//! How the verdicts of a check are put.

use crate::base::text::{counted, grouped};
use crate::ops::check::{Limit, Verdict};
use crate::output::units;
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
    match verdict.is_breach() {
        true => format!("{measured}, over {key} {limit} by {}", units::size(actual - allowed)),
        false => format!("{measured}, within {key} {limit}"),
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

/// The verdicts to list: every breach, and the passes too if they are few.
pub fn listed(verdicts: &[Verdict]) -> impl Iterator<Item = &Verdict> {
    const FEW: usize = 20;
    let passes = verdicts.iter().filter(|verdict| !verdict.is_breach() && verdicts.len() <= FEW);
    verdicts.iter().filter(|verdict| verdict.is_breach()).chain(passes)
}
