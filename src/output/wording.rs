//! Sentences that the terminal and Markdown share.

use super::units;
use crate::base::text::{counted, grouped};
use crate::count::tally::Figures;
use crate::ops::advice::Advice;
use crate::ops::budget::{Limit, Verdict};
use crate::ops::diff::{self, Diff, FileChange, PARTS_OF_A_UNIT};
use crate::ops::snapshot::Sizes;
use crate::ops::trim::{Savings, Trim};
use crate::ops::view::Selection;
use crate::profile::{Outlier, Profile};

pub const NO_CHANGE: &str = "No path changed.";
pub const NO_ADVICE: &str = "No rule finds anything to save.";
pub const BUILTIN_EDITS: &str =
    "These change a built-in schema, which its own project would have to do:";
pub const ADVICE_CAVEAT: &str =
    "Savings are in raw bytes, and those on one field overlap; ~ is an estimate.";

/// What messages that have no one type are called.
pub fn untyped(is_mixed: bool) -> &'static str {
    if is_mixed { "files of several types" } else { "messages with no schema" }
}

/// `1.52 MB in 3 messages, stored in 200 kB`.
pub fn totals(profile: &Profile) -> String {
    let (total, stored) = (profile.total_bytes(), profile.input_bytes());
    let mut totals =
        format!("{} in {}", units::size(total), counted(profile.messages(), "message"));
    if let Figures { count: 2.., min, median, max, .. } = profile.message_sizes()
        && max > 0
    {
        let [min, median, max] = [min, median, max].map(units::size);
        totals += &format!(" (min {min}, median {median}, max {max})");
    }
    if profile.files.len() > 1 {
        totals += &format!(", from {}", counted(profile.files.len(), "file"));
    }
    if stored != total {
        totals += &format!(", stored in {}", units::size(stored));
    }
    if let Some((basis, bytes)) = profile.cost.zip(profile.compressed_bytes()) {
        totals += &format!(", {} with {basis}", units::size(bytes));
    }
    totals
}

/// What to know about compressed sizes, or how to get them if they would matter.
pub fn cost_note(profile: &Profile) -> Option<String> {
    match (profile.cost, profile.codec_found) {
        (Some(_), _) => Some("A compressed share is not a saving, since matches cross fields. To measure one, use protoprofile trim.".into()),
        (None, Some(cost)) => Some(format!("These are raw sizes. See what each field costs compressed with --cost {cost}")),
        (None, None) => None,
    }
}

pub fn damage(profile: &Profile) -> Option<String> {
    let places = profile.damage_count;
    (places > 0).then(|| format!("The input is damaged in {}.", counted(places, "place")))
}

/// `1.00 kB → 1.20 kB (+200 B, +20.0%)`.
pub fn overall_change(diff: &Diff) -> String {
    let [raw, compressed] = [false, true].map(|is_compressed| {
        let [old, new, change, growth] =
            change_cells(diff, diff.total().old, diff.total().new, is_compressed);
        format!("{old} → {new} ({change}, {growth})")
    });
    let per = diff.per.as_ref().map(|per| {
        let unit = if per.pattern == "." { "message" } else { "match of --per" };
        format!(" for each {unit}, of {} → {}", grouped(per.units.0), grouped(per.units.1))
    });
    diff.cost.map_or(raw.clone(), |basis| format!("{compressed} with {basis}; raw, {raw}"))
        + &per.unwrap_or_default()
}

/// The old size, the new, the change, and the change as a percentage.
pub fn change_cells(diff: &Diff, old: Sizes, new: Sizes, is_compressed: bool) -> [String; 4] {
    let (old, new) = diff::compared([old, new], is_compressed, diff.per.as_ref());
    if diff.per.is_none() {
        return between(old, new);
    }
    let size = |parts: u64| units::fractional_size(parts as f64 / PARTS_OF_A_UNIT as f64);
    let sign = ["-", "", "+"][(new.cmp(&old) as i8 + 1) as usize];
    [size(old), size(new), format!("{sign}{}", size(old.abs_diff(new))), units::growth(old, new)]
}

/// The cells and the name of each changed file that people see. The rest share a row without a name.
pub fn changed_files<'a>(
    files: &'a [FileChange],
    selection: &Selection,
) -> Vec<([String; 4], Result<&'a str, String>)> {
    let (shown, rest) = files.split_at(selection.shown_rows().min(files.len()));
    let mut rows =
        Vec::from_iter(shown.iter().map(|it| (between(it.bytes().0, it.bytes().1), Ok(&*it.name))));
    let sum = |of: fn((u64, u64)) -> u64| {
        rest.iter().fold(0, |sum: u64, it| sum.saturating_add(of(it.bytes())))
    };
    rows.extend(
        (!rest.is_empty()).then(|| {
            (between(sum(|it| it.0), sum(|it| it.1)), Err(counted(rest.len(), "more file")))
        }),
    );
    rows
}

fn between(old: u64, new: u64) -> [String; 4] {
    let change = units::change(i128::from(new) - i128::from(old));
    [units::size(old), units::size(new), change, units::growth(old, new)]
}

/// The sizes before and after a trim, raw and by each codec, each with its name.
pub fn trimmed(trim: &Trim, savings: &Savings) -> Vec<([String; 4], String)> {
    let raw = (between(trim.profile.total_bytes(), savings.trimmed_bytes), "raw".into());
    let costs =
        savings.costs.iter().map(|(old, new)| (between(old.bytes, *new), old.basis.to_string()));
    [raw].into_iter().chain(costs).collect()
}

/// The advice that people see, with edits to built-in schemas last, and a note on the rest.
pub fn shown_advice<'a>(
    profile: &Profile,
    advice: &'a [Advice],
    selection: &Selection,
) -> (Vec<&'a Advice>, Option<String>) {
    let is_shown = |one: &&Advice| {
        selection.rows.is_some() || one.saves_bytes >= profile.total_bytes().div_ceil(1000)
    };
    let mut shown: Vec<_> = advice.iter().filter(is_shown).collect();
    let small = advice.len() - shown.len();
    shown.sort_by_key(|one| one.edits_builtin);
    shown.truncate(selection.shown_rows());
    let rest = advice.len() - shown.len();
    let which = if rest == small { ", each under 0.1%" } else { "" };
    (shown, (rest > 0).then(|| format!("-n 0 shows {}{which}.", counted(rest, "more saving"))))
}

pub fn saving(advice: &Advice) -> String {
    format!("{}{}", if advice.is_exact { "" } else { "~" }, units::size(advice.saves_bytes))
}

/// The places of the repeated values that are large enough for people to look at one by one.
pub fn located_values(advice: &Advice) -> impl Iterator<Item = &[Outlier]> {
    const LEAST_BYTES: u64 = 64;
    advice.repeats.iter().map(Vec::as_slice).filter(|places| places[0].bytes >= LEAST_BYTES)
}

pub fn compatibility(advice: &Advice) -> &'static str {
    if advice.breaks_readers { "breaks old readers" } else { "old readers keep working" }
}

/// What was measured, and how it stands to the limit.
pub fn finding(verdict: &Verdict) -> String {
    let &Verdict { actual_bytes: actual, allowed_bytes: allowed, .. } = verdict;
    let would_hide = actual != allowed && units::size(actual) == units::size(allowed);
    let size =
        |bytes| if would_hide { format!("{} B", grouped(bytes)) } else { units::size(bytes) };
    let (measured, most) = (size(actual), size(allowed));
    let old = verdict.baseline_bytes.unwrap_or(0);
    let grown = || format!("{measured}, was {} ({})", size(old), units::growth(old, actual));
    let (measured, limit) = match verdict.limit {
        Limit::Bytes(_) => (measured, most),
        Limit::Each(_) if verdict.path.is_none() => (format!("largest message {measured}"), most),
        Limit::Each(_) => (format!("largest payload {measured}"), most),
        Limit::Share(share) => (
            format!("{measured} ({})", units::share(actual, verdict.total_bytes)),
            format!("{share} = {most}"),
        ),
        Limit::GrowthBytes(bytes) => (grown(), format!("{} = {most}", units::size(bytes))),
        Limit::GrowthPercent(percent) => (grown(), format!("{percent} = {most}")),
    };
    let key = verdict.limit.key();
    let measured = if verdict.is_compressed { format!("compressed {measured}") } else { measured };
    match verdict.is_breach() {
        true => format!("{measured}, over {key} {limit} by {}", units::size(actual - allowed)),
        false => format!("{measured}, within {key} {limit}"),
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
