//! Finding the key that names the repeated message with most of the bytes, in any schema or none.

use std::cmp::Reverse;

use crate::base::path::Label;
use crate::count::detect::Reading;
use crate::count::plan::{Plan, likely_name};
use crate::profile::{Content, Origin, Profile, ROOT, RowId, SuggestedKey, TypeKind};
use crate::schema::short_name;

/// A message is worth splitting if it holds this part of the whole.
const LEAST_PART: u64 = 8;
/// A text whose usual length is above this is content, and no name.
const MAX_MEDIAN_BYTES: u64 = 100;
/// This many messages are worth naming even if their sizes are alike.
const FEW_MESSAGES: u64 = 20;
/// Only this many of the largest messages are looked into, since each takes a reading of the sample.
const MAX_TRIED: usize = 8;

/// `reading` is that of the first input. Only its sample can tell an unknown field to be text.
pub fn key_for(profile: &Profile, plan: &Plan, reading: Option<&Reading>) -> Option<SuggestedKey> {
    let rows = &profile.rows;
    let is_repeated =
        |id: RowId| rows[id].count > if id == ROOT { 1 } else { rows[rows[id].parent].count };
    let is_large = |id: RowId| profile.weight(id) >= profile.weight(ROOT) / LEAST_PART;
    let all = [ROOT].into_iter().chain(rows.ids());
    let mut messages = Vec::from_iter(
        all.filter(|&id| rows[id].content == Content::Fields && is_repeated(id) && is_large(id)),
    );
    // Many messages of like sizes would give a list of like rows, if each has a name of its own.
    messages.retain(|&id| {
        let sizes = rows[id].payloads.figures();
        rows[id].count <= FEW_MESSAGES || rows[id].has_outliers() || sizes.max / 2 >= sizes.median
    });
    messages.sort_by_key(|&id| Reverse(profile.weight(id)));
    messages.into_iter().take(MAX_TRIED).find_map(|id| {
        let is_short = |&child: &RowId| {
            let row = &rows[child];
            row.content == Content::Opaque
                && (rows[id].count.div_ceil(2)..=rows[id].count).contains(&row.count)
                && (1..=MAX_MEDIAN_BYTES).contains(&row.payloads.figures().median)
        };
        let short = Vec::from_iter(rows.children(id).filter(is_short));
        let key = match rows[id].origin {
            Origin::Unknown => numbered_key(profile, &short, reading?)?,
            _ => named_key(profile, &short, plan, id == ROOT)?,
        };
        Some(SuggestedKey { key, path: rows.path_of(id), bytes: rows[id].bytes })
    })
}

fn named_key(profile: &Profile, short: &[RowId], plan: &Plan, is_root: bool) -> Option<String> {
    let fields = short.iter().filter_map(|&id| profile.rows[id].field());
    let field = likely_name(fields.filter(|field| !field.repeated))?;
    let definitions = &plan.definitions;
    // A root that can hold its own type is not split.
    let owner = definitions
        .message_named(&field.owner)
        .filter(|id| !is_root || !plan.reachable().contains(id))?;
    let ending = short_name(&field.owner);
    let is_unique = definitions
        .message_ids()
        .all(|id| id == owner || short_name(definitions.name_of(id)) != ending);
    Some(format!("{}.{}", if is_unique { ending } else { &field.owner }, field.name))
}

/// A key of numbers reads every input without a schema, so it suits only a run that has none.
fn numbered_key(profile: &Profile, short: &[RowId], reading: &Reading) -> Option<String> {
    if profile.root_type().is_some() || profile.is_mixed() {
        return None;
    }
    let rows = &profile.rows;
    let numbers_of = |id: RowId| {
        let upwards =
            std::iter::successors(Some(id), |&id| Some(rows[id].parent).filter(|&id| id != ROOT));
        let mut numbers = Vec::from_iter(upwards.filter_map(|id| match &rows[id].label {
            Label::Field(name) => name.parse::<u32>().ok(),
            Label::Value(_) => None,
        }));
        numbers.reverse();
        numbers
    };
    let texts =
        short.iter().filter(|&&id| rows[id].type_kind == TypeKind::Bytes).map(|&id| numbers_of(id));
    let mut paths = Vec::from_iter(texts);
    paths.sort();
    let numbers = reading.first_text_among(&paths)?;
    Some(Vec::from_iter(numbers.iter().map(u32::to_string)).join("."))
}
