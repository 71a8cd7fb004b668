//! The result of a walk: a tree of named paths with their sizes, and what there is to say about it.

mod build;
mod costs;
mod coverage;
mod files;
mod keys;
mod naming;
mod no_match;
mod node;
mod outlier;
mod overflow;
mod packed;
pub mod ranking;
pub mod reach;
mod repeated_keys;
mod resolve;
mod row;
mod row_kind;
mod siblings;
mod splits;
mod table;
pub mod timeline;
mod top;
mod traces;
mod tree;
mod units;
pub mod unseen;
pub mod values;
mod warnings;

use std::fmt;
use std::sync::Arc;

pub use self::build::NamedTally;
pub use self::coverage::{Coverage, Target, has_doubtful_type};
pub use self::node::Node;
pub(crate) use self::outlier::{OffsetIn, Outlier};
pub use self::packed::PackedProfile;
pub use self::resolve::MAX_EMBEDDED_SCHEMA_BYTES;
pub use self::row::{Content, GUESSED_MESSAGE, Origin, PathData, PathKind, Row, Sizes, TypeKind};
pub use self::table::PathSizes;
pub use self::top::TopRow;
pub use self::traces::TraceSummary;
pub use self::tree::{MatchRelation, Numbered, PathTree, ROOT, RowId, TreeRow};
pub use self::units::{Units, is_second};
use crate::base::remark::{Damage, Remarks};
use crate::count::cost::{Cost, CostBasis};
use crate::count::plan::{PathOptions, Plan};
use crate::count::tally::Tally;
use crate::input::files::BaselineRules;
use crate::input::{ArchiveFacts, FileFacts};

/// The bytes of one or more inputs, by field path. Every byte is counted once.
#[derive(Debug, Clone)]
pub struct Profile {
    pub(crate) root_type: Option<Arc<str>>,
    /// The rows are in depth-first order, and siblings come largest first.
    pub(crate) rows: PathTree<PathData>,
    pub(crate) input_bytes: u64,
    /// The inputs, sorted by name.
    pub(crate) files: Arc<Vec<FileFacts>>,
    /// Whether `files` tells the inputs apart. If not, its one entry has no name and sums them all.
    pub(crate) lists_files: bool,
    pub(crate) archives: Vec<ArchiveFacts>,
    /// How the inputs were chosen and read, if it is the baseline of a check.
    pub(crate) baseline_rules: Option<BaselineRules>,
    pub(crate) trace: Option<TraceSummary>,
    pub(crate) options: PathOptions,
    /// The keys that have a table of values, normally those of `options.by`. An old JSON report
    /// with several keys does not say which value belongs to which, so it has one name for them
    /// all.
    pub(crate) key_names: Vec<String>,
    /// Whether any message refers to external data, even if that data is not counted.
    pub(crate) has_external_data: bool,
    /// How the compressed bytes of the rows were measured. Without it, they are all 0.
    pub(crate) cost: Option<CostBasis>,
    /// The codec to suggest for measuring costs, if all or part of an input is stored compressed.
    pub(crate) codec_found: Option<Cost>,
    pub(crate) remarks: Remarks,
    /// The largest single occurrences, if they were asked for.
    pub(crate) largest: Option<Vec<Outlier>>,
    /// For one side of a diff: a type that suits the input better than the one that it was read as.
    pub(crate) better_root_type: Option<Arc<str>>,
    pub(crate) suggested_key: Option<SuggestedKey>,
    /// Whether it was read from stored results, and so cannot be measured in any other way.
    pub(crate) is_stored: bool,
    /// Whether some of its rows were left out when it was stored.
    pub(crate) is_partial: bool,
    /// Whether the rows have every size that occurred, and not only their least, median and most.
    pub(crate) has_histograms: bool,
    /// Whether `remarks` all come from an earlier run, so that none is about this one.
    pub(crate) has_past_remarks: bool,
    /// What it was made from, if it is to be saved or merged.
    pub(crate) counts: Option<Arc<Counts>>,
}

/// A key that names the messages at `path`, which are many and hold much of the input.
#[derive(Debug, Clone)]
pub struct SuggestedKey {
    pub key: String,
    pub path: String,
    pub bytes: u64,
}

/// The raw counts, from before guesses were decided. Only these can be saved and merged exactly.
pub struct Counts {
    pub plan: Plan,
    pub tally: Tally,
}

// The plan holds a whole schema, which would swamp the debug output of a profile.
impl fmt::Debug for Counts {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.debug_struct("Counts").finish_non_exhaustive()
    }
}

impl Profile {
    /// A profile of these `rows`, about which nothing else is known yet.
    pub(crate) fn of_rows(rows: PathTree<PathData>, options: PathOptions) -> Self {
        Self {
            root_type: None,
            rows,
            input_bytes: 0,
            files: Arc::default(),
            lists_files: true,
            archives: Vec::new(),
            baseline_rules: None,
            trace: None,
            key_names: options.by.clone(),
            options,
            has_external_data: false,
            cost: None,
            codec_found: None,
            remarks: Remarks::default(),
            largest: None,
            better_root_type: None,
            suggested_key: None,
            is_stored: false,
            is_partial: false,
            has_histograms: true,
            has_past_remarks: false,
            counts: None,
        }
    }

    /// The full name of the root message type, or `None` if no schema was used or the inputs
    /// differ in their types.
    pub fn root_type(&self) -> Option<&str> {
        self.root_type.as_deref()
    }

    /// The number of root messages.
    pub fn messages(&self) -> u64 {
        self.rows[ROOT].count
    }

    /// What the inputs hold as stored, before any decompression, with the data files of models.
    pub fn input_bytes(&self) -> u64 {
        self.input_bytes
    }

    /// The size after decompression. The top-level paths add up to it.
    pub fn total_bytes(&self) -> u64 {
        self.rows[ROOT].bytes
    }

    /// The size after compression, if [`Profiler::cost`](crate::Profiler::cost) asked for it. The
    /// top-level paths add up to it.
    pub fn compressed_bytes(&self) -> Option<u64> {
        self.cost.map(|_| self.rows[ROOT].compressed_bytes)
    }

    /// The first 100 damaged places, in input order.
    pub fn damage(&self) -> &[Damage] {
        self.remarks.damage()
    }

    /// What was found out about the inputs, such as their type and wrappers. For people to read.
    pub fn notes(&self) -> &[String] {
        self.remarks.notes.texts()
    }

    /// What may make the profile less useful than it could be. For people to read.
    pub fn warnings(&self) -> &[String] {
        self.remarks.warnings.texts()
    }

    /// Whether the inputs have more than one type.
    pub(crate) fn is_mixed(&self) -> bool {
        self.root_type.is_none() && self.files.iter().any(|file| file.root.is_some())
    }

    /// What ranks a row: its compressed bytes if those were measured, and else its raw ones.
    pub(crate) fn measured_bytes(&self, row: RowId) -> u64 {
        let row = &self.rows[row];
        if self.cost.is_some() { row.compressed_bytes } else { row.bytes }
    }

    /// The bytes beneath the row `top` that are in fields which the schema does not name.
    pub(crate) fn unknown_bytes(&self, top: RowId) -> u64 {
        let mut bytes = 0;
        let mut id = top + 1;
        while id < self.rows[top].end {
            let row = &self.rows[id];
            if matches!(row.origin, Origin::Unknown) {
                bytes += row.bytes;
                id = row.end;
            } else {
                id += 1;
            }
        }
        bytes
    }
}

/// The `unknown` bytes as a percentage of `total`, if they are over half. The type is then in
/// doubt.
pub fn doubtful_percent(unknown: u64, total: u64) -> Option<u64> {
    if unknown <= total / 2 {
        return None;
    }
    Some((u128::from(unknown) * 100 / u128::from(total.max(1))) as u64)
}
