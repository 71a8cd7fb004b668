//! The files of one side of a check, each with what every budget measures in it.

use std::collections::BTreeSet;
use std::sync::Arc;

use ahash::AHashMap;

use super::Budget;
use super::budget::BudgetFile;
use super::measurement::{Amount, Measurement, ResolvedBudget, WhyUnmeasured};
use crate::base::error::{Error, Result};
use crate::count::cost::CostUnit;
use crate::input::files::{BaselineRules, FileChoice};
use crate::input::{ArchiveFacts, DataFile, FileFacts, FileId, FileNames};
use crate::ops::diff::is_same_for_any_cost_unit;
use crate::profile::Profile;

/// One file of the inputs or of the baseline.
pub struct MeasuredFile {
    pub facts: FileFacts,
    /// The stored result that the file is known from, if it was not read itself.
    pub stored_result: Option<FileFacts>,
    /// One for each measurement that the budgets need. A budget has the index of its own.
    pub measurements: Vec<Measurement>,
    /// Its own rows, if they were kept. They are needed only to explain a breach or a change.
    pub profile: Option<Profile>,
    /// The files that its stored result sums it with, if that does not tell them apart.
    pub group: Option<Arc<FileGroup>>,
    /// Whether it was compressed whole or a message at a time, if that makes a difference.
    pub cost_unit: Option<CostUnit>,
}

/// The files of a stored result that was not split by file. It has rows, and so measurements, only
/// for all of them together.
pub struct FileGroup {
    pub profile: Profile,
    pub measurements: Vec<Measurement>,
}

/// What tells one file from another: its id on disk or, in a stored result, its name there.
#[derive(PartialEq, Eq, Hash)]
pub enum FileKey<'f> {
    Id(&'f FileId),
    Named { stored_result: Option<&'f str>, name: &'f str },
}

fn cost_unit_of(profile: &Profile) -> Option<CostUnit> {
    if is_same_for_any_cost_unit(profile) {
        return None;
    }
    profile.cost?.unit.single()
}

impl MeasuredFile {
    pub fn new(facts: FileFacts, measurements: Vec<Measurement>) -> Self {
        Self {
            facts,
            stored_result: None,
            measurements,
            profile: None,
            group: None,
            cost_unit: None,
        }
    }

    /// `name` is what messages call the file.
    pub fn of_profile(
        resolved_budgets: &[ResolvedBudget],
        facts: FileFacts,
        profile: Profile,
        name: &str,
    ) -> Self {
        let measurements =
            resolved_budgets.iter().map(|resolved| resolved.measure(&profile, name)).collect();
        Self {
            cost_unit: cost_unit_of(&profile),
            profile: Some(profile),
            ..Self::new(facts, measurements)
        }
    }

    /// The files that a stored `profile` lists, if it was not split by file. They share one group.
    pub fn of_group(
        resolved_budgets: &[ResolvedBudget],
        profile: Profile,
        name: &str,
    ) -> Vec<Self> {
        let measurements =
            resolved_budgets.iter().map(|resolved| resolved.measure(&profile, name)).collect();
        let cost_unit = cost_unit_of(&profile);
        // Without a list of data files, the external data cannot be told apart by file.
        let has_unlisted_data = profile.has_external_data
            && profile.options.external
            && profile.files.iter().all(|file| file.data_files.is_empty());
        let group = Arc::new(FileGroup { profile, measurements });
        let of_file = |facts: &FileFacts| {
            let measurements = resolved_budgets.iter().map(|resolved| {
                if has_unlisted_data {
                    return Err(WhyUnmeasured::SummedWithOthers);
                }
                by_facts_alone(resolved, facts)
            });
            Self {
                group: Some(group.clone()),
                cost_unit,
                ..Self::new(facts.clone(), measurements.collect())
            }
        };
        group.profile.files.iter().map(of_file).collect()
    }

    /// A data file as a file of its own. A stored result lists it only with its model.
    pub fn of_data_file(
        resolved_budgets: &[ResolvedBudget],
        model: &Self,
        data: &DataFile,
    ) -> Self {
        let facts = FileFacts {
            names: FileNames::new(data.name.clone()),
            path: format!("{}{}", model.facts.path_before_name(), data.name),
            input_bytes: data.input_bytes,
            total_bytes: data.input_bytes,
            archive: model.facts.archive.clone(),
            ..FileFacts::default()
        };
        let measurements =
            resolved_budgets.iter().map(|resolved| by_facts_alone(resolved, &facts)).collect();
        Self { stored_result: model.stored_result.clone(), ..Self::new(facts, measurements) }
    }

    /// The input that it was measured from: itself, or a stored result.
    pub fn source(&self) -> &FileFacts {
        self.stored_result.as_ref().unwrap_or(&self.facts)
    }

    /// Its own names, and those of the stored result that it is known from.
    pub fn all_names(&self) -> impl Iterator<Item = &str> {
        self.facts.names.all().chain(self.source().names.all())
    }

    /// The budgets that cover it, in order.
    pub fn budgets_in<'b>(&self, budget_file: &'b BudgetFile) -> Vec<&'b Budget> {
        let indexes = self.all_names().flat_map(|name| budget_file.files.covering(name));
        let in_order = BTreeSet::from_iter(indexes);
        let budgets = in_order.into_iter().map(|index| &budget_file.budgets[index]);
        budgets.filter(|budget| self.is_covered_by(budget)).collect()
    }

    pub fn is_covered_by(&self, budget: &Budget) -> bool {
        if self.facts.archive.as_ref().is_some_and(|archive| budget.names_archive(archive)) {
            return false;
        }
        self.all_names().any(|name| budget.covers(name))
    }

    /// Whether `choice` takes the file, which may be included by the name of the result that holds it.
    pub fn is_chosen_by(&self, choice: &FileChoice) -> bool {
        let mut result_names = self.stored_result.iter().flat_map(|result| result.names.all());
        let is_result_included = result_names.any(|name| choice.includes(name));
        let mut names = self.facts.names.all();
        names.any(|name| !choice.excludes(name) && (choice.includes(name) || is_result_included))
    }

    /// The amount for `budget`, or the error that says why it has none.
    pub fn amount(&self, budget: &Budget) -> Result<Amount> {
        self.measurements[budget.measurement].clone().map_err(|why| self.error_for(why))
    }

    /// The error that this file has no amount.
    pub fn error_for(&self, why: WhyUnmeasured) -> Error {
        match (&self.stored_result, why) {
            (None, _) => why.error(&self.facts.path),
            (Some(stored_result), WhyUnmeasured::SummedWithOthers) => {
                why.error(&stored_result.path)
            }
            (Some(stored_result), _) => {
                why.error(&format!("{} in {}", self.facts.names.name, stored_result.path))
            }
        }
    }

    /// The key of this file or of one of its data files, given that one's `id` and `name`.
    pub fn key<'f>(&'f self, id: &'f Option<FileId>, name: &'f str) -> FileKey<'f> {
        let stored_result = self.stored_result.as_ref().map(|stored_result| &*stored_result.path);
        id.as_ref().map_or(FileKey::Named { stored_result, name }, FileKey::Id)
    }
}

/// Measures a file that has no rows of its own. That is enough for its size as stored and, if it
/// is not protobuf, for any budget that is not `compressed`.
fn by_facts_alone(resolved: &ResolvedBudget, facts: &FileFacts) -> Measurement {
    let budget = resolved.budget;
    if budget.is_compressed || (budget.needs_messages() && facts.messages > 0) {
        return Err(WhyUnmeasured::SummedWithOthers);
    }
    Ok(resolved.measure_without_profile(facts, Amount::default()))
}

/// The inputs of a check, or its baseline.
#[derive(Default)]
pub struct MeasuredSide {
    pub files: Vec<MeasuredFile>,
    pub archives: Vec<ArchiveFacts>,
    /// The path of an archive that is cut or corrupt, so that some of its members are unknown.
    pub broken_archive: Option<String>,
    /// How its files were chosen, if it is a baseline that a check has saved. All its files have
    /// then been inputs.
    pub saved_rules: Option<BaselineRules>,
}

impl MeasuredSide {
    /// For each budget, the indexes of the files that it covers.
    pub fn files_by_budget(&self, budget_file: &BudgetFile) -> Vec<Vec<usize>> {
        let mut by_budget = vec![Vec::new(); budget_file.budgets.len()];
        for (index, file) in self.files.iter().enumerate() {
            for budget in file.budgets_in(budget_file) {
                by_budget[budget.index].push(index);
            }
        }
        by_budget
    }

    /// Whether it is a report that is too old to list its files. That has one entry, with no name.
    pub fn is_unlisted_report(&self) -> bool {
        self.files.first().is_some_and(|file| file.facts.names.name.is_empty())
    }

    /// Whether it is a baseline of several folders or archives, of which some may have no files
    /// here.
    pub fn is_of_several_folders(&self) -> bool {
        self.archives.len() > 1
            || self.saved_rules.as_ref().is_some_and(|rules| rules.folders.len() > 1)
    }

    pub fn at(&self, indexes: &[usize]) -> Vec<&MeasuredFile> {
        indexes.iter().map(|&index| &self.files[index]).collect()
    }

    /// The indexes of the files that are no data files of others.
    pub fn indexes_without_data_files(&self) -> Vec<usize> {
        let data_files = DataFiles::of(&self.files);
        (0..self.files.len()).filter(|&index| !data_files.contains(&self.files[index])).collect()
    }
}

/// The files in which some models keep their external data, and which are counted with those.
pub struct DataFiles<'f> {
    models: AHashMap<FileKey<'f>, Vec<&'f MeasuredFile>>,
}

impl<'f> DataFiles<'f> {
    pub fn of(files: impl IntoIterator<Item = &'f MeasuredFile>) -> Self {
        let mut models = AHashMap::<_, Vec<_>>::new();
        for model in files {
            for data in &model.facts.data_files {
                models.entry(model.key(&data.id, &data.name)).or_default().push(model);
            }
        }
        Self { models }
    }

    /// The models that keep data in `file`.
    pub fn models_of(&self, file: &'f MeasuredFile) -> &[&'f MeasuredFile] {
        match self.models.get(&file.key(&file.facts.id, &file.facts.names.name)) {
            Some(models) if file.facts.root.is_none() => models,
            _ => &[],
        }
    }

    pub fn contains(&self, file: &'f MeasuredFile) -> bool {
        !self.models_of(file).is_empty()
    }
}

/// `files` without those that are data files of others among them.
pub fn without_data_files<'f>(files: &[&'f MeasuredFile]) -> Vec<&'f MeasuredFile> {
    let data_files = DataFiles::of(files.iter().copied());
    files.iter().copied().filter(|file| !data_files.contains(file)).collect()
}

/// The profiles that hold the paths of `files`, if all are at hand.
pub fn profiles_of<'f>(files: &[&'f MeasuredFile]) -> Option<Vec<&'f Profile>> {
    let mut profiles = Vec::new();
    // Each group, with the number of its protobuf files that are among `files`.
    let mut groups = AHashMap::new();
    for file in without_data_files(files) {
        match (&file.profile, &file.group) {
            (Some(profile), _) => profiles.push(profile),
            (None, Some(group)) => {
                let (_, members) = groups.entry(Arc::as_ptr(group)).or_insert((group, 0));
                *members += usize::from(file.facts.messages > 0);
            }
            (None, None) => return None,
        }
    }
    for (group, members) in groups.into_values() {
        // A group's paths are those of all its files, so they explain nothing about some of them.
        if group.profile.files.iter().filter(|file| file.messages > 0).count() != members {
            return None;
        }
        profiles.push(&group.profile);
    }
    Some(profiles)
}
