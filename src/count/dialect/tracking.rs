//! The interface between the walk and a dialect's tracker.
//!
//! The walk cannot read some keys from a message alone. They depend on what came before in the
//! input, as an interned name does, or on what comes later, as a thread's name may. So a tracker
//! scans the messages first. It gives the walk a `TrackedValue`, the value of one key for one
//! message.

use std::ops::Range;

use xxhash_rust::xxh3::xxh3_64;

use crate::base::placeholder::{BAD_TIME, FTRACE_PACKET, NO_STATE, SEVERAL};
use crate::base::waiting::Turn;
use crate::base::wire::{self, Tag};
use crate::base::{path, text};
use crate::input::recording::Recording;

/// The number of one key that a dialect tracks. Each dialect numbers its own, below 16.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub struct Slot(pub u8);

/// A set of slots.
#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub struct Slots(u16);

impl Slots {
    pub const fn of(slots: &[Slot]) -> Self {
        match slots {
            [first, rest @ ..] => Self(1 << first.0 | Self::of(rest).0),
            [] => Self(0),
        }
    }

    #[inline(always)]
    pub fn has(self, slot: Slot) -> bool {
        self.0 >> slot.0 & 1 == 1
    }

    #[inline(always)]
    pub fn has_any(self, others: Self) -> bool {
        self.0 & others.0 != 0
    }

    pub fn with(self, others: Self) -> Self {
        Self(self.0 | others.0)
    }

    pub fn without(self, others: Self) -> Self {
        Self(self.0 & !others.0)
    }
}

/// The values that only say why a message has no value. They always get a row, and a user's
/// regular expression leaves them as they are.
pub const PLACEHOLDERS: [&str; 4] = [FTRACE_PACKET, SEVERAL, NO_STATE, BAD_TIME];

/// What a run asks of a tracker.
#[derive(Debug, Clone, Copy, Default)]
pub struct TrackerRequest {
    pub slots: Slots,
    /// The subset of `slots` that nothing is split by. Their values only label outliers.
    pub labels: Slots,
    /// The width of a window of time, or 0 if there is no such key.
    pub window_nanos: u64,
    /// Whether any values are counted by their ids, and need names at the end.
    pub has_ids: bool,
}

/// Something that a command needs to have tracked, although nothing is split by it.
#[derive(Debug, Clone, Copy)]
pub enum AlsoTrack {
    /// The names that label outliers.
    OccurrenceNames,
    /// The time from the first timestamp to the last.
    Span,
    /// The config that the input was recorded with.
    Config,
}

/// A survey: a read of an input before the walk. Several threads may call it at once.
pub trait SurveyPass: Sync {
    /// Scans `messages`, and applies the results during the `turn`. Returns whether it needs more.
    fn take(&self, messages: &[&[u8]], turn: Turn) -> bool;

    /// Does the work that can happen outside a turn, so that no other thread has to wait for it.
    fn between_turns(&self);
}

/// Runs a survey over the messages of an input. The result is false if a limit has cut it short.
pub type ReadAhead<'r> = &'r mut dyn FnMut(&dyn SurveyPass) -> bool;

/// How a dialect's tracker is made, and which messages it needs to see.
#[derive(Debug)]
pub struct Tracking {
    /// The full names of the types whose messages are scanned.
    pub scanned_types: &'static [&'static str],
    /// The full names of the fields whose values may be interned, each with the slot in which the
    /// tracker gives the value.
    pub interned: &'static [(&'static str, Slot)],
    /// The slots that serve an interest, or `None` if the tracker does not serve it.
    pub slots_for: fn(AlsoTrack) -> Option<Slots>,
    /// The number of the root's field whose messages can be read ahead, if any.
    pub read_ahead: Option<u32>,
    /// Makes the tracker of one input.
    pub tracker: NewTracker,
}

type NewTracker = fn(TrackerRequest, ReadAhead) -> Box<dyn Tracker>;

impl Tracking {
    /// The tracking of a format that is not read ahead, and that supports no `AlsoTrack`.
    pub(super) const fn plain(
        scanned_types: &'static [&'static str],
        interned: &'static [(&'static str, Slot)],
        tracker: NewTracker,
    ) -> Self {
        Self { scanned_types, interned, slots_for: |_| None, read_ahead: None, tracker }
    }
}

/// The payloads of the messages that a tracker scans in one turn, which are of the types in
/// [`Tracking::scanned_types`]. First come the `listed` ones, and then the `following` fields for
/// as long as they have the `tag`. Those are found during the scan, which saves a separate pass.
#[derive(Clone)]
pub struct MessagesToScan<'a> {
    listed: std::slice::Iter<'a, &'a [u8]>,
    following: wire::Fields<'a>,
    tag: Tag,
    /// A memory address. Iteration stops once `end` is past it.
    limit: usize,
    /// The memory address just after the last message taken, including a group's end tag.
    pub end: usize,
}

impl<'a> MessagesToScan<'a> {
    /// The results of a scan can take many times the memory of the bytes scanned. This limit is
    /// more than a batch, and bounds the scan of what one compressed field inflates to.
    const MAX_FOLLOWING_BYTES: usize = 512 << 10;

    /// `following` are the bytes after the last of the `listed` messages.
    pub fn new(listed: &'a [&'a [u8]], following: &'a [u8], tag: Tag) -> Self {
        let end = following.as_ptr().addr();
        let limit = end.saturating_add(Self::MAX_FOLLOWING_BYTES);
        Self { listed: listed.iter(), following: wire::fields(following), tag, limit, end }
    }
}

impl<'a> Iterator for MessagesToScan<'a> {
    type Item = &'a [u8];

    #[inline(always)]
    fn next(&mut self) -> Option<&'a [u8]> {
        if let Some(message) = self.listed.next() {
            return Some(message);
        }
        let field = self.following.next_quickly()?;
        if field.tag != self.tag || self.end > self.limit {
            self.following = wire::fields(&[]);
            return None;
        }
        self.end += field.bytes;
        Some(field.payload)
    }
}

/// The state that keys depend on, for one input. Threads share it, and take turns in input order.
pub trait Tracker: Send + Sync {
    /// Scans all `messages`, and adds the key values within them to `tracked_values`. It touches
    /// its state only once the `turn` has come. Returns how many keys are missing because of memory
    /// limits.
    fn resolve(
        &self,
        messages: &mut MessagesToScan,
        turn: Turn,
        tracked_values: &mut TrackedValues,
    ) -> u64;

    /// The name for a value that was counted by its id. It is asked for once the input has ended.
    fn name_of_id(&self, _id: &str) -> Option<String> {
        None
    }

    /// Adds its findings to the recording of an input that has ended, and returns its warnings.
    fn finish(&self, _: Option<&mut Recording>) -> Vec<&'static str> {
        Vec::new()
    }
}

/// A text, with a hash that stands for it.
#[derive(PartialEq)]
pub struct Text {
    pub bytes: Box<[u8]>,
    pub hash: u64,
}

impl Text {
    /// A long text is shortened just as a row's value would be, since it is copied into
    /// `TrackedValues`.
    pub fn new(bytes: &[u8]) -> Self {
        let bytes: Box<[u8]> = if bytes.len() > path::MAX_VALUE_BYTES {
            path::shortened_value(&text::escape_invalid_utf8(bytes)).as_bytes().into()
        } else {
            bytes.into()
        };
        Self { hash: xxh3_64(&bytes), bytes }
    }
}

/// The values that may be left out: those in `slots`, for messages smaller than `bytes`. Such
/// slots only label outliers, and such messages are too small to be outliers.
#[derive(Clone, Copy, Default)]
pub struct OmittableValues {
    pub slots: Slots,
    pub bytes: usize,
}

impl OmittableValues {
    #[inline(always)]
    pub fn covers(self, message: &[u8], slot: Slot) -> bool {
        message.len() < self.bytes && self.slots.has(slot)
    }
}

/// The values that a tracker has found for the keys of some messages. The walk looks them up by the
/// position of each message.
#[derive(Default)]
pub struct TrackedValues {
    /// `finish` sorts these by position.
    pub list: Vec<TrackedValue>,
    /// The texts of the values, one after another.
    texts: Vec<u8>,
    /// A cache of the hashes of recent texts, each with its range in `texts`. Most values repeat a
    /// text, which is then not copied again.
    recent: [(u64, Range<u32>); 32],
    /// Adding this to a memory address in the scanned bytes gives that byte's position.
    address_to_position: u64,
    pub omittable: OmittableValues,
}

pub struct TrackedValue {
    /// The position of the payload of the message whose key this is.
    pub position: u64,
    /// The hash of the slot and the text.
    pub hash: u64,
    pub slot: Slot,
    /// A range in the `texts` of its [`TrackedValues`]. It is `None` if the key is unset, whatever
    /// the message itself holds.
    text: Option<Range<u32>>,
}

impl TrackedValues {
    /// Starts over, for messages in `bytes`, whose first byte is at `position`.
    pub fn begin(&mut self, bytes: &[u8], position: u64) {
        self.list.clear();
        self.texts.clear();
        self.recent = Default::default();
        self.address_to_position = position.wrapping_sub(bytes.as_ptr().addr() as u64);
    }

    pub fn finish(&mut self) {
        if !self.list.is_sorted_by_key(|tracked| tracked.position) {
            self.list.sort_by_key(|tracked| tracked.position);
        }
    }

    /// Gives `message` its value for the key in `slot`. It must lie in the bytes given to `begin`.
    #[inline(always)]
    pub fn give(&mut self, message: &[u8], slot: Slot, text: Option<&Text>) {
        self.push(message, slot, text.map(|text| (&*text.bytes, text.hash)));
    }

    #[inline(always)]
    pub fn give_bytes(&mut self, message: &[u8], slot: Slot, text: &[u8]) {
        self.push(message, slot, Some((text, xxh3_64(text))));
    }

    #[inline(always)]
    fn push(&mut self, message: &[u8], slot: Slot, text: Option<(&[u8], u64)>) {
        if self.omittable.covers(message, slot) {
            return;
        }
        let position = self.address_to_position.wrapping_add(message.as_ptr().addr() as u64);
        const HASH_OF_UNSET: u64 = 1;
        let hash = text.map_or(HASH_OF_UNSET, |(_, hash)| hash);
        let mut range = None;
        if let Some((bytes, _)) = text {
            let index = hash as usize % self.recent.len();
            if self.recent[index].0 != hash {
                self.recent[index] = (hash, self.keep(bytes));
            }
            range = Some(self.recent[index].1.clone());
        }
        self.list.push(TrackedValue {
            position,
            hash: hash ^ u64::from(slot.0) << 8,
            slot,
            text: range,
        });
    }

    #[inline(never)]
    fn keep(&mut self, text: &[u8]) -> Range<u32> {
        let start = self.texts.len() as u32;
        self.texts.extend_from_slice(text);
        start..self.texts.len() as u32
    }

    #[inline]
    pub fn text_of(&self, tracked: &TrackedValue) -> Option<&[u8]> {
        let range = tracked.text.as_ref()?;
        self.texts.get(range.start as usize..range.end as usize)
    }

    /// The values from index `first` on that are about the message whose payload is at `position`.
    #[inline]
    pub fn at(&self, first: usize, position: u64) -> impl Iterator<Item = &TrackedValue> {
        let mut rest = &self.list[first..];
        if rest.first().is_some_and(|tracked| tracked.position < position) {
            rest = &rest[rest.partition_point(|tracked| tracked.position < position)..];
        }
        rest.iter().take_while(move |tracked| tracked.position == position)
    }
}
