//! Suggesting a key for `--by`: a field that names the largest repeated message, such as
//! `Item.name`. This works with or without a schema.

use std::cmp::Reverse;

use crate::base::path::Label;
use crate::count::detect::Reading;
use crate::count::plan::{Plan, likely_name};
use crate::profile::{Content, Origin, Profile, ROOT, Row, RowId, SuggestedKey, TypeKind};
use crate::schema::short_name;

/// A message is worth splitting only if it holds at least 1/N of the input, where this is N.
const MIN_SHARE_DIVISOR: u64 = 8;
/// A string field whose median length is above this holds content rather than a name.
const MAX_MEDIAN_BYTES: u64 = 100;
/// Up to this many messages are worth splitting even if their sizes are similar.
const FEW_MESSAGES: u64 = 20;
/// Only this many of the largest messages are tried, since each may take a pass over the sample.
const MAX_TRIED: usize = 8;

/// The key to suggest, if any. `reading` has a sample of the first input, which is needed to tell
/// whether an unknown field holds text.
pub fn key_for(profile: &Profile, plan: &Plan, reading: Option<&Reading>) -> Option<SuggestedKey> {
    let rows = &profile.rows;
    let mut messages =
        Vec::from_iter((ROOT..rows.len()).filter(|&id| is_worth_splitting(profile, id)));
    messages.sort_by_key(|&id| Reverse(profile.measured_bytes(id)));
    messages.into_iter().take(MAX_TRIED).find_map(|id| {
        let names =
            Vec::from_iter(rows.children(id).filter(|&child| may_name(&rows[child], &rows[id])));
        let key = match rows[id].origin {
            Origin::Unknown => numbered_key(profile, &names, reading?)?,
            _ => named_key(profile, &names, plan, id == ROOT)?,
        };
        Some(SuggestedKey { key, path: rows.path_of(id), bytes: rows[id].bytes })
    })
}

/// Whether the row `id` is a repeated message that holds much of the input.
fn is_worth_splitting(profile: &Profile, id: RowId) -> bool {
    let row = &profile.rows[id];
    let parent_count = if id == ROOT { 1 } else { profile.rows[row.parent].count };
    let is_repeated_message = row.content == Content::Fields && row.count > parent_count;
    if !is_repeated_message
        || profile.measured_bytes(id) < profile.measured_bytes(ROOT) / MIN_SHARE_DIVISOR
    {
        return false;
    }
    // Splitting many messages of similar size would only give a long list of similar rows.
    let sizes = row.payloads.figures();
    row.count <= FEW_MESSAGES || row.has_outliers() || sizes.max / 2 >= sizes.median
}

/// Whether `field` may name its `message`: it is a short leaf, and occurs at least half as often as
/// the message but no more often.
fn may_name(field: &Row, message: &Row) -> bool {
    field.content == Content::Opaque
        && (message.count.div_ceil(2)..=message.count).contains(&field.count)
        && (1..=MAX_MEDIAN_BYTES).contains(&field.payloads.figures().median)
}

/// The key `Type.field` for the likeliest of the candidate rows in `names`. The type has its
/// package only if its short name is not unique.
fn named_key(profile: &Profile, names: &[RowId], plan: &Plan, is_root: bool) -> Option<String> {
    let fields = names.iter().filter_map(|&id| profile.rows[id].field());
    let field = likely_name(fields.filter(|field| !field.repeated))?;
    let definitions = &plan.definitions;
    let owner = definitions.message_named(&field.owner)?;
    // A root that can hold its own type is not split.
    if is_root && plan.reachable().contains(&owner) {
        return None;
    }
    let short = short_name(&field.owner);
    let shares_name = |id| id != owner && short_name(definitions.name_of(id)) == short;
    let type_name = if definitions.message_ids().any(shares_name) { &field.owner } else { short };
    Some(format!("{type_name}.{}", field.name))
}

/// A key of numbers, such as `3.1`, for the lowest-numbered field among `names` that holds text.
/// Such a key turns off the detection of types, so it is suggested only if no type was found.
fn numbered_key(profile: &Profile, names: &[RowId], reading: &Reading) -> Option<String> {
    if profile.root_type().is_some() || profile.is_mixed() {
        return None;
    }
    let rows = &profile.rows;
    let mut paths = Vec::new();
    for &id in names.iter().filter(|&&id| rows[id].type_kind == TypeKind::Bytes) {
        let numbers = rows.labels_of(id).into_iter().filter_map(|label| match label {
            Label::Field(name) => name.parse::<u32>().ok(),
            Label::Value(_) => None,
        });
        paths.push(Vec::from_iter(numbers));
    }
    paths.sort();
    let numbers = reading.first_text_among(&paths)?;
    Some(Vec::from_iter(numbers.iter().map(u32::to_string)).join("."))
}
