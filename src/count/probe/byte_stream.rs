//! The byte stream: every byte of the inputs in order, with the path that it belongs to.
//!
//! What is compressed or written as text is in the stream as the bytes that it stands for. So the
//! stream has all that the profile counts, except external data. Its bytes are the same on any
//! number of threads.

use super::halves::{Probe, Watcher};
use super::occurrence::{ByteRole, Occurrence};
use crate::count::plan::Paths;
use crate::count::tally::{NodeId, NodeMapping};
use crate::input::Wrapper;
use crate::input::framing::Framer;

/// The role of the next `length` bytes of the stream, and the node at which they count.
#[derive(Debug, Clone, Copy)]
pub struct Mark {
    pub node: NodeId,
    pub length: u32,
    pub role: ByteRole,
}

/// Each of the `marks`, with the part of the `bytes` that it covers.
#[inline]
pub fn with_their_bytes<'b>(
    marks: &[Mark],
    mut bytes: &'b [u8],
) -> impl Iterator<Item = (Mark, &'b [u8])> {
    marks
        .iter()
        .map(move |&mark| (mark, bytes.split_off(..mark.length as usize).unwrap_or_default()))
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
        if let Some(listener) = self {
            listener.begin_input(framer);
        }
    }

    fn hear(&mut self, paths: &Paths, marks: &[Mark], bytes: &[u8]) {
        if let Some(listener) = self {
            listener.hear(paths, marks, bytes);
        }
    }

    fn end_input(&mut self) {
        if let Some(listener) = self {
            listener.end_input();
        }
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
    /// Bytes that wait for their marks. A watcher hands over all the bytes of a run of fields at
    /// once, but may hand over their marks in several steps.
    bytes: Vec<u8>,
    /// How many of those bytes the listener has heard.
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

    fn begin_input(&mut self, framer: Framer, _: &[Wrapper]) {
        if let Some(listener) = &mut self.listener {
            listener.begin_input(framer);
        }
    }

    fn add(&mut self, paths: &Paths, mapping: &NodeMapping, seen: MarkedBytes) {
        let MarkedBytes { bytes, mut marks } = seen;
        let Some(listener) = &mut self.listener else { return };
        if self.heard == self.bytes.len() {
            self.bytes = bytes;
            self.heard = 0;
        } else if !bytes.is_empty() {
            self.bytes.drain(..self.heard);
            self.heard = 0;
            self.bytes.extend(bytes);
        }
        let start = self.heard;
        for mark in &mut marks {
            mark.node = mapping.nearest_counted(mark.node);
            self.heard += mark.length as usize;
        }
        listener.hear(paths, &marks, &self.bytes[start..self.heard]);
    }

    fn close(&mut self, _: &Paths, _: &Occurrence, _: bool) {}

    fn end_input(&mut self) {
        if let Some(listener) = &mut self.listener {
            listener.end_input();
        }
    }
}

#[derive(Default)]
pub struct MarkedBytes {
    bytes: Vec<u8>,
    marks: Vec<Mark>,
}

/// One thread's half of the byte stream. It copies the bytes of its pieces, and marks them.
#[derive(Default)]
pub struct ByteRecorder {
    is_on: bool,
    seen: MarkedBytes,
    /// Whether a run of fields is being walked. Outside one, only [`Watcher::pass`] adds marks.
    is_in_fields: bool,
    /// How many bytes of that run have no mark yet.
    unmarked: u64,
    /// For each message that has been entered and not yet left: `unmarked` at its start.
    unmarked_at_entry: Vec<u64>,
}

impl ByteRecorder {
    #[inline(always)]
    fn mark(&mut self, node: NodeId, role: ByteRole, length: u64) {
        self.seen.marks.push(Mark { node, length: length as u32, role });
        self.unmarked -= length;
    }
}

impl Watcher for ByteRecorder {
    type Seen = MarkedBytes;

    #[inline(always)]
    fn enter(&mut self, _: &Paths, occurrence: &Occurrence) {
        if self.is_in_fields {
            self.unmarked_at_entry.push(self.unmarked);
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
        if let Some(at_start) = self.unmarked_at_entry.pop() {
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
            self.seen.bytes.extend_from_slice(bytes);
            self.is_in_fields = true;
            self.unmarked = bytes.len() as u64;
        }
    }

    fn end_fields(&mut self, message: NodeId) {
        if self.is_in_fields && self.unmarked > 0 {
            self.mark(message, ByteRole::Leaf, self.unmarked);
        }
        self.is_in_fields = false;
    }

    fn pass(&mut self, node: NodeId, role: ByteRole, bytes: &[u8]) {
        if self.is_on {
            self.seen.bytes.extend_from_slice(bytes);
            self.seen.marks.push(Mark { node, length: bytes.len() as u32, role });
        }
    }

    #[inline(always)]
    fn seen_bytes(&self) -> usize {
        self.seen.bytes.len() + size_of_val(&self.seen.marks[..])
    }

    fn take_seen(&mut self, _: &Paths) -> Option<MarkedBytes> {
        if self.seen_bytes() == 0 {
            return None;
        }
        let marks = Vec::with_capacity(self.seen.marks.len());
        let next = MarkedBytes { bytes: Vec::new(), marks };
        Some(std::mem::replace(&mut self.seen, next))
    }
}
