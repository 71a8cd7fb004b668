//! The state that the sequences of one trace have built up, in bounded memory.

use ahash::AHashMap;

use super::fields::{CATEGORY_TABLE, InternTable};
use super::names::{Name, Names};
use super::owners::Thread;

/// Past this, the sequences that have been idle longest are forgotten.
const MAX_BYTES: usize = 24 << 20;
/// What a sequence and a name take beyond the text, with the slack of their tables.
const SEQUENCE_BYTES: usize = 400;
const NAME_BYTES: usize = 128;
const MAX_JOINED: usize = 200;

/// Up to five small ids, in one number: a bit that is set, and then each id.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct FewIds(u64);

impl FewIds {
    pub const NONE: Self = Self(1);
    /// This stands for ids that are too many or too large.
    pub const TOO_MANY: Self = Self(u64::MAX);
    const BITS: u32 = 12;

    #[inline(always)]
    pub fn with(self, id: u64) -> Self {
        match id >> Self::BITS == 0 && self.0.leading_zeros() > Self::BITS {
            true => Self(self.0 << Self::BITS | id),
            false => Self::TOO_MANY,
        }
    }

    /// The id, if there is just one.
    #[inline(always)]
    pub fn only(self) -> Option<u64> {
        (self.0 >> Self::BITS == 1).then_some(self.0 % (1 << Self::BITS))
    }

    fn ids(self) -> impl Iterator<Item = u64> {
        let places = (0..self.0.ilog2() / Self::BITS).rev();
        places.map(move |place| (self.0 >> (place * Self::BITS)) % (1 << Self::BITS))
    }
}

#[derive(Default)]
pub struct Sequence {
    names: AHashMap<(InternTable, u64), Name>,
    /// Whether packets have been lost since the state was last cleared.
    pub is_invalid: bool,
    /// Whether the state has ever been cleared. Until then, its start has been lost.
    pub has_been_cleared: bool,
    /// The track of the events that name none, or 0.
    pub default_track: u64,
    /// The thread that the sequence has said it belongs to.
    pub thread: Option<Thread>,
    bytes: usize,
    last_used: u64,
}

impl Sequence {
    fn has_state(&self) -> bool {
        self.bytes > 0
            || self.has_been_cleared
            || self.is_invalid
            || self.default_track != 0
            || self.thread.is_some()
    }
}

#[derive(Default)]
pub struct Sequences {
    /// The sequence of the last packet, which is not among the others.
    pub current: Sequence,
    pub current_id: u64,
    others: AHashMap<u64, Sequence>,
    /// The lists of categories that have been asked for lately, by their sequence and their ids.
    joined: AHashMap<(u64, FewIds), Option<Name>>,
    pub names: Names,
    /// The memory that the other sequences hold.
    bytes: usize,
    clock: u64,
    /// Whether a name that is missing may have been interned all the same.
    pub has_forgotten: bool,
}

impl Sequences {
    /// The name that has this `id` in the current sequence.
    #[inline(always)]
    pub fn name(&self, table: InternTable, id: u64) -> Option<&Name> {
        self.current.names.get(&(table, id))
    }

    pub fn text(&self, table: InternTable, id: u64) -> Option<&[u8]> {
        Some(&self.names.text(self.name(table, id)?).bytes)
    }

    #[inline]
    pub fn switch_to(&mut self, id: u64) {
        if id == self.current_id {
            return;
        }
        let next =
            self.others.remove(&id).inspect(|known| self.bytes -= known.bytes + SEQUENCE_BYTES);
        let last = std::mem::replace(&mut self.current, next.unwrap_or_default());
        if last.has_state() {
            self.clock += 1;
            self.bytes += last.bytes + SEQUENCE_BYTES;
            self.others.insert(self.current_id, Sequence { last_used: self.clock, ..last });
        }
        self.current_id = id;
        self.make_room();
    }

    /// The categories with these `ids` in the current sequence, joined. One that is missing is left out.
    #[inline]
    pub fn joined_categories(&mut self, ids: FewIds) -> Option<Name> {
        match self.joined.get(&(self.current_id, ids)) {
            Some(known) => known.clone(),
            None => self.join_categories(ids),
        }
    }

    #[cold]
    fn join_categories(&mut self, ids: FewIds) -> Option<Name> {
        if self.joined.len() == MAX_JOINED {
            self.joined.clear();
        }
        let texts = Vec::from_iter(ids.ids().filter_map(|id| self.text(CATEGORY_TABLE, id)));
        let joined = (!texts.is_empty()).then(|| texts.join(&b','));
        let name = joined.map(|joined| self.names.of(&joined));
        self.joined.insert((self.current_id, ids), name.clone());
        name
    }

    pub fn clear_current(&mut self) {
        self.current = Sequence { has_been_cleared: true, ..Sequence::default() };
        self.joined.clear();
    }

    pub fn define(&mut self, table: InternTable, id: u64, name: &[u8]) {
        if table == CATEGORY_TABLE {
            self.joined.clear();
        }
        let sequence = &mut self.current;
        let name = self.names.of(name);
        let bytes_of = |name: &Name| self.names.text(name).bytes.len() + NAME_BYTES;
        sequence.bytes -= sequence.names.remove(&(table, id)).map_or(0, |old| bytes_of(&old));
        // A sequence that is too large keeps its first names, which tend to be the common ones.
        if sequence.bytes < MAX_BYTES * 2 / 3 {
            sequence.bytes += bytes_of(&name);
            sequence.names.insert((table, id), name);
        } else {
            self.has_forgotten = true;
        }
        self.make_room();
    }

    #[inline]
    fn make_room(&mut self) {
        if self.bytes + self.current.bytes <= MAX_BYTES {
            return;
        }
        let mut by_age: Vec<_> =
            self.others.iter().map(|(&id, sequence)| (sequence.last_used, id)).collect();
        by_age.sort_unstable();
        for (_, id) in by_age {
            if self.bytes + self.current.bytes > MAX_BYTES * 3 / 4 {
                self.bytes -=
                    self.others.remove(&id).map_or(0, |sequence| sequence.bytes + SEQUENCE_BYTES);
            }
        }
        self.has_forgotten = true;
    }
}
