//! Reading the time series in a message of metrics, and the labels that tell them apart.

use xxhash_rust::xxh3::{xxh3_64, xxh3_64_with_seed};

use super::reading::{PAIR_KEY, PAIR_VALUE, last_payload, payloads};
use crate::base::wire::varint_len;

/// How to read the series of one root type.
#[derive(Debug)]
pub struct MetricsFormat {
    /// The full name of the root type.
    pub root: &'static str,
    /// The format's own word for a label.
    pub noun: &'static str,
    /// The full name of the field that holds the series.
    pub field: &'static str,
    /// Calls back with each series of a root message. A series may recur, with later samples.
    pub read: for<'m> fn(&'m [u8], &mut dyn FnMut(Series<'m>)),
}

pub struct Series<'m> {
    /// A hash of the metric, or 0 if one of the labels names it. Series of two metrics never merge.
    pub metric: u64,
    /// Its size, with its labels.
    pub bytes: u64,
    pub labels: Vec<SeriesLabel<'m>>,
}

pub struct SeriesLabel<'m> {
    pub name: &'m [u8],
    /// A hash of the name and the value.
    pub hash: u64,
    pub bytes: u64,
}

impl<'m> Series<'m> {
    /// The series in `message`, whose field `number` holds its labels as pairs of a name and a
    /// value.
    pub(super) fn with_pairs(metric: u64, message: &'m [u8], number: u32) -> Self {
        let mut labels = Vec::new();
        for pair in payloads(message, number) {
            let name = last_payload(pair, PAIR_KEY).unwrap_or_default();
            let value = last_payload(pair, PAIR_VALUE).unwrap_or_default();
            let hash = xxh3_64_with_seed(value, xxh3_64(name));
            labels.push(SeriesLabel { name, hash, bytes: field_bytes(pair) });
        }
        Self { metric, bytes: field_bytes(message), labels }
    }

    /// A hash of its metric and its labels. It is a sum, so the order of the labels does not
    /// matter, and subtracting a label's hash gives the identity of the series without that label.
    pub fn identity(&self) -> u64 {
        let metric = xxh3_64(&self.metric.to_le_bytes());
        self.labels.iter().fold(metric, |sum, label| sum.wrapping_add(label.hash))
    }
}

/// Adds to `hash` the text of the fields of `message` that have these `numbers`.
pub(super) fn hash_of_fields(mut hash: u64, message: &[u8], numbers: &[u32]) -> u64 {
    for &number in numbers {
        hash = xxh3_64_with_seed(last_payload(message, number).unwrap_or_default(), hash);
    }
    hash
}

/// The size of a field that has a tag of one byte and this `payload`.
pub(super) fn field_bytes(payload: &[u8]) -> u64 {
    let length = payload.len() as u64;
    1 + varint_len(length) + length
}
