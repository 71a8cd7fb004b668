//! Counting small messages by their shape: the same path, tags and lengths, with other values.
//!
//! A message that fits a known shape costs one comparison, however many fields it has. Each shape
//! is walked once at the end, with its count as the weight.

use super::form::{Form, HALF_BYTES, MAX_BYTES};
use crate::plan::Paths;
use crate::tally::NodeId;
use crate::walk::vectors::Vectors;

const MAX_SHAPES: usize = 4096;
/// The table is kept sparse, so that a miss seldom compares any shape.
const TABLE: usize = 8 * MAX_SHAPES;
/// How many shapes with one hash are kept.
const MAX_TRIES: usize = 4;
const SIGHTINGS: usize = 8192;
const STRAY_MASKS: usize = 1024;
const CREDITS: usize = 1024;

/// A path looks its messages up while it has credit. A hit earns one, and a miss costs one.
const FIRST_CREDIT: i32 = 2000;
const MAX_CREDIT: i32 = 20_000;
/// What an attempt to learn a shape costs.
const LEARNING_COST: i32 = 4;
/// Every so many bytes, a path that has none gets a little credit, in case the input has changed.
const NEW_CREDIT: i32 = 300;
const NEW_CREDIT_BYTES: usize = 2 << 20;
/// A full table starts over after this many misses, which makes that a small part of their cost.
const MISSES_WHEN_FULL: u32 = 100 * MAX_SHAPES as u32;

#[derive(Clone, Copy, Default)]
struct Use {
    count: u64,
    node: NodeId,
}

#[derive(Clone, Copy, Default)]
struct StrayBits {
    /// The high bits that have been seen to vary without changing a shape, as in a `fixed64`. The
    /// hash leaves them out.
    ignored: [u64; 2],
}

pub struct Shapes {
    /// One more than the index of a shape, by hash. 0 is free.
    table: Box<[u16; TABLE]>,
    forms: Vec<Form>,
    uses: Vec<Use>,
    /// A part of the hash of messages that have been seen once. A shape is learned on second sight.
    sightings: Box<[u16; SIGHTINGS]>,
    /// The stray bits, by a hash of path and length.
    strays: Box<[StrayBits; STRAY_MASKS]>,
    /// The credit of each path, by its node.
    credits: Box<[i32; CREDITS]>,
    bytes_since_credit: usize,
    misses_when_full: u32,
}

fn boxed<T: Clone, const LENGTH: usize>(value: T) -> Box<[T; LENGTH]> {
    vec![value; LENGTH].try_into().ok().expect("the lengths are equal")
}

#[inline(always)]
fn stray_index(node: NodeId, length: usize) -> usize {
    (node.index() * 131 + length) % STRAY_MASKS
}

impl Shapes {
    pub fn new() -> Self {
        Self {
            table: boxed(0),
            forms: Vec::new(),
            uses: Vec::new(),
            sightings: boxed(0),
            strays: boxed(StrayBits::default()),
            credits: boxed(FIRST_CREDIT),
            bytes_since_credit: 0,
            misses_when_full: 0,
        }
    }

    #[inline(always)]
    pub fn is_worth_trying(&self, node: NodeId) -> bool {
        self.credits[node.index() % CREDITS] > 0
    }

    /// Counts the field of `length` bytes that `bytes` begin with if it has a known shape, and says
    /// whether it has. If it is seen for the second time, its shape is learned.
    #[inline(always)]
    pub fn count(
        &mut self,
        vectors: Vectors,
        paths: &mut Paths,
        node: NodeId,
        (bytes, length): (&[u8; MAX_BYTES], usize),
    ) -> bool {
        const SPREAD: u64 = 0x9e37_79b9_7f4a_7c15;
        let Ok(halves) = <&[_; 2]>::try_from(bytes.as_chunks::<HALF_BYTES>().0) else {
            return false;
        };
        let (is_long, ignored) =
            (length > HALF_BYTES, self.strays[stray_index(node, length)].ignored);
        let high_bits = |half: usize| vectors.high_bits(&halves[half]) & !ignored[half];
        // The shift drops the bytes that follow the field.
        let bits = match is_long {
            false => high_bits(0) << (HALF_BYTES - length),
            true => high_bits(0).wrapping_mul(SPREAD) ^ high_bits(1) << (MAX_BYTES - length),
        };
        let product =
            u128::from(bits ^ (node.index() << 8 | length) as u64 ^ SPREAD) * u128::from(SPREAD);
        let hash = ((product >> 64) as u64 ^ product as u64).wrapping_mul(SPREAD) >> 32;
        for attempt in 0..MAX_TRIES {
            let index = usize::from(self.table[(hash as usize + attempt) % TABLE]).wrapping_sub(1);
            let (Some(form), Some(used)) = (self.forms.get(index), self.uses.get_mut(index)) else {
                break;
            };
            if used.node == node && form.fits(halves, is_long) {
                used.count += 1;
                let credit = &mut self.credits[node.index() % CREDITS];
                *credit = MAX_CREDIT.min(*credit + 1);
                return true;
            }
        }
        self.miss(paths, node, &bytes[..length], hash as usize);
        false
    }

    #[inline(never)]
    fn miss(&mut self, paths: &mut Paths, node: NodeId, field: &[u8], hash: usize) {
        self.credits[node.index() % CREDITS] -= 1;
        if self.forms.len() == MAX_SHAPES {
            self.misses_when_full += 1;
            if self.misses_when_full == MISSES_WHEN_FULL {
                self.flush(paths);
            }
            return;
        }
        let (sighting, mark) = (&mut self.sightings[hash % SIGHTINGS], (hash >> 16) as u16 | 1);
        if std::mem::replace(sighting, mark) != mark {
            return;
        }
        let mut places = (0..MAX_TRIES).map(|attempt| (hash + attempt) % TABLE);
        let Some(place) = places.find(|&place| self.table[place] == 0) else { return };
        self.credits[node.index() % CREDITS] -= LEARNING_COST;
        let Some(form) = Form::of(paths, node, field) else { return };
        let (strays, ignored) =
            (form.stray_high_bits(field), &mut self.strays[stray_index(node, field.len())].ignored);
        let widened = [ignored[0] | strays as u64, ignored[1] | (strays >> 64) as u64];
        // If the hash has changed, the shape is learned when it is next seen.
        if std::mem::replace(ignored, widened) == widened {
            self.forms.push(form);
            self.uses.push(Use { count: 0, node });
            self.table[place] = self.forms.len() as u16;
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
    pub fn flush(&mut self, paths: &mut Paths) {
        if !self.forms.is_empty() {
            self.table.fill(0);
        }
        for (form, used) in self.forms.drain(..).zip(self.uses.drain(..)) {
            if used.count > 0 {
                form.count(paths, used.node, used.count);
            }
        }
        self.misses_when_full = 0;
    }
}
