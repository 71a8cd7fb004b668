//! Telling whether a line break follows each delimited record, as some exporters write them.
//!
//! A line break (0x0a) is also a valid length prefix of 10, so the records are tried both ways.

use super::sample::{HEAD_BYTES, Head, Sample, Soundness};
use crate::input::framing::Framer;
use crate::input::{Framing, Source};

/// The end of a first record is sought this far.
const MAX_SOUGHT_BYTES: u64 = 32 << 20;

/// The framer for `source`, which begins with `head` and has this `framing`. For delimited records,
/// it also finds out whether line breaks follow them.
pub fn framer_for(framing: Framing, head: &Head, source: &mut Source) -> Framer {
    let plain = Framer::new(framing, &head.bytes);
    if framing != Framing::Delimited {
        return plain;
    }
    with_line_breaks(plain, head, source).unwrap_or(plain)
}

/// The `plain` framer with a line break after each record, if every whole record at the start of
/// `source` has one and the records parse better so.
fn with_line_breaks(plain: Framer, head: &Head, source: &mut Source) -> Option<Framer> {
    let first_bytes = plain.record(&head.bytes).ok()?.bytes();
    if first_bytes > MAX_SOUGHT_BYTES {
        return None;
    }
    let first_bytes = first_bytes as usize;
    // Reading past the head is worth it only for a first record that parses.
    if first_bytes > head.bytes.len() && Sample::new(head, plain).soundness == Soundness::Broken {
        return None;
    }
    let line_break_bytes = match source.peek(first_bytes + 2).get(first_bytes..)? {
        [b'\n', ..] => 1,
        [b'\r', b'\n'] => 2,
        _ => return None,
    };
    let with_breaks = Framer { line_break_bytes, ..plain };
    let wanted = first_bytes + HEAD_BYTES;
    let start = source.peek(wanted).to_vec();
    let start = Head { is_whole: start.len() < wanted, bytes: start };

    let mut records = with_breaks.whole_records(&start.bytes, false);
    if records.any(|(_, record)| record.suffix == 0) {
        return None;
    }
    let quality = |framer| {
        let sample = Sample::new(&start, framer);
        (sample.soundness, sample.broken_records == 0)
    };
    if quality(with_breaks) > quality(plain) { Some(with_breaks) } else { None }
}
