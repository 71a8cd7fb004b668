//! What the top level of a packet, and that of its event, hold that bears on a key.

use super::fields::*;
use super::sequences::FewIds;
use crate::base::wire::{self, LowIntegers, Tag};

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
    /// Whether it has any field but events and the integers whose numbers are below 16.
    has_others: bool,
    /// It is 0 if there is none.
    timestamp: u64,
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
            outline.has_others = true;
            outline.take(tag, rest);
        }
        outline.timestamp = integers.last(TIMESTAMP.number());
        outline.sequence = integers.last(SEQUENCE_ID.number()) as u32;
        outline.flags |= integers.last(SEQUENCE_FLAGS.number());
        outline
    }

    /// The timestamp of the usual packet, which has nothing else but its sequence and one event.
    #[inline(always)]
    pub fn timestamp_if_plain(&self) -> Option<u64> {
        (!self.has_others && self.events == 1 && self.timestamp > 0).then_some(self.timestamp)
    }

    #[inline(always)]
    fn take(&mut self, tag: Tag, payload: &'a [u8]) {
        self.has_others |= tag != TRACK_EVENT;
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
}

impl<'a> EventOutline<'a> {
    #[inline(always)]
    pub fn of(message: &'a [u8]) -> Self {
        let mut name = None;
        let mut legacy = None;
        let mut has_list = false;
        let mut has_more = false;
        let mut fields = wire::fields(message);
        let mut integers = LowIntegers::default();
        let mut category_ids = FewIds::NONE;
        let mut take = |number, value| match number {
            CATEGORY_IIDS => category_ids = category_ids.with(value),
            _ => integers.put(number, value),
        };
        while let Some(field) = fields.next_after_integers(&mut take) {
            match field.tag {
                NAME => name = Some(field.payload),
                LEGACY_EVENT => legacy = Some(field.payload),
                ANNOTATIONS | HISTOGRAM_SAMPLE => has_more = true,
                tag => has_list |= tag == CATEGORIES || tag.number() == CATEGORY_IIDS,
            }
        }
        let mut outline = Self {
            message,
            kind: integers.last(TYPE),
            name_id: integers.last(NAME_IID),
            name,
            categories: match has_list || category_ids == FewIds::TOO_MANY {
                true => Key::Categories(message),
                false => Key::of_few(category_ids),
            },
            track: integers.last(TRACK_UUID),
            has_more: has_more || fields.cut_field().is_some(),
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
