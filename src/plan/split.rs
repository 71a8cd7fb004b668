//! A way in which every message of one type is split, and the text of its values.

use std::sync::Arc;

use super::key::{self, KeyPath};
use crate::path;
use crate::schema::{Definitions, MessageId, message_set};

/// The most values that one `--by` has at one path.
pub const MAX_VALUES: usize = 10_000;
pub const UNSET: &str = "(unset)";
pub const OTHER: &str = "(other)";

pub const ANY: &str = "google.protobuf.Any";
pub(super) const ANY_TYPE_URL: u32 = 1;
const ANY_VALUE: u32 = 2;

#[derive(Debug, Clone)]
pub struct Split {
    pub key: KeyPath,
    pub kind: SplitKind,
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum SplitKind {
    /// The user asked for the split.
    Requested,
    /// The user asked for the split, and its key may be interned.
    Interned,
    /// An `Any` is split by the type in its URL.
    Any,
    /// An item of this MessageSet is split by the type of the extension that it holds.
    MessageSetItem(MessageId),
}

impl Split {
    /// The bytes field that holds a message of the type that the key names.
    pub fn payload_field(&self) -> Option<u32> {
        match self.kind {
            SplitKind::Requested | SplitKind::Interned => None,
            SplitKind::Any => Some(ANY_VALUE),
            SplitKind::MessageSetItem(_) => Some(message_set::MESSAGE),
        }
    }

    pub fn is_requested(&self) -> bool {
        self.payload_field().is_none()
    }

    /// The value of a message whose key has the payload `raw`, or is absent.
    pub fn value(&self, definitions: &Definitions, raw: Option<&[u8]>) -> Arc<str> {
        let text = raw.and_then(|raw| key::show(definitions, &self.key.leaf, raw));
        let Some(text) = text else { return UNSET.into() };
        path::value(match self.kind {
            SplitKind::Requested | SplitKind::Interned => &text,
            SplitKind::Any => text.rsplit('/').next().unwrap_or_default(),
            SplitKind::MessageSetItem(set) => {
                let extension = text.parse().ok().and_then(|number| definitions[set].field(number));
                let message = extension.filter(|it| it.is_extension).and_then(|it| it.message());
                message.map_or(&text, |message| &definitions[message].full_name)
            }
        })
    }
}
