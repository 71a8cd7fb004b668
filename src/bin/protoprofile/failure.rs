//! Why a command ends with exit code 2.

use std::fmt;
use std::path::Path;

use crate::wording::Flags;

/// A message for the user, in which settings are spelled as flags.
#[derive(Debug)]
pub struct Failure {
    pub message: String,
    /// Lines of the program's own, to be copied.
    pub example: Option<&'static str>,
}

pub type Result<T> = std::result::Result<T, Failure>;

impl Failure {
    pub fn new(message: impl Into<String>) -> Self {
        Self { message: message.into(), example: None }
    }

    pub fn with_example(self, example: &'static str) -> Self {
        Self { example: Some(example), ..self }
    }

    pub fn unwritable(path: &Path, cause: impl fmt::Display) -> Self {
        Self::new(format!("cannot write {}: {cause}", path.display()))
    }
}

impl From<protoprofile::Error> for Failure {
    fn from(error: protoprofile::Error) -> Self {
        Self::new(error.remark().worded(&Flags))
    }
}
