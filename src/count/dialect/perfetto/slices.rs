//! The slices that have begun and not ended, in bounded memory.

use std::sync::Arc;

use ahash::AHashMap;

use crate::count::dialect::{Slot, Text};

/// Past this, every open slice is forgotten. A sound trace never comes near it.
const MAX_BYTES: usize = 12 << 20;
/// What a track and a slice take beyond the text.
const TRACK_BYTES: usize = 160;
const SLICE_BYTES: usize = 64;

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

/// Where slices nest: the key that they are named by, their machine and their track.
pub type Lane = (Slot, u32, Track);
type Name = Option<Arc<Text>>;

#[derive(Default)]
pub struct Slices {
    open: AHashMap<Lane, Vec<Name>>,
    bytes: usize,
    pub has_forgotten: bool,
}

fn bytes_of(name: &Name) -> usize {
    SLICE_BYTES + name.as_ref().map_or(0, |text| text.bytes.len())
}

impl Slices {
    #[inline]
    pub fn begin(&mut self, lane: Lane, name: Name) {
        self.bytes += bytes_of(&name);
        let stack = self.open.entry(lane).or_insert_with(|| {
            self.bytes += TRACK_BYTES;
            Vec::new()
        });
        stack.push(name);
        if self.bytes > MAX_BYTES {
            self.make_room();
        }
    }

    /// The name of the slice that ends, if one is open.
    #[inline]
    pub fn end(&mut self, lane: Lane) -> Option<Name> {
        let stack = self.open.get_mut(&lane)?;
        let name = stack.pop().inspect(|name| self.bytes -= bytes_of(name));
        if stack.capacity() > 64 && stack.len() < stack.capacity() / 4 {
            stack.shrink_to_fit();
        }
        name
    }

    #[cold]
    fn make_room(&mut self) {
        let tracks = self.open.len();
        self.open.retain(|_, stack| !stack.is_empty());
        self.bytes -= (tracks - self.open.len()) * TRACK_BYTES;
        if self.bytes > MAX_BYTES * 3 / 4 {
            *self = Self { has_forgotten: true, ..Self::default() };
        }
    }
}
