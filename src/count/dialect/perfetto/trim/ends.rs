//! Making the end of each slice go or stay as its begin does.
//!
//! The survey pairs them in order of time. Most ends are matched just when their begins are, so all
//! that the later passes need is one bit for each end, which says whether it is an exception.

use std::sync::Arc;

use super::super::pairing::Pairing;
use super::super::slices::{Edge, SliceValue};

/// The value of a slice is whether it goes.
impl SliceValue for bool {
    fn is_harmed_by(&self, outer_goes: &bool) -> bool {
        *outer_goes && !*self
    }
}

/// What a pass knows about the ends of slices.
pub trait Ends {
    /// Whether the begin or the end at `edge` goes. An end of no known slice does if it `is_matched`.
    fn goes(&mut self, edge: Edge, nanos: i64, is_matched: bool) -> bool;
}

/// The survey's. It takes each end to go as it is matched, and finds the exceptions.
pub struct SoughtEnds {
    pairing: Pairing<bool>,
    /// A bit for each end, in the order of the file.
    exceptions: Vec<u64>,
    keeps_a_matched_end: bool,
}

/// What the survey has found out about ends.
pub struct FoundEnds {
    pub known: KnownEnds,
    /// Whether some end stays although it is matched.
    pub keeps_a_matched_end: bool,
    /// Whether too many slices were open at once to pair them all.
    pub has_forgotten: bool,
    /// Whether a slice that stays is closed only by the end of one around it that goes.
    pub has_harmed: bool,
}

impl SoughtEnds {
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

    pub fn finish(mut self) -> FoundEnds {
        self.pairing.pair_rest();
        self.note_exceptions();
        FoundEnds {
            known: KnownEnds { exceptions: self.exceptions.into(), next_end_number: 0 },
            keeps_a_matched_end: self.keeps_a_matched_end,
            has_forgotten: self.pairing.open.has_forgotten,
            has_harmed: self.pairing.open.has_harmed,
        }
    }
}

impl Ends for SoughtEnds {
    fn goes(&mut self, edge: Edge, nanos: i64, is_matched: bool) -> bool {
        self.pairing.add(edge, nanos, is_matched);
        self.note_exceptions();
        is_matched
    }
}

/// A later pass's, which is shown the same ends as the survey was.
#[derive(Clone)]
pub struct KnownEnds {
    exceptions: Arc<[u64]>,
    next_end_number: usize,
}

impl Ends for KnownEnds {
    fn goes(&mut self, edge: Edge, _: i64, is_matched: bool) -> bool {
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
