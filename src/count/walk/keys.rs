//! From a message to the node of its value in a split. Keys are looked up by their raw bytes, and
//! their text is made only on first sight.

use std::borrow::Cow;

use ahash::RandomState;
use hashbrown::HashTable;

use super::resolver::Resolver;
use crate::count::plan::Split;
use crate::count::tally::NodeId;
use crate::schema::Definitions;

/// Longer keys are not cached.
const MAX_KEY_BYTES: usize = 256;
/// The cache is emptied at this size. The limit on a split's values does not bound it, since many
/// raw keys can give one value.
const MAX_BYTES: usize = 4 << 20;

/// What one thread needs in order to find the value of a message in a split.
#[derive(Default)]
pub struct Keys {
    pub resolver: Resolver,
    pub known: KnownKeys,
}

/// The raw bytes of the key of `message`, if it has one. A value from the tracker takes precedence
/// over the message's fields. `position` is the offset of `message`, by which such values are
/// found.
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
    // `inner` is the message that contains the key: `message` itself, or a subslice of it.
    let tracked = |inner: &[u8]| {
        let index = inner.as_ptr().addr() - message.as_ptr().addr();
        resolver.key_at(position + index as u64, slot)
    };
    split.key.find(definitions, message, &tracked)
}

struct KnownKey {
    split: NodeId,
    key: Option<Box<[u8]>>,
    value: NodeId,
}

/// A cache from a split and a raw key to the value's node. It holds only values that are known to
/// have paths of their own, whose occurrences need not be reported to the fold.
#[derive(Default)]
pub struct KnownKeys {
    table: HashTable<KnownKey>,
    hasher: RandomState,
    /// An estimate of the table's memory, with its spare capacity.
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
