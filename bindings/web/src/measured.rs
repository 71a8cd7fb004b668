//! A result, and the forms in which the page gets it.

use std::io::Write;

use protoprofile::{
    Comparison, Format, Profile, Render, Rendering, TextTables, Wording, printable,
};
use serde::Serialize;

use crate::side::Reading;
use crate::wording::{Controls, Failure};

/// A table of values lists this many, and sums the rest.
const LISTED_VALUES: usize = 1000;

pub enum Measured {
    Profile(Box<Profile>),
    Diff(Box<Comparison>),
}

/// What the controls show of a result.
#[derive(Serialize)]
pub struct Summary {
    /// The settings that it was measured with.
    reading: Reading,
    /// The keys that the files could be split by, each with what it splits.
    keys: Vec<(String, String)>,
    /// The names of the formats that the result has.
    formats: Vec<&'static str>,
    /// The damage, and then the warnings. They repeat the report's, since the report is hidden
    /// while the tables of values are shown.
    warnings: Vec<String>,
    /// Each says that a choice was not applied, because a file has changed on disk.
    notices: Vec<String>,
    /// A table of values for each key.
    values: Option<TextTables>,
}

fn damage_and_warnings(result: &impl Render, rendering: &Rendering) -> Vec<String> {
    let damage = result.remarks().damage();
    let mut lines = Vec::from_iter(damage.iter().map(|place| format!("Damaged: {place}")));
    let places = result.remarks().damage_count();
    if places > damage.len() as u64 {
        lines.insert(0, format!("Damaged in {places} places; {} are listed", damage.len()));
    }
    for warning in result.warnings_for(rendering).unwrap_or_default() {
        lines.push(format!("Warning: {}", warning.worded(rendering.wording)));
    }
    lines.iter().map(|line| printable(line)).collect()
}

impl Measured {
    pub fn summary(&self, reading: Reading, notices: Vec<String>) -> Summary {
        let mut rendering = Rendering::new(Format::Top);
        rendering.wording = &Controls;
        rendering.rows = Some(LISTED_VALUES);
        let (keys, values) = match self {
            Self::Profile(profile) => (profile.keys(), profile.values(&rendering)),
            Self::Diff(comparison) => (comparison.keys(), comparison.values(&rendering)),
        };
        let warnings = match self {
            Self::Profile(profile) => damage_and_warnings(profile.as_ref(), &rendering),
            Self::Diff(comparison) => damage_and_warnings(comparison.as_ref(), &rendering),
        };
        let formats = Format::NAMES.into_iter().filter(|&(_, format)| self.has_format(format));
        let formats = formats.map(|(name, _)| name).collect();
        Summary { reading, keys, formats, warnings, notices, values }
    }

    /// Whether each key has found something to split. If not, the caller clears the keys that are
    /// left over from other files. A diff has none: its keys were chosen for it or for a side.
    pub fn keys_apply(&self) -> bool {
        match self {
            Self::Profile(profile) => profile.keys_apply(),
            Self::Diff(_) => true,
        }
    }

    /// `warnings_for` fails if the result cannot be written in a format.
    fn has_format(&self, format: Format) -> bool {
        let rendering = Rendering::new(format);
        match self {
            Self::Profile(profile) => profile.warnings_for(&rendering).is_ok(),
            Self::Diff(comparison) => comparison.warnings_for(&rendering).is_ok(),
        }
    }

    pub fn render(
        &self,
        format: Format,
        wording: &dyn Wording,
        out: &mut dyn Write,
    ) -> Result<(), Failure> {
        let mut rendering = Rendering::new(format);
        rendering.wording = wording;
        match self {
            Self::Profile(profile) => Ok(profile.render(&rendering, out)?),
            Self::Diff(comparison) => Ok(comparison.render(&rendering, out)?),
        }
    }

    /// Writes a saved profile. A result that was read from a JSON report holds too little for one,
    /// and is written as JSON again.
    pub fn save(&self, out: &mut dyn Write) -> Result<(), Failure> {
        let format = if self.has_format(Format::Sizes) { Format::Sizes } else { Format::Json };
        self.render(format, &Controls, out)
    }
}
