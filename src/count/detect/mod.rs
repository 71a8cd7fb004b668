//! Finding out from the start of an input how it is wrapped, and what type it holds.

mod abridge;
mod follow;
mod framing;
mod layers;
mod line_breaks;
mod lines;
mod named_type;
mod names;
mod outline;
mod record_types;
mod root;
mod sample;
mod score;
mod skipped;
mod textual;

use std::sync::Arc;

use self::follow::Reach;
use self::framing::Fit;
use self::layers::Search;
use self::outline::Outline;
pub(crate) use self::record_types::RecordTypes;
pub(crate) use self::root::{Candidates, Ranked, TypeChoice};
use self::sample::{Head, Sample, Soundness};
pub(crate) use self::score::Score;
pub(crate) use self::skipped::{Doubt, SkippedFile};
pub(crate) use self::textual::Membership;
use self::textual::Textual;
use crate::base::compression::Compression;
use crate::base::error::Result;
use crate::base::{text, wire};
use crate::input::foreign::Foreign;
use crate::input::framing::Framer;
use crate::input::kind::SAVED_PROFILE_MAGIC;
use crate::input::syntax::Syntax;
use crate::input::{Encoding, Framing, Opened, Source};
use crate::schema::{Root, Schema};

/// Wrappers nested deeper than this are taken as data: a gzip file can inflate to itself.
const MAX_LAYERS: usize = 5;

/// The wrappers that the user has named. The others are found.
#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub(crate) struct Wrappers {
    pub compression: Compression,
    pub encoding: Encoding,
    pub framing: Framing,
}

/// How the start of an input is read.
pub(crate) struct Reading {
    framer: Framer,
    /// The head, after decoding.
    head: Head,
    /// The type that the input has been parsed as, if it is JSON or text format.
    text_type: Option<Root>,
    /// A short form of the first message, if that shows more of its type than the head does.
    abridged: Option<Head>,
}

impl Reading {
    fn new(framer: Framer, head: Head) -> Self {
        Self { framer, head, text_type: None, abridged: None }
    }

    /// The first of these `paths` of field numbers at which the sample has text and nothing else.
    pub fn first_text_among<'p>(&self, paths: &'p [Vec<u32>]) -> Option<&'p Vec<u32>> {
        let sample = self.sample();
        let outline = Outline::of(&sample);
        paths.iter().find(|path| outline.at(path).is_some_and(|found| found.not_text() == 0))
    }
    fn sample(&self) -> Sample<'_> {
        Sample::new(&self.head, self.framer)
    }

    /// The sample that types are judged by.
    fn type_sample(&self) -> Sample<'_> {
        match &self.abridged {
            Some(message) => Sample::new(message, Framer::new(Framing::None, &[])),
            None => self.sample(),
        }
    }

    /// Looks past the large fields of `source`, if the head may leave its type open.
    fn look_further(&mut self, source: &mut Source, candidates: Candidates) {
        let Candidates::Of(schema) = candidates else { return };
        if !abridge::is_useful(&self.head, self.framer) {
            return;
        }
        let fields_in_head = self.fit(candidates).fields;
        // A built-in type that fits has shown its evidence, but the user's types may tie.
        if fields_in_head > 0 && !schema.has_own_files() {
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
    fn is_exact(&self) -> bool {
        self.sample().soundness == Soundness::Exact
    }

    fn fit(&self, candidates: Candidates) -> Fit {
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

    pub fn choose_root(
        &self,
        candidates: Candidates,
        first: Option<&Root>,
        is_member: bool,
    ) -> Result<TypeChoice> {
        match &self.text_type {
            Some(root) => Ok(TypeChoice { root: Some(root.clone()), ..TypeChoice::default() }),
            None => candidates.choose(&self.type_sample(), first, is_member),
        }
    }

    /// Whether the bytes look like a message of one of the `candidates`, be it a damaged one.
    pub fn resembles_any(&self, candidates: Candidates) -> bool {
        candidates.any_resembled_by(&self.type_sample())
    }

    /// Whether the records have headers that name their types.
    pub fn names_types(&self) -> bool {
        self.framer.framing() != Framing::None && !self.sample().type_hints.is_empty()
    }

    /// The same as [`Self::choose_root`] for such records, with the type of each. A `given` type
    /// does not stand for records that name another, if some name different ones.
    pub fn choose_record_types(
        &self,
        schema: Arc<Schema>,
        given: Option<&Root>,
        first: Option<&Root>,
        is_member: bool,
    ) -> Result<(TypeChoice, RecordTypes)> {
        RecordTypes::choose(schema, &self.sample(), given, first, is_member)
    }

    /// Whether the bytes of `source` parse, or look like a damaged message of a candidate.
    pub fn holds_messages(&self, source: &mut Source, candidates: Candidates) -> bool {
        /// A field that is longer than the head is followed this far, to see whether more come.
        const FOLLOWED_BYTES: usize = 16 << 20;
        let sample = self.sample();
        let is_whole = self.head.is_whole;
        let is_zeros = !self.head.bytes.is_empty() && self.head.bytes.iter().all(|&byte| byte == 0);
        // JSON often parses for a while. Only a message whose first tag is a line break looks like it.
        let is_skipped_text = self.framer.notation.is_none()
            && !self.head.bytes.starts_with(b"\n")
            && Syntax::of(&self.head.bytes).is_some();
        match sample.soundness {
            _ if self.text_type.is_some() => true,
            _ if is_zeros => false,
            Soundness::Exact => true,
            _ if is_skipped_text => false,
            Soundness::Likely if !is_whole => true,
            _ if self.resembles_any(candidates) => true,
            Soundness::Unproven if !is_whole && self.framer.framing() == Framing::None => {
                let bytes = source.peek(FOLLOWED_BYTES);
                let whole: usize = wire::fields(bytes).map(|field| field.bytes).sum();
                let goes_on = matches!(wire::field(&bytes[whole..]), Err(wire::Fault::Short));
                whole == bytes.len() || goes_on && bytes.len() == FOLLOWED_BYTES
            }
            _ => false,
        }
    }

    /// The other format that the bytes look like, if any.
    pub fn resembles(&self) -> Option<Foreign> {
        (self.framer.notation.is_none() && self.text_type.is_none())
            .then(|| Foreign::resembled_by(&self.head.bytes))?
    }

    /// Whether the bytes are protobuf by the user's word or by their soundness past the head, either
    /// of which outranks another format's magic number.
    fn outranks_magic(&self, source: &mut Source, asked: Framing) -> bool {
        if asked != Framing::Auto {
            return !text::is_readable(&self.head.bytes);
        }
        if self.head.is_whole {
            return false;
        }
        match follow::follow(source, self.framer) {
            Reach::Whole => true,
            // Any bytes may begin one long field, but a second record is no accident.
            Reach::SoFar => self.framer.framing() != Framing::None,
            Reach::Broken | Reach::Unproven => false,
        }
    }

    /// Whether there is reason to take the bytes for protobuf, whatever else they look like.
    fn is_credible(&self, candidates: Candidates) -> bool {
        let Fit { fields, soundness } = self.fit(candidates);
        // Short text often parses up to a field that seems to be cut.
        let is_short_text = self.head.is_whole && text::is_readable(&self.head.bytes);
        match soundness {
            Soundness::Exact => true,
            Soundness::Broken => false,
            _ if is_short_text => fields > 0 && self.head.bytes.starts_with(b"\n"),
            Soundness::Likely => true,
            Soundness::Unproven => fields > 0,
        }
    }
}

/// Takes the wrappers off `source`. Another format is an error, unless the user has asked
/// for the bytes as they are.
pub(crate) fn open<'a>(
    mut source: Source<'a>,
    asked: Wrappers,
    candidates: Candidates,
    membership: Membership,
) -> Result<(Opened<'a>, Reading)> {
    if source.stored().is_message_list() {
        let reading = Reading::new(Framer::of_message_list(), Head::of(&mut source));
        source.stored().check()?;
        return Ok((Opened { source, framer: reading.framer, wrappers: Vec::new() }, reading));
    }
    // JSON and text format lie beneath every other layer.
    let encoding =
        if Syntax::asked_by(asked.encoding).is_some() { Encoding::Binary } else { asked.encoding };
    let search =
        Search { asked: Wrappers { encoding, ..asked }, candidates, is_complete: true, layers: 0 };
    let mut wrappers = Vec::new();
    let (mut source, mut reading) = search.unwrap(source, &mut wrappers);
    source.stored().check()?;
    if let Some(textual) = Textual::find(&mut source, &reading, asked, candidates, membership) {
        return textual.open(source, wrappers);
    }
    if asked.framing != Framing::None
        && asked.encoding != Encoding::Binary
        && !reading.is_saved_profile()
        && let Some(foreign) = reading.resembles()
        && !reading.is_credible(candidates)
        && !reading.outranks_magic(&mut source, asked.framing)
    {
        let within = if wrappers.is_empty() {
            String::new()
        } else {
            format!(", under its {},", wrappers.join(" and "))
        };
        return Err(foreign.refusal(&format!("{}{within}", source.stored().name())));
    }
    reading.look_further(&mut source, candidates);
    if reading.framer.framing() != Framing::None {
        wrappers.push(format!("{} framing", reading.framer.framing()));
    }
    Ok((Opened { source, framer: reading.framer, wrappers }, reading))
}
