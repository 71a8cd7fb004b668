//! The probe behind `Profiler::visit`, which calls back with each occurrence of a field, in order.

use std::ops::Range;

use super::halves::{Probe, Watcher};
use super::occurrence::Occurrence;
use crate::base::path::PathStack;
use crate::base::wire::Tag;
use crate::count::plan::Paths;
use crate::count::tally::{NodeId, NodeMapping, Step};

/// A larger payload is not shown, so that a visit's memory stays flat.
const MAX_PAYLOAD_BYTES: u64 = 16 << 20;

/// One occurrence of a field, as [`Profiler::visit`](crate::Profiler::visit) gives it.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub struct Visit<'a> {
    /// The path, as in a [`Profile`](crate::Profile). `(framing)` and `(damaged)` are visited too.
    pub path: &'a str,
    /// The offset of the tag in the decompressed input. Inside a compressed packet or gRPC
    /// message, it is that of the outer record.
    pub offset: u64,
    /// The size of the tag, any length prefix and a group's end tag.
    pub header_bytes: u64,
    /// The size of the value. For a message, that is all its fields and their external data.
    pub payload_bytes: u64,
    /// The field's number, unless the path ends in a name in round brackets.
    pub number: Option<u32>,
    /// The value as it lies on the wire, if the field is a leaf of up to 16 MiB and no group.
    /// A message is a leaf at the last level of [`Profiler::depth`](crate::Profiler::depth).
    pub payload: Option<&'a [u8]>,
}

/// Calls back with each occurrence.
///
/// The callback is a trait object, so that the walk is compiled once for all visitors.
pub struct Visitor<'c> {
    callback: &'c mut (dyn FnMut(&Visit) + Send),
    /// The path of the last visit, and its nodes from the top level down.
    path: PathStack,
    nodes: Vec<NodeId>,
    /// The nodes of the next visit that the last one did not have, from the bottom up.
    new_nodes: Vec<NodeId>,
}

impl<'c> Visitor<'c> {
    pub fn new(callback: &'c mut (dyn FnMut(&Visit) + Send)) -> Self {
        Self { callback, path: PathStack::default(), nodes: Vec::new(), new_nodes: Vec::new() }
    }

    fn visit(&mut self, paths: &Paths, occurrence: &Occurrence, payload: Option<&[u8]>) {
        // A root message is not a field, so it is not visited.
        if paths[occurrence.node].depth == 0 {
            return;
        }
        // The path is rebuilt only below the nodes that it shares with the last one.
        let mut shared = 0;
        let is_part = |node: NodeId| matches!(paths.tally[node].step, Step::Part(_));
        for node in paths.tally.upwards(occurrence.node).filter(|&node| !is_part(node)) {
            // A parent's id is lower than its children's, so `nodes` is sorted.
            if let Ok(level) = self.nodes.binary_search(&node) {
                shared = level + 1;
                break;
            }
            self.new_nodes.push(node);
        }
        self.nodes.truncate(shared);
        for node in self.new_nodes.drain(..).rev() {
            self.path.visit(self.nodes.len(), &paths.label_of(node));
            self.nodes.push(node);
        }
        (self.callback)(&Visit {
            path: self.path.ancestor(self.nodes.len()),
            offset: occurrence.offset,
            header_bytes: occurrence.header,
            payload_bytes: occurrence.payload + occurrence.external,
            number: tag_of(paths, occurrence.node).map(Tag::number),
            payload,
        });
    }
}

/// The tag of the field that counts at `node`, which may be a value of that field's split.
fn tag_of(paths: &Paths, node: NodeId) -> Option<Tag> {
    let mut steps = paths.tally.upwards(node).map(|above| &paths.tally[above].step);
    match steps.find(|step| !matches!(step, Step::Value(_)))? {
        Step::Field(tag) => Some(*tag),
        _ => None,
    }
}

impl Probe for Visitor<'_> {
    type Watcher = Recorder;

    fn watcher(&self) -> Recorder {
        Recorder::default()
    }

    fn add(&mut self, paths: &Paths, mapping: &NodeMapping, seen: SeenOccurrences) {
        for (occurrence, payload) in seen.occurrences {
            if let Some(node) = mapping.of(occurrence.node) {
                let payload = payload.map(|range| &seen.payloads[range]);
                self.visit(paths, &Occurrence { node, ..occurrence }, payload);
            }
        }
    }

    fn close(&mut self, paths: &Paths, occurrence: &Occurrence, _: bool) {
        self.visit(paths, occurrence, None);
    }
}

#[derive(Default)]
pub struct SeenOccurrences {
    /// Each occurrence, with the range of `payloads` that holds its payload if that is shown.
    occurrences: Vec<(Occurrence, Option<Range<usize>>)>,
    payloads: Vec<u8>,
}

/// Records every occurrence. It cannot run the callback, since only the fold knows the final paths.
#[derive(Default)]
pub struct Recorder {
    seen: SeenOccurrences,
    /// The leaf that is too large for a batch, and what has come of its payload.
    streamed: Option<(NodeId, Vec<u8>)>,
}

impl Watcher for Recorder {
    type Seen = SeenOccurrences;

    fn leaf(&mut self, paths: &Paths, occurrence: &Occurrence, payload: Option<&[u8]>) {
        let streamed = self.streamed.take().filter(|(node, _)| *node == occurrence.node);
        let is_shown = occurrence.payload <= MAX_PAYLOAD_BYTES
            && tag_of(paths, occurrence.node).is_some_and(|tag| !tag.starts_group());
        let payload = payload.or(streamed.as_ref().map(|(_, bytes)| &bytes[..]));
        let mut range = None;
        if is_shown && let Some(bytes) = payload {
            let start = self.seen.payloads.len();
            self.seen.payloads.extend_from_slice(bytes);
            range = Some(start..self.seen.payloads.len());
        }
        self.seen.occurrences.push((*occurrence, range));
    }

    fn leave(&mut self, _: &Paths, occurrence: &Occurrence) {
        self.seen.occurrences.push((*occurrence, None));
    }

    fn wants_payload(&mut self, _: &Paths, node: NodeId, size: u64) -> bool {
        let is_wanted = size <= MAX_PAYLOAD_BYTES;
        self.streamed = if is_wanted { Some((node, Vec::new())) } else { None };
        is_wanted
    }

    fn feed(&mut self, _: NodeId, bytes: &[u8]) {
        if let Some((_, payload)) = &mut self.streamed {
            payload.extend_from_slice(bytes);
        }
    }

    fn seen_bytes(&self) -> usize {
        size_of_val(&self.seen.occurrences[..]) + self.seen.payloads.len()
    }

    fn take_seen(&mut self, _: &Paths) -> Option<SeenOccurrences> {
        Some(std::mem::take(&mut self.seen))
    }
}
