//! What a file that counts as not protobuf may hold all the same.

use std::io::ErrorKind;

use super::names::{TELLING_BYTES, TopNames};
use super::opening::open;
use super::root::Candidates;
use super::sample::Head;
use super::textual::{Membership, is_written_as_json};
use super::wrappers::{MAX_LAYERS, Wrappers};
use crate::base::compression::{Codec, Compression};
use crate::base::path::NOT_PROTOBUF;
use crate::base::remark::Remark;
use crate::count::dialect;
use crate::input::foreign::{self, Foreign};
use crate::input::syntax::Syntax;
use crate::input::{Closed, Input, Progress, Source};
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
        if self.is_dump_of_messages(&plain) {
            return Closed::Text.into();
        }
        match Syntax::of(&plain) {
            Some(syntax) if !Foreign::is_other_text(&plain) => {
                self.doubt_of_text(&TopNames::of(&plain, syntax))
            }
            _ => Doubt::default(),
        }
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

    /// Whether `plain` is base64 or hex that only the wrappers that were asked for kept from being read.
    fn is_dump_of_messages(&self, plain: &[u8]) -> bool {
        if self.asked == Wrappers::default() || !plain.is_ascii() || plain.is_empty() {
            return false;
        }
        let opened = Input::bytes(plain).open(&Progress::default()).and_then(|source| {
            open(source, Wrappers::default(), self.candidates, Membership::OtherMember)
        });
        opened.is_ok_and(|(opened, reading)| {
            !opened.wrappers.is_empty() && reading.resembles_any(self.candidates)
        })
    }

    fn doubt_of_text(&self, names: &TopNames) -> Doubt {
        match self.candidates {
            Candidates::Only(root) if names.are_of(root) => Closed::Text.into(),
            Candidates::Only(root) if names.any_known_to(root) => {
                let warning = format!(
                    "{} counts as {NOT_PROTOBUF}, since {} knows only some of its names",
                    self.name,
                    root.name(),
                );
                Doubt { closed: None, warning: Some(warning.into()) }
            }
            Candidates::Only(_) | Candidates::Raw => Doubt::default(),
            Candidates::Of(schema) => {
                let mut types = schema.own_types();
                types.retain(|root| !builtin::is_well_known(root.name()));
                types.extend(self.first_type.cloned());
                let json_types = dialect::roots().filter(|known| is_written_as_json(known.name));
                types.extend(json_types.filter_map(|known| schema.root(known.name).ok()));
                if types.iter().any(|root| names.all_known_to(root)) {
                    Closed::Text.into()
                } else {
                    Doubt::default()
                }
            }
        }
    }
}
