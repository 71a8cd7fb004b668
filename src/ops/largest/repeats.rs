//! The values that occur more than once in a root message, among the largest of an input.

use std::cmp::Reverse;
use std::sync::Arc;

use ahash::AHashMap;

use super::candidate::Candidate;
use crate::profile::{NamedTally, OffsetIn, Outlier};
use crate::schema::Field;

/// This many occurrences of one value are kept.
const MAX_OCCURRENCES: usize = 3;

/// One value of a field, and its first occurrences within one root message.
#[derive(Debug, Clone)]
pub struct RepeatedValue {
    pub field: Arc<Field>,
    pub occurrences: Vec<Outlier>,
}

/// The bytes of all the `copies` of a value but the first.
fn repeated_bytes(copies: &[&Candidate]) -> u64 {
    copies[0].bytes() * (copies.len() as u64 - 1)
}

/// The values that repeat among the ranked `candidates`, with the most bytes in copies first.
pub fn repeated_values(
    candidates: &[Candidate],
    named: &NamedTally,
    offsets_in: &[OffsetIn],
) -> Vec<RepeatedValue> {
    let mut by_value = AHashMap::<_, Vec<&Candidate>>::new();
    for candidate in candidates {
        let Some(field) = named.paths.field_of(candidate.ancestry.node) else { continue };
        let record = candidate.ancestry.outwards().last().map(|root| root.index);
        let value =
            (candidate.rank.position.input, record, &field.owner, field.number, candidate.hash);
        by_value.entry(value).or_default().push(candidate);
    }
    let mut repeated = Vec::from_iter(by_value.into_values().filter(|copies| copies.len() > 1));
    repeated.sort_by_key(|copies| (Reverse(repeated_bytes(copies)), copies[0].rank));
    let mut values = Vec::new();
    for copies in repeated {
        let Some(field) = named.paths.field_of(copies[0].ancestry.node) else { continue };
        let occurrences =
            copies.iter().take(MAX_OCCURRENCES).map(|copy| copy.outlier(named, offsets_in));
        values.push(RepeatedValue { field: field.clone(), occurrences: occurrences.collect() });
    }
    values
}
