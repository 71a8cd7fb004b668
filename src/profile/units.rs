//! Sizes for each message or for each second, so that inputs of unequal length compare.

use super::Profile;
use crate::base::pattern::Pattern;
use crate::input::recording::{NANOS_PER_SECOND, seconds};

/// Whether `per` is the word `second`. For a trace, which has no such path, that means per second.
pub fn is_second(per: &Pattern) -> bool {
    per.to_string() == "second"
}

/// What a size is divided by: a number of matches, or a time. A time is kept in nanoseconds, but
/// its unit is the second.
#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub struct Units {
    pub count: u64,
    pub are_nanos: bool,
}

impl Units {
    pub const ONE: Self = Self { count: 1, are_nanos: false };

    /// The `count` that makes one unit.
    fn count_of_one(self) -> u128 {
        if self.are_nanos { NANOS_PER_SECOND.into() } else { 1 }
    }

    pub fn add(&mut self, more: Self) {
        self.count = self.count.saturating_add(more.count);
        self.are_nanos |= more.are_nanos;
    }

    /// `each` multiplied by the number of units, rounded down.
    pub fn times(self, each: u64) -> u64 {
        (u128::from(each) * u128::from(self.count) / self.count_of_one())
            .try_into()
            .unwrap_or(u64::MAX)
    }

    /// `all` divided by the number of units, rounded down. It is 0 if there are no units.
    pub fn share_of(self, all: u128) -> u64 {
        let share = all.saturating_mul(self.count_of_one()).checked_div(self.count.into());
        share.unwrap_or(0).try_into().unwrap_or(u64::MAX)
    }

    /// The number of units as JSON and CSV show it. Only seconds can have a fraction.
    pub fn number(self) -> serde_json::Number {
        if self.are_nanos
            && let Some(seconds) = serde_json::Number::from_f64(seconds(self.count))
        {
            return seconds;
        }
        self.count.into()
    }
}

impl Profile {
    /// The matches of `per`, or the time that the traces cover. The count is 0 if there is none.
    pub(crate) fn units(&self, per: &Pattern) -> Units {
        if is_second(per)
            && let Some(trace) = &self.trace
        {
            return Units { count: trace.covered_nanos.unwrap_or(0), are_nanos: true };
        }
        Units { count: self.rows.sum(&self.rows.matches(per)).count, are_nanos: false }
    }
}
