//! The type of each record of an input whose records name their types in a header. If a record gets
//! no type, its fields are shown by number, as without a schema.
//!
//! The answer for a header depends only on the schema and on the start of the input. So it is the
//! same whichever thread asks first.

use std::cmp::Reverse;
use std::sync::Arc;

use super::named_type::types_named_by;
use super::outline::Outline;
use super::ranking::{TypeChoice, best_fit, scored};
use super::root::Candidates;
use super::sample::Sample;
use crate::base::error::{Error, Result};
use crate::base::remark::remark;
use crate::base::setting::Setting;
use crate::input::framing::TypeHint;
use crate::schema::{Root, Schema};

/// Only this many different headers are judged by what their records hold.
const MAX_SAMPLED_HEADERS: usize = 64;
const TIE_WARNING: &str = "some records fit several types equally well, so their fields go by number; \
                           give only the schema files that they may use";

pub struct RecordTypes {
    schema: Arc<Schema>,
    /// The type for each header at the start of the input. It is `None` if its records get no type.
    sampled: Vec<(TypeHint, Option<Root>)>,
    /// The type that the user gave, if the first records name a different one. It overrides their
    /// header, but a later record whose header is not like theirs is then an error.
    forced: Option<Root>,
}

/// Whether two headers may name versions of the same type. Confluent headers do if they differ only
/// in their schema ids. This is what "alike" means in this file.
fn are_alike(one: &TypeHint, other: &TypeHint) -> bool {
    match (one, other) {
        (TypeHint::Indexes { indexes, .. }, TypeHint::Indexes { indexes: others, .. }) => {
            indexes == others
        }
        _ => one == other,
    }
}

/// Each header of `sample` with its own records. The header with the most records is first.
fn by_header<'s>(sample: &'s Sample) -> Vec<(&'s TypeHint, Sample<'s>)> {
    let mut headers = Vec::new();
    for (hash, hint) in &sample.type_hints {
        if headers.len() < MAX_SAMPLED_HEADERS && headers.iter().all(|&(seen, _)| seen != hint) {
            headers.push((hint, sample.of_one_type(*hash, hint)));
        }
    }
    headers.sort_by_key(|(_, records)| Reverse(records.messages.len()));
    headers
}

impl RecordTypes {
    /// Chooses a type for each header in `sample`. Also returns the type of the input as a whole,
    /// which is the `given` type, or else that of the commonest header that has one.
    pub(super) fn choose(
        schema: Arc<Schema>,
        sample: &Sample,
        given: Option<&Root>,
        first: Option<&Root>,
        is_member: bool,
    ) -> Result<(TypeChoice, Self)> {
        let headers = by_header(sample);
        let are_all_alike = headers.windows(2).all(|pair| are_alike(pair[0].0, pair[1].0));
        let mut types = Self { schema, sampled: Vec::new(), forced: None };
        let mut whole = TypeChoice::of(given);
        for (hint, records) in &headers {
            // A header is expected to have the given type if it may mean that, or if all headers
            // are alike. Otherwise it is expected to have the type of earlier ones like it.
            let expected = match given {
                Some(given) if types.may_mean(hint, given) => Some(given.clone()),
                Some(given) if are_all_alike => {
                    types.forced = Some(given.clone());
                    Some(given.clone())
                }
                _ => types.type_of_alike(hint).flatten(),
            };
            let choice = match expected {
                Some(root) if headers.len() == 1 => TypeChoice::of(Some(&root)),
                Some(root) => TypeChoice::of(Some(&types.expected_or_better(root, hint, records))),
                None => match Candidates::Of(&types.schema).choose(records, first, is_member) {
                    Ok(choice) => choice,
                    Err(tie) if are_all_alike => return Err(tie),
                    Err(_) => TypeChoice { root: None, warning: Some(TIE_WARNING.into()) },
                },
            };
            whole.root = whole.root.or(choice.root.clone());
            whole.warning = whole.warning.or(choice.warning);
            types.sampled.push((TypeHint::clone(hint), choice.root));
        }
        Ok((whole, types))
    }

    fn may_mean(&self, hint: &TypeHint, root: &Root) -> bool {
        types_named_by(&self.schema, hint).iter().any(|named| named.name() == root.name())
    }

    /// The `expected` type, unless it lacks some fields of the `records` and another type that
    /// their header may mean has them all. The indexes `[0]` mean the first type of any file.
    fn expected_or_better(&self, expected: Root, hint: &TypeHint, records: &Sample) -> Root {
        let outline = Outline::of(records);
        if scored(vec![expected.clone()], records, &outline)[0].score.is_complete {
            return expected;
        }
        let mut others = scored(types_named_by(&self.schema, hint), records, &outline);
        others.retain(|other| other.score.is_complete);
        best_fit(others, &outline).ok().flatten().unwrap_or(expected)
    }

    /// The type of the sampled headers that are like `hint`. The result is `None` if there are no
    /// such headers, and `Some(None)` if they have different types or none.
    fn type_of_alike(&self, hint: &TypeHint) -> Option<Option<Root>> {
        let mut alike = self.sampled.iter().filter(|(sampled, _)| are_alike(sampled, hint));
        let (_, first) = alike.next()?;
        let name = first.as_ref().map(Root::name);
        if alike.any(|(_, other)| other.as_ref().map(Root::name) != name) {
            return Some(None);
        }
        Some(first.clone())
    }

    /// The type of the records with this header, or `None` if they get no type.
    pub fn of(&self, hint: &TypeHint) -> Result<Option<Root>> {
        if let Some((_, root)) = self.sampled.iter().find(|(sampled, _)| sampled == hint) {
            return Ok(root.clone());
        }
        let named = types_named_by(&self.schema, hint);
        if let Some(root) = self.type_of_alike(hint) {
            // A new schema id is taken as a new version of the sampled type. But if several files
            // have a type at these indexes, it could be any of them, so it gets none.
            return Ok(if named.len() > 1 { None } else { root });
        }
        if let Some(name) = self.forced.as_ref().map(Root::name) {
            return Err(Error::usage(remark![
                format!("the records name different types, and the first are not {name}; "),
                "leave out ",
                Setting::RootType,
            ]));
        }
        match &named[..] {
            [only] => Ok(Some(only.clone())),
            _ => Ok(None),
        }
    }
}
