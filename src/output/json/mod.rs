//! The JSON formats. Scripts read them, so keys may be added but never changed. Each has a version
//! of its own. The report, which is also read back, is in `store`.

mod commands;
mod diff;

use std::io::{self, Write};

use serde::Serialize;

pub use self::commands::{advice, check, trim, types};
pub use self::diff::diff;
use super::rendering::Rendering;
use super::view::View;
use crate::profile::Profile;
use crate::store::json_layout;
use crate::store::report;

/// The value of the key `generator`, by which a saved document is recognised.
pub const GENERATOR: &str = "protoprofile";

#[derive(Serialize)]
struct Marked<'d, Document> {
    generator: &'static str,
    #[serde(flatten)]
    document: &'d Document,
}

/// Writes a `document` other than a report.
fn write_marked(document: &impl Serialize, out: &mut dyn Write) -> io::Result<()> {
    json_layout::write(&Marked { generator: GENERATOR, document }, out)
}

pub fn report(
    profile: &Profile,
    warnings: &[String],
    rendering: &Rendering,
    out: &mut dyn Write,
) -> io::Result<()> {
    let rows = Vec::from_iter(View::for_programs(profile, rendering).rows());
    report::write(profile, &rows, warnings.to_vec(), out)
}

fn is_false(flag: &bool) -> bool {
    !flag
}
