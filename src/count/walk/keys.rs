//! From a message to the node of its value in a split. Keys are looked up by their raw bytes, and
//! their text is made only on first sight.

use std::borrow::Cow;

use ahash::RandomState;
use hashbrown::HashTable;

use super::resolver::Resolver;
use crate::count::plan::Split;
use crate::count::tally::NodeId;
use crate::schema::Definitions;

/// Longer keys are not remembered.
const MAX_KEY_BYTES: usize = 256;
/// The table is emptied at this size. The limit on values does not bound it, since many raw keys
/// can give one value.
const MAX_BYTES: usize = 4 << 20;

/// What one thread needs in order to find the value of a message in a split.
#[derive(Default)]
pub struct Keys {
    pub resolver: Resolver,
    pub known: KnownKeys,
}

/// The raw bytes of the key of `message`, if it has one. The tracker's answer comes first, and is
/// found by the `position` of the message's first byte.
#[inline]
pub fn key_of<'a>(
    split: &'a Split,
    definitions: &Definitions,
    resolver: &'a mut Resolver,
    message: &'a [u8],
    position: u64,
) -> Option<Cow<'a, [u8]>> {
    let Some(slot) = split.slot else { return split.key.find(definitions, message, &|_| None) };
    resolver.skip_to(position);
    let resolver = &*resolver;
    // The key lies in a `holder`, which is the message itself or one within it.
    let tracked = |holder: &[u8]| {
        let index = holder.as_ptr().addr() - message.as_ptr().addr();
        resolver.key_at(position + index as u64, slot)
    };
    split.key.find(definitions, message, &tracked)
}

struct KnownKey {
    split: NodeId,
    key: Option<Box<[u8]>>,
    value: NodeId,
}

/// The keys whose values are known to have paths of their own, so that they need only counting.
#[derive(Default)]
pub struct KnownKeys {
    table: HashTable<KnownKey>,
    hasher: RandomState,
    /// About the memory that the table takes, with its spare room.
    bytes: usize,
}

impl KnownKeys {
    #[inline]
    pub fn find(&self, split: NodeId, key: Option<&[u8]>) -> Option<NodeId> {
        if key.is_some_and(|key| key.len() > MAX_KEY_BYTES) {
            return None;
        }
        let is_wanted = |known: &KnownKey| known.split == split && known.key.as_deref() == key;
        self.table.find(self.hasher.hash_one((split, key)), is_wanted).map(|known| known.value)
    }

    pub fn remember(&mut self, split: NodeId, key: Option<&[u8]>, value: NodeId) {
        let length = key.map_or(0, <[u8]>::len);
        if length > MAX_KEY_BYTES {
            return;
        }
        if self.bytes > MAX_BYTES {
            *self = Self::default();
        }
        self.bytes += length + 2 * size_of::<KnownKey>();
        let hash = |known: &KnownKey| self.hasher.hash_one((known.split, known.key.as_deref()));
        let known = KnownKey { split, key: key.map(Box::from), value };
        self.table.insert_unique(hash(&known), known, hash);
    }
}
