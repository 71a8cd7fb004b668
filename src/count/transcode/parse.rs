//! Parsing one message with prost-reflect, and saying where a mistake lies.

use miette::Diagnostic;
use prost_reflect::{DynamicMessage, MessageDescriptor};

use super::mistakes::{json_mistake, mistake};
use super::texts::MessageText;
use super::{encode, pool};
use crate::base::error::Result;
use crate::base::text;
use crate::input::syntax::Syntax;
use crate::schema::Root;

/// The parser of text format calls itself for each level, and has no limit of its own.
const MAX_TEXT_LEVELS: usize = 100;

pub struct Parser {
    pub root: Root,
    descriptor: MessageDescriptor,
    syntax: Syntax,
}

impl Parser {
    pub fn new(root: Root, syntax: Syntax) -> Result<Self> {
        Ok(Self { descriptor: pool::descriptor_of(&root)?, root, syntax })
    }

    pub fn binary_of(&self, text: &MessageText) -> Result<Vec<u8>> {
        let message = match self.syntax {
            Syntax::Json => self.json(text)?,
            Syntax::Text => self.text_format(&text.bytes)?,
        };
        Ok(encode::binary_of(&self.root, &message))
    }

    fn json(&self, text: &MessageText) -> Result<DynamicMessage> {
        let reader = || serde_json::Deserializer::from_slice(&text.bytes);
        DynamicMessage::deserialize(self.descriptor.clone(), &mut reader()).map_err(|error| {
            // Keeping the path takes time, so it is found by a second reading.
            let mut track = serde_path_to_error::Track::new();
            let mut again = reader();
            let tracking = serde_path_to_error::Deserializer::new(&mut again, &mut track);
            let _ = DynamicMessage::deserialize(self.descriptor.clone(), tracking);
            let path = track.path();
            json_mistake(text.line, path.iter().next().map(|_| path.to_string()), &error)
        })
    }

    fn text_format(&self, bytes: &[u8]) -> Result<DynamicMessage> {
        let line_at = |offset: usize| {
            1 + memchr::memchr_iter(b'\n', &bytes[..offset.min(bytes.len())]).count()
        };
        let source = str::from_utf8(bytes)
            .map_err(|error| mistake(line_at(error.valid_up_to()), "the text is not UTF-8"))?;
        if let Some(offset) = too_deep_at(bytes) {
            return Err(mistake(
                line_at(offset),
                format!("it nests more than {MAX_TEXT_LEVELS} levels deep"),
            ));
        }
        DynamicMessage::parse_text_format(self.descriptor.clone(), source).map_err(|error| {
            let offset =
                error.labels().and_then(|mut labels| labels.next()).map(|label| label.offset());
            let offset = offset.unwrap_or(source.trim_end().len());
            let field = field_before(&source[..source.floor_char_boundary(offset)]);
            mistake(text::line_of(source, offset), format!("{field}{error}"))
        })
    }
}

/// `name: `, if a value for the field `name` comes next after `text`.
fn field_before(text: &str) -> String {
    let before = text.trim_end().strip_suffix(':').map(str::trim_end);
    let name = before.and_then(|text| {
        text.rsplit(|letter: char| !letter.is_alphanumeric() && letter != '_').next()
    });
    name.filter(|name| !name.is_empty()).map(|name| format!("{name}: ")).unwrap_or_default()
}

/// The offset of the first bracket in text format that lies too deep.
fn too_deep_at(text: &[u8]) -> Option<usize> {
    let mut depth = 0_usize;
    // This is what ends the string or the comment that is being passed over.
    let mut closing = None;
    let mut bytes = text.iter().enumerate();
    while let Some((offset, &byte)) = bytes.next() {
        match (closing, byte) {
            (Some(end), _) if byte == end => closing = None,
            (Some(b'"' | b'\''), b'\\') => _ = bytes.next(),
            (Some(_), _) => {}
            (None, b'"' | b'\'') => closing = Some(byte),
            (None, b'#') => closing = Some(b'\n'),
            (None, b'{' | b'<') if depth == MAX_TEXT_LEVELS => return Some(offset),
            (None, b'{' | b'<') => depth += 1,
            (None, b'}' | b'>') => depth = depth.saturating_sub(1),
            (None, _) => {}
        }
    }
    None
}
