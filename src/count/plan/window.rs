//! The duration, or width, of each window in a split by time, as in `time:100ms`.

use crate::base::error::{Error, Result};
use crate::count::dialect;

/// Each unit with its milliseconds, largest first.
const UNITS: [(&str, u64); 3] = [("m", 60_000), ("s", 1000), ("ms", 1)];
const NANOS_PER_MILLI: u64 = 1_000_000;
const DEFAULT: WindowWidth = WindowWidth { nanos: 1000 * NANOS_PER_MILLI };
/// The widest window is over a year.
const MAX_MILLIS: f64 = 1e11;

/// The width of a window, which is a whole number of milliseconds.
#[derive(Clone, Copy, PartialEq)]
pub struct WindowWidth {
    pub nanos: u64,
}

impl WindowWidth {
    fn parse(text: &str) -> Option<Self> {
        let (number, unit) =
            text.split_at(text.find(|character: char| character.is_ascii_alphabetic())?);
        let &(_, unit_millis) = UNITS.iter().find(|(name, _)| *name == unit)?;
        let millis = number.trim().parse::<f64>().ok()? * unit_millis as f64;
        let whole = millis.round();
        let is_valid = (1.0..=MAX_MILLIS).contains(&whole) && (millis - whole).abs() < 1e-6;
        if !is_valid {
            return None;
        }
        Some(Self { nanos: whole as u64 * NANOS_PER_MILLI })
    }

    /// What follows the key's name, such as `:100ms`, or nothing for the default. Equal widths get
    /// one spelling (`2000ms` becomes `2s`), so that stored results can be compared.
    pub fn suffix(self) -> String {
        if self == DEFAULT {
            return String::new();
        }
        let millis = self.nanos / NANOS_PER_MILLI;
        match UNITS.into_iter().find(|&(_, unit_millis)| millis.is_multiple_of(unit_millis)) {
            Some((name, unit_millis)) => format!(":{}{name}", millis / unit_millis),
            None => String::new(),
        }
    }
}

/// Whether the values of the `key` that a user has given are windows of time.
pub fn is_timeline(key: &str) -> bool {
    let name = key.split([':', '~']).next();
    dialect::named_keys().any(|(_, known)| Some(known.name) == name && known.is_timeline())
}

/// Parses a key such as `time:100ms` into its name and width. Other keys are returned whole.
pub fn without_width(key: &str) -> Result<(&str, Option<WindowWidth>)> {
    if !is_timeline(key) {
        return Ok((key, None));
    }
    let Some((name, width)) = key.split_once(':') else { return Ok((key, Some(DEFAULT))) };
    let Some(width) = WindowWidth::parse(width) else {
        return Err(Error::usage(
            "expected a width in whole milliseconds, such as 100ms, 2s or 1m",
        ));
    };
    Ok((name, Some(width)))
}
