//! Globs over the names of files.

use std::fmt;
use std::str::FromStr;

use globset::{GlobBuilder, GlobMatcher};

use super::error::{Error, Result};

/// A glob over the names of files, read as in a `.gitignore`.
///
/// `*` stays within a folder, and `**` crosses any number. A glob that matches a folder covers all
/// in it, and one without a slash matches at any depth.
#[derive(Debug, Clone)]
pub struct NameGlob {
    text: String,
    matcher: GlobMatcher,
    is_at_any_depth: bool,
}

impl FromStr for NameGlob {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let text = text.replace('\\', "/");
        let glob = Self::anchored(text.trim_start_matches("./").trim_end_matches('/'))?;
        Ok(Self { is_at_any_depth: !glob.text.contains('/'), ..glob })
    }
}

impl fmt::Display for NameGlob {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str(&self.text)
    }
}

super::as_text::serde_as_text!(NameGlob);

impl NameGlob {
    /// A glob that matches from the start of a name, even if it has no slash.
    pub(crate) fn anchored(text: &str) -> Result<Self> {
        // A brace is a character of a name here, and no list of alternatives.
        let literal_braces = text.replace('{', "[{]").replace('}', "[}]");
        let glob = GlobBuilder::new(&literal_braces).literal_separator(true).build();
        let glob =
            glob.map_err(|cause| Error::usage(format!("{text} is not a glob: {}", cause.kind())))?;
        Ok(Self { text: text.into(), matcher: glob.compile_matcher(), is_at_any_depth: false })
    }

    /// Whether the glob matches all of `name`.
    pub(crate) fn matches(&self, name: &str) -> bool {
        self.matcher.is_match(name)
    }

    /// Whether the glob matches the file called `name`, or a folder that it lies in.
    pub(crate) fn covers(&self, name: &str) -> bool {
        if self.is_at_any_depth {
            return name.split('/').any(|part| self.matches(part));
        }
        let mut folders = name.match_indices('/').map(|(end, _)| &name[..end]);
        self.matches(name) || folders.any(|folder| self.matches(folder))
    }
}
