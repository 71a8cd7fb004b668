//! The types that a stored result has read its files as.

use std::collections::BTreeMap;

use ahash::{AHashMap, AHashSet};

use crate::profile::Profile;
use crate::schema::{Root, Schema};

/// The files that a stored result is compared with are read as its own were, so that a schema that
/// is built in later changes no diff.
pub struct StoredTypes {
    /// The type of each file. It is `None` for a file that was read by number.
    pub(super) by_name: AHashMap<String, Option<Root>>,
    /// Those types, in order of name.
    pub(super) roots: Vec<Root>,
    /// The names of the files that were not protobuf.
    pub(super) others: AHashSet<String>,
    /// Whether every file was read by number, so that a new one is too.
    pub(super) is_all_raw: bool,
}

impl StoredTypes {
    /// A type that `schema` lacks decides nothing.
    pub fn of(stored: &Profile, schema: &Schema) -> Self {
        let mut roots = BTreeMap::new();
        let mut by_name = AHashMap::new();
        let mut others = AHashSet::new();
        for file in stored.files.iter() {
            let name = file.names.name.clone();
            if file.messages == 0 {
                others.insert(name);
            } else if file.total_bytes == 0 {
                continue;
            } else if let Some(type_name) = &file.root {
                let root = roots.entry(type_name).or_insert_with(|| schema.root(type_name).ok());
                if root.is_some() {
                    by_name.insert(name, root.clone());
                }
            } else {
                by_name.insert(name, None);
            }
        }
        let is_all_raw = roots.is_empty() && !by_name.is_empty();
        Self { by_name, roots: roots.into_values().flatten().collect(), others, is_all_raw }
    }
}
