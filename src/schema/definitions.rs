//! A linked schema: plain tables, joined by index.

use std::borrow::Cow;
use std::collections::BTreeSet;
use std::ops::Range;
use std::sync::Arc;

use ahash::AHashMap;
pub use prost_types::field_descriptor_proto::Type as Scalar;

use super::descriptor::{Descriptor, NAME, enumeration};
use super::link::Deferred;
use crate::base::wire::{self, Tag};

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct MessageId(pub(super) u32);

impl MessageId {
    pub fn index(self) -> usize {
        self.0 as usize
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct EnumId(pub(super) u32);

#[derive(Debug, Clone, Copy)]
pub(super) enum TypeId {
    Message(MessageId),
    Enum(EnumId),
}

#[derive(Debug, Clone, Default)]
pub struct Definitions {
    /// Where each rank of messages ends. Of two that have a short name, the earlier rank gets it.
    pub(super) rank_ends: Vec<usize>,
    /// One that is deferred has no fields here.
    pub(super) messages: Vec<Message>,
    /// The built-in messages whose fields are linked on first use, by the index of their id.
    pub(super) deferred: Vec<Option<Deferred>>,
    /// The descriptors of each enum, joined and still encoded, since few are ever read.
    pub(super) enums: Vec<Cow<'static, [u8]>>,
    pub(super) by_name: AHashMap<Arc<str>, TypeId>,
}

#[derive(Debug, Clone, Default)]
pub struct Message {
    pub full_name: Arc<str>,
    /// The fields, in order of number. Extensions are among them.
    pub fields: Vec<Arc<Field>>,
    /// Numbers that are reserved, or set aside for extensions.
    pub withheld: Vec<Range<i32>>,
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
    /// Whether its absence differs from its zero value. It does not for a plain field of proto3.
    pub has_presence: bool,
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
    /// A message lies between the tags of a group.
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
    /// A single field of no file, given its owner and its name.
    pub fn plain((owner, name): (Arc<str>, Arc<str>), number: u32, kind: Kind) -> Self {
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
            has_edition: false,
            wire_form: WireForm::Plain,
            json_name: None,
            file: Arc::default(),
            line: None,
        }
    }

    /// Whether the field can arrive with this wire type. A message may be a group or not, and numbers
    /// packed or not, so that editions need no feature resolution.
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

    /// The full name that an extension has where it is declared.
    pub fn extension_name(&self) -> Option<&str> {
        self.json_name
            .as_deref()
            .filter(|_| self.is_extension)?
            .strip_prefix('[')?
            .strip_suffix(']')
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

impl std::ops::Index<MessageId> for Definitions {
    type Output = Message;

    fn index(&self, id: MessageId) -> &Message {
        match self.deferred.get(id.index()) {
            Some(Some(deferred)) => deferred.linked(self, id),
            _ => &self.messages[id.index()],
        }
    }
}

impl Definitions {
    /// The same as the message's own `full_name`, but it links no fields. A search of all types uses this.
    pub fn name_of(&self, id: MessageId) -> &Arc<str> {
        &self.messages[id.index()].full_name
    }

    /// The same for its `role`.
    pub fn role_of(&self, id: MessageId) -> Role {
        self.messages[id.index()].role
    }

    /// Whether the message is just as a built-in schema has it.
    pub fn is_built_in(&self, id: MessageId) -> bool {
        matches!(self.deferred.get(id.index()), Some(Some(_)))
    }
    /// The ids, in the order in which the types were defined.
    pub fn message_ids(&self) -> impl Iterator<Item = MessageId> + Clone + use<> {
        (0..self.messages.len() as u32).map(MessageId)
    }

    pub fn message_named(&self, full_name: &str) -> Option<MessageId> {
        match self.by_name.get(full_name)? {
            TypeId::Message(id) => Some(*id),
            TypeId::Enum(_) => None,
        }
    }

    pub fn enum_named(&self, full_name: &str) -> Option<EnumId> {
        if let TypeId::Enum(id) = *self.by_name.get(full_name)? { Some(id) } else { None }
    }

    /// Each enum, with its full name.
    pub fn named_enums(&self) -> impl Iterator<Item = (EnumId, &str)> {
        self.by_name.iter().filter_map(|(name, id)| {
            if let TypeId::Enum(id) = *id { Some((id, &**name)) } else { None }
        })
    }

    /// The field that `tag` is an occurrence of. `None` makes it an unknown field.
    pub fn field_for(&self, message: Option<MessageId>, tag: Tag) -> Option<&Arc<Field>> {
        self[message?].field(tag.number()).filter(|field| field.accepts(tag.wire_type()))
    }

    /// The numbers and names of an enum's values. Of two with one number, the first counts.
    pub fn enum_values(&self, id: EnumId) -> impl Iterator<Item = (i32, &str)> {
        Descriptor(&self.enums[id.0 as usize]).all(enumeration::VALUE).filter_map(|value| {
            let name = str::from_utf8(value.text(NAME)).ok()?;
            Some((value.integer(enumeration::NUMBER).unwrap_or(0), name))
        })
    }

    pub fn enum_value_name(&self, id: EnumId, number: i32) -> Option<&str> {
        self.enum_values(id).find(|&(other, _)| other == number).map(|(_, name)| name)
    }

    /// What a report shows as the type of a field.
    pub fn type_name(&self, kind: &Kind) -> Arc<str> {
        match kind {
            Kind::Scalar(scalar) => scalar_name(*scalar).into(),
            Kind::Enum(_) | Kind::Undefined { declared: Some(Scalar::Enum), .. } => "enum".into(),
            Kind::Message(id) => self.name_of(*id).clone(),
            Kind::Undefined { name, .. } => name.clone(),
        }
    }

    /// The `inner` types and those `among` some others that they can lie in, in order of definition.
    pub fn around(
        &self,
        inner: impl IntoIterator<Item = MessageId>,
        among: impl Iterator<Item = MessageId> + Clone,
    ) -> Vec<MessageId> {
        let mut found = BTreeSet::from_iter(inner);
        let mut known = 0;
        while known < found.len() {
            known = found.len();
            for id in among.clone() {
                if self[id]
                    .fields
                    .iter()
                    .filter_map(|field| field.message())
                    .any(|child| found.contains(&child))
                {
                    found.insert(id);
                }
            }
        }
        found.into_iter().collect()
    }

    /// The types of the fields of `from`, of their fields, and so on, in order of definition.
    pub fn reachable(&self, from: impl IntoIterator<Item = MessageId>) -> Vec<MessageId> {
        let mut reached = vec![false; self.messages.len()];
        let mut pending: Vec<_> = from.into_iter().collect();
        while let Some(message) = pending.pop() {
            for child in self[message].fields.iter().filter_map(|field| field.message()) {
                if !std::mem::replace(&mut reached[child.0 as usize], true) {
                    pending.push(child);
                }
            }
        }
        self.message_ids().filter(|id| reached[id.0 as usize]).collect()
    }
}
