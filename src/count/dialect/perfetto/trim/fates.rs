//! What goes from each packet, given what the user's patterns match in it.

use std::sync::Arc;

use xxhash_rust::xxh3::xxh3_64_with_seed;

use super::super::fields::*;
use super::super::pairing::{Corrections, Pairing};
use super::super::sequences::Sequences;
use super::super::slices::{Lane, Phase, SliceValue, Slices, Track};
use super::super::timekeeper::{PacketTime, Stamp, Timekeeper};
use super::edits::{Edits, Placed};
use super::kernel::{GRAPHICS_FRAMES, KernelFates, StayingGroups};
use crate::base::wire::{LENGTH, Tag};
use crate::count::dialect::Matched;

/// The fields that stay when their packet goes, since they describe other packets or the trace. A
/// bundle of ftrace events has been decided by itself.
pub const LASTING: [Tag; 15] = [
    INTERNED_DATA,
    DEFAULTS,
    CLOCK_SNAPSHOT,
    TRACK_DESCRIPTOR,
    PROCESS_DESCRIPTOR,
    THREAD_DESCRIPTOR,
    EXTENSION_DESCRIPTOR,
    PROCESS_TREE,
    SERVICE_EVENT,
    TRACE_CONFIG,
    TRACE_STATS,
    FTRACE_STATS,
    SYSTEM_INFO,
    REMOTE_CLOCK_SYNC,
    FTRACE_EVENTS,
];
const SYSTEM_INFO: Tag = Tag::new(45, LENGTH);
const REMOTE_CLOCK_SYNC: Tag = Tag::new(107, LENGTH);

const GRAPHICS_FRAME_EVENT: Tag = Tag::new(57, LENGTH);
const FRAME_TIMELINE_EVENT: Tag = Tag::new(76, LENGTH);

// The families of the lanes of track events and of frames. Those of the kernel's slices follow.
const EVENT_FAMILY: u8 = 0;
pub const FRAME_FAMILY: u8 = 1;

/// A slice's value is whether it goes.
impl SliceValue for bool {
    fn held_bytes(&self) -> usize {
        0
    }
}

/// What the survey has found out.
pub struct Findings {
    pub released: Vec<u32>,
    pub ends: Corrections<bool>,
    pub staying: StayingGroups,
}

impl Findings {
    pub fn none() -> Self {
        Self { released: Vec::new(), ends: Corrections::none(), staying: StayingGroups::default() }
    }
}

/// A packet, and what is to become of it.
pub struct Packet<'a> {
    /// The packet as a field of the trace. There is none if it cannot be read.
    pub whole: Option<Placed<'a>>,
    pub stamp: Stamp<'a>,
    pub time: PacketTime,
    pub edits: Edits,
    /// Whether it stays only for what other packets need of it.
    pub is_unwanted: bool,
    pub ends_slice: bool,
}

impl<'a> Packet<'a> {
    pub fn tagged(&self, tag: Tag) -> impl Iterator<Item = Placed<'a>> + use<'a> {
        self.whole.into_iter().flat_map(move |whole| whole.tagged(tag))
    }

    pub fn is_cut(&self) -> bool {
        self.whole.is_some_and(|whole| self.edits.is_cut(whole))
    }

    /// Cuts an unwanted packet, unless it still has data or a flag that later ones depend on.
    pub fn cut_if_empty(&mut self) {
        let Some(whole) = self.whole.filter(|_| self.is_unwanted) else { return };
        let has_data = whole
            .fields()
            .any(|field| field.tag.wire_type() == LENGTH && !self.edits.is_cut(field));
        self.edits
            .set_cut(whole, !has_data && !self.stamp.clears_state && !self.stamp.is_after_loss);
    }
}

/// Makes each slice go or stay as its begin does.
pub struct SliceFates {
    findings: Arc<Findings>,
    open: Slices<bool>,
    ends: u64,
    /// Only the survey pairs by time.
    pairing: Option<Pairing<bool>>,
}

impl SliceFates {
    /// Whether an event goes. One that is no end of a known slice does if it `is_matched`.
    pub fn goes(&mut self, phase: Phase, lane: Lane, nanos: Option<i64>, is_matched: bool) -> bool {
        let goes = match phase {
            Phase::Neither => return is_matched,
            Phase::Begin => {
                self.open.begin(lane, is_matched);
                is_matched
            }
            Phase::End => {
                let in_file_order = self.open.end(lane).unwrap_or(is_matched);
                self.ends += 1;
                self.findings.ends.of(self.ends - 1).copied().unwrap_or(in_file_order)
            }
        };
        self.pairing
            .iter_mut()
            .for_each(|pairing| pairing.add(phase, nanos.unwrap_or(0), lane, goes));
        goes
    }
}

/// A frame's `event` holds one of four kinds of start, or an end. Both have the frame's cookie.
fn frame_of(event: Placed, machine: u32) -> (Phase, Lane) {
    let inner = event.fields().last();
    let phase = match inner.map(|inner| inner.tag.number()) {
        Some(1..=4) => Phase::Begin,
        Some(5) => Phase::End,
        _ => Phase::Neither,
    };
    let cookie = inner.and_then(|inner| last_integer(inner.payload, 1)).unwrap_or(0);
    (phase, Lane::new(FRAME_FAMILY, machine, Track::Asynchronous(cookie), 0))
}

pub struct Fates {
    timekeeper: Timekeeper,
    sequences: Sequences,
    slices: SliceFates,
    kernel: KernelFates,
}

impl Fates {
    pub fn new(findings: Arc<Findings>, pairing: Option<Pairing<bool>>) -> Self {
        Self {
            timekeeper: Timekeeper::new(),
            sequences: Sequences::default(),
            kernel: KernelFates::new(findings.staying),
            slices: SliceFates { findings, open: Slices::new(), ends: 0, pairing },
        }
    }

    /// What a survey has found, and its notes.
    pub fn into_findings(self, released: Vec<u32>) -> (Findings, Vec<String>) {
        let (staying, mut notes) = self.kernel.finish();
        let ends = self.slices.pairing.map_or(Corrections::none(), Pairing::finish);
        if ends.has_forgotten {
            notes.push(
                "too many slices are open at once to pair them all, so some may lose one end"
                    .into(),
            );
        }
        (Findings { released, ends, staying }, notes)
    }

    pub fn decide<'a>(&mut self, message: Matched<'a>) -> Packet<'a> {
        let whole = Placed::all(message.bytes, 0).next();
        let stamp = Stamp::of(whole.map_or(&[], |whole| whole.payload));
        let time = self.timekeeper.read(&stamp);
        let edits = Edits::cutting(message.starts);
        let mut packet =
            Packet { whole, stamp, time, edits, is_unwanted: false, ends_slice: false };
        let Some(whole) = whole else { return packet };
        let is_matched = packet.is_cut();
        packet.edits.set_cut(whole, false);
        packet.is_unwanted = is_matched;
        self.follow_state(&packet);
        for field in whole.fields() {
            let is_matched = is_matched || packet.edits.is_cut(field);
            let goes = match field.tag {
                TRACK_EVENT if !time.lacks_state => {
                    let (phase, lane) = self.slice_of(field.payload, stamp.machine());
                    packet.ends_slice = phase == Phase::End;
                    self.slices.goes(phase, lane, time.moment.nanos(), is_matched)
                }
                FRAME_TIMELINE_EVENT => {
                    let (phase, lane) = frame_of(field, stamp.machine());
                    self.slices.goes(phase, lane, time.moment.nanos(), is_matched)
                }
                GRAPHICS_FRAME_EVENT => self.kernel.member_goes(GRAPHICS_FRAMES, is_matched),
                FTRACE_EVENTS => {
                    let clock = (&self.timekeeper, stamp.machine());
                    self.kernel.decide(
                        field,
                        is_matched,
                        clock,
                        &mut self.slices,
                        &mut packet.edits,
                    )
                }
                _ => continue,
            };
            packet.edits.set_cut(field, goes);
            packet.is_unwanted = goes;
        }
        let is_released = |field: &Placed| {
            self.slices.findings.released.contains(&field.tag.number())
                && field.tag != FTRACE_EVENTS
        };
        for field in
            whole.fields().filter(|field| field.tag.wire_type() == LENGTH && packet.is_unwanted)
        {
            if !LASTING.contains(&field.tag) || is_matched && is_released(&field) {
                packet.edits.set_cut(field, true);
            }
        }
        packet
    }

    fn follow_state(&mut self, packet: &Packet) {
        self.sequences.switch_to(packet.stamp.sequence);
        if packet.stamp.clears_state {
            self.sequences.clear_current();
        }
        for defaults in packet.tagged(DEFAULTS) {
            self.sequences.current.default_track = default_track(defaults.payload);
        }
        for entry in packet
            .tagged(INTERNED_DATA)
            .flat_map(|data| payloads(data.payload, EVENT_NAME_TABLE.0.into()))
        {
            let name = last_payload(entry, ENTRY_NAME.number()).unwrap_or_default();
            self.sequences.define(
                EVENT_NAME_TABLE,
                last_integer(entry, ENTRY_ID).unwrap_or(0),
                name,
            );
        }
    }

    /// What a track `event` does to a slice, and where. An end that has a name closes a slice of that name.
    fn slice_of(&self, event: &[u8], machine: u32) -> (Phase, Lane) {
        /// A legacy event's id is unscoped, local or global.
        const ASYNC_IDS: [u32; 3] = [6, 10, 11];
        const TID_OVERRIDE: u32 = 19;
        let sequence = &self.sequences.current;
        let legacy = last_payload(event, LEGACY_EVENT.number()).unwrap_or_default();
        let name_id = last_integer(event, NAME_IID).or(last_integer(legacy, 1));
        let interned = name_id.and_then(|id| self.sequences.text(EVENT_NAME_TABLE, id));
        let name = interned.or(last_payload(event, NAME.number())).filter(|name| !name.is_empty());
        let tag = name.map_or(0, |name| xxh3_64_with_seed(name, 0) as u32 | 1);
        let track = match (
            last_integer(event, TRACK_UUID).unwrap_or(sequence.default_track),
            last_integer(legacy, TID_OVERRIDE),
        ) {
            (_, Some(tid)) => Track::Thread(tid as u32),
            (0, None) => Track::Sequence(self.sequences.current_id as u32),
            (uuid, None) => Track::Event(uuid),
        };
        let asynchronous = || {
            Track::Asynchronous(
                ASYNC_IDS.into_iter().find_map(|number| last_integer(legacy, number)).unwrap_or(0),
            )
        };
        let (phase, track) =
            match (last_integer(legacy, 2).map(|phase| phase as u8), last_integer(event, TYPE)) {
                (Some(b'B'), _) | (None, Some(TYPE_BEGIN)) => (Phase::Begin, track),
                (Some(b'E'), _) | (None, Some(TYPE_END)) => (Phase::End, track),
                (Some(b'b' | b'S'), _) => (Phase::Begin, asynchronous()),
                (Some(b'e' | b'F'), _) => (Phase::End, asynchronous()),
                _ => (Phase::Neither, track),
            };
        (phase, Lane::new(EVENT_FAMILY, machine, track, tag))
    }
}
