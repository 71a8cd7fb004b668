//! The state that earlier packets leave for reading the next one: its time, names, track and slice.
//! Keys and trims both use it, and it gives the same results as trace_processor.
//!
//! A legacy event is one in Chromium's older form, which has its own time in microseconds, or gives
//! a thread or an id in place of a track.

use xxhash_rust::xxh3::xxh3_64_with_seed;

use super::clocks::{self, BOOT_TIME, MONOTONIC, Moment, SharedClocks};
use super::fields::*;
use super::names::{self, Name};
use super::packet::{FieldSet, Packet};
use super::sequences::Sequences;
use super::slices::{SliceEdge, SliceLabel, TrackKind, track_id};
use super::track_event::{EventKind, TrackEvent};
use super::tracks::{Owner, Thread, TrackDescriptor, Tracks};
use crate::base::wire;

/// trace_processor reads packets with these fields even if their sequence has lost its state. Their
/// timestamps do not advance an incremental clock, whose timestamps are deltas.
const READ_OUT_OF_ORDER: FieldSet =
    FieldSet::of(&[CLOCK_SNAPSHOT, SERVICE_EVENT, EXTENSION_DESCRIPTOR]);

// In `ThreadDescriptor`.
const REFERENCE_MICROS: u32 = 6;

// In `TrackEvent.LegacyEvent`.
const UNSCOPED_ID: u32 = 6;
const ID_SCOPE: u32 = 7;
const LOCAL_ID: u32 = 10;
const GLOBAL_ID: u32 = 11;
const PID_OVERRIDE: u32 = 18;
const TID_OVERRIDE: u32 = 19;

/// Where a track event says that it lies.
#[derive(Clone, Copy)]
pub enum EventTrack {
    /// The uuid 0 is the one global track that needs no descriptor.
    Uuid(u64),
    /// A legacy event gives a thread in place of a track.
    Thread(Thread),
}

#[derive(Default)]
pub struct TraceState {
    /// The tables whose interned names are kept.
    tables: Vec<InternTable>,
    /// A caller that asks for no times may set this, which saves reading the snapshots of clocks.
    pub ignores_clocks: bool,
    pub sequences: Sequences,
    pub tracks: Tracks,
    clocks: SharedClocks,
    /// The machine of the current packet.
    pub machine: u32,
    /// Whether trace_processor skips the current packet, since it needs a state that has been lost.
    pub lacks_state: bool,
    /// What to add to the timestamps of the current bundle of ftrace events to get boot time.
    pub to_boot_time: i64,
}

impl TraceState {
    pub fn keeping(tables: Vec<InternTable>) -> Self {
        Self { tables, ..Self::default() }
    }

    /// Makes `packet` the current one. Whatever the order of its fields, any clearing of its
    /// sequence's state comes first, and then its definitions, so that its own event can use them.
    #[inline(always)]
    pub fn enter(&mut self, packet: &Packet) {
        self.machine = packet.machine;
        self.sequences.switch_to(packet.sequence());
        if packet.clears_state {
            self.sequences.clear_current();
        } else if packet.is_after_loss {
            self.sequences.current.has_lost_packets = true;
            self.sequences.current.legacy_nanos = None;
        }
        let sequence = &self.sequences.current;
        // If sequences were evicted to save memory, this one may have been cleared before that.
        let has_lost_start = !sequence.has_been_cleared && !self.sequences.has_evicted;
        self.lacks_state = packet.needs_state
            && (sequence.has_lost_packets || has_lost_start)
            && !packet.has_any(READ_OUT_OF_ORDER);
        if packet.has_other_messages() {
            self.read_definitions(packet.bytes);
        }
    }

    #[inline(never)]
    fn read_definitions(&mut self, packet: &[u8]) {
        for field in wire::fields(packet).quickly() {
            let sequence = &mut self.sequences.current;
            match field.tag {
                // After lost packets, trace_processor keeps the names it has, and interns no more.
                INTERNED_DATA if !sequence.has_lost_packets => self.intern(field.payload),
                DEFAULTS => {
                    let of_events = last_payload(field.payload, TRACK_EVENT_DEFAULTS);
                    let track = last_integer(of_events.unwrap_or_default(), TRACK_UUID.number());
                    sequence.default_track = track.unwrap_or(0);
                    sequence.default_clock = id_in(field.payload, CLOCK_ID.number());
                }
                CLOCK_SNAPSHOT if !self.ignores_clocks => {
                    self.clocks.add_snapshot(self.machine, field.payload, &mut sequence.clocks);
                }
                THREAD_DESCRIPTOR => {
                    let thread = Thread::described_by(field.payload, &[]);
                    sequence.writer = Some(thread);
                    self.set_thread(thread, field.payload);
                }
                TRACK_DESCRIPTOR => self.describe_track(&TrackDescriptor::of(field.payload)),
                _ => {}
            }
        }
    }

    fn intern(&mut self, data: &[u8]) {
        for entry in wire::fields(data).quickly() {
            let is_its_table = |table: &&InternTable| u32::from(table.0) == entry.tag.number();
            let Some(&table) = self.tables.iter().find(is_its_table) else { continue };
            let mut id = 0;
            let mut name = None;
            for field in wire::fields(entry.payload).quickly() {
                match field.tag {
                    ENTRY_ID => id = field.varint().unwrap_or(0),
                    ENTRY_NAME => name = Some(field.payload),
                    _ => {}
                }
            }
            if let Some(name) = name {
                self.sequences.define(table, id, name);
            }
        }
    }

    fn describe_track(&mut self, track: &TrackDescriptor) {
        let owner = track.owner();
        self.tracks.describe(self.machine, track.uuid, owner);
        if let Some(Owner::Thread(thread)) = owner
            && self.sequences.current.has_valid_state()
        {
            self.set_thread(thread, track.thread.unwrap_or_default());
        }
    }

    /// Sets the sequence's thread, whose `descriptor` has the time that legacy deltas start from.
    fn set_thread(&mut self, thread: Thread, descriptor: &[u8]) {
        let sequence = &mut self.sequences.current;
        sequence.thread = Some(thread);
        if sequence.has_valid_state() {
            let micros = last_integer(descriptor, REFERENCE_MICROS).unwrap_or(0) as i64;
            sequence.legacy_nanos = micros.checked_mul(1000);
        }
    }

    /// The id of the clock of the `packet`'s timestamp, or 0 if it is in the trace's own time.
    #[inline(always)]
    fn clock_of(&self, packet: &Packet) -> u32 {
        packet.clock.unwrap_or(self.sequences.current.default_clock)
    }

    /// The clock that the current `packet`'s timestamp is added to, if that timestamp is a delta.
    pub fn delta_clock(&self, packet: &Packet) -> Option<u32> {
        if self.lacks_state || packet.has_any(READ_OUT_OF_ORDER) {
            return None;
        }
        let id = self.clock_of(packet);
        let clock = self.sequences.current.clocks.iter().find(|clock| clock.id() == id)?;
        if clock.is_incremental() { Some(id) } else { None }
    }

    /// The time of the current `packet`. Call it exactly once per packet, as it adds up deltas.
    #[inline(always)]
    pub fn packet_time(&mut self, packet: &Packet) -> Moment {
        if self.lacks_state {
            return Moment::Unknown;
        }
        let Some(timestamp) = packet.timestamp else { return Moment::Unset };
        let as_given = i64::try_from(timestamp).ok();
        if packet.has(SERVICE_EVENT) {
            // The service stamps its events with boot time, whatever the trace's clock. If that
            // cannot be converted to the trace's clock, the timestamp is used as it is.
            let clock = packet.clock.unwrap_or(BOOT_TIME);
            let converted = self.clocks.time_of_timestamp(self.machine, clock, timestamp);
            return Moment::of(converted.or(as_given));
        }
        let id = self.clock_of(packet);
        if id == 0 {
            return Moment::of(as_given);
        }
        if !clocks::is_of_sequence(id) {
            return Moment::of(self.clocks.time_of_timestamp(self.machine, id, timestamp));
        }
        let mut own_clocks = self.sequences.current.clocks.iter_mut();
        let Some(clock) = own_clocks.find(|clock| clock.id() == id) else { return Moment::Unknown };
        let moves_clock = !packet.has_any(READ_OUT_OF_ORDER);
        match clock.read(timestamp, moves_clock) {
            Some((shared, nanos)) => Moment::of(self.clocks.time_of(self.machine, shared, nanos)),
            None => Moment::Unknown,
        }
    }

    /// The legacy time of the current packet's `event`, if it has one, which overrides the packet's
    /// time. Call it exactly once for each event, as it adds up deltas.
    #[inline(always)]
    pub fn event_time(&mut self, event: &TrackEvent) -> Option<Moment> {
        if !event.has_own_time || self.lacks_state {
            return None;
        }
        self.legacy_time(event.bytes)
    }

    fn legacy_time(&mut self, event: &[u8]) -> Option<Moment> {
        let sequence = &mut self.sequences.current;
        let nanos = if let Some(micros) = last_integer(event, DELTA_MICROS.number()) {
            let delta = (micros as i64).saturating_mul(1000);
            sequence.legacy_nanos = sequence.legacy_nanos.and_then(|last| last.checked_add(delta));
            sequence.legacy_nanos
        } else {
            let micros = last_integer(event, ABSOLUTE_MICROS.number())?;
            if micros == 0 {
                return None;
            }
            (micros as i64).checked_mul(1000)
        };
        let converted = nanos.and_then(|nanos| self.clocks.time_of(self.machine, MONOTONIC, nanos));
        Some(Moment::of(converted.or(nanos)))
    }

    /// The time of an ftrace event of the current bundle.
    #[inline]
    pub fn kernel_time(&self, timestamp: Option<u64>) -> Moment {
        let Some(timestamp) = timestamp else { return Moment::Unset };
        let Some(nanos) = self.to_boot_time.checked_add_unsigned(timestamp) else {
            return Moment::Unknown;
        };
        Moment::of(self.clocks.time_of(self.machine, BOOT_TIME, nanos))
    }

    /// The time to sort an atrace marker by: its converted time, or else its raw timestamp.
    #[inline]
    pub fn marker_nanos(&self, timestamp: Option<u64>) -> i64 {
        self.kernel_time(timestamp).nanos().unwrap_or(timestamp.unwrap_or(0) as i64)
    }

    /// The track of the current packet's `event`.
    #[inline(always)]
    pub fn track_of(&self, event: &TrackEvent) -> EventTrack {
        match event.track_uuid.unwrap_or(self.sequences.current.default_track) {
            0 => match self.legacy_thread(*event) {
                Some(thread) => EventTrack::Thread(thread),
                None => EventTrack::Uuid(0),
            },
            uuid => EventTrack::Uuid(uuid),
        }
    }

    /// The thread of an `event` on track 0: its sequence's thread, unless it overrides the ids.
    fn legacy_thread(&self, event: TrackEvent) -> Option<Thread> {
        let pid = last_integer(event.legacy, PID_OVERRIDE).map(|pid| pid as u32);
        let tid = last_integer(event.legacy, TID_OVERRIDE).map(|tid| u64::from(tid as u32));
        if let Some(pid) = pid {
            // Without a tid, the event lies on a made-up thread that stands for the whole process.
            return Some(Thread { pid, tid: tid.unwrap_or(u32::MAX.into()) });
        }
        let own = self.sequences.current.thread?;
        match tid {
            // The high half of a sandboxed thread's id is its pid, and stays.
            Some(tid) => Some(Thread { pid: own.pid, tid: (own.tid >> 32 << 32) | tid }),
            // A modern event that names track 0 means the global track.
            None if event.track_uuid.is_some() && event.has_type => None,
            None => Some(own),
        }
    }

    /// The begin or end of a slice that the current packet's `event` is, if it is either. `name`
    /// and `categories` are the event's own, already resolved.
    #[inline(always)]
    pub fn edge_of(
        &self,
        event: &TrackEvent,
        name: &Option<Name>,
        categories: &Option<Name>,
    ) -> Option<SliceEdge> {
        let label = SliceLabel {
            name: names::number_of(name),
            categories: names::number_of(categories),
            pid: 0,
        };
        let track = match event.kind {
            EventKind::Begin | EventKind::End => match self.track_of(event) {
                EventTrack::Uuid(uuid) => track_id(self.machine, TrackKind::Described, uuid),
                EventTrack::Thread(thread) => self.thread_track(thread),
            },
            EventKind::AsyncBegin | EventKind::AsyncEnd => self.async_track(*event, label)?,
            EventKind::Counter | EventKind::Sample | EventKind::Other => return None,
        };
        Some(SliceEdge { is_end: event.is_end(), track, label })
    }

    /// The track id of a thread. It is the same whether events give the uuid or the pid and tid.
    fn thread_track(&self, thread: Thread) -> u64 {
        if let Some(uuid) = self.tracks.uuid_of(self.machine, thread) {
            return track_id(self.machine, TrackKind::Described, uuid);
        }
        let number = u64::from(thread.pid) << 32 | u64::from(thread.tid as u32);
        track_id(self.machine, TrackKind::LegacyThread, number)
    }

    /// The track of a legacy asynchronous `event`. It is a hash of the event's id and of all that
    /// the id is unique within: its categories or its name, any scope that it gives, and for a
    /// local id its process.
    fn async_track(&self, event: TrackEvent, label: SliceLabel) -> Option<u64> {
        let legacy = event.legacy;
        let mut pid = 0;
        let id = match last_integer(legacy, UNSCOPED_ID).or(last_integer(legacy, GLOBAL_ID)) {
            Some(id) => id,
            None => {
                pid = self.pid_of(&event);
                last_integer(legacy, LOCAL_ID)?
            }
        };
        let given_scope = last_payload(legacy, ID_SCOPE);
        let name_or_categories = if given_scope.is_none() && event.is_id_scoped_by_name() {
            label.name
        } else {
            label.categories
        };
        let seed = u64::from(pid) << 32 | u64::from(name_or_categories);
        let seed = xxh3_64_with_seed(given_scope.unwrap_or_default(), seed);
        let number = xxh3_64_with_seed(&id.to_le_bytes(), seed);
        Some(track_id(self.machine, TrackKind::LegacyAsync, number))
    }

    /// The process of the track that `event` lies on, or else that of its sequence, or 0.
    fn pid_of(&self, event: &TrackEvent) -> u32 {
        let owner = match self.track_of(event) {
            EventTrack::Uuid(uuid) => self.tracks.owner_of(self.machine, uuid),
            EventTrack::Thread(thread) => Some(Owner::Thread(thread)),
        };
        match owner {
            Some(Owner::Thread(thread)) => thread.pid,
            Some(Owner::Process(pid)) => pid,
            Some(Owner::Track(_)) | None => self.sequences.current.thread.map_or(0, |own| own.pid),
        }
    }
}
