//! Why a command ends with exit code 2.

use std::fmt;
use std::path::Path;

use crate::wording::Flags;

/// A message for the user, in which settings are spelled as flags.
#[derive(Debug)]
pub struct Failure(pub String);

pub type Result<T> = std::result::Result<T, Failure>;

impl Failure {
    pub fn new(message: impl Into<String>) -> Self {
        Self(message.into())
    }

    pub fn unwritable(path: &Path, cause: impl fmt::Display) -> Self {
        Self(format!("cannot write {}: {cause}", path.display()))
    }
}

impl From<protoprofile::Error> for Failure {
    fn from(error: protoprofile::Error) -> Self {
        Self(error.remark().worded(&Flags))
    }
}
