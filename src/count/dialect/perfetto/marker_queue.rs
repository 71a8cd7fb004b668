//! A queue between the survey, which finds atrace markers, and the pairing of their begins and ends.
//!
//! Pairing stops now and then to sort half a million markers. So it happens between turns, where one
//! thread can do it while the others read on. The markers still reach it in the order of the file.

use std::collections::VecDeque;
use std::sync::Mutex;

use super::names::Name;
use super::pairing::{Correction, Pairing};
use super::slices::{Edge, OpenSlices};
use crate::base::locking::{into_inner, lock};

/// Past this, later ends are paired in the order of the file.
const MAX_CORRECTION_BYTES: usize = 32 << 20;
pub const MARKERS_IN_A_LIST: usize = 8192;
/// This many lists take 12 MiB, and about as long to find as one sort takes.
const MAX_LISTS: usize = 32;

/// A marker that begins or ends a slice.
pub struct TimedMarker {
    pub edge: Edge,
    pub nanos: i64,
    pub name: Option<Name>,
}

/// The tracker pairs atrace ends with their begins in the order of the file. These are the right
/// names for the ends that get another name when they are paired in order of time.
pub struct CorrectedEnds {
    /// They are in falling order of `end_number`, so that the next one can be popped.
    corrections: Vec<Correction<Option<Name>>>,
    next_end_number: u64,
    /// Whether a limit has left some out.
    pub is_partial: bool,
}

impl CorrectedEnds {
    /// The correction for the next end in the file, if it needs one.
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

    /// An end is added with the name that the order of the file gives it, so that `in_time_order`
    /// keeps a correction only where it finds another.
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

    /// Takes the next markers. If too many are queued, it waits until they are paired.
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
        let is_partial = is_full || pairing.open.has_forgotten;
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
            edge: Edge { is_end: name.is_none(), track: 1, label: SliceLabel::default() },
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
