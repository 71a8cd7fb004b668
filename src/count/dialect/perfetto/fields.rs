//! The numbers of Perfetto's fields that more than one part of the dialect reads, and ways to read them.

use crate::base::wire::{self, LENGTH, START_GROUP, Tag, VARINT};
pub(super) use crate::count::dialect::reading::{integers, last_integer, last_payload, payloads};

// In `Trace`.
pub const PACKET: Tag = Tag::new(1, LENGTH);

// In `TracePacket`.
pub const FTRACE_EVENTS: Tag = Tag::new(1, LENGTH);
pub const PROCESS_TREE: Tag = Tag::new(2, LENGTH);
pub const TRUSTED_UID: Tag = Tag::new(3, VARINT);
pub const CLOCK_SNAPSHOT: Tag = Tag::new(6, LENGTH);
pub const TIMESTAMP: Tag = Tag::new(8, VARINT);
pub const SEQUENCE_ID: Tag = Tag::new(10, VARINT);
pub const TRACK_EVENT: Tag = Tag::new(11, LENGTH);
pub const TRACK_EVENT_AS_GROUP: Tag = Tag::new(11, START_GROUP);
pub const INTERNED_DATA: Tag = Tag::new(12, LENGTH);
pub const SEQUENCE_FLAGS: Tag = Tag::new(13, VARINT);
pub const TRACE_CONFIG: Tag = Tag::new(33, LENGTH);
pub const FTRACE_STATS: Tag = Tag::new(34, LENGTH);
pub const TRACE_STATS: Tag = Tag::new(35, LENGTH);
pub const INCREMENTAL_STATE_CLEARED: Tag = Tag::new(41, VARINT);
pub const PREVIOUS_PACKET_DROPPED: Tag = Tag::new(42, VARINT);
pub const PROCESS_DESCRIPTOR: Tag = Tag::new(43, LENGTH);
pub const THREAD_DESCRIPTOR: Tag = Tag::new(44, LENGTH);
pub const COMPRESSED_PACKETS: [Tag; 2] = [Tag::new(50, LENGTH), Tag::new(133, LENGTH)];
pub const DEFAULTS: Tag = Tag::new(59, LENGTH);
pub const TRACK_DESCRIPTOR: Tag = Tag::new(60, LENGTH);
pub const SERVICE_EVENT: Tag = Tag::new(69, LENGTH);
pub const EXTENSION_DESCRIPTOR: Tag = Tag::new(72, LENGTH);
pub const TRUSTED_PID: Tag = Tag::new(79, VARINT);
pub const MACHINE_ID: Tag = Tag::new(98, VARINT);
// Bits of `sequence_flags`.
pub const STATE_CLEARED: u64 = 1;
pub const NEEDS_STATE: u64 = 2;

// In `TracePacketDefaults`.
pub const TRACK_EVENT_DEFAULTS: u32 = 11;

// In `TrackEvent`. Its defaults have the same `TRACK_UUID`.
pub const CATEGORY_IIDS: u32 = 3;
pub const ANNOTATIONS: Tag = Tag::new(4, LENGTH);
pub const LEGACY_EVENT: Tag = Tag::new(6, LENGTH);
pub const TYPE: u32 = 9;
pub const NAME_IID: u32 = 10;
pub const TRACK_UUID: u32 = 11;
pub const COUNTER_VALUES: Tag = Tag::new(12, VARINT);
pub const CATEGORIES: Tag = Tag::new(22, LENGTH);
pub const NAME: Tag = Tag::new(23, LENGTH);
pub const HISTOGRAM_SAMPLE: Tag = Tag::new(28, LENGTH);
// Values of `TYPE`.
pub const TYPE_BEGIN: u64 = 1;
pub const TYPE_END: u64 = 2;
pub const TYPE_COUNTER: u64 = 4;

/// A list in `InternedData`, by its number.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct InternTable(pub u8);

pub const CATEGORY_TABLE: InternTable = InternTable(1);
pub const EVENT_NAME_TABLE: InternTable = InternTable(2);
pub const ANNOTATION_TABLE: InternTable = InternTable(3);
pub const HISTOGRAM_TABLE: InternTable = InternTable(25);
// In an entry of such a list.
pub const ENTRY_ID: u32 = 1;
pub const ENTRY_NAME: Tag = Tag::new(2, LENGTH);

// In `TrackDescriptor`.
pub const DESCRIBED_UUID: u32 = 1;
pub const DESCRIBED_THREAD: u32 = 4;
pub const DESCRIBED_COUNTER: u32 = 8;

// In `TracingServiceEvent`.
pub const TRACING_STARTED: u32 = 2;
pub const TRACING_DISABLED: u32 = 5;

pub fn is_set(message: &[u8], number: u32) -> bool {
    last_integer(message, number) > Some(0)
}

/// The track that a `TracePacketDefaults` gives to the events that name none, or 0.
pub fn default_track(defaults: &[u8]) -> u64 {
    let of_events = last_payload(defaults, TRACK_EVENT_DEFAULTS);
    of_events.and_then(|own| last_integer(own, TRACK_UUID)).unwrap_or(0)
}

/// The fields of `message`, and then as much as there is of one that is cut.
#[inline(always)]
pub fn arrived(message: &[u8]) -> impl Iterator<Item = (Tag, &[u8])> {
    let mut fields = wire::fields(message);
    let mut is_done = false;
    std::iter::from_fn(
        #[inline(always)]
        move || match fields.next_short() {
            Some(field) => Some((field.tag, field.payload)),
            None => fields.cut_field().filter(|_| !std::mem::replace(&mut is_done, true)),
        },
    )
}

/// As much as has arrived of each payload with this `tag`.
pub fn arrived_as(message: &[u8], tag: Tag) -> impl Iterator<Item = &[u8]> {
    arrived(message).filter(move |&(own, _)| own == tag).map(|(_, payload)| payload)
}
