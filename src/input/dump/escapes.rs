//! A string as Python, C or protobuf's text format prints it: `b'\n\x04Emma'`, or with no quotes.

use std::io;

use super::decoder::{Decoder, unexpected};
use crate::input::escapes::control_character;

#[derive(Clone, Copy, Default, PartialEq)]
enum Quoting {
    #[default]
    Start,
    /// The text has no quotes, so it must begin with an escape.
    Bare,
    Inside(u8),
    /// A string has ended, and another may follow.
    Between,
}

#[derive(Clone, Copy, Default, PartialEq)]
enum Escape {
    #[default]
    None,
    Begun,
    /// The radix, the digits that may still come, and the value so far.
    Number(u32, u8, u32),
}

#[derive(Default)]
pub struct Escapes {
    place: Quoting,
    escape: Escape,
    /// Without an escape, a quoted text is just text.
    has_escape: bool,
}

impl Escapes {
    fn take(&mut self, character: u8, out: &mut Vec<u8>) -> io::Result<()> {
        match std::mem::take(&mut self.escape) {
            Escape::None => return self.take_plain(character, out),
            Escape::Begun => match character {
                b'x' => self.escape = Escape::Number(16, 2, 0),
                b'0'..=b'3' => self.escape = Escape::Number(8, 2, (character - b'0').into()),
                b'4'..=b'7' => self.escape = Escape::Number(8, 1, (character - b'0').into()),
                b'\\' | b'\'' | b'"' | b'?' => out.push(character),
                _ => out.push(control_character(character).ok_or_else(|| unexpected(character))?),
            },
            Escape::Number(radix, left, value) => match char::from(character).to_digit(radix) {
                Some(digit) if left > 1 => {
                    self.escape = Escape::Number(radix, left - 1, value * radix + digit)
                }
                Some(digit) => out.push((value * radix + digit) as u8),
                None if radix == 16 => return Err(unexpected(character)),
                None => {
                    out.push(value as u8);
                    return self.take_plain(character, out);
                }
            },
        }
        Ok(())
    }

    fn take_plain(&mut self, character: u8, out: &mut Vec<u8>) -> io::Result<()> {
        match (self.place, character) {
            (Quoting::Start | Quoting::Between, b'"' | b'\'') => {
                self.place = Quoting::Inside(character)
            }
            (Quoting::Start | Quoting::Between, b'b' | b' ' | b'\t' | b'\n' | b'\r') => {}
            (Quoting::Between, b',' | b';') | (Quoting::Bare, b'\n' | b'\r') => {}
            (Quoting::Inside(quote), _) if quote == character => self.place = Quoting::Between,
            (Quoting::Start | Quoting::Bare | Quoting::Inside(_), b'\\') => {
                if self.place == Quoting::Start {
                    self.place = Quoting::Bare;
                }
                self.escape = Escape::Begun;
                self.has_escape = true;
            }
            (Quoting::Bare | Quoting::Inside(_), b' '..=b'~') => out.push(character),
            _ => return Err(unexpected(character)),
        }
        Ok(())
    }
}

impl Decoder for Escapes {
    fn feed(&mut self, text: &[u8], out: &mut Vec<u8>) -> io::Result<()> {
        text.iter().try_for_each(|&character| self.take(character, out))
    }

    fn finish(&mut self, out: &mut Vec<u8>) -> io::Result<()> {
        if let (Escape::Number(8, _, value), Quoting::Bare) = (self.escape, self.place) {
            out.push(value as u8);
            self.escape = Escape::None;
        }
        match (self.escape, self.place) {
            (Escape::None, Quoting::Bare | Quoting::Between) if self.has_escape => Ok(()),
            (_, Quoting::Start | Quoting::Between) => Err(io::Error::other("it has no escape")),
            _ => Err(io::ErrorKind::UnexpectedEof.into()),
        }
    }
}
