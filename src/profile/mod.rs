//! The result of a walk: a tree of paths with their sizes, and what was wrong with the input.

mod build;
mod costs;
mod naming;
mod node;
mod order;
mod overflow;
mod report_format;
mod resolve;
mod splits;
mod stored;
mod table;
mod warnings;

use std::fmt;
use std::sync::Arc;

pub(crate) use self::build::NamedTally;
pub use self::node::Node;
pub(crate) use self::report_format::{MessageBytes, REPORT_VERSION, TotalCost};
pub(crate) use self::resolve::MAX_EMBEDDED_SCHEMA_BYTES;
pub(crate) use self::stored::StoredReport;
pub use self::table::PathSizes;
use crate::base::path::{self, Label};
use crate::count::cost::{Cost, CostBasis};
use crate::count::plan::{PathOptions, Plan};
use crate::count::tally::{Figures, FileFacts, Histogram, Tally};
use crate::schema::Field;

/// The type of an unknown field that is taken for a message.
pub(crate) const GUESSED_MESSAGE: &str = "message?";

/// The bytes of one or more inputs, by field path. Every byte is counted once.
#[derive(Debug, Clone)]
pub struct Profile {
    pub(crate) root_type: Option<Arc<str>>,
    /// Each row comes before its children, and those come largest first. The root is row 0.
    pub(crate) rows: Vec<Row>,
    pub(crate) input_bytes: u64,
    /// The inputs, by name. A report that is too old to list them has none.
    pub(crate) files: Vec<FileFacts>,
    pub(crate) options: PathOptions,
    /// How the compressed bytes of the rows were measured. Without it, they are all 0.
    pub(crate) cost: Option<CostBasis>,
    /// The cost that is worth measuring, if an input or a part of one is stored compressed.
    pub(crate) codec_found: Option<Cost>,
    pub(crate) damage: Vec<Damage>,
    pub(crate) damage_count: u64,
    pub(crate) largest: Option<Vec<Outlier>>,
    pub(crate) notes: Vec<String>,
    pub(crate) warnings: Vec<String>,
    /// A type that suits the input, if the one that was asked for does not.
    pub(crate) better_root_type: Option<Arc<str>>,
    /// Whether rows were left out when the profile was stored as a report.
    pub(crate) is_partial: bool,
    /// The rows of late values, and of `(other)` beside them, which do not show their fields.
    pub(crate) rows_without_fields: Vec<RowId>,
    /// What it was made from. Every profile that leaves the library has this.
    pub(crate) counts: Option<Arc<Counts>>,
}

/// The counts from before guesses were settled, which alone can be saved and merged exactly.
pub(crate) struct Counts {
    pub plan: Plan,
    pub tally: Tally,
}

// The plan holds a whole schema, which would drown the profile.
impl fmt::Debug for Counts {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.debug_struct("Counts").finish_non_exhaustive()
    }
}

/// An index into [`Profile::rows`].
pub(crate) type RowId = usize;

#[derive(Debug, Clone)]
pub(crate) struct Row {
    pub parent: RowId,
    /// The first row after this one's descendants.
    pub end: RowId,
    /// The number of labels in its path.
    pub level: usize,
    pub label: Label,
    pub type_name: Arc<str>,
    pub origin: Origin,
    pub content: Content,
    pub count: u64,
    pub bytes: u64,
    pub compressed_bytes: u64,
    pub payloads: Histogram,
    /// For each occurrence of an entered message, the headers of its children.
    pub child_headers: Histogram,
}

#[derive(Debug, Clone)]
pub(crate) enum Origin {
    /// Root messages: all of them, or those of one type, file or value.
    Root,
    Known(Arc<Field>),
    Unknown,
    /// No field: `(framing)`, `(damaged)` or another name in round brackets.
    Extra,
}

/// What a row's children are.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Content {
    /// It has none.
    Opaque,
    /// Fields, which add up to its payloads.
    Fields,
    /// The values of a split, which add up to its bytes.
    Values,
}

/// A place where an input could not be read.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub struct Damage {
    /// The name of the input.
    pub input: String,
    /// The offset of the unreadable field's tag in the decompressed input. Inside a compressed
    /// packet or gRPC message, it is that of the outer record.
    pub offset: u64,
    /// The path of the message that holds the unreadable field. It is empty at the top level.
    pub path: String,
    /// What was found, and the likely cause.
    pub reason: String,
}

impl fmt::Display for Damage {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { input, offset, path, reason } = self;
        let place = if path.is_empty() { "at the top level".into() } else { format!("in {path}") };
        write!(out, "{input}: offset {offset}, {place}: {reason}")
    }
}

/// One of the biggest single occurrences.
#[derive(Debug, Clone, PartialEq, serde::Serialize, serde::Deserialize)]
pub(crate) struct Outlier {
    pub input: String,
    pub offset: u64,
    /// The path, with an index after each repeated field.
    pub path: String,
    pub label: Option<String>,
    pub bytes: u64,
}

impl Profile {
    pub(crate) const ROOT: RowId = 0;

    /// The full name of the root message type, or `None` if no schema was used or the inputs
    /// differ in their types.
    pub fn root_type(&self) -> Option<&str> {
        self.root_type.as_deref()
    }

    /// The number of root messages.
    pub fn messages(&self) -> u64 {
        self.rows[Self::ROOT].count
    }

    /// What the inputs hold as stored, before any decompression.
    pub fn input_bytes(&self) -> u64 {
        self.input_bytes
    }

    /// The size after decompression. The top-level paths add up to it.
    pub fn total_bytes(&self) -> u64 {
        self.rows[Self::ROOT].bytes
    }

    /// The size after compression, if [`Profiler::cost`](crate::Profiler::cost) asked for it. The
    /// top-level paths add up to it.
    pub fn compressed_bytes(&self) -> Option<u64> {
        self.cost.map(|_| self.rows[Self::ROOT].compressed_bytes)
    }

    /// The first 100 damaged places, in input order.
    pub fn damage(&self) -> &[Damage] {
        &self.damage
    }

    /// What was found out about the inputs, such as their type and wrappers. For people to read.
    pub fn notes(&self) -> &[String] {
        &self.notes
    }

    /// What may make the profile less useful than it could be. For people to read.
    pub fn warnings(&self) -> &[String] {
        &self.warnings
    }

    /// The sizes of the root messages.
    pub(crate) fn message_sizes(&self) -> Figures {
        self.rows[Self::ROOT].payloads.figures()
    }

    /// Whether the inputs have more than one type.
    pub(crate) fn is_mixed(&self) -> bool {
        self.root_type.is_none() && self.files.iter().any(|file| file.root.is_some())
    }

    /// Every row but the root.
    pub(crate) fn row_ids(&self) -> std::ops::Range<RowId> {
        Self::ROOT + 1..self.rows.len()
    }

    pub(crate) fn children(&self, parent: RowId) -> impl Iterator<Item = RowId> {
        let is_inside = move |&row: &RowId| row < self.rows[parent].end;
        let first = Some(parent + 1).filter(is_inside);
        std::iter::successors(first, move |&row| Some(self.rows[row].end).filter(is_inside))
    }

    /// The compressed bytes of a row that no row beneath it holds.
    pub(crate) fn flat_compressed_bytes(&self, row: RowId) -> u64 {
        let beneath = self.children(row).map(|child| self.rows[child].compressed_bytes);
        self.rows[row].compressed_bytes.saturating_sub(beneath.sum())
    }

    /// The rows that `is_wanted` picks, without those that lie beneath another of them.
    pub(crate) fn outermost(&self, is_wanted: impl Fn(&Row) -> bool) -> impl Iterator<Item = &Row> {
        let mut next = Self::ROOT + 1;
        std::iter::from_fn(move || {
            let found = self.rows[next..].iter().find(|row| is_wanted(row))?;
            next = found.end;
            Some(found)
        })
    }
}

pub(crate) fn path_of(rows: &[Row], row: RowId) -> String {
    let upwards = std::iter::successors(Some(row), |&row| Some(rows[row].parent));
    let labels = upwards.take_while(|&row| row != Profile::ROOT).map(|row| &rows[row].label);
    path::join(labels.collect::<Vec<_>>().into_iter().rev())
}

impl Row {
    pub fn is_value(&self) -> bool {
        matches!(self.label, Label::Value(_))
    }

    pub fn field(&self) -> Option<&Arc<Field>> {
        if let Origin::Known(field) = &self.origin { Some(field) } else { None }
    }

    /// Its headers and, for a leaf, its payloads: the bytes that no row beneath it holds.
    pub fn flat_bytes(&self) -> u64 {
        match self.content {
            _ if matches!(self.origin, Origin::Root) => 0,
            Content::Opaque => self.bytes,
            Content::Fields => self.bytes.saturating_sub(self.payloads.total()),
            Content::Values => 0,
        }
    }
}
