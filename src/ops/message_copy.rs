//! Putting a root message together again from the byte stream, for a rule that needs all of it.

use crate::base::wire::{self, LENGTH, Tag};
use crate::count::dialect::{self, MetricsFormat};
use crate::count::plan::Paths;
use crate::count::probe::ByteRole;
use crate::count::tally::NodeId;
use crate::profile::Profile;

/// Copying stops for a larger message, which bounds the memory.
const MAX_BYTES: usize = 32 << 20;

/// A copy of one root message. Its length prefixes are recomputed, so the caller may leave out or
/// shorten fields.
#[derive(Default)]
pub struct MessageCopy {
    /// The bytes so far of the innermost message that has been entered and not left.
    fields: Vec<u8>,
    /// For each entered message: its tag, and the bytes that precede it in its parent.
    open: Vec<(Tag, Vec<u8>)>,
    /// The bytes that have been pushed in all.
    bytes: usize,
    is_given_up: bool,
}

impl MessageCopy {
    /// Adds the next `bytes` of the stream. Entering a group makes it give up.
    pub fn push(&mut self, role: ByteRole, bytes: &[u8]) {
        self.bytes = self.bytes.saturating_add(bytes.len());
        if self.is_given_up || self.bytes > MAX_BYTES {
            return self.give_up();
        }
        if role == ByteRole::Enter {
            match wire::header(bytes) {
                Ok(header) if header.tag.wire_type() == LENGTH => {
                    self.open.push((header.tag, std::mem::take(&mut self.fields)));
                }
                _ => self.give_up(),
            }
            return;
        }
        self.fields.extend_from_slice(bytes);
        if role == ByteRole::Leave
            && let Some((tag, before)) = self.open.pop()
        {
            let payload = std::mem::replace(&mut self.fields, before);
            put_field(tag, &payload, &mut self.fields);
        }
    }

    pub fn give_up(&mut self) {
        *self = Self { is_given_up: true, ..Self::default() };
    }

    /// The message, unless it was cut short or given up.
    pub fn finish(self) -> Option<Vec<u8>> {
        if self.is_given_up || !self.open.is_empty() { None } else { Some(self.fields) }
    }
}

/// Appends a length-prefixed field.
pub fn put_field(tag: Tag, payload: &[u8], out: &mut Vec<u8>) {
    wire::put_varint(tag.0.into(), out);
    wire::put_varint(payload.len() as u64, out);
    out.extend_from_slice(payload);
}

/// How to read the series of the root message at `node`, if it holds metrics.
pub fn metrics_at(paths: &Paths, node: NodeId) -> Option<&'static MetricsFormat> {
    dialect::metrics_of(paths.plan.definitions.name_of(paths[node].message?))
}

/// Whether any root message of `profile` holds metrics.
pub fn has_metrics(profile: &Profile) -> bool {
    let mut roots = profile.rows.iter().filter(|row| row.is_root_message());
    roots.any(|row| dialect::metrics_of(&row.type_name).is_some())
}
