//! Looking up, in a later pass, what the first pass has decided about a field.
//!
//! Each pass numbers the nodes of its tally in its own way, so a node is found again by its path.

use super::matches::Matches;
use crate::count::plan::Paths;
use crate::count::tally::{NodeId, Tally};
use crate::profile::RowId;

/// What the first pass has decided.
pub struct DroppedPaths {
    pub tally: Tally,
    /// The row of the profile for each node of the tally.
    pub row_of_node: Vec<Option<RowId>>,
    pub matches: Matches,
}

/// The same decisions, by the nodes of one later pass.
pub struct DropLookup<'a> {
    dropped: &'a DroppedPaths,
    /// For each node of this pass, its node in the first pass, if that had one.
    first_nodes: Vec<Option<NodeId>>,
}

impl<'a> DropLookup<'a> {
    pub fn new(dropped: &'a DroppedPaths) -> Self {
        Self { dropped, first_nodes: vec![Some(NodeId::ROOT)] }
    }

    /// Learns the nodes that are new in `paths`. Call it before asking about any of them.
    pub fn catch_up(&mut self, paths: &Paths) {
        for id in paths.tally.ids_from(self.first_nodes.len()) {
            let node = &paths.tally[id];
            let parent = self.first_nodes[node.parent.index()];
            let first = parent.and_then(|parent| self.dropped.tally.find(parent, &node.step));
            self.first_nodes.push(first);
        }
    }

    pub fn row_of(&self, node: NodeId) -> Option<RowId> {
        self.dropped.row_of_node[self.first_nodes[node.index()]?.index()]
    }

    pub fn is_dropped(&self, node: NodeId) -> bool {
        self.row_of(node).is_some_and(|row| self.dropped.matches.is_dropped[row])
    }

    /// Whether a pattern names the field itself, and not only a message around it.
    pub fn is_match(&self, node: NodeId) -> bool {
        self.row_of(node).is_some_and(|row| self.dropped.matches.is_match[row])
    }
}
