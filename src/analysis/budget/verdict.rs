//! Holding one input to the budgets.

use std::cmp::Reverse;

use super::{Budget, Limit};
use crate::analysis::snapshot::Snapshot;
use crate::analysis::view::{self, Relation, Tree};
use crate::pattern::Pattern;

const CONTRIBUTORS: usize = 5;

/// One input held to one limit.
#[derive(Debug)]
pub struct Verdict {
    pub input: String,
    /// Of the limit, in the budget file.
    pub line: usize,
    pub path: Option<String>,
    pub limit: Limit,
    pub is_compressed: bool,
    pub actual_bytes: u64,
    /// The most that passes.
    pub allowed_bytes: u64,
    pub total_bytes: u64,
    /// For a limit on growth.
    pub baseline_bytes: Option<u64>,
    /// For a breach, the paths that weigh most in it: by bytes, by largest payload or by growth.
    pub contributors: Vec<(String, u64)>,
}

impl Verdict {
    pub fn is_breach(&self) -> bool {
        self.actual_bytes > self.allowed_bytes
    }
}

/// Limits on growth are passed over without a `baseline`.
pub fn judge(
    budgets: &[Budget],
    input: &str,
    now: &Snapshot,
    baseline: Option<&Snapshot>,
) -> Vec<Verdict> {
    let mut verdicts = Vec::new();
    for budget in budgets {
        let pattern = budget.path.as_ref().map(|path| &path.value);
        let (is_compressed, (matches, bytes)) = (budget.is_compressed, measure(now, budget));
        let total_bytes = now.nodes[0].sizes.measured(is_compressed);
        for limit in &budget.limits {
            let baseline = baseline.filter(|_| limit.value.needs_baseline());
            let baseline_bytes = baseline.map(|baseline| measure(baseline, budget).1);
            let largest_payload = matches.iter().map(|&node| now.nodes[node].sizes.max).max();
            let (actual_bytes, allowed_bytes) = match (limit.value, baseline_bytes) {
                (Limit::Bytes(most), _) => (bytes, most),
                (Limit::Share(share), _) => (bytes, share.of(total_bytes)),
                (Limit::Each(most), _) => (largest_payload.unwrap_or(0), most),
                (Limit::GrowthBytes(most), Some(old)) => (bytes, old.saturating_add(most)),
                (Limit::GrowthPercent(most), Some(old)) => {
                    (bytes, old.saturating_add(most.of(old)))
                }
                (_, None) => continue,
            };
            verdicts.push(Verdict {
                input: input.to_owned(),
                line: limit.line,
                path: pattern.map(Pattern::to_string),
                limit: limit.value,
                actual_bytes,
                allowed_bytes,
                total_bytes,
                is_compressed,
                baseline_bytes,
                contributors: match actual_bytes > allowed_bytes {
                    true => contributors(now, &matches, (limit.value, is_compressed), baseline),
                    false => Vec::new(),
                },
            });
        }
    }
    verdicts
}

/// The outermost matches of the path of `budget`, and their size.
fn measure(snapshot: &Snapshot, budget: &Budget) -> (Vec<usize>, u64) {
    let size = |node: usize| snapshot.nodes[node].sizes.measured(budget.is_compressed);
    let pattern = budget.path.as_ref().map(|path| &path.value);
    if pattern.is_none() {
        return (vec![0], if budget.is_compressed { size(0) } else { snapshot.input_bytes });
    }
    let relations = view::relations(snapshot, pattern).into_iter().enumerate();
    let matches: Vec<_> =
        relations.filter(|(_, it)| *it == Relation::Outermost).map(|(node, _)| node).collect();
    let bytes = matches.iter().fold(0, |sum: u64, &node| sum.saturating_add(size(node)));
    (matches, bytes)
}

fn contributors(
    now: &Snapshot,
    matches: &[usize],
    (limit, is_compressed): (Limit, bool),
    baseline: Option<&Snapshot>,
) -> Vec<(String, u64)> {
    let old_bytes = |node: usize| {
        let baseline = baseline?;
        let labels = view::labels_of(now, node);
        labels
            .into_iter()
            .try_fold(0, |at, label| baseline.find(at, label))
            .map(|at| baseline.nodes[at].sizes.measured(is_compressed))
    };
    let weigh = |node: usize| match limit {
        Limit::Each(_) => now.nodes[node].sizes.max,
        _ => now.nodes[node]
            .sizes
            .measured(is_compressed)
            .saturating_sub(old_bytes(node).unwrap_or(0)),
    };
    let weighed = |nodes: &mut dyn Iterator<Item = usize>| -> Vec<_> {
        nodes.map(|node| (node, weigh(node))).filter(|&(_, bytes)| bytes > 0).collect()
    };
    // One path says nothing new, so look beneath it until there is a choice.
    let mut found: Vec<_> = matches.iter().map(|&node| (node, weigh(node))).collect();
    while let [(only, _)] = found[..]
        && let children @ [_, ..] = &weighed(&mut now.children(only))[..]
    {
        found = children.to_vec();
    }
    found.retain(|&(node, bytes)| bytes > 0 && matches != [node]);
    found.sort_by_key(|&(node, bytes)| (Reverse(bytes), node));
    found.truncate(CONTRIBUTORS);
    found.into_iter().map(|(node, bytes)| (view::path_of(now, node), bytes)).collect()
}
