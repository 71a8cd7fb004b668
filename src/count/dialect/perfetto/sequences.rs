//! The state of the sequences of one trace, in bounded memory. A sequence is the packets of one
//! writer, which share interned names, clocks and defaults.

use ahash::AHashMap;

use super::clocks::SequenceClock;
use super::fields::*;
use super::names::{Name, Names};
use super::track_event::{FewIds, GivenName};
use super::tracks::Thread;

/// Past this, the sequences that have been idle longest are forgotten.
const MAX_BYTES: usize = 24 << 20;
/// The memory that a sequence and a name each take besides text, with spare hash map capacity.
const SEQUENCE_BYTES: usize = 400;
const NAME_BYTES: usize = 128;
/// The size limit of the cache `joined_categories`.
const MAX_JOINED_LISTS: usize = 200;
/// Further categories of one event are ignored. No real event has this many.
const MAX_CATEGORIES: usize = 100;

#[derive(Default)]
pub struct Sequence {
    names: AHashMap<(InternTable, u64), Name>,
    /// Whether packets have been lost since the state was last cleared.
    pub has_lost_packets: bool,
    /// Whether the state has ever been cleared. A writer clears it in its first packet, so until
    /// then the start of the sequence is missing.
    pub has_been_cleared: bool,
    /// The uuid of the track for events that give no track, or 0.
    pub default_track: u64,
    /// The id of the clock for packets that give no clock, or 0.
    pub default_clock: u32,
    pub clocks: Vec<SequenceClock>,
    /// The time that the next `timestamp_delta_us` of a track event is added to.
    pub legacy_nanos: Option<i64>,
    /// The thread that was last described on the sequence, by a `thread_descriptor` or by the
    /// descriptor of a track. Events that have no track lie on this thread.
    pub thread: Option<Thread>,
    /// Like `thread`, but track descriptors do not set it. It counts as the packets' writer.
    pub writer: Option<Thread>,
    /// The memory that its names hold.
    bytes: usize,
    /// The value of `Sequences::switches` when it last stopped being the current sequence.
    last_used: u64,
}

impl Sequence {
    pub fn has_valid_state(&self) -> bool {
        self.has_been_cleared && !self.has_lost_packets
    }

    /// Whether it differs from a sequence that has not been seen yet.
    fn is_worth_keeping(&self) -> bool {
        self.bytes > 0
            || self.has_been_cleared
            || self.has_lost_packets
            || self.default_track != 0
            || self.default_clock != 0
            || !self.clocks.is_empty()
            || self.thread.is_some()
    }
}

#[derive(Default)]
pub struct Sequences {
    /// The sequence of the last packet. It is not in `others`.
    pub current: Sequence,
    current_id: u64,
    others: AHashMap<u64, Sequence>,
    /// A cache of comma-joined category names, by sequence id and category ids.
    joined_categories: AHashMap<(u64, FewIds), Option<Name>>,
    pub names: Names,
    bytes_of_others: usize,
    /// How often a sequence has been moved to `others`. It is the clock for evicting idle ones.
    switches: u64,
    /// Whether any sequence or name has been dropped for want of memory.
    pub has_evicted: bool,
}

impl Sequences {
    #[inline(always)]
    pub fn switch_to(&mut self, id: u64) {
        if id != self.current_id {
            self.switch_to_other(id);
        }
    }

    fn switch_to_other(&mut self, id: u64) {
        let next = self.remove(id).unwrap_or_default();
        let mut last = std::mem::replace(&mut self.current, next);
        if last.is_worth_keeping() {
            self.switches += 1;
            last.last_used = self.switches;
            self.bytes_of_others += last.bytes + SEQUENCE_BYTES;
            self.others.insert(self.current_id, last);
        }
        self.current_id = id;
        self.make_room();
    }

    fn remove(&mut self, id: u64) -> Option<Sequence> {
        let sequence = self.others.remove(&id)?;
        self.bytes_of_others -= sequence.bytes + SEQUENCE_BYTES;
        Some(sequence)
    }

    /// Clears the incremental state of the current sequence, but keeps its clocks and its threads.
    pub fn clear_current(&mut self) {
        let Sequence { clocks, thread, writer, .. } = std::mem::take(&mut self.current);
        self.current =
            Sequence { has_been_cleared: true, clocks, thread, writer, ..Sequence::default() };
        self.joined_categories.clear();
    }

    /// Interns `text` under `id` in the current sequence.
    pub fn define(&mut self, table: InternTable, id: u64, text: &[u8]) {
        if table == CATEGORY_TABLE {
            self.joined_categories.clear();
        }
        let sequence = &mut self.current;
        let name = self.names.of(text);
        let bytes_of = |name: &Name| self.names.text(name).bytes.len() + NAME_BYTES;
        if let Some(old) = sequence.names.remove(&(table, id)) {
            sequence.bytes -= bytes_of(&old);
        }
        // A sequence that is too large keeps its first names, which tend to be the common ones.
        if sequence.bytes < MAX_BYTES * 2 / 3 {
            sequence.bytes += bytes_of(&name);
            sequence.names.insert((table, id), name);
        } else {
            self.has_evicted = true;
        }
        self.make_room();
    }

    /// What a name or a list of categories stands for in the current sequence.
    #[inline(always)]
    pub fn resolve(&mut self, given: GivenName) -> Option<Name> {
        match given {
            GivenName::Unset => None,
            GivenName::Text(text) => Some(self.names.of(text)),
            GivenName::Interned(table, id) => self.current.names.get(&(table, id)).cloned(),
            GivenName::FewCategories(ids) => self.few_categories(ids),
            GivenName::CategoriesOf(event) => {
                let ids = integers(event, CATEGORY_ID.number());
                self.join_categories(ids, payloads(event, CATEGORIES.number()))
            }
        }
    }

    fn few_categories(&mut self, ids: FewIds) -> Option<Name> {
        if let Some(known) = self.joined_categories.get(&(self.current_id, ids)) {
            return known.clone();
        }
        if self.joined_categories.len() == MAX_JOINED_LISTS {
            self.joined_categories.clear();
        }
        let name = self.join_categories(ids.ids(), std::iter::empty());
        self.joined_categories.insert((self.current_id, ids), name.clone());
        name
    }

    /// Joins the `ids`' categories and then the `texts` with commas. Unknown ids are skipped.
    #[inline(never)]
    fn join_categories<'t>(
        &mut self,
        ids: impl Iterator<Item = u64>,
        texts: impl Iterator<Item = &'t [u8]>,
    ) -> Option<Name> {
        let mut all: Vec<&[u8]> = Vec::new();
        for id in ids.take(MAX_CATEGORIES) {
            if let Some(name) = self.current.names.get(&(CATEGORY_TABLE, id)) {
                all.push(&self.names.text(name).bytes);
            }
        }
        for text in texts.take(MAX_CATEGORIES) {
            all.push(text);
        }
        if all.is_empty() {
            return None;
        }
        let joined = all.join(&b',');
        Some(self.names.of(&joined))
    }

    /// If memory is full, frees a quarter by forgetting the sequences that have been idle longest.
    #[inline]
    fn make_room(&mut self) {
        if self.bytes_of_others + self.current.bytes <= MAX_BYTES {
            return;
        }
        let mut by_age: Vec<_> =
            self.others.iter().map(|(&id, sequence)| (sequence.last_used, id)).collect();
        by_age.sort_unstable();
        for (_, id) in by_age {
            if self.bytes_of_others + self.current.bytes > MAX_BYTES * 3 / 4 {
                self.remove(id);
            }
        }
        self.has_evicted = true;
    }
}
