//! Telling one message a line from one message that is wrapped over lines.

use super::sample::{HEAD_BYTES, Head, Sample, Soundness};
use crate::input::Source;
use crate::input::dump::{self, LONGEST_SOUGHT_LINE, Lines, NOTATIONS, Notation};

/// Only this many lines are looked at to judge the layout of a text.
pub const SAMPLED_LINES: usize = 100;
/// Words and numbers that are shorter than this decode and parse by chance.
pub const MIN_MESSAGE_DIGITS: usize = 20;
/// The widths at which tools wrap base64 and hex.
const USUAL_WIDTHS: [usize; 5] = [32, 60, 64, 76, 80];

/// The lines of `text` that are not blank, without the blanks around them.
pub fn lines(text: &[u8]) -> impl Iterator<Item = &[u8]> {
    text.split(|byte| b"\r\n".contains(byte))
        .map(<[u8]>::trim_ascii)
        .filter(|line| !line.is_empty())
}

/// How well one `line` parses by itself. If `is_whole` is false, it is only the start of a line.
pub fn soundness_of_line(line: &[u8], is_whole: bool, notation: &'static Notation) -> Soundness {
    Sample::of_lines(&Head { bytes: line.to_vec(), is_whole }, notation).soundness
}

/// How well `text` must parse to pass as messages. Only a whole input can be exact.
fn least_soundness(text: &Head) -> Soundness {
    if text.is_whole { Soundness::Exact } else { Soundness::Unproven }
}

/// Whether each line of `text`, the head of `source` in UTF-8, is a message of its own.
/// `joined` is how well the lines parse as one run.
pub fn are_messages(
    source: &mut Source,
    text: &Head,
    notation: &'static Notation,
    joined: Soundness,
) -> bool {
    let widths: Vec<_> = lines(&text.bytes).map(<[u8]>::len).collect();
    let sample = Sample::of_lines(text, notation);
    if notation.lines == Lines::Joined || sample.soundness == Soundness::Broken {
        return false;
    }
    // PostgreSQL's `COPY` writes `\\x` before hex and `\N` for null, and never wraps a row.
    let is_row = |line: &[u8]| line.starts_with(b"\\\\x") || line == b"\\N";
    if widths.len() > 1 && lines(&text.bytes).all(is_row) {
        return true;
    }
    let Some((last, earlier)) = widths.split_last() else { return false };
    if earlier.is_empty() {
        // The head may hold only a part of the first line.
        return !text.is_whole && has_second_line(source);
    }
    // Lines are messages unless all have a width at which tools wrap, or less for the last. Even
    // then they are messages if each parses and the joined text does not.
    let is_wrapped_at = |usual| last <= usual && earlier.iter().all(|width| width == usual);
    let looks_wrapped = USUAL_WIDTHS.iter().any(is_wrapped_at);
    let parses_only_by_line = sample.broken_records == 0 && joined < least_soundness(text);
    !looks_wrapped || parses_only_by_line
}

/// The notations that the form of `text` allows. A database's row is an id, a `|` or a tab, and a
/// message. No notation may read such an id as the start of the message, or a message as an id.
pub fn possible_notations(text: &Head) -> Vec<&'static Notation> {
    let mut notations = Vec::from_iter(&NOTATIONS);
    if has_column_of_ids(&text.bytes) {
        notations.retain(|notation| notation.lines == Lines::WithIds);
    }
    notations.retain(|notation| !has_messages_as_ids(&text.bytes, notation));
    notations
}

/// The two columns of a `line`, if it has two. They may be an id and a message, or two cells of a
/// listing of bytes.
fn two_columns(line: &[u8]) -> Option<[&[u8]; 2]> {
    let is_id =
        |id: &[u8]| id.iter().all(|byte| byte.is_ascii_alphanumeric() || b"-_".contains(byte));
    if let [first, second] = Vec::from_iter(line.split(|&byte| byte == b'\t'))[..] {
        return Some([first, second]);
    }
    let words = line.split(|byte| b"\t ,:;".contains(byte)).filter(|word| !word.is_empty());
    match Vec::from_iter(words.take(3))[..] {
        [id, digits] if is_id(id) => Some([id, digits]),
        _ => None,
    }
}

/// Whether at least half of the lines of `text` have an id and a message. If all cells have one
/// width, though the last may be short, the two columns are a listing of bytes instead.
fn has_column_of_ids(text: &[u8]) -> bool {
    let first_lines = Vec::from_iter(lines(text).take(SAMPLED_LINES));
    let columns = first_lines.iter().filter_map(|line| two_columns(line)).flatten();
    let widths = Vec::from_iter(columns.map(<[u8]>::len));
    let Some((&last, earlier)) = widths.split_last() else { return false };
    let is_listing = last <= earlier[0] && earlier.iter().all(|&width| width == earlier[0]);
    let lines_with_columns = widths.len() / 2;
    !is_listing && 2 * lines_with_columns >= first_lines.len()
}

/// Whether over a quarter of the rows that have an id column hold a message there, in which case it
/// is no id. A few long ids parse by chance.
fn has_messages_as_ids(text: &[u8], notation: &'static Notation) -> bool {
    let is_message = |column: &[u8]| {
        column.len() >= MIN_MESSAGE_DIGITS
            && soundness_of_line(column, true, notation) == Soundness::Exact
    };
    let rows = text.split(|&byte| byte == b'\n').take(SAMPLED_LINES);
    let ids = Vec::from_iter(rows.filter_map(|row| notation.columns_of(row).id));
    let with_message =
        ids.iter().filter(|id| id.split(|byte| b"|\t".contains(byte)).any(is_message));
    4 * with_message.count() > ids.len()
}

/// Whether each line of `text` has a column for an id, which some may leave empty. A last line that
/// is cut does not count.
pub fn have_ids(text: &Head, notation: &Notation) -> bool {
    let lines = text.bytes.split(|&byte| byte == b'\n');
    let mut rows = Vec::from_iter(lines.filter_map(|line| notation.split_line(line)));
    if rows.len() > 1 && !text.is_whole {
        rows.pop();
    }
    rows.iter().all(|row| row.id.is_some())
        && rows.iter().any(|row| row.id.is_some_and(|id| !id.is_empty()))
}

/// If `text` is several messages that are each wrapped over lines and each parse, returns the width
/// of a full line, and the start of the text with each message joined into one line.
pub fn wrapped_messages(
    source: &mut Source,
    text: &Head,
    notation: &'static Notation,
) -> Option<(usize, Head)> {
    let width = lines(&text.bytes).map(<[u8]>::len).max()?;
    let parses = |head: &Head| {
        let sample = Sample::of_lines(head, notation);
        sample.broken_records == 0 && sample.soundness >= least_soundness(head)
    };
    // Lines that each parse are messages already, even if some have the full width.
    if !USUAL_WIDTHS.contains(&width) || parses(text) {
        return None;
    }
    let unwrap = |bytes: &[u8]| {
        let rows = dump::join_rows(dump::as_utf8(bytes), width);
        let (unwrapped, _) = Head::decoded(Ok(rows), 2 * bytes.len());
        Head { is_whole: text.is_whole, ..unwrapped }
    };
    let has_two_messages = |unwrapped: &Head| lines(&unwrapped.bytes).nth(1).is_some();
    let start = source
        .peek_until(HEAD_BYTES, LONGEST_SOUGHT_LINE, |bytes| has_two_messages(&unwrap(bytes)));
    let unwrapped = unwrap(start);
    if has_two_messages(&unwrapped) && parses(&unwrapped) { Some((width, unwrapped)) } else { None }
}

/// Looks past the head for the end of a first line that is longer than it.
fn has_second_line(source: &mut Source) -> bool {
    // These bytes may be UTF-16, where the zero byte after a line break would count as a line.
    let has_two = |bytes: &[u8]| lines(bytes).filter(|line| line.len() > 1).nth(1).is_some();
    has_two(source.peek_until(2 * HEAD_BYTES, LONGEST_SOUGHT_LINE + HEAD_BYTES, has_two))
}
