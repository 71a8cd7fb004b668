//! The keys that a user can split by, and what a plan keeps of each.

use super::options::FILE_KEY;
use super::split::Split;
use crate::base::path;
use crate::count::dialect::{self, TrackerRequest, Tracking};
use crate::schema::MessageId;

/// One key that the user splits by.
#[derive(Debug, Default)]
pub struct RequestedKey {
    /// The key's text, with every name in full.
    pub name: String,
    /// The types that it splits. It is empty for a key of field numbers, such as `3.1`.
    pub types: Vec<MessageId>,
    /// The type that its text begins with. For the map `Pod.labels` this is `Pod`, while `types`
    /// has the type of the map's entries.
    pub named_type: Option<MessageId>,
    /// The key to suggest instead if nearly all values of this one are `(unset)`.
    pub alternative: Option<String>,
}

/// A named key: a word that [`Profiler::split_by`](crate::Profiler::split_by) takes in place of a
/// field.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub struct KeyWord {
    /// The word, such as `category`.
    pub name: &'static str,
    /// What it splits, and by what.
    pub about: &'static str,
    /// The format that it applies to, or `None` if it applies to any input.
    pub format: Option<&'static str>,
}

/// Every named key, grouped by format. A word occurs once for each format that has it.
pub fn named_keys() -> impl Iterator<Item = KeyWord> {
    let file = KeyWord { name: FILE_KEY, about: "files, by their name", format: None };
    let of_dialects = dialect::named_keys().map(|(dialect, key)| KeyWord {
        name: key.name,
        about: key.about,
        format: Some(dialect.noun),
    });
    [file].into_iter().chain(of_dialects)
}

/// What is needed to make a dialect's tracker for each input.
#[derive(Debug)]
pub struct TrackerSetup {
    /// The dialect's description of its tracker.
    pub tracking: &'static Tracking,
    /// The types that the tracker scans, leaving out those that the schema lacks.
    pub scanned_types: Vec<MessageId>,
    /// The keys that the tracker is asked for.
    pub wanted: TrackerRequest,
}

/// A node in the tree of keys made of field numbers. The key `3.2.1` makes nodes for the root, `3`
/// and `3.2`, and splits the last by its field 1. `Plan::numbered` lists the nodes, root first.
#[derive(Debug, Default)]
pub struct NumberedPath {
    /// The field number of each child, and the child's index in `Plan::numbered`.
    pub children: Vec<(u32, usize)>,
    pub splits: Vec<Split>,
}

/// Divides `KEY~REGEX` into its two parts. A tilde in a bracket belongs to the key.
pub fn split_key_and_regex(spec: &str) -> (&str, Option<&str>) {
    for (at, _) in spec.match_indices('~') {
        let key = &spec[..at];
        // This tilde is the separator unless it lies in `[...]`, where `key` would not parse.
        if !key.contains('[') || path::parse(key.trim_start_matches('.')).is_ok() {
            return (key, Some(&spec[at + 1..]));
        }
    }
    (spec, None)
}

/// Whether the key in `spec` is made of the numbers of fields, and so needs no schema.
pub fn is_numbered(spec: &str) -> bool {
    let (key, _) = split_key_and_regex(spec);
    key.trim_start_matches('.').split('.').all(|part| part.parse::<u32>().is_ok())
}
