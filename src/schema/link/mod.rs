//! Linking: turning encoded descriptor sets into consistent tables. Every schema goes through here.
//!
//! Types are found by their full names alone, never by files or imports. So sets may repeat,
//! overlap, come in any order, lack imports or use editions. Definitions of one name merge, and the
//! first field of each number wins. Nothing here can fail.

mod deferred;
mod field;
mod names;

use std::sync::{Arc, OnceLock};

use ahash::{AHashMap, AHashSet};

use self::field::{DeclaredField, define_field, oneof_names};
use self::names::{dotted_identifier, qualified};
use super::definitions::{Definitions, Enumeration, MessageSlot, TypeId};
use super::descriptor::{
    self, Descriptor, NAME, ScannedDescriptor, file, message, message_options, set, source_info,
};
use super::listing::{BuiltInKind, BuiltInType};
use super::message_type::{Field, Kind, MessageId, Role, Scalar};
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

/// A descriptor set that is sound, which means that it passes `descriptor::is_sound_set`.
#[derive(Clone, Copy)]
pub enum SetToLink<'a> {
    /// An encoded set of the user's.
    User(&'a [u8]),
    BuiltIn(&'static [BuiltInType]),
}

/// The file that is being read.
struct SourceFile<'a> {
    name: Arc<str>,
    syntax: Syntax,
    /// The line of each definition, by its `SourceCodeInfo` path. Such a path is a field number and
    /// an index for each level of the descriptor, encoded as varints.
    lines: AHashMap<&'a [u8], u32>,
    /// The path of the definition that is being read. It stays empty if there are no `lines`.
    location: Vec<u8>,
}

impl<'a> SourceFile<'a> {
    fn new(name: Arc<str>, syntax: Syntax, lines: AHashMap<&'a [u8], u32>) -> Self {
        Self { name, syntax, lines, location: Vec::new() }
    }

    /// Calls `read` on each element of the repeated field `number` of `parent`, with `location` set
    /// to that element's path.
    fn each<'d>(
        &mut self,
        parent: &ScannedDescriptor<'d>,
        number: u32,
        mut read: impl FnMut(&mut Self, Descriptor<'d>) -> Option<()>,
    ) -> Option<()> {
        let outer = self.location.len();
        for (index, definition) in (0..).zip(parent.list(number)) {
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
    declared: Vec<DeclaredField<'a>>,
    /// About how many more bytes the tables may take.
    room: usize,
}

impl Definitions {
    /// Adds the files of sound descriptor `sets`. A type that is already defined keeps its id and
    /// its fields, and may gain more. Returns the number of message types after each set.
    pub(super) fn link<'a>(&mut self, sets: impl IntoIterator<Item = SetToLink<'a>>) -> Vec<usize> {
        let mut linker = Linker::new(self, usize::MAX);
        let mut counts = Vec::new();
        for set in sets {
            match set {
                SetToLink::User(encoded) => linker.declare_set(Descriptor(encoded)),
                SetToLink::BuiltIn(types) => linker.declare_built_in_set(types),
            };
            counts.push(linker.definitions.messages.len());
        }
        linker.define_fields();
        counts
    }

    /// Like [`Self::link`], for untrusted sets. It skips those that are not sound, stops when the
    /// tables have grown by about `max_bytes`, and returns whether it added everything.
    pub fn link_within<'a>(
        &mut self,
        sets: impl Iterator<Item = &'a [u8]>,
        max_bytes: usize,
    ) -> bool {
        let mut linker = Linker::new(self, max_bytes);
        let mut is_whole = true;
        for set in sets {
            if !descriptor::is_sound_set(set) || linker.declare_set(Descriptor(set)).is_none() {
                is_whole = false;
            }
        }
        linker.define_fields();
        is_whole
    }
}

impl<'d, 'a> Linker<'d, 'a> {
    fn new(definitions: &'d mut Definitions, room: usize) -> Self {
        Self { definitions, declared: Vec::new(), room }
    }

    /// Subtracts one definition with this much text from `room`. Returns `None` if that uses it up.
    fn take_room(&mut self, text_bytes: usize) -> Option<()> {
        self.room = self.room.saturating_sub(DEFINITION_BYTES + text_bytes);
        if self.room == 0 { None } else { Some(()) }
    }

    fn declare_set(&mut self, set: Descriptor<'a>) -> Option<()> {
        set.all(set::FILE).try_for_each(|file| self.declare_file(file))
    }

    fn declare_built_in_set(&mut self, types: &'static [BuiltInType]) -> Option<()> {
        self.definitions.reserve(types.len());
        types.iter().try_for_each(|listed| self.declare_built_in_type(listed))
    }

    fn declare_built_in_type(&mut self, listed: &'static BuiltInType) -> Option<()> {
        let full_name = listed.full_name.as_str();
        if listed.kind == BuiltInKind::Enum {
            let encoded = listed.descriptor.0.into();
            self.merge_enum(Enumeration { full_name: full_name.into(), encoded });
            return Some(());
        }
        match self.definitions.type_named(full_name) {
            None => {
                let slot = MessageSlot::BuiltIn { listed, linked: OnceLock::new() };
                self.definitions.add_message(slot);
            }
            // Several built-in schemas may import the same one.
            Some(TypeId::Message(id)) if self.definitions.is_built_in(id) => {}
            // The user's files define this name too, so the built-in fields are merged into theirs.
            Some(_) => {
                let file_name = listed.file.name.into();
                let mut source = SourceFile::new(file_name, listed.file.syntax, AHashMap::new());
                let scanned = ScannedDescriptor::of(listed.descriptor);
                self.merge_message(&full_name.into(), &scanned, &mut source)?;
            }
        }
        Some(())
    }

    fn declare_file(&mut self, file: Descriptor<'a>) -> Option<()> {
        let scanned = ScannedDescriptor::of(file);
        let name = String::from_utf8_lossy(scanned.name).into();
        let source = &mut SourceFile::new(name, Syntax::of_file(file), lines_of(&scanned));
        let package: Arc<str> = dotted_identifier(file.text(file::PACKAGE)).into();
        for enumeration in scanned.list(file::ENUM) {
            self.declare_enum(&package, enumeration)?;
        }
        source.each(&scanned, file::MESSAGE, |source, nested| {
            self.declare_message(&package, nested, source)
        })?;
        self.declare_fields(None, &package, &scanned, file::EXTENSION, source)
    }

    /// Declares a message and all that is nested in it.
    fn declare_message(
        &mut self,
        scope: &str,
        declared: Descriptor<'a>,
        source: &mut SourceFile,
    ) -> Option<()> {
        let scanned = ScannedDescriptor::of(declared);
        let name = qualified(scope, scanned.name);
        self.take_room(name.len())?;
        // Some inputs bring nameless messages, for the sake of the extensions inside them.
        if !scanned.name.is_empty() {
            self.merge_message(&name, &scanned, source)?;
        }
        for enumeration in scanned.list(message::ENUM) {
            self.declare_enum(&name, enumeration)?;
        }
        source.each(&scanned, message::NESTED, |source, nested| {
            self.declare_message(&name, nested, source)
        })?;
        self.declare_fields(None, &name, &scanned, message::EXTENSION, source)
    }

    /// Adds what the `scanned` descriptor declares to the message of this name, unless an enum has
    /// the name.
    fn merge_message(
        &mut self,
        name: &Arc<str>,
        scanned: &ScannedDescriptor<'a>,
        source: &mut SourceFile,
    ) -> Option<()> {
        let Some(id) = self.definitions.declare_message(name) else { return Some(()) };
        let message = self.definitions.message_mut(id);
        message.reserved_ranges.extend(scanned.reserved_ranges());
        message.reserved_names.extend(scanned.reserved_names());
        if scanned.has_option(message_options::IS_MAP_ENTRY) {
            message.role = Role::MapEntry;
        } else if scanned.has_option(message_options::IS_MESSAGE_SET) {
            // This is for four definitions: the item's type and three fields.
            self.take_room(4 * name.len())?;
            self.define_message_set_item(id, &source.name);
        }
        self.declare_fields(Some(id), name, scanned, message::FIELD, source)
    }

    fn declare_enum(&mut self, scope: &str, declared: Descriptor) -> Option<()> {
        let full_name = qualified(scope, declared.text(NAME)).to_string();
        self.take_room(full_name.len() + declared.0.len())?;
        self.merge_enum(Enumeration {
            full_name: full_name.into(),
            encoded: declared.0.to_vec().into(),
        });
        Some(())
    }

    /// Adds an enum, or adds its values to the enum of that name, unless a message has the name.
    fn merge_enum(&mut self, enumeration: Enumeration) {
        match self.definitions.type_named(&enumeration.full_name) {
            None => self.definitions.add_enum(enumeration),
            Some(TypeId::Enum(id)) => {
                let known = &mut self.definitions.enums[id.0 as usize];
                known.encoded.to_mut().extend_from_slice(&enumeration.encoded);
            }
            Some(TypeId::Message(_)) => {}
        }
    }

    /// Declares the fields that the repeated field `list` of `parent` describes. Without an
    /// `owner`, they are extensions.
    fn declare_fields(
        &mut self,
        owner: Option<MessageId>,
        scope: &Arc<str>,
        parent: &ScannedDescriptor<'a>,
        list: u32,
        source: &mut SourceFile,
    ) -> Option<()> {
        let oneofs = if owner.is_some() { oneof_names(parent.whole) } else { Arc::default() };
        source.each(parent, list, |source, descriptor| {
            // The scope's length is charged too, for the time that it takes to seek the field's
            // type from that scope outwards.
            self.take_room(descriptor.0.len() + scope.len())?;
            self.declared.push(DeclaredField {
                descriptor,
                owner,
                scope: scope.clone(),
                file: source.name.clone(),
                line: source.lines.get(&source.location[..]).copied(),
                oneofs: oneofs.clone(),
                syntax: source.syntax,
            });
            Some(())
        })
    }

    /// Defines the item group that a MessageSet has on the wire but not in its descriptor.
    fn define_message_set_item(&mut self, set: MessageId, file: &Arc<str>) {
        let set_name = self.definitions[set].full_name.clone();
        let item_name = qualified(&set_name, b"MessageSetItem");
        if self.definitions.type_named(&item_name).is_some() {
            return;
        }
        let Some(item) = self.definitions.declare_message(&item_name) else { return };
        let field = |owner: &Arc<str>, name: &str, number, kind| {
            let plain = Field::plain(owner.clone(), name.into(), number, kind);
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

/// The line, from 1, of each definition in a file, by its encoded `SourceCodeInfo` path.
fn lines_of<'a>(file: &ScannedDescriptor<'a>) -> AHashMap<&'a [u8], u32> {
    let mut lines = AHashMap::new();
    for info in file.list(file::SOURCE_INFO) {
        for location in info.all(source_info::LOCATION) {
            if let Some(index) = wire::varints(location.text(source_info::SPAN)).next()
                && index < u32::MAX.into()
            {
                lines.insert(location.text(source_info::PATH), index as u32 + 1);
            }
        }
    }
    lines
}

/// Keeps the first field of each number, makes the names differ, and sorts the fields by number.
fn settle_clashes(fields: &mut Vec<Arc<Field>>) {
    let mut numbers = AHashSet::with_capacity(fields.len());
    fields.retain(|field| numbers.insert(field.number));
    let mut names = AHashSet::with_capacity(fields.len());
    for field in fields.iter_mut() {
        // An extension may share its name with another field, and paths must differ.
        if !names.insert(field.name.clone()) {
            Arc::make_mut(field).name = format!("{}({})", field.name, field.number).into();
        }
    }
    fields.sort_by_key(|field| field.number);
}
