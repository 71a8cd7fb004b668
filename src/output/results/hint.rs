//! Choosing the next step to suggest after a tree or a diff: the run that would be most useful.
//!
//! A dialect has its own [`Hint`]s, each about one type of message. Other inputs get general steps.

use ahash::AHashSet;

use crate::base::path::Label;
use crate::base::remark::remark;
use crate::base::setting::Setting;
use crate::count::dialect::{self, Hint};
use crate::count::plan::{FILE_KEY, NO_MATCH, UNSET};
use crate::ops::diff::{Comparison, Side, Sides};
use crate::output::document::NextStep;
use crate::output::format::Format;
use crate::output::units;
use crate::profile::{Origin, Profile, ROOT, Row, RowId, TypeKind};

/// Messages or rows that are smaller than the whole divided by this get no next step.
const LEAST_SHARE_DIVISOR: u64 = 8;
/// `is_recursive` looks at this many rows of a path, from its last row upwards.
const RECURSION_SEARCH_LEVELS: usize = 40;

/// The step that ranks each field or value over all its paths. `lead` begins its sentence.
fn summed(lead: &str) -> NextStep {
    NextStep { lead: lead.into(), settings: Setting::Format.with(Format::Top) }
}

/// The step that ranks the values of `key`.
fn split_by(lead: String, key: &str) -> NextStep {
    let settings = remark![Setting::SplitBy.with(key), " ", Setting::Format.with(Format::Top)];
    NextStep { lead, settings }
}

fn all_hints() -> impl Iterator<Item = &'static Hint> {
    dialect::ALL.into_iter().flat_map(|dialect| dialect.hints)
}

/// The names of the message types in `profile`. Checking a hint takes a pass over the rows, which
/// is skipped if its type is not among these.
fn message_types(profile: &Profile) -> AHashSet<&str> {
    let messages = profile.rows.iter().filter(|row| row.type_kind == TypeKind::Message);
    messages.map(|row| &*row.type_name).collect()
}

fn bytes_of(hint: &Hint, profile: &Profile) -> u64 {
    profile.rows.outermost(|row| &*row.type_name == hint.type_name).map(|row| row.bytes).sum()
}

fn is_split(profile: &Profile) -> bool {
    profile.options.field_keys().next().is_some()
}

/// Whether a split leaves over nine tenths of its bytes without a value.
fn is_mostly_unset(profile: &Profile) -> bool {
    let mut all = 0;
    let mut unset = 0;
    for row in profile.rows.iter().filter(|row| row.key.is_some()) {
        all += u128::from(row.bytes);
        if row.has_value(UNSET) || row.has_value(NO_MATCH) {
            unset += u128::from(row.bytes);
        }
    }
    all == 0 || unset * 10 > all * 9
}

/// Whether the run that `hint` suggests would tell something. It would not if it lists messages of
/// much the same size, or if it splits by a key that at most a tenth of the messages have.
fn is_worth_running(hint: &Hint, profile: &Profile) -> bool {
    let rows = &profile.rows;
    let matches = |pattern: &str| match pattern.parse() {
        Ok(pattern) => rows.matches(&pattern),
        Err(_) => Vec::new(),
    };
    // A limit on depth may have cut off the rows that decide this.
    if profile.options.depth.is_some() {
        return true;
    }
    if hint.setting == Setting::Largest {
        return matches(hint.value).into_iter().any(|id| rows[id].has_outliers());
    }
    let messages = rows.outermost(|row| &*row.type_name == hint.type_name);
    if hint.needs_one_to_stand_out {
        return has_dominant_message(messages);
    }
    let message_count: u64 = messages.map(|row| row.count).sum();
    let keys = hint.key_fields.iter().flat_map(|pattern| matches(pattern));
    let key_count: u64 = keys.map(|id| rows[id].count).sum();
    hint.key_fields.is_empty() || key_count > message_count / 10
}

/// Whether one of these `messages` is larger than every uniform row, which is a row whose messages
/// are all about the same size. A split would show a uniform row as many similar entries or, if its
/// messages have no names, as one large entry. Either would bury a smaller single message.
fn has_dominant_message<'r>(messages: impl Iterator<Item = &'r Row>) -> bool {
    let mut largest_message = 0;
    let mut largest_uniform_row = 0;
    for row in messages {
        if row.count == 1 || row.has_outliers() {
            largest_message = largest_message.max(row.payloads.figures().max);
        } else {
            largest_uniform_row = largest_uniform_row.max(row.bytes);
        }
    }
    largest_message > largest_uniform_row
}

/// At most two steps, of which the first is the best.
pub fn for_profile(profile: &Profile) -> Vec<NextStep> {
    if profile.total_bytes() == 0 {
        return Vec::new();
    }
    if is_split(profile) {
        if is_mostly_unset(profile) {
            return Vec::new();
        }
        return vec![summed("See each value summed over its paths")];
    }
    let mut steps = Vec::new();
    if large_rows(profile).any(|id| is_recursive(profile, id)) {
        let lead = "Messages nest in their own kind. See each field summed over its levels";
        steps.push(summed(lead));
    }
    if !profile.is_stored {
        if profile.files.len() > 1 && !profile.options.is_by_file() {
            steps.push(split_by("See which files are large".into(), FILE_KEY));
        }
        steps.extend(for_content(profile));
    }
    if steps.is_empty() {
        steps.push(summed("See each field summed over its paths"));
    }
    steps.truncate(2);
    steps
}

/// The steps of the dialects' hints whose messages hold much of the input. If there are none, a
/// split by the profile's suggested key, or else a list of the largest occurrences.
fn for_content(profile: &Profile) -> Vec<NextStep> {
    let total = profile.total_bytes();
    let with_share = |subject: &str, bytes: u64, lead: &str| {
        if bytes >= total {
            return lead.to_owned();
        }
        format!("{subject} hold {}. {lead}", units::share(bytes, total))
    };
    let mut steps = Vec::new();
    let types = message_types(profile);
    for hint in all_hints().filter(|hint| types.contains(hint.type_name)) {
        let bytes = bytes_of(hint, profile);
        if bytes <= total / LEAST_SHARE_DIVISOR || !is_worth_running(hint, profile) {
            continue;
        }
        let lead = with_share(hint.subject, bytes, hint.lead);
        if hint.setting == Setting::SplitBy {
            steps.push(split_by(lead, hint.value));
        } else {
            steps.push(NextStep { lead, settings: hint.setting.with(hint.value) });
        }
    }
    if !steps.is_empty() {
        return steps;
    }
    if let Some(found) = &profile.suggested_key {
        let subject = format!("The messages at {}", found.path);
        let lead = with_share(&subject, found.bytes, "See which are large");
        return vec![split_by(lead, &found.key)];
    }
    Vec::from_iter(largest_occurrences(profile))
}

fn large_rows(profile: &Profile) -> impl Iterator<Item = RowId> {
    let least = profile.measured_bytes(ROOT) / LEAST_SHARE_DIVISOR;
    profile.rows.ids().filter(move |&id| profile.measured_bytes(id) >= least)
}

/// The step that lists the outliers of the first large repeated field that has some, or else of the
/// root messages.
fn largest_occurrences(profile: &Profile) -> Option<NextStep> {
    let rows = &profile.rows;
    let is_repeated_field = |&id: &RowId| {
        let row = &rows[id];
        let is_field = matches!(row.origin, Origin::Known(_) | Origin::Unknown) && !row.is_value();
        is_field && row.count > rows[row.parent].count && row.has_outliers()
    };
    let pattern = match large_rows(profile).find(is_repeated_field) {
        Some(id) => rows.path_of(id),
        None if rows[ROOT].has_outliers() => ".".into(),
        None => return None,
    };
    Some(NextStep { lead: "See the largest".into(), settings: Setting::Largest.with(pattern) })
}

/// Whether the field of row `id` occurs several times in its path, as in `node.node.node`.
fn is_recursive(profile: &Profile, id: RowId) -> bool {
    let row = &profile.rows[id];
    if matches!(row.label, Label::Value(_)) {
        return false;
    }
    let mut times = 0;
    let mut at = id;
    for _ in 0..RECURSION_SEARCH_LEVELS {
        let above = &profile.rows[at];
        if at != ROOT && above.label == row.label && above.type_name == row.type_name {
            times += 1;
        }
        at = above.parent;
    }
    // An unknown field has only its number, which may recur by chance, so it must recur more often.
    if row.field().is_some() { times >= 3 } else { times >= 8 }
}

/// The step that splits the messages that have changed most. There is none if a side is split
/// already, or is a stored result and so cannot be split.
pub fn for_diff(diff: &Comparison) -> Option<NextStep> {
    let outlines = diff.outlines();
    for side in [outlines.old, outlines.new] {
        if side.is_stored || is_split(side) {
            return None;
        }
    }
    let hints = Vec::from_iter(all_hints().filter(|hint| hint.setting == Setting::SplitBy));
    let mut bytes = vec![Sides::<u64>::default(); hints.len()];
    let mut is_worthwhile = vec![false; hints.len()];
    // An unpacked side takes much memory, so only one is unpacked at a time.
    for side in [Side::Old, Side::New] {
        let profile = diff.profiles[side].unpacked();
        let types = message_types(&profile);
        for (index, hint) in hints.iter().enumerate() {
            if types.contains(hint.type_name) {
                bytes[index][side] = bytes_of(hint, &profile);
                is_worthwhile[index] |= is_worth_running(hint, &profile);
            }
        }
    }
    // A dialect lists its best hints first. So take the first that is worth running and whose
    // change in bytes is at least half of the largest change of any hint.
    let largest_change = bytes.iter().map(|sides| sides.distance()).max()?;
    let enough = (largest_change / 2).max(1);
    let best = (0..hints.len())
        .find(|&index| is_worthwhile[index] && bytes[index].distance() >= enough)?;
    let Hint { subject, lead, value, .. } = hints[best];
    let amount = units::change(bytes[best].delta());
    Some(split_by(format!("{subject} changed by {amount} in all. {lead}"), value))
}
