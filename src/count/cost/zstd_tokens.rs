//! The tokens of a zstd frame (RFC 8878): how many bytes each stands for, and how many bits it
//! takes. Nothing is decompressed.
//!
//! A compressed block has a section of literals, and then one of sequences. A sequence is a number
//! of literals and the match that follows them, and the match is charged its exact bits. The
//! literals are not decoded. The size of their section is divided among them with more for rarer
//! bytes, which approximates their Huffman code.

use super::bits::{Bits, baselines, little_endian};
use super::charger::CodecToken;

// The extra bits of each code for the number of literals, and of each for the length of a match.
const LITERAL_LENGTH_EXTRA_BITS: [u8; 36] = [
    0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 1, 1, 1, 1, 2, 2, 3, 3, 4, 6, 7, 8, 9, 10, 11,
    12, 13, 14, 15, 16,
];
const MATCH_LENGTH_EXTRA_BITS: [u8; 53] = [
    0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0,
    1, 1, 1, 1, 2, 2, 3, 3, 4, 4, 5, 7, 8, 9, 10, 11, 12, 13, 14, 15, 16,
];
const LITERAL_LENGTHS: [u32; 36] = baselines(0, LITERAL_LENGTH_EXTRA_BITS);
const MATCH_LENGTHS: [u32; 53] = baselines(3, MATCH_LENGTH_EXTRA_BITS);

// The kinds of block, and of a block's literals.
const RAW: u64 = 0;
const ONE_BYTE_REPEATED: u64 = 1;
const COMPRESSED: u64 = 2;

// The ways in which a block gives a table. The fourth way reuses the previous block's table.
const PREDEFINED_TABLE: u64 = 0;
const ONE_SYMBOL: u64 = 1;
const STATED_TABLE: u64 = 2;

/// The symbols for one of a sequence's three numbers, and their predefined table.
struct Alphabet {
    symbols: usize,
    accuracy: u8,
    /// The `counts` for `EntropyTable::new`, run-length encoded as (count, number of symbols).
    counts: &'static [(i16, usize)],
}

/// The alphabets of literal lengths, offsets and match lengths.
const ALPHABETS: [Alphabet; 3] = [
    Alphabet {
        symbols: 36,
        accuracy: 6,
        counts: &[(4, 1), (3, 1), (2, 11), (1, 3), (2, 9), (3, 1), (2, 1), (1, 5), (-1, 4)],
    },
    Alphabet { symbols: 32, accuracy: 5, counts: &[(1, 6), (2, 3), (1, 15), (-1, 5)] },
    Alphabet {
        symbols: 53,
        accuracy: 6,
        counts: &[(1, 1), (4, 1), (3, 1), (2, 6), (1, 37), (-1, 7)],
    },
];
const MAX_ACCURACY: u8 = 9;

#[derive(Clone, Copy, Default)]
struct EntropyState {
    symbol: u8,
    /// The next state is `base` plus a number that is read from this many bits of the stream.
    bits: u8,
    base: u16,
}

/// A decoding table for FSE (finite state entropy). It has two to the power of `accuracy` states,
/// or none until a block has defined it.
#[derive(Default)]
struct EntropyTable {
    accuracy: u8,
    states: Vec<EntropyState>,
}

impl EntropyTable {
    /// `counts` has the number of states of each symbol. -1 is a rare symbol, with one state.
    fn new(accuracy: u8, counts: &[i16]) -> Self {
        let size = 1_usize << accuracy;
        let mut states = vec![EntropyState::default(); size];
        // Rare symbols take the last states, and the others are spread over the rest.
        let mut common_states = size;
        for (symbol, &count) in (0..).zip(counts) {
            if count < 0 {
                common_states -= 1;
                states[common_states].symbol = symbol;
            }
        }
        let step = size / 2 + size / 8 + 3;
        let mut at = 0;
        for (symbol, &count) in (0..).zip(counts) {
            for _ in 0..count {
                states[at].symbol = symbol;
                at = (at + step) % size;
                while at >= common_states {
                    at = (at + step) % size;
                }
            }
        }
        // A symbol's states are ranked from its count upwards. The rank gives `bits` and `base`.
        let mut ranks: Vec<_> = counts.iter().map(|count| count.unsigned_abs()).collect();
        for state in &mut states {
            let rank = &mut ranks[usize::from(state.symbol)];
            state.bits = accuracy - rank.ilog2() as u8;
            state.base = (*rank << state.bits) - size as u16;
            *rank += 1;
        }
        Self { accuracy, states }
    }

    fn predefined(alphabet: &Alphabet) -> Self {
        let mut counts = Vec::new();
        for &(count, times) in alphabet.counts {
            counts.resize(counts.len() + times, count);
        }
        Self::new(alphabet.accuracy, &counts)
    }

    /// Takes the only symbol of a table from the start of `bytes`.
    fn of_one_symbol(bytes: &mut &[u8], symbols: usize) -> Option<Self> {
        let &symbol = bytes.split_off_first()?;
        if usize::from(symbol) >= symbols {
            return None;
        }
        Some(Self { accuracy: 0, states: vec![EntropyState { symbol, bits: 0, base: 0 }] })
    }

    /// Takes the description of a table from the start of `bytes`.
    fn stated(bytes: &mut &[u8], symbols: usize) -> Option<Self> {
        let mut bits = Bits::new(bytes);
        let accuracy = 5 + bits.take(4) as u8;
        if accuracy > MAX_ACCURACY {
            return None;
        }
        let mut counts = Vec::new();
        let mut left = 1_u32 << accuracy;
        while left > 0 && counts.len() < symbols {
            // Each stored value is a count plus one, and so at most `left + 1`. It takes `width`
            // bits, except that the lowest `short_values` take one bit less.
            let width = (left + 1).ilog2() as u8 + 1;
            let short_values = (1 << width) - (left + 2);
            let mut value = bits.take(width - 1);
            if value >= short_values && bits.take(1) == 1 {
                value += (1 << (width - 1)) - short_values;
            }
            counts.push(value as i16 - 1);
            left = left.checked_sub(value.abs_diff(1))?;
            // A count of 0 is followed by the number of further zeros, two bits at a time.
            let mut has_more_zeros = value == 1;
            while has_more_zeros {
                let zeros = bits.take(2) as usize;
                counts.resize(counts.len() + zeros, 0);
                has_more_zeros = zeros == 3;
            }
        }
        *bytes = bytes.get(bits.position.div_ceil(8)..)?;
        if left > 0 {
            return None;
        }
        Some(Self::new(accuracy, &counts))
    }
}

struct ZstdSequence {
    literals: u32,
    matched: CodecToken,
}

/// The length of the header of `frame`.
pub fn header_bytes(frame: &[u8]) -> Option<usize> {
    let flags = usize::from(*frame.get(4)?);
    let is_one_segment = flags & 0x20 != 0;
    let window_bytes = if is_one_segment { 0 } else { 1 };
    let dictionary_id_bytes = [0, 1, 2, 4][flags & 3];
    let content_size_bytes = [usize::from(is_one_segment), 2, 4, 8][flags >> 6];
    // The magic number and the flags come first.
    Some(5 + window_bytes + dictionary_id_bytes + content_size_bytes)
}

/// Calls `block` with the tokens of each block, and the bit offset at which the block ends. `plain`
/// is what was compressed into `frame`. Returns `None` if the frame is malformed.
pub fn read(
    frame: &[u8],
    mut plain: &[u8],
    mut block: impl FnMut(&[CodecToken], usize),
) -> Option<()> {
    let mut rest = frame.get(header_bytes(frame)?..)?;
    let mut tables = <[EntropyTable; 3]>::default();
    let mut tokens = Vec::new();
    loop {
        let header = take_number(&mut rest, 3)?;
        let is_last = header & 1 == 1;
        let kind = header >> 1 & 3;
        let size = (header >> 3) as usize;
        let content = rest.split_off(..if kind == ONE_BYTE_REPEATED { 1 } else { size })?;
        match kind {
            RAW | ONE_BYTE_REPEATED if size == 0 => {}
            RAW | ONE_BYTE_REPEATED => {
                plain.split_off(..size)?;
                tokens.push(CodecToken { length: size as u32, bits: 8.0 * content.len() as f32 });
            }
            COMPRESSED => compressed_block(content, &mut plain, &mut tables, &mut tokens)?,
            _ => return None,
        }
        block(&tokens, 8 * (frame.len() - rest.len()));
        tokens.clear();
        if is_last {
            return Some(());
        }
    }
}

/// Takes a little-endian number of `count` bytes from the start of `bytes`.
fn take_number(bytes: &mut &[u8], count: usize) -> Option<u64> {
    bytes.split_off(..count).map(little_endian)
}

/// Appends the tokens of the block with this `content`, and takes the bytes that they stand for
/// from the start of `plain`. `tables` carry over from block to block.
fn compressed_block(
    mut content: &[u8],
    plain: &mut &[u8],
    tables: &mut [EntropyTable; 3],
    tokens: &mut Vec<CodecToken>,
) -> Option<()> {
    let header = literals_header(&mut content)?;
    content.split_off(..header.stored_bytes)?;
    // Each run is some literals and the match after them. The last has no match.
    let mut runs = Vec::new();
    let mut left = header.count;
    for ZstdSequence { literals, matched } in sequences(content, tables)? {
        left = left.checked_sub(literals as usize)?;
        runs.push((plain.split_off(..literals as usize)?, Some(matched)));
        plain.split_off(..matched.length as usize)?;
    }
    runs.push((plain.split_off(..left)?, None));

    let mut counts = [0_u32; 256];
    for (literals, _) in &runs {
        for &byte in *literals {
            counts[usize::from(byte)] += 1;
        }
    }
    let bits = bits_of_literals(&header, counts);
    for (literals, matched) in runs {
        tokens.extend(
            literals.iter().map(|&byte| CodecToken { length: 1, bits: bits[usize::from(byte)] }),
        );
        tokens.extend(matched);
    }
    Some(())
}

/// The bits to charge for a literal of each value, given the `counts` of those values. Over all
/// literals, they add up to the size of the section.
fn bits_of_literals(header: &Literals, counts: [u32; 256]) -> [f32; 256] {
    let weights = counts.map(|count| {
        if !header.is_coded || count == 0 {
            return 1.0;
        }
        // A Huffman code gives no byte less than a bit.
        (header.count as f32 / count as f32).log2().max(1.0)
    });
    let total: f32 = weights.iter().zip(counts).map(|(weight, count)| weight * count as f32).sum();
    weights.map(|weight| weight * (8 * header.stored_bytes) as f32 / total)
}

/// What the header of a block's literals says.
struct Literals {
    count: usize,
    stored_bytes: usize,
    /// Whether they are stored in a Huffman code.
    is_coded: bool,
}

/// Takes the header from the start of `content`.
fn literals_header(content: &mut &[u8]) -> Option<Literals> {
    let &first = content.first()?;
    let kind = u64::from(first & 3);
    let size_format = usize::from(first >> 2 & 3);
    if kind == RAW || kind == ONE_BYTE_REPEATED {
        let (header_bytes, flag_bits) = [(1, 3), (2, 4), (1, 3), (3, 4)][size_format];
        let count = (take_number(content, header_bytes)? >> flag_bits) as usize;
        let stored_bytes = if kind == RAW { count } else { 1 };
        return Some(Literals { count, stored_bytes, is_coded: false });
    }
    let (header_bytes, size_bits) = [(3, 10), (3, 10), (4, 14), (5, 18)][size_format];
    let sizes = take_number(content, header_bytes)? >> 4;
    let count = (sizes & ((1 << size_bits) - 1)) as usize;
    Some(Literals { count, stored_bytes: (sizes >> size_bits) as usize, is_coded: true })
}

/// Reads the `section` of sequences. Its bits run backwards.
fn sequences(mut section: &[u8], tables: &mut [EntropyTable; 3]) -> Option<Vec<ZstdSequence>> {
    // The number of sequences takes one, two or three bytes, depending on the first.
    let count = match take_number(&mut section, 1)? {
        0 => return Some(Vec::new()),
        count @ ..128 => count,
        255 => 0x7f00 + take_number(&mut section, 2)?,
        high => (high - 128) << 8 | take_number(&mut section, 1)?,
    };
    let modes = take_number(&mut section, 1)?;
    for (index, alphabet) in ALPHABETS.iter().enumerate() {
        // Each alphabet has two bits of `modes`, from the highest down.
        let mode = modes >> (6 - 2 * index) & 3;
        tables[index] = match mode {
            PREDEFINED_TABLE => EntropyTable::predefined(alphabet),
            ONE_SYMBOL => EntropyTable::of_one_symbol(&mut section, alphabet.symbols)?,
            STATED_TABLE => EntropyTable::stated(&mut section, alphabet.symbols)?,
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
        // An offset's code is its number of extra bits. Its value is not needed, so they are
        // skipped.
        bits.position = start.checked_sub(offset_bits)?;
        let length =
            MATCH_LENGTHS[match_code] + bits.take_back(MATCH_LENGTH_EXTRA_BITS[match_code])?;
        let literals = LITERAL_LENGTHS[literal_code]
            + bits.take_back(LITERAL_LENGTH_EXTRA_BITS[literal_code])?;
        if left > 0 {
            // The states are updated in the order of literal length, match length and offset.
            for index in [0, 2, 1] {
                let EntropyState { base, bits: count, .. } = states[index];
                states[index] =
                    tables[index].states[usize::from(base) + bits.take_back(count)? as usize];
            }
        }
        let width = (start - bits.position) as u8;
        let matched = CodecToken { length, bits: width.into() };
        sequences.push(ZstdSequence { literals, matched });
    }
    if bits.position > 0 {
        return None;
    }
    Some(sequences)
}
