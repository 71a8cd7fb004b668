//! Whether a schema can have a path at all. A budget on one that it cannot would never fail.

use ahash::AHashSet;

use crate::base::error::{Error, Result};
use crate::base::path::{self, Label};
use crate::base::pattern::{Pattern, Token};
use crate::base::text;
use crate::count::plan::{Leaf, OTHER, Plan, UNSET};
use crate::schema::{Kind, MessageId};

/// A kind of place in the tree of all possible paths.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Spot {
    Leaf,
    /// An unknown field, which holds only numbers.
    Unknown,
    /// Past this many of its splits. `typed` is the type that one of them gave its payload.
    Message {
        id: MessageId,
        splits: usize,
        typed: Option<MessageId>,
    },
}

pub fn validate(plan: &Plan, root: MessageId, pattern: &Pattern) -> Result<()> {
    let is_split = plan.part(Some(&plan.definitions[root].full_name), "").is_split;
    let splits = if is_split { 0 } else { plan.splits_of(Some(root)).len() };
    let start = Spot::Message { id: root, splits, typed: None };
    let mut pending = vec![(start, pattern.start())];
    let mut seen = AHashSet::new();
    // The names that could have stood in place of the last token that anything reached.
    let mut furthest = 0;
    let mut alternatives = Vec::new();
    let framing =
        [path::FRAMING, path::COMPRESSED, path::NOT_PROTOBUF].map(|name| Label::Field(name.into()));
    if framing.iter().any(|label| pattern.matches(pattern.step(pattern.start(), label, None))) {
        return Ok(());
    }
    while let Some((spot, progress)) = pending.pop() {
        for progress in progress.alternatives().filter(|&one| seen.insert((spot, one))) {
            let used = progress.tokens_used();
            if used > furthest {
                furthest = used;
                alternatives = Vec::new();
            }
            for (label, child) in children(plan, pattern, spot) {
                let mut next = pattern.step(progress, &label, number_of(plan, spot, &label));
                if matches!(label, Label::Value(_)) {
                    next = next.union(pattern.step_matching_value(progress));
                }
                if pattern.matches(next) {
                    return Ok(());
                }
                pending.push((child, next));
                alternatives.extend((used == furthest).then_some(label));
            }
        }
    }
    let hint = match pattern.tokens().get(furthest) {
        Some(Token::Exactly(Label::Value(value))) => {
            format!(": no `by` gives it the value {}", text::quote(value))
        }
        Some(Token::Matching(_)) => ": no `by` gives it values".into(),
        Some(Token::Exactly(Label::Field(name))) => {
            let names = alternatives.iter().filter_map(|label| match label {
                Label::Field(name) if !name.starts_with('(') => Some(name),
                _ => None,
            });
            let nearest = text::nearest(name, names, |name| name);
            nearest
                .map(|nearest| format!(": the field nearest to {name} is {nearest}"))
                .unwrap_or_default()
        }
        _ => String::new(),
    };
    Err(Error::usage(format!("{} has no path {pattern}{hint}", plan.definitions[root].full_name)))
}

/// The number of the named field `label` of `spot`.
fn number_of(plan: &Plan, spot: Spot, label: &Label) -> Option<u32> {
    let (Spot::Message { id, .. }, Label::Field(name)) = (spot, label) else { return None };
    plan.definitions[id].field_named(name).map(|field| field.number)
}

/// The children that `spot` can have. Of the endless numbers and values, only those that
/// `pattern` names are tried, and one more for its wildcards.
fn children(plan: &Plan, pattern: &Pattern, spot: Spot) -> Vec<(Label, Spot)> {
    let named = pattern.tokens().iter().filter_map(|token| match token {
        Token::Exactly(label) => Some(label),
        _ => None,
    });
    let numbers = pattern.tokens().iter().filter_map(|token| match token {
        Token::Number(number) => Some((Label::Field(number.to_string().into()), *number)),
        _ => None,
    });
    let (id, splits, typed) = match spot {
        Spot::Leaf => return Vec::new(),
        Spot::Unknown => return numbers.map(|(label, _)| (label, Spot::Unknown)).collect(),
        Spot::Message { id, splits, typed } => (id, splits, typed),
    };
    let definitions = &*plan.definitions;
    if let Some(split) = plan.splits_of(Some(id)).get(splits) {
        let after = |typed| Spot::Message { id, splits: splits + 1, typed };
        let values = named.filter_map(|label| match label {
            Label::Value(value) => Some(value),
            Label::Field(_) => None,
        });
        let is_possible = |value: &str| match (
            &split.key.leaf,
            split.key.field().map(|field| (&field.kind, field.repeated)),
        ) {
            _ if [UNSET, OTHER].contains(&value) || split.regex.is_some() => true,
            (Leaf::Kind(rule, known), _) if rule.named_within.is_empty() => {
                value.parse::<u32>().is_ok() || known.iter().any(|field| &*field.name == value)
            }
            (Leaf::Oneof(_, members), _) => members.iter().any(|member| &*member.name == value),
            (_, Some((&Kind::Enum(names), false))) => {
                value.parse::<i32>().is_ok()
                    || definitions.enum_values(names).any(|(_, name)| name == value)
            }
            _ => true,
        };
        let gives_type = split.payload_field().is_some();
        let mut children = vec![(Label::Value(UNSET.into()), after(typed))];
        children.extend(values.filter(|value| is_possible(value)).map(|value| {
            let typed = if gives_type { definitions.message_named(value) } else { typed };
            (Label::Value(value.clone()), after(typed))
        }));
        children.extend(
            definitions
                .message_ids()
                .filter(|_| gives_type)
                .map(|any| (Label::Value(definitions[any].full_name.clone()), after(Some(any)))),
        );
        return children;
    }
    let typed_field = plan.splits_of(Some(id)).first().and_then(|split| split.payload_field());
    let fields = definitions[id].fields.iter().map(|field| {
        let inner =
            plan.payload_type(id, field).or(typed.filter(|_| typed_field == Some(field.number)));
        let spot = inner.map_or(Spot::Leaf, |id| Spot::Message { id, splits: 0, typed: None });
        (Label::Field(field.name.clone()), spot)
    });
    let unknown = numbers.filter(|&(_, number)| definitions[id].field(number).is_none());
    let damaged = (Label::Field(path::DAMAGED.into()), Spot::Leaf);
    let keeps_data = plan.options.external && plan.externals.held_by(Some(id)).is_some();
    let extras =
        [Some(damaged), keeps_data.then(|| (Label::Field(path::EXTERNAL.into()), Spot::Leaf))];
    fields
        .chain(unknown.map(|(label, _)| (label, Spot::Unknown)))
        .chain(extras.into_iter().flatten())
        .collect()
}
