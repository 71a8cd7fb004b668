//! The values of the key `time`: the start of a window, in seconds since the trace began.

use std::ops::Range;

use super::clocks::Moment;
use super::timestamps::DAY_NANOS;
use crate::base::placeholder::BAD_TIME;
use crate::count::dialect::Text;

/// The times since the origin that get a window. Any other is `(bad time)`. A trace may hold logs
/// from before its start, and may run for weeks.
const SENSIBLE_NANOS: Range<i64> = -DAY_NANOS..30 * DAY_NANOS;

pub struct Windows {
    width_nanos: i64,
    /// The time that windows count from. If the survey found none, it is the first time to be seen.
    origin: Option<i64>,
    /// The window that was last asked for: its range in nanoseconds since the origin, and its text.
    last: Option<(Range<i64>, Text)>,
    bad_time: Text,
}

impl Windows {
    pub fn new(width_nanos: u64, origin: Option<i64>) -> Self {
        let width_nanos = width_nanos.clamp(1, i64::MAX as u64) as i64;
        Self { width_nanos, origin, last: None, bad_time: Text::new(BAD_TIME.as_bytes()) }
    }

    #[inline(always)]
    pub fn value(&mut self, moment: Moment) -> Option<&Text> {
        let since_origin = match moment {
            Moment::Unset => return None,
            Moment::Unknown => None,
            Moment::At(nanos) => nanos.checked_sub(*self.origin.get_or_insert(nanos)),
        };
        let nanos = match since_origin {
            Some(nanos) if SENSIBLE_NANOS.contains(&nanos) => nanos,
            _ => return Some(&self.bad_time),
        };
        if !self.last.as_ref().is_some_and(|(times, _)| times.contains(&nanos)) {
            self.move_to(nanos);
        }
        self.last.as_ref().map(|(_, text)| text)
    }

    #[cold]
    fn move_to(&mut self, nanos: i64) {
        let start = nanos.div_euclid(self.width_nanos).saturating_mul(self.width_nanos);
        let text = Text::new(seconds(start).as_bytes());
        self.last = Some((start..start.saturating_add(self.width_nanos), text));
    }
}

/// Formats `nanos` as seconds. Windows start at whole milliseconds, so no precision is lost.
fn seconds(nanos: i64) -> String {
    ((nanos / 1_000_000) as f64 / 1000.0).to_string()
}
