//! A profile beside the tally that it was made from.

use super::tree::RowMap;
use super::{Profile, RowId};
use crate::count::plan::Paths;
use crate::count::tally::NodeId;

/// A profile that still knows which nodes of its tally each row was made of.
pub struct NamedTally<'p> {
    pub profile: Profile,
    pub paths: Paths<'p>,
    /// The row of each node, by the node's index.
    pub(super) node_rows: RowMap,
}

impl NamedTally<'_> {
    /// The row that `node` counts in, unless nothing was counted there or it lies in an opaque row.
    pub fn row_of(&self, node: NodeId) -> Option<RowId> {
        self.node_rows.get(node.index())
    }
}
