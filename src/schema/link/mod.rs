//! The one normalising step: encoded descriptor sets in, sound tables out.
//!
//! File names and imports play no part, so sets may repeat, overlap, come in any
//! order, lack imports or use editions. Definitions merge by full name, and the first for a field
//! number wins. Nothing here can fail.

mod deferred;
mod field;
mod names;

use std::borrow::Cow;
use std::sync::Arc;

use ahash::{AHashMap, AHashSet};

pub use self::deferred::Deferred;
use self::field::{Declared, define_field, oneof_names};
use self::names::{dotted_identifier, qualified};
use super::definitions::{
    Definitions, EnumId, Field, Kind, Message, MessageId, Role, Scalar, TypeId,
};
use super::descriptor::{
    self, Descriptor, DescriptorParts, NAME, file, message, message_options, range, set,
    source_info,
};
use super::syntax::Syntax;
use crate::base::wire;

/// The fields of a MessageSet's item group, and the group's own number.
pub mod message_set {
    pub const ITEM: u32 = 1;
    pub const TYPE_ID: u32 = 2;
    pub const MESSAGE: u32 = 3;
}

/// About what a type or a field takes in the tables, beyond its names.
const DEFINITION_BYTES: usize = 300;

/// A little less than a built-in set takes for each of its messages.
const ENCODED_MESSAGE_BYTES: usize = 200;

/// A sound descriptor set.
#[derive(Clone, Copy)]
pub enum EncodedSet<'a> {
    Own(&'a [u8]),
    /// It has no source lines, and defines every type that it names or imports one that does.
    BuiltIn(&'static [u8]),
}

/// The file that is being read.
struct SourceFile<'a> {
    name: Arc<str>,
    syntax: Syntax,
    /// The line of each definition, by its encoded path in the descriptor.
    lines: AHashMap<&'a [u8], u32>,
    /// The encoded path of the definition that is being read.
    location: Vec<u8>,
}

impl SourceFile<'_> {
    /// Runs `read` on each definition in the list `number` of `holder`, with its location set.
    fn each<'a>(
        &mut self,
        (holder, number): (Descriptor<'a>, u32),
        mut read: impl FnMut(&mut Self, Descriptor<'a>) -> Option<()>,
    ) -> Option<()> {
        let outer = self.location.len();
        for (index, definition) in (0..).zip(holder.all(number)) {
            if !self.lines.is_empty() {
                wire::put_varint(number.into(), &mut self.location);
                wire::put_varint(index, &mut self.location);
            }
            read(self, definition)?;
            self.location.truncate(outer);
        }
        Some(())
    }
}

/// Adds definitions to the tables. Each of its steps returns `None` once there is no room left.
struct Linker<'d, 'a> {
    definitions: &'d mut Definitions,
    declared: Vec<Declared<'a>>,
    room: usize,
    /// The set that is being read, if it is a built-in one.
    built_in: Option<&'static [u8]>,
}

impl Definitions {
    /// Adds the files of sound descriptor `sets`. What is already defined stays as it is, and keeps
    /// its id. Returns how many types there were after each set.
    pub(super) fn link<'a>(
        &mut self,
        sets: impl IntoIterator<Item = EncodedSet<'a>>,
    ) -> Vec<usize> {
        let mut linker = Linker::new(self, usize::MAX);
        let counts = sets.into_iter().map(|set| {
            let (encoded, built_in) = match set {
                EncodedSet::Own(encoded) => (encoded, None),
                EncodedSet::BuiltIn(encoded) => (encoded, Some(encoded)),
            };
            linker.built_in = built_in;
            linker.definitions.reserve(built_in.map_or(0, <[u8]>::len) / ENCODED_MESSAGE_BYTES);
            linker.declare_set(Descriptor(encoded));
            linker.definitions.messages.len()
        });
        let counts = counts.collect();
        linker.define_fields();
        counts
    }

    /// Makes room for more `messages`, since growing the tables would be much of a short run.
    fn reserve(&mut self, messages: usize) {
        self.messages.reserve(messages);
        self.deferred.reserve(messages);
        self.by_name.reserve(messages);
    }

    /// Like [`Self::link`], for sets from anywhere. It passes over those that are not sound, stops
    /// when the tables have grown by about `max_bytes`, and says whether it added everything.
    pub fn link_within<'a>(
        &mut self,
        sets: impl Iterator<Item = &'a [u8]>,
        max_bytes: usize,
    ) -> bool {
        let mut linker = Linker::new(self, max_bytes);
        let mut is_whole = true;
        for set in sets {
            is_whole &=
                descriptor::is_sound_set(set) && linker.declare_set(Descriptor(set)).is_some();
        }
        linker.define_fields();
        is_whole
    }
}

impl<'d, 'a> Linker<'d, 'a> {
    fn new(definitions: &'d mut Definitions, room: usize) -> Self {
        Self { definitions, declared: Vec::new(), room, built_in: None }
    }

    /// The same bytes for good, if they lie in a built-in set.
    fn lasting(&self, part: Descriptor) -> Option<&'static [u8]> {
        let set = self.built_in?;
        Some(&set[part.0.as_ptr().addr() - set.as_ptr().addr()..][..part.0.len()])
    }

    fn spend(&mut self, text_bytes: usize) -> Option<()> {
        self.room = self.room.saturating_sub(DEFINITION_BYTES + text_bytes);
        (self.room > 0).then_some(())
    }

    fn declare_set(&mut self, set: Descriptor<'a>) -> Option<()> {
        set.all(set::FILE).try_for_each(|file| self.declare_file(file))
    }

    fn declare_file(&mut self, file: Descriptor<'a>) -> Option<()> {
        let parts = DescriptorParts::of(file);
        let locations =
            parts.list(file::SOURCE_INFO).flat_map(|info| info.all(source_info::LOCATION));
        let lines = locations.filter_map(|at| {
            let line = u32::try_from(wire::varint(at.text(source_info::SPAN)).ok()?.0).ok()?;
            Some((at.text(source_info::PATH), line.checked_add(1)?))
        });
        let name = String::from_utf8_lossy(parts.name).into();
        let syntax = Syntax::of_file(file);
        let source = &mut SourceFile { name, syntax, lines: lines.collect(), location: Vec::new() };
        let package: Arc<str> = dotted_identifier(file.text(file::PACKAGE)).into();
        parts
            .list(file::ENUM)
            .try_for_each(|enumeration| self.declare_enum(&package, enumeration))?;
        source.each((file, file::MESSAGE), |source, nested| {
            self.declare_message(&package, nested, source)
        })?;
        self.declare_fields(None, &package, (parts.with(file::EXTENSION), file::EXTENSION), source)
    }

    fn declare_message(
        &mut self,
        scope: &str,
        declared: Descriptor<'a>,
        source: &mut SourceFile,
    ) -> Option<()> {
        let parts = DescriptorParts::of(declared);
        let name = qualified(scope, parts.name);
        self.spend(name.len())?;
        let new_id = MessageId(self.definitions.messages.len() as u32);
        // Some inputs bring nameless messages, for the sake of the extensions inside them.
        if !parts.name.is_empty()
            && let Some(id) = self.message_id(&name)
        {
            let message = &mut self.definitions.messages[id.index()];
            let ranges =
                parts.list(message::RESERVED_RANGE).chain(parts.list(message::EXTENSION_RANGE));
            let ranges = ranges.filter_map(|bounds| {
                Some(bounds.integer(range::START)?..bounds.integer(range::END)?)
            });
            message.withheld.extend(ranges);
            let has = |option| {
                parts.list(message::OPTIONS).any(|options| options.integer(option) == Some(1))
            };
            if has(message_options::IS_MAP_ENTRY) {
                message.role = Role::MapEntry;
            } else if has(message_options::IS_MESSAGE_SET) {
                self.spend(4 * name.len())?;
                self.define_message_set_item(id, &source.name);
            }
            let is_blank = id == new_id && self.definitions.messages[id.index()].fields.is_empty();
            match self.lasting(declared).filter(|_| is_blank) {
                Some(lasting) => self.defer(id, lasting, source),
                None => self.declare_fields(Some(id), &name, (declared, message::FIELD), source)?,
            }
        }
        parts
            .list(message::ENUM)
            .try_for_each(|enumeration| self.declare_enum(&name, enumeration))?;
        source.each((parts.with(message::NESTED), message::NESTED), |source, nested| {
            self.declare_message(&name, nested, source)
        })?;
        self.declare_fields(
            None,
            &name,
            (parts.with(message::EXTENSION), message::EXTENSION),
            source,
        )
    }

    fn defer(&mut self, id: MessageId, declared: &'static [u8], source: &SourceFile) {
        let deferred = &mut self.definitions.deferred;
        deferred.resize(id.index(), None);
        deferred.push(Some(Deferred::new(
            Descriptor(declared),
            source.name.clone(),
            source.syntax,
        )));
    }

    /// `None` if an enum has taken the name.
    fn message_id(&mut self, full_name: &Arc<str>) -> Option<MessageId> {
        let Definitions { messages, by_name, .. } = &mut *self.definitions;
        let id = by_name.entry(full_name.clone()).or_insert_with(|| {
            messages.push(Message { full_name: full_name.clone(), ..Message::default() });
            TypeId::Message(MessageId(messages.len() as u32 - 1))
        });
        if let TypeId::Message(id) = *id { Some(id) } else { None }
    }

    fn declare_enum(&mut self, scope: &str, declared: Descriptor) -> Option<()> {
        let name = qualified(scope, declared.text(NAME));
        self.spend(name.len() + declared.0.len())?;
        let lasting = self.lasting(declared);
        let Definitions { enums, by_name, .. } = &mut *self.definitions;
        let id = by_name.entry(name).or_insert_with(|| {
            enums.push(Cow::default());
            TypeId::Enum(EnumId(enums.len() as u32 - 1))
        });
        if let TypeId::Enum(id) = *id {
            let encoded = &mut enums[id.0 as usize];
            match lasting.filter(|_| encoded.is_empty()) {
                Some(lasting) => *encoded = lasting.into(),
                None => encoded.to_mut().extend(declared.0),
            }
        }
        Some(())
    }

    fn declare_fields(
        &mut self,
        owner: Option<MessageId>,
        scope: &Arc<str>,
        list: (Descriptor<'a>, u32),
        source: &mut SourceFile,
    ) -> Option<()> {
        let oneofs = owner.map(|_| oneof_names(list.0)).unwrap_or_default();
        source.each(list, |source, descriptor| {
            // Seeking a type from each scope outwards takes as long as this many bytes would.
            self.spend(descriptor.0.len() + scope.len())?;
            let file = source.name.clone();
            let line = source.lines.get(&source.location[..]).copied();
            let scope = scope.clone();
            let oneofs = oneofs.clone();
            let syntax = source.syntax;
            self.declared.push(Declared { descriptor, owner, scope, file, line, oneofs, syntax });
            Some(())
        })
    }

    /// Spells out the group that a MessageSet has on the wire but not in its descriptor.
    fn define_message_set_item(&mut self, set: MessageId, file: &Arc<str>) {
        let set_name = self.definitions.name_of(set).clone();
        let item_name = qualified(&set_name, b"MessageSetItem");
        let is_new = !self.definitions.by_name.contains_key(&item_name);
        let Some(item) = self.message_id(&item_name).filter(|_| is_new) else { return };
        let field = |owner: &Arc<str>, name: &str, number, kind| {
            let plain = Field::plain((owner.clone(), name.into()), number, kind);
            Arc::new(Field { repeated: number == message_set::ITEM, file: file.clone(), ..plain })
        };
        let messages = &mut self.definitions.messages;
        messages[item.0 as usize].role = Role::ItemOf(set);
        messages[item.0 as usize].fields = vec![
            field(&item_name, "type_id", message_set::TYPE_ID, Kind::Scalar(Scalar::Uint32)),
            field(&item_name, "message", message_set::MESSAGE, Kind::Scalar(Scalar::Bytes)),
        ];
        let item_field = field(&set_name, "item", message_set::ITEM, Kind::Message(item));
        messages[set.0 as usize].fields.push(item_field);
    }

    fn define_fields(self) {
        let definitions = self.definitions;
        let mut has_changed = vec![false; definitions.messages.len()];
        for declared in self.declared {
            if let Some((owner, field)) = define_field(definitions, declared) {
                // A built-in message that gets more fields needs its own first.
                if let Some(deferred) =
                    definitions.deferred.get_mut(owner.index()).and_then(Option::take)
                {
                    definitions.messages[owner.index()].fields =
                        deferred.linked(definitions, owner).fields.clone();
                }
                definitions.messages[owner.index()].fields.push(Arc::new(field));
                has_changed[owner.index()] = true;
            }
        }
        let changed =
            definitions.messages.iter_mut().zip(has_changed).filter(|(_, is_changed)| *is_changed);
        changed.for_each(|(message, _)| settle_clashes(&mut message.fields));
    }
}

/// Keeps the first field of each number, makes the names differ, and sorts the fields by number.
fn settle_clashes(fields: &mut Vec<Arc<Field>>) {
    let mut order: Vec<_> = (0..fields.len()).collect();
    order.sort_by_key(|&index| fields[index].number);
    order.dedup_by_key(|index| fields[*index].number);
    order.sort_unstable();
    let mut names = AHashSet::with_capacity(order.len());
    let distinct = order.into_iter().map(|index| match &fields[index] {
        field if names.insert(&*field.name) => field.clone(),
        // An extension may share its name with another field, and paths must differ.
        field => Arc::new(Field {
            name: format!("{}({})", field.name, field.number).into(),
            ..(**field).clone()
        }),
    });
    *fields = distinct.collect();
    fields.sort_by_key(|field| field.number);
}
