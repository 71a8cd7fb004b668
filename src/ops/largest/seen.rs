//! What a thread has found in one batch of fields. Here, the open message is the message that
//! directly contains the batch, or the input itself if the batch is one of records.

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
    /// The name of the open message, if one of these fields or the dialect gives it one.
    pub name: Option<Name>,
}

pub struct SeenCandidate {
    /// Its index in [`SeenCandidates::links`].
    pub link: usize,
    pub extent: Extent,
    /// The hash of its payload in a search for repeated values, and otherwise 0.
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
    /// The index of its parent in [`SeenCandidates::links`], or `None` for the open message.
    pub parent: Option<usize>,
    pub node: NodeId,
    /// How often its field has occurred before in its parent, within this batch. For a root
    /// message, it is the number of records before it in this batch.
    pub index: u64,
    /// The line number of a root message that was read from a line of text.
    pub line: Option<u64>,
    pub name: Option<Name>,
}

/// Identifies a field within a message, for numbering its occurrences, as in `items[499]`. Unlike a
/// `NodeId`, it is the same on every thread.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum FieldKey {
    /// A field of the schema by its number, whether it is packed or not.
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
