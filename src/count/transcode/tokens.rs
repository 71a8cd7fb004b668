//! The tokenizer for JSON and for text format. It knows no schema. Both formats are names and
//! values, in braces and in lists, so one reader serves the two.

use std::borrow::Cow;

use crate::input::escapes::unescape;
use crate::input::syntax::{RECORD_SEPARATOR, Syntax};

/// The limit on nested brackets, since parsing recurses. It allows 100 messages, each in a list.
const MAX_DEPTH: usize = 200;
pub const TOO_DEEP: ParseError = ParseError::Syntax("it nests too deep");

/// Why a value was not read.
pub enum ParseError {
    /// A syntax error at the current offset. If only white space follows, the text is truncated.
    Syntax(&'static str),
    /// The value is well-formed, but its field cannot hold it, for this reason.
    WrongValue(&'static str),
    /// The value is a name that its enum lacks.
    UnknownValue,
}

pub type Parsed<T> = Result<T, ParseError>;

/// A value that is no message and no list.
pub struct Literal<'t> {
    /// A string is here without its quotes and escapes.
    pub text: Cow<'t, [u8]>,
    pub is_quoted: bool,
}

/// What ends the fields of a message.
#[derive(Clone, Copy)]
pub enum Closing {
    Bracket(u8),
    /// A root message of text format has no brackets.
    EndOfRecord,
}

/// A cursor in a text. To backtrack, keep a copy.
#[derive(Clone, Copy)]
pub struct Tokens<'t> {
    text: &'t [u8],
    pub syntax: Syntax,
    pub offset: usize,
    /// How many of the bytes before the offset are white space and comments.
    blank_bytes: usize,
    depth: usize,
    /// Whether a bracket has just opened, so that no comma is due.
    is_at_opening: bool,
}

impl<'t> Tokens<'t> {
    pub fn new(text: &'t [u8], syntax: Syntax) -> Self {
        let offset = syntax.preamble_length(text);
        Self { text, syntax, offset, blank_bytes: offset, depth: 0, is_at_opening: true }
    }

    pub fn is_json(&self) -> bool {
        self.syntax == Syntax::Json
    }

    /// The bytes read so far, without white space and comments, so that layout changes no size.
    pub fn content_bytes(&self) -> u64 {
        (self.offset - self.blank_bytes) as u64
    }

    /// Skips white space and comments, and returns the next byte without consuming it.
    #[inline]
    pub fn peek(&mut self) -> Option<u8> {
        loop {
            let byte = *self.text.get(self.offset)?;
            let length = match byte {
                b' ' | b'\t'..=b'\r' => 1,
                b'#' if !self.is_json() => self.rest_of_line(),
                _ => return Some(byte),
            };
            self.offset += length;
            self.blank_bytes += length;
        }
    }

    fn rest_of_line(&self) -> usize {
        let rest = &self.text[self.offset..];
        memchr::memchr(b'\n', rest).unwrap_or(rest.len())
    }

    #[inline]
    fn accept(&mut self, byte: u8) -> bool {
        let is_next = self.peek() == Some(byte);
        self.offset += usize::from(is_next);
        is_next
    }

    /// Whether JSON's `null` comes next.
    pub fn is_at_null(&mut self) -> bool {
        self.is_json() && self.peek() == Some(b'n') && self.text[self.offset..].starts_with(b"null")
    }

    fn enter(&mut self) -> Parsed<()> {
        if self.depth == MAX_DEPTH {
            return Err(TOO_DEEP);
        }
        self.offset += 1;
        self.depth += 1;
        self.is_at_opening = true;
        Ok(())
    }

    /// Consumes the bracket that begins a message.
    pub fn open_message(&mut self) -> Parsed<Closing> {
        let bracket = match self.peek() {
            Some(b'{') => b'}',
            Some(b'<') if !self.is_json() => b'>',
            _ => return Err(ParseError::WrongValue("is no message")),
        };
        self.enter()?;
        Ok(Closing::Bracket(bracket))
    }

    /// Consumes the bracket that begins a list.
    pub fn open_list(&mut self) -> Parsed<()> {
        if self.peek() != Some(b'[') {
            return Err(ParseError::WrongValue("is no list"));
        }
        self.enter()
    }

    /// Moves to the next value of a list, or else past the list's end.
    pub fn has_element(&mut self) -> Parsed<bool> {
        self.has_item(b']')
    }

    #[inline]
    fn has_item(&mut self, bracket: u8) -> Parsed<bool> {
        let is_first = std::mem::take(&mut self.is_at_opening);
        if self.accept(bracket) {
            self.depth -= 1;
            return Ok(false);
        }
        if !is_first && !self.accept(b',') {
            return Err(ParseError::Syntax("expected a comma or a closing bracket"));
        }
        Ok(true)
    }

    /// Moves to the next field's value and returns its name, or else moves past the message's end.
    #[inline]
    pub fn next_name(&mut self, closing: Closing) -> Parsed<Option<Cow<'t, [u8]>>> {
        let (Syntax::Json, Closing::Bracket(bracket)) = (self.syntax, closing) else {
            return self.next_name_of_text(closing);
        };
        if !self.has_item(bracket)? {
            return Ok(None);
        }
        if self.peek() != Some(b'"') {
            return Err(ParseError::Syntax("expected a name in quotes"));
        }
        let name = self.string(b'"')?;
        if !self.accept(b':') {
            return Err(ParseError::Syntax("expected a colon"));
        }
        Ok(Some(name))
    }

    fn next_name_of_text(&mut self, closing: Closing) -> Parsed<Option<Cow<'t, [u8]>>> {
        let is_first = std::mem::take(&mut self.is_at_opening);
        if !is_first && !self.accept(b',') {
            self.accept(b';');
        }
        match closing {
            Closing::Bracket(bracket) if self.accept(bracket) => {
                self.depth -= 1;
                return Ok(None);
            }
            Closing::EndOfRecord if matches!(self.peek(), None | Some(RECORD_SEPARATOR)) => {
                return Ok(None);
            }
            Closing::Bracket(_) | Closing::EndOfRecord => {}
        }
        let name = if self.peek() == Some(b'[') {
            self.name_in_brackets()?.into()
        } else {
            self.word("expected a field's name")?.into()
        };
        if !self.accept(b':') && !matches!(self.peek(), Some(b'{' | b'<' | b'[')) {
            return Err(ParseError::Syntax("expected a colon"));
        }
        Ok(Some(name))
    }

    /// The name of an extension or the URL of a type, with its brackets and without blanks.
    fn name_in_brackets(&mut self) -> Parsed<Vec<u8>> {
        let mut name = Vec::new();
        while !name.ends_with(b"]") {
            match self.peek() {
                None | Some(b'{' | b'<' | b'"') => {
                    return Err(ParseError::Syntax("expected a `]`"));
                }
                Some(byte) => name.push(byte),
            }
            self.offset += 1;
        }
        Ok(name)
    }

    /// Reads a name or a number. If there is none, it fails with the message `cause`.
    fn word(&mut self, cause: &'static str) -> Parsed<&'t [u8]> {
        self.peek();
        let rest = &self.text[self.offset..];
        let is_part =
            |byte: &&u8| byte.is_ascii_alphanumeric() || matches!(byte, b'_' | b'.' | b'+' | b'-');
        let length = rest.iter().take_while(is_part).count();
        self.offset += length;
        // A word that ends the text inside a bracket may be truncated, such as `12` of `123`.
        let may_be_truncated = length == rest.len() && self.depth > 0;
        if length == 0 || may_be_truncated {
            return Err(ParseError::Syntax(cause));
        }
        Ok(&rest[..length])
    }

    /// The string that begins here with this `quote`.
    #[inline]
    fn string(&mut self, quote: u8) -> Parsed<Cow<'t, [u8]>> {
        let start = self.offset + 1;
        let mut end = start;
        let mut has_escapes = false;
        loop {
            let rest = &self.text[end..];
            end += memchr::memchr3(quote, b'\\', b'\n', rest).unwrap_or(rest.len());
            match self.text.get(end) {
                Some(&byte) if byte == quote => break,
                Some(b'\\') => {
                    has_escapes = true;
                    end = self.text.len().min(end + 2);
                }
                _ => {
                    self.offset = end;
                    return Err(ParseError::Syntax("a string is not closed"));
                }
            }
        }
        let mut content = Cow::Borrowed(&self.text[start..end]);
        if has_escapes {
            let plain = unescape(&content, self.syntax);
            content = plain.ok_or(ParseError::Syntax("a string has an invalid escape"))?.into();
        }
        self.offset = end + 1;
        Ok(content)
    }

    #[inline]
    pub fn literal(&mut self) -> Parsed<Literal<'t>> {
        match self.peek() {
            Some(b'{' | b'<' | b'[') => Err(ParseError::WrongValue("is no single value")),
            Some(b'"') if self.is_json() => {
                Ok(Literal { text: self.string(b'"')?, is_quoted: true })
            }
            Some(quote @ (b'"' | b'\'')) if !self.is_json() => {
                let mut text = self.string(quote)?;
                // Text format joins adjacent strings.
                while let Some(quote @ (b'"' | b'\'')) = self.peek() {
                    text.to_mut().extend_from_slice(&self.string(quote)?);
                }
                Ok(Literal { text, is_quoted: true })
            }
            _ => {
                let mut text = Cow::Borrowed(self.word("expected a value")?);
                // In text format, a sign may stand apart from its number.
                if *text == *b"-" && !self.is_json() {
                    text.to_mut().extend_from_slice(self.word("expected a number")?);
                }
                Ok(Literal { text, is_quoted: false })
            }
        }
    }

    pub fn skip_value(&mut self) -> Parsed<()> {
        match self.peek() {
            Some(b'<') if self.is_json() => return Err(ParseError::Syntax("expected a value")),
            Some(b'{' | b'<') => {
                let closing = self.open_message()?;
                while self.next_name(closing)?.is_some() {
                    self.skip_value()?;
                }
            }
            Some(b'[') => {
                self.open_list()?;
                while self.has_element()? {
                    self.skip_value()?;
                }
            }
            _ => {
                self.literal()?;
            }
        }
        Ok(())
    }
}
