//! The listener that copies the tape without the dropped fields, and rewrites the lengths around them.

use super::sink::Sink;
use crate::base::error::{Error, ErrorKind, Result};
use crate::base::wire;
use crate::count::plan::Paths;
use crate::count::probe::{ByteRole, Listener, Mark};
use crate::count::tally::{NodeId, Tally};
use crate::input::Framing;
use crate::input::framing::{self, Framer, TO_THE_END};

/// A message up to this size is held until its new length is known.
const MAX_HELD_BYTES: u64 = 1 << 20;

pub fn has_changed() -> Error {
    Error::new(ErrorKind::Io, "an input changed while it was trimmed; try again with a copy of it")
}

/// How the length of a kept message comes to be written.
#[derive(Clone, Copy)]
enum Length {
    /// It has none: it is a group, or the whole input.
    Absent,
    /// The message is held, and its header of this many bytes is rewritten at its end.
    Held(usize),
    /// It is this entry of the lengths from the rehearsal.
    Rehearsed(usize),
}

struct OpenMessage {
    length: Length,
    /// The size of the result when its payload began.
    start: u64,
}

pub struct Editor<'a> {
    /// The paths of the first pass, and whether each is dropped.
    verdicts: (&'a Tally, &'a [bool]),
    /// For each node of this pass: its node in the first, and whether it is dropped.
    nodes: Vec<(Option<NodeId>, bool)>,
    sink: Sink<'a>,
    framer: Framer,
    is_rehearsal: bool,
    /// The new length of each message that is too large to hold, and the next to begin.
    lengths: Vec<u64>,
    next_length: usize,
    /// The old headers of those that are open.
    headers: Vec<Vec<u8>>,
    /// The prefix of the current record, until it is written.
    prefix: Vec<u8>,
    open: Vec<OpenMessage>,
    held_messages: usize,
    dropped_messages: usize,
    /// What the sink has not had yet, and the size of all before it.
    buffer: Vec<u8>,
    flushed: u64,
    failure: Option<Error>,
}

impl<'a> Editor<'a> {
    /// Without the `lengths`, this is the rehearsal that finds them.
    pub fn new(
        verdicts: (&'a Tally, &'a [bool]),
        lengths: Option<Vec<u64>>,
        sink: Sink<'a>,
    ) -> Self {
        Self {
            verdicts,
            nodes: vec![(Some(NodeId::ROOT), false)],
            sink,
            framer: Framer::new(Framing::None, &[]),
            is_rehearsal: lengths.is_none(),
            lengths: lengths.unwrap_or_default(),
            next_length: 0,
            headers: Vec::new(),
            prefix: Vec::new(),
            open: Vec::new(),
            held_messages: 0,
            dropped_messages: 0,
            buffer: Vec::new(),
            flushed: 0,
            failure: None,
        }
    }

    pub fn finish(self) -> Result<(Vec<u64>, Sink<'a>)> {
        self.failure.map_or(Ok((self.lengths, self.sink)), Err)
    }

    fn size(&self) -> u64 {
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
            return (Length::Held(header.len()), None);
        }
        self.lengths.resize(self.lengths.len().max(self.next_length + 1), 0);
        self.headers.push(header.to_vec());
        self.next_length += 1;
        let index = self.next_length - 1;
        (Length::Rehearsed(index), (!self.is_rehearsal).then_some(self.lengths[index]))
    }

    /// Takes the innermost message off the stack, and returns it with its new length.
    fn pop(&mut self) -> Option<(Length, u64)> {
        let OpenMessage { length, start } = self.open.pop()?;
        let bytes = self.size() - start;
        match length {
            Length::Absent => {}
            Length::Held(_) => self.held_messages -= 1,
            Length::Rehearsed(index) if self.is_rehearsal => self.lengths[index] = bytes,
            Length::Rehearsed(index) if self.lengths[index] == bytes => {}
            Length::Rehearsed(_) => self.failure = Some(has_changed()),
        }
        Some((length, bytes))
    }

    fn enter(&mut self, header: &[u8]) {
        let (length, new) = match wire::header(header) {
            Ok(old) if old.prefix > 0 => self.plan_length(header, old.payload),
            _ => (Length::Absent, None),
        };
        match new {
            Some(new) => self.buffer.extend(with_length(header.to_vec(), new)),
            None => self.buffer.extend_from_slice(header),
        }
        self.open.push(OpenMessage { length, start: self.size() });
    }

    fn leave(&mut self) {
        match self.pop() {
            Some((Length::Held(header_bytes), bytes)) => {
                let end = self.buffer.len() - bytes as usize;
                let header = &self.buffer[end - header_bytes..end];
                if wire::header(header).is_ok_and(|old| old.payload != bytes) {
                    self.buffer
                        .splice(end - header_bytes..end, with_length(header.to_vec(), bytes));
                }
            }
            Some((Length::Rehearsed(_), bytes)) => {
                // The rehearsal has counted the old header, and the messages around it need the new.
                if let Some(old) = self.headers.pop().filter(|_| self.is_rehearsal) {
                    self.flush();
                    self.flushed -= old.len() as u64;
                    self.flushed += with_length(old, bytes).len() as u64;
                }
            }
            _ => {}
        }
    }

    /// Writes the prefix of the current record, for a message of `length` bytes if one follows.
    fn write_prefix(&mut self, length: Option<u64>) {
        let framing = self.framer.framing();
        if length.is_some_and(|it| framing::set_length(framing, &mut self.prefix, it).is_none()) {
            let message = format!("a message is too large for {framing} framing once inflated");
            self.failure = Some(Error::new(ErrorKind::Limit, message));
        }
        self.sink.write(&self.prefix);
        self.prefix.clear();
    }

    fn begin_root(&mut self) {
        self.flush();
        let (length, new) = match self.framer.record(&self.prefix).map_or(0, |it| it.length) {
            _ if self.framer.notation.is_some() => self.plan_length(&[], 0),
            _ if self.prefix.is_empty() => (Length::Absent, None),
            TO_THE_END => (Length::Absent, None),
            old => self.plan_length(&[], old),
        };
        if !matches!(length, Length::Held(_)) {
            self.write_prefix(new);
            self.sink.begin_message();
        }
        self.open.push(OpenMessage { length, start: self.size() });
    }

    fn end_root(&mut self) {
        if let Some((Length::Held(_), bytes)) = self.pop() {
            self.write_prefix(Some(bytes));
            self.sink.begin_message();
        }
        self.headers.clear();
        self.flush();
        self.sink.end_message();
    }

    fn between_messages(&mut self, role: ByteRole, bytes: &[u8]) {
        match role {
            ByteRole::Begin => return self.begin_root(),
            _ => self.write_prefix(None),
        }
        match role {
            ByteRole::Prefix => self.prefix.extend_from_slice(bytes),
            ByteRole::Suffix => self.sink.write_suffix(bytes),
            ByteRole::LineStart => self.sink.begin_line(),
            ByteRole::LineEnd => self.sink.end_line(),
            _ => self.sink.write_other(bytes),
        }
    }
}

fn with_length(mut header: Vec<u8>, length: u64) -> Vec<u8> {
    wire::replace_last_varint(&mut header, length);
    header
}

impl Listener for Editor<'_> {
    fn begin_input(&mut self, framer: Framer) {
        self.framer = framer;
        self.sink.begin_input(framer);
    }

    fn hear(&mut self, paths: &Paths, marks: &[Mark], mut rest: &[u8]) {
        let (first, is_dropped) = self.verdicts;
        for node in paths.tally.ids_from(self.nodes.len()).map(|id| &paths.tally[id]) {
            let found = self.nodes[node.parent.index()].0.and_then(|it| first.find(it, &node.step));
            self.nodes.push((found, found.is_some_and(|it| is_dropped[it.index()])));
        }
        for &Mark { node, length, role } in marks {
            let bytes = rest.split_off(..length as usize).unwrap_or_default();
            let is_kept = self.dropped_messages == 0 && !self.nodes[node.index()].1;
            match role {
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
                ByteRole::End => self.end_root(),
                _ => {}
            }
        }
        match self.open.iter().find(|it| matches!(it.length, Length::Held(_))) {
            None => self.flush(),
            // What precedes the outermost held field is final.
            Some(&OpenMessage { length: Length::Held(header @ 1..), start }) => {
                let held = self.buffer.split_off((start - self.flushed) as usize - header);
                self.flush();
                self.buffer.extend(held);
            }
            Some(_) => {}
        }
    }

    /// The messages that a cut has left open are closed where they end.
    fn end_input(&mut self) {
        (1..self.open.len()).for_each(|_| self.leave());
        if !self.open.is_empty() {
            self.end_root();
        }
        self.write_prefix(None);
        self.dropped_messages = 0;
        self.sink.end_input();
    }
}
