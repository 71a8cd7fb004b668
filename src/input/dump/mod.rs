//! Text dumps: bytes that are written down as base64, hex or escapes, and decoded as a stream.

mod digits;
mod escapes;
mod listing;
mod rows;

use std::io::{self, Read};

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use encoding_rs_io::DecodeReaderBytesBuilder;

pub use self::digits::LONGEST_SOUGHT_LINE;
pub use self::rows::join_rows;
use super::{Encoding, reader_from_fn};

const TEXT_STEP_BYTES: u64 = 64 << 10;
/// The line for an empty message. A blank one would be no message.
const EMPTY_LINE: &str = "\"\"";

/// One way to write bytes down.
#[derive(Debug)]
pub struct Notation {
    pub name: &'static str,
    pub encoding: Encoding,
    pub lines: Lines,
    decoder: fn() -> Box<dyn Decoder>,
}

/// How the lines of a text in some notation relate to its messages.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Lines {
    /// The lines together are one stream of bytes.
    Joined,
    /// Either as `Joined`, or each line is a message. Detection decides which.
    JoinedOrMessages,
    /// Each line is a database's row: an id, a `|` or a tab, and a message.
    WithIds,
}

/// What one line of a text holds, without the blanks around it.
pub struct Line<'l> {
    pub id: Option<&'l [u8]>,
    pub digits: &'l [u8],
}

/// The notations, in the order in which a tie between them is decided.
pub static NOTATIONS: [Notation; 6] = [
    Notation {
        name: "hex listing",
        encoding: Encoding::Hex,
        lines: Lines::Joined,
        decoder: || Box::new(listing::Listing::default()),
    },
    Notation {
        name: "hex",
        encoding: Encoding::Hex,
        lines: Lines::JoinedOrMessages,
        decoder: || Box::new(digits::Hex::default()),
    },
    Notation {
        name: "base64",
        encoding: Encoding::Base64,
        lines: Lines::JoinedOrMessages,
        decoder: || Box::new(digits::Base64::default()),
    },
    Notation {
        name: "an escaped string",
        encoding: Encoding::Hex,
        lines: Lines::JoinedOrMessages,
        decoder: || Box::new(escapes::Escapes::default()),
    },
    Notation {
        name: "hex after ids",
        encoding: Encoding::Hex,
        lines: Lines::WithIds,
        decoder: || Box::new(digits::Hex::default()),
    },
    Notation {
        name: "base64 after ids",
        encoding: Encoding::Base64,
        lines: Lines::WithIds,
        decoder: || Box::new(digits::Base64::default()),
    },
];

/// Turns text into bytes, a step at a time.
trait Decoder: Send {
    /// Decodes more `text` into `out`. On an error, the bytes decoded before it stay in `out`.
    fn feed(&mut self, text: &[u8], out: &mut Vec<u8>) -> io::Result<()>;

    /// Ends the text. The error is `UnexpectedEof` if it stops in the middle of something.
    fn finish(&mut self, out: &mut Vec<u8>) -> io::Result<()>;

    /// Appends output that `feed` has held back for being too long. Returns whether there was any.
    fn resume(&mut self, _out: &mut Vec<u8>) -> io::Result<bool> {
        Ok(false)
    }
}

/// The error for a `character` that the notation does not allow where it stands.
fn unexpected(character: u8) -> io::Error {
    let cause = format!("'{}' does not belong there", character.escape_ascii());
    io::Error::new(io::ErrorKind::InvalidData, cause)
}

/// Converts `text` to UTF-8 from the encoding that any byte-order mark names, and drops the mark.
pub fn as_utf8<'a>(text: impl Read + Send + 'a) -> Box<dyn Read + Send + 'a> {
    Box::new(DecodeReaderBytesBuilder::new().strip_bom(true).build(text))
}

impl Notation {
    /// The default notation for `encoding`: plain hex for `Hex`, and plain base64 for any other.
    pub fn default_for(encoding: Encoding) -> &'static Self {
        let [_, hex, base64, ..] = &NOTATIONS;
        if encoding == Encoding::Hex { hex } else { base64 }
    }

    /// Reads the bytes that `text` stands for.
    pub fn reader<'a>(&self, text: impl Read + Send + 'a) -> Box<dyn Read + Send + 'a> {
        let mut text = as_utf8(text);
        let mut decoder = (self.decoder)();
        reader_from_fn(move |out| {
            if decoder.resume(out)? {
                return Ok(true);
            }
            let mut step = Vec::new();
            if text.by_ref().take(TEXT_STEP_BYTES).read_to_end(&mut step)? > 0 {
                decoder.feed(&step, out)?;
                return Ok(true);
            }
            decoder.finish(out)?;
            decoder.resume(out)
        })
    }

    /// Encodes `bytes` as one line, without a line break.
    pub fn encode_line(&self, bytes: &[u8]) -> String {
        if bytes.is_empty() {
            return EMPTY_LINE.into();
        }
        match self.encoding {
            Encoding::Base64 => BASE64_STANDARD.encode(bytes),
            _ => hex::encode(bytes),
        }
    }

    /// The id and the digits of a `line`, even if it holds no message.
    pub fn columns_of<'l>(&self, line: &'l [u8]) -> Line<'l> {
        if self.lines == Lines::WithIds
            && !line.trim_ascii().is_empty()
            && let Some(separator) = memchr::memrchr2(b'|', b'\t', line)
        {
            let id = Some(line[..separator].trim_ascii());
            return Line { id, digits: line[separator + 1..].trim_ascii() };
        }
        Line { id: None, digits: line.trim_ascii() }
    }

    /// The id and the digits of a `line`, or `None` if it holds no message. That is so for a
    /// database's NULL, however it is printed, and for the `\.` that ends PostgreSQL's `COPY` text.
    /// `NULL` and `null` are valid base64, but do not decode to a valid message.
    pub fn split_line<'l>(&self, line: &'l [u8]) -> Option<Line<'l>> {
        let parts = self.columns_of(line);
        match parts.digits {
            b"" | b"\\." | b"\\N" | b"NULL" | b"null" => None,
            _ => Some(parts),
        }
    }

    /// Decodes one `line` of UTF-8 into `out`. On an error, the bytes decoded before it stay there.
    pub fn decode_line(&self, line: &[u8], out: &mut Vec<u8>) -> io::Result<()> {
        if self.encoding == Encoding::Base64 {
            // Most lines are nothing but digits, which the library decodes many times faster.
            let start = out.len();
            if BASE64_STANDARD.decode_vec(line, out).is_ok() {
                return Ok(());
            }
            out.truncate(start);
        }
        let mut decoder = (self.decoder)();
        decoder.feed(line, out)?;
        decoder.finish(out)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn decode(name: &str, text: &str) -> (Vec<u8>, bool) {
        let notation = NOTATIONS.iter().find(|notation| notation.name == name).unwrap();
        let mut bytes = Vec::new();
        let is_whole = notation.reader(text.as_bytes()).read_to_end(&mut bytes).is_ok();
        (bytes, is_whole)
    }

    #[test]
    fn each_notation_comes_in_many_forms() {
        let base64 = [
            "+/8AAQ==",
            "-_8AAQ",
            "\u{feff}+/8A\r\n AQ==\r\n",
            "+w==/wA=AQ==",
            "\"+/8AAQ==\",\n",
            "b'+/8AAQ=='",
            "data:a/b+c;base64,+/8AAQ==",
        ];
        let hex = [
            "fbff0001",
            "FB-FF-00-01",
            "'fb:ff:00:01'",
            "[0xfb, 0xff, 0x0, 0x1]",
            r"\xfbff0001",
            "{0XFB,0xFF,0x00,0x01};",
        ];
        let escaped = [r"b'\xfb\xff\x00\x01'", r#""\373\377" "\0\1""#, r"\xfb\377\000\x01"];
        let listings =
            ["00000000: fbff 0001    ....\n", "00000000  fb ff  00 01   |....|\n00000004\n"];
        let all = [
            ("base64", &base64[..]),
            ("hex", &hex),
            ("an escaped string", &escaped),
            ("hex listing", &listings),
        ];
        for (name, texts) in all {
            for text in texts {
                assert_eq!(decode(name, text), (vec![0xfb, 0xff, 0, 1], true), "{text}");
            }
        }
    }

    #[test]
    fn what_precedes_a_fault_is_kept() {
        assert_eq!(decode("hex", "0a FF 1"), (vec![10, 255], false));
        assert_eq!(decode("hex", "0a!ff"), (vec![10], false));
        assert_eq!(decode("base64", "AAAAA"), (vec![0; 3], false));
        assert_eq!(decode("an escaped string", r"b'\na"), (b"\na".into(), false));
    }

    #[test]
    fn a_listing_repeats_the_line_before_a_star_and_misses_no_line() {
        let starred = "00000000  01 02  |..|\n*\n00030000  03  |.|\n00030001";
        assert_eq!(
            decode("hex listing", starred),
            ([[1, 2].repeat(0x18000), vec![3]].concat(), true)
        );
        assert_eq!(
            decode("hex listing", "00000000: 0102  ..\n00000004: 03  .\n"),
            (vec![1, 2], false)
        );
    }
}
