//! Reading encoded descriptors in place. Only the fields below are looked at, so nothing else in
//! a descriptor can fail or take memory. The numbers are `descriptor.proto`'s.

use std::ops::Range;

use crate::base::wire::{self, LENGTH, Tag, VARINT};

pub mod set {
    pub const FILE: u32 = 1;
}

/// Files, messages, fields, enums and their values all have their name here.
pub const NAME: u32 = 1;

pub mod file {
    pub const PACKAGE: u32 = 2;
    pub const IMPORT: u32 = 3;
    pub const MESSAGE: u32 = 4;
    pub const ENUM: u32 = 5;
    pub const EXTENSION: u32 = 7;
    pub const OPTIONS: u32 = 8;
    pub const SOURCE_INFO: u32 = 9;
    pub const SYNTAX: u32 = 12;
    /// In its options.
    pub const FEATURES: u32 = 50;
}

pub mod message {
    pub const FIELD: u32 = 2;
    pub const NESTED: u32 = 3;
    pub const ENUM: u32 = 4;
    pub const EXTENSION_RANGE: u32 = 5;
    pub const EXTENSION: u32 = 6;
    pub const OPTIONS: u32 = 7;
    pub const ONEOF: u32 = 8;
    pub const RESERVED_RANGE: u32 = 9;
    pub const RESERVED_NAME: u32 = 10;
}

pub mod message_options {
    pub const IS_MESSAGE_SET: u32 = 1;
    pub const IS_MAP_ENTRY: u32 = 7;
}

pub mod range {
    pub const START: u32 = 1;
    pub const END: u32 = 2;
}

pub mod field {
    pub const EXTENDEE: u32 = 2;
    pub const NUMBER: u32 = 3;
    pub const LABEL: u32 = 4;
    pub const TYPE: u32 = 5;
    pub const TYPE_NAME: u32 = 6;
    pub const DEFAULT: u32 = 7;
    pub const OPTIONS: u32 = 8;
    pub const ONEOF_INDEX: u32 = 9;
    pub const JSON_NAME: u32 = 10;
    pub const IS_PROTO3_OPTIONAL: u32 = 17;
    // In its options.
    pub const IS_PACKED: u32 = 2;
    pub const FEATURES: u32 = 21;
    // These are values of `LABEL`.
    pub const REQUIRED: i32 = 2;
    pub const REPEATED: i32 = 3;
}

pub mod features {
    pub const FIELD_PRESENCE: u32 = 1;
    /// Two values of `FIELD_PRESENCE`.
    pub const IMPLICIT: i32 = 2;
    pub const LEGACY_REQUIRED: i32 = 3;
    pub const REPEATED_FIELD_ENCODING: u32 = 3;
    /// A value of `REPEATED_FIELD_ENCODING`.
    pub const PACKED: i32 = 1;
    pub const MESSAGE_ENCODING: u32 = 5;
    /// A value of `MESSAGE_ENCODING`.
    pub const DELIMITED: i32 = 2;
}

pub mod enumeration {
    pub const VALUE: u32 = 2;
    /// In a value.
    pub const NUMBER: u32 = 2;
}

pub mod source_info {
    pub const LOCATION: u32 = 1;
    // In a location.
    pub const PATH: u32 = 1;
    pub const SPAN: u32 = 2;
}

/// A bound on how deep definitions nest. It is generous, since protoc nests messages 32 deep at
/// most.
pub const MAX_NESTING: usize = 100;

/// The scopes in which a name in `scope` is sought: `a.b.c`, then `a.b`, then `a`.
pub fn scopes_outwards(scope: &str) -> impl Iterator<Item = &str> {
    std::iter::successors(Some(scope), |inner| inner.rsplit_once('.').map(|(outer, _)| outer))
}

/// Any one encoded message of `descriptor.proto`.
#[derive(Debug, Clone, Copy)]
pub struct Descriptor<'a>(pub &'a [u8]);

impl<'a> Descriptor<'a> {
    /// The occurrences of a field that holds messages or text.
    pub fn all(self, number: u32) -> impl Iterator<Item = Self> {
        let found = wire::fields(self.0)
            .quickly()
            .filter(move |field| field.tag == Tag::new(number, LENGTH));
        found.map(|field| Self(field.payload))
    }

    /// The bytes of a string, which are empty if it is absent.
    pub fn text(self, number: u32) -> &'a [u8] {
        self.all(number).last().map_or(&[], |text| text.0)
    }

    pub fn integer(self, number: u32) -> Option<i32> {
        let found =
            wire::fields(self.0).quickly().filter(|field| field.tag == Tag::new(number, VARINT));
        found.last()?.varint().map(|value| value as i32)
    }
}

/// The descriptor of a file or a message, read once to see which of its repeated fields occur. Most
/// have only one kind, so the searches for the others are skipped.
pub struct ScannedDescriptor<'a> {
    pub whole: Descriptor<'a>,
    pub name: &'a [u8],
    /// A bit for each field number that occurs.
    numbers: u64,
}

impl<'a> ScannedDescriptor<'a> {
    pub fn of(whole: Descriptor<'a>) -> Self {
        let mut parts = Self { whole, name: &[], numbers: 0 };
        for field in wire::fields(whole.0).quickly() {
            parts.numbers |= 1_u64.unbounded_shl(field.tag.number());
            if field.tag == Tag::new(NAME, LENGTH) {
                parts.name = field.payload;
            }
        }
        parts
    }

    /// The same as [`Descriptor::all`], but it does not search for a list that is absent. `number`
    /// must be below 64, as those of all the lists in `descriptor.proto` are.
    pub fn list(&self, number: u32) -> impl Iterator<Item = Descriptor<'a>> + use<'a> {
        let is_present = self.numbers & (1 << number) != 0;
        let searched = if is_present { self.whole } else { Descriptor(&[]) };
        searched.all(number)
    }

    /// Whether a message sets this one of the [`message_options`].
    pub fn has_option(&self, option: u32) -> bool {
        self.list(message::OPTIONS).any(|options| options.integer(option) == Some(1))
    }

    pub fn reserved_names(&self) -> impl Iterator<Item = Box<str>> {
        self.list(message::RESERVED_NAME).map(|name| String::from_utf8_lossy(name.0).into())
    }

    /// The numbers that a message reserves, or sets aside for extensions.
    pub fn reserved_ranges(&self) -> impl Iterator<Item = Range<i32>> {
        let ranges = self.list(message::RESERVED_RANGE).chain(self.list(message::EXTENSION_RANGE));
        ranges.filter_map(|bounds| Some(bounds.integer(range::START)?..bounds.integer(range::END)?))
    }
}

#[derive(Clone, Copy)]
enum DescriptorKind {
    Set,
    File,
    Message,
    Enum,
    /// A field, a value of an enum, or another message of which only the name is checked.
    Named,
    Text,
}

/// Whether `encoded` parses as a descriptor set, down to the parts in `kind_of_field`.
pub fn is_sound_set(encoded: &[u8]) -> bool {
    is_sound(DescriptorKind::Set, encoded, 0)
}

fn is_sound(kind: DescriptorKind, encoded: &[u8], depth: usize) -> bool {
    if let DescriptorKind::Text = kind {
        return str::from_utf8(encoded).is_ok();
    }
    if depth > MAX_NESTING {
        return false;
    }
    let mut parsed = 0;
    for found in wire::fields(encoded) {
        parsed += found.bytes;
        let Some(inner) = kind_of_field(kind, found.tag.number()) else { continue };
        if found.tag.wire_type() != LENGTH || !is_sound(inner, found.payload, depth + 1) {
            return false;
        }
    }
    parsed == encoded.len()
}

/// What the field of this `number` holds in a descriptor of the kind `holder`, if that is checked.
fn kind_of_field(holder: DescriptorKind, number: u32) -> Option<DescriptorKind> {
    use DescriptorKind::{Enum, File, Message, Named, Set, Text};
    match (holder, number) {
        (Set, set::FILE) => Some(File),
        (Set, _) => None,
        (_, NAME) | (File, file::PACKAGE | file::IMPORT) => Some(Text),
        (File, file::MESSAGE) | (Message, message::NESTED) => Some(Message),
        (File, file::ENUM) | (Message, message::ENUM) => Some(Enum),
        (File, file::EXTENSION)
        | (Message, message::FIELD | message::EXTENSION)
        | (Enum, enumeration::VALUE) => Some(Named),
        _ => None,
    }
}
