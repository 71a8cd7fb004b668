//! Deciding what to drop from each packet, given what the user's patterns match in it.
//!
//! Every match begins as dropped, so at first `is_dropped` means "is matched". This file then keeps
//! some of those fields and drops others. A bundle is one CPU's batch of ftrace events, and an edge
//! is the begin or the end of a slice.

use ahash::AHashSet;

use super::super::fields::*;
use super::super::ftrace::{self, FtraceEvent};
use super::super::packet::Packet;
use super::super::state::TraceState;
use super::super::track_event::{EventKind, TrackEvent};
use super::dependencies::{self, FtraceKinds};
use super::edits::{Edits, FieldWithOffsets};
use super::ends::SliceEdgeDecider;
use crate::base::wire::Tag;
use crate::count::dialect::MatchedPacket;

/// The fields that stay when their packet is dropped, since other packets cannot be read without
/// them.
const NEEDED_BY_OTHERS: [Tag; 6] = [
    INTERNED_DATA,
    DEFAULTS,
    CLOCK_SNAPSHOT,
    TRACK_DESCRIPTOR,
    PROCESS_DESCRIPTOR,
    THREAD_DESCRIPTOR,
];
/// This bounds the memory of `DropDecider::cpus`. The first bundle of any further CPU is
/// treated like the later ones.
const MAX_CPUS: usize = 10_000;

/// A packet, and what is to become of it.
pub struct EditedPacket<'a> {
    /// The packet as a field of the trace.
    pub whole: FieldWithOffsets<'a>,
    /// Its top-level fields, parsed.
    pub view: Packet<'a>,
    pub edits: Edits,
    /// Its track event. It is also `None` if its sequence has lost the state needed to read it.
    pub event: Option<FieldWithOffsets<'a>>,
    pub ends_slice: bool,
    /// Whether its data is dropped. The packet is then reduced to what other packets need of it,
    /// and is dropped altogether if that is nothing.
    pub is_unwanted: bool,
}

impl EditedPacket<'_> {
    /// Drops an unwanted packet entirely, unless others still need a flag or a message in it.
    pub fn drop_if_empty(&mut self) {
        if !self.is_unwanted || self.view.clears_state || self.view.is_after_loss {
            return;
        }
        if self.whole.messages().all(|field| self.edits.is_dropped(field)) {
            self.edits.drop_field(self.whole);
        }
    }
}

/// Decides what to drop from each packet, in order. `E` decides for the ends of slices: it is
/// `EndFinder` in the survey, and `KnownEnds` in the mender.
pub struct DropDecider<E> {
    pub state: TraceState,
    pub ends: E,
    pub ftrace_kinds: FtraceKinds,
    /// Whether any event of a V8 profile is dropped, and whether any of its chunks stays. A trim
    /// that does both is refused, since each chunk gives its times and stacks relative to earlier
    /// ones.
    pub drops_profile_event: bool,
    pub keeps_profile_chunk: bool,
    /// The machine and the number of each CPU that has had a bundle.
    cpus: AHashSet<(u32, u32)>,
}

impl<E: SliceEdgeDecider> DropDecider<E> {
    pub fn new(state: TraceState, ends: E) -> Self {
        Self {
            state,
            ends,
            ftrace_kinds: FtraceKinds::new(),
            drops_profile_event: false,
            keeps_profile_chunk: false,
            cpus: AHashSet::new(),
        }
    }

    /// Decides what to drop from the next packet. Returns `None` if the packet cannot be parsed.
    pub fn decide<'a>(&mut self, message: MatchedPacket<'a>) -> Option<EditedPacket<'a>> {
        let whole = FieldWithOffsets::all(message.bytes, 0).next()?;
        // The first parser is the quicker one, but takes only the usual layout.
        let view =
            Packet::of_sdk_layout(whole.payload).unwrap_or_else(|| Packet::of(whole.payload));
        let mut edits = Edits::dropping(message.starts);
        // A matched packet is not dropped whole, since other packets may need some of its fields.
        let is_unwanted = edits.is_dropped(whole);
        edits.keep(whole);
        let mut packet =
            EditedPacket { whole, view, edits, event: None, ends_slice: false, is_unwanted };
        self.state.enter(&view);
        self.decide_event(&mut packet);
        if view.has(FTRACE_EVENTS) && !packet.is_unwanted {
            let mut drops_all = true;
            for bundle in whole.tagged(FTRACE_EVENTS) {
                self.decide_bundle(bundle, &mut packet.edits);
                drops_all &= packet.edits.is_dropped(bundle);
            }
            packet.is_unwanted = drops_all;
        }
        if packet.is_unwanted {
            for field in whole.messages() {
                if !NEEDED_BY_OTHERS.contains(&field.tag) {
                    packet.edits.drop_field(field);
                }
            }
        }
        Some(packet)
    }

    /// A packet is unwanted if it or its track event is matched, except that the end of a slice
    /// follows its begin. This also notes what becomes of the events of V8's profiles.
    fn decide_event(&mut self, packet: &mut EditedPacket) {
        // This advances the sequence's clock, so it is needed even for a packet with no event.
        let packet_time = self.state.packet_time(&packet.view);
        if packet.view.event.is_none() {
            return;
        }
        let Some(field) = packet.whole.tagged(TRACK_EVENT).last() else { return };
        packet.is_unwanted |= packet.edits.is_dropped(field);
        if self.state.lacks_state {
            return;
        }
        packet.event = Some(field);
        let event = TrackEvent::of(field.payload);
        let nanos = self.state.event_time(&event).unwrap_or(packet_time).nanos().unwrap_or(0);
        let name = self.state.sequences.resolve(event.name);
        let categories = self.state.sequences.resolve(event.categories);
        if let Some(edge) = self.state.edge_of(&event, &name, &categories) {
            // An end is dropped if its begin is, whether or not the end itself is matched. So the
            // event is kept here, and `decide` drops it only if the packet is unwanted.
            packet.ends_slice = edge.is_end;
            packet.is_unwanted = self.ends.should_drop(edge, nanos, packet.is_unwanted);
            packet.edits.keep(field);
        }
        // V8 writes its profiles as events of this kind.
        if event.kind == EventKind::Sample {
            let names = &self.state.sequences.names;
            let is_chunk = name.is_some_and(|name| *names.text(&name).bytes == *b"ProfileChunk");
            self.drops_profile_event |= packet.is_unwanted;
            self.keeps_profile_chunk |= is_chunk && !packet.is_unwanted;
        }
    }

    fn decide_bundle(&mut self, bundle: FieldWithOffsets, edits: &mut Edits) {
        if edits.is_dropped(bundle) {
            return;
        }
        // `marker_nanos` needs this for the events below.
        self.state.to_boot_time = ftrace::to_boot_time(bundle.payload);
        let mut drops_any = false;
        let mut keeps_any = false;
        for field in bundle.fields() {
            let is_dropped = match field.tag {
                ftrace::EVENT => self.decide_ftrace_event(field, edits),
                ftrace::COMPACT_SCHED => {
                    self.ftrace_kinds.note(dependencies::COMPACT_SCHED, edits.is_dropped(field));
                    edits.is_dropped(field)
                }
                _ => continue,
            };
            drops_any |= is_dropped;
            keeps_any |= !is_dropped;
        }
        // A bundle that has lost all its events is dropped too, with two exceptions. The first
        // bundle of each CPU tells trace_processor where valid data starts, and one may report a
        // loss.
        let cpu = (self.state.machine, id_in(bundle.payload, ftrace::CPU));
        let is_first = self.cpus.len() < MAX_CPUS && self.cpus.insert(cpu);
        let is_emptied = drops_any && !keeps_any;
        if is_emptied && !is_first && !is_set(bundle.payload, ftrace::LOST_EVENTS) {
            edits.drop_field(bundle);
        }
    }

    /// Returns whether an ftrace event is dropped. A match of its payload, such as `print`, drops
    /// it too.
    fn decide_ftrace_event(&mut self, field: FieldWithOffsets, edits: &mut Edits) -> bool {
        let mut is_matched = false;
        // The event and its payload are first marked as kept, since an atrace end may have to stay
        // with its begin. The event may be dropped again below.
        if edits.touches(field) {
            is_matched = edits.is_dropped(field);
            edits.keep(field);
            for details in field.messages() {
                is_matched |= edits.is_dropped(details);
                edits.keep(details);
            }
        }
        let event = FtraceEvent::of(field.payload);
        let mut is_dropped = is_matched;
        if let Some(edge) = event.marker().and_then(|marker| marker.edge(self.state.machine)) {
            is_dropped =
                self.ends.should_drop(edge, self.state.marker_nanos(event.timestamp), is_matched);
        }
        self.ftrace_kinds.note(event.kind, is_dropped);
        if is_dropped {
            edits.drop_field(field);
        }
        is_dropped
    }
}
