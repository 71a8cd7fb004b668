//! How compressed sizes are measured: with which codec, and over which units.

use std::fmt;
use std::ops::RangeInclusive;
use std::str::FromStr;

use serde::{Deserialize, Serialize};

use crate::base::as_text::{named_by_list, serde_as_text};
use crate::base::error::{Error, Result};

/// A codec and its level, with which sizes are measured.
///
/// It is parsed from `gzip`, `zstd` or `snappy`. The first two may have a level, as in `zstd:19`.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Cost {
    pub(crate) codec: Algorithm,
    pub(crate) level: u8,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub(crate) enum Algorithm {
    Gzip,
    Zstd,
    Snappy,
}

/// What is compressed as one.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub enum CostUnit {
    /// Each input, with its framing.
    File,
    /// Each root message. Framing costs its raw size.
    Message,
}

impl CostUnit {
    /// Each unit, with the name that users and files know it by.
    pub const NAMES: [(&str, Self); 2] = [("file", Self::File), ("message", Self::Message)];
}

named_by_list!(CostUnit, "cost_unit");

/// How compressed sizes were measured. Two results are comparable only if this is equal.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct CostBasis {
    #[serde(flatten, with = "CostKeys")]
    pub cost: Cost,
    pub unit: UnitsUsed,
}

/// A cost as the two JSON keys `codec` and `level`. `Cost` does not derive this form itself, since
/// library users could then deserialize one with an invalid level.
#[derive(Serialize, Deserialize)]
#[serde(remote = "Cost")]
struct CostKeys {
    codec: Algorithm,
    level: u8,
}

/// The [`CostUnit`] that the inputs of a result had.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub(crate) enum UnitsUsed {
    File,
    Message,
    /// Some inputs were compressed as whole files, and others message by message.
    Mixed,
}

impl From<CostUnit> for UnitsUsed {
    fn from(unit: CostUnit) -> Self {
        if unit == CostUnit::File { Self::File } else { Self::Message }
    }
}

impl UnitsUsed {
    /// The unit that all inputs had, if there was one.
    pub fn single(self) -> Option<CostUnit> {
        match self {
            Self::File => Some(CostUnit::File),
            Self::Message => Some(CostUnit::Message),
            Self::Mixed => None,
        }
    }

    /// The units of two sets of inputs together.
    pub fn and(self, other: Self) -> Self {
        if self == other { self } else { Self::Mixed }
    }
}

impl Cost {
    /// gzip at level 6, as zlib compresses.
    pub const GZIP: Self = Self { codec: Algorithm::Gzip, level: 6 };
    /// zstd at level 3.
    pub const ZSTD: Self = Self { codec: Algorithm::Zstd, level: 3 };
    /// Snappy's block format, in which Prometheus sends its requests.
    pub const SNAPPY: Self = Self { codec: Algorithm::Snappy, level: 1 };
    /// Each codec at its usual level.
    pub(crate) const DEFAULTS: [Self; 3] = [Self::GZIP, Self::ZSTD, Self::SNAPPY];

    pub(crate) fn name(self) -> &'static str {
        match self.codec {
            Algorithm::Gzip => "gzip",
            Algorithm::Zstd => "zstd",
            Algorithm::Snappy => "snappy",
        }
    }

    fn levels(self) -> RangeInclusive<u8> {
        match self.codec {
            Algorithm::Gzip => 1..=9,
            Algorithm::Zstd => 1..=22,
            Algorithm::Snappy => 1..=1,
        }
    }

    /// How far back the codec looks for a match in a large input.
    pub(super) fn window_bytes(self) -> usize {
        let window_log = match self.codec {
            // Snappy starts afresh every 64 KiB, so no match reaches back past the start of a
            // segment.
            Algorithm::Snappy => return 0,
            Algorithm::Gzip => 15,
            // These follow zstd's own table of parameters for each level.
            Algorithm::Zstd => match self.level {
                ..=1 => 19,
                2 => 20,
                3..=8 => 21,
                9..=16 => 22,
                17..=19 => 23,
                level => level + 5,
            },
        };
        1 << window_log
    }

    /// A file or message that is longer than this is compressed in segments of this size. The codec
    /// is also given the `window_bytes` before each segment, so that it finds matches there.
    pub(super) fn segment_bytes(self) -> usize {
        let least = if self.codec == Algorithm::Gzip { 2 << 20 } else { 4 << 20 };
        (2 * self.window_bytes()).clamp(least, 32 << 20)
    }
}

impl FromStr for Cost {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let (name, level) = match text.split_once(':') {
            Some((name, level)) => (name, Some(level)),
            None => (text, None),
        };
        let Some(usual) = Self::DEFAULTS.into_iter().find(|usual| usual.name() == name) else {
            return Err(Error::usage("the codec is gzip, zstd or snappy, as in gzip or zstd:9"));
        };
        let Some(level) = level else { return Ok(usual) };
        if let Ok(level) = level.parse()
            && usual.levels().contains(&level)
        {
            return Ok(Self { level, ..usual });
        }
        let message = match usual.levels().end() {
            1 => format!("{name} has no levels"),
            most => format!("the levels of {name} are 1 to {most}"),
        };
        Err(Error::usage(message))
    }
}

impl fmt::Display for Cost {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match *self {
            Self::GZIP | Self::ZSTD | Self::SNAPPY => out.write_str(self.name()),
            _ => write!(out, "{}:{}", self.name(), self.level),
        }
    }
}

serde_as_text!(Cost);

impl fmt::Display for CostBasis {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.unit {
            UnitsUsed::File => write!(out, "{} of each file", self.cost),
            UnitsUsed::Message => write!(out, "{} of each message", self.cost),
            UnitsUsed::Mixed => write!(out, "{} of each file or message", self.cost),
        }
    }
}
