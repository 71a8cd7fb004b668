//! The fast path counts fields whose paths are known and need nothing but counting. It reads no
//! descriptor, builds no string and leaves every doubt to the slow path.
//!
//! Where the next field begins must not wait for a load or a table, so each length of tag and each
//! common payload has a branch of its own, which the processor predicts. The loop keeps its own
//! stack of messages, which the slow path shares, so that all its state stays in registers.
//!
//! A size is counted by adding one to a cell. A busy path has a run of cells in the tally, one for
//! each small size of payload. A message has a second run, for the sum of its children's headers.

mod mask;
mod matches;
mod shape_table;
mod shapes;
mod tag_cache;

use std::hint::cold_path;
use std::ops::Range;

pub use self::matches::Matches;
use self::shapes::{FieldsToCount, ShapeRun, Shapes};
use self::tag_cache::{CacheEntry, TagCache};
use super::bytes::Bytes;
use super::fold::MAX_JOURNAL_BYTES;
use super::keys::Keys;
use super::vectors::Vectors;
use crate::base::wire;
use crate::count::plan::Paths;
use crate::count::probe::{Occurrence, Watcher};
use crate::count::tally::{CellRun, NodeId};
use crate::input::framing::Framer;

/// Enough for a three-byte tag and a ten-byte varint, so a field needs only one bounds check.
const LOOKAHEAD: usize = 16;
const CONTINUATION_BITS: u64 = 0x8080_8080_8080_8080;

/// Where the walk is in one message.
#[derive(Clone, Copy, Default)]
pub struct Position {
    pub at: usize,
    pub end: usize,
    /// With the bytes of a tag added, this is the key of a field in the cache.
    base_key: u64,
    /// The sum of the headers of its fields so far.
    pub child_headers: u64,
}

impl Position {
    #[inline(always)]
    pub fn new(message: NodeId, range: Range<usize>) -> Self {
        Self {
            at: range.start,
            end: range.end,
            base_key: tag_cache::base_key(message),
            child_headers: 0,
        }
    }
}

/// A message that has been entered.
#[derive(Clone, Copy)]
pub struct Level {
    /// Where the walk resumes in the parent message.
    pub outer: Position,
    pub node: NodeId,
    /// The run of cells that counts the sum of its children's headers: its start and its length.
    first_header_cell: u32,
    header_cells: u16,
    /// The message's sizes. The fast path sets them only if there is a watcher.
    pub occurrence: Occurrence,
}

impl Level {
    /// The fast path can leave the message if the headers of its children fall within `cells`.
    pub fn new(outer: Position, cells: CellRun, occurrence: Occurrence) -> Self {
        let node = occurrence.node;
        let first_header_cell = cells.first;
        let header_cells = cells.length;
        Self { outer, node, first_header_cell, header_cells, occurrence }
    }
}

pub struct FastPath {
    cache: TagCache,
    shapes: Shapes,
    /// The entered messages are the first `depth` of these.
    levels: Vec<Level>,
    depth: usize,
}

impl FastPath {
    pub fn new(vectors: Vectors) -> Self {
        Self { cache: TagCache::new(), shapes: Shapes::new(vectors), levels: Vec::new(), depth: 0 }
    }

    pub fn vectors(&self) -> Vectors {
        self.shapes.vectors
    }

    pub fn innermost(&self) -> Option<&Level> {
        self.levels[..self.depth].last()
    }

    pub fn push(&mut self, level: Level) {
        match self.levels.get_mut(self.depth) {
            Some(unused) => *unused = level,
            None => self.levels.push(level),
        }
        self.depth += 1;
    }

    pub fn pop(&mut self) -> Option<Level> {
        self.depth = self.depth.checked_sub(1)?;
        Some(self.levels[self.depth])
    }

    /// Lets the fast path count this node from now on, if it needs no more than counting.
    #[inline]
    pub fn offer_to_cache(&mut self, paths: &mut Paths, node: NodeId) {
        self.cache.offer(paths, node);
    }

    /// Removes a node whose rule has changed from the cache, so that the slow path takes it.
    pub fn forget(&mut self, paths: &mut Paths, node: NodeId) {
        self.cache.release(&mut paths.tally, node);
    }

    /// Moves all that the cache and the shapes have counted to the tally.
    pub fn flush(&mut self, paths: &mut Paths) {
        self.cache.release_all(&mut paths.tally);
        self.shapes.flush(&mut paths.tally);
    }

    /// How many fields and records had been counted by their shapes at the last flush.
    pub fn shape_hits(&self) -> u64 {
        self.shapes.flushed_hits
    }

    /// Counts records from index `at` as root messages of `part`, while they have known shapes.
    pub fn count_records(
        &mut self,
        paths: &mut Paths,
        keys: &mut Keys,
        part: NodeId,
        framer: Framer,
        bytes: Bytes,
        at: usize,
    ) -> ShapeRun {
        let run = self.shapes.count_records(paths, keys, part, framer, bytes, at);
        self.shapes.advance(run.end - at);
        run
    }

    /// The tag to make claims with in `message`: that of its field which was last counted by
    /// shapes. Returns `None` if shapes rarely hit there, the tag is longer than a byte, or
    /// `message` may hold a bytes field in a wrapper.
    pub fn tag_with_shapes(&self, paths: &Paths, message: NodeId) -> Option<u8> {
        let field = &paths.tally[self.shapes.outermost_that_hits()?];
        let can_be_claimed =
            field.parent == message && !paths.plan.may_hold_wrapped(paths[message].message);
        if can_be_claimed && field.tag.0 < 0x80 { Some(field.tag.0 as u8) } else { None }
    }

    /// Matches the fields in `data` to the shapes of the field of [`Self::tag_with_shapes`].
    pub fn find_matches(&mut self, data: &[u8], matches: &mut Matches) {
        self.shapes.find_matches(data, matches);
    }

    /// Counts the `matches` that were found last. No field may have been walked since.
    pub fn count_matches(&mut self, matches: &Matches) {
        self.shapes.count_matches(matches);
    }

    /// Goes on until a field or the end of a message needs the slow path, or the watcher is full.
    /// Bytes after the end of the outermost message may be loaded, but never count.
    #[inline(never)]
    pub fn run<W: Watcher>(
        &mut self,
        bytes: Bytes,
        position: &mut Position,
        paths: &mut Paths,
        watcher: &mut W,
        keys: &mut Keys,
    ) {
        let Self { cache, shapes, levels, depth } = self;
        let state = Loop {
            bytes,
            here: *position,
            cache,
            shapes,
            levels,
            depth: *depth,
            paths,
            watcher,
            keys,
        };
        let (reached, reached_depth) = state.run();
        shapes.advance(reached.at - position.at);
        *position = reached;
        *depth = reached_depth;
    }
}

/// The state of one run. No closure may borrow it, since a closure that is not inlined would force
/// it out of registers and into memory.
struct Loop<'a, 'p, W> {
    bytes: Bytes<'a>,
    here: Position,
    cache: &'a mut TagCache,
    shapes: &'a mut Shapes,
    levels: &'a mut [Level],
    depth: usize,
    paths: &'a mut Paths<'p>,
    watcher: &'a mut W,
    keys: &'a mut Keys,
}

impl<W: Watcher> Loop<'_, '_, W> {
    #[inline(always)]
    fn run(mut self) -> (Position, usize) {
        let Some(last_start) = self.bytes.data.len().checked_sub(LOOKAHEAD) else {
            return (self.here, self.depth);
        };
        loop {
            if self.here.at < self.here.end {
                if self.here.at > last_start
                    || self.watcher.seen_bytes() > MAX_JOURNAL_BYTES
                    || self.field().is_none()
                {
                    cold_path();
                    break;
                }
            } else if let Some(level) = self.levels.get(self.depth.wrapping_sub(1))
                && self.here.child_headers < level.header_cells.into()
            {
                self.paths
                    .tally
                    .cells
                    .increment(level.first_header_cell, self.here.child_headers as usize);
                self.watcher.leave(self.paths, &level.occurrence);
                self.here = level.outer;
                self.depth -= 1;
            } else {
                break;
            }
        }
        (self.here, self.depth)
    }

    /// Counts the next field. If this or a function below returns `None`, it has counted nothing,
    /// and the field is left to the slow path.
    #[inline(always)]
    fn field(&mut self) -> Option<()> {
        let ahead: &[u8; LOOKAHEAD] = self.bytes.data[self.here.at..].first_chunk()?;

        if ahead[0] < 0x80 {
            self.tagged::<1>(ahead)
        } else if ahead[1] < 0x80 {
            self.tagged::<2>(ahead)
        } else {
            cold_path();
            self.tagged::<3>(ahead)
        }
    }

    /// Counts a field whose tag has `TAG_BYTES` bytes, or a run of such fields by their shapes.
    #[inline(always)]
    fn tagged<const TAG_BYTES: usize>(&mut self, ahead: &[u8; LOOKAHEAD]) -> Option<()> {
        let (tag, after_tag) = ahead.split_at(TAG_BYTES);
        let mut raw_tag = [0; 8];
        raw_tag[..TAG_BYTES].copy_from_slice(tag);
        let Position { at, end, base_key, .. } = self.here;
        let entry = self.cache.find(base_key + u64::from_le_bytes(raw_tag))?;
        let (word, rest) = after_tag.split_first_chunk()?;
        let word = u64::from_le_bytes(*word);
        let node = entry.node;
        let first_cell = entry.first_payload_cell;

        // Groups and invalid tags are never cached, so the even wire types are varint and length.
        let wire_type = u32::from(tag[0] & 7);
        if wire_type == wire::VARINT && after_tag[0] < 0x80 {
            if at + TAG_BYTES >= end {
                return None;
            }
            // For a varint field, `pending` counts the occurrences whose value takes one byte.
            entry.pending += 1;
            self.pass_leaf(node, TAG_BYTES, 0, 1);
            return Some(());
        } else if wire_type == wire::VARINT {
            return self.scalar(node, first_cell, TAG_BYTES, varint_bytes(word, rest)?);
        } else if wire_type % 2 == 1 {
            let payload = if wire_type == wire::FIXED64 { 8 } else { 4 };
            return self.scalar(node, first_cell, TAG_BYTES, payload);
        }

        // The field has a length. If it has header cells it is a message, which may have a shape.
        let (prefix, payload) = wire::short_length_prefix(word)?;
        let header = TAG_BYTES + prefix;
        let start = at + header;
        let next = at + header + payload;
        if next > end {
            return None;
        }
        let longest = self.watcher.skips_up_to();
        if header + payload <= longest
            && entry.header_cells > 0
            && self.shapes.is_worth_trying(node, at, header + payload)
        {
            let fields = FieldsToCount { node, bytes: self.bytes, range: at..end, longest };
            let counted = self.shapes.count_run::<TAG_BYTES>(self.paths, self.keys, fields);
            if counted.end > at {
                if self.depth == 0 {
                    self.shapes.outermost = Some(node);
                }
                self.watcher.skip(self.paths, node, counted.count);
                self.here.at = counted.end;
                self.here.child_headers += counted.headers;
                return Some(());
            }
        }
        let CacheEntry { payload_cells, first_header_cell, header_cells, .. } = *entry;
        // Only the walker makes more cells or more levels.
        if payload >= payload_cells.into() || (header_cells > 0 && self.depth >= self.levels.len())
        {
            return None;
        }
        // For a length-prefixed field, `pending` sums the bytes of the prefixes.
        entry.pending += prefix as u64;
        self.paths.tally.cells.increment(first_cell, payload);
        if header_cells == 0 {
            self.pass_leaf(node, header, prefix, payload);
            return Some(());
        }
        let occurrence = self.occurrence(node, header, prefix, payload);
        let level = &mut self.levels[self.depth];
        level.outer = Position {
            at: next,
            child_headers: self.here.child_headers + header as u64,
            ..self.here
        };
        level.node = node;
        level.first_header_cell = first_header_cell;
        level.header_cells = header_cells;
        if W::IS_ACTIVE {
            level.occurrence = occurrence;
            self.watcher.enter(self.paths, &occurrence);
        }
        self.here = Position::new(node, start..next);
        self.depth += 1;
        Some(())
    }

    /// Counts a varint or fixed-size field. Its cache entry has a cell for any size it can have.
    #[inline(always)]
    fn scalar(
        &mut self,
        node: NodeId,
        first_cell: u32,
        header: usize,
        payload: usize,
    ) -> Option<()> {
        if self.here.at + header + payload > self.here.end {
            return None;
        }
        self.paths.tally.cells.increment(first_cell, payload);
        self.pass_leaf(node, header, 0, payload);
        Some(())
    }

    #[inline(always)]
    fn pass_leaf(&mut self, node: NodeId, header: usize, prefix: usize, payload: usize) {
        if W::IS_ACTIVE {
            let bytes = &self.bytes.data[self.here.at + header..][..payload];
            self.watcher.leaf(
                self.paths,
                &self.occurrence(node, header, prefix, payload),
                Some(bytes),
            );
        }
        self.here.at += header + payload;
        self.here.child_headers += header as u64;
    }

    #[inline(always)]
    fn occurrence(&self, node: NodeId, header: usize, prefix: usize, payload: usize) -> Occurrence {
        let offset = self.bytes.offset(self.here.at);
        Occurrence {
            node,
            offset,
            header: header as u64,
            prefix: prefix as u64,
            payload: payload as u64,
            external: 0,
            position: self.bytes.position(self.here.at + header),
        }
    }
}

/// The length of the varint whose first eight bytes are `word`, and which may go on in `rest`.
/// Returns `None` if it is over ten bytes long.
#[inline(always)]
fn varint_bytes(word: u64, rest: &[u8]) -> Option<usize> {
    match !word & CONTINUATION_BITS {
        0 => Some(9 + rest[..2].iter().position(|&byte| byte < 0x80)?),
        stops => Some(stops.trailing_zeros() as usize / 8 + 1),
    }
}
