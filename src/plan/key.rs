//! Finding the value that a message is split by.

use std::borrow::Cow;
use std::str::Utf8Chunk;
use std::sync::Arc;

use crate::error::{Error, Result};
use crate::path::{self, Label};
use crate::schema::{self, Definitions, Field, Kind, MessageId, Role, Scalar};
use crate::text;
use crate::wire::{self, Tag};

/// The fields that name a message, in order of preference.
pub const NAMING_FIELDS: [&str; 2] = ["name", "key"];

/// The way from a message down to one scalar field.
#[derive(Debug, Clone)]
pub struct KeyPath {
    hops: Vec<Hop>,
    pub leaf: Arc<Field>,
}

#[derive(Debug, Clone)]
struct Hop {
    field: Arc<Field>,
    /// Only the occurrence in which this field has this value counts.
    pick: Option<(Arc<Field>, Arc<str>)>,
}

impl KeyPath {
    pub fn direct(leaf: Arc<Field>) -> Self {
        Self { hops: Vec::new(), leaf }
    }

    pub fn resolve(definitions: &Definitions, from: MessageId, labels: &[Label]) -> Result<Self> {
        let (mut message, mut hops) = (from, Vec::<Hop>::new());
        for (index, label) in labels.iter().enumerate() {
            match (label, hops.last_mut()) {
                (Label::Value(value), Some(hop @ Hop { pick: None, .. })) => {
                    hop.pick = Some((picking_field(definitions, message)?, value.clone()));
                }
                (Label::Value(_), _) => {
                    return Err(Error::usage("a bracket must follow a message field"));
                }
                (Label::Field(name), _) => {
                    let field = definitions.find_field(message, name)?.clone();
                    match field.kind {
                        Kind::Message(inner) => message = inner,
                        Kind::Undefined { ref name, .. } => {
                            return Err(Error::usage(format!("the type {name} is not defined")));
                        }
                        _ if index + 1 == labels.len() => return Ok(Self { hops, leaf: field }),
                        _ => return Err(Error::usage(format!("{name} is not a message"))),
                    }
                    hops.push(Hop { field, pick: None });
                }
            }
        }
        let ended_at = &definitions[message];
        match ended_at.field(2).filter(|value| value.message().is_none()) {
            Some(value) if ended_at.role == Role::MapEntry => {
                Ok(Self { hops, leaf: value.clone() })
            }
            _ => Err(Error::usage(format!(
                "{} is a message; go on to one of its fields: {}",
                ended_at.full_name,
                schema::list(ended_at.fields.iter().map(|field| &*field.name)),
            ))),
        }
    }

    pub fn labels(&self) -> Vec<Label> {
        let mut labels = Vec::new();
        for hop in &self.hops {
            labels.push(Label::Field(hop.field.name.clone()));
            labels.extend(hop.pick.iter().map(|(_, value)| Label::Value(value.clone())));
        }
        labels.push(Label::Field(self.leaf.name.clone()));
        labels
    }

    pub fn types_on_the_way(&self) -> impl Iterator<Item = MessageId> {
        self.hops.iter().filter_map(|hop| hop.field.message())
    }

    /// The numbers of the message fields that lead to the key, if they alone decide where it is.
    pub fn numbers_on_the_way(&self) -> Option<Vec<u32>> {
        self.hops.iter().map(|hop| hop.pick.is_none().then_some(hop.field.number)).collect()
    }

    /// The payload of the key's last occurrence in `message`.
    #[inline]
    pub fn find<'a>(&self, definitions: &Definitions, message: &'a [u8]) -> Option<&'a [u8]> {
        last(definitions, &self.hops, &self.leaf, message)
    }
}

fn picking_field(definitions: &Definitions, message: MessageId) -> Result<Arc<Field>> {
    let message = &definitions[message];
    let mut fields = NAMING_FIELDS.iter().rev().filter_map(|name| message.field_named(name));
    fields.find(|field| field.message().is_none()).cloned().ok_or_else(|| {
        Error::usage(format!("{} has no key or name for a bracket to pick", message.full_name))
    })
}

fn occurrences<'a>(field: &Field, message: &'a [u8]) -> impl Iterator<Item = &'a [u8]> {
    let is_it = |tag: Tag| tag.number() == field.number && field.accepts(tag.wire_type());
    wire::fields(message).filter(move |found| is_it(found.tag)).map(|found| found.payload)
}

fn last<'a>(
    definitions: &Definitions,
    hops: &[Hop],
    leaf: &Field,
    message: &'a [u8],
) -> Option<&'a [u8]> {
    let Some((hop, deeper)) = hops.split_first() else {
        return occurrences(leaf, message).last();
    };
    let is_picked = |inner: &&[u8]| {
        hop.pick.as_ref().is_none_or(|(field, wanted)| {
            let text = occurrences(field, inner).last().and_then(|it| show(definitions, field, it));
            text.is_some_and(|text| *text == **wanted || path::is_cut_to(&text, wanted))
        })
    };
    let picked = occurrences(&hop.field, message).filter(is_picked);
    picked.filter_map(|inner| last(definitions, deeper, leaf, inner)).last()
}

/// The text of a scalar's payload or, for a packed run, of its last element.
pub fn show<'a>(
    definitions: &'a Definitions,
    field: &Field,
    payload: &'a [u8],
) -> Option<Cow<'a, str>> {
    let scalar = match field.kind {
        Kind::Scalar(scalar) => scalar,
        Kind::Enum(_) => Scalar::Enum,
        Kind::Message(_) | Kind::Undefined { .. } => return None,
    };
    let bits = match schema::scalar_wire_type(scalar) {
        wire::LENGTH => return Some(show_bytes(scalar, payload)),
        wire::FIXED32 => u32::from_le_bytes(*payload.last_chunk()?).into(),
        wire::FIXED64 => u64::from_le_bytes(*payload.last_chunk()?),
        _ => wire::varint(payload.split_inclusive(|&byte| byte < 0x80).next_back()?).ok()?.0,
    };
    if let Kind::Enum(id) = field.kind
        && let Some(name) = definitions.enum_value_name(id, bits as i32)
    {
        return Some(name.into());
    }
    Some(Cow::Owned(match scalar {
        Scalar::Bool => (bits != 0).to_string(),
        Scalar::Float => f32::from_bits(bits as u32).to_string(),
        Scalar::Double => f64::from_bits(bits).to_string(),
        Scalar::Int32 | Scalar::Sfixed32 | Scalar::Enum => (bits as i32).to_string(),
        Scalar::Int64 | Scalar::Sfixed64 => (bits as i64).to_string(),
        Scalar::Sint32 => wire::unzigzag((bits as u32).into()).to_string(),
        Scalar::Sint64 => wire::unzigzag(bits).to_string(),
        Scalar::Uint32 => (bits as u32).to_string(),
        _ => bits.to_string(),
    }))
}

/// Shows text as it is, stray bytes in it as `\xNN`, and binary data as hex.
fn show_bytes(scalar: Scalar, payload: &[u8]) -> Cow<'_, str> {
    if scalar == Scalar::Bytes && !text::is_plain(payload) {
        return hex::encode(payload).into();
    }
    let escaped = |chunk: Utf8Chunk| format!("{}{}", chunk.valid(), chunk.invalid().escape_ascii());
    str::from_utf8(payload).map_or_else(|_| payload.utf8_chunks().map(escaped).collect(), Cow::from)
}
