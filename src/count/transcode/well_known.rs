//! The well-known types that JSON writes as one string: `Timestamp`, `Duration` and `FieldMask`.

use prost_types::{Duration, Timestamp};

use super::encode::Encoder;
use super::tokens::{ParseError, Parsed, Tokens};
use super::vocabulary::{Form, NamedField, NamedType};

/// A field of a well-known type. It may be missing, since a user's file may redefine the type.
pub fn field_of(of_type: &NamedType, number: u32) -> Parsed<&NamedField> {
    of_type
        .numbered(number)
        .ok_or(ParseError::WrongValue("has a well-known type that lacks a field"))
}

pub fn ascii_string(tokens: &mut Tokens) -> Parsed<String> {
    let literal = tokens.literal()?;
    if !literal.is_quoted || !literal.text.is_ascii() {
        return Err(ParseError::WrongValue("is no string in ASCII"));
    }
    Ok(String::from_utf8_lossy(&literal.text).into())
}

/// Writes the fields of the `Timestamp` or the `Duration` that `text` stands for.
pub fn write_time<'v>(text: &str, of_type: &'v NamedType, encoder: &mut Encoder<'v>) -> Parsed<()> {
    let (seconds, nanos) = if of_type.form == Form::Timestamp {
        let time: Timestamp =
            text.parse().map_err(|_| ParseError::WrongValue("is no timestamp"))?;
        (time.seconds, time.nanos)
    } else {
        let time: Duration = text.parse().map_err(|_| ParseError::WrongValue("is no duration"))?;
        (time.seconds, time.nanos)
    };
    encoder.number(field_of(of_type, 1)?, seconds as u64);
    encoder.number(field_of(of_type, 2)?, i64::from(nanos) as u64);
    Ok(())
}

/// Writes the `paths` of a `FieldMask`, which `text` has in camel case with commas between them.
pub fn write_field_mask<'v>(text: &str, paths: &'v NamedField, encoder: &mut Encoder<'v>) {
    for camel_case in text.split_terminator(',') {
        let mut path = Vec::new();
        for letter in camel_case.bytes() {
            if letter.is_ascii_uppercase() {
                path.push(b'_');
            }
            path.push(letter.to_ascii_lowercase());
        }
        encoder.bytes(paths, &path);
    }
}
