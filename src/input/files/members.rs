//! What zips and tars have in common. Nothing is unpacked, so the name of a member never reaches
//! the file system, and `..` in it is harmless.

use std::io::{self, Cursor, Read};
use std::sync::{Arc, OnceLock};

use flate2::CrcReader;

use super::choice::{Selector, chosen_names};
use super::links::{ArchiveEntry, Contents, Links};
use super::loose_file::LooseFile;
use super::paths::dangling_link;
use crate::base::error::{Error, ErrorKind, Result};
use crate::base::text::{quote, with_commas};
use crate::input::facts::{folder_of, resolve_name};
use crate::input::{ArchiveFacts, FileKind, FileNames, Input, SiblingFile, reader_from_fn};

/// An Android system image has about a tenth of this.
const MAX_MEMBERS: usize = 1_000_000;

/// A zip or a tar.
pub struct Archive {
    pub file: Arc<LooseFile>,
    /// Its name in reports.
    pub name: String,
    /// The first name that two of its members were found to share.
    repeated_name: OnceLock<String>,
    /// The table of contents, once it is known. A tar takes a pass of its own for that.
    pub contents: OnceLock<Contents>,
}

/// Normalizes the `stored` name of a member: forward slashes, and no `.` or empty components.
pub fn member_name(stored: &[u8]) -> String {
    let stored = String::from_utf8_lossy(stored);
    let parts = stored.split(['/', '\\']).filter(|part| !["", "."].contains(part));
    Vec::from_iter(parts).join("/")
}

/// The member's own `name` and those from `links`, filtered by `selector`. `None` if none is left.
pub fn chosen_member_names(name: &str, links: &Links, selector: &Selector) -> Option<FileNames> {
    let mut names = vec![name.to_owned()];
    names.extend(links.names.get(name).into_iter().flatten().cloned());
    chosen_names(&names, FileKind::Plain, selector)
}

impl Archive {
    pub fn new(file: Arc<LooseFile>, name: String) -> Self {
        Self { file, name, repeated_name: OnceLock::new(), contents: OnceLock::new() }
    }

    /// What reports say of the archive. The size of a pipe is known only once it has been read.
    pub fn facts(&self) -> ArchiveFacts {
        ArchiveFacts {
            name: self.name.clone(),
            path: self.file.path.clone(),
            input_bytes: self.file.storage.size_so_far(),
            repeated_name: self.repeated_name.get().cloned(),
        }
    }

    pub fn note_repeated(&self, name: &str) {
        self.repeated_name.get_or_init(|| name.to_owned());
    }

    /// Adds an entry to `contents`, and notes if its name is repeated. The table is a parameter
    /// because each pass over a tar builds its own.
    pub fn add_to(&self, contents: &mut Contents, name: &str, entry: ArchiveEntry) {
        let hides_another = contents.add(name.to_owned(), entry);
        if hides_another {
            self.note_repeated(name);
        }
    }

    /// Fills in the name and provenance of `input`, a member that is stored as `name` and was
    /// selected under `names`. `contents_of` returns the archive's complete table of contents, if
    /// available. It is used to look up the data files of a model.
    pub fn member(
        self: &Arc<Self>,
        input: Input<'static>,
        name: &str,
        names: FileNames,
        contents_of: fn(&Self) -> Option<&Contents>,
    ) -> Input<'static> {
        let archive = self.clone();
        let folders = Vec::from_iter(names.all().map(|name| folder_of(name).to_owned()));
        let mut input = input.named(format!("{}:{}", self.file.path, names.name));
        input.provenance.names = Some(names);
        input.provenance.id = Some(self.file.id.member(name));
        input.provenance.archive = Some(self.name.clone());
        input.provenance.is_member = true;
        input.provenance.find_sibling = Some(Arc::new(move |relative| {
            let Some(contents) = contents_of(&archive) else { return SiblingFile::Unknown };
            let mut names = folders.iter().filter_map(|folder| resolve_name(folder, relative));
            match names.find_map(|name| contents.file(&name)) {
                Some((name, bytes)) => {
                    SiblingFile::Found { id: archive.file.id.member(&name), bytes, path: None }
                }
                None => SiblingFile::Missing,
            }
        }));
        input
    }

    /// An input that holds nothing but the damage that `cause` describes.
    pub fn fault(&self, cause: io::Error) -> Input<'static> {
        let mut input = held_member(Vec::new(), Some(cause)).named(self.file.path.clone());
        input.provenance.is_damage_placeholder = true;
        input
    }

    /// The error for a member that is stored in a way that cannot be read. `how` says which.
    pub fn unsupported(&self, name: &str, how: &str) -> Error {
        let message =
            format!("its member {} {how}; unpack the archive, and give the folder", quote(name));
        Error::new(ErrorKind::Input, message).within(&self.file.path)
    }

    pub fn require_within_limit(&self, members: usize) -> Result<()> {
        if members <= MAX_MEMBERS {
            return Ok(());
        }
        let message =
            format!("the archive has more than {} members", with_commas(MAX_MEMBERS as u64));
        Err(Error::new(ErrorKind::Limit, message).within(&self.file.path))
    }

    /// Fails if the links give too many names, or if a link that `selector` accepts is dangling.
    pub fn require_targets(&self, links: &Links, selector: &Selector) -> Result<()> {
        if links.has_too_many_names {
            let message = "the links in the archive give its members too many names";
            return Err(Error::new(ErrorKind::Limit, message).within(&self.file.path));
        }
        match links.dangling.iter().find(|name| selector(name, FileKind::Plain)) {
            Some(name) => Err(dangling_link(
                format_args!("{}:{name}", self.file.path),
                "it leads to nothing in the archive",
            )),
            None => Ok(()),
        }
    }
}

/// A member whose `bytes` are held in memory. Reading it ends with the `fault`, if there is one.
pub fn held_member(bytes: Vec<u8>, fault: Option<io::Error>) -> Input<'static> {
    let held_bytes = bytes.len() as u64;
    let bytes = Arc::<[u8]>::from(bytes);
    let fault = fault.map(Arc::new);
    let mut input = Input::member(Arc::new(move || {
        let start = Cursor::new(bytes.clone());
        let Some(fault) = fault.clone() else { return Ok(Box::new(start)) };
        let end = reader_from_fn(move |_| Err(io::Error::new(fault.kind(), fault.clone())));
        Ok(Box::new(start.chain(end)))
    }));
    input.provenance.held_bytes = held_bytes;
    input
}

/// Reads a member, and returns an error at its end unless it has the stated size and CRC.
pub struct CheckedReader<R> {
    bytes: CrcReader<R>,
    left: u64,
    crc: Option<u32>,
}

impl<R: Read> CheckedReader<R> {
    pub fn new(bytes: R, size: u64, crc: Option<u32>) -> Self {
        Self { bytes: CrcReader::new(bytes), left: size, crc }
    }
}

impl<R: Read> Read for CheckedReader<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let count = self.bytes.read(buffer)?;
        let left = self.left.checked_sub(count as u64);
        self.left = left.ok_or_else(|| io::Error::other("a member is longer than stated"))?;
        let has_ended = count == 0 && !buffer.is_empty();
        if has_ended && self.left > 0 {
            return Err(io::ErrorKind::UnexpectedEof.into());
        }
        if has_ended && self.crc.is_some_and(|crc| crc != self.bytes.crc().sum()) {
            return Err(io::Error::other("a member does not match its checksum"));
        }
        Ok(count)
    }
}
