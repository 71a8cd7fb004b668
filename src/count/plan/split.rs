//! A way in which every message of one type is split, and the text of its values.

use std::num::NonZeroU32;
use std::sync::Arc;

use regex::Regex;

use super::key::KeyPath;
use crate::base::path;
pub use crate::base::placeholder::{NO_MATCH, OTHER, UNSET};
use crate::count::dialect::{PLACEHOLDERS, Slot, Tracker};
use crate::schema::{Definitions, MessageId, message_set};

/// The most values that one requested split has at one path.
pub const MAX_VALUES: usize = 10_000;
/// The limit for a split by ids is higher, since many ids share a name and each input has its own.
const MAX_IDS: usize = 50_000;

pub const ANY: &str = "google.protobuf.Any";
pub(super) const ANY_TYPE_URL: u32 = 1;
const ANY_VALUE: u32 = 2;

/// One key applied to one type.
#[derive(Debug, Clone)]
pub struct Split {
    pub key: KeyPath,
    pub kind: SplitKind,
    /// The tracker's slot for this key. A value from the tracker overrides the one in the message.
    pub slot: Option<Slot>,
    /// If the values are ids: the index of the tracker that names them once their input has ended.
    pub ids_of: Option<usize>,
    /// Whether the values are windows of time.
    pub is_timeline: bool,
    /// The value is the first group of this expression, or else its whole match.
    pub regex: Option<Regex>,
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum SplitKind {
    /// The split is for the key with this index in the plan's `requests`.
    Requested(usize),
    /// An `Any` is split by the type in its URL.
    Any,
    /// An item of this MessageSet is split by the type of the extension that it holds.
    MessageSetItem(MessageId),
}

/// A bytes field that has got its type from the message around it, as the value of an `Any` does.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub struct TypedField {
    number: NonZeroU32,
    message: MessageId,
}

impl TypedField {
    /// The type, if this is the field with that `number`.
    pub fn type_of(self, number: u32) -> Option<MessageId> {
        if self.number.get() == number { Some(self.message) } else { None }
    }
}

impl Split {
    pub fn new(key: KeyPath, kind: SplitKind) -> Self {
        Self { key, kind, slot: None, ids_of: None, is_timeline: false, regex: None }
    }

    pub fn holds_ids(&self) -> bool {
        self.ids_of.is_some()
    }

    /// How many values the split may have at one path, if that is limited.
    pub fn most_values(&self) -> Option<usize> {
        if !self.is_requested() {
            None
        } else if self.holds_ids() {
            Some(MAX_IDS)
        } else {
            Some(MAX_VALUES)
        }
    }

    /// The name for a `value` that is an id, which [`Self::value`] has written as `input:id`.
    /// Returns `None` if `value` is not an id, and `(unset)` if the id has no name.
    pub fn name_of_id(&self, value: &str, trackers: &[Box<dyn Tracker>]) -> Option<Arc<str>> {
        let tracker = trackers.get(self.ids_of?);
        let (_, id) = value.split_once(':')?;
        match tracker.and_then(|tracker| tracker.name_of_id(id)) {
            Some(name) => Some(path::shortened_value(self.picked_by_regex(&name))),
            None => Some(UNSET.into()),
        }
    }

    /// What the regular expression, if there is one, picks from `text`.
    fn picked_by_regex<'t>(&self, text: &'t str) -> &'t str {
        let Some(regex) = &self.regex else { return text };
        let Some(groups) = regex.captures(text) else { return NO_MATCH };
        groups.get(1).or(groups.get(0)).map_or(NO_MATCH, |found| found.as_str())
    }

    /// The bytes field that holds a message of the type that the key names.
    pub fn payload_field(&self) -> Option<u32> {
        match self.kind {
            SplitKind::Requested(_) => None,
            SplitKind::Any => Some(ANY_VALUE),
            SplitKind::MessageSetItem(_) => Some(message_set::MESSAGE),
        }
    }

    /// The payload field and the type that `value` names, if the schema has that type.
    pub fn typed_field(&self, definitions: &Definitions, value: &str) -> Option<TypedField> {
        let number = NonZeroU32::new(self.payload_field()?)?;
        Some(TypedField { number, message: definitions.message_named(value)? })
    }

    pub fn is_requested(&self) -> bool {
        matches!(self.kind, SplitKind::Requested(_))
    }

    /// The value of a message whose key has these `raw` bytes, or is absent. `input` is the index
    /// of its input.
    pub fn value(&self, definitions: &Definitions, raw: Option<&[u8]>, input: usize) -> Arc<str> {
        let Some(raw) = raw else { return UNSET.into() };
        let Some(text) = self.key.show(definitions, raw) else { return UNSET.into() };
        // A tracker's remark, such as `(no state)`, says why there is no value, and stays as it is.
        if self.slot.is_some() && PLACEHOLDERS.contains(&&*text) {
            return path::shortened_value(&text);
        }
        // Ids are unique only within an input, so the value includes the input's index.
        if self.holds_ids() && self.slot.is_some() {
            return format!("{input}:{}", hex::encode(raw)).into();
        }
        if self.holds_ids() {
            return format!("{input}:{}", path::shortened_value(&text)).into();
        }
        path::shortened_value(match self.kind {
            SplitKind::Requested(_) => self.picked_by_regex(&text),
            SplitKind::Any => text.rsplit('/').next().unwrap_or_default(),
            SplitKind::MessageSetItem(set) => {
                let extension = text.parse().ok().and_then(|number| definitions[set].field(number));
                let message =
                    extension.filter(|field| field.is_extension).and_then(|field| field.message());
                message.map_or(&text, |message| &definitions[message].full_name)
            }
        })
    }
}
