//! What one packet does that bears on the tracked keys, in the order in which it takes effect.
//! Keys are read as trace_processor reads them. Scanning needs no state, so every thread does its own.

use super::fields::*;
use super::ftrace;
use super::outline::{EventOutline, Key, PacketOutline, UsualPacket};
use super::owners::facts::{self, Fact, FactKind};
use super::owners::{Owner, Thread};
use super::slices::{Phase, Track};
use super::timekeeper::Stamp;
use super::{
    ANNOTATION_NAME, ATRACE, CATEGORY, CONFIG, EVENT, EVENT_CATEGORIES, EVENT_NAME, HISTOGRAM_NAME,
    PROCESS, THREAD, TIME,
};
use crate::base::wire::{self, LENGTH, Tag};
use crate::count::dialect::{Slot, Slots, Unneeded};

/// Annotations that are nested deeper than this keep their ids.
const MAX_LEVELS: usize = 100;

const OF_OWNERS: Slots = Slots::of(&[THREAD, PROCESS]);
/// The keys that split both packets and ftrace events, and that need their times.
const OF_ALL_DATA: Slots = Slots::of(&[THREAD, PROCESS, TIME]);
const OF_PACKET_EVENTS: Slots = Slots::of(&[EVENT, CATEGORY]);
const OF_EVENTS: Slots = Slots::of(&[
    EVENT_NAME,
    EVENT_CATEGORIES,
    ANNOTATION_NAME,
    HISTOGRAM_NAME,
    EVENT,
    CATEGORY,
    THREAD,
    PROCESS,
]);

/// Each table, and the keys that need it.
const TABLES: [(InternTable, Slots); 4] = [
    (CATEGORY_TABLE, Slots::of(&[EVENT_CATEGORIES, CATEGORY])),
    (EVENT_NAME_TABLE, Slots::of(&[EVENT_NAME, EVENT])),
    (ANNOTATION_TABLE, Slots::of(&[ANNOTATION_NAME])),
    (HISTOGRAM_TABLE, Slots::of(&[HISTOGRAM_NAME])),
];

/// The key of a message.
#[derive(Clone, Copy)]
pub struct KeyUse<'a> {
    pub slot: Slot,
    pub message: &'a [u8],
    pub key: Key<'a>,
    pub phase: Phase,
    pub track: Track,
    /// Whether the message is a counter's, so that its track names it.
    pub is_counter: bool,
    /// The process that an atrace marker gives, which its other end must give too.
    pub pid: u32,
}

pub enum PacketFact<'a> {
    /// What follows is on this sequence, whose high half is its machine.
    Sequence {
        id: u64,
        needs_state: bool,
    },
    Clear,
    Loss,
    /// A packet begins to have a time. Its `writer` may also come later, as a fact of its own.
    Stamp {
        stamp: Stamp<'a>,
        writer: Option<u32>,
    },
    Define {
        table: InternTable,
        id: u64,
        name: &'a [u8],
    },
    DefaultTrack(u64),
    /// The descriptor of a counter's track.
    Counter(&'a [u8]),
    Config(&'a [u8]),
    Track {
        uuid: u64,
        owner: Option<Owner>,
    },
    SequenceThread(Thread),
    /// The process that the tracing service has had the packet from.
    Writer(u32),
    /// What is said about a thread or a process at the current time.
    Task(Fact<&'a [u8]>),
    Use(KeyUse<'a>),
    /// A packet has a time, a thread and a process. Its event is on this track, if that is not 0.
    Packet {
        message: &'a [u8],
        track: u64,
    },
    /// A packet has no time, thread or process, since its ftrace events have their own.
    FtracePacket(&'a [u8]),
    /// A bundle of ftrace events begins.
    Bundle {
        to_boot_time: i64,
    },
    /// The current time is that of this ftrace timestamp. So is that of the `message`, if there is one.
    KernelTime {
        timestamp: Option<u64>,
        message: Option<&'a [u8]>,
        tid: Option<u32>,
    },
}

pub struct Scanner<F> {
    wanted: Slots,
    unneeded: Unneeded,
    /// Takes the facts, in order.
    take: F,
    /// What the last `PacketFact::Sequence` has said.
    sequence: Option<(u64, bool)>,
}

impl<'a, F: FnMut(PacketFact<'a>)> Scanner<F> {
    pub fn new(wanted: Slots, unneeded: Unneeded, take: F) -> Self {
        Self { wanted, unneeded, take, sequence: None }
    }

    #[inline(always)]
    fn push(&mut self, fact: PacketFact<'a>) {
        (self.take)(fact);
    }

    #[inline(always)]
    fn sequence(&mut self, id: u64, flags: u64) {
        let needs_state = flags & NEEDS_STATE != 0;
        if self.sequence != Some((id, needs_state)) {
            self.sequence = Some((id, needs_state));
            self.push(PacketFact::Sequence { id, needs_state });
        }
        if flags & STATE_CLEARED != 0 {
            self.push(PacketFact::Clear);
        }
    }

    /// A packet first clears, then defines, then uses, in whatever order its fields lie.
    #[inline(always)]
    pub fn packet(&mut self, packet: &'a [u8]) {
        let Some((usual, event)) = UsualPacket::of(packet) else { return self.any_packet(packet) };
        self.sequence(usual.sequence.into(), usual.flags.into());
        if !self.wanted.has_any(OF_EVENTS.with(OF_ALL_DATA)) {
            return;
        }
        let event = EventOutline::of(event);
        self.event(Some(packet), &event);
        if self.wanted.has_any(OF_ALL_DATA) {
            let stamp = Stamp::of_usual(packet, &usual, event.may_have_time);
            self.push(PacketFact::Stamp { stamp, writer: usual.writer });
            self.push(PacketFact::Packet { message: packet, track: event.track });
        }
    }

    #[inline(never)]
    fn any_packet(&mut self, packet: &'a [u8]) {
        let outline = PacketOutline::of(packet);
        self.sequence(outline.machine << 32 | u64::from(outline.sequence), outline.flags);
        if outline.is_after_loss && outline.flags & STATE_CLEARED == 0 {
            self.push(PacketFact::Loss);
        }
        if outline.defines {
            self.definitions(packet);
        }
        if outline.events > 1 {
            let all = arrived(packet)
                .filter(|(tag, _)| [TRACK_EVENT, TRACK_EVENT_AS_GROUP].contains(tag));
            let earlier = all.take(outline.events - 1).map(|(_, event)| EventOutline::of(event));
            earlier.for_each(|event| self.event(None, &event));
        }
        let mut track = 0;
        if outline.events > 0 && self.wanted.has_any(OF_EVENTS) {
            let event = EventOutline::of(outline.event);
            self.event(Some(packet), &event);
            track = event.track;
        }
        if self.wanted.has_any(OF_ALL_DATA) {
            self.whole_packet(packet, track, outline.has_ftrace);
        }
        if outline.has_ftrace && self.wanted.has_any(OF_ALL_DATA.with(Slots::of(&[ATRACE]))) {
            arrived_as(packet, FTRACE_EVENTS).for_each(|bundle| self.bundle(bundle));
        }
    }

    #[cold]
    fn definitions(&mut self, packet: &'a [u8]) {
        let mut fields = wire::fields(packet);
        while let Some(wire::Field { tag, payload, .. }) = fields.next_short() {
            match tag {
                INTERNED_DATA => wire::fields(payload).for_each(|entry| self.definition(&entry)),
                DEFAULTS => self.push(PacketFact::DefaultTrack(default_track(payload))),
                TRACK_DESCRIPTOR
                    if self.wanted.has_any(OF_PACKET_EVENTS)
                        && last_payload(payload, DESCRIBED_COUNTER).is_some() =>
                {
                    self.push(PacketFact::Counter(payload));
                }
                TRACE_CONFIG if self.wanted.has(CONFIG) => self.push(PacketFact::Config(payload)),
                _ => {}
            }
        }
    }

    /// Takes an entry of `InternedData`, if a wanted key needs its table.
    #[inline(always)]
    fn definition(&mut self, entry: &wire::Field<'a>) {
        let is_wanted = |&&(InternTable(number), slots): &&(InternTable, Slots)| {
            entry.tag == Tag::new(number.into(), LENGTH) && self.wanted.has_any(slots)
        };
        let Some(&(table, _)) = TABLES.iter().find(is_wanted) else { return };
        let mut fields = wire::fields(entry.payload);
        let mut id = 0;
        let mut name = None;
        let mut take_id = |number, value| id = if number == ENTRY_ID { value } else { id };
        while let Some(field) = fields.next_after_integers(&mut take_id) {
            name = if field.tag == ENTRY_NAME { Some(field.payload) } else { name };
        }
        if let Some(name) = name {
            self.push(PacketFact::Define { table, id, name });
        }
    }

    /// Takes the keys of an event, and of its `packet` if it is the last there.
    #[inline(always)]
    fn event(&mut self, packet: Option<&'a [u8]>, outline: &EventOutline<'a>) {
        let &EventOutline { message: event, kind, name_id, categories, .. } = outline;
        let name = match name_id {
            0 => outline.name.map_or(Key::Unset, Key::Text),
            id => Key::Interned(EVENT_NAME_TABLE, id),
        };
        let phase = match kind {
            TYPE_BEGIN => Phase::Begin,
            TYPE_END => Phase::End,
            _ => Phase::Neither,
        };
        if let Some(message) = packet {
            let track = Track::Event(outline.track);
            let is_counter = kind == TYPE_COUNTER;
            let of_event =
                KeyUse { slot: EVENT, message, key: name, phase, track, is_counter, pid: 0 };
            if self.wanted.has(EVENT) {
                self.push(PacketFact::Use(of_event));
            }
            if self.wanted.has(CATEGORY) {
                self.push(PacketFact::Use(KeyUse { slot: CATEGORY, key: categories, ..of_event }));
            }
        }
        if name_id != 0 {
            self.single(EVENT_NAME, event, name);
        }
        if !matches!(categories, Key::Unset) {
            self.single(EVENT_CATEGORIES, event, categories);
        }
        if outline.has_more && self.wanted.has_any(Slots::of(&[ANNOTATION_NAME, HISTOGRAM_NAME])) {
            self.within_event(event);
        }
    }

    /// Takes the key of a message that neither begins nor ends a slice.
    #[inline(always)]
    fn single(&mut self, slot: Slot, message: &'a [u8], key: Key<'a>) {
        if self.wanted.has(slot) && !self.unneeded.covers(message, slot) {
            let track = Track::Event(0);
            self.push(PacketFact::Use(KeyUse {
                slot,
                message,
                key,
                phase: Phase::Neither,
                track,
                is_counter: false,
                pid: 0,
            }));
        }
    }

    fn within_event(&mut self, event: &'a [u8]) {
        for (tag, inner) in arrived(event) {
            if tag == ANNOTATIONS {
                self.annotation(inner, 0);
            } else if tag == HISTOGRAM_SAMPLE
                && let Some(id) =
                    last_integer(inner, 4).filter(|_| last_payload(inner, 2).is_none())
            {
                self.single(HISTOGRAM_NAME, inner, Key::Interned(HISTOGRAM_TABLE, id));
            }
        }
    }

    fn annotation(&mut self, annotation: &'a [u8], level: usize) {
        /// These are the entries of a dictionary, and the values of an array.
        const NESTED: [Tag; 2] = [Tag::new(11, LENGTH), Tag::new(12, LENGTH)];
        if let Some(id @ 1..) = last_integer(annotation, 1) {
            self.single(ANNOTATION_NAME, annotation, Key::Interned(ANNOTATION_TABLE, id));
        }
        let nested =
            arrived(annotation).filter(|(tag, _)| NESTED.contains(tag) && level < MAX_LEVELS);
        nested.for_each(|(_, inner)| self.annotation(inner, level + 1));
    }

    /// Takes the time and the owners of a packet whose event is on `track`.
    fn whole_packet(&mut self, packet: &'a [u8], mut track: u64, has_ftrace: bool) {
        self.push(PacketFact::Stamp { stamp: Stamp::of(packet), writer: None });
        if self.wanted.has_any(OF_OWNERS) {
            track = self.descriptors(packet).unwrap_or(track);
        }
        match has_ftrace {
            true => self.push(PacketFact::FtracePacket(packet)),
            false => self.push(PacketFact::Packet { message: packet, track }),
        }
    }

    /// Takes what `packet` says about threads and processes, and returns the track that it describes.
    fn descriptors(&mut self, packet: &'a [u8]) -> Option<u64> {
        let mut described = None;
        let mut fields = wire::fields(packet);
        while let Some(field) = fields.next_short() {
            let take = &mut |fact| self.push(PacketFact::Task(fact));
            match field.tag {
                PROCESS_TREE => facts::process_tree(field.payload, take),
                PROCESS_DESCRIPTOR => _ = facts::process_descriptor(field.payload, &[], take),
                THREAD_DESCRIPTOR => {
                    let thread = facts::thread_descriptor(field.payload, &[], take);
                    self.push(PacketFact::SequenceThread(thread));
                }
                TRACK_DESCRIPTOR => {
                    let owner = facts::track_descriptor(field.payload, take);
                    let uuid = last_integer(field.payload, DESCRIBED_UUID).unwrap_or(0);
                    self.push(PacketFact::Track { uuid, owner });
                    described = Some(uuid);
                }
                TRUSTED_PID => self.push(PacketFact::Writer(field.varint().unwrap_or(0) as u32)),
                _ => {}
            }
        }
        described
    }

    fn bundle(&mut self, bundle: &'a [u8]) {
        if !self.wanted.has_any(OF_ALL_DATA) {
            for event in ftrace::likely_prints(bundle) {
                self.marker(&event);
            }
            return;
        }
        let outline = ftrace::BundleOutline::of(bundle);
        self.push(PacketFact::Bundle { to_boot_time: outline.to_boot_time });
        arrived_as(outline.from_compact_sched, ftrace::COMPACT_SCHED)
            .for_each(|compact| self.compact_sched(compact));
        let has_owners = self.wanted.has_any(OF_OWNERS);
        for event in ftrace::events(bundle) {
            let ftrace::FtraceEvent { timestamp, message, tid, .. } = event;
            self.push(PacketFact::KernelTime { timestamp, message: Some(message), tid });
            if has_owners {
                facts::ftrace_event(&event, |fact| self.push(PacketFact::Task(fact)));
            }
            if has_owners || self.wanted.has(ATRACE) {
                self.marker(&event);
            }
        }
    }

    #[inline(always)]
    fn marker(&mut self, event: &ftrace::FtraceEvent<'a>) {
        let Some(marker) = event.marker() else { return };
        if let Some(tid) = event.tid.filter(|_| self.wanted.has_any(OF_OWNERS) && marker.pid > 0) {
            let kind = FactKind::ListedThread;
            self.push(PacketFact::Task(Fact {
                kind,
                id: tid.into(),
                other: marker.pid,
                name: &[],
            }));
        }
        if self.wanted.has(ATRACE) {
            self.push(PacketFact::Use(KeyUse {
                slot: ATRACE,
                message: event.message,
                key: marker.name.map_or(Key::Unset, Key::Text),
                phase: marker.phase,
                track: marker.track,
                is_counter: false,
                pid: marker.pid,
            }));
        }
    }

    /// The events of a `CompactSched` cannot be told apart, so it has the time of its first.
    fn compact_sched(&mut self, compact: &'a [u8]) {
        let timestamp = ftrace::first_compact_timestamp(compact);
        self.push(PacketFact::KernelTime { timestamp, message: Some(compact), tid: None });
        if self.wanted.has_any(OF_OWNERS) {
            facts::compact_sched(compact, |timestamp, fact| {
                self.push(PacketFact::KernelTime {
                    timestamp: Some(timestamp),
                    message: None,
                    tid: None,
                });
                self.push(PacketFact::Task(fact));
            });
        }
    }
}
