//! Globs over the names of files, as `.gitignore` reads them.

use std::fmt;
use std::str::FromStr;

use crate::base::error::{Error, Result};

/// `*` stays within a folder, and `**` crosses any number. A glob that matches a folder covers all
/// in it, and one without a slash matches at any depth.
#[derive(Debug, Clone, PartialEq)]
pub struct NameGlob(glob::Pattern);

impl FromStr for NameGlob {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let text = text.replace('\\', "/");
        let pattern = glob::Pattern::new(text.trim_start_matches("./").trim_end_matches('/'));
        pattern
            .map(Self)
            .map_err(|cause| Error::usage(format!("{text} is not a glob: {}", cause.msg)))
    }
}

impl fmt::Display for NameGlob {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(out)
    }
}

impl NameGlob {
    pub fn covers(&self, name: &str) -> bool {
        let options =
            glob::MatchOptions { require_literal_separator: true, ..glob::MatchOptions::new() };
        let matches = |part: &str| self.0.matches_with(part, options);
        match self.0.as_str().contains('/') {
            true => matches(name) || name.match_indices('/').any(|(end, _)| matches(&name[..end])),
            false => name.split('/').any(matches),
        }
    }
}
