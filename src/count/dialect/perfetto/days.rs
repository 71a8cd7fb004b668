//! The first and the last time of a trace, without the few timestamps that make no sense.

use std::collections::BTreeMap;

pub const DAY_NANOS: i64 = 86_400 * 1_000_000_000;
const MINUTE_NANOS: i64 = 60 * 1_000_000_000;
const MAX_DAYS: usize = 10_000;

/// The timestamps of a trace by their day, so that a few that make no sense can be told from the rest.
#[derive(Default)]
pub struct Days {
    by_number: BTreeMap<i64, Day>,
    /// Writers put 0 for a time that they do not know, so it counts only in a trace that begins there.
    has_zero: bool,
}

struct Day {
    count: u64,
    first: i64,
    last: i64,
}

impl Days {
    pub fn add(&mut self, nanos: i64) {
        let number = nanos.div_euclid(DAY_NANOS);
        if nanos == 0 {
            self.has_zero = true;
        } else if let Some(day) = self.by_number.get_mut(&number) {
            day.count += 1;
            day.first = day.first.min(nanos);
            day.last = day.last.max(nanos);
        } else if self.by_number.len() < MAX_DAYS {
            self.by_number.insert(number, Day { count: 1, first: nanos, last: nanos });
        }
    }

    /// The first and the last timestamp of the run of days that has the most.
    pub fn bounds(&self) -> Option<(i64, i64)> {
        let days = Vec::from_iter(&self.by_number);
        let runs = days.chunk_by(|(one, _), (next, _)| **one + 1 == **next);
        let Some(run) =
            runs.rev().max_by_key(|run| run.iter().map(|(_, day)| day.count).sum::<u64>())
        else {
            return self.has_zero.then_some((0, 0));
        };
        let (_, earliest) = run.first()?;
        let (_, latest) = run.last()?;
        let begins_at_zero = self.has_zero && (0..MINUTE_NANOS).contains(&earliest.first);
        Some((if begins_at_zero { 0 } else { earliest.first }, latest.last))
    }
}
