//! Whether the next layer of an input is a dump (base64 or hex), and how its lines are read.

use std::cmp::Reverse;
use std::collections::BTreeSet;
use std::io::ErrorKind;

use super::framing::Fit;
use super::layers::{Layer, Search, TrialLayer};
use super::lines;
use super::odd_lines::MessageLines;
use super::reading::Reading;
use super::sample::{HEAD_BYTES, Head, Sample, Soundness};
use crate::base::wire;
use crate::input::dump::{self, Lines, Notation};
use crate::input::{Encoding, Framing, Source};

/// Binary data has a control character within this many bytes, so it is ruled out cheaply.
const TELLING_BYTES: usize = 100;
/// A text of up to this many bytes, whose digits do not parse, is not taken for a damaged dump.
const SHORT_TEXT_BYTES: usize = 100;

impl Search<'_> {
    /// Whether the user has named base64 or hex.
    fn is_encoding_asked(&self) -> bool {
        !matches!(self.asked.encoding, Encoding::Auto | Encoding::Binary)
    }

    pub fn is_dump_asked(&self) -> bool {
        self.is_encoding_asked() || self.asked.framing == Framing::Lines
    }

    /// The dump that the user has asked for, if any, in its plainest notation. An empty input is
    /// one empty message, and needs no decoding.
    pub fn asked_dump(&self, head: &Head) -> Option<Layer> {
        let notation = Notation::default_for(self.asked.encoding);
        if self.asked.framing == Framing::Lines {
            Some(Layer::MessagePerLine(notation))
        } else if self.is_encoding_asked() && !head.bytes.is_empty() {
            Some(Layer::OneRun(notation))
        } else {
            None
        }
    }

    /// The best way to read `source`, which begins with `head`, as a dump, if there is any.
    pub fn best_dump(&self, source: &mut Source, head: &Head) -> Option<TrialLayer> {
        if self.asked.encoding == Encoding::Binary && self.asked.framing != Framing::Lines {
            return None;
        }
        let start = in_utf8(&head.bytes[..head.bytes.len().min(TELLING_BYTES)], TELLING_BYTES);
        if start.iter().any(|byte| byte.is_ascii_control() && !byte.is_ascii_whitespace()) {
            return None;
        }
        let text = Head { bytes: in_utf8(&head.bytes, 2 * HEAD_BYTES), is_whole: head.is_whole };
        let mut notations = lines::possible_notations(&text);
        if self.is_encoding_asked() {
            notations.retain(|notation| notation.encoding == self.asked.encoding);
        }
        // Base64 and hex are ASCII, so other letters can only be in the id of a database's row.
        if !start.is_ascii() {
            notations.retain(|notation| notation.lines == Lines::WithIds);
        }

        let mut trials = Vec::new();
        for notation in &notations {
            trials.extend(self.try_notation(notation, source, &text));
        }
        // The first notation wins a tie.
        let best = trials.into_iter().min_by_key(|trial| Reverse(trial.fit));
        let is_sound = best.is_some_and(|best| best.fit.soundness > Soundness::Broken);
        if is_sound || !self.may_be_lines() {
            return best;
        }

        match MessageLines::of(&text, &notations) {
            Some(found) => self.try_despite_odd_lines(&found, &text, best.is_some()),
            None => best,
        }
    }

    /// Tries a `text` that is broken as a whole in every notation, although most of its lines have
    /// been `found` to be messages. An odd line is one that is no message, such as a header.
    ///
    /// It is read as lines if the user has asked for a dump, or if some notation gave a broken
    /// trial and the first line is not the odd one. Otherwise the result is `None`, so that
    /// `opening::open` can refuse the input with the number of the odd line.
    fn try_despite_odd_lines(
        &self,
        found: &MessageLines,
        text: &Head,
        has_broken_trial: bool,
    ) -> Option<TrialLayer> {
        let is_damaged_dump = has_broken_trial && found.first_odd != Some(1);
        if !is_damaged_dump && !self.is_dump_asked() {
            return None;
        }
        let sample = Sample::of_lines(text, found.notation);
        Some(self.trial_of(Layer::MessagePerLine(found.notation), &sample))
    }

    /// Whether the options leave it open that each line is a message.
    fn may_be_lines(&self) -> bool {
        matches!(self.asked.framing, Framing::Auto | Framing::Lines)
    }

    fn trial_of(&self, layer: Layer, sample: &Sample) -> TrialLayer {
        TrialLayer { layer, fit: Fit::of(sample, self.candidates) }
    }

    /// Tries `notation` on `text`, which is the head of `source` in UTF-8.
    ///
    /// A notation with ids is tried only as a database's rows. Any other is tried in this order, as
    /// far as its `lines` allow: messages wrapped over lines, one message a line, one run of
    /// digits.
    fn try_notation(
        &self,
        notation: &'static Notation,
        source: &mut Source,
        text: &Head,
    ) -> Option<TrialLayer> {
        if notation.lines == Lines::WithIds {
            return self.try_rows_with_ids(notation, text);
        }
        let is_framing_open = self.asked.framing == Framing::Auto;
        if is_framing_open
            && notation.lines == Lines::JoinedOrMessages
            && let Some((width, unwrapped)) = lines::wrapped_messages(source, text, notation)
        {
            let sample = Sample::of_lines(&unwrapped, notation);
            return Some(self.trial_of(Layer::WrappedMessages(notation, width), &sample));
        }
        if self.asked.framing == Framing::Lines {
            return self.try_message_per_line(notation, text);
        }
        let one_run = self.try_one_run(notation, text);
        let soundness = one_run.map_or(Soundness::Broken, |trial| trial.fit.soundness);
        if is_framing_open && lines::are_messages(source, text, notation, soundness) {
            return self.try_message_per_line(notation, text);
        }
        one_run
    }

    fn try_rows_with_ids(&self, notation: &'static Notation, text: &Head) -> Option<TrialLayer> {
        if !self.may_be_lines() || !lines::have_ids(text, notation) {
            return None;
        }
        let sample = Sample::of_lines(text, notation);
        if sample.soundness == Soundness::Broken {
            return None;
        }
        Some(self.trial_of(Layer::MessagePerLine(notation), &sample))
    }

    fn try_message_per_line(&self, notation: &'static Notation, text: &Head) -> Option<TrialLayer> {
        let sample = Sample::of_lines(text, notation);
        if notation.lines == Lines::Joined || !sample.has_content() {
            return None;
        }
        Some(self.trial_of(Layer::MessagePerLine(notation), &sample))
    }

    fn try_one_run(&self, notation: &'static Notation, text: &Head) -> Option<TrialLayer> {
        let (mut decoded, fault) = Head::decoded(Ok(notation.reader(&text.bytes[..])), HEAD_BYTES);
        let is_truncated_by_head = !text.is_whole && fault == Some(ErrorKind::UnexpectedEof);
        let decodes = fault.is_none() || is_truncated_by_head;
        if !decodes || decoded.bytes.is_empty() {
            return None;
        }
        decoded.is_whole &= text.is_whole;
        self.try_decoded(Layer::OneRun(notation), &decoded)
    }

    /// Whether to decode a dump. `decoded` is the fit of the decoded bytes, and `plain` is the
    /// reading of the bytes as they are.
    pub fn dump_is_better(&self, decoded: Fit, plain: &Reading) -> bool {
        let as_it_is = plain.fit(self.candidates);
        if as_it_is.soundness == Soundness::Exact {
            if decoded == as_it_is && decoded.fields == 0 {
                // Both parse, and no type recognises either. Base64 and hex often parse as numeric
                // fields by chance, so they are decoded unless the plain fields are all strings.
                return !has_only_strings(&plain.sample());
            }
            return decoded.soundness == Soundness::Exact && decoded > as_it_is;
        }
        match decoded.soundness {
            // An exact reading wins over a damaged one, however many fields that one recognises.
            Soundness::Exact if plain.head.is_whole => true,
            // Digits that parse are decoded, unless the plain bytes are credible and fit better.
            Soundness::Exact | Soundness::Likely | Soundness::Unproven => {
                let is_plain_credible =
                    as_it_is.fields > 0 && as_it_is.soundness == Soundness::Likely;
                decoded >= as_it_is || !is_plain_credible
            }
            // A long text that decodes but does not parse is a damaged dump, unless it is prose,
            // whose letters are valid base64 too.
            Soundness::Broken => {
                plain.head.bytes.len() > SHORT_TEXT_BYTES && !is_prose(&plain.head.bytes)
            }
        }
    }
}

/// Up to `most` bytes of `text` in UTF-8. It is converted if it is in UTF-16.
fn in_utf8(text: &[u8], most: usize) -> Vec<u8> {
    let (decoded, _) = Head::decoded(Ok(dump::as_utf8(text)), most);
    decoded.bytes
}

/// Whether every top-level field in `sample` has a length prefix, as a string does.
fn has_only_strings(sample: &Sample) -> bool {
    let mut fields = sample.messages.iter().flat_map(|message| wire::fields(&message.bytes));
    fields.all(|field| field.tag.wire_type() == wire::LENGTH)
}

/// Whether `text` has words of many lengths, as no dump has.
fn is_prose(text: &[u8]) -> bool {
    const LONGEST_WORD: usize = 15;
    /// A hex listing has offsets, cells, a short last cell, and empty words between two blanks.
    const MOST_LENGTHS_IN_A_DUMP: usize = 4;
    let lengths = text.split(u8::is_ascii_whitespace).map(<[u8]>::len);
    let word_lengths = BTreeSet::from_iter(lengths.filter(|&length| length <= LONGEST_WORD));
    word_lengths.len() > MOST_LENGTHS_IN_A_DUMP
}
