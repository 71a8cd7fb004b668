//! Matching the fields of a claim to known shapes. It is one pass that finds both their boundaries
//! and their shapes, and it counts nothing, since the claim may not begin at a field.

use std::ops::Range;

use super::mask::{BLOCK_BYTES, MAX_BYTES};
use super::shape_table::{Lookup, SoughtField};
use crate::base::{prefetch, wire};
use crate::count::tally::NodeId;
use crate::count::walk::vectors::Vectors;

/// The shapes of the whole fields that a claim begins with. They are valid only until the thread's
/// shapes change.
#[derive(Default)]
pub struct Matches {
    /// The path of the fields that have matched.
    pub(super) node: NodeId,
    /// The shape index of each matched field, and how many of those fields are longer than a block.
    pub(super) shapes: Vec<u16>,
    pub(super) long_count: usize,
    /// The sum of their headers.
    pub headers: u64,
    /// The runs of fields that have no known shape, and the number of those fields.
    pub gaps: Vec<Range<usize>>,
    gap_fields: usize,
    /// Where the last whole field ends.
    pub end: usize,
}

impl Matches {
    pub fn field_count(&self) -> usize {
        self.shapes.len() + self.gap_fields
    }

    /// Matches the fields in `data` to the shapes of `node`, whose tag has one byte. Each round
    /// takes as many short fields as `find_common` can, and then one field of any kind.
    #[inline(always)]
    pub(super) fn find(&mut self, vectors: Vectors, table: &Lookup, node: NodeId, data: &[u8]) {
        let mut shapes = std::mem::take(&mut self.shapes);
        shapes.clear();
        *self = Self { node, ..Self::default() };
        let mut rest = data;
        // A header is the tag and a length prefix: 5 bytes if that is padded to four, and usually 2
        // otherwise. The last field's header chooses which to expect next.
        let mut is_padded = false;
        loop {
            let no_context = |_: &[u8], _| 0;
            let keep = |index| shapes.push(index as u16);
            if is_padded {
                self.headers +=
                    5 * table.find_common::<1, 4, false>(vectors, &mut rest, no_context, keep);
            } else {
                self.headers +=
                    2 * table.find_common::<1, 1, false>(vectors, &mut rest, no_context, keep);
            }
            let Ok(field) = wire::field(rest) else { break };
            let length = field.bytes;
            let header = length - field.payload.len();
            is_padded = header == 5;
            prefetch::span(rest, length);
            // A shape includes its tag, so a field with another tag matches no shape.
            let sought =
                rest.first_chunk().map(|bytes| SoughtField { node, bytes, length, context: 0 });
            let found = match (sought, length) {
                (Some(field), ..=BLOCK_BYTES) => {
                    table.find::<false, false>(vectors, field, || ()).ok()
                }
                (Some(field), ..=MAX_BYTES) => {
                    table.find::<true, false>(vectors, field, || ()).ok()
                }
                _ => None,
            };
            match found {
                Some(index) => {
                    shapes.push(index as u16);
                    self.long_count += usize::from(length > BLOCK_BYTES);
                    self.headers += header as u64;
                }
                None => self.add_gap(data.len() - rest.len(), length),
            }
            rest = &rest[length..];
        }
        self.shapes = shapes;
        self.end = data.len() - rest.len();
    }

    #[inline(never)]
    fn add_gap(&mut self, at: usize, length: usize) {
        self.gap_fields += 1;
        match self.gaps.last_mut() {
            Some(gap) if gap.end == at => gap.end += length,
            _ => self.gaps.push(at..at + length),
        }
    }
}
