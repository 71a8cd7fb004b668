//! A window that moves through the bytes of one input: a slice, a file or a stream. The bytes in
//! the window are "at hand": they are in memory, and need no further read.

use std::io::{self, BufRead, Read};
use std::ops::{Deref, Range};
use std::sync::Arc;

use super::stored::{Backing, Stored};
use crate::base::memory::require_room_for_block;

/// A large file is mapped or read in windows of this size. Each is freed when the last thread is
/// done with it, so memory does not grow with the file.
const WINDOW_BYTES: usize = 4 << 20;
/// The least that a stream's buffer is filled to.
const BUFFERED_BYTES: usize = 256 << 10;
/// Decoders are always fed and read in steps of this size. A decoder that meets corruption drops
/// the output of that step, so fixed steps make a file and a pipe end at the same byte.
const STEP_BYTES: usize = 64 << 10;

/// Bytes that a thread can keep while the window moves on.
#[derive(Clone)]
pub struct Chunk<'a> {
    block: Arc<Backing<'a>>,
    range: Range<usize>,
}

impl<'a> Chunk<'a> {
    fn new(block: Backing<'a>, length: usize) -> Self {
        Self { block: Arc::new(block), range: 0..length }
    }

    /// Its first `length` bytes.
    pub fn first(mut self, length: usize) -> Self {
        self.range.end = self.range.end.min(self.range.start + length);
        self
    }

    fn empty() -> Self {
        Self::new(Backing::Borrowed(&[]), 0)
    }
}

impl Deref for Chunk<'_> {
    type Target = [u8];

    fn deref(&self) -> &[u8] {
        let bytes: &[u8] = match &*self.block {
            Backing::Borrowed(bytes) => bytes,
            Backing::Mapped(mapping) => mapping,
            Backing::Buffer(buffer) => buffer,
        };
        &bytes[self.range.clone()]
    }
}

/// Where the bytes after the window come from.
enum Supply<'a> {
    Exhausted,
    File {
        length: u64,
    },
    /// `layer` names the decoder, if `reader` is one.
    Stream {
        reader: Box<dyn Read + Send + 'a>,
        layer: Option<String>,
    },
}

/// The bytes of an input, from some position on.
///
/// A failure to read or decode looks like the end of the bytes here. [`Stored`] keeps its cause.
pub struct Source<'a> {
    window: Chunk<'a>,
    position: u64,
    supply: Supply<'a>,
    /// Buffers to use again once no thread holds them.
    retired: Vec<Arc<Backing<'a>>>,
    stored: Arc<Stored<'a>>,
}

impl<'a> Source<'a> {
    fn new(window: Chunk<'a>, supply: Supply<'a>, stored: Arc<Stored<'a>>) -> Self {
        Self { window, position: 0, supply, retired: Vec::new(), stored }
    }

    pub(super) fn in_memory(bytes: &'a [u8], stored: Arc<Stored<'a>>) -> Self {
        stored.note_reached(bytes.len() as u64);
        Self::new(Chunk::new(Backing::Borrowed(bytes), bytes.len()), Supply::Exhausted, stored)
    }

    pub(super) fn of_file(length: u64, stored: Arc<Stored<'a>>) -> Self {
        Self::new(Chunk::empty(), Supply::File { length }, stored)
    }

    pub fn streaming(
        reader: Box<dyn Read + Send + 'a>,
        layer: Option<String>,
        stored: Arc<Stored<'a>>,
    ) -> Self {
        Self::new(Chunk::empty(), Supply::Stream { reader, layer }, stored)
    }

    /// Wraps this source in a `decoder`. `layer` is its name in reports of damage, such as `gzip`.
    pub fn decoded(
        self,
        layer: String,
        decoder: impl FnOnce(Self) -> io::Result<Box<dyn Read + Send + 'a>>,
    ) -> Self {
        let stored = self.stored.clone();
        match decoder(self) {
            Ok(reader) => Self::streaming(reader, Some(layer), stored),
            Err(cause) => {
                stored.note_failure(None, cause);
                Self::new(Chunk::empty(), Supply::Exhausted, stored)
            }
        }
    }

    pub fn stored(&self) -> &Arc<Stored<'a>> {
        &self.stored
    }

    /// The offset of the next byte.
    pub fn position(&self) -> u64 {
        self.position
    }

    pub fn buffered(&self) -> &[u8] {
        &self.window
    }

    /// Whether what is at hand is known to be all that is left.
    pub fn is_exhausted(&self) -> bool {
        matches!(self.supply, Supply::Exhausted)
    }

    /// The next `wanted` bytes, or all that are left. Memory grows with the bytes that arrive,
    /// never with `wanted` alone.
    pub fn peek(&mut self, wanted: usize) -> &[u8] {
        if self.window.len() < wanted {
            match self.supply {
                Supply::Exhausted => {}
                Supply::File { length } => self.move_window(wanted, length),
                Supply::Stream { .. } => self.read_more(wanted),
            }
        }
        &self.window[..wanted.min(self.window.len())]
    }

    /// Peeks at `first` bytes, and doubles that number until the bytes are `enough`, are all that
    /// are left, or number `most`.
    pub fn peek_until(
        &mut self,
        first: usize,
        most: usize,
        enough: impl Fn(&[u8]) -> bool,
    ) -> &[u8] {
        let mut wanted = first.min(most);
        while wanted < most {
            let bytes = self.peek(wanted);
            if bytes.len() < wanted || enough(bytes) {
                break;
            }
            wanted = wanted.saturating_mul(2).min(most);
        }
        self.peek(wanted)
    }

    /// The number of bytes that are left, if [`Self::bytes_ahead`] can reach all of them.
    pub fn seekable_length(&self) -> Option<u64> {
        match self.supply {
            Supply::Exhausted => Some(self.window.len() as u64),
            Supply::File { length } => Some(length - self.position),
            Supply::Stream { .. } => None,
        }
    }

    /// The bytes that begin `ahead` bytes after the position: a window's worth of a large file, and
    /// otherwise those at hand. The window stays where it is.
    pub fn bytes_ahead(&self, ahead: u64) -> Chunk<'a> {
        if let Supply::File { length } = self.supply {
            let start = self.position.saturating_add(ahead).min(length);
            let length = (length - start).min(WINDOW_BYTES as u64) as usize;
            let bytes = self.stored.range(start, length, Vec::new());
            return bytes.map_or(Chunk::empty(), |bytes| Chunk::new(bytes, length));
        }
        self.buffered_from(ahead)
    }

    /// What is at hand from `ahead` bytes on.
    pub fn buffered_from(&self, ahead: u64) -> Chunk<'a> {
        let skipped = ahead.min(self.window.len() as u64) as usize;
        let range = self.window.range.start + skipped..self.window.range.end;
        Chunk { block: self.window.block.clone(), range }
    }

    /// Moves past `count` bytes that are at hand, and returns them.
    pub fn take_chunk(&mut self, count: usize) -> Chunk<'a> {
        let start = self.window.range.start;
        self.consume(count);
        Chunk { block: self.window.block.clone(), range: start..start + count }
    }

    /// Moves past `count` bytes, or all that are left, and says how many that was.
    pub fn skip(&mut self, count: u64) -> u64 {
        let start = self.position;
        let goal = start.saturating_add(count);
        if let Supply::File { length } = self.supply
            && count > self.window.len() as u64
        {
            self.window = Chunk::empty();
            self.position = goal.min(length);
        }
        while self.position < goal && !self.peek(1).is_empty() {
            self.consume((goal - self.position).min(self.window.len() as u64) as usize);
        }
        self.position - start
    }

    /// Drops a file's window if a long peek has enlarged it. Its pages would otherwise stay
    /// resident until the position had passed all of it.
    pub fn unmap_long_window(&mut self) {
        if matches!(self.supply, Supply::File { .. }) && self.window.len() > WINDOW_BYTES {
            self.window = Chunk::empty();
        }
    }

    /// Makes the window of a large file begin at the position, and hold `wanted` bytes if it can.
    fn move_window(&mut self, wanted: usize, file_length: u64) {
        let left = usize::try_from(file_length - self.position).unwrap_or(usize::MAX);
        if left <= self.window.len() {
            return;
        }
        let length = wanted.max(WINDOW_BYTES).min(left);
        let buffer = self.spare_buffer();
        match self.stored.range(self.position, length, buffer) {
            Ok(bytes) => {
                self.stored.note_reached(self.position + length as u64);
                self.replace_window(Chunk::new(bytes, length));
            }
            Err(cause) => {
                self.stored.note_failure(None, cause);
                self.supply = Supply::Exhausted;
            }
        }
    }

    /// Makes the window of a stream hold `wanted` bytes if it can. Other threads may hold the old
    /// buffer, so what is at hand is copied to another.
    fn read_more(&mut self, wanted: usize) {
        let mut buffer = self.spare_buffer();
        let Supply::Stream { reader, layer } = &mut self.supply else { return };
        let mut filled = self.window.len();
        buffer.resize(buffer.len().max(filled), 0);
        buffer[..filled].copy_from_slice(&self.window);
        let mut has_ended = false;
        while !has_ended && filled < wanted.max(BUFFERED_BYTES) {
            match read_step(reader, &mut buffer, filled) {
                Ok(0) => has_ended = true,
                Ok(count) => filled += count,
                Err(cause) if cause.kind() == io::ErrorKind::Interrupted => {}
                Err(cause) => {
                    self.stored.note_failure(layer.as_deref(), cause);
                    has_ended = true;
                }
            }
        }
        if has_ended {
            self.supply = Supply::Exhausted;
        }
        self.replace_window(Chunk::new(Backing::Buffer(buffer), filled));
    }

    /// Keeps the old buffer for use again, unless a long peek has made it larger than usual.
    fn replace_window(&mut self, window: Chunk<'a>) {
        let usual_bytes = match self.supply {
            Supply::File { .. } => WINDOW_BYTES,
            Supply::Stream { .. } | Supply::Exhausted => 4 * BUFFERED_BYTES,
        };
        let old = std::mem::replace(&mut self.window, window);
        if matches!(&*old.block, Backing::Buffer(buffer) if buffer.len() <= usual_bytes) {
            self.retired.push(old.block);
        }
    }

    fn spare_buffer(&mut self) -> Vec<u8> {
        let free = self.retired.iter().position(|block| Arc::strong_count(block) == 1);
        match free.and_then(|index| Arc::into_inner(self.retired.swap_remove(index))) {
            Some(Backing::Buffer(buffer)) => buffer,
            _ => Vec::new(),
        }
    }
}

/// Reads up to `STEP_BYTES` into `buffer`, from index `filled` on.
fn read_step(reader: &mut impl Read, buffer: &mut Vec<u8>, filled: usize) -> io::Result<usize> {
    let end = filled + STEP_BYTES;
    if buffer.capacity() < end {
        // A vector doubles when it grows.
        require_room_for_block(2 * filled)?;
    }
    if buffer.len() < end {
        buffer.resize(end, 0);
    }
    reader.read(&mut buffer[filled..end])
}

impl BufRead for Source<'_> {
    fn fill_buf(&mut self) -> io::Result<&[u8]> {
        // This is the rest of the current step, however much more is at hand.
        Ok(self.peek(STEP_BYTES - (self.position % STEP_BYTES as u64) as usize))
    }

    fn consume(&mut self, count: usize) {
        assert!(count <= self.window.len(), "only bytes at hand can be consumed");
        self.window.range.start += count;
        self.position += count as u64;
    }
}

impl Read for Source<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let count = self.fill_buf()?.read(buffer)?;
        self.consume(count);
        Ok(count)
    }
}
