//! The vector instructions that the processor has, chosen when the program runs.
//!
//! The portable ones are the 128-bit ones that every processor of the target has: SSE2, NEON or
//! WebAssembly's. The `wide` crate chooses them at compile time, so it cannot choose AVX2.

use wide::bytemuck::cast;
use wide::{i8x64, u8x64};

/// The instruction set to use. Only [`Self::best`] can return AVX2, and only on a processor that
/// has it. The `unsafe` blocks below rely on that.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Vectors(Width);

#[derive(Debug, Clone, Copy, PartialEq)]
enum Width {
    Portable,
    #[cfg(target_arch = "x86_64")]
    Avx2,
}

impl Vectors {
    pub const PORTABLE: Self = Self(Width::Portable);

    /// The best instructions that this processor has.
    pub fn best() -> Self {
        #[cfg(target_arch = "x86_64")]
        if is_x86_feature_detected!("avx2")
            && is_x86_feature_detected!("bmi1")
            && is_x86_feature_detected!("bmi2")
        {
            return Self(Width::Avx2);
        }
        Self::PORTABLE
    }

    /// Runs `job`. Only the code that is inlined into it is compiled for these instructions.
    #[inline(always)]
    pub fn run<T>(self, job: impl FnOnce() -> T) -> T {
        self.run_with(
            #[inline(always)]
            |_| job(),
        )
    }

    /// Like [`Self::run`], but passes `job` a copy of `self` that is a compile-time constant. The
    /// job is compiled as a separate function, so it does not compete with its caller for
    /// registers.
    #[inline(always)]
    pub fn run_with<T>(self, job: impl FnOnce(Self) -> T) -> T {
        #[inline(never)]
        fn portably<T>(job: impl FnOnce(Vectors) -> T) -> T {
            job(Vectors::PORTABLE)
        }
        #[cfg(target_arch = "x86_64")]
        #[target_feature(enable = "avx2,bmi1,bmi2")]
        fn with_avx2<T>(job: impl FnOnce(Vectors) -> T) -> T {
            job(Vectors(Width::Avx2))
        }
        match self.0 {
            Width::Portable => portably(job),
            // SAFETY: `best` has found these features. Safe code cannot choose instructions at run
            // time, and `docs/performance.md` gives what they gain.
            #[cfg(target_arch = "x86_64")]
            Width::Avx2 => unsafe { with_avx2(job) },
        }
    }

    /// Whether `bytes & mask == pattern`.
    #[inline(always)]
    pub fn matches(self, bytes: &[u8; 64], mask: &[u8; 64], pattern: &[u8; 64]) -> bool {
        #[cfg(target_arch = "x86_64")]
        if self.0 == Width::Avx2 {
            use std::arch::x86_64::{
                _mm256_and_si256, _mm256_or_si256, _mm256_testz_si256, _mm256_xor_si256,
            };
            let [bytes, mask, pattern] = [halves(bytes), halves(mask), halves(pattern)];
            // SAFETY: `best` has found AVX2.
            return unsafe {
                let low = _mm256_xor_si256(_mm256_and_si256(bytes[0], mask[0]), pattern[0]);
                let high = _mm256_xor_si256(_mm256_and_si256(bytes[1], mask[1]), pattern[1]);
                let differences = _mm256_or_si256(low, high);
                _mm256_testz_si256(differences, differences) != 0
            };
        }
        (u8x64::from(*bytes) & u8x64::from(*mask)) == u8x64::from(*pattern)
    }

    /// A mask in which bit `i` is the high bit of `bytes[i]`.
    #[inline(always)]
    pub fn high_bits(self, bytes: &[u8; 64]) -> u64 {
        #[cfg(target_arch = "x86_64")]
        if self.0 == Width::Avx2 {
            use std::arch::x86_64::_mm256_movemask_epi8;
            let [low, high] = halves(bytes);
            // SAFETY: `best` has found AVX2.
            let [low, high] =
                unsafe { [_mm256_movemask_epi8(low) as u32, _mm256_movemask_epi8(high) as u32] };
            return u64::from(low) | u64::from(high) << 32;
        }
        let signed: i8x64 = cast(*bytes);
        signed.is_negative().to_bitmask()
    }
}

#[cfg(target_arch = "x86_64")]
#[inline(always)]
fn halves(bytes: &[u8; 64]) -> [std::arch::x86_64::__m256i; 2] {
    cast(*bytes)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn any_instructions_give_the_same_answers() {
        let mut rng = fastrand::Rng::with_seed(1);
        for _ in 0..1000 {
            let bytes: [u8; 64] = std::array::from_fn(|_| rng.u8(..));
            let expected: u64 = (0..64).map(|index| u64::from(bytes[index] >> 7) << index).sum();
            let mask: [u8; 64] = std::array::from_fn(|_| rng.u8(..));
            let pattern = std::array::from_fn(|at| bytes[at] & mask[at]);
            let mut changed = bytes;
            let at = rng.usize(..64);
            let bit = 1 << rng.u8(..8);
            changed[at] ^= bit;
            for vectors in [Vectors::PORTABLE, Vectors::best()] {
                assert_eq!(vectors.run_with(|vectors| vectors.high_bits(&bytes)), expected);
                assert_eq!(
                    vectors.run_with(|vectors| vectors.matches(&changed, &mask, &pattern)),
                    mask[at] & bit == 0
                );
            }
        }
    }
}
