//! The default that a schema declares for a key, as the bytes that a writer would have written.

use crate::base::wire;
use crate::input::escapes::unescape;
use crate::input::syntax::Syntax;
use crate::schema::{self, Definitions, Field, Kind, Scalar};

/// The payload of the default of `field`, if it declares one that its type can hold.
pub fn declared_payload(definitions: &Definitions, field: &Field) -> Option<Vec<u8>> {
    let text = field.default.as_deref()?;
    if field.repeated {
        return None;
    }
    match field.kind {
        Kind::Scalar(Scalar::String) => Some(text.into()),
        Kind::Scalar(Scalar::Bytes) => unescape(text.as_bytes(), Syntax::Text),
        Kind::Scalar(Scalar::Float) => Some(text.parse::<f32>().ok()?.to_le_bytes().into()),
        Kind::Scalar(Scalar::Double) => Some(text.parse::<f64>().ok()?.to_le_bytes().into()),
        Kind::Scalar(Scalar::Bool) => Some(vec![text.parse::<bool>().ok()?.into()]),
        Kind::Scalar(scalar) => Some(integer_payload(scalar, integer(text)?)),
        Kind::Enum(id) => {
            let (number, _) = definitions.enum_values(id).find(|&(_, name)| name == text)?;
            Some(integer_payload(Scalar::Enum, number.into()))
        }
        Kind::Message(_) | Kind::Undefined { .. } => None,
    }
}

/// Parses a decimal, hex or octal integer. A value above `i64::MAX` wraps, so its bits are kept.
fn integer(text: &str) -> Option<i64> {
    let digits = text.trim_start_matches('-').to_ascii_lowercase();
    let magnitude = match digits.strip_prefix("0x") {
        Some(hex) => u64::from_str_radix(hex, 16),
        None if digits.starts_with('0') => u64::from_str_radix(&digits, 8),
        None => digits.parse(),
    };
    let magnitude = magnitude.ok()?.cast_signed();
    Some(if text.starts_with('-') { magnitude.wrapping_neg() } else { magnitude })
}

fn integer_payload(scalar: Scalar, value: i64) -> Vec<u8> {
    let bits = match scalar {
        Scalar::Sint32 | Scalar::Sint64 => wire::zigzag(value),
        _ => value.cast_unsigned(),
    };
    let mut payload = Vec::new();
    match schema::scalar_wire_type(scalar) {
        wire::FIXED32 => payload.extend((bits as u32).to_le_bytes()),
        wire::FIXED64 => payload.extend(bits.to_le_bytes()),
        _ => wire::put_varint(bits, &mut payload),
    }
    payload
}
