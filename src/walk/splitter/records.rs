//! The splitter between root messages: the records of a framing.

use super::cursor::{Extent, ReadAhead};
use super::{Piece, Splitter};
use crate::compression::MAX_INFLATED_BYTES;
use crate::input::Framing;
use crate::input::framing::{Body, MAX_PREFIX_BYTES, PrefixFault, Record, TO_THE_END};
use crate::tally::{Cause, Extra, Unreadable};
use crate::wire::{Header, Tag};

fn cut_in(what: &str) -> Cause {
    Cause::Other(format!("the input ends inside {what}; it was probably cut short"))
}

impl<'a, R> Splitter<'a, R> {
    pub(super) fn has_no_more_records(&mut self) -> bool {
        let has_begun = self.serials > 0 || self.position() > 0;
        has_begun && self.cursor.peek(1).is_empty()
    }

    /// The next piece, unless it has been queued.
    pub(super) fn next_records(&mut self) -> Option<Piece<'a>> {
        if self.cursor.peek(1).is_empty() {
            // An empty input is one empty message, however it was meant to be framed.
            self.framer.framing = Framing::None;
        }
        let (framer, offset) = (self.framer, self.position());
        let mut extent = self.cursor.scan(TO_THE_END, |window| {
            let (mut extent, mut ahead) = (Extent::default(), ReadAhead::default());
            for (at, record) in framer.whole_records(window) {
                extent = Extent { bytes: at + record.bytes() as usize, count: extent.count + 1 };
                ahead.touch(window, at);
            }
            ahead.finish();
            extent
        });
        if extent.bytes == 0 {
            match framer.record(self.cursor.peek(MAX_PREFIX_BYTES as u64)) {
                Ok(record) if self.can_hold_compressed(record) => {
                    extent = Extent { bytes: record.bytes() as usize, count: 1 };
                }
                Ok(record) => return self.large_record(record),
                Err(PrefixFault::Short) => self.give_up(offset, cut_in("a record's prefix")),
                Err(PrefixFault::Invalid(fault)) => {
                    let cause = format!("{fault}; the data is corrupt here, or --framing is wrong");
                    self.give_up(offset, Cause::Other(cause));
                }
            }
        }
        (extent.bytes > 0).then(|| Piece::Batch(self.cursor.take_batch(extent, Some(framer))))
    }

    fn can_hold_compressed(&mut self, record: Record) -> bool {
        record.body == Body::CompressedMessage
            && record.length <= MAX_INFLATED_BYTES as u64
            && self.cursor.peek(record.bytes()).len() as u64 == record.bytes()
    }

    fn large_record(&mut self, record: Record) -> Option<Piece<'a>> {
        let offset = self.position();
        let start = offset + self.cursor.pass(record.prefix as u64);
        self.record = Some((record, offset));
        if record.body == Body::Message {
            let root = Header { tag: Tag(0), bytes: 0, prefix: 0, payload: record.length };
            return Some(Piece::Large(root));
        }
        let bytes = self.cursor.pass(record.length);
        if bytes < record.length {
            self.end_early(Unreadable { offset: start, bytes, cause: cut_in("a record") });
        } else if record.body == Body::Trailers {
            self.record = None;
            self.decide(Piece::Extra { extra: Extra::Framing, offset, bytes: record.bytes() });
        } else {
            self.decide(Piece::Extra { extra: Extra::Compressed, offset, bytes });
            self.close_record();
        }
        None
    }

    /// Moves past the suffix of the record whose body has just ended.
    pub(super) fn close_record(&mut self) {
        let Some((record, offset)) = self.record.take() else { return };
        let suffix = self.cursor.pass(record.suffix);
        let bytes = record.prefix as u64 + suffix;
        if bytes > 0 {
            self.decide(Piece::Extra { extra: Extra::Framing, offset, bytes });
        }
        if suffix < record.suffix && record.suffix != TO_THE_END {
            let (offset, cause) = (self.position(), cut_in("a record's checksum"));
            self.end_early(Unreadable { offset, bytes: 0, cause });
        }
    }
}
