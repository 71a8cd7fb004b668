//! Finding a type or field by the name that a user typed.

use std::sync::Arc;

use super::definitions::Definitions;
use super::message_type::{Field, MessageId, short_name};
use crate::base::error::{Error, Result};
use crate::base::text;

/// How many names an error lists.
const MAX_LISTED: usize = 12;

impl Definitions {
    /// The type among `ids` whose full name is `name`, or else ends in it. A leading dot asks for
    /// the full name alone. If several end in it, the one of the earliest rank wins (see
    /// `builtin::RANKS`), and a tie is an error.
    pub fn find(
        &self,
        name: &str,
        ids: impl Iterator<Item = MessageId>,
    ) -> Result<Option<MessageId>> {
        let ending = format!(".{name}");
        let mut found = Vec::new();
        for id in ids {
            let full_name = self.name_of(id);
            if full_name == name.strip_prefix('.').unwrap_or(name) {
                return Ok(Some(id));
            } else if full_name.ends_with(&ending) {
                found.push(id);
            }
        }
        let rank = |id: &MessageId| self.rank_ends.partition_point(|&end| end <= id.index());
        let first_rank = found.iter().map(rank).min();
        found.retain(|id| Some(rank(id)) == first_rank);
        if found.len() > 1 {
            let names = list(found.iter().map(|&id| self.name_of(id)));
            return Err(Error::usage(format!("{name} could be {names}; give the full name")));
        }
        Ok(found.pop())
    }

    /// The error for a `name` that is no type. It suggests the most similar name among `ids`.
    pub fn no_such_type(&self, name: &str, ids: impl Iterator<Item = MessageId>) -> Error {
        let name = name.trim_start_matches('.');
        let full_names = ids.map(|id| self.name_of(id));
        let nearest = if name.contains('.') {
            text::nearest(name, full_names, |full_name| full_name)
        } else {
            text::nearest(name, full_names, |full_name| short_name(full_name))
        };
        let hint = hint_at(nearest);
        Error::usage(format!("the schema has no message type {name}{hint}"))
    }

    pub fn find_field(&self, message: MessageId, name: &str) -> Result<&Arc<Field>> {
        let message = &self[message];
        message.field_named(name).ok_or_else(|| {
            let nearest = text::nearest(name, &message.fields, |field| &field.name);
            let hint = hint_at(nearest.map(|field| &*field.name));
            Error::usage(format!("{} has no field {name}{hint}", message.full_name))
        })
    }
}

fn hint_at(nearest: Option<&str>) -> String {
    match nearest {
        Some(name) => format!("; the nearest is {name}"),
        None => String::new(),
    }
}

/// `a, b, c`, cut short if there are many.
pub fn list<'a>(names: impl ExactSizeIterator<Item = &'a str>) -> String {
    let more = names.len().saturating_sub(MAX_LISTED);
    let listed = names.take(MAX_LISTED).collect::<Vec<_>>().join(", ");
    if more == 0 { listed } else { format!("{listed} and {more} more") }
}
