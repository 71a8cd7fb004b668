//! Phrases about a result, such as its totals. The tables and the HTML page share them.

use super::units;
use crate::base::text::counted;
use crate::ops::diff::Comparison;
use crate::profile::{Outlier, Profile, ROOT, Units};

/// `1.52 MB in 3 messages, stored in 200 kB`.
pub fn totals(profile: &Profile) -> String {
    let total = profile.total_bytes();
    let mut totals =
        format!("{} in {}", units::size(total), counted(profile.messages(), "message"));
    let sizes = profile.rows[ROOT].payloads.figures();
    if sizes.count > 1 && sizes.max > 0 {
        let [min, median, max] = [sizes.min, sizes.median, sizes.max].map(units::size);
        totals += &format!(" (min {min}, median {median}, max {max})");
    }
    if profile.files.len() > 1 {
        totals += &format!(", from {}", counted(profile.files.len(), "file"));
    }
    if let Some(text) = duration_and_rate(profile) {
        totals += &format!(", {text}");
    }
    if profile.input_bytes() != total {
        totals += &format!(", stored in {}", units::size(profile.input_bytes()));
    }
    let archived = units::size(profile.archives.iter().map(|archive| archive.input_bytes).sum());
    match profile.archives.len() {
        0 => {}
        1 => totals += &format!(", in an archive of {archived}"),
        several => totals += &format!(", in {several} archives of {archived}"),
    }
    if let Some(basis) = profile.cost {
        totals += &format!(", {} with {basis}", units::size(profile.measured_bytes(ROOT)));
    }
    totals
}

/// `over 2.05 s at 1.31 MB/s`, for a trace that gives its duration. The rate is that of the time
/// which the data covers, so a buffer that lost data does not lower it.
pub fn duration_and_rate(profile: &Profile) -> Option<String> {
    let trace = profile.trace.as_ref()?;
    let mut text = format!("over {}", units::duration(trace.nanos?));
    if let Some(nanos) = trace.covered_nanos {
        let traces = profile.files.iter().filter(|file| file.recording.is_some());
        let bytes = traces.map(|file| u128::from(file.total_bytes)).sum();
        let bytes_per_second = Units { count: nanos, are_nanos: true }.share_of(bytes);
        text += &format!(" at {}/s", units::size(bytes_per_second));
    }
    Some(text)
}

/// What the sizes of a diff are divided by, if anything.
pub fn unit_name(diff: &Comparison) -> Option<&'static str> {
    let per = diff.per.as_ref()?;
    if diff.changes.measure.units?.new.are_nanos {
        Some("second")
    } else if per.is_root() {
        Some("message")
    } else {
        Some("match")
    }
}

/// `line 7` or `record 3`, if that helps to find the record that `outlier` lies in.
pub fn record_of(outlier: &Outlier) -> Option<String> {
    match (outlier.line, outlier.record) {
        (Some(line), _) => Some(format!("line {line}")),
        (None, Some(record)) if outlier.is_in_stream => Some(format!("record {record}")),
        (None, _) => None,
    }
}
