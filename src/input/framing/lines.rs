//! For an input whose records are lines: where those come from, and so how a position is reported.

/// What has written the lines of an input.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum LineSource {
    /// The lines are those of the input itself.
    Input,
    /// Each line joins the input lines that one message was wrapped over, so it has no line number.
    WrappedRows,
    /// They are made from JSON or text format. Each begins with its [`TextPosition`], and then may
    /// have the full name of its type and a space.
    Transcoder,
    /// The lines stand for a program's messages, so each reports its index as its offset.
    MessageList,
}

/// Where a message begins in a text.
#[derive(Clone, Copy)]
pub struct TextPosition {
    /// The number of its line, from 1.
    pub number: u64,
    pub offset: u64,
}

/// Each field of a `TextPosition` is written in this many bytes of seven bits, lowest first. The high
/// bit of each byte is set, so that none is a line break.
const NUMBER_BYTES: usize = 8;

fn encode(number: u64) -> [u8; NUMBER_BYTES] {
    std::array::from_fn(|index| (number >> (7 * index)) as u8 | 0x80)
}

fn decode(bytes: &[u8; NUMBER_BYTES]) -> u64 {
    bytes.iter().rfold(0, |number, byte| number << 7 | u64::from(byte & 0x7f))
}

impl TextPosition {
    /// Appends the bytes with which a line of the [`LineSource::Transcoder`] begins.
    pub fn write(self, lines: &mut Vec<u8>) {
        lines.extend_from_slice(&encode(self.number));
        lines.extend_from_slice(&encode(self.offset));
    }

    /// Splits a transcoder's `line` into what `write` has written and the rest.
    pub fn split_off(line: &[u8]) -> Option<(Self, &[u8])> {
        let (number, rest) = line.split_first_chunk()?;
        let (offset, rest) = rest.split_first_chunk()?;
        Some((Self { number: decode(number), offset: decode(offset) }, rest))
    }
}
