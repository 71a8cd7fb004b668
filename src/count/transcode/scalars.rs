//! Converting a literal to the value of a scalar or enum field.

use std::borrow::Cow;

use base64::Engine;
use base64::alphabet::{STANDARD, URL_SAFE};
use base64::engine::{DecodePaddingMode, GeneralPurpose, GeneralPurposeConfig};

use super::tokens::{Literal, ParseError, Parsed};
use super::vocabulary::NamedField;
use crate::base::wire::zigzag;
use crate::input::syntax::Syntax;
use crate::schema::Scalar;

const ANY_PADDING: GeneralPurposeConfig = GeneralPurposeConfig::new()
    .with_decode_padding_mode(DecodePaddingMode::Indifferent)
    .with_decode_allow_trailing_bits(true);
static BASE64: [GeneralPurpose; 2] =
    [GeneralPurpose::new(&STANDARD, ANY_PADDING), GeneralPurpose::new(&URL_SAFE, ANY_PADDING)];

/// The payload of a string or bytes `field`.
pub fn payload<'t>(
    field: &NamedField,
    value: Literal<'t>,
    syntax: Syntax,
) -> Parsed<Cow<'t, [u8]>> {
    let Literal { text, is_quoted } = value;
    if !is_quoted {
        return Err(ParseError::WrongValue("is no string"));
    }
    if syntax == Syntax::Text {
        return Ok(text);
    }
    if field.scalar == Scalar::String {
        if !text.is_ascii() && str::from_utf8(&text).is_err() {
            return Err(ParseError::WrongValue("is not UTF-8"));
        }
        return Ok(text);
    }
    // OTLP's JSON has ids in hex. An id that is not hex of the right length is tried as base64.
    if let Some(length) = field.id_bytes {
        let mut id = vec![0; length];
        if hex::decode_to_slice(&text, &mut id).is_ok() {
            return Ok(id.into());
        }
    }
    let decoded = BASE64.iter().find_map(|engine| engine.decode(&text).ok());
    decoded.map(Cow::Owned).ok_or(ParseError::WrongValue("is not base64"))
}

/// The bits of a number, a bool or an enum, as `field` holds them.
pub fn bits(field: &NamedField, value: &Literal, syntax: Syntax) -> Parsed<u64> {
    const NO_NUMBER: ParseError = ParseError::WrongValue("is no number that the field can hold");
    let text = &*value.text;
    if value.is_quoted && syntax == Syntax::Text {
        return Err(ParseError::WrongValue("must not be in quotes"));
    }
    match field.scalar {
        Scalar::Bool => match (text, syntax) {
            (b"true", _) | (b"True" | b"t", Syntax::Text) => Ok(1),
            (b"false", _) | (b"False" | b"f", Syntax::Text) => Ok(0),
            (_, Syntax::Text) => integer_bits(Scalar::Bool, text, syntax).ok_or(NO_NUMBER),
            (_, Syntax::Json) => Err(ParseError::WrongValue("is neither true nor false")),
        },
        Scalar::Float | Scalar::Double => float_bits(field.scalar, text, syntax).ok_or(NO_NUMBER),
        Scalar::Enum if !matches!(text.first(), Some(b'0'..=b'9' | b'-')) => {
            let is_name = value.is_quoted || syntax == Syntax::Text;
            match field.enum_values.get(text) {
                Some(&number) => Ok(i64::from(number) as u64),
                None if field.takes_null && text == b"null" => Ok(0),
                None if is_name => Err(ParseError::UnknownValue),
                None => Err(NO_NUMBER),
            }
        }
        scalar => integer_bits(scalar, text, syntax).ok_or(NO_NUMBER),
    }
}

fn integer_bits(scalar: Scalar, text: &[u8], syntax: Syntax) -> Option<u64> {
    let number = integer(str::from_utf8(text).ok()?, syntax)?;
    match scalar {
        Scalar::Bool => bool::try_from(number).ok().map(u64::from),
        Scalar::Uint32 | Scalar::Fixed32 => u32::try_from(number).ok().map(u64::from),
        Scalar::Uint64 | Scalar::Fixed64 => u64::try_from(number).ok(),
        Scalar::Int64 | Scalar::Sfixed64 => Some(i64::try_from(number).ok()? as u64),
        Scalar::Sint32 => Some(zigzag(i32::try_from(number).ok()?.into())),
        Scalar::Sint64 => Some(zigzag(i64::try_from(number).ok()?)),
        _ => Some(i64::from(i32::try_from(number).ok()?) as u64),
    }
}

fn integer(text: &str, syntax: Syntax) -> Option<i128> {
    let digits = text.strip_prefix('-').unwrap_or(text);
    let magnitude = match (digits.as_bytes(), syntax) {
        ([b'0', b'x' | b'X', ..], Syntax::Text) => u64::from_str_radix(&digits[2..], 16).ok()?,
        ([b'0', ..], Syntax::Text) => u64::from_str_radix(digits, 8).ok()?,
        (_, Syntax::Text) => digits.parse().ok()?,
        (_, Syntax::Json) => digits.parse().ok().or_else(|| whole_number(digits))?,
    };
    let magnitude = i128::from(magnitude);
    Some(if digits.len() < text.len() { -magnitude } else { magnitude })
}

/// JSON may write an integer as `1e3` or `1000.0`.
fn whole_number(digits: &str) -> Option<u64> {
    let number: f64 = digits.parse().ok()?;
    if number.fract() != 0.0 {
        return None;
    }
    u64::try_from(number as i128).ok()
}

fn float_bits(scalar: Scalar, text: &[u8], syntax: Syntax) -> Option<u64> {
    let text = str::from_utf8(text).ok()?;
    let mut parsed = text.parse::<f64>().ok();
    if parsed.is_none() && syntax == Syntax::Text {
        parsed = text.strip_suffix(['f', 'F'])?.parse().ok();
    }
    let number = parsed?;
    let (bits, is_infinite) = if scalar == Scalar::Float {
        let narrow = number as f32;
        (narrow.to_bits().into(), narrow.is_infinite())
    } else {
        (number.to_bits(), number.is_infinite())
    };
    // Text format rounds a number that is too large to infinity, and JSON does not.
    if is_infinite && syntax == Syntax::Json && !text.ends_with("Infinity") {
        return None;
    }
    Some(bits)
}
