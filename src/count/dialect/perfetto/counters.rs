//! The names and categories of counters, which their tracks give.

use std::sync::Arc;

use ahash::AHashMap;

use super::fields::*;
use crate::count::dialect::Text;

/// The counters of later tracks keep the name and the categories of their own events.
const MAX_BYTES: usize = 8 << 20;
const COUNTER_BYTES: usize = 200;

pub struct CounterNames {
    pub name: Option<Arc<Text>>,
    pub categories: Option<Arc<Text>>,
}

#[derive(Default)]
pub struct Counters {
    /// Each key is a machine and the uuid of a track.
    by_track: AHashMap<(u32, u64), CounterNames>,
    bytes: usize,
}

impl Counters {
    /// Takes the descriptor of a counter's track. The first that gives a name decides.
    pub fn describe(&mut self, machine: u32, track: &[u8]) {
        /// A track has a dynamic name, a static one or one from atrace.
        const NAMES: [u32; 3] = [2, 10, 13];
        let key = (machine, last_integer(track, DESCRIBED_UUID).unwrap_or(0));
        if self.bytes > MAX_BYTES
            || self.by_track.get(&key).is_some_and(|known| known.name.is_some())
        {
            return;
        }
        let counter = last_payload(track, DESCRIBED_COUNTER).unwrap_or_default();
        let built_in: Option<&[u8]> = match last_integer(counter, 1) {
            Some(1) => Some(b"thread_time"),
            Some(2) => Some(b"thread_instruction_count"),
            _ => None,
        };
        let name = NAMES.into_iter().find_map(|number| last_payload(track, number)).or(built_in);
        let categories = Vec::from_iter(payloads(counter, 2)).join(&b',');
        let names = CounterNames {
            name: name.map(|name| Text::new(name).into()),
            categories: (!categories.is_empty()).then(|| Text::new(&categories).into()),
        };
        let texts = names.name.iter().chain(&names.categories);
        self.bytes += COUNTER_BYTES + texts.map(|text| text.bytes.len()).sum::<usize>();
        self.by_track.insert(key, names);
    }

    pub fn of(&self, machine: u32, uuid: u64) -> Option<&CounterNames> {
        self.by_track.get(&(machine, uuid))
    }
}
