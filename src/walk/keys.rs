//! From the raw bytes of a split's key to the node of its value. Text is made only on first sight.

use ahash::RandomState;
use hashbrown::HashTable;

use crate::tally::NodeId;

/// Longer keys are not remembered.
const MAX_KEY_BYTES: usize = 256;
/// One value can be written in any number of ways, so the table starts over at this size.
const MAX_BYTES: usize = 4 << 20;

struct Known {
    split: NodeId,
    /// The key is `None` for a message that has none.
    key: Option<Box<[u8]>>,
    value: NodeId,
}

#[derive(Default)]
pub struct KnownKeys {
    table: HashTable<Known>,
    hasher: RandomState,
    bytes: usize,
}

impl KnownKeys {
    #[inline]
    pub fn find(&self, split: NodeId, key: Option<&[u8]>) -> Option<NodeId> {
        if key.is_some_and(|key| key.len() > MAX_KEY_BYTES) {
            return None;
        }
        let is_it = |known: &Known| known.split == split && known.key.as_deref() == key;
        self.table.find(self.hasher.hash_one((split, key)), is_it).map(|known| known.value)
    }

    pub fn remember(&mut self, split: NodeId, key: Option<&[u8]>, value: NodeId) {
        let length = key.map_or(0, <[u8]>::len);
        if length > MAX_KEY_BYTES {
            return;
        } else if self.bytes > MAX_BYTES {
            *self = Self::default();
        }
        self.bytes += length + 2 * size_of::<Known>();
        let hash = |known: &Known| self.hasher.hash_one((known.split, known.key.as_deref()));
        let known = Known { split, key: key.map(Box::from), value };
        self.table.insert_unique(hash(&known), known, hash);
    }
}
