//! The escapes in the strings of JSON and of text format.

use std::ops::{Range, RangeInclusive};

use crate::input::syntax::Syntax;

/// UTF-16 writes a character past U+FFFF as a high surrogate and a low one.
const HIGH_SURROGATES: Range<u32> = 0xd800..0xdc00;
const LOW_SURROGATES: Range<u32> = 0xdc00..0xe000;

/// Decodes the escapes in `text`. Returns `None` if one of them is not valid in this `syntax`.
pub fn unescape(mut text: &[u8], syntax: Syntax) -> Option<Vec<u8>> {
    let mut plain = Vec::with_capacity(text.len());
    while let Some(backslash) = memchr::memchr(b'\\', text) {
        plain.extend_from_slice(&text[..backslash]);
        text = take_escape(&text[backslash + 1..], syntax, &mut plain)?;
    }
    plain.extend_from_slice(text);
    Some(plain)
}

/// Decodes the escape at the start of `text`, which begins just after the backslash. It appends the
/// bytes to `plain`, and returns the text after the escape.
pub fn take_escape<'t>(text: &'t [u8], syntax: Syntax, plain: &mut Vec<u8>) -> Option<&'t [u8]> {
    let (&letter, mut rest) = text.split_first()?;
    match (letter, syntax) {
        (b'"' | b'\\', _) | (b'/', Syntax::Json) | (b'\'' | b'?', Syntax::Text) => {
            plain.push(letter)
        }
        (b'b', _) => plain.push(0x08),
        (b'f', _) => plain.push(0x0c),
        (b'n', _) => plain.push(b'\n'),
        (b'r', _) => plain.push(b'\r'),
        (b't', _) => plain.push(b'\t'),
        (b'a', Syntax::Text) => plain.push(0x07),
        (b'v', Syntax::Text) => plain.push(0x0b),
        (b'x' | b'X', Syntax::Text) => plain.push(take_digits(&mut rest, 16, 1..=2)? as u8),
        (b'0'..=b'7', Syntax::Text) => {
            rest = text;
            plain.push(take_digits(&mut rest, 8, 1..=3)? as u8);
        }
        (b'u', _) | (b'U', Syntax::Text) => {
            let digits = if letter == b'u' { 4 } else { 8 };
            let character = take_character(&mut rest, digits)?;
            plain.extend_from_slice(character.encode_utf8(&mut [0; 4]).as_bytes());
        }
        _ => return None,
    }
    Some(rest)
}

/// Consumes a number at the start of `text`. Returns `None` unless its digit count is in `lengths`.
fn take_digits(text: &mut &[u8], radix: u32, lengths: RangeInclusive<usize>) -> Option<u32> {
    let mut number = 0;
    let mut count = 0;
    for &byte in text.iter().take(*lengths.end()) {
        let Some(digit) = char::from(byte).to_digit(radix) else { break };
        number = number * radix + digit;
        count += 1;
    }
    *text = &text[count..];
    if lengths.contains(&count) { Some(number) } else { None }
}

/// Consumes a code point of so many hex `digits`, and the escape of a low surrogate that completes
/// it. An unpaired surrogate becomes U+FFFD, which has the same length in UTF-8: three bytes.
fn take_character(text: &mut &[u8], digits: usize) -> Option<char> {
    let code = take_digits(text, 16, digits..=digits)?;
    if HIGH_SURROGATES.contains(&code)
        && let Some(mut rest) = text.strip_prefix(b"\\u")
        && let Some(low) = take_digits(&mut rest, 16, 4..=4)
        && LOW_SURROGATES.contains(&low)
    {
        *text = rest;
        return char::decode_utf16([code as u16, low as u16]).next()?.ok();
    }
    if HIGH_SURROGATES.contains(&code) || LOW_SURROGATES.contains(&code) {
        return Some(char::REPLACEMENT_CHARACTER);
    }
    char::from_u32(code)
}
