//! Counting small messages by their shape: the same path, tags and lengths, with other values.
//!
//! A message that fits a known shape costs one comparison for each 64 bytes, however many fields it
//! has. Each shape is walked once at the end, with its count as the weight. This file decides when
//! to look a message up and when to learn its shape.

use std::ops::Range;

use super::mask::{BLOCK_BYTES, MAX_BYTES, ShapeMask};
use super::matches::Matches;
use super::shape_table::{Hash, MAX_BLOCKS, ShapeTable, SoughtField, filled};
use super::{Bytes, length_prefix};
use crate::base::prefetch;
use crate::count::plan::{Hook, Paths};
use crate::count::tally::{NodeId, Tally};
use crate::count::walk::keys::Keys;
use crate::count::walk::vectors::Vectors;
use crate::input::framing::{Body, Framer};

/// A shorter field has too few fields in it to gain from a shape.
const MIN_BYTES: usize = 6;
/// A body of one field has this many, and a shape is never empty.
const MIN_BODY_BYTES: usize = 2;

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

/// A run of fields or records that have been counted by their shapes.
pub struct ShapeRun {
    pub end: usize,
    pub count: u64,
    pub headers: u64,
}

impl ShapeRun {
    #[inline(always)]
    pub fn empty_at(end: usize) -> Self {
        Self { end, count: 0, headers: 0 }
    }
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
    /// The last field of an open message that has been counted by a shape.
    pub outermost: Option<NodeId>,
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
            outermost: None,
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

    pub fn outermost_with_credit(&self) -> Option<NodeId> {
        self.outermost.filter(|node| self.credits[node.index() % CREDITS][0] > NEW_CREDIT)
    }

    pub fn find_matches(&mut self, vectors: Vectors, data: &[u8], matches: &mut Matches) {
        match self.outermost.and_then(|node| Some((node, self.table.lookup(node)?))) {
            Some((node, (table, _))) => vectors.run_with(
                #[inline(always)]
                move |vectors| matches.find(vectors, &table, node, data),
            ),
            None => *matches = Matches::default(),
        }
    }

    pub fn count_matches(&mut self, matches: &Matches) {
        let Some((_, counts)) = self.table.lookup(matches.node) else { return };
        for &index in &matches.shapes {
            counts[usize::from(index)] += 1;
        }
        let short_count = matches.shapes.len() - matches.long_count;
        self.earn(matches.node, [short_count as u64, matches.long_count as u64]);
        self.advance(matches.end);
    }

    /// Gives a path credit for its short and its long `hits`.
    #[inline(always)]
    fn earn(&mut self, node: NodeId, hits: [u64; 2]) {
        for (credit, hits) in self.credits[node.index() % CREDITS].iter_mut().zip(hits) {
            *credit = (i64::from(*credit) + hits as i64).min(MAX_CREDIT.into()) as i32;
        }
    }

    /// Counts the occurrences of `node` that the range begins with, as far as they have known
    /// shapes. Their tags have `TAG_BYTES` bytes. It stops at one that has more bytes than the `longest`.
    #[inline(always)]
    pub fn count_run<const TAG_BYTES: usize>(
        &mut self,
        vectors: Vectors,
        counts: (&mut Paths, &mut Keys),
        node: NodeId,
        fields: (Bytes, Range<usize>),
        longest: usize,
    ) -> ShapeRun {
        match counts.0.plan.tracked.is_empty() {
            true => vectors.run_with(
                #[inline(always)]
                move |vectors| self.run::<TAG_BYTES, false>(vectors, counts, node, fields, longest),
            ),
            false => vectors.run_with(
                #[inline(always)]
                move |vectors| self.run::<TAG_BYTES, true>(vectors, counts, node, fields, longest),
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
        longest: usize,
    ) -> ShapeRun {
        let data = within.data;
        let mut end = range.end;
        if HAS_NAMES && paths[node].hook == Hook::TrackedKeys {
            end = end.min(range.start + keys.resolver.scanned_from(within.position(range.start)));
        }
        let credits = &mut self.credits[node.index() % CREDITS];
        let longest_short = longest.min(BLOCK_BYTES);
        let longest = if credits[1] > 0 { longest.min(MAX_BYTES) } else { longest_short };
        let mut run = ShapeRun::empty_at(range.start);
        let Some((table, counts)) = self.table.lookup(node) else { return run };
        let mut rest = &data[range.start..end];
        let mut name_of = |rest: &[u8], length| match HAS_NAMES {
            true => keys.resolver.keys_within(within.position(end - rest.len()), length),
            false => 0,
        };
        // A writer gives all its short fields the same prefix, so the first field shows which.
        let mut is_padded = None;
        let mut long_hits = 0;
        let mut missed = None;
        loop {
            let count = |index: usize| counts[index] += 1;
            let (common, prefix) = match is_padded.filter(|_| longest_short == BLOCK_BYTES) {
                Some(true) => (
                    table.find_common::<TAG_BYTES, 4, HAS_NAMES>(
                        vectors,
                        &mut rest,
                        &mut name_of,
                        count,
                    ),
                    4,
                ),
                Some(false) => (
                    table.find_common::<TAG_BYTES, 1, HAS_NAMES>(
                        vectors,
                        &mut rest,
                        &mut name_of,
                        count,
                    ),
                    1,
                ),
                None => (0, 0),
            };
            run.count += common;
            run.headers += common * (TAG_BYTES + prefix) as u64;
            // A shape holds its tag, so a field with another one just fits none.
            let Some(bytes) = data[end - rest.len()..].first_chunk::<MAX_BYTES>() else { break };
            let Some(&word) = bytes[TAG_BYTES..].first_chunk() else { break };
            let Some((prefix, payload)) = length_prefix(u64::from_le_bytes(word)) else { break };
            is_padded = Some(prefix == 4);
            let length = TAG_BYTES + prefix + payload;
            if length > rest.len() {
                break;
            }
            prefetch::span(rest, length);
            let name = name_of(rest, length);
            let field = SoughtField { node, bytes, length, name };
            let outcome = if length <= BLOCK_BYTES && length <= longest_short {
                table.find::<false, HAS_NAMES>(vectors, field, || credits[0] -= 1)
            } else if length <= MAX_BYTES && length <= longest {
                long_hits += 1;
                table.find::<true, HAS_NAMES>(vectors, field, || credits[1] -= 1)
            } else {
                break;
            };
            match outcome {
                Ok(index) => counts[index] += 1,
                Err(hash) => {
                    missed = Some((length, name, hash));
                    break;
                }
            }
            rest = &rest[length..];
            run.count += 1;
            run.headers += (TAG_BYTES + prefix) as u64;
        }
        run.end = end - rest.len();
        // A long field that has missed was taken for a hit.
        long_hits -= u64::from(missed.is_some_and(|(length, ..)| length > BLOCK_BYTES));
        self.earn(node, [run.count - long_hits, long_hits]);
        if let Some((length, name, hash)) = missed
            && let Some(bytes) = data[run.end..].first_chunk::<MAX_BYTES>()
            && bytes[..TAG_BYTES] == data[range.start..][..TAG_BYTES]
        {
            self.missed_at = run.end;
            let field = SoughtField { node, bytes, length, name };
            self.miss((paths, keys), field, (within.position(run.end), None), hash);
        }
        run
    }

    /// The shape of a record is that of its body. Its own length and that of its framing are a part
    /// of its name, since the body holds neither.
    pub fn count_records(
        &mut self,
        vectors: Vectors,
        (paths, keys): (&mut Paths, &mut Keys),
        part: NodeId,
        framer: Framer,
        (within, start): (Bytes, usize),
    ) -> ShapeRun {
        let mut run = ShapeRun::empty_at(start);
        let [mut short_credit, mut long_credit] = self.credits[part.index() % CREDITS];
        if short_credit <= 0 && long_credit <= 0 {
            return run;
        }
        let has_names = !paths.plan.tracked.is_empty();
        let needs_scan = paths[part].hook == Hook::TrackedKeys;
        let data = within.data;
        let missed = vectors.run_with(
            #[inline(always)]
            |vectors| {
                let (table, counts) = self.table.lookup(part)?;
                for (at, record) in framer.whole_records(&data[start..], true) {
                    let body = start + at + record.prefix;
                    let length = record.length as usize;
                    let position = within.position(body);
                    let is_plain = record.body == Body::Message
                        && record.type_hash.is_none()
                        && record.prefix > 0;
                    if !is_plain
                        || length < MIN_BODY_BYTES
                        || needs_scan && !keys.resolver.has_scanned(position)
                    {
                        break;
                    }
                    let bytes = data[body..].first_chunk::<MAX_BYTES>()?;
                    prefetch::lines::<1>(bytes);
                    let framing = record.prefix as u64 + record.suffix;
                    let tracked = if has_names {
                        keys.resolver.keys_within(position - 1, length + 1)
                    } else {
                        0
                    };
                    let field = SoughtField {
                        node: part,
                        bytes,
                        length,
                        name: tracked ^ framing << 16 ^ record.length,
                    };
                    let outcome = if length <= BLOCK_BYTES && short_credit > 0 {
                        table
                            .find::<false, true>(vectors, field, || short_credit -= 1)
                            .inspect(|_| short_credit += 1)
                    } else if (BLOCK_BYTES + 1..=MAX_BYTES).contains(&length) && long_credit > 0 {
                        table
                            .find::<true, true>(vectors, field, || long_credit -= 1)
                            .inspect(|_| long_credit += 1)
                    } else {
                        break;
                    };
                    match outcome {
                        Ok(index) => counts[index] += 1,
                        Err(hash) => return Some((field, (position, Some(framing)), hash)),
                    }
                    run.end = body + length + record.suffix as usize;
                    run.count += 1;
                }
                None
            },
        );
        self.credits[part.index() % CREDITS] =
            [short_credit.min(MAX_CREDIT), long_credit.min(MAX_CREDIT)];
        if let Some((field, place, hash)) = missed {
            self.miss((paths, keys), field, place, hash);
        }
        run
    }

    /// `framing` is the number of bytes around `field`, if that is the body of a record.
    #[inline(never)]
    fn miss(
        &mut self,
        (paths, keys): (&mut Paths, &mut Keys),
        field: SoughtField,
        (position, framing): (u64, Option<u64>),
        hash: Hash,
    ) {
        let node = field.node;
        let bytes = &field.bytes[..field.length];
        let sighting = (hash.0 >> (u64::BITS - SIGHTINGS.ilog2())) as usize;
        let mark = (hash.0 >> 35) as u16 | 1;
        // A timeline learns everything anew in each window. A shape for a part of a message would be of use only until
        // the message has its own, and leaving those out saves a tenth of the time.
        let is_worth_learning = !paths.plan.has_timeline() || paths.split_at(node).is_some();
        let mut cost = 1;
        if self.table.is_full() {
            self.misses_when_full += 1;
            // Most shapes of a timeline are for windows that have passed, so it starts over at once.
            if self.misses_when_full == MISSES_WHEN_FULL || paths.plan.has_timeline() {
                self.flush(&mut paths.tally);
            }
        } else if is_worth_learning
            && std::mem::replace(&mut self.sightings[sighting], mark) == mark
        {
            cost += LEARNING_COST;
            self.table.learn(field, hash, || {
                ShapeMask::of(paths, keys, node, (bytes, position), framing)
            });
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
