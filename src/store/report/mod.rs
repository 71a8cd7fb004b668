//! The JSON report: a profile as a table of paths.

mod format;
mod older;
mod read;
mod sums;
mod timeline;

use std::io::{self, Write};

use ahash::AHashSet;

pub use self::format::TotalCost;
use self::format::{FieldRow, MessageBytes, Report, TraceKeys, VERSION};
pub use self::read::read;
use self::timeline::WindowRow;
use super::json_layout::{self, LazyRows};
use crate::count::plan::FILE_KEY;
use crate::count::tally::SizeStatistics;
use crate::profile::{Profile, ROOT, RowId};

/// Writes the `rows` of `profile`, which are in order and include the parent of each.
pub fn write(
    profile: &Profile,
    rows: &[RowId],
    warnings: Vec<String>,
    out: &mut dyn Write,
) -> io::Result<()> {
    let SizeStatistics { min, median, max, .. } = profile.rows[ROOT].payloads.figures();
    let has_several_keys = profile.key_names.iter().filter(|&key| key != FILE_KEY).count() > 1;
    let fields = profile.table_with_ids(rows.iter().copied()).map(|(id, sizes)| {
        let mut field = FieldRow::from(sizes);
        if has_several_keys && let Some(index) = profile.rows[id].key {
            field.key = Some(profile.key_names[usize::from(index)].clone());
        }
        field
    });
    let files = if profile.lists_files { &profile.files[..] } else { &[] };
    let mut report = Report {
        version: VERSION,
        root: profile.root_type().map(str::to_owned),
        messages: profile.messages(),
        input_bytes: profile.input_bytes(),
        total_bytes: profile.total_bytes(),
        message_bytes: MessageBytes { min, median, max },
        cost: TotalCost::of(profile),
        options: profile.options.clone(),
        partial: profile.is_partial || rows.len() < profile.rows.ids().len(),
        has_external_data: profile.has_external_data,
        trace: profile.trace.as_ref().map(TraceKeys::from),
        fields: LazyRows::new(fields),
        files: files.iter().map(Into::into).collect(),
        archives: profile.archives.clone(),
        baseline: profile.baseline_rules.clone(),
        damage: profile.damage().iter().cloned().map(Into::into).collect(),
        largest: profile.largest.clone(),
        warnings,
        timeline: WindowRow::all_of(profile),
    };
    // Without paths, the report of a build is the same wherever that lies.
    if !is_from_several_folders(profile) {
        for file in &mut report.files {
            file.path = None;
        }
        for archive in &mut report.archives {
            archive.path.clear();
        }
    }
    json_layout::write(&report, out)
}

/// Whether several folders or archives were given. A check of one of them then needs the paths, to
/// tell its files from those of the others.
fn is_from_several_folders(profile: &Profile) -> bool {
    let loose_files = profile.files.iter().filter(|file| file.archive.is_none());
    let folders: AHashSet<_> = loose_files.map(|file| file.path_before_name()).collect();
    folders.len() + profile.archives.len() > 1
        || profile.baseline_rules.as_ref().is_some_and(|rules| rules.folders.len() > 1)
}
