//! What happens to a field before it is counted: its payload is read if its rule asks for that, and
//! the node that it counts at is chosen. Fields in a batch and those too large for one both come
//! here.

use xxhash_rust::xxh3::xxh3_128;

use super::counter::Counter;
use super::external::SharedLedger;
use super::fold::{Entry, MAX_DESCRIPTOR_BYTES};
use super::keys::{Keys, key_of};
use super::record_parts::RecordParts;
use crate::base::locking::lock;
use crate::base::wire::{self, Header};
use crate::count::cost::FRACTIONS_PER_BYTE;
use crate::count::dialect::{EmbeddedSchema, MessagesToScan, OmittableValues};
use crate::count::plan::{Action, ExternalReference, Hook, Split};
use crate::count::probe::{Probe, Watcher};
use crate::count::tally::{Extra, NodeId, Step};
use crate::input::framing::TypeHint;

/// A field or root message that is about to be walked.
#[derive(Clone, Copy)]
pub struct NextField<'a> {
    pub header: Header,
    /// The bytes from its tag on: all that have arrived of it, and perhaps fields that follow it.
    pub bytes: &'a [u8],
    /// The offset of `bytes` in the input or, within a compressed field, in the inflated bytes.
    pub position: u64,
    /// Whether `bytes` reach to the end of the piece. Once the tracker has scanned that far, the
    /// next piece may have its turn.
    pub ends_piece: bool,
}

impl<'a> NextField<'a> {
    /// As much of the payload as has arrived. For a group, this runs on past the end tag, which
    /// does no harm since every reader of fields stops there.
    #[inline]
    fn payload(&self) -> &'a [u8] {
        let rest = &self.bytes[self.header.bytes..];
        if self.header.tag.starts_group() {
            return rest;
        }
        &rest[..self.header.payload.min(rest.len() as u64) as usize]
    }

    /// The sizes of the header and the payload, unless the field is a group that does not end.
    fn sizes(&self) -> Option<(u64, u64)> {
        if !self.header.tag.starts_group() {
            return Some((self.header.bytes as u64, self.payload().len() as u64));
        }
        let group = wire::field(self.bytes).ok()?;
        let payload = group.payload.len();
        Some(((group.bytes - payload) as u64, payload as u64))
    }
}

/// One thread's counter, with what it needs to know of the current input.
pub struct Handler<'f, 'p, P: Probe> {
    pub counter: Counter<'f, 'p, P>,
    pub keys: Keys,
    /// The index of the input. A value that is an id, such as a thread's, includes it.
    pub input: usize,
    /// The part that the current record lies in.
    pub part: NodeId,
    pub record_parts: RecordParts,
    pub ledger: Option<SharedLedger>,
    /// The hash of the descriptors that were last put in the journal. Inputs tend to repeat them.
    last_descriptors: Option<u128>,
}

impl<'f, 'p, P: Probe> Handler<'f, 'p, P> {
    pub fn new(counter: Counter<'f, 'p, P>) -> Self {
        Self {
            counter,
            keys: Keys::default(),
            input: 0,
            part: NodeId::ROOT,
            record_parts: RecordParts::default(),
            ledger: None,
            last_descriptors: None,
        }
    }

    /// Switches `part` to the one for the input's own type.
    #[inline]
    pub fn use_default_part(&mut self) {
        self.part = self.record_parts.default_part;
    }

    /// Switches `part` to the one that a record's header names. See [`RecordParts::of_header`].
    pub fn use_part_of_header(&mut self, hash: u64, hint: impl FnOnce() -> Option<TypeHint>) {
        if let Some(part) = self.record_parts.of_header(&mut self.counter, hash, hint) {
            self.part = part;
        }
    }

    /// Switches `part` to the one for the type with this full name.
    pub fn use_part_of_type(&mut self, type_name: &[u8]) {
        if let Some(part) = self.record_parts.of_type(&mut self.counter, type_name) {
            self.part = part;
        }
    }

    /// Reads what the rule of the field at `node` asks for, and returns the node that this
    /// occurrence counts at, if any. For a field that is split, that is the node of its value.
    #[inline]
    pub fn handle(&mut self, mut node: NodeId, next: &NextField) -> Option<NodeId> {
        match self.counter.paths[node].hook {
            // A self-report is read with the message around it, which only the caller has.
            Hook::None | Hook::SelfReport => {}
            Hook::TrackedKeys if self.keys.resolver.has_scanned(next.position) => {}
            Hook::TrackedKeys => self.resolve_keys_from(node, next),
            Hook::Descriptors => {
                self.note_descriptors(self.counter.paths[node].embedded_schema()?, next.payload())
            }
        }
        while let Some(split) = self.counter.paths.split_at(node) {
            node = self.value(node, split, next)?;
        }
        Some(node)
    }

    /// Returns how many bytes of external data to add to the size of the field `next`. `field` is
    /// the field's node, and `node` is where it counts; they differ if it is split.
    ///
    /// `is_in_open_message` says that the message around the field is a root message or too large
    /// for a batch, and so has not been searched for references as a whole.
    #[inline]
    pub fn external_data(
        &mut self,
        field: NodeId,
        node: NodeId,
        next: &NextField,
        is_in_open_message: bool,
    ) -> u64 {
        let paths = &self.counter.paths;
        let (Some(external_reference), Some(ledger)) =
            (paths[field].external_reference, &self.ledger)
        else {
            return 0;
        };
        let reference_finder = &paths.plan.reference_finder;
        if external_reference == ExternalReference::Itself {
            // The field is one component of its message's reference, such as the offset. For an
            // open message these collect in `pending`, and `end_open_message` counts the reference.
            let parent_type = paths[paths.tally[field].parent].message;
            if is_in_open_message && let Some(external) = reference_finder.external_of(parent_type)
            {
                (external.read)(next.header.tag, next.payload(), &mut lock(ledger).pending);
            }
            return 0;
        }
        let message = paths[node].message;
        let references = reference_finder.within(&paths.plan.definitions, message, next.payload());
        if references.is_empty() {
            return 0;
        }
        let is_entered = paths[node].action != Action::Skip;
        if is_entered && reference_finder.external_of(message).is_none() {
            // This message does not refer to data itself, but contains some that do. They count
            // their data when the walk reaches them. This message's size is needed now, so the
            // ledger predicts their sum.
            return if paths.plan.options.external {
                lock(ledger).predict_count(&references)
            } else {
                0
            };
        }
        let bytes = lock(ledger).count(&references);
        self.grow(node, bytes, is_entered)
    }

    /// Counts the external data of the open message at `node`, which has just ended. Returns the
    /// bytes to add to its size.
    #[inline]
    pub fn end_open_message(&mut self, node: NodeId) -> u64 {
        let paths = &self.counter.paths;
        let Some(ledger) = &self.ledger else { return 0 };
        if paths.plan.reference_finder.external_of(paths[node].message).is_none() {
            return 0;
        }
        let mut ledger = lock(ledger);
        let reference = std::mem::take(&mut ledger.pending);
        let bytes = ledger.count(&[reference]);
        drop(ledger);
        self.grow(node, bytes, true)
    }

    /// Returns the bytes of external data to add to `node`: `bytes`, or 0 if the options leave such
    /// data out. If the message `is_entered`, they are also counted in an extra child of it.
    fn grow(&mut self, node: NodeId, bytes: u64, is_entered: bool) -> u64 {
        if !self.counter.paths.plan.options.external || bytes == 0 {
            return 0;
        }
        let mut charged_node = node;
        if is_entered && let Some(row) = self.counter.child(node, &Step::Extra(Extra::External)) {
            self.counter.paths.tally.count(row, 0, bytes, 1);
            charged_node = row;
        }
        // The data is not read, so a run that compresses every byte charges it at its raw size.
        if self.counter.watcher.reads_all() {
            self.counter.paths.tally.charge(charged_node, bytes.saturating_mul(FRACTIONS_PER_BYTE));
        }
        bytes
    }

    /// If the `payload` at `node` contains a self-report, copies its start to the journal.
    #[inline]
    pub fn note_self_report(&mut self, node: NodeId, payload: &[u8]) {
        if let Some(start) =
            self.counter.paths[node].self_report().and_then(|report| report.within(payload))
        {
            self.counter.note(Entry::SelfReport(start.into()));
        }
    }

    fn note_descriptors(&mut self, schema: &'static EmbeddedSchema, payload: &[u8]) {
        // One byte past the limit is enough for the fold to see that the payload is too large.
        let payload = &payload[..payload.len().min(MAX_DESCRIPTOR_BYTES + 1)];
        let hash = Some(xxh3_128(payload));
        if self.last_descriptors != hash {
            self.last_descriptors = hash;
            self.counter.note(Entry::Descriptors(schema, payload.into()));
        }
    }

    /// Resolves the tracked keys of the message `next`, and of those with its tag that follow it.
    #[cold]
    fn resolve_keys_from(&mut self, node: NodeId, next: &NextField) {
        let first_end = match next.sizes() {
            Some((header, payload)) => (header + payload) as usize,
            None => next.bytes.len(),
        };
        let first = [&next.bytes[next.header.bytes..first_end]];
        let mut messages = MessagesToScan::new(&first, &next.bytes[first_end..], next.header.tag);
        self.resolve_keys(node, next.bytes, next.position, &mut messages);
        let has_scanned_all = messages.end == next.bytes.as_ptr_range().end.addr();
        if next.ends_piece && has_scanned_all {
            self.pass_turn();
        }
    }

    /// Resolves the tracked keys of the `messages` at `node`. They lie in `bytes`, whose first byte
    /// is at the offset `position`.
    pub fn resolve_keys(
        &mut self,
        node: NodeId,
        bytes: &[u8],
        position: u64,
        messages: &mut MessagesToScan,
    ) {
        let paths = &self.counter.paths;
        let Some(tracker) = paths.plan.tracker_of(paths[node].message) else { return };
        // Some keys only label messages for a watcher. Messages that it skips do not need those.
        let omittable = OmittableValues {
            slots: paths.plan.tracked[tracker].wanted.labels,
            // The watcher's limit includes the header, and a group has one at each end.
            bytes: self.counter.watcher.skips_up_to().saturating_sub(2 * wire::MAX_HEADER_BYTES),
        };
        // The watcher drops the old values first, so that the resolver can reuse their memory.
        self.counter.watcher.set_tracked_values(None);
        let room = self.counter.room();
        let lost = self.keys.resolver.resolve(tracker, bytes, position, messages, omittable, room);
        self.counter.watcher.set_tracked_values(Some(self.keys.resolver.tracked_values()));
        if lost > 0 {
            let warning = "there are too many interned names or open slices to keep; a message whose name was \
                           missing after that is counted as (unset)";
            self.counter.paths.tally.findings.warn(warning, lost);
        }
    }

    /// Lets the next piece have its turn at the tracker.
    pub fn pass_turn(&mut self) {
        self.keys.resolver.pass_turn(self.counter.room());
    }

    /// Finds the value of the message `next` in the `split` at `node`, and returns its child node.
    #[inline]
    fn value(&mut self, node: NodeId, split: &Split, next: &NextField) -> Option<NodeId> {
        let Self { counter, keys: Keys { resolver, known }, input, .. } = self;
        let definitions = &*counter.paths.plan.definitions;
        let start = next.position + next.header.bytes as u64;
        let key = key_of(split, definitions, resolver, next.payload(), start);
        let key = key.as_deref();
        if let Some(value) = known.find(node, key) {
            return Some(value);
        }
        let text = counter.paths.plan.value(split, key, *input);
        let has_overflowed = counter.has_overflowed(node, &text);
        let label = if has_overflowed {
            counter.paths.plan.value_when_full(split, &text)
        } else {
            text.clone()
        };
        let value = counter.child(node, &Step::Value(label))?;
        let has_own_row = !has_overflowed && counter.has_own_row(value);
        // Only a split that the user has asked for can become full.
        if has_own_row || !split.is_requested() {
            known.remember(node, key, value);
            return Some(value);
        }
        // The value has overflowed, or the fold has yet to decide whether it gets a row. The fold
        // keeps the sizes of overflow values other than ids, so it is told of this occurrence.
        if !split.holds_ids()
            && let Some((header, payload)) = next.sizes()
        {
            counter.note(Entry::Value { split: node, text, header, payload });
        }
        if !has_overflowed {
            counter.meet_undecided_value();
        }
        Some(value)
    }
}
