//! Holding whole amounts to limits.

use super::measurement::Amount;
use super::{Budget, Limit, Located};
use crate::profile::Units;

/// Some files held to one limit.
#[derive(Debug)]
pub struct Verdict {
    pub input: String,
    /// The line of the limit in the budget file.
    pub line: usize,
    pub path: Option<String>,
    pub limit: Limit,
    pub is_compressed: bool,
    pub actual_bytes: u64,
    /// The most that passes.
    pub allowed_bytes: u64,
    pub total_bytes: u64,
    /// What the baseline measures, for a limit on growth.
    pub baseline_bytes: Option<u64>,
    /// The counts of the budget's `per` pattern, where the limit is for each of them.
    pub units: Option<Units>,
    pub baseline_units: Option<Units>,
    /// For a breach, the paths that weigh most in it. The first is its cause.
    pub contributors: Vec<Contributor>,
}

#[derive(Debug, Clone, serde::Serialize)]
pub struct Contributor {
    pub path: String,
    pub bytes: u64,
}

/// `bytes` times a fraction, rounded down.
fn scaled(bytes: u64, numerator: u64, denominator: u64) -> u64 {
    let scaled = (u128::from(bytes) * u128::from(numerator)).checked_div(denominator.into());
    scaled.unwrap_or(0).try_into().unwrap_or(u64::MAX)
}

impl Verdict {
    /// Holds the amount `now` of what is called `input` to one `limit` of `budget`. `old` is the
    /// amount of its baseline, which is 0 if it has none.
    pub fn new(
        budget: &Budget,
        limit: &Located<Limit>,
        input: &str,
        now: Amount,
        old: Amount,
    ) -> Self {
        let is_divided =
            budget.per.is_some() && !matches!(limit.value, Limit::Share(_) | Limit::Each(_));
        let (units, old_units) =
            if is_divided { (now.units, old.units) } else { (Units::ONE, Units::ONE) };
        let allowed_bytes = match limit.value {
            Limit::Bytes(most) => units.times(most),
            Limit::Share(share) => share.of(now.total),
            Limit::Each(most) => most,
            Limit::GrowthBytes(most) => {
                scaled(old.bytes, units.count, old_units.count).saturating_add(units.times(most))
            }
            Limit::GrowthPercent(most) => most.added_to(old.bytes, units.count, old_units.count),
        };
        let has_baseline = limit.value.needs_baseline();
        Self {
            input: input.to_owned(),
            line: limit.line,
            path: budget.path.as_ref().map(|path| path.value.to_string()),
            limit: limit.value,
            is_compressed: budget.is_compressed,
            actual_bytes: if let Limit::Each(_) = limit.value {
                now.largest_payload
            } else {
                now.bytes
            },
            allowed_bytes,
            total_bytes: now.total,
            baseline_bytes: has_baseline.then_some(old.bytes),
            units: is_divided.then_some(units),
            baseline_units: (is_divided && has_baseline).then_some(old_units),
            contributors: Vec::new(),
        }
    }

    pub fn is_breach(&self) -> bool {
        self.actual_bytes > self.allowed_bytes
    }

    /// What `old` bytes of the baseline come to for as many units as there are now.
    pub fn comparable_baseline(&self, old: u64) -> u64 {
        self.units
            .zip(self.baseline_units)
            .map_or(old, |(units, old_units)| scaled(old, units.count, old_units.count))
    }

    /// How much of `new` bytes weigh in a breach, where the baseline has `old` ones.
    pub fn excess(&self, old: u64, new: u64) -> u64 {
        if self.limit.needs_baseline() {
            new.saturating_sub(self.comparable_baseline(old))
        } else {
            new
        }
    }
}
