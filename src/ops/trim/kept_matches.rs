//! Measuring how much of the matches a mender keeps, since the rest of a trace needs it.
//!
//! Each field of the root is passed on by itself. If it shrinks by less than its matches, the
//! difference has stayed.

use super::dropped_paths::DroppedPaths;
use crate::count::plan::Paths;
use crate::count::probe::{ByteRole, Listener, Mark};
use crate::count::tally::NodeId;
use crate::input::framing::Framer;
use crate::profile::Sizes;

pub struct KeptMatches<'a, L> {
    pub inner: L,
    /// What has stayed of the matches of each pattern. A match is counted only if it stayed whole.
    pub kept: Vec<Sizes>,
    dropped: &'a DroppedPaths,
    /// Gives the size of what `inner` has made so far. Without it, nothing is measured.
    pub result_size: Option<fn(&L) -> u64>,
    first_nodes: Vec<Option<NodeId>>,
    /// The messages that have been entered and not left, by their nodes in the first pass.
    open: Vec<Option<NodeId>>,
    /// The size of the result when the current field of the root began.
    result_before: u64,
    field_bytes: u64,
    /// What any pattern matches in that field, and what each does.
    matched_bytes: u64,
    matched: Vec<Sizes>,
}

impl<'a, L> KeptMatches<'a, L> {
    pub fn new(dropped: &'a DroppedPaths, inner: L) -> Self {
        let nothing = vec![Sizes::default(); dropped.is_dropped_by.len()];
        Self {
            inner,
            kept: nothing.clone(),
            dropped,
            result_size: None,
            first_nodes: vec![Some(NodeId::ROOT)],
            open: Vec::new(),
            result_before: 0,
            field_bytes: 0,
            matched_bytes: 0,
            matched: nothing,
        }
    }

    /// Returns whether a field of the root ends with `mark`.
    fn take(&mut self, mark: Mark) -> bool {
        use ByteRole::{Enter, Leaf, Leave, Streamed};
        if !matches!(mark.role, Enter | Leave | Leaf | Streamed) {
            return false;
        }
        let node = self.first_nodes[mark.node.index()];
        let around = self.open.last().copied().flatten();
        let mut is_matched = false;
        for (sizes, is_dropped) in self.matched.iter_mut().zip(&self.dropped.is_dropped_by) {
            let goes = |node: Option<NodeId>| node.is_some_and(|node| is_dropped[node.index()]);
            if goes(node) {
                is_matched = true;
                sizes.bytes += u64::from(mark.length);
                sizes.count += u64::from(matches!(mark.role, Enter | Leaf) && !goes(around));
            }
        }
        self.field_bytes += u64::from(mark.length);
        if is_matched {
            self.matched_bytes += u64::from(mark.length);
        }
        if mark.role == Enter {
            self.open.push(node);
        } else if mark.role == Leave {
            self.open.pop();
        }
        self.open.is_empty() && mark.role != Streamed
    }

    /// If several patterns match in one field, they share what has stayed by their bytes.
    fn end_field(&mut self, result_size: u64) {
        let left = result_size.saturating_sub(self.result_before);
        let gone = self.field_bytes.saturating_sub(left);
        let stayed = self.matched_bytes.saturating_sub(gone);
        for (kept, matched) in self.kept.iter_mut().zip(&mut self.matched) {
            let matched = std::mem::take(matched);
            if stayed > 0 {
                let share = u128::from(stayed) * u128::from(matched.bytes);
                kept.bytes += (share / u128::from(self.matched_bytes)) as u64;
            }
            if gone == 0 {
                kept.count += matched.count;
            }
        }
        self.result_before = result_size;
        self.field_bytes = 0;
        self.matched_bytes = 0;
    }
}

impl<L: Listener> Listener for KeptMatches<'_, L> {
    fn begin_input(&mut self, framer: Framer) {
        self.inner.begin_input(framer);
    }

    fn hear(&mut self, paths: &Paths, marks: &[Mark], mut rest: &[u8]) {
        let Some(result_size) = self.result_size else {
            return self.inner.hear(paths, marks, rest);
        };
        self.dropped.catch_up(paths, &mut self.first_nodes);
        let mut first_unheard = 0;
        let mut length = 0;
        for (index, &mark) in marks.iter().enumerate() {
            length += mark.length as usize;
            if self.take(mark) {
                let bytes = rest.split_off(..length).unwrap_or_default();
                self.inner.hear(paths, &marks[first_unheard..=index], bytes);
                self.end_field(result_size(&self.inner));
                first_unheard = index + 1;
                length = 0;
            }
        }
        self.inner.hear(paths, &marks[first_unheard..], rest);
    }

    fn end_input(&mut self) {
        self.inner.end_input();
        self.open.clear();
        if let Some(result_size) = self.result_size {
            self.end_field(result_size(&self.inner));
        }
    }
}
