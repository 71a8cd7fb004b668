//! From files, folders, archives and pipes to the bytes of their messages.

pub mod dump;
mod encoding;
pub(crate) mod escapes;
pub(crate) mod facts;
pub mod files;
mod fn_reader;
pub mod foreign;
pub mod framing;
pub mod kind;
mod message_list;
mod omissions;
mod open;
mod progress;
pub mod recording;
mod sibling_files;
mod source;
mod stored;
pub mod syntax;
mod wrapper;

use std::fmt;
use std::io::{self, Read};
use std::path::{Path, PathBuf};
use std::sync::Arc;

pub use self::encoding::Encoding;
pub use self::facts::{ArchiveFacts, DataFile, FileFacts, FileId, FileNames, WhyUnread};
pub use self::fn_reader::reader_from_fn;
pub use self::framing::Framing;
pub use self::kind::FileKind;
pub use self::omissions::{Omissions, UnknownNames};
pub use self::progress::Progress;
pub use self::sibling_files::{SiblingFile, SiblingFileLookup};
pub use self::source::{Chunk, Source};
pub use self::stored::{InputEnd, Stored};
pub use self::wrapper::Wrapper;
use crate::base::error::Error;

/// Inputs that are found one by one, as the members of an archive are.
pub type Inputs<'a> = Box<dyn Iterator<Item = Input<'a>> + Send + 'a>;

/// An input whose wrappers are known.
pub struct Opened<'a> {
    pub source: Source<'a>,
    pub framer: framing::Framer,
    /// The wrappers that were found, outermost first.
    pub wrappers: Vec<Wrapper>,
}

/// One file, stream or slice to profile. Nothing is opened until its turn comes.
pub struct Input<'a> {
    name: String,
    supplied: Supplied<'a>,
    pub(crate) provenance: Provenance,
}

/// What is known of an input from where it was found.
#[derive(Clone, Default)]
pub struct Provenance {
    /// Its names in reports. With `None`, the last component of the input's path is used.
    pub names: Option<FileNames>,
    pub id: Option<FileId>,
    /// Its kind, as found from its first bytes. It is always `Plain` for a member.
    pub kind: FileKind,
    /// The first keys at the top level, if it looks like a report.
    pub top_keys: Vec<String>,
    /// The name of the archive that it lies in.
    pub archive: Option<String>,
    /// Whether it lies in a folder or an archive, and so need not be protobuf.
    pub is_member: bool,
    /// Whether it is an empty placeholder that only reports damage to its archive.
    pub is_damage_placeholder: bool,
    /// Whether the caller has promised that no other program changes the file.
    pub may_map: bool,
    /// The memory that it takes before it is opened.
    pub held_bytes: u64,
    /// The first bytes of a large member of a tar. Such a member can be read only once, and must be
    /// read before the next one.
    pub preview: Option<Arc<[u8]>>,
    /// Looks up the files beside it, such as a model's data files.
    pub find_sibling: Option<SiblingFileLookup>,
    /// The external data that earlier inputs have counted, and that this one must not count again.
    pub counted_data: Vec<DataFile>,
}

impl Provenance {
    /// Whether the input must be read before the next is fetched, as a large member of a tar must.
    pub fn blocks_next_input(&self) -> bool {
        self.preview.is_some()
    }
}

/// Opens a member of an archive. A failure to read it is damage.
pub type OpenMember = Arc<dyn Fn() -> io::Result<Box<dyn Read + Send>> + Send + Sync>;

/// Where an input's bytes come from.
enum Supplied<'a> {
    Bytes(&'a [u8]),
    Seekable(files::OpenSeekable),
    Reader(Box<dyn Read + Send + 'a>),
    /// What [`message_list::packed`] makes.
    MessageList(Box<dyn Read + Send>),
    File(PathBuf),
    Member(OpenMember),
    /// An error from finding the inputs. Opening this input returns it, which ends the run.
    Failure(Error),
}

impl<'a> Input<'a> {
    fn new(name: String, supplied: Supplied<'a>) -> Self {
        Self { name, supplied, provenance: Provenance::default() }
    }

    fn member(open: OpenMember) -> Self {
        Self::new(String::new(), Supplied::Member(open))
    }

    fn failure(error: Error) -> Self {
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

    /// A file. A large one is read a few megabytes at a time.
    pub fn file(path: impl AsRef<Path>) -> Self {
        let path = path.as_ref();
        let mut input = Self::new(path.display().to_string(), Supplied::File(path.to_owned()));
        input.provenance.find_sibling = Some(sibling_files::on_disk(vec![path.to_owned()]));
        input
    }

    /// Sets the name of this input in errors and in reports of damage.
    pub fn named(self, name: impl Into<String>) -> Self {
        Self { name: name.into(), ..self }
    }

    /// Another input for the same bytes, unless they can be read only once.
    pub(crate) fn again(&self) -> Option<Self> {
        let supplied = match &self.supplied {
            Supplied::Bytes(bytes) => Supplied::Bytes(bytes),
            Supplied::Seekable(open) => Supplied::Seekable(open.clone()),
            Supplied::File(path) if self.provenance.is_member || path.is_file() => {
                Supplied::File(path.clone())
            }
            Supplied::Member(open) if self.provenance.preview.is_none() => {
                Supplied::Member(open.clone())
            }
            _ => return None,
        };
        Some(Self { name: self.name.clone(), supplied, provenance: self.provenance.clone() })
    }

    /// What is known about the input before it is read.
    pub(crate) fn facts(&self) -> FileFacts {
        let file_name = match Path::new(&self.name).file_name() {
            Some(file_name) => file_name.display().to_string(),
            None => self.name.clone(),
        };
        FileFacts {
            names: self.provenance.names.clone().unwrap_or(FileNames::new(file_name)),
            path: self.name.clone(),
            archive: self.provenance.archive.clone(),
            id: self.provenance.id.clone(),
            ..FileFacts::default()
        }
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
