//! The sizes of each node of a tally, in a compact form for when counting is over.

use super::histogram::Histogram;
use super::node::NodeId;
use crate::base::wire;

/// All that was counted at one node.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct NodeSizes {
    pub header_bytes: u64,
    pub payloads: Histogram,
    /// For each occurrence of an entered message, the sum of the headers of its fields.
    pub child_headers: Histogram,
}

impl NodeSizes {
    fn sum(all: &[Self]) -> Self {
        Self {
            header_bytes: all.iter().map(|sizes| sizes.header_bytes).sum(),
            payloads: Histogram::merged(all.iter().map(|sizes| &sizes.payloads)),
            child_headers: Histogram::merged(all.iter().map(|sizes| &sizes.child_headers)),
        }
    }

    fn pack(&self, out: &mut Vec<u8>) {
        wire::put_varint(self.header_bytes, out);
        self.payloads.pack(out);
        self.child_headers.pack(out);
    }

    fn unpack(rest: &mut &[u8]) -> Self {
        Self {
            header_bytes: wire::take_varint(rest).unwrap_or(0),
            payloads: Histogram::unpack(rest),
            child_headers: Histogram::unpack(rest),
        }
    }
}

/// The sizes of every node, as varints. A timeline has up to a million nodes, and the sizes of most
/// take under 20 bytes here.
#[derive(Debug, Clone, Default)]
pub struct SizeTable {
    packed: Vec<u8>,
    /// The offset in `packed` of each node's sizes, or `usize::MAX` for a node that has none.
    starts: Vec<usize>,
    /// How many of the packed bytes have been replaced by later ones.
    stale_bytes: usize,
}

impl SizeTable {
    fn packed_from(&self, id: NodeId) -> Option<&[u8]> {
        self.packed.get(*self.starts.get(id.index())?..)
    }

    pub fn of(&self, id: NodeId) -> NodeSizes {
        self.packed_from(id).map(|mut rest| NodeSizes::unpack(&mut rest)).unwrap_or_default()
    }

    pub fn sum(&self, ids: impl Iterator<Item = NodeId>) -> NodeSizes {
        let mut all = Vec::from_iter(ids.map(|id| self.of(id)));
        if all.len() == 1 { all.remove(0) } else { NodeSizes::sum(&all) }
    }

    pub fn add(&mut self, id: NodeId, sizes: NodeSizes) {
        if sizes == NodeSizes::default() {
            return;
        }
        if self.packed_from(id).is_some() {
            self.set(id, &NodeSizes::sum(&[self.of(id), sizes]));
        } else {
            self.set(id, &sizes);
        }
    }

    pub fn set(&mut self, id: NodeId, sizes: &NodeSizes) {
        if let Some(packed) = self.packed_from(id) {
            // The old entry is decoded only to find its length.
            let mut rest = packed;
            NodeSizes::unpack(&mut rest);
            self.stale_bytes += packed.len() - rest.len();
        }
        if self.starts.len() <= id.index() {
            self.starts.resize(id.index() + 1, usize::MAX);
        }
        self.starts[id.index()] = self.packed.len();
        sizes.pack(&mut self.packed);
        if self.stale_bytes > self.packed.len() / 4 + self.starts.len() {
            self.drop_stale_bytes();
        }
    }

    fn drop_stale_bytes(&mut self) {
        let mut packed = Vec::with_capacity(self.packed.len() - self.stale_bytes);
        for start in &mut self.starts {
            if let Some(mut rest) = self.packed.get(*start..) {
                *start = packed.len();
                NodeSizes::unpack(&mut rest).pack(&mut packed);
            }
        }
        self.packed = packed;
        self.stale_bytes = 0;
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn adding_again_and_again_keeps_every_size_and_little_else() {
        let one = |size| NodeSizes {
            header_bytes: 2,
            payloads: Histogram::new(vec![(size, 1)]),
            ..NodeSizes::default()
        };
        let mut table = SizeTable::default();
        for turn in 0..9000 {
            table.add(NodeId(2 * (turn % 3)), one(u64::from(turn % 30)));
        }
        let payloads = Histogram::new(Vec::from_iter((1..30).step_by(3).map(|size| (size, 300))));
        assert_eq!(table.of(NodeId(2)), NodeSizes { header_bytes: 6000, payloads, ..one(0) });
        assert_eq!(table.of(NodeId(1)), NodeSizes::default());
        assert_eq!(table.of(NodeId(5)), NodeSizes::default());
        assert!(table.packed.len() < 300);
    }
}
