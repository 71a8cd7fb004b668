//! Keeping times and counters right where they are written as deltas. The deltas of what is dropped
//! are added to the next one that stays.

use ahash::{AHashMap, AHashSet};

use super::super::clocks;
use super::super::fields::*;
use super::super::packet::Packet;
use super::super::state::TraceState;
use super::super::tracks::TrackDescriptor;
use super::decider::EditedPacket;
use super::edits::{Edits, FieldWithOffsets};
use crate::base::wire::{FIXED64, Tag, VARINT};

/// In a `TrackEvent` of the legacy kind: the deltas of its time, of its thread's time and of its
/// count of instructions.
const LEGACY_DELTAS: [Tag; 3] = [DELTA_MICROS, Tag::new(2, VARINT), Tag::new(8, VARINT)];
/// In `TrackEvent`: a counter's own value, as an integer or as a double.
const COUNTER_VALUES: [Tag; 2] = [Tag::new(30, VARINT), Tag::new(44, FIXED64)];
/// In `TrackEvent`: the values of further counters, as integers and as doubles. Each comes with the
/// number of the field that lists the uuids of their tracks, in the event or else in its defaults.
const EXTRA_COUNTERS: [(Tag, u32); 2] = [(EXTRA_COUNTER_VALUES, 31), (Tag::new(46, FIXED64), 45)];
/// In `CounterDescriptor`.
const IS_INCREMENTAL: u32 = 5;
/// The most sequences, counter tracks, and sums per sequence to store. Real traces have far fewer.
const MAX_ENTRIES: usize = 200_000;

/// A value of one sequence that is written as deltas: the time of a clock, one of the
/// `LEGACY_DELTAS`, or a counter.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Series {
    Clock(u32),
    Legacy(Tag),
    Counter { uuid: u64, wire_type: u32 },
}

/// For each series, the sum of the deltas that have gone since the last one that stayed. A sum of
/// doubles is kept as its bits.
#[derive(Default)]
struct DroppedSums(AHashMap<Series, u64>);

impl DroppedSums {
    /// If `delta` is dropped, adds it to the sum of its series. If it stays, rewrites it to include
    /// that sum, and resets the sum. `is_dropped` says whether the message around it is dropped.
    fn save_or_pass_on(
        &mut self,
        series: Series,
        delta: FieldWithOffsets,
        is_dropped: bool,
        edits: &mut Edits,
    ) {
        let dropped = self.0.remove(&series);
        let sum = match <[u8; 8]>::try_from(delta.payload) {
            Ok(bytes) if delta.tag.wire_type() == FIXED64 => {
                (f64::from_le_bytes(bytes) + f64::from_bits(dropped.unwrap_or(0))).to_bits()
            }
            _ => delta.varint().wrapping_add(dropped.unwrap_or(0)),
        };
        if is_dropped || edits.is_dropped(delta) {
            if sum != 0 && self.0.len() < MAX_ENTRIES {
                self.0.insert(series, sum);
            }
        } else if dropped.is_some() {
            edits.set_number(delta, sum);
        }
    }
}

#[derive(Default)]
struct SequenceDeltas {
    /// The `TrackEventDefaults`.
    defaults: Vec<u8>,
    sums: DroppedSums,
}

impl SequenceDeltas {
    /// Takes the new defaults of `packet`, and forgets the sums of the series that it resets.
    fn restart(&mut self, packet: &Packet, describes_thread: bool) {
        let sums = &mut self.sums.0;
        if packet.clears_state {
            self.defaults.clear();
            sums.retain(|series, _| matches!(series, Series::Clock(_)));
        }
        if let Some(defaults) = packet.message(DEFAULTS) {
            self.defaults = last_payload(defaults, TRACK_EVENT_DEFAULTS).unwrap_or_default().into();
        }
        if let Some(snapshot) = packet.message(CLOCK_SNAPSHOT) {
            for reading in clocks::readings(snapshot) {
                sums.remove(&Series::Clock(reading.clock));
            }
        }
        if describes_thread {
            for tag in LEGACY_DELTAS {
                sums.remove(&Series::Legacy(tag));
            }
        }
    }

    /// The values of counters in `event`, each with the uuid of its track.
    fn counters<'a>(&self, event: FieldWithOffsets<'a>) -> Vec<(u64, FieldWithOffsets<'a>)> {
        let mut values = Vec::new();
        let track_in = |message| last_integer(message, TRACK_UUID.number());
        for value in event.fields().filter(|field| COUNTER_VALUES.contains(&field.tag)) {
            if let Some(uuid) = track_in(event.payload).or(track_in(&self.defaults)) {
                values.push((uuid, value));
            }
        }
        for (tag, tracks_field) in EXTRA_COUNTERS {
            let has_own_tracks = integers(event.payload, tracks_field).next().is_some();
            let with_uuids = if has_own_tracks { event.payload } else { &self.defaults };
            values.extend(integers(with_uuids, tracks_field).zip(event.tagged(tag)));
        }
        values
    }
}

#[derive(Default)]
pub struct Deltas {
    sequences: AHashMap<u64, SequenceDeltas>,
    /// The machine and the uuid of each track whose values are deltas.
    incremental_tracks: AHashSet<(u32, u64)>,
}

impl Deltas {
    /// Saves the deltas that are dropped from `packet`, and adds what was saved to those that stay.
    /// All that is dropped from the packet must have been decided, and `TraceState::enter` must
    /// have been called for it.
    pub fn pass_on(&mut self, packet: &mut EditedPacket, state: &TraceState) {
        let EditedPacket { whole, ref view, ref mut edits, event, .. } = *packet;
        let mut describes_thread = view.has(THREAD_DESCRIPTOR);
        if let Some(track) = view.message(TRACK_DESCRIPTOR).map(TrackDescriptor::of) {
            describes_thread |= track.thread.is_some();
            let is_incremental = is_set(track.counter.unwrap_or_default(), IS_INCREMENTAL);
            if is_incremental && self.incremental_tracks.len() < MAX_ENTRIES {
                self.incremental_tracks.insert((view.machine, track.uuid));
            }
        }
        if self.sequences.len() == MAX_ENTRIES && !self.sequences.contains_key(&view.sequence()) {
            return;
        }
        let sequence = self.sequences.entry(view.sequence()).or_default();
        sequence.restart(view, describes_thread);
        if sequence.sums.0.is_empty() && !edits.touches(whole) {
            return;
        }
        if let Some(clock) = state.delta_clock(view)
            && let Some(timestamp) = whole.tagged(TIMESTAMP).last()
        {
            sequence.sums.save_or_pass_on(
                Series::Clock(clock),
                timestamp,
                edits.is_dropped(whole),
                edits,
            );
        }
        let Some(event) = event else { return };
        let is_dropped = edits.is_dropped(event);
        for delta in event.fields().filter(|field| LEGACY_DELTAS.contains(&field.tag)) {
            sequence.sums.save_or_pass_on(Series::Legacy(delta.tag), delta, is_dropped, edits);
        }
        for (uuid, value) in sequence.counters(event) {
            if self.incremental_tracks.contains(&(view.machine, uuid)) {
                let series = Series::Counter { uuid, wire_type: value.tag.wire_type() };
                sequence.sums.save_or_pass_on(series, value, is_dropped, edits);
            }
        }
    }
}
