//! The splitter inside an open message. It must find the same fields and the same damage as the
//! walker does in a batch; the property tests hold it to that with batches of a few bytes.

use std::ops::Range;

use super::cursor::Extent;
use super::{Batch, ByteObserver, Piece, Queued, Splitter};
use crate::base::prefetch;
use crate::base::wire::{self, Fault, Header, OpenGroups};
use crate::count::probe::ByteRole;
use crate::count::tally::{DamageCause, Unreadable};
use crate::input::Chunk;
use crate::input::framing::TO_THE_END;

/// Finding the end of a group means reading all of it, and that is repeated for each group around
/// it that is too large for a batch. So within this many nested open groups, a further group is
/// opened without checking whether it would fit in a batch.
const MAX_TRIED_GROUPS: usize = 8;

/// The leading fields of `window` that share a one-byte tag and have a length prefix of one or two
/// bytes. Finding each field must wait for the length of the one before, so these commonest headers
/// get the shortest code. `docs/performance.md` gives the gain.
#[inline(always)]
fn run_of_short_fields(window: &[u8]) -> Extent {
    /// The size of the largest field with a one-byte length prefix: tag, prefix and payload.
    const MAX_SHORT_BYTES: usize = 2 + 0x7f;
    let tag = window.first().copied().unwrap_or(0);
    let is_one_byte_tag = (0x08..0x80).contains(&tag);
    if !is_one_byte_tag || u32::from(tag & 7) != wire::LENGTH {
        return Extent::default();
    }
    let mut rest = window;
    let mut count = 0;
    while let Some(&[next_tag, low, high, ..]) = rest.first_chunk::<MAX_SHORT_BYTES>()
        && next_tag == tag
    {
        if low < 0x80 {
            rest = &rest[2 + usize::from(low)..];
        } else if high < 0x80
            && let Some(next) = rest.get(3 + usize::from(low & 0x7f) + (usize::from(high) << 7)..)
        {
            // A field of a few hundred bytes, such as a span, needs more than two cache lines.
            prefetch::span(rest, rest.len() - next.len());
            rest = next;
        } else {
            break;
        }
        count += 1;
        prefetch::lines::<2>(rest);
    }
    Extent { bytes: window.len() - rest.len(), count }
}

/// The whole fields that `window` begins with. Unless `with_groups`, they end before any group.
fn whole_fields(window: &[u8], with_groups: bool) -> Extent {
    let mut at = 0;
    let mut count = 0;
    loop {
        let run = run_of_short_fields(&window[at..]);
        at += run.bytes;
        count += run.count;
        let rest = &window[at..];
        if !with_groups && wire::header(rest).is_ok_and(|header| header.tag.starts_group()) {
            break;
        }
        let Ok(field) = wire::field(rest) else { break };
        at += field.bytes;
        count += 1;
    }
    Extent { bytes: at, count }
}

impl<'a, R> Splitter<'a, R> {
    /// The next piece. It is `None` if pieces have been queued instead.
    pub(super) fn next_fields(
        &mut self,
        is_wanted: bool,
        observer: &mut ByteObserver,
    ) -> Option<Piece<'a>> {
        let limit = self.limit();
        let tag = self.open.last()?.tag;
        let offset = self.position();
        let cause = if offset == limit && !tag.starts_group() {
            return Some(self.close(0, observer));
        } else if offset == limit {
            DamageCause::OpenGroup(tag)
        } else if !is_wanted {
            // Nothing in a refuted guess counts, so this cause is never shown.
            DamageCause::TruncatedElsewhere
        } else if let Some(batch) = self.batch_of_fields() {
            return Some(Piece::Batch(batch));
        } else {
            match self.header() {
                // A root message without a length ends where the input does.
                Err(DamageCause::TruncatedBetweenFields)
                    if limit == TO_THE_END && self.open.len() == 1 =>
                {
                    return Some(self.close(0, observer));
                }
                Ok(header) if header.tag.ends_group(tag) => {
                    self.queue.push_back(Queued::Close { end_tag_bytes: header.bytes as u64 });
                    return None;
                }
                Ok(header) if header.tag.wire_type() == wire::END_GROUP => {
                    DamageCause::Wire(Fault::StrayEndGroup(header.tag.number()))
                }
                Ok(header) => return Some(Piece::Large(header)),
                Err(cause) => cause,
            }
        };
        self.give_up(offset, cause, observer);
        None
    }

    /// For a claim: up to a batch of bytes from `offset` on, if they lie in the open message and
    /// are likely to hold many small fields.
    pub fn dense_window_at(&self, offset: u64) -> Option<Chunk<'a>> {
        let message = self.open_messages().last()?;
        let window = self.cursor.window_at(offset)?;
        let is_within = offset + window.len() as u64 <= message.limit;
        if self.cursor.was_dense && is_within && self.queue.is_empty() {
            Some(window)
        } else {
            None
        }
    }

    /// Takes as a batch the `count` whole fields that a claim has found in this `range` of the
    /// input. It takes nothing unless the splitter stands at their start.
    pub fn take_found(&mut self, range: Range<u64>, count: usize) -> Option<Batch<'a>> {
        let extent = Extent { bytes: (range.end - range.start) as usize, count };
        let is_next = range.start == self.position()
            && self.dense_window_at(range.start).is_some_and(|window| extent.bytes <= window.len());
        if !is_next || count == 0 {
            return None;
        }
        Some(self.cursor.take_batch(extent, None))
    }

    fn batch_of_fields(&mut self) -> Option<Batch<'a>> {
        // `batch_bytes / 4` is the smaller only for batches of a few bytes, as the tests use.
        let max_groups = MAX_TRIED_GROUPS.min(self.cursor.batch_bytes / 4);
        let with_groups = self.innermost_groups().take(max_groups).count() < max_groups;
        let extent = self.cursor.scan(self.limit(), |window| whole_fields(window, with_groups));
        if extent.bytes == 0 {
            return None;
        }
        Some(self.cursor.take_batch(extent, None))
    }

    /// Reads the next header without moving past it. Its field must fit in the open message.
    fn header(&mut self) -> Result<Header, DamageCause> {
        let limit = self.limit();
        let room = limit - self.position();
        let wanted = room.min(wire::MAX_HEADER_BYTES as u64);
        let window = self.cursor.peek(wanted);
        match wire::header(window) {
            Err(Fault::Short) if window.is_empty() && wanted > 0 => {
                Err(DamageCause::TruncatedBetweenFields)
            }
            Err(Fault::Short) if (window.len() as u64) < wanted => {
                Err(DamageCause::TruncatedElsewhere)
            }
            Err(fault) => Err(DamageCause::Wire(fault)),
            Ok(header) => {
                let left = room - header.bytes as u64;
                if header.payload > left && limit != TO_THE_END {
                    return Err(DamageCause::Overrun {
                        tag: header.tag,
                        declared: header.payload,
                        left,
                    });
                }
                Ok(header)
            }
        }
    }

    /// Peeks at the large field that has `header`, from its tag on, with up to `most` bytes of its
    /// payload. For a group, the result may run on past the end tag.
    pub fn peek_field(&mut self, header: Header, most: u64) -> &[u8] {
        if header.tag.starts_group() {
            let has_ended = |bytes: &[u8]| !matches!(wire::field(bytes), Err(Fault::Short));
            return self.cursor.peek_until(most.min(self.limit() - self.position()), has_ended);
        }
        let wanted = header.payload.min(most).saturating_add(header.bytes as u64);
        self.cursor.peek_until(wanted, |_| false)
    }

    /// Takes the large field that has `header` as a batch of its own, if all of it arrives.
    pub fn take_field(&mut self, header: Header) -> Option<Batch<'a>> {
        let bytes = header.payload.saturating_add(header.bytes as u64);
        let extent = Extent { bytes: self.cursor.peek(bytes).len(), count: 1 };
        if (extent.bytes as u64) < bytes {
            return None;
        }
        Some(self.cursor.take_batch(extent, None))
    }

    /// Moves past the large field that has `header`. Returns the sizes of its header (with a
    /// group's end tag) and payload. If it is damaged or truncated, queues pieces for that and
    /// returns `None`.
    pub fn skip(&mut self, header: Header, observer: &mut ByteObserver) -> Option<(u64, u64)> {
        let offset = self.position();
        let tag = header.tag;
        let declared = header.payload;
        let header_bytes =
            self.cursor.pass_whole(header.bytes as u64, ByteRole::Streamed, observer);
        if tag.starts_group() {
            let end_tag = match self.pass_group(header, observer) {
                Ok(bytes) => bytes,
                Err(cause) => {
                    self.give_up(offset, cause, observer);
                    return None;
                }
            };
            let headers = header_bytes + end_tag;
            return Some((headers, self.position() - offset - headers));
        }
        let arrived = self.cursor.pass(declared, observer);
        if arrived < declared {
            let cause = DamageCause::TruncatedField { tag, declared, arrived };
            self.end_early(Unreadable { offset, bytes: header_bytes + arrived, cause });
            return None;
        }
        Some((header_bytes, declared))
    }

    /// Moves past the rest of a group that is not entered, and returns the length of its end tag.
    fn pass_group(
        &mut self,
        start: Header,
        observer: &mut ByteObserver,
    ) -> Result<u64, DamageCause> {
        let mut open = OpenGroups::new(start.tag);
        loop {
            // The group is one field, so a truncation or an overrun within it is a fault of that
            // field.
            let header = self.header().map_err(|cause| match cause {
                DamageCause::TruncatedBetweenFields => DamageCause::TruncatedElsewhere,
                DamageCause::Overrun { .. } => DamageCause::Wire(Fault::Short),
                other => other,
            })?;
            let is_closed = open.closed_by(header.tag).map_err(DamageCause::Wire)?;
            let bytes = header.payload.saturating_add(header.bytes as u64);
            if self.cursor.pass(bytes, observer) < bytes {
                return Err(DamageCause::TruncatedElsewhere);
            } else if is_closed {
                return Ok(bytes);
            }
        }
    }
}
