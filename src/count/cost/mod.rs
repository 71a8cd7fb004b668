//! What bytes cost after compression.
//!
//! A [`Meters`] compresses a stream with the real codecs. A unit, which is a file or a message, is
//! compressed as one. A long unit is cut into segments, so that threads can share the work.
//!
//! The result is then read back as tokens: the literals and matches that the codec has written. The
//! bits of each token are charged to the accounts of the bytes that it stands for. An account is a
//! number that the caller chooses, such as one for each path.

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
pub(crate) use self::charger::{FRACTIONS_PER_BYTE, Span};
pub(crate) use self::meters::{CompressedSize, Meters};
