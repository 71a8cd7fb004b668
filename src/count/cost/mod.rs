//! What bytes cost after compression.
//!
//! A [`Meters`] compresses a stream with the real codecs. It then reads the tokens of the result
//! back, and charges the bits of each to the bytes that it stands for.

mod basis;
mod bits;
mod charger;
pub(crate) mod deflate_tokens;
mod job;
mod meters;
mod pool;
pub(crate) mod snappy_tokens;
mod zlib;
pub(crate) mod zstd_tokens;

pub use self::basis::{Cost, CostUnit};
pub(crate) use self::basis::{CostBasis, UnitsUsed};

pub(crate) use self::charger::{PARTS_PER_BYTE, Span};
pub(crate) use self::meters::{CompressedSize, Meters};
