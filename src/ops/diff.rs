//! What grew and what shrank.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use super::snapshot::{Sizes, Snapshot};
use super::view::{self, Selection, Tree};
use crate::base::path::{self, Label};
use crate::count::cost::CostBasis;

/// Every path of either side. As a [`Tree`], a node's children are those with a change in or
/// beneath them, so a parent stays visible when its children's changes cancel.
pub struct Diff {
    pub root_type: Option<String>,
    /// How both sides were compressed, if they were alike. Changes then rank by compressed bytes.
    pub cost: Option<CostBasis>,
    pub input_bytes: (u64, u64),
    pub per: Option<Per>,
    /// Whether some files have another type than others.
    pub is_mixed: bool,
    /// The files that changed, came or went, largest change first, if there are several.
    pub files: Option<Vec<FileChange>>,
    pub nodes: Vec<Change>,
}

/// What each side is divided by.
#[derive(Clone)]
pub struct Per {
    pub pattern: String,
    /// The old and the new count, both above 0.
    pub units: (u64, u64),
}

/// The size is `None` on a side that lacks the file.
pub struct FileChange {
    pub name: String,
    pub old_bytes: Option<u64>,
    pub new_bytes: Option<u64>,
}

impl FileChange {
    pub fn bytes(&self) -> (u64, u64) {
        (self.old_bytes.unwrap_or(0), self.new_bytes.unwrap_or(0))
    }

    /// `None` unless both sides list their files, and one has several.
    fn between(old: &Snapshot, new: &Snapshot) -> Option<Vec<Self>> {
        let counts = [old, new].map(|side| side.files.len());
        let mut sizes = BTreeMap::<_, [Option<u64>; 2]>::new();
        for (index, side) in [old, new].into_iter().enumerate() {
            for file in &side.files {
                let size = sizes.entry(&file.name).or_default()[index].get_or_insert(0);
                *size = size.saturating_add(file.total_bytes);
            }
        }
        let changed = sizes.into_iter().filter(|(_, [old, new])| old != new);
        let mut files = Vec::from_iter(changed.map(|(name, [old_bytes, new_bytes])| Self {
            name: name.clone(),
            old_bytes,
            new_bytes,
        }));
        files.sort_by_key(|file| Reverse(file.bytes().0.abs_diff(file.bytes().1)));
        (!counts.contains(&0) && counts != [1, 1]).then_some(files)
    }
}

/// With [`Per`], sizes are compared in this many parts of a byte.
pub const PARTS_OF_A_UNIT: u64 = 1_000_000;

/// The old and the new size as they are compared.
pub fn compared(sizes: [Sizes; 2], is_compressed: bool, per: Option<&Per>) -> (u64, u64) {
    let [old, new] = sizes.map(|side| side.measured(is_compressed));
    let each = |bytes: u64, units: u64| {
        (u128::from(bytes) * u128::from(PARTS_OF_A_UNIT) / u128::from(units))
            .try_into()
            .unwrap_or(u64::MAX)
    };
    per.map_or((old, new), |per| (each(old, per.units.0), each(new, per.units.1)))
}

pub struct Change {
    pub parent: usize,
    pub label: Label,
    pub old: Sizes,
    pub new: Sizes,
    /// The largest change in bytes here or beneath, if anything changed at all.
    interest: Option<u64>,
    children: Vec<usize>,
}

impl Change {
    pub fn delta(&self) -> i128 {
        i128::from(self.new.bytes) - i128::from(self.old.bytes)
    }

    fn magnitude(&self, is_compressed: bool, per: Option<&Per>) -> u64 {
        let (old, new) = compared([self.old, self.new], is_compressed, per);
        old.abs_diff(new)
    }

    fn has_changed(&self, is_compressed: bool, per: Option<&Per>) -> bool {
        per.is_none() && self.old.count != self.new.count
            || self.magnitude(false, per) > 0
            || self.magnitude(is_compressed, per) > 0
    }
}

impl Diff {
    pub fn new(old: &Snapshot, new: &Snapshot, per: Option<Per>) -> Self {
        let cost = new.cost.filter(|_| old.cost == new.cost);
        let is_compressed = cost.is_some();
        let change = |parent, label: &Label| Change {
            parent,
            label: label.clone(),
            old: Sizes::default(),
            new: Sizes::default(),
            interest: None,
            children: Vec::new(),
        };
        let mut nodes: Vec<_> = old
            .nodes
            .iter()
            .map(|node| Change { old: node.sizes, ..change(node.parent, &node.label) })
            .collect();
        let mut id_of = vec![0];
        nodes[0].new = new.nodes[0].sizes;
        for node in &new.nodes[1..] {
            let parent = id_of[node.parent];
            let id = old.find(parent, &node.label).unwrap_or_else(|| {
                nodes.push(change(parent, &node.label));
                nodes.len() - 1
            });
            nodes[id].new = node.sizes;
            id_of.push(id);
        }
        for id in (0..nodes.len()).rev() {
            let mut children = std::mem::take(&mut nodes[id].children);
            let rank = |node: &Change| {
                Reverse((node.magnitude(is_compressed, per.as_ref()), node.interest))
            };
            children.sort_by_key(|&child| (rank(&nodes[child]), &nodes[child].label));
            let own = nodes[id]
                .has_changed(is_compressed, per.as_ref())
                .then(|| nodes[id].magnitude(is_compressed, per.as_ref()));
            let interest = children.iter().map(|&child| nodes[child].interest).fold(own, Ord::max);
            (nodes[id].interest, nodes[id].children) = (interest, children);
            if id > 0 && interest.is_some() {
                let parent = nodes[id].parent;
                nodes[parent].children.push(id);
            }
        }
        let input_bytes = (old.input_bytes, new.input_bytes);
        let root_type = new.root_type.clone().filter(|_| old.root_type == new.root_type);
        let is_mixed =
            root_type.is_none() && old.files.iter().chain(&new.files).any(|it| it.root.is_some());
        Self {
            root_type,
            cost,
            input_bytes,
            per,
            is_mixed,
            files: FileChange::between(old, new),
            nodes,
        }
    }

    pub fn total(&self) -> &Change {
        &self.nodes[0]
    }

    /// The old and the new size of `nodes` together.
    pub fn sizes_of(&self, nodes: &[usize]) -> (Sizes, Sizes) {
        let (mut old, mut new) = <(Sizes, Sizes)>::default();
        for &node in nodes {
            old.add(self.nodes[node].old);
            new.add(self.nodes[node].new);
        }
        (old, new)
    }

    /// The changed paths, largest change first and equal ones by path, and whether any is cut.
    /// Each path is made as it is taken, since deep ones are long.
    pub fn ranked<'d>(
        &'d self,
        selection: &Selection,
    ) -> (impl Iterator<Item = (String, &'d Change)> + use<'d>, bool) {
        let relations = view::relations(self, selection.focus.as_ref());
        let is_compressed = self.cost.is_some();
        let changed =
            (1..self.nodes.len()).filter(|&id| self.nodes[id].has_changed(is_compressed, None));
        let mut ranked: Vec<_> = changed.clone().filter(|&id| relations[id].is_covered()).collect();
        let path_ranks = path::ranks(self.nodes.iter().map(|node| (node.parent, &node.label)));
        ranked.sort_by_key(|&id| {
            (Reverse(self.nodes[id].magnitude(is_compressed, self.per.as_ref())), path_ranks[id])
        });
        ranked.truncate(selection.stored_rows());
        let is_partial = ranked.len() < changed.count();
        (ranked.into_iter().map(|id| (view::path_of(self, id), &self.nodes[id])), is_partial)
    }
}

impl Tree for Diff {
    fn node_count(&self) -> usize {
        self.nodes.len()
    }

    fn parent(&self, node: usize) -> usize {
        self.nodes[node].parent
    }

    fn label(&self, node: usize) -> &Label {
        &self.nodes[node].label
    }

    fn children(&self, node: usize) -> impl Iterator<Item = usize> {
        self.nodes[node].children.iter().copied()
    }

    fn weight(&self, node: usize) -> u64 {
        self.nodes[node].interest.unwrap_or(0)
    }
}
