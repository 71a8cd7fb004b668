//! Runs of base64 or hex digits, with what people paste around and between them.

use std::io;

use base64::Engine;
use base64::engine::general_purpose::STANDARD_NO_PAD;

use super::{Decoder, unexpected};

/// Detection looks this far for the end of the first line. No program wraps lines this long.
pub const LONGEST_SOUGHT_LINE: usize = 16 << 20;
/// The most that may precede the digits, as in `data:application/grpc-web+proto;base64,`.
const MAX_OPENING_BYTES: usize = 200;

/// Reads what lies around and between the digits, which is alike for base64 and hex.
#[derive(Default)]
struct Surroundings {
    has_begun: bool,
    is_quoted: bool,
    /// The number of digits on this line so far.
    column: usize,
    /// Whether an earlier line was longer than `LONGEST_SOUGHT_LINE`, so that detection never saw a
    /// second line. Later digits may be a separate message, so they are an error.
    follows_long_line: bool,
}

impl Surroundings {
    /// Strips a leading quote, Python's `b'`, or `data:...;base64,` from `text`. Only the first
    /// call strips anything.
    fn skip_opening<'t>(&mut self, text: &'t [u8]) -> &'t [u8] {
        if self.has_begun {
            return text;
        }
        self.has_begun = true;
        let text = text.trim_ascii_start();
        let unquoted = match text {
            [b'b', b'"' | b'\'', rest @ ..] | [b'"' | b'\'' | b'`', rest @ ..] => rest,
            _ => text,
        };
        self.is_quoted = unquoted.len() < text.len();
        if unquoted.starts_with(b"data:")
            && let Some(comma) =
                unquoted.iter().take(MAX_OPENING_BYTES).position(|&byte| byte == b',')
            && unquoted[..comma].ends_with(b";base64")
        {
            return &unquoted[comma + 1..];
        }
        unquoted
    }

    /// Skips a character that is not a digit, or fails if it is not allowed between digits.
    fn pass(&mut self, character: u8) -> io::Result<()> {
        match character {
            b'\n' | b'\r' => {
                self.follows_long_line |= self.column > LONGEST_SOUGHT_LINE;
                self.column = 0;
            }
            b'"' | b'\'' | b'`' | b',' | b';' if self.is_quoted => {}
            _ if character.is_ascii_whitespace() => {}
            _ => return Err(unexpected(character)),
        }
        Ok(())
    }

    #[inline]
    fn count_digit(&mut self) -> io::Result<()> {
        self.column += 1;
        if self.follows_long_line {
            let cause = "a very long line is followed by more; if each is a message, set the framing to lines";
            return Err(io::Error::other(cause));
        }
        Ok(())
    }
}

#[derive(Default)]
pub struct Base64 {
    surroundings: Surroundings,
    /// The digits that are not decoded yet, in the standard alphabet.
    digits: Vec<u8>,
    follows_backslash: bool,
}

impl Base64 {
    /// Decodes the whole groups of four digits. With `ends_run`, which is set at padding and at the
    /// end of the text, it also decodes a last, shorter group.
    fn decode(&mut self, ends_run: bool, out: &mut Vec<u8>) -> io::Result<()> {
        let (groups, rest) = self.digits.split_at(self.digits.len() / 4 * 4);
        let rest = if ends_run { rest } else { &[] };
        for digits in [groups, rest] {
            out.extend(STANDARD_NO_PAD.decode(digits).map_err(|_| io::ErrorKind::UnexpectedEof)?);
        }
        self.digits.drain(..groups.len() + rest.len());
        Ok(())
    }

    fn take(&mut self, character: u8, out: &mut Vec<u8>) -> io::Result<()> {
        // PostgreSQL wraps base64, and its `COPY` writes each of those line breaks as `\n`.
        if self.follows_backslash {
            self.follows_backslash = false;
            return if character == b'n' { Ok(()) } else { Err(unexpected(b'\\')) };
        }
        let digit = match character {
            b'\\' => {
                self.follows_backslash = true;
                return Ok(());
            }
            b'A'..=b'Z' | b'a'..=b'z' | b'0'..=b'9' | b'+' | b'/' => character,
            b'-' => b'+',
            b'_' => b'/',
            b'=' => return self.decode(true, out),
            _ => return self.surroundings.pass(character),
        };
        self.surroundings.count_digit()?;
        self.digits.push(digit);
        Ok(())
    }
}

impl Decoder for Base64 {
    fn feed(&mut self, text: &[u8], out: &mut Vec<u8>) -> io::Result<()> {
        let outcome =
            self.surroundings.skip_opening(text).iter().try_for_each(|&byte| self.take(byte, out));
        self.decode(false, out).and(outcome)
    }

    fn finish(&mut self, out: &mut Vec<u8>) -> io::Result<()> {
        self.decode(true, out)
    }
}

/// Reads `0aff`, `0a:ff`, `\x0a\xff`, `[0xa, 0xff]` and the like.
#[derive(Default)]
pub struct Hex {
    surroundings: Surroundings,
    /// The first digit of the current byte, while the second is awaited.
    high: Option<u8>,
    /// Whether the current byte began with `0x`. It may then have a single digit, as in `0xa`.
    is_prefixed: bool,
    follows_backslash: bool,
}

impl Hex {
    fn take(&mut self, character: u8, out: &mut Vec<u8>) -> io::Result<()> {
        let digit = char::from(character).to_digit(16);
        match (character, digit, self.high) {
            (b'x', ..) if self.follows_backslash => self.follows_backslash = false,
            // PostgreSQL's `COPY` doubles the backslash.
            (b'\\', ..) if self.follows_backslash => {}
            _ if self.follows_backslash => return Err(unexpected(character)),
            (_, Some(digit), None) => {
                self.surroundings.count_digit()?;
                self.high = Some(digit as u8);
            }
            (_, Some(digit), Some(high)) => {
                self.surroundings.count_digit()?;
                out.push(high << 4 | digit as u8);
                self.high = None;
                self.is_prefixed = false;
            }
            // The 0 that was taken for a digit has turned out to begin `0x`.
            (b'x' | b'X', _, Some(0)) if !self.is_prefixed => {
                self.high = None;
                self.is_prefixed = true;
            }
            // A line break may fall between the two digits of a byte, but no other separator may.
            (b'\n' | b'\r', ..) if !self.is_prefixed => self.surroundings.pass(character)?,
            _ => {
                // A separator ends a byte, as the end of the text does.
                self.finish(out).map_err(|_| unexpected(character))?;
                match character {
                    b'\\' => self.follows_backslash = true,
                    b':' | b'-' | b',' | b';' | b'[' | b']' | b'{' | b'}' => {}
                    _ => self.surroundings.pass(character)?,
                }
            }
        }
        Ok(())
    }
}

impl Decoder for Hex {
    fn feed(&mut self, text: &[u8], out: &mut Vec<u8>) -> io::Result<()> {
        self.surroundings.skip_opening(text).iter().try_for_each(|&byte| self.take(byte, out))
    }

    fn finish(&mut self, out: &mut Vec<u8>) -> io::Result<()> {
        let is_prefixed = std::mem::take(&mut self.is_prefixed);
        match self.high.take() {
            Some(only_digit) if is_prefixed => out.push(only_digit),
            None if !is_prefixed && !self.follows_backslash => {}
            _ => return Err(io::ErrorKind::UnexpectedEof.into()),
        }
        Ok(())
    }
}
