//! The marker with which every JSON document but the report begins.

use std::io::{self, Write};

use serde::Serialize;

use crate::store::json_layout;

/// The value of the key `generator`, by which a saved document is recognised.
pub const GENERATOR: &str = "protoprofile";

#[derive(Serialize)]
struct Marked<'d, Document> {
    generator: &'static str,
    #[serde(flatten)]
    document: &'d Document,
}

pub fn write_marked(document: &impl Serialize, out: &mut dyn Write) -> io::Result<()> {
    json_layout::write(&Marked { generator: GENERATOR, document }, out)
}
