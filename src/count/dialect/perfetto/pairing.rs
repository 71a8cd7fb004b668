//! Pairing the ends of slices with their begins in order of time, which is not that of the file.
//!
//! The caller says what it would assume about each end from the file's order alone. Only the ends for
//! which time gives another answer are kept, so that a second read can put them right.

use super::slices::{Lane, Phase, SliceValue, Slices};

/// When the waiting begins and ends hold this much, the earlier half of them are paired.
const MAX_WAITING_BYTES: usize = 24 << 20;

struct Waiting<T> {
    nanos: i64,
    lane: Lane,
    /// For an end, how many ends came before it in the file.
    end_number: Option<u64>,
    /// The value of a begin, or what was assumed for an end.
    value: T,
}

impl<T: SliceValue> Waiting<T> {
    fn bytes(&self) -> usize {
        size_of::<Self>() + self.value.held_bytes()
    }
}

pub struct Pairing<T> {
    waiting: Vec<Waiting<T>>,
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
            waiting: Vec::new(),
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
        let end_number = (phase == Phase::End).then_some(self.ends);
        self.ends += u64::from(end_number.is_some());
        let waiting = Waiting { nanos, lane, end_number, value };
        self.waiting_bytes += waiting.bytes();
        self.waiting.push(waiting);
        if self.waiting_bytes > MAX_WAITING_BYTES {
            self.pair_earliest(self.waiting.len().div_ceil(2));
        }
    }

    fn pair_earliest(&mut self, count: usize) {
        // The index is part of the key, so what happens at one time stays in the order of the file.
        let key = |index: usize, nanos: i64| i128::from(nanos) << 64 | index as i128;
        let numbered = self.waiting.iter().enumerate();
        let mut order = Vec::from_iter(numbered.map(|(index, waiting)| key(index, waiting.nanos)));
        let Some(last_index) = count.checked_sub(1) else { return };
        let last = *order.select_nth_unstable(last_index).1;
        order[..count].sort_unstable();
        for &earliest in &order[..count] {
            self.pair(earliest as usize);
        }
        let mut indexes = 0..;
        self.waiting
            .retain(|waiting| indexes.next().is_some_and(|at| key(at, waiting.nanos) > last));
    }

    fn pair(&mut self, index: usize) {
        let waiting = &mut self.waiting[index];
        self.waiting_bytes -= waiting.bytes();
        let Some(number) = waiting.end_number else {
            return self.open.begin(waiting.lane, std::mem::take(&mut waiting.value));
        };
        let found = self.open.end(waiting.lane).or_else(|| self.of_unpaired.clone());
        if let Some(value) = found.filter(|value| *value != waiting.value) {
            self.correction_bytes += size_of::<(u64, T)>() + value.held_bytes();
            self.corrections.push((number, value));
        }
    }

    pub fn finish(mut self) -> Corrections<T> {
        self.pair_earliest(self.waiting.len());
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
