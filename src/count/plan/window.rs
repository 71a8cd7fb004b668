//! The width of the windows that a key of time splits by, as in `time:100ms`.

use crate::base::error::{Error, Result};
use crate::count::dialect;

/// Each unit with its milliseconds, largest first.
const UNITS: [(&str, u64); 3] = [("m", 60_000), ("s", 1000), ("ms", 1)];
const NANOS_PER_MILLI: u64 = 1_000_000;
const DEFAULT: Width = Width { nanos: 1000 * NANOS_PER_MILLI };
/// This is over a year.
const MAX_MILLIS: f64 = 1e11;

/// It is a whole number of milliseconds.
#[derive(Clone, Copy, PartialEq)]
pub struct Width {
    pub nanos: u64,
}

impl Width {
    fn parse(text: &str) -> Option<Self> {
        let (number, unit) =
            text.split_at(text.find(|character: char| character.is_ascii_alphabetic())?);
        let &(_, unit_millis) = UNITS.iter().find(|(name, _)| *name == unit)?;
        let millis = number.trim().parse::<f64>().ok()? * unit_millis as f64;
        let is_valid =
            (1.0..=MAX_MILLIS).contains(&millis.round()) && (millis - millis.round()).abs() < 1e-6;
        is_valid.then(|| Self { nanos: millis.round() as u64 * NANOS_PER_MILLI })
    }

    /// What follows the name of the key. Equal widths are spelled alike, so that stored results compare.
    pub fn suffix(self) -> String {
        let millis = self.nanos / NANOS_PER_MILLI;
        let unit = UNITS
            .into_iter()
            .find(|&(_, unit_millis)| self != DEFAULT && millis.is_multiple_of(unit_millis));
        unit.map(|(name, unit_millis)| format!(":{}{name}", millis / unit_millis))
            .unwrap_or_default()
    }
}

/// Whether the values of the `key` that a user has given are windows of time.
pub fn is_timeline(key: &str) -> bool {
    let name = key.split([':', '~']).next();
    dialect::named_keys().any(|(_, known)| Some(known.name) == name && known.is_timeline())
}

/// Parts a key of time into its name and its width. Any other key is left whole.
pub fn without_width(key: &str) -> Result<(&str, Option<Width>)> {
    match key.split_once(':') {
        _ if !is_timeline(key) => Ok((key, None)),
        None => Ok((key, Some(DEFAULT))),
        Some((name, width)) => match Width::parse(width) {
            None => {
                Err(Error::usage("expected a width in whole milliseconds, such as 100ms, 2s or 1m"))
            }
            width => Ok((name, width)),
        },
    }
}
