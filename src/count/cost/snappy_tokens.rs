//! The tokens of a Snappy block: how many bytes each stands for, and how many it takes. Nothing is
//! inflated.

use super::bits::little_endian;
use super::charger::CodecToken;
use crate::base::wire;

// The kinds of token. The fourth is a copy whose offset has four bytes.
const LITERALS: u8 = 0;
const NEAR_COPY: u8 = 1;
const FAR_COPY: u8 = 2;

/// A literal run of up to this many bytes has its length in its tag.
const LONGEST_SHORT_RUN: usize = 60;

/// Calls `block` with the tokens of each block, and the bit offset at which they end. Unlike the
/// other codecs, Snappy has only one. Returns `None` if `stream` is malformed.
pub fn read(stream: &[u8], mut block: impl FnMut(&[CodecToken], usize)) -> Option<()> {
    // The block begins with its inflated length.
    let (_, mut at) = wire::varint(stream).ok()?;
    let mut tokens = Vec::new();
    while let Some(&tag) = stream.get(at) {
        // The low two bits of a tag are its kind, and the others state a length.
        let stated = usize::from(tag >> 2);
        // Each arm gives the bytes that the token stands for, and its own size with the tag.
        let (length, token_bytes) = match tag & 3 {
            LITERALS if stated < LONGEST_SHORT_RUN => (stated + 1, stated + 2),
            LITERALS => {
                // A longer run has its length, less one, in the one to four bytes after the tag.
                let length_bytes = stream.get(at + 1..at + 2 + stated - LONGEST_SHORT_RUN)?;
                let less_one = little_endian(length_bytes) as usize;
                (less_one.checked_add(1)?, less_one.checked_add(2 + length_bytes.len())?)
            }
            NEAR_COPY => (4 + (stated & 7), 2),
            FAR_COPY => (stated + 1, 3),
            _ => (stated + 1, 5),
        };
        tokens.push(CodecToken { length: length.try_into().ok()?, bits: 8.0 * token_bytes as f32 });
        at = at.checked_add(token_bytes)?;
    }
    if at != stream.len() {
        return None;
    }
    block(&tokens, 8 * at);
    Some(())
}
