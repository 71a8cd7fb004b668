//! The table that the fast path reads: from a message's path and the raw bytes of a tag to the
//! cells that count that field. It is a cache, so a miss only takes the slow path.

use crate::base::wire::{self, Tag};
use crate::count::plan::{Action, Hook, Paths};
use crate::count::tally::{NodeId, Step, Tally};

const ENTRIES: usize = 4096;

/// The numbers of payload cells and of header cells for a message that the fast path may match to a
/// shape, but never enters. It cannot count without payload cells, and any header cell marks a message.
const SHAPES_ONLY: (u16, u16) = (0, 1);

#[derive(Debug, Clone, Copy, Default)]
#[repr(align(32))]
pub struct CacheEntry {
    /// The key is 0 if the entry is free.
    key: u64,
    /// What has been counted in the entry itself, which is quicker than in a cell. For a varint
    /// field, it is how many values were one byte long. Otherwise it is the bytes of length prefixes.
    pub pending: u64,
    pub node: NodeId,
    pub first_payload_cell: u32,
    pub first_header_cell: u32,
    pub payload_cells: u16,
    /// The number of cells for the headers (tags and length prefixes) of the field's children. It is
    /// 0 for a leaf, and `SHAPES_ONLY` gives it a special meaning.
    pub header_cells: u16,
}

impl CacheEntry {
    fn empty_into(self, tally: &mut Tally) {
        if self.pending == 0 {
            return;
        }
        let tag = tally[self.node].tag;
        if tag.wire_type() == wire::VARINT {
            let header_bytes = wire::varint_len(tag.0.into());
            let payload_bytes = 1;
            tally.count(self.node, header_bytes, payload_bytes, self.pending);
        } else {
            tally.count_prefixes(self.node, self.pending);
        }
    }
}

pub struct TagCache(Box<[CacheEntry; ENTRIES]>);

/// The key of a field is this number for its `message`, plus the bytes of its tag. The high half
/// tells messages apart, and the low half is an odd multiplier that spreads them over the table.
#[inline(always)]
pub fn base_key(message: NodeId) -> u64 {
    (message.index() as u64 + 1) * ((1 << 32) | 2531)
}

/// The key of a field, if its tag is short enough for the fast path: three bytes.
fn key(tally: &Tally, id: NodeId) -> Option<u64> {
    let Step::Field(Tag(tag)) = tally[id].step else { return None };
    // These are the bytes of the tag as a varint, read as a little-endian number.
    let raw = match tag {
        1..0x80 => tag,
        0x80..0x4000 => (tag & 0x7f) | 0x80 | ((tag >> 7) << 8),
        0x4000..0x20_0000 => {
            (tag & 0x7f) | 0x8080 | (((tag >> 7) & 0x7f) << 8) | ((tag >> 14) << 16)
        }
        _ => return None,
    };
    Some(base_key(tally[id].parent) + u64::from(raw))
}

impl TagCache {
    pub fn new() -> Self {
        Self(vec![CacheEntry::default(); ENTRIES].try_into().expect("the lengths are equal"))
    }

    /// A key has two slots, so that two busy fields never push each other out.
    #[inline(always)]
    pub fn find(&mut self, key: u64) -> Option<&mut CacheEntry> {
        let mut index = key as usize % ENTRIES;
        if self.0[index].key != key {
            std::hint::cold_path();
            index ^= 1;
            if self.0[index].key != key {
                return None;
            }
        }
        Some(&mut self.0[index])
    }

    /// Lets the fast path count this field from now on, if it needs no more than counting.
    #[inline]
    pub fn offer(&mut self, paths: &mut Paths, id: NodeId) {
        let cells = paths.tally.cells_of(id);
        let rule = &paths[id];
        // A group has no length to skip by, and a reference to external data must be read.
        if paths.tally[id].tag.starts_group() || rule.external_reference.is_some() {
            return;
        }
        let (payload_cells, header_cells) = match (rule.action, rule.hook) {
            // The slow path must find the key or the self-reports of such a message.
            (Action::Split(_), Hook::None) | (_, Hook::TrackedKeys) => SHAPES_ONLY,
            (Action::Skip, _) if rule.holds_self_reports => SHAPES_ONLY,
            // There are no cells to count in yet, or a hook must see each occurrence.
            _ if cells.payloads.length == 0 || rule.hook != Hook::None => return,
            (Action::Skip, _) => (cells.payloads.length, 0),
            (Action::Enter, _) if cells.child_headers.length > 0 => {
                (cells.payloads.length, cells.child_headers.length)
            }
            _ => return,
        };
        let Some(key) = key(&paths.tally, id) else { return };
        let entry = CacheEntry {
            key,
            pending: 0,
            node: id,
            first_payload_cell: cells.payloads.first,
            first_header_cell: cells.child_headers.first,
            payload_cells,
            header_cells,
        };
        if let Some(old) = self.find(key) {
            *old = CacheEntry { pending: old.pending, ..entry };
            return;
        }
        // The entry takes its first slot. What was there moves to the second, and evicts its entry.
        let index = key as usize % ENTRIES;
        let displaced = std::mem::replace(&mut self.0[index], entry);
        if displaced.key != 0 {
            std::mem::replace(&mut self.0[index ^ 1], displaced).empty_into(&mut paths.tally);
        }
    }

    /// Takes a field out of the cache, and moves what its entry has counted to the tally.
    pub fn release(&mut self, tally: &mut Tally, id: NodeId) {
        if let Some(entry) = key(tally, id).and_then(|key| self.find(key)) {
            std::mem::take(entry).empty_into(tally);
        }
    }

    pub fn release_all(&mut self, tally: &mut Tally) {
        for entry in self.0.iter_mut() {
            std::mem::take(entry).empty_into(tally);
        }
    }
}
