//! How many of a field's bytes repeat a value that it has had before in the same root message.
//!
//! Hashes of distinct values are kept until the table is full, and so far the count is exact.
//! From then on it holds a sample, in which a value's chance is in proportion to its length.
//! That estimates the distinct bytes, and the rest of the field's bytes are repeats.

use ahash::{AHashMap, RandomState};

const MAX_VALUES: usize = 1_500_000;
/// An estimate of fewer standard errors than this could be chance, and is not given.
const SIGNIFICANT: f64 = 4.0;

/// The seeds are fixed, so that the same input gives the same estimate.
const HASHER: RandomState = RandomState::with_seeds(1, 2, 3, 4);

pub struct Duplicates {
    /// The field and the length of each sampled value, by hash.
    sample: AHashMap<u64, (u32, f32)>,
    capacity: usize,
    /// The chance, for each byte of its length, that a value is in the sample.
    rate: f64,
    fields: Vec<FieldBytes>,
}

#[derive(Clone, Copy, Default)]
struct FieldBytes {
    bytes: u64,
    /// Repeats that were seen for certain.
    repeated: u64,
}

impl Default for Duplicates {
    fn default() -> Self {
        Self { sample: AHashMap::new(), capacity: MAX_VALUES, rate: 1.0, fields: Vec::new() }
    }
}

fn chance(rate: f64, length: f32) -> f64 {
    (rate * f64::from(length)).min(1.0)
}

fn is_sampled(key: u64, chance: f64) -> bool {
    const BITS: u32 = f64::MANTISSA_DIGITS;
    ((key >> (u64::BITS - BITS)) as f64) < chance * (1_u64 << BITS) as f64
}

impl Duplicates {
    pub fn add(&mut self, field: u32, message: u64, hash: u64, length: u64) {
        if self.fields.len() <= field as usize {
            self.fields.resize(field as usize + 1, FieldBytes::default());
        }
        let sums = &mut self.fields[field as usize];
        sums.bytes += length;
        let key = HASHER.hash_one((hash, field, message));
        if !is_sampled(key, chance(self.rate, length as f32)) {
            return;
        }
        if self.sample.insert(key, (field, length as f32)).is_some() {
            sums.repeated += length;
        }
        while self.sample.len() > self.capacity {
            self.rate /= 2.0;
            let kept = self
                .sample
                .drain()
                .filter(|&(key, (_, length))| is_sampled(key, chance(self.rate, length)));
            // Removing in place would leave tombstones, and the table would grow.
            let kept: Vec<_> = kept.collect();
            self.sample.extend(kept);
        }
    }

    /// The bytes of repeats, for each field in turn.
    pub fn repeated_bytes(&self) -> impl Iterator<Item = u64> {
        // The sums are integers, so that the order of the table does not matter.
        let mut distinct = vec![(0_u64, 0_u128); self.fields.len()];
        for &(field, length) in self.sample.values() {
            let chance = chance(self.rate, length);
            let (bytes, variance) = &mut distinct[field as usize];
            let weight = f64::from(length) / chance;
            *bytes += weight.round() as u64;
            *variance += (weight * weight * (1.0 - chance)) as u128;
        }
        self.fields.iter().zip(distinct).map(|(sums, (distinct, variance))| {
            let estimate = sums.bytes.saturating_sub(distinct);
            // A value that is missing from the sample shows no variance, so allow for one.
            let error = (variance as f64).sqrt() + 1.0 / self.rate;
            let is_trusted = self.rate < 1.0 && estimate as f64 > SIGNIFICANT * error;
            if is_trusted { estimate.max(sums.repeated) } else { sums.repeated }
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The estimate for `distinct` values of 20 bytes, each of which occurs `times` times.
    fn estimate(distinct: u64, times: u64) -> u64 {
        let mut duplicates = Duplicates { capacity: 2000, ..Duplicates::default() };
        for value in (0..times).flat_map(|_| 0..distinct) {
            duplicates.add(0, 0, value, 20);
        }
        assert!(duplicates.sample.len() <= 2000);
        duplicates.repeated_bytes().next().unwrap()
    }

    #[test]
    fn it_is_exact_until_the_table_is_full() {
        assert_eq!(estimate(2000, 3), 2000 * 2 * 20);
    }

    #[test]
    fn a_sample_is_within_a_tenth() {
        let exact = 50_000 * 2 * 20;
        assert!(estimate(50_000, 3).abs_diff(exact) < exact / 10);
    }

    #[test]
    fn a_sample_invents_no_repeats() {
        assert_eq!(estimate(100_000, 1), 0);
    }
}
