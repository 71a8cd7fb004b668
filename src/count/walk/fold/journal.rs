//! What a thread writes down for the fold while it walks one piece.

use std::sync::Arc;

use crate::base::error::{Error, Result};
use crate::base::wire::Header;
use crate::count::dialect::EmbeddedSchema;
use crate::count::probe::{Probe, Seen};
use crate::count::tally::{NodeId, Step, Tally, Unreadable};
use crate::count::walk::external::SharedLedger;
use crate::count::walk::resolver::SharedTracker;
use crate::input::framing::Framer;
use crate::input::{Ending, FileFacts};

/// Pieces are folded in this order.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct PieceId {
    pub input: usize,
    pub number: u64,
}

/// Something whose effect depends on what came before it. Nodes are those of the thread's tally.
pub enum Entry<P: Probe> {
    /// The thread has added its next node.
    Path {
        parent: NodeId,
        step: Step,
    },
    /// An occurrence of this guess did not parse.
    Refuted(NodeId),
    /// An occurrence of a value that the thread does not know to have a row.
    Value {
        split: NodeId,
        text: Arc<str>,
        header: u64,
        payload: u64,
    },
    Damage {
        holder: NodeId,
        rest: Unreadable,
    },
    /// The payload of a field that carries descriptors.
    Descriptors(&'static EmbeddedSchema, Box<[u8]>),
    /// The start of a message in which the input tells of its own recording.
    Report(Box<[u8]>),
    Watched(Seen<P>),
    /// The input begins. These wrappers were found around it, outermost first.
    Began {
        part: NodeId,
        framer: Framer,
        facts: Box<FileFacts>,
        wrappers: Vec<String>,
        tracker: Option<Arc<SharedTracker>>,
        ledger: Option<SharedLedger>,
    },
    /// A message too large for a batch begins.
    Opened {
        node: NodeId,
        offset: u64,
        header: Header,
    },
    /// Whole fields of the innermost open message. Inflating and external data have changed their
    /// size by `growth`.
    Fields {
        headers: u64,
        growth: i64,
    },
    /// Whole records, which hold this many root messages and have grown in the same way.
    Records {
        messages: u64,
        growth: i64,
    },
    Closed {
        end: u64,
        end_tag: u64,
        is_text: bool,
    },
    Cut {
        end: u64,
        tail: Unreadable,
    },
    /// The input has nothing to walk, or could not be opened. This is its only entry.
    Skipped(Result<()>),
    /// The input cannot be read as was asked, which ends the run.
    Failed(Error),
    /// The input has ended at `end`, or could not be read. This is its last entry.
    Ended {
        end: u64,
        ending: Result<Ending>,
    },
    /// The thread is done with this tally and watcher.
    Retired(Box<(Tally, P::Watcher)>),
}

pub struct Journal<P: Probe> {
    pub entries: Vec<Entry<P>>,
    /// About the memory that the entries hold.
    pub bytes: usize,
}

impl<P: Probe> Default for Journal<P> {
    fn default() -> Self {
        Self { entries: Vec::new(), bytes: 0 }
    }
}

impl<P: Probe> Journal<P> {
    pub fn push(&mut self, entry: Entry<P>) {
        const NODE_BYTES: usize = 150;
        self.bytes += size_of_val(&entry)
            + match &entry {
                Entry::Value { text, .. } => text.len(),
                Entry::Descriptors(_, payload) | Entry::Report(payload) => payload.len(),
                Entry::Retired(retired) => NODE_BYTES * retired.0.node_count(),
                _ => 0,
            };
        self.entries.push(entry);
    }
}
