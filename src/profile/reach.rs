//! Whether a pattern can match any path of a schema. If not, a budget for it would never fail.

use ahash::AHashSet;

use super::no_match::keys_to_split;
use crate::base::error::{Error, Result};
use crate::base::path::{self, Label};
use crate::base::pattern::{Pattern, Token};
use crate::base::text;
use crate::count::plan::{Leaf, OTHER, Plan, Split, UNSET, can_be_shown_as};
use crate::schema::{Definitions, Message, MessageId};

/// What a path ends at, which decides how it can go on. Many paths end at equal positions.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Position {
    Leaf,
    /// An unknown field, whose children can only be unknown fields too.
    Unknown,
    Message(MessagePosition),
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct MessagePosition {
    id: MessageId,
    /// How many of the message's splits lie above this position.
    splits_passed: usize,
    /// The type that one of those splits gave to the payload, as that of an `Any` does.
    payload_type: Option<MessageId>,
}

/// Where the search has come closest to a match. The error is made from it.
#[derive(Default)]
struct Furthest<'p> {
    /// The most tokens of the pattern that any path has matched.
    tokens_used: usize,
    /// The labels that could follow such a path.
    next_labels: Vec<Label>,
    /// The messages that such a path ends at, and that no key splits.
    unsplit: Vec<&'p Message>,
}

/// An error unless some message of the type `root` could have a path that `pattern` matches.
pub fn validate(plan: &Plan, root: MessageId, pattern: &Pattern) -> Result<()> {
    // These rows can lie at the top level of any profile.
    for name in [path::FRAMING, path::COMPRESSED, path::NOT_PROTOBUF] {
        if pattern.matches(pattern.step(pattern.start(), &Label::Field(name.into()), None)) {
            return Ok(());
        }
    }
    let root_name = &plan.definitions[root].full_name;
    let is_split = plan.part(Some(root_name), "").is_split;
    // If the splits of the root type do not apply to root messages, start past all of them.
    let splits_passed = if is_split { 0 } else { plan.splits_of(Some(root)).len() };
    let start = Position::Message(MessagePosition { id: root, splits_passed, payload_type: None });
    let mut pending = vec![(start, pattern.start())];
    // Types may be recursive, so each pair of a position and a match progress is tried only once.
    let mut seen = AHashSet::new();
    let mut furthest = Furthest::default();
    while let Some((position, progress)) = pending.pop() {
        for progress in progress.alternatives().filter(|&one| seen.insert((position, one))) {
            let tokens_used = progress.tokens_used();
            if tokens_used > furthest.tokens_used {
                furthest = Furthest { tokens_used, ..Furthest::default() };
            }
            let is_furthest = tokens_used == furthest.tokens_used;
            if is_furthest
                && let Position::Message(message) = position
                && plan.splits_of(Some(message.id)).is_empty()
            {
                furthest.unsplit.push(&plan.definitions[message.id]);
            }
            for (label, child) in children(plan, pattern, position) {
                let mut next = pattern.step(progress, &label, number_of(plan, position, &label));
                if matches!(label, Label::Value(_)) {
                    // Any regular expression may match some value.
                    next = next.union(pattern.step_any_regex(progress));
                }
                if pattern.matches(next) {
                    return Ok(());
                }
                pending.push((child, next));
                if is_furthest {
                    furthest.next_labels.push(label);
                }
            }
        }
    }
    let hint = hint_for(pattern, &furthest).unwrap_or_default();
    Err(Error::usage(format!("{root_name} has no path {pattern}{hint}")))
}

/// The end of a sentence that names the keys which would split the `messages`, if there are any.
fn keys_to_add(messages: &[&Message]) -> String {
    if messages.is_empty() {
        return String::new();
    }
    let type_names = Vec::from_iter(messages.iter().map(|message| &*message.full_name));
    let keys = keys_to_split(&type_names, messages.iter().flat_map(|message| &message.fields));
    let quoted = Vec::from_iter(keys.iter().map(|key| text::quote(key)));
    format!("; add its key to `by`, such as {}", quoted.join(" or "))
}

/// Why no path matches the token of `pattern` that comes after the `furthest` ones.
fn hint_for(pattern: &Pattern, furthest: &Furthest) -> Option<String> {
    let Furthest { tokens_used, next_labels, unsplit } = furthest;
    match pattern.tokens().get(*tokens_used)? {
        Token::Exactly(Label::Value(value)) => {
            let value = text::quote(value);
            Some(format!(": no `by` gives it the value {value}{}", keys_to_add(unsplit)))
        }
        Token::Matching(_) => Some(format!(": no `by` gives it values{}", keys_to_add(unsplit))),
        Token::Exactly(Label::Field(name)) => {
            let names = next_labels.iter().filter_map(|label| match label {
                Label::Field(name) if !name.starts_with('(') => Some(name),
                _ => None,
            });
            let nearest = text::nearest(name, names, |name| name)?;
            Some(format!(": the field nearest to {name} is {nearest}"))
        }
        _ => None,
    }
}

/// The number of the named field `label` of `position`.
fn number_of(plan: &Plan, position: Position, label: &Label) -> Option<u32> {
    let (Position::Message(message), Label::Field(name)) = (position, label) else { return None };
    plan.definitions[message.id].field_named(name).map(|field| field.number)
}

/// The children that `position` can have. Unknown field numbers and values are endless, so only
/// those that `pattern` names are tried, and the value `(unset)` for its wildcards.
fn children(plan: &Plan, pattern: &Pattern, position: Position) -> Vec<(Label, Position)> {
    match position {
        Position::Leaf => Vec::new(),
        Position::Unknown => unknown_fields(pattern, None),
        Position::Message(message) => {
            match plan.splits_of(Some(message.id)).get(message.splits_passed) {
                Some(split) => values(plan, pattern, message, split),
                None => fields(plan, pattern, message),
            }
        }
    }
}

/// A field for each number in `pattern` that `message` does not declare.
fn unknown_fields(pattern: &Pattern, message: Option<&Message>) -> Vec<(Label, Position)> {
    let mut fields = Vec::new();
    for token in pattern.tokens() {
        if let Token::Number(number) = *token
            && message.is_none_or(|message| message.field(number).is_none())
        {
            fields.push((Label::Field(number.to_string().into()), Position::Unknown));
        }
    }
    fields
}

fn fields(plan: &Plan, pattern: &Pattern, position: MessagePosition) -> Vec<(Label, Position)> {
    let message = &plan.definitions[position.id];
    let first_split = plan.splits_of(Some(position.id)).first();
    let payload_field = first_split.and_then(|split| split.payload_field());
    let mut children = Vec::new();
    for field in &message.fields {
        let mut inner = plan.payload_type(position.id, field);
        if payload_field == Some(field.number) {
            inner = inner.or(position.payload_type);
        }
        let child = match inner {
            Some(id) => {
                Position::Message(MessagePosition { id, splits_passed: 0, payload_type: None })
            }
            None => Position::Leaf,
        };
        children.push((Label::Field(field.name.clone()), child));
    }
    children.extend(unknown_fields(pattern, Some(message)));
    children.push((Label::Field(path::DAMAGED.into()), Position::Leaf));
    if plan.options.external && plan.reference_finder.external_of(Some(position.id)).is_some() {
        children.push((Label::Field(path::EXTERNAL.into()), Position::Leaf));
    }
    children
}

/// The values of `split` that are worth trying: `(unset)`, those that `pattern` names and, if the
/// value gives a payload its type, the name of each type.
fn values(
    plan: &Plan,
    pattern: &Pattern,
    position: MessagePosition,
    split: &Split,
) -> Vec<(Label, Position)> {
    let definitions = &*plan.definitions;
    let mut values = vec![UNSET];
    for token in pattern.tokens() {
        if let Token::Exactly(Label::Value(value)) = token
            && can_give(definitions, split, value)
        {
            values.push(value);
        }
    }
    let gives_type = split.payload_field().is_some();
    if gives_type {
        values.extend(definitions.message_ids().map(|id| &*definitions[id].full_name));
    }
    let mut children = Vec::new();
    for value in values {
        let mut child = MessagePosition { splits_passed: position.splits_passed + 1, ..position };
        if gives_type && value != UNSET {
            child.payload_type = definitions.message_named(value);
        }
        children.push((Label::Value(value.into()), Position::Message(child)));
    }
    children
}

/// Whether some message could get `value` from `split`. A key that is a string can give any value.
fn can_give(definitions: &Definitions, split: &Split, value: &str) -> bool {
    if value == UNSET || value == OTHER || split.regex.is_some() {
        return true;
    }
    match &split.key.leaf {
        Leaf::Kind(rule, known) if rule.named_within.is_empty() => {
            return value.parse::<u32>().is_ok() || known.iter().any(|field| &*field.name == value);
        }
        Leaf::Oneof(_, members) => return members.iter().any(|member| &*member.name == value),
        _ => {}
    }
    match split.key.field() {
        // Ids are replaced by names, and a repeated field gives lists.
        Some(field) if split.ids_of.is_none() && !field.repeated => {
            can_be_shown_as(definitions, field, value)
        }
        _ => true,
    }
}
