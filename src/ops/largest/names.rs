//! The name of a message or a string, which `--largest` shows as its label.

use crate::base::text;
use crate::count::plan::{NAMING_FIELDS, Paths};
use crate::count::tally::NodeId;
use crate::schema::{Kind, Role, Scalar};

/// A longer name or key is shortened to this many bytes.
pub const MAX_NAME_BYTES: usize = 1024;
/// A text of up to this many bytes is short. A string is named by this many of its first bytes.
const SHORT_TEXT_BYTES: usize = 64;

/// Where a name comes from. The best is first.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum NameSource {
    /// None of the message's fields: the id before a record in a text dump, such as a database
    /// row's, or a name that a dialect's tracker knows, such as an interned one.
    Outside,
    /// The field with this index in [`NAMING_FIELDS`].
    Field(u8),
    /// Any other string field of 1 to [`SHORT_TEXT_BYTES`] bytes.
    ShortText,
}

impl NameSource {
    /// How the field at `node` may name its message.
    pub fn of_field(paths: &Paths, node: NodeId) -> Option<Self> {
        let field = paths.field_of(node)?;
        if field.repeated || field.message().is_some() {
            return None;
        }
        if let Some(index) = NAMING_FIELDS.iter().position(|&name| name == &*field.name) {
            return Some(Self::Field(index as u8));
        }
        // A map entry is named by its key, never by its value.
        if is_string(paths, node) && !is_map_entry(paths, paths.tally[node].parent) {
            return Some(Self::ShortText);
        }
        None
    }

    /// Whether a field with a payload of this size is a name.
    pub fn accepts_size(self, payload_bytes: u64) -> bool {
        self != Self::ShortText || (1..=SHORT_TEXT_BYTES as u64).contains(&payload_bytes)
    }

    /// Whether it replaces an `earlier` name. A field's last value wins, as it does for a parser,
    /// but among short texts the first one wins.
    pub fn replaces(self, earlier: Self) -> bool {
        self < earlier || self == earlier && self != Self::ShortText
    }
}

pub struct Name {
    pub source: NameSource,
    pub text: Box<str>,
}

impl Name {
    pub fn from_outside(name: &[u8]) -> Self {
        Self {
            source: NameSource::Outside,
            text: text::escape_invalid_utf8(shortened_name(name)).into(),
        }
    }

    /// The name of a string whose payload begins with `start`. If `start` is not short, it is cut
    /// between two characters and ends with `…`.
    pub fn of_string(start: &[u8]) -> Self {
        let kept = text::whole_characters(start, SHORT_TEXT_BYTES);
        let mut text = text::escape_invalid_utf8(kept).into_owned();
        if kept.len() < start.len() {
            text.push('…');
        }
        Self { source: NameSource::ShortText, text: text.into() }
    }
}

pub fn shortened_name(name: &[u8]) -> &[u8] {
    text::whole_characters(name, MAX_NAME_BYTES)
}

/// Whether `node` is a string field that is read as text, and not opened as a message by `--as`.
pub fn is_string(paths: &Paths, node: NodeId) -> bool {
    let kind = paths.field_of(node).map(|field| &field.kind);
    paths[node].message.is_none() && matches!(kind, Some(Kind::Scalar(Scalar::String)))
}

pub fn is_map_entry(paths: &Paths, node: NodeId) -> bool {
    let Some(message) = paths[node].message else { return false };
    paths.plan.definitions[message].role == Role::MapEntry
}
