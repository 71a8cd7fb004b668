//! The tokens of a Snappy block: how many bytes each stands for, and how many it takes. Nothing is
//! inflated.

use super::charger::CodecToken;
use crate::base::wire;

/// A literal run of up to this many bytes has its length in its tag.
const LONGEST_SHORT_RUN: usize = 60;

/// Gives `block` all the tokens, and the bit at which they end. It returns `None` if `stream` is
/// not sound.
pub fn read(stream: &[u8], mut block: impl FnMut(&[CodecToken], usize)) -> Option<()> {
    let (_, mut at) = wire::varint(stream).ok()?;
    let mut tokens = Vec::new();
    while let Some(&tag) = stream.get(at) {
        let stated = usize::from(tag >> 2);
        let (length, bytes) = match tag & 3 {
            0 if stated < LONGEST_SHORT_RUN => (stated + 1, stated + 2),
            0 => {
                let digits = stream.get(at + 1..at + 2 + stated - LONGEST_SHORT_RUN)?;
                let less_one =
                    digits.iter().rev().fold(0, |sum, &digit| sum << 8 | usize::from(digit));
                (less_one.checked_add(1)?, less_one.checked_add(2 + digits.len())?)
            }
            1 => (4 + (stated & 7), 2),
            2 => (stated + 1, 3),
            _ => (stated + 1, 5),
        };
        tokens.push(CodecToken { length: length.try_into().ok()?, bits: 8.0 * bytes as f32 });
        at = at.checked_add(bytes)?;
    }
    (at == stream.len()).then(|| block(&tokens, 8 * at))
}
