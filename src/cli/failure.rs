//! Why a command ends with exit code 2.

use std::fmt;
use std::path::Path;

use crate::Flags;

/// A message for the user, in which settings are spelled as flags.
#[derive(Debug)]
pub struct Failure {
    pub(super) message: String,
    /// Lines for the user to copy, which are printed unchanged after the message.
    pub(super) example: Option<&'static str>,
}

pub type Result<T> = std::result::Result<T, Failure>;

impl Failure {
    pub(super) fn new(message: impl Into<String>) -> Self {
        Self { message: message.into(), example: None }
    }

    pub(super) fn unwritable(path: &Path, cause: impl fmt::Display) -> Self {
        Self::new(format!("cannot write {}: {cause}", path.display()))
    }
}

impl fmt::Display for Failure {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str(&self.message)
    }
}

impl std::error::Error for Failure {}

impl From<crate::Error> for Failure {
    fn from(error: crate::Error) -> Self {
        Self::new(error.remark().worded(&Flags))
    }
}
