//! The errors for mistakes in a text, each with its line.

use std::fmt::Display;

use crate::base::error::{Error, ErrorKind};

/// A cause may quote a value of any length.
const MAX_CAUSE_CHARACTERS: usize = 300;

pub fn mistake(line: usize, cause: impl Display) -> Error {
    let cause: String = cause.to_string().chars().take(MAX_CAUSE_CHARACTERS).collect();
    Error::new(ErrorKind::Syntax, format!("line {line}: {cause}"))
}

/// The `error` in a JSON value that begins on `first_line`, and in the `field` with this path.
pub fn json_mistake(first_line: usize, field: Option<String>, error: &serde_json::Error) -> Error {
    let text = error.to_string();
    let cause = text.rsplit_once(" at line ").map_or(&*text, |(cause, _)| cause);
    let field = field.map(|path| format!("{path}: ")).unwrap_or_default();
    mistake(first_line + error.line().saturating_sub(1), format!("{field}{cause}"))
}
