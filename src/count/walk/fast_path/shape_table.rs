//! The hash table of the shapes that have been learned.
//!
//! A field is hashed by bits that are likely to be the same in all fields of its shape. The hash
//! picks a bucket, which names a shape, and the field is then compared with that shape's blocks. A
//! field or shape is long if it has more than one block, and otherwise short.

use super::mask::{self, BLOCK_BYTES, Block, MAX_BYTES, RecordShape, ShapeMask, ShapeNode};
use crate::base::prefetch;
use crate::count::tally::{NodeId, Tally};
use crate::count::walk::vectors::Vectors;

/// The most blocks that all shapes have together. A shape's index is that of its first block.
pub const MAX_BLOCKS: usize = 16_384;
/// At most half of the buckets are used, so that a miss seldom compares any shape.
const BUCKETS: usize = 2 * MAX_BLOCKS;
/// How many consecutive buckets are probed for one hash.
const MAX_TRIES: usize = 8;
const HASH_MASKS: usize = 2048;

/// What a bucket holds. From the high bits down, that is a shape's node, a bit for a long shape,
/// and the shape's index. The root, node 0, has no shapes, so 0 marks a free bucket.
type PackedShape = u32;
const FREE: PackedShape = 0;
const LONG: PackedShape = MAX_BLOCKS as PackedShape;

/// Which bits of a field are hashed. Mask 0 is for the high bits of its first 64 bytes, mask 1 for
/// its [`mask::early_word`], and mask 2 for the high bits of its last 64 bytes. Only bits that are
/// constant within each shape of that path and length may be hashed, so the masks narrow as shapes
/// are learned. They are 0 until the first shape is learned.
type HashMask = [u64; 3];

/// A field that is looked up: the first `length` of `bytes`.
#[derive(Clone, Copy)]
pub struct SoughtField<'a> {
    pub node: NodeId,
    pub bytes: &'a [u8; MAX_BYTES],
    pub length: usize,
    /// What tells the field's shape apart besides its tags and lengths: a hash of its tracked keys
    /// and, for a record, also its length and its framing.
    pub context: u64,
}

/// Only the high bits of a hash are well mixed.
#[derive(Clone, Copy)]
pub struct Hash(pub u64);

impl Hash {
    #[inline(always)]
    fn of(high_bits: u64, others: u64, path_bits: PackedShape) -> Self {
        const SPREAD: u64 = 0x9e37_79b9_7f4a_7c15;
        let mixed =
            (high_bits ^ u64::from(path_bits)).wrapping_mul(SPREAD).rotate_left(32) ^ others;
        Self(mixed.wrapping_mul(SPREAD))
    }

    #[inline(always)]
    fn bucket(self, attempt: usize) -> usize {
        ((self.0 >> (u64::BITS - BUCKETS.ilog2())) as usize + attempt) % BUCKETS
    }
}

/// The index of a path's first hash mask. It has one for each length of field, and 131 is a prime
/// that spreads the paths out. Paths may share a mask, which only narrows it.
fn first_mask(node: NodeId) -> usize {
    node.index() * 131 % HASH_MASKS
}

/// The bits of a [`PackedShape`] that stand for `node`, if its id fits in them.
fn path_bits_of(node: NodeId) -> Option<PackedShape> {
    PackedShape::try_from(node.index()).ok()?.checked_mul(2 * LONG)
}

struct LearnedShape {
    /// The index of its first block.
    index: usize,
    /// The index of its first entry in the table's `nodes`.
    first_node: usize,
    record: Option<RecordShape>,
}

pub struct ShapeTable {
    buckets: Box<[PackedShape; BUCKETS]>,
    hash_masks: Box<[HashMask; HASH_MASKS + MAX_BYTES]>,
    blocks: Vec<Block>,
    nodes: Vec<ShapeNode>,
    learned: Vec<LearnedShape>,
    /// The context that each shape is for, and its count, by its index.
    contexts: Vec<u64>,
    counts: Vec<u64>,
}

/// An array filled with `value`, which is written even if it is zero. Otherwise the system would
/// map a shared page of zeros on the first read and replace it on the first write, which interrupts
/// every other thread.
pub fn filled<T: Clone, const LENGTH: usize>(value: T) -> Box<[T; LENGTH]> {
    let values = Vec::from_iter(std::iter::repeat_n(std::hint::black_box(value), LENGTH));
    values.try_into().ok().expect("the lengths are equal")
}

/// A view of the table for one path, borrowed once so that a loop can keep it in registers.
pub struct Lookup<'t> {
    buckets: &'t [PackedShape; BUCKETS],
    /// By the length of the field.
    hash_masks: &'t [HashMask; MAX_BYTES + 1],
    blocks: &'t [Block],
    contexts: &'t [u64],
    path_bits: PackedShape,
}

impl Lookup<'_> {
    /// Moves past the fields that `rest` begins with, as long as they are of the commonest sort:
    /// one block long, with a length prefix of `PREFIX` bytes, and with a shape in the first bucket
    /// probed. `take` gets the shape index of each field. `context_of` gets the bytes from the
    /// field on and its length, and returns its context. The result is the number of fields.
    ///
    /// Most of a large trace's time is spent here, so every other case is left to [`Self::find`].
    #[inline(always)]
    pub fn find_common<const TAG_BYTES: usize, const PREFIX: usize, const HAS_KEYS: bool>(
        &self,
        vectors: Vectors,
        rest: &mut &[u8],
        mut context_of: impl FnMut(&[u8], usize) -> u64,
        mut take: impl FnMut(usize),
    ) -> u64 {
        let mut count = 0;

        while let Some(bytes) = rest.first_chunk::<BLOCK_BYTES>()
            && let payload = short_payload::<TAG_BYTES, PREFIX>(bytes)
            && payload <= BLOCK_BYTES - TAG_BYTES - PREFIX
        {
            prefetch::lines::<1>(rest);
            let length = TAG_BYTES + PREFIX + payload;
            let context = context_of(rest, length);
            let mask = &self.hash_masks[length];
            let others = mask::early_word(bytes) & mask[1] ^ context;
            let hash = Hash::of(vectors.high_bits(bytes) & mask[0], others, self.path_bits);
            // As in `find`, the index is out of range unless this is a short shape of this path.
            let index = (self.buckets[hash.bucket(0)] ^ self.path_bits) as usize;
            let Some(shape) = self.blocks.get(index) else { break };
            if (HAS_KEYS && self.contexts[index] != context) || !shape.fits(vectors, bytes) {
                break;
            }
            take(index);
            count += 1;
            *rest = &rest[length..];
        }
        count
    }

    /// The index of the shape of `field` if that is known, or else its hash. `on_collision` is
    /// called each time that a bucket holds another shape and the next is probed.
    #[inline(always)]
    pub fn find<const IS_LONG: bool, const HAS_KEYS: bool>(
        &self,
        vectors: Vectors,
        field: SoughtField,
        mut on_collision: impl FnMut(),
    ) -> Result<usize, Hash> {
        let SoughtField { bytes, length, context, .. } = field;
        let chunks = bytes.as_chunks::<BLOCK_BYTES>().0;
        let mask = &self.hash_masks[length];
        let mut high_bits = vectors.high_bits(&chunks[0]) & mask[0];
        if IS_LONG && let Some(last) = bytes[..length].last_chunk() {
            high_bits ^= (vectors.high_bits(last) & mask[2]).rotate_left(21);
        }
        let hash =
            Hash::of(high_bits, mask::early_word(&chunks[0]) & mask[1] ^ context, self.path_bits);
        let path_bits = self.path_bits | if IS_LONG { LONG } else { 0 };
        let mut attempt = 0;
        loop {
            let bucket = self.buckets[hash.bucket(attempt)];
            // The XOR clears the bits above the index only if the path and the bit for a long shape
            // are the same. Otherwise the result is out of range for `blocks`.
            let index = (bucket ^ path_bits) as usize;
            // The context or the first block includes the length. So if they match, the shape has
            // as many blocks as the field.
            if let Some(first) = self.blocks.get(index)
                && (!HAS_KEYS || self.contexts[index] == context)
                && first.fits(vectors, &chunks[0])
                && (!IS_LONG || self.rest_fits(vectors, index, field))
            {
                return Ok(index);
            }
            std::hint::cold_path();
            attempt += 1;
            if bucket == FREE || attempt == MAX_TRIES {
                return Err(hash);
            }
            on_collision();
        }
    }

    #[inline(always)]
    fn rest_fits(&self, vectors: Vectors, index: usize, field: SoughtField) -> bool {
        let chunks = field.bytes.as_chunks::<BLOCK_BYTES>().0;
        let mut fits = self.blocks[index + 1].fits(vectors, &chunks[1]);
        let mut offset = 2;
        while fits && offset * BLOCK_BYTES < field.length {
            fits = self.blocks[index + offset].fits(vectors, &chunks[offset]);
            offset += 1;
        }
        fits
    }
}

/// The length of the payload of `field`, if that is under 128 and its prefix is one byte or padded
/// to four, as `PREFIX` says. The result is 128 or more for any other prefix.
#[inline(always)]
fn short_payload<const TAG_BYTES: usize, const PREFIX: usize>(field: &[u8; BLOCK_BYTES]) -> usize {
    const PADDED_ZERO: u32 = 0x0080_8080;
    match field[TAG_BYTES..].first_chunk() {
        Some(&prefix) if PREFIX == 4 => {
            u32::from_le_bytes(prefix).wrapping_sub(PADDED_ZERO) as usize
        }
        _ => field[TAG_BYTES].into(),
    }
}

impl ShapeTable {
    pub fn new() -> Self {
        Self {
            buckets: filled(FREE),
            hash_masks: filled([0; 3]),
            blocks: Vec::new(),
            nodes: Vec::new(),
            learned: Vec::new(),
            contexts: Vec::new(),
            counts: Vec::new(),
        }
    }

    /// The lookup for a path, and the count of each shape by its index. Returns `None` if the
    /// node's id is too high to fit in a `PackedShape`.
    #[inline(always)]
    pub fn lookup(&mut self, node: NodeId) -> Option<(Lookup<'_>, &mut [u64])> {
        let Self { buckets, hash_masks, blocks, contexts, counts, .. } = self;
        let hash_masks = hash_masks[first_mask(node)..].first_chunk()?;
        // With equal lengths, one check of an index serves all three.
        let contexts = &contexts[..blocks.len()];
        let counts = &mut counts[..blocks.len()];
        Some((
            Lookup { buckets, hash_masks, blocks, contexts, path_bits: path_bits_of(node)? },
            counts,
        ))
    }

    pub fn is_full(&self) -> bool {
        self.blocks.len() + MAX_BYTES / BLOCK_BYTES > MAX_BLOCKS
    }

    /// Adds the shape of `field`, if a bucket is free and `shape_of` gives one. The table must not
    /// be full.
    pub fn learn<'a>(
        &mut self,
        field: SoughtField<'a>,
        hash: Hash,
        shape_of: impl FnOnce() -> Option<ShapeMask<'a>>,
    ) {
        let mut buckets = (0..MAX_TRIES).map(|attempt| hash.bucket(attempt));
        let Some(bucket) = buckets.find(|&bucket| self.buckets[bucket] == FREE) else { return };
        let Some(path_bits) = path_bits_of(field.node) else { return };
        let Some(shape) = shape_of() else { return };
        // The hash may use only bits that are constant within this shape too.
        let last = field.length.saturating_sub(BLOCK_BYTES);
        let fixed =
            [shape.steady_high_bits(0), shape.early_word_mask(), shape.steady_high_bits(last)];
        let mask = &mut self.hash_masks[first_mask(field.node) + field.length];
        let mut narrowed = fixed;
        if *mask != [0; 3] {
            narrowed = std::array::from_fn(|at| fixed[at] & mask[at]);
        }
        if *mask != narrowed {
            // `hash` was made with the old mask, so the shape is learned when it is next seen.
            *mask = narrowed;
            return;
        }
        let index = self.blocks.len();
        // All the room is reserved at once, since growing an aligned allocation would copy it.
        self.blocks.reserve_exact(MAX_BLOCKS - index);
        let long_bit = if field.length > BLOCK_BYTES { LONG } else { 0 };
        self.buckets[bucket] = path_bits | long_bit | index as PackedShape;
        self.learned.push(LearnedShape {
            index,
            first_node: self.nodes.len(),
            record: shape.record,
        });
        self.blocks.extend(shape.blocks());
        self.contexts.resize(self.blocks.len(), field.context);
        self.counts.resize(self.blocks.len(), 0);
        self.nodes.extend(shape.nodes);
    }

    /// Moves the counts to the tally, and forgets every shape. It returns the sum of the counts.
    pub fn flush(&mut self, tally: &mut Tally) -> u64 {
        let hits = self.counts.iter().sum();
        if !self.learned.is_empty() {
            self.buckets.fill(FREE);
        }
        for LearnedShape { index, first_node, record } in self.learned.drain(..) {
            let times = self.counts[index];
            if times > 0 {
                mask::count(tally, &self.nodes[first_node..], &self.blocks[index..], record, times);
            }
        }
        self.blocks.clear();
        self.contexts.clear();
        self.counts.clear();
        self.nodes.clear();
        hits
    }
}
