//! Cutting a text into its messages, one at a time.

use std::io::BufRead;

use serde::de::IgnoredAny;

use super::mistakes::{json_mistake, mistake};
use crate::base::error::{Error, ErrorKind, Result};
use crate::input::syntax::Syntax;
use crate::input::{Chunk, Source};

/// One message is held and parsed whole, which takes many times its size.
const MAX_MESSAGE_BYTES: usize = 256 << 20;

pub struct MessageText<'a> {
    pub bytes: Chunk<'a>,
    /// The line of the input that it begins on.
    pub line: usize,
}

pub struct Texts<'a> {
    source: Source<'a>,
    syntax: Syntax,
    line: usize,
    /// Whether the messages are the elements of a JSON array that has not ended.
    is_in_array: bool,
}

impl<'a> Texts<'a> {
    pub fn new(source: Source<'a>, syntax: Syntax) -> Self {
        Self { source, syntax, line: 1, is_in_array: false }
    }

    pub fn next(&mut self) -> Result<Option<MessageText<'a>>> {
        let length = match self.syntax {
            Syntax::Json => {
                if self.pass_separators()? {
                    self.json_length()?
                } else {
                    0
                }
            }
            Syntax::Text => self.source.peek(MAX_MESSAGE_BYTES + 1).len(),
        };
        if length == 0 {
            return Ok(None);
        }
        if length > MAX_MESSAGE_BYTES {
            let message = format!(
                "the message at line {} is over {} MiB of {}; write it as several, or as binary",
                self.line,
                MAX_MESSAGE_BYTES >> 20,
                self.syntax,
            );
            return Err(Error::new(ErrorKind::Limit, message));
        }
        let text = MessageText { bytes: self.source.take_chunk(length), line: self.line };
        self.line += memchr::memchr_iter(b'\n', &text.bytes).count();
        Ok(Some(text))
    }

    /// Moves to the next JSON value, and says whether there is one. An array is a list of messages.
    fn pass_separators(&mut self) -> Result<bool> {
        loop {
            match (self.source.peek(1).first(), self.is_in_array) {
                (None, true) => return Err(mistake(self.line, "the array is never closed")),
                (None, false) => return Ok(false),
                (Some(b'\n'), _) => self.line += 1,
                (Some(b'['), false) | (Some(b']'), true) => self.is_in_array ^= true,
                (Some(b' ' | b'\t' | b'\r'), _) | (Some(b','), true) => {}
                _ => return Ok(true),
            }
            self.source.consume(1);
        }
    }

    /// The length of the next value, which is then at hand, or else a length past the limit.
    fn json_length(&mut self) -> Result<usize> {
        loop {
            let window = self.source.at_hand();
            let seen = window.len();
            let mut values = serde_json::Deserializer::from_slice(window).into_iter::<IgnoredAny>();
            let Some(Err(error)) = values.next() else { return Ok(values.byte_offset()) };
            if error.is_eof() && seen > MAX_MESSAGE_BYTES {
                return Ok(seen);
            } else if !error.is_eof()
                || self.source.peek((2 * seen).min(MAX_MESSAGE_BYTES + 1)).len() == seen
            {
                return Err(json_mistake(self.line, None, &error));
            }
        }
    }
}
