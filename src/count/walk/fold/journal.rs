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
use crate::input::{FileFacts, InputEnd, Wrapper};

/// A thread waits for the fold when its journal holds this many bytes.
pub const MAX_JOURNAL_BYTES: usize = 4 << 20;

/// Pieces are folded in this order.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct PieceId {
    pub input: usize,
    pub number: u64,
}

/// Something whose effect depends on what came before it. Nodes are those of the thread's tally.
pub enum Entry<P: Probe> {
    /// The thread has added a node. Ids rise by one, so the entry need not say which.
    Path { parent: NodeId, step: Step },
    /// An occurrence of this guess did not parse.
    Refuted(NodeId),
    /// An occurrence of a value that has no row, or may get none. `header` and `payload` are sizes.
    Value { split: NodeId, text: Arc<str>, header: u64, payload: u64 },
    /// The `rest` of the message at `message_node` cannot be read.
    Damage { message_node: NodeId, rest: Unreadable },
    /// The payload of a field that carries descriptors.
    Descriptors(&'static EmbeddedSchema, Box<[u8]>),
    /// The first bytes of a message that holds a self-report.
    SelfReport(Box<[u8]>),
    /// What the thread's watcher has seen since its last such entry.
    Watched(Seen<P>),
    /// The input begins. These wrappers were found around it, outermost first.
    Began {
        part: NodeId,
        framer: Framer,
        facts: Box<FileFacts>,
        wrappers: Vec<Wrapper>,
        tracker: Option<Arc<SharedTracker>>,
        ledger: Option<SharedLedger>,
    },
    /// A message too large for a batch begins.
    Opened { node: NodeId, offset: u64, header: Header },
    /// Whole fields of the innermost open message. `headers` is the sum of their header sizes.
    /// Inflating and external data have changed their size by `growth` bytes.
    Fields { headers: u64, growth: i64 },
    /// Whole records, which hold this many root `messages`. `growth` is as for `Fields`.
    Records { messages: u64, growth: i64 },
    /// The innermost open message is complete. Its payload ends at `end`, and a group's end tag of
    /// `end_tag` bytes follows. `is_text` says that it is a guess whose bytes were all plain text.
    Closed { end: u64, end_tag: u64, is_text: bool },
    /// The input ends at `end`, inside all the open messages.
    Truncated { end: u64, tail: Unreadable },
    /// The input has nothing to walk. This is its only entry.
    Skipped,
    /// The input cannot be opened, or read as was asked, which ends the run.
    Failed(Error),
    /// The input has ended at `end`, or could not be read. This is its last entry.
    Ended { end: u64, ending: Result<InputEnd> },
    /// The thread is done with this tally and watcher.
    Retired { tally: Box<Tally>, watcher: Box<P::Watcher> },
}

pub struct Journal<P: Probe> {
    pub entries: Vec<Entry<P>>,
    /// Roughly how much memory the entries hold.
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
        let heap_bytes = match &entry {
            Entry::Value { text, .. } => text.len(),
            Entry::Descriptors(_, payload) | Entry::SelfReport(payload) => payload.len(),
            Entry::Retired { tally, .. } => NODE_BYTES * tally.node_count(),
            _ => 0,
        };
        self.bytes += size_of_val(&entry) + heap_bytes;
        self.entries.push(entry);
    }
}
