//! Counting small messages by their shape: the same path, tags and lengths, with other values.
//!
//! A message that fits a known shape costs one comparison for each 64 bytes, however many fields it
//! has. At the end, each shape is walked once, and its sizes are multiplied by its number of hits.
//! This file decides when to look a message up and when to learn its shape.

use std::ops::Range;

use super::mask::{BLOCK_BYTES, MAX_BYTES, ShapeMask};
use super::matches::Matches;
use super::shape_table::{Hash, MAX_BLOCKS, ShapeTable, SoughtField, filled};
use crate::base::{prefetch, wire};
use crate::count::plan::{Hook, Paths};
use crate::count::tally::{NodeId, Tally};
use crate::count::walk::bytes::Bytes;
use crate::count::walk::keys::Keys;
use crate::count::walk::vectors::Vectors;
use crate::input::framing::{Body, Framer};

/// A shorter field has too few fields in it to gain from a shape.
const MIN_BYTES: usize = 6;
/// The shortest body of a record that has a shape: one field of two bytes.
const MIN_BODY_BYTES: usize = 2;

const SEEN_ONCE_ENTRIES: usize = 8192;
const SCORE_ENTRIES: usize = 1024;
const SHORT: usize = 0;
const LONG: usize = 1;

/// Each path has a score, which says whether shapes pay there. Its messages are looked up while
/// that is above 0. A hit adds one. A miss takes one off, and so does each hash collision.
const FIRST_SCORE: i32 = 2000;
const MAX_SCORE: i32 = 20_000;
/// What an attempt to learn a shape takes off the score.
const LEARNING_COST: i32 = 2;
/// After every `RETRY_BYTES`, low scores are raised to this, in case the input has changed.
const RETRY_SCORE: i32 = 300;
const RETRY_BYTES: usize = 2 << 20;
/// A full table is emptied after this many misses, so that refilling it costs little beside them.
const MISSES_WHEN_FULL: usize = 20 * MAX_BLOCKS;

/// The occurrences of `node` that a `range` of `bytes` begins with.
pub struct FieldsToCount<'a> {
    pub node: NodeId,
    pub bytes: Bytes<'a>,
    pub range: Range<usize>,
    /// Counting stops at a field that has more bytes than this.
    pub longest: usize,
}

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
    pub vectors: Vectors,
    table: ShapeTable,
    /// A fingerprint of each message that has missed once. A shape is learned on the second miss.
    seen_once: Box<[u16; SEEN_ONCE_ENTRIES]>,
    /// The scores of each path, at `SHORT` for its messages of one block and at `LONG` for others.
    scores: Box<[[i32; 2]; SCORE_ENTRIES]>,
    bytes_since_retry: usize,
    misses_when_full: usize,
    /// Where the field that last missed begins, so that it is not looked up again.
    missed_at: usize,
    /// The path of the outermost fields that were last counted by a shape. Claims are matched
    /// against its shapes.
    pub outermost: Option<NodeId>,
    /// The sum of the counts that have been moved to the tally.
    pub flushed_hits: u64,
}

impl Shapes {
    pub fn new(vectors: Vectors) -> Self {
        Self {
            vectors,
            flushed_hits: 0,
            table: ShapeTable::new(),
            seen_once: filled(0),
            scores: filled([FIRST_SCORE; 2]),
            bytes_since_retry: 0,
            misses_when_full: 0,
            missed_at: usize::MAX,
            outermost: None,
        }
    }

    #[inline(always)]
    fn score(&mut self, node: NodeId, length: usize) -> &mut i32 {
        &mut self.scores[node.index() % SCORE_ENTRIES][usize::from(length > BLOCK_BYTES)]
    }

    /// Whether to look up the field of `length` bytes at index `at`.
    #[inline(always)]
    pub fn is_worth_trying(&mut self, node: NodeId, at: usize, length: usize) -> bool {
        *self.score(node, length) > 0
            && (MIN_BYTES..=MAX_BYTES).contains(&length)
            && at != self.missed_at
    }

    /// The `outermost` field, if the score of its short messages shows that they hit.
    pub fn outermost_that_hits(&self) -> Option<NodeId> {
        self.outermost.filter(|node| self.scores[node.index() % SCORE_ENTRIES][SHORT] > RETRY_SCORE)
    }

    pub fn find_matches(&mut self, data: &[u8], matches: &mut Matches) {
        if let Some(node) = self.outermost
            && let Some((table, _)) = self.table.lookup(node)
        {
            self.vectors.run_with(
                #[inline(always)]
                move |vectors| matches.find(vectors, &table, node, data),
            );
        } else {
            *matches = Matches::default();
        }
    }

    pub fn count_matches(&mut self, matches: &Matches) {
        let Some((_, counts)) = self.table.lookup(matches.node) else { return };
        for &index in &matches.shapes {
            counts[usize::from(index)] += 1;
        }
        let short_count = matches.shapes.len() - matches.long_count;
        self.add_hits(matches.node, [short_count as u64, matches.long_count as u64]);
        self.advance(matches.end);
    }

    /// Adds its short and its long `hits` to a path's scores.
    #[inline(always)]
    fn add_hits(&mut self, node: NodeId, hits: [u64; 2]) {
        for (score, hits) in self.scores[node.index() % SCORE_ENTRIES].iter_mut().zip(hits) {
            *score = (i64::from(*score) + hits as i64).min(MAX_SCORE.into()) as i32;
        }
    }

    /// Counts the `fields`, as far as they have known shapes. Their tags have `TAG_BYTES` bytes.
    #[inline(always)]
    pub fn count_run<const TAG_BYTES: usize>(
        &mut self,
        paths: &mut Paths,
        keys: &mut Keys,
        fields: FieldsToCount,
    ) -> ShapeRun {
        if paths.plan.tracked.is_empty() {
            self.vectors.run_with(
                #[inline(always)]
                move |vectors| self.run::<TAG_BYTES, false>(vectors, paths, keys, fields),
            )
        } else {
            self.vectors.run_with(
                #[inline(always)]
                move |vectors| self.run::<TAG_BYTES, true>(vectors, paths, keys, fields),
            )
        }
    }

    /// Each round first counts a stretch of short fields in a tight loop, which moves `rest`, and
    /// then takes one field in the general way. With `HAS_KEYS`, the tracked keys in a field are
    /// its context, and so a part of its shape.
    #[inline(always)]
    fn run<const TAG_BYTES: usize, const HAS_KEYS: bool>(
        &mut self,
        vectors: Vectors,
        paths: &mut Paths,
        keys: &mut Keys,
        fields: FieldsToCount,
    ) -> ShapeRun {
        let FieldsToCount { node, bytes: buffer, range, longest } = fields;
        let data = buffer.data;
        let mut end = range.end;
        if HAS_KEYS && paths[node].hook == Hook::TrackedKeys {
            // Stop where the tracker's scan ends, since the keys of later fields are not known.
            end = end.min(range.start + keys.resolver.scanned_from(buffer.position(range.start)));
        }
        let scores = &mut self.scores[node.index() % SCORE_ENTRIES];
        let longest_short = longest.min(BLOCK_BYTES);
        let longest = if scores[LONG] > 0 { longest.min(MAX_BYTES) } else { longest_short };
        let mut run = ShapeRun::empty_at(range.start);
        let Some((table, counts)) = self.table.lookup(node) else { return run };
        let mut rest = &data[range.start..end];
        let mut context_of = |rest: &[u8], length| {
            if !HAS_KEYS {
                return 0;
            }
            keys.resolver.hash_keys_within(buffer.position(end - rest.len()), length)
        };
        // A writer gives all its short fields a length prefix of one byte, or pads all to four. The
        // size of the previous field's prefix chooses the tight loop. It is 0 before the first.
        let mut last_prefix = 0;
        let mut long_hits = 0;
        let mut missed = None;
        loop {
            let count = |index: usize| counts[index] += 1;
            if longest_short == BLOCK_BYTES && last_prefix == 4 {
                let common = table.find_common::<TAG_BYTES, 4, HAS_KEYS>(
                    vectors,
                    &mut rest,
                    &mut context_of,
                    count,
                );
                run.count += common;
                run.headers += common * (TAG_BYTES + 4) as u64;
            } else if longest_short == BLOCK_BYTES && last_prefix > 0 {
                let common = table.find_common::<TAG_BYTES, 1, HAS_KEYS>(
                    vectors,
                    &mut rest,
                    &mut context_of,
                    count,
                );
                run.count += common;
                run.headers += common * (TAG_BYTES + 1) as u64;
            }
            // A shape includes its tag, so a field with another tag matches no shape.
            let Some(bytes) = data[end - rest.len()..].first_chunk::<MAX_BYTES>() else { break };
            let Some(&word) = bytes[TAG_BYTES..].first_chunk() else { break };
            let Some((prefix, payload)) = wire::short_length_prefix(u64::from_le_bytes(word))
            else {
                break;
            };
            last_prefix = prefix;
            let length = TAG_BYTES + prefix + payload;
            if length > rest.len() {
                break;
            }
            prefetch::span(rest, length);
            let context = context_of(rest, length);
            let field = SoughtField { node, bytes, length, context };
            let outcome = if length <= BLOCK_BYTES && length <= longest_short {
                table.find::<false, HAS_KEYS>(vectors, field, || scores[SHORT] -= 1)
            } else if length <= MAX_BYTES && length <= longest {
                long_hits += 1;
                table.find::<true, HAS_KEYS>(vectors, field, || scores[LONG] -= 1)
            } else {
                break;
            };
            match outcome {
                Ok(index) => counts[index] += 1,
                Err(hash) => {
                    missed = Some((length, context, hash));
                    break;
                }
            }
            rest = &rest[length..];
            run.count += 1;
            run.headers += (TAG_BYTES + prefix) as u64;
        }
        run.end = end - rest.len();
        // `long_hits` rose before each lookup, so a long miss is taken off again.
        long_hits -= u64::from(missed.is_some_and(|(length, ..)| length > BLOCK_BYTES));
        self.add_hits(node, [run.count - long_hits, long_hits]);
        // A field with another tag only ends the run, and is no miss of this path.
        if let Some((length, context, hash)) = missed
            && let Some(bytes) = data[run.end..].first_chunk::<MAX_BYTES>()
            && bytes[..TAG_BYTES] == data[range.start..][..TAG_BYTES]
        {
            self.missed_at = run.end;
            let field = SoughtField { node, bytes, length, context };
            self.miss(paths, keys, field, buffer.position(run.end), None, hash);
        }
        run
    }

    /// Counts records from index `start` on, while they have known shapes. A record's shape is that
    /// of its body. The lengths of the body and the framing go in its context, since the body holds
    /// neither.
    pub fn count_records(
        &mut self,
        paths: &mut Paths,
        keys: &mut Keys,
        part: NodeId,
        framer: Framer,
        buffer: Bytes,
        start: usize,
    ) -> ShapeRun {
        let mut run = ShapeRun::empty_at(start);
        let [mut short_score, mut long_score] = self.scores[part.index() % SCORE_ENTRIES];
        if short_score <= 0 && long_score <= 0 {
            return run;
        }
        let has_keys = !paths.plan.tracked.is_empty();
        let needs_scan = paths[part].hook == Hook::TrackedKeys;
        let data = buffer.data;
        let missed = self.vectors.run_with(
            #[inline(always)]
            |vectors| {
                let (table, counts) = self.table.lookup(part)?;
                for (at, record) in framer.whole_records(&data[start..], true) {
                    let body = start + at + record.prefix;
                    let length = record.length as usize;
                    let position = buffer.position(body);
                    let is_plain = record.body == Body::Message
                        && record.type_hash.is_none()
                        && record.prefix > 0;
                    if !is_plain
                        || length < MIN_BODY_BYTES
                        || (needs_scan && !keys.resolver.has_scanned(position))
                    {
                        break;
                    }
                    let bytes = data[body..].first_chunk::<MAX_BYTES>()?;
                    prefetch::lines::<1>(bytes);
                    let framing = record.prefix as u64 + record.suffix;
                    // The record's own keys are at `position`. `hash_keys_within` leaves out those
                    // at its first byte, so it begins a byte early.
                    let tracked = if has_keys {
                        keys.resolver.hash_keys_within(position - 1, length + 1)
                    } else {
                        0
                    };
                    let field = SoughtField {
                        node: part,
                        bytes,
                        length,
                        context: tracked ^ (framing << 16) ^ record.length,
                    };
                    let outcome = if length <= BLOCK_BYTES && short_score > 0 {
                        let outcome =
                            table.find::<false, true>(vectors, field, || short_score -= 1);
                        short_score += i32::from(outcome.is_ok());
                        outcome
                    } else if (BLOCK_BYTES + 1..=MAX_BYTES).contains(&length) && long_score > 0 {
                        let outcome = table.find::<true, true>(vectors, field, || long_score -= 1);
                        long_score += i32::from(outcome.is_ok());
                        outcome
                    } else {
                        break;
                    };
                    match outcome {
                        Ok(index) => counts[index] += 1,
                        Err(hash) => return Some((field, position, framing, hash)),
                    }
                    run.end = body + length + record.suffix as usize;
                    run.count += 1;
                }
                None
            },
        );
        self.scores[part.index() % SCORE_ENTRIES] =
            [short_score.min(MAX_SCORE), long_score.min(MAX_SCORE)];
        if let Some((field, position, framing, hash)) = missed {
            self.miss(paths, keys, field, position, Some(framing), hash);
        }
        run
    }

    /// Notes a `field` that has no known shape, and learns its shape if it has been seen before.
    /// `framing` is the number of bytes around `field`, if that is the body of a record.
    #[inline(never)]
    fn miss(
        &mut self,
        paths: &mut Paths,
        keys: &mut Keys,
        field: SoughtField,
        position: u64,
        framing: Option<u64>,
        hash: Hash,
    ) {
        let node = field.node;
        let bytes = &field.bytes[..field.length];
        let bucket = (hash.0 >> (u64::BITS - SEEN_ONCE_ENTRIES.ilog2())) as usize;
        // These are the next 16 bits of the hash. The lowest is set, since 0 marks a free bucket.
        let fingerprint = (hash.0 >> 35) as u16 | 1;
        // In a split by time, each window has new paths and needs new shapes. So only the messages
        // that are split get shapes. A shape for an inner message would be of use only until the
        // outer message has a shape, and not learning inner ones saves a tenth of the time.
        let is_worth_learning = !paths.plan.has_timeline() || paths.split_at(node).is_some();
        let mut cost = 1;
        if self.table.is_full() {
            self.misses_when_full += 1;
            // Most shapes of a timeline are for past windows, so its table is emptied at once.
            if self.misses_when_full == MISSES_WHEN_FULL || paths.plan.has_timeline() {
                self.flush(&mut paths.tally);
            }
        } else if is_worth_learning && self.seen_once[bucket] != fingerprint {
            self.seen_once[bucket] = fingerprint;
        } else if is_worth_learning {
            cost += LEARNING_COST;
            self.table
                .learn(field, hash, || ShapeMask::of(paths, keys, node, bytes, position, framing));
        }
        let score = self.score(node, field.length);
        *score = (*score - cost).max(0);
    }

    /// Notes that the walk has come `bytes` further, and now and then raises the low scores.
    #[inline]
    pub fn advance(&mut self, bytes: usize) {
        self.bytes_since_retry += bytes;
        if self.bytes_since_retry > RETRY_BYTES {
            self.bytes_since_retry = 0;
            for score in self.scores.as_flattened_mut() {
                *score = RETRY_SCORE.max(*score);
            }
        }
    }

    /// Moves the counts to the tally, and forgets every shape.
    pub fn flush(&mut self, tally: &mut Tally) {
        self.flushed_hits += self.table.flush(tally);
        self.misses_when_full = 0;
    }
}
