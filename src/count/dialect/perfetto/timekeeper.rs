//! The time of each packet and ftrace event, as trace_processor works it out.

use ahash::AHashMap;

use super::clocks::{self, BOOT_TIME, MONOTONIC, SequenceClock, SharedClocks};
use super::fields::*;
use super::outline::UsualPacket;
use crate::base::wire::{self, LowIntegers, Tag, VARINT};

const CLOCK_ID: Tag = Tag::new(58, VARINT);
// In a `TrackEvent` of the legacy kind, and in the `ThreadDescriptor` that its deltas start from.
pub const DELTA_MICROS: Tag = Tag::new(1, VARINT);
pub const ABSOLUTE_MICROS: Tag = Tag::new(16, VARINT);
const REFERENCE_MICROS: u32 = 6;

/// Past this many, all sequences are forgotten, and their times are unknown until their next snapshot.
const MAX_SEQUENCES: usize = 50_000;

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Moment {
    /// There is no timestamp.
    Unset,
    /// There is one, but its clock is unknown or it overflows.
    Unknown,
    /// Nanoseconds of the trace's own clock.
    At(i64),
}

impl Moment {
    #[inline]
    fn of(nanos: Option<i64>) -> Self {
        nanos.map_or(Self::Unknown, Self::At)
    }

    pub fn nanos(self) -> Option<i64> {
        if let Self::At(nanos) = self { Some(nanos) } else { None }
    }
}

/// What one packet says that bears on its time. Reading it needs no state.
#[derive(Clone, Copy, Default)]
pub struct Stamp<'a> {
    /// Its high half is the machine.
    pub sequence: u64,
    timestamp: Option<u64>,
    clock: Option<u32>,
    pub clears_state: bool,
    pub is_after_loss: bool,
    needs_state: bool,
    /// Whether the tracing service has written it about the trace, so that it is no data.
    pub is_about_trace: bool,
    /// Whether it is of a kind whose timestamp moves no clock on.
    is_untimed: bool,
    /// The packet, if it has defaults, a snapshot, a thread's descriptor or a legacy time.
    rare: Option<&'a [u8]>,
}

impl<'a> Stamp<'a> {
    #[inline]
    pub fn of(packet: &'a [u8]) -> Self {
        let mut stamp = Self::default();
        let mut fields = wire::fields(packet);
        let mut integers = LowIntegers::default();
        let mut machine = 0;
        let mut is_rare = false;
        while let Some(field) =
            fields.next_after_integers(|number, value| integers.put(number, value))
        {
            match field.tag {
                TRACK_EVENT => is_rare |= legacy_time(field.payload).is_some(),
                CLOCK_ID => stamp.clock = field.varint().map(|clock| clock as u32),
                MACHINE_ID => machine = field.varint().unwrap_or(0),
                INCREMENTAL_STATE_CLEARED => stamp.clears_state = field.varint() > Some(0),
                PREVIOUS_PACKET_DROPPED => stamp.is_after_loss = field.varint() > Some(0),
                DEFAULTS | THREAD_DESCRIPTOR | TRACK_DESCRIPTOR => is_rare = true,
                CLOCK_SNAPSHOT | SERVICE_EVENT | EXTENSION_DESCRIPTOR => {
                    is_rare = true;
                    stamp.is_untimed = true;
                    stamp.is_about_trace = true;
                }
                TRACE_CONFIG | TRACE_STATS | FTRACE_STATS => stamp.is_about_trace = true,
                _ => {}
            }
        }
        let flags = integers.last(SEQUENCE_FLAGS.number());
        stamp.clears_state |= flags & STATE_CLEARED != 0;
        stamp.needs_state = flags & NEEDS_STATE != 0;
        stamp.sequence = machine << 32 | u64::from(integers.last(SEQUENCE_ID.number()) as u32);
        stamp.timestamp = integers.given(TIMESTAMP.number());
        stamp.rare = is_rare.then_some(packet);
        stamp
    }

    /// The same for a `packet` that has been read as a `usual` one, and whose event `may_have_time` of its own.
    #[inline(always)]
    pub fn of_usual(packet: &'a [u8], usual: &UsualPacket, may_have_time: bool) -> Self {
        let flags = u64::from(usual.flags);
        Self {
            sequence: usual.sequence.into(),
            timestamp: Some(usual.timestamp),
            clears_state: flags & STATE_CLEARED != 0,
            needs_state: flags & NEEDS_STATE != 0,
            rare: may_have_time.then_some(packet),
            ..Self::default()
        }
    }

    pub fn machine(&self) -> u32 {
        (self.sequence >> 32) as u32
    }
}

/// The tag and the value of the time that a legacy event has in place of its packet's.
#[inline]
fn legacy_time(event: &[u8]) -> Option<(Tag, i64)> {
    let mut fields = wire::fields(event);
    let mut found = None;
    while let Some(field) = fields.next_short() {
        if field.tag == DELTA_MICROS || field.tag == ABSOLUTE_MICROS && field.varint() > Some(0) {
            found = Some((field.tag, field.varint()? as i64));
        }
    }
    found
}

/// The descriptor of a thread in `packet`, from which the legacy deltas of its sequence start.
pub fn described_thread(packet: &[u8]) -> Option<&[u8]> {
    let of_track =
        || last_payload(last_payload(packet, TRACK_DESCRIPTOR.number())?, DESCRIBED_THREAD);
    last_payload(packet, THREAD_DESCRIPTOR.number()).or_else(of_track)
}

/// When a packet happened.
#[derive(Clone, Copy)]
pub struct PacketTime {
    pub moment: Moment,
    /// Whether trace_processor skips the packet, since it needs a state that has been lost.
    pub lacks_state: bool,
    /// The clock that its timestamp has moved on, if that is a delta.
    pub delta_clock: Option<u32>,
}

#[derive(Default)]
struct SequenceTime {
    has_state: bool,
    default_clock: u32,
    clocks: Vec<SequenceClock>,
    legacy_nanos: Option<i64>,
}

pub struct Timekeeper {
    shared: SharedClocks,
    sequences: Vec<SequenceTime>,
    index_by_id: AHashMap<u64, usize>,
    /// The id and the index of the last packet's sequence.
    current: Option<(u64, usize)>,
}

impl Timekeeper {
    pub fn new() -> Self {
        Self {
            shared: SharedClocks::new(),
            sequences: Vec::new(),
            index_by_id: AHashMap::new(),
            current: None,
        }
    }

    #[inline(always)]
    fn index_of(&mut self, id: u64) -> usize {
        match self.current {
            Some((current, index)) if current == id => index,
            _ => self.switch_to(id),
        }
    }

    fn switch_to(&mut self, id: u64) -> usize {
        if self.sequences.len() == MAX_SEQUENCES {
            self.sequences.clear();
            self.index_by_id.clear();
        }
        let index = *self.index_by_id.entry(id).or_insert(self.sequences.len());
        if index == self.sequences.len() {
            self.sequences.push(SequenceTime::default());
        }
        self.current = Some((id, index));
        index
    }

    /// Takes the next packet of the trace.
    #[inline(always)]
    pub fn read(&mut self, stamp: &Stamp) -> PacketTime {
        let index = self.index_of(stamp.sequence);
        let sequence = &mut self.sequences[index];
        if stamp.clears_state || stamp.is_after_loss {
            sequence.has_state = stamp.clears_state;
            sequence.legacy_nanos = None;
        }
        if stamp.clears_state {
            sequence.default_clock = 0;
        }
        if let Some(packet) = stamp.rare {
            sequence.learn(packet, stamp.machine(), &mut self.shared);
        }
        if stamp.needs_state && !sequence.has_state && !stamp.is_untimed {
            return PacketTime { moment: Moment::Unknown, lacks_state: true, delta_clock: None };
        }
        let mut time = sequence.time_of(stamp, &self.shared);
        let event = stamp.rare.and_then(|packet| last_payload(packet, TRACK_EVENT.number()));
        if let Some(legacy) = event.and_then(legacy_time) {
            let nanos = sequence.legacy_nanos(legacy);
            let converted =
                nanos.and_then(|nanos| self.shared.time_of(stamp.machine(), MONOTONIC, nanos));
            time.moment = Moment::of(converted.or(nanos));
        }
        time
    }

    /// The time of an ftrace event, where `to_boot_time` is that of its bundle.
    #[inline]
    pub fn kernel_moment(&self, machine: u32, timestamp: Option<u64>, to_boot_time: i64) -> Moment {
        let Some(timestamp) = timestamp else { return Moment::Unset };
        let nanos = i64::try_from(timestamp).ok().and_then(|nanos| nanos.checked_add(to_boot_time));
        Moment::of(nanos.and_then(|nanos| self.shared.time_of(machine, BOOT_TIME, nanos)))
    }
}

impl SequenceTime {
    #[cold]
    fn learn(&mut self, packet: &[u8], machine: u32, shared: &mut SharedClocks) {
        if let Some(defaults) = last_payload(packet, DEFAULTS.number()) {
            self.default_clock = last_integer(defaults, CLOCK_ID.number()).unwrap_or(0) as u32;
        }
        if let Some(snapshot) = last_payload(packet, CLOCK_SNAPSHOT.number()) {
            shared.add_snapshot(machine, snapshot, &mut self.clocks);
        }
        if let Some(thread) = described_thread(packet).filter(|_| self.has_state) {
            self.legacy_nanos =
                (last_integer(thread, REFERENCE_MICROS).unwrap_or(0) as i64).checked_mul(1000);
        }
    }

    #[inline(always)]
    fn time_of(&mut self, stamp: &Stamp, shared: &SharedClocks) -> PacketTime {
        let mut time = PacketTime { moment: Moment::Unset, lacks_state: false, delta_clock: None };
        let Some(timestamp) = stamp.timestamp else { return time };
        let machine = stamp.machine();
        time.moment = Moment::of(match stamp.clock.unwrap_or(self.default_clock) {
            0 => i64::try_from(timestamp).ok(),
            id if clocks::is_of_sequence(id) => {
                self.clocks.iter_mut().find(|clock| clock.id() == id).and_then(
                    #[inline(always)]
                    |clock| {
                        time.delta_clock =
                            (clock.is_incremental() && !stamp.is_untimed).then_some(id);
                        let (anchor, nanos) = clock.read(timestamp, !stamp.is_untimed)?;
                        shared.time_of(machine, anchor, nanos)
                    },
                )
            }
            id => shared.time_of_timestamp(machine, id, timestamp),
        });
        time
    }

    fn legacy_nanos(&mut self, (tag, micros): (Tag, i64)) -> Option<i64> {
        let nanos = micros.checked_mul(1000)?;
        if tag == ABSOLUTE_MICROS {
            return Some(nanos);
        }
        self.legacy_nanos = self.legacy_nanos?.checked_add(nanos);
        self.legacy_nanos
    }
}
