//! The weights of a model, as its advice needs them.
//!
//! A dialect reads them from an abridged model, in which each long string or packed list is
//! replaced by its start, its hash and its length. So equal payloads stay equal, and a model of any
//! size takes little memory.

use ahash::AHashSet;
use xxhash_rust::xxh3::Xxh3Default;

use super::external::DataReference;
use crate::base::text::lossless;

/// A longer payload is abridged to exactly one byte more than this, so its length alone marks it.
const MAX_WHOLE_BYTES: usize = 256;
/// The rest of an abridged payload is a hash of 16 bytes and a length of 8.
const START_BYTES: usize = MAX_WHOLE_BYTES + 1 - 16 - 8;

/// How to find the weights of a format's models.
#[derive(Debug)]
pub struct Weights {
    /// The full name of the root type.
    pub root: &'static str,
    /// How a user makes two equal weights one, and how one is removed.
    pub how_to_share: &'static str,
    pub how_to_remove: &'static str,
    /// Lists the weights of an abridged model, each before those that it can replace.
    pub read: fn(&[u8]) -> Vec<Weight<'_>>,
}

pub struct Weight<'m> {
    pub name: &'m [u8],
    /// The full name of the field that has its data, or that refers to it.
    pub field: &'static str,
    /// A hash of the type and the shape. Two weights can be made one only if this is equal, and
    /// their data too.
    pub kind: u128,
    /// Where the weight can be named, and so may replace a later equal one: in the graph or block
    /// with this index, or anywhere if it is `None`.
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
    /// It must stay as it is, since callers know its name, or since that name means something else too.
    Exposed,
}

impl Weight<'_> {
    pub fn shown_name(&self) -> String {
        if self.name.len() > MAX_WHOLE_BYTES {
            return format!("{}…", lossless(&self.name[..START_BYTES]));
        }
        lossless(self.name).into()
    }
}

/// A payload that comes in parts, and is abridged if it turns out to be long.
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
