//! Finding how the messages lie in bytes that need no more decoding.
//!
//! A framing that a magic number or a checksum proves is taken at once. Otherwise:
//! 1. The favourite is the framing under which the head best fits a type. It is either the plain
//!    reading, which has no framing, or one of its rivals, which have one.
//! 2. The end of a long first record may correct the favourite's byte order.
//! 3. Another reading may overrule the favourite if it holds, which means that its length prefixes
//!    are right beyond the head too.

use std::cmp::Reverse;

use super::follow::{FramingCheck, follow_lengths};
use super::line_breaks::framer_for;
use super::root::Candidates;
use super::sample::{Head, Sample, Soundness, whole_field_bytes};
use crate::base::compression::{Codec, MAX_INFLATED_BYTES};
use crate::base::wire;
use crate::input::framing::{Body, Framer, LAYOUTS};
use crate::input::{Framing, Source};

/// How far the end of a first record is sought, to tell the byte order of its length.
const MAX_SOUGHT_RECORD_BYTES: u64 = 32 << 20;

/// How good a reading is. The one in which a type recognises more distinct `fields` is better.
/// `soundness` breaks a tie.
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
        let favourite = in_right_byte_order(source, head, favourite.framing()).unwrap_or(favourite);
        self.overruling_framer(favourite, &readings, source).unwrap_or(favourite)
    }

    fn fit(&self, reading: &TrialReading) -> Fit {
        Fit::of(&reading.sample, self.candidates)
    }

    /// The framer under which the head fits best. The `plain` reading wins a tie, and then the
    /// earlier of the `rivals`.
    fn favourite(&self, plain: &TrialReading, rivals: &[TrialReading]) -> Framer {
        let mut credible = Vec::new();
        for rival in rivals {
            if let Some(fit) = self.fit_if_credible(rival, plain.sample.soundness) {
                credible.push((rival.framer, fit));
            }
        }
        // Scoring the plain reading takes time, and most inputs have no rival to it.
        if credible.is_empty() {
            return plain.framer;
        }
        let mut favourite = plain.framer;
        let mut to_beat = self.fit(plain);
        for (framer, fit) in credible {
            if fit > to_beat {
                favourite = framer;
                to_beat = fit;
                // A later rival with as many fields must now be exact to win. Otherwise short gRPC
                // frames whose last is cut would lose to their reading as delimited records.
                if self.head.is_whole && to_beat.soundness == Soundness::Unproven {
                    to_beat.soundness = Soundness::Likely;
                }
            }
        }
        favourite
    }

    /// The fit of a `rival`, unless chance could explain it. `plain` is for the plain reading.
    fn fit_if_credible(&self, rival: &TrialReading, plain: Soundness) -> Option<Fit> {
        // What parses to its last byte is never given up for a reading that would be damaged.
        if plain == Soundness::Exact && rival.sample.soundness != Soundness::Exact {
            return None;
        }
        let fit = self.fit(rival);
        // Any bytes can be read as a length, so a framing with only a length prefix needs proof.
        if !rival.framer.layout.needs_proof || fit.soundness >= Soundness::Likely {
            return Some(fit);
        }
        let is_recognised = fit.fields > 0 && plain < Soundness::Likely;
        // One long value may fill the head and prove nothing. It is then enough that the plain
        // reading is broken.
        let is_only_reading =
            !self.head.is_whole && plain == Soundness::Broken && fit.soundness > Soundness::Broken;
        if is_recognised || is_only_reading { Some(fit) } else { None }
    }

    /// How far the lengths of a `reading` lead in the whole input, and not just in the head.
    fn reach(&self, reading: &TrialReading, source: &mut Source) -> FramingCheck {
        let sample = &reading.sample;
        if !sample.has_no_fault() {
            FramingCheck::Broken
        } else if self.head.is_whole {
            if sample.soundness == Soundness::Exact {
                FramingCheck::Whole
            } else {
                FramingCheck::Broken
            }
        } else if self.has_whole_input {
            follow_lengths(source, reading.framer)
        } else {
            FramingCheck::Unseen
        }
    }

    /// The framer that takes the place of the `favourite`, if any. The candidate is the best of the
    /// other `readings` that hold beyond the head. It wins if the favourite does not hold, or by
    /// `wins_a_tie`.
    fn overruling_framer(
        &self,
        favourite: Framer,
        readings: &[TrialReading],
        source: &mut Source,
    ) -> Option<Framer> {
        let is_favourite =
            |reading: &&TrialReading| reading.framer.framing() == favourite.framing();
        // A favourite whose byte order was corrected may not be among the readings. It then stays.
        let favourite = readings.iter().find(is_favourite)?;
        // Following a stream takes memory, so one that looks right is left alone.
        let is_stream = source.seekable_length().is_none();
        if is_stream && self.looks_right(favourite, source) {
            return None;
        }
        // Following a file takes time, so the favourite is followed only if another reading holds.
        let mut others = Vec::from_iter(readings.iter().filter(|other| !is_favourite(other)));
        others.retain(|other| self.reach(other, source).is_sound());
        // The first of the best is taken.
        let best = others.into_iter().min_by_key(|other| Reverse(self.fit(other).fields))?;
        if self.wins_a_tie(best, favourite) || !self.reach(favourite, source).is_sound() {
            return Some(best.framer);
        }
        None
    }

    /// Whether the start of a stream is proof enough of its `favourite` reading.
    fn looks_right(&self, favourite: &TrialReading, source: &mut Source) -> bool {
        if favourite.framer.framing() == Framing::None {
            return favourite.sample.soundness > Soundness::Broken && repeats_first_tag(self.head);
        }
        self.reach(favourite, source).is_sound()
    }

    /// Whether `records` that hold beat a `favourite` that holds too. They do if that is the plain
    /// reading and fits no better, and their first record is longer than the head: such a length
    /// does not lead to the next record by chance.
    fn wins_a_tie(&self, records: &TrialReading, favourite: &TrialReading) -> bool {
        let Ok(first_record) = records.framer.record(&self.head.bytes) else { return false };
        favourite.framer.framing() == Framing::None
            && !self.head.is_whole
            && first_record.bytes() > self.head.bytes.len() as u64
            && self.fit(records).fields >= self.fit(favourite).fields
    }
}

/// Whether the first two fields of `head` have the same tag. Records that are misread as one
/// message hardly ever begin like that.
fn repeats_first_tag(head: &Head) -> bool {
    let Ok(first) = wire::field(&head.bytes) else { return false };
    wire::header(&head.bytes[first.bytes..]).is_ok_and(|second| second.tag == first.tag)
}

/// Chooses between big-endian and little-endian lengths of four bytes, when the first record is
/// longer than the head either way. The order that gives the shorter record is right if a message
/// ends there. Returns `None` if `found` is another framing, or the head holds the record.
fn in_right_byte_order(source: &mut Source, head: &Head, found: Framing) -> Option<Framer> {
    if !matches!(found, Framing::U32Be | Framing::U32Le) {
        return None;
    }
    let big = Framer::new(Framing::U32Be, &head.bytes);
    let little = Framer::new(Framing::U32Le, &head.bytes);
    let is_little_shorter =
        little.record(&head.bytes).ok()?.bytes() < big.record(&head.bytes).ok()?.bytes();
    let (shorter, longer) = if is_little_shorter { (little, big) } else { (big, little) };
    let record = shorter.record(&head.bytes).ok()?;
    if record.bytes() <= head.bytes.len() as u64 {
        return None;
    }
    if record.bytes() > MAX_SOUGHT_RECORD_BYTES {
        return Some(shorter);
    }
    let bytes = source.peek(record.bytes() as usize);
    let is_shorter_right = match bytes.get(record.body_at(0)) {
        // The input ends within even the shorter record.
        None => true,
        Some(body) if record.body == Body::Message => whole_field_bytes(body) == body.len(),
        Some(body) => Codec::of_field(body)
            .is_some_and(|codec| codec.inflate(body, &mut Vec::new(), MAX_INFLATED_BYTES).is_ok()),
    };
    Some(if is_shorter_right { shorter } else { longer })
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
    sample.has_no_fault() && !head.is_whole && follow_lengths(source, framer).is_sound()
}
