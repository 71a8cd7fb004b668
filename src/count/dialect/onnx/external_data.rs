//! Where a tensor says that its data lies.

use crate::base::wire::{self, LENGTH, Tag, VARINT};
use crate::count::dialect::external::DataReference;
use crate::count::dialect::reading::{PAIR_KEY, PAIR_VALUE, last_payload};

// In `TensorProto`.
pub const EXTERNAL_DATA: Tag = Tag::new(13, LENGTH);
pub const DATA_LOCATION: Tag = Tag::new(14, VARINT);

/// Only a tensor's `data_location` makes its data external. A program that has loaded the data may
/// leave the entries of `external_data` behind.
pub fn read_reference(tag: Tag, payload: &[u8], reference: &mut DataReference) {
    const EXTERNAL: u64 = 1;
    if tag == DATA_LOCATION {
        reference.is_external = matches!(wire::varint(payload), Ok((EXTERNAL, _)));
    } else {
        read_entry(payload, reference);
    }
}

/// An entry of `external_data` is a key and a value, both text.
fn read_entry(entry: &[u8], reference: &mut DataReference) {
    let text = |number| String::from_utf8_lossy(last_payload(entry, number).unwrap_or_default());
    let value = text(PAIR_VALUE);
    let size =
        value.trim().parse().ok().filter(|&bytes| bytes < DataReference::MAX_DATA_FILE_BYTES);
    match &*text(PAIR_KEY) {
        "location" => reference.location = Some(value.into_owned()),
        "offset" => reference.offset = size,
        "length" => reference.length = size,
        _ => {}
    }
}
