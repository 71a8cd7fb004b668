//! What is most worth trying next on a known format.

use std::cmp::Reverse;

use crate::count::dialect::{self, Hint};
use crate::profile::Profile;

/// One or two hints, each with the bytes that its messages hold. Of those that apply, a dialect's
/// first come first.
pub fn for_profile(profile: &Profile) -> Vec<(&'static Hint, u64)> {
    /// A hint is about at least this part of the whole, unless there is no other.
    const LEAST_PART: u64 = 8;
    if profile.options.by.iter().any(|key| key != crate::count::plan::FILE_KEY) {
        return Vec::new();
    }
    let is_used = |it: &&&dialect::Dialect| {
        it.roots.iter().any(|root| {
            profile.rows.iter().any(|row| row.level <= 1 && &*row.type_name == root.name)
        })
    };
    let weighed =
        dialect::ALL.iter().filter(is_used).flat_map(|dialect| dialect.hints).map(|hint| {
            (
                hint,
                profile
                    .outermost(|row| &*row.type_name == hint.type_name)
                    .map(|row| row.bytes)
                    .sum::<u64>(),
            )
        });
    let mut hints = Vec::from_iter(weighed.filter(|it| it.1 > 0));
    let largest = hints.iter().copied().min_by_key(|it| Reverse(it.1));
    hints.retain(|it| it.1 >= profile.total_bytes() / LEAST_PART);
    hints.truncate(2);
    if hints.is_empty() { Vec::from_iter(largest) } else { hints }
}
