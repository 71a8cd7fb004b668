//! Where the nodes of one thread's tally count in that of the whole run.

use super::node::NodeId;

/// For each node of one tally, the node of another that it counts at.
#[derive(Debug, Clone)]
pub struct Placement(Vec<NodePlace>);

#[derive(Debug, Clone, Copy)]
struct NodePlace {
    /// Where the node counts, or else where the nearest node above it does.
    holder: NodeId,
    counts: bool,
}

impl Default for Placement {
    fn default() -> Self {
        Self(vec![NodePlace { holder: NodeId::ROOT, counts: true }])
    }
}

impl Placement {
    /// The node that `node` counts at, if it counts.
    pub fn of(&self, node: NodeId) -> Option<NodeId> {
        let NodePlace { holder, counts } = self.0[node.index()];
        if counts { Some(holder) } else { None }
    }

    /// The node that holds the bytes of `node`, whether or not it counts.
    pub fn holder_of(&self, node: NodeId) -> NodeId {
        self.0[node.index()].holder
    }

    /// How many nodes have been placed.
    pub fn len(&self) -> usize {
        self.0.len()
    }

    /// Places the next node, which is a child of `parent`.
    pub fn push(&mut self, parent: NodeId, place: Option<NodeId>) {
        let holder = place.unwrap_or_else(|| self.holder_of(parent));
        self.0.push(NodePlace { holder, counts: place.is_some() });
    }
}
