//! Where the lines that are records come from, and so where a user finds each.

/// What has written the lines of an input.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum LineSource {
    /// They are the input's own.
    Input,
    /// Each joins the lines over which the input has wrapped one message, so it has no number.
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

/// Each number of a place is written in this many bytes of seven bits, lowest first. Their eighth bit is
/// set, so that none is a line break.
const NUMBER_BYTES: usize = 8;

fn encode(number: u64) -> [u8; NUMBER_BYTES] {
    std::array::from_fn(|index| (number >> (7 * index)) as u8 | 0x80)
}

fn decode(bytes: &[u8; NUMBER_BYTES]) -> u64 {
    bytes.iter().rfold(0, |number, byte| number << 7 | u64::from(byte & 0x7f))
}

impl LinePlace {
    /// Begins a line of the [`LineSource::Transcoder`].
    pub fn write(self, lines: &mut Vec<u8>) {
        lines.extend_from_slice(&encode(self.number));
        lines.extend_from_slice(&encode(self.offset));
    }

    /// The place that such a `line` begins with, and the rest of it.
    pub fn split_off(line: &[u8]) -> Option<(Self, &[u8])> {
        let (number, rest) = line.split_first_chunk()?;
        let (offset, rest) = rest.split_first_chunk()?;
        Some((Self { number: decode(number), offset: decode(offset) }, rest))
    }
}
