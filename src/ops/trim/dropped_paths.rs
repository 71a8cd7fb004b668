//! What the first pass has decided, in the form that the later passes look it up.

use crate::count::plan::Paths;
use crate::count::tally::{NodeId, Tally};

/// The paths of the first pass, and whether each of its nodes is dropped.
pub struct DroppedPaths {
    pub tally: Tally,
    pub is_dropped: Vec<bool>,
    /// Whether a pattern names the node itself, and not only a message around it.
    pub is_match: Vec<bool>,
    /// For each pattern, whether it drops the node.
    pub is_dropped_by: Vec<Vec<bool>>,
}

impl DroppedPaths {
    /// Extends `first_nodes`, which has the node in the first pass for each node of a later one.
    pub fn catch_up(&self, paths: &Paths, first_nodes: &mut Vec<Option<NodeId>>) {
        for node in paths.tally.ids_from(first_nodes.len()).map(|id| &paths.tally[id]) {
            let parent = first_nodes[node.parent.index()];
            first_nodes.push(parent.and_then(|parent| self.tally.find(parent, &node.step)));
        }
    }
}
