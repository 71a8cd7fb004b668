//! Which files of a baseline matter to a check, judged by their names.

use std::sync::Arc;

use ahash::AHashSet;

use super::Budget;
use super::measured::MeasuredFile;
use super::measurer::{ChosenFiles, Measurer};
use super::places::InputPlaces;
use crate::input::facts::ending_of;
use crate::input::files::FileSet;
use crate::input::kind::SAVED_PROFILE_ENDING;
use crate::input::{FileKind, FileNames};
use crate::ops::diff::Side;

/// Tells which old files would have been inputs: those that the same search takes, and whose names
/// end as some input's does.
#[derive(Clone)]
pub struct InputFilter {
    files: FileSet,
    endings: AHashSet<Option<String>>,
}

impl InputFilter {
    pub fn new(files: &FileSet, inputs: &[MeasuredFile]) -> Self {
        let endings =
            inputs.iter().flat_map(MeasuredFile::all_names).map(ending_without_version).collect();
        Self { files: files.clone(), endings }
    }

    /// `would_choose` and `has_like_ending`, for a file called `name` that has not been read yet.
    fn takes_unread(&self, name: &str) -> bool {
        self.files.choice().takes(name)
            && self.files.would_find(&FileNames::new(name.into()))
            && self.endings.contains(&ending_without_version(name))
    }

    pub fn has_like_ending(&self, file: &MeasuredFile) -> bool {
        file.facts.names.all().any(|name| self.endings.contains(&ending_without_version(name)))
    }

    /// Whether the globs that chose the inputs would take an old `file`, whatever its ending.
    pub fn would_choose(&self, file: &MeasuredFile) -> bool {
        // If the inputs are saved profiles, the search is for those and not for the files in them.
        let finds_stored = self.endings.contains(&Some(SAVED_PROFILE_ENDING.into()));
        file.is_chosen_by(self.files.choice())
            && (finds_stored || self.files.would_find(&file.facts.names))
    }
}

/// The ending of `name`, before any version or hash: `so` for `lib.so.1.2`, `pb` for `m.pb.3fa9c1`.
fn ending_without_version(mut name: &str) -> Option<String> {
    while let Some((stem, last)) = name.rsplit_once('.')
        && is_version(last)
    {
        name = stem;
    }
    ending_of(name)
}

/// Whether the `text` after a dot is a number, a hash, or the end of a version such as `1.0-rc1`.
fn is_version(text: &str) -> bool {
    /// Text this short may be a real ending, such as `7z` or `db`, so it must be all digits.
    const MAX_ENDING_BYTES: usize = 4;
    if text.len() <= MAX_ENDING_BYTES {
        return text.parse::<u32>().is_ok();
    }
    let begins_with_digit = text.starts_with(|first: char| first.is_ascii_digit());
    let is_hex = text.chars().all(|character| character.is_ascii_hexdigit());
    (begins_with_digit || is_hex) && !text.contains('/')
}

/// A file that has gone matters if the `inputs` were searched for, or to the growth of a sum.
pub fn needs_gone_files(budget: &Budget, inputs: &FileSet) -> bool {
    inputs.is_searched() || (budget.is_sum && budget.limits_growth())
}

/// The files of `old` that are worth reading: those that an input may be, and those that may have
/// gone from the inputs.
pub fn chosen_files<'f>(
    measurer: &Measurer,
    old: &'f FileSet,
    filter: &InputFilter,
    inputs: &[MeasuredFile],
    places: &InputPlaces,
) -> ChosenFiles<'f> {
    let is_single = old.is_one_loose_file();
    let mut names: AHashSet<_> =
        inputs.iter().flat_map(MeasuredFile::all_names).map(str::to_owned).collect();
    names.extend(places.by_longer_name.keys().cloned());
    let budgets = measurer.budget_file.budgets.iter();
    let needs_gone = Vec::from_iter(budgets.map(|budget| needs_gone_files(budget, &filter.files)));
    let globs = measurer.budget_file.files.clone();
    let filter = filter.clone();
    let selector = move |name: &str, _: FileKind| {
        if is_single || names.contains(name) {
            return true;
        }
        filter.takes_unread(name) && globs.covering(name).iter().any(|&index| needs_gone[index])
    };
    let typed_as = match inputs {
        [only] if is_single => Some(only.facts.names.name.clone()),
        _ => None,
    };
    ChosenFiles { typed_as, ..ChosenFiles::new(old, Side::Old, Arc::new(selector)) }
}
