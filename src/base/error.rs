//! The one error type. Damage in an input is not an error: it is part of the profile.

use std::sync::Arc;
use std::{fmt, io};

use super::remark::{Remark, remark};

/// Why no profile could be made. Its text says what is wrong and, if possible, how to fix it.
///
/// An underlying [`io::Error`] is its `source`. `Display` leaves that out, and [`Self::remark`]
/// includes it.
#[derive(Debug, Clone)]
pub struct Error {
    kind: ErrorKind,
    message: Remark,
    cause: Option<Arc<io::Error>>,
}

/// What an [`Error`] is about.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub enum ErrorKind {
    /// A file could not be read or written.
    Io,
    /// A descriptor set or `.proto` file is not valid.
    Schema,
    /// An option is malformed, or does not fit the schema.
    Usage,
    /// The input is not protobuf, or is a stored result that cannot be used.
    Input,
    /// JSON or text format has a mistake, or a name that its type lacks.
    Syntax,
    /// The input has more levels or paths than the limits allow.
    Limit,
}

pub(crate) type Result<T, E = Error> = std::result::Result<T, E>;

impl Error {
    pub(crate) fn new(kind: ErrorKind, message: impl Into<Remark>) -> Self {
        Self { kind, message: message.into(), cause: None }
    }

    /// The error that says `what` failed for this `cause`.
    pub(crate) fn io(what: impl Into<Remark>, cause: io::Error) -> Self {
        Self { cause: Some(Arc::new(cause)), ..Self::new(ErrorKind::Io, what) }
    }

    pub(crate) fn usage(message: impl Into<Remark>) -> Self {
        Self::new(ErrorKind::Usage, message)
    }

    pub(crate) fn unreadable(name: impl fmt::Display, cause: io::Error) -> Self {
        Self::io(format!("cannot read {name}"), cause)
    }

    /// Says where the error arose: at which line of which file, or in which input.
    pub(crate) fn within(self, place: impl fmt::Display) -> Self {
        self.about(place.to_string())
    }

    /// Says which setting, or other subject, the error is about.
    pub(crate) fn about(self, subject: impl Into<Remark>) -> Self {
        Self { message: remark![subject, ": ", self.message], ..self }
    }

    /// The text of the error and of its cause, for a front end that spells settings in its own way.
    pub fn remark(&self) -> Remark {
        match &self.cause {
            Some(cause) => remark![self.message.clone(), format!(": {cause}")],
            None => self.message.clone(),
        }
    }

    /// What the error is about.
    pub fn kind(&self) -> ErrorKind {
        self.kind
    }
}

impl fmt::Display for Error {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.message.fmt(formatter)
    }
}

impl std::error::Error for Error {
    fn source(&self) -> Option<&(dyn std::error::Error + 'static)> {
        Some(self.cause.as_deref()?)
    }
}
