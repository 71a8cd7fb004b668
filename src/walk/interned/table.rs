//! The names that the sequences of one input have interned so far, in bounded memory.

use ahash::AHashMap;

/// Past this, the sequences that have been idle longest are forgotten.
const MAX_BYTES: usize = 24 << 20;
/// What a sequence and a name take beyond the text, with the slack of their tables.
const SEQUENCE_BYTES: usize = 320;
const NAME_BYTES: usize = 80;

#[derive(Default)]
struct Sequence {
    names: AHashMap<u64, Box<[u8]>>,
    bytes: usize,
    last_used: u64,
}

#[derive(Default)]
pub struct NameTable {
    sequences: AHashMap<u64, Sequence>,
    bytes: usize,
    clock: u64,
    has_forgotten: bool,
}

impl NameTable {
    /// Whether a name that is missing may have been interned all the same.
    pub fn has_forgotten(&self) -> bool {
        self.has_forgotten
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
        sequence.bytes -= sequence.names.remove(&id).map_or(0, |old| old.len() + NAME_BYTES);
        // A sequence that is too large keeps its first names, which tend to be the common ones.
        if sequence.bytes + name.len() < MAX_BYTES * 2 / 3 {
            sequence.names.insert(id, name.into());
            sequence.bytes += name.len() + NAME_BYTES;
        } else {
            self.has_forgotten = true;
        }
        self.bytes += sequence.bytes;
        if self.bytes > MAX_BYTES {
            self.forget_idle_sequences();
        }
    }

    #[inline]
    pub fn name(&mut self, sequence: u64, id: u64) -> Option<&[u8]> {
        let sequence = self.sequences.get_mut(&sequence)?;
        self.clock += 1;
        sequence.last_used = self.clock;
        sequence.names.get(&id).map(|name| &**name)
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
