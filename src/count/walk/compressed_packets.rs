//! Finding and inflating a trace's packets that hold other packets, compressed. Such an outer
//! packet is called a wrapper here. A wrapper that does not inflate, or that lies in another
//! wrapper, stays opaque with a warning.

use super::vectors::Vectors;
use crate::base::compression::{Codec, MAX_INFLATED_BYTES};
use crate::base::wire::{self, Tag};
use crate::count::dialect::CompressedPackets;

impl CompressedPackets {
    /// Whether `bytes` may hold a compressed field anywhere. There are no false negatives.
    ///
    /// A wrapper must be recognised before its first field is counted. Searching a whole batch for
    /// the two tags is far cheaper than reading the fields of each small message twice.
    pub fn may_be_in(&self, bytes: &[u8], vectors: Vectors) -> bool {
        const BLOCK: usize = 256;
        // Both tags are varints of two bytes. Each pair is the first and the second byte of one.
        let [one, other] = self.compressed.map(|Tag(tag)| (tag as u8 | 0x80, (tag >> 7) as u8));
        // The top bit of the second byte is ignored, since a tag may be padded.
        let begins_tag = move |first: u8, second: u8| {
            (first == one.0) & (second & 0x7f == one.1)
                | (first == other.0) & (second & 0x7f == other.1)
        };
        let is_compressed_field = |at: usize| {
            begins_tag(bytes[at], bytes[at + 1])
                && wire::field(&bytes[at..])
                    .is_ok_and(|field| Codec::of_field(field.payload).is_some())
        };
        vectors.run(
            #[inline(always)]
            || {
                let mut at = 0;
                while let Some(block) = bytes[at..].first_chunk::<{ BLOCK + 1 }>() {
                    // This has no branches, so that it becomes vector instructions.
                    let pairs = (0..BLOCK)
                        .map(|index| u8::from(begins_tag(block[index], block[index + 1])));
                    if pairs.fold(0, |any, one| any | one) != 0
                        && (at..at + BLOCK).any(is_compressed_field)
                    {
                        return true;
                    }
                    at += BLOCK;
                }
                (at..bytes.len().saturating_sub(1)).any(is_compressed_field)
            },
        )
    }

    /// Whether a compressed field begins in `start`, the first bytes of a wrapper's payload.
    pub fn begins_in(&self, start: &[u8]) -> bool {
        let mut fields = wire::fields(start);
        fields.any(|field| self.compressed.contains(&field.tag))
            || fields.truncated_field().is_some_and(|(tag, _)| self.compressed.contains(&tag))
    }

    /// The framing of a `wrapper` that inflates: all its bytes but the payloads of its compressed
    /// fields. The second result is the codec of the last of those.
    pub fn framing_of(&self, wrapper: &[u8]) -> (Vec<u8>, Option<&'static Codec>) {
        let mut rest = wire::field(wrapper).map_or(&[][..], |field| field.payload);
        let mut framing = wrapper[..wrapper.len() - rest.len()].to_vec();
        let mut codec = None;
        for field in wire::fields(rest) {
            let mut kept = field.bytes;
            if self.compressed.contains(&field.tag) {
                kept -= field.payload.len();
                codec = Codec::of_field(field.payload);
            }
            framing.extend_from_slice(&rest[..kept]);
            rest = &rest[field.bytes..];
        }
        (framing, codec)
    }

    /// Builds a wrapper from what [`Self::framing_of`] gave for an old one. It has the old one's
    /// other fields, and then one compressed field whose payload is `compressed`.
    pub fn wrap(&self, framing: &[u8], compressed: &[u8]) -> Vec<u8> {
        let (header, mut rest) =
            framing.split_at(wire::header(framing).map_or(0, |header| header.bytes));
        let mut fields = Vec::new();
        let mut compressed_header = Vec::new();
        while let Ok(inner) = wire::header(rest) {
            if self.compressed.contains(&inner.tag) {
                compressed_header = rest.split_off(..inner.bytes).unwrap_or_default().to_vec();
            } else {
                let length = wire::field(rest).map_or(rest.len(), |field| field.bytes);
                fields.extend_from_slice(rest.split_off(..length).unwrap_or_default());
            }
        }
        wire::replace_last_varint(&mut compressed_header, compressed.len() as u64);
        let payload = [&fields, &compressed_header, compressed].concat();
        let mut wrapper = header.to_vec();
        wire::replace_last_varint(&mut wrapper, payload.len() as u64);
        wrapper.extend(payload);
        wrapper
    }

    /// If `field` is a wrapper that inflates, this puts its packets in `inflated` and returns their
    /// compressed size. Otherwise it returns `None`.
    pub fn inflate(&self, field: &wire::Field, inflated: &mut Vec<u8>) -> Option<usize> {
        let fields = || wire::fields(field.payload);
        let is_compressed = |inner: &wire::Field| self.compressed.contains(&inner.tag);
        if field.tag != self.wrapper || !fields().any(|inner| is_compressed(&inner)) {
            return None;
        }
        let readable_bytes: usize = fields().map(|inner| inner.bytes).sum();
        if readable_bytes < field.payload.len() {
            return None;
        }
        inflated.clear();
        let mut compressed_bytes = 0;
        for inner in fields().filter(is_compressed) {
            let codec = Codec::of_field(inner.payload)?;
            codec.inflate(inner.payload, inflated, MAX_INFLATED_BYTES).ok()?;
            compressed_bytes += inner.payload.len();
        }
        Some(compressed_bytes)
    }
}
