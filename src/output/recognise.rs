//! Recognising files that this program wrote, which are safe to overwrite.
//!
//! Only a marker decides, never a heading that a person might write too. The tree and CSV formats
//! have no marker, and so are never recognised.

use std::io::{self, Read};

use super::pprof::field::SAMPLE_TYPE;
use super::{html, json, markdown, pprof};
use crate::base::compression::{Codec, MAX_INFLATED_BYTES};
use crate::base::{text, wire};
use crate::input::kind::SAVED_PROFILE_MAGIC;
use crate::input::syntax::Syntax;

const HEAD_BYTES: u64 = 4096;

/// A JSON report has no `generator` key. It is recognised by beginning with these keys in this
/// order, as it does in every release, so that an old baseline can be overwritten too.
const REPORT_KEYS: [&str; 5] = ["version", "root", "messages", "input_bytes", "total_bytes"];

/// Whether `file` has the marker of a result of this program. Such a file can be made again, so a
/// front end may replace it without asking. Plain text and CSV have no marker.
pub fn is_own_output(mut file: impl Read + Send) -> io::Result<bool> {
    let mut head = Vec::new();
    file.by_ref().take(HEAD_BYTES).read_to_end(&mut head)?;
    let start = text::decode(&head);
    let is_own_page = start.starts_with('<') && start.contains(html::GENERATOR_MARKER);
    if head.starts_with(SAVED_PROFILE_MAGIC) || is_own_page || is_own_json(&start) {
        return Ok(true);
    }
    let is_markdown = start.starts_with(markdown::TITLE);
    let codec = Codec::by_magic(&head);
    let whole = io::BufReader::new(io::Cursor::new(head).chain(file));
    if is_markdown {
        return ends_as_own_markdown(whole);
    }
    match codec {
        Some(codec) => is_size_pprof(codec.reader(whole)?),
        None => is_size_pprof(whole),
    }
}

fn is_own_json(start: &str) -> bool {
    if !start.starts_with('{') {
        return false;
    }
    let without_spaces: String = start.split_whitespace().collect();
    if without_spaces.starts_with(&format!(r#"{{"generator":"{}","#, json::GENERATOR)) {
        return true;
    }
    let fields = Syntax::Json.top_fields(start.as_bytes());
    let first_keys = fields.iter().take(REPORT_KEYS.len()).map(|field| &field.name);
    first_keys.eq(REPORT_KEYS)
}

/// Whether the first marker is the last line. If not, a person has added notes, which must be kept.
fn ends_as_own_markdown(file: impl Read) -> io::Result<bool> {
    let mut bytes = Vec::new();
    file.take(MAX_INFLATED_BYTES as u64).read_to_end(&mut bytes)?;
    let whole = text::decode(&bytes);
    let from_first_marker =
        whole.trim_end().lines().skip_while(|line| *line != markdown::GENERATOR_MARKER);
    Ok(from_first_marker.count() == 1)
}

/// Whether `plain` is an uncompressed pprof of sizes. The names of its sample types lie at its end,
/// so all of it is read, but only if it begins with enough sample types.
fn is_size_pprof(mut plain: impl Read) -> io::Result<bool> {
    let mut bytes = Vec::new();
    plain.by_ref().take(HEAD_BYTES).read_to_end(&mut bytes)?;
    let sample_types = wire::fields(&bytes).take_while(|field| field.tag.number() == SAMPLE_TYPE);
    if sample_types.count() < pprof::SAMPLE_TYPES.len() {
        return Ok(false);
    }
    plain.take(MAX_INFLATED_BYTES as u64).read_to_end(&mut bytes)?;
    Ok(pprof::is_size_profile(&bytes))
}
