//! Where the nodes of one thread's tally count in that of the whole run.

use super::node::NodeId;

/// For each node of one tally, the node of another that it counts at.
#[derive(Debug, Clone)]
pub struct Placement(Vec<NodePlace>);

#[derive(Debug, Clone, Copy)]
struct NodePlace {
    /// Where the node counts. For a dropped node, where its nearest ancestor that counts does.
    holder: NodeId,
    /// False if the node was dropped, as one beneath a refuted guess is.
    counts: bool,
}

impl Default for Placement {
    fn default() -> Self {
        Self(vec![NodePlace { holder: NodeId::ROOT, counts: true }])
    }
}

impl Placement {
    /// The node that `node` counts at. Returns `None` if it was dropped.
    pub fn of(&self, node: NodeId) -> Option<NodeId> {
        let NodePlace { holder, counts } = self.0[node.index()];
        if counts { Some(holder) } else { None }
    }

    /// The node that `node` counts at or, if it was dropped, the node that includes its bytes.
    pub fn nearest_counted(&self, node: NodeId) -> NodeId {
        self.0[node.index()].holder
    }

    /// How many nodes have been placed.
    pub fn len(&self) -> usize {
        self.0.len()
    }

    /// Adds the next node, a child of `parent`. It counts at `target`, or is dropped if `None`.
    pub fn push(&mut self, parent: NodeId, target: Option<NodeId>) {
        let holder = target.unwrap_or_else(|| self.nearest_counted(parent));
        self.0.push(NodePlace { holder, counts: target.is_some() });
    }
}
