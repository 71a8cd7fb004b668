//! Looking up fields and enum values by the names that JSON or text format gives them. The table of
//! a type is built when that type is first met.

use std::sync::{Arc, OnceLock};

use ahash::AHashMap;

use crate::count::dialect;
use crate::input::syntax::Syntax;
use crate::schema::{Definitions, Field, Kind, MessageId, Role, Scalar, WireForm, short_name};

pub struct Vocabulary {
    pub definitions: Arc<Definitions>,
    syntax: Syntax,
    types: Vec<OnceLock<Box<NamedType>>>,
}

pub struct NamedType {
    pub id: MessageId,
    pub form: Form,
    pub is_map_entry: bool,
    /// A field whose type is undefined is not among these.
    pub fields: Vec<NamedField>,
    /// The index in `fields` for each name that a field may have in the text.
    indexes: AHashMap<Box<[u8]>, usize>,
}

pub struct NamedField {
    pub declared: Field,
    /// The field's type. Every enum is `Scalar::Enum`, and every message `Scalar::Message`.
    pub scalar: Scalar,
    pub is_map: bool,
    /// Whether it is an extension of a MessageSet, which wraps each in a group.
    pub lies_in_item: bool,
    /// Whether JSON's `null` is a value of it, as for `google.protobuf.Value`. For other fields,
    /// `null` means that the field is not set.
    pub takes_null: bool,
    /// For a bytes field that JSON writes in hex, such as OTLP's `trace_id`: its length in bytes.
    pub id_bytes: Option<usize>,
    pub enum_values: AHashMap<Box<[u8]>, i32>,
}

impl NamedType {
    pub fn field(&self, name: &[u8]) -> Option<&NamedField> {
        Some(&self.fields[*self.indexes.get(name)?])
    }

    pub fn numbered(&self, number: u32) -> Option<&NamedField> {
        self.fields.iter().find(|field| field.declared.number == number)
    }
}

impl Vocabulary {
    pub fn new(definitions: Arc<Definitions>, syntax: Syntax) -> Self {
        let types = definitions.message_ids().map(|_| OnceLock::new()).collect();
        Self { definitions, syntax, types }
    }

    pub fn of(&self, id: MessageId) -> &NamedType {
        self.types[id.index()].get_or_init(|| self.named_type(id).into())
    }

    /// The type that the `url` of an `Any` ends in.
    pub fn of_url(&self, url: &[u8]) -> Option<&NamedType> {
        let name = str::from_utf8(url).ok()?.rsplit('/').next()?;
        Some(self.of(self.definitions.message_named(name)?))
    }

    fn named_type(&self, id: MessageId) -> NamedType {
        let message = &self.definitions[id];
        let mut fields =
            Vec::from_iter(message.fields.iter().filter_map(|field| self.named_field(field)));
        // A text has a MessageSet's extensions as its fields, without the group around each.
        let is_item = |field: &NamedField| {
            let inner = field.declared.message();
            inner.is_some_and(|inner| self.definitions.role_of(inner) == Role::ItemOf(id))
        };
        let is_message_set = fields.iter().any(is_item);
        fields.retain(|field| !is_item(field));
        let mut indexes = AHashMap::new();
        for (index, field) in fields.iter_mut().enumerate() {
            if is_message_set && let Some(inner) = field.declared.message() {
                field.lies_in_item = true;
                // Such an extension may also go by the name of its type.
                let name = format!("[{}]", self.definitions.name_of(inner));
                indexes.insert(name.as_bytes().into(), index);
            } else if !field.declared.is_extension {
                indexes.insert(field.declared.name.as_bytes().into(), index);
            }
        }
        // These names are inserted last, so that they win if they clash with another field's own
        // name.
        for (index, field) in fields.iter().enumerate() {
            if let Some(name) = self.written_name(&field.declared) {
                indexes.insert(name.as_bytes().into(), index);
            }
        }
        let form = Form::of(&message.full_name);
        NamedType { id, form, is_map_entry: message.role == Role::MapEntry, fields, indexes }
    }

    /// The name that the syntax writes for `field`, if it may differ from the declared name. An
    /// extension's `json_name` is `[its.full.name]`, which text format uses too.
    fn written_name(&self, field: &Field) -> Option<String> {
        if self.syntax == Syntax::Json || field.is_extension {
            let stated = field.json_name.as_deref();
            return Some(stated.map_or_else(|| camel_case(&field.name), Into::into));
        }
        // Text format calls a group by the name of its type.
        let type_name = short_name(self.definitions.name_of(field.message()?));
        if field.wire_form == WireForm::Delimited && type_name.eq_ignore_ascii_case(&field.name) {
            return Some(type_name.into());
        }
        None
    }

    fn named_field(&self, field: &Field) -> Option<NamedField> {
        let definitions = &self.definitions;
        let mut ids = dialect::ALL.iter().flat_map(|dialect| dialect.hex_ids);
        let mut named = NamedField {
            declared: field.clone(),
            scalar: Scalar::Message,
            is_map: false,
            lies_in_item: false,
            takes_null: false,
            id_bytes: ids.find(|(name, _)| field.is_called(name)).map(|&(_, length)| length),
            enum_values: AHashMap::new(),
        };
        match field.kind {
            Kind::Scalar(scalar) => named.scalar = scalar,
            Kind::Enum(id) => {
                named.scalar = Scalar::Enum;
                named.takes_null = definitions.enum_named("google.protobuf.NullValue") == Some(id);
                for (number, name) in definitions.enum_values(id) {
                    named.enum_values.insert(name.as_bytes().into(), number);
                }
            }
            Kind::Message(id) => {
                named.is_map = field.repeated && definitions.role_of(id) == Role::MapEntry;
                named.takes_null = Form::of(definitions.name_of(id)) == Form::Value;
            }
            Kind::Undefined { .. } => return None,
        }
        Some(named)
    }
}

fn camel_case(name: &str) -> String {
    let mut words = name.split('_');
    let mut joined = String::from(words.next().unwrap_or_default());
    for word in words {
        let mut letters = word.chars();
        if let Some(first) = letters.next() {
            joined.push(first.to_ascii_uppercase());
        }
        joined.extend(letters);
    }
    joined
}

/// How JSON writes a type: as its fields, or in the way of a well-known type.
#[derive(Clone, Copy, PartialEq)]
pub enum Form {
    Plain,
    Any,
    Duration,
    FieldMask,
    ListValue,
    Struct,
    Timestamp,
    Value,
    Wrapper,
}

impl Form {
    pub fn of(full_name: &str) -> Self {
        match full_name.strip_prefix("google.protobuf.").unwrap_or_default() {
            "Any" => Self::Any,
            "Duration" => Self::Duration,
            "FieldMask" => Self::FieldMask,
            "ListValue" => Self::ListValue,
            "Struct" => Self::Struct,
            "Timestamp" => Self::Timestamp,
            "Value" => Self::Value,
            "BoolValue" | "BytesValue" | "DoubleValue" | "FloatValue" | "Int32Value"
            | "Int64Value" | "StringValue" | "UInt32Value" | "UInt64Value" => Self::Wrapper,
            _ => Self::Plain,
        }
    }
}
