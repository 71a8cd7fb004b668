//! The tokens of a deflate stream (RFC 1951): how many bytes each stands for, and how many bits it
//! takes. Nothing is inflated.

use super::bits::{Bits, baselines};
use super::charger::CodecToken;

// The kinds of block.
const STORED: u32 = 0;
const FIXED_CODES: u32 = 1;
const STATED_CODES: u32 = 2;

const END_OF_BLOCK: u16 = 256;
/// The number of extra bits after each length code. The last code is left out: it has none, and
/// stands for `LONGEST_MATCH`.
const LENGTH_BITS: [u8; 28] =
    [0, 0, 0, 0, 0, 0, 0, 0, 1, 1, 1, 1, 2, 2, 2, 2, 3, 3, 3, 3, 4, 4, 4, 4, 5, 5, 5, 5];
const LENGTHS: [u32; 28] = baselines(3, LENGTH_BITS);
const LONGEST_MATCH: u32 = 258;
/// A block's code lengths are themselves Huffman-coded. The block begins with the lengths of that
/// inner code, for its symbols in this order.
const CODE_LENGTH_ORDER: [usize; 19] =
    [16, 17, 18, 0, 8, 7, 9, 6, 10, 5, 11, 4, 12, 3, 13, 2, 14, 1, 15];

/// A Huffman code, as a table from the next bits to a symbol and its length.
struct Code {
    longest: u8,
    /// The symbol and its length for each value of the next `longest` bits. Length 0 is no code.
    entries: Vec<(u16, u8)>,
}

impl Code {
    fn new(lengths: &[u8]) -> Option<Self> {
        let longest = lengths.iter().copied().max()?;
        let mut symbols: Vec<_> =
            (0..).zip(lengths.iter().copied()).filter(|&(_, length)| length > 0).collect();
        symbols.sort_by_key(|&(_, length)| length);
        // Canonical Huffman codes are assigned in rising order. `next` is the next code,
        // left-aligned in 16 bits. The stream stores a code highest bit first, so the code fills
        // every entry whose index has the reversed code as its low bits.
        let mut entries = vec![(0, 0); 1 << longest];
        let mut next = 0_u32;
        for (symbol, length) in symbols {
            let first = usize::from(u16::try_from(next).ok()?.reverse_bits());
            for entry in entries[first..].iter_mut().step_by(1 << length) {
                *entry = (symbol, length);
            }
            next += 1 << (16 - length);
        }
        Some(Self { longest, entries })
    }

    #[inline(always)]
    fn symbol(&self, bits: &mut Bits) -> Option<u16> {
        let (symbol, length) = self.entries[bits.peek(self.longest) as usize];
        bits.position += usize::from(length);
        if length == 0 || bits.is_past_end() {
            return None;
        }
        Some(symbol)
    }
}

/// Calls `block` with the tokens of each block, and the bit offset at which the block ends. Returns
/// `None` if `stream` is malformed.
pub fn read(stream: &[u8], mut block: impl FnMut(&[CodecToken], usize)) -> Option<()> {
    let bits = &mut Bits::new(stream);
    let mut tokens = Vec::new();
    loop {
        let is_last = bits.take(1) == 1;
        match bits.take(2) {
            STORED => {
                bits.position = bits.position.next_multiple_of(8);
                let length = bits.take(16);
                // The complement of the length follows, and then the bytes.
                bits.position += 16 + 8 * length as usize;
                if length > 0 {
                    tokens.push(CodecToken { length, bits: 8.0 * length as f32 });
                }
            }
            FIXED_CODES => coded_tokens(bits, &fixed_codes()?, &mut tokens)?,
            STATED_CODES => {
                let codes = stated_codes(bits)?;
                coded_tokens(bits, &codes, &mut tokens)?;
            }
            _ => return None,
        }
        if bits.is_past_end() {
            return None;
        }
        block(&tokens, bits.position);
        tokens.clear();
        if is_last {
            return Some(());
        }
    }
}

struct Codes {
    /// The code of literals and lengths.
    symbols: Code,
    distances: Code,
}

/// The fixed codes of RFC 1951, section 3.2.6.
fn fixed_codes() -> Option<Codes> {
    let lengths = [&[8; 144][..], &[9; 112], &[7; 24], &[8; 8]].concat();
    Some(Codes { symbols: Code::new(&lengths)?, distances: Code::new(&[5; 30])? })
}

/// Reads the dynamic Huffman codes that a block begins with (RFC 1951, section 3.2.7).
fn stated_codes(bits: &mut Bits) -> Option<Codes> {
    let symbols = 257 + bits.take(5) as usize;
    let distances = 1 + bits.take(5) as usize;
    let mut code_lengths = [0; 19];
    for &symbol in &CODE_LENGTH_ORDER[..4 + bits.take(4) as usize] {
        code_lengths[symbol] = bits.take(3) as u8;
    }
    let code = Code::new(&code_lengths)?;
    let mut lengths = Vec::new();
    while lengths.len() < symbols + distances {
        // Symbol 16 repeats the previous length. 17 and 18 stand for runs of zeros.
        let (length, times) = match code.symbol(bits)? {
            16 => (*lengths.last()?, 3 + bits.take(2)),
            17 => (0, 3 + bits.take(3)),
            18 => (0, 11 + bits.take(7)),
            length => (length as u8, 1),
        };
        lengths.resize(lengths.len() + times as usize, length);
    }
    Some(Codes {
        symbols: Code::new(&lengths[..symbols])?,
        distances: Code::new(&lengths[symbols..])?,
    })
}

/// Appends the tokens of a block that is written in these `codes` to `out`.
fn coded_tokens(bits: &mut Bits, codes: &Codes, out: &mut Vec<CodecToken>) -> Option<()> {
    loop {
        let start = bits.position;
        let length = match codes.symbols.symbol(bits)? {
            ..END_OF_BLOCK => 1,
            END_OF_BLOCK => return Some(()),
            symbol => {
                let code = usize::from(symbol - END_OF_BLOCK - 1);
                let length = match LENGTHS.get(code) {
                    Some(least) => least + bits.take(LENGTH_BITS[code]),
                    None => LONGEST_MATCH,
                };
                // The distance is not needed, only its size in bits, so its extra bits are skipped.
                let distance_code = codes.distances.symbol(bits)?;
                bits.position += usize::from(distance_code / 2).saturating_sub(1);
                length
            }
        };
        let width = (bits.position - start) as u8;
        out.push(CodecToken { length, bits: width.into() });
    }
}
