//! Keys that are indexes into a table of strings in their root message. The table may come before
//! or after them, so the whole message is read before it is walked.

use super::reading::{last_integer, payloads};
use super::{MessagesToScan, Slot, Slots, Text, TrackedValues, Tracker, TrackerRequest};
use crate::base::waiting::Turn;

/// The keys of one scan may take this much text together. That bounds their memory and time.
const MAX_TEXT_BYTES: usize = 256 << 20;

/// Where a format keeps its strings, and the messages that refer to them. Each path is the numbers
/// of the fields from the root.
pub struct StringTable {
    pub strings: &'static [u32],
    pub references: &'static [Reference],
}

/// The messages at one `path`, whose key in `slot` is found by `lookup`.
pub struct Reference {
    pub path: &'static [u32],
    pub slot: Slot,
    pub lookup: Lookup,
}

/// How the key of a message is found. If none is found, the walk reads the message's own field.
pub enum Lookup {
    /// The field with this number holds the index.
    Index(u32),
    /// This function finds the key of a message.
    With(for<'a> fn(&'a [u8], &Strings<'a>) -> Option<&'a [u8]>),
}

pub struct Strings<'a>(Vec<&'a [u8]>);

impl<'a> Strings<'a> {
    /// The index 0 stands for no string.
    pub fn at(&self, index: u64) -> Option<&'a [u8]> {
        if index == 0 {
            return None;
        }
        self.0.get(usize::try_from(index).ok()?).copied()
    }

    /// The string whose index is in the field `number` of `message`.
    pub fn named_by(&self, message: &[u8], number: u32) -> Option<&'a [u8]> {
        self.at(last_integer(message, number)?)
    }
}

/// Calls `take` with each payload that the field numbers in `path` lead to.
fn for_each_at<'a>(message: &'a [u8], path: &[u32], take: &mut dyn FnMut(&'a [u8])) {
    match path {
        [] => take(message),
        [first, rest @ ..] => {
            payloads(message, *first).for_each(|inner| for_each_at(inner, rest, take))
        }
    }
}

impl StringTable {
    pub fn tracker(&'static self, wanted: TrackerRequest) -> Box<dyn Tracker> {
        Box::new(TableTracker { table: self, slots: wanted.slots })
    }
}

struct TableTracker {
    table: &'static StringTable,
    slots: Slots,
}

impl Tracker for TableTracker {
    /// Root messages are independent of each other, so this does not wait for its turn.
    fn resolve(
        &self,
        roots: &mut MessagesToScan,
        _: Turn,
        tracked_values: &mut TrackedValues,
    ) -> u64 {
        let mut missing_keys = 0;
        let mut bytes_left = MAX_TEXT_BYTES;
        for root in roots {
            let mut strings = Strings(Vec::new());
            for_each_at(root, self.table.strings, &mut |text| strings.0.push(text));
            for reference in self.table.references.iter().filter(|one| self.slots.has(one.slot)) {
                for_each_at(root, reference.path, &mut |message| {
                    let key = match reference.lookup {
                        Lookup::Index(number) => strings.named_by(message, number),
                        Lookup::With(find) => find(message, &strings),
                    };
                    let Some(key) = key else { return };
                    bytes_left = bytes_left.saturating_sub(key.len());
                    if bytes_left == 0 {
                        missing_keys += 1;
                    } else {
                        tracked_values.give(message, reference.slot, Some(&Text::new(key)));
                    }
                });
            }
        }
        missing_keys
    }
}
