//! The fold: all that depends on the order of the input, applied in that order.
//!
//! Threads count in tallies of their own, and write down in a journal whatever they cannot decide
//! alone. The fold replays the journals piece by piece on the tally of the whole run. So it decides
//! as one thread would have, and each node of a thread is mapped to the one into which its counts
//! are merged.

mod descriptors;
mod journal;
mod limits;
mod queue;
mod values;

use std::sync::Arc;

use self::descriptors::Descriptors;
pub use self::descriptors::MAX_DESCRIPTOR_BYTES;
pub use self::journal::{Entry, Journal, MAX_JOURNAL_BYTES, PieceId};
use self::limits::Limits;
pub use self::limits::is_too_deep;
pub use self::queue::{FoldQueue, TallyId};
use self::values::Values;
pub use self::values::{ValueSet, always_has_row};
use super::external::SharedLedger;
use super::resolver::SharedTracker;
use crate::base::error::Result;
use crate::base::interner::Interner;
use crate::base::locking::lock;
use crate::count::dialect::ReportReader;
use crate::count::plan::{Paths, Plan};
use crate::count::probe::{Occurrence, Probe};
use crate::count::tally::{
    DamageCause, DamageSite, InputPosition, NodeId, NodeMapping, OpenMessage, Step, Tally,
    Truncation, Unreadable, Votes,
};
use crate::input::facts::WhyUnread;
use crate::input::{InputEnd, Omissions};

pub struct Fold<'p, P> {
    paths: Paths<'p>,
    probe: P,
    limits: Limits,
    values: Values,
    /// Interns the text of split values. Nested splits repeat them, and keeping a thread's own copy
    /// would keep a page of that thread's heap from being freed.
    texts: Interner<str>,
    descriptors: Descriptors,
    /// The number of inputs that have ended or been skipped.
    input: usize,
    /// The part that the current input lies in.
    part: NodeId,
    /// What inflating and external data have added to the size of the current input.
    growth: i64,
    /// The tracker of the current input, and the number of nodes when that input began. Later nodes
    /// may be ids that the tracker can name.
    tracker: Option<(Arc<SharedTracker>, usize)>,
    ledger: Option<SharedLedger>,
    report_reader: Option<Box<dyn ReportReader>>,
    /// The messages of the current input that are too large for a batch and still open. Until a
    /// message closes, its `payload` holds only what inflating and external data have added.
    open: Vec<OpenMessage>,
    /// Where the current input was truncated. It is held until `Entry::Ended`, which may add the
    /// decoder's error as the cause.
    truncation: Option<Truncation>,
}

/// What the fold has decided about a node of a thread.
pub enum NodeOutcome {
    /// The node counts at the same path.
    Kept,
    /// The node is a value that came after its split was full. The set is the values with rows.
    Overflowed(ValueSet),
    /// The node lies in a refuted guess, or in a window of time whose fields are left out.
    Dropped,
}

impl<'p, P: Probe> Fold<'p, P> {
    pub fn new(plan: &'p Plan, probe: P) -> Self {
        Self {
            paths: Paths::new(plan, Tally::default()),
            probe,
            limits: Limits::new(),
            values: Values::default(),
            texts: Interner::new(),
            descriptors: Descriptors::default(),
            input: 0,
            part: NodeId::ROOT,
            growth: 0,
            tracker: None,
            ledger: None,
            report_reader: None,
            open: Vec::new(),
            truncation: None,
        }
    }

    /// The index of the current input among the findings, which leave out the skipped ones.
    fn current_input(&self) -> usize {
        self.paths.tally.findings.inputs.len().saturating_sub(1)
    }

    fn count_messages(&mut self, messages: u64) {
        if let Some(input) = self.paths.tally.findings.inputs.last_mut() {
            input.messages += messages;
        }
    }

    pub fn finish(self) -> (Tally, P) {
        let mut tally = self.paths.tally;
        self.values.finish(&mut tally.findings);
        if let Some(warning) = self.limits.warning() {
            tally.findings.warn(warning, 1);
        }
        (tally, self.probe)
    }

    pub fn watcher(&self) -> P::Watcher {
        self.probe.watcher()
    }

    pub fn node_count(&self) -> usize {
        self.paths.tally.node_count()
    }

    pub fn is_refuted(&self, guess: NodeId) -> bool {
        self.paths.tally[guess].votes.is_refuted
    }

    /// What becomes of a thread's node that was reached by `step`, and counts at `target` here.
    pub fn outcome_of(&self, step: &Step, target: Option<NodeId>) -> NodeOutcome {
        match target.map(|id| &self.paths.tally[id]) {
            None => NodeOutcome::Dropped,
            Some(node) if node.step == *step => NodeOutcome::Kept,
            Some(node) => NodeOutcome::Overflowed(self.values.with_rows(node.parent)),
        }
    }

    /// Applies the next entry. `mapping` is that of the tally whose journal it is from.
    fn apply(&mut self, mapping: &mut NodeMapping, entry: Entry<P>) -> Result<()> {
        let findings = &mut self.paths.tally.findings;
        match entry {
            Entry::Path { parent, step } => {
                let target = match mapping.of(parent) {
                    Some(placed_parent) => self.child(placed_parent, step)?,
                    None => None,
                };
                mapping.push(parent, target);
            }
            Entry::Refuted(guess) => {
                if let Some(guess) = mapping.of(guess) {
                    self.limits.refute(&mut self.paths, guess);
                }
            }
            Entry::Value { split, text, header, payload } => {
                if let Some(split) = mapping.of(split) {
                    self.values.count(split, text, header, payload);
                }
            }
            Entry::Damage { message_node, rest } => {
                self.list_damage(mapping.nearest_counted(message_node), &rest)
            }
            Entry::Descriptors(schema, carrier) => self.descriptors.add(schema, &carrier, findings),
            Entry::SelfReport(payload) => {
                if let Some(reader) = &mut self.report_reader {
                    reader.take(&payload);
                }
            }
            Entry::Watched(seen) => self.probe.add(&self.paths, mapping, seen),
            Entry::Began { part, framer, facts, wrappers, tracker, ledger } => {
                self.ledger = ledger;
                findings.add_input(*facts, &wrappers);
                self.part = mapping.nearest_counted(part);
                self.report_reader =
                    self.paths[self.part].self_report().map(|report| (report.reader)());
                self.growth = 0;
                self.tracker = tracker.map(|tracker| (tracker, self.paths.tally.node_count()));
                self.probe.begin_input(framer, &wrappers);
            }
            Entry::Opened { node, offset, header } => {
                let node = mapping.of(node);
                if let Some(node) = node {
                    self.probe.open(&self.paths, node);
                }
                if self.open.is_empty() {
                    self.count_messages(1);
                }
                self.open.push(OpenMessage::new(node, offset, header));
            }
            Entry::Records { messages, growth } => {
                self.count_messages(messages);
                self.growth = self.growth.wrapping_add(growth);
            }
            Entry::Skipped => self.input += 1,
            Entry::Failed(error) => return Err(error),
            Entry::Fields { headers, growth } => {
                self.growth = self.growth.wrapping_add(growth);
                if let Some(open) = self.open.last_mut() {
                    open.child_headers += headers;
                    open.payload = open.payload.wrapping_add_signed(growth);
                }
            }
            Entry::Closed { end, end_tag, is_text } => self.close(end, end_tag, is_text),
            Entry::Truncated { end, tail } => self.note_truncation(end, tail),
            Entry::Ended { end, ending } => self.end_input(end, ending?),
            Entry::Retired { tally, watcher } => {
                self.paths.tally.merge(*tally, std::mem::take(mapping));
                self.probe.retire(*watcher);
            }
        }
        Ok(())
    }

    /// The node of the merged tally at which a child of `parent` counts, or `None` if it is
    /// dropped. A value that comes after its split is full counts under another value, usually
    /// `(other)`.
    fn child(&mut self, parent: NodeId, step: Step) -> Result<Option<NodeId>> {
        if let Some(known) = self.paths.tally.find(parent, &step) {
            return Ok(Some(known));
        }
        let Step::Value(value) = &step else {
            return self.limits.add(&mut self.paths, parent, step);
        };
        if let Some(split) = self.paths.split_at(parent)
            && let Some(most) = split.most_values()
            && !self.values.give_row(parent, value, most)
        {
            let counts_as = self.paths.plan.value_when_full(split, value);
            if counts_as != *value {
                return self.child(parent, Step::Value(counts_as));
            }
        }
        let step = Step::Value(self.texts.of(&**value));
        self.limits.add(&mut self.paths, parent, step)
    }

    fn list_damage(&mut self, message_node: NodeId, rest: &Unreadable) {
        let position = InputPosition { input: self.current_input(), offset: rest.offset };
        let reason = rest.cause.explain();
        let damage = DamageSite { position, line: None, message_node, bytes: rest.bytes, reason };
        self.paths.tally.findings.list_damage(damage);
    }

    /// Takes the innermost open message off the stack, and shows it to the probe.
    fn pop(&mut self, end: u64, end_tag: u64, is_truncated: bool) -> Option<OpenMessage> {
        let mut message = self.open.pop()?;
        // So far `payload` is only the growth, by which the parent message grows too.
        if let Some(parent) = self.open.last_mut() {
            parent.payload = parent.payload.wrapping_add(message.payload);
        }
        message.payload = message.payload.wrapping_add(end - message.offset - message.header);
        message.header += end_tag;
        if let OpenMessage { node: Some(node), offset, header, prefix, payload, .. } = message {
            let occurrence =
                Occurrence { node, offset, header, prefix, payload, external: 0, position: 0 };
            self.probe.close(&self.paths, &occurrence, is_truncated);
        }
        Some(message)
    }

    fn close(&mut self, end: u64, end_tag: u64, is_text: bool) {
        let Some(message) = self.pop(end, end_tag, false) else { return };
        if let Some(parent) = self.open.last_mut() {
            parent.child_headers += message.header;
        }
        if let Some(node) = message.node {
            self.paths.vote(node, Votes::parsed(!is_text));
            self.paths.tally.count(node, message.header, message.payload, 1);
            self.paths.tally.count_child_headers(node, message.child_headers, 1);
        }
    }

    fn note_truncation(&mut self, end: u64, tail: Unreadable) {
        let mut messages: Vec<_> = std::iter::from_fn(|| self.pop(end, 0, true)).collect();
        messages.reverse();
        self.truncation = Some(Truncation {
            input: self.current_input(),
            part: self.part,
            messages,
            tail,
            decoding_fault: None,
        });
    }

    /// Names the split values that were counted by id in the input that has just ended.
    fn name_ids(&mut self) {
        let Some((shared, earlier_nodes)) = self.tracker.take() else { return };
        for id in self.paths.tally.ids_from(earlier_nodes) {
            if let Step::Value(value) = &self.paths.tally[id].step
                && let Some(split) = self.paths.split_at(self.paths.tally[id].parent)
                && let Some(name) = split.name_of_id(value, &shared.trackers)
            {
                self.paths.tally.findings.id_names.insert(id, name);
            }
        }
    }

    /// For an input in JSON or text format: notes the unknown names and the damage, which could not
    /// be turned into binary.
    fn add_omissions(&mut self, omissions: Omissions) {
        let input = self.current_input();
        let findings = &mut self.paths.tally.findings;
        findings.inputs[input].unknown_names = omissions.unknown_names;
        findings.inputs[input].damaged_text_bytes = omissions.damaged_bytes;
        findings.damage_count += omissions.damage_count;
        for damage in omissions.damage {
            findings.list_damage(DamageSite {
                position: InputPosition { input, offset: damage.offset },
                line: Some(damage.line),
                message_node: self.part,
                bytes: 0,
                reason: damage.reason,
            });
        }
    }

    fn end_input(&mut self, end: u64, ending: InputEnd) {
        let findings = &mut self.paths.tally.findings;
        let Some(facts) = findings.inputs.last_mut() else { return };
        facts.input_bytes = ending.stored_bytes;
        facts.total_bytes = end.wrapping_add_signed(self.growth);
        facts.recording = self.report_reader.take().map(|reader| reader.finish().into());
        if ending.decoding_fault.as_ref().is_some_and(|fault| fault.hides_the_rest) {
            facts.why_unread = Some(WhyUnread::Codec);
        }
        let trackers = self.tracker.iter().flat_map(|(shared, _)| &shared.trackers);
        let warnings = Vec::from_iter(
            trackers.flat_map(|tracker| tracker.finish(facts.recording.as_deref_mut())),
        );
        if ending.has_grown {
            let name = &facts.path;
            let bytes = ending.stored_bytes;
            let warning =
                format!("{name} grew while it was read; its first {bytes} bytes are counted");
            findings.warn(warning, 1);
        }
        for warning in warnings {
            findings.warn(warning, 1);
        }
        self.add_omissions(*ending.omissions);
        let findings = &mut self.paths.tally.findings;
        match (self.truncation.take(), ending.decoding_fault.map(|fault| fault.text)) {
            (Some(truncation), decoding_fault) => {
                findings.truncations.push(Truncation { decoding_fault, ..truncation })
            }
            (None, Some(fault)) => {
                findings.damage_count += 1;
                self.list_damage(
                    self.part,
                    &Unreadable { offset: end, bytes: 0, cause: DamageCause::Other(fault) },
                );
            }
            (None, None) => {}
        }
        if let Some(ledger) = self.ledger.take() {
            let ledger = std::mem::take(&mut *lock(&ledger));
            ledger.finish(&mut self.paths.tally.findings, self.paths.plan.options.external);
        }
        self.name_ids();
        self.probe.end_input();
        self.input += 1;
    }
}
