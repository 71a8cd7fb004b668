//! Writing a parsed message as protobuf's own libraries do when asked for a stable order: fields by
//! number, maps by key with both halves of each entry, minimal lengths, and packed as the schema says.

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use prost_reflect::{DynamicMessage, ReflectMessage, Value};

use crate::base::wire::{self, END_GROUP, LENGTH, START_GROUP, Tag};
use crate::count::dialect;
use crate::count::plan::ANY;
use crate::schema::{
    Definitions, Field, Kind, MessageId, Root, Scalar, WireForm, scalar_wire_type,
};

pub fn binary_of(root: &Root, message: &DynamicMessage) -> Vec<u8> {
    let mut encoder = Encoder { definitions: &root.definitions, out: Vec::new() };
    encoder.message(root.message, message);
    encoder.out
}

struct Encoder<'d> {
    definitions: &'d Definitions,
    out: Vec<u8>,
}

/// The bits of a number, as a field of this type holds them.
fn bits_of(scalar: Scalar, value: &Value) -> Option<u64> {
    let signed = match *value {
        Value::Bool(flag) => flag.into(),
        Value::I32(number) | Value::EnumNumber(number) => number.into(),
        Value::I64(number) => number,
        Value::U32(number) => number.into(),
        Value::U64(number) => number as i64,
        Value::F32(number) => number.to_bits().into(),
        Value::F64(number) => number.to_bits() as i64,
        _ => return None,
    };
    let is_zigzag = matches!(scalar, Scalar::Sint32 | Scalar::Sint64);
    Some(if is_zigzag { signed << 1 ^ signed >> 63 } else { signed } as u64)
}

fn scalar_of(field: &Field) -> Scalar {
    if let Kind::Scalar(scalar) = field.kind { scalar } else { Scalar::Enum }
}

fn is_zero(field: &Field, value: &Value) -> bool {
    match value {
        Value::String(text) => text.is_empty(),
        Value::Bytes(bytes) => bytes.is_empty(),
        _ => bits_of(scalar_of(field), value) == Some(0),
    }
}

/// The id that a field's hex digits stand for, given the `bytes` that they make as base64.
fn hex_id(field: &Field, bytes: &[u8]) -> Option<Vec<u8>> {
    let mut ids = dialect::ALL.iter().flat_map(|dialect| dialect.hex_ids);
    let &(_, length) = ids.find(|(name, _)| field.is_called(name))?;
    hex::decode(BASE64_STANDARD.encode(bytes)).ok().filter(|id| id.len() == length)
}

impl Encoder<'_> {
    fn message(&mut self, id: MessageId, message: &DynamicMessage) {
        let definition = &self.definitions[id];
        let mut values =
            Vec::from_iter(message.fields().map(|(field, value)| (field.number(), value)));
        values.extend(message.extensions().map(|(field, value)| (field.number(), value)));
        values.sort_by_key(|&(number, _)| number);
        for (number, value) in values {
            let Some(field) = definition.field(number) else { continue };
            match value {
                Value::Bytes(bytes) if &*definition.full_name == ANY => {
                    self.any_payload(message, field, bytes)
                }
                _ if !field.has_presence && is_zero(field, value) => {}
                _ => self.field(field, value),
            }
        }
    }

    /// prost-reflect has encoded the message in an `Any` already, but not by these rules.
    fn any_payload(&mut self, any: &DynamicMessage, field: &Field, bytes: &[u8]) {
        let typed = any.get_field_by_number(1).and_then(|url| {
            let name = url.as_str()?.rsplit('/').next()?;
            let descriptor = any.descriptor().parent_pool().get_message_by_name(name)?;
            Some((
                self.definitions.message_named(name)?,
                DynamicMessage::decode(descriptor, bytes).ok()?,
            ))
        });
        let mut inner = Encoder { definitions: self.definitions, out: Vec::new() };
        match typed {
            Some((id, message)) => inner.message(id, &message),
            None => inner.out.extend_from_slice(bytes),
        }
        if !inner.out.is_empty() {
            self.with_length(field, |this| this.out.append(&mut inner.out));
        }
    }

    fn field(&mut self, field: &Field, value: &Value) {
        match (value, field.message()) {
            (Value::List(values), _) if field.wire_form == WireForm::Packed => {
                self.with_length(field, |this| {
                    values.iter().for_each(|value| this.number(field, value))
                });
            }
            (Value::List(values), _) => values.iter().for_each(|value| self.field(field, value)),
            (Value::Map(map), Some(entry)) => {
                let mut entries = Vec::from_iter(map);
                entries.sort_by_key(|&(key, _)| key);
                let halves = &self.definitions[entry].fields;
                for (key, value) in entries {
                    let key = Value::from(key.clone());
                    self.with_length(field, |this| {
                        halves
                            .iter()
                            .zip([&key, value])
                            .for_each(|(half, value)| this.field(half, value))
                    });
                }
            }
            (Value::Message(inner), Some(id)) if field.wire_form == WireForm::Delimited => {
                self.tag(field, START_GROUP);
                self.message(id, inner);
                self.tag(field, END_GROUP);
            }
            (Value::Message(inner), Some(id)) => {
                self.with_length(field, |this| this.message(id, inner))
            }
            (Value::String(text), _) => {
                self.with_length(field, |this| this.out.extend(text.as_bytes()))
            }
            (Value::Bytes(bytes), _) => {
                let id = hex_id(field, bytes);
                self.with_length(field, |this| this.out.extend(id.as_deref().unwrap_or(bytes)));
            }
            _ => {
                self.tag(field, scalar_wire_type(scalar_of(field)));
                self.number(field, value);
            }
        }
    }

    fn tag(&mut self, field: &Field, wire_type: u32) {
        wire::put_varint(Tag::new(field.number, wire_type).0.into(), &mut self.out);
    }

    fn number(&mut self, field: &Field, value: &Value) {
        let scalar = scalar_of(field);
        let bits = bits_of(scalar, value).unwrap_or(0);
        match scalar_wire_type(scalar) {
            wire::FIXED32 => self.out.extend((bits as u32).to_le_bytes()),
            wire::FIXED64 => self.out.extend(bits.to_le_bytes()),
            _ => wire::put_varint(bits, &mut self.out),
        }
    }

    /// Writes `field` with the payload that `write` appends.
    fn with_length(&mut self, field: &Field, write: impl FnOnce(&mut Self)) {
        self.tag(field, LENGTH);
        let start = self.out.len();
        write(self);
        let length = self.out.len() - start;
        wire::put_varint(length as u64, &mut self.out);
        let prefix_bytes = self.out.len() - start - length;
        self.out[start..].rotate_right(prefix_bytes);
    }
}
