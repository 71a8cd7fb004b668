//! What a front end says about how a result is to be written.

use std::fmt;
use std::io::{self, Write};

use super::format::{Format, Frames};
use crate::base::error::Result;
use crate::base::pattern::Pattern;
use crate::base::remark::{Remark, Remarks};
use crate::base::setting::{LibraryWording, Wording};

/// The rows that a format for people shows at each level, unless it is told otherwise.
pub const DEFAULT_ROWS: usize = 20;

/// The window that text is written for. The default is a pipe or a file.
#[derive(Debug, Clone, Copy, Default)]
pub struct Terminal {
    /// Whether text has colours.
    pub has_color: bool,
    /// The width of the window. Without one, nothing is shortened.
    pub columns: Option<usize>,
    /// The height of the window. With one, a tree has as many rows as fit it.
    pub lines: Option<usize>,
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
    /// The start of a command that repeats the run. If set, a tree ends with that command followed
    /// by the settings of the best next step.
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
        self.rows_or(DEFAULT_ROWS)
    }

    /// The limit on rows in a format that programs read. There is none unless one is asked for.
    pub(super) fn rows_for_programs(&self) -> usize {
        self.rows_or(usize::MAX)
    }

    /// The limit on rows that was asked for, or else the `default`.
    pub(super) fn rows_or(&self, default: usize) -> usize {
        match self.rows {
            None => default,
            Some(0) => usize::MAX,
            Some(rows) => rows,
        }
    }

    /// The warnings that any `result` has. It is an error if the result lacks the format.
    pub(super) fn common_warnings<R: Render + ?Sized>(&self, result: &R) -> Result<Vec<Remark>> {
        self.format.require_among(R::FORMATS)?;
        Ok([&self.more_warnings, result.remarks().warnings()].concat())
    }

    /// The text of `remark`, with its settings spelled in the front end's way.
    pub(super) fn word(&self, remark: &Remark) -> String {
        remark.worded(self.wording)
    }

    /// This rendering without its focus, for rows that the focus has chosen already.
    pub(super) fn without_focus(&self) -> Self {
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
    /// The supported formats. The first is the default for a file whose name implies no format.
    const FORMATS: &'static [Format];

    /// What it has to say besides its figures.
    fn remarks(&self) -> &Remarks;

    /// Its warnings, including those about `rendering`. Fails if it cannot be rendered that way.
    fn warnings_for(&self, rendering: &Rendering) -> Result<Vec<Remark>> {
        rendering.common_warnings(self)
    }

    /// Writes it to `out`. There are many small writes, so `out` should be buffered.
    fn render(&self, rendering: &Rendering, out: &mut dyn Write) -> io::Result<()>;
}
