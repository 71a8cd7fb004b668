//! Listing the types of a built-in descriptor set, without their fields. A run uses a few dozen of
//! the thousands of built-in messages, so each gets its fields only when it is first used.

use super::descriptor::{Descriptor, NAME, ScannedDescriptor, file, message, message_options, set};
use super::syntax::Syntax;

#[derive(Debug)]
pub struct BuiltInType {
    pub kind: BuiltInKind,
    pub full_name: String,
    pub file: BuiltInFile,
    pub descriptor: Descriptor<'static>,
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum BuiltInKind {
    Message,
    MapEntry,
    Enum,
}

/// What the types of one file share.
#[derive(Debug, Clone, Copy)]
pub struct BuiltInFile {
    pub name: &'static str,
    pub syntax: Syntax,
}

/// The types of an `encoded` set, in the order in which linking it would define them.
///
/// Source lines, extensions and MessageSets are ignored. Each file must have a package.
pub fn list_types(encoded: &'static [u8]) -> Vec<BuiltInType> {
    let mut types = Vec::new();
    for descriptor in Descriptor(encoded).all(set::FILE) {
        let name = text(descriptor.text(NAME));
        let file = BuiltInFile { name, syntax: Syntax::of_file(descriptor) };
        let package = text(descriptor.text(file::PACKAGE));
        for enumeration in descriptor.all(file::ENUM) {
            types.push(listed_enum(file, package, enumeration));
        }
        for message in descriptor.all(file::MESSAGE) {
            list_message(file, package, message, &mut types);
        }
    }
    types
}

/// Adds a message and all that is nested in it to `types`.
fn list_message(
    file: BuiltInFile,
    scope: &str,
    descriptor: Descriptor<'static>,
    types: &mut Vec<BuiltInType>,
) {
    let scanned = ScannedDescriptor::of(descriptor);
    let full_name = [scope, text(scanned.name)].join(".");
    let is_map_entry = scanned.has_option(message_options::IS_MAP_ENTRY);
    let kind = if is_map_entry { BuiltInKind::MapEntry } else { BuiltInKind::Message };
    types.push(BuiltInType { kind, full_name: full_name.clone(), file, descriptor });
    for enumeration in scanned.list(message::ENUM) {
        types.push(listed_enum(file, &full_name, enumeration));
    }
    for nested in scanned.list(message::NESTED) {
        list_message(file, &full_name, nested, types);
    }
}

fn listed_enum(file: BuiltInFile, scope: &str, descriptor: Descriptor<'static>) -> BuiltInType {
    let full_name = [scope, text(descriptor.text(NAME))].join(".");
    BuiltInType { kind: BuiltInKind::Enum, full_name, file, descriptor }
}

fn text(bytes: &[u8]) -> &str {
    str::from_utf8(bytes).expect("the names in a built-in set are UTF-8")
}
