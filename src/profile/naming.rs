//! From a tally of tags to named rows. Nodes that are one field, such as its packed and its
//! unpacked form, become one row.

use std::sync::Arc;

use ahash::AHashSet;

use super::resolve::Resolved;
use super::{Content, GUESSED_MESSAGE, Origin, Profile, Row, RowId, costs, order};
use crate::base::path::Label;
use crate::base::wire;
use crate::count::dialect::PASSED_ON;
use crate::count::tally::{Histogram, NodeId, NodeSizes, Part, Step, Tally};

struct Namer<'a> {
    tally: &'a Tally,
    resolved: &'a Resolved,
    sizes: Vec<NodeSizes>,
    /// Every node that counts, but the root, in order of parent.
    by_parent: Vec<NodeId>,
    strings: AHashSet<Arc<str>>,
}

/// The rows, and the row of each node. A node has none if nothing was counted there, or if it
/// lies beneath an opaque row.
pub fn name(tally: &Tally, resolved: &Resolved) -> (Vec<Row>, Vec<Option<RowId>>) {
    let ids = tally.ids_from(1);
    let mut by_parent: Vec<_> = ids.filter(|id| resolved.readings[id.index()].is_some()).collect();
    by_parent.sort_by_key(|&id| tally[id].parent);
    let (sizes, strings) = (tally.sizes(), AHashSet::new());
    let mut namer = Namer { tally, resolved, sizes, by_parent, strings };
    namer.sum_splits();

    let mut rows = Vec::with_capacity(namer.by_parent.len() + 1);
    let (root, merged_parts) = namer.root();
    rows.push(root);
    let mut row_of = vec![None; tally.node_count()];
    let at_root = [&[NodeId::ROOT][..], &merged_parts].concat();
    at_root.iter().for_each(|node| row_of[node.index()] = Some(Profile::ROOT));
    let mut pending = vec![(Profile::ROOT, at_root)];
    while let Some((parent, nodes)) = pending.pop() {
        let mut children: Vec<_> =
            nodes.iter().flat_map(|&it| namer.children(it)).copied().collect();
        children.retain(|&id| match tally[id].step {
            Step::Part(_) => merged_parts.is_empty(),
            _ => namer.sizes[id.index()].payloads.count() > 0,
        });
        let mut children: Vec<_> =
            children.into_iter().map(|id| (namer.row(id, Some(&rows[parent])), id)).collect();
        children.sort_unstable_by(|(left, _), (right, _)| left.identity().cmp(&right.identity()));
        let mut children = children.into_iter().peekable();
        while let Some((mut row, node)) = children.next() {
            let mut nodes = vec![node];
            while let Some((same, node)) = children.next_if(|it| it.0.identity() == row.identity())
            {
                row.add(&same);
                nodes.push(node);
            }
            nodes.iter().for_each(|node| row_of[node.index()] = Some(rows.len()));
            if row.content != Content::Opaque {
                pending.push((rows.len(), nodes));
            }
            rows.push(Row { parent, ..row });
        }
    }
    drop(namer);
    // Root messages have no headers, and their framing lies beneath them.
    let is_root = |row: &Row| matches!(row.origin, Origin::Root);
    rows.iter_mut().filter(|row| is_root(row)).for_each(|row| row.bytes = 0);
    for id in (1..rows.len()).rev() {
        let Row { parent, bytes, .. } = rows[id];
        rows[parent].bytes += if is_root(&rows[parent]) { bytes } else { 0 };
    }
    if tally.findings.cost.is_some() {
        costs::apportion(&mut rows, tally, &row_of);
    }
    lift_unsplit(&mut rows);
    let new_ids = order::arrange(&mut rows);
    (rows, row_of.into_iter().map(|row| new_ids[row?]).collect())
}

/// Messages that a split has passed on leave it, for a row of their own beside it.
fn lift_unsplit(rows: &mut [Row]) {
    for id in (1..rows.len()).rev() {
        let split = rows[id].parent;
        if !matches!(&rows[id].label, Label::Value(value) if &**value == PASSED_ON)
            || matches!(rows[split].origin, Origin::Root)
        {
            continue;
        }
        (rows[id].label, rows[id].parent) = (rows[split].label.clone(), rows[split].parent);
        let (own, split) = (rows[id].clone(), &mut rows[split]);
        split.payloads = split.payloads.without(&own.payloads).unwrap_or_default();
        (split.count, split.bytes) = (split.payloads.count(), split.bytes - own.bytes);
        split.compressed_bytes = split.compressed_bytes.saturating_sub(own.compressed_bytes);
    }
}

impl Row {
    fn add(&mut self, other: &Self) {
        (self.count, self.bytes) = (self.count + other.count, self.bytes + other.bytes);
        self.payloads = Histogram::merged([&self.payloads, &other.payloads]);
        self.child_headers = Histogram::merged([&self.child_headers, &other.child_headers]);
    }
}

impl Namer<'_> {
    /// The root row, and the parts that it stands for. There are none if the parts have rows.
    fn root(&mut self) -> (Row, Vec<NodeId>) {
        // An empty input that has no type takes that of the others.
        let is_empty =
            |id: NodeId, part: &Part| part.type_name.is_none() && self.children(id).is_empty();
        let mut parts: Vec<_> =
            self.tally.parts().map(|(id, part)| (is_empty(id, part), id, part)).collect();
        parts.sort_by_key(|it| it.0);
        let have_rows =
            parts.iter().any(|it| it.2.file.is_some()) || parts.get(1).is_some_and(|it| !it.0);
        let (mut root, nodes) =
            (self.row(NodeId::ROOT, None), Vec::from_iter(parts.iter().map(|it| it.1)));
        let all = |of: fn(&NodeSizes) -> &Histogram| {
            Histogram::merged(nodes.iter().map(|it| of(&self.sizes[it.index()])))
        };
        root.payloads = all(|it| &it.payloads);
        root.count = root.payloads.count();
        let Some(&first) = nodes.first().filter(|_| !have_rows) else {
            return (Row { type_name: "".into(), content: Content::Values, ..root }, Vec::new());
        };
        let child_headers = all(|it| &it.child_headers);
        let Row { type_name, content, .. } = self.row(first, None);
        (Row { type_name, content, child_headers, ..root }, nodes)
    }

    fn children(&self, parent: NodeId) -> &[NodeId] {
        let first = self.by_parent.partition_point(|&id| self.tally[id].parent < parent);
        let rest = &self.by_parent[first..];
        &rest[..rest.partition_point(|&id| self.tally[id].parent == parent)]
    }

    /// The walk counts a split message at its value alone.
    fn sum_splits(&mut self) {
        for id in self.tally.ids().rev() {
            if self.resolved.readings[id.index()].is_some_and(|it| it.content == Content::Values) {
                let is_value = |&&id: &&NodeId| matches!(self.tally[id].step, Step::Value(_));
                let values = self.children(id).iter().filter(is_value);
                let values = values.map(|id| &self.sizes[id.index()]);
                self.sizes[id.index()] = NodeSizes {
                    header_bytes: values.clone().map(|value| value.header_bytes).sum(),
                    payloads: Histogram::merged(values.map(|value| &value.payloads)),
                    child_headers: Histogram::default(),
                };
            }
        }
    }

    fn row(&mut self, id: NodeId, parent: Option<&Row>) -> Row {
        let NodeSizes { header_bytes, payloads, child_headers } =
            std::mem::take(&mut self.sizes[id.index()]);
        let content = self.resolved.readings[id.index()].map_or(Content::Opaque, |it| it.content);
        let (label, type_name, origin) = self.describe(id, parent, content);
        Row {
            parent: Profile::ROOT,
            end: 0,
            level: 0,
            label,
            type_name,
            origin,
            content,
            count: payloads.count(),
            bytes: header_bytes + payloads.total(),
            compressed_bytes: 0,
            payloads,
            child_headers: if content == Content::Fields { child_headers } else { <_>::default() },
        }
    }

    fn describe(
        &mut self,
        id: NodeId,
        parent: Option<&Row>,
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
                let name = Label::Field(self.shared(extra.name()));
                return (name, self.shared("bytes"), Origin::Extra);
            }
        };
        if let Some(field) = definitions.field_for(message_of(node.parent), tag) {
            let type_name =
                message_name.unwrap_or_else(|| self.shared(&definitions.type_name(&field.kind)));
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
        (Label::Field(tag.number().to_string().into()), self.shared(type_name), Origin::Unknown)
    }

    fn shared(&mut self, text: &str) -> Arc<str> {
        self.strings.get(text).cloned().unwrap_or_else(|| {
            let shared = Arc::<str>::from(text);
            self.strings.insert(shared.clone());
            shared
        })
    }
}
