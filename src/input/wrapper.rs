//! What can lie around the messages of an input.

use std::fmt;

use super::Framing;
use super::syntax::Syntax;
use crate::base::compression::Compression;

/// One layer that was taken off an input.
#[derive(Clone, Copy)]
pub enum Wrapper {
    Codec(Compression),
    /// A text dump, with the name of its notation, such as `hex`.
    Dump(&'static str),
    Framing(Framing),
    /// JSON or text format.
    Text(Syntax),
}

impl Wrapper {
    /// The names of `wrappers`, with `separator` between them.
    pub fn list(wrappers: &[Self], separator: &str) -> String {
        Vec::from_iter(wrappers.iter().map(Self::to_string)).join(separator)
    }
}

impl fmt::Display for Wrapper {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Codec(compression) => write!(out, "{compression}"),
            Self::Dump(notation) => write!(out, "{notation}"),
            Self::Framing(framing) => write!(out, "{framing} framing"),
            Self::Text(syntax) => {
                write!(out, "{syntax}, which is measured as the binary that it stands for")
            }
        }
    }
}
