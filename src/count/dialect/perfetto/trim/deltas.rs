//! Passing the deltas of what has gone to the next value that stays.

use ahash::{AHashMap, AHashSet};

use super::super::clocks;
use super::super::fields::*;
use super::super::timekeeper::{DELTA_MICROS, described_thread};
use super::edits::Placed;
use super::fates::Packet;
use crate::base::wire::{FIXED64, Tag, VARINT};

/// In a `TrackEvent` of the legacy kind: its time, its thread's time and its instructions.
const LEGACY_DELTAS: [Tag; 3] = [DELTA_MICROS, Tag::new(2, VARINT), Tag::new(8, VARINT)];
/// In `TrackEvent`: a counter's own value, as an integer or as a double.
const COUNTER_VALUES: [Tag; 2] = [Tag::new(30, VARINT), Tag::new(44, FIXED64)];
/// In `TrackEvent`: the values of further counters, and the field of it or of its defaults with their tracks.
const EXTRA_COUNTERS: [(Tag, u32); 2] = [(Tag::new(12, VARINT), 31), (Tag::new(46, FIXED64), 45)];
/// In `CounterDescriptor`.
const IS_INCREMENTAL: u32 = 5;
/// This bounds the sequences, the counters, and the sums of one sequence. Real traces have far fewer.
const MAX_ENTRIES: usize = 200_000;

/// A series of deltas.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Series {
    Clock(u32),
    Legacy(Tag),
    /// The uuid of a track, and the wire type of its values.
    Counter(u64, u32),
}

#[derive(Default)]
struct SequenceDeltas {
    /// The `TrackEventDefaults`.
    defaults: Vec<u8>,
    /// The sum of the deltas that have gone since the last that stayed, as the bits of its field.
    owed: AHashMap<Series, u64>,
}

#[derive(Default)]
pub struct Deltas {
    sequences: AHashMap<u64, SequenceDeltas>,
    /// The machine and the uuid of each track whose values are deltas.
    incremental_tracks: AHashSet<(u32, u64)>,
}

impl SequenceDeltas {
    fn take(&mut self, series: Series, delta: Placed, goes: bool, packet: &mut Packet) {
        let owed = self.owed.remove(&series);
        let sum = match <[u8; 8]>::try_from(delta.payload) {
            Ok(bytes) if delta.tag.wire_type() == FIXED64 => {
                (f64::from_le_bytes(bytes) + f64::from_bits(owed.unwrap_or(0))).to_bits()
            }
            _ => delta.varint().wrapping_add(owed.unwrap_or(0)),
        };
        if goes || packet.edits.is_cut(delta) {
            self.owed.extend((sum != 0 && self.owed.len() < MAX_ENTRIES).then_some((series, sum)));
        } else if owed.is_some() {
            packet.edits.set_number(delta, sum);
        }
    }

    /// Forgets the sums whose series `packet` starts anew.
    fn restart(&mut self, packet: &Packet) {
        if packet.stamp.clears_state {
            self.defaults.clear();
            self.owed.retain(|series, _| matches!(series, Series::Clock(_)));
        }
        for defaults in packet.tagged(DEFAULTS) {
            self.defaults =
                last_payload(defaults.payload, TRACK_EVENT_DEFAULTS).unwrap_or_default().to_vec();
        }
        for reading in
            packet.tagged(CLOCK_SNAPSHOT).flat_map(|snapshot| clocks::readings(snapshot.payload))
        {
            self.owed.remove(&Series::Clock(reading.clock));
        }
        if !self.owed.is_empty()
            && packet.whole.and_then(|whole| described_thread(whole.payload)).is_some()
        {
            LEGACY_DELTAS.into_iter().for_each(|tag| _ = self.owed.remove(&Series::Legacy(tag)));
        }
    }

    /// The values of counters in `event`, each with the uuid of its track.
    fn counters<'a>(&self, event: Placed<'a>) -> Vec<(u64, Placed<'a>)> {
        let track =
            last_integer(event.payload, TRACK_UUID).or(last_integer(&self.defaults, TRACK_UUID));
        let own = event.fields().filter(|field| COUNTER_VALUES.contains(&field.tag));
        let mut values = Vec::from_iter(own.filter_map(|value| Some((track?, value))));
        for (tag, tracks) in EXTRA_COUNTERS {
            let has_own = integers(event.payload, tracks).next().is_some();
            values.extend(
                integers(if has_own { event.payload } else { &self.defaults }, tracks)
                    .zip(event.tagged(tag)),
            );
        }
        values
    }
}

impl Deltas {
    pub fn pass_on(&mut self, packet: &mut Packet) {
        let machine = packet.stamp.machine();
        for track in packet.tagged(TRACK_DESCRIPTOR) {
            let counter = last_payload(track.payload, DESCRIBED_COUNTER).unwrap_or_default();
            if is_set(counter, IS_INCREMENTAL) && self.incremental_tracks.len() < MAX_ENTRIES {
                self.incremental_tracks
                    .insert((machine, last_integer(track.payload, DESCRIBED_UUID).unwrap_or(0)));
            }
        }
        if self.sequences.len() == MAX_ENTRIES
            && !self.sequences.contains_key(&packet.stamp.sequence)
        {
            return;
        }
        let sequence = self.sequences.entry(packet.stamp.sequence).or_default();
        sequence.restart(packet);
        if let Some((clock, timestamp)) =
            packet.time.delta_clock.zip(packet.tagged(TIMESTAMP).last())
        {
            sequence.take(Series::Clock(clock), timestamp, packet.is_cut(), packet);
        }
        let Some(event) = packet.tagged(TRACK_EVENT).last().filter(|_| !packet.time.lacks_state)
        else {
            return;
        };
        let goes = packet.edits.is_cut(event);
        for delta in event.fields().filter(|field| LEGACY_DELTAS.contains(&field.tag)) {
            sequence.take(Series::Legacy(delta.tag), delta, goes, packet);
        }
        for (uuid, value) in sequence.counters(event) {
            if self.incremental_tracks.contains(&(machine, uuid)) {
                sequence.take(Series::Counter(uuid, value.tag.wire_type()), value, goes, packet);
            }
        }
    }
}
