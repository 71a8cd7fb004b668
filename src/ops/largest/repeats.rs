//! The values that occur more than once in a root message, among the largest of an input.

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::sync::Arc;

use super::candidate::Candidate;
use crate::profile::{NamedTally, OffsetIn, Outlier};
use crate::schema::Field;

/// This many places of one value are kept.
const MAX_PLACES: usize = 3;

/// One value of a field, and the first places at which one root message has it.
#[derive(Debug, Clone)]
pub struct RepeatedValue {
    pub field: Arc<Field>,
    pub places: Vec<Outlier>,
}

/// What the copies of a value have in common.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct ValueKey<'a> {
    input: usize,
    root_message: Option<u64>,
    field_owner: &'a str,
    field_number: u32,
    hash: u64,
}

struct Copies<'a> {
    field: &'a Arc<Field>,
    candidates: Vec<&'a Candidate>,
}

impl Copies<'_> {
    /// The bytes of all the copies but the first.
    fn repeated_bytes(&self) -> u64 {
        self.candidates[0].bytes() * (self.candidates.len() as u64 - 1)
    }
}

/// The values that repeat among the ranked `candidates`. Those whose copies take most come first.
pub fn repeated_values(
    candidates: &[Candidate],
    named: &NamedTally,
    offsets_in: &[OffsetIn],
) -> Vec<RepeatedValue> {
    let mut by_value = BTreeMap::new();
    for candidate in candidates {
        let Some(field) = named.paths.field_of(candidate.ancestry.node) else { continue };
        let key = ValueKey {
            input: candidate.rank.place.input,
            root_message: candidate.ancestry.outwards().last().map(|root| root.index),
            field_owner: &field.owner,
            field_number: field.number,
            hash: candidate.hash,
        };
        let copies = by_value.entry(key).or_insert(Copies { field, candidates: Vec::new() });
        copies.candidates.push(candidate);
    }
    let mut repeated = Vec::from_iter(by_value.into_values());
    repeated.retain(|copies| copies.candidates.len() > 1);
    repeated.sort_by_key(|copies| (Reverse(copies.repeated_bytes()), copies.candidates[0].rank));
    let mut values = Vec::new();
    for copies in repeated {
        let places =
            copies.candidates.iter().take(MAX_PLACES).map(|copy| copy.outlier(named, offsets_in));
        values.push(RepeatedValue { field: copies.field.clone(), places: places.collect() });
    }
    values
}
