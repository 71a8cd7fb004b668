//! The two halves of a probe, and the probe that does nothing.

use std::sync::Arc;

use super::occurrence::{ByteRole, Occurrence, TextLine};
use crate::count::dialect::TrackedValues;
use crate::count::plan::Paths;
use crate::count::tally::{NodeId, NodeMapping};
use crate::input::Wrapper;
use crate::input::framing::Framer;

/// One thread's half of a probe. It sees that thread's own `paths`, and its share of the input.
pub trait Watcher: Send {
    /// This is false only for the watcher that does nothing.
    const IS_ACTIVE: bool = true;
    /// What the watcher hands over to its probe.
    type Seen: Send;

    /// A message in a batch begins. Its fields follow, and then [`Self::leave`]. A group's size is
    /// not yet known here, and is correct only in `leave`.
    fn enter(&mut self, _: &Paths, _: &Occurrence) {}

    /// Takes a field that is not entered, or bytes that are no field. `payload` is `None` for the
    /// latter, and for a leaf too large for a batch.
    fn leaf(&mut self, paths: &Paths, occurrence: &Occurrence, payload: Option<&[u8]>);

    fn leave(&mut self, paths: &Paths, occurrence: &Occurrence);

    /// The watcher need not see messages of up to this many bytes, header included. The walk may
    /// then count them by their shapes.
    fn skips_up_to(&self) -> usize {
        0
    }

    /// Says that `count` messages at a node were counted by their shapes, and not shown.
    fn skip(&mut self, _: &Paths, _: NodeId, _count: u64) {}

    /// Whether the next leaf, whose payload of this size is too large for a batch, should be read
    /// for [`Self::feed`].
    fn wants_payload(&mut self, _: &Paths, _: NodeId, _size: u64) -> bool {
        false
    }

    /// Takes the next bytes of a payload that was wanted.
    fn feed(&mut self, _: NodeId, _: &[u8]) {}

    /// Takes the key values that the tracker found for the bytes that are walked next. It is called
    /// with `None` before the next values are found, so that their memory can be reused.
    fn set_tracked_values(&mut self, _: Option<&Arc<TrackedValues>>) {}

    /// A message that is too large for a batch has been opened. Its payload is at this position.
    fn open(&mut self, _: &Paths, _: NodeId, _position: u64) {}

    /// Takes the line of text that the next records lie in, or `None` when that line has ended.
    fn set_line(&mut self, _: Option<TextLine>) {}

    /// A record has ended. It may have held a root message, an unreadable one or none, as an empty
    /// line does. This is not called for a message that the probe has [opened](Probe::open).
    fn end_record(&mut self) {}

    /// Whether the watcher needs every byte, from `begin_fields`, `end_fields` and `pass`.
    fn reads_all(&self) -> bool {
        false
    }

    /// Takes the bytes of a run of fields, before `enter`, `leaf` and `leave` are called for them.
    fn begin_fields(&mut self, _: &[u8]) {}

    /// That run of fields has ended. They were children of `message`.
    fn end_fields(&mut self, _message: NodeId) {}

    /// Takes bytes that lie outside any run of fields, such as framing or a large leaf.
    fn pass(&mut self, _: NodeId, _: ByteRole, _: &[u8]) {}

    /// The memory that [`Self::take_seen`] would free. If it grows large, the walk calls
    /// `take_seen` before the piece ends.
    fn seen_bytes(&self) -> usize {
        0
    }

    /// What was seen since the last call, if anything can be handed over yet.
    fn take_seen(&mut self, paths: &Paths) -> Option<Self::Seen>;
}

/// The half of a probe that follows the input in order. It sees the `paths` of the whole run.
pub trait Probe: Send {
    type Watcher: Watcher;

    fn watcher(&self) -> Self::Watcher;

    /// The wrappers are those that have been taken off the input, outermost first.
    fn begin_input(&mut self, _: Framer, _: &[Wrapper]) {}

    /// Takes a watcher's next findings. `mapping` maps their nodes to those of `paths`.
    fn add(&mut self, paths: &Paths, mapping: &NodeMapping, seen: Seen<Self>);

    /// A message that is too large for a batch begins.
    fn open(&mut self, _: &Paths, _: NodeId) {}

    /// Such a message ends. If it `is_truncated`, the input has ended inside it.
    fn close(&mut self, paths: &Paths, occurrence: &Occurrence, is_truncated: bool);

    fn end_input(&mut self) {}

    /// Takes back a watcher once all that it has seen has been added.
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

    fn add(&mut self, _: &Paths, _: &NodeMapping, (): ()) {}

    fn close(&mut self, _: &Paths, _: &Occurrence, _: bool) {}
}
