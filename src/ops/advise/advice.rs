//! One piece of advice, and the rules that give it.

use crate::profile::Outlier;
use crate::schema::Field;

/// The kind of a piece of [`Advice`].
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[non_exhaustive]
pub enum AdviceRule {
    /// Drop the attribute or label without which most series would merge.
    Cardinality,
    /// Compress an input that is stored plain.
    Compress,
    /// Edit the config that a trace was recorded with.
    Config,
    /// Leave out a field that always has the same value.
    Constant,
    /// Store once the strings, bytes or weights that repeat.
    Duplicates,
    /// Give a varint a type of fixed width.
    Fixed,
    /// Pack a repeated number.
    Pack,
    /// Write the shortest length prefix.
    PaddedLength,
    /// Move a field to a number whose tag is one byte.
    Renumber,
    /// Remove the weights that nothing in a model uses.
    Unused,
    /// Give a number that is often negative the type `sint32` or `sint64`.
    Zigzag,
}

impl AdviceRule {
    /// The name that the rule has in every format, such as `padded-length`.
    pub fn name(self) -> &'static str {
        match self {
            Self::Cardinality => "cardinality",
            Self::Compress => "compress",
            Self::Config => "config",
            Self::Constant => "constant",
            Self::Duplicates => "duplicates",
            Self::Fixed => "fixed",
            Self::Pack => "pack",
            Self::PaddedLength => "padded-length",
            Self::Renumber => "renumber",
            Self::Unused => "unused",
            Self::Zigzag => "zigzag",
        }
    }
}

/// One edit, and what it would save.
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
pub struct Advice {
    /// The kind of edit.
    pub rule: AdviceRule,
    /// The message's full name, then the field's. For `compress` it is the root type.
    pub field: String,
    /// What to do, in words for people. The wording may change in any release.
    pub edit: String,
    /// A short form of `edit`, which fits on one line of the text output.
    pub(crate) summary: String,
    /// The bytes that the edit would save, before compression.
    pub saves_bytes: u64,
    /// Whether the saving is exact, and not an estimate.
    pub is_exact: bool,
    /// Whether the edit keeps data that a trace lost. Such an edit saves nothing.
    pub prevents_loss: bool,
    /// Whether a program that reads the input today would have to change.
    pub breaks_readers: bool,
    /// Whether the edit is to a built-in schema or to Perfetto's writers, which no user can change.
    pub edits_builtin: bool,
    /// `file:line` of the field, if that is known.
    pub location: Option<String>,
    /// What the field costs after compression, if that was measured.
    pub field_compressed_bytes: Option<u64>,
    /// The names of a model's weights: a list for each set of equal ones, or one of all the unused.
    pub weights: Vec<Vec<String>>,
    /// For each of the largest values that repeat, its first few occurrences.
    pub(crate) repeats: Vec<Vec<Outlier>>,
}

impl Advice {
    /// An estimate for an edit that any user can make, and that breaks no reader.
    pub(super) fn new(rule: AdviceRule, field: String, edit: String, saves_bytes: u64) -> Self {
        Self {
            rule,
            field,
            summary: edit.clone(),
            edit,
            saves_bytes,
            is_exact: false,
            prevents_loss: false,
            breaks_readers: false,
            edits_builtin: false,
            location: None,
            field_compressed_bytes: None,
            weights: Vec::new(),
            repeats: Vec::new(),
        }
    }
}

/// The name of a field as `Advice::field` has it, such as `library.Book.title`.
pub fn full_name(field: &Field) -> String {
    format!("{}.{}", field.owner, field.name)
}
