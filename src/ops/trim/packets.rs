//! Putting each packet of a trace together from the byte stream, since a dialect mends whole ones.

use super::dropped_paths::{DropLookup, DroppedPaths};
use crate::base::wire;
use crate::count::dialect::{Dialect, MatchedPacket};
use crate::count::plan::Paths;
use crate::count::probe::{ByteRole, Mark};
use crate::count::tally::{NodeId, Step};

/// A larger packet is not held, which bounds the memory.
const MAX_PACKET_BYTES: u64 = 24 << 20;

/// How the bytes of a mark relate to a packet.
#[derive(PartialEq)]
pub enum PacketProgress {
    NoPacket,
    /// They belong to a packet that is too large to hold.
    TooLarge,
    /// They are held, and more of their packet will follow.
    Held,
    /// They complete a packet, which [`Packets::last`] now gives.
    Completed,
}

/// Finds the packets among the marks. A run of marks is what a listener hears in one call, and a
/// packet may span several.
pub struct Packets<'a> {
    pub lookup: DropLookup<'a>,
    /// For each node, whether its occurrences are packets.
    is_packet: Vec<bool>,
    /// The number of messages that have been entered and not left, from the packet inwards.
    depth: usize,
    /// Whether the last mark was a chunk of a large leaf, which the next mark continues.
    is_in_leaf: bool,
    is_too_large: bool,
    /// The length of the current packet so far.
    length: usize,
    /// A copy of its bytes from earlier runs of marks. A packet within one run is not copied.
    earlier_bytes: Vec<u8>,
    /// The offsets in the packet at which matches begin.
    match_starts: Vec<usize>,
    /// How many bytes of this run of marks have been taken.
    taken_bytes: usize,
}

impl<'a> Packets<'a> {
    pub fn new(dropped: &'a DroppedPaths) -> Self {
        Self {
            lookup: DropLookup::new(dropped),
            is_packet: Vec::new(),
            depth: 0,
            is_in_leaf: false,
            is_too_large: false,
            length: 0,
            earlier_bytes: Vec::new(),
            match_starts: Vec::new(),
            taken_bytes: 0,
        }
    }

    /// Learns the nodes that are new in `paths`.
    pub fn catch_up(&mut self, paths: &Paths) {
        self.lookup.catch_up(paths);
        for node in paths.tally.ids_from(self.is_packet.len()) {
            self.is_packet.push(is_packet(paths, node));
        }
    }

    fn is_in_packet(&self) -> bool {
        self.depth > 0 || self.is_in_leaf
    }

    #[inline(always)]
    pub fn take(&mut self, mark: Mark, bytes: &[u8]) -> PacketProgress {
        self.taken_bytes += bytes.len();
        let begins_field = !self.is_in_leaf
            && matches!(mark.role, ByteRole::Enter | ByteRole::Leaf | ByteRole::Streamed);
        if !self.is_in_packet() {
            if !begins_field || !self.is_packet[mark.node.index()] {
                return PacketProgress::NoPacket;
            }
            let Ok(header) = wire::header(bytes) else { return PacketProgress::NoPacket };
            self.is_too_large = header.payload > MAX_PACKET_BYTES;
            self.length = 0;
            self.earlier_bytes.clear();
            self.match_starts.clear();
        }
        self.is_in_leaf = mark.role == ByteRole::Streamed;
        match mark.role {
            ByteRole::Enter => self.depth += 1,
            ByteRole::Leave => self.depth = self.depth.saturating_sub(1),
            _ => {}
        }
        if self.is_too_large {
            return PacketProgress::TooLarge;
        }
        if begins_field && !bytes.is_empty() && self.lookup.of(mark.node).is_match {
            self.match_starts.push(self.length);
        }
        self.length += bytes.len();
        if self.is_in_packet() { PacketProgress::Held } else { PacketProgress::Completed }
    }

    /// The packet that has just been completed. `heard` are the bytes of this run of marks.
    pub fn last<'b>(&'b mut self, heard: &'b [u8]) -> MatchedPacket<'b> {
        let mut bytes = self.newest_part(heard);
        if !self.earlier_bytes.is_empty() {
            self.earlier_bytes.extend_from_slice(bytes);
            bytes = &self.earlier_bytes;
        }
        MatchedPacket { bytes, starts: &self.match_starts }
    }

    /// Ends a run of marks, whose bytes were `heard`. If a packet continues in the next run, its
    /// bytes in `heard` are copied to `earlier_bytes`.
    pub fn end_run(&mut self, heard: &[u8]) {
        if self.is_in_packet() && !self.is_too_large {
            self.earlier_bytes.extend_from_slice(self.newest_part(heard));
        }
        self.taken_bytes = 0;
    }

    /// The bytes of the current packet that have been taken from `heard`.
    fn newest_part<'b>(&self, heard: &'b [u8]) -> &'b [u8] {
        let length = self.length - self.earlier_bytes.len();
        &heard[self.taken_bytes - length..self.taken_bytes]
    }

    /// Forgets a packet that is cut short, since no reader of traces could use it.
    pub fn end_input(&mut self) {
        self.depth = 0;
        self.is_in_leaf = false;
    }
}

/// Whether `node` is the packet field of a root trace, or a value of a split of that field.
fn is_packet(paths: &Paths, node: NodeId) -> bool {
    let is_field = |&above: &NodeId| !matches!(paths.tally[above].step, Step::Value(_));
    if paths[node].depth == 1
        && let Some(field) = paths.tally.upwards(node).find(is_field)
        && let Some(root) = paths[paths.tally[field].parent].message
        && let Some(dialect) = Dialect::of_root(paths.plan.definitions.name_of(root))
        && let Some(mending) = &dialect.mending
    {
        return paths.tally[field].step == Step::Field(mending.packet_field);
    }
    false
}
