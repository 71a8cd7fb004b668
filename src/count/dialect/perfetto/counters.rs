//! The names and categories of counters, which their tracks give.

use ahash::AHashMap;

use super::fields::{last_integer, payloads};
use super::tracks::TrackDescriptor;
use crate::count::dialect::Text;

/// The limit on memory. Past it no more tracks are kept, and their events use the names and
/// categories in the events themselves.
const MAX_BYTES: usize = 8 << 20;
/// The memory that a counter is assumed to take, apart from its texts.
const COUNTER_BYTES: usize = 200;

pub struct CounterNames {
    pub name: Option<Text>,
    pub categories: Option<Text>,
}

#[derive(Default)]
pub struct Counters {
    /// Each key is a machine and the uuid of a track.
    by_track: AHashMap<(u32, u64), CounterNames>,
    bytes: usize,
}

impl Counters {
    /// Records a track's names if it is a counter. The first descriptor with a name wins.
    pub fn describe(&mut self, machine: u32, track: &TrackDescriptor) {
        const BUILT_IN_TYPE: u32 = 1;
        const CATEGORIES: u32 = 2;
        let Some(counter) = track.counter else { return };
        let key = (machine, track.uuid);
        if self.bytes > MAX_BYTES
            || self.by_track.get(&key).is_some_and(|known| known.name.is_some())
        {
            return;
        }
        let built_in: Option<&[u8]> = match last_integer(counter, BUILT_IN_TYPE) {
            Some(1) => Some(b"thread_time"),
            Some(2) => Some(b"thread_instruction_count"),
            _ => None,
        };
        let name = track.name.or(built_in).map(Text::new);
        let mut names = CounterNames { name, categories: None };
        let categories = Vec::from_iter(payloads(counter, CATEGORIES)).join(&b',');
        if !categories.is_empty() {
            names.categories = Some(Text::new(&categories));
        }
        let texts = names.name.iter().chain(&names.categories);
        self.bytes += COUNTER_BYTES + texts.map(|text| text.bytes.len()).sum::<usize>();
        self.by_track.insert(key, names);
    }

    pub fn of(&self, machine: u32, uuid: u64) -> Option<&CounterNames> {
        self.by_track.get(&(machine, uuid))
    }
}
