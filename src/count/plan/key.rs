//! Finding the value that a message is split by.

use std::borrow::Cow;
use std::sync::Arc;

use super::key_default::declared_payload;
use super::key_text::{element_type, show, show_bytes, show_run, show_unknown};
use crate::base::error::{Error, Result};
use crate::base::path::{self, Label};
use crate::base::text;
use crate::base::wire::{self, Tag};
use crate::count::dialect::KindRule;
use crate::schema::{self, Definitions, Field, Kind, MessageId, Role, Scalar};

/// The names of the fields that usually name a message. `picking_field` tries the last first.
pub const NAMING_FIELDS: [&str; 2] = ["name", "key"];
/// The number of the value in a map's entry.
const MAP_VALUE: u32 = 2;

/// The string field among `fields` that is most likely to name their message. The [`NAMING_FIELDS`]
/// are preferred to other names, and then the lowest field number wins.
pub fn likely_name<'f>(fields: impl Iterator<Item = &'f Arc<Field>>) -> Option<&'f Arc<Field>> {
    let texts = fields.filter(|field| field.kind == Kind::Scalar(Scalar::String));
    texts.min_by_key(|field| (!NAMING_FIELDS.contains(&&*field.name), field.number))
}

/// The path of fields from a message down to its key.
#[derive(Debug, Clone)]
pub struct KeyPath {
    hops: Vec<Hop>,
    pub leaf: Leaf,
    /// The payload that the key has where it is absent, if its schema declares one.
    default: Option<Vec<u8>>,
}

/// What is read, at the end of a key's path, as its value.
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

/// A message field on the way to a key.
#[derive(Debug, Clone)]
struct Hop {
    field: Arc<Field>,
    /// The filter of a bracket, as in `attributes["http.url"]`: a field of the nested message, and
    /// the value that it must have. Only the occurrences that pass count.
    pick: Option<(Arc<Field>, Arc<str>)>,
}

/// Looks up a message's tracked key: `None` if the tracker has no value for it, `Some(None)` if it
/// is unset.
pub type TrackedKey<'t, 'a> = &'t dyn Fn(&[u8]) -> Option<Option<&'a [u8]>>;

impl KeyPath {
    pub fn direct(leaf: Leaf) -> Self {
        Self { hops: Vec::new(), leaf, default: None }
    }

    /// The key that `labels` lead to in a message of the type `from`. A bracket picks an element by
    /// its key or name, as in `attributes["http.url"]`. A path that ends at a map means its value.
    pub fn resolve(definitions: &Definitions, from: MessageId, labels: &[Label]) -> Result<Self> {
        let mut message = from;
        let mut hops = Vec::<Hop>::new();
        for (index, label) in labels.iter().enumerate() {
            let is_last = index + 1 == labels.len();
            let name = match label {
                Label::Field(name) => name,
                Label::Value(value) => {
                    let Some(hop) = hops.last_mut().filter(|hop| hop.pick.is_none()) else {
                        return Err(Error::usage("a bracket must follow a message field"));
                    };
                    hop.pick = Some((picking_field(definitions, message)?, value.clone()));
                    continue;
                }
            };
            let mut members = definitions[message].fields.clone();
            members.retain(|field| field.oneof.as_ref() == Some(name));
            if !members.is_empty() {
                if !is_last {
                    let problem =
                        format!("{name} is a oneof; name one of its members in its place");
                    return Err(Error::usage(problem));
                }
                return Ok(Self { hops, leaf: Leaf::Oneof(name.clone(), members), default: None });
            }
            let field = definitions.find_field(message, name)?.clone();
            match field.kind {
                Kind::Message(inner) => message = inner,
                Kind::Undefined { ref name, .. } => {
                    return Err(Error::usage(format!("the type {name} is not defined")));
                }
                _ if is_last => {
                    let default = declared_payload(definitions, &field);
                    return Ok(Self { hops, leaf: Leaf::Scalar(field), default });
                }
                _ => return Err(Error::usage(format!("{name} is not a message"))),
            }
            hops.push(Hop { field, pick: None });
        }
        let ended_at = &definitions[message];
        match ended_at.field(MAP_VALUE).filter(|value| value.message().is_none()) {
            Some(value) if ended_at.role == Role::MapEntry => {
                Ok(Self { hops, leaf: Leaf::Scalar(value.clone()), default: None })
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

    /// The repeated fields on the way of which no bracket picks one element.
    pub fn lists_on_the_way(&self) -> impl Iterator<Item = &Arc<Field>> {
        let lists = self.hops.iter().filter(|hop| hop.field.repeated && hop.pick.is_none());
        lists.map(|hop| &hop.field)
    }

    /// The numbers of the message fields that lead to the key, or `None` if the path has a bracket.
    pub fn numbers_on_the_way(&self) -> Option<Vec<u32>> {
        if self.hops.iter().any(|hop| hop.pick.is_some()) {
            return None;
        }
        Some(self.hops.iter().map(|hop| hop.field.number).collect())
    }

    /// For a `Leaf::Kind`: the numbers of the fields whose payload gives the name of the kind, such
    /// as ftrace's `generic`. It is empty for any other leaf.
    pub fn kind_naming_numbers(&self) -> impl Iterator<Item = u32> {
        let named = if let Leaf::Kind(rule, _) = self.leaf { rule.named_within } else { &[] };
        named.iter().map(|&(number, _)| number)
    }

    /// The raw bytes of the key in `message`. The last occurrence wins, except that the values of a
    /// repeated field are joined. An absent key has its default, if its parent message is present.
    #[inline]
    pub fn find<'a>(
        &'a self,
        definitions: &Definitions,
        message: &'a [u8],
        tracked: TrackedKey<'_, 'a>,
    ) -> Option<Cow<'a, [u8]>> {
        let within = |parent| match tracked(parent) {
            Some(value) => value.map(Cow::from),
            None => self.leaf.find(parent),
        };
        let absent = || self.default.as_deref().or_else(|| zero_of(self.field()?)).map(Cow::from);
        last_along(definitions, &self.hops, message, &within)
            .or_else(|| last_along(definitions, &self.hops, message, &|_| absent()))
    }

    /// The text of what [`Self::find`] has found.
    pub fn show<'a>(&self, definitions: &'a Definitions, raw: &'a [u8]) -> Option<Cow<'a, str>> {
        match &self.leaf {
            Leaf::Scalar(field) if field.repeated && !is_text(field) => {
                show_run(definitions, field, raw).map(Cow::from)
            }
            Leaf::Scalar(field) => show(definitions, field, raw),
            Leaf::Oneof(..) | Leaf::Kind(..) | Leaf::Tracked => {
                Some(text::escape_invalid_utf8(raw))
            }
            Leaf::Number(_) => show_unknown(raw),
        }
    }
}

impl Leaf {
    #[inline]
    fn find<'a>(&'a self, parent: &'a [u8]) -> Option<Cow<'a, [u8]>> {
        match self {
            Self::Scalar(field) if field.repeated => joined(field, parent),
            Self::Scalar(field) => occurrences(field, parent).last().map(Cow::from),
            Self::Oneof(_, members) => {
                last_member(members, parent).map(|name| name.as_bytes().into())
            }
            Self::Kind(rule, known) => kind_of(rule, known, parent),
            Self::Number(number) => last_with_number(*number, parent).map(Cow::from),
            Self::Tracked => None,
        }
    }
}

/// The name of the last of a oneof's `members` that `message` has.
#[inline]
fn last_member<'m>(members: &'m [Arc<Field>], message: &[u8]) -> Option<&'m str> {
    let mut last = None;
    for wire::Field { tag, .. } in wire::fields(message).quickly() {
        if let Ok(index) = members.binary_search_by_key(&tag.number(), |member| member.number)
            && members[index].accepts(tag.wire_type())
        {
            last = Some(&*members[index].name);
        }
    }
    last
}

/// The last field of `message` that has this `number`. The result includes the tag, since only the
/// wire type says how to read the value.
fn last_with_number(number: u32, message: &[u8]) -> Option<&[u8]> {
    let mut last = None;
    let mut at = 0;
    for field in wire::fields(message) {
        if field.tag.number() == number && !field.tag.starts_group() {
            last = Some(&message[at..at + field.bytes]);
        }
        at += field.bytes;
    }
    last
}

/// The kind of data that `message` holds, as [`KindRule`] describes it.
#[inline]
fn kind_of<'a>(
    rule: &KindRule,
    known: &'a [Arc<Field>],
    message: &'a [u8],
) -> Option<Cow<'a, [u8]>> {
    let mut last_known = None;
    let mut last_unknown = None;
    for field in wire::fields(message).quickly() {
        let number = field.tag.number();
        let may_be_message = field.tag.wire_type() == wire::LENGTH || field.tag.starts_group();
        if !may_be_message || rule.common.contains(&number) {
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
    let named_within = rule.named_within.iter().find(|&&(number, _)| number == field.number);
    let name = named_within.and_then(|&(_, number)| {
        wire::fields(payload).filter(|inner| inner.tag == Tag::new(number, wire::LENGTH)).last()
    });
    Some(name.map_or(field.name.as_bytes(), |name| name.payload).into())
}

fn is_text(field: &Field) -> bool {
    matches!(field.kind, Kind::Scalar(Scalar::String | Scalar::Bytes))
}

/// The encoded zero that an absent `field` stands for. It is `None` for a repeated field, and for
/// one with explicit presence, such as an `optional` one.
fn zero_of(field: &Field) -> Option<&'static [u8]> {
    if field.has_presence || field.repeated {
        return None;
    }
    match element_type(field)? {
        wire::LENGTH => Some(&[]),
        wire::FIXED32 => Some(&[0; 4]),
        wire::FIXED64 => Some(&[0; 8]),
        _ => Some(&[0]),
    }
}

/// All the values of a repeated field: texts joined with commas, or numbers as one packed run.
fn joined<'a>(field: &Field, parent: &'a [u8]) -> Option<Cow<'a, [u8]>> {
    let values = occurrences(field, parent).map(|payload| match field.kind {
        Kind::Scalar(Scalar::Bytes) => {
            show_bytes(Scalar::Bytes, payload).into_owned().into_bytes().into()
        }
        _ => Cow::from(payload),
    });
    values.reduce(|mut all, next| {
        if is_text(field) {
            all.to_mut().push(b',');
        }
        all.to_mut().extend_from_slice(&next);
        all
    })
}

/// The field by whose value a bracket picks among messages of this type: `key`, or else `name`.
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

/// Follows `hops` down from `message`, and applies `within` to each message at their end. The last
/// result wins, as the last occurrence of a field does in protobuf.
#[inline]
fn last_along<'a, T>(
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
            text.is_some_and(|text| *text == **wanted || path::shortens_to(&text, wanted))
        })
    };
    let picked = occurrences(&hop.field, message).filter(is_picked);
    picked.filter_map(|inner| last_along(definitions, deeper, inner, within)).last()
}
