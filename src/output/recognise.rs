//! Telling a file that this program wrote from one that a user could not make again.

use std::io::{self, Read};

use super::{csv, html, markdown, pprof, tree};
use crate::base::compression::{Codec, MAX_INFLATED_BYTES};
use crate::base::{text, wire};
use crate::input::kind::SAVED_PROFILE_MAGIC;

const HEAD_BYTES: u64 = 4096;

/// Two keys that come early in each JSON document, besides its version.
const JSON_KEYS: [[&str; 2]; 7] = [
    ["files", "old_bytes"],
    ["dropped", "trimmed_bytes"],
    ["fields", "total_bytes"],
    ["fields", "old_bytes"],
    ["advice", "total_bytes"],
    ["results", "passed"],
    ["types", "name"],
];

/// Whether `file` holds a size profile or a report, in any format. Such a file can be made again,
/// so a front end may replace it without asking.
pub fn is_own_output(mut file: impl Read + Send) -> io::Result<bool> {
    let mut head = Vec::new();
    file.by_ref().take(HEAD_BYTES).read_to_end(&mut head)?;
    if head.starts_with(SAVED_PROFILE_MAGIC) || is_own_text(&text::decode(&head)) {
        return Ok(true);
    }
    let codec = Codec::by_magic(&head);
    let whole = io::BufReader::new(io::Cursor::new(head).chain(file));
    match codec {
        Some(codec) => is_size_pprof(codec.reader(whole)?),
        None => is_size_pprof(whole),
    }
}

fn is_own_text(start: &str) -> bool {
    let has_key = |key: &str| start.contains(&format!("\"{key}\":"));
    start.starts_with('{')
        && has_key("version")
        && JSON_KEYS.iter().any(|keys| keys.iter().copied().all(has_key))
        || start.starts_with('<') && start.contains(html::MARK)
        || csv::HEADINGS.iter().any(|heading| start.starts_with(heading))
        || start.starts_with(markdown::TITLE)
        || start.starts_with(tree::TITLE) && start.contains(" message")
}

/// The names of the sample types lie at the end, which is read only if the start is right.
fn is_size_pprof(mut plain: impl Read) -> io::Result<bool> {
    let mut bytes = Vec::new();
    plain.by_ref().take(HEAD_BYTES).read_to_end(&mut bytes)?;
    let sample_types = wire::fields(&bytes).take_while(|field| field.tag.number() == 1).count();
    if sample_types < pprof::SAMPLE_TYPES.len() {
        return Ok(false);
    }
    plain.take(MAX_INFLATED_BYTES as u64).read_to_end(&mut bytes)?;
    Ok(pprof::is_size_profile(&bytes))
}
