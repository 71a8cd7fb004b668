//! Telling text from bytes, and keeping text from the input harmless wherever it is shown.

use std::borrow::Cow;
use std::fmt::Write;

/// A file's text, as its byte-order mark says, else as UTF-8.
pub fn decode(bytes: &[u8]) -> Cow<'_, str> {
    encoding_rs::UTF_8.decode(bytes).0
}

/// `bytes` as text, with those that are not UTF-8 as `\xNN`.
pub fn escape_invalid_utf8(bytes: &[u8]) -> Cow<'_, str> {
    if let Ok(text) = str::from_utf8(bytes) {
        return text.into();
    }
    let mut text = String::new();
    for chunk in bytes.utf8_chunks() {
        text.push_str(chunk.valid());
        text.push_str(&chunk.invalid().escape_ascii().to_string());
    }
    text.into()
}

/// The line, from 1, that holds the byte at `offset`.
pub fn line_of(text: &str, offset: usize) -> usize {
    1 + text.bytes().take(offset).filter(|&byte| byte == b'\n').count()
}

/// Whether `bytes` are UTF-8 with no byte below 0x20. A line break does not pass, since 0x0A is also a tag.
pub fn is_plain(bytes: &[u8]) -> bool {
    bytes.iter().all(|&byte| byte >= 0x20) && str::from_utf8(bytes).is_ok()
}

/// Whether `bytes` could begin a text that people read. Line breaks, tabs, form feeds and ESC (for
/// colours) pass, and so does an incomplete UTF-8 character at the end.
pub fn is_readable(bytes: &[u8]) -> bool {
    bytes.iter().all(|&byte| byte >= 0x20 || b"\t\n\r\x0c\x1b".contains(&byte))
        && str::from_utf8(bytes).err().is_none_or(|error| error.error_len().is_none())
}

/// [`is_plain`] for bytes that come in pieces.
#[derive(Default)]
pub struct PlainSoFar {
    refuted: bool,
    /// The start of a character that the last piece cut.
    pending: Vec<u8>,
}

impl PlainSoFar {
    pub fn feed(&mut self, piece: &[u8]) {
        if self.refuted || piece.iter().any(|&byte| byte < 0x20) {
            self.refuted = true;
            return;
        }
        self.pending.extend_from_slice(piece);
        match str::from_utf8(&self.pending) {
            Ok(_) => self.pending.clear(),
            Err(error) if error.error_len().is_some() => self.refuted = true,
            Err(error) => {
                self.pending.drain(..error.valid_up_to());
            }
        }
    }

    pub fn is_refuted(&self) -> bool {
        self.refuted
    }

    pub fn is_plain(&self) -> bool {
        !self.refuted && self.pending.is_empty()
    }
}

/// Whether `character` is a control character, a line separator or a bidirectional text control.
fn is_active(character: char) -> bool {
    character.is_control()
        || matches!(character, '\u{200e}' | '\u{200f}' | '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
}

/// `text` with each character that `escaped` picks written as `\uXXXX`.
pub fn escape(text: &str, escaped: impl Fn(char) -> bool) -> String {
    let mut result = String::with_capacity(text.len());
    for character in text.chars() {
        if escaped(character) {
            let _ = write!(result, "\\u{:04x}", u32::from(character));
        } else {
            result.push(character);
        }
    }
    result
}

/// `text` on one line, unable to control a terminal or to act as a command in the log of a CI job.
/// Any character that could do so is written as `\uXXXX`, so a JSON string keeps its meaning.
pub fn printable(text: &str) -> String {
    let mut text = escape(text, is_active);
    // GitHub obeys a line that begins with `::`.
    if text.trim_start().starts_with("::") {
        text = text.replacen("::", "\\u003a:", 1);
    }
    // GitHub obeys `##[`, Azure `##vso[` and TeamCity `##teamcity[`, anywhere in a line.
    let begins_command = |after_hashes: &str| {
        after_hashes
            .trim_start_matches(|letter: char| letter.is_ascii_alphabetic())
            .starts_with('[')
    };
    let mut inert = String::with_capacity(text.len());
    let mut copied = 0;
    for (at, _) in text.match_indices('#') {
        if text[..at].ends_with('#') && begins_command(&text[at + 1..]) {
            inert.push_str(&text[copied..at]);
            inert.push_str("\\u0023");
            copied = at + 1;
        }
    }
    inert + &text[copied..]
}

/// `text` as a printable JSON string.
pub fn quote(text: &str) -> String {
    printable(&serde_json::Value::from(text).to_string())
}

/// The candidate that a mistyped `word` most likely means, by the name that `name` gives.
pub fn nearest<T>(
    word: &str,
    candidates: impl IntoIterator<Item = T>,
    name: impl Fn(&T) -> &str,
) -> Option<T> {
    let word = word.to_lowercase();
    let distance = |candidate: &T| strsim::osa_distance(&word, &name(candidate).to_lowercase());
    candidates.into_iter().min_by_key(distance)
}

/// The name that a table of `names` gives to `value`.
pub fn name_in<T: PartialEq>(names: &[(&'static str, T)], value: &T) -> &'static str {
    names.iter().find(|(_, named)| named == value).map_or("", |(name, _)| name)
}

/// The start of `bytes`, up to this length. If they are UTF-8, no character is split.
pub fn whole_characters(bytes: &[u8], most: usize) -> &[u8] {
    const MAX_CONTINUATION_BYTES: usize = 3;
    let is_inside_character = |at: usize| bytes.get(at).is_some_and(|byte| byte >> 6 == 0b10);
    let mut end = bytes.len().min(most);
    while end > most.saturating_sub(MAX_CONTINUATION_BYTES) && is_inside_character(end) {
        end -= 1;
    }
    &bytes[..end]
}

/// `1 path`, `2 paths`.
pub fn counted(count: impl TryInto<u64>, noun: &str) -> String {
    let count = count.try_into().unwrap_or(u64::MAX);
    format!("{} {noun}{}", with_commas(count), if count == 1 { "" } else { "s" })
}

/// `1,234,567`.
pub fn with_commas(number: u64) -> String {
    let digits = number.to_string();
    let mut result = String::new();
    for (index, digit) in digits.chars().enumerate() {
        if index > 0 && (digits.len() - index).is_multiple_of(3) {
            result.push(',');
        }
        result.push(digit);
    }
    result
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn pieces_agree_with_the_whole() {
        for bytes in ["naïve ☃".as_bytes(), b"a\nb", b"caf\xe9 x", b"cut \xe2\x98", b""] {
            let mut so_far = PlainSoFar::default();
            bytes.chunks(1).for_each(|piece| so_far.feed(piece));
            assert_eq!(so_far.is_plain(), is_plain(bytes), "{bytes:?}");
        }
    }

    #[test]
    fn a_quoted_value_is_json_and_inert() {
        let value = "a\"\x1b[2J\u{9b}\u{202e}é";
        assert_eq!(quote(value), r#""a\"\u001b[2J\u009b\u202eé""#);
        assert_eq!(serde_json::from_str::<String>(&quote(value)).unwrap(), value);
    }
}
