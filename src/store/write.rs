//! From a tally to a saved profile. The result does not depend on the order of the tally's nodes.

use std::collections::BTreeSet;

use super::{Saved, VERSION, format};
use crate::count::cost::UnitsUsed;
use crate::count::plan::{Paths, Plan};
use crate::count::tally::{Cut, Histogram, NodeId, Place, Step, Tally};
use crate::profile::MAX_EMBEDDED_SCHEMA_BYTES;
use crate::schema::MessageId;

pub fn save(plan: &Plan, tally: Tally) -> Saved {
    let paths = Paths::new(plan, tally);
    let (nodes, numbers) = nodes(&paths);
    let findings = &paths.tally.findings;
    let number = |node: NodeId| numbers[node.index()].unwrap_or_else(|holder| holder);
    let damage = |place: Place, node, reason| format::SavedDamage {
        file: place.input as u32,
        offset: place.offset,
        node: number(node),
        reason,
    };
    let cut = |cut: &Cut| format::SavedCut {
        tail: Some(damage(
            Place { input: cut.input, offset: cut.tail.offset },
            cut.part,
            cut.tail.cause.explain(),
        )),
        tail_bytes: cut.tail.bytes,
        messages: Vec::from_iter(cut.messages.iter().map(|open| format::SavedOpenMessage {
            node: open.node.and_then(|node| numbers[node.index()].ok()),
            tag: open.tag.0,
            offset: open.offset,
            header_bytes: open.header,
            declared_bytes: open.declared,
            payload_bytes: open.payload,
            child_header_bytes: open.child_headers,
        })),
        decoding_fault: cut.decoding_fault.clone(),
    };
    let files = findings.inputs.iter().map(|it| format::SavedFile {
        name: it.name.clone(),
        path: it.path.clone(),
        root: it.root.clone(),
        messages: it.messages,
        input_bytes: it.input_bytes,
        total_bytes: it.total_bytes,
    });
    let mut overflow_values =
        Vec::from_iter(findings.overflow_values.iter().map(|it| format::SavedOverflowValue {
            split: number(it.split),
            text: it.text.to_string(),
            bytes: it.bytes,
            payloads: it.payloads.as_ref().map(flat).unwrap_or_default(),
        }));
    overflow_values.sort_by_key(|it| it.split);
    let unit = findings.cost.map(|basis| basis.unit);
    Saved(format::SavedProfile {
        version: VERSION,
        options: Some(format::SavedOptions {
            by: plan.options.by.clone(),
            bytes_as: plan.options.bytes_as.clone(),
            depth: plan.options.depth.map(|it| it as u64),
            no_expand: !plan.options.expand,
            external: plan.options.external,
            cost: findings.cost.map(|basis| basis.cost.to_string()).unwrap_or_default(),
            cost_of_files: unit.is_some_and(|it| it != UnitsUsed::Message),
            cost_of_messages: unit.is_some_and(|it| it != UnitsUsed::File),
        }),
        types: BTreeSet::from_iter(
            types(&paths).into_iter().map(|id| plan.definitions.excerpt(id)),
        )
        .into_iter()
        .collect(),
        nodes,
        files: files.collect(),
        damage: findings
            .damage
            .iter()
            .map(|it| damage(it.place, it.holder, it.reason.clone()))
            .collect(),
        damage_count: findings.damage_count,
        cuts: findings.cuts.iter().map(cut).collect(),
        descriptor_sets: findings.descriptor_sets.clone(),
        lacks_descriptor_sets: findings.lacks_descriptor_sets,
        full_splits: BTreeSet::from_iter(findings.full_splits.iter().map(|&it| number(it)))
            .into_iter()
            .collect(),
        overflow_values,
        warnings: findings.warnings.clone(),
        notes: findings.notes.iter().cloned().collect(),
        external_bytes: findings.external.bytes,
        external_located: findings.external.located,
        external_measured: findings.external.measured,
    })
}

fn flat(histogram: &Histogram) -> Vec<u64> {
    histogram.counts().iter().flat_map(|&(size, count)| [size, count]).collect()
}

/// The nodes that count, and the number of each. The error is the number of the refuted guess that
/// a node lies in, which takes its cost.
fn nodes(paths: &Paths) -> (Vec<format::SavedNode>, Vec<Result<u32, u32>>) {
    let (tally, sizes) = (&paths.tally, paths.tally.sizes());
    let mut children = vec![Vec::new(); tally.node_count()];
    tally.ids_from(1).for_each(|id| children[tally[id].parent.index()].push(id));
    let (mut nodes, mut numbers) =
        (Vec::<format::SavedNode>::new(), vec![Ok(0); tally.node_count()]);
    let mut pending = vec![NodeId::ROOT];
    while let Some(parent) = pending.pop() {
        let mut children = std::mem::take(&mut children[parent.index()]);
        children.sort_by_key(|&id| &tally[id].step);
        let holder = numbers[parent.index()]
            .and_then(|it| if tally[parent].votes.refuted { Err(it) } else { Ok(it) });
        for &id in &children {
            let (node, sizes) = (&tally[id], &sizes[id.index()]);
            numbers[id.index()] = holder.map(|_| nodes.len() as u32 + 1);
            match holder {
                Err(guess) => nodes[guess as usize - 1].cost += node.cost,
                Ok(parent) => nodes.push(format::SavedNode {
                    parent,
                    step: Some(step(paths, id)),
                    has_parsed: node.votes.any && !node.votes.refuted,
                    is_binary: node.votes.binary && !node.votes.refuted,
                    is_refuted: node.votes.refuted,
                    header_bytes: sizes.header_bytes,
                    payloads: flat(&sizes.payloads),
                    child_headers: if node.votes.refuted {
                        Vec::new()
                    } else {
                        flat(&sizes.child_headers)
                    },
                    cost: node.cost,
                }),
            }
        }
        pending.extend(children);
    }
    (nodes, numbers)
}

fn step(paths: &Paths, id: NodeId) -> format::SavedStep {
    let is_type = paths.split_at(paths.tally[id].parent).is_some_and(|it| !it.is_requested());
    match &paths.tally.named_step(id) {
        Step::Field(tag) => format::SavedStep::Tag(tag.0),
        Step::Value(name) if is_type => format::SavedStep::PayloadType(name.to_string()),
        Step::Value(value) => format::SavedStep::Value(value.to_string()),
        Step::Extra(extra) => format::SavedStep::Extra(*extra as u32),
        Step::Part(part) => format::SavedStep::Part(format::SavedPart {
            type_name: part.type_name.as_deref().map(Into::into),
            file: part.file.as_deref().map(Into::into),
            is_split: part.is_split,
        }),
    }
}

/// The types of the nodes and of the options. With them go all that the input's own descriptors
/// build on, since those may name the fields of another saved profile.
fn types(paths: &Paths) -> BTreeSet<MessageId> {
    let definitions = &paths.plan.definitions;
    let extensions = paths.tally.findings.descriptor_sets.first().map(|_| {
        let mut all = (**definitions).clone();
        all.link_within(
            paths.tally.findings.descriptor_sets.iter().map(Vec::as_slice),
            MAX_EMBEDDED_SCHEMA_BYTES,
        );
        let is_new = |id: MessageId, number| {
            definitions
                .message_named(&all[id].full_name)
                .is_none_or(|it| definitions[it].field(number).is_none())
        };
        let new_fields = all
            .message_ids()
            .flat_map(|id| all[id].fields.iter().filter(move |it| is_new(id, it.number)));
        let used = Vec::from_iter(new_fields.filter_map(|field| field.message()));
        let names = all
            .reachable(used.iter().copied())
            .into_iter()
            .chain(used)
            .map(|id| &all[id].full_name);
        Vec::from_iter(names.filter_map(|name| definitions.message_named(name)))
    });
    let at_nodes = paths.tally.ids().filter_map(|id| paths[id].message);
    at_nodes.chain(paths.plan.named_types()).chain(extensions.into_iter().flatten()).collect()
}
