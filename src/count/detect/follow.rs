//! Following the lengths of records or fields past the head of an input.
//!
//! The head can fit two readings. A message that begins `0a 1d 0a 0d` is also the start of one
//! record of 170 MB, and only the rest of the input shows that there is no such record.

use super::sample::{self, HEAD_BYTES};
use crate::base::wire::{self, Fault};
use crate::input::framing::{Body, Framer, MAX_PREFIX_BYTES, PrefixFault, TO_THE_END};
use crate::input::{Framing, Source};

/// A stream is buffered up to its second record, if that begins within this many bytes.
const MAX_HELD_BYTES: u64 = 64 << 20;
/// At least this much of a stream is buffered. So a small file, which is streamed, is seen whole.
const MIN_HELD_BYTES: u64 = 1 << 20;

/// The result of hopping from each length prefix to the next, under one framing.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum FramingCheck {
    /// The lengths lead to something that does not parse, or past the end.
    Broken,
    /// The first record of a stream is too long to see its end.
    Unseen,
    /// The lengths are right for as much of a stream as is buffered.
    SoFar,
    /// The lengths lead exactly to the end of the input.
    Whole,
}

impl FramingCheck {
    pub fn is_sound(self) -> bool {
        self >= Self::SoFar
    }
}

/// Follows the length prefixes of `source` as `framer` reads them. Nothing is consumed.
pub fn follow_lengths(source: &mut Source, framer: Framer) -> FramingCheck {
    let Ok(first) = framer.record(source.peek(MAX_PREFIX_BYTES)) else {
        return FramingCheck::Broken;
    };
    let is_one_message = first.length == TO_THE_END;
    if source.seekable_length().is_none() {
        let to_second_record = if is_one_message { 0 } else { first.bytes() };
        let is_too_long = to_second_record > MAX_HELD_BYTES;
        let wanted = if is_too_long { 0 } else { to_second_record + HEAD_BYTES as u64 };
        source.peek(wanted.max(MIN_HELD_BYTES) as usize + 1);
        // If the stream has ended within those bytes, it is seekable now.
        if is_too_long && source.seekable_length().is_none() {
            return FramingCheck::Unseen;
        }
    }
    if is_one_message {
        return step_to_end(source, first.prefix as u64, field_bytes);
    }
    // Parsing a long first record takes time, so the quick check of two lengths comes first.
    if first.bytes() > HEAD_BYTES as u64 && is_second_record_wrong(source, framer, first.bytes()) {
        return FramingCheck::Broken;
    }
    step_to_end(source, 0, |bytes| record_bytes(framer, bytes))
}

/// Whether the first record, which ends at offset `at`, or the second runs past the end of a file.
fn is_second_record_wrong(source: &Source, framer: Framer, at: u64) -> bool {
    let Some(length) = source.seekable_length() else { return false };
    let second_bytes = match framer.record(&source.bytes_ahead(at)) {
        Ok(second) if second.length != TO_THE_END => second.bytes(),
        _ => 0,
    };
    at.saturating_add(second_bytes) > length
}

/// Steps from one field or record to the next, from offset `at`. `size_of` returns the size of the
/// field or record at the start of a slice.
fn step_to_end(
    source: &Source,
    mut at: u64,
    size_of: impl Fn(&[u8]) -> Result<u64, PrefixFault>,
) -> FramingCheck {
    let length = source.seekable_length();
    let end = length.unwrap_or(source.buffered().len() as u64);
    while at < end {
        let window = source.bytes_ahead(at);
        let start = at;
        // An empty window goes to `size_of` too, whose fault then ends the search.
        while let Some(rest) = window.get(usize::try_from(at - start).unwrap_or(usize::MAX)..)
            && (!rest.is_empty() || at == start)
        {
            match size_of(rest) {
                Ok(bytes) => at = at.saturating_add(bytes),
                // The window ends inside this field or record, so the next window begins with it.
                Err(PrefixFault::Short) if at > start => break,
                Err(PrefixFault::Short) if length.is_none() => return FramingCheck::SoFar,
                Err(_) => return FramingCheck::Broken,
            }
        }
    }
    match length {
        None => FramingCheck::SoFar,
        Some(length) if at == length => FramingCheck::Whole,
        Some(_) => FramingCheck::Broken,
    }
}

/// The size of the field that `bytes` begin with. Its header is enough, unless it is a group.
fn field_bytes(bytes: &[u8]) -> Result<u64, PrefixFault> {
    match wire::field(bytes) {
        Ok(field) => Ok(field.bytes as u64),
        Err(Fault::Short) => match wire::header(bytes)? {
            header if header.tag.starts_group() => Err(PrefixFault::Short),
            header => Ok(header.payload.saturating_add(header.bytes as u64)),
        },
        Err(fault) => Err(fault.into()),
    }
}

/// The size of the record that `bytes` begin with. It fails if the visible part of its message does
/// not parse.
fn record_bytes(framer: Framer, bytes: &[u8]) -> Result<u64, PrefixFault> {
    let record = framer.record(bytes)?;
    let body = &bytes[record.prefix..];
    let body = &body[..record.length.min(body.len() as u64) as usize];
    // Too little of a body may be at hand to show that it is compressed or has a header.
    let is_barely_seen = (body.len() as u64) < record.length.min(MAX_PREFIX_BYTES as u64);
    if is_barely_seen && matches!(framer.framing(), Framing::U32Be | Framing::U32Le) {
        return Err(PrefixFault::Short);
    }
    if record.body == Body::Message && sample::proven_bytes(body, record.length, 0).is_none() {
        return Err(PrefixFault::Invalid("a record does not parse"));
    }
    Ok(record.bytes())
}
