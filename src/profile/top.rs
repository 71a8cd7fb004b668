//! The rankings of the format `top`, as data.

use ahash::AHashMap;
use serde::Serialize;

use super::ranking::{self, own_sizes};
use super::values::{ValueTable, is_no_value};
use super::{Profile, Sizes};
use crate::base::path::Label;
use crate::base::pattern::Pattern;

/// One field, or one value of a key, summed over all the paths that it occurs at.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct TopRow {
    /// The key that it is a value of. A field has none.
    pub key: Option<String>,
    /// A field as `Type.field`, or a value without its quotes.
    pub name: String,
    /// Occurrences.
    pub count: u64,
    /// The number of paths that it occurs at.
    pub paths: u64,
    /// For a field, its headers and the payloads of a leaf. For a value, its whole messages.
    pub bytes: u64,
    /// Its `bytes` without those of other values of its key that lie in it.
    pub own_bytes: u64,
    /// The share of [`Profile::compressed_bytes`] that its `bytes` have.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub compressed_bytes: Option<u64>,
}

impl Profile {
    /// For each of the largest occurrences, as the JSON report lists them: its bytes that lie in no
    /// other listed one.
    pub fn own_bytes_of_largest(&self) -> Vec<u64> {
        let outliers = self.largest.iter().flatten();
        outliers.map(|one| one.bytes.saturating_sub(one.listed_bytes_within)).collect()
    }

    /// The values of each key or, if it is not split, the fields. They come largest first.
    pub fn top(&self, focus: Option<&Pattern>) -> Vec<TopRow> {
        let mut rows = Vec::new();
        if self.options.by.is_empty() {
            for field in ranking::fields(self, focus, false) {
                rows.push(self.top_row(field.name(self), field.sizes, field.paths));
            }
        }
        for table in self.value_tables(focus) {
            let own_bytes = self.own_bytes_of_values(&table, focus);
            for value in &table.values {
                let mut row = self.top_row(value.label.text().into(), value.sizes, value.paths);
                row.key = Some(table.key.into());
                row.own_bytes = own_bytes[value.label];
                rows.push(row);
            }
        }
        rows
    }

    fn top_row(&self, name: String, sizes: Sizes, paths: u64) -> TopRow {
        TopRow {
            key: None,
            name,
            count: sizes.count,
            paths,
            bytes: sizes.bytes,
            own_bytes: sizes.bytes,
            compressed_bytes: self.cost.map(|_| sizes.compressed_bytes),
        }
    }

    /// Counts each byte for the innermost value of the `table` that it lies in.
    fn own_bytes_of_values(
        &self,
        table: &ValueTable,
        focus: Option<&Pattern>,
    ) -> AHashMap<&Label, u64> {
        let relations = self.rows.relations(focus);
        let mut own_bytes = AHashMap::new();
        // For each row, this is the innermost value that it is or lies in. Parents come first.
        let mut innermost = vec![None; self.rows.len()];
        for id in self.rows.ids() {
            let row = &self.rows[id];
            let is_value = self.key_of(id) == Some(table.key) && !is_no_value(row);
            if is_value && relations[id].is_covered() {
                innermost[id] = Some(&row.label);
            } else {
                innermost[id] = innermost[row.parent];
            }
            if let Some(label) = innermost[id] {
                *own_bytes.entry(label).or_default() += own_sizes(self, id).bytes;
            }
        }
        own_bytes
    }
}
