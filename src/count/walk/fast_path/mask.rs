//! What the fields of one shape have in common, and how their counts reach the tally.
//!
//! For example, `0a 02 08 07` is a message with one varint. Its mask is `ff ff ff 80` and its
//! pattern is `0a 02 08 00`, so `0a 02 08 63` has the same shape.

use std::borrow::Cow;
use std::ops::Range;

use crate::base::wire::{self, Tag};
use crate::count::plan::{Action, Hook, Paths, Rule};
use crate::count::tally::{Extra, NodeId, Step, Tally};
use crate::count::walk::keys::{Keys, key_of};
use crate::count::walk::vectors::Vectors;

pub const BLOCK_BYTES: usize = 64;
/// The longest field, with its header, that can have a shape.
pub const MAX_BYTES: usize = 8 * BLOCK_BYTES;

/// 64 bytes of a shape. The mask picks the bits that decide how a field is counted: every bit of
/// each tag, length and key, and the high bit of each byte of a varint. The pattern has the values
/// of those bits, and 0 elsewhere. So a shape's patterns, end to end, are a valid field of that
/// shape.
#[derive(Clone, Copy)]
#[repr(C, align(64))]
pub struct Block {
    mask: [u8; BLOCK_BYTES],
    pattern: [u8; BLOCK_BYTES],
}

impl Block {
    #[inline(always)]
    pub fn fits(&self, vectors: Vectors, bytes: &[u8; BLOCK_BYTES]) -> bool {
        vectors.matches(bytes, &self.mask, &self.pattern)
    }
}

/// The eight bytes that follow a field's first byte, for its hash. They usually hold its length,
/// and the first tag and length in its payload.
#[inline(always)]
pub fn early_word(bytes: &[u8]) -> u64 {
    bytes[1..].first_chunk().map_or(0, |&word| u64::from_le_bytes(word))
}

/// The mask of one field, and the nodes that it counts at.
pub struct ShapeMask<'a> {
    bytes: &'a [u8],
    /// The position of the first byte, by which tracked keys are found.
    position: u64,
    mask: [u8; MAX_BYTES],
    /// The payloads of leaves that are neither varints nor ASCII.
    binary_payloads: Vec<Range<usize>>,
    /// The node of the field and of each field in it, in depth-first order.
    pub nodes: Vec<ShapeNode>,
    pub record: Option<RecordShape>,
}

/// What the shape of a record has besides the fields of its body.
#[derive(Clone, Copy)]
pub struct RecordShape {
    body_bytes: usize,
    framing: NodeId,
    framing_bytes: u64,
}

#[derive(Clone, Copy)]
pub struct ShapeNode {
    node: NodeId,
    is_entered: bool,
}

impl<'a> ShapeMask<'a> {
    /// The shape of `bytes`, an occurrence of `node`. Returns `None` if any field in it needs more
    /// than counting. For the body of a record, `framing` is the size of its prefix and suffix.
    pub fn of(
        paths: &Paths,
        keys: &mut Keys,
        node: NodeId,
        bytes: &'a [u8],
        position: u64,
        framing: Option<u64>,
    ) -> Option<Self> {
        let mut shape = Self {
            bytes,
            position,
            mask: [0; MAX_BYTES],
            binary_payloads: Vec::new(),
            nodes: Vec::with_capacity(bytes.len() / 2),
            record: None,
        };
        // The walk will look up the same tracked keys again, so the resolver is rewound afterwards.
        let next_index = keys.resolver.next_index();
        let masked = match framing {
            Some(framing) => shape.mask_record(paths, keys, node, framing),
            None => shape.mask_fields(paths, keys, paths.tally[node].parent, 0..bytes.len()),
        };
        keys.resolver.return_to(next_index);
        masked?;
        Some(shape)
    }

    fn mask_record(
        &mut self,
        paths: &Paths,
        keys: &mut Keys,
        part: NodeId,
        framing_bytes: u64,
    ) -> Option<()> {
        let body_bytes = self.bytes.len();
        let framing = paths.tally.find(part, &Step::Extra(Extra::Framing))?;
        self.record = Some(RecordShape { body_bytes, framing, framing_bytes });
        let root = self.follow_splits(paths, keys, part, 0..body_bytes)?;
        self.nodes.push(ShapeNode { node: root, is_entered: true });
        self.mask_fields(paths, keys, root, 0..body_bytes)
    }

    /// Masks the fields of `parent` in `range`, and notes their nodes. Returns `None` if any of
    /// them needs more than counting.
    fn mask_fields(
        &mut self,
        paths: &Paths,
        keys: &mut Keys,
        parent: NodeId,
        range: Range<usize>,
    ) -> Option<()> {
        let mut at = range.start;
        while at < range.end {
            let (tag, payload) = self.mask_layout(at..range.end)?;
            let node = paths.tally.find(parent, &Step::Field(tag))?;
            // The outermost field may have tracked keys, which were resolved before its lookup.
            let is_outermost = self.nodes.is_empty();
            if (paths[node].hook != Hook::None && !is_outermost)
                || paths[node].external_reference.is_some()
                || may_be_wrapper(&paths[parent], tag, &self.bytes[payload.clone()])
            {
                return None;
            }
            at = payload.end;
            let node = self.follow_splits(paths, keys, node, payload.clone())?;
            self.nodes.push(ShapeNode { node, is_entered: paths[node].action == Action::Enter });
            match paths[node].action {
                Action::Guess | Action::Split(_) => return None,
                Action::Enter => self.mask_fields(paths, keys, node, payload)?,
                Action::Skip if paths[node].holds_self_reports => {
                    let reports = paths[node].self_report()?.fields;
                    if wire::fields(&self.bytes[payload.clone()])
                        .any(|field| reports.contains(&field.tag))
                    {
                        return None;
                    }
                    // The packet's tags join the mask, so that no packet with a self-report
                    // matches.
                    self.mask_way_to_key(payload, &[])?;
                }
                Action::Skip
                    if tag.wire_type() == wire::VARINT
                        || self.bytes[payload.clone()].is_ascii() => {}
                Action::Skip => self.binary_payloads.push(payload),
            }
        }
        Some(())
    }

    /// Masks the header and any varint's high bits in the first field in `range`, and returns its
    /// tag and payload. Returns `None` for a group or a damaged field.
    fn mask_layout(&mut self, range: Range<usize>) -> Option<(Tag, Range<usize>)> {
        let field = wire::field(&self.bytes[range.clone()]).ok()?;
        if field.tag.starts_group() {
            return None;
        }
        let end = range.start + field.bytes;
        let payload = end - field.payload.len()..end;
        self.mask[range.start..payload.start].fill(0xff);
        if field.tag.wire_type() == wire::VARINT {
            for bits in &mut self.mask[payload.clone()] {
                *bits |= 0x80;
            }
        }
        Some((field.tag, payload))
    }

    /// Follows the splits at `node` to the node of the message's value, and widens the mask so that
    /// only messages with that value match. Returns `None` if no shape can ensure that, or if the
    /// value is not yet known to have a row.
    fn follow_splits(
        &mut self,
        paths: &Paths,
        keys: &mut Keys,
        mut node: NodeId,
        payload: Range<usize>,
    ) -> Option<NodeId> {
        while let Some(split) = paths.split_at(node) {
            let message = &self.bytes[payload.clone()];
            let position = self.position + payload.start as u64;
            let key = key_of(split, &paths.plan.definitions, &mut keys.resolver, message, position);
            node = keys.known.find(node, key.as_deref())?;
            // A key whose bytes lie in the message joins the mask. A computed key cannot, so the
            // message gets no shape. Any other key follows from the tags or from the tracker, and
            // the shape's mask and context already cover those.
            match key {
                Some(Cow::Owned(_)) => return None,
                Some(key) if self.bytes.as_ptr_range().contains(&key.as_ptr()) => {
                    let start = key.as_ptr().addr() - self.bytes.as_ptr().addr();
                    self.mask[start..start + key.len()].fill(0xff);
                }
                _ => {}
            }
            self.mask_way_to_key(payload.clone(), &split.key.numbers_on_the_way()?)?;
            for number in split.key.kind_naming_numbers() {
                self.mask_way_to_key(payload.clone(), &[number])?;
            }
        }
        Some(node)
    }

    /// Masks the tags and lengths in a message, and in those that the field `numbers` lead to. They
    /// decide where a key is, even if the message is too deep to be entered.
    fn mask_way_to_key(&mut self, range: Range<usize>, numbers: &[u32]) -> Option<()> {
        let mut at = range.start;
        while at < range.end {
            let (tag, payload) = self.mask_layout(at..range.end)?;
            at = payload.end;
            if let [number, deeper @ ..] = numbers
                && tag == Tag::new(*number, wire::LENGTH)
            {
                self.mask_way_to_key(payload, deeper)?;
            }
        }
        Some(())
    }

    pub fn early_word_mask(&self) -> u64 {
        early_word(&self.mask)
    }

    pub fn blocks(&self) -> impl Iterator<Item = Block> {
        self.bytes.chunks(BLOCK_BYTES).zip(self.mask.as_chunks().0).map(|(bytes, &mask)| {
            let mut pattern = mask;
            for (bits, byte) in pattern.iter_mut().zip(bytes) {
                *bits &= byte;
            }
            Block { mask, pattern }
        })
    }

    /// A bit for each of the 64 bytes from `start` whose high bit is likely to be the same in all
    /// fields of this shape. Those in a payload that is not ASCII, such as a `fixed64`, are not.
    pub fn steady_high_bits(&self, start: usize) -> u64 {
        let bits_from = |at: usize| u64::MAX.unbounded_shl(at.saturating_sub(start) as u32);
        let mut bits = !bits_from(self.bytes.len());
        for payload in &self.binary_payloads {
            let bits_of_payload = bits_from(payload.start) & !bits_from(payload.end);
            bits &= !bits_of_payload;
        }
        bits
    }
}

/// Whether a field may be a wrapper, which must get no shape: even if this one fails to inflate,
/// another with the same tags and lengths may inflate.
fn may_be_wrapper(parent: &Rule, tag: Tag, payload: &[u8]) -> bool {
    let Some(compressed_packets) = parent.compressed_packets() else { return false };
    parent.depth == 0 && tag == compressed_packets.wrapper && compressed_packets.begins_in(payload)
}

/// Counts `times` fields or records of the shape that `nodes` and `blocks` begin with.
pub fn count(
    tally: &mut Tally,
    nodes: &[ShapeNode],
    blocks: &[Block],
    record: Option<RecordShape>,
    times: u64,
) {
    let mut pattern = [[0; BLOCK_BYTES]; MAX_BYTES / BLOCK_BYTES];
    for (bytes, block) in pattern.iter_mut().zip(blocks) {
        *bytes = block.pattern;
    }
    let pattern = pattern.as_flattened();
    let field = match record {
        Some(RecordShape { body_bytes, framing, framing_bytes }) => {
            tally.count(framing, 0, framing_bytes, times);
            wire::Field { tag: Tag(0), bytes: body_bytes, payload: &pattern[..body_bytes] }
        }
        None => wire::field(pattern).expect("a pattern is a whole field"),
    };
    count_field(tally, &mut nodes.iter(), &field, times);
}

fn count_field(
    tally: &mut Tally,
    nodes: &mut std::slice::Iter<ShapeNode>,
    field: &wire::Field,
    times: u64,
) {
    let &ShapeNode { node, is_entered } = nodes.next().expect("a shape has a node for each field");
    let header_of = |field: &wire::Field| (field.bytes - field.payload.len()) as u64;
    tally.count(node, header_of(field), field.payload.len() as u64, times);
    if is_entered {
        let mut headers = 0;
        for inner in wire::fields(field.payload) {
            count_field(tally, nodes, &inner, times);
            headers += header_of(&inner);
        }
        tally.count_child_headers(node, headers, times);
    }
}
