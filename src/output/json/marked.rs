//! The keys that begin and end every JSON document but the report.

use std::io::{self, Write};

use serde::Serialize;

use crate::store::json_layout;

/// The value of the key `generator`, by which a saved document is recognised.
pub const GENERATOR: &str = "protoprofile";

#[derive(Serialize)]
struct Marked<'d, Document> {
    generator: &'static str,
    version: u64,
    #[serde(flatten)]
    document: Document,
    warnings: &'d [String],
}

/// Writes `document`, whose format has this `version`, between its marker and its `warnings`.
pub fn write_marked(
    version: u64,
    document: impl Serialize,
    warnings: &[String],
    out: &mut dyn Write,
) -> io::Result<()> {
    json_layout::write(&Marked { generator: GENERATOR, version, document, warnings }, out)
}
