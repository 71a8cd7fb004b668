//! The listener that copies the bytes of an input without the dropped fields, and rewrites the
//! lengths around them.
//!
//! A length comes before its message, so a small message is held in a buffer until its end. A large
//! one cannot be held. For those the input is edited twice: one editor finds their new lengths, and
//! a second one, from [`Editor::again`], writes them.

use super::dropped_paths::{DropLookup, DroppedPaths};
use super::output::unwritable;
use super::sink::Sink;
use crate::base::compression::CodecId;
use crate::base::error::{Error, ErrorKind, Result};
use crate::base::wire;
use crate::count::cost::CompressedSize;
use crate::count::dialect::CompressedPackets;
use crate::count::plan::Paths;
use crate::count::probe::{ByteRole, Listener, Mark, with_their_bytes};
use crate::input::Framing;
use crate::input::framing::{self, Framer, TO_THE_END};

/// A message up to this size is held until its new length is known.
pub const MAX_HELD_BYTES: u64 = 1 << 20;

pub fn input_has_changed() -> Error {
    Error::new(ErrorKind::Io, "an input changed while it was trimmed; try again with a copy of it")
}

/// What becomes of packets and records that were compressed.
#[derive(Clone, Copy, PartialEq)]
pub enum Packing {
    /// They stay inflated, as a profile counts them.
    Inflated,
    /// They are compressed again, with the codec that they had.
    AsStored,
}

/// How the new length prefix of a kept message is written.
enum Length {
    /// It has no length prefix: it is a group, or it extends to the end of the input.
    Absent,
    /// The message is held, and its header of this many bytes is rewritten at its end.
    Held(usize),
    /// It is a root message that is held, and its record's prefix is written at its end.
    HeldRoot,
    /// The message is too large to hold, and its new length has this index in `large_lengths`.
    Large { index: usize, old_header: Vec<u8> },
}

struct KeptMessage {
    length: Length,
    /// The value of `Editor::size` when its payload began.
    start: u64,
}

/// A compressed packet whose content is being gathered, to be compressed again.
struct OpenWrapper {
    compressed_packets: &'static CompressedPackets,
    /// Its bytes, without the payloads of its compressed fields.
    outer_bytes: Vec<u8>,
    /// The codec to compress its content with, or `None` if the content stays inflated.
    codec: Option<CodecId>,
    /// Where its content begins in the buffer.
    start: usize,
}

pub struct Editor<'a> {
    dropped: &'a DroppedPaths,
    lookup: DropLookup<'a>,
    packing: Packing,
    sink: Sink<'a>,
    framer: Framer,
    /// The new length of each large message, in order.
    large_lengths: Vec<u64>,
    /// Whether an earlier editor has found those lengths. If not, this one does.
    knows_lengths: bool,
    /// The index of the next large message to begin.
    next_large: usize,
    /// The framing before the current record's message, such as its length, until it is written.
    prefix: Vec<u8>,
    /// The codec to compress the next root message or wrapper with.
    next_codec: Option<CodecId>,
    /// The codec to compress the open root message with.
    record_codec: Option<CodecId>,
    wrapper: Option<OpenWrapper>,
    /// The kept messages that have begun and not ended, from the root inwards.
    open: Vec<KeptMessage>,
    /// How many of the `open` messages are held. An open wrapper counts as one too.
    held_messages: usize,
    /// How many dropped messages have begun and not ended.
    dropped_messages: usize,
    /// The edited bytes that have not been passed to the sink yet.
    buffer: Vec<u8>,
    /// The size of the edited messages that have been passed to the sink, without their framing.
    flushed: u64,
    failure: Option<Error>,
}

impl<'a> Editor<'a> {
    /// The first editor. Its result still has the old length before each large message.
    pub fn new(dropped: &'a DroppedPaths, packing: Packing, sink: Sink<'a>) -> Self {
        Self {
            dropped,
            lookup: DropLookup::new(dropped),
            packing,
            sink,
            framer: Framer::new(Framing::None, &[]),
            large_lengths: Vec::new(),
            knows_lengths: false,
            next_large: 0,
            prefix: Vec::new(),
            next_codec: None,
            record_codec: None,
            wrapper: None,
            open: Vec::new(),
            held_messages: 0,
            dropped_messages: 0,
            buffer: Vec::new(),
            flushed: 0,
            failure: None,
        }
    }

    /// The editor for the second pass, which has the lengths that this one has found.
    pub fn into_second_pass(self, sink: Sink<'a>) -> Result<Self> {
        if let Some(failure) = self.failure {
            return Err(failure);
        }
        let fresh = Self::new(self.dropped, self.packing, sink);
        Ok(Self { large_lengths: self.large_lengths, knows_lengths: true, ..fresh })
    }

    /// The size of the result, raw and by each codec of the sink.
    pub fn finish(self) -> Result<(u64, Vec<CompressedSize>)> {
        match self.failure {
            Some(failure) => Err(failure),
            None => self.sink.finish(),
        }
    }

    /// The size of the messages of the result so far.
    fn size(&self) -> u64 {
        self.flushed + self.buffer.len() as u64
    }

    fn flush(&mut self) {
        self.sink.write(&self.buffer);
        self.flushed = self.size();
        self.buffer.clear();
    }

    /// Decides how to write the length of a message whose `header` declares `old_bytes`, and counts
    /// the message as held or large. Everything inside a held message is held too.
    fn plan_length(&mut self, header: &[u8], old_bytes: u64) -> Length {
        if old_bytes <= MAX_HELD_BYTES || self.held_messages > 0 {
            self.held_messages += 1;
            return if self.open.is_empty() {
                Length::HeldRoot
            } else {
                Length::Held(header.len())
            };
        }
        let index = self.next_large;
        self.next_large += 1;
        if index == self.large_lengths.len() {
            self.large_lengths.push(0);
        }
        Length::Large { index, old_header: header.to_vec() }
    }

    /// The new length of a message that is about to begin, if that is known already.
    fn known_length(&self, length: &Length) -> Option<u64> {
        match *length {
            Length::Large { index, .. } if self.knows_lengths => Some(self.large_lengths[index]),
            _ => None,
        }
    }

    /// Takes the innermost message off the stack, and returns it with its new length.
    fn pop(&mut self) -> Option<(Length, u64)> {
        let KeptMessage { length, start } = self.open.pop()?;
        let bytes = self.size() - start;
        match length {
            Length::Absent => {}
            Length::Held(_) | Length::HeldRoot => self.held_messages -= 1,
            Length::Large { index, .. } => {
                if self.knows_lengths && self.large_lengths[index] != bytes {
                    self.failure = Some(input_has_changed());
                }
                self.large_lengths[index] = bytes;
            }
        }
        Some((length, bytes))
    }

    fn enter(&mut self, header: &[u8]) {
        let length = match wire::header(header) {
            Ok(old) if old.prefix > 0 => self.plan_length(header, old.payload),
            _ => Length::Absent,
        };
        match self.known_length(&length) {
            Some(new) => self.buffer.extend(with_length(header, new)),
            None => self.buffer.extend_from_slice(header),
        }
        self.open.push(KeptMessage { length, start: self.size() });
    }

    fn leave(&mut self) {
        match self.pop() {
            Some((Length::Held(header_bytes), bytes)) => {
                let header_end = self.buffer.len() - bytes as usize;
                let header_range = header_end - header_bytes..header_end;
                let header = &self.buffer[header_range.clone()];
                if wire::header(header).is_ok_and(|old| old.payload != bytes) {
                    self.buffer.splice(header_range, with_length(header, bytes));
                }
            }
            // The first editor has emitted the old header. The lengths of the enclosing messages
            // must count the new header, which may be shorter, so this corrects the size.
            Some((Length::Large { old_header, .. }, bytes)) if !self.knows_lengths => {
                self.flush();
                self.flushed -= old_header.len() as u64;
                self.flushed += with_length(&old_header, bytes).len() as u64;
            }
            _ => {}
        }
    }

    fn compress(&mut self, codec: CodecId, plain: &[u8]) -> Vec<u8> {
        codec.codec().compress(plain).unwrap_or_else(|cause| {
            self.failure = Some(unwritable(cause));
            Vec::new()
        })
    }

    fn begin_wrapper(
        &mut self,
        compressed_packets: Option<&'static CompressedPackets>,
        outer_bytes: &[u8],
    ) {
        if let Some(compressed_packets) = compressed_packets {
            let codec = self.next_codec.take();
            let start = self.buffer.len();
            self.wrapper = Some(OpenWrapper {
                compressed_packets,
                outer_bytes: outer_bytes.to_vec(),
                codec,
                start,
            });
            self.held_messages += 1;
        }
    }

    /// Puts the wrapper around what is left of its content, or drops it if nothing is left.
    fn end_wrapper(&mut self) {
        let Some(wrapper) = self.wrapper.take() else { return };
        self.held_messages -= 1;
        let content = self.buffer.split_off(wrapper.start);
        if content.is_empty() {
            return;
        }
        if let Some(codec) = wrapper.codec {
            let compressed = self.compress(codec, &content);
            self.buffer.extend(wrapper.compressed_packets.wrap(&wrapper.outer_bytes, &compressed));
        } else {
            // A profile counts the wrapper's own bytes too, as framing.
            self.buffer.extend(wrapper.outer_bytes);
            self.buffer.extend(content);
        }
    }

    /// Writes the waiting prefix of the current record, with a new `length` if one is given.
    fn write_prefix(&mut self, length: Option<u64>) {
        let framing = self.framer.framing();
        let is_compressed = self.record_codec.is_some();
        if let Some(length) = length
            && framing::set_length(framing, &mut self.prefix, length, is_compressed).is_none()
        {
            let message = format!("a message is too large for {framing} framing once inflated");
            self.failure = Some(Error::new(ErrorKind::Limit, message));
        }
        self.sink.write(&self.prefix);
        self.prefix.clear();
    }

    fn begin_root(&mut self) {
        self.flush();
        self.record_codec = self.next_codec.take();
        let old_length = self.framer.record(&self.prefix).map_or(0, |record| record.length);
        // A line of text or a compressed record is encoded in one go, so it is held at any size.
        let is_encoded_whole = self.framer.notation.is_some() || self.record_codec.is_some();
        let length = if is_encoded_whole {
            self.held_messages += 1;
            Length::HeldRoot
        } else if self.prefix.is_empty() || old_length == TO_THE_END {
            Length::Absent
        } else {
            self.plan_length(&[], old_length)
        };
        if !matches!(length, Length::HeldRoot) {
            self.write_prefix(self.known_length(&length));
            self.sink.begin_message();
        }
        self.open.push(KeptMessage { length, start: self.size() });
    }

    fn end_root(&mut self) {
        if let Some((Length::HeldRoot, _)) = self.pop() {
            if let Some(codec) = self.record_codec {
                let message = std::mem::take(&mut self.buffer);
                self.buffer = self.compress(codec, &message);
            }
            self.write_prefix(Some(self.buffer.len() as u64));
            self.sink.begin_message();
        }
        self.flush();
        self.sink.end_message();
    }

    /// Handles a mark that comes while no root message is open.
    fn between_messages(&mut self, role: ByteRole, bytes: &[u8]) {
        if role == ByteRole::Begin {
            return self.begin_root();
        }
        self.write_prefix(None);
        match role {
            ByteRole::Prefix => self.prefix.extend_from_slice(bytes),
            ByteRole::Suffix => self.sink.write_suffix(bytes),
            ByteRole::LineStart => self.sink.begin_line(),
            ByteRole::LineEnd => self.sink.end_line(),
            _ => self.sink.write_other(bytes),
        }
    }

    /// Gives the sink all that precedes the outermost held message, since that will not change.
    fn flush_what_is_final(&mut self) {
        if self.wrapper.is_some() {
            return;
        }
        for &KeptMessage { ref length, start } in &self.open {
            match *length {
                Length::Absent | Length::Large { .. } => {}
                Length::HeldRoot => return,
                Length::Held(header_bytes) => {
                    let held =
                        self.buffer.split_off((start - self.flushed) as usize - header_bytes);
                    self.flush();
                    self.buffer.extend(held);
                    return;
                }
            }
        }
        self.flush();
    }
}

/// A copy of `header` whose length prefix says `length`.
fn with_length(header: &[u8], length: u64) -> Vec<u8> {
    let mut header = header.to_vec();
    wire::replace_last_varint(&mut header, length);
    header
}

impl Listener for Editor<'_> {
    fn begin_input(&mut self, framer: Framer) {
        self.framer = framer;
        self.sink.begin_input(framer);
    }

    fn hear(&mut self, paths: &Paths, marks: &[Mark], heard: &[u8]) {
        self.lookup.catch_up(paths);
        for (Mark { node, role, .. }, bytes) in with_their_bytes(marks, heard) {
            let is_kept = self.dropped_messages == 0 && !self.lookup.of(node).is_dropped;
            match role {
                ByteRole::Inflated(_) if self.packing == Packing::Inflated => {}
                ByteRole::Inflated(codec) => self.next_codec = Some(codec),
                _ if self.open.is_empty() => self.between_messages(role, bytes),
                ByteRole::Enter if is_kept => self.enter(bytes),
                ByteRole::Enter => self.dropped_messages += 1,
                ByteRole::Leave if self.dropped_messages > 0 => self.dropped_messages -= 1,
                ByteRole::Leave => {
                    self.buffer.extend_from_slice(bytes);
                    self.leave();
                }
                ByteRole::Leaf | ByteRole::Streamed if is_kept => {
                    self.buffer.extend_from_slice(bytes)
                }
                ByteRole::Wrapper => self.begin_wrapper(paths[node].compressed_packets(), bytes),
                ByteRole::WrapperEnd => self.end_wrapper(),
                ByteRole::End => self.end_root(),
                _ => {}
            }
        }
        self.flush_what_is_final();
    }

    /// If the input is cut short, the messages that are still open end here.
    fn end_input(&mut self) {
        while self.open.len() > 1 {
            self.leave();
        }
        if !self.open.is_empty() {
            self.end_root();
        }
        self.write_prefix(None);
        self.dropped_messages = 0;
        self.sink.end_input();
    }
}
