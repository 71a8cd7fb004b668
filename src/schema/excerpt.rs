//! Single message types in the form that a saved profile keeps. `saved/sizes.proto` describes it.

use std::sync::Arc;

use ahash::AHashMap;
use prost::Message as _;

use super::definitions::Definitions;
use super::message_type::{EnumId, Field, Kind, MessageId, Role, Scalar};
use crate::base::text::printable;

#[derive(prost::Message)]
struct SavedType {
    #[prost(string, tag = "1")]
    name: String,
    #[prost(message, repeated, tag = "2")]
    fields: Vec<SavedField>,
    #[prost(bool, tag = "3")]
    is_map_entry: bool,
    /// The MessageSet whose extensions this group wraps, if it is such a group.
    #[prost(string, tag = "4")]
    item_of: String,
    #[prost(string, repeated, tag = "5")]
    files: Vec<String>,
}

#[derive(prost::Message)]
struct SavedField {
    #[prost(string, tag = "1")]
    name: String,
    #[prost(uint32, tag = "2")]
    number: u32,
    #[prost(int32, tag = "3")]
    kind: i32,
    #[prost(string, tag = "4")]
    type_name: String,
    #[prost(bool, tag = "5")]
    is_undefined: bool,
    #[prost(bool, tag = "6")]
    is_repeated: bool,
    #[prost(string, optional, tag = "7")]
    oneof: Option<String>,
    /// An index into the `files` of its type.
    #[prost(uint32, tag = "8")]
    file: u32,
    #[prost(uint32, optional, tag = "9")]
    line: Option<u32>,
}

impl Definitions {
    /// The encoded excerpt of one type. It names the types of its fields, but does not hold them.
    pub fn excerpt(&self, id: MessageId) -> Vec<u8> {
        let message = &self[id];
        let mut files = Vec::<String>::new();
        let mut fields = Vec::new();
        for field in &message.fields {
            let (kind, type_name) = match &field.kind {
                Kind::Scalar(scalar) => (Some(*scalar), ""),
                Kind::Enum(_) => (Some(Scalar::Enum), ""),
                Kind::Message(inner) => (Some(Scalar::Message), &*self[*inner].full_name),
                Kind::Undefined { name, declared } => (*declared, &**name),
            };
            let file = files.iter().position(|name| *name == *field.file).unwrap_or(files.len());
            if file == files.len() {
                files.push(field.file.to_string());
            }
            fields.push(SavedField {
                name: field.name.to_string(),
                number: field.number,
                kind: kind.map_or(0, Into::into),
                type_name: type_name.into(),
                is_undefined: matches!(field.kind, Kind::Undefined { .. }),
                is_repeated: field.repeated,
                oneof: field.oneof.as_deref().map(Into::into),
                file: file as u32,
                line: field.line,
            });
        }
        let item_of = if let Role::ItemOf(set) = message.role { &self[set].full_name } else { "" };
        let name = message.full_name.to_string();
        let is_map_entry = message.role == Role::MapEntry;
        SavedType { name, fields, is_map_entry, item_of: item_of.into(), files }.encode_to_vec()
    }

    /// Builds definitions from excerpts. If several define a field number of one type, the first
    /// wins. The string describes the first field that two of them name differently, if any.
    pub fn of_excerpts<'a>(
        excerpts: impl Iterator<Item = &'a [u8]>,
    ) -> Result<(Self, Option<String>), prost::DecodeError> {
        let mut definitions = Self::default();
        // Excerpts keep no enums, so every enum field refers to this empty one, as `EnumId(0)`.
        definitions.enums.push(Default::default());
        let mut renamed = None;
        let mut names = AHashMap::new();
        for excerpt in excerpts {
            let saved = SavedType::decode(excerpt)?;
            let id = definitions.declare(&saved.name);
            let owner = definitions[id].full_name.clone();
            definitions.message_mut(id).role = match &*saved.item_of {
                "" if saved.is_map_entry => Role::MapEntry,
                "" => Role::Plain,
                set => Role::ItemOf(definitions.declare(set)),
            };
            for field in saved.fields {
                let name = Arc::<str>::from(printable(&field.name));
                if let Some(first) = names.get(&(id, field.number)) {
                    if *first != name && renamed.is_none() {
                        renamed = Some(format!("{owner}.{first} is also called {name}"));
                    }
                    continue;
                }
                names.insert((id, field.number), name.clone());
                let kind = definitions.kind_of_saved(&field);
                definitions.message_mut(id).fields.push(Arc::new(Field {
                    repeated: field.is_repeated,
                    oneof: field.oneof.map(Into::into),
                    file: saved.files.get(field.file as usize).map_or("", String::as_str).into(),
                    line: field.line,
                    ..Field::plain(owner.clone(), name, field.number, kind)
                }));
            }
        }
        for id in definitions.message_ids() {
            definitions.message_mut(id).fields.sort_by_key(|field| field.number);
        }
        Ok((definitions, renamed))
    }

    /// The kind of a saved `field`. Its message type, if any, is added to `self` if it is new.
    fn kind_of_saved(&mut self, field: &SavedField) -> Kind {
        let declared = Scalar::try_from(field.kind).ok();
        let undefined = || Kind::Undefined { name: printable(&field.type_name).into(), declared };
        if field.is_undefined {
            return undefined();
        }
        match declared {
            Some(Scalar::Message | Scalar::Group) => Kind::Message(self.declare(&field.type_name)),
            Some(Scalar::Enum) => Kind::Enum(EnumId(0)),
            Some(scalar) => Kind::Scalar(scalar),
            None => undefined(),
        }
    }

    fn declare(&mut self, name: &str) -> MessageId {
        self.declare_message(&printable(name).into()).expect("no enum has a name here")
    }
}
