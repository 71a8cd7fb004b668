//! One of the biggest single occurrences, with all that a user needs to find it.

use serde::{Deserialize, Serialize};

/// Reports of earlier releases have only the input, offset, path, label and bytes.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Outlier {
    pub input: String,
    /// The index of its root message in the input. Framing lies in none.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub record: Option<u64>,
    /// The line on which that message begins, from 1.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub line: Option<u64>,
    /// The label of that root message, unless the input has only one.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub record_label: Option<String>,
    /// Where it begins. `offset_in` says what this is an offset in.
    pub offset: u64,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub offset_in: Option<OffsetIn>,
    /// The path, with an index after each repeated field.
    pub path: String,
    /// If it lies in a map: the path with each key in place of its index.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub keyed_path: Option<String>,
    /// A text that identifies it, such as its name or its key in a map.
    pub label: Option<String>,
    /// The next different name further out, if `label` is only a string's start or a short text.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub outer_label: Option<String>,
    /// The values of the keys that split it and the messages around it, outermost first.
    #[serde(default)]
    pub values: Vec<String>,
    pub bytes: u64,
    /// The bytes of the other listed occurrences that lie in it. A JSON report does not keep that.
    #[serde(skip)]
    pub listed_bytes_within: u64,
    /// Whether its input holds several messages. A JSON report does not keep that.
    #[serde(skip)]
    pub is_in_stream: bool,
    /// The path of the row that it counts in. A JSON report does not keep that.
    #[serde(skip)]
    pub row_path: Option<String>,
}

/// What an offset is counted in.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum OffsetIn {
    File,
    Decompressed,
    /// The binary that hex, base64, JSON or text format stands for.
    Binary,
    /// A text of several records. The offset is only that of the record's start.
    Text,
    /// A list of messages. The offset is the index of one.
    List,
}

impl Outlier {
    /// The path as people read it.
    pub fn shown_path(&self) -> &str {
        self.keyed_path.as_ref().unwrap_or(&self.path)
    }

    /// Whether the offset says more than the record and the line do.
    pub fn has_exact_offset(&self) -> bool {
        !matches!(self.offset_in, Some(OffsetIn::Text | OffsetIn::List))
    }
}
