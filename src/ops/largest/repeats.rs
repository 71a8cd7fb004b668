//! The values that occur more than once in a root message, among the largest of an input.

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::sync::Arc;

use super::Largest;
use crate::base::pattern::Pattern;
use crate::profile::{NamedTally, Outlier};
use crate::schema::Field;

/// This many of the largest values are compared.
const COMPARED: usize = 4096;
/// This many places of one value are kept.
const PLACES: usize = 3;

/// One value of a field, and the first places at which one root message has it.
#[derive(Debug, Clone)]
pub struct Repeated {
    pub field: Arc<Field>,
    pub places: Vec<Outlier>,
}

impl Largest {
    pub fn of_values() -> Self {
        let mut largest = Self::new(Pattern::everything(), COMPARED);
        largest.contests.are_values = true;
        largest
    }

    /// The repeated values. Those whose copies take most come first.
    pub fn repeats(mut self, named: &NamedTally) -> Vec<Repeated> {
        self.prune();
        let mut copies = BTreeMap::<_, Vec<_>>::new();
        for candidate in &self.candidates {
            let message = candidate.ancestry.outwards().last().map(|root| root.index);
            if let Some(field) = named.paths.field_of(candidate.ancestry.node) {
                let key = (
                    candidate.rank.place.input,
                    message,
                    &field.owner,
                    field.number,
                    candidate.hash,
                );
                copies.entry(key).or_default().push((field, candidate));
            }
        }
        let mut copies: Vec<_> = copies.into_values().filter(|alike| alike.len() > 1).collect();
        copies.sort_by_key(|alike| {
            let (_, first) = alike[0];
            let Reverse(bytes) = first.rank.bytes;
            (Reverse(bytes * (alike.len() as u64 - 1)), first.rank)
        });
        let repeated = copies.into_iter().map(|alike| Repeated {
            field: alike[0].0.clone(),
            places: alike.iter().take(PLACES).map(|(_, copy)| copy.outlier(named)).collect(),
        });
        repeated.collect()
    }
}
