//! The JSON report: a profile as a table of paths.

mod format;
mod read;
mod sums;

use std::io::{self, Write};

pub use self::format::TotalCost;
use self::format::{FieldRow, MessageBytes, Report, TraceKeys, VERSION};
pub use self::read::read;
use super::json_layout::{self, LazyRows};
use crate::count::tally::Figures;
use crate::profile::{Profile, ProfileSource, ROOT, RowId};

/// Writes the `rows` of `profile`, which are in order and include the parent of each.
pub fn write(
    profile: &Profile,
    rows: &[RowId],
    warnings: Vec<String>,
    out: &mut dyn Write,
) -> io::Result<()> {
    let Figures { min, median, max, .. } = profile.rows[ROOT].payloads.figures();
    let has_several_keys = profile.options.field_keys().count() > 1;
    let report = Report {
        version: VERSION,
        root: profile.root_type().map(str::to_owned),
        messages: profile.messages(),
        input_bytes: profile.input_bytes(),
        total_bytes: profile.total_bytes(),
        message_bytes: MessageBytes { min, median, max },
        cost: TotalCost::of(profile),
        options: profile.options.clone(),
        partial: profile.source == ProfileSource::PartialReport
            || rows.len() < profile.rows.ids().len(),
        trace: profile.trace.as_ref().map(TraceKeys::from),
        fields: LazyRows::new(profile.table_with_ids(rows.iter().copied()).map(|(id, sizes)| {
            let key = profile.rows[id].key.filter(|_| has_several_keys);
            FieldRow::new(sizes, key.map(|index| profile.options.by[usize::from(index)].clone()))
        })),
        files: profile.files.iter().map(Into::into).collect(),
        archives: profile.archives.clone(),
        baseline: profile.baseline_rules.clone(),
        damage: profile.damage().iter().cloned().map(Into::into).collect(),
        largest: profile.largest.clone(),
        warnings,
    };
    json_layout::write(&report, out)
}
