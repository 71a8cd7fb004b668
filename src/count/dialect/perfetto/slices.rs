//! The one rule for which open slice an end closes. It is trace_processor's.
//!
//! A slice is a stretch of time from a begin event to an end event. Slices nest on a track, such as
//! that of a thread.

use super::track_lists::TrackLists;

/// Past this, every open slice is forgotten. A sound trace never comes near it.
const MAX_BYTES: usize = 12 << 20;
/// The memory that an open slice takes, in addition to what its value holds.
const SLICE_BYTES: usize = 64;
/// trace_processor nests slices no deeper than this, so an end looks no further for its slice.
const MAX_DEPTH: usize = 512;
/// A stack with room for no more slices than this is never shrunk.
const SMALL_STACK: usize = 64;

/// The sorts of track that slices nest on. Each numbers its tracks in its own way.
#[derive(Clone, Copy)]
pub enum TrackKind {
    /// A track that is identified by its uuid.
    Described,
    LegacyThread,
    LegacyAsync,
    AtraceThread,
    AtraceAsync,
    Frame,
}

/// A number that stands for one track among those of all kinds and machines. The multiplier spreads
/// the kind and the machine over all bits, so that two tracks are unlikely to share an id.
#[inline(always)]
pub fn track_id(machine: u32, kind: TrackKind, number: u64) -> u64 {
    let scope = u64::from(machine) << 8 | kind as u64;
    number ^ (scope + 1).wrapping_mul(0x9e37_79b9_7f4a_7c15)
}

/// What a begin or an end says about its slice. Each number is 0 if it is not given. The name and
/// the categories are results of `names::number_of`.
#[derive(Clone, Copy, Default)]
pub struct SliceLabel {
    pub name: u32,
    pub categories: u32,
    /// The process that an atrace marker gives. One thread id in two processes is two threads.
    pub pid: u32,
}

impl SliceLabel {
    /// Whether an end with this label may close a slice whose begin had the label `begin`.
    #[inline(always)]
    fn closes(self, begin: Self) -> bool {
        let agree = |one: u32, other: u32| one == other || one == 0 || other == 0;
        agree(self.name, begin.name)
            && agree(self.pid, begin.pid)
            && (self.categories == 0 || self.categories == begin.categories)
    }
}

/// The begin or the end of a slice.
#[derive(Clone, Copy)]
pub struct SliceEdge {
    pub is_end: bool,
    /// The result of [`track_id`].
    pub track: u64,
    pub label: SliceLabel,
}

/// The value that is stored for an open slice, such as its name.
pub trait SliceValue: Clone + PartialEq {
    /// The heap memory that it holds.
    fn held_bytes(&self) -> usize {
        0
    }

    /// Called when the end of an `outer` slice also closes this inner one. Returns whether a trim
    /// drops `outer` but keeps this slice, which would leave this slice with no end.
    fn loses_its_end_with(&self, _outer: &Self) -> bool {
        false
    }
}

/// The slices that have begun and not ended, in bounded memory.
pub struct OpenSlices<T> {
    stacks: TrackLists<(SliceLabel, T)>,
    /// The memory that the slices take, without their tracks.
    bytes: usize,
    /// Whether the open slices were ever discarded because of `MAX_BYTES`.
    pub has_evicted: bool,
    /// Whether [`SliceValue::loses_its_end_with`] has been true of any slice.
    pub has_lost_an_end: bool,
}

impl<T: SliceValue> OpenSlices<T> {
    pub fn new() -> Self {
        Self { stacks: TrackLists::new(), bytes: 0, has_evicted: false, has_lost_an_end: false }
    }

    #[inline(always)]
    pub fn begin(&mut self, begin: SliceEdge, value: T) {
        self.bytes += SLICE_BYTES + value.held_bytes();
        self.stacks.push(begin.track, (begin.label, value));
        if self.bytes + self.stacks.bytes() > MAX_BYTES {
            self.make_room();
        }
    }

    /// Closes the innermost slice on its track whose label matches `end`, and returns its value. An
    /// end that matches an outer slice also closes all slices that are still open within it.
    #[inline(always)]
    pub fn end(&mut self, end: SliceEdge) -> Option<T> {
        let stack = self.stacks.list_of(end.track)?;
        let innermost = stack.len().checked_sub(1)?;
        let mut index = innermost;
        while !end.label.closes(stack[index].0) {
            if index == 0 || innermost - index == MAX_DEPTH {
                return None;
            }
            index -= 1;
        }
        // Only atrace ends have a pid. The slices they skip are another process's, so stay open.
        if index < innermost && end.label.pid == 0 {
            for (_, inner) in stack.split_off(index + 1) {
                self.has_lost_an_end |= inner.loses_its_end_with(&stack[index].1);
                self.bytes -= SLICE_BYTES + inner.held_bytes();
            }
        }
        let (_, value) = if index == innermost { stack.pop()? } else { stack.remove(index) };
        if stack.capacity() > SMALL_STACK && stack.len() < stack.capacity() / 4 {
            stack.shrink_to_fit();
        }
        self.bytes -= SLICE_BYTES + value.held_bytes();
        Some(value)
    }

    #[cold]
    fn make_room(&mut self) {
        self.stacks.drop_empty();
        if self.bytes + self.stacks.bytes() > MAX_BYTES * 3 / 4 {
            *self =
                Self { has_evicted: true, has_lost_an_end: self.has_lost_an_end, ..Self::new() };
        }
    }
}
