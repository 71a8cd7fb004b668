//! Recognising JSON and protobuf's text format, and finding their top-level names without parsing.

use std::fmt;
use std::sync::LazyLock;

use regex::bytes::Regex;

use super::Encoding;
use crate::base::text;

/// Nearly every binary input has a control character within this many bytes.
const QUICK_CHECK_BYTES: usize = 64;

/// grpcurl writes this between two messages in text format, and `jq --seq` before each in JSON.
pub const RECORD_SEPARATOR: u8 = 0x1e;
/// The key under which JSON gives the URL of a message's type.
pub const TYPE_KEY: &str = "@type";

/// A way to write a message with the names of its fields.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Syntax {
    Json,
    Text,
}

impl fmt::Display for Syntax {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str(if *self == Self::Json { "JSON" } else { "text format" })
    }
}

/// A field at the top level of a message in JSON or text format.
pub struct TopField {
    pub name: String,
    /// The length of its text, from its name to the next field's, without blanks and comments.
    pub bytes: usize,
}

/// A string in either kind of quotes, a comment, an extension's name in brackets, a word or one
/// other character. An unclosed string ends at the end of its line.
static TOKEN: LazyLock<Regex> = LazyLock::new(|| {
    let pattern = r#"(?-u)"(?:[^"\\\n]|\\.)*"?|'(?:[^'\\\n]|\\.)*'?|#.*|\[[\w./]+\]|\w+|\S"#;
    Regex::new(pattern).expect("the pattern is valid")
});

fn is_text(text: &str) -> bool {
    text.bytes().all(|byte| byte >= 0x20 || byte.is_ascii_whitespace() || byte == RECORD_SEPARATOR)
}

impl Syntax {
    pub fn asked_by(encoding: Encoding) -> Option<Self> {
        match encoding {
            Encoding::Json => Some(Self::Json),
            Encoding::Text => Some(Self::Text),
            _ => None,
        }
    }

    /// The syntax that an input which begins with `head` seems to have, in any encoding of text.
    pub fn of(head: &[u8]) -> Option<Self> {
        // A look at the first bytes usually saves decoding the whole head.
        if !is_text(&text::decode(&head[..head.len().min(QUICK_CHECK_BYTES)])) {
            return None;
        }
        let text = text::decode(head);
        if !is_text(&text) {
            return None;
        }
        let body = text.strip_prefix(char::from(RECORD_SEPARATOR)).unwrap_or(&text);
        let mut visible = body.chars().filter(|character| !character.is_ascii_whitespace());
        match (visible.next(), visible.next()) {
            (Some('{'), Some('"' | '}')) | (Some('['), Some('{' | '[' | '"' | ']')) => {
                Some(Self::Json)
            }
            (Some('#'), _) if is_one_long_comment(&text) => Some(Self::Text),
            _ if first_text_name(&text).is_some() => Some(Self::Text),
            _ => None,
        }
    }

    /// The name of the first field in the text that begins with `head`.
    pub fn first_name(self, head: &[u8]) -> Option<String> {
        let text = text::decode(head);
        match self {
            Self::Json => text.split('"').nth(1).map(Into::into),
            Self::Text => first_text_name(&text).map(Into::into),
        }
    }

    /// The top-level fields of all the messages in `head`, which may be cut or have mistakes. The
    /// key `@type` is left out.
    pub fn top_fields(self, head: &[u8]) -> Vec<TopField> {
        let text = text::decode(head);
        // JSON has braces around the whole message, and text format has none.
        let top_depth = match self {
            Self::Json => 1,
            Self::Text => 0,
        };
        let mut depth = 0;
        let mut fields: Vec<TopField> = Vec::new();
        let mut last_word: Option<&[u8]> = None;
        for token in TOKEN.find_iter(text.as_bytes()).map(|token| token.as_bytes()) {
            if token.starts_with(b"#") {
                continue;
            }
            if let Some(word) = last_word.take()
                && depth == top_depth
                && is_field_name(word, token)
            {
                // The name's bytes were added to the field before it, when it was just a word.
                if let Some(before) = fields.last_mut() {
                    before.bytes -= word.len();
                }
                let name = String::from_utf8_lossy(word).trim_matches('"').into();
                fields.push(TopField { name, bytes: word.len() });
            }
            if let Some(field) = fields.last_mut() {
                field.bytes += token.len();
            }
            match token {
                b"{" | b"<" => depth += 1,
                b"}" | b">" => depth -= 1,
                b":" | b"," | b"[" | b"]" => {}
                _ => last_word = Some(token),
            }
        }
        fields.retain(|field| field.name != TYPE_KEY);
        fields
    }

    /// The length of the marker that C++'s `DebugString` puts first in `text`, or 0 if it has none.
    pub fn preamble_length(self, text: &[u8]) -> usize {
        let markers: [&[u8]; 2] = [b"goo.gle/", b"go/debug"];
        if self == Self::Json || !markers.iter().any(|marker| text.starts_with(marker)) {
            return 0;
        }
        text.iter().take_while(|byte| byte.is_ascii_graphic()).count()
    }
}

/// Whether the `next` token shows that `word` names a field. Text format needs no colon before a
/// message or a list of them.
fn is_field_name(word: &[u8], next: &[u8]) -> bool {
    matches!(next, b":" | b"{" | b"<") || (next == b"[" && word[0].is_ascii_alphabetic())
}

/// Whether comments fill the start of an input, so that its first field lies beyond.
fn is_one_long_comment(text: &str) -> bool {
    const LONG_BYTES: usize = 16 << 10;
    let mut lines = text.lines().map(str::trim_ascii_start);
    text.len() >= LONG_BYTES && lines.all(|line| line.is_empty() || line.starts_with('#'))
}

/// The first word after any comments, if `:`, a message or a list of messages follows it.
fn first_text_name(text: &str) -> Option<&str> {
    let mut rest = text[Syntax::Text.preamble_length(text.as_bytes())..].trim_ascii_start();
    while rest.starts_with('#') {
        rest = rest.split_once('\n').map_or("", |(_, after)| after.trim_ascii_start());
    }
    // The name of an extension, or the URL of an `Any`'s type, stands in brackets.
    let punctuation = if rest.starts_with('[') { "_.[]/-" } else { "_./" };
    let after_name = rest.trim_start_matches(|letter: char| {
        letter.is_ascii_alphanumeric() || punctuation.contains(letter)
    });
    let name = &rest[..rest.len() - after_name.len()];
    // `protoc --decode_raw` writes numbers for names, but never the zeros that begin a hex dump.
    if name.is_empty() || name.starts_with('0') {
        return None;
    }
    let value = after_name.trim_ascii_start();
    let is_field = match value.strip_prefix('[') {
        Some(list) => list.trim_ascii_start().starts_with(['{', '<', ']']),
        None => value.starts_with([':', '{', '<']),
    };
    if is_field { Some(name) } else { None }
}
