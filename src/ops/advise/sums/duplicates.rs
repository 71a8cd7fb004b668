//! How many of a field's bytes repeat a value that it has had before in the same root message.
//!
//! The hash of each distinct value is kept until the table is full, and until then the count is
//! exact. After that the table holds a random sample, in which a value's probability is in
//! proportion to its length. The sample estimates the distinct bytes, and the rest of the field's
//! bytes are repeats.

use ahash::{AHashMap, RandomState};

const MAX_VALUES: usize = 1_500_000;
/// An estimate is given only if it is this many times its standard error. Less could be chance.
const SIGNIFICANT: f64 = 4.0;

/// The seeds are fixed, so that the same input gives the same estimate.
const HASHER: RandomState = RandomState::with_seeds(1, 2, 3, 4);

pub struct Duplicates {
    /// The sampled values, by a hash of each with its field and its root message.
    sample: AHashMap<u64, SampledValue>,
    capacity: usize,
    /// A value is in the sample with the probability `rate * length`, capped at 1.
    rate: f64,
    fields: Vec<FieldBytes>,
}

/// The length is an `f32`, so that an entry of the table takes 16 bytes.
#[derive(Clone, Copy)]
struct SampledValue {
    field: u32,
    length: f32,
}

impl SampledValue {
    /// The chance that a value of this length is in the sample.
    fn chance(self, rate: f64) -> f64 {
        (rate * f64::from(self.length)).min(1.0)
    }

    /// The hash `key` serves as the random number, so all copies of a value are sampled or none.
    fn is_sampled(self, key: u64, rate: f64) -> bool {
        const BITS: u32 = f64::MANTISSA_DIGITS;
        let fraction = (key >> (u64::BITS - BITS)) as f64 / (1_u64 << BITS) as f64;
        fraction < self.chance(rate)
    }
}

#[derive(Clone, Copy, Default)]
struct FieldBytes {
    bytes: u64,
    /// Repeats that were seen for certain.
    repeated: u64,
}

/// The estimated distinct bytes of a field. The sums are integers, since sums of floats would
/// depend on the order of the hash table.
#[derive(Clone, Copy, Default)]
struct Estimate {
    bytes: u64,
    variance: u128,
}

impl Default for Duplicates {
    fn default() -> Self {
        Self { sample: AHashMap::new(), capacity: MAX_VALUES, rate: 1.0, fields: Vec::new() }
    }
}

impl Duplicates {
    /// Adds a value. `field` is an index, and `message` the serial number of the root message.
    pub fn add(&mut self, field: u32, message: u64, hash: u64, length: u64) {
        if self.fields.len() <= field as usize {
            self.fields.resize(field as usize + 1, FieldBytes::default());
        }
        let sums = &mut self.fields[field as usize];
        sums.bytes += length;
        let key = HASHER.hash_one((hash, field, message));
        let value = SampledValue { field, length: length as f32 };
        if !value.is_sampled(key, self.rate) {
            return;
        }
        if self.sample.insert(key, value).is_some() {
            sums.repeated += length;
        }
        while self.sample.len() > self.capacity {
            self.halve_rate();
        }
    }

    fn halve_rate(&mut self) {
        self.rate /= 2.0;
        // Removing in place would leave tombstones, and the table would grow.
        let kept = self.sample.drain().filter(|&(key, value)| value.is_sampled(key, self.rate));
        let kept = Vec::from_iter(kept);
        self.sample.extend(kept);
    }

    /// The bytes of repeats, by the index of the field.
    pub fn repeated_bytes(&self) -> Vec<u64> {
        let mut distinct = vec![Estimate::default(); self.fields.len()];
        for value in self.sample.values() {
            let chance = value.chance(self.rate);
            // A value with a chance of 1 in n stands for n values (a Horvitz-Thompson estimate).
            let weight = f64::from(value.length) / chance;
            let estimate = &mut distinct[value.field as usize];
            estimate.bytes += weight.round() as u64;
            estimate.variance += (weight * weight * (1.0 - chance)) as u128;
        }
        let mut by_field = Vec::new();
        for (sums, distinct) in self.fields.iter().zip(distinct) {
            let estimate = sums.bytes.saturating_sub(distinct.bytes);
            // Unsampled values add nothing to `variance`, so allow for the bytes that one sampled
            // value stands for, `1 / rate`.
            let error = (distinct.variance as f64).sqrt() + 1.0 / self.rate;
            let is_trusted = self.rate < 1.0 && estimate as f64 > SIGNIFICANT * error;
            by_field.push(if is_trusted { estimate.max(sums.repeated) } else { sums.repeated });
        }
        by_field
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
        duplicates.repeated_bytes()[0]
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
