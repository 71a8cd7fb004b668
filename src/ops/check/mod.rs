//! Budgets: reading them, making sure that each can fail, and holding files to them.
//!
//! `measurement` has the rule that all else here serves: a limit passes only if all that it covers
//! was measured.

mod baseline;
mod budget;
mod cause;
mod file;
mod judge;
mod measured;
mod measurement;
mod measurer;
mod one_pass;
mod one_pattern;
mod quantity;
pub mod reach;
mod verdict;

use std::sync::Arc;

use ahash::AHashSet;

use self::baseline::Baseline;
pub use self::budget::{Budget, BudgetFile, Limit, Located};
use self::judge::{Judge, Judgement};
use self::measured::{MeasuredFile, MeasuredSide};
use self::measurer::{Chosen, Measurer};
pub use self::verdict::{Contributor, Verdict};
use super::diff::{Side, Sides};
use crate::base::error::{Error, Result};
use crate::base::remark::{Remarks, remark};
use crate::base::setting::Setting;
use crate::base::text::counted;
use crate::count::plan::FILE_KEY;
use crate::input::FileKind;
use crate::input::files::{FileChoice, FileSet};
use crate::input::kind::is_named_as_saved_profile;
use crate::profile::Profile;
use crate::run::Profiler;
use crate::store::saved::SeenParts;

/// The paths behind breaches are sought in this many files.
const MAX_EXPLAINED_FILES: usize = 1_000;

/// The verdict on each limit of a budget file.
#[derive(Debug)]
pub struct CheckReport {
    /// The name of the budget file.
    pub(crate) budget_file: String,
    pub(crate) verdicts: Vec<Verdict>,
    pub(crate) remarks: Remarks,
}

impl CheckReport {
    /// Whether every limit holds. An input may be damaged all the same, which its remarks tell.
    pub fn passed(&self) -> bool {
        !self.verdicts.iter().any(Verdict::is_breach)
    }
}

impl Profiler<'_> {
    /// Holds `inputs` to the limits of `budgets`. Growth is measured from `baseline`, which is
    /// narrowed as the inputs are.
    ///
    /// The budget file decides how files are read, so of the profiler only the schema and the
    /// threads matter. It is an error, and never a pass, if something under a limit was not measured.
    pub fn check(
        &self,
        budgets: &BudgetFile,
        inputs: &FileSet,
        baseline: Option<&FileSet>,
    ) -> Result<CheckReport> {
        let mut measurer = Measurer::new(budgets, self)?;
        match (budgets.budgets.iter().find_map(Budget::growth), baseline) {
            (Some(limit), None) => {
                let error =
                    Error::usage(remark!["max_growth needs ", Setting::Baseline.with("OLD")]);
                return Err(budgets.at_line(limit.line, error));
            }
            (None, Some(_)) => {
                let cause =
                    format!(" has no effect on any limit: {} sets no max_growth", budgets.name);
                measurer.remarks.warnings.push(remark![Setting::Baseline, cause]);
            }
            _ => {}
        }
        let mut now = measurer.measure(&chosen_inputs(budgets, inputs))?;
        now.files.retain(|file| is_chosen(file, inputs.choice()));
        require_every_budget_used(budgets, inputs, &now, &measurer)?;
        let is_needed = |budget: &Budget| budget.growth().is_some() || budget.needs_messages();
        let old_files = baseline.filter(|_| budgets.budgets.iter().any(is_needed));
        let old = old_files
            .map(|old| Baseline::read(&mut measurer, old, inputs, &now.files))
            .transpose()?;
        let mut old = old.unwrap_or_default();

        let mut warnings = Vec::new();
        let judgements = Judge { budgets: &budgets.budgets, inputs: &now, baseline: &old }
            .judge(&mut warnings)?;
        measurer.remarks.warnings.extend(warnings);
        measurer.remarks.warnings.extend(files_without_paths(budgets, &now));

        let explained = files_to_explain(&judgements);
        measurer.add_paths(inputs, Side::New, those_at(&mut now, &explained.new))?;
        if let Some(old_files) = old_files {
            measurer.add_paths(old_files, Side::Old, those_at(&mut old.side, &explained.old))?;
        }
        let judge = Judge { budgets: &budgets.budgets, inputs: &now, baseline: &old };
        let verdicts =
            judgements.into_iter().map(|judgement| match judgement.verdict.is_breach() {
                true => {
                    Verdict { contributors: judge.contributors(&judgement), ..judgement.verdict }
                }
                false => judgement.verdict,
            });
        let verdicts = verdicts.collect();
        Ok(CheckReport { budget_file: budgets.name.clone(), verdicts, remarks: measurer.finish()? })
    }

    /// The baseline that `budgets` needs for `inputs` as they are now. Nothing is checked. Save it
    /// with [`Profile::save`].
    pub fn baseline_for(&self, budgets: &BudgetFile, inputs: &FileSet) -> Result<Profile> {
        let measurer = Measurer::new(budgets, self)?;
        let chosen = chosen_inputs(budgets, inputs);
        let mut profiler = measurer.profiler.clone();
        // Saved profiles have their rows already, and cannot be split by file afterwards.
        let is_stored = |input: crate::input::Input| {
            input.provenance.kind == FileKind::SavedProfile
                || is_named_as_saved_profile(input.name())
        };
        inputs.keep_pipes()?;
        if !measurer.inputs(&chosen)?.any(is_stored) {
            profiler = profiler.split_by(FILE_KEY);
        }
        let (walk, ()) = profiler.walk_chosen_files(
            inputs,
            || measurer.inputs(&chosen),
            false,
            |inputs| Ok((profiler.walk_and_merge(inputs, &mut SeenParts::default())?, ())),
        )?;
        profiler.require_merge_fits(&walk)?;
        let profile = profiler.name_and_keep(walk, |_| ())?;
        if profile.files.is_empty() {
            return Err(inputs.choice().nothing_to_read());
        }
        Ok(profile)
    }
}

/// The files that the user has chosen and a budget covers. The files in a saved profile that was
/// given by itself are chosen by their own names, once those are known.
fn chosen_inputs<'f>(budgets: &BudgetFile, files: &'f FileSet) -> Chosen<'f> {
    let choice = files.choice().clone();
    let budgets = budgets.budgets.clone();
    let selector = move |name: &str, kind| match kind {
        FileKind::SavedProfile => !choice.excludes(name),
        _ => choice.takes(name) && budgets.iter().any(|budget| budget.covers(name)),
    };
    Chosen {
        files,
        selector: Arc::new(selector),
        side: Side::New,
        are_reports: false,
        stands_for: None,
    }
}

/// Whether `choice` takes a file, which may be included by the name of the result that holds it.
fn is_chosen(file: &MeasuredFile, choice: &FileChoice) -> bool {
    let is_holder_included = file.source().names.all().any(|name| choice.includes(name));
    let is_stored_alone = file.holder.is_some() && is_holder_included;
    file.facts
        .names
        .all()
        .any(|name| !choice.excludes(name) && (choice.includes(name) || is_stored_alone))
}

/// An error if a budget has no file, or expects another type of one than it was read as.
fn require_every_budget_used(
    budgets: &BudgetFile,
    inputs: &FileSet,
    now: &MeasuredSide,
    measurer: &Measurer,
) -> Result<()> {
    for budget in &budgets.budgets {
        let mut covered = now.files.iter().filter(|file| file.is_covered_by(budget));
        if covered.clone().next().is_none() && measurer.remarks.damage_count == 0 {
            let Some(files) = &budget.files else { return Err(inputs.choice().nothing_to_read()) };
            let message =
                format!("files {}: no input has such a name, so nothing could fail", files.value);
            return Err(budgets.at_line(files.line, Error::usage(message)));
        }
        let Some(name) = &budget.root_type else { continue };
        let expected = measurer.profiler.schema.root(&name.value)?;
        let other_type = |file: &MeasuredFile| {
            file.facts.root.clone().filter(|root| **root != **expected.name())
        };
        if let Some((file, other)) = covered.find_map(|file| Some((file, other_type(file)?))) {
            let message = format!(
                "{} is read as {other} for another budget, and a file has one type",
                file.facts.path
            );
            return Err(budgets.at_line(name.line, Error::usage(message)));
        }
    }
    Ok(())
}

/// The warning about the files under a path's budget that are not protobuf.
fn files_without_paths(budgets: &BudgetFile, now: &MeasuredSide) -> Option<String> {
    let has_path = |file: &MeasuredFile| {
        budgets.budgets.iter().any(|budget| budget.path.is_some() && file.is_covered_by(budget))
    };
    let mut others = measured::without_data_files(&Vec::from_iter(&now.files));
    others.retain(|file| file.facts.root.is_none() && has_path(file));
    let first = &others.first()?.facts.path;
    let files = counted(others.len(), "file");
    Some(format!("{files} did not read as protobuf, and so can have no path; the first is {first}"))
}

/// The indexes of the files whose paths the breaches need. A sum of too many files goes without.
fn files_to_explain(judgements: &[Judgement]) -> Sides<AHashSet<usize>> {
    let mut explained = Sides::<AHashSet<usize>>::default();
    for Judgement { files, .. } in
        judgements.iter().filter(|judgement| judgement.verdict.is_breach())
    {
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
