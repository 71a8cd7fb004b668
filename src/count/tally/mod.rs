//! What has been counted, as a value: a tree of paths by raw tag, with the sizes met at each.
//!
//! A tally knows no schema and no option, and borrows nothing. Tallies merge exactly, which is how
//! the counts of threads come together. Guesses are kept as votes, since two inputs together can
//! decide one differently from either alone.
//!
//! A size is first counted in `cells`, which are quick to add to. What a merge brings is kept in
//! `packed`, which is small. `sizes` adds the two up.

mod cells;
mod findings;
mod histogram;
mod node;
mod node_mapping;
mod size_table;

use ahash::RandomState;
use hashbrown::HashTable;

pub(crate) use self::cells::{CellRun, Cells};
use self::cells::{HistogramKey, SizeCount};
pub(crate) use self::findings::{
    DamageCause, DamageSite, ExternalData, Findings, InputPosition, MergedProfile, OpenMessage,
    OverflowValue, Truncation, Unreadable,
};
pub(crate) use self::histogram::{Histogram, SizeStatistics};
pub(crate) use self::node::{Extra, NodeId, Part, Step, TallyNode, Votes};
pub(crate) use self::node_mapping::NodeMapping;
pub(crate) use self::size_table::{NodeSizes, SizeTable};
use crate::base::wire::Tag;

/// A node's counters, until its sizes are moved to a `SizeTable`.
#[derive(Debug, Clone, Copy, Default)]
pub struct NodeCells {
    /// The bytes of headers beyond their shortest tag: length prefixes, and any padding of a tag.
    extra_header_bytes: u64,
    pub payloads: CellRun,
    /// For each occurrence of an entered message, the sum of the headers of its fields.
    pub child_headers: CellRun,
}

#[derive(Debug, Clone)]
pub struct Tally {
    nodes: Vec<TallyNode>,
    /// Every node but the root, by its parent and step.
    children: HashTable<NodeId>,
    hasher: RandomState,
    pub cells: Cells,
    node_cells: Vec<NodeCells>,
    /// The sizes that are not in `cells`, such as those merged in from other tallies.
    packed: SizeTable,
    /// Each node's cost after compression, by its index. Nodes past the end have cost 0.
    costs: Vec<u64>,
    pub findings: Findings,
}

impl Default for Tally {
    fn default() -> Self {
        let root = TallyNode {
            parent: NodeId::ROOT,
            step: Step::Field(Tag(0)),
            tag: Tag(0),
            votes: Votes::default(),
        };
        Self {
            nodes: vec![root],
            children: HashTable::new(),
            hasher: RandomState::new(),
            cells: Cells::default(),
            node_cells: vec![NodeCells::default()],
            packed: SizeTable::default(),
            costs: Vec::new(),
            findings: Findings::default(),
        }
    }
}

impl std::ops::Index<NodeId> for Tally {
    type Output = TallyNode;

    fn index(&self, id: NodeId) -> &TallyNode {
        &self.nodes[id.index()]
    }
}

#[inline]
fn hash(hasher: &RandomState, parent: NodeId, step: &Step) -> u64 {
    match step {
        Step::Field(tag) => hasher.hash_one(u64::from(parent.0) << 32 | u64::from(tag.0)),
        _ => hasher.hash_one((parent, step)),
    }
}

fn payloads_key(id: NodeId) -> HistogramKey {
    2 * id.0
}

fn child_headers_key(id: NodeId) -> HistogramKey {
    2 * id.0 + 1
}

/// Takes the counts that have this `key` from the start of `counts`.
fn take_histogram(counts: &mut &[SizeCount], key: HistogramKey) -> Histogram {
    let length = counts.iter().take_while(|count| count.key == key).count();
    let taken = counts.split_off(..length).unwrap_or_default();
    Histogram::new(taken.iter().map(|count| (count.size, count.times)).collect())
}

impl Tally {
    pub fn node_count(&self) -> usize {
        self.nodes.len()
    }

    pub fn ids(&self) -> impl DoubleEndedIterator<Item = NodeId> + use<> {
        self.ids_from(0)
    }

    /// The nodes that came after the first `count`.
    pub fn ids_from(
        &self,
        count: usize,
    ) -> impl DoubleEndedIterator<Item = NodeId> + Clone + use<> {
        (count as u32..self.nodes.len() as u32).map(NodeId)
    }

    /// `node`, its parent and so on, without the root.
    pub fn upwards(&self, node: NodeId) -> impl Iterator<Item = NodeId> {
        std::iter::successors(Some(node), |&node| Some(self[node].parent))
            .take_while(|&node| node != NodeId::ROOT)
    }

    /// The steps down from `ancestor` to `node`.
    pub fn steps(&self, ancestor: NodeId, node: NodeId) -> Vec<Step> {
        let between = self.upwards(node).take_while(|&node| node != ancestor);
        let mut steps: Vec<_> = between.map(|node| self[node].step.clone()).collect();
        steps.reverse();
        steps
    }

    #[inline]
    pub fn find(&self, parent: NodeId, step: &Step) -> Option<NodeId> {
        let is_wanted = |&id: &NodeId| {
            self[id].parent == parent
                && match (&self[id].step, step) {
                    // The derived `==` is too large to inline, so the common case has its own arm.
                    (Step::Field(own), Step::Field(sought)) => own == sought,
                    (own, sought) => own == sought,
                }
        };
        self.children.find(hash(&self.hasher, parent, step), is_wanted).copied()
    }

    /// The step to `node`. A value that was counted by an id, such as a thread's, has its name
    /// instead, so two siblings may have equal steps.
    pub fn named_step(&self, node: NodeId) -> Step {
        match self.findings.id_names.get(&node) {
            Some(name) => Step::Value(name.clone()),
            None => self[node].step.clone(),
        }
    }

    /// The parts, each with its node.
    pub fn parts(&self) -> impl Iterator<Item = (NodeId, &Part)> {
        self.ids().filter_map(|id| {
            if let Step::Part(part) = &self[id].step { Some((id, &**part)) } else { None }
        })
    }

    pub fn find_or_add(&mut self, parent: NodeId, step: &Step) -> NodeId {
        self.find(parent, step).unwrap_or_else(|| self.add(parent, step.clone()))
    }

    /// Adds a child that [`Self::find`] does not know.
    pub fn add(&mut self, parent: NodeId, step: Step) -> NodeId {
        let tag = match step {
            Step::Field(tag) => tag,
            Step::Value(_) => self[parent].tag,
            Step::Extra(_) | Step::Part(_) => Tag(0),
        };
        self.node_cells.push(NodeCells::default());
        let Self { nodes, children, hasher, .. } = self;
        let id = NodeId(nodes.len() as u32);
        nodes.push(TallyNode { parent, step, tag, votes: Votes::default() });
        let hash = |id: &NodeId| hash(hasher, nodes[id.index()].parent, &nodes[id.index()].step);
        children.insert_unique(hash(&id), id, hash);
        id
    }

    #[inline]
    pub fn cells_of(&self, id: NodeId) -> &NodeCells {
        &self.node_cells[id.index()]
    }

    /// Counts `times` occurrences of one size.
    #[inline]
    pub fn count(&mut self, id: NodeId, header: u64, payload: u64, times: u64) {
        let node = &mut self.node_cells[id.index()];
        node.extra_header_bytes += (header - self.nodes[id.index()].tag_bytes()) * times;
        self.cells.add(payloads_key(id), &mut node.payloads, payload, times);
    }

    /// Counts the length prefixes of occurrences whose payloads went straight into the cells.
    pub fn count_prefixes(&mut self, id: NodeId, bytes: u64) {
        self.node_cells[id.index()].extra_header_bytes += bytes;
    }

    /// Whether any header at the node itself was longer than its shortest tag, as one with a length
    /// prefix is.
    pub fn has_prefixes(&self, id: NodeId) -> bool {
        self.node_cells[id.index()].extra_header_bytes > 0
    }

    /// Counts `times` occurrences of a message whose fields have `bytes` of headers.
    #[inline]
    pub fn count_child_headers(&mut self, id: NodeId, bytes: u64, times: u64) {
        let run = &mut self.node_cells[id.index()].child_headers;
        self.cells.add(child_headers_key(id), run, bytes, times);
    }

    /// Adds to the compressed size of the node's own bytes, in `1 / FRACTIONS_PER_BYTE` of a byte.
    pub fn charge(&mut self, id: NodeId, cost: u64) {
        if cost == 0 {
            return;
        }
        if self.costs.len() <= id.index() {
            self.costs.resize(id.index() + 1, 0);
        }
        self.costs[id.index()] = self.costs[id.index()].saturating_add(cost);
    }

    /// The compressed size of the node's own bytes, in the same fractions.
    pub fn charged_to(&self, id: NodeId) -> u64 {
        self.costs.get(id.index()).copied().unwrap_or(0)
    }

    pub fn vote(&mut self, id: NodeId, new: Votes) {
        let votes = &mut self.nodes[id.index()].votes;
        votes.has_parsed |= new.has_parsed;
        votes.is_binary |= new.is_binary;
        votes.is_refuted |= new.is_refuted;
    }

    /// Adds what `other` has counted. `mapping` maps its first nodes to nodes of this tally. Any
    /// further nodes go to the same paths here, which are added if need be.
    pub fn merge(&mut self, mut other: Self, mut mapping: NodeMapping) {
        for node in &other.nodes[mapping.len()..] {
            let target = mapping.of(node.parent).map(|parent| self.find_or_add(parent, &node.step));
            mapping.push(node.parent, target);
        }
        let sizes = other.take_sizes();
        // Thousands of values may go to one `(other)`. Nodes are grouped by their target, so that
        // its sizes are repacked only once.
        let mut moves =
            Vec::from_iter(other.ids().filter_map(|source| Some((mapping.of(source)?, source))));
        moves.sort_unstable();
        for same_target in moves.chunk_by(|one, next| one.0 == next.0) {
            let (id, _) = same_target[0];
            for &(_, source) in same_target {
                self.charge(id, other.charged_to(source));
                self.vote(id, other[source].votes);
            }
            self.packed.add(id, sizes.sum(same_target.iter().map(|&(_, source)| source)));
        }
        self.findings.merge(other.findings);
    }

    /// All that has been counted so far.
    pub fn sizes(&self) -> SizeTable {
        self.with_sizes_in_cells(self.packed.clone())
    }

    /// Takes all that has been counted. The tally can then count no more.
    pub fn take_sizes(&mut self) -> SizeTable {
        let packed = std::mem::take(&mut self.packed);
        let sizes = self.with_sizes_in_cells(packed);
        self.cells = Cells::default();
        self.node_cells = Vec::new();
        sizes
    }

    fn with_sizes_in_cells(&self, mut table: SizeTable) -> SizeTable {
        let mut entries = self.cells.counts();
        entries.sort_by_key(|count| count.key);
        let mut rest = &entries[..];

        for (id, cells) in self.ids().zip(&self.node_cells) {
            let payloads = take_histogram(&mut rest, payloads_key(id));
            let child_headers = take_histogram(&mut rest, child_headers_key(id));
            let header_bytes = payloads.count() * self[id].tag_bytes() + cells.extra_header_bytes;
            table.add(id, NodeSizes { header_bytes, payloads, child_headers });
        }
        table
    }
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeMap;

    use fastrand::Rng;

    use super::*;
    use crate::base::wire;

    /// Counts the occurrence that `seed` stands for.
    fn count_input(tally: &mut Tally, seed: u64) {
        let rng = &mut Rng::with_seed(seed);
        let mut node = NodeId::ROOT;
        for level in 0..rng.usize(1..4) {
            let step = if rng.bool() && level > 0 {
                Step::Value(rng.u8(..3).to_string().into())
            } else {
                Step::Field(Tag::new(rng.u32(1..4), wire::LENGTH))
            };
            node = tally.find(node, &step).unwrap_or_else(|| tally.add(node, step));
        }
        tally.count(node, rng.u64(2..5), rng.u64(..9000) >> rng.u32(..12), 1);
        tally.count_child_headers(node, rng.u64(..20), 1);
        tally.vote(
            node,
            Votes { has_parsed: true, is_binary: rng.u8(..9) == 0, is_refuted: rng.u8(..99) == 0 },
        );
        tally.findings.damage_count += rng.u64(..2);
    }

    fn contents(tally: &Tally) -> impl PartialEq + std::fmt::Debug + use<> {
        let path = |node| format!("{:?}", tally.steps(NodeId::ROOT, node));
        let sizes = tally.sizes();
        let nodes = tally.ids().map(|id| (path(id), (tally[id].votes, sizes.of(id))));
        (BTreeMap::from_iter(nodes), tally.findings.damage_count)
    }

    #[test]
    fn the_merged_tallies_of_any_parts_equal_that_of_the_whole() {
        let tally_of = |seeds: &[u64]| {
            let mut tally = Tally::default();
            for &seed in seeds {
                count_input(&mut tally, seed);
            }
            tally
        };
        let seeds: Vec<_> = (0..2000).collect();
        for part_length in [1, 70, 1500] {
            let mut merged = Tally::default();
            for part in seeds.chunks(part_length) {
                merged.merge(tally_of(part), NodeMapping::default());
            }
            assert_eq!(contents(&merged), contents(&tally_of(&seeds)));
        }
    }
}
