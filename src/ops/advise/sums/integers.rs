//! The size that varints would have as a zigzag or fixed-width type.

use crate::base::wire::{varint_len, zigzag};
use crate::schema::Scalar;

/// The width of the fixed type that holds the same values as a varint type.
pub fn fixed_width(scalar: Scalar) -> Option<u64> {
    match scalar {
        Scalar::Int32 | Scalar::Uint32 | Scalar::Sint32 => Some(4),
        Scalar::Int64 | Scalar::Uint64 | Scalar::Sint64 => Some(8),
        _ => None,
    }
}

/// The varints in the payload of one occurrence, which may arrive in several chunks.
#[derive(Default)]
pub struct Integers {
    pub count: u64,
    /// Their total size in zigzag encoding.
    pub zigzag_bytes: u64,
    /// The varint that is being read: its value so far, and how many bits that has.
    value: u64,
    bits: u32,
}

impl Integers {
    /// One varint of this many `bytes`, whose type has no zigzag form to change to.
    pub fn single(bytes: u64) -> Self {
        Self { count: 1, zigzag_bytes: bytes, ..Self::default() }
    }

    #[inline]
    pub fn feed(&mut self, scalar: Scalar, bytes: &[u8]) {
        for &byte in bytes {
            self.value |= u64::from(byte & 0x7f).unbounded_shl(self.bits);
            self.bits = self.bits.saturating_add(7);
            if byte < 0x80 {
                let mut signed = self.value as i64;
                if scalar == Scalar::Int32 {
                    signed = i64::from(self.value as i32);
                }
                self.zigzag_bytes += varint_len(zigzag(signed));
                self.count += 1;
                self.value = 0;
                self.bits = 0;
            }
        }
    }
}
