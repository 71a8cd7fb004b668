//! The size of one pattern in a finished profile, for a test that holds it to a limit of its own.

use std::collections::BTreeSet;

use super::measurement::cannot_be_measured;
use crate::base::error::{Error, Result};
use crate::base::pattern::Pattern;
use crate::base::remark::remark;
use crate::base::setting::Setting;
use crate::profile::{Profile, ROOT, Sizes, Target, reach};

impl Profile {
    /// The bytes at the paths that `pattern` matches, as a budget measures them. A match inside
    /// another counts once.
    ///
    /// It is an error, and never too low a size, if the type has no such path or if a match may lie
    /// in bytes that were not seen.
    pub fn bytes_at(&self, pattern: &Pattern) -> Result<u64> {
        self.sizes_at(pattern).map(|sizes| sizes.bytes)
    }

    /// The share of the same paths in [`Self::compressed_bytes`].
    pub fn compressed_bytes_at(&self, pattern: &Pattern) -> Result<u64> {
        if self.cost.is_none() {
            return Err(Error::usage(remark!["a compressed size needs ", Setting::Cost]));
        }
        self.sizes_at(pattern).map(|sizes| sizes.compressed_bytes)
    }

    fn sizes_at(&self, pattern: &Pattern) -> Result<Sizes> {
        if pattern.is_root() {
            return Ok(self.rows[ROOT].sizes());
        }
        let plan = self.counts.as_ref().map(|counts| &counts.plan);
        let target = Target::new(pattern, plan);
        let coverage = self.coverage(&target);
        if let Some(unseen) = coverage.worst_unseen() {
            return Err(cannot_be_measured(&pattern.to_string(), unseen.describe(Some(self))));
        }
        if coverage.matched.is_empty() {
            self.require_possible(pattern)?;
        }
        Ok(self.rows.sum(&coverage.matched))
    }

    /// An error unless one of the root types can have a path that `pattern` matches.
    fn require_possible(&self, pattern: &Pattern) -> Result<()> {
        let hint = self.hint_for_no_match(pattern);
        let mut failure = Error::usage(remark![format!("{pattern} matches nothing"), hint]);
        let Some(counts) = &self.counts else { return Err(failure) };
        let names = BTreeSet::from_iter(self.files.iter().filter_map(|file| file.root.as_deref()));
        for name in names {
            let Some(root) = counts.plan.definitions.message_named(name) else { continue };
            match reach::validate(&counts.plan, root, pattern) {
                Ok(()) => return Ok(()),
                Err(error) => failure = error,
            }
        }
        Err(failure)
    }
}
