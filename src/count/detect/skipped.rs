//! What a file that counts as not protobuf may hold all the same.

use std::io::ErrorKind;

use super::lines::{self, TELLING_LINES};
use super::names::{TELLING_BYTES, TopNames};
use super::odd_lines::SortedLines;
use super::opening::open;
use super::root::Candidates;
use super::sample::{Head, Soundness};
use super::textual::{Membership, is_written_as_json};
use super::wrappers::{MAX_LAYERS, Wrappers};
use crate::base::compression::{Codec, Compression};
use crate::base::path::NOT_PROTOBUF;
use crate::base::remark::Remark;
use crate::base::text;
use crate::count::dialect;
use crate::input::foreign::{self, Foreign};
use crate::input::syntax::Syntax;
use crate::input::{Closed, Input, Progress, Source, Wrapper};
use crate::schema::{Root, builtin};

/// A member of a folder or an archive that was not read as messages.
pub struct SkippedFile<'f> {
    pub name: &'f str,
    pub asked: Wrappers,
    pub candidates: Candidates<'f>,
    /// The type of the run's first file.
    pub first_type: Option<&'f Root>,
}

/// What there is to say about a [`SkippedFile`].
#[derive(Default)]
pub struct Doubt {
    pub closed: Option<Closed>,
    pub warning: Option<Remark>,
}

impl From<Closed> for Doubt {
    fn from(closed: Closed) -> Self {
        Self { closed: Some(closed), warning: None }
    }
}

impl SkippedFile<'_> {
    /// `source` is the file as it is stored. It stays at its start.
    pub fn doubt(&self, source: &mut Source) -> Doubt {
        let stored = source.peek(TELLING_BYTES);
        let Some(plain) = self.decompressed(stored) else { return Closed::Codec.into() };
        if let Some(closed) = foreign::closed_format(&plain) {
            return closed.into();
        }
        if plain == stored && foreign::is_named_as_compressed(self.name) {
            return Closed::Codec.into();
        }
        let clean_start = before_stray_character(&plain);
        let is_spoiled = clean_start.len() < plain.len();
        let was_kept_from_decoding = is_spoiled || self.asked != Wrappers::default();
        if was_kept_from_decoding && self.is_dump_of_messages(clean_start) {
            return self.skipped_text(is_spoiled);
        }
        let syntax = Syntax::of(&plain);
        if let Some(seen) = syntax.or_else(|| Syntax::of(clean_start))
            && !Foreign::is_other_text(&plain)
        {
            let doubt = self.doubt_of_text(&TopNames::of(&plain, seen), syntax.is_none());
            if doubt.closed.is_some() {
                return doubt;
            }
        }
        self.doubt_of_later_lines(&plain)
    }

    /// The doubt about a text that does not begin as messages do, but may have lines of them.
    fn doubt_of_later_lines(&self, plain: &[u8]) -> Doubt {
        // Zeros are half of UTF-16 that has no byte-order mark, and the start of a rotated log.
        let has_zeros = memchr::memchr(0, plain).is_some();
        let is_binary =
            |&byte: &u8| byte != 0 && byte.is_ascii_control() && !byte.is_ascii_whitespace();
        if has_zeros && plain.iter().any(is_binary) {
            return Doubt::default();
        }
        let mut bytes = text::decode(plain).into_owned().into_bytes();
        if has_zeros {
            bytes.retain(|&byte| byte != 0);
        }
        let text = Head { bytes, is_whole: plain.len() < TELLING_BYTES };
        if self.has_lines_of_messages(&text) || self.has_lines_of_messages(&last_column(&text)) {
            return Closed::Text.into();
        }
        let json = if has_zeros && Syntax::of(&text.bytes) == Some(Syntax::Json) {
            &text.bytes
        } else if let Some(start) = foreign::start_of_later_json(&text.bytes) {
            &text.bytes[start..]
        } else {
            return self.doubt_of_prefixed_json(&text.bytes);
        };
        self.doubt_of_text(&TopNames::of(json, Syntax::Json), false)
    }

    fn has_lines_of_messages(&self, text: &Head) -> bool {
        let sorted = SortedLines::of(text, &lines::possible_notations(text));
        sorted.is_some_and(|sorted| sorted.resemble_any(self.candidates))
    }

    /// The doubt about a text whose lines mostly end in JSON, as after a time or `data:`.
    fn doubt_of_prefixed_json(&self, text: &[u8]) -> Doubt {
        let mut objects = Vec::new();
        let first_lines = Vec::from_iter(lines::lines(text).take(TELLING_LINES));
        for line in first_lines.iter().filter(|line| line.ends_with(b"}")) {
            if let Some(start) = memchr::memmem::find(line, b"{\"") {
                objects.push(&line[start..]);
            }
        }
        if objects.is_empty() || 2 * objects.len() < first_lines.len() {
            return Doubt::default();
        }
        let names = TopNames::of(&objects.join(&b'\n'), Syntax::Json);
        match self.candidates {
            // An ordinary log may well share a name or two with the type.
            Candidates::Only(root) if !names.are_of(root) => Doubt::default(),
            _ => self.doubt_of_text(&names, false),
        }
    }

    /// The doubt about a text of messages. Unless it `is_spoiled`, the user has had it skipped.
    fn skipped_text(&self, is_spoiled: bool) -> Doubt {
        let mut doubt = Doubt::from(Closed::Text);
        if is_spoiled {
            let warning = format!(
                "{} begins as messages in text, but has a stray character, and counts as {NOT_PROTOBUF}",
                self.name
            );
            doubt.warning = Some(warning.into());
        }
        doubt
    }

    /// The start of what lies under the codecs that have a magic number. The result is `None` if one
    /// of them is corrupt, or is not the one that was asked for.
    fn decompressed(&self, stored: &[u8]) -> Option<Vec<u8>> {
        let mut head = Head { bytes: stored.to_vec(), is_whole: stored.len() < TELLING_BYTES };
        for _ in 0..MAX_LAYERS {
            let Some(codec) = Codec::by_magic(&head.bytes) else { return Some(head.bytes) };
            if ![Compression::Auto, codec.compression].contains(&self.asked.compression) {
                return None;
            }
            let (inner, fault) = Head::decoded(codec.reader(&head.bytes[..]), TELLING_BYTES);
            let has_run_out = !head.is_whole && fault == Some(ErrorKind::UnexpectedEof);
            if fault.is_some() && !has_run_out {
                return None;
            }
            head = inner;
        }
        None
    }

    /// Whether `plain` is base64 or hex that stands for messages.
    fn is_dump_of_messages(&self, plain: &[u8]) -> bool {
        /// Fewer digits than this decode and parse by chance.
        const MIN_BYTES: usize = 32;
        if plain.len() < MIN_BYTES {
            return false;
        }
        // A listing does not decode if its last line is cut.
        let last_break = memchr::memrchr(b'\n', plain);
        let whole_lines = last_break.map_or(plain, |at| &plain[..=at]);
        let opened = Input::bytes(whole_lines).open(&Progress::default()).and_then(|source| {
            open(source, Wrappers::default(), self.candidates, Membership::OtherMember)
        });
        let Ok((opened, reading)) = opened else { return false };
        let is_dump = opened.wrappers.iter().any(|wrapper| matches!(wrapper, Wrapper::Dump(_)));
        is_dump
            && reading.sample().soundness > Soundness::Broken
            && reading.resembles_any(self.candidates)
    }

    fn doubt_of_text(&self, names: &TopNames, is_spoiled: bool) -> Doubt {
        match self.candidates {
            Candidates::Only(root) if names.are_of(root) => self.skipped_text(is_spoiled),
            Candidates::Only(root) if names.any_known_to(root) => {
                let warning = format!(
                    "{} counts as {NOT_PROTOBUF}, since {} knows only some of its names",
                    self.name,
                    root.name(),
                );
                Doubt { closed: Some(Closed::Text), warning: Some(warning.into()) }
            }
            Candidates::Only(_) | Candidates::Raw => Doubt::default(),
            Candidates::Of(schema) => {
                let mut types = schema.own_types();
                types.retain(|root| !builtin::is_well_known(root.name()));
                types.extend(self.first_type.cloned());
                let json_types = dialect::roots().filter(|known| is_written_as_json(known.name));
                types.extend(json_types.filter_map(|known| schema.root(known.name).ok()));
                if types.iter().any(|root| names.all_known_to(root)) {
                    self.skipped_text(is_spoiled)
                } else {
                    Doubt::default()
                }
            }
        }
    }
}

/// `text` up to its first character that is not printable ASCII.
fn before_stray_character(text: &[u8]) -> &[u8] {
    let is_stray = |byte: &u8| !byte.is_ascii_graphic() && !byte.is_ascii_whitespace();
    text.split(is_stray).next().unwrap_or_default()
}

/// The last word of each line of `text`, which is where a table or a log would have a message.
fn last_column(text: &Head) -> Head {
    let mut words = Vec::new();
    for line in lines::lines(&text.bytes).take(TELLING_LINES) {
        words.extend(line.rsplit(|byte| b",; \t".contains(byte)).next());
    }
    Head { bytes: words.join(&b'\n'), is_whole: text.is_whole }
}
