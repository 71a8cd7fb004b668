//! Naming the cause of a breach: the deepest path that holds most of the size or of the growth.

use std::cmp::Reverse;

use super::verdict::{Contributor, Verdict};
use super::{Budget, Limit};
use crate::ops::diff::{ChangesBuilder, Joining, Measure, Side, Sides};
use crate::profile::{Profile, ROOT, RowId};

pub const MAX_CONTRIBUTORS: usize = 5;

/// The paths behind a breach, in the `profiles` of each side together.
pub struct Explanation {
    /// There is none if no path beneath the budget's own holds over half.
    pub cause: Option<Contributor>,
    /// The heaviest paths beside the cause, or beneath the budget's path.
    pub others: Vec<Contributor>,
}

pub fn explain(verdict: &Verdict, budget: &Budget, profiles: &Sides<Vec<&Profile>>) -> Explanation {
    let mut builder = ChangesBuilder::new();
    for side in [Side::Old, Side::New] {
        for profile in &profiles[side] {
            builder.add_profile(side, profile, Joining::default());
        }
    }
    let measure = Measure { is_compressed: budget.is_compressed, units: None };
    let rows = builder.finish(measure).rows;
    let is_about_one_payload = matches!(verdict.limit, Limit::Each(_)) && budget.path.is_some();
    let weight = |row: RowId| match measure.of(rows[row].sizes) {
        _ if is_about_one_payload => rows[row].sizes.new.largest_payload,
        Sides { old, new } => verdict.excess(old, new),
    };
    let mut level = budget.path.as_ref().map_or(vec![ROOT], |path| rows.matches(&path.value));
    let weights = level.iter().map(|&row| weight(row));
    let whole = if is_about_one_payload { weights.max().unwrap_or(0) } else { weights.sum() };
    let mut cause = None;
    let mut others = Vec::new();
    // Of equal rows the first is taken, and the last is what `max_by_key` gives.
    while let Some(&heaviest) = level.iter().rev().max_by_key(|&&row| weight(row))
        && weight(heaviest) > whole / 2
    {
        others.extend(level.iter().filter(|&&row| row != heaviest));
        level = rows.children(heaviest).collect();
        cause = Some(heaviest);
    }
    let contributor = |row| Contributor { path: rows.path_of(row), bytes: weight(row) };
    // The verdict has named the budget's own path already.
    let cause = cause.filter(|&row| row != ROOT).map(contributor);
    let cause = cause.filter(|cause| Some(&cause.path) != verdict.path.as_ref());
    if cause.is_none() {
        others.extend(level);
    }
    others.retain(|&row| weight(row) > 0);
    others.sort_by_key(|&row| (Reverse(weight(row)), row));
    others.truncate(MAX_CONTRIBUTORS - usize::from(cause.is_some()));
    Explanation { cause, others: others.into_iter().map(contributor).collect() }
}
