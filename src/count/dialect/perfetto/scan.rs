//! What one packet does that bears on the tracked keys, in the order in which it takes effect.
//! Keys are read as trace_processor reads them.

use super::owners::{self, Fact};
use super::slices::{Phase, Track};
use super::{
    ANNOTATION_NAME, ATRACE, CATEGORY, EVENT, EVENT_CATEGORIES, EVENT_NAME, HISTOGRAM_NAME,
    PROCESS, SEQUENCE_ID, THREAD, atrace,
};
use crate::base::wire::{self, LENGTH, LowIntegers, START_GROUP, Tag, VARINT};
use crate::count::dialect::{PASSED_ON, Slot, Slots, tagged};

// In `TracePacket`.
const FTRACE_EVENTS: Tag = Tag::new(1, LENGTH);
const TRACK_EVENT: Tag = Tag::new(11, LENGTH);
const TRACK_EVENT_AS_GROUP: Tag = Tag::new(11, START_GROUP);
const INTERNED_DATA: Tag = Tag::new(12, LENGTH);
const SEQUENCE_FLAGS: u32 = 13;
const INCREMENTAL_STATE_CLEARED: Tag = Tag::new(41, VARINT);
const PREVIOUS_PACKET_DROPPED: Tag = Tag::new(42, VARINT);
const DEFAULTS: Tag = Tag::new(59, LENGTH);
const MACHINE_ID: Tag = Tag::new(98, VARINT);
// Bits of `sequence_flags`.
const STATE_CLEARED: u64 = 1;
const NEEDS_STATE: u64 = 2;
// In an entry of `InternedData`.
const ENTRY_ID: u32 = 1;
const ENTRY_NAME: Tag = Tag::new(2, LENGTH);
// In `TracePacketDefaults`.
const TRACK_EVENT_DEFAULTS: Tag = Tag::new(11, LENGTH);
// In `TrackEvent`. Its defaults have the same `TRACK_UUID`.
pub const CATEGORY_IIDS: u32 = 3;
const ANNOTATIONS: Tag = Tag::new(4, LENGTH);
const LEGACY_EVENT: Tag = Tag::new(6, LENGTH);
const TYPE: u32 = 9;
const NAME_IID: u32 = 10;
const TRACK_UUID: u32 = 11;
pub const CATEGORIES: Tag = Tag::new(22, LENGTH);
const NAME: Tag = Tag::new(23, LENGTH);
const HISTOGRAM_SAMPLE: Tag = Tag::new(28, LENGTH);
// In `FtraceEventBundle`, in `FtraceEvent`, and in its print event.
const FTRACE_EVENT: Tag = Tag::new(2, LENGTH);
const TID: Tag = Tag::new(2, VARINT);
const PRINT: Tag = Tag::new(3, LENGTH);
const PRINTED: Tag = Tag::new(2, LENGTH);

/// Annotations that are nested deeper than this keep their ids.
const MAX_LEVELS: usize = 100;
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
const OF_OWNERS: Slots = Slots::of(&[THREAD, PROCESS]);

/// A list in `InternedData`, by its number.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct InternTable(u8);

pub const CATEGORY_TABLE: InternTable = InternTable(1);
const EVENT_NAME_TABLE: InternTable = InternTable(2);
const ANNOTATION_TABLE: InternTable = InternTable(3);
const HISTOGRAM_TABLE: InternTable = InternTable(25);
/// Each table, and the keys that need it.
const TABLES: [(InternTable, Slots); 4] = [
    (CATEGORY_TABLE, Slots::of(&[EVENT_CATEGORIES, CATEGORY])),
    (EVENT_NAME_TABLE, Slots::of(&[EVENT_NAME, EVENT])),
    (ANNOTATION_TABLE, Slots::of(&[ANNOTATION_NAME])),
    (HISTOGRAM_TABLE, Slots::of(&[HISTOGRAM_NAME])),
];

#[derive(Clone, Copy)]
pub enum Key<'a> {
    Unset,
    Text(&'a [u8]),
    Interned(InternTable, u64),
    /// The categories of this event, which are not just one id.
    Categories(&'a [u8]),
}

pub enum PacketFact<'a> {
    /// What follows is on this sequence, whose high half is its machine.
    Sequence {
        id: u64,
        needs_state: bool,
    },
    Clear,
    Loss,
    Define {
        table: InternTable,
        id: u64,
        name: &'a [u8],
    },
    DefaultTrack(u64),
    Fact(Fact<'a>),
    /// The key of a message.
    Use {
        slot: Slot,
        message: &'a [u8],
        key: Key<'a>,
        phase: Phase,
        track: Track,
    },
    /// A packet has a thread and a process. Its event is on this track, if that is not 0.
    Packet {
        message: &'a [u8],
        track: u64,
    },
    FtraceEvent {
        message: &'a [u8],
        tid: u32,
    },
}

pub struct Scanner<'a> {
    wanted: Slots,
    pub facts: Vec<PacketFact<'a>>,
    /// What the last `PacketFact::Sequence` has said.
    sequence: Option<(u64, bool)>,
}

pub fn last_integer(message: &[u8], number: u32) -> Option<u64> {
    tagged(message, Tag::new(number, VARINT)).last()?.varint()
}

pub fn last_payload(message: &[u8], number: u32) -> Option<&[u8]> {
    Some(tagged(message, Tag::new(number, LENGTH)).last()?.payload)
}

/// The values of a repeated integer, packed or not.
pub fn integers(message: &[u8], number: u32) -> impl Iterator<Item = u64> {
    let fields = wire::fields(message).filter(move |field| {
        field.tag.number() == number && [VARINT, LENGTH].contains(&field.tag.wire_type())
    });
    fields.flat_map(|field| wire::varints(field.payload))
}

/// The fields of `message`, and then as much as there is of one that is cut.
fn arrived(message: &[u8]) -> impl Iterator<Item = (Tag, &[u8])> {
    let mut fields = wire::fields(message);
    let mut is_done = false;
    std::iter::from_fn(move || match fields.next_short() {
        Some(field) => Some((field.tag, field.payload)),
        None => fields.cut_field().filter(|_| !std::mem::replace(&mut is_done, true)),
    })
}

impl<'a> Scanner<'a> {
    pub fn new(wanted: Slots, capacity: usize) -> Self {
        Self { wanted, facts: Vec::with_capacity(capacity), sequence: None }
    }

    /// A packet first clears, then defines, then uses, in whatever order its fields lie.
    #[inline(always)]
    pub fn packet(&mut self, packet: &'a [u8]) {
        let mut machine = 0;
        let mut flags = 0;
        let mut is_after_loss = false;
        let mut event = &packet[..0];
        let mut events = 0;
        let mut defines = false;
        let mut has_ftrace = false;
        let mut fields = wire::fields(packet);
        let mut integers = LowIntegers::default();
        while let Some(field) = fields.next_after_integers(&mut integers) {
            match field.tag {
                TRACK_EVENT | TRACK_EVENT_AS_GROUP => {
                    event = field.payload;
                    events += 1;
                }
                INCREMENTAL_STATE_CLEARED => flags |= u64::from(field.varint() > Some(0)),
                PREVIOUS_PACKET_DROPPED => is_after_loss = field.varint() > Some(0),
                MACHINE_ID => machine = field.varint().unwrap_or(0),
                INTERNED_DATA | DEFAULTS => defines = true,
                FTRACE_EVENTS => has_ftrace = true,
                _ => {}
            }
        }
        match fields.cut_field() {
            Some((TRACK_EVENT | TRACK_EVENT_AS_GROUP, rest)) => {
                event = rest;
                events += 1;
            }
            Some((FTRACE_EVENTS, _)) => has_ftrace = true,
            _ => {}
        }
        let sequence = integers.last(SEQUENCE_ID.number()) as u32;
        flags |= integers.last(SEQUENCE_FLAGS);
        let id = machine << 32 | u64::from(sequence);
        let needs_state = flags & NEEDS_STATE != 0;
        if self.sequence.replace((id, needs_state)) != Some((id, needs_state)) {
            self.facts.push(PacketFact::Sequence { id, needs_state });
        }
        if flags & STATE_CLEARED != 0 || is_after_loss {
            self.facts.push(if flags & STATE_CLEARED != 0 {
                PacketFact::Clear
            } else {
                PacketFact::Loss
            });
        }
        if defines {
            self.definitions(packet);
        }
        if events > 1 {
            let all = arrived(packet)
                .filter(|(tag, _)| [TRACK_EVENT, TRACK_EVENT_AS_GROUP].contains(tag));
            all.take(events - 1).for_each(|(_, earlier)| _ = self.event(None, earlier));
        }
        let track = if events > 0 && self.wanted.has_any(OF_EVENTS) {
            self.event(Some(packet), event)
        } else {
            0
        };
        if self.wanted.has_any(OF_OWNERS) {
            self.owners(packet, track, has_ftrace);
        }
        if has_ftrace && self.wanted.has_any(OF_OWNERS.with(Slots::of(&[ATRACE]))) {
            arrived(packet)
                .filter(|&(tag, _)| tag == FTRACE_EVENTS)
                .for_each(|(_, bundle)| self.ftrace_events(bundle));
        }
    }

    #[cold]
    fn definitions(&mut self, packet: &'a [u8]) {
        let mut fields = wire::fields(packet);
        let mut defaults = None;
        while let Some(field) = fields.next_short() {
            match field.tag {
                INTERNED_DATA => {
                    wire::fields(field.payload).for_each(|entry| self.definition(&entry))
                }
                DEFAULTS => defaults = Some(field),
                _ => {}
            }
        }
        if let Some(defaults) = defaults {
            let of_events = tagged(defaults.payload, TRACK_EVENT_DEFAULTS).last();
            let track = of_events.and_then(|defaults| last_integer(defaults.payload, TRACK_UUID));
            self.facts.push(PacketFact::DefaultTrack(track.unwrap_or(0)));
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
        let mut integers = LowIntegers::default();
        let mut name = None;
        while let Some(field) = fields.next_after_integers(&mut integers) {
            name = if field.tag == ENTRY_NAME { Some(field.payload) } else { name };
        }
        let id = integers.last(ENTRY_ID);
        self.facts.extend(name.map(|name| PacketFact::Define { table, id, name }));
    }

    /// Takes the keys of an event, and of its `packet` if it is the last there. It returns its track.
    #[inline(always)]
    fn event(&mut self, packet: Option<&'a [u8]>, event: &'a [u8]) -> u64 {
        let mut name = Key::Unset;
        let mut legacy = None;
        let mut has_list = false;
        let mut has_more = false;
        let mut fields = wire::fields(event);
        let mut integers = LowIntegers::default();
        while let Some(field) = fields.next_after_integers(&mut integers) {
            match field.tag {
                NAME => name = Key::Text(field.payload),
                LEGACY_EVENT => legacy = Some(field.payload),
                ANNOTATIONS | HISTOGRAM_SAMPLE => has_more = true,
                tag => has_list |= tag == CATEGORIES || tag.number() == CATEGORY_IIDS,
            }
        }
        let mut name_id = integers.last(NAME_IID);
        let mut kind = integers.last(TYPE);
        let track = integers.last(TRACK_UUID);
        let categories = match (integers.count(CATEGORY_IIDS), has_list) {
            (0, false) => Key::Unset,
            (1, false) => Key::Interned(CATEGORY_TABLE, integers.last(CATEGORY_IIDS)),
            _ => Key::Categories(event),
        };
        if let Some(legacy) = legacy {
            let legacy_name_id = last_integer(legacy, 1);
            let phase = last_integer(legacy, 2);
            name_id = if name_id == 0 { legacy_name_id.unwrap_or(0) } else { name_id };
            kind = phase.map_or(kind, |phase| {
                u64::from(phase == u64::from(b'B')) + 2 * u64::from(phase == u64::from(b'E'))
            });
        }
        name = if name_id == 0 { name } else { Key::Interned(EVENT_NAME_TABLE, name_id) };
        let phase = [Phase::Neither, Phase::Begin, Phase::End]
            .get(kind as usize)
            .copied()
            .unwrap_or(Phase::Neither);
        for (slot, key) in [(EVENT, name), (CATEGORY, categories)] {
            if let Some(message) = packet.filter(|_| self.wanted.has(slot)) {
                self.facts.push(PacketFact::Use {
                    slot,
                    message,
                    key,
                    phase,
                    track: Track::Event(track),
                });
            }
        }
        if name_id != 0 {
            self.single(EVENT_NAME, event, name);
        }
        if !matches!(categories, Key::Unset) {
            self.single(EVENT_CATEGORIES, event, categories);
        }
        if (has_more || fields.cut_field().is_some())
            && self.wanted.has_any(Slots::of(&[ANNOTATION_NAME, HISTOGRAM_NAME]))
        {
            self.within_event(event);
        }
        track
    }

    #[inline(always)]
    fn single(&mut self, slot: Slot, message: &'a [u8], key: Key<'a>) {
        if self.wanted.has(slot) {
            self.facts.push(PacketFact::Use {
                slot,
                message,
                key,
                phase: Phase::Neither,
                track: Track::Event(0),
            });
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

    fn owners(&mut self, packet: &'a [u8], mut track: u64, has_ftrace: bool) {
        owners::facts_in_packet(packet, &mut |fact| {
            if let Fact::Track { uuid, .. } = fact {
                track = uuid;
            }
            self.facts.push(PacketFact::Fact(fact));
        });
        match has_ftrace {
            true => [THREAD, PROCESS]
                .into_iter()
                .for_each(|slot| self.single(slot, packet, Key::Text(PASSED_ON.as_bytes()))),
            false => self.facts.push(PacketFact::Packet { message: packet, track }),
        }
    }

    fn ftrace_events(&mut self, bundle: &'a [u8]) {
        let has_owners = self.wanted.has_any(OF_OWNERS);
        if has_owners {
            owners::facts_in_bundle(bundle, &mut |fact| self.facts.push(PacketFact::Fact(fact)));
        }
        for (_, message) in arrived(bundle).filter(|&(tag, _)| tag == FTRACE_EVENT) {
            let mut fields = wire::fields(message);
            let mut tid = None;
            let mut marker = None;
            while let Some(field) = fields.next_short() {
                match field.tag {
                    TID => tid = field.varint().map(|tid| tid as u32),
                    PRINT => {
                        marker = tagged(field.payload, PRINTED)
                            .last()
                            .and_then(|text| atrace::parse(text.payload))
                    }
                    _ if has_owners => owners::facts_in_ftrace_event(&field, &mut |fact| {
                        self.facts.push(PacketFact::Fact(fact))
                    }),
                    _ => {}
                }
            }
            if let Some(marker) = marker.filter(|_| self.wanted.has(ATRACE)) {
                let key = marker.name.map_or(Key::Unset, Key::Text);
                let track = marker.track.unwrap_or(Track::Thread(tid.unwrap_or(0)));
                self.facts.push(PacketFact::Use {
                    slot: ATRACE,
                    message,
                    key,
                    phase: marker.phase,
                    track,
                });
            }
            if let Some(tid) = tid.filter(|_| has_owners) {
                let pid = marker.and_then(|marker| marker.pid());
                self.facts.extend(
                    pid.map(|pid| PacketFact::Fact(Fact::Member { tid, pid, is_certain: false })),
                );
                self.facts.push(PacketFact::FtraceEvent { message, tid });
            }
        }
    }
}
