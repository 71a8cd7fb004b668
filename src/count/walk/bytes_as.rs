//! The walk of a message in which the user has given a bytes field a type. If such a field is
//! compressed or in an envelope, the message in it is walked in its place. The lengths around the
//! field grow with it, except those of messages that are too large for a batch.

use std::ops::Range;

use super::batch::BatchWalker;
use super::bytes::Bytes;
use super::fold::Entry;
use super::walker::{Sums, Walker};
use crate::base::wire;
use crate::count::plan::BytesFieldOpener;
use crate::count::probe::{ByteRole, Probe};
use crate::count::tally::{Extra, NodeId};

const OPENED_FIELDS: &str =
    "a bytes field is compressed or in an envelope, and is measured as the message in it";

impl<P: Probe> BatchWalker<'_, '_, '_, P> {
    /// Counts the fields in `range` as children of `node`, each as it is with its wrappers off.
    #[inline(always)]
    pub(super) fn fields(
        &mut self,
        bytes: Bytes,
        range: Range<usize>,
        node: NodeId,
        ends_piece: bool,
    ) -> Sums {
        let paths = &self.handler.counter.paths;
        if paths.plan.may_hold_wrapped(paths[node].message) {
            self.fields_with_wrappers(bytes, range, node, ends_piece)
        } else {
            Walker::walk(self.handler, bytes, range, node, ends_piece)
        }
    }

    #[cold]
    fn fields_with_wrappers(
        &mut self,
        bytes: Bytes,
        range: Range<usize>,
        node: NodeId,
        ends_piece: bool,
    ) -> Sums {
        let plan = self.handler.counter.paths.plan;
        let rule = self.handler.counter.paths[node];
        let mut sums = Sums::default();
        let mut unwalked = range.start;
        let mut at = range.start;
        for field in wire::fields(&bytes.data[range.clone()]) {
            let next = at + field.bytes;
            let mut opener = BytesFieldOpener::new(plan);
            if let Some(opened) = rule
                .message
                .and_then(|id| opener.field(id, rule.typed_field, &bytes.data[at..next], 0))
            {
                sums += Walker::walk(self.handler, bytes, unwalked..at, node, false);
                let offset = bytes.offset(at);
                self.count_envelopes(&opener.envelopes, offset);
                let all = Bytes::inflated(&opened, offset);
                sums += self.within_inflated(|this| {
                    Walker::walk(this.handler, all, 0..opened.len(), node, false)
                });
                sums.growth += opened.len() as i64 - field.bytes as i64;
                let findings = &mut self.handler.counter.paths.tally.findings;
                findings.has_opened_fields = true;
                findings.notes.insert(OPENED_FIELDS.into());
                unwalked = next;
            }
            at = next;
        }
        sums += Walker::walk(self.handler, bytes, unwalked..range.end, node, ends_piece);
        sums
    }

    /// Envelopes are the framing of the whole input, as they are around root messages.
    fn count_envelopes(&mut self, envelopes: &[u8], offset: u64) {
        if !envelopes.is_empty() {
            let part = self.handler.part;
            let counter = &mut self.handler.counter;
            counter.count_extra(part, Extra::Framing, offset, envelopes.len() as u64);
            counter.pass_extra(part, Extra::Framing, ByteRole::Leaf, envelopes);
            counter.note(Entry::Records { messages: 0, growth: envelopes.len() as i64 });
        }
    }
}
