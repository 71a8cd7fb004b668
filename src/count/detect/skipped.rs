//! Whether a member of a folder or an archive that was not read as protobuf may hold messages.
//!
//! A budget cannot assume that such a file has no matches. So when in doubt, the answer is yes.

use std::io::ErrorKind;

use super::buried::{self, MAX_SEARCHED_BYTES};
use super::layers::{MAX_LAYERS, Wrappers};
use super::names::{NAME_SAMPLE_BYTES, TopNames};
use super::opening::open;
use super::root::Candidates;
use super::sample::{Head, Soundness};
use super::textual::{InputOrigin, is_written_as_json};
use crate::base::compression::{Codec, Compression};
use crate::base::path::NOT_PROTOBUF;
use crate::base::remark::Remark;
use crate::count::{dialect, transcode};
use crate::input::foreign::{self, ForeignFormat};
use crate::input::syntax::Syntax;
use crate::input::{Input, Progress, Source, WhyUnread, Wrapper};
use crate::schema::{Root, builtin};

/// A member of a folder or an archive that was not read as messages.
pub struct SkippedFile<'f> {
    pub name: &'f str,
    pub asked: Wrappers,
    pub candidates: Candidates<'f>,
    /// The type of the run's first file.
    pub first_type: Option<&'f Root>,
}

/// Why a [`SkippedFile`] may hold messages, if it may, and the warning for the user.
pub struct Doubt {
    pub why_unread: Option<WhyUnread>,
    pub warning: Option<Remark>,
}

impl SkippedFile<'_> {
    /// `source` is the file as it is stored. It stays at its start.
    pub fn doubt(&self, source: &mut Source) -> Doubt {
        let why_unread = self.why_unread(source);
        let mut warning = None;
        // A user who has named the wrappers expects other text to be skipped.
        if why_unread == Some(WhyUnread::Text) && self.asked == Wrappers::default() {
            let name = self.name;
            let sentence = format!(
                "{name} counts as {NOT_PROTOBUF}, but may hold messages; give it alone to see why"
            );
            warning = Some(sentence.into());
        }
        Doubt { why_unread, warning }
    }

    /// What has kept the file's messages from being read, or `None` if it holds none.
    fn why_unread(&self, source: &mut Source) -> Option<WhyUnread> {
        let Some(start) = self.decompressed(source, NAME_SAMPLE_BYTES) else {
            return Some(WhyUnread::Codec);
        };
        if let Some(why_unread) = foreign::unread_format(&start.bytes) {
            return Some(why_unread);
        }
        let has_no_magic = start.bytes == source.peek(NAME_SAMPLE_BYTES);
        if has_no_magic && foreign::is_named_as_compressed(self.name) {
            return Some(WhyUnread::Codec);
        }
        if self.begins_as_dump(&start.bytes) || self.begins_with_known_names(&start.bytes) {
            return Some(WhyUnread::Text);
        }
        // A README may quote a message as an example.
        if is_readme(self.name) || is_binary(&start.bytes) {
            return None;
        }
        let Some(whole) = self.decompressed(source, MAX_SEARCHED_BYTES) else {
            return Some(WhyUnread::Codec);
        };
        if self.has_buried_messages(&whole) { Some(WhyUnread::Text) } else { None }
    }

    /// Up to `most` bytes of what lies under the codecs that have a magic number. The result is
    /// `None` if one of them is corrupt, or is not the one that was asked for.
    fn decompressed(&self, source: &mut Source, most: usize) -> Option<Head> {
        let stored = source.peek(most);
        let mut head = Head { bytes: stored.to_vec(), is_whole: stored.len() < most };
        for _ in 0..MAX_LAYERS {
            let Some(codec) = Codec::by_magic(&head.bytes) else { return Some(head) };
            if ![Compression::Auto, codec.compression].contains(&self.asked.compression) {
                return None;
            }
            let (inner, fault) = Head::decoded(codec.reader(&head.bytes[..]), most);
            let has_run_out = !head.is_whole && fault == Some(ErrorKind::UnexpectedEof);
            if fault.is_some() && !has_run_out {
                return None;
            }
            head = inner;
        }
        None
    }

    /// Whether `start` is base64 or hex of messages, which a stray character or an option has kept
    /// from being decoded.
    fn begins_as_dump(&self, start: &[u8]) -> bool {
        /// Fewer digits than this decode and parse by chance.
        const MIN_BYTES: usize = 32;
        let is_stray = |byte: &u8| !byte.is_ascii_graphic() && !byte.is_ascii_whitespace();
        let clean = start.split(is_stray).next().unwrap_or_default();
        // With no stray character and no option, opening the file has tried these very bytes.
        let was_tried_already = clean.len() == start.len() && self.asked == Wrappers::default();
        if was_tried_already || clean.len() < MIN_BYTES {
            return false;
        }
        // A listing does not decode if its last line is cut.
        let whole_lines = memchr::memrchr(b'\n', clean).map_or(clean, |at| &clean[..=at]);
        let opened = Input::bytes(whole_lines).open(&Progress::default()).and_then(|source| {
            open(source, Wrappers::default(), self.candidates, InputOrigin::NonProtobufMember)
        });
        let Ok((opened, reading)) = opened else { return false };
        let is_dump = opened.wrappers.iter().any(|wrapper| matches!(wrapper, Wrapper::Dump(_)));
        is_dump
            && reading.sample().soundness > Soundness::Broken
            && reading.resembles_any(self.candidates)
    }

    /// Whether `start` is JSON or text format that has a top-level name of the pinned type.
    fn begins_with_known_names(&self, start: &[u8]) -> bool {
        let Candidates::Only(root) = self.candidates else { return false };
        let Some(syntax) = Syntax::of(start) else { return false };
        let names = TopNames::of(start, syntax);
        !ForeignFormat::is_other_text(start) && (names.any_known_to(root) || names.fit_type(root))
    }

    /// Whether a text has messages anywhere among other things. If its type is pinned, a text that
    /// is too long to be searched in full is assumed to have some.
    fn has_buried_messages(&self, text: &Head) -> bool {
        let is_pinned = matches!(self.candidates, Candidates::Only(_));
        if is_pinned && !text.is_whole {
            return true;
        }
        let text = buried::without_noise(&text.bytes);
        let types = self.likely_types();
        for names in buried::names_of_objects(&text) {
            // A pinned type must know most of the names. Any other must know all, since among many
            // types one will know most names of almost any object.
            let needed = if is_pinned { names.len() / 2 + 1 } else { names.len() };
            let known = |root| names.iter().filter(|name| transcode::knows(root, name)).count();
            if types.iter().any(|root| known(root) >= needed) {
                return true;
            }
        }
        buried::has_dumps(&text, self.candidates)
    }

    /// The types that a text in this run may be meant as.
    fn likely_types(&self) -> Vec<Root> {
        let schema = match self.candidates {
            Candidates::Raw => return Vec::new(),
            Candidates::Only(root) => return vec![root.clone()],
            Candidates::Of(schema) => schema,
        };
        let mut types = schema.user_roots();
        types.retain(|root| !builtin::is_well_known(root.name()));
        types.extend(self.first_type.cloned());
        for known in dialect::roots().filter(|known| is_written_as_json(known.name)) {
            types.extend(schema.root(known.name).ok());
        }
        types
    }
}

/// Whether `bytes` have a zero and another unusual control byte. Zeros alone are not enough: they
/// are half of UTF-16, and the start of a rotated log.
fn is_binary(bytes: &[u8]) -> bool {
    let is_control = |byte: &u8| byte.is_ascii_control() && !b"\0\t\n\x0c\r\x1b".contains(byte);
    bytes.contains(&0) && bytes.iter().any(is_control)
}

fn is_readme(name: &str) -> bool {
    let file_name = name.rsplit('/').next().unwrap_or(name);
    file_name.to_ascii_lowercase().starts_with("readme")
}
