//! Searching a text for messages that lie among other things, as in a log or in other JSON.
//!
//! Nothing here is parsed, so it does not matter what surrounds them.

use std::collections::BTreeSet;
use std::sync::LazyLock;

use regex::Regex;

use super::root::Candidates;
use super::sample::{Head, Sample, Soundness};
use crate::base::text;
use crate::input::dump::{Lines, NOTATIONS};

/// This much of a text is searched.
pub const MAX_SEARCHED_BYTES: usize = 16 << 20;
/// Base64 or hex of this length is too long to be a checksum, or to parse by chance.
const LONG_DUMP_BYTES: usize = 200;

fn regex(alternatives: &[&str]) -> Regex {
    Regex::new(&alternatives.join("|")).expect("the pattern is valid")
}

/// A terminal's colour code, or a run of NUL bytes.
static NOISE: LazyLock<Regex> = LazyLock::new(|| regex(&[r"\x1b\[[0-9;]*[A-Za-z]", r"\x00+"]));

/// A brace, or a field name as in `"name":`, `name {` or `name: 1`.
static NAME_OR_BRACE: LazyLock<Regex> = LazyLock::new(|| {
    // JSON and Python put a name in quotes. In JSON that is nested in a string, they are escaped.
    let quoted_name = r#"["'][[:word:]]+\\*["'] *:"#;
    let name_in_text_format = r#"(?-u:\b)[a-z][[:word:]]*(:? \{|: ["'0-9])"#;
    regex(&[quoted_name, name_in_text_format, "[{}]"])
});

/// What may be one message in base64, in hex or with escapes, within one line.
static DUMP: LazyLock<Regex> = LazyLock::new(|| {
    let digits = r"\\?[[:word:]+/-]{20,}=*";
    let hex_in_pairs = r"([[:xdigit:]]{2}[ :]){9,}[[:xdigit:]]{2}";
    let python_bytes = r#"b'([^'\\\n]|\\.){20,}'|b"([^"\\\n]|\\.){20,}""#;
    regex(&[digits, hex_in_pairs, python_bytes])
});

/// What may be one message in base64 or hex, wrapped over several lines.
static WRAPPED_DUMP: LazyLock<Regex> =
    LazyLock::new(|| regex(&[r"(?m)^([[:word:]+/-]{32,80}\r?\n)+([[:word:]+/-]+=*\r?$)?"]));

/// `bytes` as text, without colour codes and without the NUL bytes of UTF-16 or UTF-32.
pub fn without_noise(bytes: &[u8]) -> String {
    NOISE.replace_all(&text::decode(bytes), "").into_owned()
}

/// The field names in `text`: a set for each pair of braces, and a set for those outside braces.
pub fn names_of_objects(text: &str) -> BTreeSet<BTreeSet<&str>> {
    let mut objects = BTreeSet::new();
    let mut names = BTreeSet::new();
    let mut outer_objects = Vec::new();
    for token in NAME_OR_BRACE.find_iter(text).map(|token| token.as_str()) {
        let mut words = token.split(['"', '\'', '\\', ':', ' ', '{', '}']);
        names.extend(words.find(|word| !word.is_empty()));
        if token.ends_with('{') {
            outer_objects.push(std::mem::take(&mut names));
        } else if token == "}" {
            objects.insert(names);
            names = outer_objects.pop().unwrap_or_default();
        }
    }
    objects.insert(names);
    objects.extend(outer_objects);
    objects.retain(|names| !names.is_empty());
    objects
}

/// Whether `text` has base64, hex or escaped strings that stand for messages of the `candidates`.
pub fn has_dumps(text: &str, candidates: Candidates) -> bool {
    let mut all_bytes = 0;
    let mut message_bytes = 0;
    for dump in DUMP.find_iter(text).chain(WRAPPED_DUMP.find_iter(text)) {
        all_bytes += dump.len();
        // A word on the line after a wrapped dump, such as `EOF`, may look like its last digits.
        let without_last_line = dump.as_str().rsplit_once('\n').map(|(start, _)| start);
        if is_message(dump.as_str(), candidates)
            || without_last_line.is_some_and(|start| is_message(start, candidates))
        {
            if dump.len() >= LONG_DUMP_BYTES {
                return true;
            }
            message_bytes += dump.len();
        }
    }
    // In a long list of checksums a few parse by chance, so over a tenth of the bytes must parse.
    message_bytes > all_bytes / 10
}

fn is_message(dump: &str, candidates: Candidates) -> bool {
    let line = Head { bytes: dump.replace(['\r', '\n'], "").into(), is_whole: true };
    NOTATIONS.iter().filter(|notation| notation.lines == Lines::JoinedOrMessages).any(|notation| {
        let sample = Sample::of_lines(&line, notation);
        sample.soundness == Soundness::Exact && candidates.recognised_fields(&sample) > 0
    })
}
