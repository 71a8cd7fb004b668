//! Taking the layers of compression and of base64 or hex off an input, outermost first.
//!
//! A magic number or an option settles a layer. Any other is tried on the head, and is taken off if
//! what lies in it fits a type better than the bytes do as they are.

use std::cmp::Reverse;
use std::collections::BTreeSet;
use std::io::ErrorKind;

use super::framing::{self, Fit, FramingSearch};
use super::odd_lines::MessageLines;
use super::reading::Reading;
use super::root::Candidates;
use super::sample::{HEAD_BYTES, Head, Sample, Soundness};
use super::wrappers::{MAX_LAYERS, Wrappers};
use super::{line_breaks, lines};
use crate::base::compression::{CODECS, Codec, Compression, Sign};
use crate::base::wire;
use crate::input::dump::{self, Lines, Notation};
use crate::input::framing::{Framer, LineSource};
use crate::input::kind::SAVED_PROFILE_MAGIC;
use crate::input::syntax::Syntax;
use crate::input::{Encoding, Framing, Input, Progress, Source, Wrapper, foreign};

/// How far the frames that zstd skips are looked past.
const MAX_SKIPPED_BYTES: usize = 32 << 20;
/// This many bytes show that binary data is no text dump. Fewer are too few to pass for a dump or a
/// compressed stream that is damaged.
const FIRST_BYTES: usize = 100;

#[derive(Clone, Copy)]
enum Layer {
    Codec(&'static Codec),
    /// One run of digits, whatever lines it has.
    OneRun(&'static Notation),
    /// One message on each line.
    MessagePerLine(&'static Notation),
    /// Messages that are each wrapped over lines of this width.
    WrappedMessages(&'static Notation, usize),
}

/// What one look at the start of some bytes has found.
enum Found {
    Layer(Layer),
    /// No layer is left.
    Messages(Reading),
}

/// What is still to be found out about one input.
#[derive(Clone, Copy)]
pub struct Search<'s> {
    pub asked: Wrappers,
    pub candidates: Candidates<'s>,
    /// Whether the bytes that are searched are all there are, and not just a decoded head.
    pub is_complete: bool,
    /// How many layers have been taken off.
    pub layers: usize,
}

impl Search<'_> {
    /// Takes every layer off `source`, and adds each to `taken_off`.
    pub fn take_off_layers<'a>(
        mut self,
        mut source: Source<'a>,
        taken_off: &mut Vec<Wrapper>,
    ) -> (Source<'a>, Reading) {
        loop {
            let layer = match self.next_layer(&mut source) {
                Found::Layer(layer) => layer,
                Found::Messages(reading) => return (source, reading),
            };
            self = self.beneath(layer);
            source = match layer {
                Layer::Codec(codec) => {
                    taken_off.push(Wrapper::Codec(codec.compression));
                    source.decoded(codec.compression.to_string(), |stored| codec.reader(stored))
                }
                Layer::OneRun(notation) => {
                    taken_off.push(Wrapper::Dump(notation.name));
                    source.decoded(notation.name.into(), |text| Ok(notation.reader(text)))
                }
                Layer::MessagePerLine(notation) => {
                    taken_off.push(Wrapper::Dump(notation.name));
                    let mut lines = source.decoded("text".into(), |text| Ok(dump::as_utf8(text)));
                    let reading = Reading::new(Framer::of_lines(notation), self.head(&mut lines));
                    return (lines, reading);
                }
                Layer::WrappedMessages(notation, width) => {
                    taken_off.push(Wrapper::Dump(notation.name));
                    let join = |text| Ok(dump::join_rows(dump::as_utf8(text), width));
                    let mut lines = source.decoded("text".into(), join);
                    let mut framer = Framer::of_lines(notation);
                    framer.line_source = LineSource::WrappedRows;
                    let reading = Reading::new(framer, self.head(&mut lines));
                    return (lines, reading);
                }
            };
        }
    }

    fn head(&self, source: &mut Source) -> Head {
        let head = Head::of(source);
        Head { is_whole: head.is_whole && self.is_complete, ..head }
    }

    /// The search for what lies in `layer`. Text is decoded once, and so is a codec that was asked for.
    fn beneath(mut self, layer: Layer) -> Self {
        match (layer, self.asked.compression) {
            (Layer::Codec(_), Compression::Auto) => {}
            (Layer::Codec(_), _) => self.asked.compression = Compression::None,
            _ => self.asked.encoding = Encoding::Binary,
        }
        Self { layers: self.layers + 1, ..self }
    }

    fn is_text_asked(&self) -> bool {
        self.asked.framing == Framing::Lines
            || !matches!(self.asked.encoding, Encoding::Auto | Encoding::Binary)
    }

    /// The outermost layer of `source` or, if it has none, how it is read.
    ///
    /// The first of these decides: a saved profile, a codec's magic number, a codec that was asked
    /// for, and text that was asked for. Otherwise the best of the possible codecs and text is
    /// taken off if it beats the plain reading.
    fn next_layer(&self, source: &mut Source) -> Found {
        let Wrappers { compression, encoding, framing } = self.asked;
        if source.peek(SAVED_PROFILE_MAGIC.len()) == SAVED_PROFILE_MAGIC {
            let framer = Framer::new(Framing::None, &[]);
            return Found::Messages(Reading::new(framer, self.head(source)));
        }
        let is_allowed = |codec: &&Codec| {
            self.layers < MAX_LAYERS
                && [Compression::Auto, codec.compression].contains(&compression)
        };
        let mut possible_codecs = Vec::new();
        for codec in CODECS.iter().filter(is_allowed) {
            match sign(codec, source) {
                Sign::Certain => {
                    let may_be_records = compression == Compression::Auto && self.is_complete;
                    if !may_be_records || !framing::is_records_despite_magic(source, framing) {
                        return Found::Layer(Layer::Codec(codec));
                    }
                }
                Sign::Possible => possible_codecs.push(codec),
                Sign::No | Sign::Needs(_) => {}
            }
        }
        let head = self.head(source);
        // Text may also read as the start of a Snappy block.
        if !possible_codecs.is_empty()
            && (foreign::is_wide_text(&head.bytes) || Syntax::of(&head.bytes).is_some())
        {
            possible_codecs.clear();
        }
        let text = self.best_text(source, &head);
        let is_text_asked = self.is_text_asked();
        // A codec that was asked for lies beneath any text, unless its magic has shown otherwise.
        // Of the two forms of Snappy, the last is the bare block, which has no magic to show.
        if compression != Compression::Auto
            && let Some(codec) = CODECS.iter().rfind(is_allowed)
        {
            return Found::Layer(text.map_or(Layer::Codec(codec), |(layer, _)| layer));
        }
        if is_text_asked {
            if let Some((layer, _)) = text {
                return Found::Layer(layer);
            }
            if possible_codecs.is_empty() && (framing == Framing::Lines || !head.bytes.is_empty()) {
                return Found::Layer(self.text_layer(Notation::plainest(encoding), false));
            }
        }
        let search = FramingSearch {
            head: &head,
            candidates: self.candidates,
            can_follow: self.is_complete,
        };
        let framer = match framing {
            Framing::Auto => search.find(source),
            asked => line_breaks::framer_for(asked, &head, source),
        };
        let plain = Reading::new(framer, head);
        let mut layers = Vec::new();
        for codec in possible_codecs {
            if let Some(fit) = self.fit_in_codec(codec, source) {
                layers.push((Layer::Codec(codec), fit));
            }
        }
        // Text comes last, and so wins a tie.
        layers.extend(text);
        match layers.into_iter().max_by_key(|&(_, fit)| fit) {
            Some((layer, fit)) if is_text_asked || self.beats(layer, fit, &plain) => {
                Found::Layer(layer)
            }
            _ => Found::Messages(plain),
        }
    }

    /// Whether to take off a `layer` that the bytes could be read with, but need not be. `decoded` is
    /// the fit of what lies in it, and `plain` is the reading without it. Fits compare by their
    /// recognised fields, and then by their soundness.
    fn beats(&self, layer: Layer, decoded: Fit, plain: &Reading) -> bool {
        let sample = plain.sample();
        let as_it_is = Fit::of(&sample, self.candidates);
        let is_codec = matches!(layer, Layer::Codec(_));
        if as_it_is.soundness == Soundness::Exact {
            // If no type tells the two apart, the text is decoded unless the plain reading has only
            // length-prefixed fields. Only strings make a real message look like digits.
            if !is_codec && decoded == as_it_is && decoded.fields == 0 {
                let mut fields =
                    sample.messages.iter().flat_map(|message| wire::fields(&message.bytes));
                return fields.any(|field| field.tag.wire_type() != wire::LENGTH);
            }
            return decoded.soundness == Soundness::Exact && decoded > as_it_is;
        }
        // A sound reading wins over a damaged one, however many fields that one recognises.
        if decoded.soundness == Soundness::Exact && plain.head.is_whole {
            return true;
        }
        if is_codec {
            return decoded > as_it_is || as_it_is.soundness == Soundness::Broken;
        }
        // Words are base64 too. So digits that do not parse count as a damaged dump only if they are
        // many, and are no prose.
        if decoded.soundness == Soundness::Broken {
            return plain.head.bytes.len() > FIRST_BYTES && !is_prose(&plain.head.bytes);
        }
        decoded >= as_it_is || as_it_is.fields == 0 || as_it_is.soundness < Soundness::Likely
    }

    /// How well the best reading of `decoded`, which lay in `layer`, fits.
    fn fit_beneath(&self, layer: Layer, decoded: &Head) -> Option<Fit> {
        let search = Self { is_complete: decoded.is_whole, ..self.beneath(layer) };
        let source = Input::bytes(&decoded.bytes).open(&Progress::default()).ok()?;
        let (_, reading) = search.take_off_layers(source, &mut Vec::new());
        Some(reading.fit(self.candidates))
    }

    /// How well `source` fits once `codec` is taken off. The result is `None` if it is corrupt in that
    /// codec, or is too short to tell.
    fn fit_in_codec(&self, codec: &'static Codec, source: &mut Source) -> Option<Fit> {
        let mut wanted = HEAD_BYTES;
        loop {
            let compressed = source.peek(wanted);
            let is_all = compressed.len() < wanted;
            let is_short = compressed.len() < FIRST_BYTES;
            let (head, fault) = Head::decoded(codec.reader(compressed), HEAD_BYTES);
            if fault.is_some_and(|fault| fault != ErrorKind::UnexpectedEof) {
                return None;
            }
            if fault.is_none() || !head.bytes.is_empty() {
                return self.fit_beneath(Layer::Codec(codec), &head);
            }
            if is_short {
                return None;
            }
            if is_all {
                return Some(Fit { fields: 0, soundness: Soundness::Broken });
            }
            // A Snappy block gives nothing until all of it is there.
            wanted *= 2;
        }
    }

    fn text_layer(&self, notation: &'static Notation, has_message_lines: bool) -> Layer {
        match self.asked.framing {
            Framing::Lines => Layer::MessagePerLine(notation),
            Framing::Auto if has_message_lines => Layer::MessagePerLine(notation),
            _ => Layer::OneRun(notation),
        }
    }

    /// The notation that `head` decodes best in, if any.
    fn best_text(&self, source: &mut Source, head: &Head) -> Option<(Layer, Fit)> {
        let first_bytes = &head.bytes[..head.bytes.len().min(FIRST_BYTES)];
        let (start, _) = Head::decoded(Ok(dump::as_utf8(first_bytes)), FIRST_BYTES);
        let is_control = |byte: &u8| byte.is_ascii_control() && !byte.is_ascii_whitespace();
        if start.bytes.iter().any(is_control)
            || self.asked.encoding == Encoding::Binary && self.asked.framing != Framing::Lines
        {
            return None;
        }
        let (mut text, _) = Head::decoded(Ok(dump::as_utf8(&head.bytes[..])), 2 * HEAD_BYTES);
        text.is_whole = head.is_whole;
        let mut notations = lines::possible_notations(&text);
        notations.retain(|notation| {
            [Encoding::Auto, Encoding::Binary, notation.encoding].contains(&self.asked.encoding)
        });
        // Only an id can have letters outside ASCII.
        if !start.bytes.is_ascii() {
            notations.retain(|notation| notation.lines == Lines::WithIds);
        }
        let fits =
            notations.iter().filter_map(|notation| self.fit_in_notation(notation, source, &text));
        // The first notation wins a tie.
        let best = fits.min_by_key(|&(_, fit)| Reverse(fit));
        let is_sound = best.is_some_and(|(_, fit)| fit.soundness > Soundness::Broken);
        if is_sound || !matches!(self.asked.framing, Framing::Auto | Framing::Lines) {
            return best;
        }
        // No notation reads all of the text. It may still be a dump with a few odd lines.
        let Some(found) = MessageLines::of(&text, &notations) else { return best };
        // A text with a header or with words in it is no damaged dump, and its refusal names the line.
        if !self.is_text_asked() && (best.is_none() || found.first_odd == Some(1)) {
            return None;
        }
        let sample = Sample::of_lines(&text, found.notation);
        Some((Layer::MessagePerLine(found.notation), Fit::of(&sample, self.candidates)))
    }

    /// How `text`, which is the head of `source` in UTF-8, would be read in this `notation`.
    fn fit_in_notation(
        &self,
        notation: &'static Notation,
        source: &mut Source,
        text: &Head,
    ) -> Option<(Layer, Fit)> {
        if notation.lines == Lines::WithIds {
            let sample = Sample::of_lines(text, notation);
            let may_be_lines = matches!(self.asked.framing, Framing::Auto | Framing::Lines);
            if !may_be_lines
                || !lines::have_ids(text, notation)
                || sample.soundness == Soundness::Broken
            {
                return None;
            }
            return Some((Layer::MessagePerLine(notation), Fit::of(&sample, self.candidates)));
        }
        if notation.lines == Lines::Either
            && self.asked.framing == Framing::Auto
            && let Some((width, rows)) = lines::wrapped_messages(source, text, notation)
        {
            let sample = Sample::of_lines(&rows, notation);
            return Some((
                Layer::WrappedMessages(notation, width),
                Fit::of(&sample, self.candidates),
            ));
        }
        let joined = self.fit_when_joined(notation, text);
        let soundness = joined.map_or(Soundness::Broken, |fit| fit.soundness);
        let has_message_lines = lines::are_messages(source, text, notation, soundness);
        let layer = self.text_layer(notation, has_message_lines);
        if matches!(layer, Layer::OneRun(_)) {
            return Some((layer, joined?));
        }
        let sample = Sample::of_lines(text, notation);
        if notation.lines == Lines::Joined || !sample.has_content() {
            return None;
        }
        Some((layer, Fit::of(&sample, self.candidates)))
    }

    /// The fit of `text` as one run of digits, whatever lines it has.
    fn fit_when_joined(&self, notation: &'static Notation, text: &Head) -> Option<Fit> {
        let (decoded, fault) = Head::decoded(Ok(notation.reader(&text.bytes[..])), HEAD_BYTES);
        let decodes = fault.is_none_or(|fault| !text.is_whole && fault == ErrorKind::UnexpectedEof);
        let decoded = Head { is_whole: decoded.is_whole && text.is_whole, ..decoded };
        if !decodes || decoded.bytes.is_empty() {
            return None;
        }
        let mut joined = *self;
        if joined.asked.framing == Framing::Lines {
            joined.asked.framing = Framing::Auto;
        }
        joined.fit_beneath(Layer::OneRun(notation), &decoded)
    }
}

/// Whether `text` has words of many lengths, as no dump has.
fn is_prose(text: &[u8]) -> bool {
    const LONGEST_WORD: usize = 15;
    /// A listing has offsets, cells and a short last one.
    const MOST_LENGTHS_IN_A_DUMP: usize = 4;
    let lengths = text.split(u8::is_ascii_whitespace).map(<[u8]>::len);
    BTreeSet::from_iter(lengths.filter(|&length| length <= LONGEST_WORD)).len()
        > MOST_LENGTHS_IN_A_DUMP
}

/// Whether `source` begins as `codec` does. It reads on while the codec needs more to tell.
fn sign(codec: &Codec, source: &mut Source) -> Sign {
    let mut wanted = HEAD_BYTES;
    loop {
        let head = source.peek(wanted);
        match (codec.sign)(head) {
            Sign::Needs(more) if head.len() == wanted && more <= MAX_SKIPPED_BYTES => {
                wanted = more.max(2 * wanted)
            }
            sign => return sign,
        }
    }
}
