//! Cutting and replacing fields at any depth of one packet.

use std::collections::BTreeMap;

use crate::base::wire::{self, Tag};

/// A field, and the offset of its tag in the packet.
#[derive(Clone, Copy)]
pub struct Placed<'a> {
    pub start: usize,
    pub tag: Tag,
    pub payload: &'a [u8],
    payload_start: usize,
    end: usize,
}

impl<'a> Placed<'a> {
    /// The fields in `bytes`, which begin at the offset `start`.
    pub fn all(bytes: &'a [u8], mut start: usize) -> impl Iterator<Item = Self> {
        let shift = start.wrapping_sub(bytes.as_ptr().addr());
        let mut fields = wire::fields(bytes);
        std::iter::from_fn(
            #[inline(always)]
            move || {
                let wire::Field { tag, bytes, payload } = fields.next_short()?;
                let placed = Self {
                    start,
                    tag,
                    payload,
                    payload_start: payload.as_ptr().addr().wrapping_add(shift),
                    end: start + bytes,
                };
                start = placed.end;
                Some(placed)
            },
        )
    }

    pub fn fields(self) -> impl Iterator<Item = Self> {
        Self::all(self.payload, self.payload_start)
    }

    pub fn tagged(self, tag: Tag) -> impl Iterator<Item = Self> {
        self.fields().filter(move |field| field.tag == tag)
    }

    pub fn varint(self) -> u64 {
        wire::varint(self.payload).map_or(0, |(value, _)| value)
    }
}

/// What takes the place of the field at each offset. A field that is cut has nothing.
pub struct Edits(BTreeMap<usize, Vec<u8>>);

impl Edits {
    pub fn cutting(starts: &[usize]) -> Self {
        Self(starts.iter().map(|&start| (start, Vec::new())).collect())
    }

    pub fn is_cut(&self, field: Placed) -> bool {
        self.0.get(&field.start).is_some_and(Vec::is_empty)
    }

    pub fn set_cut(&mut self, field: Placed, is_cut: bool) {
        match is_cut {
            true => self.0.insert(field.start, Vec::new()),
            false => self.0.remove(&field.start),
        };
    }

    /// Gives a field that is a number these `bits`.
    pub fn set_number(&mut self, field: Placed, bits: u64) {
        let mut bytes = Vec::new();
        wire::put_varint(field.tag.0.into(), &mut bytes);
        match field.tag.wire_type() {
            wire::FIXED64 => bytes.extend(bits.to_le_bytes()),
            _ => wire::put_varint(bits, &mut bytes),
        }
        self.0.insert(field.start, bytes);
    }

    /// Appends the edited `packet` to `out`.
    pub fn apply(&self, packet: &[u8], out: &mut Vec<u8>) {
        /// A message that is being copied: the field, and where its header lies in `out`.
        struct Entered<'a>(Placed<'a>, std::ops::Range<usize>);
        let mut entered = Vec::<Entered>::new();
        let mut at = 0;
        loop {
            let end = entered.last().map_or(packet.len(), |Entered(field, _)| {
                field.payload_start + field.payload.len()
            });
            let next = self.0.range(at..end.max(at)).next();
            let around = next.and_then(|(&start, _)| {
                Placed::all(&packet[at..end], at).find(|field| field.end > start)
            });
            match next.zip(around) {
                Some(((&start, replacement), field)) if field.start == start => {
                    out.extend_from_slice(&packet[at..start]);
                    out.extend_from_slice(replacement);
                    at = field.end;
                }
                Some((_, field)) => {
                    out.extend_from_slice(&packet[at..field.payload_start]);
                    entered.push(Entered(
                        field,
                        out.len() - (field.payload_start - field.start)..out.len(),
                    ));
                    at = field.payload_start;
                }
                None => {
                    let Some(Entered(field, header)) = entered.pop() else {
                        return out.extend_from_slice(&packet[at..]);
                    };
                    out.extend_from_slice(&packet[at..field.end]);
                    at = field.end;
                    if field.tag.wire_type() == wire::LENGTH
                        && out.len() - header.end != field.payload.len()
                    {
                        let mut rewritten = out[header.clone()].to_vec();
                        wire::replace_last_varint(&mut rewritten, (out.len() - header.end) as u64);
                        out.splice(header, rewritten);
                    }
                }
            }
        }
    }
}
