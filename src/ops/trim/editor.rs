//! The listener that copies the bytes of an input without the dropped fields, and rewrites the
//! lengths around them.

use super::dropped_paths::DroppedPaths;
use super::output::unwritable;
use super::sink::Sink;
use crate::base::compression::CodecId;
use crate::base::error::{Error, ErrorKind, Result};
use crate::base::wire;
use crate::count::dialect::Unwrapping;
use crate::count::plan::Paths;
use crate::count::probe::{ByteRole, Listener, Mark};
use crate::count::tally::NodeId;
use crate::input::Framing;
use crate::input::framing::{self, Framer, TO_THE_END};

/// A message up to this size is held until its new length is known.
const MAX_HELD_BYTES: u64 = 1 << 20;

pub fn has_changed() -> Error {
    Error::new(ErrorKind::Io, "an input changed while it was trimmed; try again with a copy of it")
}

/// What becomes of packets and records that were compressed.
#[derive(Clone, Copy, PartialEq)]
pub enum Packing {
    Inflated,
    AsStored,
}

/// The new lengths of the messages that are too large to hold, in order. One pass finds them, so
/// that the next can write each before its message.
pub struct LargeLengths {
    lengths: Vec<u64>,
    are_known: bool,
}

impl LargeLengths {
    pub fn to_be_found() -> Self {
        Self { lengths: Vec::new(), are_known: false }
    }
}

/// How the length of a kept message comes to be written.
#[derive(Clone, Copy)]
enum Length {
    /// It has none: it is a group, or the whole input.
    Absent,
    /// The message is held, and its header of this many bytes is rewritten at its end.
    Held(usize),
    /// It is a root message that is held, and its record's prefix is written at its end.
    HeldRoot,
    /// It is this entry of the large lengths.
    Large(usize),
}

struct KeptMessage {
    length: Length,
    /// The size of the result when its payload began.
    start: u64,
}

/// A compressed packet whose content is being gathered, to be compressed again.
struct OpenWrapper {
    unwrapping: &'static Unwrapping,
    /// Its bytes, without the payloads of its compressed fields.
    outer_bytes: Vec<u8>,
    codec: CodecId,
    /// Where its content begins in the buffer.
    start: usize,
}

pub struct Editor<'a> {
    dropped: &'a DroppedPaths,
    /// For each node of this pass: its node in the first, if that has one.
    first_nodes: Vec<Option<NodeId>>,
    packing: Packing,
    sink: Sink<'a>,
    framer: Framer,
    large: LargeLengths,
    /// The index of the next large message to begin.
    next_large: usize,
    /// The old headers of the large messages that are open.
    headers: Vec<Vec<u8>>,
    /// The prefix of the current record, until it is written.
    prefix: Vec<u8>,
    /// The codec of the root message or wrapper that comes next, and that of the open root message.
    next_codec: Option<CodecId>,
    record_codec: Option<CodecId>,
    wrapper: Option<OpenWrapper>,
    open: Vec<KeptMessage>,
    held_messages: usize,
    dropped_messages: usize,
    /// What the sink has not had yet, and the size of all before it.
    buffer: Vec<u8>,
    flushed: u64,
    failure: Option<Error>,
}

impl<'a> Editor<'a> {
    pub fn new(
        dropped: &'a DroppedPaths,
        packing: Packing,
        large: LargeLengths,
        sink: Sink<'a>,
    ) -> Self {
        Self {
            dropped,
            first_nodes: vec![Some(NodeId::ROOT)],
            packing,
            sink,
            framer: Framer::new(Framing::None, &[]),
            large,
            next_large: 0,
            headers: Vec::new(),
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

    pub fn finish(self) -> Result<(LargeLengths, Sink<'a>)> {
        let large = LargeLengths { are_known: true, ..self.large };
        match self.failure {
            Some(failure) => Err(failure),
            None => Ok((large, self.sink)),
        }
    }

    /// The size of the messages of the result so far.
    pub fn size(&self) -> u64 {
        self.flushed + self.buffer.len() as u64
    }

    fn flush(&mut self) {
        self.sink.write(&self.buffer);
        self.flushed = self.size();
        self.buffer.clear();
    }

    /// How to write the length of a message with this `header`, which declares `old` bytes. It is
    /// given with the new length if that is known.
    fn plan_length(&mut self, header: &[u8], old: u64) -> (Length, Option<u64>) {
        if old <= MAX_HELD_BYTES || self.held_messages > 0 {
            self.held_messages += 1;
            let held =
                if self.open.is_empty() { Length::HeldRoot } else { Length::Held(header.len()) };
            return (held, None);
        }
        let index = self.next_large;
        self.next_large += 1;
        let lengths = &mut self.large.lengths;
        lengths.resize(lengths.len().max(index + 1), 0);
        self.headers.push(header.to_vec());
        let new = if self.large.are_known { Some(lengths[index]) } else { None };
        (Length::Large(index), new)
    }

    /// Takes the innermost message off the stack, and returns it with its new length.
    fn pop(&mut self) -> Option<(Length, u64)> {
        let KeptMessage { length, start } = self.open.pop()?;
        let bytes = self.size() - start;
        match length {
            Length::Absent => {}
            Length::Held(_) | Length::HeldRoot => self.held_messages -= 1,
            Length::Large(index) if !self.large.are_known => self.large.lengths[index] = bytes,
            Length::Large(index) if self.large.lengths[index] == bytes => {}
            Length::Large(_) => self.failure = Some(has_changed()),
        }
        Some((length, bytes))
    }

    fn enter(&mut self, header: &[u8]) {
        let (length, new) = match wire::header(header) {
            Ok(old) if old.prefix > 0 => self.plan_length(header, old.payload),
            _ => (Length::Absent, None),
        };
        match new {
            Some(new) => self.buffer.extend(with_length(header, new)),
            None => self.buffer.extend_from_slice(header),
        }
        self.open.push(KeptMessage { length, start: self.size() });
    }

    fn leave(&mut self) {
        match self.pop() {
            Some((Length::Held(header_bytes), bytes)) => {
                let end = self.buffer.len() - bytes as usize;
                let header = &self.buffer[end - header_bytes..end];
                if wire::header(header).is_ok_and(|old| old.payload != bytes) {
                    self.buffer.splice(end - header_bytes..end, with_length(header, bytes));
                }
            }
            Some((Length::Large(_), bytes)) => {
                // This pass has counted the old header, and the messages around it need the new.
                if let Some(old) = self.headers.pop()
                    && !self.large.are_known
                {
                    self.flush();
                    self.flushed -= old.len() as u64;
                    self.flushed += with_length(&old, bytes).len() as u64;
                }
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

    fn begin_wrapper(&mut self, unwrapping: Option<&'static Unwrapping>, outer_bytes: &[u8]) {
        if let Some(codec) = self.next_codec.take()
            && let Some(unwrapping) = unwrapping
        {
            let start = self.buffer.len();
            self.wrapper =
                Some(OpenWrapper { unwrapping, outer_bytes: outer_bytes.to_vec(), codec, start });
            self.held_messages += 1;
        }
    }

    /// A wrapper all of whose content is dropped goes with it.
    fn end_wrapper(&mut self) {
        let Some(wrapper) = self.wrapper.take() else { return };
        self.held_messages -= 1;
        let content = self.buffer.split_off(wrapper.start);
        if !content.is_empty() {
            let compressed = self.compress(wrapper.codec, &content);
            self.buffer.extend(wrapper.unwrapping.wrap(&wrapper.outer_bytes, &compressed));
        }
    }

    /// Writes the prefix of the current record, for a body of `length` bytes if one follows.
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
        let old = self.framer.record(&self.prefix).map_or(0, |record| record.length);
        let is_encoded_whole = self.framer.notation.is_some() || self.record_codec.is_some();
        let (length, new) = if is_encoded_whole {
            self.held_messages += 1;
            (Length::HeldRoot, None)
        } else if self.prefix.is_empty() || old == TO_THE_END {
            (Length::Absent, None)
        } else {
            self.plan_length(&[], old)
        };
        if !matches!(length, Length::HeldRoot) {
            self.write_prefix(new);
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
        self.headers.clear();
        self.flush();
        self.sink.end_message();
    }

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

    /// Hands on what precedes the outermost held field, which is final.
    fn flush_what_is_final(&mut self) {
        if self.wrapper.is_some() {
            return;
        }
        for &KeptMessage { length, start } in &self.open {
            match length {
                Length::Absent | Length::Large(_) => {}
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

    fn hear(&mut self, paths: &Paths, marks: &[Mark], mut rest: &[u8]) {
        self.dropped.catch_up(paths, &mut self.first_nodes);
        for &Mark { node, length, role } in marks {
            let bytes = rest.split_off(..length as usize).unwrap_or_default();
            let is_dropped = self.first_nodes[node.index()]
                .is_some_and(|first| self.dropped.is_dropped[first.index()]);
            let is_kept = self.dropped_messages == 0 && !is_dropped;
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
                ByteRole::Wrapper => self.begin_wrapper(paths[node].unwrapping(), bytes),
                ByteRole::WrapperEnd => self.end_wrapper(),
                ByteRole::End => self.end_root(),
                _ => {}
            }
        }
        self.flush_what_is_final();
    }

    /// The messages that a cut has left open are closed where they end.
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
