//! The slices that have begun and not ended, in bounded memory.

use std::sync::Arc;

use ahash::AHashMap;
use xxhash_rust::xxh3::xxh3_64;

use crate::count::dialect::Text;

/// Past this, every open slice is forgotten. A sound trace never comes near it.
const MAX_BYTES: usize = 12 << 20;
/// What a lane and a slice take beyond their value.
const LANE_BYTES: usize = 160;
const SLICE_BYTES: usize = 64;
/// An end seeks the slice with its tag among this many of the innermost.
const MAX_SOUGHT: usize = 64;

const MAX_SHARED_NAMES: usize = 5_000;

/// The recent names of slices by their hash, so that most slices need no allocation.
#[derive(Default)]
pub struct SharedNames(AHashMap<u64, Arc<Text>>);

impl SharedNames {
    pub fn of(&mut self, name: &[u8]) -> &Arc<Text> {
        if self.0.len() == MAX_SHARED_NAMES {
            self.0.clear();
        }
        self.0.entry(xxh3_64(name)).or_insert_with(|| Text::new(name).into())
    }
}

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
    id: u64,
    /// An end closes the innermost slice that has its tag. The tag 0 fits any other.
    tag: u32,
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
pub trait SliceValue: Clone + Default + PartialEq {
    /// The memory that it holds besides its own size.
    fn held_bytes(&self) -> usize;
}

pub struct Slices<T> {
    /// The tag and the value of each open slice, by the id of its lane.
    open: AHashMap<u64, Vec<(u32, T)>>,
    /// The id and the slices of the lane that was used last, which is not among those.
    current_id: u64,
    current: Vec<(u32, T)>,
    bytes: usize,
    pub has_forgotten: bool,
}

impl<T: SliceValue> Slices<T> {
    pub fn new() -> Self {
        Self {
            open: AHashMap::new(),
            current_id: 0,
            current: Vec::new(),
            bytes: 0,
            has_forgotten: false,
        }
    }

    /// The open slices of `lane`. Slices come in long runs on one lane, which need no lookup.
    #[inline(always)]
    fn stack_of(&mut self, lane: Lane) -> &mut Vec<(u32, T)> {
        if lane.id != self.current_id {
            self.switch_to(lane.id);
        }
        &mut self.current
    }

    fn switch_to(&mut self, id: u64) {
        let next = self.open.remove(&id).inspect(|_| self.bytes -= LANE_BYTES).unwrap_or_default();
        let last = std::mem::replace(&mut self.current, next);
        if last.capacity() > 0 {
            self.bytes += LANE_BYTES;
            self.open.insert(self.current_id, last);
        }
        self.current_id = id;
    }

    #[inline(always)]
    pub fn begin(&mut self, lane: Lane, value: T) {
        self.bytes += SLICE_BYTES + value.held_bytes();
        self.stack_of(lane).push((lane.tag, value));
        if self.bytes > MAX_BYTES {
            self.make_room();
        }
    }

    /// The value of the slice that ends, if one is open.
    #[inline(always)]
    pub fn end(&mut self, lane: Lane) -> Option<T> {
        let stack = self.stack_of(lane);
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
        let lanes = self.open.len();
        self.open.retain(|_, stack| !stack.is_empty());
        self.bytes -= (lanes - self.open.len()) * LANE_BYTES;
        if self.bytes > MAX_BYTES * 3 / 4 {
            *self = Self { has_forgotten: true, ..Self::new() };
        }
    }
}
