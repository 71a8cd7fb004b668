//! The slices that have begun and not ended, in bounded memory.

use super::lanes::Lanes;

/// Past this, every open slice is forgotten. A sound trace never comes near it.
const MAX_BYTES: usize = 12 << 20;
/// What a slice takes beyond its value.
const SLICE_BYTES: usize = 64;
/// An end seeks the slice with its tag among this many of the innermost.
const MAX_SOUGHT: usize = 64;

#[derive(Clone, Copy, PartialEq)]
pub enum Phase {
    Neither,
    Begin,
    End,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Track {
    /// The uuid of a track of events. Until it is resolved, 0 stands for the sequence's own.
    Event(u64),
    Sequence(u32),
    Thread(u32),
    Asynchronous(u64),
}

/// Where slices nest, and which of them an end may close.
#[derive(Clone, Copy)]
pub struct Lane {
    pub id: u64,
    /// An end closes the innermost slice that has its tag. The tag 0 fits any other.
    pub tag: u32,
}

impl Lane {
    /// Lanes of different `families` are apart, also on one track.
    #[inline]
    pub fn new(family: u8, machine: u32, track: Track, tag: u32) -> Self {
        let (kind, number) = match track {
            Track::Event(uuid) => (0, uuid),
            Track::Sequence(id) => (1, id.into()),
            Track::Thread(tid) => (2, tid.into()),
            Track::Asynchronous(hash) => (3, hash),
        };
        let scope = u64::from(machine) << 16 | u64::from(family) << 8 | kind;
        Self { id: number ^ (scope + 1).wrapping_mul(0x9e37_79b9_7f4a_7c15), tag }
    }
}

/// What is remembered of an open slice.
pub trait SliceValue: Clone + PartialEq {
    /// The memory that it holds besides its own size.
    fn held_bytes(&self) -> usize;
}

pub struct Slices<T> {
    /// The tag and the value of each open slice.
    open: Lanes<(u32, T)>,
    /// The memory that the slices take, without their lanes.
    bytes: usize,
    pub has_forgotten: bool,
}

impl<T: SliceValue> Slices<T> {
    pub fn new() -> Self {
        Self { open: Lanes::new(), bytes: 0, has_forgotten: false }
    }

    #[inline(always)]
    pub fn begin(&mut self, lane: Lane, value: T) {
        self.bytes += SLICE_BYTES + value.held_bytes();
        self.open.push(lane.id, (lane.tag, value));
        if self.bytes + self.open.bytes() > MAX_BYTES {
            self.make_room();
        }
    }

    /// The value of the slice that ends, if one is open.
    #[inline(always)]
    pub fn end(&mut self, lane: Lane) -> Option<T> {
        let stack = self.open.list_of(lane.id)?;
        let fits = |&(tag, _): &(u32, T)| tag == lane.tag || tag == 0 || lane.tag == 0;
        let from_top = stack.iter().rev().take(MAX_SOUGHT).position(fits)?;
        let (_, value) =
            if from_top == 0 { stack.pop()? } else { stack.remove(stack.len() - 1 - from_top) };
        if stack.capacity() > 64 && stack.len() < stack.capacity() / 4 {
            stack.shrink_to_fit();
        }
        self.bytes -= SLICE_BYTES + value.held_bytes();
        Some(value)
    }

    #[cold]
    fn make_room(&mut self) {
        self.open.drop_empty();
        if self.bytes + self.open.bytes() > MAX_BYTES * 3 / 4 {
            *self = Self { has_forgotten: true, ..Self::new() };
        }
    }
}
