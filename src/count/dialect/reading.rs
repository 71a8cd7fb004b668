//! Helpers that read single fields of a message. Each stops at the first malformed field.

use crate::base::wire::{self, LENGTH, Tag, VARINT};

// In the entry of a map, and in messages that are laid out like one.
pub const PAIR_KEY: u32 = 1;
pub const PAIR_VALUE: u32 = 2;

/// The fields of `message` that have `tag`.
fn tagged(message: &[u8], tag: Tag) -> impl Iterator<Item = wire::Field<'_>> {
    wire::fields(message).quickly().filter(move |field| field.tag == tag)
}

pub fn last_integer(message: &[u8], number: u32) -> Option<u64> {
    tagged(message, Tag::new(number, VARINT)).last()?.varint()
}

/// Whether the field with this `number` is true, or any integer but 0.
pub fn is_set(message: &[u8], number: u32) -> bool {
    last_integer(message, number).unwrap_or(0) != 0
}

/// The payloads of a field that holds messages or text.
pub fn payloads(message: &[u8], number: u32) -> impl Iterator<Item = &[u8]> {
    tagged(message, Tag::new(number, LENGTH)).map(|field| field.payload)
}

/// The payloads of the field `inner`, in each payload of the field `outer`.
pub fn nested_payloads(message: &[u8], outer: u32, inner: u32) -> impl Iterator<Item = &[u8]> {
    payloads(message, outer).flat_map(move |payload| payloads(payload, inner))
}

pub fn last_payload(message: &[u8], number: u32) -> Option<&[u8]> {
    payloads(message, number).last()
}

/// The values of a repeated integer, packed or not.
pub fn integers(message: &[u8], number: u32) -> impl Iterator<Item = u64> {
    let mut fields = wire::fields(message);
    let is_wanted = move |field: &wire::Field| {
        field.tag.number() == number && [VARINT, LENGTH].contains(&field.tag.wire_type())
    };
    // This is the rest of the current field. A single varint is read as a packed run of one.
    let mut run: &[u8] = &[];
    std::iter::from_fn(
        #[inline(always)]
        move || loop {
            if let Ok((value, length)) = wire::varint(run) {
                run = &run[length..];
                return Some(value);
            }
            run = fields.find(is_wanted)?.payload;
        },
    )
}
