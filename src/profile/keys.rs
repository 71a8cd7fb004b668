//! The keys that a front end can offer for the inputs of a profile.

use super::Profile;
use crate::count::dialect::Dialect;
use crate::count::plan::{KeyWord, named_keys};

impl Profile {
    /// The keys that these inputs could be split by, each with a description: the named keys of
    /// their formats, `file` if there are several, and any field that names their largest messages.
    pub fn keys(&self) -> Vec<(String, String)> {
        let dialects = self.files.iter().filter_map(|file| Dialect::of_root(file.root.as_deref()?));
        let formats = ahash::AHashSet::from_iter(dialects.map(|dialect| dialect.noun));
        let applies = |word: &KeyWord| match word.format {
            Some(format) => formats.contains(format),
            None => self.files.len() > 1,
        };
        let mut keys = Vec::new();
        for word in named_keys().filter(applies) {
            keys.push((word.name.into(), word.about.into()));
        }
        if let Some(suggested) = &self.suggested_key {
            keys.push((suggested.key.clone(), format!("the messages at {}", suggested.path)));
        }
        keys
    }

    /// Whether each key that the profile is split by has found something to split.
    pub fn keys_apply(&self) -> bool {
        if self.options.is_by_file() && self.files.len() < 2 {
            return false;
        }
        let has_value = |key: &String| self.rows.ids().any(|id| self.key_of(id) == Some(key));
        self.key_names.iter().all(has_value)
    }
}
