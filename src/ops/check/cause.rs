//! Naming the cause of a breach: the deepest path that holds most of the size or of the growth.

use std::cmp::Reverse;

use ahash::AHashMap;

use super::budget::{Budget, Limit};
use super::judge::{Judge, Judgement};
use super::measured::{DataFiles, profiles_of};
use super::verdict::{Contributor, Verdict};
use crate::base::path::Label;
use crate::ops::diff::{Changes, ChangesBuilder, JoinOptions, Measure, Side, Sides};
use crate::profile::{ROOT, RowId};

/// All the breaches together are explained by the paths of at most this many files.
pub const MAX_EXPLAINED_FILES: usize = 1_000;
/// An explanation takes a pass over its files, so one file explains at most this many breaches.
const MAX_BREACHES_OF_A_FILE: usize = 50;
const MAX_CONTRIBUTORS: usize = 5;

/// The paths behind a breach.
#[derive(Default)]
struct Explanation {
    /// There is none if no path beneath the budget's own holds over half.
    cause: Option<Contributor>,
    /// The heaviest paths beside the cause, or beneath the budget's path.
    others: Vec<Contributor>,
}

/// The breaches among the `judgements` that are to be explained. A sum counts for its first file.
pub fn breaches_to_explain(judgements: &mut [Judgement]) -> Vec<&mut Judgement> {
    let mut breaches_by_file = AHashMap::<_, usize>::new();
    let mut chosen = Vec::new();
    for judgement in judgements.iter_mut().filter(|judgement| judgement.verdict.is_breach()) {
        let breaches = breaches_by_file.entry(judgement.files.new.first().copied()).or_default();
        *breaches += 1;
        if *breaches <= MAX_BREACHES_OF_A_FILE {
            chosen.push(judgement);
        }
    }
    chosen
}

/// The paths and files that weigh most in a breach. The first is its cause, if it has one.
pub fn contributors(judge: &Judge, judgement: &Judgement) -> Vec<Contributor> {
    if judge.budget_file.budgets[judgement.budget].is_sum {
        return contributors_to_sum(judge, judgement);
    }
    let Explanation { cause, others } = explain_files(judge, judgement, &judgement.files);
    cause.into_iter().chain(others).collect()
}

/// A sum lists its heaviest files. If one holds over half of the breach, the cause is a path in it
/// that also holds over half or, failing that, the file. If no file holds that much, the cause is
/// sought among the paths of them all.
fn contributors_to_sum(judge: &Judge, judgement: &Judgement) -> Vec<Contributor> {
    let verdict = &judgement.verdict;
    let breach = verdict.weight(verdict.baseline_bytes.unwrap_or(0), verdict.actual_bytes);
    let heaviest = heaviest_files(judge, judgement);
    let mut contributors = Vec::new();
    for &(index, bytes) in &heaviest {
        let name = Label::Value(judge.inputs.files[index].facts.names.name.as_str().into());
        contributors.push(Contributor { path: name.to_string(), bytes });
    }
    if let Some(&(index, bytes)) = heaviest.first()
        && bytes > breach / 2
    {
        let own = Sides { old: Vec::from_iter(judge.baseline.pair_of(index)), new: vec![index] };
        if let Some(cause) = explain_files(judge, judgement, &own).cause
            && cause.bytes > breach / 2
        {
            let dot = if cause.path.starts_with('[') { "" } else { "." };
            contributors[0].path += &format!("{dot}{}", cause.path);
            contributors[0].bytes = cause.bytes;
        }
    } else if let Some(cause) = explain_files(judge, judgement, &judgement.files).cause {
        contributors.insert(0, cause);
    }
    contributors.truncate(MAX_CONTRIBUTORS);
    contributors
}

/// The indexes of the inputs that weigh most in the breach of a sum, each with its weight.
fn heaviest_files(judge: &Judge, judgement: &Judgement) -> Vec<(usize, u64)> {
    let mut weighed = Vec::new();
    let data_files = DataFiles::of(judge.inputs.at(&judgement.files.new));
    for &index in &judgement.files.new {
        if !data_files.contains(&judge.inputs.files[index])
            && let Some(bytes @ 1..) = weight_of_file(judge, judgement, index)
        {
            weighed.push((index, bytes));
        }
    }
    weighed.sort_by_key(|&(_, bytes)| Reverse(bytes));
    weighed.truncate(MAX_CONTRIBUTORS);
    weighed
}

/// The file's size, growth or largest payload, as the limit asks. The result is `None` if a stored
/// result does not tell the file from others.
fn weight_of_file(judge: &Judge, judgement: &Judgement, index: usize) -> Option<u64> {
    let budget = &judge.budget_file.budgets[judgement.budget];
    let limit = judgement.verdict.limit;
    let now = judge.inputs.files[index].amount(budget).ok()?;
    if let Limit::Each(_) = limit {
        return Some(now.largest_payload);
    }
    let mut old_bytes = 0;
    if limit.needs_baseline()
        && let Some(old) = judge.baseline.pair_of(index)
    {
        old_bytes = judge.baseline.side.files[old].amount(budget).ok()?.bytes;
    }
    Some(judgement.verdict.weight(old_bytes, now.bytes))
}

/// Explains a breach by the files at these `indexes`. It says nothing if some have no profile at hand.
fn explain_files(judge: &Judge, judgement: &Judgement, indexes: &Sides<Vec<usize>>) -> Explanation {
    let mut files = Sides { old: Vec::new(), new: judge.inputs.at(&indexes.new) };
    if judgement.verdict.limit.needs_baseline() {
        files.old = judge.baseline.side.at(&indexes.old);
    }
    let mut builder = ChangesBuilder::default();
    for side in [Side::Old, Side::New] {
        let Some(profiles) = profiles_of(&files[side]) else { return Explanation::default() };
        for profile in profiles {
            builder.add_profile(side, profile, JoinOptions::default());
        }
    }
    let budget = &judge.budget_file.budgets[judgement.budget];
    let changes = builder.finish(Measure { is_compressed: budget.is_compressed, units: None });
    explain(&judgement.verdict, budget, &changes)
}

/// Goes down from the budget's path for as long as one row holds over half of the breach. The last
/// such row is the cause.
fn explain(verdict: &Verdict, budget: &Budget, changes: &Changes) -> Explanation {
    let rows = &changes.rows;
    let is_about_one_payload = matches!(verdict.limit, Limit::Each(_)) && budget.path.is_some();
    let weight = |row: RowId| {
        if is_about_one_payload {
            return rows[row].sizes.new.largest_payload;
        }
        let bytes = changes.measure.of(rows[row].sizes);
        verdict.weight(bytes.old, bytes.new)
    };
    let mut level = budget.path.as_ref().map_or(vec![ROOT], |path| rows.matches(&path.value));
    let weights = level.iter().map(|&row| weight(row));
    let whole = if is_about_one_payload { weights.max().unwrap_or(0) } else { weights.sum() };

    let mut cause = ROOT;
    let mut others = Vec::new();
    while let Some(&heaviest) = level.iter().max_by_key(|&&row| weight(row))
        && weight(heaviest) > whole / 2
    {
        others.extend(level.iter().filter(|&&row| row != heaviest));
        level = rows.children(heaviest).collect();
        cause = heaviest;
    }

    let contributor = |row| Contributor { path: rows.path_of(row), bytes: weight(row) };
    let mut explanation = Explanation::default();
    // The verdict has named the budget's own path already.
    if cause == ROOT || verdict.path == Some(rows.path_of(cause)) {
        others.extend(level);
    } else {
        explanation.cause = Some(contributor(cause));
    }
    others.retain(|&row| weight(row) > 0);
    others.sort_by_key(|&row| (Reverse(weight(row)), row));
    others.truncate(MAX_CONTRIBUTORS - usize::from(explanation.cause.is_some()));
    explanation.others = others.into_iter().map(contributor).collect();
    explanation
}
