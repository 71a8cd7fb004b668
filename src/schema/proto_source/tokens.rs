//! The tokenizer for `.proto` files: words, strings and punctuation.

use crate::base::text;

const BYTE_ORDER_MARK: char = '\u{feff}';

/// A syntax error.
pub struct SyntaxError {
    pub line: usize,
    pub cause: String,
}

pub type Parsed<T> = Result<T, SyntaxError>;

/// A cursor over the tokens. A string keeps its quotes, and past the end a token is empty.
pub struct Tokens<'s> {
    /// The text of each token, and its line number from 1.
    tokens: Vec<(&'s str, usize)>,
    next: usize,
}

fn is_in_word(character: char) -> bool {
    character.is_ascii_alphanumeric() || character == '_'
}

impl<'s> Tokens<'s> {
    pub fn new(source: &'s str) -> Parsed<Self> {
        let mut tokens = Vec::new();
        let mut rest = source;
        let mut line = 1;
        while let Some(first) = rest.chars().next() {
            let unclosed =
                |what| SyntaxError { line, cause: format!("this {what} is never closed") };
            let (length, is_token) = if rest.starts_with("//") {
                (rest.find('\n').unwrap_or(rest.len()), false)
            } else if let Some(comment) = rest.strip_prefix("/*") {
                (comment.find("*/").ok_or_else(|| unclosed("comment"))? + "/**/".len(), false)
            } else if first == '"' || first == '\'' {
                (string_length(rest.as_bytes()).ok_or_else(|| unclosed("string"))?, true)
            } else if is_in_word(first) {
                (rest.find(|letter| !is_in_word(letter)).unwrap_or(rest.len()), true)
            } else {
                (first.len_utf8(), !first.is_whitespace() && first != BYTE_ORDER_MARK)
            };
            let (piece, after) = rest.split_at(length);
            if is_token {
                tokens.push((piece, line));
            }
            rest = after;
            line += piece.matches('\n').count();
        }
        Ok(Self { tokens, next: 0 })
    }

    pub fn peek(&self, ahead: usize) -> &'s str {
        self.tokens.get(self.next + ahead).map_or("", |&(text, _)| text)
    }

    pub fn line(&self) -> usize {
        self.tokens.get(self.next).or(self.tokens.last()).map_or(1, |&(_, line)| line)
    }

    pub fn take(&mut self) -> &'s str {
        let token = self.peek(0);
        self.next += 1;
        token
    }

    /// Takes the next token if it is `wanted`.
    pub fn accept(&mut self, wanted: &str) -> bool {
        let is_next = self.peek(0) == wanted;
        if is_next {
            self.next += 1;
        }
        is_next
    }

    pub fn unexpected(&self, wanted: &str) -> SyntaxError {
        let found = match self.peek(0) {
            "" => "the end of the file".into(),
            token => text::quote(&token.chars().take(40).collect::<String>()),
        };
        SyntaxError { line: self.line(), cause: format!("expected {wanted}, but found {found}") }
    }

    pub fn expect(&mut self, wanted: &str) -> Parsed<()> {
        if self.accept(wanted) { Ok(()) } else { Err(self.unexpected(&format!("'{wanted}'"))) }
    }

    pub fn name(&mut self) -> Parsed<&'s str> {
        let is_name =
            self.peek(0).starts_with(|first: char| is_in_word(first) && !first.is_ascii_digit());
        if is_name { Ok(self.take()) } else { Err(self.unexpected("a name")) }
    }

    /// A name with dots in it, and perhaps one before it.
    pub fn dotted_name(&mut self) -> Parsed<String> {
        let mut name = String::new();
        if self.accept(".") {
            name.push('.');
        }
        name.push_str(self.name()?);
        while self.accept(".") {
            name.push('.');
            name.push_str(self.name()?);
        }
        Ok(name)
    }

    pub fn integer(&mut self) -> Parsed<i32> {
        let sign = if self.accept("-") { -1 } else { 1 };
        let token = self.peek(0).to_ascii_lowercase();
        let (digits, radix) = match token.strip_prefix("0x") {
            Some(digits) => (digits, 16),
            None => (&*token, if token.starts_with('0') { 8 } else { 10 }),
        };
        if let Ok(magnitude) = i64::from_str_radix(digits, radix)
            && let Ok(value) = i32::try_from(sign * magnitude)
        {
            self.next += 1;
            return Ok(value);
        }
        Err(self.unexpected("a number of 32 bits"))
    }

    /// Reads a string, without its quotes. Adjacent strings are joined. Escapes stay as written.
    pub fn string(&mut self) -> Parsed<String> {
        let mut parts = Vec::new();
        while self.peek(0).starts_with(['"', '\'']) {
            let quoted = self.take();
            parts.push(&quoted[1..quoted.len() - 1]);
        }
        if parts.is_empty() { Err(self.unexpected("a string")) } else { Ok(parts.concat()) }
    }

    /// Passes over everything up to and including the first `end` that is outside brackets.
    pub fn skip_past(&mut self, end: &str) -> Parsed<()> {
        self.skip_to(&[end])?;
        self.next += 1;
        Ok(())
    }

    /// Passes over everything before the first of the `ends` that is outside brackets.
    pub fn skip_to(&mut self, ends: &[&str]) -> Parsed<()> {
        let end = ends.last().copied().unwrap_or_default();
        let mut depth = 0_usize;
        while depth > 0 || !ends.contains(&self.peek(0)) {
            match self.peek(0) {
                "{" | "[" | "(" => depth += 1,
                "}" | "]" | ")" if depth > 0 => depth -= 1,
                "" | "}" | "]" | ")" => return Err(self.unexpected(&format!("'{end}'"))),
                // The caller has already read the statement's `=`. A second one means that a `;` is
                // missing, and skipping on would swallow the next field.
                "=" if depth == 0 && end == ";" => return Err(self.unexpected("';'")),
                _ => {}
            }
            self.next += 1;
        }
        Ok(())
    }
}

/// The length of the string that `source` begins with, quotes included.
fn string_length(source: &[u8]) -> Option<usize> {
    let mut at = 1;
    loop {
        match *source.get(at)? {
            b'\n' => return None,
            b'\\' => at += 2,
            byte if byte == source[0] => return Some(at + 1),
            _ => at += 1,
        }
    }
}
