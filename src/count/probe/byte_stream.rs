//! The byte stream: every byte of the inputs in order, with the path that it belongs to.
//!
//! What is compressed or written as text is in the stream as the bytes that it stands for. So the
//! stream is as long as the profile's total, and does not show how the work was shared.

use super::{Occurrence, Probe, Watcher};
use crate::base::compression::CodecId;
use crate::count::plan::Paths;
use crate::count::tally::{NodeId, Placement};
use crate::input::framing::Framer;

/// What some bytes of the stream are.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum ByteRole {
    /// The header of a field whose own fields follow.
    Enter,
    /// What is left of that field: a group's end tag, or the rest of a refuted guess.
    Leave,
    /// A whole field, or bytes that cannot be read.
    Leaf,
    /// A part of a leaf that is too large for a batch, or of bytes that cannot be read.
    Streamed,
    /// No bytes. Those that were streamed just before have turned out to belong to this node.
    Reassign,
    /// No bytes. A root message begins, or ends.
    Begin,
    End,
    /// What precedes or follows the body of a record.
    Prefix,
    Suffix,
    /// No bytes. The root message or the wrapper that comes next was stored in this codec.
    Inflated(CodecId),
    /// A field of the root, without the payloads of its compressed fields. What those held follows.
    Wrapper,
    /// No bytes. The content of that wrapper ends.
    WrapperEnd,
    /// No bytes. What one line of text stands for begins, or ends.
    LineStart,
    LineEnd,
}

#[derive(Debug, Clone, Copy)]
pub struct Mark {
    pub node: NodeId,
    pub length: u32,
    pub role: ByteRole,
}

/// Receives the stream, in the order of the input.
pub trait Listener: Send {
    fn begin_input(&mut self, framer: Framer);

    /// Takes the next `bytes`, which the `marks` cover exactly.
    fn hear(&mut self, paths: &Paths, marks: &[Mark], bytes: &[u8]);

    /// The input ends, perhaps inside messages.
    fn end_input(&mut self);
}

impl<L: Listener> Listener for Option<L> {
    fn begin_input(&mut self, framer: Framer) {
        self.iter_mut().for_each(|listener| listener.begin_input(framer));
    }

    fn hear(&mut self, paths: &Paths, marks: &[Mark], bytes: &[u8]) {
        self.iter_mut().for_each(|listener| listener.hear(paths, marks, bytes));
    }

    fn end_input(&mut self) {
        self.iter_mut().for_each(Listener::end_input);
    }
}

impl<A: Listener, B: Listener> Listener for (A, B) {
    fn begin_input(&mut self, framer: Framer) {
        self.0.begin_input(framer);
        self.1.begin_input(framer);
    }

    fn hear(&mut self, paths: &Paths, marks: &[Mark], bytes: &[u8]) {
        self.0.hear(paths, marks, bytes);
        self.1.hear(paths, marks, bytes);
    }

    fn end_input(&mut self) {
        self.0.end_input();
        self.1.end_input();
    }
}

/// The probe that gives the stream to a listener. Without a listener it records nothing.
pub struct ByteStream<'l> {
    listener: Option<&'l mut dyn Listener>,
    /// Bytes that have come ahead of their marks, from `heard` on.
    bytes: Vec<u8>,
    heard: usize,
}

impl<'l> ByteStream<'l> {
    pub fn new(listener: Option<&'l mut dyn Listener>) -> Self {
        Self { listener, bytes: Vec::new(), heard: 0 }
    }
}

impl Probe for ByteStream<'_> {
    type Watcher = ByteRecorder;

    fn watcher(&self) -> ByteRecorder {
        ByteRecorder { is_on: self.listener.is_some(), ..ByteRecorder::default() }
    }

    fn begin_input(&mut self, framer: Framer) {
        self.listener.iter_mut().for_each(|listener| listener.begin_input(framer));
    }

    fn add(
        &mut self,
        paths: &Paths,
        placement: &Placement,
        MarkedBytes { bytes, mut marks }: MarkedBytes,
    ) {
        let Some(listener) = &mut self.listener else { return };
        if self.heard == self.bytes.len() {
            self.bytes = bytes;
            self.heard = 0;
        } else if !bytes.is_empty() {
            self.bytes.drain(..std::mem::take(&mut self.heard));
            self.bytes.extend(bytes);
        }
        let start = self.heard;
        for mark in &mut marks {
            mark.node = placement.holder_of(mark.node);
            self.heard += mark.length as usize;
        }
        listener.hear(paths, &marks, &self.bytes[start..self.heard]);
    }

    fn close(&mut self, _: &Paths, _: &Occurrence, _: bool) {}

    fn end_input(&mut self) {
        self.listener.iter_mut().for_each(|listener| listener.end_input());
    }
}

#[derive(Default)]
pub struct MarkedBytes {
    bytes: Vec<u8>,
    marks: Vec<Mark>,
}

#[derive(Default)]
pub struct ByteRecorder {
    is_on: bool,
    part: MarkedBytes,
    /// Whether a run of fields is being walked. Outside one, only [`Watcher::pass`] counts.
    is_in_fields: bool,
    /// The bytes of that run that have no mark yet, now and when each open message was entered.
    unmarked: u64,
    entered: Vec<u64>,
}

impl ByteRecorder {
    #[inline(always)]
    fn mark(&mut self, node: NodeId, role: ByteRole, length: u64) {
        self.part.marks.push(Mark { node, length: length as u32, role });
        self.unmarked -= length;
    }
}

impl Watcher for ByteRecorder {
    type Seen = MarkedBytes;

    #[inline(always)]
    fn enter(&mut self, _: &Paths, occurrence: &Occurrence) {
        if self.is_in_fields {
            self.entered.push(self.unmarked);
            self.mark(occurrence.node, ByteRole::Enter, occurrence.header);
        }
    }

    #[inline(always)]
    fn leaf(&mut self, _: &Paths, occurrence: &Occurrence, _: Option<&[u8]>) {
        if self.is_in_fields {
            self.mark(occurrence.node, ByteRole::Leaf, occurrence.header + occurrence.payload);
        }
    }

    #[inline(always)]
    fn leave(&mut self, _: &Paths, occurrence: &Occurrence) {
        if let Some(at_start) = self.entered.pop() {
            let marked = at_start - self.unmarked;
            let rest = occurrence.header + occurrence.payload - marked;
            self.mark(occurrence.node, ByteRole::Leave, rest);
        }
    }

    #[inline(always)]
    fn skips_up_to(&self) -> usize {
        if self.reads_all() { 0 } else { usize::MAX }
    }

    fn reads_all(&self) -> bool {
        self.is_on
    }

    fn begin_fields(&mut self, bytes: &[u8]) {
        if self.is_on {
            self.part.bytes.extend_from_slice(bytes);
            self.is_in_fields = true;
            self.unmarked = bytes.len() as u64;
        }
    }

    fn end_fields(&mut self, message: NodeId) {
        if std::mem::take(&mut self.is_in_fields) && self.unmarked > 0 {
            self.mark(message, ByteRole::Leaf, self.unmarked);
        }
    }

    fn pass(&mut self, node: NodeId, role: ByteRole, bytes: &[u8]) {
        if self.is_on {
            self.part.bytes.extend_from_slice(bytes);
            self.part.marks.push(Mark { node, length: bytes.len() as u32, role });
        }
    }

    #[inline(always)]
    fn seen_bytes(&self) -> usize {
        self.part.bytes.len() + size_of_val(&self.part.marks[..])
    }

    fn take_seen(&mut self, _: &Paths) -> Option<MarkedBytes> {
        let marks = Vec::with_capacity(self.part.marks.len());
        let next = MarkedBytes { bytes: Vec::new(), marks };
        (self.seen_bytes() > 0).then(|| std::mem::replace(&mut self.part, next))
    }
}
