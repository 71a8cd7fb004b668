//! The values of each key, summed over all the paths that they occur at.

use std::ops::Range;

use ahash::{AHashMap, AHashSet};

use super::{Profile, ROOT, Row, RowId, Sizes};
use crate::base::path::{Label, NOT_PROTOBUF};
use crate::base::pattern::Pattern;
use crate::base::placeholder::{FTRACE_PACKET, SEVERAL, UNSET};
use crate::count::dialect;
use crate::count::plan::{FILE_KEY, is_timeline, split_key_and_regex};

pub struct ValueTable<'p> {
    pub key: &'p str,
    /// They come largest first.
    pub values: Vec<RankedValue<'p>>,
    /// The bytes that lie in no value. Their count is 0.
    pub outside_values: Sizes,
    pub rows: ValueRows,
}

/// The rows of the values of one key, in the order of the tree. One that lies in a row of the same
/// value is left out.
#[derive(Default)]
pub struct ValueRows(Vec<ValueRow>);

struct ValueRow {
    label: Label,
    /// The row itself and those beneath it.
    subtree: Range<RowId>,
    sizes: Sizes,
}

impl ValueRows {
    /// The sizes of the values with these `labels` together. Each byte counts once.
    pub fn sum<'l>(&self, labels: impl IntoIterator<Item = &'l Label>) -> Sizes {
        let labels = AHashSet::from_iter(labels);
        let mut sum = Sizes::default();
        let mut counted_until = ROOT;
        for row in &self.0 {
            if row.subtree.start >= counted_until && labels.contains(&row.label) {
                sum.add(row.sizes);
                counted_until = row.subtree.end;
            }
        }
        sum
    }

    /// Whether one value lies in another, so that both count its bytes.
    pub fn overlap(&self) -> bool {
        self.0.windows(2).any(|pair| pair[0].subtree.contains(&pair[1].subtree.start))
    }
}

pub struct RankedValue<'p> {
    pub label: &'p Label,
    /// The sizes of its messages, with all that is in them. One that lies in another counts once.
    pub sizes: Sizes,
    /// The number of paths that it occurs at.
    pub paths: u64,
    /// The end of the last row that has counted for it, so that no row within that one counts
    /// again.
    counted_until: RowId,
}

/// Whether a row of a split holds the messages that have no one value of its key.
pub fn is_no_value(row: &Row) -> bool {
    [UNSET, FTRACE_PACKET, SEVERAL].iter().any(|value| row.has_value(value))
}

/// The start of the window `label` in milliseconds, to sort by. A label that is no time comes last.
pub fn window_sort_key(label: &Label) -> i64 {
    label.text().parse::<f64>().map_or(i64::MAX, |seconds| (seconds * 1000.0).round() as i64)
}

impl Profile {
    /// The key that `id` is a value of. The types in an `Any`, and those of mixed files, have none.
    pub(crate) fn key_of(&self, id: RowId) -> Option<&str> {
        let row = &self.rows[id];
        if !row.is_value() {
            return None;
        }
        if let Some(index) = row.key {
            return self.key_names.get(usize::from(index)).map(String::as_str);
        }
        let parent = &self.rows[row.parent];
        if self.options.is_by_file() && (row.parent == ROOT || parent.is_extra(NOT_PROTOBUF)) {
            return Some(FILE_KEY);
        }
        None
    }

    /// Whether `id` is a value of a key for a trace's categories, such as `ipc` or `ipc,toplevel`.
    pub(crate) fn is_category(&self, id: RowId) -> bool {
        let Some(key) = self.key_of(id) else { return false };
        let (key, _) = split_key_and_regex(key);
        dialect::ALL.iter().any(|dialect| dialect.category_keys.contains(&key))
    }

    pub(crate) fn is_window(&self, id: RowId) -> bool {
        self.key_of(id).is_some_and(is_timeline)
    }

    /// A table for each key, in the order of the options.
    pub(crate) fn value_tables(&self, focus: Option<&Pattern>) -> Vec<ValueTable<'_>> {
        self.key_names.iter().map(|key| self.value_table(key, focus)).collect()
    }

    fn value_table<'p>(&'p self, key: &'p str, focus: Option<&Pattern>) -> ValueTable<'p> {
        let relations = self.rows.relations(focus);
        let whole =
            focus.map_or(self.rows[ROOT].sizes(), |focus| self.rows.sum(&self.rows.matches(focus)));
        let mut outside_values = Sizes { count: 0, ..whole };
        let mut subtracted_until = ROOT;
        let mut values = AHashMap::new();
        let mut rows = ValueRows::default();
        for id in self.rows.ids() {
            let row = &self.rows[id];
            if !relations[id].is_covered() || self.key_of(id) != Some(key) || is_no_value(row) {
                continue;
            }
            let label = &row.label;
            let value = values.entry(label).or_insert(RankedValue {
                label,
                sizes: Sizes::default(),
                paths: 0,
                counted_until: ROOT,
            });
            if id >= value.counted_until {
                value.sizes.add(row.sizes());
                value.paths += 1;
                value.counted_until = row.end;
                rows.0.push(ValueRow {
                    label: label.clone(),
                    subtree: id..row.end,
                    sizes: row.sizes(),
                });
            }
            // A value that lies in another has been subtracted with that one.
            if id >= subtracted_until {
                outside_values.subtract_bytes(row.sizes());
                subtracted_until = row.end;
            }
        }
        let mut values = Vec::from_iter(values.into_values());
        values.sort_by_key(|value| (value.sizes.largest_first(), value.label));
        ValueTable { key, values, outside_values, rows }
    }
}
