//! One linked message type, and its fields.

use std::ops::Range;
use std::sync::Arc;

pub use prost_types::field_descriptor_proto::Type as Scalar;

use crate::base::wire;

/// The index of a message type in its `Definitions`.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct MessageId(pub(super) u32);

impl MessageId {
    pub fn index(self) -> usize {
        self.0 as usize
    }
}

/// The index of an enum in its `Definitions`.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct EnumId(pub(super) u32);

#[derive(Debug, Clone, Default)]
pub struct Message {
    pub full_name: Arc<str>,
    /// The fields, in order of number. Extensions are among them.
    pub fields: Vec<Arc<Field>>,
    /// Numbers that are reserved, or set aside for extensions.
    pub reserved_ranges: Vec<Range<i32>>,
    /// The `reserved` names of removed fields, which old input in text format may still use.
    pub reserved_names: Vec<Box<str>>,
    pub role: Role,
}

#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub enum Role {
    #[default]
    Plain,
    MapEntry,
    /// The group in which this MessageSet wraps each of its extensions.
    ItemOf(MessageId),
}

#[derive(Debug, Clone)]
pub struct Field {
    /// An identifier, unique in its message.
    pub name: Arc<str>,
    /// The full name of the message that it is a field of.
    pub owner: Arc<str>,
    pub number: u32,
    pub kind: Kind,
    pub repeated: bool,
    /// Whether readers refuse a message that lacks it.
    pub is_required: bool,
    pub is_extension: bool,
    /// The name of the oneof that it is a member of.
    pub oneof: Option<Arc<str>>,
    /// Whether an absent field differs from a zero value. This is false for a plain proto3 field.
    pub has_presence: bool,
    /// The default that it declares, as a descriptor spells it.
    pub default: Option<Arc<str>>,
    /// Whether its file has an edition in place of a syntax.
    pub has_edition: bool,
    pub wire_form: WireForm,
    /// Its name in JSON, if its file gives one. That of an extension is its full name in brackets.
    pub json_name: Option<Arc<str>>,
    pub file: Arc<str>,
    pub line: Option<u32>,
}

/// How writers encode a field, where its type leaves a choice.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum WireForm {
    Plain,
    Packed,
    /// A message is written as a group, between a start tag and an end tag.
    Delimited,
}

#[derive(Debug, Clone, PartialEq)]
pub enum Kind {
    /// Never a message, a group or an enum.
    Scalar(Scalar),
    Enum(EnumId),
    Message(MessageId),
    /// No file defines the type of this name. `declared` tells a message from an enum, if known.
    Undefined {
        name: Arc<str>,
        declared: Option<Scalar>,
    },
}

/// The part of a full name after its last dot.
pub fn short_name(full_name: &str) -> &str {
    full_name.rsplit('.').next().unwrap_or(full_name)
}

/// A scalar's name in a `.proto` file.
pub fn scalar_name(scalar: Scalar) -> String {
    scalar.as_str_name().trim_start_matches("TYPE_").to_lowercase()
}

pub fn scalar_wire_type(scalar: Scalar) -> u32 {
    match scalar {
        Scalar::Double | Scalar::Fixed64 | Scalar::Sfixed64 => wire::FIXED64,
        Scalar::Float | Scalar::Fixed32 | Scalar::Sfixed32 => wire::FIXED32,
        Scalar::String | Scalar::Bytes | Scalar::Message | Scalar::Group => wire::LENGTH,
        _ => wire::VARINT,
    }
}

impl Field {
    /// A field that is not repeated, and that no file declares.
    pub fn plain(owner: Arc<str>, name: Arc<str>, number: u32, kind: Kind) -> Self {
        Self {
            name,
            owner,
            number,
            kind,
            repeated: false,
            is_required: false,
            is_extension: false,
            oneof: None,
            has_presence: true,
            default: None,
            has_edition: false,
            wire_form: WireForm::Plain,
            json_name: None,
            file: Arc::default(),
            line: None,
        }
    }

    /// Whether the field can arrive with this wire type. A message is accepted as a group or not,
    /// and numbers packed or not, whatever is declared. So an edition's features do not matter
    /// here.
    pub fn accepts(&self, wire_type: u32) -> bool {
        let as_message = matches!(wire_type, wire::LENGTH | wire::START_GROUP);
        let as_scalar = |single| wire_type == single || self.repeated && wire_type == wire::LENGTH;
        match self.kind {
            Kind::Scalar(scalar) => as_scalar(scalar_wire_type(scalar)),
            Kind::Enum(_) | Kind::Undefined { declared: Some(Scalar::Enum), .. } => {
                as_scalar(wire::VARINT)
            }
            Kind::Message(_) | Kind::Undefined { declared: Some(_), .. } => as_message,
            Kind::Undefined { declared: None, .. } => as_message || wire_type == wire::VARINT,
        }
    }

    pub fn is_called(&self, full_name: &str) -> bool {
        full_name.rsplit_once('.') == Some((&self.owner, &self.name))
    }

    pub fn message(&self) -> Option<MessageId> {
        match self.kind {
            Kind::Message(id) => Some(id),
            _ => None,
        }
    }
}

impl Message {
    pub fn field(&self, number: u32) -> Option<&Arc<Field>> {
        let index = self.fields.binary_search_by_key(&number, |field| field.number).ok()?;
        Some(&self.fields[index])
    }

    pub fn field_named(&self, name: &str) -> Option<&Arc<Field>> {
        self.fields.iter().find(|field| &*field.name == name)
    }
}
