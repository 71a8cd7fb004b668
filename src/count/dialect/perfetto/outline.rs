//! What the top level of a packet, and that of its event, hold that bears on a key.

use super::fields::*;
use super::sequences::FewIds;
use super::timekeeper::{ABSOLUTE_MICROS, DELTA_MICROS};
use crate::base::wire::{self, LowIntegers, Tag, VARINT};

#[derive(Clone, Copy)]
pub enum Key<'a> {
    Unset,
    Text(&'a [u8]),
    Interned(InternTable, u64),
    FewCategories(FewIds),
    /// The categories of this event, which are not just a few ids.
    Categories(&'a [u8]),
}

impl Key<'_> {
    #[inline(always)]
    fn of_few(categories: FewIds) -> Self {
        match categories.only() {
            Some(id) => Self::Interned(CATEGORY_TABLE, id),
            None if categories == FewIds::NONE => Self::Unset,
            None => Self::FewCategories(categories),
        }
    }
}

/// A packet as Perfetto's SDK writes nearly all: a timestamp, flags and one event, and then what the
/// tracing service says about its writer.
#[derive(Clone, Copy)]
pub struct UsualPacket {
    pub timestamp: u64,
    /// The low bits, which are all that have a meaning.
    pub flags: u8,
    pub sequence: u32,
    pub writer: Option<u32>,
}

/// Moves past the varint field with this one-byte `tag` that `rest` begins with, if it does.
#[inline(always)]
fn take_integer(rest: &mut &[u8], tag: Tag) -> Option<u64> {
    let after_tag = rest.strip_prefix(&[tag.0 as u8])?;
    let (value, length) = wire::varint(after_tag).ok()?;
    *rest = &after_tag[length..];
    Some(value)
}

impl UsualPacket {
    /// The packet and its event, if it is a usual one.
    #[inline(always)]
    pub fn of(packet: &[u8]) -> Option<(Self, &[u8])> {
        const EVENT: u8 = TRACK_EVENT.0 as u8;
        const PID: [u8; 2] = [TRUSTED_PID.0 as u8 | 0x80, (TRUSTED_PID.0 >> 7) as u8];
        let mut rest = packet;
        let timestamp = take_integer(&mut rest, TIMESTAMP)?;
        let flags = take_integer(&mut rest, SEQUENCE_FLAGS)? as u8;
        let (length, rest) = match *rest {
            [EVENT, length @ ..0x80, ref rest @ ..] => (length.into(), rest),
            [EVENT, low @ 0x80..=0xff, high @ 0x80..=0xff, 0x80, 0, ref rest @ ..] => {
                (usize::from(low & 0x7f) | usize::from(high & 0x7f) << 7, rest)
            }
            _ => return None,
        };
        let (event, mut rest) = rest.split_at_checked(length)?;
        take_integer(&mut rest, TRUSTED_UID);
        let sequence = take_integer(&mut rest, SEQUENCE_ID)? as u32;
        let writer = match rest {
            [] => None,
            _ => {
                let pid = rest.strip_prefix(&PID)?;
                let (writer, _) =
                    wire::varint(pid).ok().filter(|&(_, length)| length == pid.len())?;
                Some(writer as u32)
            }
        };
        Some((Self { timestamp, flags, sequence, writer }, event))
    }
}

#[derive(Default)]
pub struct PacketOutline<'a> {
    pub machine: u64,
    pub sequence: u32,
    pub flags: u64,
    pub is_after_loss: bool,
    /// The last of its track events, and how many it has.
    pub event: &'a [u8],
    pub events: usize,
    pub defines: bool,
    pub has_ftrace: bool,
}

impl<'a> PacketOutline<'a> {
    #[inline(always)]
    pub fn of(packet: &'a [u8]) -> Self {
        let mut outline = Self::default();
        let mut fields = wire::fields(packet);
        let mut integers = LowIntegers::default();
        while let Some(field) =
            fields.next_after_integers(|number, value| integers.put(number, value))
        {
            outline.take(field.tag, field.payload);
        }
        if let Some((tag @ (TRACK_EVENT | TRACK_EVENT_AS_GROUP | FTRACE_EVENTS), rest)) =
            fields.cut_field()
        {
            outline.take(tag, rest);
        }
        outline.sequence = integers.last(SEQUENCE_ID.number()) as u32;
        outline.flags |= integers.last(SEQUENCE_FLAGS.number());
        outline
    }

    #[inline(always)]
    fn take(&mut self, tag: Tag, payload: &'a [u8]) {
        let integer = || wire::varint(payload).map_or(0, |(value, _)| value);
        match tag {
            TRACK_EVENT | TRACK_EVENT_AS_GROUP => {
                self.event = payload;
                self.events += 1;
            }
            INCREMENTAL_STATE_CLEARED => self.flags |= u64::from(integer() > 0),
            PREVIOUS_PACKET_DROPPED => self.is_after_loss = integer() > 0,
            MACHINE_ID => self.machine = integer(),
            INTERNED_DATA | DEFAULTS | TRACK_DESCRIPTOR | TRACE_CONFIG => self.defines = true,
            FTRACE_EVENTS => self.has_ftrace = true,
            _ => {}
        }
    }
}

pub struct EventOutline<'a> {
    pub message: &'a [u8],
    /// The value of `TYPE`, or the one that a legacy phase stands for.
    pub kind: u64,
    /// The id of its name goes before the text, unless it is 0.
    pub name_id: u64,
    pub name: Option<&'a [u8]>,
    pub categories: Key<'a>,
    pub track: u64,
    /// Whether messages in it may have keys of their own.
    pub has_more: bool,
    /// Whether it may have a time of its own, in place of its packet's.
    pub may_have_time: bool,
}

impl<'a> EventOutline<'a> {
    #[inline(always)]
    pub fn of(message: &'a [u8]) -> Self {
        // The SDK begins an event with these fields, and half of all events have no others.
        let mut rest = message;
        let kind = take_integer(&mut rest, Tag::new(TYPE, VARINT)).unwrap_or(0);
        take_integer(&mut rest, COUNTER_VALUES);
        let mut outline = Self {
            message,
            kind,
            name_id: 0,
            name: None,
            categories: Key::Unset,
            track: 0,
            has_more: false,
            may_have_time: false,
        };
        if rest.is_empty() {
            return outline;
        }
        let mut category_ids = FewIds::NONE;
        while let Some(id) = take_integer(&mut rest, Tag::new(CATEGORY_IIDS, VARINT)) {
            category_ids = category_ids.with(id);
        }
        outline.name_id = take_integer(&mut rest, Tag::new(NAME_IID, VARINT)).unwrap_or(0);
        let mut legacy = None;
        let mut has_list = false;
        let mut fields = wire::fields(rest);
        while let Some(field) = fields.next_short() {
            const KIND: Tag = Tag::new(TYPE, VARINT);
            const NAME_ID: Tag = Tag::new(NAME_IID, VARINT);
            const TRACK: Tag = Tag::new(TRACK_UUID, VARINT);
            const CATEGORY_ID: Tag = Tag::new(CATEGORY_IIDS, VARINT);
            let integer = || field.varint().unwrap_or(0);
            match field.tag {
                KIND => outline.kind = integer(),
                NAME_ID => outline.name_id = integer(),
                TRACK => outline.track = integer(),
                CATEGORY_ID => category_ids = category_ids.with(integer()),
                NAME => outline.name = Some(field.payload),
                LEGACY_EVENT => legacy = Some(field.payload),
                ANNOTATIONS | HISTOGRAM_SAMPLE => outline.has_more = true,
                DELTA_MICROS | ABSOLUTE_MICROS => outline.may_have_time = true,
                tag => has_list |= tag == CATEGORIES || tag.number() == CATEGORY_IIDS,
            }
        }
        outline.has_more |= fields.cut_field().is_some();
        outline.categories = match has_list || category_ids == FewIds::TOO_MANY {
            true => Key::Categories(message),
            false => Key::of_few(category_ids),
        };
        if let Some(legacy) = legacy {
            outline.take_legacy(legacy);
        }
        outline
    }

    #[inline(always)]
    fn take_legacy(&mut self, legacy: &[u8]) {
        if self.name_id == 0 {
            self.name_id = last_integer(legacy, 1).unwrap_or(0);
        }
        self.kind = match last_integer(legacy, 2).map(|phase| phase as u8) {
            Some(b'B') => TYPE_BEGIN,
            Some(b'E') => TYPE_END,
            Some(_) => 0,
            None => self.kind,
        };
    }
}
