//! The nodes of a tally, and the steps between them.

use std::sync::Arc;

use crate::base::path;
use crate::base::wire::{self, Tag};

/// One path of a tally. A parent's id is lower than those of its children.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct NodeId(pub(super) u32);

impl NodeId {
    pub const ROOT: Self = Self(0);

    pub fn index(self) -> usize {
        self.0 as usize
    }
}

/// The way from a node to a child, which means the same in every tally.
#[derive(Debug, Clone, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Step {
    Field(Tag),
    /// One value of a split.
    Value(Arc<str>),
    Extra(Extra),
    /// Every root message lies in a part, which is a child of the tally's own root.
    Part(Arc<Part>),
}

/// The root messages of one type and, if the profile is split by file, of one file.
#[derive(Debug, Clone, Default, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Part {
    pub file: Option<Arc<str>>,
    pub type_name: Option<Arc<str>>,
    /// Whether the splits of the type apply to the root messages. They do only if the type occurs
    /// nowhere else. If it is also nested, only the nested messages are split, so that top-level
    /// paths stay as they are.
    pub is_split: bool,
}

impl Part {
    /// The label of its row, in a profile that has a row for each part.
    pub fn label(&self) -> Arc<str> {
        self.file.clone().unwrap_or_else(|| self.type_label())
    }

    pub fn type_label(&self) -> Arc<str> {
        self.type_name.clone().unwrap_or_else(|| path::NO_SCHEMA.into())
    }
}

/// Bytes that are no field.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Extra {
    Framing,
    Damaged,
    Compressed,
    NotProtobuf,
    External,
}

impl Extra {
    /// A saved profile stores an extra as its index in this list, so new ones go last.
    pub const ALL: [Self; 5] =
        [Self::Framing, Self::Damaged, Self::Compressed, Self::NotProtobuf, Self::External];

    pub fn name(self) -> &'static str {
        match self {
            Self::Framing => path::FRAMING,
            Self::Damaged => path::DAMAGED,
            Self::Compressed => path::COMPRESSED,
            Self::NotProtobuf => path::NOT_PROTOBUF,
            Self::External => path::EXTERNAL,
        }
    }
}

/// The evidence on whether an unknown length-prefixed field is a message. Truncated occurrences do
/// not vote.
#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub struct Votes {
    /// At least one occurrence parses.
    pub has_parsed: bool,
    /// At least one occurrence is not plain text.
    pub is_binary: bool,
    /// An occurrence did not parse, or the guess went past a limit. Nothing beneath it counts.
    pub is_refuted: bool,
}

impl Votes {
    pub const REFUTED: Self = Self { has_parsed: false, is_binary: false, is_refuted: true };

    /// The vote of an occurrence that parses.
    pub fn parsed(is_binary: bool) -> Self {
        Self { has_parsed: true, is_binary, is_refuted: false }
    }
}

#[derive(Debug, Clone)]
pub struct TallyNode {
    pub parent: NodeId,
    pub step: Step,
    /// The tag of the field, which a split's values repeat. It is 0 for the root and for extras.
    pub tag: Tag,
    pub votes: Votes,
}

impl TallyNode {
    /// The length of the tag without padding, which is the smallest that a header can be.
    pub fn tag_bytes(&self) -> u64 {
        if self.tag == Tag(0) { 0 } else { wire::varint_len(self.tag.0.into()) }
    }
}
