//! Taking the layers of compression and of base64 or hex off an input, outermost first.
//!
//! A magic number or an option settles a layer. Any other layer is tried on the head, and is taken
//! off if the decoded bytes fit a type better than the undecoded ones. `codec_layer.rs` and
//! `dump_layer.rs` have the rules for each kind.

use super::framing::{Fit, FramingSearch};
use super::line_breaks;
use super::reading::Reading;
use super::root::Candidates;
use super::sample::Head;
use crate::base::compression::{Codec, Compression};
use crate::input::dump::{self, Notation};
use crate::input::framing::{Framer, LineSource};
use crate::input::kind::SAVED_PROFILE_MAGIC;
use crate::input::{Encoding, Framing, Input, Progress, Source, Wrapper};

/// Wrappers nested deeper than this are taken as data: a gzip file can inflate to itself.
pub const MAX_LAYERS: usize = 5;

/// The wrappers that the user has named. The others are detected.
#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub(crate) struct Wrappers {
    pub compression: Compression,
    pub encoding: Encoding,
    pub framing: Framing,
}

/// One way in which messages can be compressed, or dumped as digits. A notation is a form of base64
/// or hex.
#[derive(Clone, Copy)]
pub enum Layer {
    Codec(&'static Codec),
    /// One run of digits, whatever lines it has.
    OneRun(&'static Notation),
    /// One message on each line.
    MessagePerLine(&'static Notation),
    /// Messages that are each wrapped over lines of this width.
    WrappedMessages(&'static Notation, usize),
}

/// A layer that the bytes may have, and the fit of what would lie in it.
#[derive(Clone, Copy)]
pub struct TrialLayer {
    pub layer: Layer,
    pub fit: Fit,
}

/// What one look at the start of some bytes has found.
enum Found {
    Layer(Layer),
    /// No layer is left.
    Messages(Reading),
}

/// The state of the search for the layers of one input.
#[derive(Clone, Copy)]
pub struct Search<'s> {
    /// What the user has asked for. `beneath` narrows it as layers come off.
    pub asked: Wrappers,
    pub candidates: Candidates<'s>,
    /// Whether the source holds the whole input. It does not while a layer is tried on the head.
    pub has_whole_input: bool,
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
            taken_off.push(layer.wrapper());
            source = layer.decode(source);
            if let Some(framer) = layer.framer_of_lines() {
                let reading = Reading::new(framer, self.head(&mut source));
                return (source, reading);
            }
        }
    }

    /// The outermost layer of `source` or, if it has none, how it is read.
    fn next_layer(&self, source: &mut Source) -> Found {
        if source.peek(SAVED_PROFILE_MAGIC.len()) == SAVED_PROFILE_MAGIC {
            let framer = Framer::new(Framing::None, &[]);
            return Found::Messages(Reading::new(framer, self.head(source)));
        }
        if let Some(codec) = self.certain_codec(source) {
            return Found::Layer(Layer::Codec(codec));
        }

        let head = self.head(source);
        let dump = self.best_dump(source, &head);
        let codec = self.best_codec(source, &head);
        if let Some(layer) = self.asked_layer(dump, codec, &head) {
            return Found::Layer(layer);
        }

        let plain = self.plain_reading(source, head);
        // The dump comes last, and so wins a tie.
        let Some(best) = [codec, dump].into_iter().flatten().max_by_key(|trial| trial.fit) else {
            return Found::Messages(plain);
        };
        let is_better = match best.layer {
            Layer::Codec(_) => self.codec_is_better(best.fit, &plain),
            _ => self.dump_is_better(best.fit, &plain),
        };
        if is_better { Found::Layer(best.layer) } else { Found::Messages(plain) }
    }

    /// The next layer, if the user has named a codec or a dump that has not been taken off yet. It
    /// is the first of these that exists:
    ///
    /// 1. the `dump` that reads the head, which is the named one or lies around the named codec;
    /// 2. the named codec;
    /// 3. the `codec` that reads the head, since the named dump may lie in it;
    /// 4. the named dump, although it does not read the head. Its decoder then says what is wrong.
    fn asked_layer(
        &self,
        dump: Option<TrialLayer>,
        codec: Option<TrialLayer>,
        head: &Head,
    ) -> Option<Layer> {
        let asked_codec = self.asked_codec().map(Layer::Codec);
        if asked_codec.is_none() && !self.is_dump_asked() {
            return None;
        }
        let dump = dump.map(|trial| trial.layer);
        let codec = codec.map(|trial| trial.layer);
        dump.or(asked_codec).or(codec).or(self.asked_dump(head))
    }

    /// How `source`, which begins with `head`, is read if it has no more layers.
    fn plain_reading(&self, source: &mut Source, head: Head) -> Reading {
        let Self { candidates, has_whole_input, .. } = *self;
        let framer = match self.asked.framing {
            Framing::Auto => {
                FramingSearch { head: &head, candidates, has_whole_input }.find(source)
            }
            asked => line_breaks::framer_for(asked, &head, source),
        };
        Reading::new(framer, head)
    }

    /// Scores `layer`, given the head that was `decoded` from it. The fit is that of the messages
    /// beneath all further layers.
    pub fn try_decoded(&self, layer: Layer, decoded: &Head) -> Option<TrialLayer> {
        let search = Self { has_whole_input: decoded.is_whole, ..self.beneath(layer) };
        let source = Input::bytes(&decoded.bytes).open(&Progress::default()).ok()?;
        let (_, reading) = search.take_off_layers(source, &mut Vec::new());
        Some(TrialLayer { layer, fit: reading.fit(self.candidates) })
    }

    fn head(&self, source: &mut Source) -> Head {
        let head = Head::of(source);
        Head { is_whole: head.is_whole && self.has_whole_input, ..head }
    }

    /// The search for what lies in `layer`. It seeks no dump inside a dump, and no further codec
    /// inside a codec that the user has named.
    fn beneath(mut self, layer: Layer) -> Self {
        if !matches!(layer, Layer::Codec(_)) {
            self.asked.encoding = Encoding::Binary;
        } else if self.asked.compression != Compression::Auto {
            self.asked.compression = Compression::None;
        }
        self.layers += 1;
        self
    }
}

impl Layer {
    fn wrapper(self) -> Wrapper {
        match self {
            Self::Codec(codec) => Wrapper::Codec(codec.compression),
            Self::OneRun(notation)
            | Self::MessagePerLine(notation)
            | Self::WrappedMessages(notation, _) => Wrapper::Dump(notation.name),
        }
    }

    /// What lies in the layer. Lines of messages are only converted to UTF-8 here, and their framer
    /// decodes the digits.
    fn decode(self, source: Source<'_>) -> Source<'_> {
        match self {
            Self::Codec(codec) => {
                source.decoded(codec.compression.to_string(), |stored| codec.reader(stored))
            }
            Self::OneRun(notation) => {
                source.decoded(notation.name.into(), |text| Ok(notation.reader(text)))
            }
            Self::MessagePerLine(_) => {
                source.decoded("text".into(), |text| Ok(dump::as_utf8(text)))
            }
            Self::WrappedMessages(_, width) => source
                .decoded("text".into(), |text| Ok(dump::join_rows(dump::as_utf8(text), width))),
        }
    }

    /// The framer that decodes each line, if the layer is lines of messages. Such a layer is always
    /// the last.
    fn framer_of_lines(self) -> Option<Framer> {
        match self {
            Self::Codec(_) | Self::OneRun(_) => None,
            Self::MessagePerLine(notation) => Some(Framer::of_lines(notation)),
            Self::WrappedMessages(notation, _) => {
                Some(Framer { line_source: LineSource::WrappedRows, ..Framer::of_lines(notation) })
            }
        }
    }
}
