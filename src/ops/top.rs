//! Fields ranked over all the paths that they occur at.

use std::cmp::Reverse;

use ahash::AHashMap;

use super::view;
use crate::base::path::{self, Label};
use crate::base::pattern::Pattern;
use crate::count::plan::ANY;
use crate::profile::{GUESSED_MESSAGE, Origin, Profile, RowId};
use crate::schema::short_name;

#[derive(Debug, Default, PartialEq)]
pub struct RankedField {
    /// One of the field's rows.
    row: RowId,
    /// Whether a type of another package has a field of the same name.
    has_namesake: bool,
    /// Its headers and, for a leaf, its payloads. These add up to the total.
    pub bytes: u64,
    pub compressed_bytes: u64,
    pub count: u64,
    pub paths: u64,
}

impl RankedField {
    /// Names are made only for the fields that are shown, since a deep one's is long.
    pub fn name(&self, profile: &Profile) -> String {
        let owner = profile.rows[self.row].field().filter(|_| self.has_namesake);
        let scope = owner.and_then(|field| field.owner.rsplit_once('.'));
        scope.map(|(scope, _)| format!("{scope}.")).unwrap_or_default()
            + &field_name(profile, self.row)
    }
}

/// The full name of the type that the name of a row begins with, unless it continues its parent's.
fn owner_of(profile: &Profile, id: RowId) -> Option<&str> {
    let (row, parent) = (&profile.rows[id], &profile.rows[profile.rows[id].parent]);
    match &row.origin {
        _ if id == Profile::ROOT => Some(profile.root_type().unwrap_or_default()),
        _ if row.is_value() => None,
        Origin::Known(field) => Some(&field.owner),
        Origin::Unknown if matches!(parent.origin, Origin::Root) => {
            Some(Some(&*parent.type_name).filter(|&it| it != GUESSED_MESSAGE).unwrap_or_default())
        }
        Origin::Unknown if parent.field().is_some() => Some(&parent.type_name),
        Origin::Unknown | Origin::Root => None,
        Origin::Extra => Some(""),
    }
}

/// `TracePacket.timestamp`, with the values of any split. An unknown field is named from the
/// nearest type above it: `TrackEvent.1002.3`.
pub fn field_name(profile: &Profile, mut id: RowId) -> String {
    let mut labels = Vec::new();
    let owner = loop {
        labels.extend((id != Profile::ROOT).then_some(&profile.rows[id].label));
        match owner_of(profile, id) {
            Some(owner) => break owner,
            None => id = profile.rows[id].parent,
        }
    };
    let mut name = short_name(owner).to_owned();
    labels.into_iter().rev().for_each(|label| label.append_to(&mut name));
    if name.is_empty() { GUESSED_MESSAGE.into() } else { name }
}

/// The names of the rows as a tree of labels, and the node in it of each row.
fn names(profile: &Profile) -> (Vec<(usize, Label)>, Vec<usize>) {
    let (mut nodes, mut ids) = (vec![(0, Label::Field("".into()))], AHashMap::new());
    let mut child = |parent: usize, label: Label| {
        *ids.entry((parent, label)).or_insert_with_key(|key| {
            nodes.push(key.clone());
            nodes.len() - 1
        })
    };
    let mut name_of = Vec::with_capacity(profile.rows.len());
    for (id, row) in profile.rows.iter().enumerate() {
        let start = match owner_of(profile, id).map(short_name) {
            None => name_of[row.parent],
            Some("") => 0,
            Some(owner) => child(0, Label::Field(owner.into())),
        };
        name_of.push(if id == Profile::ROOT { start } else { child(start, row.label.clone()) });
    }
    (nodes, name_of)
}

/// The fields, largest first and equal ones by name.
pub fn rank(profile: &Profile, focus: Option<&Pattern>) -> Vec<RankedField> {
    let (relations, (names, name_of)) = (view::relations(profile, focus), names(profile));
    let mut by_field = AHashMap::<_, RankedField>::new();
    let mut namesakes = vec![0_u32; names.len()];
    for id in profile.row_ids().filter(|&id| relations[id].is_covered()) {
        let row = &profile.rows[id];
        if row.flat_bytes() > 0 {
            let owner = row.field().map(|field| &*field.owner);
            let field = by_field.entry((name_of[id], owner)).or_default();
            namesakes[name_of[id]] += u32::from(field.paths == 0);
            field.row = id;
            field.bytes += row.flat_bytes();
            field.compressed_bytes += profile.flat_compressed_bytes(id);
            field.count += row.count;
            field.paths += 1;
        }
    }
    let name_ranks = path::ranks(names.iter().map(|(parent, label)| (*parent, label)));
    let mut ranked = Vec::from_iter(by_field);
    ranked.sort_by_key(|((name, owner), field)| {
        (Reverse((field.compressed_bytes, field.bytes)), name_ranks[*name], *owner)
    });
    let ranked = ranked.into_iter();
    ranked.map(|((name, _), it)| RankedField { has_namesake: namesakes[name] > 1, ..it }).collect()
}

/// One value of the splits, over all the paths that it occurs at.
#[derive(Default)]
pub struct RankedValue {
    pub label: String,
    /// The sizes of its messages, with all that is in them. One that lies in another counts once.
    pub bytes: u64,
    pub compressed_bytes: u64,
    pub count: u64,
    pub paths: u64,
}

/// The values, largest first. There are none without `--by`.
pub fn rank_values(profile: &Profile, focus: Option<&Pattern>) -> Vec<RankedValue> {
    let (relations, mut values) =
        (view::relations(profile, focus), AHashMap::<_, (RankedValue, RowId)>::new());
    for id in
        profile.row_ids().filter(|&id| relations[id].is_covered() && !profile.options.by.is_empty())
    {
        let row = &profile.rows[id];
        // The types in an `Any`, and those of mixed files, are values that nobody has asked for.
        let is_type = &*row.type_name == ANY && !profile.rows[row.parent].is_value()
            || row.parent == Profile::ROOT && profile.is_mixed() && !profile.options.is_by_file();
        if row.is_value() && !is_type {
            let (value, counted_until) = values.entry(&row.label).or_default();
            if id >= *counted_until {
                (value.bytes, value.compressed_bytes) =
                    (value.bytes + row.bytes, value.compressed_bytes + row.compressed_bytes);
                (value.count, value.paths, *counted_until) =
                    (value.count + row.count, value.paths + 1, row.end);
            }
        }
    }
    let mut ranked = Vec::from_iter(
        values.into_iter().map(|(label, (it, _))| RankedValue { label: label.to_string(), ..it }),
    );
    ranked.sort_by(|a, b| {
        (b.compressed_bytes, b.bytes, &a.label).cmp(&(a.compressed_bytes, a.bytes, &b.label))
    });
    ranked
}
