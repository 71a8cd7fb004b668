//! Finding how the messages lie in bytes that need no more decoding.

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

/// The framing of `source`, which begins with `head`.
pub fn find(source: &mut Source, head: &Head, asked: Framing, candidates: Candidates) -> Framer {
    if asked != Framing::Auto {
        return Framer::new(asked, &head.bytes);
    }
    let found = best(head, candidates);
    byte_order(source, head, found.framing()).unwrap_or(found)
}

/// A first record that is longer than the head in both byte orders looks the same in both. The
/// shorter reading holds if the message ends there.
fn byte_order(source: &mut Source, head: &Head, found: Framing) -> Option<Framer> {
    let orders = Some([Framing::U32Be, Framing::U32Le]).filter(|it| it.contains(&found))?;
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

fn best(head: &Head, candidates: Candidates) -> Framer {
    let [unframed, framers @ ..] =
        LAYOUTS.each_ref().map(|it| Framer::new(it.framing, &head.bytes));
    if let Some(proved) = framers.iter().find(|framer| framer.is_proved_by(&head.bytes)) {
        return *proved;
    }
    let plain = Sample::new(head, unframed);
    let rivals = framers.into_iter().map(|framer| (framer, Sample::new(head, framer)));
    // What parses to its last byte is never given up for a reading that would be damaged.
    let is_rival = |(framer, sample): &(Framer, Sample)| {
        sample.is_plausible(*framer, head)
            && (plain.soundness < Soundness::Exact || sample.soundness == Soundness::Exact)
    };
    let mut best = None;
    for (framer, sample) in rivals.filter(is_rival) {
        let (fit, best) = (
            Fit::of(&sample, candidates),
            best.get_or_insert_with(|| (unframed, Fit::of(&plain, candidates))),
        );
        // A first record that is longer than the head, and holds one large value, can prove no more.
        let is_only_reading = plain.soundness == Soundness::Broken
            && fit.soundness > Soundness::Broken
            && !head.is_whole;
        let is_credible = !framer.layout.needs_proof
            || fit.soundness >= Soundness::Likely
            || fit.fields > 0 && plain.soundness < Soundness::Likely
            || is_only_reading;
        if is_credible && fit > best.1 {
            // Short frames also read as delimited records, and a cut must not tip that tie.
            let is_cut_frame = fit.soundness == Soundness::Unproven && head.is_whole;
            *best = (
                framer,
                if is_cut_frame { Fit { soundness: Soundness::Likely, ..fit } } else { fit },
            );
        }
    }
    best.map_or(unframed, |(framer, _)| framer)
}
