//! Telling JSON and protobuf's text format by their start.

use std::collections::BTreeMap;
use std::fmt;
use std::sync::LazyLock;

use regex::bytes::Regex;
use serde::de::IgnoredAny;

use super::Encoding;
use crate::base::text;

/// This much of a text shows its syntax, unless comments come first.
const TELLING_BYTES: usize = 64;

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
    /// The length of its text, from its name to that of the next field.
    pub bytes: usize,
}

/// A string, a comment, a word or one other character. A string ends with its line at the latest.
static TOKEN: LazyLock<Regex> = LazyLock::new(|| {
    let pattern = r#"(?-u)"(?:[^"\\\n]|\\.)*"?|'(?:[^'\\\n]|\\.)*'?|#.*|\[[\w./]+\]|\w+|\S"#;
    Regex::new(pattern).expect("the pattern is valid")
});

fn is_text(text: &str) -> bool {
    text.bytes().all(|byte| byte >= 0x20 || byte.is_ascii_whitespace())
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
        // Nearly every binary input is told by its first bytes, which keeps this off its way.
        if !is_text(&text::decode(&head[..head.len().min(TELLING_BYTES)])) {
            return None;
        }
        let text = text::decode(head);
        if !is_text(&text) {
            return None;
        }
        let mut marks = text.chars().filter(|character| !character.is_ascii_whitespace());
        match (marks.next(), marks.next()) {
            (Some('{'), Some('"' | '}')) | (Some('['), Some('{' | '[' | '"' | ']')) => {
                Some(Self::Json)
            }
            _ => first_text_name(&text).map(|_| Self::Text),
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

    /// The top-level fields of all the messages in `head`, which may be cut or have mistakes.
    pub fn top_fields(self, head: &[u8]) -> Vec<TopField> {
        let text = text::decode(head);
        let top_depth = match self {
            Self::Json => 1,
            Self::Text => 0,
        };
        let mut depth = 0;
        let mut name_starts = Vec::new();
        let mut last_word = None;
        for token in TOKEN.find_iter(text.as_bytes()) {
            let word = last_word.take();
            if matches!(token.as_bytes(), b":" | b"{" | b"<") && depth == top_depth {
                name_starts.extend(word);
            }
            match token.as_bytes() {
                b"{" | b"<" => depth += 1,
                b"}" | b">" => depth -= 1,
                b":" | b"," | b"[" | b"]" | [b'#', ..] => {}
                _ => last_word = Some(token),
            }
        }
        let mut fields = Vec::new();
        for (index, name) in name_starts.iter().enumerate() {
            let end = name_starts.get(index + 1).map_or(text.len(), |next| next.start());
            fields.push(TopField {
                name: String::from_utf8_lossy(name.as_bytes()).trim_matches('"').into(),
                bytes: end - name.start(),
            });
        }
        fields
    }

    /// Names at the top level of one `message`: all those of JSON, and the first of text format.
    pub fn top_names(self, message: &[u8]) -> Vec<String> {
        match self {
            Self::Json => {
                let object: BTreeMap<String, IgnoredAny> =
                    serde_json::from_slice(message).unwrap_or_default();
                object.into_keys().collect()
            }
            Self::Text => Vec::from_iter(self.first_name(message)),
        }
    }
}

/// The first thing after any comments, if that is a field's name and then `:`, `{` or `<`.
fn first_text_name(text: &str) -> Option<&str> {
    let mut rest = text.trim_ascii_start();
    while rest.starts_with('#') {
        rest = rest.split_once('\n').map_or("", |(_, after)| after.trim_ascii_start());
    }
    let after_name = rest.trim_start_matches(|letter: char| {
        letter.is_ascii_alphanumeric() || "_.[]/".contains(letter)
    });
    let name = &rest[..rest.len() - after_name.len()];
    // `protoc --decode_raw` writes numbers for names, but never the zeros that begin a hex dump.
    let is_field = !name.is_empty()
        && !name.starts_with('0')
        && after_name.trim_ascii_start().starts_with([':', '{', '<']);
    if is_field { Some(name) } else { None }
}
