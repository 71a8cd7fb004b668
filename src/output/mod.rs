//! The formats. Each renders a finished result, and measures nothing.

mod csv;
mod hint;
mod html;
mod json;
mod markdown;
mod pprof;
mod recognise;
mod results;
mod terminal;
mod tree;
mod units;
mod view;
mod wording;

use std::fmt;
use std::io::{self, Write};

pub use self::pprof::Frames;
pub use self::recognise::is_own_output;
pub use self::terminal::Terminal;
pub use self::units::size as format_size;
use crate::base::error::Result;
use crate::base::pattern::Pattern;
use crate::base::remark::{Remark, Remarks};
use crate::base::setting::{LibraryWording, Wording};
use crate::base::text::name_in;

/// The rows that a format for people shows at each level, unless it is told otherwise.
const DEFAULT_ROWS: usize = 20;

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
    /// Each, with the name that users know it by.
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

    /// The format that the ending of a file's name asks for, if any.
    pub fn of_path(path: &std::path::Path) -> Option<Self> {
        match &*path.extension()?.to_str()?.to_ascii_lowercase() {
            "json" => Some(Self::Json),
            "csv" => Some(Self::Csv),
            "md" => Some(Self::Markdown),
            "html" => Some(Self::Html),
            "pprof" => Some(Self::Pprof),
            crate::input::kind::SAVED_PROFILE_ENDING => Some(Self::Sizes),
            _ => None,
        }
    }
}

impl fmt::Display for Format {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str(name_in(&Self::NAMES, self))
    }
}

/// How a result is rendered. Start from [`Rendering::new`], and set what differs.
#[derive(Clone)]
#[non_exhaustive]
pub struct Rendering<'w> {
    /// The format.
    pub format: Format,
    /// The rows shown at each level; 0 is all. By default that is 20 in the formats that people
    /// read, and all in those that programs read.
    pub rows: Option<usize>,
    /// Shows only the matches, what lies in them, and the rows above them.
    pub focus: Option<Pattern>,
    /// The window that text goes to, if any.
    pub terminal: Terminal,
    /// How settings are spelled in warnings and hints.
    pub wording: &'w dyn Wording,
    /// The start of a command that repeats the run. A tree then ends with that and its best hint.
    pub rerun: Option<String>,
    /// Warnings of the front end's own, which the result then carries too.
    pub more_warnings: Vec<Remark>,
    /// Whether text leaves the warnings out, since the reader has just been shown them.
    pub hides_warnings: bool,
    /// The layout of a pprof.
    pub frames: Frames,
    /// Whether a pprof is written without gzip.
    pub is_uncompressed: bool,
    /// The time of a pprof, in nanoseconds since 1970. By default it has none.
    pub time_nanos: Option<i64>,
}

impl Rendering<'_> {
    /// The defaults for `format`.
    pub fn new(format: Format) -> Self {
        Self {
            format,
            rows: None,
            focus: None,
            terminal: Terminal::default(),
            wording: &LibraryWording,
            rerun: None,
            more_warnings: Vec::new(),
            hides_warnings: false,
            frames: Frames::default(),
            is_uncompressed: false,
            time_nanos: None,
        }
    }

    /// The limit on rows in a format that people read.
    pub fn shown_rows(&self) -> usize {
        self.rows.map_or(DEFAULT_ROWS, |_| self.stored_rows())
    }

    /// The limit in a format that programs read, where nothing is cut unless asked.
    fn stored_rows(&self) -> usize {
        self.rows.filter(|&rows| rows > 0).unwrap_or(usize::MAX)
    }

    fn word(&self, remark: &Remark) -> String {
        remark.worded(self.wording)
    }

    /// The same, for rows that have been chosen by the focus already.
    fn without_focus(&self) -> Self {
        Self { focus: None, ..self.clone() }
    }
}

impl fmt::Debug for Rendering<'_> {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.debug_struct("Rendering").field("format", &self.format).finish_non_exhaustive()
    }
}

/// The result of a command, which can be written in several formats.
pub trait Render {
    /// The formats that it has. The first is the one for a file whose name asks for none.
    const FORMATS: &'static [Format];

    /// What it has to say besides its figures.
    fn remarks(&self) -> &Remarks;

    /// Its warnings, with those that concern `rendering`. It is an error if it cannot be rendered so.
    fn warnings_for(&self, rendering: &Rendering) -> Result<Vec<Remark>>;

    /// Writes it to `out`, in many small pieces.
    fn render(&self, rendering: &Rendering, out: &mut dyn Write) -> io::Result<()>;
}
