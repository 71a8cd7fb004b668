//! The one sequential pass over an input. It counts nothing: it cuts the input into pieces that any
//! thread can count.
//!
//! Most pieces are batches of whole fields or records. A message too large for a batch is opened,
//! and its own fields are cut in turn. So memory is flat and every thread has work, however the
//! bytes are nested. Only the splitter knows about streams and the end of the input.

mod cursor;
mod fields;
mod records;

use std::collections::VecDeque;

use self::cursor::Cursor;
pub use self::cursor::{Batch, ByteObserver};
use crate::base::error::Result;
use crate::base::wire::{Header, Tag};
use crate::count::probe::ByteRole;
use crate::count::tally::{DamageCause, Extra, Unreadable};
use crate::input::framing::{Framer, Record, TO_THE_END, TypeHint};
use crate::input::{InputEnd, Source};

/// The most that a batch holds, compressed data aside. It fits a core's cache.
pub const MAX_BATCH_BYTES: usize = 256 << 10;

pub enum Piece<'a> {
    /// Whole fields or records.
    Batch(Batch<'a>),
    /// The next field is too large for a batch, or the input ends inside it. A root message has
    /// tag 0. The caller answers with [`Splitter::enter`], [`Splitter::skip`] or
    /// [`Splitter::take_field`].
    Large(Header),
    /// Bytes that are no field, outside any root message.
    Extra { extra: Extra, offset: u64, bytes: u64 },
    /// The size of an input that is not protobuf, all of which has been passed over.
    Opaque(u64),
    /// The rest of the innermost open message cannot be read.
    Damage(Unreadable),
    /// The innermost open message is whole. Its payload ends at `end`, and a group's end tag of
    /// `end_tag` bytes follows. `is_text` says that it is a guess whose bytes were all plain text.
    Closed { end: u64, end_tag: u64, is_text: bool },
    /// The input ends at `end`, inside all the open messages. `tail` is what was cut in two.
    Truncated { end: u64, tail: Unreadable },
    /// The last piece. `end` is the size of the input after decompression.
    Ended { end: u64, ending: Result<InputEnd> },
}

/// A message that is too large for a batch.
pub struct LargeMessage<R> {
    /// A number that no other message of the input has.
    pub serial: u64,
    /// What the caller needs in order to find the message's path again.
    pub route: R,
    tag: Tag,
    /// Where its payload must end. A group's limit is that of the message around it.
    limit: u64,
}

/// Cuts one input into pieces. `R` is what the caller keeps with each open message.
pub struct Splitter<'a, R> {
    cursor: Cursor<'a>,
    framer: Framer,
    /// Whether the input is not protobuf.
    pub is_opaque: bool,
    /// The open messages, from the root inwards.
    open: Vec<LargeMessage<R>>,
    /// The number of messages that have been opened.
    serials: u64,
    /// The record around the open root message, and its offset.
    record: Option<(Record, u64)>,
    /// The last result of [`Self::named_type`].
    named_type: Option<(u64, TypeHint)>,
    /// Pieces that have been found but not yet returned. `next` returns them before it reads on.
    queue: VecDeque<Queued<'a>>,
    /// Whether the input was cut short or passed over, so that only `queue` and the end remain.
    has_stopped: bool,
}

enum Queued<'a> {
    /// A piece that needs no more reading.
    Piece(Piece<'a>),
    /// The innermost open message ends here. Only a group has an end tag.
    Close { end_tag_bytes: u64 },
    /// The body of a record that is no message ends here.
    CloseRecord,
}

impl<'a, R> Splitter<'a, R> {
    pub fn new(source: Source<'a>, framer: Framer, batch_bytes: usize) -> Self {
        Self {
            cursor: Cursor::new(source, batch_bytes.clamp(1, MAX_BATCH_BYTES)),
            framer,
            is_opaque: false,
            open: Vec::new(),
            serials: 0,
            record: None,
            named_type: None,
            queue: VecDeque::new(),
            has_stopped: false,
        }
    }

    /// The messages that the next piece lies in, from the root inwards.
    pub fn open_messages(&self) -> &[LargeMessage<R>] {
        // `end_early` closes nothing, so `open` is stale once its pieces are out.
        if self.has_stopped && self.queue.is_empty() { &[] } else { &self.open }
    }

    pub fn framer(&self) -> Framer {
        self.framer
    }

    pub fn position(&self) -> u64 {
        self.cursor.position()
    }

    /// The next piece. If `is_wanted` is false, the rest of the innermost open message is given up
    /// as damage that is never shown.
    pub fn next(&mut self, is_wanted: bool, observer: &mut ByteObserver) -> Piece<'a> {
        match self.queue.pop_front() {
            Some(Queued::Piece(piece)) => piece,
            Some(Queued::Close { end_tag_bytes }) => self.close(end_tag_bytes, observer),
            Some(Queued::CloseRecord) => {
                self.close_record(observer);
                self.next(is_wanted, observer)
            }
            None if self.is_opaque && !self.has_stopped => {
                self.has_stopped = true;
                Piece::Opaque(self.cursor.pass(TO_THE_END, observer))
            }
            None if self.has_stopped || (self.open.is_empty() && self.has_no_more_records()) => {
                Piece::Ended { end: self.position(), ending: self.cursor.finish() }
            }
            None => {
                let piece = if self.open.is_empty() {
                    self.next_records(observer)
                } else {
                    self.next_fields(is_wanted, observer)
                };
                piece.unwrap_or_else(|| self.next(is_wanted, observer))
            }
        }
    }

    /// Opens the large field or root message that has `header`. For a guess, the piece that closes
    /// it will say whether it was plain text.
    pub fn enter(&mut self, header: Header, route: R, is_guess: bool, observer: &mut ByteObserver) {
        let role = if self.open.is_empty() { ByteRole::Begin } else { ByteRole::Enter };
        self.cursor.pass_whole(header.bytes as u64, role, observer);
        self.cursor.release_long_peek();
        let limit = match header.payload {
            _ if header.tag.starts_group() => self.limit(),
            TO_THE_END if self.open.is_empty() => TO_THE_END,
            // Even an absurd length must give a limit that is not `TO_THE_END`.
            length => self.position().saturating_add(length).min(TO_THE_END - 1),
        };
        if is_guess {
            self.cursor.watch_for_text(self.open.len());
        }
        self.serials += 1;
        self.open.push(LargeMessage { serial: self.serials, route, tag: header.tag, limit });
    }

    /// Where the innermost open message must end.
    fn limit(&self) -> u64 {
        self.open.last().map_or(TO_THE_END, |message| message.limit)
    }

    /// The open groups that lie within the innermost message that has a length.
    fn innermost_groups(&self) -> impl Iterator<Item = &LargeMessage<R>> {
        self.open.iter().rev().take_while(|open| open.tag.starts_group())
    }

    fn enqueue(&mut self, piece: Piece<'a>) {
        self.queue.push_back(Queued::Piece(piece));
    }

    /// Closes the innermost open message, and moves past `end_tag` bytes, which only a group has.
    fn close(&mut self, end_tag: u64, observer: &mut ByteObserver) -> Piece<'a> {
        self.open.pop();
        let end = self.position();
        let is_text = self.cursor.was_text(self.open.len());
        let role = if self.open.is_empty() { ByteRole::End } else { ByteRole::Leave };
        self.cursor.pass_whole(end_tag, role, observer);
        if self.open.is_empty() {
            self.close_record(observer);
        }
        Piece::Closed { end, end_tag, is_text }
    }

    /// Skips to the end of the innermost open message, or of the input if none is open. Queues all
    /// from `offset` on as damage, or as a truncation if the input ends.
    fn give_up(&mut self, offset: u64, cause: DamageCause, observer: &mut ByteObserver) {
        let limit = self.limit();
        self.cursor.pass(limit - self.position(), observer);
        let rest = Unreadable { offset, bytes: self.position() - offset, cause };
        if self.position() < limit {
            return self.end_early(rest);
        }
        self.enqueue(Piece::Damage(rest));
        // The ends of the open groups cannot be known, so they close with the message around them.
        for _ in 0..=self.innermost_groups().count() {
            self.queue.push_back(Queued::Close { end_tag_bytes: 0 });
        }
    }

    /// Queues the last pieces of an input that has ended inside a message or a record.
    fn end_early(&mut self, tail: Unreadable) {
        self.enqueue(Piece::Truncated { end: self.position(), tail });
        if let Some((record, offset)) = self.record.take() {
            let bytes = record.prefix as u64;
            self.enqueue(Piece::Extra { extra: Extra::Framing, offset, bytes });
        }
        self.has_stopped = true;
    }
}
