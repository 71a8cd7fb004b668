//! What a thread does with a field that is too large for a batch.

use super::fold::{Entry, MAX_DESCRIPTOR_BYTES};
use super::handler::NextField;
use super::splitter::{Batch, MAX_BATCH_BYTES, Splitter};
use super::worker::{Route, Worker, with_observer};
use crate::base::compression::MAX_INFLATED_BYTES;
use crate::base::wire::Header;
use crate::count::dialect::SelfReport;
use crate::count::plan::{Action, ExternalReference, Hook, begins_wrapper};
use crate::count::probe::{ByteRole, Occurrence, Probe, Watcher};
use crate::count::tally::{NodeId, Step};

/// A large packet is inflated only if its compressed field begins within this many bytes. Otherwise
/// that field stays opaque, with a warning.
const WRAPPER_HEAD_BYTES: u64 = MAX_BATCH_BYTES as u64;

/// What `look_into` has found out about a large field.
struct LargeField {
    header: Header,
    offset: u64,
    /// Where it counts. If it is split, that is the node of its value.
    node: NodeId,
    /// The bytes of external data that it refers to, or 0 if its own fields will count them later.
    external: u64,
    is_root: bool,
    /// Whether the tracker has resolved keys for it. If not, it inherits its parent's tracked
    /// values.
    has_own_keys: bool,
}

impl<P: Probe> Worker<'_, '_, P> {
    /// Enters or counts a field of `parent` that is too large for a batch, and returns `None`. But
    /// a compressed field must be inflated whole, so it is returned as a batch of its own instead.
    pub(super) fn large_field<'a>(
        &mut self,
        splitter: &mut Splitter<'a, Route>,
        parent: NodeId,
        header: Header,
    ) -> Option<Batch<'a>> {
        if let Some(batch) = self.take_compressed_packets(splitter, header) {
            return Some(batch);
        }
        if let Some(batch) = self.take_wrapped_bytes_field(splitter, parent, header) {
            return Some(batch);
        }
        if let Some(field) = self.look_into(splitter, parent, header) {
            if self.handler.counter.paths[field.node].action == Action::Skip {
                self.skip_large(splitter, &field);
            } else {
                self.enter_large(splitter, parent, &field);
            }
        }
        None
    }

    /// Peeks at as much of a large field as its rule needs. Returns `None` if it gets no node,
    /// because it lies in a refuted guess or the run has failed.
    fn look_into(
        &mut self,
        splitter: &mut Splitter<Route>,
        parent: NodeId,
        header: Header,
    ) -> Option<LargeField> {
        let offset = splitter.position();
        // A root message comes here as a field with tag 0, and counts at its part.
        let is_root = splitter.open_messages().is_empty();
        let counter = &mut self.handler.counter;
        let field_node =
            if is_root { parent } else { counter.child(parent, &Step::Field(header.tag))? };
        let rule = counter.paths[field_node];
        if rule.holds_self_reports {
            let bytes = splitter.peek_field(header, SelfReport::MAX_BYTES as u64);
            self.handler.note_self_report(field_node, &bytes[header.bytes..]);
        }
        let has_own_keys = rule.hook == Hook::TrackedKeys;
        let mut field =
            LargeField { header, offset, node: field_node, external: 0, is_root, has_own_keys };
        if !rule.needs_whole_payload() {
            return Some(field);
        }

        // One byte past the limit is enough for the fold to see that descriptors are too large.
        let limit =
            if rule.hook == Hook::Descriptors { MAX_DESCRIPTOR_BYTES as u64 + 1 } else { u64::MAX };
        let bytes = splitter.peek_field(header, limit);
        let is_whole = (bytes.len() - header.bytes) as u64 >= header.payload;
        let next_field = NextField { header, bytes, position: offset, ends_piece: false };
        field.node = self.handler.handle(field_node, &next_field)?;
        let is_entered = self.handler.counter.paths[field.node].action != Action::Skip;
        // A large message that is entered gets its external data later, from its fields.
        if is_whole && (rule.external_reference == Some(ExternalReference::Itself) || !is_entered) {
            let is_in_open_message = true;
            field.external =
                self.handler.external_data(field_node, field.node, &next_field, is_in_open_message);
        }
        if field.external > 0 {
            self.handler.counter.note(Entry::Fields { headers: 0, growth: field.external as i64 });
        }
        Some(field)
    }

    /// Opens a message, whose fields then come as later pieces.
    fn enter_large(&mut self, splitter: &mut Splitter<Route>, parent: NodeId, field: &LargeField) {
        let LargeField { header, offset, node, .. } = *field;
        let tracked_values = if field.has_own_keys {
            Some(self.handler.keys.resolver.tracked_values().clone())
        } else {
            splitter.open_messages().last().and_then(|open| open.route.tracked_values.clone())
        };
        let counter = &mut self.handler.counter;
        let route = Route { steps: counter.paths.tally.steps(parent, node), tracked_values };
        let is_guess = counter.paths[node].action == Action::Guess;
        with_observer(counter, self.handler.part, node, false, |observer| {
            splitter.enter(header, route, is_guess, observer)
        });
        counter.note(Entry::Opened { node, offset, header });
        counter.watcher.open(&counter.paths, node, offset + header.bytes as u64);
    }

    /// Moves past a leaf and counts it. If it is damaged or truncated, a later piece counts it as
    /// damage.
    fn skip_large(&mut self, splitter: &mut Splitter<Route>, field: &LargeField) {
        let LargeField { header, offset, node, external, .. } = *field;
        let counter = &mut self.handler.counter;
        let wants_payload = counter.watcher.wants_payload(&counter.paths, node, header.payload);
        let feeds_payload = wants_payload && !header.tag.starts_group();
        let sizes = with_observer(counter, self.handler.part, node, feeds_payload, |observer| {
            splitter.skip(header, observer)
        });
        let Some((headers, payload)) = sizes else { return };
        counter.watcher.pass(node, ByteRole::Leaf, &[]);
        let prefix = header.prefix as u64;
        let position = offset + header.bytes as u64;
        let occurrence =
            Occurrence { node, offset, header: headers, prefix, payload, external, position };
        counter.count_leaf(&occurrence, None);
        if field.is_root {
            counter.watcher.end_record();
        }
        counter.note(Entry::Fields { headers, growth: 0 });
    }

    /// The large field as a batch, if it is a bytes field that is read as a message (as with
    /// `--as`), and begins with a codec's magic number or a Kubernetes envelope.
    fn take_wrapped_bytes_field<'a>(
        &self,
        splitter: &mut Splitter<'a, Route>,
        parent: NodeId,
        header: Header,
    ) -> Option<Batch<'a>> {
        const MAGIC_BYTES: u64 = 16;
        let paths = &self.handler.counter.paths;
        let (field, payload_type) = paths.plan.field(paths[parent].message, header.tag)?;
        let is_given_a_type = payload_type.is_some() && field.message().is_none();
        if !is_given_a_type || header.payload > MAX_INFLATED_BYTES as u64 {
            return None;
        }
        let start = splitter.peek_field(header, MAGIC_BYTES).get(header.bytes..)?;
        if begins_wrapper(start) { splitter.take_field(header) } else { None }
    }

    /// The large field as a batch, if it may be a trace's packet that holds compressed ones.
    fn take_compressed_packets<'a>(
        &self,
        splitter: &mut Splitter<'a, Route>,
        header: Header,
    ) -> Option<Batch<'a>> {
        let compressed_packets =
            self.handler.counter.paths[self.handler.part].compressed_packets()?;
        let is_in_root = splitter.open_messages().len() == 1;
        let is_packet = is_in_root && header.tag == compressed_packets.wrapper;
        if !is_packet || header.payload > MAX_INFLATED_BYTES as u64 {
            return None;
        }
        let start = splitter.peek_field(header, WRAPPER_HEAD_BYTES).get(header.bytes..)?;
        if compressed_packets.begins_in(start) { splitter.take_field(header) } else { None }
    }
}
