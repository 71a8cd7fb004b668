//! From a tally of tags to named rows. Nodes that are one field, such as its packed and its
//! unpacked form, become one row.

use std::sync::Arc;

use ahash::AHashMap;

use super::resolve::Resolved;
use super::row::identity;
use super::siblings::Siblings;
use super::tree::RowMap;
use super::{
    Content, GUESSED_MESSAGE, Origin, PathData, PathKind, PathTree, ROOT, TypeKind, costs,
};
use crate::base::interner::Interner;
use crate::base::path::Label;
use crate::base::wire::{self, Tag};
use crate::count::tally::{Histogram, NodeId, NodeSizes, SizeTable, Step, Tally};
use crate::schema::{Definitions, Kind, MessageId, Scalar};

/// The most entries in the cache `Namer::fields`. An input with more distinct fields than this
/// rarely repeats them, so a larger cache would not help.
const MAX_SHARED_FIELDS: usize = 20_000;

struct Namer<'a> {
    tally: &'a Tally,
    resolved: &'a Resolved,
    sizes: SizeTable,
    /// The children of each node, except those that lie beneath an opaque node.
    siblings: Siblings<NodeId>,
    kinds: Interner<PathKind>,
    /// A cache of each field's label and kind, which all its rows share.
    fields: AHashMap<FieldUse, (Label, Arc<PathKind>)>,
}

/// All that decides the label and the kind of a field's row.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct FieldUse {
    /// The type of the message that the field lies in.
    owner: Option<MessageId>,
    tag: Tag,
    /// The type of the message that the field holds.
    payload: Option<MessageId>,
    content: Content,
}

/// Returns the rows, and the row of each node by its index. A node has none if nothing was counted
/// there, or if it lies beneath an opaque row. The sizes move to the rows, so the tally can count
/// no more.
pub fn name(tally: &mut Tally, resolved: &Resolved) -> (PathTree<PathData>, RowMap) {
    let sizes = tally.take_sizes();
    let mut namer = Namer::new(tally, sizes, resolved);
    let (root, merged_parts) = namer.root();
    let mut rows = PathTree::new(root);
    rows.reserve(namer.siblings.len());
    let mut node_rows = RowMap::new(tally.node_count());
    let at_root = [&[NodeId::ROOT][..], &merged_parts].concat();
    for node in &at_root {
        node_rows.set(node.index(), Some(ROOT));
    }
    // These are the rows whose children are still to be made, each with its nodes.
    let mut pending = vec![(ROOT, at_root)];
    while let Some((parent, nodes)) = pending.pop() {
        let is_file_of_several_types =
            parent != ROOT && rows[parent].type_kind == TypeKind::Several;
        let mut children = if is_file_of_several_types {
            namer.types_of_file(&nodes, &rows[parent])
        } else {
            namer.children_of(&nodes, &rows[parent], merged_parts.is_empty())
        };
        if parent == ROOT {
            join_types_of_files(&mut children);
        }
        for NamedNodes { label, data, nodes } in children {
            let is_entered = data.content != Content::Opaque;
            let row = rows.push(parent, label, data);
            for node in &nodes {
                node_rows.set(node.index(), Some(row));
            }
            if is_entered {
                pending.push((row, nodes));
            }
        }
    }
    drop(namer);
    sum_root_messages(&mut rows);
    if tally.findings.cost.is_some() {
        costs::apportion(&mut rows, tally, &node_rows);
    }

    let new_ids = rows.arrange_by_size();
    for node in tally.ids() {
        let new_id = node_rows.get(node.index()).and_then(|row| new_ids.get(row));
        node_rows.set(node.index(), new_id);
    }
    (rows, node_rows)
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

/// Merges the rows of a file that holds several types into one row, which has no type. `top_level`
/// must be sorted by label, so that the rows of one file are adjacent.
fn join_types_of_files(top_level: &mut Vec<NamedNodes>) {
    top_level.dedup_by(|later, kept| {
        let is_same_file = later.label == kept.label
            && later.data.is_root_message()
            && kept.data.is_root_message();
        if is_same_file {
            kept.add(later);
            kept.data.child_headers = Histogram::default();
            kept.data.kind = PathKind::of_several_roots().into();
        }
        is_same_file
    });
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

    fn add(&mut self, same: &Self) {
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
        let members = tally.ids_from(1).filter(|id| resolved.contents[id.index()].is_some());
        let siblings =
            Siblings::new(tally.node_count(), members.map(|id| (id, tally[id].parent.index())));
        let mut namer = Self {
            tally,
            resolved,
            sizes,
            siblings,
            kinds: Interner::new(),
            fields: AHashMap::new(),
        };
        namer.sum_splits();
        namer
    }

    /// Returns the root row, and the parts that are merged into it so that their fields become the
    /// top level. None is merged if there are several types or a split by file: each part then gets
    /// a row.
    fn root(&self) -> (PathData, Vec<NodeId>) {
        // Empty parts with no type go last, so that `parts[0]` gives the root its type.
        let (empty, filled): (Vec<_>, Vec<_>) = self
            .tally
            .parts()
            .partition(|&(id, part)| part.type_name.is_none() && self.children(id).is_empty());
        let parts_have_rows =
            filled.len() > 1 || self.tally.parts().any(|(_, part)| part.file.is_some());
        let parts = Vec::from_iter(filled.into_iter().chain(empty).map(|(id, _)| id));
        let NodeSizes { payloads, child_headers, .. } = self.sizes.sum(parts.iter().copied());
        let mut root = PathData::empty(PathKind::of_several_roots());
        root.count = payloads.count();
        root.payloads = payloads;
        if parts_have_rows || parts.is_empty() {
            return (root, Vec::new());
        }
        (PathData { kind: self.kind_of_part(parts[0]).into(), child_headers, ..root }, parts)
    }

    /// The rows beneath the `parent` row, which was made of `nodes`. Children that have the same
    /// label, type and content become one row. Parts are left out unless `parts_have_rows`, and
    /// otherwise get a row even if nothing was counted in them.
    fn children_of(
        &mut self,
        nodes: &[NodeId],
        parent: &PathData,
        parts_have_rows: bool,
    ) -> Vec<NamedNodes> {
        let mut children =
            Vec::from_iter(nodes.iter().flat_map(|&node| self.children(node)).copied());
        let tally = self.tally;
        let is_part = |id: NodeId| matches!(tally[id].step, Step::Part(_));
        if !parts_have_rows {
            children.retain(|&id| !is_part(id));
        }
        let mut named = Vec::from_iter(children.into_iter().map(|id| self.named(id, parent)));
        named.retain(|one| one.data.count > 0 || is_part(one.nodes[0]));
        named.sort_unstable_by(|one, other| one.identity().cmp(&other.identity()));
        named.dedup_by(|later, kept| {
            let is_same = later.identity() == kept.identity();
            if is_same {
                kept.add(later);
            }
            is_same
        });
        named
    }

    /// The children of a `file` that holds several types: one row for each of its `parts`.
    fn types_of_file(&mut self, parts: &[NodeId], file: &PathData) -> Vec<NamedNodes> {
        let mut rows = Vec::new();
        for &id in parts {
            if let Step::Part(part) = &self.tally[id].step {
                let label = Label::Value(part.type_label());
                rows.push(NamedNodes { label, ..self.named(id, file) });
            }
        }
        rows
    }

    fn content_of(&self, id: NodeId) -> Content {
        self.resolved.contents[id.index()].map_or(Content::Opaque, |node| node.content)
    }

    fn message_of(&self, id: NodeId) -> Option<MessageId> {
        self.resolved.contents[id.index()]?.message
    }

    fn kind_of_part(&self, id: NodeId) -> PathKind {
        let message = self.message_of(id).map(|message| &self.resolved.definitions[message]);
        PathKind::of_root(message.map(|message| message.full_name.clone()), self.content_of(id))
    }

    fn children(&self, parent: NodeId) -> &[NodeId] {
        self.siblings.of(parent.index())
    }

    /// Gives each split the sum of its values, since the walk counts a message only at its value.
    fn sum_splits(&mut self) {
        for id in self.tally.ids().rev() {
            if self.content_of(id) == Content::Values {
                let is_value = |&id: &NodeId| matches!(self.tally[id].step, Step::Value(_));
                let sum = self.sizes.sum(self.children(id).iter().copied().filter(is_value));
                self.sizes.set(id, &sum);
            }
        }
    }

    /// The row that the node `id` would have on its own.
    fn named(&mut self, id: NodeId, parent: &PathData) -> NamedNodes {
        let NodeSizes { header_bytes, payloads, mut child_headers } = self.sizes.of(id);
        let content = self.content_of(id);
        if content != Content::Fields {
            child_headers = Histogram::default();
        }
        let (label, kind) = self.describe(id, parent);
        let data = PathData {
            kind,
            count: payloads.count(),
            bytes: header_bytes + payloads.total(),
            compressed_bytes: 0,
            payloads,
            child_headers,
        };
        NamedNodes { label, data, nodes: vec![id] }
    }

    fn describe(&mut self, id: NodeId, parent: &PathKind) -> (Label, Arc<PathKind>) {
        let content = self.content_of(id);
        let (label, kind) = match self.tally.named_step(id) {
            Step::Part(part) => (Label::Value(part.label()), self.kind_of_part(id)),
            Step::Value(value) => (Label::Value(value), PathKind { content, ..parent.clone() }),
            Step::Extra(extra) => {
                let kind = PathKind::new("bytes".into(), TypeKind::Bytes, Origin::Extra, content);
                (Label::Field(extra.name().into()), kind)
            }
            Step::Field(tag) => {
                let owner = self.message_of(self.tally[id].parent);
                let field = FieldUse { owner, tag, payload: self.message_of(id), content };
                return self.describe_field(field);
            }
        };
        (label, self.kinds.of(kind))
    }

    fn describe_field(&mut self, field: FieldUse) -> (Label, Arc<PathKind>) {
        if let Some(known) = self.fields.get(&field) {
            return known.clone();
        }
        let (label, kind) = field.describe(&self.resolved.definitions);
        let described = (label, self.kinds.of(kind));
        if self.fields.len() < MAX_SHARED_FIELDS {
            self.fields.insert(field, described.clone());
        }
        described
    }
}

impl FieldUse {
    fn describe(self, definitions: &Definitions) -> (Label, PathKind) {
        let Some(field) = definitions.field_for(self.owner, self.tag) else {
            return self.describe_unknown();
        };
        let (type_name, type_kind) = match self.payload {
            Some(message) => (definitions[message].full_name.clone(), TypeKind::Message),
            None => (definitions.type_name(&field.kind), type_kind_of(&field.kind)),
        };
        let mut kind =
            PathKind::new(type_name, type_kind, Origin::Known(field.clone()), self.content);
        kind.field_number = Some(field.number);
        (Label::Field(field.name.clone()), kind)
    }

    fn describe_unknown(self) -> (Label, PathKind) {
        let (type_name, type_kind) = match self.tag.wire_type() {
            wire::VARINT => ("varint", TypeKind::Scalar),
            wire::FIXED32 => ("fixed32", TypeKind::Scalar),
            wire::FIXED64 => ("fixed64", TypeKind::Scalar),
            wire::START_GROUP => ("group", TypeKind::UnknownGroup),
            _ if self.content == Content::Opaque => ("bytes", TypeKind::Bytes),
            _ => (GUESSED_MESSAGE, TypeKind::GuessedMessage),
        };
        let kind = PathKind::new(type_name.into(), type_kind, Origin::Unknown, self.content);
        (Label::Field(self.tag.number().to_string().into()), kind)
    }
}

fn type_kind_of(declared: &Kind) -> TypeKind {
    match declared {
        Kind::Scalar(Scalar::Bytes) => TypeKind::Bytes,
        Kind::Scalar(_) | Kind::Enum(_) => TypeKind::Scalar,
        Kind::Undefined { declared: Some(Scalar::Enum), .. } => TypeKind::Scalar,
        Kind::Message(_) | Kind::Undefined { .. } => TypeKind::Message,
    }
}
