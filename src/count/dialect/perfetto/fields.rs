//! Perfetto's field numbers that several files of the dialect use, and helpers that read fields. A
//! constant is a `Tag` if it is compared with tags, and a plain number if it is only looked up.

use crate::base::wire::{self, LENGTH, Tag, VARINT};
pub(super) use crate::count::dialect::reading::{
    integers, is_set, last_integer, last_payload, payloads,
};

pub const COMPACT_SCHED_TYPE: &str = "perfetto.protos.FtraceEventBundle.CompactSched";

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
pub const INTERNED_DATA: Tag = Tag::new(12, LENGTH);
pub const TRACE_CONFIG: Tag = Tag::new(33, LENGTH);
pub const FTRACE_STATS: Tag = Tag::new(34, LENGTH);
pub const TRACE_STATS: Tag = Tag::new(35, LENGTH);
pub const PROCESS_DESCRIPTOR: Tag = Tag::new(43, LENGTH);
pub const THREAD_DESCRIPTOR: Tag = Tag::new(44, LENGTH);
pub const COMPRESSED_PACKETS: [Tag; 2] = [Tag::new(50, LENGTH), Tag::new(133, LENGTH)];
/// `TracePacketDefaults` has this field too.
pub const CLOCK_ID: Tag = Tag::new(58, VARINT);
pub const DEFAULTS: Tag = Tag::new(59, LENGTH);
pub const TRACK_DESCRIPTOR: Tag = Tag::new(60, LENGTH);
pub const SERVICE_EVENT: Tag = Tag::new(69, LENGTH);
pub const EXTENSION_DESCRIPTOR: Tag = Tag::new(72, LENGTH);

// In `TracePacketDefaults`.
pub const TRACK_EVENT_DEFAULTS: u32 = 11;

// In `TrackEvent`.
pub const DELTA_MICROS: Tag = Tag::new(1, VARINT);
pub const CATEGORY_ID: Tag = Tag::new(3, VARINT);
pub const ANNOTATIONS: Tag = Tag::new(4, LENGTH);
pub const LEGACY_EVENT: Tag = Tag::new(6, LENGTH);
pub const NAME_ID: Tag = Tag::new(10, VARINT);
/// `TrackEventDefaults` has this field too.
pub const TRACK_UUID: Tag = Tag::new(11, VARINT);
pub const EXTRA_COUNTER_VALUES: Tag = Tag::new(12, VARINT);
pub const ABSOLUTE_MICROS: Tag = Tag::new(16, VARINT);
pub const CATEGORIES: Tag = Tag::new(22, LENGTH);
pub const NAME: Tag = Tag::new(23, LENGTH);
pub const HISTOGRAM_SAMPLE: Tag = Tag::new(28, LENGTH);

// In `TrackEvent.LegacyEvent`.
pub const LEGACY_NAME_ID: u32 = 1;

// In `DebugAnnotation`.
pub const ANNOTATION_NAME_ID: Tag = Tag::new(1, VARINT);
/// These hold the entries of a dictionary, and the values of an array.
pub const NESTED_ANNOTATIONS: [Tag; 2] = [Tag::new(11, LENGTH), Tag::new(12, LENGTH)];
/// Messages nested in a track event are searched to this depth.
pub const MAX_LEVELS: usize = 100;

/// A repeated field of `InternedData`, by its field number. Each entry gives a value an id.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct InternTable(pub u8);

pub const CATEGORY_TABLE: InternTable = InternTable(1);
pub const EVENT_NAME_TABLE: InternTable = InternTable(2);
pub const ANNOTATION_TABLE: InternTable = InternTable(3);
pub const HISTOGRAM_TABLE: InternTable = InternTable(25);

// In an entry of such a list.
pub const ENTRY_ID: Tag = Tag::new(1, VARINT);
pub const ENTRY_NAME: Tag = Tag::new(2, LENGTH);

// In `TracingServiceEvent`.
pub const TRACING_STARTED: u32 = 2;
pub const TRACING_DISABLED: u32 = 5;

/// The 32-bit id, such as a pid or a clock id, in the field with this `number`, or 0 if absent.
pub fn id_in(message: &[u8], number: u32) -> u32 {
    last_integer(message, number).unwrap_or(0) as u32
}

/// Moves past the varint field with this `tag` if `rest` begins with one, and returns its value.
/// Perfetto writes fields in a fixed order, and asking for them in that order is the quickest way.
/// The tag must fit in two bytes.
#[inline(always)]
pub fn take_integer(rest: &mut &[u8], tag: Tag) -> Option<u64> {
    let after_tag = if tag.0 < 0x80 {
        rest.strip_prefix(&[tag.0 as u8])?
    } else {
        rest.strip_prefix(&[tag.0 as u8 | 0x80, (tag.0 >> 7) as u8])?
    };
    let (value, value_bytes) = wire::varint(after_tag).ok()?;
    *rest = &after_tag[value_bytes..];
    Some(value)
}

/// Moves past the field with this `tag` if `rest` begins with one, and returns its payload. The tag
/// must fit in one byte. It also returns `None` for some valid fields, such as when under four
/// bytes follow the tag or the payload has 16 KiB or more. So the caller needs a general fallback.
#[inline(always)]
pub fn take_payload<'a>(rest: &mut &'a [u8], tag: Tag) -> Option<&'a [u8]> {
    debug_assert!(tag.0 < 0x80);
    let mut after_tag = rest.strip_prefix(&[tag.0 as u8])?;
    let payload = take_length_and_payload(&mut after_tag)?;
    *rest = after_tag;
    Some(payload)
}

/// Like [`take_payload`], when `rest` begins just after the tag.
#[inline(always)]
pub fn take_length_and_payload<'a>(rest: &mut &'a [u8]) -> Option<&'a [u8]> {
    let start = u32::from_le_bytes(*rest.first_chunk()?);
    let (prefix_bytes, length) = wire::short_length_prefix(start.into())?;
    let (payload, after) = rest[prefix_bytes..].split_at_checked(length)?;
    *rest = after;
    Some(payload)
}

/// Moves past the first field of `rest`, and returns its tag and its payload. A truncated field
/// gives the bytes that are there, since the walk still counts those bytes and needs their keys.
#[inline(always)]
pub fn next_even_if_truncated<'a>(rest: &mut &'a [u8]) -> Option<(Tag, &'a [u8])> {
    let mut fields = wire::fields(rest);
    if let Some(field) = fields.next_quickly() {
        *rest = &rest[field.bytes..];
        return Some((field.tag, field.payload));
    }
    *rest = &[];
    fields.truncated_field()
}
