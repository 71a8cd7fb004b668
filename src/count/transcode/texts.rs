//! Reading the messages of a text one at a time, from a window that grows to hold each.

use std::io::BufRead;

use super::encode::Encoder;
use super::message::MessageReader;
use super::tokens::{ParseError, Tokens};
use crate::base::error::{Error, ErrorKind, Result};
use crate::count::dialect;
use crate::input::framing::TextPosition;
use crate::input::syntax::{RECORD_SEPARATOR, Syntax};
use crate::input::{Omissions, Source};
use crate::schema::MessageId;

/// One message is held whole, as text and as binary.
const MAX_MESSAGE_BYTES: usize = 256 << 20;
/// A message that outgrows the window is read again, in a window this many times as large.
const GROWTH: usize = 8;

/// The type of a text's messages.
#[derive(Clone, Copy)]
pub struct TextType {
    pub message: MessageId,
    /// Whether a message may name another type by its first key, as OTLP's signals do.
    pub may_be_mixed: bool,
}

/// How far a text has been read, and what has been found so far.
#[derive(Clone, Default)]
pub struct Progress {
    /// The bytes that have been parsed, but not yet consumed from the source by `release`.
    pub held_bytes: usize,
    line_breaks: u64,
    /// Whether the messages are the elements of a JSON array that has not ended.
    is_in_array: bool,
    /// The bytes of the messages, without white space and comments.
    pub content_bytes: u64,
    /// If the text is truncated: the bytes after its last complete value, which count as damage.
    pub truncated_bytes: u64,
    pub omissions: Omissions,
}

/// The messages of a text. Resetting `progress` rewinds to the first message not yet released.
pub struct Texts<'a> {
    pub source: Source<'a>,
    pub syntax: Syntax,
    pub progress: Progress,
}

/// The full name of the type that a JSON message names by its `first_key`.
pub fn type_named_by(first_key: &[u8]) -> Option<&'static str> {
    let mut known = dialect::ALL.iter().flat_map(|dialect| dialect.json_types);
    known.find(|(key, _)| key.as_bytes() == first_key).map(|&(_, type_name)| type_name)
}

fn named_type(mut tokens: Tokens, encoder: &Encoder) -> Option<MessageId> {
    let closing = tokens.open_message().ok()?;
    let first_key = tokens.next_name(closing).ok()??;
    encoder.vocabulary.definitions.message_named(type_named_by(&first_key)?)
}

fn line_breaks_in(text: &[u8]) -> u64 {
    memchr::memchr_iter(b'\n', text).count() as u64
}

const CUT: &str = "the text ends too soon; it was probably cut short, or is still being written";

impl Texts<'_> {
    /// Consumes what has been parsed from the source, after which it cannot be read again.
    pub fn release(&mut self) {
        self.source.consume(std::mem::take(&mut self.progress.held_bytes));
    }

    /// Moves to the next message, and says whether there is one.
    pub fn move_to_next(&mut self) -> bool {
        loop {
            let held = self.progress.held_bytes;
            let next = self.source.peek(held + 1).get(held).copied();
            if self.syntax == Syntax::Text {
                return next.is_some();
            }
            let is_in_array = self.progress.is_in_array;
            match next {
                None if !is_in_array => return false,
                None => {
                    // The text ends inside the array, so it is truncated.
                    let mut truncation = Omissions::default();
                    truncation.add_damage(0, 0, || CUT.into());
                    self.pass(0, truncation);
                    self.progress.is_in_array = false;
                    return false;
                }
                Some(b'\n') => self.progress.line_breaks += 1,
                Some(b'[') if !is_in_array => self.progress.is_in_array = true,
                Some(b']') if is_in_array => self.progress.is_in_array = false,
                Some(b',') if is_in_array => {}
                Some(b' ' | b'\t' | b'\r' | RECORD_SEPARATOR) => {}
                Some(_) => return true,
            }
            self.progress.held_bytes += 1;
        }
    }

    /// Where the message that [`Self::move_to_next`] has found begins.
    pub fn message_position(&self) -> TextPosition {
        let offset = self.source.position() + self.progress.held_bytes as u64;
        TextPosition { number: self.progress.line_breaks + 1, offset }
    }

    /// Reads the message that [`Self::move_to_next`] has found into `encoder`, and gives its type.
    pub fn read(&mut self, text_type: TextType, encoder: &mut Encoder) -> Result<MessageId> {
        loop {
            let held = self.progress.held_bytes;
            let window = self.source.buffered_from(held as u64);
            let tokens = Tokens::new(&window, self.syntax);
            let named = if text_type.may_be_mixed { named_type(tokens, encoder) } else { None };
            let id = named.unwrap_or(text_type.message);
            let of_type = encoder.vocabulary.of(id);
            let mut reader = MessageReader::new(tokens, encoder);
            let outcome = reader.root(of_type);
            let MessageReader { mut tokens, mut omissions, read_until, .. } = reader;
            let stopped_at = tokens.offset;
            let is_at_end = tokens.peek().is_none();
            // Only a JSON message that has closed before the window's end is surely whole.
            let may_go_on =
                outcome.is_err() || self.syntax == Syntax::Text || stopped_at == window.len();
            if is_at_end && may_go_on && self.grow_window(window.len())? {
                continue;
            }
            let mut length = stopped_at;
            match outcome {
                // A separator follows the message.
                Ok(()) if self.syntax == Syntax::Text && !is_at_end => length += 1,
                Ok(()) => {}
                // The text is truncated, so what follows its last whole value is damage.
                Err(ParseError::Syntax(_)) if is_at_end => {
                    length = window.len();
                    self.progress.truncated_bytes = window[read_until..].trim_ascii().len() as u64;
                    self.progress.is_in_array = false;
                    let end = window.trim_ascii_end().len();
                    omissions.add_damage(end, self.progress.truncated_bytes, || CUT.into());
                }
                Err(ParseError::Syntax(cause)) => {
                    return Err(self.syntax_error(&window[..stopped_at], cause));
                }
                Err(ParseError::WrongValue(_) | ParseError::UnknownValue) => {
                    return Err(self.syntax_error(&[], "expected a message of this type"));
                }
            }
            self.progress.content_bytes += tokens.content_bytes();
            self.pass(length, omissions);
            return Ok(id);
        }
    }

    /// Grows the window past the `seen` bytes of a message. Returns false if the input has no more.
    fn grow_window(&mut self, seen: usize) -> Result<bool> {
        if seen > MAX_MESSAGE_BYTES {
            let message = format!(
                "the message at line {} is over {} MiB of {}; write it as several, or as binary",
                self.progress.line_breaks + 1,
                MAX_MESSAGE_BYTES >> 20,
                self.syntax,
            );
            return Err(Error::new(ErrorKind::Limit, message));
        }
        let held = self.progress.held_bytes;
        let wanted = (GROWTH * seen).min(MAX_MESSAGE_BYTES) + 1;
        Ok(self.source.peek(held + wanted).len() > held + seen)
    }

    /// Moves past a message of this `length`, and keeps its `omissions`. Their offsets are from the
    /// start of the message, and are converted here to offsets and line numbers in the whole text.
    fn pass(&mut self, length: usize, mut omissions: Omissions) {
        let progress = &mut self.progress;
        let text = &self.source.buffered()[progress.held_bytes..][..length];
        let mut scanned = 0;
        for damage in &mut omissions.damage {
            let offset = (damage.offset as usize).max(scanned);
            progress.line_breaks += line_breaks_in(&text[scanned..offset]);
            scanned = offset;
            damage.line = progress.line_breaks + 1;
            damage.offset += self.source.position() + progress.held_bytes as u64;
        }
        progress.line_breaks += line_breaks_in(&text[scanned..]);
        progress.held_bytes += length;
        progress.omissions.add_all(omissions);
    }

    /// The syntax error for `cause`. `start` is the text of the message before the error.
    fn syntax_error(&self, start: &[u8], cause: &str) -> Error {
        let line = self.progress.line_breaks + line_breaks_in(start) + 1;
        Error::new(ErrorKind::Syntax, format!("line {line}: {cause}"))
    }
}
