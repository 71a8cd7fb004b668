//! Writing a message as protobuf's own libraries do in deterministic mode: fields by number, maps
//! by key with both key and value in each entry, minimal lengths, and packed as the schema says.
//!
//! Values are written as they come. A message is put in order when it closes, if it needs that.

use std::ops::Range;

use super::vocabulary::{NamedField, NamedType, Vocabulary};
use crate::base::wire::{self, END_GROUP, LENGTH, START_GROUP, Tag, VARINT};
use crate::schema::{Field, Scalar, WireForm, message_set, scalar_wire_type};

pub struct Encoder<'v> {
    pub vocabulary: &'v Vocabulary,
    pub out: Vec<u8>,
    /// The root, and the messages in it that have not closed.
    open: Vec<OpenMessage<'v>>,
    /// The runs of the open messages, outermost first.
    runs: Vec<Run<'v>>,
    /// The non-repeated fields of the open messages that already have a value.
    singular: Vec<&'v Field>,
    /// A buffer that is kept to save allocating one for each message.
    spare: Vec<u8>,
}

/// A state of the encoder, to which it can go back: the length of each of its lists.
#[derive(Clone, Copy)]
pub struct Mark {
    bytes: usize,
    open: usize,
    runs: usize,
    singular: usize,
}

struct OpenMessage<'v> {
    /// This is `None` for the root, which lies in no field.
    field: Option<&'v NamedField>,
    of_type: &'v NamedType,
    /// The encoder's state before the message's tag (`outside`) and first field (`inside`).
    outside: Mark,
    inside: Mark,
    /// Whether it has fields out of order, a packed field or a map, which `arrange` must rewrite.
    needs_arranging: bool,
}

/// Values of one field that came in a row. Packed ones have no tag and no length yet.
struct Run<'v> {
    field: &'v NamedField,
    /// The end is set only when the message is arranged.
    bytes: Range<usize>,
}

impl<'v> Encoder<'v> {
    pub fn new(vocabulary: &'v Vocabulary) -> Self {
        Self {
            vocabulary,
            out: Vec::new(),
            open: Vec::new(),
            runs: Vec::new(),
            singular: Vec::new(),
            spare: Vec::new(),
        }
    }

    pub fn mark(&self) -> Mark {
        Mark {
            bytes: self.out.len(),
            open: self.open.len(),
            runs: self.runs.len(),
            singular: self.singular.len(),
        }
    }

    pub fn go_back_to(&mut self, mark: Mark) {
        self.out.truncate(mark.bytes);
        self.open.truncate(mark.open);
        self.runs.truncate(mark.runs);
        self.singular.truncate(mark.singular);
    }

    pub fn depth(&self) -> usize {
        self.open.len()
    }

    /// The names of the fields that the open messages lie in.
    pub fn path(&self) -> impl Iterator<Item = &'v str> {
        self.open.iter().filter_map(|message| Some(&*message.field?.declared.name))
    }

    /// Whether `field`, or another member of its oneof, already has a value in the open message.
    pub fn is_taken(&self, field: &Field) -> bool {
        let first = self.open.last().map_or(0, |message| message.inside.singular);
        self.singular[first..].iter().any(|other| {
            other.number == field.number || field.oneof.is_some() && other.oneof == field.oneof
        })
    }

    /// Whether a zero or an empty value of `field` is written.
    fn keeps_zero(&self, field: &Field) -> bool {
        let is_in_entry = self.open.last().is_some_and(|message| message.of_type.is_map_entry);
        field.has_presence || field.repeated || is_in_entry
    }

    #[inline]
    fn begin_value(&mut self, field: &'v NamedField, wire_type: u32) {
        let Some(message) = self.open.last_mut() else { return };
        let Field { number, repeated, wire_form, .. } = field.declared;
        let is_packed = wire_form == WireForm::Packed;
        let last_run = self.runs[message.inside.runs..].last();
        let last_number = last_run.map_or(0, |run| run.field.declared.number);
        if number != last_number {
            message.needs_arranging |= number < last_number || is_packed || field.is_map;
            self.runs.push(Run { field, bytes: self.out.len()..self.out.len() });
        }
        if !repeated {
            self.singular.push(&field.declared);
        }
        if field.lies_in_item {
            put_tag(message_set::ITEM, START_GROUP, &mut self.out);
            put_tag(message_set::TYPE_ID, VARINT, &mut self.out);
            wire::put_varint(number.into(), &mut self.out);
            put_tag(message_set::MESSAGE, LENGTH, &mut self.out);
        } else if !is_packed {
            put_tag(number, wire_type, &mut self.out);
        }
    }

    pub fn number(&mut self, field: &'v NamedField, bits: u64) {
        if bits == 0 && !self.keeps_zero(&field.declared) {
            return;
        }
        let wire_type = scalar_wire_type(field.scalar);
        self.begin_value(field, wire_type);
        match wire_type {
            wire::FIXED32 => self.out.extend((bits as u32).to_le_bytes()),
            wire::FIXED64 => self.out.extend(bits.to_le_bytes()),
            _ => wire::put_varint(bits, &mut self.out),
        }
    }

    pub fn bytes(&mut self, field: &'v NamedField, payload: &[u8]) {
        if payload.is_empty() && !self.keeps_zero(&field.declared) {
            return;
        }
        self.begin_value(field, LENGTH);
        wire::put_varint(payload.len() as u64, &mut self.out);
        self.out.extend_from_slice(payload);
    }

    /// Begins a message in `field`, which may be the bytes of an `Any`. `None` begins the root.
    pub fn open(&mut self, field: Option<&'v NamedField>, of_type: &'v NamedType) {
        let outside = self.mark();
        match field {
            Some(field) if field.declared.wire_form == WireForm::Delimited => {
                self.begin_value(field, START_GROUP);
            }
            Some(field) => {
                self.begin_value(field, LENGTH);
                // Reserve one byte for the length. `close` widens it if need be.
                self.out.push(0);
            }
            None => {}
        }
        let inside = self.mark();
        self.open.push(OpenMessage { field, of_type, outside, inside, needs_arranging: false });
    }

    pub fn close(&mut self) {
        self.complete_map_entry();
        let Some(message) = self.open.pop() else { return };
        let inside = message.inside;
        if message.needs_arranging {
            self.arrange(inside);
        }
        self.runs.truncate(inside.runs);
        self.singular.truncate(inside.singular);
        let Some(field) = message.field else { return };
        let length = self.out.len() - inside.bytes;
        if field.declared.wire_form == WireForm::Delimited {
            put_tag(field.declared.number, END_GROUP, &mut self.out);
        } else if length == 0 && field.scalar == Scalar::Bytes {
            // This is the `value` of an `Any`, which is left out if it is empty.
            self.go_back_to(message.outside);
        } else if length < 0x80 {
            self.out[inside.bytes - 1] = length as u8;
        } else {
            self.spare.clear();
            wire::put_varint(length as u64, &mut self.spare);
            self.out.splice(inside.bytes - 1..inside.bytes, self.spare.drain(..));
        }
        if field.lies_in_item {
            put_tag(message_set::ITEM, END_GROUP, &mut self.out);
        }
    }

    /// If the open message is a map entry, writes a default for its missing key or value.
    fn complete_map_entry(&mut self) {
        let Some(&OpenMessage { of_type, .. }) = self.open.last() else { return };
        if !of_type.is_map_entry {
            return;
        }
        for key_or_value in &of_type.fields {
            // A zero is also the length of an empty string or message.
            if !self.is_taken(&key_or_value.declared) {
                self.number(key_or_value, 0);
            }
        }
    }

    /// Puts the fields of the message that has just ended into their final form.
    fn arrange(&mut self, inside: Mark) {
        let runs = &mut self.runs[inside.runs..];
        let mut end = self.out.len();
        for run in runs.iter_mut().rev() {
            run.bytes.end = end;
            end = run.bytes.start;
        }
        if !runs.is_sorted_by_key(|run| run.field.declared.number) {
            runs.sort_by_key(|run| run.field.declared.number);
            reorder(&mut self.out, inside.bytes, runs, &mut self.spare);
        }
        // Fields are rewritten from last to first, so that no splice moves one that is still to do.
        let mut end = self.out.len();
        for of_field in runs.chunk_by(|one, next| std::ptr::eq(one.field, next.field)).rev() {
            let field = of_field[0].field;
            let length: usize = of_field.iter().map(|run| run.bytes.len()).sum();
            let start = end - length;
            self.spare.clear();
            if field.declared.wire_form == WireForm::Packed {
                put_tag(field.declared.number, LENGTH, &mut self.spare);
                wire::put_varint(length as u64, &mut self.spare);
                self.out.splice(start..start, self.spare.drain(..));
            } else if field.is_map
                && let Some(entry) = field.declared.message()
                && let Some(key) = self.vocabulary.of(entry).numbered(1)
                && let Some(sorted) = sorted_entries(&self.out[start..end], key.scalar)
            {
                self.out.splice(start..end, sorted);
            }
            end = start;
        }
    }
}

fn put_tag(number: u32, wire_type: u32, out: &mut Vec<u8>) {
    wire::put_varint(Tag::new(number, wire_type).0.into(), out);
}

/// Rewrites `out` from `start` on as the `runs`, in their order. The largest is not copied aside,
/// since it may be nearly all of the input.
fn reorder(out: &mut [u8], start: usize, runs: &[Run], spare: &mut Vec<u8>) {
    let largest = (0..runs.len()).max_by_key(|&index| runs[index].bytes.len()).unwrap_or(0);
    let kept = runs[largest].bytes.clone();
    spare.clear();
    for run in &runs[..largest] {
        spare.extend_from_slice(&out[run.bytes.clone()]);
    }
    let before = spare.len();
    for run in &runs[largest + 1..] {
        spare.extend_from_slice(&out[run.bytes.clone()]);
    }
    let after_kept = start + before + kept.len();
    out.copy_within(kept, start + before);
    out[start..start + before].copy_from_slice(&spare[..before]);
    out[after_kept..].copy_from_slice(&spare[before..]);
}

/// Sorts the `entries` of a map by key, and keeps only the last entry for each key. Returns `None`
/// if nothing needs to change.
fn sorted_entries(entries: &[u8], key_type: Scalar) -> Option<Vec<u8>> {
    let key_at = |&offset: &usize| key_of(&entries[offset..], key_type);
    let mut offsets = Vec::new();
    let mut offset = 0;
    for entry in wire::fields(entries) {
        offsets.push(offset);
        offset += entry.bytes;
    }
    if offsets.is_sorted_by(|one, next| key_at(one) < key_at(next)) {
        return None;
    }
    // After reversing, the stable sort puts the last entry for each key first, so dedup keeps it.
    offsets.reverse();
    offsets.sort_by_key(key_at);
    offsets.dedup_by_key(|offset| key_at(offset));
    let mut sorted = Vec::with_capacity(entries.len());
    for offset in offsets {
        let length = wire::field(&entries[offset..]).ok()?.bytes;
        sorted.extend_from_slice(&entries[offset..offset + length]);
    }
    Some(sorted)
}

/// The sort key of the first of the `entries`: `(0, text)` for a string, or else `(number, [])`.
fn key_of(entries: &[u8], key_type: Scalar) -> Option<(i128, &[u8])> {
    let key = wire::field(wire::field(entries).ok()?.payload).ok()?;
    let number = match key_type {
        Scalar::String => return Some((0, key.payload)),
        Scalar::Fixed32 => u32::from_le_bytes(key.payload.try_into().ok()?).into(),
        Scalar::Sfixed32 => i32::from_le_bytes(key.payload.try_into().ok()?).into(),
        Scalar::Fixed64 => u64::from_le_bytes(key.payload.try_into().ok()?).into(),
        Scalar::Sfixed64 => i64::from_le_bytes(key.payload.try_into().ok()?).into(),
        Scalar::Sint32 | Scalar::Sint64 => wire::unzigzag(key.varint()?).into(),
        Scalar::Int32 | Scalar::Int64 => (key.varint()? as i64).into(),
        _ => key.varint()?.into(),
    };
    Some((number, &[]))
}
