//! From the descriptor of one field to its definition.

use std::sync::Arc;

use super::names::{dotted_identifier, identifier, qualified};
use crate::base::wire;
use crate::schema::definitions::{Definitions, TypeId};
use crate::schema::descriptor::{self, Descriptor, NAME, field, message, scopes_outwards};
use crate::schema::message_type::{
    Field, Kind, MessageId, Role, Scalar, WireForm, scalar_wire_type,
};
use crate::schema::syntax::Syntax;

pub fn oneof_names(message: Descriptor) -> Arc<[Arc<str>]> {
    message.all(message::ONEOF).map(|oneof| identifier(oneof.text(NAME)).into()).collect()
}

/// A field whose type is not resolved yet. That is done once all types have been declared.
pub struct DeclaredField<'a> {
    pub descriptor: Descriptor<'a>,
    /// The owner is `None` for an extension.
    pub owner: Option<MessageId>,
    /// The full name of the message or the package that it is declared in.
    pub scope: Arc<str>,
    pub file: Arc<str>,
    pub line: Option<u32>,
    /// The names of the oneofs of its message.
    pub oneofs: Arc<[Arc<str>]>,
    pub syntax: Syntax,
}

/// What the descriptor of a field says.
#[derive(Default)]
struct FieldDescriptor<'a> {
    name: &'a [u8],
    extendee: &'a [u8],
    type_name: &'a [u8],
    number: i32,
    label: i32,
    scalar: Option<Scalar>,
    oneof_index: Option<usize>,
    proto3_optional: Option<bool>,
    json_name: Option<&'a [u8]>,
    default: Option<&'a [u8]>,
    options: Option<Descriptor<'a>>,
}

impl<'a> FieldDescriptor<'a> {
    fn of(descriptor: Descriptor<'a>) -> Self {
        let mut stated = Self::default();
        for found in wire::fields(descriptor.0) {
            let integer = found.varint().map(|value| value as i32);
            match (found.tag.number(), integer) {
                (NAME, None) => stated.name = found.payload,
                (field::EXTENDEE, None) => stated.extendee = found.payload,
                (field::TYPE_NAME, None) => stated.type_name = found.payload,
                (field::NUMBER, Some(value)) => stated.number = value,
                (field::ONEOF_INDEX, Some(value)) => stated.oneof_index = value.try_into().ok(),
                (field::IS_PROTO3_OPTIONAL, Some(value)) => {
                    stated.proto3_optional = Some(value != 0)
                }
                (field::OPTIONS, None) => stated.options = Some(Descriptor(found.payload)),
                (field::JSON_NAME, None) => stated.json_name = Some(found.payload),
                (field::DEFAULT, None) => stated.default = Some(found.payload),
                (field::LABEL, Some(value)) => stated.label = value,
                (field::TYPE, Some(value)) => stated.scalar = Scalar::try_from(value).ok(),
                _ => {}
            }
        }
        stated
    }

    /// Returns `None` if the descriptor gives no type at all.
    fn kind(&self, definitions: &Definitions, scope: &str) -> Option<Kind> {
        // `Scalar` is prost's list of all field types, so it has these three too.
        if let Some(scalar) = self.scalar
            && !matches!(scalar, Scalar::Message | Scalar::Group | Scalar::Enum)
        {
            return Some(Kind::Scalar(scalar));
        }
        match resolve(definitions, scope, self.type_name) {
            Some(TypeId::Message(id)) => Some(Kind::Message(id)),
            Some(TypeId::Enum(id)) => Some(Kind::Enum(id)),
            None if self.type_name.is_empty() => None,
            None => {
                let name = self.type_name.strip_prefix(b".").unwrap_or(self.type_name);
                Some(Kind::Undefined {
                    name: dotted_identifier(name).into(),
                    declared: self.scalar,
                })
            }
        }
    }

    /// The syntax of the field, in a file that has this `syntax`.
    fn syntax(&self, mut syntax: Syntax) -> Syntax {
        // The `.proto` parser also uses this flag for an edition's `field_presence`, since
        // prost-types has no features.
        match self.proto3_optional {
            Some(true) => syntax.has_presence = true,
            Some(false) if syntax.has_edition => syntax.has_presence = false,
            _ => {}
        }
        self.options.map_or(syntax, |options| syntax.of_field(options))
    }

    fn wire_form(
        &self,
        definitions: &Definitions,
        owner: MessageId,
        kind: &Kind,
        syntax: Syntax,
    ) -> WireForm {
        let is_map_entry = |id: MessageId| definitions.role_of(id) == Role::MapEntry;
        let is_delimited = syntax.is_delimited || self.scalar == Some(Scalar::Group);
        let is_packed = syntax.is_packed && self.label == field::REPEATED;
        match *kind {
            // A map and its values are never groups, whatever the file's features say.
            Kind::Message(id) if is_map_entry(id) || is_map_entry(owner) => WireForm::Plain,
            Kind::Message(_) if is_delimited => WireForm::Delimited,
            Kind::Scalar(scalar) if scalar_wire_type(scalar) == wire::LENGTH => WireForm::Plain,
            Kind::Scalar(_) | Kind::Enum(_) if is_packed => WireForm::Packed,
            _ => WireForm::Plain,
        }
    }
}

/// The field and the message that it belongs to. There is none if its owner, its type or its number
/// is missing.
pub fn define_field(
    definitions: &Definitions,
    declared: DeclaredField,
) -> Option<(MessageId, Field)> {
    let DeclaredField { descriptor, scope, file, line, oneofs, .. } = declared;
    let stated = FieldDescriptor::of(descriptor);
    let FieldDescriptor { name, number, label, .. } = stated;
    if number <= 0 {
        return None;
    }
    let is_extension = declared.owner.is_none();
    let owner = match declared.owner {
        Some(id) => id,
        None => match resolve(definitions, &scope, stated.extendee)? {
            TypeId::Message(id) => id,
            TypeId::Enum(_) => return None,
        },
    };
    let kind = stated.kind(definitions, &scope)?;

    let syntax = stated.syntax(declared.syntax);

    // protoc wraps each optional field of proto3 in a synthetic oneof, which is not shown.
    let is_proto3_optional = stated.proto3_optional == Some(true) && !syntax.has_edition;
    let oneof = match stated.oneof_index {
        Some(index) if !is_proto3_optional => oneofs.get(index).cloned(),
        _ => None,
    };
    let json_name = if is_extension {
        Some(format!("[{}]", qualified(&scope, name)).into())
    } else {
        stated.json_name.map(|name| String::from_utf8_lossy(name).into())
    };
    // An ordinary field's scope is its owner's name. `definitions[owner]` must not be used for it:
    // a built-in owner is being linked right now, and indexing would try to link it again.
    let owner_name = if is_extension { definitions[owner].full_name.clone() } else { scope };
    let field = Field {
        oneof,
        has_presence: stated.oneof_index.is_some() || is_extension || syntax.has_presence,
        wire_form: stated.wire_form(definitions, owner, &kind, syntax),
        json_name,
        default: stated.default.map(|text| String::from_utf8_lossy(text).into()),
        has_edition: syntax.has_edition,
        name: identifier(name).into(),
        owner: owner_name,
        number: number as u32,
        kind,
        repeated: label == field::REPEATED,
        is_required: label == field::REQUIRED || syntax.is_required,
        is_extension,
        file,
        line,
    };
    Some((owner, field))
}

/// A name with a leading dot is full. Any other is sought from the innermost scope outwards.
fn resolve(definitions: &Definitions, scope: &str, name: &[u8]) -> Option<TypeId> {
    let lookup = |name: &str| definitions.type_named(name);
    if let Some(full_name) = name.strip_prefix(b".") {
        return lookup(str::from_utf8(full_name).ok()?)
            .or_else(|| lookup(&dotted_identifier(full_name)));
    }
    let name = dotted_identifier(name);
    // A valid scope has at most `MAX_NESTING` package parts, and as many nested messages.
    for scope in scopes_outwards(scope).take(2 * descriptor::MAX_NESTING) {
        if let Some(found) = lookup(&format!("{scope}.{name}")) {
            return Some(found);
        }
    }
    lookup(&name)
}
