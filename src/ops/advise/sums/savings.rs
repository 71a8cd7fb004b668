//! The sums that are kept for each field of the schema.

use std::ops::AddAssign;

use crate::base::wire::varint_len;
use crate::schema::MessageId;

/// A field of the schema.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub struct FieldKey {
    pub message: MessageId,
    pub number: u32,
}

/// The bytes that each edit would save, which are negative if it would add bytes. The effect on the
/// length prefixes of the enclosing messages is not included.
#[derive(Debug, Clone, Copy, Default)]
pub struct Savings {
    pub by_packing: i64,
    pub by_zigzag: i64,
    pub by_fixed_width: i64,
    /// By a field number of 15 or less.
    pub by_short_tag: i64,
    pub by_unpadded_lengths: i64,
    pub variety: Variety,
}

impl AddAssign for Savings {
    fn add_assign(&mut self, other: Self) {
        self.by_packing += other.by_packing;
        self.by_zigzag += other.by_zigzag;
        self.by_fixed_width += other.by_fixed_width;
        self.by_short_tag += other.by_short_tag;
        self.by_unpadded_lengths += other.by_unpadded_lengths;
        self.variety += other.variety;
    }
}

/// Whether a field has had only one value. A field that holds a message counts as varied.
#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub enum Variety {
    #[default]
    NoValue,
    Constant(OneValue),
    Varied,
}

/// The hash of a value, and the count and the bytes of all its occurrences.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct OneValue {
    pub hash: u64,
    pub count: u64,
    pub bytes: u64,
}

impl AddAssign for Variety {
    fn add_assign(&mut self, other: Self) {
        *self = match (*self, other) {
            (Self::NoValue, only) | (only, Self::NoValue) => only,
            (Self::Constant(one), Self::Constant(other)) if one.hash == other.hash => {
                let count = one.count + other.count;
                Self::Constant(OneValue { hash: one.hash, count, bytes: one.bytes + other.bytes })
            }
            _ => Self::Varied,
        };
    }
}

/// The occurrences of one repeated numeric field in one message. Packed, they share one header.
#[derive(Debug, Clone, Copy, Default)]
pub struct NumberList {
    pub header_bytes: u64,
    pub payload_bytes: u64,
    /// Whether some of the numbers are not packed.
    pub has_unpacked: bool,
}

impl AddAssign for NumberList {
    fn add_assign(&mut self, other: Self) {
        self.header_bytes += other.header_bytes;
        self.payload_bytes += other.payload_bytes;
        self.has_unpacked |= other.has_unpacked;
    }
}

impl NumberList {
    pub fn saved_by_packing(self, field: FieldKey) -> i64 {
        if !self.has_unpacked {
            return 0;
        }
        let tag_bytes = varint_len(u64::from(field.number) << 3);
        let packed_header_bytes = tag_bytes + varint_len(self.payload_bytes);
        self.header_bytes as i64 - packed_header_bytes as i64
    }
}
