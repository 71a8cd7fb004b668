//! The descriptor sets that inputs bring with them: the distinct ones, in order, up to a limit.

use ahash::AHashSet;
use xxhash_rust::xxh3::xxh3_128;

use crate::base::compression::Codec;
use crate::base::wire;
use crate::count::dialect::EmbeddedSchema;
use crate::count::tally::Findings;

/// The limit on all the sets together, after inflating. Real ones take a few hundred kilobytes.
pub const MAX_DESCRIPTOR_BYTES: usize = 8 << 20;

#[derive(Default)]
pub struct Descriptors {
    seen: AHashSet<u128>,
    bytes: usize,
}

impl Descriptors {
    /// Adds the new sets in a `carrier`: the payload of a field that holds descriptor sets.
    pub fn add(&mut self, schema: &EmbeddedSchema, carrier: &[u8], findings: &mut Findings) {
        if carrier.len() > MAX_DESCRIPTOR_BYTES {
            findings.lacks_descriptor_sets = true;
            return;
        }
        let sets = wire::fields(carrier).filter(|field| schema.sets.contains(&field.tag));
        for stored in sets.map(|field| field.payload).filter(|stored| !stored.is_empty()) {
            let hash = xxh3_128(stored);
            let room = MAX_DESCRIPTOR_BYTES.saturating_sub(self.bytes);
            if self.seen.contains(&hash) {
                continue;
            } else if room == 0 {
                findings.lacks_descriptor_sets = true;
                return;
            }
            self.seen.insert(hash);
            let mut set = Vec::new();
            let is_read = match Codec::by_magic(stored) {
                Some(codec) => codec.inflate(stored, &mut set, room).is_ok(),
                None => {
                    set.extend(stored);
                    set.len() <= room
                }
            };
            // A set uses up room even if it is not kept, which bounds the time spent on inflating.
            // Each set is charged at least for its `Vec` and its hash.
            self.bytes += set.len().max(size_of::<Vec<u8>>() + size_of::<u128>());
            if is_read {
                findings.descriptor_sets.push(set);
            } else {
                findings.lacks_descriptor_sets = true;
            }
        }
    }
}
