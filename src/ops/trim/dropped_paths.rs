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

/// What the first pass has decided about one node of a later pass.
#[derive(Clone, Copy, Default)]
pub struct Decision {
    pub row: Option<RowId>,
    /// Whether the field is a match, or lies in one.
    pub is_dropped: bool,
    /// Whether a pattern names the field itself, and not only a message around it.
    pub is_match: bool,
}

/// The `Decision` for each node of one later pass.
pub struct DropLookup<'a> {
    dropped: &'a DroppedPaths,
    /// For each node of this pass, its node in the first pass, if that had one.
    first_nodes: Vec<Option<NodeId>>,
    decisions: Vec<Decision>,
}

impl<'a> DropLookup<'a> {
    pub fn new(dropped: &'a DroppedPaths) -> Self {
        let mut lookup = Self { dropped, first_nodes: Vec::new(), decisions: Vec::new() };
        lookup.push(Some(NodeId::ROOT));
        lookup
    }

    /// Learns the nodes that are new in `paths`. Call it before asking about any of them.
    pub fn catch_up(&mut self, paths: &Paths) {
        for id in paths.tally.ids_from(self.first_nodes.len()) {
            let node = &paths.tally[id];
            let parent = self.first_nodes[node.parent.index()];
            self.push(parent.and_then(|parent| self.dropped.tally.find(parent, &node.step)));
        }
    }

    fn push(&mut self, first_node: Option<NodeId>) {
        let DroppedPaths { row_of_node, matches, .. } = self.dropped;
        let mut decision = Decision::default();
        if let Some(row) = first_node.and_then(|node| row_of_node[node.index()]) {
            decision = Decision {
                row: Some(row),
                is_dropped: matches.is_dropped[row],
                is_match: matches.is_match[row],
            };
        }
        self.first_nodes.push(first_node);
        self.decisions.push(decision);
    }

    #[inline]
    pub fn of(&self, node: NodeId) -> &Decision {
        &self.decisions[node.index()]
    }
}
