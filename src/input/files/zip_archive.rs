//! The members of a zip. Each has a reader of its own, so that threads inflate at the same time.

use std::io::{self, Read, Seek, SeekFrom};
use std::path::Path;
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;

use ahash::AHashSet;
use zip::CompressionMethod;
use zip::read::ZipFile;

use super::choice::Selector;
use super::links::{ArchiveEntry, Contents};
use super::members::{Archive, CheckedReader, chosen_member_names, member_name};
use super::storage::{CountingReader, ReadAndSeek, Storage};
use crate::base::error::{Error, Result};
use crate::input::{Input, Inputs};

/// No file system allows a longer target for a symbolic link.
const MAX_TARGET_BYTES: u64 = 4096;

type ZipIndex = zip::ZipArchive<Box<dyn ReadAndSeek>>;

/// Where and how one member is stored.
#[derive(Clone)]
struct ZipMember {
    name: String,
    /// The offset of its data in the zip.
    start: u64,
    stored_bytes: u64,
    bytes: u64,
    crc: u32,
    method: CompressionMethod,
    is_encrypted: bool,
    is_folder: bool,
    is_link: bool,
}

/// The members of a zip that could be listed, and the error if the list is incomplete.
#[derive(Default)]
struct ZipListing {
    members: Vec<ZipMember>,
    fault: Option<io::Error>,
}

/// The zip's index (its central directory), if it has one. An index for an archive that does not
/// begin at offset 0 is ignored: it belongs to a zip that is stored inside this one.
fn index_of(storage: &Storage) -> Option<ZipIndex> {
    let index = zip::ZipArchive::new(storage.seekable_reader().ok()?).ok()?;
    if index.offset() == 0 { Some(index) } else { None }
}

pub fn has_index(storage: &Storage) -> bool {
    index_of(storage).is_some()
}

/// The first name that two files have in the central directory. The `index` keeps only the last
/// entry of each name, so the directory is read again.
fn first_repeated_name(index: ZipIndex) -> io::Result<Option<String>> {
    const ENTRY_MAGIC: [u8; 4] = *b"PK\x01\x02";
    const ENTRY_BYTES: usize = 46;
    // The offsets in an entry of the lengths of the name, extra fields and comment that follow it.
    const NAME: usize = 28;
    const EXTRA: usize = 30;
    const COMMENT: usize = 32;
    let start = index.central_directory_start();
    let mut directory = index.into_inner();
    directory.seek(SeekFrom::Start(start))?;
    let mut names = AHashSet::new();
    loop {
        let mut entry = [0; ENTRY_BYTES];
        directory.read_exact(&mut entry[..4])?;
        if entry[..4] != ENTRY_MAGIC {
            return Ok(None);
        }
        directory.read_exact(&mut entry[4..])?;
        let length_at = |at: usize| usize::from(u16::from_le_bytes([entry[at], entry[at + 1]]));
        let mut rest = vec![0; length_at(NAME) + length_at(EXTRA) + length_at(COMMENT)];
        directory.read_exact(&mut rest)?;
        let name = &rest[..length_at(NAME)];
        if !name.ends_with(b"/") && !names.insert(name.to_vec()) {
            return Ok(Some(member_name(name)));
        }
    }
}

impl ZipMember {
    fn of(entry: &ZipFile<'_, impl Read>, start: u64) -> Self {
        let name = entry.name().map_or(entry.name_raw().to_vec(), |name| name.as_bytes().to_vec());
        Self {
            name: member_name(&name),
            start,
            stored_bytes: entry.compressed_size(),
            bytes: entry.size(),
            crc: entry.crc32(),
            method: entry.compression(),
            is_encrypted: entry.encrypted(),
            is_folder: entry.is_dir() && entry.size() == 0,
            is_link: entry.is_symlink(),
        }
    }

    fn open(&self, storage: &Storage) -> io::Result<Box<dyn Read + Send>> {
        let mut file = storage.seekable_reader()?;
        file.seek(SeekFrom::Start(self.start))?;
        let stored = file.take(self.stored_bytes);
        let bytes: Box<dyn Read + Send> = match self.method {
            CompressionMethod::DEFLATE => Box::new(flate2::read::DeflateDecoder::new(stored)),
            _ => Box::new(stored),
        };
        Ok(Box::new(CheckedReader::new(bytes, self.bytes, Some(self.crc))))
    }

    fn entry(&self, storage: &Storage) -> ArchiveEntry {
        if self.is_folder {
            return ArchiveEntry::Folder;
        }
        if !self.is_link {
            return ArchiveEntry::File { bytes: self.bytes };
        }
        // A link's content is its target.
        let mut target = Vec::new();
        let read =
            |bytes: Box<dyn Read + Send>| bytes.take(MAX_TARGET_BYTES).read_to_end(&mut target);
        match self.open(storage).and_then(read) {
            Ok(_) => ArchiveEntry::symbolic_link(&self.name, &target),
            Err(_) => ArchiveEntry::Link(None),
        }
    }
}

fn list(zip: &Archive) -> Result<ZipListing> {
    let Some(mut index) = index_of(&zip.file.storage) else { return list_from_start(zip) };
    zip.require_within_limit(index.len())?;
    let mut listing = ZipListing::default();
    for number in 0..index.len() {
        match index.by_index_raw(number) {
            Ok(entry) => {
                listing.members.push(ZipMember::of(&entry, entry.data_start().unwrap_or(0)));
            }
            Err(cause) => listing.fault = Some(io::Error::other(cause)),
        }
    }
    if index.has_duplicate_names() {
        match first_repeated_name(index) {
            Ok(Some(name)) => zip.note_repeated(&name),
            Ok(None) => {}
            Err(cause) => listing.fault = Some(cause),
        }
    }
    listing.members.sort_by(|one, other| Path::new(&one.name).cmp(Path::new(&other.name)));
    Ok(listing)
}

/// Lists a zip that has lost its index, by the header before each member.
fn list_from_start(zip: &Archive) -> Result<ZipListing> {
    let file = &zip.file;
    let reader = file.storage.reader().map_err(|cause| Error::unreadable(&file.path, cause))?;
    let position = Arc::default();
    let mut reader = CountingReader { reader, bytes_read: Arc::clone(&position) };
    let mut members = Vec::new();
    while let Ok(Some(entry)) = zip::read::read_zipfile_from_stream(&mut reader) {
        members.push(ZipMember::of(&entry, position.load(Relaxed)));
        zip.require_within_limit(members.len())?;
    }
    Ok(ZipListing { members, fault: Some(io::ErrorKind::UnexpectedEof.into()) })
}

/// The members that `selector` takes: in order of path or, if the zip has lost its index, as they
/// are stored. A fault of the zip comes last.
pub fn files(zip: Arc<Archive>, selector: &Selector) -> Result<Inputs<'static>> {
    let ZipListing { members, fault } = list(&zip)?;
    let mut contents = Contents::default();
    for member in &members {
        zip.add_to(&mut contents, &member.name, member.entry(&zip.file.storage));
    }
    let links = contents.links();
    if fault.is_none() {
        zip.require_targets(&links, selector)?;
    }
    let mut chosen = Vec::new();
    for member in members.into_iter().filter(|member| !member.is_folder && !member.is_link) {
        let Some(names) = chosen_member_names(&member.name, &links, selector) else { continue };
        if member.is_encrypted {
            return Err(zip.unsupported(&member.name, "is encrypted"));
        }
        if ![CompressionMethod::STORE, CompressionMethod::DEFLATE].contains(&member.method) {
            return Err(zip.unsupported(&member.name, "is neither stored nor deflated"));
        }
        chosen.push((member, names));
    }
    let fault = fault.map(|cause| zip.fault(cause));
    zip.contents.get_or_init(|| contents);
    let inputs = chosen.into_iter().map(move |(member, names)| {
        let name = member.name.clone();
        let file = zip.file.clone();
        let input = Input::member(Arc::new(move || member.open(&file.storage)));
        zip.member(input, &name, names, |zip| zip.contents.get())
    });
    Ok(Box::new(inputs.chain(fault)))
}
