//! A profile as a flat table, with one row for each path and type.

use ahash::AHashMap;

use super::ranking::own_sizes;
use super::{Profile, ROOT, RowId, Sizes};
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
    /// Its share of [`Profile::compressed_bytes`]. Dropping the field may save more or less than
    /// this, since a compressor reuses bytes across fields.
    pub compressed_bytes: Option<u64>,
    /// The `bytes` that lie in no path beneath it. Those of all paths add up to the total.
    pub own_bytes: u64,
    /// The `compressed_bytes` that lie in no path beneath it.
    pub own_compressed_bytes: Option<u64>,
}

impl Profile {
    /// Every path, parents before their children, and larger before smaller.
    pub fn paths(&self) -> impl Iterator<Item = PathSizes> {
        self.table(self.rows.ids())
    }

    /// The table of `rows`, which must be in depth-first order and include the parent of each.
    pub(crate) fn table(
        &self,
        rows: impl Iterator<Item = RowId>,
    ) -> impl Iterator<Item = PathSizes> {
        self.table_with_ids(rows).map(|(_, sizes)| sizes)
    }

    /// Like `table`, with the row of each entry. Rows that share their path and their type become
    /// one entry, which has the id of the first.
    pub(crate) fn table_with_ids(
        &self,
        rows: impl Iterator<Item = RowId>,
    ) -> impl Iterator<Item = (RowId, PathSizes)> {
        let same_rows = self.rows_with_same_path_and_type();
        let mut paths = PathStack::default();
        // These are the ancestors of the current row, outermost first, and so sorted by id.
        let mut above = Vec::new();
        rows.filter_map(move |id| {
            let row = &self.rows[id];
            above.truncate(above.partition_point(|&earlier| earlier <= row.parent));
            let path = paths.visit(above.len(), &row.label).to_owned();
            above.push(id);
            match same_rows.get(&id) {
                None => Some((id, self.sizes(path, &[id]))),
                Some(group) if group[0] == id => Some((id, self.sizes(path, group))),
                Some(_) => None,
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
        let own: Sizes = ids.iter().map(|&id| own_sizes(self, id)).sum();
        PathSizes {
            path,
            type_name: first.type_name.to_string(),
            count: figures.count,
            bytes,
            payload_bytes: if first.is_root_message() { bytes } else { figures.total },
            min: figures.min,
            median: figures.median,
            max: figures.max,
            compressed_bytes: self.cost.map(|_| rows().map(|row| row.compressed_bytes).sum()),
            own_bytes: own.bytes,
            own_compressed_bytes: self.cost.map(|_| own.compressed_bytes),
        }
    }

    /// For each row that shares its path and its type with another: all those rows, in order. They
    /// arise beneath an unknown number that is both a group and a guessed message.
    fn rows_with_same_path_and_type(&self) -> AHashMap<RowId, Vec<RowId>> {
        let rows = &self.rows;
        let mut groups = AHashMap::new();
        // Each entry is all the rows at one path, whose children are looked at together.
        let mut pending = vec![vec![ROOT]];
        while let Some(parents) = pending.pop() {
            let mut children = Vec::from_iter(parents.iter().flat_map(|&id| rows.children(id)));
            children.sort_unstable_by_key(|&id| (&rows[id].label, &rows[id].type_name, id));
            for at_path in children.chunk_by(|&one, &next| rows[one].label == rows[next].label) {
                let of_type =
                    at_path.chunk_by(|&one, &next| rows[one].type_name == rows[next].type_name);
                for group in of_type.filter(|group| group.len() > 1) {
                    groups.extend(group.iter().map(|&id| (id, group.to_vec())));
                }
                if at_path.iter().any(|&id| rows.has_children(id)) {
                    pending.push(at_path.to_vec());
                }
            }
        }
        groups
    }
}
