//! Runs over a set of files, which may be read more than once.

use super::data_files::{DoubleCounts, SharedData};
use super::{FinishedWalk, Run};
use crate::base::error::Result;
use crate::input::Inputs;
use crate::input::files::FileSet;
use crate::profile::Profile;

impl Run<'_> {
    /// The inputs of `files`. Finding the names that links give them can take an extra pass, so it
    /// is done only if names matter: for globs, pinned types or a split by file.
    pub(crate) fn inputs_of(&self, files: &FileSet) -> Result<Inputs<'static>> {
        let names_matter = !files.choice().takes_all()
            || !self.pinned_types()?.all.is_empty()
            || self.options.paths().is_by_file();
        if names_matter {
            files.find_links()?;
        }
        self.progress.add_to_total(files.stored_bytes());
        Ok(files.inputs())
    }

    /// The profile of `files`, which may be saved profiles.
    pub(crate) fn count_files(&self, files: &FileSet) -> Result<Profile> {
        let (walk, ()) = self.walk_files(files, |inputs| Ok((self.walk_and_merge(inputs)?, ())))?;
        self.profile_of(walk)
    }

    /// Calls `walk` on the inputs of `files`, and adds the set's archives and notes to the result.
    /// If a model's data file has counted twice, `walk` is called again and its first result is
    /// dropped.
    pub(crate) fn walk_files<T>(
        &self,
        files: &FileSet,
        walk: impl FnMut(Inputs<'static>) -> Result<(FinishedWalk, T)>,
    ) -> Result<(FinishedWalk, T)> {
        self.walk_chosen_files(files, || self.inputs_of(files), SharedData::CountsInFirst, walk)
    }

    /// Like `walk_files`, for only some of `files`. `inputs` is called once for each walk.
    pub(super) fn walk_chosen_files<T>(
        &self,
        files: &FileSet,
        inputs: impl Fn() -> Result<Inputs<'static>>,
        shared: SharedData,
        mut walk: impl FnMut(Inputs<'static>) -> Result<(FinishedWalk, T)>,
    ) -> Result<(FinishedWalk, T)> {
        let (mut finished, mut result) = walk(inputs()?)?;
        if let Some(owners) = DoubleCounts::among(finished.walked_files(), shared) {
            if files.can_be_read_again() {
                (finished, result) = walk(owners.apply(inputs()?))?;
            } else {
                let warning = "a model's data file counts twice, since a pipe cannot be read again \
                               without it; give files in place of the pipe";
                finished.warnings.push(warning.into());
            }
        }
        finished.tally.findings.archives.extend(files.archives());
        finished.notes.extend_from_slice(files.notes());
        Ok((finished, result))
    }
}
