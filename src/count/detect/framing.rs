//! Finding how the messages lie in bytes that need no more decoding.
//!
//! The favourite is the framing under which the head best fits a type. It is taken, unless the rest
//! of the input parses only under another.

use std::cmp::Reverse;

use super::follow::{Reach, follow};
use super::line_breaks::framer_for;
use super::root::Candidates;
use super::sample::{Head, Sample, Soundness, whole_field_bytes};
use crate::base::compression::{Codec, MAX_INFLATED_BYTES};
use crate::base::wire;
use crate::input::framing::{Body, Framer, LAYOUTS};
use crate::input::{Framing, Source};

/// How far the end of a first record is sought, to tell the byte order of its length.
const MAX_SOUGHT_RECORD_BYTES: u64 = 32 << 20;

/// How good a reading is. Of two, the better is that in which a type recognises more distinct
/// `fields`, and then the sounder one.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Fit {
    pub fields: usize,
    pub soundness: Soundness,
}

impl Fit {
    pub fn of(sample: &Sample, candidates: Candidates) -> Self {
        Self { fields: candidates.recognised_fields(sample), soundness: sample.soundness }
    }
}

/// One framing that the head could have, and what it makes of the head.
struct TrialReading<'h> {
    framer: Framer,
    sample: Sample<'h>,
}

/// The search for the framing of one input.
pub struct FramingSearch<'h, 's> {
    pub head: &'h Head,
    pub candidates: Candidates<'s>,
    /// Whether the source holds the whole input, and not just a decoded head.
    pub has_whole_input: bool,
}

impl<'h> FramingSearch<'h, '_> {
    /// The framing of `source`, which begins with the head.
    pub fn find(&self, source: &mut Source) -> Framer {
        let head = self.head;
        let framers = LAYOUTS.each_ref().map(|layout| framer_for(layout.framing, head, source));
        if let Some(proved) = framers.iter().find(|framer| framer.is_proved_by(&head.bytes)) {
            return *proved;
        }
        let mut readings = Vec::new();
        for framer in framers {
            let sample = Sample::new(head, framer);
            if framer.framing() == Framing::None || sample.is_plausible(framer, head) {
                readings.push(TrialReading { framer, sample });
            }
        }
        // The first reading is always the one with no framing.
        let favourite = self.favourite(&readings[0], &readings[1..]);
        let favourite = byte_order(source, head, favourite.framing()).unwrap_or(favourite);
        self.sounder_than(favourite, &readings, source).unwrap_or(favourite)
    }

    fn fit(&self, reading: &TrialReading) -> Fit {
        Fit::of(&reading.sample, self.candidates)
    }

    /// The reading that the head fits best.
    fn favourite(&self, plain: &TrialReading, rivals: &[TrialReading]) -> Framer {
        let plain_soundness = plain.sample.soundness;
        let mut best_framer = plain.framer;
        // The plain reading is scored only if it has a rival, since that takes time.
        let mut best_fit = None;
        for rival in rivals {
            // What parses to its last byte is never given up for a reading that would be damaged.
            if plain_soundness == Soundness::Exact && rival.sample.soundness != Soundness::Exact {
                continue;
            }
            let mut fit = self.fit(rival);
            // A first record that is longer than the head, and holds one large value, can prove no more.
            let is_only_reading = plain_soundness == Soundness::Broken
                && fit.soundness > Soundness::Broken
                && !self.head.is_whole;
            let is_credible = !rival.framer.layout.needs_proof
                || fit.soundness >= Soundness::Likely
                || fit.fields > 0 && plain_soundness < Soundness::Likely
                || is_only_reading;
            if is_credible && fit > *best_fit.get_or_insert_with(|| self.fit(plain)) {
                // Short frames also read as delimited records, which must not win only because the last
                // frame is cut.
                if fit.soundness == Soundness::Unproven && self.head.is_whole {
                    fit.soundness = Soundness::Likely;
                }
                best_framer = rival.framer;
                best_fit = Some(fit);
            }
        }
        best_framer
    }

    fn reach(&self, reading: &TrialReading, source: &mut Source) -> Reach {
        let sample = &reading.sample;
        if sample.soundness == Soundness::Broken || sample.broken_records > 0 {
            Reach::Broken
        } else if self.head.is_whole {
            if sample.soundness == Soundness::Exact { Reach::Whole } else { Reach::Broken }
        } else if self.has_whole_input {
            follow(source, reading.framer)
        } else {
            Reach::Unproven
        }
    }

    /// The sound reading that wins over the `favourite`, if there is one.
    fn sounder_than(
        &self,
        favourite: Framer,
        readings: &[TrialReading],
        source: &mut Source,
    ) -> Option<Framer> {
        let is_favourite =
            |reading: &&TrialReading| reading.framer.framing() == favourite.framing();
        let favourite = readings.iter().find(is_favourite)?;
        let is_plain = favourite.framer.framing() == Framing::None;
        // Following a stream takes memory, and following a file time. So a stream that looks right
        // is left alone, and a file's favourite is followed only once another reading has held.
        if source.seekable_length().is_none() {
            let looks_right = if is_plain {
                favourite.sample.soundness > Soundness::Broken && is_list(self.head)
            } else {
                self.reach(favourite, source).is_sound()
            };
            if looks_right {
                return None;
            }
        }
        let mut others = Vec::from_iter(readings.iter().filter(|other| !is_favourite(other)));
        others.retain(|other| self.reach(other, source).is_sound());
        let best = others.into_iter().min_by_key(|other| Reverse(self.fit(other).fields))?;
        // Lengths that lead from beyond the head to the very end are no accident, so they win a tie.
        let first_record = best.framer.record(&self.head.bytes).ok()?;
        let wins_a_tie = is_plain
            && first_record.bytes() > self.head.bytes.len() as u64
            && !self.head.is_whole
            && self.fit(best).fields >= self.fit(favourite).fields;
        if !wins_a_tie && self.reach(favourite, source).is_sound() {
            return None;
        }
        Some(best.framer)
    }
}

/// Whether the first field of `head` occurs again at once. A record's length hardly ever looks so.
fn is_list(head: &Head) -> bool {
    let Ok(first) = wire::field(&head.bytes) else { return false };
    wire::header(&head.bytes[first.bytes..]).is_ok_and(|second| second.tag == first.tag)
}

/// The framer with the right byte order, if a first record with a length of four bytes is longer than
/// the head in both. The order that gives the shorter record is right if a message ends there.
fn byte_order(source: &mut Source, head: &Head, found: Framing) -> Option<Framer> {
    if !matches!(found, Framing::U32Be | Framing::U32Le) {
        return None;
    }
    let mut shorter = Framer::new(Framing::U32Be, &head.bytes);
    let mut longer = Framer::new(Framing::U32Le, &head.bytes);
    if shorter.record(&head.bytes).ok()?.bytes() > longer.record(&head.bytes).ok()?.bytes() {
        std::mem::swap(&mut shorter, &mut longer);
    }
    let record = shorter.record(&head.bytes).ok()?;
    if record.bytes() <= head.bytes.len() as u64 {
        return None;
    } else if record.bytes() > MAX_SOUGHT_RECORD_BYTES {
        return Some(shorter);
    }
    let bytes = source.peek(record.bytes() as usize);
    let holds = match bytes.get(record.body_at(0)) {
        None => true,
        Some(body) if record.body == Body::Message => whole_field_bytes(body) == body.len(),
        Some(body) => Codec::of_field(body)
            .is_some_and(|codec| codec.inflate(body, &mut Vec::new(), MAX_INFLATED_BYTES).is_ok()),
    };
    Some(if holds { shorter } else { longer })
}

/// Whether `source` is sound as records, although it begins with a codec's magic number. Of all
/// lengths, only a little-endian one of four bytes can look like that.
pub fn is_records_despite_magic(source: &mut Source, asked: Framing) -> bool {
    if ![Framing::Auto, Framing::U32Le].contains(&asked) {
        return false;
    }
    let framer = Framer::new(Framing::U32Le, &[]);
    let head = Head::of(source);
    let sample = Sample::new(&head, framer);
    let parses = sample.soundness > Soundness::Broken && sample.broken_records == 0;
    parses && !head.is_whole && follow(source, framer).is_sound()
}
