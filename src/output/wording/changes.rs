//! How a change of size is put, in a diff or a trim.

use crate::base::text::{counted, grouped};
use crate::ops::diff::{Change, Comparison, Measure, PARTS_OF_A_BYTE, Sides, SizeChange};
use crate::ops::trim::TrimReport;
use crate::output::units;
use crate::profile::ROOT;

pub const NO_CHANGE: &str = "No path changed.";
pub const NEW: &str = "new";
pub const REMOVED: &str = "removed";
/// In place of a percentage, for a path that the other side may hold in `(other)`.
pub const UNKNOWN: &str = "?";
pub const UNKNOWN_NOTE: &str =
    "? marks a path that the other side may hold in (other), since its split was full.";

/// The old size, the new, the change, and the change as a percentage.
pub type ChangeCells = [String; 4];

pub(super) fn between(bytes: Sides<u64>) -> ChangeCells {
    let Sides { old, new } = bytes;
    [units::size(old), units::size(new), units::change(bytes.delta()), units::growth(old, new)]
}

/// Something is new or removed by being there, and not by its size, which may round to nothing.
fn with_presence(mut cells: ChangeCells, is_present: Sides<bool>) -> ChangeCells {
    if is_present.old != is_present.new {
        cells[3] = if is_present.new { NEW } else { REMOVED }.into();
    }
    cells
}

pub fn change_cells(change: Change, measure: Measure) -> ChangeCells {
    let sizes = measure.of(change.sizes);
    let mut cells = between(sizes);
    if measure.units.is_some() {
        let size = |parts: u64| units::fractional_size(parts as f64 / PARTS_OF_A_BYTE as f64);
        cells[0] = size(sizes.old);
        cells[1] = size(sizes.new);
        cells[2] = format!("{}{}", units::sign(sizes.delta()), size(sizes.distance()));
    }
    let mut cells = with_presence(cells, change.sizes.map(|side| side.is_present()));
    if change.may_be_in_other {
        cells[3] = UNKNOWN.into();
    }
    cells
}

/// The change in raw bytes, for a table whose other cells are compressed ones.
pub fn raw_change(change: Change, measure: Measure) -> Option<String> {
    let [_, _, raw, _] = change_cells(change, measure.raw());
    measure.is_compressed.then_some(raw)
}

pub(super) fn sentence([old, new, change, growth]: ChangeCells) -> String {
    format!("{old} → {new} ({change}, {growth})")
}

fn unit_name(diff: &Comparison) -> Option<&'static str> {
    Some(match diff.per.as_ref().zip(diff.changes.measure.units)? {
        (_, units) if units.new.are_nanos => "second",
        (per, _) if per.is_root() => "message",
        _ => "match",
    })
}

/// `1.00 kB → 1.20 kB (+200 B, +20.0%)`.
pub fn overall_change(diff: &Comparison) -> String {
    let measure = diff.changes.measure;
    let total = diff.changes.rows[ROOT].data;
    let mut summary = sentence(change_cells(total, measure));
    if let Some(basis) = diff.cost {
        summary += &format!(" with {basis}; raw, {}", sentence(change_cells(total, measure.raw())));
    }
    if let Some((unit, counts)) = unit_name(diff).zip(measure.units) {
        let Sides { old, new } = counts.map(|side| {
            if side.are_nanos { units::duration(side.count) } else { grouped(side.count) }
        });
        summary += &format!(" for each {unit}, of {old} → {new}");
    }
    match diff.archive_bytes() {
        Some(Sides { old: Some(old), new: Some(new) }) => {
            summary += &format!("; as an archive, {}", sentence(between(Sides { old, new })));
        }
        Some(Sides { old: Some(old), .. }) => {
            summary += &format!("; the old archive has {}", units::size(old))
        }
        Some(Sides { new: Some(new), .. }) => {
            summary += &format!("; the new archive has {}", units::size(new))
        }
        _ => {}
    }
    summary
}

/// The `heading` of a table of paths, with its measure and unit if they are not raw bytes in all.
pub fn paths_heading(heading: &str, diff: &Comparison) -> String {
    let codec = diff.cost.map(|basis| basis.cost.to_string());
    let unit = unit_name(diff).map(|unit| format!("for each {unit}"));
    match Vec::from_iter(codec.into_iter().chain(unit)) {
        labels if labels.is_empty() => heading.into(),
        labels => format!("{heading} ({})", labels.join(", ")),
    }
}

/// The same for the table of files, whose sizes are always raw and whole.
pub fn files_heading(heading: &str, diff: &Comparison) -> String {
    match (diff.cost.is_some(), diff.per.is_some()) {
        (false, false) => heading.into(),
        (true, false) => format!("{heading} (raw)"),
        (_, true) => format!("{heading} (raw, not divided)"),
    }
}

/// The changed files that people see, and one row for the rest.
pub struct ListedFiles<'f> {
    pub shown: Vec<(ChangeCells, &'f str)>,
    /// Its text is a count of files.
    pub rest: Option<(ChangeCells, String)>,
}

/// `noun` is what one of them is, such as `file`.
pub fn listed_changes<'c>(files: &'c [SizeChange], limit: usize, noun: &str) -> ListedFiles<'c> {
    let (shown, rest) = files.split_at(limit.min(files.len()));
    let cells = |file: &SizeChange| with_presence(between(file.bytes_or_zero()), file.is_present());
    let mut sum = Sides::<u64>::default();
    for file in rest {
        sum.old = sum.old.saturating_add(file.bytes_or_zero().old);
        sum.new = sum.new.saturating_add(file.bytes_or_zero().new);
    }
    ListedFiles {
        shown: shown.iter().map(|file| (cells(file), &*file.name)).collect(),
        rest: (!rest.is_empty())
            .then(|| (between(sum), counted(rest.len(), &format!("more {noun}")))),
    }
}

/// What is said of the entries of a table that go with the matches of a trim.
pub const ONLY_MATCHES_USED: &str = "only the matches used it";

/// The sizes before and after a trim, each with the name of its measure.
pub fn trimmed(report: &TrimReport) -> Vec<(ChangeCells, String)> {
    let row = |old, new, name: String| (between(Sides { old, new }), name);
    let mut rows = vec![row(report.profile.total_bytes(), report.trimmed_bytes, "raw".into())];
    rows.extend(
        report
            .costs
            .iter()
            .map(|cost| row(cost.before.bytes, cost.bytes_after, cost.before.basis.to_string())),
    );
    rows.extend(
        report
            .written_bytes()
            .map(|bytes| row(report.profile.input_bytes(), bytes, "the file, as written".into())),
    );
    rows
}
