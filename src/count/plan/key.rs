//! Finding the value that a message is split by.

use std::borrow::Cow;
use std::sync::Arc;

use crate::base::error::{Error, Result};
use crate::base::path::{self, Label};
use crate::base::text;
use crate::base::wire::{self, Tag};
use crate::count::dialect::KindRule;
use crate::schema::{self, Definitions, Field, Kind, MessageId, Role, Scalar};

/// The fields that name a message, in order of preference.
pub const NAMING_FIELDS: [&str; 2] = ["name", "key"];

/// The way from a message down to its key.
#[derive(Debug, Clone)]
pub struct KeyPath {
    hops: Vec<Hop>,
    pub leaf: Leaf,
}

#[derive(Debug, Clone)]
pub enum Leaf {
    Scalar(Arc<Field>),
    /// The name of a oneof, and its members in order of number.
    Oneof(Arc<str>, Vec<Arc<Field>>),
    /// The kind of data in a message whose type has these fields, in order of number.
    Kind(&'static KindRule, Vec<Arc<Field>>),
    /// A field of a message that has no schema.
    Number(u32),
    /// Only the dialect's tracker knows the key.
    Tracked,
}

#[derive(Debug, Clone)]
struct Hop {
    field: Arc<Field>,
    /// Only the occurrence in which this field has this value counts.
    pick: Option<(Arc<Field>, Arc<str>)>,
}

/// Gives the tracker's key for a message: `None` if it has no answer, `Some(None)` if the key is unset.
pub type TrackedKey<'t, 'a> = &'t dyn Fn(&[u8]) -> Option<Option<&'a [u8]>>;

impl KeyPath {
    pub fn direct(leaf: Leaf) -> Self {
        Self { hops: Vec::new(), leaf }
    }

    pub fn resolve(definitions: &Definitions, from: MessageId, labels: &[Label]) -> Result<Self> {
        let mut message = from;
        let mut hops = Vec::<Hop>::new();
        for (index, label) in labels.iter().enumerate() {
            match (label, hops.last_mut()) {
                (Label::Value(value), Some(hop @ Hop { pick: None, .. })) => {
                    hop.pick = Some((picking_field(definitions, message)?, value.clone()));
                }
                (Label::Value(_), _) => {
                    return Err(Error::usage("a bracket must follow a message field"));
                }
                (Label::Field(name), _) => {
                    let members = definitions[message]
                        .fields
                        .iter()
                        .filter(|member| member.oneof.as_ref() == Some(name));
                    match (Vec::from_iter(members.cloned()), index + 1 == labels.len()) {
                        (members, _) if members.is_empty() => {}
                        (members, true) => {
                            return Ok(Self { hops, leaf: Leaf::Oneof(name.clone(), members) });
                        }
                        _ => {
                            return Err(Error::usage(format!(
                                "{name} is a oneof; name one of its members in its place"
                            )));
                        }
                    }
                    let field = definitions.find_field(message, name)?.clone();
                    match field.kind {
                        Kind::Message(inner) => message = inner,
                        Kind::Undefined { ref name, .. } => {
                            return Err(Error::usage(format!("the type {name} is not defined")));
                        }
                        _ if index + 1 == labels.len() => {
                            return Ok(Self { hops, leaf: Leaf::Scalar(field) });
                        }
                        _ => return Err(Error::usage(format!("{name} is not a message"))),
                    }
                    hops.push(Hop { field, pick: None });
                }
            }
        }
        let ended_at = &definitions[message];
        match ended_at.field(2).filter(|value| value.message().is_none()) {
            Some(value) if ended_at.role == Role::MapEntry => {
                Ok(Self { hops, leaf: Leaf::Scalar(value.clone()) })
            }
            _ => Err(Error::usage(format!(
                "{} is a message; go on to one of its fields: {}",
                ended_at.full_name,
                schema::list(ended_at.fields.iter().map(|field| &*field.name)),
            ))),
        }
    }

    /// The field that is the key, if one is.
    pub fn field(&self) -> Option<&Arc<Field>> {
        if let Leaf::Scalar(field) = &self.leaf { Some(field) } else { None }
    }

    pub fn labels(&self) -> Vec<Label> {
        let mut labels = Vec::new();
        for hop in &self.hops {
            labels.push(Label::Field(hop.field.name.clone()));
            labels.extend(hop.pick.iter().map(|(_, value)| Label::Value(value.clone())));
        }
        match &self.leaf {
            Leaf::Scalar(field) => labels.push(Label::Field(field.name.clone())),
            Leaf::Oneof(name, _) => labels.push(Label::Field(name.clone())),
            Leaf::Kind(..) | Leaf::Number(_) | Leaf::Tracked => {}
        }
        labels
    }

    pub fn types_on_the_way(&self) -> impl Iterator<Item = MessageId> {
        self.hops.iter().filter_map(|hop| hop.field.message())
    }

    /// The numbers of the message fields that lead to the key, if they alone decide where it is.
    pub fn numbers_on_the_way(&self) -> Option<Vec<u32>> {
        self.hops.iter().map(|hop| hop.pick.is_none().then_some(hop.field.number)).collect()
    }

    /// The numbers of the message fields in which a kind may have a name of its own.
    pub fn naming_fields(&self) -> impl Iterator<Item = u32> {
        let named = if let Leaf::Kind(rule, _) = self.leaf { rule.named_within } else { &[] };
        named.iter().map(|&(number, _)| number)
    }

    /// The raw bytes of the key in `message`. Its last occurrence wins, unless it is repeated.
    #[inline]
    pub fn find<'a>(
        &'a self,
        definitions: &Definitions,
        message: &'a [u8],
        tracked: TrackedKey<'_, 'a>,
    ) -> Option<Cow<'a, [u8]>> {
        let within = |holder| {
            tracked(holder).map_or_else(|| self.leaf.find(holder), |name| name.map(Cow::from))
        };
        let zero = || self.field().and_then(|field| zero_of(field)).map(Cow::from);
        last(definitions, &self.hops, message, &within)
            .or_else(|| last(definitions, &self.hops, message, &|_| zero()))
    }

    /// The text of what [`Self::find`] has found.
    pub fn show<'a>(&self, definitions: &'a Definitions, raw: &'a [u8]) -> Option<Cow<'a, str>> {
        match &self.leaf {
            Leaf::Scalar(field) if field.repeated && !is_text(field) => {
                let elements: Vec<_> = match element_bytes(field)? {
                    Some(width) => raw.chunks(width).collect(),
                    None => raw.split_inclusive(|&byte| byte < 0x80).collect(),
                };
                let texts = Vec::from_iter(
                    elements.into_iter().filter_map(|element| show(definitions, field, element)),
                );
                (!texts.is_empty()).then(|| texts.join(",").into())
            }
            Leaf::Scalar(field) => show(definitions, field, raw),
            Leaf::Oneof(..) | Leaf::Kind(..) | Leaf::Tracked => Some(text::lossless(raw)),
            Leaf::Number(_) => wire::field(raw).ok().map(|field| match field.tag.wire_type() {
                wire::LENGTH => show_bytes(Scalar::Bytes, field.payload),
                wire::VARINT => field.varint().unwrap_or(0).to_string().into(),
                _ => field
                    .payload
                    .iter()
                    .rev()
                    .fold(0, |sum, &byte| sum << 8 | u64::from(byte))
                    .to_string()
                    .into(),
            }),
        }
    }
}

impl Leaf {
    #[inline]
    fn find<'a>(&'a self, holder: &'a [u8]) -> Option<Cow<'a, [u8]>> {
        match self {
            Self::Scalar(field) if field.repeated => joined(field, holder),
            Self::Scalar(field) => occurrences(field, holder).last().map(Cow::from),
            Self::Oneof(_, members) => {
                let mut fields = wire::fields(holder);
                let member = |tag: Tag| {
                    let index =
                        members.binary_search_by_key(&tag.number(), |member| member.number).ok()?;
                    members[index]
                        .accepts(tag.wire_type())
                        .then(|| members[index].name.as_bytes().into())
                };
                std::iter::from_fn(|| fields.next_short())
                    .filter_map(|header| member(header.tag))
                    .last()
            }
            Self::Kind(rule, known) => kind_of(rule, known, holder),
            // The tag is a part of the key, since it says how to read the rest.
            Self::Number(number) => {
                let mut at = 0;
                let mut found = None;
                for field in wire::fields(holder) {
                    found = (field.tag.number() == *number && !field.tag.starts_group())
                        .then(|| &holder[at..at + field.bytes])
                        .or(found);
                    at += field.bytes;
                }
                found.map(Cow::from)
            }
            Self::Tracked => None,
        }
    }
}

#[inline]
fn kind_of<'a>(
    rule: &KindRule,
    known: &'a [Arc<Field>],
    message: &'a [u8],
) -> Option<Cow<'a, [u8]>> {
    let mut last_known = None;
    let mut last_unknown = None;
    let mut fields = wire::fields(message);
    while let Some(field) = fields.next_short() {
        let number = field.tag.number();
        if field.tag.wire_type() != wire::LENGTH && !field.tag.starts_group()
            || rule.common.contains(&number)
        {
            continue;
        }
        match known.binary_search_by_key(&number, |known| known.number).map(|index| &known[index]) {
            Ok(known) if known.accepts(field.tag.wire_type()) => {
                last_known = Some((known, field.payload))
            }
            Ok(_) => {}
            Err(_) => last_unknown = Some(number),
        }
    }
    let Some((field, payload)) = last_known else {
        return last_unknown.map(|number| number.to_string().into_bytes().into());
    };
    let naming = rule.named_within.iter().find(|&&(number, _)| number == field.number);
    let name = naming.and_then(|&(_, number)| {
        wire::fields(payload).filter(|inner| inner.tag == Tag::new(number, wire::LENGTH)).last()
    });
    Some(name.map_or(field.name.as_bytes(), |name| name.payload).into())
}

fn is_text(field: &Field) -> bool {
    matches!(field.kind, Kind::Scalar(Scalar::String | Scalar::Bytes))
}

/// The size of one number of `field`. It is `Some(None)` for a varint, and `None` for a message.
fn element_bytes(field: &Field) -> Option<Option<usize>> {
    match field.kind {
        Kind::Scalar(scalar) if schema::scalar_wire_type(scalar) == wire::FIXED32 => Some(Some(4)),
        Kind::Scalar(scalar) if schema::scalar_wire_type(scalar) == wire::FIXED64 => Some(Some(8)),
        Kind::Scalar(_) | Kind::Enum(_) => Some(None),
        Kind::Message(_) | Kind::Undefined { .. } => None,
    }
}

/// The payload that an absent `field` stands for, if it has no presence.
fn zero_of(field: &Field) -> Option<&'static [u8]> {
    let length = if is_text(field) { 0 } else { element_bytes(field)?.unwrap_or(1) };
    (!field.has_presence && !field.repeated).then(|| &[0; 8][..length])
}

/// All the values of a repeated field: texts with commas between them, or numbers as one packed run.
fn joined<'a>(field: &Field, holder: &'a [u8]) -> Option<Cow<'a, [u8]>> {
    let values = occurrences(field, holder).map(|payload| match field.kind {
        Kind::Scalar(Scalar::Bytes) => {
            show_bytes(Scalar::Bytes, payload).into_owned().into_bytes().into()
        }
        _ => Cow::from(payload),
    });
    values.reduce(|mut all, next| {
        all.to_mut().extend(is_text(field).then_some(b',').into_iter().chain(next.iter().copied()));
        all
    })
}

fn picking_field(definitions: &Definitions, message: MessageId) -> Result<Arc<Field>> {
    let message = &definitions[message];
    let mut fields = NAMING_FIELDS.iter().rev().filter_map(|name| message.field_named(name));
    fields.find(|field| field.message().is_none()).cloned().ok_or_else(|| {
        Error::usage(format!("{} has no key or name for a bracket to pick", message.full_name))
    })
}

fn occurrences<'a>(field: &Field, message: &'a [u8]) -> impl Iterator<Item = &'a [u8]> {
    let is_wanted = |tag: Tag| tag.number() == field.number && field.accepts(tag.wire_type());
    wire::fields(message).filter(move |found| is_wanted(found.tag)).map(|found| found.payload)
}

/// What `within` finds in the last of the messages along `hops` in which it finds anything.
#[inline]
fn last<'a, T>(
    definitions: &Definitions,
    hops: &[Hop],
    message: &'a [u8],
    within: &impl Fn(&'a [u8]) -> Option<T>,
) -> Option<T> {
    let Some((hop, deeper)) = hops.split_first() else { return within(message) };
    let is_picked = |inner: &&[u8]| {
        hop.pick.as_ref().is_none_or(|(field, wanted)| {
            let text =
                occurrences(field, inner).last().and_then(|last| show(definitions, field, last));
            text.is_some_and(|text| *text == **wanted || path::is_cut_to(&text, wanted))
        })
    };
    let picked = occurrences(&hop.field, message).filter(is_picked);
    picked.filter_map(|inner| last(definitions, deeper, inner, within)).last()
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
    text::lossless(payload)
}
