//! The types that a stored result has read its files as.

use std::collections::BTreeMap;

use ahash::{AHashMap, AHashSet};

use crate::profile::Profile;
use crate::schema::{Root, Schema};

/// In a diff against a stored result, each new file is read as the type that the stored file of
/// that name had. So a schema that a later release builds in does not change the diff.
pub struct StoredTypes {
    /// The type of each file, by file name. It is `None` for a file that was read without a type.
    pub(super) by_name: AHashMap<String, Option<Root>>,
    /// The distinct types in `by_name`, in order of type name.
    pub(super) roots: Vec<Root>,
    /// The names of the files that were not protobuf.
    pub(super) others: AHashSet<String>,
    /// Whether every file was read without a type, so that a new file is too.
    pub(super) is_all_raw: bool,
}

impl StoredTypes {
    /// A file that is empty, or whose type `schema` lacks, gets no entry in `by_name`.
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
