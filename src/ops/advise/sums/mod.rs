//! What the rules of `advise` need to know about each field of the schema, summed over one walk.

mod duplicates;
mod integers;
mod savings;
mod watcher;

use std::sync::Arc;

use ahash::{AHashMap, AHashSet};

use self::duplicates::Duplicates;
use self::savings::{FieldKey, NumberList, Savings};
pub use self::savings::{OneValue, Variety};
use self::watcher::{FieldWatcher, SeenValue, SeenValues};
use crate::count::plan::Paths;
use crate::count::probe::{Occurrence, Probe};
use crate::count::tally::{NodeId, NodeMapping};
use crate::input::framing::Framer;
use crate::input::{Framing, Wrapper};
use crate::schema::{Field, MessageId, Role};

/// Field numbers up to this one have a tag of one byte.
pub const LAST_SHORT_NUMBER: u32 = 15;

pub struct FieldSums {
    pub field: Arc<Field>,
    pub is_map_entry: bool,
    /// The numbers up to 15 that its message neither defines nor reserves, and that the input does
    /// not use in that message.
    pub free_numbers: Vec<u32>,
    pub savings: Savings,
    /// The bytes of the values that repeat an earlier one of the field, in the same root message.
    pub repeated_bytes: u64,
}

/// Gathers what the watcher of each thread has seen.
#[derive(Default)]
pub struct Collector {
    /// Counts the messages that are too large for a batch, which no thread sees whole. It also
    /// assigns the field indexes that `duplicates` uses.
    own_watcher: FieldWatcher,
    /// The sums from the threads' watchers, and the savings from packing the `open_lists`.
    savings: AHashMap<FieldKey, Savings>,
    /// For each open message, outermost first: its repeated numeric fields so far.
    open_lists: Vec<AHashMap<FieldKey, NumberList>>,
    duplicates: Duplicates,
    /// The number of root messages that have begun.
    messages: u64,
    /// The distinct framings of the inputs.
    framings: Vec<Framing>,
}

impl Collector {
    /// The protocol that has carried all the inputs, if their framing shows one that can compress.
    pub fn transport(&self) -> Option<&'static str> {
        match self.framings[..] {
            [Framing::Grpc] => Some("gRPC"),
            [Framing::Confluent] => Some("Kafka"),
            _ => None,
        }
    }

    pub fn finish(mut self, paths: &Paths) -> Vec<FieldSums> {
        // The loop is over the fields of `own_watcher`, so add those that only the threads have
        // seen.
        self.own_watcher.add_new_nodes(paths);
        let unknown_fields = unknown_fields(paths);
        let repeated_bytes = self.duplicates.repeated_bytes();
        let mut all_sums = Vec::new();
        for (index, (key, mut savings)) in self.own_watcher.finish().into_iter().enumerate() {
            let owner = &paths.plan.definitions[key.message];
            let Some(field) = owner.field(key.number) else { continue };
            savings += self.savings.remove(&key).unwrap_or_default();
            all_sums.push(FieldSums {
                field: field.clone(),
                is_map_entry: owner.role == Role::MapEntry,
                free_numbers: free_numbers(paths, key.message, &unknown_fields),
                savings,
                repeated_bytes: repeated_bytes.get(index).copied().unwrap_or(0),
            });
        }
        all_sums
    }
}

/// The fields with numbers up to 15 that occur in a known message type which does not define them.
fn unknown_fields(paths: &Paths) -> AHashSet<FieldKey> {
    let mut fields = AHashSet::new();
    for node in paths.tally.ids_from(1).filter(|&node| !paths[node].is_known) {
        let number = paths.tally[node].tag.number();
        if let Some(message) = paths[paths.tally[node].parent].message
            && number <= LAST_SHORT_NUMBER
        {
            fields.insert(FieldKey { message, number });
        }
    }
    fields
}

fn free_numbers(
    paths: &Paths,
    message: MessageId,
    unknown_fields: &AHashSet<FieldKey>,
) -> Vec<u32> {
    let definition = &paths.plan.definitions[message];
    let is_free = |&number: &u32| {
        definition.field(number).is_none()
            && !definition.reserved_ranges.iter().any(|range| range.contains(&(number as i32)))
            && !unknown_fields.contains(&FieldKey { message, number })
    };
    (1..=LAST_SHORT_NUMBER).filter(is_free).collect()
}

impl Probe for Collector {
    type Watcher = FieldWatcher;

    fn watcher(&self) -> FieldWatcher {
        FieldWatcher::default()
    }

    fn begin_input(&mut self, framer: Framer, _: &[Wrapper]) {
        if !self.framings.contains(&framer.framing()) {
            self.framings.push(framer.framing());
        }
    }

    fn add(&mut self, paths: &Paths, mapping: &NodeMapping, seen: SeenValues) {
        for value in seen.values {
            match value {
                SeenValue::NextMessage => self.messages += 1,
                SeenValue::Text { node, hash, length } => {
                    if let Some(node) = mapping.of(node)
                        && let Some(field) = self.own_watcher.field_index(paths, node)
                    {
                        self.duplicates.add(field, self.messages, hash, length);
                    }
                }
            }
        }
        if let Some(open) = self.open_lists.last_mut() {
            for (key, list) in seen.lists {
                *open.entry(key).or_default() += list;
            }
        }
    }

    fn open(&mut self, paths: &Paths, node: NodeId) {
        if paths[node].depth == 0 {
            self.messages += 1;
        }
        self.open_lists.push(AHashMap::new());
    }

    fn close(&mut self, paths: &Paths, occurrence: &Occurrence, _: bool) {
        for (key, list) in self.open_lists.pop().unwrap_or_default() {
            self.savings.entry(key).or_default().by_packing += list.saved_by_packing(key);
        }
        self.own_watcher.count(paths, occurrence, None);
    }

    fn retire(&mut self, watcher: FieldWatcher) {
        for (key, savings) in watcher.finish() {
            *self.savings.entry(key).or_default() += savings;
        }
    }
}
