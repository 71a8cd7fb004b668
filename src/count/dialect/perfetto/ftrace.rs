//! The kernel's events, which come in a bundle for each processor.

use super::atrace::{self, Marker};
use super::fields::{last_payload, take_integer, take_length_and_payload, take_payload};
use crate::base::prefetch;
use crate::base::wire::{self, LENGTH, Tag, VARINT};

// In `FtraceEventBundle`.
pub const CPU: u32 = 1;
pub const EVENT: Tag = Tag::new(2, LENGTH);
pub const LOST_EVENTS: u32 = 3;
pub const COMPACT_SCHED: Tag = Tag::new(4, LENGTH);
/// These two are what ftrace's clock and the boot clock showed at one moment.
const FTRACE_TIMESTAMP: Tag = Tag::new(6, VARINT);
const BOOT_TIMESTAMP: Tag = Tag::new(7, VARINT);

// In `FtraceEvent`.
const TIMESTAMP: Tag = Tag::new(1, VARINT);
const TID: Tag = Tag::new(2, VARINT);

// The numbers of some kinds of `FtraceEvent`.
const PRINT: u32 = 3;
pub const SCHED_SWITCH: u32 = 4;
pub const SCHED_WAKEUP: u32 = 17;
pub const SCHED_WAKING: u32 = 20;
pub const TASK_NEWTASK: u32 = 235;
pub const GENERIC: u32 = 327;
pub const KPROBE: u32 = 542;

/// What the top level of an `FtraceEvent` says. Reading it needs no state.
#[derive(Clone, Copy)]
pub struct FtraceEvent<'a> {
    pub timestamp: Option<u64>,
    pub tid: Option<u32>,
    /// The number of its first length-prefixed field, such as `SCHED_SWITCH`, or 0 if it has none.
    pub kind: u32,
    /// The payload of that field.
    pub details: &'a [u8],
}

impl<'a> FtraceEvent<'a> {
    #[inline(always)]
    pub fn of(bytes: &'a [u8]) -> Self {
        // Perfetto writes a timestamp, a thread and one payload, in this order.
        let mut rest = bytes;
        let timestamp = take_integer(&mut rest, TIMESTAMP);
        let tid = take_integer(&mut rest, TID).map(|tid| tid as u32);
        let mut event = Self { timestamp, tid, kind: 0, details: &[] };
        if let Some((kind, details)) = as_only_message(rest) {
            return Self { kind, details, ..event };
        }
        for field in wire::fields(rest) {
            if field.tag.wire_type() == LENGTH && event.kind == 0 {
                event.kind = field.tag.number();
                event.details = field.payload;
            } else if field.tag == TIMESTAMP {
                event.timestamp = field.varint();
            } else if field.tag == TID {
                event.tid = field.varint().map(|tid| tid as u32);
            }
        }
        event
    }

    /// The text of a `print` event.
    #[inline(always)]
    fn printed(&self) -> Option<&'a [u8]> {
        const TEXT: Tag = Tag::new(2, LENGTH);
        // A print is nearly always just its text, which needs no search.
        let mut rest = self.details;
        match take_payload(&mut rest, TEXT) {
            Some(text) if rest.is_empty() => Some(text),
            _ => last_payload(self.details, TEXT.number()),
        }
    }

    /// The event as an atrace marker, such as `B|1234|draw`, or `None` if it is not one.
    #[inline(always)]
    pub fn marker(&self) -> Option<Marker<'a>> {
        let tid = self.tid.unwrap_or(0);
        if self.kind == PRINT {
            return atrace::parse(self.printed()?, tid);
        }
        atrace::driver_fields(self.kind)?.read(self.details, tid)
    }
}

/// If `rest` is exactly one length-prefixed field, returns its number and its payload.
#[inline(always)]
fn as_only_message(mut rest: &[u8]) -> Option<(u32, &[u8])> {
    let tag = Tag(u32::try_from(wire::take_varint(&mut rest)?).ok()?);
    let payload = take_length_and_payload(&mut rest)?;
    if tag.wire_type() != LENGTH || tag.number() == 0 || !rest.is_empty() {
        return None;
    }
    Some((tag.number(), payload))
}

/// What to add to the timestamps of a `bundle` to get boot time. It is 0 unless ftrace had another
/// clock. The fields that say so may follow the events, so the whole bundle is read.
pub fn to_boot_time(bundle: &[u8]) -> i64 {
    let mut ftrace_time = None;
    let mut boot_time = None;
    let mut rest = bundle;
    loop {
        while let Some(event) = take_payload(&mut rest, EVENT) {
            prefetch::lines::<2>(event);
        }
        let Ok(field) = wire::field(rest) else { break };
        rest = &rest[field.bytes..];
        match field.tag {
            FTRACE_TIMESTAMP => ftrace_time = field.varint(),
            BOOT_TIMESTAMP => boot_time = field.varint(),
            _ => {}
        }
    }
    match (ftrace_time, boot_time) {
        (Some(ftrace_time), Some(boot_time)) => boot_time.wrapping_sub(ftrace_time) as i64,
        _ => 0,
    }
}

/// `CompactSched` stores a list of events as one packed field for each column. These are the
/// numbers of those fields.
pub struct CompactList {
    /// Each timestamp is a delta from the one before.
    pub timestamps: u32,
    pub tids: u32,
    pub name_indexes: u32,
}

/// The columns of the `sched_switch` events, and then those of the `sched_waking` events.
pub const COMPACT_LISTS: [CompactList; 2] = [
    CompactList { timestamps: 1, tids: 3, name_indexes: 6 },
    CompactList { timestamps: 7, tids: 8, name_indexes: 11 },
];
