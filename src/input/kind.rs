//! Telling archives and stored results from messages, by their first bytes.

use std::io::{self, Read};

use super::facts::{ending_of, is_sidecar};
use super::syntax::Syntax;
use crate::base::compression::Codec;
use crate::base::text;

/// A saved profile begins with a skippable zstd frame: its magic number, its length and this text.
pub const SAVED_PROFILE_MAGIC: &[u8] = b"\x5e\x2a\x4d\x18\x12\0\0\0protoprofile sizes";
pub const SAVED_PROFILE_ENDING: &str = "sizes";

/// This much is enough to recognise a report, in any text encoding, or an uncompressed archive.
const HEAD_BYTES: u64 = 1024;
/// How much more is read of a compressed file. zstd outputs nothing until it has a whole block.
const COMPRESSED_HEAD_BYTES: u64 = 160 << 10;

#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub enum FileKind {
    /// None of the others, so it may hold messages.
    #[default]
    Plain,
    Zip,
    Tar,
    SavedProfile,
    Report,
    /// Messages that a program hands over one by one.
    MessageList,
}

impl FileKind {
    /// Finds the kind of what `reader` holds. The bytes that it takes are added to `head`.
    pub fn of(reader: &mut dyn Read, head: &mut Vec<u8>) -> io::Result<Self> {
        reader.take(HEAD_BYTES).read_to_end(head)?;
        let kind = Self::of_plain(head);
        if kind != Self::Plain {
            return Ok(kind);
        }
        let Some(codec) = Codec::by_magic(head) else { return Ok(kind) };
        reader.take(COMPRESSED_HEAD_BYTES).read_to_end(head)?;
        let mut inflated = Vec::new();
        if let Ok(plain) = codec.reader(&head[..]) {
            // What cannot be inflated is no archive, and the walk will say what is wrong with it.
            let _ = plain.take(HEAD_BYTES).read_to_end(&mut inflated);
        }
        // Only these two kinds are recognised inside a codec.
        Ok(match Self::of_plain(&inflated) {
            kind @ (Self::SavedProfile | Self::Tar) => kind,
            _ => Self::Plain,
        })
    }

    /// The kind of the bytes that begin with `head`, without decompressing them.
    pub fn of_plain(head: &[u8]) -> Self {
        if head.starts_with(SAVED_PROFILE_MAGIC) {
            Self::SavedProfile
        } else if head.starts_with(b"PK\x03\x04") || head.starts_with(b"PK\x05\x06") {
            Self::Zip
        } else if begins_tar(head) {
            Self::Tar
        } else {
            Self::of_text(&head[..head.len().min(HEAD_BYTES as usize)])
        }
    }

    /// Tells a JSON report from other JSON, which stands for messages. A report may have been saved
    /// again with its keys in any order.
    fn of_text(head: &[u8]) -> Self {
        /// A report begins with one of these, which are the keys of its top level.
        const FIRST_KEYS: [&str; 17] = [
            "generator",
            "version",
            "root",
            "messages",
            "input_bytes",
            "total_bytes",
            "message_bytes",
            "cost",
            "options",
            "partial",
            "trace",
            "fields",
            "files",
            "archives",
            "damage",
            "largest",
            "warnings",
        ];
        /// The `head` of a report also contains all the keys of one of these lists, at any depth.
        const DISTINCTIVE_KEYS: [&[&str]; 4] =
            [&["input_bytes"], &["payload_bytes"], &["old_bytes"], &["input", "offset"]];
        if Syntax::of(head) != Some(Syntax::Json) {
            return Self::Plain;
        }
        let first_key = Syntax::Json.first_name(head).unwrap_or_default();
        let text = text::decode(head);
        let has_key = |key: &&str| text.contains(&format!("\"{key}\""));
        let has_report_keys = DISTINCTIVE_KEYS.iter().any(|keys| keys.iter().all(has_key));
        if FIRST_KEYS.contains(&&*first_key) && has_report_keys {
            Self::Report
        } else {
            Self::Plain
        }
    }

    pub fn is_archive(self) -> bool {
        matches!(self, Self::Zip | Self::Tar)
    }
}

/// The first top-level keys of the JSON in `reader`. The bytes that it reads are added to `head`.
pub fn top_keys(reader: &mut dyn Read, head: &mut Vec<u8>) -> io::Result<Vec<String>> {
    reader.take(HEAD_BYTES).read_to_end(head)?;
    Ok(Syntax::Json.top_fields(head).into_iter().map(|field| field.name).collect())
}

/// The oldest tars have no magic number, so a tar is recognised by its first header's checksum.
fn begins_tar(head: &[u8]) -> bool {
    head.get(..size_of::<tar::Header>()).is_some_and(|block| {
        let stated = tar::Header::from_byte_slice(block);
        let mut computed = stated.clone();
        computed.set_cksum();
        stated.cksum().ok() == computed.cksum().ok() && stated.entry_size().is_ok()
    })
}

/// Whether the file called `name` claims to be a saved profile.
pub fn is_named_as_saved_profile(name: &str) -> bool {
    ending_of(name).is_some_and(|ending| ending == SAVED_PROFILE_ENDING) && !is_sidecar(name)
}
