//! Files and pipes, and the wrappers around the messages in them.

pub(crate) mod dump;
pub(crate) mod foreign;
pub(crate) mod framing;
mod source;
mod stored;

use std::fmt;
use std::io::Read;
use std::path::{Path, PathBuf};

pub use self::dump::Encoding;
pub use self::framing::Framing;
pub(crate) use self::source::{Chunk, Source};
pub(crate) use self::stored::{Ending, Progress, Stored};

/// An input whose wrappers are known.
pub(crate) struct Opened<'a> {
    pub source: Source<'a>,
    pub framer: framing::Framer,
    /// The wrappers that were found, outermost first.
    pub wrappers: Vec<String>,
}

/// One file, stream or slice to profile. Nothing is opened until its turn comes.
pub struct Input<'a> {
    name: String,
    supplied: Supplied<'a>,
}

enum Supplied<'a> {
    Bytes(&'a [u8]),
    Reader(Box<dyn Read + Send + 'a>),
    File(PathBuf),
}

impl<'a> Input<'a> {
    /// Bytes in memory. They are not copied.
    pub fn bytes(bytes: &'a [u8]) -> Self {
        Self { name: "(bytes)".into(), supplied: Supplied::Bytes(bytes) }
    }

    /// A stream of any length, read once through a bounded buffer.
    pub fn reader(reader: impl Read + Send + 'a) -> Self {
        Self { name: "(stream)".into(), supplied: Supplied::Reader(Box::new(reader)) }
    }

    /// A file. A large one is mapped into memory, a few megabytes at a time.
    ///
    /// On Unix, reading a mapped file that another program has just shortened raises `SIGBUS`.
    /// If that can happen, open the file and pass it to [`Input::reader`].
    pub fn file(path: impl AsRef<Path>) -> Self {
        let path = path.as_ref();
        Self { name: path.display().to_string(), supplied: Supplied::File(path.to_owned()) }
    }

    /// Sets what errors and damage reports call this input.
    pub fn named(self, name: impl Into<String>) -> Self {
        Self { name: name.into(), ..self }
    }

    /// Another input for the same bytes, unless they can be read only once.
    pub(crate) fn again(&self) -> Option<Self> {
        let supplied = match &self.supplied {
            Supplied::Bytes(bytes) => Supplied::Bytes(bytes),
            Supplied::File(path) if path.is_file() => Supplied::File(path.clone()),
            Supplied::File(_) | Supplied::Reader(_) => return None,
        };
        Some(Self { name: self.name.clone(), supplied })
    }

    pub(crate) fn name(&self) -> &str {
        &self.name
    }
}

impl fmt::Debug for Input<'_> {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.debug_struct("Input").field("name", &self.name).finish_non_exhaustive()
    }
}
