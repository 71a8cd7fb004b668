//! The size of one pattern in a finished profile, for a test that holds it to a limit of its own.

use super::measurement::{self, Gap};
use super::reach;
use crate::base::error::{Error, Result};
use crate::base::path::{EXTERNAL, Label};
use crate::base::pattern::Pattern;
use crate::base::remark::remark;
use crate::base::setting::Setting;
use crate::profile::{Profile, ProfileSource, ROOT, RowId, Sizes};

impl Profile {
    /// The bytes at the paths that `pattern` matches, as a budget measures them. A match inside
    /// another counts once.
    ///
    /// As with a budget, it is an error, and never too low a size, if the type has no such path or
    /// if matches may lie in what was not looked into.
    pub fn bytes_at(&self, pattern: &Pattern) -> Result<u64> {
        self.sizes_at(pattern).map(|sizes| sizes.bytes)
    }

    /// The share of the same paths in [`Self::compressed_bytes`].
    pub fn compressed_bytes_at(&self, pattern: &Pattern) -> Result<u64> {
        if self.cost.is_none() {
            return Err(Error::usage(remark!["a compressed size needs ", Setting::Cost]));
        }
        let relations = self.rows.relations(Some(pattern));
        let is_external = |row: RowId| self.rows[row].is_extra(EXTERNAL);
        if self.rows.ids().any(|row| is_external(row) && relations[row].is_covered()) {
            return Err(Gap::CostOfExternalData.error(&pattern.to_string()));
        }
        self.sizes_at(pattern).map(|sizes| sizes.compressed_bytes)
    }

    fn sizes_at(&self, pattern: &Pattern) -> Result<Sizes> {
        if pattern.is_root() {
            return Ok(self.rows[ROOT].sizes());
        }
        self.require_nothing_hidden(pattern).map_err(|gap| gap.error("the input"))?;
        if let Some(depth) = self.options.depth.filter(|&depth| self.may_go_deeper(pattern, depth))
        {
            let start = format!("{pattern} may match paths that are cut off by ");
            return Err(Error::usage(remark![start, Setting::Depth.with(depth)]));
        }
        let matches = self.rows.matches(pattern);
        if matches.is_empty() {
            self.require_possible(pattern)?;
        }
        Ok(self.rows.sum(&matches))
    }

    fn require_nothing_hidden(&self, pattern: &Pattern) -> Result<(), Gap> {
        if measurement::has_opaque_messages(self) {
            return Err(Gap::OpaqueMessages);
        }
        if self.root_type.is_some() {
            measurement::require_mostly_known(
                self.root_type(),
                self.unknown_bytes(),
                self.total_bytes(),
            )?;
        }
        let is_merged = self.source != ProfileSource::Messages && self.files.len() > 1;
        match self.may_hide_matches(pattern, is_merged) {
            true => Err(Gap::HiddenValues(pattern.to_string())),
            false => Ok(()),
        }
    }

    /// Whether `pattern` could match beneath a row that is a leaf only for being at the `depth`.
    fn may_go_deeper(&self, pattern: &Pattern, depth: usize) -> bool {
        let rows = &self.rows;
        let relations = rows.relations(Some(pattern));
        let mut uncovered = rows.ids().filter(|&row| !relations[row].is_covered());
        uncovered.any(|row| {
            let labels = rows.labels_of(row);
            let segments = labels.iter().filter(|label| matches!(label, Label::Field(_))).count();
            let reached = labels.iter().fold(pattern.start(), |at, label| pattern.step(at, label));
            let is_scalar = rows[row].field().is_some_and(|field| field.message().is_none());
            segments >= depth && !rows.has_children(row) && !is_scalar && !reached.is_hopeless()
        })
    }

    /// An error unless one of the root types can have a path that `pattern` matches.
    fn require_possible(&self, pattern: &Pattern) -> Result<()> {
        let mut outcome =
            Err(Error::usage(format!("{pattern} matches nothing{}", pattern.hint_for_no_match())));
        let Some(plan) = self.counts.as_ref().map(|counts| &counts.plan) else { return outcome };
        let names = self.files.iter().filter_map(|file| file.root.as_deref());
        for name in std::collections::BTreeSet::from_iter(names) {
            if let Some(root) = plan.definitions.message_named(name).filter(|_| outcome.is_err()) {
                outcome = reach::validate(plan, root, pattern);
            }
        }
        outcome
    }
}
