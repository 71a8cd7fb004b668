//! A string as Python, C or protobuf's text format prints it: `b'\n\x04Emma'`, or with no quotes.

use std::io;

use super::{Decoder, unexpected};
use crate::input::escapes::take_escape;
use crate::input::syntax::Syntax;

/// The longest escape is a pair of surrogates, such as `\ud83d\ude00`.
const MAX_ESCAPE_BYTES: usize = 12;

#[derive(Clone, Copy, Default, PartialEq)]
enum Quoting {
    #[default]
    Start,
    /// The text has no quotes, so it must begin with an escape.
    Bare,
    /// The text is within a string, which this quote will end.
    Inside(u8),
    /// A string has ended, and another may follow.
    Between,
}

#[derive(Default)]
pub struct Escapes {
    quoting: Quoting,
    /// The text that has not been decoded, since it may end inside an escape.
    pending: Vec<u8>,
    /// Whether an escape has been seen. Quoted text without any is rejected as not being a dump.
    has_escape: bool,
}

impl Escapes {
    /// Decodes the pending text until no more than `kept_bytes` of it are left.
    fn decode(&mut self, kept_bytes: usize, out: &mut Vec<u8>) -> io::Result<()> {
        let pending = std::mem::take(&mut self.pending);
        let mut text = &pending[..];
        while text.len() > kept_bytes {
            let character = text[0];
            text = &text[1..];
            match (self.quoting, character) {
                (Quoting::Start | Quoting::Between, b'"' | b'\'') => {
                    self.quoting = Quoting::Inside(character)
                }
                (Quoting::Start | Quoting::Between, b'b' | b' ' | b'\t' | b'\n' | b'\r') => {}
                (Quoting::Between, b',' | b';') | (Quoting::Bare, b'\n' | b'\r') => {}
                (Quoting::Inside(quote), _) if quote == character => {
                    self.quoting = Quoting::Between
                }
                (Quoting::Start | Quoting::Bare | Quoting::Inside(_), b'\\') => {
                    if self.quoting == Quoting::Start {
                        self.quoting = Quoting::Bare;
                    }
                    self.has_escape = true;
                    let is_truncated = matches!(text, [] | [b'x'] | [b'x', _]);
                    if is_truncated {
                        return Err(io::ErrorKind::UnexpectedEof.into());
                    }
                    text =
                        take_escape(text, Syntax::Text, out).ok_or_else(|| unexpected(text[0]))?;
                }
                (Quoting::Bare | Quoting::Inside(_), b' '..=b'~') => out.push(character),
                _ => return Err(unexpected(character)),
            }
        }
        self.pending = text.to_vec();
        Ok(())
    }
}

impl Decoder for Escapes {
    fn feed(&mut self, text: &[u8], out: &mut Vec<u8>) -> io::Result<()> {
        self.pending.extend_from_slice(text);
        self.decode(MAX_ESCAPE_BYTES, out)
    }

    fn finish(&mut self, out: &mut Vec<u8>) -> io::Result<()> {
        self.decode(0, out)?;
        match self.quoting {
            Quoting::Bare | Quoting::Between if self.has_escape => Ok(()),
            Quoting::Start | Quoting::Between => Err(io::Error::other("it has no escape")),
            Quoting::Bare | Quoting::Inside(_) => Err(io::ErrorKind::UnexpectedEof.into()),
        }
    }
}
