//! How advice is put.

use crate::base::remark::{Remark, remark};
use crate::base::setting::Setting;
use crate::base::text::counted;
use crate::ops::advise::{Advice, AdviceReport};
use crate::output::{Rendering, units};
use crate::profile::Outlier;

pub const NO_ADVICE: &str = "No rule finds anything to save.";
pub const BUILTIN_EDITS: &str =
    "These change a built-in schema or its writer, which its own project would have to do:";
pub const ADVICE_CAVEAT: &str =
    "Savings are in raw bytes, and those on one field overlap; ~ is an estimate.";

/// The advice that people see, and a note on the rest. Edits to built-in schemas come last, and only
/// if every row is asked for.
pub fn shown_advice<'a>(
    report: &'a AdviceReport,
    rendering: &Rendering,
) -> (Vec<&'a Advice>, Option<Remark>) {
    let least_saving =
        if rendering.rows.is_some() { 0 } else { report.profile.total_bytes().div_ceil(1000) };
    let is_possible = |advice: &&Advice| !advice.edits_builtin || rendering.rows == Some(0);
    let mut shown = Vec::from_iter(report.advice.iter().filter(is_possible));
    let builtin = report.advice.len() - shown.len();
    shown.retain(|advice| advice.saves_bytes >= least_saving);
    let small = report.advice.len() - builtin - shown.len();
    shown.sort_by_key(|advice| advice.edits_builtin);
    shown.truncate(rendering.shown_rows());
    let rest = report.advice.len() - shown.len();
    let which = match rest {
        _ if rest == small => ", each under 0.1%",
        _ if rest == small + builtin => ", each small or to a built-in schema",
        _ => "",
    };
    let note =
        remark![Setting::Rows.with(0), format!(" shows {}{which}.", counted(rest, "more saving"))];
    (shown, (rest > 0).then_some(note))
}

pub fn saving(advice: &Advice) -> String {
    format!("{}{}", if advice.is_exact { "" } else { "~" }, units::size(advice.saves_bytes))
}

/// The path of one place, and its label if it has one.
pub fn place(place: &Outlier) -> String {
    let label = place.label.as_deref().map(|label| format!(" {}", crate::base::text::quote(label)));
    format!("{}{}", place.path, label.unwrap_or_default())
}

pub fn compatibility(advice: &Advice) -> &'static str {
    if advice.breaks_readers { "breaks old readers" } else { "old readers keep working" }
}
