//! The `--by` worth trying, where one generic field holds most of a known format.

use crate::dialect::{self, SplitHint};
use crate::profile::Profile;

/// The hint, and the bytes that its messages hold.
pub fn for_profile(profile: &Profile) -> Option<(&'static SplitHint, u64)> {
    if !profile.options.by.is_empty() {
        return None;
    }
    dialect::ALL.iter().flat_map(|dialect| dialect.hints).find_map(|hint| {
        let rows = || profile.outermost(|row| &*row.type_name == hint.type_name);
        let bytes = rows().map(|row| row.bytes).sum();
        let has_several = rows().map(|row| row.count).sum::<u64>() > 1;
        (has_several && bytes > profile.total_bytes() / 2).then_some((hint, bytes))
    })
}
