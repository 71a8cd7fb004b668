//! The names that the sequences of one input have interned so far, in bounded memory.

use std::sync::Arc;

use ahash::AHashMap;
use xxhash_rust::xxh3::xxh3_64;

/// Past this, the sequences that have been idle longest are forgotten.
const MAX_BYTES: usize = 24 << 20;
/// What a sequence and a name take beyond the text, with the slack of their tables.
const SEQUENCE_BYTES: usize = 320;
const NAME_BYTES: usize = 112;

pub struct Name {
    pub text: Arc<[u8]>,
    pub hash: u64,
    /// The turn in which the text was last handed out, and the index that it got there.
    pub handed_out: (u64, usize),
}

#[derive(Default)]
struct Sequence {
    names: AHashMap<u64, Name>,
    bytes: usize,
    last_used: u64,
}

#[derive(Default)]
pub struct NameTable {
    sequences: AHashMap<u64, Sequence>,
    bytes: usize,
    clock: u64,
    has_forgotten: bool,
    turns: u64,
}

impl NameTable {
    /// Whether a name that is missing may have been interned all the same.
    pub fn has_forgotten(&self) -> bool {
        self.has_forgotten
    }

    /// A number above 0 that no earlier turn has had.
    pub fn begin_turn(&mut self) -> u64 {
        self.turns += 1;
        self.turns
    }

    pub fn clear(&mut self, sequence: u64) {
        self.bytes -= self.sequences.remove(&sequence).map_or(0, |it| it.bytes + SEQUENCE_BYTES);
    }

    pub fn define(&mut self, sequence: u64, id: u64, name: &[u8]) {
        let sequence = self.sequences.entry(sequence).or_insert_with(|| {
            self.bytes += SEQUENCE_BYTES;
            Sequence::default()
        });
        self.clock += 1;
        (self.bytes, sequence.last_used) = (self.bytes - sequence.bytes, self.clock);
        sequence.bytes -= sequence.names.remove(&id).map_or(0, |old| old.text.len() + NAME_BYTES);
        // A sequence that is too large keeps its first names, which tend to be the common ones.
        if sequence.bytes + name.len() < MAX_BYTES * 2 / 3 {
            sequence
                .names
                .insert(id, Name { text: name.into(), hash: xxh3_64(name), handed_out: (0, 0) });
            sequence.bytes += name.len() + NAME_BYTES;
        } else {
            self.has_forgotten = true;
        }
        self.bytes += sequence.bytes;
        if self.bytes > MAX_BYTES {
            self.forget_idle_sequences();
        }
    }

    #[inline(always)]
    pub fn name(&mut self, sequence: u64, id: u64) -> Option<&mut Name> {
        let sequence = self.sequences.get_mut(&sequence)?;
        self.clock += 1;
        sequence.last_used = self.clock;
        sequence.names.get_mut(&id)
    }

    fn forget_idle_sequences(&mut self) {
        let mut by_age: Vec<_> =
            self.sequences.iter().map(|(&id, it)| (it.last_used, id)).collect();
        by_age.sort_unstable();
        for (_, sequence) in by_age {
            if self.bytes > MAX_BYTES * 3 / 4 {
                self.clear(sequence);
            }
        }
        self.has_forgotten = true;
    }
}
