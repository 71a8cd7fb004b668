//! The order of a profile's rows: each before its children, and those largest first.

use std::cmp::Reverse;

use super::{Content, Profile, Row, RowId};
use crate::base::path::Label;

impl Row {
    /// What tells a row from its siblings, and orders those of equal size.
    pub(super) fn identity(&self) -> (&Label, &str, Content) {
        (&self.label, &self.type_name, self.content)
    }
}

/// Puts `rows` in order by their `parent`, sets their `end` and `level`, and returns the new id of
/// each. Rows that count nothing, or lie beneath an opaque row, are dropped.
pub fn arrange(rows: &mut Vec<Row>) -> Vec<Option<RowId>> {
    let mut by_parent: Vec<_> =
        (1..rows.len()).filter(|&id| rows[id].count > 0 || rows[id].bytes > 0).collect();
    let size = |row: &Row| Reverse((row.compressed_bytes, row.bytes));
    by_parent.sort_by_key(|&id| (rows[id].parent, size(&rows[id]), rows[id].identity()));
    let (mut new_ids, mut kept) = (vec![None; rows.len()], 0);
    let mut pending = vec![Profile::ROOT];
    while let Some(id) = pending.pop() {
        (new_ids[id], kept) = (Some(kept), kept + 1);
        if rows[id].content != Content::Opaque {
            let rest = &by_parent[by_parent.partition_point(|&child| rows[child].parent < id)..];
            pending.extend(
                rest[..rest.partition_point(|&child| rows[child].parent == id)].iter().rev(),
            );
        }
    }
    for (row, new_id) in rows.iter_mut().zip(&new_ids) {
        (row.parent, row.end) = (new_ids[row.parent].unwrap_or(0), new_id.unwrap_or(kept) + 1);
    }
    rows.sort_unstable_by_key(|row| row.end);
    rows.truncate(kept);
    for id in 1..kept {
        rows[id].level = rows[rows[id].parent].level + 1;
    }
    for id in (1..kept).rev() {
        let Row { parent, end, .. } = rows[id];
        rows[parent].end = rows[parent].end.max(end);
    }
    new_ids
}
