//! Two probes in one walk.

use std::sync::Arc;

use super::halves::{Probe, Seen, Watcher};
use super::occurrence::{ByteRole, Occurrence, TextLine};
use crate::count::dialect::TrackedValues;
use crate::count::plan::Paths;
use crate::count::tally::{NodeId, NodeMapping};
use crate::input::Wrapper;
use crate::input::framing::Framer;

impl<A: Watcher, B: Watcher> Watcher for (A, B) {
    type Seen = (Option<A::Seen>, Option<B::Seen>);

    #[inline(always)]
    fn enter(&mut self, paths: &Paths, occurrence: &Occurrence) {
        self.0.enter(paths, occurrence);
        self.1.enter(paths, occurrence);
    }

    #[inline(always)]
    fn leaf(&mut self, paths: &Paths, occurrence: &Occurrence, payload: Option<&[u8]>) {
        self.0.leaf(paths, occurrence, payload);
        self.1.leaf(paths, occurrence, payload);
    }

    #[inline(always)]
    fn leave(&mut self, paths: &Paths, occurrence: &Occurrence) {
        self.0.leave(paths, occurrence);
        self.1.leave(paths, occurrence);
    }

    #[inline(always)]
    fn skips_up_to(&self) -> usize {
        self.0.skips_up_to().min(self.1.skips_up_to())
    }

    fn skip(&mut self, paths: &Paths, node: NodeId, count: u64) {
        self.0.skip(paths, node, count);
        self.1.skip(paths, node, count);
    }

    fn wants_payload(&mut self, paths: &Paths, node: NodeId, size: u64) -> bool {
        // Both are asked, since a watcher may prepare for the payload here.
        let first = self.0.wants_payload(paths, node, size);
        let second = self.1.wants_payload(paths, node, size);
        first || second
    }

    fn feed(&mut self, node: NodeId, bytes: &[u8]) {
        self.0.feed(node, bytes);
        self.1.feed(node, bytes);
    }

    fn set_tracked_values(&mut self, tracked_values: Option<&Arc<TrackedValues>>) {
        self.0.set_tracked_values(tracked_values);
        self.1.set_tracked_values(tracked_values);
    }

    fn open(&mut self, paths: &Paths, node: NodeId, position: u64) {
        self.0.open(paths, node, position);
        self.1.open(paths, node, position);
    }

    fn set_line(&mut self, line: Option<TextLine>) {
        self.0.set_line(line);
        self.1.set_line(line);
    }

    fn end_record(&mut self) {
        self.0.end_record();
        self.1.end_record();
    }

    fn reads_all(&self) -> bool {
        self.0.reads_all() || self.1.reads_all()
    }

    fn begin_fields(&mut self, bytes: &[u8]) {
        self.0.begin_fields(bytes);
        self.1.begin_fields(bytes);
    }

    fn end_fields(&mut self, message: NodeId) {
        self.0.end_fields(message);
        self.1.end_fields(message);
    }

    fn pass(&mut self, node: NodeId, role: ByteRole, bytes: &[u8]) {
        self.0.pass(node, role, bytes);
        self.1.pass(node, role, bytes);
    }

    #[inline(always)]
    fn seen_bytes(&self) -> usize {
        self.0.seen_bytes() + self.1.seen_bytes()
    }

    fn take_seen(&mut self, paths: &Paths) -> Option<Self::Seen> {
        Some((self.0.take_seen(paths), self.1.take_seen(paths)))
    }
}

impl<A: Probe, B: Probe> Probe for (A, B) {
    type Watcher = (A::Watcher, B::Watcher);

    fn watcher(&self) -> Self::Watcher {
        (self.0.watcher(), self.1.watcher())
    }

    fn begin_input(&mut self, framer: Framer, wrappers: &[Wrapper]) {
        self.0.begin_input(framer, wrappers);
        self.1.begin_input(framer, wrappers);
    }

    fn add(&mut self, paths: &Paths, mapping: &NodeMapping, seen: Seen<Self>) {
        if let Some(first) = seen.0 {
            self.0.add(paths, mapping, first);
        }
        if let Some(second) = seen.1 {
            self.1.add(paths, mapping, second);
        }
    }

    fn open(&mut self, paths: &Paths, node: NodeId) {
        self.0.open(paths, node);
        self.1.open(paths, node);
    }

    fn close(&mut self, paths: &Paths, occurrence: &Occurrence, is_truncated: bool) {
        self.0.close(paths, occurrence, is_truncated);
        self.1.close(paths, occurrence, is_truncated);
    }

    fn end_input(&mut self) {
        self.0.end_input();
        self.1.end_input();
    }

    fn retire(&mut self, watchers: Self::Watcher) {
        self.0.retire(watchers.0);
        self.1.retire(watchers.1);
    }
}
