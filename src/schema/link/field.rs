//! From the descriptor of one field to its definition.

use std::sync::Arc;

use super::names::{dotted_identifier, identifier, qualified};
use crate::base::wire;
use crate::schema::definitions::{Definitions, MessageId, TypeId};
use crate::schema::descriptor::{self, Descriptor, NAME, field, message};
use crate::schema::message_type::{Field, Kind, Role, Scalar, WireForm, scalar_wire_type};
use crate::schema::syntax::Syntax;

pub fn oneof_names(message: Descriptor) -> Arc<[Arc<str>]> {
    message.all(message::ONEOF).map(|oneof| identifier(oneof.text(NAME)).into()).collect()
}

/// A field that waits until every type has its name.
pub struct Declared<'a> {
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

pub fn define_field(definitions: &Definitions, declared: Declared) -> Option<(MessageId, Field)> {
    let Declared { descriptor, scope, file, line, oneofs, mut syntax, .. } = declared;
    let mut name: &[u8] = &[];
    let mut extendee: &[u8] = &[];
    let mut type_name: &[u8] = &[];
    let mut number = 0;
    let mut label = 0;
    let mut stated = None;
    let mut oneof_index = None;
    let mut is_optional = None;
    let mut json_name = None;
    let mut options = None;
    for found in wire::fields(descriptor.0) {
        match (found.tag.number(), found.varint().map(|value| value as i32)) {
            (NAME, None) => name = found.payload,
            (field::EXTENDEE, None) => extendee = found.payload,
            (field::TYPE_NAME, None) => type_name = found.payload,
            (field::NUMBER, Some(value)) => number = value,
            (field::ONEOF_INDEX, Some(value)) => oneof_index = usize::try_from(value).ok(),
            (field::IS_PROTO3_OPTIONAL, Some(value)) => is_optional = Some(value != 0),
            (field::OPTIONS, None) => options = Some(Descriptor(found.payload)),
            (field::JSON_NAME, None) => json_name = Some(found.payload),
            (field::LABEL, Some(value)) => label = value,
            (field::TYPE, Some(value)) => stated = Scalar::try_from(value).ok(),
            _ => {}
        }
    }
    let owner = declared.owner.or_else(|| match resolve(definitions, &scope, extendee)? {
        TypeId::Message(id) => Some(id),
        TypeId::Enum(_) => None,
    })?;
    let kind = match stated {
        Some(Scalar::Message | Scalar::Group | Scalar::Enum) | None => {
            match resolve(definitions, &scope, type_name) {
                Some(TypeId::Message(id)) => Kind::Message(id),
                Some(TypeId::Enum(id)) => Kind::Enum(id),
                None if type_name.is_empty() => return None,
                None => {
                    let name = dotted_identifier(type_name.strip_prefix(b".").unwrap_or(type_name));
                    Kind::Undefined { name: name.into(), declared: stated }
                }
            }
        }
        Some(scalar) => Kind::Scalar(scalar),
    };
    // proto3 gives each optional field a oneof of its own, which nobody has written.
    let oneof = oneof_index
        .filter(|_| syntax.has_edition || is_optional != Some(true))
        .and_then(|index| oneofs.get(index).cloned());
    syntax.has_presence =
        is_optional.filter(|&is_set| is_set || syntax.has_edition).unwrap_or(syntax.has_presence);
    let syntax = options.map_or(syntax, |options| syntax.of_field(options));
    let is_in_map = |id: MessageId| definitions.role_of(id) == Role::MapEntry;
    let wire_form = match kind {
        Kind::Message(id) if is_in_map(id) || is_in_map(owner) => WireForm::Plain,
        Kind::Message(_) if syntax.is_delimited || stated == Some(Scalar::Group) => {
            WireForm::Delimited
        }
        Kind::Scalar(scalar) if scalar_wire_type(scalar) == wire::LENGTH => WireForm::Plain,
        Kind::Scalar(_) | Kind::Enum(_) if label == field::REPEATED && syntax.is_packed => {
            WireForm::Packed
        }
        _ => WireForm::Plain,
    };
    let json_name = match declared.owner {
        None => Some(format!("[{}]", qualified(&scope, name)).into()),
        Some(_) => json_name.map(|name| String::from_utf8_lossy(name).into()),
    };
    let is_explicit = oneof_index.is_some() || declared.owner.is_none();
    // The owner of a built-in field is still being linked, and cannot be asked for its name.
    let owner_name =
        if declared.owner.is_some() { scope } else { definitions[owner].full_name.clone() };
    let field = Field {
        oneof,
        has_presence: is_explicit || syntax.has_presence,
        wire_form,
        json_name,
        has_edition: syntax.has_edition,
        name: identifier(name).into(),
        owner: owner_name,
        number: u32::try_from(number).ok().filter(|&number| number > 0)?,
        kind,
        repeated: label == field::REPEATED,
        is_required: label == field::REQUIRED,
        is_extension: declared.owner.is_none(),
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
    let scopes = std::iter::successors(Some(scope), |scope| Some(scope.rsplit_once('.')?.0));
    let mut inner = scopes.take(2 * descriptor::MAX_NESTING).map(|scope| format!("{scope}.{name}"));
    inner.find_map(|full_name| lookup(&full_name)).or_else(|| lookup(&name))
}
