//! Budgets: reading them, making sure that each can fail, and holding files to them.
//!
//! A limit passes only if it would hold even if all that was not seen lay under it. The profile's
//! `coverage` says what is unseen, and `verdict` applies each limit without it and with it.

mod archive_pairs;
mod baseline;
mod budget;
mod cause;
mod changes;
mod deletions;
mod file;
mod judge;
mod layout;
mod measured;
mod measurement;
mod measurer;
mod old_files;
mod one_pass;
mod one_pattern;
mod overlay;
mod pairing;
mod partial_build;
mod places;
mod quantity;
mod records;
mod refusals;
mod setup;
mod sum;
mod verdict;

use ahash::AHashSet;

use self::baseline::Baseline;
pub use self::budget::{Budget, BudgetFile, Limit, Located};
use self::cause::MAX_EXPLAINED_FILES;
pub use self::changes::AuditChanges;
use self::changes::ComparedFiles;
use self::judge::{Judge, Judgement};
use self::measured::{MeasuredFile, MeasuredSide};
use self::measurer::{ChosenFiles, Measurer};
use self::setup::run_for;
pub use self::verdict::{Contributor, Outcome, Verdict};
use super::diff::{Side, Sides};
use crate::base::error::{Error, Result};
use crate::base::remark::{Remarks, remark};
use crate::base::setting::Setting;
use crate::base::text::counted;
use crate::count::plan::FILE_KEY;
use crate::input::files::FileSet;
use crate::input::kind::is_named_as_saved_profile;
use crate::input::{FileKind, Input};
use crate::profile::{Profile, unseen};
use crate::run::Profiler;

/// The verdict on each limit of a budget file.
#[derive(Debug)]
pub struct CheckReport {
    /// The name of the budget file.
    pub(crate) budget_file: String,
    pub(crate) verdicts: Vec<Verdict>,
    pub(crate) changes: Option<AuditChanges>,
    pub(crate) remarks: Remarks,
}

impl CheckReport {
    /// Whether every limit holds. An input may be damaged all the same, which its remarks tell.
    pub fn passed(&self) -> bool {
        self.verdicts.iter().all(|verdict| verdict.outcome == Outcome::Passed)
    }

    /// The verdicts on each file, then on each archive, then on each sum of files.
    pub fn verdicts(&self) -> &[Verdict] {
        &self.verdicts
    }

    /// What has changed since the baseline, if there is one.
    pub fn changes(&self) -> Option<&AuditChanges> {
        self.changes.as_ref()
    }
}

impl Profiler<'_> {
    /// Holds `inputs` to the limits of `budgets`. Growth is measured from `baseline`, to which the
    /// inputs' choice of files applies too.
    ///
    /// The budget file decides how files are read, so of the profiler only the schema and the
    /// threads matter. If no limit is exceeded, but one may be by bytes that were not seen, that is
    /// an error and never a pass.
    pub fn check(
        &self,
        budgets: &BudgetFile,
        inputs: &FileSet,
        baseline: Option<&FileSet>,
    ) -> Result<CheckReport> {
        let (run, plan) = run_for(budgets, &self.start())?;
        let mut measurer = Measurer::new(budgets, run, &plan)?;
        if baseline.is_none()
            && let Some(limit) = budgets.budgets.iter().find_map(Budget::growth)
        {
            let error = Error::usage(remark!["max_growth needs ", Setting::Baseline.with("OLD")]);
            return Err(budgets.at_line(limit.line, error));
        }
        refusals::require_no_excluded_archive(inputs)?;
        let selector = budgets.rules_for(inputs).selector(inputs)?;
        let mut now = measurer.measure(&ChosenFiles::new(inputs, Side::New, selector))?;
        now.files.retain(|file| file.is_chosen_by(inputs.choice()));
        refusals::require_known_members(&now)?;
        let files_by_budget = now.files_by_budget(budgets);
        refusals::require_files(budgets, inputs, &now, &files_by_budget)?;
        refusals::require_one_type(budgets, &now, &files_by_budget, measurer.run.schema)?;
        let mut old = match baseline {
            Some(old_files) => Baseline::read(&mut measurer, old_files, inputs, &now)?,
            None => Baseline::default(),
        };
        let mut judgements =
            Judge { budget_file: budgets, inputs: &now, baseline: &old }.judge(&files_by_budget)?;
        refusals::require_a_verdict(budgets, &judgements)?;
        refusals::require_protobuf(budgets, &now, &files_by_budget)?;
        measurer.remarks.warnings.extend(warning_of_other_formats(budgets, &now));
        measurer.remarks.warnings.extend(warning_of_low_sum(budgets, &old, &judgements));

        // Measuring may have kept only each file's amounts. To explain a breach or a change, such
        // files are read again for their field paths.
        let mut breaches = cause::breaches_to_explain(&mut judgements);
        let mut to_explain = files_to_explain(&breaches);
        let mut compared = None;
        // A report that is too old to list its files cannot be compared with several one by one.
        let can_pair_files = !old.side.is_unlisted_report() || now.files.len() <= 1;
        if baseline.is_some() && can_pair_files {
            let files = compared.insert(ComparedFiles::new(budgets, &now, &old));
            let sides = Sides { old: &old.side, new: &now };
            to_explain.old.extend(files.needing_profiles(Side::Old, sides));
            to_explain.new.extend(files.needing_profiles(Side::New, sides));
        }
        measurer.add_profiles(inputs, Side::New, those_at(&mut now, &to_explain.new))?;
        if let Some(old_files) = baseline {
            let wanted = those_at(&mut old.side, &to_explain.old);
            measurer.add_profiles(old_files, Side::Old, wanted)?;
        }
        records::add_largest(&measurer, inputs, &now, &mut breaches)?;

        let judge = Judge { budget_file: budgets, inputs: &now, baseline: &old };
        for breach in breaches {
            breach.verdict.contributors = cause::contributors(&judge, breach);
        }
        Ok(CheckReport {
            budget_file: budgets.name.clone(),
            verdicts: judgements.into_iter().map(|judgement| judgement.verdict).collect(),
            changes: compared.map(|files| files.finish(&now, &old)),
            remarks: measurer.finish()?,
        })
    }

    /// The baseline that `budgets` needs for `inputs` as they are now. Nothing is checked. Save it
    /// with [`Profile::save`].
    pub fn baseline_for(&self, budgets: &BudgetFile, inputs: &FileSet) -> Result<Profile> {
        let (run, plan) = run_for(budgets, &self.start())?;
        let measurer = Measurer::new(budgets, run, &plan)?;
        refusals::require_no_excluded_archive(inputs)?;
        let mut rules = budgets.rules_for(inputs);
        let chosen = ChosenFiles::new(inputs, Side::New, rules.selector(inputs)?);
        let mut run = measurer.run.clone();
        run.keeps_counts = true;
        // Saved profiles have their rows already, and cannot be split by their files afterwards.
        let is_stored = |input: Input| {
            input.provenance.kind == FileKind::SavedProfile
                || is_named_as_saved_profile(input.name())
        };
        inputs.copy_pipes_to_files()?;
        if !measurer.inputs(&chosen)?.any(is_stored) {
            run.options.by.push(FILE_KEY.into());
            let folders = inputs.searched_folders();
            if folders.len() > 1 {
                rules.folders = folders;
            }
        }
        let mut walk = run.walk_budgeted(inputs, || measurer.inputs(&chosen))?;
        walk.tally.findings.baseline_rules = Some(rules);
        let profile = run.profile_of(walk)?;
        let is_named = |name| budgets.budgets.iter().any(|budget| budget.names_archive(name));
        if profile.files.is_empty() && !profile.archives.iter().any(|one| is_named(&one.name)) {
            return Err(Error::usage("no input is a file that a budget covers"));
        }
        Ok(profile)
    }
}

/// The warning about files that are not protobuf, although a budget for a field path covers them.
fn warning_of_other_formats(budgets: &BudgetFile, now: &MeasuredSide) -> Option<String> {
    let has_path =
        |file: &MeasuredFile| file.budgets_in(budgets).iter().any(|budget| budget.path.is_some());
    let mut others = measured::without_data_files(&Vec::from_iter(&now.files));
    others.retain(|file| file.facts.root.is_none() && has_path(file));
    others.retain(|file| unseen::without_row_in(&file.facts).is_none());
    let first = &others.first()?.facts.path;
    let files = counted(others.len(), "file");
    Some(format!("{files} did not read as protobuf, and so can have no path; the first is {first}"))
}

/// The warning for the first sum that has grown too much, if its baseline leaves out some old files.
fn warning_of_low_sum(budgets: &BudgetFile, old: &Baseline, all: &[Judgement]) -> Option<String> {
    let breach = all.iter().find(|one| {
        let is_of_files = budgets.budgets[one.budget].is_sum && !one.files.new.is_empty();
        is_of_files && one.verdict.limit.needs_baseline() && one.verdict.is_breach()
    })?;
    let covered = &old.side.files_by_budget(budgets)[breach.budget];
    old.warning_of_unsummed(covered, &breach.files.old)
}

/// The indexes of the files whose field paths the breaches need. A breach goes without if its files
/// would take the total past `MAX_EXPLAINED_FILES`.
fn files_to_explain(breaches: &[&mut Judgement]) -> Sides<AHashSet<usize>> {
    let mut explained = Sides::<AHashSet<usize>>::default();
    for Judgement { files, .. } in breaches {
        if explained.new.len() + files.new.len() <= MAX_EXPLAINED_FILES {
            explained.new.extend(&files.new);
            explained.old.extend(&files.old);
        }
    }
    explained
}

fn those_at<'f>(
    side: &'f mut MeasuredSide,
    indexes: &AHashSet<usize>,
) -> Vec<&'f mut MeasuredFile> {
    let numbered = side.files.iter_mut().enumerate();
    numbered.filter(|(index, _)| indexes.contains(index)).map(|(_, file)| file).collect()
}
