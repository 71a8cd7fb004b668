//! The splitter between root messages: the records of a framing.

use super::cursor::Extent;
use super::{ByteObserver, Piece, Queued, Splitter};
use crate::base::compression::MAX_INFLATED_BYTES;
use crate::base::prefetch;
use crate::base::wire::{Header, Tag};
use crate::count::probe::ByteRole;
use crate::count::tally::{DamageCause, Extra, Unreadable};
use crate::input::Framing;
use crate::input::framing::{
    Body, Framer, MAX_LINE_BYTES, MAX_PREFIX_BYTES, PrefixFault, Record, TO_THE_END, TypeHint,
};

fn truncated_in(what: &str) -> DamageCause {
    DamageCause::Other(format!("the input ends inside {what}; it was probably cut short"))
}

impl<'a, R> Splitter<'a, R> {
    pub(super) fn has_no_more_records(&mut self) -> bool {
        // An empty input still holds one empty message, so it has not ended until that is opened.
        let has_begun = self.serials > 0 || self.position() > 0;
        has_begun && self.cursor.peek(1).is_empty()
    }

    /// The next piece. It is `None` if pieces have been queued instead.
    pub(super) fn next_records(&mut self, observer: &mut ByteObserver) -> Option<Piece<'a>> {
        if self.cursor.peek(1).is_empty() {
            // An empty input is one empty message, however it was meant to be framed.
            self.framer = Framer::new(Framing::None, &[]);
        }
        let framer = self.framer;
        let offset = self.position();
        let mut extent = self.cursor.scan(TO_THE_END, |window| {
            let mut extent = Extent::default();
            for (at, record) in framer.whole_records(window, false) {
                extent = Extent { bytes: at + record.bytes() as usize, count: extent.count + 1 };
                prefetch::lines::<2>(&window[at..]);
            }
            extent
        });
        if extent.bytes == 0 {
            // The next record does not fit in a batch, or is damaged. A line, a Kafka tombstone or
            // a compressed record becomes a batch of its own. Any other record is streamed.
            match framer.record(self.cursor.peek(MAX_PREFIX_BYTES as u64)) {
                Ok(Record { body: Body::Line, .. }) => extent = self.long_line(observer),
                Ok(record)
                    if record.is_tombstone(framer.framing())
                        || self.is_whole_and_compressed(record) =>
                {
                    extent = Extent { bytes: record.bytes() as usize, count: 1 };
                }
                Ok(record) => return self.large_record(record, observer),
                Err(PrefixFault::Short) => {
                    self.give_up(offset, truncated_in("a record's prefix"), observer)
                }
                Err(PrefixFault::Invalid(fault)) => {
                    let cause =
                        format!("{fault}; the data is corrupt here, or the framing is wrong");
                    self.give_up(offset, DamageCause::Other(cause), observer);
                }
            }
        }
        if extent.bytes == 0 {
            return None;
        }
        Some(Piece::Batch(self.cursor.take_batch(extent, Some(framer))))
    }

    /// The next line, which is too long for a batch or has no line break. If it is longer than
    /// `MAX_LINE_BYTES`, the rest of the input is damage and the result is empty.
    fn long_line(&mut self, observer: &mut ByteObserver) -> Extent {
        let framer = self.framer;
        let offset = self.position();
        let bytes = self.cursor.peek_until(MAX_LINE_BYTES, |bytes| {
            framer.whole_records(bytes, false).next().is_some()
        });
        let is_within_limit = (bytes.len() as u64) < MAX_LINE_BYTES;
        let Some((_, line)) = framer.whole_records(bytes, is_within_limit).next() else {
            let cause = format!(
                "a line is longer than {} MiB; save it as a file of its own",
                MAX_LINE_BYTES >> 20
            );
            self.give_up(offset, DamageCause::Other(cause), observer);
            return Extent::default();
        };
        Extent { bytes: line.bytes() as usize, count: 1 }
    }

    /// The hash and the type hint of the header of the record that the next piece begins with or
    /// lies in. A header can be read only between records, so a caller that wants this must ask
    /// before every piece.
    pub fn named_type(&mut self) -> Option<&(u64, TypeHint)> {
        let is_between_records = self.open.is_empty() && self.queue.is_empty() && !self.has_stopped;
        if is_between_records {
            let prefix = self.cursor.peek(MAX_PREFIX_BYTES as u64);
            self.named_type = match self.framer.record(prefix) {
                Ok(record) => record.type_hash.zip(self.framer.type_hint(&record, prefix)),
                Err(_) => None,
            };
        }
        self.named_type.as_ref()
    }

    /// Whether the `record` is compressed, small enough to inflate, and has all arrived.
    fn is_whole_and_compressed(&mut self, record: Record) -> bool {
        record.body == Body::CompressedMessage
            && record.length <= MAX_INFLATED_BYTES as u64
            && self.cursor.peek(record.bytes()).len() as u64 == record.bytes()
    }

    /// Moves past a record's prefix, and returns its message as `Piece::Large`. If the body is
    /// compressed or is no message, it skips the body, queues pieces for it and returns `None`.
    fn large_record(&mut self, record: Record, observer: &mut ByteObserver) -> Option<Piece<'a>> {
        let offset = self.position();
        let start =
            offset + self.cursor.pass_whole(record.prefix as u64, ByteRole::Prefix, observer);
        self.record = Some((record, offset));
        if record.body == Body::Message {
            let root = Header { tag: Tag(0), bytes: 0, prefix: 0, payload: record.length };
            return Some(Piece::Large(root));
        }
        let bytes = self.cursor.pass(record.length, observer);
        if bytes < record.length {
            self.end_early(Unreadable { offset: start, bytes, cause: truncated_in("a record") });
        } else if record.body == Body::Framing {
            self.record = None;
            self.enqueue(Piece::Extra { extra: Extra::Framing, offset, bytes: record.bytes() });
        } else {
            self.enqueue(Piece::Extra { extra: Extra::Compressed, offset, bytes });
            self.queue.push_back(Queued::CloseRecord);
        }
        None
    }

    /// Moves past the suffix of the record whose body has just ended.
    pub(super) fn close_record(&mut self, observer: &mut ByteObserver) {
        let Some((record, offset)) = self.record.take() else { return };
        let wanted = self.framer.suffix(&record, self.cursor.peek(MAX_PREFIX_BYTES as u64));
        let suffix = self.cursor.pass_whole(wanted, ByteRole::Suffix, observer);
        let bytes = record.prefix as u64 + suffix;
        if bytes > 0 {
            self.enqueue(Piece::Extra { extra: Extra::Framing, offset, bytes });
        }
        if suffix < wanted {
            let offset = self.position();
            let cause = truncated_in("a record's checksum");
            self.end_early(Unreadable { offset, bytes: 0, cause });
        }
    }
}
