//! Reading the top level of a `TracePacket`. Keys, advice and trims all use this view.

use super::fields::*;
use crate::base::wire::{self, START_GROUP, Tag, VARINT};

const SEQUENCE_FLAGS: Tag = Tag::new(13, VARINT);
const INCREMENTAL_STATE_CLEARED: Tag = Tag::new(41, VARINT);
const PREVIOUS_PACKET_DROPPED: Tag = Tag::new(42, VARINT);
const TRUSTED_PID: Tag = Tag::new(79, VARINT);
const MACHINE_ID: Tag = Tag::new(98, VARINT);
const TRACK_EVENT_AS_GROUP: Tag = Tag::new(TRACK_EVENT.number(), START_GROUP);

// Bits of `sequence_flags`.
const STATE_CLEARED: u64 = 1;
const NEEDS_STATE: u64 = 2;

/// A set of the fields of `TracePacket`. All numbers from 127 on share the last bit.
#[derive(Clone, Copy, Default)]
pub struct FieldSet(u128);

impl FieldSet {
    pub const fn of(tags: &[Tag]) -> Self {
        match tags {
            [first, rest @ ..] => Self(Self::bit(*first) | Self::of(rest).0),
            [] => Self(0),
        }
    }

    const fn bit(tag: Tag) -> u128 {
        let number = tag.number();
        if number < 127 { 1 << number } else { 1 << 127 }
    }
}

/// What the top level of a packet says. Reading it needs no state.
#[derive(Clone, Copy, Default)]
pub struct Packet<'a> {
    pub bytes: &'a [u8],
    pub machine: u32,
    pub sequence_id: u32,
    pub timestamp: Option<u64>,
    pub clock: Option<u32>,
    /// The process that sent the packet to the tracing service.
    pub writer_pid: Option<u32>,
    /// Whether it clears the incremental state of its sequence, such as the interned names.
    pub clears_state: bool,
    /// Whether it needs that state in order to be read.
    pub needs_state: bool,
    /// Whether packets of its sequence were lost just before it.
    pub is_after_loss: bool,
    /// The payload of its track event. If it has several, trace_processor reads the last.
    pub event: Option<&'a [u8]>,
    pub has_several_events: bool,
    /// Which length-prefixed fields it has, apart from track events.
    messages: FieldSet,
}

impl<'a> Packet<'a> {
    pub fn of(bytes: &'a [u8]) -> Self {
        let mut packet = Self { bytes, ..Self::default() };
        let mut rest = bytes;
        while let Some((tag, payload)) = next_even_if_truncated(&mut rest) {
            if is_event(tag) {
                packet.has_several_events = packet.event.is_some();
                packet.event = Some(payload);
            } else if tag.wire_type() == wire::LENGTH {
                packet.messages.0 |= FieldSet::bit(tag);
            } else if let Ok((value, _)) = wire::varint(payload) {
                packet.set_integer(tag, value);
            }
        }
        packet
    }

    /// Like [`Self::of`], but much quicker. It returns `None` unless the packet has the usual
    /// layout of Perfetto's SDK: a timestamp, flags, one event, any interned data, and the writer's
    /// ids.
    #[inline(always)]
    pub fn of_sdk_layout(bytes: &'a [u8]) -> Option<Self> {
        let mut packet = Self { bytes, ..Self::default() };
        let mut rest = bytes;
        packet.timestamp = Some(take_integer(&mut rest, TIMESTAMP)?);
        packet.set_integer(SEQUENCE_FLAGS, take_integer(&mut rest, SEQUENCE_FLAGS)?);
        packet.event = Some(take_payload(&mut rest, TRACK_EVENT)?);
        if take_payload(&mut rest, INTERNED_DATA).is_some() {
            packet.messages = FieldSet::of(&[INTERNED_DATA]);
        }
        take_integer(&mut rest, TRUSTED_UID);
        packet.sequence_id = take_integer(&mut rest, SEQUENCE_ID)? as u32;
        packet.writer_pid = take_integer(&mut rest, TRUSTED_PID).map(|pid| pid as u32);
        if rest.is_empty() { Some(packet) } else { None }
    }

    #[inline(always)]
    fn set_integer(&mut self, tag: Tag, value: u64) {
        match tag {
            TIMESTAMP => self.timestamp = Some(value),
            CLOCK_ID => self.clock = Some(value as u32),
            SEQUENCE_ID => self.sequence_id = value as u32,
            MACHINE_ID => self.machine = value as u32,
            TRUSTED_PID => self.writer_pid = Some(value as u32),
            SEQUENCE_FLAGS => {
                self.clears_state |= value & STATE_CLEARED != 0;
                self.needs_state = value & NEEDS_STATE != 0;
            }
            INCREMENTAL_STATE_CLEARED => self.clears_state |= value > 0,
            PREVIOUS_PACKET_DROPPED => self.is_after_loss = value > 0,
            _ => {}
        }
    }

    /// An id for the packet's sequence that is unique across machines.
    #[inline(always)]
    pub fn sequence(&self) -> u64 {
        u64::from(self.machine) << 32 | u64::from(self.sequence_id)
    }

    /// Whether it holds any message besides a track event.
    #[inline(always)]
    pub fn has_other_messages(&self) -> bool {
        self.messages.0 != 0
    }

    #[inline(always)]
    pub fn has_any(&self, fields: FieldSet) -> bool {
        self.messages.0 & fields.0 != 0
    }

    #[inline(always)]
    pub fn has(&self, tag: Tag) -> bool {
        self.has_any(FieldSet(FieldSet::bit(tag)))
    }

    /// The payload of the last field with this `tag`. It does not find track events: use `event`.
    #[inline(always)]
    pub fn message(&self, tag: Tag) -> Option<&'a [u8]> {
        if !self.has(tag) {
            return None;
        }
        last_payload(self.bytes, tag.number())
    }
}

/// Whether a field of a packet with this `tag` is a track event.
#[inline(always)]
pub fn is_event(tag: Tag) -> bool {
    tag == TRACK_EVENT || tag == TRACK_EVENT_AS_GROUP
}
