//! Checking that the rows of a report add up. A report that was edited, or merged as text, could
//! otherwise be a baseline that lets any growth pass.

use ahash::AHashMap;

use super::format::{FieldRow, Report};
use crate::base::error::{Error, ErrorKind, Result};
use crate::base::path::Label;
use crate::profile::{Origin, PathData, PathTree, ROOT};

/// Sums over the rows of one path. A path has several rows if it occurs with several types.
#[derive(Clone, Copy, Default)]
struct PathSums {
    /// The sizes of those rows. Rows of an unknown field that are not messages are left out.
    bytes: u64,
    payload_bytes: u64,
    /// The bytes of the children that are values, and of those that are fields.
    values: u64,
    fields: u64,
}

impl PathSums {
    /// Whether the children add up to their parent: values to its bytes, and fields to its payload.
    fn add_up(self) -> bool {
        match (self.values, self.fields) {
            (0, 0) => true,
            (values, 0) => values == self.bytes,
            (0, fields) => fields == self.payload_bytes,
            // A key may split some of the messages at a path and leave the others whole.
            (values, fields) => (self.payload_bytes..=self.bytes).contains(&(values + fields)),
        }
    }
}

pub fn mismatch(place: &str) -> Error {
    let message =
        format!("this report does not add up at {place}; it was edited, so save it again");
    Error::new(ErrorKind::Input, message)
}

/// An error if any sum of the report's sizes could overflow.
pub fn require_no_overflow(report: &Report<Vec<FieldRow>>) -> Result<()> {
    let of_rows = report.fields.iter().flat_map(|row| {
        [row.count, row.bytes, row.payload_bytes, row.compressed_bytes.unwrap_or(0)]
    });
    let of_files = report.files.iter().flat_map(|file| [file.input_bytes, file.total_bytes]);
    let of_archives = report.archives.iter().map(|archive| archive.input_bytes);
    if of_rows.chain(of_files).chain(of_archives).try_fold(0_u64, u64::checked_add).is_none() {
        return Err(Error::usage("the sizes in this report are too large to be true"));
    }
    Ok(())
}

/// An error unless every byte of `report` is counted once. The report must not be partial, and
/// `rows` is its table as a tree.
pub fn require_sums(report: &Report<Vec<FieldRow>>, rows: &PathTree<PathData>) -> Result<()> {
    // The sums of a path are kept at the first of its rows.
    let mut first_at_path = vec![ROOT];
    let mut by_label = AHashMap::new();
    let mut sums = vec![PathSums::default(); rows.len()];
    for id in rows.ids() {
        let row = &rows[id];
        let parent = first_at_path[row.parent];
        let first = *by_label.entry((parent, &row.label)).or_insert(id);
        first_at_path.push(first);
        let figures = row.payloads.figures();
        if figures.total > row.bytes || figures.max > figures.total {
            return Err(mismatch(&rows.path_of(id)));
        }
        let is_unknown_leaf =
            row.origin == Origin::Unknown && !row.is_value() && !row.is_unnamed_message();
        if !is_unknown_leaf {
            sums[first].bytes += row.bytes;
            sums[first].payload_bytes += figures.total;
        }
        match row.label {
            Label::Value(_) => sums[parent].values += row.bytes,
            Label::Field(_) => sums[parent].fields += row.bytes,
        }
    }
    let top_level = rows.iter().skip(1).filter(|row| row.parent == ROOT);
    let compressed: u64 = top_level.map(|row| row.compressed_bytes).sum();
    if sums[ROOT].values + sums[ROOT].fields != report.total_bytes
        || compressed != rows[ROOT].compressed_bytes
    {
        return Err(mismatch("the top level"));
    }
    if let Some(faulty) = rows.ids().rfind(|&id| !sums[id].add_up()) {
        return Err(mismatch(&rows.path_of(faulty)));
    }
    let input_bytes: u64 = report.files.iter().map(|file| file.input_bytes).sum();
    let total_bytes: u64 = report.files.iter().map(|file| file.total_bytes).sum();
    if !report.files.is_empty()
        && (input_bytes, total_bytes) != (report.input_bytes, report.total_bytes)
    {
        return Err(mismatch("its files"));
    }
    Ok(())
}
