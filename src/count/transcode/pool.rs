//! A descriptor of prost-reflect's for a linked type.
//!
//! The pool is made from the linked tables, since real descriptor sets hold much that it rejects.
//! It is one file of proto2 in which each package is an empty message. So every type keeps its full
//! name, and there are no imports. Presence and packing are left to the encoder.

use std::collections::BTreeMap;

use prost_reflect::{DescriptorPool, MessageDescriptor};
use prost_types::descriptor_proto::ExtensionRange;
use prost_types::field_descriptor_proto::Label;
use prost_types::{
    DescriptorProto, EnumDescriptorProto, EnumOptions, EnumValueDescriptorProto,
    FieldDescriptorProto, FileDescriptorProto, FileDescriptorSet, MessageOptions,
    OneofDescriptorProto,
};

use crate::base::error::{Error, ErrorKind, Result};
use crate::count::plan::ANY;
use crate::schema::{
    Definitions, EnumId, Field, Kind, MessageId, Role, Root, Scalar, WireForm, short_name,
};

struct PoolFile<'d> {
    definitions: &'d Definitions,
    /// Each message and package, by its full name. The top of the file has an empty one.
    scopes: BTreeMap<&'d str, DescriptorProto>,
    /// The enums that have not been added yet, with their full names.
    unused_enums: BTreeMap<EnumId, &'d str>,
    enum_names: BTreeMap<EnumId, &'d str>,
}

fn scope_of(full_name: &str) -> &str {
    full_name.rsplit_once('.').map_or("", |(scope, _)| scope)
}

pub fn descriptor_of(root: &Root) -> Result<MessageDescriptor> {
    let definitions = &*root.definitions;
    let mut types = definitions.reachable([root.message]);
    if !types.contains(&root.message) {
        types.push(root.message);
    }
    if types.iter().any(|&id| &*definitions[id].full_name == ANY) {
        types = definitions.message_ids().collect();
    }
    let enum_names = BTreeMap::from_iter(definitions.named_enums());
    let mut file = PoolFile {
        definitions,
        scopes: BTreeMap::new(),
        unused_enums: enum_names.clone(),
        enum_names,
    };
    types.into_iter().for_each(|id| file.add_message(id));
    let unusable = |cause: String| {
        Error::new(
            ErrorKind::Schema,
            format!("the schema of {} cannot read JSON or text: {cause}", root.name()),
        )
    };
    let pool =
        DescriptorPool::from_file_descriptor_set(FileDescriptorSet { file: vec![file.finish()] });
    let pool = pool.map_err(|cause| unusable(cause.to_string()))?;
    pool.get_message_by_name(root.name()).ok_or_else(|| unusable("it lacks the type".into()))
}

impl<'d> PoolFile<'d> {
    fn scope(&mut self, full_name: &'d str) -> &mut DescriptorProto {
        self.scopes.entry(full_name).or_default()
    }

    fn add_message(&mut self, id: MessageId) {
        let definitions = self.definitions;
        let message = &definitions[id];
        self.scope(&message.full_name).options = (message.role == Role::MapEntry)
            .then(|| MessageOptions { map_entry: Some(true), ..Default::default() });
        // The extensions of a MessageSet lie in items on the wire, which the encoder does not write.
        let is_item = |field: &Field| {
            field.message().is_some_and(|inner| definitions[inner].role == Role::ItemOf(id))
        };
        if !message.fields.iter().any(|field| is_item(field)) {
            message.fields.iter().for_each(|field| self.add_field(field));
        }
    }

    fn add_field(&mut self, field: &'d Field) {
        let Some(mut proto) = self.typed(field) else { return };
        let number = field.number as i32;
        let owner = self.scope(&field.owner);
        proto.number = Some(number);
        proto.set_label(if field.repeated { Label::Repeated } else { Label::Optional });
        if let Some(full_name) = field.extension_name() {
            owner.extension_range.push(ExtensionRange {
                start: Some(number),
                end: Some(number.saturating_add(1)),
                options: None,
            });
            proto.name = Some(short_name(full_name).into());
            proto.extendee = Some(format!(".{}", field.owner));
            return self.scope(scope_of(full_name)).extension.push(proto);
        }
        if let Some(name) = field.oneof.as_deref() {
            let index = owner.oneof_decl.iter().position(|known| known.name() == name);
            proto.oneof_index = Some(index.unwrap_or(owner.oneof_decl.len()) as i32);
            owner.oneof_decl.extend(
                index
                    .is_none()
                    .then(|| OneofDescriptorProto { name: Some(name.into()), options: None }),
            );
        }
        proto.name = Some(field.name.to_string());
        proto.json_name = field.json_name.as_deref().map(Into::into);
        owner.field.push(proto);
    }

    /// A descriptor with the type of `field`, unless that is undefined.
    fn typed(&mut self, field: &Field) -> Option<FieldDescriptorProto> {
        let (kind, type_name) = match field.kind {
            Kind::Scalar(scalar) => (scalar, None),
            Kind::Enum(id) => (Scalar::Enum, Some(self.add_enum(id)?)),
            Kind::Message(id) => {
                // Text format calls a group by the name of its type.
                let name = &*self.definitions[id].full_name;
                let is_group = field.wire_form == WireForm::Delimited
                    && short_name(name).eq_ignore_ascii_case(&field.name)
                    && (field.is_extension || scope_of(name) == &*field.owner);
                (if is_group { Scalar::Group } else { Scalar::Message }, Some(name))
            }
            Kind::Undefined { .. } => return None,
        };
        let type_name = type_name.map(|name| format!(".{name}"));
        Some(FieldDescriptorProto { r#type: Some(kind.into()), type_name, ..Default::default() })
    }

    fn add_enum(&mut self, id: EnumId) -> Option<&'d str> {
        if let Some(full_name) = self.unused_enums.remove(&id) {
            // An enum that several files define has its values several times.
            let values = BTreeMap::from_iter(
                self.definitions.enum_values(id).map(|(number, name)| (name, number)),
            );
            let value = values.into_iter().map(|(name, number)| EnumValueDescriptorProto {
                name: Some(name.into()),
                number: Some(number),
                options: None,
            });
            let proto = EnumDescriptorProto {
                name: Some(short_name(full_name).into()),
                value: value.collect(),
                options: Some(EnumOptions { allow_alias: Some(true), ..Default::default() }),
                ..Default::default()
            };
            self.scope(scope_of(full_name)).enum_type.push(proto);
        }
        self.enum_names.get(&id).copied()
    }

    /// A scope sorts before all that lies in it, so the last one is always complete.
    fn finish(mut self) -> FileDescriptorProto {
        let mut top = DescriptorProto::default();
        while let Some((full_name, scope)) = self.scopes.pop_last() {
            match full_name {
                "" => top = scope,
                _ => self
                    .scope(scope_of(full_name))
                    .nested_type
                    .push(DescriptorProto { name: Some(short_name(full_name).into()), ..scope }),
            }
        }
        FileDescriptorProto {
            name: Some("linked.proto".into()),
            message_type: top.nested_type,
            enum_type: top.enum_type,
            extension: top.extension,
            ..Default::default()
        }
    }
}
