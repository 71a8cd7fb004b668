//! The document of a diff.

use std::io::{self, Write};

use serde::Serialize;

use super::write_marked;
use crate::count::cost::CostBasis;
use crate::ops::diff::{Comparison, PathChange, SizeChange};
use crate::output::rendering::Rendering;
use crate::store::json_layout::LazyRows;

const VERSION: u64 = 1;

#[derive(Serialize)]
struct DiffDocument<'d> {
    root: Option<&'d str>,
    old_bytes: u64,
    new_bytes: u64,
    old_input_bytes: u64,
    new_input_bytes: u64,
    #[serde(skip_serializing_if = "Option::is_none")]
    old_archive_bytes: Option<u64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    new_archive_bytes: Option<u64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    cost: Option<CostBasis>,
    #[serde(skip_serializing_if = "Option::is_none")]
    old_compressed_bytes: Option<u64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    new_compressed_bytes: Option<u64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    old_units: Option<serde_json::Number>,
    #[serde(skip_serializing_if = "Option::is_none")]
    new_units: Option<serde_json::Number>,
    /// Whether a focus or the limit on rows has left some changed paths out.
    partial: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    files: Option<Vec<ChangedFileRow<'d>>>,
    fields: LazyRows<'d, ChangedPathRow>,
}

#[derive(Serialize)]
struct ChangedFileRow<'d> {
    name: &'d str,
    old_bytes: u64,
    new_bytes: u64,
}

fn file_row(file: &SizeChange) -> ChangedFileRow<'_> {
    let bytes = file.bytes_or_zero();
    ChangedFileRow { name: &file.name, old_bytes: bytes.old, new_bytes: bytes.new }
}

#[derive(Serialize)]
struct ChangedPathRow {
    path: String,
    old_bytes: u64,
    new_bytes: u64,
    delta_bytes: i128,
    old_count: u64,
    new_count: u64,
    #[serde(skip_serializing_if = "Option::is_none")]
    old_compressed_bytes: Option<u64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    new_compressed_bytes: Option<u64>,
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    may_be_in_other: bool,
}

impl From<PathChange> for ChangedPathRow {
    fn from(change: PathChange) -> Self {
        Self {
            path: change.path,
            old_bytes: change.old_bytes,
            new_bytes: change.new_bytes,
            delta_bytes: i128::from(change.new_bytes) - i128::from(change.old_bytes),
            old_count: change.old_count,
            new_count: change.new_count,
            old_compressed_bytes: change.old_compressed_bytes,
            new_compressed_bytes: change.new_compressed_bytes,
            may_be_in_other: change.may_be_in_other,
        }
    }
}

pub fn diff(
    diff: &Comparison,
    warnings: &[String],
    rendering: &Rendering,
    out: &mut dyn Write,
) -> io::Result<()> {
    let mut ranked = diff.changes.ranked(rendering.focus.as_ref());
    let changed_without_focus =
        if rendering.focus.is_some() { diff.changes.ranked(None).len() } else { ranked.len() };
    ranked.truncate(rendering.rows_for_programs());
    let total = diff.total();
    let archives = diff.archive_bytes().unwrap_or_default();
    let units = diff.changes.measure.units;
    let document = DiffDocument {
        root: diff.root_type(),
        old_bytes: total.old_bytes,
        new_bytes: total.new_bytes,
        old_input_bytes: diff.outlines().old.input_bytes(),
        new_input_bytes: diff.outlines().new.input_bytes(),
        old_archive_bytes: archives.old,
        new_archive_bytes: archives.new,
        cost: diff.cost,
        old_compressed_bytes: total.old_compressed_bytes,
        new_compressed_bytes: total.new_compressed_bytes,
        old_units: units.map(|units| units.old.number()),
        new_units: units.map(|units| units.new.number()),
        partial: ranked.len() < changed_without_focus,
        files: diff.files.as_ref().map(|files| files.iter().map(file_row).collect()),
        fields: LazyRows::new(ranked.into_iter().map(|row| diff.change(row).into())),
    };
    write_marked(VERSION, document, warnings, out)
}
