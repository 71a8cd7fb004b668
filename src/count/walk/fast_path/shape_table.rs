//! The shapes that have been learned, and how a field finds its own among them.

use super::mask::{self, BLOCK_BYTES, Block, MAX_BYTES, ShapeMask, Traced};
use crate::count::tally::{NodeId, Tally};
use crate::count::walk::vectors::Vectors;

/// The most blocks that all shapes have together. A shape is known by the index of its first.
pub const MAX_BLOCKS: usize = 16_384;
/// The places are kept sparse, so that a miss seldom compares any shape.
const PLACES: usize = 2 * MAX_BLOCKS;
/// How many shapes with one hash are kept.
const MAX_TRIES: usize = 8;
const HASH_MASKS: usize = 2048;

/// A place holds the node and the index of a shape in one number. The root is no field, so 0 is free.
type Bucket = u32;
const FREE: Bucket = 0;
const MAX_NODES: usize = Bucket::MAX as usize / MAX_BLOCKS + 1;

/// The bits that are hashed of a field's first 64 high bits, of an early word and of its last 64
/// high bits. Only those that every shape of that path and length fixes may take part, so the masks
/// narrow as shapes are learned. They are 0 until the first is.
type HashMask = [u64; 3];

/// A field that is looked up: the first `length` of `bytes`.
#[derive(Clone, Copy)]
pub struct SoughtField<'a> {
    pub node: NodeId,
    pub bytes: &'a [u8; MAX_BYTES],
    pub length: usize,
    /// The number that stands for the interned name in the field.
    pub name: u64,
}

impl SoughtField<'_> {
    #[inline(always)]
    fn mask_index(&self) -> usize {
        (self.node.index() * 131 + self.length) % HASH_MASKS
    }
}

pub struct ShapeTable {
    places: Box<[Bucket; PLACES]>,
    hash_masks: Box<[HashMask; HASH_MASKS]>,
    blocks: Vec<Block>,
    nodes: Vec<Traced>,
    /// The index of each shape, and where its nodes begin.
    learned: Vec<(usize, usize)>,
    /// The interned name that each shape is for, and its count, by its index.
    names: Box<[u64; MAX_BLOCKS]>,
    counts: Box<[u64; MAX_BLOCKS]>,
}

/// A table of zeros takes memory only where it is written to.
pub fn filled<T: Clone, const LENGTH: usize>(value: T) -> Box<[T; LENGTH]> {
    vec![value; LENGTH].try_into().ok().expect("the lengths are equal")
}

/// The table's parts, borrowed once so that a loop can keep them in registers.
pub struct Lookup<'t> {
    places: &'t [Bucket; PLACES],
    hash_masks: &'t [HashMask; HASH_MASKS],
    blocks: &'t [Block],
    names: &'t [u64; MAX_BLOCKS],
    counts: &'t mut [u64; MAX_BLOCKS],
}

impl Lookup<'_> {
    /// Counts `field` if its shape is known, or else returns its hash. `compared_in_vain` is called
    /// for each shape that was in the way.
    #[inline(always)]
    pub fn count<const IS_LONG: bool, const HAS_NAMES: bool>(
        &mut self,
        vectors: Vectors,
        field: SoughtField,
        mut compared_in_vain: impl FnMut(),
    ) -> Result<(), usize> {
        const SPREAD: u64 = 0x9e37_79b9_7f4a_7c15;
        let SoughtField { node, bytes, length, name } = field;
        let parts = bytes.as_chunks::<BLOCK_BYTES>().0;
        let mask = &self.hash_masks[field.mask_index()];
        let mut high_bits = vectors.high_bits(&parts[0]) & mask[0];
        if IS_LONG && let Some(last) = bytes[..length].last_chunk() {
            high_bits ^= (vectors.high_bits(last) & mask[2]).rotate_left(21);
        }
        let others = mask::early_word(bytes) & mask[1] ^ name ^ (node.index() as u64) << 44;
        let mixed = high_bits.wrapping_mul(SPREAD).rotate_left(32) ^ others;
        let product = u128::from(mixed) * u128::from(SPREAD);
        let hash = ((product >> 64) as usize ^ (product >> 32) as usize) as u32 as usize;
        for attempt in 0..MAX_TRIES {
            let place = self.places[(hash + attempt) % PLACES];
            let index = place as usize % MAX_BLOCKS;
            // The first block holds the length, so the others are there if it fits.
            if place as usize / MAX_BLOCKS == node.index()
                && let Some(first) = self.blocks.get(index)
                && first.fits(vectors, &parts[0])
            {
                let mut fits = !HAS_NAMES || self.names[index] == name;
                let count = if IS_LONG { length.div_ceil(BLOCK_BYTES) } else { 1 };
                for (offset, part) in parts.iter().enumerate().take(count).skip(1) {
                    fits &= self.blocks[index + offset].fits(vectors, part);
                }
                if fits {
                    self.counts[index] += 1;
                    return Ok(());
                }
            }
            std::hint::cold_path();
            if place == FREE {
                break;
            }
            compared_in_vain();
        }
        Err(hash)
    }
}

impl ShapeTable {
    pub fn new() -> Self {
        Self {
            places: filled(FREE),
            hash_masks: filled([0; 3]),
            blocks: Vec::new(),
            nodes: Vec::new(),
            learned: Vec::new(),
            names: filled(0),
            counts: filled(0),
        }
    }

    #[inline(always)]
    pub fn lookup(&mut self) -> Lookup<'_> {
        let Self { places, hash_masks, blocks, names, counts, .. } = self;
        Lookup { places, hash_masks, blocks, names, counts }
    }

    pub fn is_full(&self) -> bool {
        self.blocks.len() + MAX_BYTES / BLOCK_BYTES > MAX_BLOCKS
    }

    /// Adds the shape of `field`, if there is a place for it and `shape_of` gives one. The table must
    /// not be full.
    pub fn learn<'a>(
        &mut self,
        field: SoughtField<'a>,
        hash: usize,
        shape_of: impl FnOnce() -> Option<ShapeMask<'a>>,
    ) {
        let mut places = (0..MAX_TRIES).map(|attempt| (hash + attempt) % PLACES);
        let place =
            places.find(|&place| self.places[place] == FREE && field.node.index() < MAX_NODES);
        let Some(place) = place else { return };
        let Some(shape) = shape_of() else { return };
        let last = field.length.saturating_sub(BLOCK_BYTES);
        let fixed =
            [shape.steady_high_bits(0), shape.early_word_mask(), shape.steady_high_bits(last)];
        let mask = &mut self.hash_masks[field.mask_index()];
        let narrowed =
            std::array::from_fn(|at| fixed[at] & if *mask == [0; 3] { u64::MAX } else { mask[at] });
        // If the hash has changed, the shape is learned when it is next seen.
        if std::mem::replace(mask, narrowed) == narrowed {
            let index = self.blocks.len();
            self.places[place] = (field.node.index() * MAX_BLOCKS + index) as Bucket;
            self.names[index] = field.name;
            self.learned.push((index, self.nodes.len()));
            self.blocks.extend(shape.blocks());
            self.nodes.extend(shape.nodes);
        }
    }

    /// Moves the counts to the tally, and forgets every shape.
    pub fn flush(&mut self, tally: &mut Tally) {
        if !self.learned.is_empty() {
            self.places.fill(FREE);
        }
        for (index, first_node) in self.learned.drain(..) {
            if let times @ 1.. = std::mem::take(&mut self.counts[index]) {
                mask::count(tally, &self.nodes[first_node..], &self.blocks[index..], times);
            }
        }
        self.blocks.clear();
        self.nodes.clear();
    }
}
