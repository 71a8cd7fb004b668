//! What is most worth trying next on a known format.

use std::cmp::Reverse;

use crate::count::dialect::{self, Dialect, Hint};
use crate::count::plan::FILE_KEY;
use crate::profile::Profile;

/// A hint is about at least this part of the whole, unless there is no other.
const LEAST_PART: u64 = 8;

/// One or two hints, each with the bytes that its messages hold. Of those that apply, a dialect's
/// first come first.
pub fn for_profile(profile: &Profile) -> Vec<(&'static Hint, u64)> {
    if profile.options.by.iter().any(|key| key != FILE_KEY) {
        return Vec::new();
    }
    let is_root =
        |name: &str| profile.rows.iter().any(|row| row.level <= 1 && &*row.type_name == name);
    let is_used = |dialect: &&Dialect| dialect.roots.iter().any(|root| is_root(root.name));
    let bytes_of = |hint: &Hint| -> u64 {
        profile.rows.outermost(|row| &*row.type_name == hint.type_name).map(|row| row.bytes).sum()
    };
    let hints = dialect::ALL.into_iter().filter(is_used).flat_map(|dialect| dialect.hints);
    let mut hints =
        Vec::from_iter(hints.map(|hint| (hint, bytes_of(hint))).filter(|&(_, bytes)| bytes > 0));
    let largest = hints.iter().copied().min_by_key(|&(_, bytes)| Reverse(bytes));
    hints.retain(|&(_, bytes)| bytes >= profile.total_bytes() / LEAST_PART);
    hints.truncate(2);
    if hints.is_empty() { Vec::from_iter(largest) } else { hints }
}
