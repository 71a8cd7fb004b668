//! What the fields of one shape have in common, and how their counts reach the tally.

use std::ops::Range;

use crate::plan::{Action, Hook, Paths};
use crate::tally::{NodeId, Step};
use crate::wire;

pub const HALF_BYTES: usize = 64;
/// The longest field, with its header, that can have a shape.
pub const MAX_BYTES: usize = 2 * HALF_BYTES;

#[derive(Clone, Copy)]
#[repr(C, align(64))]
struct Half {
    mask: [u8; HALF_BYTES],
    pattern: [u8; HALF_BYTES],
}

impl Half {
    #[inline(always)]
    fn fits(&self, bytes: &[u8; HALF_BYTES]) -> bool {
        // This has no branches, so that it becomes vector instructions.
        let differences = (0..HALF_BYTES).map(|at| bytes[at] & self.mask[at] ^ self.pattern[at]);
        differences.fold(0, |any, one| any | one) == 0
    }
}

/// The bits that decide how a field is counted: all of each tag and length, and the high bit of
/// each byte of a varint. The pattern is itself such a field, whose other bits are 0.
#[derive(Clone, Copy)]
pub struct Form([Half; 2]);

/// A form that is being found.
struct Tracing<'a, 'p> {
    paths: &'a Paths<'p>,
    bytes: &'a [u8],
    mask: [u8; MAX_BYTES],
}

impl Form {
    /// The form of `bytes`, an occurrence of `node`, if all in it needs no more than counting.
    pub fn of(paths: &Paths, node: NodeId, bytes: &[u8]) -> Option<Self> {
        let mut tracing = Tracing { paths, bytes, mask: [0; MAX_BYTES] };
        tracing.fields(paths.tally[node].parent, 0..bytes.len())?;
        let half = |start: usize| {
            let mask = std::array::from_fn(|at| tracing.mask[start + at]);
            let pattern = std::array::from_fn(|at| bytes.get(start + at).unwrap_or(&0) & mask[at]);
            Half { mask, pattern }
        };
        Some(Self([half(0), half(HALF_BYTES)]))
    }

    /// Whether the field at the start of `bytes` has this form. `is_long` says whether that field
    /// reaches into the second half.
    #[inline(always)]
    pub fn fits(&self, bytes: &[[u8; HALF_BYTES]; 2], is_long: bool) -> bool {
        self.0[0].fits(&bytes[0]) && (!is_long || self.0[1].fits(&bytes[1]))
    }

    /// A bit for each of the first `length` bytes whose high bit is set, but means nothing here.
    pub fn stray_high_bits(&self, bytes: &[u8]) -> u128 {
        let mask = self.0.iter().flat_map(|half| half.mask);
        let strays = bytes.iter().zip(mask).map(|(byte, mask)| u128::from((byte & !mask) >> 7));
        strays.enumerate().fold(0, |bits, (at, bit)| bits | bit << at)
    }

    /// Counts `times` occurrences of `node` that have this form.
    pub fn count(&self, paths: &mut Paths, node: NodeId, times: u64) {
        let pattern = self.0.map(|half| half.pattern);
        if let Ok(field) = wire::field(pattern.as_flattened()) {
            count_field(paths, node, &field, times);
        }
    }
}

impl Tracing<'_, '_> {
    fn fields(&mut self, parent: NodeId, Range { start: mut at, end }: Range<usize>) -> Option<()> {
        while at < end {
            let field = wire::field(&self.bytes[at..end]).ok()?;
            let node = self.paths.tally.find(parent, &Step::Field(field.tag))?;
            let rule = Some(&self.paths[node]).filter(|it| it.hook == Hook::None)?;
            let payload = at + field.bytes - field.payload.len()..at + field.bytes;
            self.mask[at..payload.start].fill(0xff);
            at = payload.end;
            match (rule.action, field.tag.wire_type()) {
                (_, wire::START_GROUP) | (Action::Guess | Action::Split(_), _) => return None,
                (Action::Enter, _) => self.fields(node, payload)?,
                (Action::Skip, wire::VARINT) => self.mask[payload].fill(0x80),
                (Action::Skip, _) => {}
            }
        }
        Some(())
    }
}

fn count_field(paths: &mut Paths, node: NodeId, field: &wire::Field, times: u64) {
    let header_of = |field: &wire::Field| (field.bytes - field.payload.len()) as u64;
    paths.tally.count(node, header_of(field), field.payload.len() as u64, times);
    // A guess may have been refuted since the form was found. Then nothing in it counts.
    if paths[node].action == Action::Enter {
        let mut headers = 0;
        for inner in wire::fields(field.payload) {
            let child = paths.tally.find(node, &Step::Field(inner.tag));
            count_field(paths, child.expect("a form has only known paths"), &inner, times);
            headers += header_of(&inner);
        }
        paths.tally.count_child_headers(node, headers, times);
    }
}
