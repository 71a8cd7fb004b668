//! The kernel's events, which come in a bundle for each processor.

use super::atrace::{self, Marker};
use super::fields::{arrived, last_integer, last_payload};
use crate::base::prefetch;
use crate::base::wire::{self, LENGTH, Tag, VARINT};

// In `FtraceEventBundle`.
pub const CPU: u32 = 1;
pub const EVENT: Tag = Tag::new(2, LENGTH);
pub const COMPACT_SCHED: Tag = Tag::new(4, LENGTH);

// In `FtraceEvent`.
const TIMESTAMP: Tag = Tag::new(1, VARINT);
const TID: Tag = Tag::new(2, VARINT);

// The numbers of some kinds of `FtraceEvent`.
pub const PRINT: u32 = 3;
pub const SCHED_SWITCH: u32 = 4;
pub const SCHED_WAKING: u32 = 20;
pub const TASK_NEWTASK: u32 = 235;
pub const TASK_RENAME: u32 = 236;
pub const SCHED_PROCESS_FREE: u32 = 240;
pub const GENERIC: u32 = 327;
pub const KPROBE: u32 = 542;

#[derive(Clone, Copy)]
pub struct FtraceEvent<'a> {
    pub message: &'a [u8],
    pub timestamp: Option<u64>,
    pub tid: Option<u32>,
    /// The number of the first field that says what happened, or 0, and that field's payload.
    pub kind: u32,
    pub details: &'a [u8],
}

impl<'a> FtraceEvent<'a> {
    #[inline(always)]
    pub fn of(message: &'a [u8]) -> Self {
        Self::of_usual(message).unwrap_or_else(|| Self::of_any(message))
    }

    /// The event, if it is laid out as Perfetto writes it: a timestamp, a thread and one payload.
    #[inline(always)]
    fn of_usual(message: &'a [u8]) -> Option<Self> {
        let rest = message.strip_prefix(&[TIMESTAMP.0 as u8])?;
        let (timestamp, length) = wire::varint(rest).ok()?;
        let rest = rest[length..].strip_prefix(&[TID.0 as u8])?;
        let (tid, length) = wire::varint(rest).ok()?;
        let (tag, rest) = match rest[length..] {
            [only @ ..0x80, ref rest @ ..] => (Tag(only.into()), rest),
            [low, high @ ..0x80, ref rest @ ..] => {
                (Tag(u32::from(low & 0x7f) | u32::from(high) << 7), rest)
            }
            _ => return None,
        };
        let (declared, details) = match *rest {
            [length @ ..0x80, ref details @ ..] => (length, details),
            [length, 0x80, 0x80, 0, ref details @ ..] => (length & 0x7f, details),
            _ => return None,
        };
        let is_usual =
            tag.wire_type() == LENGTH && tag.number() > 0 && usize::from(declared) == details.len();
        is_usual.then_some(Self {
            message,
            timestamp: Some(timestamp),
            tid: Some(tid as u32),
            kind: tag.number(),
            details,
        })
    }

    #[inline(never)]
    fn of_any(message: &'a [u8]) -> Self {
        let mut event = Self { message, timestamp: None, tid: None, kind: 0, details: &[] };
        for field in wire::fields(message) {
            match field.tag {
                TIMESTAMP => event.timestamp = field.varint(),
                TID => event.tid = field.varint().map(|tid| tid as u32),
                tag if tag.wire_type() == LENGTH && event.kind == 0 => {
                    event.kind = tag.number();
                    event.details = field.payload;
                }
                _ => {}
            }
        }
        event
    }

    #[inline(always)]
    pub fn printed(&self) -> Option<&'a [u8]> {
        const PRINTED: Tag = Tag::new(2, LENGTH);
        match *self.details {
            _ if self.kind != PRINT => None,
            [tag, length @ ..0x80, ref text @ ..]
                if tag == PRINTED.0 as u8 && usize::from(length) == text.len() =>
            {
                Some(text)
            }
            _ => last_payload(self.details, PRINTED.number()),
        }
    }

    /// The marker that the event prints, if it is one.
    #[inline(always)]
    pub fn marker(&self) -> Option<Marker<'a>> {
        atrace::parse(self.printed()?, self.tid.unwrap_or(0))
    }
}

#[inline(always)]
pub fn events(bundle: &[u8]) -> impl Iterator<Item = FtraceEvent<'_>> {
    events_where(bundle, |_| true)
}

/// The events that print, among a few others.
#[inline(always)]
pub fn likely_prints(bundle: &[u8]) -> impl Iterator<Item = FtraceEvent<'_>> {
    events_where(bundle, may_print)
}

#[inline(always)]
fn events_where(
    bundle: &[u8],
    is_wanted: impl Fn(&[u8]) -> bool,
) -> impl Iterator<Item = FtraceEvent<'_>> {
    let mut fields = arrived(bundle);
    std::iter::from_fn(
        #[inline(always)]
        move || loop {
            let (tag, message) = fields.next()?;
            prefetch::lines::<2>(message);
            if tag == EVENT && is_wanted(message) {
                return Some(FtraceEvent::of(message));
            }
        },
    )
}

/// This is false if a timestamp and a thread are followed by another payload than a print's. The
/// varints are passed over without being read, and without a branch on their lengths.
#[inline(always)]
fn may_print(event: &[u8]) -> bool {
    const HIGH_BITS: u64 = 0x8080_8080_8080_8080;
    let Some(head) = event.first_chunk::<19>() else { return true };
    let after_varint = |at: usize| {
        let word = head[at..].first_chunk().map_or(0, |&bytes| u64::from_le_bytes(bytes));
        // A longer varint is left after eight bytes, the last of which has its high bit set.
        at + 1 + (!word & HIGH_BITS | 1 << 63).trailing_zeros() as usize / 8
    };
    let tid_at = after_varint(1);
    let kind_at = after_varint(tid_at + 1);
    let is_usual = (head[0] == TIMESTAMP.0 as u8)
        & (head[tid_at - 1] < 0x80)
        & (head[tid_at] == TID.0 as u8)
        & (head[kind_at - 1] < 0x80);
    let low_bits = Tag(u32::from(head[kind_at] & 0x7f));
    !is_usual | (low_bits.wire_type() != LENGTH) | (low_bits.number() == PRINT)
}

/// What a bundle has besides its events. It may lie after them, and is needed before them.
pub struct BundleOutline<'a> {
    /// What turns its timestamps into boot time. It is 0 unless ftrace had another clock.
    pub to_boot_time: i64,
    /// The rest of the bundle, before which there is no `CompactSched`.
    pub from_compact_sched: &'a [u8],
}

impl<'a> BundleOutline<'a> {
    pub fn of(bundle: &'a [u8]) -> Self {
        let mut readings = [None; 2];
        let mut from_compact_sched = None;
        let mut fields = wire::fields(bundle);
        let mut at = 0;
        while let Some(field) = fields.next_short() {
            if field.tag == EVENT {
                prefetch::lines::<2>(field.payload);
            } else if let number @ (6 | 7) = field.tag.number() {
                // These are what ftrace's clock and the boot clock showed at one moment.
                readings[number as usize - 6] = field.varint();
            } else if field.tag == COMPACT_SCHED {
                from_compact_sched.get_or_insert(at);
            }
            at += field.bytes;
        }
        let to_boot_time = match readings {
            [Some(own), Some(boot)] => boot.wrapping_sub(own) as i64,
            _ => 0,
        };
        Self { to_boot_time, from_compact_sched: &bundle[from_compact_sched.unwrap_or(at)..] }
    }
}

/// The columns of one list in `CompactSched`.
pub struct CompactList {
    /// Each timestamp is a delta from the one before.
    pub timestamps: u32,
    pub tids: u32,
    pub name_indexes: u32,
}

/// The switches, and the wakings.
pub const COMPACT_LISTS: [CompactList; 2] = [
    CompactList { timestamps: 1, tids: 3, name_indexes: 6 },
    CompactList { timestamps: 7, tids: 8, name_indexes: 11 },
];

/// The timestamp of the first switch or waking in a `CompactSched`.
pub fn first_compact_timestamp(compact: &[u8]) -> Option<u64> {
    COMPACT_LISTS
        .iter()
        .filter_map(|list| super::fields::integers(compact, list.timestamps).next())
        .min()
}

pub fn cpu_of(bundle: &[u8]) -> u32 {
    last_integer(bundle, CPU).unwrap_or(0) as u32
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn no_print_is_passed_over() {
        let rng = &mut fastrand::Rng::with_seed(1);
        let mut prints = 0;
        let mut passed_over = 0;
        for _ in 0..50_000 {
            let mut event = Vec::new();
            let kind = Tag::new([PRINT, SCHED_SWITCH, 19, GENERIC][rng.usize(..4)], LENGTH);
            let timestamp = rng.u64(..) >> rng.u8(..64);
            let tid = rng.u64(..) >> rng.u8(..64);
            for number in [TIMESTAMP.0.into(), timestamp, TID.0.into(), tid, kind.0.into(), 14] {
                wire::put_varint(number, &mut event);
            }
            event.extend([0; 14]);
            let at = rng.usize(..event.len());
            event[at] ^= u8::from(rng.bool()) << rng.u8(..8);
            let is_print = FtraceEvent::of(&event).kind == PRINT;
            assert!(may_print(&event) || !is_print, "{event:x?}");
            prints += usize::from(is_print);
            passed_over += usize::from(!may_print(&event));
        }
        assert!(prints > 5000 && passed_over > 5000, "{prints} {passed_over}");
    }
}
