//! Files and pipes, and the wrappers around the messages in them.

pub(crate) mod dump;
pub(crate) mod foreign;
pub(crate) mod framing;
mod source;
mod stored;

use std::fmt;
use std::io::{self, Read};
use std::path::{Path, PathBuf};
use std::sync::Arc;

pub use self::dump::Encoding;
pub use self::framing::Framing;
pub(crate) use self::source::{Chunk, Source};
pub(crate) use self::stored::{Ending, Progress, Stored};

use crate::base::error::Error;

/// Inputs that are found one by one, as the members of an archive are.
pub(crate) type Inputs<'a> = Box<dyn Iterator<Item = Input<'a>> + Send + 'a>;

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
    pub(crate) origin: Provenance,
}

/// What is known of an input from where it was found.
#[derive(Clone, Default)]
pub(crate) struct Provenance {
    /// Its name in reports, if that is not its file's own.
    pub short_name: Option<String>,
    /// Whether it lies in a folder or an archive, and so need not be protobuf.
    pub is_member: bool,
    /// Whether it stands for a fault of its archive, and holds nothing.
    pub is_fault: bool,
    /// The memory that it holds while it is closed.
    pub held_bytes: u64,
    /// The root type that has been pinned for it.
    pub root_type: Option<String>,
    /// The start of a member that can be read only once, and that the next member waits for.
    pub preview: Option<Arc<[u8]>>,
}

/// Opens a member of an archive. A failure to read it is damage.
pub(crate) type OpenMember = Arc<dyn Fn() -> io::Result<Box<dyn Read + Send>> + Send + Sync>;

enum Supplied<'a> {
    Bytes(&'a [u8]),
    Reader(Box<dyn Read + Send + 'a>),
    File(PathBuf),
    Member(OpenMember),
    /// No more inputs could be found.
    Failure(Error),
}

impl<'a> Input<'a> {
    fn new(name: String, supplied: Supplied<'a>) -> Self {
        Self { name, supplied, origin: Provenance::default() }
    }

    pub(crate) fn member(open: OpenMember) -> Self {
        Self::new(String::new(), Supplied::Member(open))
    }

    pub(crate) fn failure(error: Error) -> Self {
        Self::new(String::new(), Supplied::Failure(error))
    }

    /// Bytes in memory. They are not copied.
    pub fn bytes(bytes: &'a [u8]) -> Self {
        Self::new("(bytes)".into(), Supplied::Bytes(bytes))
    }

    /// A stream of any length, read once through a bounded buffer.
    pub fn reader(reader: impl Read + Send + 'a) -> Self {
        Self::new("(stream)".into(), Supplied::Reader(Box::new(reader)))
    }

    /// A file. A large one is mapped into memory, a few megabytes at a time.
    ///
    /// On Unix, reading a mapped file that another program has just shortened raises `SIGBUS`.
    /// If that can happen, open the file and pass it to [`Input::reader`].
    pub fn file(path: impl AsRef<Path>) -> Self {
        let path = path.as_ref();
        Self::new(path.display().to_string(), Supplied::File(path.to_owned()))
    }

    /// Sets what errors and damage reports call this input.
    pub fn named(self, name: impl Into<String>) -> Self {
        Self { name: name.into(), ..self }
    }

    /// Another input for the same bytes, unless they can be read only once.
    pub(crate) fn again(&self) -> Option<Self> {
        let supplied = match &self.supplied {
            Supplied::Bytes(bytes) => Supplied::Bytes(bytes),
            Supplied::File(path) if self.origin.is_member || path.is_file() => {
                Supplied::File(path.clone())
            }
            Supplied::Member(open) if self.origin.preview.is_none() => {
                Supplied::Member(open.clone())
            }
            _ => return None,
        };
        Some(Self { name: self.name.clone(), supplied, origin: self.origin.clone() })
    }

    /// Its name in reports.
    pub(crate) fn short_name(&self) -> String {
        let own = || {
            Path::new(&self.name)
                .file_name()
                .map_or(self.name.clone(), |it| it.display().to_string())
        };
        self.origin.short_name.clone().unwrap_or_else(own)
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
