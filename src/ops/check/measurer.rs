//! Measuring files as a budget file asks: all in one walk if that is possible, and otherwise from a
//! profile of each input. An input that is a stored result stands for all the files that it lists.

use std::sync::Arc;

use ahash::{AHashMap, AHashSet};

use super::measured::{MeasuredFile, MeasuredSide};
use super::measurement::ResolvedBudget;
use super::setup::UnmatchedPatterns;
use super::{BudgetFile, one_pass};
use crate::base::error::Result;
use crate::base::remark::Remarks;
use crate::count::plan::{FILE_KEY, PathOptions, Plan};
use crate::input::files::{FileSet, Selector};
use crate::input::{FileFacts, FileNames, Input, Inputs};
use crate::ops::diff::{Side, earlier_damage_remark, require_all_rows};
use crate::profile::Profile;
use crate::run::Run;
use crate::store::MeasurementMethod;
use crate::store::saved::SeenProfiles;

/// The profiles of this many inputs are kept. A later input is read again if its rows are needed.
const KEPT_PROFILES: usize = 100;

/// Measures the files of either side for every budget, and gathers what there is to say about them.
pub struct Measurer<'b, 's> {
    pub budget_file: &'b BudgetFile,
    pub run: Run<'s>,
    /// One for each measurement that the budgets need.
    pub resolved_budgets: Vec<ResolvedBudget<'b>>,
    /// The options of the budget file, with every name in full.
    options: PathOptions,
    pub remarks: Remarks,
    unmatched: UnmatchedPatterns<'b>,
}

/// Some of the files of a set, and the side of the check that they are on.
pub struct ChosenFiles<'f> {
    pub files: &'f FileSet,
    pub selector: Selector,
    pub side: Side,
    /// Whether every chosen file that ends in `.json` is a report, and not a message in JSON.
    pub are_reports: bool,
    /// If the baseline is one file: the name of the input that it is compared with. It is read as
    /// the type that the budgets give that name.
    pub typed_as: Option<String>,
}

impl<'f> ChosenFiles<'f> {
    pub fn new(files: &'f FileSet, side: Side, selector: Selector) -> Self {
        Self { files, selector, side, are_reports: false, typed_as: None }
    }

    /// Those of `files` that have one of these `names`.
    pub fn named(files: &'f FileSet, side: Side, names: AHashSet<String>) -> Self {
        Self::new(files, side, Arc::new(move |name, _| names.contains(name)))
    }
}

impl<'b, 's> Measurer<'b, 's> {
    /// Fails, with the line, on a path that no input could have.
    pub fn new(budget_file: &'b BudgetFile, run: Run<'s>, plan: &'b Plan) -> Result<Self> {
        let unmatched = UnmatchedPatterns::new(budget_file, &run, plan)?;
        let mut resolved_budgets = Vec::new();
        for budget in &budget_file.budgets {
            // Measurements are numbered in the order of the first budget that has each.
            if budget.measurement == resolved_budgets.len() {
                resolved_budgets.push(ResolvedBudget::new(budget, plan));
            }
        }
        Ok(Self {
            budget_file,
            run,
            resolved_budgets,
            unmatched,
            options: plan.options.clone(),
            remarks: Remarks::default(),
        })
    }

    /// The `chosen` files. Their `typed_as` is added to their names, so that it decides the type.
    /// `read` takes that name out again.
    pub fn inputs(&self, chosen: &ChosenFiles) -> Result<Inputs<'static>> {
        let typed_as = chosen.typed_as.clone();
        let rename = move |names: &mut FileNames| names.links.extend(typed_as.clone());
        self.run.budgeted_inputs(chosen.files, chosen.selector.clone(), rename)
    }

    pub fn measure(&mut self, chosen: &ChosenFiles) -> Result<MeasuredSide> {
        let mut side = match self.measure_in_one_pass(chosen)? {
            Some(files) => MeasuredSide { files, ..MeasuredSide::default() },
            None => self.measure_one_by_one(chosen)?,
        };
        side.archives.extend(chosen.files.archives());
        self.remarks.notes.extend(chosen.files.notes().iter().cloned());
        Ok(side)
    }

    /// The result is `None` if each file needs a profile of its own.
    fn measure_in_one_pass(&mut self, chosen: &ChosenFiles) -> Result<Option<Vec<MeasuredFile>>> {
        let is_possible = !chosen.files.is_one_loose_file()
            && chosen.files.can_be_read_again()
            && !chosen.are_reports
            && self.resolved_budgets.iter().all(|resolved| resolved.path.is_in_schema);
        if !is_possible {
            return Ok(None);
        }
        let measured = one_pass::measure(&self.resolved_budgets, &self.run, self.inputs(chosen)?);
        // What fails in one pass, such as a saved profile, may still succeed on its own.
        let Ok(Some((profile, files))) = measured else { return Ok(None) };
        self.remarks.absorb(&profile.remarks);
        Ok(Some(files))
    }

    fn measure_one_by_one(&mut self, chosen: &ChosenFiles) -> Result<MeasuredSide> {
        let mut side = MeasuredSide::default();
        let mut seen = SeenProfiles::default();
        let can_be_read_again = chosen.files.can_be_read_again();
        for (index, input) in self.inputs(chosen)?.enumerate() {
            if input.provenance.is_damage_placeholder {
                side.broken_archive = Some(input.name().to_owned());
            }
            let (source, profile) = self.read(input, chosen, &mut seen)?;
            self.take_remarks(&source, &profile, chosen.side);
            // The rules hold only if the saved baseline is the one input.
            side.saved_rules = if index == 0 { profile.baseline_rules.clone() } else { None };
            side.archives.extend_from_slice(&profile.archives);
            for mut file in self.files_of(source, profile) {
                if index >= KEPT_PROFILES && can_be_read_again {
                    file.profile = None;
                }
                side.files.push(file);
            }
        }
        name_stored_files_apart(&mut side.files);
        Ok(side)
    }

    /// Reads again from `files` each of the `wanted` ones that has no profile, and gives it one.
    pub fn add_profiles(
        &mut self,
        files: &FileSet,
        side: Side,
        wanted: Vec<&mut MeasuredFile>,
    ) -> Result<()> {
        let mut names = AHashSet::new();
        let mut by_source = AHashMap::<_, Vec<_>>::new();
        for file in wanted {
            if file.profile.is_none() && file.group.is_none() {
                names.extend(file.source().names.all().map(str::to_owned));
                by_source.entry(file.source().id.clone()).or_default().push(file);
            }
        }
        if by_source.is_empty() || !files.can_be_read_again() {
            return Ok(());
        }
        let mut chosen = ChosenFiles::named(files, side, names);
        for input in self.inputs(&chosen)? {
            let Some(lacking) = by_source.remove(&input.provenance.id) else { continue };
            chosen.are_reports = lacking[0].stored_result.is_some();
            let (source, profile) = self.read(input, &chosen, &mut SeenProfiles::default())?;
            let mut profiles = AHashMap::new();
            for file in self.files_of(source, profile) {
                profiles.insert(file.facts.names.in_given_folder().to_owned(), file.profile);
            }
            for file in lacking {
                file.profile = profiles.remove(file.facts.names.in_given_folder()).flatten();
            }
        }
        Ok(())
    }

    /// The facts of `input` before it is read, and its profile, be it walked or stored.
    fn read(
        &mut self,
        input: Input,
        chosen: &ChosenFiles,
        seen: &mut SeenProfiles,
    ) -> Result<(FileFacts, Profile)> {
        let mut source = input.facts();
        // `typed_as` has decided the type. It must not name all the files of a stored result.
        source.names.links.retain(|link| Some(link) != chosen.typed_as.as_ref());
        let is_report = (chosen.side == Side::Old && self.run.is_report(&input))
            || (chosen.are_reports && source.path.ends_with(".json"));
        let profile = if is_report {
            self.run.read_report(input)?
        } else {
            let walk = self.run.walk_and_merge_unchecked(Box::new([input].into_iter()), seen)?;
            self.run.profile_of(walk)?
        };
        if profile.is_stored {
            self.require_usable(&profile, chosen.side)
                .map_err(|error| error.within(&source.path))?;
        }
        self.unmatched.match_against(&profile);
        Ok((source, profile))
    }

    /// An error unless a `stored` result was measured as the budget file would measure its files.
    fn require_usable(&self, stored: &Profile, side: Side) -> Result<()> {
        require_all_rows(stored)?;
        // A baseline's compressed sizes matter only to a limit on their growth.
        let mut compressed = self.budget_file.budgets.iter().filter(|budget| budget.is_compressed);
        let needs_cost = compressed.any(|budget| side == Side::New || budget.limits_growth());
        let mut of_stored = MeasurementMethod::of(stored);
        of_stored.options.by.retain(|key| key != FILE_KEY);
        let asked = MeasurementMethod {
            options: self.options.clone(),
            external: Some(self.options.external),
            cost: self.budget_file.options.cost,
            unit: self.budget_file.options.cost_unit,
            nesting: Default::default(),
        };
        if needs_cost {
            of_stored.require_match(&asked, "the budget file")?;
        } else {
            of_stored.without_cost().require_match(&asked.without_cost(), "the budget file")?;
        }
        // The types of a baseline are held against those of the inputs once the two are paired.
        if side == Side::Old {
            return Ok(());
        }
        let content = stored.files.iter().filter(|file| file.has_content());
        self.run.require_types(&Vec::from_iter(content.map(|file| file.root.as_deref())))
    }

    /// Keeps an input's remarks. The damage in a stored baseline is past, so it earns only a
    /// warning.
    fn take_remarks(&mut self, source: &FileFacts, profile: &Profile, side: Side) {
        if side == Side::New || !profile.is_stored {
            self.remarks.absorb(&profile.remarks);
        } else if profile.remarks.damage_count > 0 {
            self.remarks.warnings.push(earlier_damage_remark(&source.path));
        }
    }

    /// The files that one input stands for: itself, or those that it lists if it is a stored
    /// result. There are none if the input only marks where an archive is cut or corrupt.
    fn files_of(&self, source: FileFacts, profile: Profile) -> Vec<MeasuredFile> {
        let is_stored = profile.is_stored;
        let of_profile = |facts: &FileFacts, profile: Profile| {
            let name = if is_stored && !facts.names.name.is_empty() {
                format!("{} in {}", facts.names.name, source.path)
            } else {
                source.path.clone()
            };
            MeasuredFile::of_profile(&self.resolved_budgets, facts.clone(), profile, &name)
        };
        let mut files = match &profile.files.clone()[..] {
            files if profile.options.is_by_file() && profile.lists_files => {
                let rows = profile.file_rows();
                files.iter().map(|facts| of_profile(facts, rows.profile_of(facts))).collect()
            }
            [] => Vec::new(),
            [only] => vec![of_profile(only, profile)],
            _ => MeasuredFile::of_group(&self.resolved_budgets, profile, &source.path),
        };
        if is_stored {
            for file in &mut files {
                file.stored_result = Some(source.clone());
            }
        }
        files
    }

    /// Tells of the budgets that have matched nothing.
    pub fn finish(mut self) -> Result<Remarks> {
        self.unmatched.finish(&mut self.remarks)?;
        Ok(self.remarks)
    }
}

/// The files of several stored results may share a name. They then go by their result's name too.
fn name_stored_files_apart(files: &mut [MeasuredFile]) {
    let mut uses = AHashMap::<_, usize>::new();
    for file in files.iter() {
        *uses.entry(file.facts.names.name.clone()).or_default() += 1;
    }
    for file in files {
        if uses[&file.facts.names.name] > 1
            && let Some(stored_result) = &file.stored_result
        {
            let unique_name = format!("{}/{}", stored_result.names.name, file.facts.names.name);
            file.facts.names.make_unique(unique_name);
        }
    }
}
