//! Holding an amount to a limit: first its matched bytes, and then those and the unseen ones.

use super::measurement::Amount;
use super::{Budget, Limit, Located};
use crate::base::remark::{Remark, remark};
use crate::profile::{Outlier, Units};

/// Some files held to one limit of a budget.
#[derive(Debug)]
#[non_exhaustive]
pub struct Verdict {
    /// The file, the archive or the sum of files.
    pub input: String,
    /// The line of the limit in the budget file.
    pub line: usize,
    /// The budget's pattern, if it has one.
    pub path: Option<String>,
    /// Whether the limit holds.
    pub outcome: Outcome,
    /// Whether the sizes are those after compression.
    pub is_compressed: bool,
    /// The matched bytes or, for `max_each`, the largest payload.
    pub actual_bytes: u64,
    /// The bytes that may match too, but were not seen.
    pub unseen_bytes: u64,
    /// The most that passes.
    pub allowed_bytes: u64,
    /// What the baseline measures, for a limit on growth.
    pub baseline_bytes: Option<u64>,
    /// For a breach, the paths that weigh most in it. The first is its cause, if it has one.
    pub contributors: Vec<Contributor>,
    /// For a breach of `max_each`, the occurrence that is measured.
    pub(crate) largest: Option<Outlier>,
    pub(crate) limit: Limit,
    /// The size of the whole files, for `max_share`.
    pub(crate) total_bytes: u64,
    /// What the limit is divided by, on each side. With `per = "packet"`, a unit is one packet.
    pub(crate) units: Option<Units>,
    pub(crate) baseline_units: Option<Units>,
}

/// Whether a limit holds.
#[derive(Debug, Clone, PartialEq)]
pub enum Outcome {
    /// It holds, even if all that was not seen matches too.
    Passed,
    /// The matched bytes are over it.
    Exceeded,
    /// That depends on bytes that were not seen. The remark names them, and the way out.
    Unseen(Remark),
}

/// A path, and its part in a breach.
#[derive(Debug, Clone, serde::Serialize)]
#[non_exhaustive]
pub struct Contributor {
    /// The path. In a sum of files, it begins with the file's name.
    pub path: String,
    /// Its size or, for a limit on growth, its growth.
    pub bytes: u64,
}

/// `bytes` times a fraction, rounded down.
fn scaled(bytes: u64, numerator: u64, denominator: u64) -> u64 {
    let scaled = (u128::from(bytes) * u128::from(numerator)).checked_div(denominator.into());
    scaled.unwrap_or(0).try_into().unwrap_or(u64::MAX)
}

/// The size of a baseline, and the number of units that it is divided by.
#[derive(Clone, Copy)]
struct BaselineSize {
    bytes: u64,
    units: u64,
}

/// The most that `limit` allows for these `units` of an input that has `total` bytes. The size
/// `before` is first scaled to as many units.
fn allowed_bytes(limit: Limit, units: Units, total: u64, before: BaselineSize) -> u64 {
    match limit {
        Limit::Bytes(most) => units.times(most),
        Limit::Share(share) => share.of(total),
        Limit::Each(most) => most,
        Limit::GrowthBytes(most) => {
            scaled(before.bytes, units.count, before.units).saturating_add(units.times(most))
        }
        Limit::GrowthPercent(most) => most.added_to(before.bytes, units.count, before.units),
    }
}

fn unseen_in_baseline(old: &Amount) -> Outcome {
    let Some(cause) = &old.unseen.worst else { return Outcome::Unseen(Remark::default()) };
    Outcome::Unseen(remark!["in the baseline, ", cause.description.clone()])
}

impl Verdict {
    /// Holds the amount `now` of what is called `input` to one `limit` of `budget`. `old` is the
    /// amount of its baseline, which is 0 if it has none.
    pub(super) fn new(
        budget: &Budget,
        limit: &Located<Limit>,
        input: &str,
        now: &Amount,
        old: &Amount,
    ) -> Self {
        let mut verdict = Self {
            input: input.to_owned(),
            line: limit.line,
            path: budget.path.as_ref().map(|path| path.value.to_string()),
            outcome: Outcome::Passed,
            is_compressed: budget.is_compressed,
            actual_bytes: now.bytes,
            unseen_bytes: now.unseen.bytes,
            allowed_bytes: 0,
            baseline_bytes: None,
            contributors: Vec::new(),
            largest: None,
            limit: limit.value,
            total_bytes: now.total,
            units: None,
            baseline_units: None,
        };
        let is_divided = budget.per.is_some() && limit.value.can_be_divided();
        if is_divided {
            verdict.units = Some(now.units);
        }
        if limit.value.needs_baseline() {
            verdict.baseline_bytes = Some(old.bytes);
            if is_divided {
                verdict.baseline_units = Some(old.units);
            }
        }
        if let Limit::Each(_) = limit.value {
            verdict.actual_bytes = now.largest_payload;
            verdict.unseen_bytes = now.unseen.largest_payload;
        }
        verdict.decide(now, old);
        verdict
    }

    /// Sets the allowed bytes and the outcome.
    fn decide(&mut self, now: &Amount, old: &Amount) {
        let units = self.units.unwrap_or(Units::ONE);
        let baseline_units = self.baseline_units.unwrap_or(Units::ONE).count;
        let before = BaselineSize { bytes: old.bytes, units: baseline_units };
        self.allowed_bytes = allowed_bytes(self.limit, units, now.total, before);

        // The second test supposes that all unseen bytes match, on both sides. It does not suppose
        // that only the new ones do, since an unchanged input could then never pass.
        let mut with_unseen = before;
        with_unseen.bytes = before.bytes.saturating_add(old.unseen.bytes);
        if self.units.is_some() {
            // If the baseline shows 10 records and may hide 90, its bytes for each record may be a
            // tenth of what they seem. As many as the input hides too are left out, so that an
            // unchanged input passes.
            let hidden_units = old.unseen.units.saturating_sub(now.unseen.units);
            with_unseen.units = before.units.saturating_add(hidden_units);
        }
        let most_bytes = match self.limit {
            Limit::Each(_) => self.actual_bytes.max(self.unseen_bytes),
            _ => self.actual_bytes.saturating_add(self.unseen_bytes),
        };
        let may_exceed = most_bytes > allowed_bytes(self.limit, units, now.total, with_unseen);

        self.outcome = if self.limit.needs_baseline() && !old.unseen.has_bound() {
            // Without the old size, not even a breach can be shown.
            unseen_in_baseline(old)
        } else if self.actual_bytes > self.allowed_bytes {
            Outcome::Exceeded
        } else if may_exceed || !now.unseen.has_bound() {
            match &now.unseen.worst {
                Some(cause) => Outcome::Unseen(cause.description.clone()),
                None => unseen_in_baseline(old),
            }
        } else {
            Outcome::Passed
        };
    }

    /// The key of the limit in the budget file, such as `max_bytes`.
    pub fn limit(&self) -> &'static str {
        self.limit.key()
    }

    pub(crate) fn is_breach(&self) -> bool {
        self.outcome == Outcome::Exceeded
    }

    /// What `old` bytes of the baseline come to for as many units as there are now.
    pub(crate) fn comparable_baseline(&self, old: u64) -> u64 {
        match (self.units, self.baseline_units) {
            (Some(units), Some(old_units)) => scaled(old, units.count, old_units.count),
            _ => old,
        }
    }

    /// The weight in a breach of something that has `new` bytes now and had `old` ones. That is its
    /// growth for a limit on growth, and otherwise its size.
    pub(super) fn weight(&self, old: u64, new: u64) -> u64 {
        if self.limit.needs_baseline() {
            new.saturating_sub(self.comparable_baseline(old))
        } else {
            new
        }
    }
}
