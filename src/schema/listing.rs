//! The types of a built-in set, without their fields. A run uses a few dozen of the thousands of
//! built-in messages, so each gets its fields only when it is first used.

use super::descriptor::{Descriptor, DescriptorParts, NAME, file, message, message_options, set};
use super::syntax::Syntax;

#[derive(Debug)]
pub struct ListedType {
    pub kind: TypeKind,
    pub full_name: String,
    pub file: ListedFile,
    pub descriptor: Descriptor<'static>,
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum TypeKind {
    Message,
    MapEntry,
    Enum,
}

/// What the types of one file share.
#[derive(Debug, Clone, Copy)]
pub struct ListedFile {
    pub name: &'static str,
    pub syntax: Syntax,
}

/// The types of an `encoded` set, in the order in which linking it would define them.
///
/// The set must have no source lines, extensions or MessageSets, and each file must have a package.
pub fn list_types(encoded: &'static [u8]) -> Vec<ListedType> {
    let mut types = Vec::new();
    for descriptor in Descriptor(encoded).all(set::FILE) {
        let name = text(descriptor.text(NAME));
        let file = ListedFile { name, syntax: Syntax::of_file(descriptor) };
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
    file: ListedFile,
    scope: &str,
    descriptor: Descriptor<'static>,
    types: &mut Vec<ListedType>,
) {
    let parts = DescriptorParts::of(descriptor);
    let full_name = [scope, text(parts.name)].join(".");
    let is_map_entry = parts.has_option(message_options::IS_MAP_ENTRY);
    let kind = if is_map_entry { TypeKind::MapEntry } else { TypeKind::Message };
    types.push(ListedType { kind, full_name: full_name.clone(), file, descriptor });
    for enumeration in parts.list(message::ENUM) {
        types.push(listed_enum(file, &full_name, enumeration));
    }
    for nested in parts.list(message::NESTED) {
        list_message(file, &full_name, nested, types);
    }
}

fn listed_enum(file: ListedFile, scope: &str, descriptor: Descriptor<'static>) -> ListedType {
    let full_name = [scope, text(descriptor.text(NAME))].join(".");
    ListedType { kind: TypeKind::Enum, full_name, file, descriptor }
}

fn text(bytes: &[u8]) -> &str {
    str::from_utf8(bytes).expect("the names in a built-in set are UTF-8")
}
