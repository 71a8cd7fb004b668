//! The walk of a message in which the user has given a bytes field a type.
//!
//! If such a field is compressed or in a Kubernetes envelope, a copy is made with the bare message
//! as its payload, and that copy is walked. The copy also has new length prefixes for the messages
//! around the field, except for those that are too large for a batch.

use super::batch::BatchWalker;
use super::bytes::Bytes;
use super::fold::Entry;
use super::walker::{FieldRun, FieldTotals, Walker};
use crate::base::wire;
use crate::count::plan::BytesFieldOpener;
use crate::count::probe::{ByteRole, Probe};
use crate::count::tally::Extra;

const OPENED_FIELDS: &str =
    "a bytes field is compressed or in an envelope, and is measured as the message in it";

impl<P: Probe> BatchWalker<'_, '_, '_, P> {
    /// Counts a `run` of fields, with the wrappers taken off any bytes field that has a type.
    #[inline(always)]
    pub(super) fn fields(&mut self, run: FieldRun) -> FieldTotals {
        let paths = &self.handler.counter.paths;
        if paths.plan.may_hold_wrapped(paths[run.parent].message) {
            self.fields_with_wrappers(run)
        } else {
            Walker::walk(self.handler, run)
        }
    }

    #[cold]
    fn fields_with_wrappers(&mut self, run: FieldRun) -> FieldTotals {
        let FieldRun { bytes, range, parent, .. } = run;
        let plan = self.handler.counter.paths.plan;
        let rule = self.handler.counter.paths[parent];
        let mut sums = FieldTotals::default();
        let mut unwalked = range.start;
        let mut at = range.start;
        for field in wire::fields(&bytes.data[range.clone()]) {
            let next = at + field.bytes;
            let mut opener = BytesFieldOpener::new(plan);
            if let Some(message) = rule.message
                && let Some(opened) =
                    opener.field(message, rule.typed_field, &bytes.data[at..next], 0)
            {
                let before = FieldRun { range: unwalked..at, ends_piece: false, ..run };
                sums += Walker::walk(self.handler, before);
                let offset = bytes.offset(at);
                self.count_envelopes(&opener.envelopes, offset);
                let bytes = Bytes::inflated(&opened, offset);
                let copy = FieldRun { bytes, range: 0..opened.len(), parent, ends_piece: false };
                sums += self.within_inflated(|this| Walker::walk(this.handler, copy));
                sums.growth += opened.len() as i64 - field.bytes as i64;
                let findings = &mut self.handler.counter.paths.tally.findings;
                findings.has_opened_fields = true;
                findings.notes.insert(OPENED_FIELDS.into());
                unwalked = next;
            }
            at = next;
        }
        sums += Walker::walk(self.handler, FieldRun { range: unwalked..range.end, ..run });
        sums
    }

    /// Counts the bytes of `envelopes` as the part's framing, as those around root messages are.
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
