//! The one normalising step: encoded descriptor sets in, sound tables out.
//!
//! File names and imports play no part, so sets may repeat, overlap, come in any
//! order, lack imports or use editions. Definitions merge by full name, and the first for a field
//! number wins. Nothing here can fail.

mod deferred;
mod field;
mod names;

use std::sync::Arc;

use ahash::{AHashMap, AHashSet};

pub use self::deferred::Deferred;
use self::field::{Declared, define_field, oneof_names};
use self::names::{dotted_identifier, qualified};
use super::definitions::{Definitions, Enumeration, MessageId, MessageSlot, TypeId};
use super::descriptor::{
    self, Descriptor, DescriptorParts, NAME, file, message, message_options, set, source_info,
};
use super::listing::{EntryKind, ListedType, Listing};
use super::message_type::{Field, Kind, Role, Scalar};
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

/// A sound descriptor set.
#[derive(Clone, Copy)]
pub enum EncodedSet<'a> {
    Own(&'a [u8]),
    BuiltIn(&'static Listing),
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

impl<'a> SourceFile<'a> {
    fn new(name: Arc<str>, syntax: Syntax, lines: AHashMap<&'a [u8], u32>) -> Self {
        Self { name, syntax, lines, location: Vec::new() }
    }

    /// Runs `read` on each definition in the list `number` of `holder`, with its location set.
    fn each<'d>(
        &mut self,
        (holder, number): (Descriptor<'d>, u32),
        mut read: impl FnMut(&mut Self, Descriptor<'d>) -> Option<()>,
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
            match set {
                EncodedSet::Own(encoded) => linker.declare_set(Descriptor(encoded)),
                EncodedSet::BuiltIn(listing) => linker.declare_listing(listing),
            };
            linker.definitions.messages.len()
        });
        let counts = counts.collect();
        linker.define_fields();
        counts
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
        Self { definitions, declared: Vec::new(), room }
    }

    fn spend(&mut self, text_bytes: usize) -> Option<()> {
        self.room = self.room.saturating_sub(DEFINITION_BYTES + text_bytes);
        (self.room > 0).then_some(())
    }

    fn declare_set(&mut self, set: Descriptor<'a>) -> Option<()> {
        set.all(set::FILE).try_for_each(|file| self.declare_file(file))
    }

    fn declare_listing(&mut self, listing: &'static Listing) -> Option<()> {
        self.definitions.reserve(listing.entries.len());
        listing.types().try_for_each(|listed| self.declare_listed(listed))
    }

    fn declare_listed(&mut self, listed: ListedType) -> Option<()> {
        let full_name = listed.full_name();
        if listed.entry.kind == EntryKind::Enum {
            let encoded = listed.descriptor().0.into();
            self.merge_enum(Enumeration { full_name: full_name.into(), encoded });
            return Some(());
        }
        match self.definitions.type_named(full_name) {
            None => {
                self.definitions.add_message(MessageSlot::BuiltIn(Deferred::new(listed)));
                Some(())
            }
            // Several built-in schemas may import the same one.
            Some(TypeId::Message(id)) if self.definitions.is_built_in(id) => Some(()),
            Some(_) => {
                let file = listed.file_name().into();
                let source = &mut SourceFile::new(file, listed.entry.syntax, AHashMap::new());
                self.merge_message(
                    &full_name.into(),
                    &DescriptorParts::of(listed.descriptor()),
                    source,
                )
            }
        }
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
        let source = &mut SourceFile::new(name, Syntax::of_file(file), lines.collect());
        let package: Arc<str> = dotted_identifier(file.text(file::PACKAGE)).into();
        parts
            .list(file::ENUM)
            .try_for_each(|enumeration| self.declare_enum(&package, enumeration))?;
        source.each((file, file::MESSAGE), |source, nested| {
            self.declare_message(&package, nested, source)
        })?;
        self.declare_fields(None, &package, (parts.with(file::EXTENSION), file::EXTENSION), source)
    }

    /// Declares a message and all that is nested in it.
    fn declare_message(
        &mut self,
        scope: &str,
        declared: Descriptor<'a>,
        source: &mut SourceFile,
    ) -> Option<()> {
        let parts = DescriptorParts::of(declared);
        let name = qualified(scope, parts.name);
        self.spend(name.len())?;
        // Some inputs bring nameless messages, for the sake of the extensions inside them.
        if !parts.name.is_empty() {
            self.merge_message(&name, &parts, source)?;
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

    /// Adds the `parts` of a descriptor to the message of this name, unless an enum has the name.
    fn merge_message(
        &mut self,
        name: &Arc<str>,
        parts: &DescriptorParts<'a>,
        source: &mut SourceFile,
    ) -> Option<()> {
        let Some(id) = self.definitions.declare_message(name) else { return Some(()) };
        let message = self.definitions.message_mut(id);
        message.withheld.extend(parts.withheld_numbers());
        if parts.has_option(message_options::IS_MAP_ENTRY) {
            message.role = Role::MapEntry;
        } else if parts.has_option(message_options::IS_MESSAGE_SET) {
            self.spend(4 * name.len())?;
            self.define_message_set_item(id, &source.name);
        }
        self.declare_fields(Some(id), name, (parts.whole, message::FIELD), source)
    }

    fn declare_enum(&mut self, scope: &str, declared: Descriptor) -> Option<()> {
        let full_name = qualified(scope, declared.text(NAME)).to_string();
        self.spend(full_name.len() + declared.0.len())?;
        self.merge_enum(Enumeration {
            full_name: full_name.into(),
            encoded: declared.0.to_vec().into(),
        });
        Some(())
    }

    /// Adds an enum, or its values to the one of the same name, unless a message has taken the name.
    fn merge_enum(&mut self, enumeration: Enumeration) {
        match self.definitions.type_named(&enumeration.full_name) {
            None => self.definitions.add_enum(enumeration),
            Some(TypeId::Enum(id)) => {
                self.definitions.enums[id.0 as usize]
                    .encoded
                    .to_mut()
                    .extend(&*enumeration.encoded);
            }
            Some(TypeId::Message(_)) => {}
        }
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
        let set_name = self.definitions[set].full_name.clone();
        let item_name = qualified(&set_name, b"MessageSetItem");
        let is_new = self.definitions.type_named(&item_name).is_none();
        let Some(item) = self.definitions.declare_message(&item_name).filter(|_| is_new) else {
            return;
        };
        let field = |owner: &Arc<str>, name: &str, number, kind| {
            let plain = Field::plain((owner.clone(), name.into()), number, kind);
            Arc::new(Field { repeated: number == message_set::ITEM, file: file.clone(), ..plain })
        };
        let item_type = self.definitions.message_mut(item);
        item_type.role = Role::ItemOf(set);
        item_type.fields = vec![
            field(&item_name, "type_id", message_set::TYPE_ID, Kind::Scalar(Scalar::Uint32)),
            field(&item_name, "message", message_set::MESSAGE, Kind::Scalar(Scalar::Bytes)),
        ];
        let item_field = field(&set_name, "item", message_set::ITEM, Kind::Message(item));
        self.definitions.message_mut(set).fields.push(item_field);
    }

    fn define_fields(self) {
        let definitions = self.definitions;
        let mut has_changed = vec![false; definitions.messages.len()];
        for declared in self.declared {
            if let Some((owner, field)) = define_field(definitions, declared) {
                definitions.message_mut(owner).fields.push(Arc::new(field));
                has_changed[owner.index()] = true;
            }
        }
        for id in definitions.message_ids().filter(|id| has_changed[id.index()]) {
            settle_clashes(&mut definitions.message_mut(id).fields);
        }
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
