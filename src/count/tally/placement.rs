//! Where the nodes of one thread's tally count in that of the whole run.

use super::node::NodeId;

/// For each node of one tally, the node of another that it counts at.
#[derive(Debug, Clone)]
pub struct Placement(Vec<NodePlace>);

#[derive(Debug, Clone, Copy)]
enum NodePlace {
    At(NodeId),
    /// The node counts nowhere. This is the place of the nearest node above it that does.
    DroppedBeneath(NodeId),
}

impl Default for Placement {
    fn default() -> Self {
        Self(vec![NodePlace::At(NodeId::ROOT)])
    }
}

impl Placement {
    /// The node that `node` counts at, if it counts.
    pub fn of(&self, node: NodeId) -> Option<NodeId> {
        match self.0[node.index()] {
            NodePlace::At(place) => Some(place),
            NodePlace::DroppedBeneath(_) => None,
        }
    }

    /// The node that holds the bytes of `node`, whether or not it counts.
    pub fn holder_of(&self, node: NodeId) -> NodeId {
        match self.0[node.index()] {
            NodePlace::At(holder) | NodePlace::DroppedBeneath(holder) => holder,
        }
    }

    /// How many nodes have been placed.
    pub fn len(&self) -> usize {
        self.0.len()
    }

    /// Places the next node, which is a child of `parent`.
    pub fn push(&mut self, parent: NodeId, place: Option<NodeId>) {
        self.0.push(match place {
            Some(place) => NodePlace::At(place),
            None => NodePlace::DroppedBeneath(self.holder_of(parent)),
        });
    }
}
