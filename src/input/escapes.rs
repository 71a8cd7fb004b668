//! The escapes in the strings of JSON and of text format.

use crate::input::syntax::Syntax;

/// The bytes that `text` stands for, unless it has an escape that the `syntax` lacks.
pub fn unescape(mut text: &[u8], syntax: Syntax) -> Option<Vec<u8>> {
    let mut plain = Vec::with_capacity(text.len());
    while let Some(backslash) = memchr::memchr(b'\\', text) {
        plain.extend_from_slice(&text[..backslash]);
        let from_letter = &text[backslash + 1..];
        let (&letter, after_letter) = from_letter.split_first()?;
        text = after_letter;
        match (letter, syntax) {
            (b'"' | b'\\', _) | (b'/', Syntax::Json) | (b'\'' | b'?', Syntax::Text) => {
                plain.push(letter);
            }
            (b'b' | b'f' | b'n' | b'r' | b't', _) | (b'a' | b'v', Syntax::Text) => {
                plain.push(control_character(letter)?);
            }
            (b'x' | b'X', Syntax::Text) => plain.push(take_digits(&mut text, 16, 1, 2)? as u8),
            (b'0'..=b'7', Syntax::Text) => {
                text = from_letter;
                plain.push(take_digits(&mut text, 8, 1, 3)? as u8);
            }
            (b'u', _) | (b'U', Syntax::Text) => {
                let digits = if letter == b'u' { 4 } else { 8 };
                let character = take_character(&mut text, digits)?;
                plain.extend_from_slice(character.encode_utf8(&mut [0; 4]).as_bytes());
            }
            _ => return None,
        }
    }
    plain.extend_from_slice(text);
    Some(plain)
}

/// The character that a backslash and this `letter` stand for, such as a line break for `n`.
pub fn control_character(letter: u8) -> Option<u8> {
    let index = b"abtnvfr".iter().position(|&known| known == letter)?;
    Some(b"\x07\x08\t\n\x0b\x0c\r"[index])
}

/// Takes a number of `least` to `most` digits off the start of `text`.
fn take_digits(text: &mut &[u8], radix: u32, least: usize, most: usize) -> Option<u32> {
    let mut number = 0;
    let mut count = 0;
    for digit in text.iter().take(most).map_while(|&byte| char::from(byte).to_digit(radix)) {
        number = number * radix + digit;
        count += 1;
    }
    *text = &text[count..];
    if count < least { None } else { Some(number) }
}

/// A surrogate without its other half becomes U+FFFD, which takes the same three bytes.
fn take_character(text: &mut &[u8], digits: usize) -> Option<char> {
    let code = take_digits(text, 16, digits, digits)?;
    if (0xd800..0xdc00).contains(&code)
        && let Some(mut rest) = text.strip_prefix(b"\\u")
        && let Some(low @ 0xdc00..0xe000) = take_digits(&mut rest, 16, 4, 4)
    {
        *text = rest;
        return char::from_u32(0x10000 + ((code - 0xd800) << 10) + (low - 0xdc00));
    }
    if (0xd800..0xe000).contains(&code) {
        return Some(char::REPLACEMENT_CHARACTER);
    }
    char::from_u32(code)
}
