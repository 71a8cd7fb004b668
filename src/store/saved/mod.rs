//! Saved profiles: a tally with the part of the schema that names it. They merge exactly.

mod by_file;
mod convert;
mod double_counting;
mod findings;
mod format;
mod merge;
mod write;

use std::io::{self, Read, Write};

use prost::Message;

pub use self::double_counting::SeenProfiles;
use self::format::{SavedProfile, SavedVersion};
pub(crate) use self::merge::{Merger, require_sums};
pub(crate) use self::write::save;
use crate::base::compression::{Codec, MAX_INFLATED_BYTES};
use crate::base::error::{Error, ErrorKind, Result};
use crate::base::memory::require_room_for_paths;
use crate::base::text::with_commas;
use crate::base::wire;
use crate::count::plan::MAX_NODES;
use crate::input::Source;
use crate::input::kind::{
    SAVED_PROFILE_ENDING, SAVED_PROFILE_MAGIC as MAGIC, is_named_as_saved_profile,
};

/// The version of the format that this release writes, and the newest that it reads.
const VERSION: u32 = 1;

/// One saved profile, decoded but not yet checked.
pub struct Saved {
    profile: SavedProfile,
    /// The hash of the bytes that it was decoded from. It is 0 for a profile that `save` has made.
    hash: u64,
}

fn invalid(cause: impl std::fmt::Display) -> Error {
    Error::new(ErrorKind::Input, format!("this saved profile {cause}"))
}

/// The error for a profile that decodes, but contradicts itself.
fn corrupt() -> Error {
    undecodable("its parts do not fit together")
}

fn undecodable(cause: impl std::fmt::Display) -> Error {
    invalid(format!("is corrupt ({cause})"))
}

/// An error if an encoded profile has more nodes than a walk can make, or than fit in memory. They
/// are counted before decoding, since a node of two bytes takes over a hundred in memory.
fn require_few_nodes(encoded: &[u8]) -> Result<()> {
    let nodes = wire::fields(encoded).filter(|field| field.tag.number() == format::NODES).count();
    if nodes > MAX_NODES {
        let message =
            format!("this saved profile has more than {} paths", with_commas(MAX_NODES as u64));
        return Err(Error::new(ErrorKind::Limit, message));
    }
    // Twice the room is needed, since the decoded nodes stay in memory while the paths are built.
    require_room_for_paths(2 * nodes)
}

impl Saved {
    pub fn write(&self, out: &mut dyn Write) -> io::Result<()> {
        out.write_all(MAGIC)?;
        let mut compressor = zstd::bulk::Compressor::new(zstd::DEFAULT_COMPRESSION_LEVEL)?;
        compressor.include_checksum(true)?;
        out.write_all(&compressor.compress(&self.profile.encode_to_vec())?)
    }

    /// Reads a saved profile, which a user may have compressed once more. Errors name the input.
    pub fn read(mut source: Source) -> Result<Self> {
        let stored = source.stored().clone();
        let has_ending = is_named_as_saved_profile(stored.name());
        let head = source.peek(MAGIC.len());
        let codec = if head == MAGIC { None } else { Codec::by_magic(head) };
        let saved = match codec {
            Some(codec) => match codec.reader(source) {
                Ok(plain) => Self::inflate(io::BufReader::new(plain), has_ending),
                Err(cause) => Err(undecodable(cause)),
            },
            None => Self::inflate(source, has_ending),
        };
        // If reading the file failed, that error comes before any error from decoding it.
        stored.check()?;
        saved.map_err(|error| error.within(stored.name()))
    }

    /// Reads the magic bytes and the one zstd frame after them. `has_ending` only adds to an error.
    fn inflate(mut file: impl io::BufRead, has_ending: bool) -> Result<Self> {
        let mut bytes = Vec::new();
        let failure = |cause: io::Error| match cause.kind() {
            io::ErrorKind::UnexpectedEof => invalid("is cut short"),
            _ => undecodable(cause),
        };
        file.by_ref().take(MAGIC.len() as u64).read_to_end(&mut bytes).map_err(failure)?;
        if !MAGIC.starts_with(&bytes) {
            let mut message = String::from("this is not a saved profile");
            if has_ending {
                message += &format!(", though its name ends in .{SAVED_PROFILE_ENDING}");
            }
            return Err(Error::new(ErrorKind::Input, message));
        }
        bytes.clear();
        let decoder = zstd::Decoder::with_buffer(&mut file).map_err(failure)?.single_frame();
        decoder.take(MAX_INFLATED_BYTES as u64 + 1).read_to_end(&mut bytes).map_err(failure)?;
        if bytes.is_empty() {
            return Err(invalid("is cut short"));
        }
        if bytes.len() > MAX_INFLATED_BYTES {
            return Err(invalid(format!("inflates to over {} MiB", MAX_INFLATED_BYTES >> 20)));
        }
        if file.fill_buf().is_ok_and(|rest| !rest.is_empty()) {
            return Err(invalid("has more bytes after it; to merge profiles, give each as a file"));
        }
        Self::decode(&bytes)
    }

    pub fn decode(bytes: &[u8]) -> Result<Self> {
        match SavedVersion::decode(bytes).map_err(undecodable)?.version {
            1..=VERSION => {
                require_few_nodes(bytes)?;
                let profile = SavedProfile::decode(bytes).map_err(undecodable)?;
                Ok(Self { profile, hash: xxhash_rust::xxh3::xxh3_64(bytes) })
            }
            version => Err(invalid(format!(
                "has format version {version}, which needs a newer protoprofile"
            ))),
        }
    }
}
