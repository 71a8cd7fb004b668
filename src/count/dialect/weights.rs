//! Listing the weights of a model, for advice about duplicate and unused ones.
//!
//! A dialect reads them from an abridged model, in which each long string or packed list is
//! replaced by its start, its hash and its length. So equal payloads stay equal, and a model of any
//! size takes little memory.

use ahash::AHashSet;
use xxhash_rust::xxh3::Xxh3Default;

use super::external::DataReference;
use crate::base::text::escape_invalid_utf8;

/// A longer payload is abridged to exactly one byte more than this, which marks it as abridged.
const MAX_WHOLE_BYTES: usize = 256;
/// The original bytes that an abridged payload keeps. A 16-byte hash and an 8-byte length follow.
const START_BYTES: usize = MAX_WHOLE_BYTES + 1 - 16 - 8;

/// How to find the weights of a format's models.
#[derive(Debug)]
pub struct Weights {
    /// The full name of the root type.
    pub root: &'static str,
    /// The text of the advice on how to merge equal weights, and on how to remove a weight.
    pub how_to_share: &'static str,
    pub how_to_remove: &'static str,
    /// Lists the weights of an abridged model. A weight can replace only a later one in the list.
    pub read: fn(&[u8]) -> Vec<Weight<'_>>,
}

pub struct Weight<'m> {
    pub name: &'m [u8],
    /// The full name of the field that has its data, or that refers to it.
    pub field: &'static str,
    /// A hash of the type and the shape. Two weights can merge only if this and their data match.
    pub kind: u128,
    /// The index of the graph or block in which the weight's name is visible, or `None` if it is
    /// visible everywhere. It can replace a later equal weight only where it is visible.
    pub scope: Option<usize>,
    pub data: WeightData,
    pub usage: Usage,
}

pub enum WeightData {
    Inline { hash: u128, bytes: u64 },
    External(DataReference),
}

#[derive(Clone, Copy, PartialEq)]
pub enum Usage {
    Used,
    Unused,
    /// It must stay as it is, since the model's callers use its name, or that name is ambiguous.
    Exposed,
}

impl Weight<'_> {
    pub fn shown_name(&self) -> String {
        if self.name.len() > MAX_WHOLE_BYTES {
            return format!("{}…", escape_invalid_utf8(&self.name[..START_BYTES]));
        }
        escape_invalid_utf8(self.name).into()
    }
}

/// Collects a payload that arrives in chunks, and abridges it if it turns out to be long.
#[derive(Default)]
pub struct Abridger {
    start: Vec<u8>,
    hasher: Xxh3Default,
    bytes: u64,
}

impl Abridger {
    pub fn feed(&mut self, bytes: &[u8]) {
        let room = MAX_WHOLE_BYTES - self.start.len();
        self.start.extend_from_slice(&bytes[..bytes.len().min(room)]);
        self.hasher.update(bytes);
        self.bytes += bytes.len() as u64;
    }

    pub fn finish(mut self) -> Vec<u8> {
        if self.bytes > MAX_WHOLE_BYTES as u64 {
            self.start.truncate(START_BYTES);
            self.start.extend(self.hasher.digest128().to_le_bytes());
            self.start.extend(self.bytes.to_le_bytes());
        }
        self.start
    }
}

/// The `names` that come more than once.
pub(super) fn ambiguous(names: Vec<&[u8]>) -> AHashSet<&[u8]> {
    let mut seen = AHashSet::new();
    let mut repeated = AHashSet::new();
    for name in names {
        if !seen.insert(name) {
            repeated.insert(name);
        }
    }
    repeated
}

/// The length that the `payload` of a string or a list had before it was abridged.
pub(super) fn full_length(payload: &[u8]) -> u64 {
    match payload.last_chunk() {
        Some(&length) if payload.len() > MAX_WHOLE_BYTES => u64::from_le_bytes(length),
        _ => payload.len() as u64,
    }
}
