//! The one error type. Damage in an input is not an error: it is part of the profile.

use std::fmt;
use std::sync::Arc;

use super::remark::{Remark, remark};

/// Why no profile could be made. Its text names the cause and, where there is one, the way out.
///
/// An error that was caused by another, such as an [`std::io::Error`], gives that as its `source`.
#[derive(Debug, Clone)]
pub struct Error {
    kind: ErrorKind,
    message: Remark,
    cause: Option<Arc<AnyError>>,
}

type AnyError = dyn std::error::Error + Send + Sync;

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
    /// The input is not binary protobuf.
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

    /// The error that says `what` failed, and then its `cause`.
    pub(crate) fn caused(
        kind: ErrorKind,
        what: impl fmt::Display,
        cause: impl Into<Box<AnyError>>,
    ) -> Self {
        let cause = cause.into();
        Self::new(kind, format!("{what}: {cause}")).because(cause)
    }

    /// Keeps a `cause` that the message has already put into words.
    pub(crate) fn because(self, cause: impl Into<Box<AnyError>>) -> Self {
        Self { cause: Some(cause.into().into()), ..self }
    }

    pub(crate) fn usage(message: impl Into<Remark>) -> Self {
        Self::new(ErrorKind::Usage, message)
    }

    pub(crate) fn unreadable(name: impl fmt::Display, cause: impl Into<Box<AnyError>>) -> Self {
        Self::caused(ErrorKind::Io, format_args!("cannot read {name}"), cause)
    }

    /// Says where the error arose: at which line of which file, or in which input.
    pub(crate) fn within(self, place: impl fmt::Display) -> Self {
        self.about(place.to_string())
    }

    /// Says which setting, or other subject, the error is about.
    pub(crate) fn about(self, subject: impl Into<Remark>) -> Self {
        Self { message: remark![subject, ": ", self.message], ..self }
    }

    /// The text of the error, for a front end that spells settings in its own way.
    pub fn remark(&self) -> &Remark {
        &self.message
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
