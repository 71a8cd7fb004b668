//! What the nodes of a graph say about its tensors: the operator that first takes each as an input,
//! and the name of a constant.

use std::sync::{Arc, Mutex};

use ahash::AHashMap;
use xxhash_rust::xxh3::xxh3_128;

use super::numbers::{ATTRIBUTE, INPUT, NODE, OP_TYPE, OUTPUT, TENSOR};
use crate::base::locking::lock;
use crate::base::waiting::Turn;
use crate::base::{path, text};
use crate::count::dialect::reading::{last_payload, payloads};
use crate::count::dialect::tracking::{
    MessagesToScan, Slot, Text, TrackedValues, Tracker, TrackerRequest,
};

/// The slot in which the tensor of a `Constant` node gets the name of that node's output.
pub const NAME_OF_CONSTANT: Slot = Slot(0);

/// Graphs that are nested deeper than this are not looked into.
const MAX_LEVELS: usize = 50;
/// The most values whose consumer is kept, which bounds memory. Further ones count as lost.
const MAX_INPUTS: usize = 400_000;

/// A node that takes a value as an input.
#[derive(Clone)]
struct Consumer {
    operator: Arc<Text>,
    /// For a `DequantizeLinear`, the id of its output. Such a node only prepares weights for
    /// another node, whose operator is shown instead.
    passes_to: Option<u128>,
}

pub struct NodeTracker {
    wanted: TrackerRequest,
    /// The first consumer of each value, by the value's id.
    consumers: Mutex<AHashMap<u128, Consumer>>,
}

/// The id of the value with this `name`. It is a hash of the name as a split spells it, since that
/// is the spelling that `name_of_id` is given.
fn id_of(name: &[u8]) -> u128 {
    xxh3_128(path::shortened_value(&text::escape_invalid_utf8(name)).as_bytes())
}

/// The subgraphs in an `attribute` of a node.
pub fn graphs_in(attribute: &[u8]) -> impl Iterator<Item = &[u8]> {
    const ONE_GRAPH: u32 = 6;
    const GRAPHS: u32 = 11;
    payloads(attribute, ONE_GRAPH).chain(payloads(attribute, GRAPHS))
}

impl NodeTracker {
    pub fn new(wanted: TrackerRequest) -> Self {
        Self { wanted, consumers: Mutex::default() }
    }

    /// Adds each input of `node` and its subgraphs to `found`, and names the tensors of constants.
    fn scan(
        &self,
        node: &[u8],
        level: usize,
        found: &mut Vec<(u128, Consumer)>,
        tracked_values: &mut TrackedValues,
    ) {
        let operator = last_payload(node, OP_TYPE).unwrap_or_default();
        let output = payloads(node, OUTPUT).next();
        if self.wanted.has_ids {
            let passes_to = if operator == b"DequantizeLinear" { output.map(id_of) } else { None };
            let consumer = Consumer { operator: Text::new(operator).into(), passes_to };
            let inputs = payloads(node, INPUT).filter(|input| !input.is_empty());
            found.extend(inputs.map(|input| (id_of(input), consumer.clone())));
        }
        let names_its_tensor = operator == b"Constant" && self.wanted.slots.has(NAME_OF_CONSTANT);
        for attribute in payloads(node, ATTRIBUTE) {
            if names_its_tensor
                && let Some(name) = output
                && let Some(tensor) = last_payload(attribute, TENSOR)
            {
                tracked_values.give(tensor, NAME_OF_CONSTANT, Some(&Text::new(name)));
            }
            if level >= MAX_LEVELS {
                continue;
            }
            for graph in graphs_in(attribute) {
                for nested in payloads(graph, NODE) {
                    self.scan(nested, level + 1, found, tracked_values);
                }
            }
        }
    }
}

impl Tracker for NodeTracker {
    fn resolve(
        &self,
        nodes: &mut MessagesToScan,
        turn: Turn,
        tracked_values: &mut TrackedValues,
    ) -> u64 {
        let mut found = Vec::new();
        let mut lost = 0;
        nodes.for_each(|node| self.scan(node, 0, &mut found, tracked_values));
        turn.wait();
        let mut consumers = lock(&self.consumers);
        for (input, consumer) in found {
            if consumers.len() < MAX_INPUTS {
                consumers.entry(input).or_insert(consumer);
            } else if !consumers.contains_key(&input) {
                lost += 1;
            }
        }
        lost
    }

    fn name_of_id(&self, id: &str) -> Option<String> {
        let consumers = lock(&self.consumers);
        let first = consumers.get(&xxh3_128(id.as_bytes()))?;
        let user = first.passes_to.and_then(|output| consumers.get(&output)).unwrap_or(first);
        Some(text::escape_invalid_utf8(&user.operator.bytes).into())
    }
}
