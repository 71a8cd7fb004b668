//! From a tally to a saved profile. The result does not depend on the order of the tally's nodes.

use std::collections::BTreeSet;

use super::format::{
    SAVED_FTRACE_PACKET, SavedArchive, SavedCut, SavedDamage, SavedMergedPart, SavedNode,
    SavedOpenMessage, SavedOptions, SavedOverflowValue, SavedPart, SavedProfile, SavedStep,
    SavedWarning,
};
use super::{Saved, VERSION};
use crate::base::placeholder::FTRACE_PACKET;
use crate::count::cost::UnitsUsed;
use crate::count::plan::{Paths, Plan};
use crate::count::tally::{
    Findings, Histogram, InputPosition, NodeId, NodeSizes, Step, Tally, Truncation,
};
use crate::profile::MAX_EMBEDDED_SCHEMA_BYTES;
use crate::schema::{Definitions, MessageId};

/// Where a node of the tally is in the saved list, which counts from 1.
#[derive(Clone, Copy)]
enum NodeNumber {
    Own(u32),
    /// The node is not saved, since it lies in the refuted guess that has this number.
    InRefuted(u32),
}

struct NodeNumbers(Vec<NodeNumber>);

impl NodeNumbers {
    fn own(&self, node: NodeId) -> Option<u32> {
        if let NodeNumber::Own(number) = self.0[node.index()] { Some(number) } else { None }
    }

    /// The saved number of `node`, or of the refuted guess that it lies in.
    fn enclosing(&self, node: NodeId) -> u32 {
        let (NodeNumber::Own(number) | NodeNumber::InRefuted(number)) = self.0[node.index()];
        number
    }

    fn damage(&self, position: InputPosition, node: NodeId, reason: String) -> SavedDamage {
        let node = self.enclosing(node);
        SavedDamage {
            file: position.input as u32,
            offset: position.offset,
            node,
            reason,
            line: None,
        }
    }

    /// A truncation is where an input ends early, with the messages that were still open there.
    fn truncation(&self, truncation: &Truncation) -> SavedCut {
        let position = InputPosition { input: truncation.input, offset: truncation.tail.offset };
        let messages = truncation.messages.iter().map(|open| SavedOpenMessage {
            node: open.node.and_then(|node| self.own(node)),
            tag: open.tag.0,
            offset: open.offset,
            header_bytes: open.header,
            declared_bytes: open.declared,
            payload_bytes: open.payload,
            child_header_bytes: open.child_headers,
        });
        SavedCut {
            tail: Some(self.damage(position, truncation.part, truncation.tail.cause.explain())),
            tail_bytes: truncation.tail.bytes,
            messages: messages.collect(),
            decoding_fault: truncation.decoding_fault.clone(),
        }
    }
}

pub fn save(plan: &Plan, tally: Tally) -> Saved {
    let paths = Paths::new(plan, tally);
    let (nodes, numbers) = nodes(&paths);
    let findings = &paths.tally.findings;
    let mut overflow_values =
        Vec::from_iter(findings.overflow_values.iter().map(|value| SavedOverflowValue {
            split: numbers.enclosing(value.split),
            text: value.text.to_string(),
            bytes: value.bytes,
            payloads: value.payloads.as_ref().map(flat).unwrap_or_default(),
        }));
    overflow_values.sort_by_key(|value| value.split);
    let types =
        BTreeSet::from_iter(types(&paths).into_iter().map(|id| plan.definitions.excerpt(id)));
    let full_splits =
        BTreeSet::from_iter(findings.full_splits.iter().map(|&split| numbers.enclosing(split)));
    let damage = findings.damage.iter().map(|damage| SavedDamage {
        line: damage.line,
        ..numbers.damage(damage.position, damage.message_node, damage.reason.clone())
    });
    let archives = findings.archives.iter().map(|archive| SavedArchive {
        name: archive.name.clone(),
        path: archive.path.clone(),
        input_bytes: archive.input_bytes,
        repeated_name: archive.repeated_name.clone(),
    });
    let merged_parts = findings.merged_profiles.iter().map(|merged| SavedMergedPart {
        content_hash: merged.content_hash,
        name_hash: merged.name_hash,
    });
    let warnings =
        findings.warnings.iter().map(|(warning, &times)| SavedWarning::new(warning, times));
    let profile = SavedProfile {
        version: VERSION,
        options: Some(options(plan, findings)),
        types: types.into_iter().collect(),
        nodes,
        files: findings.inputs.iter().map(Into::into).collect(),
        damage: damage.collect(),
        damage_count: findings.damage_count,
        cuts: findings
            .truncations
            .iter()
            .map(|truncation| numbers.truncation(truncation))
            .collect(),
        descriptor_sets: findings.descriptor_sets.clone(),
        lacks_descriptor_sets: findings.lacks_descriptor_sets,
        full_splits: full_splits.into_iter().collect(),
        overflow_values,
        // Only profiles of earlier releases have these. Today's are in `warnings`.
        worded_warnings: Default::default(),
        notes: findings.notes.iter().cloned().collect(),
        external_bytes: findings.external.bytes,
        // These are the references to external data, and those of them whose length is known.
        external_located: findings.external.references,
        external_measured: findings.external.references_with_length,
        archives: archives.collect(),
        warnings: warnings.collect(),
        merged_parts: merged_parts.collect(),
        baseline_rules: findings.baseline_rules.clone(),
    };
    // Only a profile that was read from a file has a hash.
    Saved { profile, hash: 0 }
}

fn options(plan: &Plan, findings: &Findings) -> SavedOptions {
    let unit = findings.cost.map(|basis| basis.unit);
    SavedOptions {
        by: plan.options.by.clone(),
        bytes_as: plan.options.bytes_as.clone(),
        depth: plan.options.depth.map(|depth| depth as u64),
        no_expand: !plan.options.expand,
        external: plan.options.external && findings.external.references > 0,
        cost: findings.cost.map(|basis| basis.cost.to_string()).unwrap_or_default(),
        cost_of_files: matches!(unit, Some(UnitsUsed::File | UnitsUsed::Mixed)),
        cost_of_messages: matches!(unit, Some(UnitsUsed::Message | UnitsUsed::Mixed)),
        nesting: plan.nesting(),
    }
}

/// A histogram as one list: a size, its count, the next size, and so on.
fn flat(histogram: &Histogram) -> Vec<u64> {
    histogram.counts().flat_map(|(size, count)| [size, count]).collect()
}

/// The nodes to save, and where each node of the tally has gone. A refuted guess takes the cost
/// of the nodes that lie in it.
fn nodes(paths: &Paths) -> (Vec<SavedNode>, NodeNumbers) {
    let tally = &paths.tally;
    let sizes = tally.sizes();
    let mut children_by_parent = vec![Vec::new(); tally.node_count()];
    for id in tally.ids_from(1) {
        children_by_parent[tally[id].parent.index()].push(id);
    }
    let mut nodes = Vec::<SavedNode>::new();
    let mut numbers = vec![NodeNumber::Own(0); tally.node_count()];
    let mut pending = vec![NodeId::ROOT];
    while let Some(parent) = pending.pop() {
        let mut children = std::mem::take(&mut children_by_parent[parent.index()]);
        children.sort_by_key(|&id| &tally[id].step);
        let mut parent_number = numbers[parent.index()];
        if let NodeNumber::Own(number) = parent_number
            && tally[parent].votes.is_refuted
        {
            parent_number = NodeNumber::InRefuted(number);
        }
        for &id in &children {
            match parent_number {
                NodeNumber::InRefuted(guess) => {
                    nodes[guess as usize - 1].cost += tally.charged_to(id);
                    numbers[id.index()] = parent_number;
                }
                NodeNumber::Own(saved_parent) => {
                    nodes.push(node(paths, id, saved_parent, &sizes.of(id)));
                    numbers[id.index()] = NodeNumber::Own(nodes.len() as u32);
                }
            }
        }
        pending.extend(children);
    }
    (nodes, NodeNumbers(numbers))
}

/// The saved form of node `id`, under the saved node `parent`. A refuted guess is saved as a leaf.
fn node(paths: &Paths, id: NodeId, parent: u32, sizes: &NodeSizes) -> SavedNode {
    let votes = paths.tally[id].votes;
    SavedNode {
        parent,
        step: Some(step(paths, id)),
        has_parsed: votes.has_parsed && !votes.is_refuted,
        is_binary: votes.is_binary && !votes.is_refuted,
        is_refuted: votes.is_refuted,
        header_bytes: sizes.header_bytes,
        payloads: flat(&sizes.payloads),
        child_headers: if votes.is_refuted { Vec::new() } else { flat(&sizes.child_headers) },
        cost: paths.tally.charged_to(id),
    }
}

fn step(paths: &Paths, id: NodeId) -> SavedStep {
    // An `Any` or a MessageSet is split by its payload's type. All other splits come from keys.
    let is_type = paths.split_at(paths.tally[id].parent).is_some_and(|split| !split.is_requested());
    match &paths.tally.named_step(id) {
        Step::Field(tag) => SavedStep::Tag(tag.0),
        Step::Value(name) if is_type => SavedStep::PayloadType(name.to_string()),
        // The format has its own spelling of `(ftrace)`, which cannot change.
        Step::Value(value) if &**value == FTRACE_PACKET => {
            SavedStep::Value(SAVED_FTRACE_PACKET.into())
        }
        Step::Value(value) => SavedStep::Value(value.to_string()),
        Step::Extra(extra) => SavedStep::Extra(*extra as u32),
        Step::Part(part) => SavedStep::Part(SavedPart {
            type_name: part.type_name.as_deref().map(Into::into),
            file: part.file.as_deref().map(Into::into),
            is_split: part.is_split,
        }),
    }
}

/// The message types to save: those of the nodes, those that the options name, and those that the
/// input's own descriptors refer to.
fn types(paths: &Paths) -> BTreeSet<MessageId> {
    let at_nodes = paths.tally.ids().filter_map(|id| paths[id].message);
    let in_descriptors =
        types_in_own_descriptors(&paths.plan.definitions, &paths.tally.findings.descriptor_sets);
    at_nodes.chain(paths.plan.named_types()).chain(in_descriptors).collect()
}

/// The types of `definitions` that an input's own descriptors, which are in `sets`, refer to. They
/// are saved even if no node has them: after a merge, those descriptors may name the unknown fields
/// of another saved profile.
fn types_in_own_descriptors(definitions: &Definitions, sets: &[Vec<u8>]) -> Vec<MessageId> {
    if sets.is_empty() {
        return Vec::new();
    }
    let mut all = definitions.clone();
    all.link_within(sets.iter().map(Vec::as_slice), MAX_EMBEDDED_SCHEMA_BYTES);
    let mut used = Vec::new();
    for id in all.message_ids().filter(|&id| !all.is_built_in(id)) {
        let known = definitions.message_named(&all[id].full_name);
        let is_new = |number| known.is_none_or(|known| definitions[known].field(number).is_none());
        let new_fields = all[id].fields.iter().filter(|field| is_new(field.number));
        used.extend(new_fields.filter_map(|field| field.message()));
    }
    // `reachable` leaves out the types that it starts from.
    let reached = all.reachable(used.iter().copied()).into_iter().chain(used);
    reached.filter_map(|id| definitions.message_named(&all[id].full_name)).collect()
}
