//! A queue between the survey, which finds atrace markers, and the pairing of begins with ends.
//!
//! Pairing sometimes has to sort half a million markers, which is too slow for a turn. So one
//! thread pairs between turns while the others keep reading. The queue keeps the file's order.

use std::collections::VecDeque;
use std::sync::Mutex;

use super::names::Name;
use super::pairing::{Correction, Pairing};
use super::slices::{OpenSlices, SliceEdge};
use crate::base::locking::{into_inner, lock};

/// Once the corrections take this much memory, later ends are paired in the order of the file.
const MAX_CORRECTION_BYTES: usize = 32 << 20;
pub const MARKERS_IN_A_LIST: usize = 8192;
/// The queue's limit. This many lists take 12 MiB, and take about as long to fill as one sort.
const MAX_LISTS: usize = 32;

/// A marker that begins or ends a slice.
pub struct TimedMarker {
    pub edge: SliceEdge,
    pub nanos: i64,
    pub name: Option<Name>,
}

/// The tracker names each atrace end after its begin, pairing them in file order. These are the
/// corrected names for the ends where pairing in time order gives a different name.
pub struct CorrectedEnds {
    /// They are in falling order of `end_number`, so that the next one can be popped.
    corrections: Vec<Correction<Option<Name>>>,
    next_end_number: u64,
    /// Whether a memory limit was reached, so that some corrections may be missing.
    pub is_partial: bool,
}

impl CorrectedEnds {
    /// The correction for the next end in the file, if it needs one. Call it once for every end.
    #[inline]
    pub fn next(&mut self) -> Option<Correction<Option<Name>>> {
        let end_number = self.next_end_number;
        self.next_end_number += 1;
        self.corrections.pop_if(|correction| correction.end_number == end_number)
    }
}

pub struct MarkerQueue {
    lists: Mutex<VecDeque<Vec<TimedMarker>>>,
    pairer: Mutex<Pairer>,
}

struct Pairer {
    /// The open slices as the tracker will see them.
    in_file_order: OpenSlices<Option<Name>>,
    in_time_order: Pairing<Option<Name>>,
}

impl Pairer {
    fn is_full(&self) -> bool {
        self.in_time_order.correction_bytes >= MAX_CORRECTION_BYTES
    }

    /// An end is added with the name that file order gives it. So `in_time_order` records a
    /// correction only where time order gives a different name.
    #[inline(always)]
    fn add(&mut self, marker: TimedMarker) {
        let TimedMarker { edge, nanos, mut name } = marker;
        if edge.is_end {
            name = self.in_file_order.end(edge).flatten();
        } else {
            self.in_file_order.begin(edge, name.clone());
        }
        self.in_time_order.add(edge, nanos, name);
    }
}

impl MarkerQueue {
    pub fn new() -> Self {
        // An end that closes no slice has no name.
        let in_time_order = Pairing::new(Some(None));
        let pairer = Pairer { in_file_order: OpenSlices::new(), in_time_order };
        Self { lists: Mutex::default(), pairer: pairer.into() }
    }

    /// Queues the next markers. If the queue is then too long, this blocks and pairs them all.
    pub fn push(&self, markers: Vec<TimedMarker>) {
        lock(&self.lists).push_back(markers);
        if lock(&self.lists).len() > MAX_LISTS {
            self.pair_queued(&mut lock(&self.pairer));
        }
    }

    /// Pairs the queued markers, unless another thread is doing so.
    pub fn pair_if_idle(&self) {
        if let Ok(mut pairer) = self.pairer.try_lock() {
            self.pair_queued(&mut pairer);
        }
    }

    fn pair_queued(&self, pairer: &mut Pairer) {
        let next_list = || lock(&self.lists).pop_front();
        while let Some(markers) = next_list() {
            if pairer.is_full() {
                continue;
            }
            for marker in markers {
                pairer.add(marker);
            }
        }
    }

    pub fn finish(self) -> CorrectedEnds {
        self.pair_if_idle();
        let pairer = into_inner(self.pairer);
        let is_full = pairer.is_full();
        let mut pairing = pairer.in_time_order;
        pairing.pair_rest();
        let mut corrections = pairing.corrections;
        corrections.sort_unstable_by_key(|correction| std::cmp::Reverse(correction.end_number));
        let is_partial = is_full || pairing.open.has_evicted;
        CorrectedEnds { corrections, next_end_number: 0, is_partial }
    }
}

#[cfg(test)]
mod tests {
    use super::super::slices::SliceLabel;
    use super::*;

    #[test]
    fn markers_pair_in_order_however_long_they_are_queued() {
        let marker = |nanos, name: Option<usize>| TimedMarker {
            edge: SliceEdge { is_end: name.is_none(), track: 1, label: SliceLabel::default() },
            nanos,
            name: name.map(Name::Lasting),
        };
        let count = 3 * MAX_LISTS;
        for lists_between_help in [1, 7, count + 1] {
            let queue = MarkerQueue::new();
            for slice in 0..count {
                // The file has each end before its begin.
                let start = 10 * slice as i64;
                queue.push(vec![marker(start + 1, None), marker(start, Some(slice))]);
                assert!(lock(&queue.lists).len() <= MAX_LISTS);
                if (slice + 1) % lists_between_help == 0 {
                    queue.pair_if_idle();
                }
            }
            let mut ends = queue.finish();
            assert!(!ends.is_partial);
            for slice in 0..count {
                assert!(ends.next().unwrap().value == Some(Name::Lasting(slice)));
            }
        }
    }
}
