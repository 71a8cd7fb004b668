//! Finding a type or field by the name that a user typed.

use std::sync::Arc;

use super::definitions::{Definitions, MessageId};
use super::message_type::{Field, short_name};
use crate::base::error::{Error, Result};
use crate::base::text;

/// How many names an error lists.
const LISTED: usize = 12;

impl Definitions {
    /// The type among `ids` whose full name is `name`, or else ends in it. A leading dot asks
    /// for the full name alone. Several such types are an error.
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

    /// The error for a `name` that is no type, with the nearest of `ids`.
    pub fn no_such_type(&self, name: &str, ids: impl Iterator<Item = MessageId>) -> Error {
        let name = name.trim_start_matches('.');
        let full_names = ids.map(|id| self.name_of(id));
        let compared = if name.contains('.') { |name| name } else { short_name };
        let pairs = full_names.map(|full_name| (full_name, compared(full_name)));
        let hint = text::nearest(name, pairs, |&(_, compared)| compared)
            .map(|(full_name, _)| format!("; the nearest is {full_name}"))
            .unwrap_or_default();
        Error::usage(format!("the schema has no message type {name}{hint}"))
    }

    pub fn find_field(&self, message: MessageId, name: &str) -> Result<&Arc<Field>> {
        let message = &self[message];
        message.field_named(name).ok_or_else(|| {
            let hint = text::nearest(name, &message.fields, |field| &field.name)
                .map(|field| format!("; the nearest is {}", field.name))
                .unwrap_or_default();
            Error::usage(format!("{} has no field {name}{hint}", message.full_name))
        })
    }
}

/// `a, b, c`, cut short if there are many.
pub fn list<'a>(names: impl ExactSizeIterator<Item = &'a str>) -> String {
    let more = names.len().saturating_sub(LISTED);
    let listed = names.take(LISTED).collect::<Vec<_>>().join(", ");
    if more == 0 { listed } else { format!("{listed} and {more} more") }
}
