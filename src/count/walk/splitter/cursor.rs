//! The splitter's position in its input, and the ways to move it.

use crate::base::error::Result;
use crate::base::text::PlainSoFar;
use crate::count::probe::ByteRole;
use crate::input::framing::Framer;
use crate::input::{Chunk, InputEnd, Source};

/// Whole fields of the innermost open message, or whole records, in memory.
pub struct Batch<'a> {
    pub bytes: Chunk<'a>,
    pub offset: u64,
    /// The framing, if the batch is of records.
    pub records: Option<Framer>,
    /// The number of records in earlier batches.
    pub first_record: u64,
    /// Whether the batch is made of many small fields or records, rather than a few large ones.
    pub is_dense: bool,
}

/// A run of whole fields or records.
#[derive(Clone, Copy, Default)]
pub struct Extent {
    pub bytes: usize,
    pub count: usize,
}

/// Takes the bytes that the splitter moves past without putting them in a batch.
pub struct ByteObserver<'t>(pub Option<Callback<'t>>);
type Callback<'t> = &'t mut dyn FnMut(ByteRole, &[u8]);

impl ByteObserver<'_> {
    pub(super) fn show(&mut self, role: ByteRole, bytes: &[u8]) {
        if let Some(take) = &mut self.0 {
            take(role, bytes);
        }
    }
}

pub struct Cursor<'a> {
    source: Source<'a>,
    pub batch_bytes: usize,
    /// The number of records in the batches so far.
    records: u64,
    /// Whether the last batch was made of many small fields or records.
    pub was_dense: bool,
    /// A guess that is too large for a batch is checked for being text as its bytes go by. These
    /// are the open guesses that are text so far, each with its level: the number of messages
    /// around it.
    plain_guesses: Vec<(usize, PlainSoFar)>,
}

impl<'a> Cursor<'a> {
    pub fn new(source: Source<'a>, batch_bytes: usize) -> Self {
        Self { source, batch_bytes, records: 0, was_dense: false, plain_guesses: Vec::new() }
    }

    pub fn position(&self) -> u64 {
        self.source.position()
    }

    /// The next `wanted` bytes, or all that are left.
    pub fn peek(&mut self, wanted: u64) -> &[u8] {
        self.source.peek(usize::try_from(wanted).unwrap_or(usize::MAX))
    }

    /// Peeks at one batch's worth of bytes, and doubles the amount until the bytes are `enough`,
    /// their length reaches `most`, or the input ends.
    pub fn peek_until(&mut self, most: u64, enough: impl Fn(&[u8]) -> bool) -> &[u8] {
        let most = usize::try_from(most).unwrap_or(usize::MAX);
        self.source.peek_until(self.batch_bytes, most, enough)
    }

    /// Up to a batch of the already buffered bytes from `offset` on, for a claim. Returns `None` if
    /// they are too few to be worth a claim.
    pub fn window_at(&self, offset: u64) -> Option<Chunk<'a>> {
        let bytes = self.source.buffered_from(offset.checked_sub(self.position())?);
        if bytes.len() <= self.batch_bytes / 8 {
            return None;
        }
        Some(bytes.first(self.batch_bytes))
    }

    /// Frees the memory of a long peek, if the input is a file that can be read again.
    pub fn release_long_peek(&mut self) {
        self.source.unmap_long_window();
    }

    pub fn finish(&mut self) -> Result<InputEnd> {
        self.source.stored().finish()
    }

    /// Notes from here on whether the bytes of the message at `level` are plain text.
    pub fn watch_for_text(&mut self, level: usize) {
        self.plain_guesses.push((level, PlainSoFar::default()));
    }

    /// Ends the watch on the message at `level`, and says whether it was all plain text.
    pub fn was_text(&mut self, level: usize) -> bool {
        let watched = self.plain_guesses.pop_if(|(watched, _)| *watched == level);
        watched.is_some_and(|(_, so_far)| so_far.is_plain())
    }

    /// Takes `count` bytes, which must be buffered already, and feeds them to the checks for text.
    fn take(&mut self, count: usize) -> Chunk<'a> {
        let chunk = self.source.take_chunk(count);
        self.plain_guesses.retain_mut(|(_, so_far)| {
            so_far.feed(&chunk);
            !so_far.is_refuted()
        });
        chunk
    }

    /// Takes the next `left` bytes, but at most a batch. Returns none at the end of the input.
    fn take_some(&mut self, left: u64) -> Chunk<'a> {
        let length = self.peek(left.min(self.batch_bytes as u64)).len();
        self.take(length)
    }

    /// Like `pass`, for a header, prefix or suffix. `observer` gets it in one call, even if empty.
    pub fn pass_whole(&mut self, count: u64, role: ByteRole, observer: &mut ByteObserver) -> u64 {
        observer.show(role, self.peek(count));
        self.pass(count, &mut ByteObserver(None))
    }

    /// Moves past `count` bytes, or all that are left, and says how many that was. They are skipped
    /// unread, unless `observer` or the check for text needs them.
    pub fn pass(&mut self, count: u64, observer: &mut ByteObserver) -> u64 {
        let mut passed = 0;
        while passed < count && (observer.0.is_some() || !self.plain_guesses.is_empty()) {
            let chunk = self.take_some(count - passed);
            if chunk.is_empty() {
                break;
            }
            observer.show(ByteRole::Streamed, &chunk);
            passed += chunk.len() as u64;
        }
        passed + self.source.skip(count - passed)
    }

    /// The whole fields or records that `scan` finds in the next bytes: at most a batch, and none
    /// past the offset `limit`. More input is read only if the buffered bytes hold no whole one.
    pub fn scan(&mut self, limit: u64, scan: impl Fn(&[u8]) -> Extent) -> Extent {
        let wanted = (limit - self.position()).min(self.batch_bytes as u64) as usize;
        let buffered = self.source.buffered();
        if buffered.len() < wanted {
            let found = scan(buffered);
            if found.bytes > 0 {
                return found;
            }
        }
        scan(self.source.peek(wanted))
    }

    /// Takes a buffered `extent` as a batch. `records` is its framing, or `None` for fields.
    pub fn take_batch(&mut self, extent: Extent, records: Option<Framer>) -> Batch<'a> {
        const MAX_DENSE_MEAN_BYTES: usize = 1024;
        let offset = self.position();
        let is_dense = extent.bytes <= MAX_DENSE_MEAN_BYTES * extent.count;
        self.was_dense = is_dense;
        let first_record = self.records;
        if records.is_some() {
            self.records += extent.count as u64;
        }
        Batch { bytes: self.take(extent.bytes), offset, records, first_record, is_dense }
    }
}
