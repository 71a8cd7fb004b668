//! Counting small messages by their shape: the same path, tags and lengths, with other values.
//!
//! A message that fits a known shape costs one comparison for each 64 bytes, however many fields it
//! has. Each shape is walked once at the end, with its count as the weight. This file decides when
//! to look a message up and when to learn its shape.

use std::ops::Range;

use super::mask::{BLOCK_BYTES, MAX_BYTES, ShapeMask};
use super::shape_table::{MAX_BLOCKS, ShapeTable, SoughtField, filled};
use super::{Bytes, length_prefix};
use crate::count::plan::{Hook, Paths};
use crate::count::tally::{NodeId, Tally};
use crate::count::walk::keys::Keys;
use crate::count::walk::vectors::Vectors;

/// A shorter field has too few fields in it to gain from a shape.
const MIN_BYTES: usize = 6;
/// The processor's own reading ahead stops at the end of each page.
const READ_AHEAD_BYTES: usize = 2048;
const SIGHTINGS: usize = 8192;
const CREDITS: usize = 1024;

/// A path looks its messages up while it has credit. A hit earns one. A miss costs one, and so does
/// each shape that is compared in vain.
const FIRST_CREDIT: i32 = 2000;
const MAX_CREDIT: i32 = 20_000;
/// What an attempt to learn a shape costs.
const LEARNING_COST: i32 = 2;
/// Every so many bytes, a path that has none gets a little credit, in case the input has changed.
const NEW_CREDIT: i32 = 300;
const NEW_CREDIT_BYTES: usize = 2 << 20;
/// A full table starts over after this many misses, which makes that a small part of their cost.
const MISSES_WHEN_FULL: usize = 20 * MAX_BLOCKS;

/// A run of fields that have been counted by their shapes.
pub struct ShapeRun {
    pub end: usize,
    pub headers: u64,
}

pub struct Shapes {
    table: ShapeTable,
    /// A part of the hash of messages that have been seen once. A shape is learned on second sight.
    sightings: Box<[u16; SIGHTINGS]>,
    /// The credit of each path, for its short messages and for its long ones.
    credits: Box<[[i32; 2]; CREDITS]>,
    bytes_since_credit: usize,
    misses_when_full: usize,
    /// Where the field that last missed begins, so that it is not looked up again.
    missed_at: usize,
}

impl Shapes {
    pub fn new() -> Self {
        Self {
            table: ShapeTable::new(),
            sightings: filled(0),
            credits: filled([FIRST_CREDIT; 2]),
            bytes_since_credit: 0,
            misses_when_full: 0,
            missed_at: usize::MAX,
        }
    }

    #[inline(always)]
    fn credit(&mut self, node: NodeId, length: usize) -> &mut i32 {
        &mut self.credits[node.index() % CREDITS][usize::from(length > BLOCK_BYTES)]
    }

    /// Whether to look up the field of `length` bytes at index `at`.
    #[inline(always)]
    pub fn is_worth_trying(&mut self, node: NodeId, at: usize, length: usize) -> bool {
        *self.credit(node, length) > 0
            && (MIN_BYTES..=MAX_BYTES).contains(&length)
            && at != self.missed_at
    }

    /// Counts the occurrences of `node` that the range begins with, as far as they have known
    /// shapes. Their tags have `TAG_BYTES` bytes.
    #[inline(always)]
    pub fn count_run<const TAG_BYTES: usize>(
        &mut self,
        vectors: Vectors,
        counts: (&mut Paths, &mut Keys),
        node: NodeId,
        fields: (Bytes, Range<usize>),
    ) -> ShapeRun {
        match counts.0.plan.tracked.is_empty() {
            true => vectors.run_with(
                #[inline(always)]
                move |vectors| self.run::<TAG_BYTES, false>(vectors, counts, node, fields),
            ),
            false => vectors.run_with(
                #[inline(always)]
                move |vectors| self.run::<TAG_BYTES, true>(vectors, counts, node, fields),
            ),
        }
    }

    /// With `HAS_NAMES`, the tracked keys in a field are a part of its shape.
    #[inline(always)]
    fn run<const TAG_BYTES: usize, const HAS_NAMES: bool>(
        &mut self,
        vectors: Vectors,
        (paths, keys): (&mut Paths, &mut Keys),
        node: NodeId,
        (within, range): (Bytes, Range<usize>),
    ) -> ShapeRun {
        let data = within.data;
        let mut at = range.start;
        let mut headers = 0;
        let mut missed = None;
        let tag = data[at..].first_chunk::<TAG_BYTES>().copied();
        let needs_scan = HAS_NAMES && paths[node].hook == Hook::TrackedKeys;
        // Each lookup is credited as a hit, and a miss pays that back.
        let [mut short_credit, mut long_credit] = self.credits[node.index() % CREDITS];
        let mut table = self.table.lookup();
        while let Some(bytes) = data[at..].first_chunk::<MAX_BYTES>()
            && bytes.first_chunk() == tag.as_ref()
            && let Some(word) = bytes[TAG_BYTES..].first_chunk()
            && let Some((prefix, payload)) = length_prefix(u64::from_le_bytes(*word))
            && let length = TAG_BYTES + prefix + payload
            && at + length <= range.end
            && let position = within.position(at)
            && (!needs_scan || keys.resolver.has_scanned(position))
        {
            vectors.prefetch(data, at + READ_AHEAD_BYTES);
            let name = if HAS_NAMES { keys.resolver.keys_within(position, length) } else { 0 };
            let field = SoughtField { node, bytes, length, name };
            let outcome = if length <= BLOCK_BYTES {
                short_credit += 1;
                table.count::<false, HAS_NAMES>(vectors, field, || short_credit -= 1)
            } else if length <= MAX_BYTES && long_credit > 0 {
                long_credit += 1;
                table.count::<true, HAS_NAMES>(vectors, field, || long_credit -= 1)
            } else {
                break;
            };
            if let Err(hash) = outcome {
                missed = Some((field, hash));
                break;
            }
            at += length;
            headers += (TAG_BYTES + prefix) as u64;
        }
        self.credits[node.index() % CREDITS] =
            [short_credit.min(MAX_CREDIT), long_credit.min(MAX_CREDIT)];
        if let Some((field, hash)) = missed {
            self.missed_at = at;
            self.miss((paths, keys), field, within.position(at), hash);
        }
        ShapeRun { end: at, headers }
    }

    #[inline(never)]
    fn miss(
        &mut self,
        (paths, keys): (&mut Paths, &mut Keys),
        field: SoughtField,
        position: u64,
        hash: usize,
    ) {
        let node = field.node;
        let bytes = &field.bytes[..field.length];
        let mark = (hash >> 16) as u16 | 1;
        let mut cost = 2;
        if self.table.is_full() {
            self.misses_when_full += 1;
            if self.misses_when_full == MISSES_WHEN_FULL {
                self.flush(&mut paths.tally);
            }
        } else if std::mem::replace(&mut self.sightings[hash % SIGHTINGS], mark) == mark {
            cost += LEARNING_COST;
            self.table.learn(field, hash, || ShapeMask::of(paths, keys, node, (bytes, position)));
        }
        let credit = self.credit(node, field.length);
        *credit = (*credit - cost).max(0);
    }

    /// Notes that the walk has come `bytes` further.
    #[inline]
    pub fn advance(&mut self, bytes: usize) {
        self.bytes_since_credit += bytes;
        if self.bytes_since_credit > NEW_CREDIT_BYTES {
            self.bytes_since_credit = 0;
            self.credits
                .as_flattened_mut()
                .iter_mut()
                .for_each(|credit| *credit = NEW_CREDIT.max(*credit));
        }
    }

    /// Moves the counts to the tally, and forgets every shape.
    pub fn flush(&mut self, tally: &mut Tally) {
        self.table.flush(tally);
        self.misses_when_full = 0;
    }
}
