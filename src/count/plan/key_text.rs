//! The text that the value of a key is shown as.

use std::borrow::Cow;
use std::str::FromStr;

use crate::base::{text, wire};
use crate::schema::{self, Definitions, Field, Kind, Scalar};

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
        _ => {
            // A byte under 0x80 ends a varint.
            let last_varint = payload.split_inclusive(|&byte| byte < 0x80).next_back()?;
            wire::varint(last_varint).ok()?.0
        }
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

/// Whether [`show`] gives `text` for some value of `field`. It is true if the type is unknown.
pub fn can_be_shown_as(definitions: &Definitions, field: &Field, text: &str) -> bool {
    let scalar = match field.kind {
        Kind::Scalar(scalar) => scalar,
        Kind::Enum(id) => {
            let named = definitions.enum_values(id).find(|&(_, name)| name == text);
            let number = named.map(|(number, _)| number).or(text.parse().ok());
            // A value is shown by its first name if it has aliases, and as a number if it has none.
            return match number.and_then(|number| definitions.enum_value_name(id, number)) {
                Some(name) => name == text,
                None => is_written_as::<i32>(text),
            };
        }
        Kind::Message(_) | Kind::Undefined { .. } => return true,
    };
    match scalar {
        Scalar::String | Scalar::Bytes => true,
        Scalar::Bool => is_written_as::<bool>(text),
        Scalar::Float => is_written_as::<f32>(text),
        Scalar::Double => is_written_as::<f64>(text),
        Scalar::Int32 | Scalar::Sint32 | Scalar::Sfixed32 => is_written_as::<i32>(text),
        Scalar::Int64 | Scalar::Sint64 | Scalar::Sfixed64 => is_written_as::<i64>(text),
        Scalar::Uint32 | Scalar::Fixed32 => is_written_as::<u32>(text),
        _ => is_written_as::<u64>(text),
    }
}

/// Whether `text` is exactly how Rust prints some `T`. It is false for `1.0` and for `01`.
fn is_written_as<T: FromStr + ToString>(text: &str) -> bool {
    text.parse::<T>().is_ok_and(|value| value.to_string() == text)
}

/// Shows text as it is, stray bytes in it as `\xNN`, and binary data as hex.
pub fn show_bytes(scalar: Scalar, payload: &[u8]) -> Cow<'_, str> {
    if scalar == Scalar::Bytes && !text::is_plain(payload) {
        return hex::encode(payload).into();
    }
    text::escape_invalid_utf8(payload)
}

/// The text of the value of a field that no schema describes. `encoded` holds its tag too.
pub fn show_unknown(encoded: &[u8]) -> Option<Cow<'_, str>> {
    let field = wire::field(encoded).ok()?;
    let number = match field.tag.wire_type() {
        wire::LENGTH => return Some(show_bytes(Scalar::Bytes, field.payload)),
        wire::VARINT => field.varint().unwrap_or(0),
        _ => field.payload.iter().rev().fold(0, |sum, &byte| sum << 8 | u64::from(byte)),
    };
    Some(number.to_string().into())
}

/// The text of a packed `run` of numbers, with commas between them.
pub fn show_run(definitions: &Definitions, field: &Field, run: &[u8]) -> Option<String> {
    let elements: Vec<_> = match element_type(field)? {
        wire::FIXED32 => run.chunks(4).collect(),
        wire::FIXED64 => run.chunks(8).collect(),
        _ => run.split_inclusive(|&byte| byte < 0x80).collect(),
    };
    let texts =
        Vec::from_iter(elements.into_iter().filter_map(|one| show(definitions, field, one)));
    if texts.is_empty() {
        return None;
    }
    Some(texts.join(","))
}

/// The wire type of one value of `field`, unless that is a message.
pub fn element_type(field: &Field) -> Option<u32> {
    match field.kind {
        Kind::Scalar(scalar) => Some(schema::scalar_wire_type(scalar)),
        Kind::Enum(_) => Some(wire::VARINT),
        Kind::Message(_) | Kind::Undefined { .. } => None,
    }
}
