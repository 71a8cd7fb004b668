//! Whether the next layer of an input is compression, and in which codec.

use std::io::ErrorKind;

use super::framing::{self, Fit};
use super::layers::{Layer, MAX_LAYERS, Search, TrialLayer};
use super::reading::Reading;
use super::sample::{HEAD_BYTES, Head, Soundness};
use crate::base::compression::{CODECS, Codec, Compression, HeaderMatch};
use crate::input::syntax::Syntax;
use crate::input::{Source, foreign};

/// How far to search for zstd's magic number, since a stream may begin with skippable frames.
const MAX_SKIPPED_BYTES: usize = 32 << 20;
/// Fewer bytes than this may be a compressed stream, or the start of one, by chance.
const MIN_TELLING_BYTES: usize = 100;

impl Search<'_> {
    /// The codecs that the options and the limit on layers allow.
    fn allowed_codecs(&self) -> impl Iterator<Item = &'static Codec> {
        let asked = self.asked.compression;
        let has_room = self.layers < MAX_LAYERS;
        CODECS.iter().filter(move |codec| {
            has_room && (asked == Compression::Auto || asked == codec.compression)
        })
    }

    /// The codec whose magic number `source` begins with, unless those bytes are a record's length.
    pub fn certain_codec(&self, source: &mut Source) -> Option<&'static Codec> {
        let codec = self
            .allowed_codecs()
            .find(|codec| match_header(codec, source) == HeaderMatch::Certain)?;
        let may_be_records = self.asked.compression == Compression::Auto && self.has_whole_input;
        if may_be_records && framing::is_records_despite_magic(source, self.asked.framing) {
            return None;
        }
        Some(codec)
    }

    /// The codec that the user has named, if it is still to be taken off.
    pub fn asked_codec(&self) -> Option<&'static Codec> {
        if self.asked.compression == Compression::Auto {
            return None;
        }
        // Only Snappy has two entries in `CODECS`. The last is the bare block. The framed form has
        // a magic number, so `certain_codec` would have found it.
        self.allowed_codecs().last()
    }

    /// Tries the codecs that have no sure magic number on `source`, which begins with `head`, and
    /// returns the one that fits best.
    pub fn best_codec(&self, source: &mut Source, head: &Head) -> Option<TrialLayer> {
        let mut codecs = Vec::from_iter(self.allowed_codecs());
        codecs.retain(|codec| match_header(codec, source) == HeaderMatch::Possible);
        // Text may also read as the start of a Snappy block.
        if codecs.is_empty()
            || foreign::is_wide_text(&head.bytes)
            || Syntax::of(&head.bytes).is_some()
        {
            return None;
        }
        let trials = codecs.into_iter().filter_map(|codec| self.try_codec(codec, source));
        trials.max_by_key(|trial| trial.fit)
    }

    /// Tries `codec` on `source`. Returns `None` if the bytes are corrupt or too few to tell.
    fn try_codec(&self, codec: &'static Codec, source: &mut Source) -> Option<TrialLayer> {
        let layer = Layer::Codec(codec);
        let decode = |compressed: &[u8]| Head::decoded(codec.reader(compressed), HEAD_BYTES);
        // A Snappy block gives nothing until all of it is there.
        let compressed = source.peek_until(HEAD_BYTES, usize::MAX, |compressed| {
            let (head, fault) = decode(compressed);
            fault != Some(ErrorKind::UnexpectedEof) || !head.bytes.is_empty()
        });
        let (head, fault) = decode(compressed);
        let is_truncated = fault == Some(ErrorKind::UnexpectedEof);
        if fault.is_none() || (is_truncated && !head.bytes.is_empty()) {
            return self.try_decoded(layer, &head);
        }
        if is_truncated && compressed.len() >= MIN_TELLING_BYTES {
            // The stream ends before any output. This fit wins only if the bytes do not parse
            // without the codec either, and the user is then told of a truncated stream.
            return Some(TrialLayer {
                layer,
                fit: Fit { fields: 0, soundness: Soundness::Broken },
            });
        }
        None
    }

    /// Whether to decompress. `decoded` is the fit of the decompressed bytes, and `plain` is the
    /// reading of the bytes as they are.
    pub fn codec_is_better(&self, decoded: Fit, plain: &Reading) -> bool {
        let as_it_is = plain.fit(self.candidates);
        let decodes_exactly = decoded.soundness == Soundness::Exact;
        match as_it_is.soundness {
            // A codec stores what it cannot compress as it is, so both readings may fit alike.
            Soundness::Exact if decoded == as_it_is => plain.head.bytes.len() >= MIN_TELLING_BYTES,
            Soundness::Exact => decodes_exactly && decoded > as_it_is,
            // If the head is the whole input, the plain reading is damaged. An exact decoded one
            // then wins, however many fields the plain one recognises.
            Soundness::Likely | Soundness::Unproven => {
                decoded > as_it_is || (decodes_exactly && plain.head.is_whole)
            }
            Soundness::Broken => true,
        }
    }
}

/// Whether `source` begins as `codec` does. It reads on while the codec needs more to tell.
fn match_header(codec: &Codec, source: &mut Source) -> HeaderMatch {
    let is_enough = |start: &[u8]| match (codec.match_header)(start) {
        HeaderMatch::Needs(bytes) => bytes > MAX_SKIPPED_BYTES,
        HeaderMatch::No | HeaderMatch::Possible | HeaderMatch::Certain => true,
    };
    (codec.match_header)(source.peek_until(HEAD_BYTES, MAX_SKIPPED_BYTES, is_enough))
}
