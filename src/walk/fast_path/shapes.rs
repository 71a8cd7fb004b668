//! Counting small messages by their shape: the same path, tags and lengths, with other values.
//!
//! A message that fits a known shape costs one comparison for each 64 bytes, however many fields it
//! has. Each shape is walked once at the end, with its count as the weight.

use std::ops::Range;

use super::form::{self, BLOCK_BYTES, Block, Form, MAX_BYTES, Traced};
use super::{Bytes, length_prefix};
use crate::plan::{Hook, Paths};
use crate::tally::{NodeId, Tally};
use crate::walk::keys::Keys;
use crate::walk::vectors::Vectors;

/// A shorter field has too few fields in it to gain from a shape.
const MIN_BYTES: usize = 6;
/// The most blocks that all shapes have together. A shape is known by the index of its first.
const MAX_BLOCKS: usize = 16_384;
/// The table is kept sparse, so that a miss seldom compares any shape.
const TABLE: usize = 2 * MAX_BLOCKS;
/// How many shapes with one hash are kept.
const MAX_TRIES: usize = 8;
const SIGHTINGS: usize = 8192;
const STRAY_MASKS: usize = 2048;
const CREDITS: usize = 1024;

/// A path looks its messages up while it has credit. A hit earns one, and a miss costs one.
const FIRST_CREDIT: i32 = 2000;
const MAX_CREDIT: i32 = 20_000;
/// What an attempt to learn a shape costs.
const LEARNING_COST: i32 = 2;
/// Every so many bytes, a path that has none gets a little credit, in case the input has changed.
const NEW_CREDIT: i32 = 300;
const NEW_CREDIT_BYTES: usize = 2 << 20;
/// A full table starts over after this many misses, which makes that a small part of their cost.
const MISSES_WHEN_FULL: usize = 20 * MAX_BLOCKS;

/// The node and the index of a shape. The entry of a free place is 0, since the root is no field.
#[derive(Clone, Copy, PartialEq)]
struct Entry(u32);

impl Entry {
    const FREE: Self = Self(0);
    const MAX_NODES: usize = (u32::MAX as usize + 1) / MAX_BLOCKS;

    fn new(node: NodeId, index: usize) -> Self {
        Self((node.index() * MAX_BLOCKS + index) as u32)
    }

    #[inline(always)]
    fn is_of(self, node: NodeId) -> bool {
        self.0 as usize / MAX_BLOCKS == node.index()
    }

    #[inline(always)]
    fn index(self) -> usize {
        self.0 as usize % MAX_BLOCKS
    }
}

/// A field that is looked up: the first `length` of `bytes`.
#[derive(Clone, Copy)]
struct Field<'a> {
    node: NodeId,
    bytes: &'a [u8; MAX_BYTES],
    length: usize,
    /// What stands for the interned name in it.
    name: u64,
}

/// A run of fields that have been counted by their shapes.
pub struct Counted {
    pub end: usize,
    pub headers: u64,
}

pub struct Shapes {
    table: Box<[Entry; TABLE]>,
    blocks: Vec<Block>,
    nodes: Vec<Traced>,
    /// The index of each shape, and where its nodes begin.
    learned: Vec<(usize, usize)>,
    /// The interned name that each shape is for, by its index.
    names: Box<[u64; MAX_BLOCKS]>,
    /// The count of each shape, by its index.
    counts: Box<[u64; MAX_BLOCKS]>,
    /// A part of the hash of messages that have been seen once. A shape is learned on second sight.
    sightings: Box<[u16; SIGHTINGS]>,
    /// A field is hashed by the high bits of its first and last 64 bytes. These are the bits that
    /// have been seen to vary without changing a shape, as in a `fixed64`, by path and length.
    strays: Box<[[u64; 2]; STRAY_MASKS]>,
    /// The credit of each path, for its short messages and for its long ones.
    credits: Box<[i32; CREDITS]>,
    bytes_since_credit: usize,
    misses_when_full: usize,
    /// Where the field that last missed begins, so that it is not looked up again.
    missed_at: usize,
}

fn boxed<T: Clone, const LENGTH: usize>(value: T) -> Box<[T; LENGTH]> {
    vec![value; LENGTH].try_into().ok().expect("the lengths are equal")
}

#[inline(always)]
fn stray_index(node: NodeId, length: usize) -> usize {
    (node.index() * 131 + length) % STRAY_MASKS
}

#[inline(always)]
fn credit_index(node: NodeId, length: usize) -> usize {
    (2 * node.index() + usize::from(length > 2 * BLOCK_BYTES)) % CREDITS
}

impl Shapes {
    pub fn new() -> Self {
        Self {
            table: boxed(Entry::FREE),
            blocks: Vec::new(),
            nodes: Vec::new(),
            learned: Vec::new(),
            names: boxed(0),
            counts: boxed(0),
            sightings: boxed(0),
            strays: boxed([0; 2]),
            credits: boxed(FIRST_CREDIT),
            bytes_since_credit: 0,
            misses_when_full: 0,
            missed_at: usize::MAX,
        }
    }

    /// Whether to look up the field of `length` bytes at index `at`.
    #[inline(always)]
    pub fn is_worth_trying(&self, node: NodeId, at: usize, length: usize) -> bool {
        (MIN_BYTES..=MAX_BYTES).contains(&length)
            && self.credits[credit_index(node, length)] > 0
            && at != self.missed_at
    }

    /// Counts the occurrences of `node` that `range` begins with, as far as they have known shapes.
    /// Their tags have `TAG_BYTES` bytes. A shape is learned when it is seen for the second time.
    #[inline(always)]
    pub fn count_run<const TAG_BYTES: usize>(
        &mut self,
        vectors: Vectors,
        counts: (&mut Paths, &mut Keys),
        node: NodeId,
        fields: (&Bytes, Range<usize>),
    ) -> Counted {
        match counts.0.plan.interning {
            None => vectors.run_with(
                #[inline(always)]
                move |it| self.run::<TAG_BYTES, false>(it, counts, node, fields),
            ),
            Some(_) => vectors.run_with(
                #[inline(always)]
                move |it| self.run::<TAG_BYTES, true>(it, counts, node, fields),
            ),
        }
    }

    /// With `HAS_NAMES`, the interned name in a field is a part of its shape.
    #[inline(always)]
    fn run<const TAG_BYTES: usize, const HAS_NAMES: bool>(
        &mut self,
        vectors: Vectors,
        (paths, keys): (&mut Paths, &mut Keys),
        node: NodeId,
        (within, range): (&Bytes, Range<usize>),
    ) -> Counted {
        let (data, mut at, mut headers, mut hits) = (within.data, range.start, 0, 0);
        let tag = data[at..].first_chunk::<TAG_BYTES>().copied();
        let needs_scan = HAS_NAMES && paths[node].hook == Hook::InternedNames;
        while let Some(bytes) = data[at..].first_chunk::<MAX_BYTES>()
            && bytes.first_chunk() == tag.as_ref()
            && let Some(word) = bytes[TAG_BYTES..].first_chunk()
            && let Some((prefix, payload)) = length_prefix(u64::from_le_bytes(*word))
            && let length = TAG_BYTES + prefix + payload
            && at + length <= range.end
            && let position = within.position(at)
            && (!needs_scan || keys.resolver.has_scanned(position))
            && let Some(name) =
                if HAS_NAMES { keys.resolver.name_within(position, length) } else { Some(0) }
        {
            let field = Field { node, bytes, length, name };
            let found = if length <= BLOCK_BYTES {
                hits += 1;
                self.find::<false, HAS_NAMES>(vectors, &field)
            } else if length <= MAX_BYTES
                && let credit @ 1.. = &mut self.credits[credit_index(node, length)]
            {
                *credit = MAX_CREDIT.min(*credit + 1);
                self.find::<true, HAS_NAMES>(vectors, &field)
            } else {
                break;
            };
            match found {
                Ok(index) => self.counts[index] += 1,
                Err(hash) => {
                    self.missed_at = at;
                    self.miss((paths, keys), field, position, hash);
                    break;
                }
            }
            (at, headers) = (at + length, headers + (TAG_BYTES + prefix) as u64);
        }
        let credit = &mut self.credits[credit_index(node, 0)];
        *credit = MAX_CREDIT.min(credit.saturating_add(hits));
        Counted { end: at, headers }
    }

    /// The index of the shape of `field`, or else its hash.
    #[inline(always)]
    fn find<const IS_LONG: bool, const HAS_NAMES: bool>(
        &self,
        vectors: Vectors,
        field: &Field,
    ) -> Result<usize, usize> {
        let &Field { node, bytes, length, name } = field;
        const SPREAD: u64 = 0x9e37_79b9_7f4a_7c15;
        let (parts, strays) =
            (bytes.as_chunks::<BLOCK_BYTES>().0, &self.strays[stray_index(node, length)]);
        let mut bits = vectors.high_bits(&parts[0]) & !strays[0];
        if !IS_LONG {
            // The shift drops the bytes that follow the field.
            bits = bits.wrapping_shl((BLOCK_BYTES - length) as u32);
        } else if let Some(last) = bytes[..length].last_chunk() {
            bits = bits.wrapping_mul(SPREAD) ^ vectors.high_bits(last) & !strays[1];
        }
        let seed = (node.index() * MAX_BYTES + length) as u64 ^ name;
        let product = u128::from(bits ^ seed.wrapping_mul(SPREAD)) * u128::from(SPREAD);
        let hash = ((product >> 64) as u64 ^ (product as u64) >> 32) as usize;
        let mut place = hash;
        loop {
            let entry = self.table[place % TABLE];
            // The first block holds the length, so the others are there if it fits.
            if entry.is_of(node)
                && let Some(first) = self.blocks.get(entry.index())
                && first.fits(vectors, &parts[0])
            {
                let mut fits = !HAS_NAMES || self.names[entry.index()] == name;
                if IS_LONG {
                    let count = length.div_ceil(BLOCK_BYTES);
                    for (block, bytes) in
                        self.blocks[entry.index()..][1..count].iter().zip(&parts[1..])
                    {
                        fits &= block.fits(vectors, bytes);
                    }
                }
                if fits {
                    return Ok(entry.index());
                }
            }
            std::hint::cold_path();
            place = place.wrapping_add(1);
            if entry == Entry::FREE || place.wrapping_sub(hash) == MAX_TRIES {
                return Err(hash);
            }
        }
    }

    #[inline(never)]
    fn miss(
        &mut self,
        (paths, keys): (&mut Paths, &mut Keys),
        field: Field,
        position: u64,
        hash: usize,
    ) {
        let (node, name, field) = (field.node, field.name, &field.bytes[..field.length]);
        // The lookup has been credited as if it hit.
        let credit = &mut self.credits[credit_index(node, field.len())];
        *credit -= 2;
        if self.blocks.len() + field.len().div_ceil(BLOCK_BYTES) > MAX_BLOCKS {
            self.misses_when_full += 1;
            if self.misses_when_full == MISSES_WHEN_FULL {
                self.flush(&mut paths.tally);
            }
            return;
        }
        let (sighting, mark) = (&mut self.sightings[hash % SIGHTINGS], (hash >> 16) as u16 | 1);
        if std::mem::replace(sighting, mark) != mark || node.index() >= Entry::MAX_NODES {
            return;
        }
        let mut places = (0..MAX_TRIES).map(|attempt| hash.wrapping_add(attempt) % TABLE);
        let Some(place) = places.find(|&place| self.table[place] == Entry::FREE) else { return };
        *credit -= LEARNING_COST;
        let Some(form) = Form::of(paths, keys, node, (field, position)) else { return };
        let strays = &mut self.strays[stray_index(node, field.len())];
        let last = field.len().saturating_sub(BLOCK_BYTES);
        let widened = [strays[0] | form.stray_high_bits(0), strays[1] | form.stray_high_bits(last)];
        // If the hash has changed, the shape is learned when it is next seen.
        if std::mem::replace(strays, widened) == widened {
            self.table[place] = Entry::new(node, self.blocks.len());
            self.names[self.blocks.len()] = name;
            self.learned.push((self.blocks.len(), self.nodes.len()));
            self.blocks.extend(form.blocks());
            self.nodes.extend(form.nodes);
        }
    }

    /// Notes that the walk has come `bytes` further.
    #[inline]
    pub fn advance(&mut self, bytes: usize) {
        self.bytes_since_credit += bytes;
        if self.bytes_since_credit > NEW_CREDIT_BYTES {
            self.bytes_since_credit = 0;
            self.credits.iter_mut().for_each(|credit| *credit = NEW_CREDIT.max(*credit));
        }
    }

    /// Moves the counts to the tally, and forgets every shape.
    pub fn flush(&mut self, tally: &mut Tally) {
        for (index, first_node) in self.learned.drain(..) {
            if let times @ 1.. = std::mem::take(&mut self.counts[index]) {
                form::count(tally, &self.nodes[first_node..], &self.blocks[index..], times);
            }
        }
        if !self.blocks.is_empty() {
            self.table.fill(Entry::FREE);
        }
        self.blocks.clear();
        self.nodes.clear();
        self.misses_when_full = 0;
    }
}
