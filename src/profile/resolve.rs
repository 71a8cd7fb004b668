//! After the walk: deciding what each unknown field is, then counting the messages that were cut
//! short, which depends on those decisions.
//!
//! Each occurrence of a guess has voted on whether it is a message. A guess is refuted, and so
//! stays bytes, if one occurrence did not parse or the guess went past a limit.

use std::sync::Arc;

use ahash::AHashMap;

use super::Content;
use crate::base::remark::remark;
use crate::base::setting::Setting;
use crate::base::wire::{self, Tag};
use crate::count::plan::{Action, Leaf, MAX_GUESS_LEVELS, Paths};
use crate::count::tally::{
    DamageCause, DamageSite, Extra, InputPosition, NodeId, Step, Truncation, Unreadable, Votes,
};
use crate::schema::{Definitions, MessageId};

/// The most memory that the tables of an input's own descriptors may take.
pub const MAX_EMBEDDED_SCHEMA_BYTES: usize = 24 << 20;

/// What a node has turned out to be.
#[derive(Clone, Copy)]
pub struct NodeContent {
    pub content: Content,
    pub message: Option<MessageId>,
}

pub struct Resolved {
    /// The plan's schema, with whatever the input's own descriptors add.
    pub definitions: Arc<Definitions>,
    /// The content of each node. It is `None` beneath a node that is opaque after all.
    pub contents: Vec<Option<NodeContent>>,
}

/// Decides what each node is, and counts the messages that were cut short.
pub fn resolve(paths: &mut Paths) -> Resolved {
    let mut resolved = Resolved { definitions: with_embedded_schema(paths), contents: Vec::new() };
    drop_unused_splits(paths);
    name_kinds(paths, &resolved.definitions);
    share_votes(paths);
    resolved.resolve_new_nodes(paths);
    refute_deep_guesses(paths, &resolved);
    // Refuting a guess changes what lies beneath it, so every node is resolved again.
    resolved.contents.clear();
    for truncation in std::mem::take(&mut paths.tally.findings.truncations) {
        resolved.count_truncation(paths, truncation);
    }
    resolved.resolve_new_nodes(paths);
    resolved
}

/// Refutes the guesses that nest too deeply, and warns of that.
fn refute_deep_guesses(paths: &mut Paths, resolved: &Resolved) {
    let mut is_too_deep = false;
    for id in paths.tally.ids() {
        if resolved.contents[id.index()].is_some()
            && paths[id].is_too_deep_for_a_guess()
            && let Some(outermost) = paths.guesses_around(id).last()
        {
            paths.vote(outermost, Votes::REFUTED);
            is_too_deep = true;
        }
    }
    if is_too_deep {
        let warning = format!(
            "an unknown field nests over {MAX_GUESS_LEVELS} levels deep, so it is left as bytes; give its schema, or see its outer levels with "
        );
        paths.tally.findings.warn(remark![warning, Setting::Depth.with(MAX_GUESS_LEVELS / 2)], 1);
    }
}

/// Drops the splits that were not applied when the tally was counted. That happens in a saved
/// profile if a named key splits more types today than it did when the profile was saved.
fn drop_unused_splits(paths: &mut Paths) {
    // A node with fields directly beneath it was not split.
    for id in paths.tally.ids_from(1) {
        let parent = paths.tally[id].parent;
        if matches!(paths.tally[id].step, Step::Field(_)) && paths.split_at(parent).is_some() {
            paths.leave_unsplit(parent);
        }
    }
    // A split message is counted only at its values, so a node with headers of its own was not
    // split either. The loop above found no fields in it, so it lay at the limit on depth.
    for id in paths.tally.ids_from(1) {
        if paths.split_at(id).is_some() && paths.tally.has_prefixes(id) {
            paths.leave_closed(id);
        }
    }
}

/// With a key such as `source`, a message's value is the name of the field that holds its data, or
/// that field's number if the schema lacks it. Returns the number if node `id` is such a value.
fn unknown_kind(paths: &Paths, id: NodeId) -> Option<u32> {
    let Step::Value(value) = &paths.tally[id].step else { return None };
    let split = paths.split_at(paths.tally[id].parent)?;
    if !matches!(split.key.leaf, Leaf::Kind(..)) || split.regex.is_some() {
        return None;
    }
    value.parse().ok()
}

/// Names the values that `unknown_kind` finds, if `definitions` have a field with their number.
fn name_kinds(paths: &mut Paths, definitions: &Definitions) {
    for id in paths.tally.ids_from(1) {
        if let Some(message) = paths[id].message
            && let Some(number) = unknown_kind(paths, id)
            && let Some(field) = definitions[message].field(number)
        {
            paths.tally.findings.id_names.insert(id, field.name.clone());
        }
    }
}

/// Makes nodes that share a path share their votes, so that guesses there are decided alike. Two
/// nodes share a path beneath a field that arrives both as a group and length-prefixed, and beneath
/// two ids that have one name, such as two threads.
fn share_votes(paths: &mut Paths) {
    let tally = &paths.tally;
    let is_known_group = |id: NodeId| paths[id].is_known && tally[id].tag.starts_group();
    if tally.findings.id_names.is_empty() && !tally.ids().any(is_known_group) {
        return;
    }
    // For each node, this finds the first node that has the same path.
    let mut firsts = AHashMap::new();
    let mut first_at_path = vec![NodeId::ROOT];
    for id in tally.ids_from(1) {
        let is_known = paths[id].is_known;
        let step = match tally.named_step(id) {
            Step::Field(tag) if is_known => Step::Field(Tag::new(tag.number(), wire::LENGTH)),
            other => other,
        };
        let key = (first_at_path[tally[id].parent.index()], is_known, step);
        first_at_path.push(*firsts.entry(key).or_insert(id));
    }
    // The first node of each path gathers the votes of the others, and then hands the sum back.
    for id in paths.tally.ids() {
        paths.vote(first_at_path[id.index()], paths.tally[id].votes);
    }
    for id in paths.tally.ids() {
        paths.vote(id, paths.tally[first_at_path[id.index()]].votes);
    }
}

/// The plan's schema, extended by the descriptors in the input if it leaves a field unknown.
fn with_embedded_schema(paths: &mut Paths) -> Arc<Definitions> {
    let mut definitions = paths.plan.definitions.clone();
    let has_unknown =
        paths.tally.ids_from(1).any(|id| !paths[id].is_known || unknown_kind(paths, id).is_some());
    if !has_unknown {
        return definitions;
    }
    let embedded = paths.tally.parts().find_map(|(id, _)| paths[id].embedded_schema());
    let Some(embedded) = embedded else { return definitions };
    let findings = &mut paths.tally.findings;
    let sets = findings.descriptor_sets.iter().map(Vec::as_slice);
    let is_linked = findings.descriptor_sets.is_empty()
        || Arc::make_mut(&mut definitions).link_within(sets, MAX_EMBEDDED_SCHEMA_BYTES);
    if !is_linked || findings.lacks_descriptor_sets {
        findings.warn(embedded.warning, 1);
    }
    definitions
}

impl Resolved {
    /// Decides the content of the nodes that have been added since the last call.
    fn resolve_new_nodes(&mut self, paths: &Paths) {
        for id in paths.tally.ids_from(self.contents.len()) {
            self.contents.push(self.of_node(paths, id));
        }
    }

    /// The content of the node `id`, unless it lies beneath an opaque node.
    fn of_node(&self, paths: &Paths, id: NodeId) -> Option<NodeContent> {
        let rule = &paths[id];
        if id != NodeId::ROOT {
            let parent = self.contents[paths.tally[id].parent.index()]?;
            if parent.content == Content::Opaque {
                return None;
            }
            if !rule.is_known {
                return Some(self.of_unknown(paths, id, parent));
            }
        }
        let omits_fields = rule.is_window
            && rule.action == Action::Enter
            && paths.tally.findings.omits_window_fields;
        let content = if omits_fields { Content::Opaque } else { content_of(rule.action) };
        Some(NodeContent { content, message: rule.message })
    }

    /// The content of a node that the plan's schema lacks. The input's own descriptors may have it.
    fn of_unknown(&self, paths: &Paths, id: NodeId, parent: NodeContent) -> NodeContent {
        let node = &paths.tally[id];
        let rule = &paths[id];
        let field = self.definitions.field_for(parent.message, node.tag);
        let message = field.and_then(|field| field.message());
        // Bytes that parse, but were text every time, are more likely a string.
        let is_text = rule.is_guess && node.votes.has_parsed && !node.votes.is_binary;
        let is_message = if field.is_some() { message.is_some() } else { !is_text };
        let content = if is_message { content_of(rule.action) } else { Content::Opaque };
        NodeContent { content, message }
    }

    /// Counts the messages that were open when an input ended, and the damage after them. A
    /// truncated occurrence does not vote on a guess. It counts as a message if its path was
    /// decided to be one or has no other occurrence, and as damage otherwise.
    fn count_truncation(&mut self, paths: &mut Paths, truncation: Truncation) {
        let Truncation { input, part, messages, mut tail, decoding_fault } = truncation;
        self.resolve_new_nodes(paths);
        let is_entered = |node: &NodeId| {
            self.contents[node.index()].is_some_and(|node| node.content == Content::Fields)
        };
        // These are the nodes of the open messages, outermost first, up to one that is not entered.
        let nodes: Vec<_> =
            messages.iter().map_while(|message| message.node.filter(is_entered)).collect();
        // The next message is a leaf after all, and a truncated leaf is damage from its header on.
        if let Some(leaf) = messages.get(nodes.len()) {
            let arrived = leaf.payload;
            let cause = if leaf.tag.starts_group() {
                DamageCause::TruncatedElsewhere
            } else {
                DamageCause::TruncatedField { tag: leaf.tag, declared: leaf.declared, arrived }
            };
            tail = Unreadable { offset: leaf.offset, bytes: leaf.header + arrived, cause };
        }
        // The header of an open message is not yet among the child headers of the one around it.
        let mut inner_header = 0;
        for (&node, message) in nodes.iter().zip(&messages).rev() {
            paths.tally.count(node, message.header, message.payload, 1);
            paths.tally.count_child_headers(node, message.child_headers + inner_header, 1);
            inner_header = message.header;
        }
        let message_node = nodes.last().copied().unwrap_or(part);
        if tail.bytes > 0 {
            let step = Step::Extra(Extra::Damaged);
            let damaged = paths
                .tally
                .find(message_node, &step)
                .unwrap_or_else(|| paths.add(message_node, step));
            paths.tally.count(damaged, 0, tail.bytes, 1);
        }
        let position = InputPosition { input, offset: tail.offset };
        let reason = match decoding_fault {
            Some(fault) => format!("{fault}: {}", tail.cause.explain()),
            None => tail.cause.explain(),
        };
        paths.tally.findings.damage_count += 1;
        let damage = DamageSite { position, line: None, message_node, bytes: tail.bytes, reason };
        paths.tally.findings.list_damage(damage);
    }
}

fn content_of(action: Action) -> Content {
    match action {
        Action::Skip => Content::Opaque,
        Action::Enter | Action::Guess => Content::Fields,
        Action::Split(_) => Content::Values,
    }
}
