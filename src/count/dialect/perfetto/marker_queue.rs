//! The atrace markers of a survey on their way to being paired.
//!
//! Pairing stops now and then to sort half a million markers. So it happens between turns, where one
//! thread can do it while the others read on. The markers still reach it in the order of the file.

use std::collections::VecDeque;
use std::sync::Mutex;

use super::pairing::{Corrections, Pairing};
use super::slices::{Lane, Phase, Slices};
use super::survey::SliceName;
use crate::base::locking::{into_inner, lock};

/// Past this, later ends are paired in the order of the file.
const MAX_CORRECTION_BYTES: usize = 32 << 20;
pub const MARKERS_IN_A_LIST: usize = 8192;
/// This many take 12 MiB, and about as long to find as one sort takes.
const MAX_LISTS: usize = 32;

/// A marker that begins or ends a slice.
pub struct TimedMarker {
    pub phase: Phase,
    pub nanos: i64,
    pub lane: Lane,
    pub name: SliceName,
}

pub struct MarkerQueue {
    lists: Mutex<VecDeque<Vec<TimedMarker>>>,
    pairer: Mutex<Pairer>,
}

struct Pairer {
    /// The open slices as the tracker will see them.
    in_file_order: Slices<SliceName>,
    pairing: Pairing<SliceName>,
}

impl Pairer {
    fn is_full(&self) -> bool {
        self.pairing.correction_bytes >= MAX_CORRECTION_BYTES
    }

    #[inline(always)]
    fn add(&mut self, marker: TimedMarker) {
        let TimedMarker { phase, nanos, lane, mut name } = marker;
        match phase {
            Phase::End => name = self.in_file_order.end(lane).flatten(),
            _ => self.in_file_order.begin(lane, name.clone()),
        }
        self.pairing.add(phase, nanos, lane, name);
    }
}

impl MarkerQueue {
    pub fn new() -> Self {
        let pairer = Pairer { in_file_order: Slices::new(), pairing: Pairing::new(Some(None)) };
        Self { lists: Mutex::default(), pairer: pairer.into() }
    }

    /// Takes the next markers. If too many are queued, it waits until they are paired.
    pub fn push(&self, markers: Vec<TimedMarker>) {
        lock(&self.lists).push_back(markers);
        if lock(&self.lists).len() > MAX_LISTS {
            self.pair(&mut lock(&self.pairer));
        }
    }

    /// Pairs the queued markers, unless another thread is doing so.
    pub fn work_off(&self) {
        if let Ok(mut pairer) = self.pairer.try_lock() {
            self.pair(&mut pairer);
        }
    }

    fn pair(&self, pairer: &mut Pairer) {
        let next_list = || lock(&self.lists).pop_front();
        while let Some(markers) = next_list() {
            if !pairer.is_full() {
                markers.into_iter().for_each(|marker| pairer.add(marker));
            }
        }
    }

    /// The names that pairing by time has put right, and whether a limit has left later ends out.
    pub fn finish(self) -> (Corrections<SliceName>, bool) {
        self.work_off();
        let pairer = into_inner(self.pairer);
        let is_full = pairer.is_full();
        (pairer.pairing.finish(), is_full)
    }
}

#[cfg(test)]
mod tests {
    use super::super::names::Name;
    use super::super::slices::Track;
    use super::*;

    #[test]
    fn markers_pair_in_order_however_long_they_are_queued() {
        let marker = |phase, nanos, name: Option<usize>| TimedMarker {
            phase,
            nanos,
            lane: Lane::new(0, 0, Track::Thread(1), 0),
            name: name.map(Name::Lasting),
        };
        let count = 3 * MAX_LISTS;
        for lists_between_help in [1, 7, count + 1] {
            let queue = MarkerQueue::new();
            for slice in 0..count {
                // The file has each end before its begin.
                let start = 10 * slice as i64;
                queue.push(vec![
                    marker(Phase::End, start + 1, None),
                    marker(Phase::Begin, start, Some(slice)),
                ]);
                assert!(lock(&queue.lists).len() <= MAX_LISTS);
                if (slice + 1) % lists_between_help == 0 {
                    queue.work_off();
                }
            }
            let (names, lacks_later_ends) = queue.finish();
            assert!(names.values().cloned().eq((0..count).map(|slice| Some(Name::Lasting(slice)))));
            assert!(!lacks_later_ends);
        }
    }
}
