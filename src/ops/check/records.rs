//! Finding the record that breaches a `max_each`, by reading its file once more.

use std::collections::BTreeSet;

use ahash::{AHashMap, AHashSet};

use super::budget::{Budget, Limit};
use super::cause::MAX_EXPLAINED_FILES;
use super::judge::Judgement;
use super::measured::{MeasuredFile, MeasuredSide};
use super::measurer::{ChosenFiles, Measurer};
use crate::base::error::Result;
use crate::base::pattern::Pattern;
use crate::input::Input;
use crate::input::files::FileSet;
use crate::ops::diff::Side;
use crate::profile::Outlier;
use crate::run::Run;

/// Each budget takes a search for its files, so only this many get their records.
const MAX_BUDGETS: usize = 100;

/// Gives each breach of a `max_each` by the `inputs`, which were measured as `now`, its largest
/// occurrence. A stored result has none, and a pipe cannot be read again.
pub fn add_largest(
    measurer: &Measurer,
    inputs: &FileSet,
    now: &MeasuredSide,
    breaches: &mut [&mut Judgement],
) -> Result<()> {
    if !inputs.can_be_read_again() {
        return Ok(());
    }
    let mut run = measurer.run.clone();
    run.options.cost = None;
    let of_each = breaches.iter().filter(|breach| matches!(breach.verdict.limit, Limit::Each(_)));
    let budgets = BTreeSet::from_iter(of_each.map(|breach| breach.budget));
    for index in budgets.into_iter().take(MAX_BUDGETS) {
        let budget = &measurer.budget_file.budgets[index];
        let mut names = AHashSet::new();
        let mut by_file = AHashMap::new();
        for judgement in breaches.iter_mut() {
            if judgement.budget == index
                && by_file.len() < MAX_EXPLAINED_FILES
                && let Some(file) = file_in_breach(budget, judgement, now)
            {
                names.extend(file.facts.names.all().map(str::to_owned));
                by_file.insert(file.facts.id.clone(), &mut judgement.verdict);
            }
        }
        if by_file.is_empty() {
            continue;
        }
        let pattern = budget.path.as_ref().map_or(Pattern::root(), |path| &path.value);
        let chosen = ChosenFiles::named(inputs, Side::New, names);
        for input in measurer.inputs(&chosen)? {
            let Some(verdict) = by_file.remove(&input.provenance.id) else { continue };
            // An occurrence that is smaller than the verdict's payload is not the one in breach.
            verdict.largest = largest_in(&run, input, pattern)?
                .filter(|largest| largest.bytes >= verdict.actual_bytes);
        }
    }
    Ok(())
}

/// The file with the largest payload, if `judgement` is a breach of a `max_each` by a file that was read.
fn file_in_breach<'n>(
    budget: &Budget,
    judgement: &Judgement,
    now: &'n MeasuredSide,
) -> Option<&'n MeasuredFile> {
    let verdict = &judgement.verdict;
    if !matches!(verdict.limit, Limit::Each(_)) {
        return None;
    }
    now.at(&judgement.files.new).into_iter().find(|file| {
        let amount = file.amount(budget);
        file.stored_result.is_none()
            && amount.is_ok_and(|amount| amount.largest_payload == verdict.actual_bytes)
    })
}

fn largest_in(run: &Run, input: Input, pattern: &Pattern) -> Result<Option<Outlier>> {
    let (walk, largest) = run.walk_for_largest(Box::new([input].into_iter()), pattern, 1)?;
    let profile = run.profile_with(walk, |named| largest.finish(named))?;
    Ok(profile.largest.into_iter().flatten().next())
}
