//! A tally together with the plan's rule for each of its nodes.

use std::sync::Arc;

use super::resolved::Plan;
use super::rule::{Action, Rule};
use super::split::Split;
use crate::base::interner::Interner;
use crate::base::path::Label;
use crate::base::wire::{self, Tag};
use crate::count::tally::{NodeId, Step, Tally, Votes};
use crate::schema::{Field, Kind, Scalar};

pub struct Paths<'p> {
    pub plan: &'p Plan,
    /// Nodes and votes are added through `Paths`, so that the rules keep up with them.
    pub tally: Tally,
    /// The rule of each node, by the node's index.
    rules: Vec<Arc<Rule>>,
    /// Deduplicates the rules, since a split repeats the same few beneath each of its values.
    distinct_rules: Interner<Rule>,
}

impl std::ops::Index<NodeId> for Paths<'_> {
    type Output = Rule;

    fn index(&self, id: NodeId) -> &Rule {
        &self.rules[id.index()]
    }
}

impl<'p> Paths<'p> {
    pub fn new(plan: &'p Plan, tally: Tally) -> Self {
        let mut paths =
            Self { plan, tally, rules: vec![Rule::ROOT.into()], distinct_rules: Interner::new() };
        for id in paths.tally.ids_from(1) {
            let rule = paths.rule_of(paths.tally[id].parent, &paths.tally[id].step);
            paths.rules.push(paths.distinct_rules.of(rule));
            // The tally may already have votes. An empty vote sets a guess's action to match them.
            paths.vote(id, Votes::default());
        }
        paths
    }

    /// The rule that a child of `parent` has, or would have.
    pub fn rule_of(&self, parent: NodeId, step: &Step) -> Rule {
        self[parent].child(self.plan, self.tally[parent].tag, step)
    }

    /// Adds a child that the tally does not have.
    pub fn add(&mut self, parent: NodeId, step: Step) -> NodeId {
        let rule = self.rule_of(parent, &step);
        self.rules.push(self.distinct_rules.of(rule));
        self.tally.add(parent, step)
    }

    /// Adds `votes` to `node`, if it is a guess, and updates how its next occurrences are walked:
    /// skipped once it is refuted, entered once it is known not to be text, and otherwise guessed.
    pub fn vote(&mut self, node: NodeId, votes: Votes) {
        if self[node].is_guess {
            self.tally.vote(node, votes);
            let action = match self.tally[node].votes {
                Votes { is_refuted: true, .. } => Action::Skip,
                Votes { is_binary: true, .. } => Action::Enter,
                _ => Action::Guess,
            };
            self.set_action(node, action);
        }
    }

    fn set_action(&mut self, node: NodeId, action: Action) {
        if self[node].action != action {
            let mut rule = self[node];
            rule.action = action;
            self.rules[node.index()] = self.distinct_rules.of(rule);
        }
    }

    /// Treats `node` as not split, for a saved profile that counted its fields without the split.
    pub fn leave_unsplit(&mut self, node: NodeId) {
        self.set_action(node, Action::Enter);
    }

    /// Treats `node` as a leaf, for a saved profile that counted it whole, with no split or fields.
    /// Damage in it is still reported, but its unknown fields are not.
    pub fn leave_closed(&mut self, node: NodeId) {
        self.set_action(node, Action::Skip);
    }

    /// The guesses that `node` is or lies in, innermost first.
    pub fn guesses_around(&self, node: NodeId) -> impl Iterator<Item = NodeId> {
        let guessed = self.tally.upwards(node).take_while(|&at| self[at].guess_depth.is_some());
        guessed.filter(|&at| self[at].is_guess)
    }

    pub fn is_in_refuted_guess(&self, node: NodeId) -> bool {
        self.guesses_around(node).any(|guess| self.tally[guess].votes.is_refuted)
    }

    /// The split whose values are the children of `node`.
    #[inline]
    pub fn split_at(&self, node: NodeId) -> Option<&'p Split> {
        let Action::Split(index) = self[node].action else { return None };
        self.plan.splits_at(&self[node]).get(usize::from(index))
    }

    /// The field of the plan's schema that `node` is, if any.
    pub fn field_of(&self, node: NodeId) -> Option<&'p Arc<Field>> {
        let Step::Field(tag) = self.tally[node].step else { return None };
        self.plan.definitions.field_for(self[self.tally[node].parent].message, tag)
    }

    /// Whether `node` is a string or bytes field of the schema that is not entered.
    pub fn is_text(&self, node: NodeId) -> bool {
        let kind = self.field_of(node).map(|field| &field.kind);
        self[node].message.is_none()
            && matches!(kind, Some(Kind::Scalar(Scalar::String | Scalar::Bytes)))
    }

    /// A field has one node for each wire type that it occurs with, such as packed and unpacked.
    /// This returns the earliest node of the same field as `node`.
    pub fn first_encoding(&self, node: NodeId) -> NodeId {
        let Some(field) = self.field_of(node) else { return node };
        let parent = self.tally[node].parent;
        let mut first = node;
        for wire_type in (0..=wire::FIXED32).filter(|&wire_type| field.accepts(wire_type)) {
            let step = Step::Field(Tag::new(field.number, wire_type));
            if let Some(other) = self.tally.find(parent, &step) {
                first = first.min(other);
            }
        }
        first
    }

    /// The label of `node` by the plan's schema. Descriptors carried in the input are not used.
    pub fn label_of(&self, node: NodeId) -> Label {
        match self.tally.named_step(node) {
            Step::Value(value) => Label::Value(value),
            Step::Part(part) => Label::Value(part.label()),
            Step::Extra(extra) => Label::Field(extra.name().into()),
            Step::Field(tag) => Label::Field(match self.field_of(node) {
                Some(field) => field.name.clone(),
                None => tag.number().to_string().into(),
            }),
        }
    }
}
