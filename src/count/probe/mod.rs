//! Ways to look at each field of a walk, on every thread. The main job has no probe, and pays
//! nothing for the others.
//!
//! A probe has two halves. Each thread has a [`Watcher`], which sees whole fields and sums them up
//! in parts. The one [`Probe`] takes the parts in input order, and itself sees the messages that
//! were too large for any one thread.

mod byte_stream;
mod costs;

mod pair;
mod visit;

pub(crate) use self::byte_stream::{ByteRole, ByteStream, Listener, Mark};
pub(crate) use self::costs::CostListener;

pub use self::visit::Visit;
pub(crate) use self::visit::Visitor;
use std::sync::Arc;

use crate::count::dialect::Answers;
use crate::count::plan::Paths;
use crate::count::tally::{NodeId, Placement};
use crate::input::framing::Framer;

/// One field, root message or run of bytes that is no field.
#[derive(Debug, Clone, Copy)]
pub struct Occurrence {
    pub node: NodeId,
    /// The offset of the tag in the decompressed input, or that of the compressed record around it.
    pub offset: u64,
    pub header: u64,
    /// The part of the header that is a length prefix.
    pub prefix: u64,
    pub payload: u64,
    /// What the payload counts beyond its bytes here, if external data counts.
    pub external: u64,
    /// The position of the payload, by which tracked keys are found.
    pub position: u64,
}

impl Occurrence {
    /// An occurrence that has no header.
    pub fn bare(node: NodeId, offset: u64, payload: u64) -> Self {
        Self { node, offset, header: 0, prefix: 0, payload, external: 0, position: offset }
    }
}

/// One thread's half of a probe. It sees that thread's own `paths`, and its share of the input.
pub trait Watcher: Send {
    /// This is false only for the watcher that does nothing.
    const IS_ACTIVE: bool = true;
    type Seen: Send;

    /// The fields of a message follow, and then [`Self::leave`]. A group's size is not known yet.
    fn enter(&mut self, _: &Paths, _: &Occurrence) {}

    /// `payload` is `None` for bytes that are no field, and for a leaf too large for a batch.
    fn leaf(&mut self, paths: &Paths, occurrence: &Occurrence, payload: Option<&[u8]>);

    fn leave(&mut self, paths: &Paths, occurrence: &Occurrence);

    /// Messages of up to this many bytes, with their headers, need not be shown. They can then be
    /// counted by their shapes.
    fn skips_up_to(&self) -> usize {
        0
    }

    /// This many such occurrences of a field have gone by.
    fn skip(&mut self, _: &Paths, _: NodeId, _: u64) {}

    /// Whether the next leaf, whose payload of this size is too large for a batch, should be read
    /// for [`Self::feed`].
    fn wants_payload(&mut self, _: &Paths, _: NodeId, _: u64) -> bool {
        false
    }

    /// Takes the next bytes of such a leaf.
    fn feed(&mut self, _: NodeId, _: &[u8]) {}

    /// Takes the tracked keys of what is walked next. They are taken back before they change.
    fn take_answers(&mut self, _: Option<&Arc<Answers>>) {}

    /// A message that is too large for a batch has been opened. Its payload is at this position.
    fn open(&mut self, _: &Paths, _: NodeId, _: u64) {}

    /// Whether the watcher needs every byte of the input. The next three functions give them.
    fn reads_all(&self) -> bool {
        false
    }

    /// The walk of these fields begins.
    fn begin_fields(&mut self, _: &[u8]) {}

    /// That walk ends. Its fields were those of this message.
    fn end_fields(&mut self, _: NodeId) {}

    /// Takes bytes that lie outside any walk of fields.
    fn pass(&mut self, _: NodeId, _: ByteRole, _: &[u8]) {}

    /// The memory that the next part holds so far. A large part is taken before its batch ends.
    fn seen_bytes(&self) -> usize {
        0
    }

    /// What was seen since the last part, if anything can be handed over yet.
    fn take_seen(&mut self, paths: &Paths) -> Option<Self::Seen>;
}

/// The half of a probe that follows the input in order. It sees the `paths` of the whole run.
pub trait Probe: Send {
    type Watcher: Watcher;

    fn watcher(&self) -> Self::Watcher;

    fn begin_input(&mut self, _: Framer) {}

    /// Takes the next part of the innermost open message. `placement` translates its nodes.
    fn add(&mut self, paths: &Paths, placement: &Placement, part: Seen<Self>);

    /// A message that is too large for a batch begins.
    fn open(&mut self, _: &Paths, _: NodeId) {}

    /// That message ends, or the input does if it `is_cut`.
    fn close(&mut self, paths: &Paths, occurrence: &Occurrence, is_cut: bool);

    fn end_input(&mut self) {}

    /// Takes back a watcher whose parts have all been added.
    fn retire(&mut self, _: Self::Watcher) {}
}

pub type Seen<P> = <<P as Probe>::Watcher as Watcher>::Seen;

impl Watcher for () {
    const IS_ACTIVE: bool = false;
    type Seen = ();

    #[inline(always)]
    fn skips_up_to(&self) -> usize {
        usize::MAX
    }

    fn leaf(&mut self, _: &Paths, _: &Occurrence, _: Option<&[u8]>) {}

    fn leave(&mut self, _: &Paths, _: &Occurrence) {}

    fn take_seen(&mut self, _: &Paths) -> Option<()> {
        None
    }
}

impl Probe for () {
    type Watcher = ();

    fn watcher(&self) {}

    fn add(&mut self, _: &Paths, _: &Placement, (): ()) {}

    fn close(&mut self, _: &Paths, _: &Occurrence, _: bool) {}
}
