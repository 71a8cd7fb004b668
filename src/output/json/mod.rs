//! The JSON formats. Scripts read them, so keys may be added but never changed. Each has a version
//! of its own. The report, which is also read back, is in `store`.

mod commands;
mod diff;

use std::io::{self, Write};

use serde::Serialize;

pub use self::commands::{advice, check, trim, types};
pub use self::diff::diff;
use crate::store::json_layout;

/// The value of the key `generator`, by which a saved document is recognised.
pub const GENERATOR: &str = "protoprofile";

/// The keys that begin and end every JSON document but the report.
#[derive(Serialize)]
struct Marked<'d, Document> {
    generator: &'static str,
    version: u64,
    #[serde(flatten)]
    document: Document,
    warnings: &'d [String],
}

/// Writes the keys `generator` and `version`, then those of `document`, and then `warnings`.
fn write_marked(
    version: u64,
    document: impl Serialize,
    warnings: &[String],
    out: &mut dyn Write,
) -> io::Result<()> {
    json_layout::write(&Marked { generator: GENERATOR, version, document, warnings }, out)
}
