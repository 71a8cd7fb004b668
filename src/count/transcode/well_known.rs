//! The well-known types that have a form of their own: several in JSON, and `Any` in text format too.

use prost_types::{Duration, Timestamp};

use super::message::MessageReader;
use super::tokens::{Parsed, Stop};
use super::vocabulary::{Form, NamedField, NamedType};
use crate::input::syntax::TYPE_KEY;

const EMPTY: &str = "google.protobuf.Empty";

/// A user's file may define a well-known type in any way.
fn field_of(of_type: &NamedType, number: u32) -> Parsed<&NamedField> {
    of_type.numbered(number).ok_or(Stop::Misfit("has a well-known type that lacks a field"))
}

impl<'v> MessageReader<'_, '_, 'v> {
    /// Reads JSON as the fields of the open message.
    pub(super) fn well_known(&mut self, of_type: &'v NamedType) -> Parsed<()> {
        let first = self.tokens.peek();
        match of_type.form {
            Form::Any => self.any_of_json(of_type),
            Form::Struct => self.map(field_of(of_type, 1)?),
            Form::ListValue => self.list(field_of(of_type, 1)?),
            Form::Value => {
                let number = match first {
                    Some(b'n') => 1,
                    Some(b'"') => 3,
                    Some(b't' | b'f') => 4,
                    Some(b'{') => 5,
                    Some(b'[') => 6,
                    _ => 2,
                };
                self.value(field_of(of_type, number)?)
            }
            Form::Plain => self.plain_content(of_type),
            // A writer that knows nothing of protobuf gives the others as their fields.
            _ if first == Some(b'{') => self.plain_content(of_type),
            Form::Wrapper => self.value(field_of(of_type, 1)?),
            Form::FieldMask => self.field_mask(field_of(of_type, 1)?),
            Form::Timestamp => {
                let parsed = self.string()?.parse::<Timestamp>();
                let time = parsed.map_err(|_| Stop::Misfit("is no timestamp"))?;
                self.time(of_type, time.seconds, time.nanos)
            }
            Form::Duration => {
                let parsed = self.string()?.parse::<Duration>();
                let time = parsed.map_err(|_| Stop::Misfit("is no duration"))?;
                self.time(of_type, time.seconds, time.nanos)
            }
        }
    }

    fn string(&mut self) -> Parsed<String> {
        let literal = self.tokens.literal()?;
        if !literal.is_quoted || !literal.text.is_ascii() {
            return Err(Stop::Misfit("is no string in ASCII"));
        }
        Ok(String::from_utf8_lossy(&literal.text).into())
    }

    fn time(&mut self, of_type: &'v NamedType, seconds: i64, nanos: i32) -> Parsed<()> {
        self.encoder.number(field_of(of_type, 1)?, seconds as u64);
        self.encoder.number(field_of(of_type, 2)?, i64::from(nanos) as u64);
        Ok(())
    }

    fn field_mask(&mut self, paths: &'v NamedField) -> Parsed<()> {
        for camel_case in self.string()?.split_terminator(',') {
            let mut path = Vec::new();
            for letter in camel_case.bytes() {
                if letter.is_ascii_uppercase() {
                    path.push(b'_');
                }
                path.push(letter.to_ascii_lowercase());
            }
            self.encoder.bytes(paths, &path);
        }
        Ok(())
    }

    /// An `Any` without `@type` is read by its own two fields, and so keeps its bytes.
    fn any_of_json(&mut self, any: &'v NamedType) -> Parsed<()> {
        let start = self.tokens;
        let closing = self.tokens.open_message()?;
        let mut url = None;
        while url.is_none()
            && let Some(name) = self.tokens.next_name(closing)?
        {
            if *name == *TYPE_KEY.as_bytes() {
                url = Some(self.string()?);
            } else {
                self.tokens.skip_value()?;
            }
        }
        self.tokens = start;
        let Some(url) = url else { return self.plain_content(any) };
        self.encoder.bytes(field_of(any, 1)?, url.as_bytes());
        let Some(inner) = self.encoder.vocabulary.of_url(url.as_bytes()) else {
            // The URL has been written, so its text is not lost.
            let kept_bytes = (TYPE_KEY.len() + url.len()) as u64;
            return self.skip_unknown(url.as_bytes(), start.content_bytes() + kept_bytes);
        };
        self.open(field_of(any, 2)?, inner)?;
        let is_empty = self.encoder.vocabulary.definitions.name_of(inner.id) == EMPTY;
        if inner.form == Form::Plain && !is_empty {
            self.plain_content(inner)?;
        } else {
            self.value_of_any(inner)?;
        }
        self.encoder.close();
        Ok(())
    }

    /// An `Any` has a well-known type under the name `value`.
    fn value_of_any(&mut self, inner: &'v NamedType) -> Parsed<()> {
        let closing = self.tokens.open_message()?;
        loop {
            let start = self.tokens.content_bytes();
            let Some(name) = self.tokens.next_name(closing)? else { return Ok(()) };
            if *name == *b"value" {
                self.content(inner)?;
            } else if *name == *TYPE_KEY.as_bytes() {
                self.tokens.skip_value()?;
            } else {
                self.skip_unknown(&name, start)?;
            }
        }
    }

    /// Reads the message after `[url]`, which began after `start` bytes of content.
    pub(super) fn any_of_text(&mut self, any: &'v NamedType, url: &[u8], start: u64) -> Parsed<()> {
        let (Some(url_field), Some(value_field)) = (any.numbered(1), any.numbered(2)) else {
            return self.skip_unknown(url, start);
        };
        self.or_skip(value_field, start, |this| {
            if this.encoder.is_taken(&url_field.declared) {
                return Err(Stop::Misfit("is a second one, where only one can stand"));
            }
            this.encoder.bytes(url_field, url);
            let Some(inner) = this.encoder.vocabulary.of_url(url) else {
                return this.skip_unknown(url, this.tokens.content_bytes());
            };
            this.open(value_field, inner)?;
            this.content(inner)?;
            this.encoder.close();
            Ok(())
        })
    }
}
