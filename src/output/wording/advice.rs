//! How advice is put.

use crate::base::remark::{Remark, remark};
use crate::base::setting::Setting;
use crate::base::text::counted;
use crate::ops::advise::{Advice, AdviceReport};
use crate::output::{Rendering, units};
use crate::profile::Outlier;

pub const NO_ADVICE: &str = "No rule finds anything to save.";
pub const BUILTIN_EDITS: &str =
    "These change a built-in schema, which its own project would have to do:";
pub const ADVICE_CAVEAT: &str =
    "Savings are in raw bytes, and those on one field overlap; ~ is an estimate.";

/// The advice that people see, with edits to built-in schemas last, and a note on the rest.
pub fn shown_advice<'a>(
    report: &'a AdviceReport,
    rendering: &Rendering,
) -> (Vec<&'a Advice>, Option<Remark>) {
    let least_saving =
        if rendering.rows.is_some() { 0 } else { report.profile.total_bytes().div_ceil(1000) };
    let mut shown =
        Vec::from_iter(report.advice.iter().filter(|advice| advice.saves_bytes >= least_saving));
    let small = report.advice.len() - shown.len();
    shown.sort_by_key(|advice| advice.edits_builtin);
    shown.truncate(rendering.shown_rows());
    let rest = report.advice.len() - shown.len();
    let which = if rest == small { ", each under 0.1%" } else { "" };
    let note =
        remark![Setting::Rows.with(0), format!(" shows {}{which}.", counted(rest, "more saving"))];
    (shown, (rest > 0).then_some(note))
}

pub fn saving(advice: &Advice) -> String {
    format!("{}{}", if advice.is_exact { "" } else { "~" }, units::size(advice.saves_bytes))
}

/// The places of the repeated values that are large enough for people to look at one by one.
pub fn located_values(advice: &Advice) -> impl Iterator<Item = &[Outlier]> {
    const LEAST_BYTES: u64 = 64;
    advice.repeats.iter().map(Vec::as_slice).filter(|places| places[0].bytes >= LEAST_BYTES)
}

/// The path of one place, and its label if it has one.
pub fn place(place: &Outlier) -> String {
    let label = place.label.as_deref().map(|label| format!(" {}", crate::base::text::quote(label)));
    format!("{}{}", place.path, label.unwrap_or_default())
}

pub fn compatibility(advice: &Advice) -> &'static str {
    if advice.breaks_readers { "breaks old readers" } else { "old readers keep working" }
}
