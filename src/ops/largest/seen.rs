//! What a thread has found in one batch of fields. The open message is the one that those lie in, which
//! is too large for a batch, or else the input itself.

use super::names::Name;
use crate::count::plan::Paths;
use crate::count::probe::Occurrence;
use crate::count::tally::{NodeId, Step};

#[derive(Default)]
pub struct SeenCandidates {
    /// The candidates, and the messages around them. Each comes after its parent.
    pub links: Vec<Link>,
    pub candidates: Vec<SeenCandidate>,
    /// How often each field of the open message occurred.
    pub counts: Vec<(FieldKey, u64)>,
    /// The number of records that have ended.
    pub records: u64,
    /// The name that these fields give the open message.
    pub name: Option<Name>,
}

pub struct SeenCandidate {
    /// Its index in [`SeenCandidates::links`].
    pub link: usize,
    pub extent: Extent,
    /// The hash of its payload if values are sought, and otherwise 0.
    pub hash: u64,
}

/// Where an occurrence begins, and its whole size.
#[derive(Clone, Copy)]
pub struct Extent {
    pub offset: u64,
    pub bytes: u64,
}

impl Extent {
    pub fn of(occurrence: &Occurrence) -> Self {
        let bytes = occurrence.header + occurrence.payload + occurrence.external;
        Self { offset: occurrence.offset, bytes }
    }
}

/// A candidate, or a message around one: one link in the chain that leads up to the open message.
pub struct Link {
    /// The index in [`SeenCandidates::links`] of the message around it, unless that is the open message.
    pub parent: Option<usize>,
    pub node: NodeId,
    /// How often its field has occurred before in that message, within this run of fields. For a
    /// root message, it is the number of records before it in this run.
    pub index: u64,
    /// The line of a root message.
    pub line: Option<u64>,
    pub name: Option<Name>,
}

/// The occurrences in a message that have the same key are counted together, to give each its index.
/// Unlike a node, a key is the same on every thread.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum FieldKey {
    /// A field of the schema by its number, be it packed or not.
    Known(u32),
    /// An unknown field by its tag.
    Unknown(u32),
    /// A kind of bytes that are no field.
    Extra(u32),
}

impl FieldKey {
    pub fn of(paths: &Paths, node: NodeId) -> Self {
        let tag = paths.tally[node].tag;
        match paths.tally[node].step {
            Step::Extra(extra) => Self::Extra(extra as u32),
            _ if paths[node].is_known => Self::Known(tag.number()),
            _ => Self::Unknown(tag.0),
        }
    }
}
