//! Reading bits as deflate and zstd lay them out, from the lowest of each byte upwards.

/// A cursor over the bits of some bytes. Bits past the end read as zeros.
pub struct Bits<'a> {
    bytes: &'a [u8],
    /// The offset in bits from the start of `bytes`.
    pub position: usize,
}

impl<'a> Bits<'a> {
    pub fn new(bytes: &'a [u8]) -> Self {
        Self { bytes, position: 0 }
    }

    /// Starts at the highest set bit of the last byte, which marks the end of a zstd bit stream.
    /// Such a stream is read backwards.
    pub fn at_end_mark(bytes: &'a [u8]) -> Option<Self> {
        let mark = bytes.last()?.checked_ilog2()?;
        Some(Self { bytes, position: 8 * (bytes.len() - 1) + mark as usize })
    }

    pub fn is_past_end(&self) -> bool {
        self.position > 8 * self.bytes.len()
    }

    /// The next `count` bits. `count` is at most 32.
    #[inline(always)]
    pub fn peek(&self, count: u8) -> u32 {
        let rest = self.bytes.get(self.position / 8..).unwrap_or_default();
        let word = match rest.first_chunk() {
            Some(&word) => u64::from_le_bytes(word),
            None => little_endian(rest),
        };
        let mask = (1 << count) - 1;
        ((word >> (self.position % 8)) & mask) as u32
    }

    #[inline(always)]
    pub fn take(&mut self, count: u8) -> u32 {
        let value = self.peek(count);
        self.position += usize::from(count);
        value
    }

    /// Takes the `count` bits before the position, if there are that many.
    #[inline(always)]
    pub fn take_back(&mut self, count: u8) -> Option<u32> {
        self.position = self.position.checked_sub(count.into())?;
        Some(self.peek(count))
    }
}

/// Reads up to eight `bytes` as a little-endian number.
pub fn little_endian(bytes: &[u8]) -> u64 {
    bytes.iter().rev().fold(0, |number, &byte| number << 8 | u64::from(byte))
}

/// The least number that each code stands for. The codes cover the numbers from `first` on, and a
/// code with n `extra_bits` covers two to the power of n. So 3 and `[0, 1, 1]` give `[3, 4, 6]`.
pub const fn baselines<const CODES: usize>(first: u32, extra_bits: [u8; CODES]) -> [u32; CODES] {
    let mut baselines = [first; CODES];
    let mut code = 1;
    while code < CODES {
        baselines[code] = baselines[code - 1] + (1 << extra_bits[code - 1]);
        code += 1;
    }
    baselines
}
