//! Sentences and cells that the terminal and Markdown share.

mod advice;
mod changes;
mod verdicts;

pub use self::advice::*;
pub use self::changes::*;
pub use self::verdicts::*;
use super::units;
use crate::base::remark::{Remark, remark};
use crate::base::setting::Setting;
use crate::base::text::counted;
use crate::count::tally::Figures;
use crate::ops::diff::Comparison;
use crate::profile::{Profile, ROOT, Units};

/// The type that a heading names.
#[derive(Clone, Copy)]
pub struct Subject<'r> {
    pub root_type: Option<&'r str>,
    is_mixed: bool,
}

impl<'r> Subject<'r> {
    pub fn of(profile: &'r Profile) -> Self {
        Self { root_type: profile.root_type(), is_mixed: profile.is_mixed() }
    }

    pub fn of_diff(diff: &'r Comparison) -> Self {
        Self { root_type: diff.root_type(), is_mixed: diff.is_mixed() }
    }

    /// The type's name or, for messages that have no one type, what they are called.
    pub fn name(self) -> &'r str {
        let untyped =
            if self.is_mixed { "files of several types" } else { "messages with no schema" };
        self.root_type.unwrap_or(untyped)
    }
}

/// `1.52 MB in 3 messages, stored in 200 kB`.
pub fn totals(profile: &Profile) -> String {
    let total = profile.total_bytes();
    let mut totals =
        format!("{} in {}", units::size(total), counted(profile.messages(), "message"));
    if let Figures { count: 2.., min, median, max: max @ 1.., .. } =
        profile.rows[ROOT].payloads.figures()
    {
        let [min, median, max] = [min, median, max].map(units::size);
        totals += &format!(" (min {min}, median {median}, max {max})");
    }
    if profile.files.len() > 1 {
        totals += &format!(", from {}", counted(profile.files.len(), "file"));
    }
    totals.extend(pace(profile).map(|pace| format!(", {pace}")));
    if profile.input_bytes() != total {
        totals += &format!(", stored in {}", units::size(profile.input_bytes()));
    }
    let archived = units::size(profile.archives.iter().map(|archive| archive.input_bytes).sum());
    match profile.archives.len() {
        0 => {}
        1 => totals += &format!(", in an archive of {archived}"),
        several => totals += &format!(", in {several} archives of {archived}"),
    }
    if let Some((basis, bytes)) = profile.cost.zip(profile.compressed_bytes()) {
        totals += &format!(", {} with {basis}", units::size(bytes));
    }
    totals
}

/// `over 2.05 s at 1.31 MB/s`, for a trace that gives its duration. The rate is that of the time
/// which the data covers, so a buffer that lost data does not lower it.
pub fn pace(profile: &Profile) -> Option<String> {
    let trace = profile.trace.as_ref()?;
    let duration = units::duration(trace.nanos?);
    let traces = profile.files.iter().filter(|file| file.recording.is_some());
    let bytes = traces.map(|file| u128::from(file.total_bytes)).sum();
    let rate = trace.covered_nanos.map(|count| Units { count, are_nanos: true }.share_of(bytes));
    Some(format!(
        "over {duration}{}",
        rate.map(|rate| format!(" at {}/s", units::size(rate))).unwrap_or_default()
    ))
}

/// What to know about compressed sizes, or how to get them if they would matter.
pub fn cost_note(profile: &Profile) -> Option<Remark> {
    if profile.cost.is_some() {
        let caveat =
            "A compressed share is not a saving, since matches cross fields. To measure one, use ";
        return Some(remark![caveat, Setting::Trim, "."]);
    }
    let offer = "These are raw sizes. See what each field costs compressed with ";
    profile.codec_found.map(|cost| remark![offer, Setting::Cost.with(cost)])
}

pub fn damage(profile: &Profile) -> Option<String> {
    let places = profile.remarks.damage_count();
    (places > 0).then(|| format!("The input is damaged in {}.", counted(places, "place")))
}
