//! What is most worth trying next.

use super::{Format, units};
use crate::base::path::Label;
use crate::base::remark::{Remark, remark};
use crate::base::setting::Setting;
use crate::count::dialect::{self, Hint};
use crate::count::plan::FILE_KEY;
use crate::ops::diff::{Comparison, Sides};
use crate::profile::{Origin, Profile, ProfileSource, ROOT, RowId};

/// A hint is about at least this part of the whole.
const LEAST_PART: u64 = 8;

/// A run to try: the start of a sentence about it, and what it adds to this run.
pub struct NextStep {
    pub lead: String,
    pub settings: Remark,
}

fn top() -> Remark {
    Setting::Format.with(Format::Top)
}

impl NextStep {
    fn by(lead: String, key: &str) -> Self {
        Self { lead, settings: remark![Setting::SplitBy.with(key), " ", top()] }
    }

    fn of_hint(lead: String, hint: &Hint) -> Self {
        match hint.setting {
            Setting::SplitBy => Self::by(lead, hint.value),
            other => Self { lead, settings: other.with(hint.value) },
        }
    }
}

fn all_hints() -> impl Iterator<Item = &'static Hint> {
    dialect::ALL.into_iter().flat_map(|dialect| dialect.hints)
}

fn bytes_of(hint: &Hint, profile: &Profile) -> u64 {
    profile.rows.outermost(|row| &*row.type_name == hint.type_name).map(|row| row.bytes).sum()
}

/// At least one step and at most two, of which the first is the best.
pub fn for_profile(profile: &Profile) -> Vec<NextStep> {
    let summed = |lead: &str| NextStep { lead: lead.into(), settings: top() };
    if profile.options.field_keys().next().is_some() {
        return vec![summed("See each value summed over its paths")];
    }
    let mut steps = Vec::new();
    if profile.source == ProfileSource::Messages {
        if profile.files.len() > 1 && !profile.options.is_by_file() {
            steps.push(NextStep::by("See which files are large".into(), FILE_KEY));
        }
        steps.extend(of_content(profile));
    }
    if is_recursive(profile) {
        steps.insert(
            0,
            summed("Messages nest in their own kind. See each field summed over its levels"),
        );
    } else if steps.is_empty() {
        steps.push(summed("See each field summed over its paths"));
    }
    steps.truncate(2);
    steps
}

/// A format's own hints where they are about much of the input, or else what suits any input.
fn of_content(profile: &Profile) -> Vec<NextStep> {
    let total = profile.total_bytes();
    let lead = |subject: &str, bytes: u64, lead: &str| match bytes < total {
        true => format!("{subject} hold {}. {lead}", units::share(bytes, total)),
        false => lead.into(),
    };
    let hints = all_hints().map(|hint| (hint, bytes_of(hint, profile)));
    let large = hints.filter(|&(_, bytes)| bytes > total / LEAST_PART);
    let large = Vec::from_iter(
        large.map(|(hint, bytes)| NextStep::of_hint(lead(hint.subject, bytes, hint.lead), hint)),
    );
    if !large.is_empty() {
        return large;
    }
    let suggested = profile.suggested_key.as_ref().map(|found| {
        let subject = format!("The messages at {}", found.path);
        NextStep::by(lead(&subject, found.bytes, "See which are large"), &found.key)
    });
    Vec::from_iter(suggested.or_else(|| largest_occurrences(profile)))
}

fn large_rows(profile: &Profile) -> impl Iterator<Item = RowId> {
    profile.rows.ids().filter(|&id| profile.weight(id) >= profile.weight(ROOT) / LEAST_PART)
}

fn largest_occurrences(profile: &Profile) -> Option<NextStep> {
    let rows = &profile.rows;
    let is_field = |id: RowId| {
        matches!(rows[id].origin, Origin::Known(_) | Origin::Unknown) && !rows[id].is_value()
    };
    let repeated = large_rows(profile)
        .find(|&id| is_field(id) && rows[id].count > rows[rows[id].parent].count);
    let pattern =
        repeated.map(|id| rows.path_of(id)).or((profile.messages() > 1).then(|| ".".into()))?;
    Some(NextStep { lead: "See the largest".into(), settings: Setting::Largest.with(pattern) })
}

/// Whether much of the input lies in a field that comes again and again on the way to it. Numbers
/// do that by chance, so they must come more often.
fn is_recursive(profile: &Profile) -> bool {
    const SOUGHT_LEVELS: usize = 40;
    let rows = &profile.rows;
    large_rows(profile).filter(|&id| matches!(rows[id].label, Label::Field(_))).any(|id| {
        let upwards =
            std::iter::successors(Some(id), |&id| Some(rows[id].parent).filter(|&id| id != ROOT));
        let is_same = |&above: &RowId| {
            rows[above].label == rows[id].label && rows[above].type_name == rows[id].type_name
        };
        upwards.take(SOUGHT_LEVELS).filter(is_same).count()
            >= if rows[id].field().is_some() { 3 } else { 8 }
    })
}

/// The key for the messages that have changed most, where both sides can be read again.
pub fn for_diff(diff: &Comparison) -> Option<NextStep> {
    let Sides { old, new } = diff.outlines();
    if [old, new].iter().any(|side| {
        side.source != ProfileSource::Messages || side.options.field_keys().next().is_some()
    }) {
        return None;
    }
    let hints = Vec::from_iter(all_hints().filter(|hint| hint.setting == Setting::SplitBy));
    let bytes = diff.profiles.as_ref().map(|side| {
        let side = side.unpacked();
        Vec::from_iter(hints.iter().map(|hint| bytes_of(hint, &side)))
    });
    let changes = hints.into_iter().zip(bytes.old.into_iter().zip(bytes.new).map(<[u64; 2]>::from));
    let changes = Vec::from_iter(changes.filter(|(_, [old, new])| old != new));
    let most = changes.iter().map(|(_, [old, new])| old.abs_diff(*new)).max()?;
    // A format's first hints are its most telling, and its later ones often hold those.
    let (hint, [old, new]) =
        changes.into_iter().find(|(_, [old, new])| old.abs_diff(*new) >= most / 2)?;
    let change = units::change(i128::from(new) - i128::from(old));
    Some(NextStep::of_hint(
        format!("{} changed by {change} in all. {}", hint.subject, hint.lead),
        hint,
    ))
}
