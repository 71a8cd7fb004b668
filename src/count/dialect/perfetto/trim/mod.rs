//! Trimming a trace so that the result could itself have been recorded: what stays keeps its time,
//! its duration, its name and its track.
//!
//! `decider` decides what to drop from each packet. The survey runs it once, to learn which end
//! closes which slice, which interned entries stay in use, and whether the trim is sound at all.
//! The mender runs it again with that knowledge. Where times or counters are written as deltas, it
//! then adds those that have gone to the next that stays.
//!
//! Three things may change, as they would in a recording without the dropped events. A flow whose
//! last slice is dropped runs on to the next slice with its id. trace_processor may close a slice
//! that has no end of its own, or one that overlaps an atrace slice, since other slices now share
//! its track. Events of two processors in the same nanosecond may change places.

mod decider;
mod deltas;
mod dependencies;
mod edits;
mod ends;
mod interned;

use std::sync::Arc;

use self::decider::DropDecider;
use self::deltas::Deltas;
use self::ends::{EndFinder, KnownEnds};
use self::interned::{InternedUses, UnusedEntries};
use super::fields::*;
use super::state::TraceState;
use crate::count::dialect::{MatchedPacket, Mender, Mending, TrimSurvey};
use crate::schema::Field;

pub const MENDING: Mending = Mending {
    packet_field: PACKET,
    kind_keys: &["source", "ftrace", "TracePacket.data", "FtraceEvent.event"],
    name_keys: &[
        "event",
        "category",
        "atrace",
        "TrackEvent.name",
        "TrackEvent.categories",
        "TracePacket.track_event.name",
        "TracePacket.track_event.categories",
    ],
    is_event,
    is_essential,
    survey: || Box::new(Survey::new()),
};

/// The fields, and the types, that other packets cannot be read without.
pub const NEEDED: &[&str] = &[
    "perfetto.protos.TracePacket.interned_data",
    "perfetto.protos.TracePacket.track_descriptor",
    "perfetto.protos.TracePacket.process_descriptor",
    "perfetto.protos.TracePacket.thread_descriptor",
    "perfetto.protos.TracePacket.trace_packet_defaults",
    "perfetto.protos.TracePacket.clock_snapshot",
    "perfetto.protos.TracePacket.remote_clock_sync",
    "perfetto.protos.TracePacket.extension_descriptor",
    "perfetto.protos.TracePacket.translation_table",
    "perfetto.protos.TracePacket.timestamp",
    "perfetto.protos.TracePacket.timestamp_clock_id",
    "perfetto.protos.TracePacket.trusted_packet_sequence_id",
    "perfetto.protos.TracePacket.sequence_flags",
    "perfetto.protos.TracePacket.incremental_state_cleared",
    "perfetto.protos.TracePacket.machine_id",
    "perfetto.protos.TrackEvent.type",
    "perfetto.protos.TrackEvent.track_uuid",
    "perfetto.protos.TrackEvent.timestamp_delta_us",
    "perfetto.protos.TrackEvent.timestamp_absolute_us",
    "perfetto.protos.TrackEvent.legacy_event",
    "perfetto.protos.TrackEvent.counter_value",
    "perfetto.protos.TrackEvent.double_counter_value",
    "perfetto.protos.TrackEvent.extra_counter_track_uuids",
    "perfetto.protos.TrackEvent.extra_double_counter_track_uuids",
    "perfetto.protos.FrameTimelineEvent",
    "perfetto.protos.FtraceEventBundle.cpu",
    "perfetto.protos.FtraceEvent.timestamp",
    "perfetto.protos.FtraceEvent.pid",
    COMPACT_SCHED_TYPE,
];

fn is_event(field: &Field) -> bool {
    const EVENTS: [&str; 4] = [
        "perfetto.protos.Trace.packet",
        "perfetto.protos.TracePacket.track_event",
        "perfetto.protos.FtraceEventBundle.event",
        "perfetto.protos.FtraceEvent.print",
    ];
    EVENTS.iter().any(|name| field.is_called(name))
}

/// Whether `field` is a detail of an ftrace event that must not be dropped alone. trace_processor
/// would read it as 0, and so make up counters and slices. Only the name of a task, in a field that
/// ends in `comm`, and the address `ip` of a print can be dropped.
fn is_essential(field: &Field) -> bool {
    // The type of each kind has a name such as `SchedSwitchFtraceEvent`.
    let is_in_payload =
        field.owner.ends_with("FtraceEvent") && &*field.owner != "perfetto.protos.FtraceEvent";
    is_in_payload && !field.name.ends_with("comm") && &*field.name != "ip"
}

struct Survey {
    decider: DropDecider<EndFinder>,
    uses: InternedUses,
    /// Whether any packet is dropped, and not just fields in it.
    drops_packets: bool,
    /// Whether some packet could not be inspected, because it is too large or still compressed.
    has_missed: bool,
}

impl Survey {
    fn new() -> Self {
        let state = TraceState::keeping(vec![EVENT_NAME_TABLE, CATEGORY_TABLE]);
        Self {
            decider: DropDecider::new(state, EndFinder::new()),
            uses: InternedUses::default(),
            drops_packets: false,
            has_missed: false,
        }
    }
}

impl TrimSurvey for Survey {
    fn take(&mut self, message: MatchedPacket) {
        let Some(packet) = self.decider.decide(message) else { return };
        self.uses.take(&packet);
        self.drops_packets |= packet.is_unwanted;
        self.has_missed |= COMPRESSED_PACKETS.iter().any(|&tag| packet.view.message(tag).is_some());
    }

    fn note_oversized_packet(&mut self) {
        self.has_missed = true;
    }

    fn finish(self: Box<Self>) -> Result<Box<dyn Mender>, String> {
        let mut decider = self.decider;
        let needing = decider.ftrace_kinds.kept_without_their_needs();
        if !needing.is_empty() {
            let patterns = needing.join(", **.");
            return Err(format!(
                "ftrace events that stay need those that go (drop **.{patterns} too)"
            ));
        }
        if decider.drops_profile_event && decider.keeps_profile_chunk {
            return Err("a V8 profile would keep chunks that need the ones that go".into());
        }
        let known_ends = decider.ends.finish();
        let slices = &decider.ends.pairing.open;
        if slices.has_lost_an_end {
            return Err("a slice that stays is closed only by the end of one that goes".into());
        }
        if self.drops_packets || decider.ftrace_kinds.drops_any() {
            if self.has_missed {
                return Err("a packet is too large to look into, or stays compressed".into());
            }
            if slices.has_evicted || decider.state.sequences.has_evicted {
                return Err("the trace has too many open slices or names to follow".into());
            }
        }
        let mut unused = UnusedEntries::default();
        if !self.has_missed {
            unused = self.uses.finish(decider.ends.keeps_a_matched_end);
        }
        Ok(Box::new(TraceMender::new(known_ends, unused.into())))
    }
}

struct TraceMender {
    /// An unused copy of the known ends, from which `restarted` begins the next pass.
    ends_at_start: KnownEnds,
    unused: Arc<UnusedEntries>,
    decider: DropDecider<KnownEnds>,
    deltas: Deltas,
    /// The number of interned entries so far.
    entries: usize,
}

impl TraceMender {
    fn new(ends: KnownEnds, unused: Arc<UnusedEntries>) -> Self {
        let decider = DropDecider::new(TraceState::default(), ends.clone());
        Self { ends_at_start: ends, unused, decider, deltas: Deltas::default(), entries: 0 }
    }
}

impl Mender for TraceMender {
    fn mend(&mut self, message: MatchedPacket, out: &mut Vec<u8>) {
        let Some(mut packet) = self.decider.decide(message) else {
            out.extend_from_slice(message.bytes);
            return;
        };
        self.unused.drop_from(&mut packet, &mut self.entries);
        packet.drop_if_empty();
        self.deltas.pass_on(&mut packet, &self.decider.state);
        packet.edits.apply(message.bytes, out);
    }

    fn restarted(&self) -> Box<dyn Mender> {
        Box::new(Self::new(self.ends_at_start.clone(), self.unused.clone()))
    }
}
