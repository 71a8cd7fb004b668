//! Finding when the data of a trace begins and how long it runs, ignoring stray timestamps.

use std::ops::RangeInclusive;

use ahash::AHashMap;

const SECOND_NANOS: i64 = 1_000_000_000;
const MINUTE_NANOS: i64 = 60 * SECOND_NANOS;
pub const DAY_NANOS: i64 = 86_400 * SECOND_NANOS;
/// With more buckets than this, they are made four times as wide. So a span is accurate to about
/// one part in 4,000.
const MAX_BUCKETS: usize = 16_384;

/// The data in one stretch of time.
#[derive(Clone, Copy)]
struct Bucket {
    first: i64,
    last: i64,
    bytes: u64,
}

/// A histogram of a trace's bytes over time, in bounded memory.
#[derive(Default)]
pub struct Timestamps {
    /// A time belongs to the bucket at `nanos >> width_bits`.
    buckets: AHashMap<i64, Bucket>,
    width_bits: u32,
    /// Writers put 0 for an unknown time, so these bytes count only if the rest begins near 0.
    bytes_at_zero: u64,
}

impl Timestamps {
    #[inline]
    pub fn add(&mut self, nanos: i64, bytes: usize) {
        if nanos == 0 {
            self.bytes_at_zero += bytes as u64;
            return;
        }
        self.merge(Bucket { first: nanos, last: nanos, bytes: bytes as u64 });
        while self.buckets.len() > MAX_BUCKETS {
            self.width_bits += 2;
            for (_, bucket) in std::mem::take(&mut self.buckets) {
                self.merge(bucket);
            }
        }
    }

    #[inline]
    fn merge(&mut self, more: Bucket) {
        let key = more.first >> self.width_bits;
        let bucket = self.buckets.entry(key).or_insert(Bucket { bytes: 0, ..more });
        bucket.first = bucket.first.min(more.first);
        bucket.last = bucket.last.max(more.last);
        bucket.bytes += more.bytes;
    }

    /// Whether over a tenth of the data lies outside the `recorded` times. It is then taken for
    /// another trace, which is joined to this one and does not give its own start and end. Buffers
    /// may hold data from up to a minute before the start, but all data sources have stopped by the
    /// end.
    pub fn has_much_data_outside(&self, recorded: &RangeInclusive<i64>) -> bool {
        let earliest = recorded.start().saturating_sub(MINUTE_NANOS);
        let latest = recorded.end().saturating_add(SECOND_NANOS);
        let mut all = 0;
        let mut outside = 0;
        for bucket in self.buckets.values() {
            all += bucket.bytes;
            if bucket.last < earliest || bucket.first > latest {
                outside += bucket.bytes;
            }
        }
        outside > all / 10
    }

    /// The buckets of the real data, in time order. A gap of over a day means that the timestamps
    /// on its two sides are in different clocks. So the buckets are divided at such gaps, and the
    /// group with the most bytes is the real data. The earliest group wins a tie.
    fn real_data(&self) -> Vec<Bucket> {
        let mut all = Vec::from_iter(self.buckets.values().copied());
        all.sort_unstable_by_key(|bucket| bucket.first);
        let runs = all.chunk_by(|one, next| next.first.saturating_sub(one.last) <= DAY_NANOS);
        let mut real = runs.rev().max_by_key(|run| total_bytes(run)).unwrap_or_default().to_vec();
        let is_near_zero =
            real.first().is_none_or(|start| (0..MINUTE_NANOS).contains(&start.first));
        if self.bytes_at_zero > 0 && is_near_zero {
            real.insert(0, Bucket { first: 0, last: 0, bytes: self.bytes_at_zero });
        }
        real
    }

    pub fn first(&self) -> Option<i64> {
        Some(self.real_data().first()?.first)
    }

    /// The time that the data covers. The first and last 1% of its bytes are left out, so that no
    /// stray or closing packet stretches it. A gap of over a minute is assumed to lie between two
    /// joined traces, and is left out. So is data outside the `recorded` times, since the kernel's
    /// buffers may hold data from before tracing started.
    pub fn span_nanos(&self, recorded: &RangeInclusive<i64>) -> Option<u64> {
        let mut buckets = self.real_data();
        buckets
            .retain(|bucket| bucket.last >= *recorded.start() && bucket.first <= *recorded.end());
        let hundredth = total_bytes(&buckets) / 100;
        let start = first_after(buckets.iter(), hundredth)?.first;
        let end = first_after(buckets.iter().rev(), hundredth)?.last;
        let mut span = end.abs_diff(start);
        for pair in buckets.windows(2) {
            let gap = pair[1].first.abs_diff(pair[0].last);
            if pair[0].last >= start && pair[1].first <= end && gap > MINUTE_NANOS as u64 {
                span -= gap;
            }
        }
        Some(span)
    }
}

fn total_bytes(buckets: &[Bucket]) -> u64 {
    buckets.iter().map(|bucket| bucket.bytes).sum()
}

/// The first of `buckets` that does not lie wholly within their first `skipped_bytes`.
fn first_after<'b>(
    buckets: impl Iterator<Item = &'b Bucket>,
    skipped_bytes: u64,
) -> Option<Bucket> {
    let mut bytes = 0;
    for bucket in buckets {
        bytes += bucket.bytes;
        if bytes > skipped_bytes {
            return Some(*bucket);
        }
    }
    None
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_span_stays_close_when_the_buckets_are_widened() {
        let mut timestamps = Timestamps::default();
        for millis in 0..100_000 {
            timestamps.add(DAY_NANOS + millis * 1_000_000, 10);
        }
        timestamps.add(DAY_NANOS + 60 * MINUTE_NANOS, 10);
        timestamps.add(9 * DAY_NANOS, 500_000);
        assert_eq!(timestamps.first(), Some(DAY_NANOS));
        let span = timestamps.span_nanos(&(0..=i64::MAX)).unwrap();
        assert!(span.abs_diff(98_000_000_000) < 50_000_000);
    }
}
