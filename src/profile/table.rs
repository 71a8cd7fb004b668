//! A profile as a flat table, with one row for each path and type.

use ahash::AHashMap;

use super::{Origin, Profile, ROOT, RowId};
use crate::base::path::PathStack;
use crate::count::tally::Histogram;

/// The sizes at one path. An occurrence of a field is a header (its tag, any length prefix, a
/// group's end tag) and a payload, both measured on the wire.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub struct PathSizes {
    /// Field names joined by dots, without the root: `packet.track_event.name`.
    pub path: String,
    /// A message's full name, a scalar's name in a `.proto` file, or `enum`. For an unknown
    /// field: `varint`, `fixed32`, `fixed64`, `bytes`, `group` or `message?`.
    pub type_name: String,
    /// Occurrences. A packed run is one.
    pub count: u64,
    /// Headers and payloads of them all: what dropping the field would save.
    pub bytes: u64,
    /// The payloads alone.
    pub payload_bytes: u64,
    /// The smallest payload.
    pub min: u64,
    /// Element `count / 2` of the sorted payload sizes, from 0.
    pub median: u64,
    /// The largest payload.
    pub max: u64,
    /// Its share of [`Profile::compressed_bytes`]. Matches cross fields, so that is not a saving.
    pub compressed_bytes: Option<u64>,
}

impl Profile {
    /// Every path, parents before their children, and larger before smaller.
    pub fn paths(&self) -> impl Iterator<Item = PathSizes> {
        self.table(self.rows.ids())
    }

    /// The table of `rows`, which are in order and include the parent of each.
    pub(crate) fn table(
        &self,
        rows: impl Iterator<Item = RowId>,
    ) -> impl Iterator<Item = PathSizes> {
        self.table_with_ids(rows).map(|(_, sizes)| sizes)
    }

    pub(crate) fn table_with_ids(
        &self,
        rows: impl Iterator<Item = RowId>,
    ) -> impl Iterator<Item = (RowId, PathSizes)> {
        let twins = self.twins();
        let mut paths = PathStack::default();
        rows.filter_map(move |id| {
            let row = &self.rows[id];
            let path = paths.visit(row.level - 1, &row.label).to_owned();
            match twins.get(&id) {
                None => Some((id, self.sizes(path, &[id]))),
                Some(group) => (!group.is_empty()).then(|| (id, self.sizes(path, group))),
            }
        })
    }

    /// The sizes of one or more rows that have one `path` and type.
    pub(super) fn sizes(&self, path: String, ids: &[RowId]) -> PathSizes {
        let first = &self.rows[ids[0]];
        let rows = || ids.iter().map(|&id| &self.rows[id]);
        let figures = match ids {
            [_] => first.payloads.figures(),
            _ => Histogram::merged(rows().map(|row| &row.payloads)).figures(),
        };
        let bytes = rows().map(|row| row.bytes).sum();
        PathSizes {
            path,
            type_name: first.type_name.to_string(),
            count: figures.count,
            bytes,
            payload_bytes: if matches!(first.origin, Origin::Root) { bytes } else { figures.total },
            min: figures.min,
            median: figures.median,
            max: figures.max,
            compressed_bytes: self.cost.map(|_| rows().map(|row| row.compressed_bytes).sum()),
        }
    }

    /// Rows with equal paths and types. They arise beneath an unknown number that is both a
    /// group and a guessed message. The first of each set lists the set, the others nothing.
    fn twins(&self) -> AHashMap<RowId, Vec<RowId>> {
        let mut first_at_path = vec![ROOT; self.rows.len()];
        let mut by_path = AHashMap::new();
        let mut by_key = AHashMap::new();
        let mut twins: AHashMap<RowId, Vec<RowId>> = AHashMap::new();
        for id in self.rows.ids() {
            let row = &self.rows[id];
            let path = *by_path.entry((first_at_path[row.parent], &row.label)).or_insert(id);
            first_at_path[id] = path;
            let first = *by_key.entry((path, &row.type_name)).or_insert(id);
            if first != id {
                twins.entry(first).or_insert_with(|| vec![first]).push(id);
                twins.insert(id, Vec::new());
            }
        }
        twins
    }
}
