//! The formats, and the names that users know them by.

use std::fmt;
use std::path::Path;

use crate::base::error::{Error, Result};
use crate::base::text::name_in;
use crate::input::kind::SAVED_PROFILE_ENDING;

/// A form in which a result can be written.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Format {
    /// A profile for `go tool pprof`.
    Pprof,
    /// Text for a terminal.
    #[default]
    Tree,
    /// Text that ranks each field over all its paths.
    Top,
    /// JSON, whose keys stay as they are from release to release.
    Json,
    /// CSV, with the columns of the JSON.
    Csv,
    /// Markdown that fits a pull-request comment.
    Markdown,
    /// One page that makes no network request.
    Html,
    /// A saved profile.
    Sizes,
}

impl Format {
    /// Whether programs read this format. They may look for any row, so none may be left out for an
    /// overview.
    pub fn is_for_programs(self) -> bool {
        matches!(self, Self::Json | Self::Csv | Self::Sizes)
    }

    /// Every format, with its name on the command line.
    pub const NAMES: [(&str, Self); 8] = [
        ("pprof", Self::Pprof),
        ("tree", Self::Tree),
        ("top", Self::Top),
        ("json", Self::Json),
        ("csv", Self::Csv),
        ("markdown", Self::Markdown),
        ("html", Self::Html),
        ("sizes", Self::Sizes),
    ];

    /// The format that a file's extension asks for, if any.
    pub fn of_path(path: &Path) -> Option<Self> {
        match &*path.extension()?.to_str()?.to_ascii_lowercase() {
            "json" => Some(Self::Json),
            "csv" => Some(Self::Csv),
            "md" => Some(Self::Markdown),
            "html" => Some(Self::Html),
            "pprof" => Some(Self::Pprof),
            SAVED_PROFILE_ENDING => Some(Self::Sizes),
            _ => None,
        }
    }

    /// An error unless this is one of the `formats` that a result has.
    pub fn require_among(self, formats: &[Self]) -> Result<()> {
        if formats.contains(&self) { Ok(()) } else { Err(self.not_among(formats)) }
    }

    pub(super) fn not_among(self, formats: &[Self]) -> Error {
        let names = Vec::from_iter(formats.iter().map(Self::to_string)).join(", ");
        Error::usage(format!("this command has no {self} format; choose from {names}"))
    }
}

impl fmt::Display for Format {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str(name_in(&Self::NAMES, self))
    }
}

/// The layout of a pprof's stacks.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Frames {
    /// Frames alternate between fields and types, as in Perfetto's own tool.
    #[default]
    Perfetto,
    /// One frame for each field, which suits pprof's ranking and its listing of source.
    Fields,
}

impl Frames {
    /// Every layout, with its name on the command line.
    pub const NAMES: [(&str, Self); 2] = [("perfetto", Self::Perfetto), ("fields", Self::Fields)];
}
