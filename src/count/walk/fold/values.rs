//! Which values of a split get paths of their own, and the sizes of the overflow values: those
//! that first occur when their split is full.

use std::sync::Arc;

use ahash::{AHashMap, AHashSet};
use hashbrown::HashTable;
use xxhash_rust::xxh3::xxh3_64_with_seed;

use crate::count::plan::{OTHER, UNSET};
use crate::count::tally::{Findings, Histogram, NodeId, OverflowValue};

/// The most overflow values whose sizes are kept, for one split and for all.
const MAX_OVERFLOW_VALUES: usize = 1_000_000;
const MAX_ALL_OVERFLOW_VALUES: usize = 4 * MAX_OVERFLOW_VALUES;
/// The most entries in `further_sizes`. Past it, the values with the fewest bytes keep only totals.
const MAX_FURTHER_SIZES: usize = 450_000;
/// A split's `large` is pruned at this length. At most about 100 values can each hold 1%.
const MAX_LARGE_VALUES: usize = 200;

pub type ValueSet = Arc<AHashSet<Arc<str>>>;

/// Whether `value` is a placeholder such as `(unset)`, which gets a row even in a full split.
pub fn always_has_row(value: &str) -> bool {
    [UNSET, OTHER].contains(&value) || crate::count::dialect::PLACEHOLDERS.contains(&value)
}

#[derive(Default)]
struct SplitValues {
    with_rows: ValueSet,
    is_full: bool,
    overflow_count: usize,
    overflow_bytes: u64,
    /// The text of each overflow value that held at least 1% of `overflow_bytes` when it last
    /// occurred, by index in `overflowed`. It includes every value that ends with 1% of the split.
    large: AHashMap<u32, Arc<str>>,
}

/// The sizes of one overflow value. It stores a hash in place of the text, to save memory.
struct Overflowed {
    hash: u64,
    bytes: u64,
    /// The size of the value's first payload, or 0 if that needs more than 32 bits.
    first_size: u32,
    /// One more than the number of payloads of `first_size`. It is 0 once the value's sizes have
    /// been dropped.
    first_count: u32,
}

#[derive(Default)]
pub struct Values {
    splits: AHashMap<NodeId, SplitValues>,
    overflowed: Vec<Overflowed>,
    /// Indexes into `overflowed`.
    overflow_by_hash: HashTable<u32>,
    /// The payloads that `first_count` does not count: (index in `overflowed`, size) to count.
    further_sizes: AHashMap<(u32, u64), u64>,
}

impl Values {
    /// Gives a new `value` a row and returns true, unless `split` already has `max_values` of them.
    pub fn give_row(&mut self, split: NodeId, value: &Arc<str>, max_values: usize) -> bool {
        let values = self.splits.entry(split).or_default();
        if always_has_row(value) {
            return true;
        }
        values.is_full = values.with_rows.len() == max_values;
        if values.is_full {
            return false;
        }
        Arc::make_mut(&mut values.with_rows).insert(value.clone())
    }

    /// The values that `split` has given rows.
    pub fn with_rows(&self, split: NodeId) -> ValueSet {
        self.splits.get(&split).map(|values| values.with_rows.clone()).unwrap_or_default()
    }

    /// Takes one occurrence of a value, and keeps its size if the value has overflowed.
    pub fn count(&mut self, split: NodeId, text: Arc<str>, header: u64, payload: u64) {
        let Some(values) = self.splits.get_mut(&split).filter(|values| values.is_full) else {
            return;
        };
        if always_has_row(&text) || values.with_rows.contains(&text) {
            return;
        }
        let hash = xxh3_64_with_seed(text.as_bytes(), split.index() as u64);
        let all = &mut self.overflowed;
        let found =
            self.overflow_by_hash.find(hash, |&index| all[index as usize].hash == hash).copied();
        let index = found.unwrap_or(all.len() as u32);
        let size32 = u32::try_from(payload).ok();
        if found.is_none() {
            if values.overflow_count == MAX_OVERFLOW_VALUES || all.len() == MAX_ALL_OVERFLOW_VALUES
            {
                return;
            }
            values.overflow_count += 1;
            all.push(Overflowed {
                hash,
                bytes: 0,
                first_size: size32.unwrap_or(0),
                first_count: 1,
            });
            self.overflow_by_hash.insert_unique(hash, index, |&index| all[index as usize].hash);
        }
        let value = &mut all[index as usize];
        value.bytes += header + payload;
        match value.first_count {
            0 => {}
            count if size32 == Some(value.first_size) && count < u32::MAX => value.first_count += 1,
            _ => *self.further_sizes.entry((index, payload)).or_default() += 1,
        }
        values.overflow_bytes += header + payload;
        let is_large = |index: u32| all[index as usize].bytes >= values.overflow_bytes / 100;
        if is_large(index) {
            values.large.entry(index).or_insert(text);
            if values.large.len() > MAX_LARGE_VALUES {
                values.large.retain(|&index, _| is_large(index));
            }
        }
        if self.further_sizes.len() > MAX_FURTHER_SIZES {
            self.drop_sizes_of_small_values();
        }
    }

    /// Frees about half of `further_sizes`: those of the values with the fewest bytes.
    fn drop_sizes_of_small_values(&mut self) {
        let sort_key = |&(index, _): &(u32, u64)| (self.overflowed[index as usize].bytes, index);
        let mut sort_keys: Vec<_> = self.further_sizes.keys().map(sort_key).collect();
        let (smaller, median, _) = sort_keys.select_nth_unstable(MAX_FURTHER_SIZES / 2);
        for &(_, index) in smaller.iter().chain([&*median]) {
            self.overflowed[index as usize].first_count = 0;
        }
        self.further_sizes.retain(|&(index, _), _| self.overflowed[index as usize].first_count > 0);
    }

    /// Adds the full splits to `findings`, and the sizes of their large overflow values.
    pub fn finish(self, findings: &mut Findings) {
        let mut sizes = AHashMap::new();
        for &index in self.splits.values().flat_map(|values| values.large.keys()) {
            sizes.insert(index, Vec::new());
        }
        for ((index, size), count) in self.further_sizes {
            sizes.entry(index).and_modify(|sizes| sizes.push((size, count)));
        }
        for (split, values) in self.splits.into_iter().filter(|(_, values)| values.is_full) {
            findings.full_splits.push(split);
            for (index, text) in values.large {
                let Overflowed { bytes, first_size: size, first_count: count, .. } =
                    self.overflowed[index as usize];
                let mut sizes = sizes.remove(&index).unwrap_or_default();
                if count > 1 {
                    sizes.push((size.into(), u64::from(count) - 1));
                }
                let payloads = if count == 0 { None } else { Some(Histogram::new(sizes)) };
                findings.overflow_values.push(OverflowValue { split, text, bytes, payloads });
            }
        }
        findings.overflow_values.sort_by(|a, b| (a.split, &a.text).cmp(&(b.split, &b.text)));
    }
}
