//! The operator that first takes each named value as an input.

use std::sync::{Arc, Mutex, PoisonError};

use ahash::AHashMap;
use xxhash_rust::xxh3::xxh3_128;

use crate::base::wire::{LENGTH, Tag};
use crate::base::{path, text};
use crate::count::dialect::{Answers, Text, Tracker, tagged};

// In `NodeProto`.
const INPUT: Tag = Tag::new(1, LENGTH);
const OP_TYPE: Tag = Tag::new(4, LENGTH);
const ATTRIBUTE: Tag = Tag::new(5, LENGTH);
// In `AttributeProto`.
const GRAPHS: [Tag; 2] = [Tag::new(6, LENGTH), Tag::new(11, LENGTH)];
// In `GraphProto`.
const NODE: Tag = Tag::new(1, LENGTH);

/// Graphs that are nested deeper than this are not looked into.
const MAX_LEVELS: usize = 50;
const MAX_INPUTS: usize = 400_000;

/// The operators, by the hash of the input's name as a split's value.
#[derive(Default)]
pub struct Consumers(Mutex<AHashMap<u128, Arc<Text>>>);

fn scan(node: &[u8], level: usize, found: &mut Vec<(u128, Arc<Text>)>) {
    let operator =
        Arc::new(Text::new(tagged(node, OP_TYPE).last().map_or(&[], |field| field.payload)));
    for input in tagged(node, INPUT).filter(|input| !input.payload.is_empty()) {
        found.push((
            xxh3_128(path::value(&text::lossless(input.payload)).as_bytes()),
            operator.clone(),
        ));
    }
    for attribute in tagged(node, ATTRIBUTE).filter(|_| level < MAX_LEVELS) {
        let graphs = GRAPHS.into_iter().flat_map(|tag| tagged(attribute.payload, tag));
        graphs
            .flat_map(|graph| tagged(graph.payload, NODE))
            .for_each(|nested| scan(nested.payload, level + 1, found));
    }
}

impl Tracker for Consumers {
    fn resolve(&self, nodes: &[&[u8]], wait_for_turn: &dyn Fn(), _: &mut Answers) -> u64 {
        let mut found = Vec::new();
        let mut lost = 0;
        nodes.iter().for_each(|node| scan(node, 0, &mut found));
        wait_for_turn();
        let mut consumers = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        for (input, operator) in found {
            match consumers.len() < MAX_INPUTS {
                true => _ = consumers.entry(input).or_insert(operator),
                false => lost += u64::from(!consumers.contains_key(&input)),
            }
        }
        lost
    }

    fn name_of_id(&self, id: &str) -> Option<String> {
        let consumers = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        consumers
            .get(&xxh3_128(id.as_bytes()))
            .map(|operator| text::lossless(&operator.bytes).into())
    }
}
