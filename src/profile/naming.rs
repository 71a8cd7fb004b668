//! From a tally of tags to named rows. Nodes that are one field, such as its packed and its
//! unpacked form, become one row.

use std::sync::Arc;

use super::resolve::Resolved;
use super::row::identity;
use super::tree::RowMap;
use super::{Content, GUESSED_MESSAGE, Origin, PathData, PathKind, PathTree, ROOT, RowId, costs};
use crate::base::path::Label;
use crate::base::shared::Shared;
use crate::base::wire;
use crate::count::tally::{Histogram, NodeId, NodeSizes, SizeTable, Step, Tally};

struct Namer<'a> {
    tally: &'a Tally,
    resolved: &'a Resolved,
    sizes: SizeTable,
    /// Every node that counts, but the root, in order of parent.
    by_parent: Vec<NodeId>,
    strings: Shared<str>,
    kinds: Shared<PathKind>,
}

/// The row of each node. A node has none if nothing was counted there, or if it lies beneath an
/// opaque row.
pub struct NodeRows(RowMap);

impl NodeRows {
    pub fn of(&self, node: NodeId) -> Option<RowId> {
        self.0.get(node.index())
    }

    fn set(&mut self, nodes: &[NodeId], row: RowId) {
        nodes.iter().for_each(|node| self.0.set(node.index(), Some(row)));
    }
}

/// The sizes move to the rows, so the tally can count no more.
pub fn name(tally: &mut Tally, resolved: &Resolved) -> (PathTree<PathData>, NodeRows) {
    let sizes = tally.take_sizes();
    let mut namer = Namer::new(tally, sizes, resolved);
    let (root, merged_parts) = namer.root();
    let mut rows = PathTree::new(root);
    rows.reserve(namer.by_parent.len());
    let mut row_of = NodeRows(RowMap::new(tally.node_count()));
    let at_root = [&[NodeId::ROOT][..], &merged_parts].concat();
    row_of.set(&at_root, ROOT);
    let mut pending = vec![(ROOT, at_root)];
    while let Some((parent, nodes)) = pending.pop() {
        for NamedNodes { label, data, nodes } in
            namer.children_of(&nodes, &rows[parent], merged_parts.is_empty())
        {
            let is_entered = data.content != Content::Opaque;
            let row = rows.push(parent, label, data);
            row_of.set(&nodes, row);
            pending.extend(is_entered.then_some((row, nodes)));
        }
    }
    drop(namer);
    sum_root_messages(&mut rows);
    if tally.findings.cost.is_some() {
        costs::apportion(&mut rows, tally, &row_of);
    }

    let new_ids = rows.arrange_by_size();
    for node in tally.ids() {
        row_of.0.set(node.index(), row_of.of(node).and_then(|row| new_ids.get(row)));
    }
    (rows, row_of)
}

/// Root messages have no headers, and their framing lies beneath them. So their rows are the sums
/// of their children.
fn sum_root_messages(rows: &mut PathTree<PathData>) {
    for row in rows.iter_mut().filter(|row| row.is_root_message()) {
        row.bytes = 0;
    }
    for id in rows.ids().rev() {
        let parent = rows[id].parent;
        if rows[parent].is_root_message() {
            rows[parent].data.bytes += rows[id].bytes;
        }
    }
}

/// The nodes that become one row.
struct NamedNodes {
    label: Label,
    data: PathData,
    nodes: Vec<NodeId>,
}

impl NamedNodes {
    fn identity(&self) -> (&Label, &str, Content) {
        identity(&self.label, &self.data)
    }

    fn absorb(&mut self, same: &Self) {
        let data = &mut self.data;
        data.count += same.data.count;
        data.bytes += same.data.bytes;
        data.payloads = Histogram::merged([&data.payloads, &same.data.payloads]);
        data.child_headers = Histogram::merged([&data.child_headers, &same.data.child_headers]);
        self.nodes.extend(&same.nodes);
    }
}

impl<'a> Namer<'a> {
    fn new(tally: &'a Tally, sizes: SizeTable, resolved: &'a Resolved) -> Self {
        let mut by_parent =
            Vec::from_iter(tally.ids_from(1).filter(|id| resolved.readings[id.index()].is_some()));
        by_parent.sort_by_key(|&id| tally[id].parent);
        let mut namer = Self {
            tally,
            resolved,
            sizes,
            by_parent,
            strings: Shared::new(),
            kinds: Shared::new(),
        };
        namer.sum_splits();
        namer
    }

    /// The root row, and the parts that it stands for. There are none if the parts have rows.
    fn root(&mut self) -> (PathData, Vec<NodeId>) {
        // An empty input that has no type takes that of the others.
        let (empty, filled): (Vec<_>, Vec<_>) = self
            .tally
            .parts()
            .partition(|&(id, part)| part.type_name.is_none() && self.children(id).is_empty());
        let have_rows = filled.len() > 1 || self.tally.parts().any(|(_, part)| part.file.is_some());
        let parts = Vec::from_iter(filled.into_iter().chain(empty).map(|(id, _)| id));
        let mut root = self.named(NodeId::ROOT, None).data;
        let NodeSizes { payloads, child_headers, .. } = self.sizes.sum(parts.iter().copied());
        root.payloads = payloads;
        root.count = root.payloads.count();
        let Some(&first) = parts.first().filter(|_| !have_rows) else {
            root.type_name = "".into();
            root.content = Content::Values;
            return (root, Vec::new());
        };

        let kind = self.named(first, None).data.kind;
        (PathData { kind, child_headers, ..root }, parts)
    }

    /// The rows beneath the `parent` row, which was made of `nodes`.
    fn children_of(
        &mut self,
        nodes: &[NodeId],
        parent: &PathData,
        parts_have_rows: bool,
    ) -> Vec<NamedNodes> {
        let mut children =
            Vec::from_iter(nodes.iter().flat_map(|&node| self.children(node)).copied());
        children.retain(|&id| match self.tally[id].step {
            Step::Part(_) => parts_have_rows,
            _ => self.sizes.of(id).payloads.count() > 0,
        });
        let mut named = Vec::from_iter(children.into_iter().map(|id| self.named(id, Some(parent))));
        named.sort_unstable_by(|one, other| one.identity().cmp(&other.identity()));
        named.dedup_by(|later, kept| {
            let is_same = later.identity() == kept.identity();
            if is_same {
                kept.absorb(later);
            }
            is_same
        });
        named
    }

    fn children(&self, parent: NodeId) -> &[NodeId] {
        let first = self.by_parent.partition_point(|&id| self.tally[id].parent < parent);
        let rest = &self.by_parent[first..];
        &rest[..rest.iter().take_while(|&&id| self.tally[id].parent == parent).count()]
    }

    /// The walk counts a split message at its value alone.
    fn sum_splits(&mut self) {
        for id in self.tally.ids().rev() {
            if self.resolved.readings[id.index()]
                .is_some_and(|reading| reading.content == Content::Values)
            {
                let is_value = |&id: &NodeId| matches!(self.tally[id].step, Step::Value(_));
                let sum = self.sizes.sum(self.children(id).iter().copied().filter(is_value));
                self.sizes.add(id, sum);
            }
        }
    }

    fn named(&mut self, id: NodeId, parent: Option<&PathData>) -> NamedNodes {
        let NodeSizes { header_bytes, payloads, child_headers } = self.sizes.of(id);
        let content =
            self.resolved.readings[id.index()].map_or(Content::Opaque, |reading| reading.content);
        let (label, type_name, origin) = self.describe(id, parent, content);
        let data = PathData {
            kind: self.kinds.of(PathKind { type_name, origin, content, key: None }),
            count: payloads.count(),
            bytes: header_bytes + payloads.total(),
            compressed_bytes: 0,
            payloads,
            child_headers: if content == Content::Fields {
                child_headers
            } else {
                Histogram::default()
            },
        };
        NamedNodes { label, data, nodes: vec![id] }
    }

    fn describe(
        &mut self,
        id: NodeId,
        parent: Option<&PathData>,
        content: Content,
    ) -> (Label, Arc<str>, Origin) {
        let Resolved { definitions, readings } = self.resolved;
        let message_of = |id: NodeId| readings[id.index()].and_then(|reading| reading.message);
        let message_name = message_of(id).map(|message| definitions[message].full_name.clone());
        let root_type = || message_name.clone().unwrap_or_else(|| GUESSED_MESSAGE.into());
        let Some(parent) = parent else {
            return (Label::Field("".into()), root_type(), Origin::Root);
        };
        let node = &self.tally[id];
        let tag = match self.tally.named_step(id) {
            Step::Field(tag) => tag,
            Step::Part(part) => return (Label::Value(part.label()), root_type(), Origin::Root),
            Step::Value(value) => {
                return (Label::Value(value), parent.type_name.clone(), parent.origin.clone());
            }
            Step::Extra(extra) => {
                let name = Label::Field(self.strings.of(extra.name()));
                return (name, self.strings.of("bytes"), Origin::Extra);
            }
        };
        if let Some(field) = definitions.field_for(message_of(node.parent), tag) {
            let type_name = message_name
                .unwrap_or_else(|| self.strings.of(&*definitions.type_name(&field.kind)));
            return (Label::Field(field.name.clone()), type_name, Origin::Known(field.clone()));
        }
        let type_name = match tag.wire_type() {
            wire::VARINT => "varint",
            wire::FIXED32 => "fixed32",
            wire::FIXED64 => "fixed64",
            wire::START_GROUP => "group",
            _ if content != Content::Opaque => GUESSED_MESSAGE,
            _ => "bytes",
        };
        (Label::Field(tag.number().to_string().into()), self.strings.of(type_name), Origin::Unknown)
    }
}
