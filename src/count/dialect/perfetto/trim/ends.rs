//! Dropping the end of each slice if, and only if, its begin is dropped.
//!
//! Usually the user's patterns match both the begin and the end of a slice, or neither. If they
//! match only one of the two, the end is an exception: it is dropped if unmatched, and kept if
//! matched. The survey pairs ends with begins in time order to find the exceptions. All that later
//! passes need from it is one bit for each end.

use std::sync::Arc;

use super::super::pairing::Pairing;
use super::super::slices::{SliceEdge, SliceValue};

/// The value of a slice is whether it is dropped.
impl SliceValue for bool {
    fn loses_its_end_with(&self, outer_goes: &bool) -> bool {
        *outer_goes && !*self
    }
}

/// How one pass over the trace decides which begins and ends of slices are dropped.
pub trait SliceEdgeDecider {
    /// Whether the begin or the end at `edge` is dropped. A begin is dropped if it `is_matched`,
    /// and so is an end that closes no slice.
    fn should_drop(&mut self, edge: SliceEdge, nanos: i64, is_matched: bool) -> bool;
}

/// Decides for the survey. It assumes that an end is dropped if it is matched, and notes the
/// exceptions as the pairing finds them.
pub struct EndFinder {
    pub pairing: Pairing<bool>,
    /// A bit for each end, in the order of the file, which is set if that end is an exception.
    exceptions: Vec<u64>,
    /// Whether any end that is matched stays, since its begin does.
    pub keeps_a_matched_end: bool,
}

impl EndFinder {
    pub fn new() -> Self {
        Self { pairing: Pairing::new(None), exceptions: Vec::new(), keeps_a_matched_end: false }
    }

    fn note_exceptions(&mut self) {
        while let Some(correction) = self.pairing.corrections.pop() {
            let word = (correction.end_number / 64) as usize;
            if word >= self.exceptions.len() {
                self.exceptions.resize(word + 1, 0);
            }
            self.exceptions[word] |= 1 << (correction.end_number % 64);
            self.keeps_a_matched_end |= !correction.value;
        }
    }

    /// Pairs the last ends, once the trace has ended.
    pub fn finish(&mut self) -> KnownEnds {
        self.pairing.pair_rest();
        self.note_exceptions();
        KnownEnds { exceptions: self.exceptions.as_slice().into(), next_end_number: 0 }
    }
}

impl SliceEdgeDecider for EndFinder {
    fn should_drop(&mut self, edge: SliceEdge, nanos: i64, is_matched: bool) -> bool {
        self.pairing.add(edge, nanos, is_matched);
        self.note_exceptions();
        is_matched
    }
}

/// Decides for a later pass, which must meet the same ends in the same order as the survey did.
#[derive(Clone)]
pub struct KnownEnds {
    exceptions: Arc<[u64]>,
    next_end_number: usize,
}

impl SliceEdgeDecider for KnownEnds {
    fn should_drop(&mut self, edge: SliceEdge, _: i64, is_matched: bool) -> bool {
        if !edge.is_end {
            return is_matched;
        }
        let number = self.next_end_number;
        self.next_end_number += 1;
        let word = self.exceptions.get(number / 64).copied().unwrap_or(0);
        let is_exception = word >> (number % 64) & 1 == 1;
        is_matched != is_exception
    }
}
