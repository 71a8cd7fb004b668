//! Where the nodes of one thread's tally count in that of the whole run.

use super::node::NodeId;

/// For each node of one tally, the node of another that it counts at.
#[derive(Debug, Clone)]
pub struct NodeMapping(Vec<MappedNode>);

#[derive(Debug, Clone, Copy)]
struct MappedNode {
    /// Where the node counts. For a dropped node, where its nearest ancestor that counts does.
    mapped_to: NodeId,
    /// False if the node was dropped, as one beneath a refuted guess is.
    counts: bool,
}

impl Default for NodeMapping {
    fn default() -> Self {
        Self(vec![MappedNode { mapped_to: NodeId::ROOT, counts: true }])
    }
}

impl NodeMapping {
    /// The node that `node` counts at. Returns `None` if it was dropped.
    pub fn of(&self, node: NodeId) -> Option<NodeId> {
        let MappedNode { mapped_to, counts } = self.0[node.index()];
        if counts { Some(mapped_to) } else { None }
    }

    /// The node that `node` counts at or, if it was dropped, the node that includes its bytes.
    pub fn nearest_counted(&self, node: NodeId) -> NodeId {
        self.0[node.index()].mapped_to
    }

    /// How many nodes have been mapped.
    pub fn len(&self) -> usize {
        self.0.len()
    }

    /// Adds the next node, a child of `parent`. It counts at `target`, or is dropped if `None`.
    pub fn push(&mut self, parent: NodeId, target: Option<NodeId>) {
        let mapped_to = target.unwrap_or_else(|| self.nearest_counted(parent));
        self.0.push(MappedNode { mapped_to, counts: target.is_some() });
    }
}
