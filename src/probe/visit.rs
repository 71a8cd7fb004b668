//! The public visitor.

use super::{Occurrence, Probe, Watcher};
use crate::path::PathStack;
use crate::plan::Paths;
use crate::tally::{NodeId, Placement, Step};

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
    /// The size of the value. For a message, that is all its fields.
    pub payload_bytes: u64,
}

pub struct Visitor<F> {
    callback: F,
    /// The path of the last visit, and its nodes from the top level down.
    path: PathStack,
    nodes: Vec<NodeId>,
    /// The nodes of the next visit that the last one did not have, from the bottom up.
    new_nodes: Vec<NodeId>,
}

impl<F: FnMut(&Visit)> Visitor<F> {
    pub fn new(callback: F) -> Self {
        Self { callback, path: PathStack::default(), nodes: Vec::new(), new_nodes: Vec::new() }
    }

    fn visit(&mut self, paths: &Paths, occurrence: &Occurrence) {
        if paths[occurrence.node].depth == 0 {
            return;
        }
        let mut shared = 0;
        let is_part = |node: NodeId| matches!(paths.tally[node].step, Step::Part(_));
        for node in paths.tally.upwards(occurrence.node).filter(|&node| !is_part(node)) {
            // Ids rise along a path, so the nodes of one are sorted.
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
            payload_bytes: occurrence.payload,
        });
    }
}

impl<F: FnMut(&Visit) + Send> Probe for Visitor<F> {
    type Watcher = Recorder;

    fn watcher(&self) -> Recorder {
        Recorder(Vec::new())
    }

    fn add(&mut self, paths: &Paths, placement: &Placement, part: Vec<Occurrence>) {
        for occurrence in part {
            if let Some(node) = placement.of(occurrence.node) {
                self.visit(paths, &Occurrence { node, ..occurrence });
            }
        }
    }

    fn close(&mut self, paths: &Paths, occurrence: &Occurrence, _: bool) {
        self.visit(paths, occurrence);
    }
}

/// Lists every occurrence. Which value of a split one has is known only in input order.
pub struct Recorder(Vec<Occurrence>);

impl Watcher for Recorder {
    type Part = Vec<Occurrence>;

    fn leaf(&mut self, _: &Paths, occurrence: &Occurrence, _: Option<&[u8]>) {
        self.0.push(*occurrence);
    }

    fn leave(&mut self, _: &Paths, occurrence: &Occurrence) {
        self.0.push(*occurrence);
    }

    fn part_bytes(&self) -> usize {
        size_of_val(&self.0[..])
    }

    fn take_part(&mut self, _: &Paths) -> Option<Self::Part> {
        Some(std::mem::take(&mut self.0))
    }
}
