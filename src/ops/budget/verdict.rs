//! Holding inputs to the budgets.

use std::cmp::Reverse;

use super::{Budget, Limit};
use crate::base::path::{self, Label};
use crate::base::text::counted;
use crate::count::tally::FileFacts;
use crate::ops::snapshot::Snapshot;
use crate::ops::view::{self, Tree};

const CONTRIBUTORS: usize = 5;

/// What one budget measures in one input.
#[derive(Debug, Clone, Copy, Default)]
pub struct Amount {
    pub bytes: u64,
    pub largest_payload: u64,
    /// What a share is a part of.
    pub total: u64,
}

/// One input, with an amount for each budget.
#[derive(Debug, Clone)]
pub struct Measured {
    pub facts: FileFacts,
    pub amounts: Vec<Amount>,
    /// Its paths, which only a breach needs.
    pub snapshot: Option<Snapshot>,
}

impl Measured {
    pub fn new(budgets: &[Budget], facts: FileFacts, snapshot: Snapshot) -> Self {
        let external = snapshot
            .nodes
            .iter()
            .filter(|it| matches!(&it.label, Label::Field(name) if &**name == path::EXTERNAL));
        let stored =
            external.fold(snapshot.input_bytes, |sum, node| sum.saturating_add(node.sizes.bytes));
        let amount = |budget: &Budget| {
            let sizes = budget
                .path
                .as_ref()
                .map_or(snapshot.total(), |path| snapshot.matches(&path.value).1);
            let is_stored = budget.path.is_none() && !budget.is_compressed;
            Amount {
                bytes: if is_stored { stored } else { sizes.measured(budget.is_compressed) },
                largest_payload: sizes.max,
                total: snapshot.total().measured(budget.is_compressed),
            }
        };
        Self { facts, amounts: budgets.iter().map(amount).collect(), snapshot: Some(snapshot) }
    }
}

/// One input, or the inputs of a sum, held to one limit.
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

fn verdicts(
    budget: &Budget,
    input: &str,
    now: Amount,
    old_bytes: u64,
) -> impl Iterator<Item = Verdict> {
    budget.limits.iter().map(move |limit| {
        let (actual_bytes, allowed_bytes) = match limit.value {
            Limit::Bytes(most) => (now.bytes, most),
            Limit::Share(share) => (now.bytes, share.of(now.total)),
            Limit::Each(most) => (now.largest_payload, most),
            Limit::GrowthBytes(most) => (now.bytes, old_bytes.saturating_add(most)),
            Limit::GrowthPercent(most) => (now.bytes, old_bytes.saturating_add(most.of(old_bytes))),
        };
        Verdict {
            input: input.to_owned(),
            line: limit.line,
            path: budget.path.as_ref().map(|path| path.value.to_string()),
            limit: limit.value,
            is_compressed: budget.is_compressed,
            actual_bytes,
            allowed_bytes,
            total_bytes: now.total,
            baseline_bytes: limit.value.needs_baseline().then_some(old_bytes),
            contributors: Vec::new(),
        }
    })
}

/// Holds one input to the budgets that cover it and are no sums. Without a `baseline`, all of it is growth.
pub fn judge(budgets: &[Budget], now: &Measured, baseline: Option<&Measured>) -> Vec<Verdict> {
    let mut all = Vec::new();
    for (index, budget) in
        budgets.iter().enumerate().filter(|(_, it)| !it.is_sum && it.covers(&now.facts.name))
    {
        let old_bytes = baseline.map_or(0, |it| it.amounts[index].bytes);
        for mut verdict in verdicts(budget, &now.facts.path, now.amounts[index], old_bytes) {
            if let Some(snapshot) = now.snapshot.as_ref().filter(|_| verdict.is_breach()) {
                let matches =
                    budget.path.as_ref().map_or(vec![0], |path| snapshot.matches(&path.value).0);
                let old = baseline
                    .filter(|_| verdict.limit.needs_baseline())
                    .and_then(|it| it.snapshot.as_ref());
                verdict.contributors =
                    contributors(snapshot, &matches, (verdict.limit, budget.is_compressed), old);
            }
            all.push(verdict);
        }
    }
    all
}

/// Holds `inputs` together to the budget at `index`. Each comes with its own baseline, if it has
/// one, and `old_bytes` is the sum of the whole baseline. Files are what contributes to a breach.
pub fn judge_sum(
    (index, budget): (usize, &Budget),
    inputs: &[(&Measured, Option<&Measured>)],
    old_bytes: u64,
) -> Vec<Verdict> {
    let mut sum = Amount::default();
    for Amount { bytes, largest_payload, total } in inputs.iter().map(|(now, _)| now.amounts[index])
    {
        sum = Amount {
            bytes: sum.bytes + bytes,
            largest_payload: sum.largest_payload.max(largest_payload),
            total: sum.total + total,
        };
    }
    let files =
        budget.files.as_ref().map(|files| format!(" of {}", files.value)).unwrap_or_default();
    let name = format!("{}{files} together", counted(inputs.len(), "file"));
    let mut all = Vec::from_iter(verdicts(budget, &name, sum, old_bytes));
    // Growth can be laid at a file's door only if the baseline tells files apart.
    let is_paired = inputs.iter().any(|(_, old)| old.is_some());
    for verdict in
        all.iter_mut().filter(|it| it.is_breach() && (is_paired || !it.limit.needs_baseline()))
    {
        let weigh = |&(now, old): &(&Measured, Option<&Measured>)| {
            let (own, old) = (now.amounts[index], old.filter(|_| verdict.limit.needs_baseline()));
            let bytes = own.bytes.saturating_sub(old.map_or(0, |it| it.amounts[index].bytes));
            (
                Label::Value(now.facts.name.as_str().into()).to_string(),
                if let Limit::Each(_) = verdict.limit { own.largest_payload } else { bytes },
            )
        };
        let mut files = Vec::from_iter(inputs.iter().map(weigh).filter(|it| it.1 > 0));
        files.sort_by_key(|&(_, bytes)| Reverse(bytes));
        files.truncate(CONTRIBUTORS);
        verdict.contributors = files;
    }
    all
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
