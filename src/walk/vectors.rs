//! The vector instructions that the processor has, chosen when the program runs.

/// A value that says AVX2 can be made only on a processor that has it.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Vectors {
    has_avx2: bool,
}

impl Vectors {
    pub const PORTABLE: Self = Self { has_avx2: false };

    pub fn best() -> Self {
        #[cfg(target_arch = "x86_64")]
        if is_x86_feature_detected!("avx2")
            && is_x86_feature_detected!("bmi1")
            && is_x86_feature_detected!("bmi2")
        {
            return Self { has_avx2: true };
        }
        Self::PORTABLE
    }

    /// Runs `job`, compiled for these instructions as far as it is inlined.
    #[inline(always)]
    pub fn run<T>(self, job: impl FnOnce() -> T) -> T {
        self.run_with(
            #[inline(always)]
            |_| job(),
        )
    }

    /// Like [`Self::run`]. The job gets a copy of `self` that the compiler knows the value of.
    #[inline(always)]
    pub fn run_with<T>(self, job: impl FnOnce(Self) -> T) -> T {
        #[cfg(target_arch = "x86_64")]
        if self.has_avx2 {
            #[target_feature(enable = "avx2,bmi1,bmi2")]
            fn with_avx2<T>(job: impl FnOnce(Vectors) -> T) -> T {
                job(Vectors { has_avx2: true })
            }
            // SAFETY: `best` has found these features. Safe code cannot choose instructions at run
            // time, and `docs/performance.md` gives what they gain.
            return unsafe { with_avx2(job) };
        }
        job(Self::PORTABLE)
    }

    /// The high bit of each byte, the first byte's lowest.
    #[inline(always)]
    pub fn high_bits(self, bytes: &[u8; 64]) -> u64 {
        #[cfg(target_arch = "x86_64")]
        if self.has_avx2 {
            use std::arch::x86_64::{_mm256_loadu_si256, _mm256_movemask_epi8};
            // SAFETY: `best` has found AVX2, and each load reads one half of the 64 bytes. The
            // compiler does not find this one instruction in the portable form below.
            let [low, high] = unsafe {
                let halves = bytes.as_ptr().cast();
                [_mm256_loadu_si256(halves), _mm256_loadu_si256(halves.add(1))]
                    .map(|half| _mm256_movemask_epi8(half) as u32)
            };
            return u64::from(low) | u64::from(high) << 32;
        }
        // The product gathers the eight high bits of a word in its top byte.
        let gather = |word: &[u8; 8]| {
            (u64::from_le_bytes(*word) & 0x8080_8080_8080_8080).wrapping_mul(0x0002_0408_1020_4081)
                >> 56
        };
        bytes.as_chunks().0.iter().rev().fold(0, |bits, word| bits << 8 | gather(word))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn high_bits_are_the_same_with_any_instructions() {
        let mut rng = fastrand::Rng::with_seed(1);
        for _ in 0..1000 {
            let bytes: [u8; 64] = std::array::from_fn(|_| rng.u8(..));
            let expected: u64 = (0..64).map(|index| u64::from(bytes[index] >> 7) << index).sum();
            for vectors in [Vectors::PORTABLE, Vectors::best()] {
                assert_eq!(vectors.run_with(|it| it.high_bits(&bytes)), expected);
            }
        }
    }
}
