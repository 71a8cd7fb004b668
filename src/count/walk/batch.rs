//! The walk of one batch: its records, its root messages, and what is compressed in them.
//!
//! Bytes are often handled twice here: a call such as `count_extra` counts them, and one such as
//! `pass_extra` shows them to a watcher that needs every byte.

use std::ops::Range;

use super::bytes::Bytes;
use super::counter::Counter;
use super::fast_path::Matches;
use super::fold::Entry;
use super::handler::{Handler, NextField};
use super::splitter::Batch;
use super::walker::{FieldRun, FieldTotals};
use crate::base::compression::{Codec, InflateError};
use crate::base::wire::{self, Header, Tag};
use crate::count::dialect::{CompressedPackets, MessagesToScan};
use crate::count::plan::Hook;
use crate::count::probe::{ByteRole, Occurrence, Probe, TextLine, Watcher};
use crate::count::tally::{DamageCause, Extra, NodeId, Unreadable};
use crate::input::dump::{Line, Notation};
use crate::input::framing::{Body, Framer, LineSource, Record, TextPosition};

/// A buffer that has grown past this is not kept for the next compressed field.
const KEPT_INFLATED_BYTES: usize = 8 << 20;

pub struct BatchWalker<'w, 'f, 'p, P: Probe> {
    pub handler: &'w mut Handler<'f, 'p, P>,
    /// A buffer to inflate into, which is kept from batch to batch.
    pub inflate_buffer: &'w mut Vec<u8>,
    /// The number of root messages in the batch's records so far.
    pub messages: u64,
    /// The bytes that those records count as, after inflating.
    pub counted_bytes: u64,
    /// The index of the next line, if the records are lines.
    pub next_line: u64,
}

impl<P: Probe> BatchWalker<'_, '_, '_, P> {
    /// `message` is the node of the open message, or the part for a batch of records.
    pub fn walk(&mut self, batch: &Batch, message: NodeId) {
        let bytes = Bytes::at(&batch.bytes, batch.offset);
        if let Some(framer) = batch.records {
            self.next_line = batch.first_record;
            self.handler.use_default_part();
            self.records(bytes, framer);
            let growth = self.counted_bytes.wrapping_sub(bytes.data.len() as u64) as i64;
            return self.handler.counter.note(Entry::Records { messages: self.messages, growth });
        }
        let run = FieldRun { bytes, range: 0..bytes.data.len(), parent: message, ends_piece: true };
        let is_root = self.handler.counter.paths[message].depth == 0;
        let sums = if is_root { self.root_fields(run, batch.is_dense) } else { self.fields(run) };
        self.handler.counter.note(Entry::Fields { headers: sums.headers, growth: sums.growth });
    }

    /// Counts the fields of a claim that have matched a shape, and walks the gaps between them.
    pub fn walk_matched(&mut self, batch: &Batch, message: NodeId, matches: &Matches) {
        let bytes = Bytes::at(&batch.bytes, batch.offset);
        self.handler.counter.fast_path.count_matches(matches);
        let is_root = self.handler.counter.paths[message].depth == 0;
        let mut sums = FieldTotals { headers: matches.headers, growth: 0 };
        let is_dense = false;
        for range in matches.gaps.iter().cloned() {
            let gap = FieldRun { bytes, range, parent: message, ends_piece: false };
            sums += if is_root { self.root_fields(gap, is_dense) } else { self.fields(gap) };
        }
        self.handler.counter.note(Entry::Fields { headers: sums.headers, growth: sums.growth });
    }

    /// If root messages have tracked keys, this has the tracker scan all the records in one turn.
    /// If any record is not a plain message, it does nothing, and each is scanned when it is
    /// walked.
    fn resolve_keys_of_records(&mut self, bytes: Bytes, framer: Framer) {
        let part = self.handler.part;
        let records = || framer.whole_records(bytes.data, true);
        if self.handler.counter.paths[part].hook != Hook::TrackedKeys
            || records().any(|(_, record)| record.body != Body::Message)
        {
            return;
        }
        let bodies = Vec::from_iter(records().map(|(at, record)| &bytes.data[record.body_at(at)]));
        // Only the listed bodies are scanned. No fields follow them, so the tag is unused.
        let nothing_more = &bytes.data[bytes.data.len()..];
        let mut messages = MessagesToScan::new(&bodies, nothing_more, Tag(0));
        self.handler.resolve_keys(part, bytes.data, bytes.position(0), &mut messages);
        // Inflated records come from one line of the piece, and later lines still need its turn.
        if !bytes.is_inflated() {
            self.handler.pass_turn();
        }
    }

    /// Counts the records in `bytes`: by their shapes where it can, and the others one by one.
    fn records(&mut self, bytes: Bytes, framer: Framer) {
        self.resolve_keys_of_records(bytes, framer);
        let part = self.handler.part;
        let paths = &self.handler.counter.paths;
        // Shapes cannot be used with a watcher, which must see each record. Nor can they where a
        // wrapper or external data may make a record count as more than its bytes.
        let may_use_shapes = !P::Watcher::IS_ACTIVE
            && paths[part].compressed_packets().is_none()
            && !paths.plan.may_hold_wrapped(paths[part].message)
            && self.handler.ledger.is_none();
        let mut at = 0;
        loop {
            if may_use_shapes {
                let Handler { counter: Counter { fast_path, paths, .. }, keys, .. } = self.handler;
                let run = fast_path.count_records(paths, keys, part, framer, bytes, at);
                self.messages += run.count;
                self.counted_bytes += (run.end - at) as u64;
                at = run.end;
            }
            let Some((_, record)) = framer.whole_records(&bytes.data[at..], true).next() else {
                break;
            };
            self.record(framer, bytes, at, record);
            at += record.bytes() as usize;
        }
    }

    fn record(&mut self, framer: Framer, bytes: Bytes, at: usize, record: Record) {
        if let Some(hash) = record.type_hash {
            self.handler.use_part_of_header(hash, || framer.type_hint(&record, &bytes.data[at..]));
        }
        let body = record.body_at(at);
        let offset = bytes.offset(at);
        let framing = record.bytes() - if record.body == Body::Framing { 0 } else { record.length };
        self.handler.counter.count_extra(self.handler.part, Extra::Framing, offset, framing);
        self.counted_bytes += framing;
        let prefix = at..body.start;
        let suffix = body.end..body.end + record.suffix as usize;
        self.pass_framing(ByteRole::Prefix, &bytes.data[prefix]);
        match record.body {
            Body::Message => self.root_message(bytes, body),
            Body::Framing => self.pass_framing(ByteRole::Leaf, &bytes.data[body]),
            Body::CompressedMessage => self.compressed_message(framer, &bytes.data[body], offset),
            Body::Line => self.line(framer, &bytes.data[body], offset),
        }
        if matches!(record.body, Body::Message | Body::CompressedMessage)
            || record.is_tombstone(framer.framing())
        {
            self.handler.counter.watcher.end_record();
        }
        self.pass_framing(ByteRole::Suffix, &bytes.data[suffix]);
        self.handler.use_default_part();
    }

    #[inline]
    fn pass_framing(&mut self, role: ByteRole, bytes: &[u8]) {
        self.handler.counter.pass_extra(self.handler.part, Extra::Framing, role, bytes);
    }

    /// Counts the whole `body` of the record at `offset` as damage.
    fn damaged_record(&mut self, body: &[u8], offset: u64, cause: String) {
        let rest =
            Unreadable { offset, bytes: body.len() as u64, cause: DamageCause::Other(cause) };
        self.handler.counter.pass_extra(self.handler.part, Extra::Damaged, ByteRole::Leaf, body);
        self.counted_bytes += rest.bytes;
        self.handler.counter.count_damage(self.handler.part, rest);
    }

    /// Walks what a `line` of base64 or hex stands for. Everything in it has the line's offset.
    fn line(&mut self, framer: Framer, mut line: &[u8], mut offset: u64) {
        let index = self.next_line;
        self.next_line += 1;
        let mut number = None;
        match framer.line_source {
            LineSource::Input => number = Some(index + 1),
            LineSource::WrappedRows => {}
            LineSource::MessageList => offset = index,
            LineSource::Transcoder => {
                let Some((text_position, rest)) = TextPosition::split_off(line) else { return };
                number = Some(text_position.number);
                offset = text_position.offset;
                line = rest;
                // The full name of the line's type may come next, and then a space.
                if let Some(end) = memchr::memchr(b' ', line) {
                    self.handler.use_part_of_type(&line[..end]);
                    line = &line[end + 1..];
                }
            }
        }
        let Some(notation) = framer.notation else { return };
        let Some(Line { id, digits }) = notation.split_line(line) else {
            return self.handler.counter.watcher.end_record();
        };
        let id = id.filter(|id| !id.is_empty());
        self.handler.counter.watcher.set_line(Some(TextLine { number, id }));
        self.decode_and_walk(notation, digits, offset, number);
        self.handler.counter.watcher.set_line(None);
    }

    /// Decodes the base64 or hex `digits` of the line at `offset`, and walks the result. `number`
    /// is the line number, for errors.
    fn decode_and_walk(
        &mut self,
        notation: &Notation,
        digits: &[u8],
        offset: u64,
        number: Option<u64>,
    ) {
        let mut decoded = std::mem::take(self.inflate_buffer);
        decoded.clear();
        match notation.decode_line(digits, &mut decoded) {
            Ok(()) => self.within_inflated(|this| {
                let bytes = Bytes::inflated(&decoded, offset);
                this.pass_framing(ByteRole::LineStart, &[]);
                if decoded.is_empty() {
                    this.root_message(bytes, 0..0);
                    this.handler.counter.watcher.end_record();
                } else {
                    this.records(bytes, Framer::within_line(&decoded, true));
                }
                this.pass_framing(ByteRole::LineEnd, &[]);
            }),
            Err(fault) => {
                let which = number.map_or("a line".into(), |number| format!("line {number}"));
                let cause = format!("{which} is not {}: {fault}", notation.name);
                self.damaged_record(digits, offset, cause);
                self.handler.counter.watcher.end_record();
            }
        }
        self.recycle_buffer(decoded);
    }

    fn root_message(&mut self, bytes: Bytes, range: Range<usize>) {
        let Handler { counter, record_parts, part, .. } = &mut *self.handler;
        if *part == record_parts.default_part {
            record_parts.refuse_other_type(counter, &bytes.data[range.clone()]);
        }
        let offset = bytes.offset(range.start);
        let length = range.len() as u64;
        // The handler takes a root message as a field that has tag 0 and no header.
        let header = Header { tag: Tag(0), bytes: 0, prefix: 0, payload: length };
        let position = bytes.position(range.start);
        let next_field =
            NextField { header, bytes: &bytes.data[range.clone()], position, ends_piece: false };
        let Some(root) = self.handler.handle(self.handler.part, &next_field) else { return };
        let counter = &mut self.handler.counter;
        counter.watcher.pass(root, ByteRole::Begin, &[]);
        counter.watcher.enter(&counter.paths, &Occurrence::bare(root, offset, length));
        let is_dense = true;
        let run = FieldRun { bytes, range, parent: root, ends_piece: false };
        let sums = self.root_fields(run, is_dense);
        let payload = length.wrapping_add_signed(sums.growth) + self.handler.end_open_message(root);
        self.messages += 1;
        self.counted_bytes += payload;
        let counter = &mut self.handler.counter;
        counter.paths.tally.count(root, 0, payload, 1);
        counter.paths.tally.count_child_headers(root, sums.headers, 1);
        let occurrence = Occurrence { position, ..Occurrence::bare(root, offset, payload) };
        counter.watcher.leave(&counter.paths, &occurrence);
        counter.watcher.pass(root, ByteRole::End, &[]);
    }

    fn compressed_message(&mut self, framer: Framer, compressed: &[u8], offset: u64) {
        let mut inflated = std::mem::take(self.inflate_buffer);
        inflated.clear();
        let outcome = match compressed {
            [] => Ok(None),
            _ => Codec::inflate_record(compressed, &mut inflated).map(Some),
        };
        match outcome {
            Ok(codec) => self.within_inflated(|this| {
                if let Some(codec) = codec
                    && this.handler.counter.watcher.reads_all()
                {
                    this.pass_framing(ByteRole::Inflated(codec.id()), &[]);
                }
                this.root_message(Bytes::inflated(&inflated, offset), 0..inflated.len());
            }),
            Err(cause @ InflateError::Corrupt(_)) => {
                let cause = format!("{} is corrupt: {cause}", framer.compressed_record());
                self.damaged_record(compressed, offset, cause);
            }
            Err(cause) => {
                let Handler { counter, part, .. } = self.handler;
                counter.pass_extra(*part, Extra::Compressed, ByteRole::Leaf, compressed);
                self.opaque_message(framer, offset, compressed.len() as u64, &cause);
            }
        }
        self.recycle_buffer(inflated);
    }

    /// Counts a compressed record that cannot be inflated, and warns of the `cause`.
    pub fn opaque_message(
        &mut self,
        framer: Framer,
        offset: u64,
        bytes: u64,
        cause: &InflateError,
    ) {
        let counter = &mut self.handler.counter;
        let warning = format!("{} stays opaque: {cause}", framer.compressed_record());
        counter.paths.tally.findings.warn(warning, 1);
        counter.count_extra(self.handler.part, Extra::Compressed, offset, bytes);
        self.counted_bytes += bytes;
    }

    /// Walks fields of a root message. A packet that holds compressed ones, which is called a
    /// wrapper, counts as framing, and the packets in it are walked in its place.
    ///
    /// If the run `is_dense`, its bytes are first searched for a sign of a wrapper. That is quicker
    /// than looking into many small fields, but slower than looking into a few large ones.
    #[inline(always)]
    fn root_fields(&mut self, run: FieldRun, is_dense: bool) -> FieldTotals {
        let FieldRun { bytes, range, parent: root, .. } = run;
        let counter = &self.handler.counter;
        let data = &bytes.data[range.clone()];
        let mut sums = FieldTotals::default();
        let mut unwalked = range.start;
        if let Some(compressed_packets) = counter.paths[root].compressed_packets()
            && (!is_dense || compressed_packets.may_be_in(data, counter.fast_path.vectors()))
        {
            let mut at = range.start;
            let mut inflated = std::mem::take(self.inflate_buffer);
            for field in wire::fields(data) {
                let next = at + field.bytes;
                if self.handler.counter.has_stopped() {
                    break;
                }
                if let Some(compressed_bytes) = compressed_packets.inflate(&field, &mut inflated) {
                    sums += self.fields(FieldRun { range: unwalked..at, ends_piece: false, ..run });
                    let offset = bytes.offset(at);
                    let framing = (field.bytes - compressed_bytes) as u64;
                    self.handler.counter.count_extra(root, Extra::Framing, offset, framing);
                    self.pass_wrapper(compressed_packets, root, &bytes.data[at..next]);
                    let bytes = Bytes::inflated(&inflated, offset);
                    let ends_piece = run.ends_piece && next == range.end;
                    let packets = FieldRun { bytes, range: 0..inflated.len(), ends_piece, ..run };
                    sums += self.within_inflated(|this| this.fields(packets));
                    let counter = &mut self.handler.counter;
                    counter.pass_extra(root, Extra::Framing, ByteRole::WrapperEnd, &[]);
                    sums.growth += inflated.len() as i64 - compressed_bytes as i64;
                    unwalked = next;
                }
                at = next;
            }
            self.recycle_buffer(inflated);
        }
        sums += self.fields(FieldRun { range: unwalked..range.end, ..run });
        sums
    }

    /// Shows a `wrapper`, without its compressed payloads, to a watcher that needs every byte.
    fn pass_wrapper(
        &mut self,
        compressed_packets: &CompressedPackets,
        root: NodeId,
        wrapper: &[u8],
    ) {
        let counter = &mut self.handler.counter;
        if counter.watcher.reads_all() {
            let (framing, codec) = compressed_packets.framing_of(wrapper);
            if let Some(codec) = codec {
                counter.pass_extra(root, Extra::Framing, ByteRole::Inflated(codec.id()), &[]);
            }
            counter.pass_extra(root, Extra::Framing, ByteRole::Wrapper, &framing);
        }
    }

    /// Runs a `walk` of inflated bytes. Their positions overlap those of the bytes around them, so
    /// the tracker's key values, which are looked up by position, are cleared before and after.
    pub(super) fn within_inflated<T>(&mut self, walk: impl FnOnce(&mut Self) -> T) -> T {
        self.handler.keys.resolver.forget_tracked_values();
        let result = walk(self);
        self.handler.keys.resolver.forget_tracked_values();
        result
    }

    /// Keeps `buffer` for the next compressed field, unless it is large.
    fn recycle_buffer(&mut self, buffer: Vec<u8>) {
        if buffer.capacity() <= KEPT_INFLATED_BYTES {
            *self.inflate_buffer = buffer;
        }
    }
}
