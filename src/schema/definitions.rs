//! A linked schema: plain tables, joined by index.

use std::borrow::Cow;
use std::collections::BTreeSet;
use std::sync::{Arc, OnceLock};

use ahash::RandomState;
use hashbrown::HashTable;

use super::descriptor::{Descriptor, NAME, enumeration};
use super::listing::{BuiltInKind, BuiltInType};
use super::message_type::{EnumId, Field, Kind, Message, MessageId, Role, Scalar, scalar_name};
use crate::base::wire::Tag;

#[derive(Debug, Clone, Copy)]
pub(super) enum TypeId {
    Message(MessageId),
    Enum(EnumId),
}

/// The types of a schema. `definitions[id]` gives a message type.
#[derive(Debug, Clone, Default)]
pub struct Definitions {
    /// For each of `builtin::RANKS`, the index in `messages` at which its types end. Only
    /// `Schema::everything` sets it. While it is empty, all types are of one rank.
    pub(super) rank_ends: Vec<usize>,
    pub(super) messages: Vec<MessageSlot>,
    pub(super) enums: Vec<Enumeration>,
    /// Every type, with the hash of its full name.
    by_name: HashTable<(u64, TypeId)>,
    hasher: RandomState,
}

#[derive(Debug, Clone)]
pub(super) enum MessageSlot {
    /// A message of the user's, or a built-in message that has been changed, as by an extension.
    User(Box<Message>),
    /// The message is just as a built-in schema has it. It is linked when it is first used.
    BuiltIn { listed: &'static BuiltInType, linked: OnceLock<Box<Message>> },
}

#[derive(Debug, Clone, Default)]
pub(super) struct Enumeration {
    pub full_name: Cow<'static, str>,
    /// Its `EnumDescriptorProto`s, concatenated. They stay encoded, since few are ever read.
    pub encoded: Cow<'static, [u8]>,
}

/// Adding types. The name given to `add_message` or `add_enum` must not be in use yet.
impl Definitions {
    /// Makes room for more `types`, since regrowing the tables would dominate a short run.
    pub(super) fn reserve(&mut self, types: usize) {
        self.messages.reserve(types);
        self.by_name.reserve(types, |&(hash, _)| hash);
    }

    pub(super) fn add_message(&mut self, slot: MessageSlot) -> MessageId {
        let id = MessageId(self.messages.len() as u32);
        self.messages.push(slot);
        self.index_name(TypeId::Message(id));
        id
    }

    pub(super) fn add_enum(&mut self, enumeration: Enumeration) {
        let id = EnumId(self.enums.len() as u32);
        self.enums.push(enumeration);
        self.index_name(TypeId::Enum(id));
    }

    /// Finds the message of this name, or adds an empty one. `None` means an enum has the name.
    pub(super) fn declare_message(&mut self, full_name: &Arc<str>) -> Option<MessageId> {
        match self.type_named(full_name) {
            Some(TypeId::Message(id)) => Some(id),
            Some(TypeId::Enum(_)) => None,
            None => {
                let message = Message { full_name: full_name.clone(), ..Message::default() };
                Some(self.add_message(MessageSlot::User(message.into())))
            }
        }
    }

    /// A message to change. A built-in one is linked first, and no longer counts as built in.
    pub(super) fn message_mut(&mut self, id: MessageId) -> &mut Message {
        if self.is_built_in(id) {
            self.messages[id.index()] = MessageSlot::User(self[id].clone().into());
        }
        match &mut self.messages[id.index()] {
            MessageSlot::User(message) => message,
            MessageSlot::BuiltIn { .. } => unreachable!("it has just been replaced"),
        }
    }

    fn index_name(&mut self, id: TypeId) {
        let hash = self.hasher.hash_one(self.name_of_type(id));
        self.by_name.insert_unique(hash, (hash, id), |&(hash, _)| hash);
    }
}

impl Definitions {
    /// A message's full name. Unlike `self[id]` this links nothing, so it is cheap for all types.
    pub fn name_of(&self, id: MessageId) -> &str {
        match &self.messages[id.index()] {
            MessageSlot::User(message) => &message.full_name,
            MessageSlot::BuiltIn { listed, .. } => &listed.full_name,
        }
    }

    /// The role of a message. This links nothing either.
    pub fn role_of(&self, id: MessageId) -> Role {
        match &self.messages[id.index()] {
            MessageSlot::User(message) => message.role,
            MessageSlot::BuiltIn { listed, .. } if listed.kind == BuiltInKind::MapEntry => {
                Role::MapEntry
            }
            MessageSlot::BuiltIn { .. } => Role::Plain,
        }
    }

    /// Whether the message is just as a built-in schema has it.
    pub fn is_built_in(&self, id: MessageId) -> bool {
        matches!(self.messages[id.index()], MessageSlot::BuiltIn { .. })
    }

    fn name_of_type(&self, id: TypeId) -> &str {
        match id {
            TypeId::Message(id) => self.name_of(id),
            TypeId::Enum(id) => &self.enums[id.0 as usize].full_name,
        }
    }

    pub(super) fn type_named(&self, full_name: &str) -> Option<TypeId> {
        let hash = self.hasher.hash_one(full_name);
        let &(_, id) = self.by_name.find(hash, |&(_, id)| self.name_of_type(id) == full_name)?;
        Some(id)
    }

    /// The ids, in the order in which the types were defined.
    pub fn message_ids(&self) -> impl Iterator<Item = MessageId> + Clone + use<> {
        (0..self.messages.len() as u32).map(MessageId)
    }

    pub fn message_named(&self, full_name: &str) -> Option<MessageId> {
        match self.type_named(full_name)? {
            TypeId::Message(id) => Some(id),
            TypeId::Enum(_) => None,
        }
    }

    pub fn enum_named(&self, full_name: &str) -> Option<EnumId> {
        match self.type_named(full_name)? {
            TypeId::Enum(id) => Some(id),
            TypeId::Message(_) => None,
        }
    }

    /// The field that `tag` is an occurrence of. `None` makes it an unknown field.
    pub fn field_for(&self, message: Option<MessageId>, tag: Tag) -> Option<&Arc<Field>> {
        self[message?].field(tag.number()).filter(|field| field.accepts(tag.wire_type()))
    }

    /// The numbers and names of an enum's values. Of two with one number, the first counts.
    pub fn enum_values(&self, id: EnumId) -> impl Iterator<Item = (i32, &str)> {
        Descriptor(&self.enums[id.0 as usize].encoded).all(enumeration::VALUE).filter_map(|value| {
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
            Kind::Message(id) => self[*id].full_name.clone(),
            Kind::Undefined { name, .. } => name.clone(),
        }
    }

    /// The `inner` types, and each type of `among` that can hold one of them at any depth. They are
    /// in order of definition.
    pub fn types_containing(
        &self,
        inner: impl IntoIterator<Item = MessageId>,
        among: impl Iterator<Item = MessageId> + Clone,
    ) -> Vec<MessageId> {
        let mut found = BTreeSet::from_iter(inner);
        let mut count_before = 0;
        // Each round adds the types that have a field of a type found so far, until none is new.
        while count_before < found.len() {
            count_before = found.len();
            for id in among.clone() {
                let mut children = self[id].fields.iter().filter_map(|field| field.message());
                if children.any(|child| found.contains(&child)) {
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
                if !reached[child.index()] {
                    reached[child.index()] = true;
                    pending.push(child);
                }
            }
        }
        self.message_ids().filter(|id| reached[id.index()]).collect()
    }
}
