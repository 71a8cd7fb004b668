//! A sample summed up by tag, at each depth. Thousands of types can be scored against it without
//! reading the bytes again.

use std::cell::OnceCell;

use ahash::AHashMap;

use super::sample::Sample;
use crate::base::text;
use crate::base::wire::{self, Fault, Tag};

/// The first bytes of a payload, and its declared length.
type PayloadStart<'a> = (&'a [u8], u64);

/// The fields of all the messages at one path.
#[derive(Default)]
pub struct Outline<'a> {
    pub fields: Vec<Occurrences<'a>>,
    /// The number of messages that have damage other than being truncated by the end of the sample.
    pub damaged: u64,
}

/// The occurrences of one tag at one path. What they are as messages, as text and as packed numbers
/// is computed on first use, and cached.
pub struct Occurrences<'a> {
    pub tag: Tag,
    /// The declared size of them all, with their headers.
    pub bytes: u64,
    pub count: u64,
    /// Only length-prefixed fields and groups have their payloads here.
    payloads: Vec<PayloadStart<'a>>,
    inside: OnceCell<Outline<'a>>,
    not_text: OnceCell<u64>,
    /// How many payloads are no packed run of varints, of 4-byte numbers, and of 8-byte numbers.
    not_packed: OnceCell<[u64; 3]>,
}

impl<'a> Outline<'a> {
    pub fn of(sample: &'a Sample) -> Self {
        Self::new(sample.messages.iter().map(|message| (&*message.bytes, message.declared)))
    }

    fn new(messages: impl Iterator<Item = PayloadStart<'a>>) -> Self {
        let mut outline = Self::default();
        let mut by_tag = AHashMap::new();
        for (mut bytes, mut declared) in messages {
            while !bytes.is_empty() {
                let (tag, payload, size) = match next_field(bytes, declared) {
                    Ok(field) => field,
                    Err(NoField::Truncated) => break,
                    Err(NoField::Damaged) => {
                        outline.damaged += 1;
                        break;
                    }
                };
                let index = *by_tag.entry(tag).or_insert(outline.fields.len());
                if index == outline.fields.len() {
                    outline.fields.push(Occurrences {
                        tag,
                        bytes: 0,
                        count: 0,
                        payloads: Vec::new(),
                        inside: OnceCell::new(),
                        not_text: OnceCell::new(),
                        not_packed: OnceCell::new(),
                    });
                }
                let occurrences = &mut outline.fields[index];
                occurrences.bytes = occurrences.bytes.saturating_add(size);
                occurrences.count += 1;
                if tag.wire_type() == wire::LENGTH || tag.starts_group() {
                    occurrences.payloads.push(payload);
                }
                bytes = &bytes[size.min(bytes.len() as u64) as usize..];
                declared -= size;
            }
        }
        outline
    }

    /// The length-prefixed fields at a `path` of field numbers.
    pub fn at(&self, path: &[u32]) -> Option<&Occurrences<'a>> {
        let (&first, deeper) = path.split_first()?;
        let found = self.fields.iter().find(|field| field.tag == Tag::new(first, wire::LENGTH))?;
        if deeper.is_empty() { Some(found) } else { found.inside().at(deeper) }
    }

    pub fn bytes(&self) -> u64 {
        self.fields.iter().fold(0, |sum, field| sum.saturating_add(field.bytes))
    }
}

/// Why the start of some bytes is no field.
enum NoField {
    /// The sample ends inside its header.
    Truncated,
    Damaged,
}

/// The tag, payload and size of the first field in `bytes`. The message has `declared` bytes left,
/// which is more than `bytes` if the sample ends inside it.
#[inline(always)]
fn next_field(bytes: &[u8], declared: u64) -> Result<(Tag, PayloadStart<'_>, u64), NoField> {
    match wire::field(bytes) {
        Ok(field) => {
            Ok((field.tag, (field.payload, field.payload.len() as u64), field.bytes as u64))
        }
        Err(Fault::Short) if declared > bytes.len() as u64 => {
            let header = wire::header(bytes).map_err(|_| NoField::Truncated)?;
            let arrived = &bytes[header.bytes..];
            let room = declared - header.bytes as u64;
            // A cut group has no stated length, so its size is what has arrived.
            if header.tag.starts_group() {
                return Ok((header.tag, (arrived, room), bytes.len() as u64));
            }
            if header.payload > room {
                return Err(NoField::Damaged);
            }
            Ok((header.tag, (arrived, header.payload), header.bytes as u64 + header.payload))
        }
        Err(_) => Err(NoField::Damaged),
    }
}

impl<'a> Occurrences<'a> {
    fn count_where(&self, is_so: impl Fn(&PayloadStart) -> bool) -> u64 {
        self.payloads.iter().filter(|payload| is_so(payload)).count() as u64
    }

    pub fn inside(&self) -> &Outline<'a> {
        self.inside.get_or_init(|| Outline::new(self.payloads.iter().copied()))
    }

    pub fn not_text(&self) -> u64 {
        *self.not_text.get_or_init(|| self.count_where(|(bytes, _)| !text::is_readable(bytes)))
    }

    /// How many payloads cannot be a packed run of elements with this wire type.
    pub fn not_packed(&self, wire_type: u32) -> u64 {
        let [varints, fours, eights] = *self.not_packed.get_or_init(|| {
            let ends_inside_varint = |&(bytes, length): &PayloadStart| {
                bytes.len() as u64 == length && bytes.last().is_some_and(|&last| last >= 0x80)
            };
            let misfits = |size| self.count_where(|(_, length)| length % size != 0);
            [self.count_where(ends_inside_varint), misfits(4), misfits(8)]
        });
        match wire_type {
            wire::FIXED32 => fours,
            wire::FIXED64 => eights,
            _ => varints,
        }
    }
}
