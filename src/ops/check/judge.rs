//! Holding the measured inputs to every budget.

use super::baseline::Baseline;
use super::measured::{DataFiles, MeasuredFile, MeasuredSide};
use super::measurement::{Amount, cannot_be_measured};
use super::sum::sum;
use super::verdict::Verdict;
use super::{Budget, BudgetFile, Limit};
use crate::base::error::Result;
use crate::base::remark::remark;
use crate::base::setting::Setting;
use crate::base::text::{counted, quote};
use crate::input::ArchiveFacts;
use crate::ops::diff::Sides;

/// A verdict, and what it is about.
pub struct Judgement {
    pub verdict: Verdict,
    /// The index of its budget.
    pub budget: usize,
    /// The indexes of its files on each side. It has none if it is about archives.
    pub files: Sides<Vec<usize>>,
}

pub struct Judge<'j> {
    pub budget_file: &'j BudgetFile,
    pub inputs: &'j MeasuredSide,
    pub baseline: &'j Baseline,
}

impl Judge<'_> {
    /// The verdicts on each file, then on each archive, then on each sum.
    pub fn judge(&self, files_by_budget: &[Vec<usize>]) -> Result<Vec<Judgement>> {
        let mut all = Vec::new();
        let data_files = DataFiles::of(&self.inputs.files);
        for (index, file) in self.inputs.files.iter().enumerate() {
            for budget in file.budgets_in(self.budget_file) {
                // A file with a model's external data counts with that model. It has no
                // compressed size of its own, so such a budget passes over it.
                let is_left_to_model = budget.is_compressed
                    && data_files.models_of(file).iter().any(|model| model.is_covered_by(budget));
                if !budget.is_sum && !is_left_to_model {
                    all.extend(self.judge_file(budget, index)?);
                }
            }
        }
        for archive in &self.inputs.archives {
            for budget in &self.budget_file.budgets {
                if !budget.is_sum && budget.limits_archive(&archive.name) {
                    all.extend(self.judge_archive(budget, archive)?);
                }
            }
        }
        let old_files_by_budget = self.baseline.side.files_by_budget(self.budget_file);
        for budget in &self.budget_file.budgets {
            if !budget.is_sum {
                continue;
            }
            let mut files = Sides { old: Vec::new(), new: files_by_budget[budget.index].clone() };
            if budget.limits_growth() {
                files.old = self.baseline.summed_by(&old_files_by_budget[budget.index], &files.new);
            }
            all.extend(self.judge_sum(budget, files)?);
        }
        Ok(all)
    }

    /// One verdict for each limit of a budget. `name` is what they call the file, the sum or the
    /// archive that has these `amounts`. An archive has no `files`.
    fn apply_limits(
        &self,
        budget: &Budget,
        name: &str,
        amounts: Sides<&Amount>,
        files: Sides<Vec<usize>>,
    ) -> Result<Vec<Judgement>> {
        if let Some(per) = &budget.per {
            let lacks_units = |amount: &Amount| amount.units.count == 0 && amount.bytes > 0;
            let cause = format!("per = {} matches nothing in it", quote(&per.value.to_string()));
            if lacks_units(amounts.new) {
                return Err(cannot_be_measured(name, cause));
            } else if lacks_units(amounts.old) {
                return Err(cannot_be_measured(&format!("the baseline of {name}"), cause));
            }
        }
        let mut judgements = Vec::new();
        for limit in &budget.limits {
            // Without files, as for an archive's stored size, there are no payloads to limit.
            if files.new.is_empty() && matches!(limit.value, Limit::Each(_)) {
                continue;
            }
            let verdict = Verdict::new(budget, limit, name, amounts.new, amounts.old);
            judgements.push(Judgement { verdict, budget: budget.index, files: files.clone() });
        }
        Ok(judgements)
    }

    fn judge_file(&self, budget: &Budget, index: usize) -> Result<Vec<Judgement>> {
        let file = &self.inputs.files[index];
        let new = file.amount(budget)?;
        let is_surely_not_protobuf = file.facts.messages == 0 && new.unseen.worst.is_none();
        if budget.per.is_some() && is_surely_not_protobuf {
            // Such a file has no units to be divided by.
            return Ok(Vec::new());
        }
        let mut files = Sides { old: Vec::new(), new: vec![index] };
        let mut old = Amount::default();
        if budget.limits_growth()
            && let Some(old_index) = self.baseline.pair_of(index)
        {
            old = self.baseline.side.files[old_index].amount(budget)?;
            files.old.push(old_index);
        }
        self.apply_limits(budget, &file.facts.path, Sides { old: &old, new: &new }, files)
    }

    fn judge_archive(&self, budget: &Budget, archive: &ArchiveFacts) -> Result<Vec<Judgement>> {
        self.require_old_size(budget, archive)?;
        let new = self.archive_amount(budget, self.inputs, archive)?;
        let mut old = Amount::default();
        if budget.limits_growth()
            && let Some(old_archive) = self.baseline.archives.baseline_of(archive)
        {
            old = self.archive_amount(budget, &self.baseline.side, old_archive)?;
        }
        let name = format!("{} as stored", archive.name);
        self.apply_limits(budget, &name, Sides { old: &old, new: &new }, Sides::default())
    }

    /// The size of an archive as stored, with the units of its members.
    fn archive_amount(
        &self,
        budget: &Budget,
        side: &MeasuredSide,
        archive: &ArchiveFacts,
    ) -> Result<Amount> {
        let mut amount = Amount::stored(archive.input_bytes);
        if budget.per.is_some() {
            let members = Vec::from_iter(side.files.iter().filter(|file| archive.has(&file.facts)));
            amount.units = sum(&members, budget)?.units;
        }
        Ok(amount)
    }

    /// An error if `archive` has a limit on its growth, and the baseline knows nothing of archives.
    fn require_old_size(&self, budget: &Budget, archive: &ArchiveFacts) -> Result<()> {
        if !budget.limits_growth() || !self.baseline.side.archives.is_empty() {
            return Ok(());
        }
        let cause = remark![
            "the baseline has no archive's size; make it from the archive with ",
            Setting::SaveBaseline,
            ", or hold only the members with files = \"**\"",
        ];
        Err(cannot_be_measured(&format!("the growth of {}", archive.name), cause))
    }

    /// Judges the sum of the files at these `indexes` in up to two ways: with archives unpacked, and
    /// with each archive's stored size in place of its members. A budget with no `path` or `files`
    /// gets both, and one with `files = "*.zip"` only the second.
    fn judge_sum(&self, budget: &Budget, indexes: Sides<Vec<usize>>) -> Result<Vec<Judgement>> {
        let files =
            Sides { old: self.baseline.side.at(&indexes.old), new: self.inputs.at(&indexes.new) };
        let old = sum(&files.old, budget)?;
        let new = sum(&files.new, budget)?;
        let archives = self.archives_limited_by(budget);
        let name = match &budget.files {
            Some(glob) if !archives.new.is_empty() => format!("all of {} together", glob.value),
            Some(glob) => {
                format!("{} of {} together", counted(files.new.len(), "file"), glob.value)
            }
            None => format!("{} together", counted(files.new.len(), "file")),
        };
        let mut all = Vec::new();
        // If `files` names archives, only their size as stored is judged, and not their members.
        let names_archives = budget.files.is_some() && !archives.new.is_empty();
        if !names_archives {
            all = self.apply_limits(budget, &name, Sides { old: &old, new: &new }, indexes)?;
        }
        if let Some(first) = archives.new.first() {
            self.require_old_size(budget, first)?;
            let old_stored = as_stored(budget, &files.old, &archives.old, &old)?;
            let new_stored = as_stored(budget, &files.new, &archives.new, &new)?;
            let name = format!("{name}, as stored");
            let amounts = Sides { old: &old_stored, new: &new_stored };
            all.extend(self.apply_limits(budget, &name, amounts, Sides::default())?);
        }
        Ok(all)
    }

    /// The archives on each side that `budget` limits.
    fn archives_limited_by(&self, budget: &Budget) -> Sides<Vec<&ArchiveFacts>> {
        let is_limited = |archive: &&ArchiveFacts| budget.limits_archive(&archive.name);
        let new = Vec::from_iter(self.inputs.archives.iter().filter(is_limited));
        let mut old = Vec::new();
        for archive in &new {
            old.extend(self.baseline.archives.baseline_of(archive));
        }
        old.extend(self.baseline.archives.replaced.iter().filter(is_limited));
        // An old archive counts once, even if it is the baseline of two.
        old.sort();
        old.dedup();
        Sides { old, new }
    }
}

/// The size of `files` as stored, where each of `archives` takes the place of its members. Its units
/// are those of `unpacked`, the sum of all the files.
fn as_stored(
    budget: &Budget,
    files: &[&MeasuredFile],
    archives: &[&ArchiveFacts],
    unpacked: &Amount,
) -> Result<Amount> {
    // A member never counts at its unpacked size, even if its old archive makes no room in the sum.
    let is_packed = |file: &MeasuredFile| {
        let is_limited =
            file.facts.archive.as_ref().is_some_and(|name| budget.limits_archive(name));
        is_limited || archives.iter().any(|archive| archive.has(&file.facts))
    };
    let mut loose = files.to_vec();
    loose.retain(|file| !is_packed(file));
    let mut amount = sum(&loose, budget)?;
    for archive in archives {
        amount.add(&Amount::stored(archive.input_bytes));
    }
    amount.units = unpacked.units;
    Ok(amount)
}
