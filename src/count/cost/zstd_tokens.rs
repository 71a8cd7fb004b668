//! The tokens of a zstd frame (RFC 8878): how many bytes each stands for, and how many bits it
//! takes. Nothing is decompressed.
//!
//! A match is charged the very bits of its sequence. The literals of a block share the size of
//! their section by how rare each byte is among them, which is what their Huffman code follows.

use super::bits::{Bits, baselines};
use super::charger::CodecToken;

const LITERAL_BITS: [u8; 36] = [
    0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 1, 1, 1, 1, 2, 2, 3, 3, 4, 6, 7, 8, 9, 10, 11,
    12, 13, 14, 15, 16,
];
const MATCH_BITS: [u8; 53] = [
    0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0,
    1, 1, 1, 1, 2, 2, 3, 3, 4, 4, 5, 7, 8, 9, 10, 11, 12, 13, 14, 15, 16,
];
const LITERAL_LENGTHS: [u32; 36] = baselines(0, LITERAL_BITS);
const MATCH_LENGTHS: [u32; 53] = baselines(3, MATCH_BITS);

/// For literal lengths, offsets and match lengths: the number of symbols, and the accuracy and the
/// counts of the predefined table. Each count is given with the number of symbols that have it.
const ALPHABETS: [(usize, u8, Runs); 3] = [
    (36, 6, &[(4, 1), (3, 1), (2, 11), (1, 3), (2, 9), (3, 1), (2, 1), (1, 5), (-1, 4)]),
    (32, 5, &[(1, 6), (2, 3), (1, 15), (-1, 5)]),
    (53, 6, &[(1, 1), (4, 1), (3, 1), (2, 6), (1, 37), (-1, 7)]),
];
const MAX_ACCURACY: u8 = 9;

type Runs = &'static [(i16, usize)];

#[derive(Clone, Copy, Default)]
struct EntropyState {
    symbol: u8,
    /// The next state is `base` plus this many bits.
    bits: u8,
    base: u16,
}

/// A table of finite state entropy. It has no states until a block has defined it.
#[derive(Default)]
struct EntropyTable {
    accuracy: u8,
    states: Vec<EntropyState>,
}

impl EntropyTable {
    /// The sizes of `counts` add up to two to the power of `accuracy`. A count of -1 is a rare symbol.
    fn new(accuracy: u8, counts: &[i16]) -> Self {
        let size = 1_usize << accuracy;
        let mut states = vec![EntropyState::default(); size];
        let mut common = size;
        let mut at = 0;
        for (symbol, _) in (0..).zip(counts).filter(|&(_, &count)| count < 0) {
            common -= 1;
            states[common].symbol = symbol;
        }
        for (symbol, &count) in (0..).zip(counts) {
            for _ in 0..count {
                states[at].symbol = symbol;
                let step = |at: &usize| Some((at + size / 2 + size / 8 + 3) % size);
                at = std::iter::successors(step(&at), step)
                    .find(|&state| state < common)
                    .unwrap_or(0);
            }
        }
        let mut next: Vec<_> = counts.iter().map(|count| count.unsigned_abs()).collect();
        for state in &mut states {
            let rank = &mut next[usize::from(state.symbol)];
            state.bits = accuracy - rank.ilog2() as u8;
            state.base = (*rank << state.bits) - size as u16;
            *rank += 1;
        }
        Self { accuracy, states }
    }

    /// Takes the description of a table from the start of `bytes`.
    fn stated(bytes: &mut &[u8], symbols: usize) -> Option<Self> {
        let mut bits = Bits::new(bytes);
        let accuracy = Some(5 + bits.take(4) as u8).filter(|&accuracy| accuracy <= MAX_ACCURACY)?;
        let mut counts = Vec::new();
        let mut left = 1_u32 << accuracy;
        while left > 0 && counts.len() < symbols {
            // The values up to `left + 1` are written in `width` bits, and the lowest in one less.
            let width = (left + 1).ilog2() as u8 + 1;
            let short_values = (1 << width) - (left + 2);
            let value = match bits.take(width - 1) {
                low if low < short_values || bits.take(1) == 0 => low,
                low => low + (1 << (width - 1)) - short_values,
            };
            counts.push(value as i16 - 1);
            left = left.checked_sub(value.abs_diff(1))?;
            let mut has_more_zeros = value == 1;
            while has_more_zeros {
                let zeros = bits.take(2) as usize;
                counts.resize(counts.len() + zeros, 0);
                has_more_zeros = zeros == 3;
            }
        }
        *bytes = bytes.get(bits.position.div_ceil(8)..)?;
        (left == 0).then(|| Self::new(accuracy, &counts))
    }
}

struct ZstdSequence {
    literals: u32,
    matched: CodecToken,
}

/// The length of the header of `frame`.
pub fn header_bytes(frame: &[u8]) -> Option<usize> {
    let flags = usize::from(*frame.get(4)?);
    let is_one_segment = flags >> 5 & 1;
    Some(6 - is_one_segment + [0, 1, 2, 4][flags & 3] + [is_one_segment, 2, 4, 8][flags >> 6])
}

/// Gives `block` the tokens of each block of the `frame` that was made of `plain`, and the bit at
/// which it ends. It returns `None` if the frame is not sound.
pub fn read(
    frame: &[u8],
    mut plain: &[u8],
    mut block: impl FnMut(&[CodecToken], usize),
) -> Option<()> {
    let mut rest = frame.get(header_bytes(frame)?..)?;
    let mut tables = <[EntropyTable; 3]>::default();
    let mut tokens = Vec::new();
    loop {
        let header = little_endian(&mut rest, 3)?;
        let is_last = header & 1 == 1;
        let kind = header >> 1 & 3;
        let size = (header >> 3) as usize;
        let content = rest.split_off(..if kind == 1 { 1 } else { size })?;
        match kind {
            0 | 1 if size == 0 => {}
            0 | 1 => {
                plain.split_off(..size)?;
                tokens.push(CodecToken { length: size as u32, bits: 8.0 * content.len() as f32 });
            }
            2 => compressed_block(content, &mut plain, &mut tables, &mut tokens)?,
            _ => return None,
        }
        block(&tokens, 8 * (frame.len() - rest.len()));
        tokens.clear();
        if is_last {
            return Some(());
        }
    }
}

fn little_endian(bytes: &mut &[u8], count: usize) -> Option<u64> {
    Some(
        bytes.split_off(..count)?.iter().rev().fold(0, |value, &byte| value << 8 | u64::from(byte)),
    )
}

fn compressed_block(
    mut content: &[u8],
    plain: &mut &[u8],
    tables: &mut [EntropyTable; 3],
    tokens: &mut Vec<CodecToken>,
) -> Option<()> {
    let (literal_count, stored_bytes, is_coded) = literals_header(&mut content)?;
    content.split_off(..stored_bytes)?;
    let mut runs = Vec::new();
    let mut left = literal_count;
    for ZstdSequence { literals, matched } in sequences(content, tables)? {
        left = left.checked_sub(literals as usize)?;
        runs.push((plain.split_off(..literals as usize)?, Some(matched)));
        plain.split_off(..matched.length as usize)?;
    }
    runs.push((plain.split_off(..left)?, None));

    let mut counts = [0_u32; 256];
    runs.iter().flat_map(|run| run.0).for_each(|&byte| counts[usize::from(byte)] += 1);
    // A Huffman code gives no byte less than a bit.
    let prices = counts.map(|count| match is_coded && count > 0 {
        true => (literal_count as f32 / count as f32).log2().max(1.0),
        false => 1.0,
    });
    let priced: f32 = prices.iter().zip(counts).map(|(price, count)| price * count as f32).sum();
    let prices = prices.map(|price| price * (8 * stored_bytes) as f32 / priced);
    for (literals, matched) in runs {
        tokens.extend(
            literals.iter().map(|&byte| CodecToken { length: 1, bits: prices[usize::from(byte)] }),
        );
        tokens.extend(matched);
    }
    Some(())
}

/// The number of literals, the bytes that they are stored in, and whether those are a Huffman code.
fn literals_header(content: &mut &[u8]) -> Option<(usize, usize, bool)> {
    let (kind, format) = content.first().map(|&byte| (byte & 3, usize::from(byte >> 2 & 3)))?;
    if kind < 2 {
        let (bytes, shift) = [(1, 3), (2, 4), (1, 3), (3, 4)][format];
        let count = (little_endian(content, bytes)? >> shift) as usize;
        return Some((count, if kind == 0 { count } else { 1 }, false));
    }
    let (bytes, width) = [(3, 10), (3, 10), (4, 14), (5, 18)][format];
    let sizes = little_endian(content, bytes)? >> 4;
    Some(((sizes & ((1 << width) - 1)) as usize, (sizes >> width) as usize, true))
}

fn sequences(mut section: &[u8], tables: &mut [EntropyTable; 3]) -> Option<Vec<ZstdSequence>> {
    let count = match little_endian(&mut section, 1)? {
        0 => return Some(Vec::new()),
        count @ ..128 => count,
        255 => 0x7f00 + little_endian(&mut section, 2)?,
        high => (high - 128) << 8 | little_endian(&mut section, 1)?,
    };
    let modes = little_endian(&mut section, 1)?;
    for (index, (symbols, accuracy, usual)) in ALPHABETS.into_iter().enumerate() {
        tables[index] = match modes >> (6 - 2 * index) & 3 {
            0 => {
                let counts =
                    usual.iter().flat_map(|&(count, times)| std::iter::repeat_n(count, times));
                EntropyTable::new(accuracy, &counts.collect::<Vec<_>>())
            }
            1 => {
                let symbol =
                    *section.split_off_first().filter(|&&symbol| usize::from(symbol) < symbols)?;
                EntropyTable {
                    accuracy: 0,
                    states: vec![EntropyState { symbol, bits: 0, base: 0 }],
                }
            }
            2 => EntropyTable::stated(&mut section, symbols)?,
            _ => continue,
        };
    }

    let mut bits = Bits::at_end_mark(section)?;
    let mut states = [EntropyState::default(); 3];
    for (state, table) in states.iter_mut().zip(&*tables) {
        *state = *table.states.get(bits.take_back(table.accuracy)? as usize)?;
    }
    let mut sequences = Vec::with_capacity(count as usize);
    for left in (0..count).rev() {
        let start = bits.position;
        let [literal_code, offset_bits, match_code] = states.map(|state| usize::from(state.symbol));
        bits.position = start.checked_sub(offset_bits)?;
        let length = MATCH_LENGTHS[match_code] + bits.take_back(MATCH_BITS[match_code])?;
        let literals =
            LITERAL_LENGTHS[literal_code] + bits.take_back(LITERAL_BITS[literal_code])?;
        if left > 0 {
            for index in [0, 2, 1] {
                let EntropyState { base, bits: count, .. } = states[index];
                states[index] =
                    tables[index].states[usize::from(base) + bits.take_back(count)? as usize];
            }
        }
        let matched = CodecToken { length, bits: (start - bits.position) as u8 as f32 };
        sequences.push(ZstdSequence { literals, matched });
    }
    (bits.position == 0).then_some(sequences)
}
