//! The head of an input with its framing, once the wrappers are off. From this a run learns whether
//! the input is protobuf at all, and which type it has.

use std::sync::Arc;

use super::abridge;
use super::follow::{self, FramingCheck};
use super::framing::Fit;
use super::outline::Outline;
use super::ranking::{Ranked, TypeChoice};
use super::record_types::RecordTypes;
use super::root::Candidates;
use super::sample::{Head, Sample, Soundness, whole_field_bytes};
use crate::base::error::Result;
use crate::base::{text, wire};
use crate::input::foreign::ForeignFormat;
use crate::input::framing::{Framer, LAYOUTS};
use crate::input::kind::SAVED_PROFILE_MAGIC;
use crate::input::syntax::Syntax;
use crate::input::{Framing, Source};
use crate::schema::{Root, Schema};

/// One interpretation of an input: its decoded head, and the framing of the messages in it.
pub(crate) struct Reading {
    pub(super) framer: Framer,
    /// The head, after decoding.
    pub(super) head: Head,
    /// The type that the input has been parsed as, if it is JSON or text format.
    pub(super) text_type: Option<Root>,
    /// A short form of the first message, if that shows more of its type than the head does.
    pub(super) abridged: Option<Head>,
}

impl Reading {
    pub(super) fn new(framer: Framer, head: Head) -> Self {
        Self { framer, head, text_type: None, abridged: None }
    }

    /// The first of these `paths` of field numbers at which every payload in the sample is text.
    pub fn first_text_among<'p>(&self, paths: &'p [Vec<u32>]) -> Option<&'p Vec<u32>> {
        let sample = self.sample();
        let outline = Outline::of(&sample);
        paths.iter().find(|path| outline.at(path).is_some_and(|found| found.not_text() == 0))
    }

    pub(super) fn sample(&self) -> Sample<'_> {
        Sample::new(&self.head, self.framer)
    }

    /// Whether the records are lines of base64 or hex.
    pub(super) fn is_in_lines(&self) -> bool {
        self.framer.notation.is_some()
    }

    /// The sample that types are judged by.
    fn type_sample(&self) -> Sample<'_> {
        match &self.abridged {
            Some(message) => Sample::new(message, Framer::new(Framing::None, &[])),
            None => self.sample(),
        }
    }

    /// Sets `abridged`, if large fields in the head hide others that show more of the type.
    pub(super) fn abridge_if_useful(&mut self, source: &mut Source, candidates: Candidates) {
        let Candidates::Of(schema) = candidates else { return };
        if !abridge::is_useful(&self.head, self.framer) {
            return;
        }
        let fields_in_head = self.fit(candidates).fields;
        // With only built-in types, one that fits is enough, since it has shown evidence of its
        // format. The user's types may tie on the head, so more fields can still help.
        if fields_in_head > 0 && !schema.has_user_files() {
            return;
        }
        self.abridged = abridge::first_message(source, self.framer);
        if candidates.recognised_fields(&self.type_sample()) <= fields_in_head {
            self.abridged = None;
        }
    }

    pub fn is_empty(&self) -> bool {
        let sample = self.sample();
        !sample.has_content() && sample.type_hints.is_empty()
    }

    /// Whether the input is no longer than the head, and parses to its last byte.
    pub(super) fn is_exact(&self) -> bool {
        self.sample().soundness == Soundness::Exact
    }

    pub(super) fn fit(&self, candidates: Candidates) -> Fit {
        Fit::of(&self.sample(), candidates)
    }

    pub fn is_saved_profile(&self) -> bool {
        self.head.bytes.starts_with(SAVED_PROFILE_MAGIC)
    }

    pub fn has_compressed_records(&self) -> bool {
        let can_have = matches!(self.framer.framing(), Framing::U32Be | Framing::U32Le);
        can_have && self.sample().has_compressed_records
    }

    pub fn rank(&self, candidates: Candidates) -> Vec<Ranked> {
        candidates.rank(&self.type_sample())
    }

    /// The type of the input. See [`Candidates::choose`].
    pub fn choose_root(
        &self,
        candidates: Candidates,
        first: Option<&Root>,
        is_member: bool,
    ) -> Result<TypeChoice> {
        match &self.text_type {
            Some(root) => Ok(TypeChoice::of(Some(root))),
            None => candidates.choose(&self.type_sample(), first, is_member),
        }
    }

    /// Whether the bytes look like a message of one of the `candidates`, be it a damaged one.
    pub fn resembles_any(&self, candidates: Candidates) -> bool {
        candidates.any_resembled_by(&self.type_sample())
    }

    /// Whether the head is sound messages of a candidate in any framing, whichever was asked for.
    pub fn fits_in_some_framing(&self, candidates: Candidates) -> bool {
        let least = if self.head.is_whole { Soundness::Exact } else { Soundness::Likely };
        LAYOUTS.iter().any(|layout| {
            let sample = Sample::new(&self.head, Framer::new(layout.framing, &self.head.bytes));
            sample.soundness >= least && candidates.recognised_fields(&sample) > 0
        })
    }

    /// Whether the records have headers that name their types.
    pub fn names_types(&self) -> bool {
        self.framer.framing() != Framing::None && !self.sample().type_hints.is_empty()
    }

    /// The type of an input whose records name their types, and the type of each record. If the
    /// records name different types, each keeps the one that it names, even if a type is `given`.
    pub fn choose_record_types(
        &self,
        schema: Arc<Schema>,
        given: Option<&Root>,
        first: Option<&Root>,
        is_member: bool,
    ) -> Result<(TypeChoice, RecordTypes)> {
        RecordTypes::choose(schema, &self.sample(), given, first, is_member)
    }

    /// Whether `source`, which is a member of a folder or an archive, counts as protobuf.
    ///
    /// A head of only zeros never does. An input that is no longer than the head must parse
    /// exactly, or look like a damaged message of a candidate. For a longer one it is also enough
    /// that its head mostly parses, or that its length prefixes are right beyond the head.
    pub fn holds_messages(&self, source: &mut Source, candidates: Candidates) -> bool {
        if self.text_type.is_some() {
            return true;
        }
        let head = &self.head.bytes;
        if !head.is_empty() && head.iter().all(|&byte| byte == 0) {
            return false;
        }
        let soundness = self.sample().soundness;
        if soundness == Soundness::Exact {
            return true;
        }
        // JSON often parses for a while. A real message looks like JSON only if its first tag is
        // 0x0a, which is also a line break.
        if !self.is_in_lines() && !head.starts_with(b"\n") && Syntax::of(head).is_some() {
            return false;
        }
        let is_long = !self.head.is_whole;
        // A log whose lines repeat can parse for any length, but hardly to its last byte.
        if is_long && !self.is_in_lines() && text::is_readable(head) {
            return follow::follow_lengths(source, self.framer).is_sound()
                || self.resembles_any(candidates);
        }
        if (is_long && soundness == Soundness::Likely) || self.resembles_any(candidates) {
            return true;
        }
        let is_one_message = self.framer.framing() == Framing::None;
        is_long && soundness == Soundness::Unproven && is_one_message && fields_go_on(source)
    }

    /// The other format that the bytes look like, if any.
    pub fn foreign_format(&self) -> Option<ForeignFormat> {
        if self.is_in_lines() || self.text_type.is_some() {
            return None;
        }
        ForeignFormat::resembled_by(&self.head.bytes)
    }

    /// Whether the bytes are protobuf although they begin with another format's magic number. With
    /// an `asked` framing they are, unless the head is readable text. Otherwise they must parse
    /// well past the head.
    pub(super) fn outranks_magic(&self, source: &mut Source, asked: Framing) -> bool {
        if asked != Framing::Auto {
            return !text::is_readable(&self.head.bytes);
        }
        if self.head.is_whole {
            return false;
        }
        match follow::follow_lengths(source, self.framer) {
            FramingCheck::Whole => true,
            // Any bytes may begin one long field, but a second record is no accident.
            FramingCheck::SoFar => self.framer.framing() != Framing::None,
            FramingCheck::Broken | FramingCheck::Unseen => false,
        }
    }

    /// Whether the bytes stay protobuf, although they also look like text or another format.
    pub(super) fn is_credible(&self, candidates: Candidates) -> bool {
        let Fit { fields, soundness } = self.fit(candidates);
        // Short text often parses up to a field that seems to be cut. So it must fit a type, and
        // begin with a line break, which is also the tag of field 1.
        let is_short_text = self.head.is_whole && text::is_readable(&self.head.bytes);
        match soundness {
            Soundness::Exact => true,
            Soundness::Broken => false,
            Soundness::Likely | Soundness::Unproven if is_short_text => {
                fields > 0 && self.head.bytes.starts_with(b"\n")
            }
            Soundness::Likely => true,
            Soundness::Unproven => fields > 0,
        }
    }
}

/// Whether `source`, whose first field is longer than the head, parses as fields for
/// `FOLLOWED_BYTES` or to its end.
fn fields_go_on(source: &mut Source) -> bool {
    const FOLLOWED_BYTES: usize = 16 << 20;
    let bytes = source.peek(FOLLOWED_BYTES);
    let whole = whole_field_bytes(bytes);
    let is_truncated = matches!(wire::field(&bytes[whole..]), Err(wire::Fault::Short));
    whole == bytes.len() || (is_truncated && bytes.len() == FOLLOWED_BYTES)
}
