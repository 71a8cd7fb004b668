//! The event names that a packet interns for its sequence, and those that it uses.

use super::SEQUENCE_ID;
use crate::dialect::{Mention, tagged};
use crate::wire::{self, LENGTH, START_GROUP, Tag, VARINT};

// In `TracePacket`.
const TRACK_EVENT: Tag = Tag::new(11, LENGTH);
const TRACK_EVENT_AS_GROUP: Tag = Tag::new(11, START_GROUP);
const INTERNED_DATA: Tag = Tag::new(12, LENGTH);
const SEQUENCE_FLAGS: Tag = Tag::new(13, VARINT);
const INCREMENTAL_STATE_CLEARED: Tag = Tag::new(41, VARINT);
/// A bit of `sequence_flags`.
const STATE_CLEARED: u64 = 1;

// In `InternedData`.
const EVENT_NAMES: Tag = Tag::new(2, LENGTH);

// In `EventName`.
const IID: Tag = Tag::new(1, VARINT);
const INTERNED_NAME: Tag = Tag::new(2, LENGTH);

// In `TrackEvent`.
const NAME_IID: Tag = Tag::new(10, VARINT);
const NAME: Tag = Tag::new(23, LENGTH);

/// A packet first clears, then interns, then uses, in whatever order its fields lie.
pub fn scan_packet<'a>(packet: &'a [u8], mentions: &mut Vec<Mention<'a>>) {
    let (mut sequence, mut flags, mut cleared, mut interns) = (0, 0, 0, false);
    let first_use = mentions.len();
    let mut fields = wire::fields(packet);
    while let Some(field) = fields.next_short() {
        match field.tag {
            TRACK_EVENT | TRACK_EVENT_AS_GROUP => scan_event(field.payload, mentions),
            SEQUENCE_ID => sequence = field.varint().unwrap_or(0),
            SEQUENCE_FLAGS => flags = field.varint().unwrap_or(0),
            INCREMENTAL_STATE_CLEARED => cleared = field.varint().unwrap_or(0),
            INTERNED_DATA => interns = true,
            _ => {}
        }
    }
    if let Some((TRACK_EVENT | TRACK_EVENT_AS_GROUP, arrived)) = fields.cut_field() {
        scan_event(arrived, mentions);
    }
    for mention in &mut mentions[first_use..] {
        if let Mention::Use { sequence: unknown, .. } = mention {
            *unknown = sequence;
        }
    }
    let uses = mentions.len() - first_use;
    if flags & STATE_CLEARED != 0 || cleared != 0 {
        mentions.push(Mention::Clear { sequence });
    }
    if interns {
        scan_interned_data(packet, sequence, mentions);
    }
    if mentions.len() > first_use + uses {
        mentions[first_use..].rotate_left(uses);
    }
}

#[cold]
fn scan_interned_data<'a>(packet: &'a [u8], sequence: u64, mentions: &mut Vec<Mention<'a>>) {
    for data in tagged(packet, INTERNED_DATA) {
        for entry in tagged(data.payload, EVENT_NAMES) {
            let (mut id, mut name) = (0, None);
            for field in wire::fields(entry.payload) {
                match field.tag {
                    IID => id = field.varint().unwrap_or(0),
                    INTERNED_NAME => name = Some(field.payload),
                    _ => {}
                }
            }
            mentions.extend(name.map(|name| Mention::Define { sequence, id, name }));
        }
    }
}

/// Adds the event's use of a name, for a sequence that is still unknown.
#[inline(always)]
fn scan_event<'a>(message: &'a [u8], mentions: &mut Vec<Mention<'a>>) {
    let (mut fields, mut name_iid) = (wire::fields(message), None);
    while let Some(field) = fields.next_short() {
        if matches!(field.tag, NAME | NAME_IID) {
            name_iid = field.varint();
        }
    }
    if let Some(id) = name_iid {
        mentions.push(Mention::Use { sequence: 0, id, message });
    }
}
