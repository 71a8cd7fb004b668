//! The members of zip and tar archives. They are only read, so their names are just text.

use std::fs::File;
use std::io::{self, BufReader, Read, Seek, SeekFrom};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use flate2::CrcReader;
use zip::{CompressionMethod, ZipArchive};

use super::Choice;
use super::given::{Given, Kind};
use super::relay::{self, Failing, Relay};
use crate::base::compression::Codec;
use crate::base::error::{Error, ErrorKind, Result};
use crate::base::text::{grouped, quote};
use crate::input::{Input, Inputs};

/// An Android system image has about a tenth of this.
const MAX_MEMBERS: usize = 1_000_000;

pub fn begins_zip(head: &[u8]) -> bool {
    head.starts_with(b"PK\x03\x04") || head.starts_with(b"PK\x05\x06")
}

/// The checksum of a header tells a tar from a message that holds the same word.
pub fn begins_tar(head: &[u8]) -> bool {
    head.get(..512).filter(|block| block[257..].starts_with(b"ustar")).is_some_and(|block| {
        let stated = tar::Header::from_byte_slice(block);
        let mut computed = stated.clone();
        computed.set_cksum();
        stated.cksum().ok() == computed.cksum().ok()
    })
}

#[derive(Clone)]
struct Archive {
    path: PathBuf,
    choice: Arc<Choice>,
}

/// The members of `given` that `choice` takes. A fault of the archive comes last, as damage.
pub fn members(given: &Given, choice: Arc<Choice>) -> Inputs<'static> {
    let archive = Archive { path: given.path.clone(), choice };
    let members = match given.kind {
        Kind::Zip => archive.zip_members(),
        _ => given
            .reader()
            .map(|bytes| relay::inputs(move |relay| _ = archive.relay_tar(bytes, relay))),
    };
    members.unwrap_or_else(|error| Box::new([Input::failure(error)].into_iter()))
}

impl Archive {
    /// The name of a member, unless it is hidden or not chosen.
    fn name_of(&self, stored: &[u8]) -> Option<String> {
        let stored = String::from_utf8_lossy(stored);
        let parts =
            Vec::from_iter(stored.split(['/', '\\']).filter(|part| !["", "."].contains(part)));
        let is_hidden = parts.iter().any(|part| part.starts_with('.') && *part != "..");
        Some(parts.join("/")).filter(|name| !is_hidden && self.choice.takes(name))
    }

    fn member(&self, name: String, input: Input<'static>) -> Input<'static> {
        let mut input = input.named(format!("{}:{name}", self.path.display()));
        (input.origin.short_name, input.origin.is_member) = (Some(name), true);
        input
    }

    fn fault(&self, cause: io::Error) -> Input<'static> {
        let open = move || Ok(Box::new(Failing(cause.kind(), cause.to_string())) as _);
        let mut input = Input::member(Arc::new(open)).named(self.path.display().to_string());
        input.origin.is_fault = true;
        input
    }

    fn refusal(&self, kind: ErrorKind, message: String) -> Error {
        Error::new(kind, message).within(self.path.display())
    }

    fn require_few(&self, count: usize) -> Result<()> {
        let message =
            || format!("the archive has more than {} members", grouped(MAX_MEMBERS as u64));
        if count > MAX_MEMBERS { Err(self.refusal(ErrorKind::Limit, message())) } else { Ok(()) }
    }

    fn zip_members(self) -> Result<Inputs<'static>> {
        let file = File::open(&self.path)
            .map_err(|cause| Error::unreadable(self.path.display(), cause))?;
        // Without its index, or with that of an archive inside it, a zip is read as far as it goes.
        let Some(mut zip) =
            ZipArchive::new(BufReader::with_capacity(512, file)).ok().filter(|it| it.offset() == 0)
        else {
            return Ok(relay::inputs(move |relay| _ = self.relay_zip(relay)));
        };
        self.require_few(zip.len())?;
        let mut chosen = Vec::new();
        for (index, entry) in
            (0..zip.len()).filter_map(|index| Some((index, zip.by_index_data(index).ok()?)))
        {
            let name = entry
                .name()
                .map_or_else(|_| entry.name_raw().to_vec(), |it| it.as_bytes().to_vec());
            let Some(name) = self.name_of(&name).filter(|_| entry.is_file()) else { continue };
            let is_plain = [CompressionMethod::STORE, CompressionMethod::DEFLATE]
                .contains(&entry.compression());
            if entry.encrypted() || !is_plain {
                let how = if entry.encrypted() {
                    "is encrypted"
                } else {
                    "is neither stored nor deflated"
                };
                let message = format!(
                    "its member {} {how}; unpack the archive, and give the folder",
                    quote(&name)
                );
                return Err(self.refusal(ErrorKind::Input, message));
            }
            chosen.push((name, index));
        }
        chosen.sort_by(|a, b| Path::new(&a.0).cmp(Path::new(&b.0)));
        Ok(Box::new(chosen.into_iter().map(move |(name, index)| {
            let entry = match zip.by_index_raw(index) {
                Ok(entry) => entry,
                Err(cause) => return self.fault(io::Error::other(format!("{name}: {cause}"))),
            };
            let (path, start, stored) =
                (self.path.clone(), entry.data_start().unwrap_or(0), entry.compressed_size());
            let (is_deflated, size, crc) =
                (entry.compression() == CompressionMethod::DEFLATE, entry.size(), entry.crc32());
            // Each member has a handle of its own, so that threads inflate at the same time.
            let open = move || {
                let mut file = File::open(&path)?;
                file.seek(SeekFrom::Start(start))?;
                let bytes: Box<dyn Read + Send> = match is_deflated {
                    true => Box::new(flate2::read::DeflateDecoder::new(file.take(stored))),
                    false => Box::new(file.take(stored)),
                };
                Ok(Box::new(Checked { bytes: CrcReader::new(bytes), left: size, crc: Some(crc) })
                    as _)
            };
            self.member(name, Input::member(Arc::new(open)))
        })))
    }

    fn relay_zip(&self, relay: &Relay) -> Option<()> {
        let mut file = File::open(&self.path).map(BufReader::new);
        for _ in 0..MAX_MEMBERS {
            let Some(Ok(Some(entry))) = file.as_mut().ok().map(zip::read::read_zipfile_from_stream)
            else {
                break;
            };
            if let Some(name) = self.name_of(entry.name_raw()).filter(|_| entry.is_file()) {
                let left = entry.size();
                relay.send_member(
                    Checked { bytes: CrcReader::new(entry), left, crc: None },
                    |it| self.member(name, it),
                )?;
            }
        }
        relay.send(self.fault(io::ErrorKind::UnexpectedEof.into()))
    }

    fn relay_tar(&self, bytes: Box<dyn Read + Send>, relay: &Relay) -> Option<()> {
        let read = || -> io::Result<Option<()>> {
            let (mut bytes, mut head) = (bytes, Vec::new());
            bytes.by_ref().take(16).read_to_end(&mut head)?;
            let (codec, whole) = (
                Codec::by_magic(&head),
                BufReader::with_capacity(64 << 10, io::Cursor::new(head).chain(bytes)),
            );
            let mut tar = tar::Archive::new(match codec {
                Some(codec) => codec.reader(whole)?,
                None => Box::new(whole),
            });
            for (index, entry) in tar.entries()?.enumerate() {
                if let Err(error) = self.require_few(index + 1) {
                    return Ok(relay.send(Input::failure(error)));
                }
                let (entry, kinds) = (
                    entry?,
                    [
                        tar::EntryType::Regular,
                        tar::EntryType::Continuous,
                        tar::EntryType::GNUSparse,
                    ],
                );
                if let Some(name) = self
                    .name_of(&entry.path_bytes())
                    .filter(|_| kinds.contains(&entry.header().entry_type()))
                {
                    let bytes =
                        Checked { left: entry.size(), bytes: CrcReader::new(entry), crc: None };
                    if relay.send_member(bytes, |it| self.member(name, it)).is_none() {
                        return Ok(None);
                    }
                }
            }
            // The second of the two blocks that end a tar is still to come, and then any checksum.
            match io::copy(&mut tar.into_inner(), &mut io::sink())? {
                0 => Err(io::ErrorKind::UnexpectedEof.into()),
                _ => Ok(Some(())),
            }
        };
        read().unwrap_or_else(|cause| relay.send(self.fault(cause)))
    }
}

/// The bytes of a member, which end in an error unless they have the stated size and CRC.
struct Checked<R> {
    bytes: CrcReader<R>,
    left: u64,
    crc: Option<u32>,
}

impl<R: Read> Read for Checked<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let count = self.bytes.read(buffer)?;
        self.left = self
            .left
            .checked_sub(count as u64)
            .ok_or_else(|| io::Error::other("a member is longer than stated"))?;
        match count == 0 && !buffer.is_empty() {
            true if self.left > 0 => Err(io::ErrorKind::UnexpectedEof.into()),
            true if self.crc.is_some_and(|crc| crc != self.bytes.crc().sum()) => {
                Err(io::Error::other("a member does not match its checksum"))
            }
            _ => Ok(count),
        }
    }
}
