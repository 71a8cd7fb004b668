//! The members of a tar, which can be read only from its start. A small member is read into memory.
//! A large one is streamed straight from the tar, so the next member must wait for it.

use std::io::{self, BufReader, Cursor, Read};
use std::sync::{Arc, Mutex};

use tar::EntryType;

use super::choice::Selector;
use super::links::{ArchiveEntry, Contents, Links};
use super::loose_file::LooseFile;
use super::members::{Archive, CheckedReader, chosen_member_names, held_member, member_name};
use crate::base::compression::{Codec, MAX_INFLATED_BYTES};
use crate::base::error::Result;
use crate::base::locking::lock;
use crate::input::{Input, Inputs};

const BLOCK_BYTES: u64 = 512;
/// A member below this size is read into memory. Of a larger one, this much is its preview.
const MAX_HELD_BYTES: u64 = 1 << 20;

/// What the headers before one member say.
struct TarHeader {
    name: String,
    entry: ArchiveEntry,
    data: TarData,
}

enum TarData {
    /// The bytes follow the header.
    Plain,
    /// A sparse file, with its holes filled.
    Expanded(Vec<u8>),
    /// A sparse file in a layout that cannot be read, or one that is too large to hold.
    Unsupported,
}

/// The decompressed bytes of a tar.
struct TarStream {
    bytes: Box<dyn Read + Send>,
    /// The unread bytes of the current member.
    data_left: u64,
    /// The number of zeros that fill its last block.
    padding: u64,
    headers_read: usize,
}

impl TarStream {
    fn open(file: &LooseFile) -> io::Result<Self> {
        const MAGIC_BYTES: u64 = 16;
        let mut stored = file.storage.reader()?;
        let mut head = Vec::new();
        stored.by_ref().take(MAGIC_BYTES).read_to_end(&mut head)?;
        let codec = Codec::by_magic(&head);
        let stored = BufReader::with_capacity(64 << 10, Cursor::new(head).chain(stored));
        let bytes = match codec {
            Some(codec) => codec.reader(stored)?,
            None => Box::new(stored),
        };
        Ok(Self { bytes, data_left: 0, padding: 0, headers_read: 0 })
    }

    /// Moves past the current member and the headers of the next. It is `None` at the tar's end.
    fn next_header(&mut self) -> io::Result<Option<TarHeader>> {
        let unread = self.data_left.saturating_add(self.padding);
        if io::copy(&mut self.bytes.by_ref().take(unread), &mut io::sink())? < unread {
            return Err(io::ErrorKind::UnexpectedEof.into());
        }
        self.headers_read += 1;
        let Some(first_block) = self.next_header_block()? else { return Ok(None) };
        // The parser borrows the stream for as long as it lives, so each member gets a new one.
        let mut parser = tar::Archive::new(first_block.as_slice().chain(&mut self.bytes));
        let mut entry = parser.entries()?.next().ok_or(io::ErrorKind::UnexpectedEof)??;
        let is_sparse = entry.header().entry_type() == EntryType::GNUSparse;
        let stored_bytes = if is_sparse { entry.header().entry_size()? } else { entry.size() };
        let header = describe(&mut entry)?;
        // To expand a sparse file, `describe` has read its data already.
        self.data_left = if matches!(header.data, TarData::Expanded(_)) { 0 } else { stored_bytes };
        // This is the distance to the next multiple of the block size, and cannot overflow.
        self.padding = stored_bytes.wrapping_neg() % BLOCK_BYTES;
        Ok(Some(header))
    }

    /// The next block that is not all zeros, or `None` at the end of the bytes. Two blocks of zeros
    /// end a tar, but another tar may be joined to it, and anything else that follows is a fault.
    fn next_header_block(&mut self) -> io::Result<Option<Vec<u8>>> {
        let mut zeros = 0;
        let mut block = Vec::new();
        loop {
            block.clear();
            self.bytes.by_ref().take(BLOCK_BYTES).read_to_end(&mut block)?;
            if block.iter().any(|&byte| byte != 0) {
                return Ok(Some(block));
            }
            // More than one block of zeros is enough: the second may be cut short.
            if block.is_empty() && zeros > BLOCK_BYTES {
                return Ok(None);
            }
            if block.is_empty() {
                return Err(io::ErrorKind::UnexpectedEof.into());
            }
            zeros += block.len() as u64;
        }
    }
}

fn describe(entry: &mut tar::Entry<impl Read>) -> io::Result<TarHeader> {
    let mut name = member_name(&entry.path_bytes());
    let bytes = entry.size();
    let target = entry.link_name_bytes().unwrap_or_default().into_owned();
    let mut data = TarData::Plain;
    let kind = match entry.header().entry_type() {
        EntryType::Symlink => ArchiveEntry::symbolic_link(&name, &target),
        EntryType::Link => ArchiveEntry::Link(Some(member_name(&target))),
        // The oldest tars mark a folder only by the slash at the end of its name.
        EntryType::Regular if bytes == 0 && entry.path_bytes().ends_with(b"/") => {
            ArchiveEntry::Folder
        }
        EntryType::Regular | EntryType::Continuous => {
            for extension in entry.pax_extensions()?.into_iter().flatten().flatten() {
                if extension.key_bytes().starts_with(b"GNU.sparse.") {
                    data = TarData::Unsupported;
                }
                if extension.key_bytes() == b"GNU.sparse.name" {
                    name = member_name(extension.value_bytes());
                }
            }
            ArchiveEntry::File { bytes }
        }
        EntryType::GNUSparse => {
            data = TarData::Unsupported;
            if bytes <= MAX_INFLATED_BYTES as u64 {
                let mut expanded = Vec::new();
                entry.read_to_end(&mut expanded)?;
                data = TarData::Expanded(expanded);
            }
            ArchiveEntry::File { bytes }
        }
        // Devices, pipes and global headers hold no file's bytes.
        _ => ArchiveEntry::Folder,
    };
    Ok(TarHeader { name, entry: kind, data })
}

/// Reads the data of the member whose header was the stream's `number`th.
struct MemberReader {
    stream: Arc<Mutex<TarStream>>,
    number: usize,
}

impl Read for MemberReader {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let stream = &mut *lock(&self.stream);
        if stream.headers_read != self.number {
            return Err(io::Error::other("the archive has moved on to its next member"));
        }
        let count = stream.bytes.by_ref().take(stream.data_left).read(buffer)?;
        stream.data_left -= count as u64;
        Ok(count)
    }
}

/// The input for the `size` bytes of a member. A fault in them is that member's damage.
fn member_input(bytes: Box<dyn Read + Send>, size: u64) -> Input<'static> {
    let mut bytes = CheckedReader::new(bytes, size, None);
    let mut head = Vec::new();
    let fault = bytes.by_ref().take(MAX_HELD_BYTES).read_to_end(&mut head).err();
    if fault.is_some() || (head.len() as u64) < MAX_HELD_BYTES {
        return held_member(head, fault);
    }
    let head = Arc::<[u8]>::from(head);
    let whole = Mutex::new(Some(Cursor::new(head.clone()).chain(bytes)));
    let mut input = Input::member(Arc::new(move || match lock(&whole).take() {
        Some(whole) => Ok(Box::new(whole)),
        None => Err(io::Error::other("it can be read only once")),
    }));
    input.provenance.preview = Some(head);
    input
}

/// One pass over the members of a tar.
struct TarPass {
    archive: Arc<Archive>,
    stream: Arc<Mutex<TarStream>>,
    selector: Selector,
    /// The tar's links. It is empty unless an earlier pass has built the table of contents.
    links: Links,
    /// The entries that this pass has read. At the end, they are checked for dangling links.
    seen: Contents,
    has_ended: bool,
}

impl TarPass {
    /// The next member that is chosen, or the fault that ends the tar.
    fn next_file(&mut self) -> Result<Option<Input<'static>>> {
        let archive = &self.archive;
        loop {
            let mut stream = lock(&self.stream);
            let header = stream.next_header();
            let number = stream.headers_read;
            drop(stream);
            let TarHeader { name, entry, data } = match header {
                Ok(Some(header)) => header,
                Ok(None) => {
                    archive.require_targets(&self.seen.links(), &self.selector)?;
                    return Ok(None);
                }
                Err(cause) => {
                    self.has_ended = true;
                    return Ok(Some(archive.fault(cause)));
                }
            };
            archive.require_within_limit(number)?;
            let size = if let ArchiveEntry::File { bytes } = entry { Some(bytes) } else { None };
            archive.add_to(&mut self.seen, &name, entry);
            let Some(size) = size else { continue };
            let Some(names) = chosen_member_names(&name, &self.links, &self.selector) else {
                continue;
            };
            let bytes: Box<dyn Read + Send> = match data {
                TarData::Plain => Box::new(MemberReader { stream: self.stream.clone(), number }),
                TarData::Expanded(bytes) => Box::new(Cursor::new(bytes)),
                TarData::Unsupported => return Err(archive.unsupported(&name, "is a sparse file")),
            };
            let input = member_input(bytes, size);
            return Ok(Some(archive.member(input, &name, names, contents_during_a_pass)));
        }
    }
}

impl Iterator for TarPass {
    type Item = Input<'static>;

    fn next(&mut self) -> Option<Self::Item> {
        if self.has_ended {
            return None;
        }
        let next = self.next_file();
        self.has_ended |= !matches!(next, Ok(Some(_)));
        next.unwrap_or_else(|error| Some(Input::failure(error)))
    }
}

/// Builds the table of contents, as far as the tar can be read. The main pass reports any fault.
pub fn contents(tar: &Archive) -> &Contents {
    tar.contents.get_or_init(|| {
        let mut contents = Contents::default();
        let Ok(mut stream) = TarStream::open(&tar.file) else { return contents };
        while let Ok(Some(header)) = stream.next_header()
            && tar.require_within_limit(stream.headers_read).is_ok()
        {
            tar.add_to(&mut contents, &header.name, header.entry);
        }
        contents
    })
}

/// The table of contents, for use while the members are being read. A pipe cannot have two readers
/// at once, so its table is available only if an earlier pass has built it.
fn contents_during_a_pass(tar: &Archive) -> Option<&Contents> {
    if tar.file.storage.has_independent_readers() {
        Some(contents(tar))
    } else {
        tar.contents.get()
    }
}

/// The members that `selector` takes, in the tar's own order. A fault of the tar comes last.
pub fn files(archive: Arc<Archive>, selector: Selector) -> Inputs<'static> {
    match TarStream::open(&archive.file) {
        Ok(stream) => Box::new(TarPass {
            links: archive.contents.get().map(Contents::links).unwrap_or_default(),
            archive,
            stream: Arc::new(Mutex::new(stream)),
            selector,
            seen: Contents::default(),
            has_ended: false,
        }),
        Err(cause) => Box::new([archive.fault(cause)].into_iter()),
    }
}
