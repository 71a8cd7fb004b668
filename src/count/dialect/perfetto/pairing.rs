//! Pairing the ends of slices with their begins in time order, which may differ from file order.
//!
//! Each slice has a value, such as its name, and an end should get the value of its begin. The
//! caller reads the trace twice. In the first read it passes in a cheap assumption for each end,
//! such as the name that file order gives, and gets a correction for each one that is wrong. In the
//! second read it makes the same assumptions, and applies the corrections.

use super::slices::{OpenSlices, SliceEdge, SliceLabel, SliceValue};
use super::track_lists::TrackLists;

/// When the waiting begins and ends hold this much, the earlier half of them are paired.
const MAX_WAITING_BYTES: usize = 24 << 20;
/// The median of their times is estimated from a sample of one in this many.
const SAMPLING_STEP: usize = 61;

struct WaitingEdge<T> {
    nanos: i64,
    label: SliceLabel,
    is_end: bool,
    /// How many ends came before it in the file.
    end_number: u64,
    /// The value of a begin, or what was assumed for an end.
    value: T,
}

impl<T: SliceValue> WaitingEdge<T> {
    fn bytes(&self) -> usize {
        size_of::<Self>() + self.value.held_bytes()
    }
}

/// An end whose assumed value was wrong, with the right `value`.
pub struct Correction<T> {
    /// How many ends came before it in the file.
    pub end_number: u64,
    pub value: T,
}

pub struct Pairing<T> {
    /// The begins and ends that are not paired yet. Tracks are independent, and each is nearly in
    /// order already, so each is sorted separately.
    waiting_by_track: TrackLists<WaitingEdge<T>>,
    waiting_bytes: usize,
    pub open: OpenSlices<T>,
    /// The value for an end that closes no slice. If `None`, such an end keeps its assumed value.
    value_of_unpaired: Option<T>,
    end_count: u64,
    /// The corrections so far, in no order. The caller may take them out.
    pub corrections: Vec<Correction<T>>,
    pub correction_bytes: usize,
}

impl<T: SliceValue> Pairing<T> {
    pub fn new(value_of_unpaired: Option<T>) -> Self {
        Self {
            waiting_by_track: TrackLists::new(),
            waiting_bytes: 0,
            open: OpenSlices::new(),
            value_of_unpaired,
            end_count: 0,
            corrections: Vec::new(),
            correction_bytes: 0,
        }
    }

    /// Adds the next begin with its value, or the next end with its assumed value.
    #[inline]
    pub fn add(&mut self, edge: SliceEdge, nanos: i64, value: T) {
        let SliceEdge { is_end, track, label } = edge;
        let waiting = WaitingEdge { nanos, label, is_end, end_number: self.end_count, value };
        self.end_count += u64::from(is_end);
        self.waiting_bytes += waiting.bytes();
        self.waiting_by_track.push(track, waiting);
        if self.waiting_bytes + self.waiting_by_track.bytes() > MAX_WAITING_BYTES {
            self.pair_earlier_half();
        }
    }

    /// Pairs all that still wait, once the trace has ended.
    pub fn pair_rest(&mut self) {
        self.pair_until(i64::MAX);
    }

    #[cold]
    fn pair_earlier_half(&mut self) {
        let all = self.waiting_by_track.iter_mut().flat_map(|(_, list)| list.iter());
        let mut times = Vec::from_iter(all.step_by(SAMPLING_STEP).map(|waiting| waiting.nanos));
        let middle = times.len() / 2;
        let (_, &mut median, _) = times.select_nth_unstable(middle);
        self.pair_until(median);
    }

    fn pair_until(&mut self, last_nanos: i64) {
        let mut tracks = std::mem::replace(&mut self.waiting_by_track, TrackLists::new());
        for (track, list) in tracks.iter_mut() {
            // The sort is stable, so what happens at one time stays in the order of the file.
            list.sort_by_key(|waiting| waiting.nanos);
            let count = list.partition_point(|waiting| waiting.nanos <= last_nanos);
            for waiting in list.drain(..count) {
                self.pair(track, waiting);
            }
            list.shrink_to(2 * list.len());
        }
        tracks.drop_empty();
        self.waiting_by_track = tracks;
    }

    #[inline]
    fn pair(&mut self, track: u64, waiting: WaitingEdge<T>) {
        self.waiting_bytes -= waiting.bytes();
        let edge = SliceEdge { is_end: waiting.is_end, track, label: waiting.label };
        if !edge.is_end {
            self.open.begin(edge, waiting.value);
            return;
        }
        let of_begin = self.open.end(edge);
        let Some(value) = of_begin.or_else(|| self.value_of_unpaired.clone()) else { return };
        if value != waiting.value {
            self.correction_bytes += size_of::<Correction<T>>() + value.held_bytes();
            self.corrections.push(Correction { end_number: waiting.end_number, value });
        }
    }
}
