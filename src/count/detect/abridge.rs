//! Making a shortened copy of a long message, from which to detect its type.
//!
//! One large field can fill the head, and hide the fields that show the type. The copy also has the
//! fields after the large one, with long values shortened and long lists thinned out.

use ahash::AHashMap;

use super::sample::{HEAD_BYTES, Head, whole_field_bytes};
use crate::base::{text, wire};
use crate::input::framing::{Body, Framer};
use crate::input::{Chunk, Source};

/// A field of this size hides a good part of the head.
const LARGE_FIELD_BYTES: usize = HEAD_BYTES / 4;
/// A longer value is cut to this size. It is a multiple of 8, so no packed float or double is cut.
const KEPT_VALUE_BYTES: usize = 1024;
/// Once the copy of a message has this many bytes of one tag, it gets no more fields with that tag.
const KEPT_BYTES_OF_A_TAG: usize = 8 << 10;
/// How far to look into a stream. All that is looked at must be buffered in memory.
const MAX_HELD_BYTES: usize = 16 << 20;
// These three bound the time that is spent on any input.
const MAX_FIELDS_OF_A_MESSAGE: usize = 20_000;
const MAX_ENTERED_MESSAGES: usize = 100;
const MAX_LEVELS: usize = 16;

/// Whether abridging could help: the first message goes on past the `head`, and has a large field.
pub fn is_useful(head: &Head, framer: Framer) -> bool {
    let Ok(record) = framer.record(&head.bytes) else { return false };
    let is_truncated = !head.is_whole && record.bytes() > head.bytes.len() as u64;
    let is_plain_message = record.body == Body::Message && record.type_hash.is_none();
    is_truncated && is_plain_message && has_large_field(&head.bytes[record.prefix..])
}

/// The short form of the first message of `source`, unless that does not parse.
pub fn first_message(source: &mut Source, framer: Framer) -> Option<Head> {
    let record = framer.record(source.peek(HEAD_BYTES)).ok()?;
    if source.seekable_length().is_none() {
        source.peek(MAX_HELD_BYTES);
    }
    let visible = source.seekable_length().unwrap_or(source.buffered().len() as u64);
    let mut abridger =
        Abridger { source, visible, window: source.bytes_ahead(0), window_start: 0, entered: 0 };
    let start = record.prefix as u64;
    let bytes = abridger.message(start, start.saturating_add(record.length), 0)?;
    Some(Head { bytes, is_whole: true })
}

fn has_large_field(truncated_message: &[u8]) -> bool {
    let truncated_field_bytes = truncated_message.len() - whole_field_bytes(truncated_message);
    truncated_field_bytes >= LARGE_FIELD_BYTES
        || wire::fields(truncated_message).any(|field| field.bytes >= LARGE_FIELD_BYTES)
}

struct Abridger<'s, 'a> {
    source: &'s Source<'a>,
    /// How far the source can be read: a file's length, or what a stream has buffered.
    visible: u64,
    window: Chunk<'a>,
    window_start: u64,
    /// How many payloads have been tried as nested messages.
    entered: usize,
}

impl Abridger<'_, '_> {
    /// The bytes from `start` to `end`, as far as they are visible, and no more than a head.
    fn bytes(&mut self, start: u64, end: u64) -> &[u8] {
        let end = end.min(self.visible).min(start.saturating_add(HEAD_BYTES as u64));
        if start < self.window_start || end > self.window_start + self.window.len() as u64 {
            self.window = self.source.bytes_ahead(start);
            self.window_start = start;
        }
        let skipped = (start - self.window_start) as usize;
        let length = end.saturating_sub(start) as usize;
        self.window.get(skipped..skipped + length).unwrap_or_default()
    }

    /// The short form of the bytes from `start` to `end`, or `None` if they are no message.
    fn message(&mut self, start: u64, end: u64, level: usize) -> Option<Vec<u8>> {
        let mut short = Vec::new();
        let mut kept_by_tag = AHashMap::<wire::Tag, usize>::new();
        let mut at = start;
        for _ in 0..MAX_FIELDS_OF_A_MESSAGE {
            if at >= end.min(self.visible) || short.len() > HEAD_BYTES {
                break;
            }
            let header = wire::header(self.bytes(at, end)).ok()?;
            let field_bytes = if header.tag.wire_type() == wire::LENGTH {
                header.payload.checked_add(header.bytes as u64)?
            } else {
                wire::field(self.bytes(at, end)).ok()?.bytes as u64
            };
            let field_end = at.checked_add(field_bytes)?;
            if field_end > end {
                return None;
            }
            let kept = kept_by_tag.entry(header.tag).or_default();
            if *kept < KEPT_BYTES_OF_A_TAG {
                let length_before = short.len();
                if header.tag.wire_type() == wire::LENGTH {
                    let payload = self.payload(at + header.bytes as u64, field_end, level);
                    wire::put_varint(header.tag.0.into(), &mut short);
                    wire::put_varint(payload.len() as u64, &mut short);
                    short.extend(payload);
                } else {
                    short.extend(self.bytes(at, field_end));
                }
                *kept += short.len() - length_before;
            }
            at = field_end;
        }
        Some(short)
    }

    /// The short form of the payload from `start` to `end`, whatever it holds.
    fn payload(&mut self, start: u64, end: u64, level: usize) -> Vec<u8> {
        let kept_end = end.min(start + KEPT_VALUE_BYTES as u64);
        let mut kept = self.bytes(start, kept_end).to_vec();
        if kept_end == end {
            return kept;
        }
        let may_enter = level < MAX_LEVELS && self.entered < MAX_ENTERED_MESSAGES;
        if may_enter && !text::is_plain(&kept) {
            self.entered += 1;
            if let Some(message) = self.message(start, end, level + 1) {
                return message;
            }
        }
        // The cut value must still be valid. Text is cut back to a whole character. Anything else
        // may be packed varints, so the continuation bit of its last byte is cleared.
        if text::is_readable(&kept) {
            let whole_characters = kept.utf8_chunks().next().map_or(0, |chunk| chunk.valid().len());
            kept.truncate(whole_characters);
        } else if let Some(last) = kept.last_mut() {
            *last &= 0x7f;
        }
        kept
    }
}
