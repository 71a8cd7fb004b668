//! The tracker of a trace, which gives each packet and event its values for the wanted keys.
//!
//! `scan.rs` turns packets into steps, and this file applies those in the order of the trace.

use std::sync::{Arc, Mutex};

use super::atrace::Marker;
use super::clocks::Moment;
use super::counters::Counters;
use super::fields::*;
use super::ftrace::COMPACT_LISTS;
use super::in_order::scan_and_apply;
use super::names::Name;
use super::owners::of_packet::{self, Frames};
use super::owners::{Owners, facts};
use super::packet::{FieldSet, Packet};
use super::scan::{OWNER_KEYS, Step, TIMED_KEYS};
use super::slices::{OpenSlices, SliceValue};
use super::slots::*;
use super::state::{EventTrack, TraceState};
use super::survey::Survey;
use super::track_event::{EventKind, GivenName, TrackEvent};
use super::tracks::{Owner, Thread, TrackDescriptor};
use super::windows::Windows;
use crate::base::locking::lock;
use crate::base::placeholder::{FTRACE_PACKET, NO_STATE, SEVERAL};
use crate::base::waiting::Turn;
use crate::count::dialect::{
    MessagesToScan, ReadAhead, Slot, Slots, Text, TrackedValues, Tracker, TrackerRequest,
};
use crate::input::recording::Recording;

/// The keys for which the end of a slice takes the value of its begin.
const SLICE_KEYS: Slots = Slots::of(&[EVENT, CATEGORY]);

/// The messages that describe tracks, threads, processes or the config. They are read even if their
/// packet also has a track event.
const DESCRIPTIONS: FieldSet = FieldSet::of(&[
    TRACK_DESCRIPTOR,
    THREAD_DESCRIPTOR,
    PROCESS_DESCRIPTOR,
    PROCESS_TREE,
    TRACE_CONFIG,
]);

/// Each table of interned names, and the keys that need it.
const TABLES: [(InternTable, Slots); 4] = [
    (CATEGORY_TABLE, Slots::of(&[EVENT_CATEGORIES, EVENT, CATEGORY])),
    (EVENT_NAME_TABLE, Slots::of(&[EVENT_NAME, EVENT, CATEGORY])),
    (ANNOTATION_TABLE, Slots::of(&[ANNOTATION_NAME])),
    (HISTOGRAM_TABLE, Slots::of(&[HISTOGRAM_NAME])),
];

pub struct TraceTracker {
    wanted: Slots,
    keys: Mutex<KeyState>,
}

impl TraceTracker {
    pub fn new(wanted: TrackerRequest, read_ahead: ReadAhead) -> Self {
        let mut survey = Survey::of(wanted.slots, read_ahead);
        let mut tables = Vec::new();
        for (table, slots) in TABLES {
            if wanted.slots.has_any(slots) {
                tables.push(table);
            }
        }
        let mut state = TraceState::keeping(tables);
        state.ignores_clocks = !wanted.slots.has_any(TIMED_KEYS);
        // The survey's corrections refer to names by index, so the tracker takes over that table.
        state.sequences.names = std::mem::take(&mut survey.names);
        let keys = KeyState {
            wanted: wanted.slots,
            windows: Windows::new(wanted.window_nanos, survey.origin),
            survey,
            state,
            event_slices: OpenSlices::new(),
            marker_slices: OpenSlices::new(),
            frames: Frames::new(),
            counters: Counters::default(),
            owners: Owners::default(),
            config: None,
            writer_pid: None,
            moment: Moment::Unset,
            nanos: 0,
            latest_nanos: 0,
            missing_keys: 0,
        };
        Self { wanted: wanted.slots, keys: Mutex::new(keys) }
    }
}

impl Tracker for TraceTracker {
    fn resolve(
        &self,
        packets: &mut MessagesToScan,
        turn: Turn,
        tracked_values: &mut TrackedValues,
    ) -> u64 {
        // A local copy of the iterator can stay in registers during the scan.
        let mut rest = packets.clone();
        scan_and_apply(
            &mut rest,
            self.wanted,
            tracked_values.omittable,
            turn,
            &self.keys,
            #[inline(always)]
            |keys, step| keys.apply(step, tracked_values),
        );
        *packets = rest;
        std::mem::take(&mut lock(&self.keys).missing_keys)
    }

    fn name_of_id(&self, id: &str) -> Option<String> {
        let keys = lock(&self.keys);
        keys.owners.name(&hex::decode(id).ok()?, &keys.state.tracks)
    }

    fn finish(&self, recording: Option<&mut Recording>) -> Vec<&'static str> {
        let keys = lock(&self.keys);
        if let Some(recording) = recording {
            if let Some(span_nanos) = keys.survey.span_nanos {
                recording.set_span(span_nanos);
            }
            recording.has_unknown_time |= keys.survey.has_data_outside;
            recording.config.clone_from(&keys.config);
        }
        let mut warnings = Vec::new();
        if keys.survey.is_partial {
            warnings.push(
                "only the start of a trace could be put in order of time, so its first timestamp \
                 may be missed and its later atrace ends may go to the wrong slice",
            );
        }
        if keys.owners.is_full {
            warnings.push(
                "a trace has too many threads and names to keep, so later ones go by their id",
            );
        }
        warnings
    }
}

#[derive(Clone, PartialEq)]
struct EventNames {
    name: Option<Name>,
    categories: Option<Name>,
}

impl SliceValue for EventNames {
    #[inline(always)]
    fn held_bytes(&self) -> usize {
        self.name.held_bytes() + self.categories.held_bytes()
    }
}

/// All the state that the keys of later messages depend on.
struct KeyState {
    wanted: Slots,
    survey: Survey,
    state: TraceState,
    event_slices: OpenSlices<EventNames>,
    marker_slices: OpenSlices<Option<Name>>,
    frames: Frames,
    counters: Counters,
    owners: Owners,
    windows: Windows,
    config: Option<Arc<[u8]>>,
    /// The process that wrote the current packet, if the packet gives it.
    writer_pid: Option<u32>,
    /// The time of the current packet or ftrace event.
    moment: Moment,
    /// `moment` in nanoseconds, or `latest_nanos` if it is not known. `owners` always needs a time,
    /// since the kernel reuses thread ids.
    nanos: i64,
    /// The highest time so far.
    latest_nanos: i64,
    /// How many keys are missing for want of memory, since `Tracker::resolve` last returned.
    missing_keys: u64,
}

impl KeyState {
    #[inline(always)]
    fn apply(&mut self, step: &Step, tracked_values: &mut TrackedValues) {
        match *step {
            Step::Packet(ref packet) => self.take_packet(packet, tracked_values),
            Step::Event { packet, ref event } => self.take_event(packet, event, tracked_values),
            Step::Name { slot, message, .. } if self.state.lacks_state => {
                tracked_values.give_bytes(message, slot, NO_STATE.as_bytes());
            }
            Step::Name { slot, message, name } => {
                let name = self.resolve(name, slot);
                tracked_values.give(message, slot, self.text_of(&name));
            }
            Step::Bundle { to_boot_time } => self.state.to_boot_time = to_boot_time,
            Step::FtraceEvent { message, timestamp, tid } => {
                self.set_time(self.state.kernel_time(timestamp));
                self.give_time(message, tracked_values);
                if let Some(tid) = tid {
                    let thread = Thread { pid: 0, tid: tid.into() };
                    self.give_owner(message, Owner::Thread(thread), tracked_values);
                }
            }
            Step::Marker { message, ref marker, .. } => {
                self.take_marker(message, marker, tracked_values)
            }
            Step::CompactSched(compact) => {
                // Its events are not split one by one, so it has the time of the earliest.
                let lists = COMPACT_LISTS.iter();
                let first =
                    lists.filter_map(|list| integers(compact, list.timestamps).next()).min();
                self.set_time(self.state.kernel_time(first));
                self.give_time(compact, tracked_values);
            }
            Step::Fact(fact) => self.owners.learn(self.state.machine, self.nanos, fact),
            Step::CompactFact { timestamp, fact } => {
                self.set_time(self.state.kernel_time(Some(timestamp)));
                self.owners.learn(self.state.machine, self.nanos, fact);
            }
        }
    }

    #[inline(always)]
    fn take_packet(&mut self, packet: &Packet, tracked_values: &mut TrackedValues) {
        self.state.enter(packet);
        if self.wanted.has_any(TIMED_KEYS) {
            let moment = self.state.packet_time(packet);
            self.set_time(moment);
            self.writer_pid = packet.writer_pid;
        }
        if packet.event.is_none() || packet.has_any(DESCRIPTIONS) {
            self.take_other_packet(*packet, tracked_values);
        }
    }

    /// Handles a packet that has no track event, or that has one of the `DESCRIPTIONS` as well.
    #[inline(never)]
    fn take_other_packet(&mut self, packet: Packet, tracked_values: &mut TrackedValues) {
        if self.wanted.has(CONFIG) && self.config.is_none() {
            self.config = packet.message(TRACE_CONFIG).map(Arc::from);
        }
        if !self.wanted.has_any(SLICE_KEYS.with(TIMED_KEYS)) {
            return;
        }
        let track = packet.message(TRACK_DESCRIPTOR).map(TrackDescriptor::of);
        if let Some(track) = &track
            && self.wanted.has_any(SLICE_KEYS)
        {
            self.counters.describe(packet.machine, track);
        }
        if self.wanted.has_any(OWNER_KEYS) {
            let learn = &mut |fact| self.owners.learn(packet.machine, self.nanos, fact);
            facts::of_packet(&packet, track.as_ref(), learn);
        }
        // A packet with a track event gets its keys with that event.
        if packet.event.is_some() || !self.wanted.has_any(TIMED_KEYS) {
            return;
        }
        if packet.has(FTRACE_EVENTS) {
            self.give_placeholder(packet.bytes, TIMED_KEYS, FTRACE_PACKET, tracked_values);
        } else if self.state.lacks_state {
            self.give_placeholder(packet.bytes, TIMED_KEYS, NO_STATE, tracked_values);
        } else {
            self.give_time(packet.bytes, tracked_values);
            if self.wanted.has_any(OWNER_KEYS) {
                self.give_owners_of_data(
                    &packet,
                    track.map_or(0, |track| track.uuid),
                    tracked_values,
                );
            }
        }
    }

    /// Gives the thread and the process of a packet that has no track event. `described_uuid` is
    /// the track that it describes, or 0.
    fn give_owners_of_data(
        &mut self,
        packet: &Packet,
        described_uuid: u64,
        tracked_values: &mut TrackedValues,
    ) {
        if let Some(entries) = of_packet::entries_with_owners(packet) {
            self.give_placeholder(packet.bytes, OWNER_KEYS, SEVERAL, tracked_values);
            for (entry, owner) in entries {
                self.give_owner(entry, owner, tracked_values);
            }
            return;
        }
        let thread = self.state.sequences.current.thread;
        match of_packet::owner(packet, thread, &mut self.frames) {
            Some(owner) => self.give_owner(packet.bytes, owner, tracked_values),
            None => self.give_owners_of_track(packet.bytes, described_uuid, tracked_values),
        }
    }

    #[inline(always)]
    fn take_event(
        &mut self,
        packet: &[u8],
        event: &TrackEvent,
        tracked_values: &mut TrackedValues,
    ) {
        if self.state.lacks_state {
            self.give_placeholder(packet, SLICE_KEYS.with(TIMED_KEYS), NO_STATE, tracked_values);
            return;
        }
        if self.wanted.has_any(SLICE_KEYS) {
            self.give_event_names(packet, event, tracked_values);
        }
        if !self.wanted.has_any(TIMED_KEYS) {
            return;
        }
        if let Some(moment) = self.state.event_time(event) {
            self.set_time(moment);
        }
        self.give_time(packet, tracked_values);
        if self.wanted.has_any(OWNER_KEYS) {
            match self.state.track_of(event) {
                EventTrack::Uuid(uuid) => self.give_owners_of_track(packet, uuid, tracked_values),
                EventTrack::Thread(thread) => {
                    self.give_owner(packet, Owner::Thread(thread), tracked_values);
                }
            }
        }
    }

    /// Gives the keys `event` and `category`. The end of a slice takes the values of its begin, a
    /// counter takes those of its track, and any other event has its own.
    #[inline(always)]
    fn give_event_names(
        &mut self,
        packet: &[u8],
        event: &TrackEvent,
        tracked_values: &mut TrackedValues,
    ) {
        // An end may pick its slice by name or by categories, so begins and ends need both.
        let mut names = EventNames { name: None, categories: None };
        if self.wanted.has(EVENT) || event.bounds_slice() {
            names.name = self.resolve(event.name, EVENT);
        }
        if self.wanted.has(CATEGORY) || event.bounds_slice() {
            names.categories = self.resolve(event.categories, CATEGORY);
        }
        match self.state.edge_of(event, &names.name, &names.categories) {
            Some(end) if end.is_end => match self.event_slices.end(end) {
                Some(of_begin) => names = of_begin,
                None => self.missing_keys += u64::from(self.event_slices.has_evicted),
            },
            Some(begin) => self.event_slices.begin(begin, names.clone()),
            None => {}
        }
        let mut counter = None;
        if event.kind == EventKind::Counter
            && let EventTrack::Uuid(uuid) = self.state.track_of(event)
        {
            counter = self.counters.of(self.state.machine, uuid);
        }
        if self.wanted.has(EVENT) {
            let of_track = counter.and_then(|counter| counter.name.as_ref());
            tracked_values.give(packet, EVENT, of_track.or(self.text_of(&names.name)));
        }
        if self.wanted.has(CATEGORY) {
            let of_track = counter.and_then(|counter| counter.categories.as_ref());
            tracked_values.give(packet, CATEGORY, of_track.or(self.text_of(&names.categories)));
        }
    }

    /// Gives an atrace marker its name. An end takes the name of its begin, which is found in file
    /// order unless the survey has a correction for that end.
    #[inline(always)]
    fn take_marker(&mut self, message: &[u8], marker: &Marker, tracked_values: &mut TrackedValues) {
        let Some(edge) = marker.edge(self.state.machine) else {
            if let Some(name) = marker.name {
                tracked_values.give_bytes(message, ATRACE, name);
            }
            return;
        };
        let mut name = marker.name.map(|name| self.state.sequences.names.of(name));
        if edge.is_end {
            let mut of_begin = self.marker_slices.end(edge).flatten();
            if let Some(correction) = self.survey.atrace_ends.next() {
                of_begin = correction.value;
            }
            name = of_begin.or(name);
        } else {
            self.marker_slices.begin(edge, name.clone());
        }
        tracked_values.give(message, ATRACE, self.text_of(&name));
    }

    /// Looks up the `given` name for the key in `slot`. If the lookup fails and names have been
    /// evicted, it counts a missing key.
    #[inline(always)]
    fn resolve(&mut self, given: GivenName, slot: Slot) -> Option<Name> {
        if matches!(given, GivenName::Unset) {
            return None;
        }
        let name = self.state.sequences.resolve(given);
        if name.is_none() && self.state.sequences.has_evicted && self.wanted.has(slot) {
            self.missing_keys += 1;
        }
        name
    }

    #[inline(always)]
    fn text_of<'t>(&'t self, name: &'t Option<Name>) -> Option<&'t Text> {
        name.as_ref().map(|name| self.state.sequences.names.text(name))
    }

    #[inline(always)]
    fn set_time(&mut self, moment: Moment) {
        self.moment = moment;
        self.nanos = moment.nanos().unwrap_or(self.latest_nanos);
        self.latest_nanos = self.latest_nanos.max(self.nanos);
    }

    #[inline(always)]
    fn give_time(&mut self, message: &[u8], tracked_values: &mut TrackedValues) {
        if self.wanted.has(TIME) {
            tracked_values.give(message, TIME, self.windows.value(self.moment));
        }
    }

    /// Gives a `packet` the thread and the process of the track with this `uuid`. Where the track
    /// has none, they are those of the writer: the owner of the sequence's default track, or else
    /// the thread in its `thread_descriptor`, or else the process that the packet came from.
    #[inline(always)]
    fn give_owners_of_track(
        &mut self,
        packet: &[u8],
        uuid: u64,
        tracked_values: &mut TrackedValues,
    ) {
        let TraceState { machine, ref tracks, ref sequences, .. } = self.state;
        let of_track = tracks.owner_of(machine, uuid);
        let mut writer = None;
        if !matches!(of_track, Some(Owner::Thread(_))) {
            writer = tracks
                .owner_of(machine, sequences.current.default_track)
                .or(sequences.current.writer.map(Owner::Thread))
                .or(self.writer_pid.map(Owner::Process));
        }
        for slot in [THREAD, PROCESS] {
            if self.wanted.has(slot)
                && let Some(id) =
                    self.owners.id_on_track(slot, machine, of_track, writer, self.nanos)
            {
                tracked_values.give_bytes(packet, slot, &id);
            }
        }
    }

    #[inline(always)]
    fn give_owner(&mut self, message: &[u8], owner: Owner, tracked_values: &mut TrackedValues) {
        for slot in [THREAD, PROCESS] {
            if self.wanted.has(slot)
                && let Some(id) = self.owners.id(slot, self.state.machine, owner, self.nanos)
            {
                tracked_values.give_bytes(message, slot, &id);
            }
        }
    }

    /// Gives a `packet` a `placeholder` such as `(no state)`, for each of `slots` that is wanted.
    fn give_placeholder(
        &self,
        packet: &[u8],
        slots: Slots,
        placeholder: &str,
        tracked_values: &mut TrackedValues,
    ) {
        for slot in [EVENT, CATEGORY, TIME, THREAD, PROCESS] {
            if slots.has(slot) && self.wanted.has(slot) {
                tracked_values.give_bytes(packet, slot, placeholder.as_bytes());
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use std::sync::atomic::AtomicU64;

    use super::super::in_order::MAX_WAITING_STEPS;
    use super::*;
    use crate::base::waiting::WaitingRoom;
    use crate::base::wire;

    #[test]
    fn the_answers_do_not_depend_on_when_the_turn_comes() {
        let trace = include_bytes!("../../../../fixtures/trace.pb").repeat(MAX_WAITING_STEPS / 5);
        let packets = Vec::from_iter(wire::fields(&trace).map(|field| field.payload));
        let slots = Slots::of(&[EVENT, CATEGORY, THREAD, TIME]);
        let values_in = |turn: Turn| {
            let wanted =
                TrackerRequest { slots, window_nanos: 1_000_000, ..TrackerRequest::default() };
            let tracker = TraceTracker::new(wanted, &mut |_| true);
            let mut tracked_values = TrackedValues::default();
            tracked_values.begin(&trace, 0);
            tracker.resolve(
                &mut MessagesToScan::new(&packets, &[], wire::Tag(0)),
                turn,
                &mut tracked_values,
            );
            Vec::from_iter(
                tracked_values.list.iter().map(|tracked| (tracked.position, tracked.hash)),
            )
        };
        let room = &WaitingRoom::default();
        let first = Turn { number: 0, ended_turns: &AtomicU64::new(0), room };
        let at_once = values_in(first);
        assert!(at_once.len() > MAX_WAITING_STEPS);

        // The second turn comes at some point of the scan.
        std::thread::scope(|scope| {
            let second = scope.spawn(|| values_in(Turn { number: 1, ..first }));
            values_in(first);
            first.end();
            assert!(second.join().unwrap() == at_once);
        });

        // The third never comes, so every step has to wait, and their list fills up.
        room.stop();
        assert!(values_in(Turn { number: 2, ..first }) == at_once);
    }
}
