//! Where the lines that are records come from, and so where a user finds each.

/// What has written the lines of an input.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum LineSource {
    /// They are the input's own.
    Input,
    /// Each joins several of the input's own, so it has no number there.
    WrappedRows,
    /// They are made from JSON or text format. Each begins with its [`LinePlace`], and then may
    /// have the full name of its type and a space.
    Transcoder,
    /// They lie in no file, so each goes by its index in place of an offset.
    MessageList,
}

/// Where a message begins in a text.
#[derive(Clone, Copy)]
pub struct LinePlace {
    /// The number of its line, from 1.
    pub number: u64,
    pub offset: u64,
}

/// A place is written as its two numbers, in this many hex digits.
const PLACE_DIGITS: usize = 32;

impl LinePlace {
    /// Begins a line of the [`LineSource::Transcoder`].
    pub fn write(self, lines: &mut Vec<u8>) {
        let numbers = [self.number.to_be_bytes(), self.offset.to_be_bytes()];
        let mut digits = [0; PLACE_DIGITS];
        hex::encode_to_slice(numbers.as_flattened(), &mut digits).expect("a byte has two digits");
        lines.extend_from_slice(&digits);
    }

    /// The place that such a `line` begins with, and the rest of it.
    pub fn split_off(line: &[u8]) -> Option<(Self, &[u8])> {
        let (digits, rest) = line.split_at_checked(PLACE_DIGITS)?;
        let mut numbers = [[0; 8]; 2];
        hex::decode_to_slice(digits, numbers.as_flattened_mut()).ok()?;
        let [number, offset] = numbers.map(u64::from_be_bytes);
        Some((Self { number, offset }, rest))
    }
}
