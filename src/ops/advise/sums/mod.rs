//! What the rules of `advise` need to know about each field of the schema, summed over one walk.

mod duplicates;
mod watcher;

use std::collections::BTreeSet;
use std::sync::Arc;

use ahash::AHashMap;

use self::duplicates::Duplicates;
use self::watcher::{FieldKey, Repeats, Savings, SeenValues, Summer};
pub use self::watcher::{Variety, fixed_width};
use crate::count::plan::Paths;
use crate::count::probe::{Occurrence, Probe};
use crate::count::tally::{NodeId, Placement};
use crate::schema::{Field, Role};

/// Field numbers up to this one have a tag of one byte.
pub const LAST_SHORT_NUMBER: u32 = 15;

pub struct FieldSums {
    pub field: Arc<Field>,
    pub is_map_entry: bool,
    /// The short numbers that its message has not used, reserved or been seen with.
    pub free_numbers: Vec<u32>,
    pub savings: Savings,
    /// The bytes of the values that the field had had before in the same root message.
    pub repeated_bytes: u64,
}

#[derive(Default)]
pub struct Collector {
    /// Sums the messages that are too large for a batch, and numbers the fields.
    summer: Summer,
    /// The sums that watchers have handed back, and those of repeats in large messages.
    savings: AHashMap<FieldKey, Savings>,
    /// The repeated numbers of each open message.
    open: Vec<AHashMap<FieldKey, Repeats>>,
    duplicates: Duplicates,
    /// The number of root messages that have begun.
    messages: u64,
}

impl Collector {
    pub fn finish(mut self, paths: &Paths) -> Vec<FieldSums> {
        self.summer.catch_up(paths);
        let unknown = paths.tally.ids_from(1).filter(|&id| !paths[id].is_known);
        let unknown_numbers: BTreeSet<_> = unknown
            .map(|id| (paths[paths.tally[id].parent].message, paths.tally[id].tag.number()))
            .filter(|&(_, number)| number <= LAST_SHORT_NUMBER)
            .collect();
        let mut repeated_bytes = self.duplicates.repeated_bytes();
        let evidence = self.summer.finish().into_iter().map(|((message, number), mut savings)| {
            let owner = &paths.plan.definitions[message];
            let is_free = |&number: &u32| {
                owner.field(number).is_none()
                    && !owner.withheld.iter().any(|range| range.contains(&(number as i32)))
                    && !unknown_numbers.contains(&(Some(message), number))
            };
            savings += self.savings.remove(&(message, number)).unwrap_or_default();
            Some(FieldSums {
                repeated_bytes: repeated_bytes.next().unwrap_or(0),
                field: owner.field(number)?.clone(),
                is_map_entry: owner.role == Role::MapEntry,
                free_numbers: (1..=LAST_SHORT_NUMBER).filter(is_free).collect(),
                savings,
            })
        });
        evidence.flatten().collect()
    }
}

impl Probe for Collector {
    type Watcher = Summer;

    fn watcher(&self) -> Summer {
        Summer::default()
    }

    fn add(&mut self, paths: &Paths, placement: &Placement, part: SeenValues) {
        for (node, hash, length) in part.values {
            if length == SeenValues::NEXT_MESSAGE {
                self.messages += 1;
            } else if let Some(field) =
                placement.of(node).and_then(|placed| self.summer.field_index(paths, placed))
            {
                self.duplicates.add(field, self.messages, hash, length);
            }
        }
        if let Some(open) = self.open.last_mut() {
            part.repeats.into_iter().for_each(|(key, more)| *open.entry(key).or_default() += more);
        }
    }

    fn open(&mut self, paths: &Paths, node: NodeId) {
        self.messages += u64::from(paths[node].depth == 0);
        self.open.push(AHashMap::new());
    }

    fn close(&mut self, paths: &Paths, occurrence: &Occurrence, _: bool) {
        for (key, repeats) in self.open.pop().unwrap_or_default() {
            self.savings.entry(key).or_default().by_packing += repeats.saved_by_packing(key.1);
        }
        self.summer.count(paths, occurrence, None);
    }

    fn retire(&mut self, watcher: Summer) {
        for (key, savings) in watcher.finish() {
            *self.savings.entry(key).or_default() += savings;
        }
    }
}
