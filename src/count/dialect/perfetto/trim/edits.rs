//! Dropping and replacing fields at any depth of one packet.

use std::collections::BTreeMap;
use std::ops::Range;

use crate::base::wire::{self, Tag};

/// A field, with its byte offsets in the packet.
#[derive(Clone, Copy)]
pub struct FieldWithOffsets<'a> {
    pub tag: Tag,
    pub payload: &'a [u8],
    /// The offsets of its tag, of its payload and of the next field.
    start: usize,
    payload_start: usize,
    end: usize,
}

impl<'a> FieldWithOffsets<'a> {
    /// The fields in `bytes`, which begin at the offset `first`.
    pub fn all(bytes: &'a [u8], first: usize) -> impl Iterator<Item = Self> {
        let mut end = first;
        wire::fields(bytes).quickly().map(move |field| {
            let start = end;
            end += field.bytes;
            let payload_start = first + (field.payload.as_ptr().addr() - bytes.as_ptr().addr());
            Self { tag: field.tag, payload: field.payload, start, payload_start, end }
        })
    }

    pub fn fields(self) -> impl Iterator<Item = Self> {
        Self::all(self.payload, self.payload_start)
    }

    pub fn tagged(self, tag: Tag) -> impl Iterator<Item = Self> {
        self.fields().filter(move |field| field.tag == tag)
    }

    /// Its length-prefixed fields.
    pub fn messages(self) -> impl Iterator<Item = Self> {
        self.fields().filter(|field| field.tag.wire_type() == wire::LENGTH)
    }

    pub fn varint(self) -> u64 {
        wire::varint(self.payload).map_or(0, |(value, _)| value)
    }
}

/// The bytes that take the place of each edited field, by the offset of its tag in the packet. They
/// are empty for a field that is dropped.
pub struct Edits(BTreeMap<usize, Vec<u8>>);

/// A message that is being copied, and where its header lies in the output.
struct OpenMessage<'a> {
    field: FieldWithOffsets<'a>,
    header: Range<usize>,
}

impl Edits {
    /// Edits that drop the fields whose tags are at the offsets `starts`.
    pub fn dropping(starts: &[usize]) -> Self {
        let mut edits = BTreeMap::new();
        for &start in starts {
            edits.insert(start, Vec::new());
        }
        Self(edits)
    }

    pub fn is_dropped(&self, field: FieldWithOffsets) -> bool {
        self.0.get(&field.start).is_some_and(Vec::is_empty)
    }

    /// Whether `field`, or any field in it, is edited.
    pub fn touches(&self, field: FieldWithOffsets) -> bool {
        self.0.range(field.start..field.end).next().is_some()
    }

    pub fn drop_field(&mut self, field: FieldWithOffsets) {
        self.0.insert(field.start, Vec::new());
    }

    /// Undoes any edit of `field` itself. Edits of the fields within it remain.
    pub fn keep(&mut self, field: FieldWithOffsets) {
        self.0.remove(&field.start);
    }

    /// Gives a varint or a fixed64 `field` these `bits`.
    pub fn set_number(&mut self, field: FieldWithOffsets, bits: u64) {
        let mut bytes = Vec::new();
        wire::put_varint(field.tag.0.into(), &mut bytes);
        match field.tag.wire_type() {
            wire::FIXED64 => bytes.extend(bits.to_le_bytes()),
            _ => wire::put_varint(bits, &mut bytes),
        }
        self.0.insert(field.start, bytes);
    }

    /// Appends the edited `packet` to `out`. It does not recurse, since fields nest without limit.
    pub fn apply(&self, packet: &[u8], out: &mut Vec<u8>) {
        let mut open = Vec::<OpenMessage>::new();
        let mut at = 0;
        loop {
            let end = match open.last() {
                Some(message) => message.field.payload_start + message.field.payload.len(),
                None => packet.len(),
            };
            if let Some(field) = self.next_edited_field(packet, at..end) {
                out.extend_from_slice(&packet[at..field.start]);
                if let Some(replacement) = self.0.get(&field.start) {
                    out.extend_from_slice(replacement);
                    at = field.end;
                } else {
                    let header_start = out.len();
                    out.extend_from_slice(&packet[field.start..field.payload_start]);
                    open.push(OpenMessage { field, header: header_start..out.len() });
                    at = field.payload_start;
                }
            } else if let Some(message) = open.pop() {
                out.extend_from_slice(&packet[at..message.field.end]);
                at = message.field.end;
                message.correct_length(out);
            } else {
                out.extend_from_slice(&packet[at..]);
                return;
            }
        }
    }

    /// The first field in this `range` of `packet` that is edited, or that holds one that is.
    fn next_edited_field<'a>(
        &self,
        packet: &'a [u8],
        range: Range<usize>,
    ) -> Option<FieldWithOffsets<'a>> {
        let (&edited, _) = self.0.range(range.clone()).next()?;
        FieldWithOffsets::all(&packet[range.clone()], range.start).find(|field| field.end > edited)
    }
}

impl OpenMessage<'_> {
    /// Rewrites the length prefix, once `out` ends with the whole message. A group has none.
    fn correct_length(self, out: &mut Vec<u8>) {
        let length = out.len() - self.header.end;
        if self.field.tag.wire_type() == wire::LENGTH && length != self.field.payload.len() {
            let mut header = out[self.header.clone()].to_vec();
            wire::replace_last_varint(&mut header, length as u64);
            out.splice(self.header, header);
        }
    }
}
