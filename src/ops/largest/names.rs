//! What labels a message or a string.

use crate::base::text;
use crate::count::plan::{NAMING_FIELDS, Paths};
use crate::count::tally::NodeId;
use crate::schema::{Kind, Role, Scalar};

/// A longer name or key is cut to this many bytes.
pub const MAX_NAME_BYTES: usize = 1024;
/// A text of up to this many bytes is short. A longer string is labelled by as much of its start.
const SHORT_TEXT_BYTES: usize = 64;

/// Where a label comes from. The best is first.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum NameSource {
    /// The id that begins a line, or the name that a dialect has tracked.
    Outside,
    /// The field with this index in [`NAMING_FIELDS`].
    Field(u8),
    /// Any other string.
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
        // An entry that lacks its key must not pass its value off as one.
        if is_string(paths, node) && !is_map_entry(paths, paths.tally[node].parent) {
            return Some(Self::ShortText);
        }
        None
    }

    /// Whether a field with a payload of this size is a name.
    pub fn takes(self, payload_bytes: u64) -> bool {
        self != Self::ShortText || (1..=SHORT_TEXT_BYTES as u64).contains(&payload_bytes)
    }

    /// Whether it replaces an `earlier` name. A field's last value wins, as it does for a parser,
    /// but of short texts the first.
    pub fn replaces(self, earlier: Self) -> bool {
        self < earlier || self == earlier && self != Self::ShortText
    }
}

/// The label of a message or a string.
pub struct Name {
    pub source: NameSource,
    pub text: Box<str>,
}

impl Name {
    pub fn from_outside(name: &[u8]) -> Self {
        Self { source: NameSource::Outside, text: text::lossless(cut_name(name)).into() }
    }

    /// The label of a string whose payload begins with `start`. If it is cut, it ends with `…`.
    pub fn of_string(start: &[u8]) -> Self {
        let mut end = start.len().min(SHORT_TEXT_BYTES);
        let is_inside_character = |at: usize| start.get(at).is_some_and(|byte| byte >> 6 == 0b10);
        while end > SHORT_TEXT_BYTES - 3 && is_inside_character(end) {
            end -= 1;
        }
        let mut text = text::lossless(&start[..end]).into_owned();
        if end < start.len() {
            text.push('…');
        }
        Self { source: NameSource::ShortText, text: text.into() }
    }
}

pub fn cut_name(name: &[u8]) -> &[u8] {
    &name[..name.len().min(MAX_NAME_BYTES)]
}

pub fn is_string(paths: &Paths, node: NodeId) -> bool {
    let kind = paths.field_of(node).map(|field| &field.kind);
    paths[node].message.is_none() && matches!(kind, Some(Kind::Scalar(Scalar::String)))
}

pub fn is_map_entry(paths: &Paths, node: NodeId) -> bool {
    let Some(message) = paths[node].message else { return false };
    paths.plan.definitions[message].role == Role::MapEntry
}
