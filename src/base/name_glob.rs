//! Globs over the names of files.

use std::fmt;
use std::str::FromStr;

use globset::{GlobBuilder, GlobMatcher, GlobSet};

use super::error::{Error, Result};

/// A glob over the names of files, read as in a `.gitignore`.
///
/// `*` stays within a folder, and `**` crosses any number. A glob that matches a folder covers all
/// in it. One without a slash matches at any depth, and `./name` or `/name` only at the top. Unlike
/// in git, a slash at the end is ignored, and `\` is a slash.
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
        let text = text.trim_end_matches('/');
        let glob = Self::anchored(text.trim_start_matches("./").trim_start_matches('/'))?;
        if !text.contains('/') {
            return Ok(Self { is_at_any_depth: true, ..glob });
        }
        // `./a` has lost its prefix above. It gets it back, or its saved text would match at any depth.
        if !glob.text.contains('/') {
            return Ok(Self { text: format!("./{}", glob.text), ..glob });
        }
        Ok(glob)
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
        let glob = GlobBuilder::new(&with_literal_braces(text)).literal_separator(true).build();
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
        with_its_folders(name).any(|start| self.matches(start))
    }
}

/// Puts each brace of `glob` in a class, as `[{]`, unless it is in one already. A brace is then a
/// character of a name, and no list of alternatives.
fn with_literal_braces(glob: &str) -> String {
    let mut result = String::new();
    // The offset of the `[` of the class that is open.
    let mut class_start = None;
    for (offset, character) in glob.char_indices() {
        match (character, class_start) {
            ('{' | '}', None) => {
                result.extend(['[', character, ']']);
                continue;
            }
            ('[', None) => class_start = Some(offset),
            // A `]` that comes first in a class is a character of it.
            (']', Some(start)) if !["[", "[!"].contains(&&glob[start..offset]) => {
                class_start = None
            }
            _ => {}
        }
        result.push(character);
    }
    result
}

/// Each folder that the file called `name` lies in, and then the name itself: `a`, `a/b`, `a/b/c`.
pub fn with_its_folders(name: &str) -> impl Iterator<Item = &str> {
    name.match_indices('/').map(|(end, _)| &name[..end]).chain([name])
}

/// Many globs, which are matched all at once. A budget file may have one for each file of a build.
#[derive(Debug, Clone)]
pub(crate) struct NameGlobs {
    set: GlobSet,
    is_at_any_depth: Vec<bool>,
}

impl NameGlobs {
    pub fn new(globs: &[NameGlob]) -> Result<Self> {
        let set = GlobSet::new(globs.iter().map(|glob| glob.matcher.glob()));
        let set = set.map_err(|cause| Error::usage(format!("the globs are too many: {cause}")))?;
        Ok(Self { set, is_at_any_depth: globs.iter().map(|glob| glob.is_at_any_depth).collect() })
    }

    pub fn is_empty(&self) -> bool {
        self.set.is_empty()
    }

    /// The indexes of the globs that cover `name`, in any order and perhaps more than once.
    pub fn covering(&self, name: &str) -> Vec<usize> {
        let of_parts = name.split('/').flat_map(|part| self.set.matches(part));
        let of_starts = with_its_folders(name).flat_map(|start| self.set.matches(start));
        let mut indexes = Vec::from_iter(of_parts.filter(|&index| self.is_at_any_depth[index]));
        indexes.extend(of_starts.filter(|&index| !self.is_at_any_depth[index]));
        indexes
    }

    pub fn any_covers(&self, name: &str) -> bool {
        !self.covering(name).is_empty()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_leading_slash_keeps_a_glob_at_the_top_also_once_it_is_stored() {
        for (text, covers_nested) in [
            ("a.pb", true),
            ("a.pb/", true),
            ("./a.pb", false),
            ("/a.pb", false),
            (".\\*.pb", false),
        ] {
            let glob: NameGlob = text.parse().unwrap();
            let stored: NameGlob = glob.to_string().parse().unwrap();
            for glob in [glob, stored] {
                assert!(glob.covers("a.pb"), "{text}");
                assert_eq!(glob.covers("sub/a.pb"), covers_nested, "{text}");
                let set = NameGlobs::new(&[glob]).unwrap();
                assert_eq!(set.any_covers("sub/a.pb"), covers_nested, "{text}");
            }
        }
    }

    #[test]
    fn a_brace_is_a_character_within_a_class_and_without() {
        for text in ["{a}.pb", "[{]a[}].pb", "[]{]a[!{].pb"] {
            let glob: NameGlob = text.parse().unwrap();
            assert!(glob.covers("{a}.pb") && !glob.covers("a.pb"), "{text}");
        }
        assert!("[[]{a}".parse::<NameGlob>().unwrap().covers("[{a}"));
    }
}
