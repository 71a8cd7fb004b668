//! Reading one root message into the encoder. What does not fit the schema is skipped, and noted.

use super::encode::Encoder;
use super::scalars;
use super::tokens::{Closing, Literal, ParseError, Parsed, TOO_DEEP, Tokens};
use super::vocabulary::{Form, NamedField, NamedType};
use super::well_known::{ascii_string, field_of, write_field_mask, write_time};
use crate::input::Omissions;
use crate::input::syntax::TYPE_KEY;
use crate::schema::{Scalar, short_name};

/// The tokenizer's limit on nested brackets does not bound this: one bracket of a `Struct` opens
/// three messages, and a type such as `Int32Value` opens one without a bracket.
const MAX_OPEN_MESSAGES: usize = 400;
// The fields of an `Any`.
const ANY_URL: u32 = 1;
const ANY_VALUE: u32 = 2;
const SECOND_VALUE: ParseError =
    ParseError::WrongValue("is a second one, where only one can stand");
const SECOND_MESSAGE: ParseError = ParseError::WrongValue(
    "is a second one; if another message begins there, put the byte 0x1e before it",
);

pub struct MessageReader<'r, 't, 'v> {
    pub tokens: Tokens<'t>,
    pub encoder: &'r mut Encoder<'v>,
    /// What was passed over. The offsets in it count from the start of the message.
    pub omissions: Omissions,
    /// The offset at which the last complete field or value ends.
    pub read_until: usize,
}

impl<'r, 't, 'v> MessageReader<'r, 't, 'v> {
    pub fn new(tokens: Tokens<'t>, encoder: &'r mut Encoder<'v>) -> Self {
        encoder.out.clear();
        Self { tokens, encoder, omissions: Omissions::default(), read_until: 0 }
    }

    /// Reads the root message. The encoder has a valid message afterwards, even after an error.
    pub fn root(&mut self, of_type: &'v NamedType) -> Parsed<()> {
        self.encoder.open(None, of_type);
        let outcome = if self.tokens.is_json() {
            self.content(of_type)
        } else {
            self.fields(of_type, Closing::EndOfRecord)
        };
        while self.encoder.depth() > 0 {
            self.encoder.close();
        }
        outcome
    }

    /// Reads a value as the fields of the open message. In JSON, a well-known type has a form of
    /// its own, and most of those stand for the type's field 1.
    fn content(&mut self, of_type: &'v NamedType) -> Parsed<()> {
        let form = if self.tokens.is_json() { of_type.form } else { Form::Plain };
        match form {
            Form::Plain => self.plain_content(of_type),
            Form::Any => self.any_of_json(of_type),
            Form::Struct => self.map(field_of(of_type, 1)?),
            Form::ListValue => self.list(field_of(of_type, 1)?),
            // Fields 1 to 6 of a `Value` are null, number, string, bool, object and list.
            Form::Value => {
                let number = match self.tokens.peek() {
                    Some(b'n') => 1,
                    Some(b'"') => 3,
                    Some(b't' | b'f') => 4,
                    Some(b'{') => 5,
                    Some(b'[') => 6,
                    _ => 2,
                };
                self.value(field_of(of_type, number)?)
            }
            // A generic JSON writer may give the remaining types as plain objects of their fields.
            _ if self.tokens.peek() == Some(b'{') => self.plain_content(of_type),
            Form::Wrapper => self.value(field_of(of_type, 1)?),
            Form::FieldMask => {
                let paths = field_of(of_type, 1)?;
                write_field_mask(&ascii_string(&mut self.tokens)?, paths, self.encoder);
                Ok(())
            }
            Form::Timestamp | Form::Duration => {
                write_time(&ascii_string(&mut self.tokens)?, of_type, self.encoder)
            }
        }
    }

    fn plain_content(&mut self, of_type: &'v NamedType) -> Parsed<()> {
        let closing = self.tokens.open_message()?;
        self.fields(of_type, closing)
    }

    fn fields(&mut self, of_type: &'v NamedType, closing: Closing) -> Parsed<()> {
        loop {
            self.read_until = self.tokens.offset;
            let start = self.tokens.content_bytes();
            let Some(name) = self.tokens.next_name(closing)? else { return Ok(()) };
            match of_type.field(&name) {
                Some(field) => self.or_skip(field, start, |this| this.field(field))?,
                None => self.other_name(of_type, &name, start)?,
            }
        }
    }

    /// Handles a `name` that is not a field: an `@type`, the `[url]` of an `Any`, a reserved name
    /// or an unknown one. Here and below, `start` is what `Tokens::content_bytes` was before the
    /// name or value, so that the skipped bytes can be counted.
    fn other_name(&mut self, of_type: &'v NamedType, name: &[u8], start: u64) -> Parsed<()> {
        let vocabulary = self.encoder.vocabulary;
        let message = &vocabulary.definitions[of_type.id];
        if self.tokens.is_json() {
            let mut ahead = self.tokens;
            if name == TYPE_KEY.as_bytes()
                && let Ok(url) = ahead.literal()
                && vocabulary.of_url(&url.text).is_some_and(|named| named.id == of_type.id)
            {
                return self.tokens.skip_value();
            }
        } else if of_type.form == Form::Any
            && let [b'[', url @ .., b']'] = name
        {
            return self.any_of_text(of_type, url, start);
        } else if message.reserved_names.iter().any(|reserved| reserved.as_bytes() == name) {
            return self.tokens.skip_value();
        }
        let name = format!("{}.{}", short_name(&message.full_name), String::from_utf8_lossy(name));
        self.skip_unknown(name.as_bytes(), start)
    }

    /// Passes over a value, because the schema lacks `name`.
    fn skip_unknown(&mut self, name: &[u8], start: u64) -> Parsed<()> {
        self.tokens.skip_value()?;
        let bytes = self.tokens.content_bytes() - start;
        self.omissions.unknown_names.add(&String::from_utf8_lossy(name), bytes);
        Ok(())
    }

    /// Calls `read` for a value of `field`. If the value does not fit the field, this undoes what
    /// `read` wrote and skips the value. A syntax error is passed on.
    #[inline]
    fn or_skip(
        &mut self,
        field: &NamedField,
        start: u64,
        read: impl FnOnce(&mut Self) -> Parsed<()>,
    ) -> Parsed<()> {
        let tokens = self.tokens;
        let mark = self.encoder.mark();
        match read(self) {
            outcome @ (Ok(()) | Err(ParseError::Syntax(_))) => outcome,
            Err(stop) => {
                self.tokens = tokens;
                self.encoder.go_back_to(mark);
                self.skip_misfit(field, start, stop)
            }
        }
    }

    /// Passes over a value that `field` cannot hold, as damage. A name that an enum lacks counts as
    /// an unknown name instead.
    #[cold]
    fn skip_misfit(&mut self, field: &NamedField, start: u64, stop: ParseError) -> Parsed<()> {
        let ParseError::WrongValue(cause) = stop else {
            let mut ahead = self.tokens;
            return self.skip_unknown(&ahead.literal()?.text, start);
        };
        // Skip white space, so that the offset is that of the value.
        self.tokens.peek();
        let offset = self.tokens.offset;
        self.tokens.skip_value()?;
        let bytes = self.tokens.content_bytes() - start;
        self.omissions.add_damage(offset, bytes, || {
            let path = Vec::from_iter(self.encoder.path().chain([&*field.declared.name]));
            format!("the value of {} {cause}", path.join("."))
        });
        Ok(())
    }

    fn field(&mut self, field: &'v NamedField) -> Parsed<()> {
        let is_repeated = field.declared.repeated;
        if self.tokens.is_at_null() && (is_repeated || !field.takes_null) {
            self.tokens.skip_value()
        } else if field.is_map && self.tokens.is_json() {
            self.map(field)
        } else if is_repeated && (self.tokens.is_json() || self.tokens.peek() == Some(b'[')) {
            self.list(field)
        } else if !is_repeated && self.encoder.is_taken(&field.declared) {
            let is_root_of_text = self.encoder.depth() == 1 && !self.tokens.is_json();
            Err(if is_root_of_text { SECOND_MESSAGE } else { SECOND_VALUE })
        } else {
            self.value(field)
        }
    }

    fn list(&mut self, field: &'v NamedField) -> Parsed<()> {
        self.tokens.open_list()?;
        loop {
            self.read_until = self.tokens.offset;
            let start = self.tokens.content_bytes();
            if !self.tokens.has_element()? {
                return Ok(());
            }
            self.or_skip(field, start, |this| this.value(field))?;
        }
    }

    /// JSON has a map as an object, whose names are the keys.
    fn map(&mut self, field: &'v NamedField) -> Parsed<()> {
        let entry = field.declared.message().ok_or(ParseError::WrongValue("is no map"))?;
        let entry = self.encoder.vocabulary.of(entry);
        let [key_field, value_field] = &entry.fields[..] else {
            // The schema lacks the type of the map's values, so the entry has no value field.
            return self.skip_unknown(field.declared.name.as_bytes(), self.tokens.content_bytes());
        };
        let closing = self.tokens.open_message()?;
        loop {
            self.read_until = self.tokens.offset;
            let start = self.tokens.content_bytes();
            let Some(key) = self.tokens.next_name(closing)? else { return Ok(()) };
            self.or_skip(field, start, |this| {
                this.open(field, entry)?;
                this.scalar(key_field, Literal { text: key, is_quoted: true })?;
                this.value(value_field)?;
                this.encoder.close();
                Ok(())
            })?;
        }
    }

    fn open(&mut self, field: &'v NamedField, of_type: &'v NamedType) -> Parsed<()> {
        if self.encoder.depth() == MAX_OPEN_MESSAGES {
            return Err(TOO_DEEP);
        }
        self.encoder.open(Some(field), of_type);
        Ok(())
    }

    fn value(&mut self, field: &'v NamedField) -> Parsed<()> {
        let Some(id) = field.declared.message() else {
            let literal = self.tokens.literal()?;
            return self.scalar(field, literal);
        };
        self.message(field, self.encoder.vocabulary.of(id))
    }

    fn message(&mut self, field: &'v NamedField, of_type: &'v NamedType) -> Parsed<()> {
        self.open(field, of_type)?;
        self.content(of_type)?;
        self.encoder.close();
        Ok(())
    }

    #[inline]
    fn scalar(&mut self, field: &'v NamedField, literal: Literal) -> Parsed<()> {
        let syntax = self.tokens.syntax;
        if matches!(field.scalar, Scalar::String | Scalar::Bytes) {
            self.encoder.bytes(field, &scalars::payload(field, literal, syntax)?);
        } else {
            self.encoder.number(field, scalars::bits(field, &literal, syntax)?);
        }
        Ok(())
    }

    /// Reads an `Any` in JSON. `@type` may be any of its keys, so a first pass looks for it. An
    /// `Any` without `@type` is read as a plain message with the fields `type_url` and `value`.
    fn any_of_json(&mut self, any: &'v NamedType) -> Parsed<()> {
        let start = self.tokens;
        let closing = self.tokens.open_message()?;
        let mut url = None;
        while url.is_none()
            && let Some(name) = self.tokens.next_name(closing)?
        {
            if *name == *TYPE_KEY.as_bytes() {
                url = Some(ascii_string(&mut self.tokens)?);
            } else {
                self.tokens.skip_value()?;
            }
        }
        self.tokens = start;
        let Some(url) = url else { return self.plain_content(any) };
        self.encoder.bytes(field_of(any, ANY_URL)?, url.as_bytes());
        let Some(inner) = self.encoder.vocabulary.of_url(url.as_bytes()) else {
            // The URL has been written, so its text is not lost.
            let kept_bytes = (TYPE_KEY.len() + url.len()) as u64;
            return self.skip_unknown(url.as_bytes(), start.content_bytes() + kept_bytes);
        };
        self.open(field_of(any, ANY_VALUE)?, inner)?;
        let is_empty =
            self.encoder.vocabulary.definitions.name_of(inner.id) == "google.protobuf.Empty";
        if inner.form == Form::Plain && !is_empty {
            self.plain_content(inner)?;
        } else {
            self.value_of_any(inner)?;
        }
        self.encoder.close();
        Ok(())
    }

    /// Reads an `Any` that holds a well-known type, which JSON puts under the key `value`.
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

    /// Reads the message after `[url]`, which is how text format writes the content of an `Any`.
    fn any_of_text(&mut self, any: &'v NamedType, url: &[u8], start: u64) -> Parsed<()> {
        let (Some(url_field), Some(value_field)) = (any.numbered(ANY_URL), any.numbered(ANY_VALUE))
        else {
            return self.skip_unknown(url, start);
        };
        self.or_skip(value_field, start, |this| {
            if this.encoder.is_taken(&url_field.declared) {
                return Err(SECOND_VALUE);
            }
            this.encoder.bytes(url_field, url);
            let Some(inner) = this.encoder.vocabulary.of_url(url) else {
                return this.skip_unknown(url, this.tokens.content_bytes());
            };
            this.message(value_field, inner)
        })
    }
}
