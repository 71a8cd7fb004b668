//! A map from track id to a list, which is fast when the same track is used repeatedly.

use ahash::AHashMap;

/// The memory that a track takes in addition to the items in its list.
const TRACK_BYTES: usize = 160;

pub struct TrackLists<T> {
    /// The id and the list of each track, in the order in which they first occurred.
    lists: Vec<(u64, Vec<T>)>,
    index_by_id: AHashMap<u64, usize>,
    /// The index of the track that was used last, which saves a lookup if it is used again.
    last: usize,
}

impl<T> TrackLists<T> {
    pub fn new() -> Self {
        Self { lists: Vec::new(), index_by_id: AHashMap::new(), last: 0 }
    }

    /// The memory that the tracks take, without their items.
    pub fn bytes(&self) -> usize {
        self.lists.len() * TRACK_BYTES
    }

    #[inline(always)]
    pub fn list_of(&mut self, id: u64) -> Option<&mut Vec<T>> {
        if self.lists.get(self.last)?.0 != id {
            self.last = *self.index_by_id.get(&id)?;
        }
        Some(&mut self.lists[self.last].1)
    }

    #[inline(always)]
    pub fn push(&mut self, id: u64, item: T) {
        match self.list_of(id) {
            Some(list) => list.push(item),
            None => self.add(id, vec![item]),
        }
    }

    #[cold]
    fn add(&mut self, id: u64, list: Vec<T>) {
        self.last = self.lists.len();
        self.index_by_id.insert(id, self.last);
        self.lists.push((id, list));
    }

    pub fn iter_mut(&mut self) -> impl Iterator<Item = (u64, &mut Vec<T>)> {
        self.lists.iter_mut().map(|(id, list)| (*id, list))
    }

    pub fn drop_empty(&mut self) {
        for (id, list) in std::mem::replace(self, Self::new()).lists {
            if !list.is_empty() {
                self.add(id, list);
            }
        }
    }
}
