//! Pinned types: root types that the user has assigned to files by globs, as in `*.pb=shop.Order`.

use std::collections::BTreeSet;

use crate::base::error::Result;
use crate::base::name_glob::{NameGlob, NameGlobs};
use crate::input::FileNames;

/// A budget file may pin each file of a build, so the globs are matched all at once.
pub struct PinnedTypes {
    /// Each glob, with the name of its type. The first that covers a file decides.
    pub all: Vec<(NameGlob, String)>,
    /// The distinct type names in `all`.
    pub type_names: BTreeSet<String>,
    globs: NameGlobs,
}

impl PinnedTypes {
    pub fn new(all: Vec<(NameGlob, String)>) -> Result<Self> {
        let globs = NameGlobs::new(&Vec::from_iter(all.iter().map(|(glob, _)| glob.clone())))?;
        let type_names = all.iter().map(|(_, name)| name.clone()).collect();
        Ok(Self { all, type_names, globs })
    }

    /// The name of the type of the file that has these `names`, if it is pinned.
    pub fn type_of(&self, names: &FileNames) -> Option<&str> {
        let first = names.all().flat_map(|name| self.globs.covering(name)).min()?;
        let (_, type_name) = &self.all[first];
        Some(type_name)
    }
}
