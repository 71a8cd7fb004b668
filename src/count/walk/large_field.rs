//! What a thread does with a field that is too large for a batch.

use super::fold::{Entry, MAX_DESCRIPTOR_BYTES};
use super::handler::NextField;
use super::splitter::{Batch, MAX_BATCH_BYTES, Splitter};
use super::worker::{Route, Worker, with_observer};
use crate::base::compression::MAX_INFLATED_BYTES;
use crate::base::wire::Header;
use crate::count::dialect::SelfReport;
use crate::count::plan::{Action, Hook, Refers, begins_wrapper};
use crate::count::probe::{ByteRole, Occurrence, Probe, Watcher};
use crate::count::tally::{NodeId, Step};

/// A large field is a wrapper only if its compressed field begins this early. Otherwise that field
/// stays opaque, with a warning.
const WRAPPER_HEAD_BYTES: u64 = MAX_BATCH_BYTES as u64;

impl<P: Probe> Worker<'_, '_, P> {
    /// Enters or counts a field that is too large for a batch. A wrapper can be inflated only whole,
    /// so it is returned as a batch of its own.
    pub(super) fn large_field<'a>(
        &mut self,
        splitter: &mut Splitter<'a, Route>,
        parent: NodeId,
        header: Header,
    ) -> Option<Batch<'a>> {
        let offset = splitter.position();
        let is_root = splitter.open_messages().is_empty();
        if let Some(batch) = self.take_wrapper(splitter, header) {
            return Some(batch);
        }
        if let Some(batch) = self.take_wrapped_message(splitter, parent, header) {
            return Some(batch);
        }
        let counter = &mut self.handler.counter;
        let field =
            if is_root { parent } else { counter.child(parent, &Step::Field(header.tag))? };
        let inherited = splitter.open_messages().last().and_then(|open| open.route.answers.clone());
        let rule = counter.paths[field];
        let position = offset + header.bytes as u64;
        let most =
            if rule.hook == Hook::Descriptors { MAX_DESCRIPTOR_BYTES as u64 + 1 } else { u64::MAX };
        let mut node = field;
        let mut external = 0;
        if rule.holds_self_reports {
            let bytes = splitter.peek_field(header, SelfReport::MAX_BYTES as u64, |_| false);
            self.handler.note_self_report(field, &bytes[header.bytes..]);
        }
        if rule.looks_ahead() {
            let bytes = splitter.peek_field(header, most, |_| false);
            let is_whole = (bytes.len() - header.bytes) as u64 >= header.payload;
            let next_field = NextField { header, bytes, position: offset, ends_piece: false };
            node = self.handler.handle(field, &next_field)?;
            let is_entered = self.handler.counter.paths[node].action != Action::Skip;
            if is_whole && (rule.refers == Some(Refers::Itself) || !is_entered) {
                external = self.handler.external_data(field, node, &next_field, true);
            }
        }
        if external > 0 {
            self.handler.counter.note(Entry::Fields { headers: 0, growth: external as i64 });
        }
        let counter = &mut self.handler.counter;
        let action = counter.paths[node].action;
        if action != Action::Skip {
            let answers = if rule.hook == Hook::TrackedKeys {
                Some(self.handler.keys.resolver.answers().clone())
            } else {
                inherited
            };
            let route = Route { steps: counter.paths.tally.steps(parent, node), answers };
            let is_guess = action == Action::Guess;
            with_observer(counter, self.handler.part, node, false, |observer| {
                splitter.enter(header, route, is_guess, observer)
            });
            counter.note(Entry::Opened { node, offset, header });
            counter.watcher.open(&counter.paths, node, position);
            return None;
        }
        let wants_payload = counter.watcher.wants_payload(&counter.paths, node, header.payload);
        let feeds = wants_payload && !header.tag.starts_group();
        let (headers, payload) =
            with_observer(counter, self.handler.part, node, feeds, |observer| {
                splitter.skip(header, observer)
            })?;
        counter.watcher.pass(node, ByteRole::Leaf, &[]);
        let prefix = header.prefix as u64;
        counter.count_leaf(
            &Occurrence { node, offset, header: headers, prefix, payload, external, position },
            None,
        );
        if is_root {
            counter.watcher.end_record();
        }
        counter.note(Entry::Fields { headers, growth: 0 });
        None
    }

    /// The large field of `parent` that has `header` as a batch, if it holds a wrapped message.
    fn take_wrapped_message<'a>(
        &self,
        splitter: &mut Splitter<'a, Route>,
        parent: NodeId,
        header: Header,
    ) -> Option<Batch<'a>> {
        const MAGIC_BYTES: u64 = 16;
        let paths = &self.handler.counter.paths;
        let (field, inner) = paths.plan.field(paths[parent].message, header.tag)?;
        let is_wrapped = inner.is_some()
            && field.message().is_none()
            && header.payload <= MAX_INFLATED_BYTES as u64
            && begins_wrapper(
                splitter.peek_field(header, MAGIC_BYTES, |_| false).get(header.bytes..)?,
            );
        if is_wrapped { splitter.take_field(header) } else { None }
    }

    /// The large field that has `header` as a batch, if it may be a wrapper that can be inflated.
    fn take_wrapper<'a>(
        &self,
        splitter: &mut Splitter<'a, Route>,
        header: Header,
    ) -> Option<Batch<'a>> {
        let unwrapping = self.handler.counter.paths[self.handler.part].unwrapping()?;
        let is_wrapper =
            |bytes: &[u8]| unwrapping.begins_in(bytes.get(header.bytes..).unwrap_or_default());
        let may_inflate = splitter.open_messages().len() == 1
            && header.tag == unwrapping.wrapper
            && header.payload <= MAX_INFLATED_BYTES as u64
            && is_wrapper(splitter.peek_field(header, WRAPPER_HEAD_BYTES, is_wrapper));
        if may_inflate { splitter.take_field(header) } else { None }
    }
}
