//! Finding how the messages lie in bytes that need no more decoding.
//!
//! The head of the input picks a favourite by how well it fits a type. Soundness then outranks fit:
//! a reading under which the whole input is sound wins over one under which it is not.

use super::follow::{Reach, follow};
use super::line_breaks::framer_for;
use super::root::Candidates;
use super::sample::{Head, Sample, Soundness};
use crate::base::compression::{Codec, MAX_INFLATED_BYTES};
use crate::base::wire;
use crate::input::framing::{Body, Framer, LAYOUTS};
use crate::input::{Framing, Source};

/// How far the end of a first record is sought, to tell the byte order of its length.
const MAX_SOUGHT_RECORD_BYTES: u64 = 32 << 20;

/// Readings compare by the distinct fields that a fitting type recognises, then by soundness.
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
    pub can_follow: bool,
}

impl<'h> FramingSearch<'h, '_> {
    /// The framing of `source`, which begins with the head.
    pub fn find(&self, source: &mut Source) -> Framer {
        let head = self.head;
        let framers = LAYOUTS.each_ref().map(|layout| framer_for(layout.framing, head, source));
        if let Some(proved) = framers.iter().find(|framer| framer.is_proved_by(&head.bytes)) {
            return *proved;
        }
        let [plain, rivals @ ..] =
            framers.map(|framer| TrialReading { framer, sample: Sample::new(head, framer) });
        let mut rivals = Vec::from(rivals);
        rivals.retain(|rival| rival.sample.is_plausible(rival.framer, head));
        let favourite = self.favourite(&plain, &rivals);
        let favourite = byte_order(source, head, favourite.framing()).unwrap_or(favourite);
        let readings = Vec::from_iter([plain].into_iter().chain(rivals));
        self.sounder_than(favourite, &readings, source).unwrap_or(favourite)
    }

    fn fit(&self, reading: &TrialReading) -> Fit {
        Fit::of(&reading.sample, self.candidates)
    }

    /// The reading that the head fits best.
    fn favourite(&self, plain: &TrialReading, rivals: &[TrialReading]) -> Framer {
        let plain_soundness = plain.sample.soundness;
        // What parses to its last byte is never given up for a reading that would be damaged.
        let may_win = |rival: &&TrialReading| {
            plain_soundness < Soundness::Exact || rival.sample.soundness == Soundness::Exact
        };
        let mut best_framer = plain.framer;
        // Scoring takes time, and most inputs have no rival.
        let mut best_fit = None;
        for rival in rivals.iter().filter(may_win) {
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
                // Short frames also read as delimited records, and a cut must not tip that tie.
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
        } else if self.can_follow {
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
        let others = readings.iter().filter(|other| !is_favourite(other));
        let sound = Vec::from_iter(others.filter(|other| self.reach(other, source).is_sound()));
        let best = sound.into_iter().rev().max_by_key(|other| self.fit(other).fields)?;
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

/// A first record that is longer than the head in both byte orders looks the same in both. The
/// shorter reading holds if the message ends there.
fn byte_order(source: &mut Source, head: &Head, found: Framing) -> Option<Framer> {
    let orders = [Framing::U32Be, Framing::U32Le];
    if !orders.contains(&found) {
        return None;
    }
    let [one, other] = orders.map(|order| {
        let framer = Framer::new(order, &head.bytes);
        Some((framer.record(&head.bytes).ok()?, framer))
    });
    let mut readings = [one?, other?];
    readings.sort_by_key(|(record, _)| record.bytes());
    let [(record, shorter), (_, longer)] = readings;
    if record.bytes() <= head.bytes.len() as u64 {
        return None;
    } else if record.bytes() > MAX_SOUGHT_RECORD_BYTES {
        return Some(shorter);
    }
    let bytes = source.peek(record.bytes() as usize);
    let holds = match bytes.get(record.body_at(0)) {
        None => true,
        Some(body) if record.body == Body::Message => {
            wire::fields(body).map(|field| field.bytes).sum::<usize>() == body.len()
        }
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
