//! From a budget file to the run that it asks for, and the check that each of its paths can exist.

use super::BudgetFile;
use super::budget::{Budget, Located};
use crate::base::error::{Error, Result};
use crate::base::pattern::Pattern;
use crate::base::remark::Remarks;
use crate::count::dialect::{AlsoTrack, Dialect};
use crate::count::plan::Plan;
use crate::profile::{Profile, is_second, reach};
use crate::run::{Options, Run};
use crate::schema::MessageId;

/// The run that `file` asks for, and its plan. An error gives the line that caused it.
pub fn run_for<'s>(file: &BudgetFile, base: &Run<'s>) -> Result<(Run<'s>, Plan)> {
    // The options that name types are added one by one, so that the first to fail is known.
    let plain =
        Options { root_type: None, bytes_as: Vec::new(), by: Vec::new(), ..file.options.clone() };
    let mut run = base.with_other_options(plain);
    let mut pers = file.budgets.iter().flat_map(|budget| &budget.per);
    if pers.any(|per| is_second(&per.value)) {
        run.also_track = Some(AlsoTrack::Span);
    }
    // A large value in `(other)` can get a row of its own, but neither that row nor `(other)` then
    // has fields. So that is done only if a budget asks for a value.
    run.shows_overflow_values = file.patterns().any(Pattern::names_a_value);
    if file.options.root_type.is_some() {
        run.options.root_type.clone_from(&file.options.root_type);
        run.plan().map_err(|error| file.at_key("type", error))?;
    }
    let mut types_by_glob = Vec::new();
    for budget in &file.budgets {
        let Some(name) = &budget.root_type else { continue };

        run.schema.root(&name.value).map_err(|error| file.at_line(name.line, error))?;
        types_by_glob.push((budget.glob()?, name.value.clone()));
    }
    run.pin_types(types_by_glob)?;
    if !file.options.bytes_as.is_empty() {
        run.options.bytes_as.clone_from(&file.options.bytes_as);
        run.plan().map_err(|error| file.at_key("as", error))?;
    }
    run.options.by.clone_from(&file.options.by);
    let plan = run.plan().map_err(|error| file.at_key("by", error))?;
    Ok((run, plan))
}

/// The patterns of a budget file that no file has matched so far, and that may be misspelled.
pub struct UnmatchedPatterns<'b> {
    /// The paths that the schema lacks, each with its error. A trace's own descriptors may bring them.
    not_in_schema: Vec<(&'b Pattern, Error)>,
    /// The paths that name a value of a split, of which no schema can tell.
    with_values: Vec<&'b Pattern>,
}

impl<'b> UnmatchedPatterns<'b> {
    /// Fails, with the line, on a path that no input could have.
    pub fn new(file: &'b BudgetFile, run: &Run, plan: &Plan) -> Result<Self> {
        let mut not_in_schema = Vec::new();
        for budget in &file.budgets {
            let own_type = budget.root_type.as_ref().map(|name| &name.value);
            let Some(name) = own_type.or(file.options.root_type.as_ref()) else { continue };
            let root = run.schema.root(name)?;
            let Some(root) = plan.definitions.message_named(root.name()) else { continue };
            let dialect = plan.dialect_of(Some(root));
            for path in paths_of(budget, root, plan) {
                let Err(error) = reach::validate(plan, root, &path.value) else { continue };
                let error = file.at_line(path.line, error);
                if dialect.is_none_or(|dialect| dialect.embedded_schema.is_none()) {
                    return Err(error);
                }
                not_in_schema.push((&path.value, error));
            }
        }
        let with_values = file.patterns().filter(|pattern| pattern.names_a_value()).collect();
        Ok(Self { not_in_schema, with_values })
    }

    /// Forgets the patterns that match something in `profile`.
    pub fn match_against(&mut self, profile: &Profile) {
        let has_no_match = |pattern: &Pattern| profile.rows.matches(pattern).is_empty();
        self.not_in_schema.retain(|(pattern, _)| has_no_match(pattern));
        self.with_values.retain(|pattern| has_no_match(pattern));
    }

    /// A path that nothing names is an error, and a value that never occurs earns a warning.
    pub fn finish(self, remarks: &mut Remarks) -> Result<()> {
        if let Some((_, error)) = self.not_in_schema.into_iter().next() {
            return Err(error);
        }
        for pattern in self.with_values {
            remarks.warnings.push(format!(
                "the budget for {pattern} matches nothing in any input; check how its value is spelled"
            ));
        }
        Ok(())
    }
}

/// The patterns of `budget` that stand for fields of the type `root`.
fn paths_of<'b>(budget: &'b Budget, root: MessageId, plan: &Plan) -> Vec<&'b Located<Pattern>> {
    let has_time = plan.dialect_of(Some(root)).is_some_and(Dialect::has_time);
    let mut paths = Vec::from_iter(&budget.path);
    if let Some(per) = &budget.per {
        let is_time = has_time && is_second(&per.value);
        if !is_time && !per.value.is_root() {
            paths.push(per);
        }
    }
    paths
}
