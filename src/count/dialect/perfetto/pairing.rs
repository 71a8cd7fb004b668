//! Pairing the ends of slices with their begins in order of time, which is not that of the file.
//!
//! The caller says what it would assume about each end from the file's order alone. Only the ends for
//! which time gives another answer are kept, so that a second read can put them right.

use super::lanes::Lanes;
use super::slices::{Lane, Phase, SliceValue, Slices};

/// When the waiting begins and ends hold this much, the earlier half of them are paired.
const MAX_WAITING_BYTES: usize = 24 << 20;
/// One in this many of their times tells well enough where that half ends.
const SAMPLING_STEP: usize = 61;

struct Waiting<T> {
    nanos: i64,
    tag: u32,
    is_end: bool,
    /// How many ends came before it in the file.
    end_number: u64,
    /// The value of a begin, or what was assumed for an end.
    value: T,
}

impl<T: SliceValue> Waiting<T> {
    fn bytes(&self) -> usize {
        size_of::<Self>() + self.value.held_bytes()
    }
}

pub struct Pairing<T> {
    /// Lanes do not bear on each other, and each is nearly in order already. So each is sorted alone.
    waiting: Lanes<Waiting<T>>,
    waiting_bytes: usize,
    open: Slices<T>,
    /// What an end has that closes no slice. If that is `None`, it keeps what was assumed.
    of_unpaired: Option<T>,
    pub ends: u64,
    corrections: Vec<(u64, T)>,
    pub correction_bytes: usize,
}

impl<T: SliceValue> Pairing<T> {
    pub fn new(of_unpaired: Option<T>) -> Self {
        Self {
            waiting: Lanes::new(),
            waiting_bytes: 0,
            open: Slices::new(),
            of_unpaired,
            ends: 0,
            corrections: Vec::new(),
            correction_bytes: 0,
        }
    }

    /// Takes the next begin with its value, or the next end with the value that is assumed for it.
    #[inline]
    pub fn add(&mut self, phase: Phase, nanos: i64, lane: Lane, value: T) {
        let is_end = phase == Phase::End;
        let waiting = Waiting { nanos, tag: lane.tag, is_end, end_number: self.ends, value };
        self.ends += u64::from(is_end);
        self.waiting_bytes += waiting.bytes();
        self.waiting.push(lane.id, waiting);
        if self.waiting_bytes + self.waiting.bytes() > MAX_WAITING_BYTES {
            self.pair_earlier_half();
        }
    }

    #[cold]
    fn pair_earlier_half(&mut self) {
        let all = self.waiting.iter_mut().flat_map(|(_, list)| list.iter());
        let mut times = Vec::from_iter(all.step_by(SAMPLING_STEP).map(|waiting| waiting.nanos));
        let middle = times.len() / 2;
        self.pair_until(*times.select_nth_unstable(middle).1);
    }

    fn pair_until(&mut self, last_nanos: i64) {
        let mut lanes = std::mem::replace(&mut self.waiting, Lanes::new());
        for (id, list) in lanes.iter_mut() {
            // The sort is stable, so what happens at one time stays in the order of the file.
            list.sort_by_key(|waiting| waiting.nanos);
            let count = list.partition_point(|waiting| waiting.nanos <= last_nanos);
            list.drain(..count).for_each(|waiting| self.pair(id, waiting));
            list.shrink_to(2 * list.len());
        }
        lanes.drop_empty();
        self.waiting = lanes;
    }

    #[inline]
    fn pair(&mut self, id: u64, waiting: Waiting<T>) {
        self.waiting_bytes -= waiting.bytes();
        let lane = Lane { id, tag: waiting.tag };
        if !waiting.is_end {
            return self.open.begin(lane, waiting.value);
        }
        let found = self.open.end(lane).or_else(|| self.of_unpaired.clone());
        if let Some(value) = found.filter(|value| *value != waiting.value) {
            self.correction_bytes += size_of::<(u64, T)>() + value.held_bytes();
            self.corrections.push((waiting.end_number, value));
        }
    }

    pub fn finish(mut self) -> Corrections<T> {
        self.pair_until(i64::MAX);
        self.corrections.sort_unstable_by_key(|&(number, _)| number);
        Corrections {
            by_end_number: self.corrections,
            asked: 0,
            has_forgotten: self.open.has_forgotten,
        }
    }
}

/// The ends whose value in order of time is not the one that was assumed.
pub struct Corrections<T> {
    by_end_number: Vec<(u64, T)>,
    /// How many of those [`Self::next`] has given.
    asked: usize,
    /// Whether there were too many open slices to keep.
    pub has_forgotten: bool,
}

impl<T> Corrections<T> {
    pub fn none() -> Self {
        Self { by_end_number: Vec::new(), asked: 0, has_forgotten: false }
    }

    #[inline]
    pub fn of(&self, end_number: u64) -> Option<&T> {
        let index =
            self.by_end_number.binary_search_by_key(&end_number, |&(number, _)| number).ok()?;
        Some(&self.by_end_number[index].1)
    }

    /// The same for a caller that asks about each end once, and in order.
    #[inline]
    pub fn next(&mut self, end_number: u64) -> Option<&T> {
        let next = self.by_end_number.get(self.asked);
        let (_, value) = next.filter(|&&(number, _)| number == end_number)?;
        self.asked += 1;
        Some(value)
    }

    pub fn values(&self) -> impl Iterator<Item = &T> {
        self.by_end_number.iter().map(|(_, value)| value)
    }
}
