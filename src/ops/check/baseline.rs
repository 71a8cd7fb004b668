//! What the inputs are compared with. `Baseline::read` takes these steps:
//!
//! 1. It measures the old files that `old_files` says may matter.
//! 2. `layout` finds out whether the new build still has each of them.
//! 3. `pairing` gives each input its own old file, and `partial_build` refuses doubtful pairs.
//! 4. It decides which old files have gone. A sum counts those too, but only if they would have
//!    been inputs, and `deletions` has no doubt. Others would swell the baseline, and hide growth.

use std::collections::BTreeSet;

use ahash::{AHashMap, AHashSet};

use super::Budget;
use super::archive_pairs::ArchivePairs;
use super::budget::BudgetFile;
use super::deletions::{self, Successors};
use super::layout::{Layout, Presence};
use super::measured::{MeasuredFile, MeasuredSide};
use super::measurement::{ResolvedBudget, cannot_be_measured};
use super::measurer::Measurer;
use super::old_files::{InputFilter, chosen_files, needs_gone_files};
use super::pairing::{add_results_named_after_inputs, pair_files, pair_with_unlisted};
use super::places::InputPlaces;
use super::refusals;
use crate::base::error::{Error, Result};
use crate::base::remark::remark;
use crate::base::setting::Setting;
use crate::base::text::counted;
use crate::input::FileId;
use crate::input::files::FileSet;
use crate::ops::diff::{Sides, require_same_type};
use crate::profile::unseen::{Reason, Unseen};

/// The old side of a check, and how its files stand to the inputs.
#[derive(Default)]
pub struct Baseline {
    pub side: MeasuredSide,
    pub archives: ArchivePairs,
    /// For each input, the index of its own baseline among the files.
    pairs: Vec<Option<usize>>,
    /// Whether the new build has each old file. Stored results that are named after an input come
    /// last among the files, and have no element here.
    presence: Vec<Presence>,
    /// For each old file: whether it counts in the baseline of a sum.
    counts_in_sum: Vec<bool>,
    /// For each old file: whether the list of changes shows it as removed. A removed file of
    /// another kind, such as a log, may be listed without counting in a sum.
    is_listed_as_removed: Vec<bool>,
}

impl Baseline {
    /// Measures the `old` files, and pairs them with those of `now`, which was measured from `new`.
    pub fn read(
        measurer: &mut Measurer,
        old: &FileSet,
        new: &FileSet,
        now: &MeasuredSide,
    ) -> Result<Self> {
        let inputs = &now.files[..];
        let filter = InputFilter::new(new, inputs);
        let places = InputPlaces::new(new, now);
        let mut side = measurer.measure(&chosen_files(measurer, old, &filter, inputs, &places))?;
        // This is decided before a model's data files are added to `side.files`.
        let is_one_file =
            old.is_one_loose_file() && side.files.len() == 1 && !side.is_of_several_folders();
        add_data_files(&measurer.resolved_budgets, &mut side);
        let layout = Layout::new(&places, &side);
        let both = Sides { old: &side.files[..], new: inputs };
        let in_other_builds = deletions::in_folders_of_other_builds(both, &places, &layout);
        let mut pairs = if side.is_unlisted_report() {
            pair_with_unlisted(measurer, &side.files[0], inputs)?
        } else if is_one_file && is_only_candidate(new, inputs, layout.presence[0]) {
            vec![Some(0)]
        } else {
            pair_files(&side.files, inputs, &places, &layout)?
        };
        if !old.is_one_loose_file() && old.can_be_read_again() {
            add_results_named_after_inputs(measurer, old, inputs, &mut side, &mut pairs)?;
        }
        if pairs.iter().all(Option::is_none) && side.archives.is_empty() {
            refusals::require_no_closed_archive(old, new)?;
        }
        measurer.remarks.notes.extend(note_of_other_name(&side, now, &pairs));
        let excludes_only_new = deletions::excludes_only_new_files(Sides { old, new }, &side);
        let mut baseline = Self {
            archives: ArchivePairs::new(&side, now, &places.working_folder),
            side,
            pairs,
            presence: layout.presence,
            ..Self::default()
        };
        let is_in_doubt = |index| excludes_only_new || in_other_builds.contains(&index);
        let lists_gone_files =
            measurer.budget_file.budgets.iter().any(|budget| needs_gone_files(budget, new));
        baseline.find_gone_files(inputs, &filter, is_in_doubt, lists_gone_files);
        baseline.require_no_file_on_both_sides(measurer.budget_file, inputs)?;
        baseline.require_like_pairs(measurer, inputs)?;
        Ok(baseline)
    }

    /// Decides which old files count in a sum, and which are listed as removed. A missing file
    /// whose index `is_in_doubt` has gone only if it has a successor.
    fn find_gone_files(
        &mut self,
        inputs: &[MeasuredFile],
        filter: &InputFilter,
        is_in_doubt: impl Fn(usize) -> bool,
        lists_gone_files: bool,
    ) {
        let paired: AHashSet<_> = self.pairs.iter().flatten().collect();
        let is_missing = |index: usize, file: &MeasuredFile| {
            self.presence.get(index) == Some(&Presence::Missing)
                && !paired.contains(&index)
                && filter.would_choose(file)
        };
        let mut unpaired = Sides::<Vec<_>>::default();
        for (index, file) in self.side.files.iter().enumerate() {
            if is_missing(index, file) {
                unpaired.old.push(file);
            }
        }
        for (input, pair) in inputs.iter().zip(&self.pairs) {
            if pair.is_none() {
                unpaired.new.push(input);
            }
        }
        let successors = Successors::among(unpaired);
        for (index, file) in self.side.files.iter().enumerate() {
            let has_gone =
                is_missing(index, file) && (!is_in_doubt(index) || successors.exist_for(file));
            let is_paired = paired.contains(&index) && filter.would_choose(file);
            let has_like_ending = filter.has_like_ending(file);
            self.counts_in_sum.push((is_paired || has_gone) && has_like_ending);
            // A folder may hold files that were never inputs, but a check saves only inputs.
            let was_input = has_like_ending || self.side.saved_rules.is_some();
            self.is_listed_as_removed.push(has_gone && was_input && lists_gone_files);
        }
    }

    /// The index of the baseline of the input at `index`.
    pub fn pair_of(&self, index: usize) -> Option<usize> {
        self.pairs.get(index).copied().flatten()
    }

    pub fn is_listed_as_removed(&self, index: usize) -> bool {
        self.is_listed_as_removed[index]
    }

    /// The indexes of the old files in the baseline of a sum, in order. `covered` are those that its
    /// budget covers, and `inputs` are the indexes of the inputs in that sum.
    pub fn summed_by(&self, covered: &[usize], inputs: &[usize]) -> Vec<usize> {
        let mut summed =
            BTreeSet::from_iter(inputs.iter().filter_map(|&input| self.pair_of(input)));
        summed.extend(covered.iter().filter(|&&index| self.counts_in_sum[index]));
        Vec::from_iter(summed)
    }

    /// The warning that explains a sum's low baseline, if it leaves out old files that its budget
    /// has `covered` and that the build no longer has in their place.
    pub fn warning_of_unsummed(&self, covered: &[usize], summed: &[usize]) -> Option<String> {
        let is_unsummed = |index: &&usize| {
            let presence = self.presence.get(**index);
            summed.binary_search(index).is_err()
                && presence.is_some_and(|one| !one.is_still_there())
        };
        let unsummed = Vec::from_iter(covered.iter().filter(is_unsummed));
        let first = &self.side.files[**unsummed.first()?].facts.path;
        Some(format!(
            "the sum leaves out {} of the baseline, such as {first}, that may not have been deleted \
             or have no input's ending; if the build is whole, save the baseline again",
            counted(unsummed.len(), "file"),
        ))
    }

    /// An error if a file is on both sides, since it could never be seen to grow.
    fn require_no_file_on_both_sides(
        &self,
        budgets: &BudgetFile,
        inputs: &[MeasuredFile],
    ) -> Result<()> {
        fn ids(file: &MeasuredFile) -> impl Iterator<Item = &FileId> {
            file.source().id.iter().chain(file.facts.data_files.iter().flat_map(|data| &data.id))
        }
        let old_files = self.side.files.iter().flat_map(|file| ids(file).map(move |id| (id, file)));
        let old_files: AHashMap<_, _> = old_files.collect();
        for input in inputs {
            if !input.budgets_in(budgets).into_iter().any(Budget::limits_growth) {
                continue;
            }
            if let Some((id, old)) = ids(input).find_map(|id| old_files.get_key_value(id)) {
                let relation = if input.source().id.as_ref() == Some(id) {
                    "is the same file as"
                } else {
                    "has the same data file as"
                };
                return Err(Error::usage(remark![
                    format!(
                        "{} {relation} its baseline {}, ",
                        input.source().path,
                        old.source().path
                    ),
                    "so it could never be seen to grow; compare it with a copy, or with the result of ",
                    Setting::SaveBaseline,
                ]));
            }
        }
        Ok(())
    }

    /// An error if an input and its baseline were read so differently that their sizes do not
    /// compare, as when only the baseline is protobuf. It also warns of an input that needs a
    /// baseline and has none.
    fn require_like_pairs(&self, measurer: &mut Measurer, inputs: &[MeasuredFile]) -> Result<()> {
        for (index, input) in inputs.iter().enumerate() {
            let budgets = input.budgets_in(measurer.budget_file);
            let growing = || budgets.iter().filter(|budget| budget.limits_growth());
            let path = &input.facts.path;
            let Some(old) = self.pair_of(index).map(|index| &self.side.files[index]) else {
                if growing().any(|budget| !budget.is_sum) {
                    let warning = format!("{path} has no baseline, so all of it is growth");
                    measurer.remarks.warnings.push(warning);
                }
                continue;
            };
            let place = || format!("{}, for {path}", old.source().path);
            if input.facts.messages == 0
                && old.facts.has_content()
                && budgets.iter().any(|budget| budget.needs_messages())
            {
                let unseen = Unseen::whole_file(&input.facts, Reason::WasProtobuf);
                return Err(cannot_be_measured(path, unseen.describe(None)));
            }
            if old.facts.has_content()
                && input.facts.root.is_some()
                && growing().any(|budget| budget.patterns().next().is_some())
            {
                require_same_type(old.facts.root.as_deref(), input.facts.root.as_deref())
                    .map_err(|error| error.within(place()))?;
            }
            if let (Some(old_unit), Some(new_unit)) = (old.cost_unit, input.cost_unit)
                && old_unit != new_unit
                && growing().any(|budget| budget.is_compressed)
            {
                let message = "one side was compressed a file at a time, and the other a message at a \
                               time; save the baseline again, or set cost_unit";
                return Err(Error::usage(message).within(place()));
            }
        }
        Ok(())
    }
}

/// Whether there is one input, which a baseline of one file is then for, whatever its name. That is
/// not so if a search has found the input, and the old file is still in the build beside it.
fn is_only_candidate(new: &FileSet, inputs: &[MeasuredFile], old_file: Presence) -> bool {
    inputs.len() == 1 && !(new.is_searched() && old_file.is_still_there())
}

/// The note that says what the only file or archive is compared with, if a stored baseline has it
/// under another name. The user has not typed that name, and may have taken the wrong baseline.
fn note_of_other_name(
    old: &MeasuredSide,
    now: &MeasuredSide,
    pairs: &[Option<usize>],
) -> Option<String> {
    let was_saved_by_check = old.saved_rules.is_some();
    if !was_saved_by_check {
        return None;
    }
    let (old_name, new_name) = match (&old.archives[..], &now.archives[..], pairs) {
        ([old_archive], [new_archive], _) => (&old_archive.name, &new_archive.name),
        (_, _, [Some(0)]) if old.files.len() == 1 => {
            (&old.files[0].facts.names.name, &now.files[0].facts.names.name)
        }
        _ => return None,
    };
    if old_name == new_name {
        return None;
    }
    Some(format!("{new_name} is compared with the baseline's {old_name}"))
}

/// Adds an entry for each data file of a stored result, so that an input can be paired with it.
fn add_data_files(resolved_budgets: &[ResolvedBudget], side: &mut MeasuredSide) {
    let mut names: AHashSet<_> = side.files.iter().map(|file| &file.facts.names.name).collect();
    let mut data_files = Vec::new();
    for model in side.files.iter().filter(|file| file.stored_result.is_some()) {
        for data in model.facts.data_files.iter().filter(|data| !data.is_missing) {
            if names.insert(&data.name) {
                data_files.push(MeasuredFile::of_data_file(resolved_budgets, model, data));
            }
        }
    }
    side.files.extend(data_files);
}
