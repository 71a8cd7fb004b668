//! What a profile knows about one path.

use std::cmp::{Ordering, Reverse};
use std::hash::{Hash, Hasher};
use std::ops::{Deref, DerefMut};
use std::sync::Arc;

use super::tree::{Numbered, PathTree, RowId, RowMap, TreeRow};
use crate::base::path::Label;
use crate::count::tally::Histogram;
use crate::schema::Field;

pub type Row = TreeRow<PathData>;

/// The figures of a path. It dereferences to its `kind`.
#[derive(Debug, Clone)]
pub struct PathData {
    pub kind: Arc<PathKind>,
    pub count: u64,
    pub bytes: u64,
    pub compressed_bytes: u64,
    /// The payload size of each occurrence.
    pub payloads: Histogram,
    /// For each occurrence of an entered message, the total size of its children's headers.
    pub child_headers: Histogram,
}

/// What lies at a path. A split repeats the same few kinds beneath each value, so rows share them.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub struct PathKind {
    /// The type as users see it. To tell one sort of type from another, ask `type_kind`.
    pub type_name: Arc<str>,
    pub type_kind: TypeKind,
    pub origin: Origin,
    pub content: Content,
    /// The number of a named field, if that is known.
    pub field_number: Option<u32>,
    /// For a value, the index of its key in [`Profile::key_names`](super::Profile::key_names).
    /// Files, and the types of files and of an `Any`, have none.
    pub key: Option<u16>,
}

/// The sort of type that a row has.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum TypeKind {
    /// A message whose type has a name, even if the schema does not define it.
    Message,
    /// A message that was read without a schema.
    GuessedMessage,
    /// A group that the schema does not know.
    UnknownGroup,
    Bytes,
    /// A number, an enum or a string.
    Scalar,
    /// Root messages that differ in type. The rows beneath give the types.
    Several,
}

/// The name of [`TypeKind::GuessedMessage`].
pub const GUESSED_MESSAGE: &str = "message?";

impl PathKind {
    pub fn new(type_name: Arc<str>, type_kind: TypeKind, origin: Origin, content: Content) -> Self {
        Self { type_name, type_kind, origin, content, field_number: None, key: None }
    }

    /// The kind of root messages that have this type, or none.
    pub fn of_root(type_name: Option<Arc<str>>, content: Content) -> Self {
        match type_name {
            Some(name) => Self::new(name, TypeKind::Message, Origin::Root, content),
            None => {
                Self::new(GUESSED_MESSAGE.into(), TypeKind::GuessedMessage, Origin::Root, content)
            }
        }
    }

    /// The kind of root messages that differ in type.
    pub fn of_several_roots() -> Self {
        Self::new("".into(), TypeKind::Several, Origin::Root, Content::Values)
    }

    /// Whether it is a message or a group that no schema describes.
    pub fn is_unnamed_message(&self) -> bool {
        matches!(self.type_kind, TypeKind::GuessedMessage | TypeKind::UnknownGroup)
    }
}

impl Deref for PathData {
    type Target = PathKind;

    fn deref(&self) -> &PathKind {
        &self.kind
    }
}

impl DerefMut for PathData {
    fn deref_mut(&mut self) -> &mut PathKind {
        Arc::make_mut(&mut self.kind)
    }
}

/// What the schema says that a row is. `Known` fields are compared by pointer.
#[derive(Debug, Clone)]
pub enum Origin {
    /// Root messages: all of them, or those of one type, file or value.
    Root,
    Known(Arc<Field>),
    Unknown,
    /// No field: `(framing)`, `(damaged)` or another name in round brackets.
    Extra,
}

impl Origin {
    fn identity(&self) -> impl Eq + Hash + use<> {
        let field = if let Self::Known(field) = self { Some(Arc::as_ptr(field)) } else { None };
        (std::mem::discriminant(self), field)
    }
}

impl PartialEq for Origin {
    fn eq(&self, other: &Self) -> bool {
        self.identity() == other.identity()
    }
}

impl Eq for Origin {}

impl Hash for Origin {
    fn hash<H: Hasher>(&self, hasher: &mut H) {
        self.identity().hash(hasher);
    }
}

/// What a row's children are.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Content {
    /// It has none.
    Opaque,
    /// Fields, which add up to its payloads.
    Fields,
    /// The values of a split. They add up to its bytes, less any messages that the key left whole.
    Values,
}

/// The figures of rows that can be added up over paths and types.
#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub struct Sizes {
    pub count: u64,
    pub bytes: u64,
    pub compressed_bytes: u64,
    pub largest_payload: u64,
}

impl Sizes {
    /// The compressed or the raw bytes.
    pub fn measured(&self, is_compressed: bool) -> u64 {
        if is_compressed { self.compressed_bytes } else { self.bytes }
    }

    pub fn add(&mut self, more: Self) {
        self.count = self.count.saturating_add(more.count);
        self.bytes = self.bytes.saturating_add(more.bytes);
        self.compressed_bytes = self.compressed_bytes.saturating_add(more.compressed_bytes);
        self.largest_payload = self.largest_payload.max(more.largest_payload);
    }

    /// A key for sorting by compressed bytes and then by raw ones, with the largest first.
    pub fn largest_first(&self) -> Reverse<(u64, u64)> {
        Reverse((self.compressed_bytes, self.bytes))
    }

    /// Takes out the bytes of a `part` of these.
    pub fn subtract_bytes(&mut self, part: Self) {
        self.bytes = self.bytes.saturating_sub(part.bytes);
        self.compressed_bytes = self.compressed_bytes.saturating_sub(part.compressed_bytes);
    }

    pub fn is_present(&self) -> bool {
        self.count > 0 || self.bytes > 0
    }
}

impl std::iter::Sum for Sizes {
    fn sum<I: Iterator<Item = Self>>(all: I) -> Self {
        let mut sum = Self::default();
        for sizes in all {
            sum.add(sizes);
        }
        sum
    }
}

impl PathData {
    /// A path at which nothing has been counted.
    pub fn empty(kind: PathKind) -> Self {
        Self {
            kind: kind.into(),
            count: 0,
            bytes: 0,
            compressed_bytes: 0,
            payloads: Histogram::default(),
            child_headers: Histogram::default(),
        }
    }

    pub fn field(&self) -> Option<&Arc<Field>> {
        if let Origin::Known(field) = &self.origin { Some(field) } else { None }
    }

    pub fn is_root_message(&self) -> bool {
        matches!(self.origin, Origin::Root)
    }

    pub fn sizes(&self) -> Sizes {
        Sizes {
            count: self.count,
            bytes: self.bytes,
            compressed_bytes: self.compressed_bytes,
            largest_payload: self.payloads.figures().max,
        }
    }

    /// Its headers and, for a leaf, its payloads: the bytes that no row beneath it holds.
    pub fn flat_bytes(&self) -> u64 {
        if self.is_root_message() {
            return 0;
        }
        match self.content {
            Content::Opaque => self.bytes,
            Content::Fields => self.bytes.saturating_sub(self.payloads.total()),
            Content::Values => 0,
        }
    }
}

impl Numbered for PathData {
    fn field_number(&self) -> Option<u32> {
        self.kind.field_number
    }
}

impl Row {
    /// The number of a field, be it named or unknown.
    pub fn number(&self) -> Option<u32> {
        let Label::Field(name) = &self.label else { return None };
        self.field_number().or_else(|| name.parse().ok())
    }

    /// Whether the row is the bytes that are no field and have this `name`, such as `(framing)`.
    pub fn is_extra(&self, name: &str) -> bool {
        matches!(&self.label, Label::Field(own) if **own == *name)
    }

    /// Whether its largest occurrences differ enough to be worth listing: the 20th largest, or the
    /// smallest if there are fewer, is under three fifths of the size of the largest.
    pub fn has_outliers(&self) -> bool {
        // The sizes come smallest first, so all but the last 20 occurrences are skipped.
        let mut to_skip = self.payloads.count().saturating_sub(20);
        for (size, count) in self.payloads.counts() {
            if count > to_skip {
                return size.saturating_mul(5) < self.payloads.figures().max.saturating_mul(3);
            }
            to_skip -= count;
        }
        false
    }

    pub fn has_value(&self, value: &str) -> bool {
        matches!(&self.label, Label::Value(own) if **own == *value)
    }
}

/// What tells a row from its siblings, and orders those of equal size.
pub fn identity<'r>(label: &'r Label, data: &'r PathData) -> (&'r Label, &'r str, Content) {
    (label, &data.type_name, data.content)
}

fn largest_first(one: &Row, other: &Row) -> Ordering {
    let size = |row: &Row| Reverse((row.compressed_bytes, row.bytes));
    let by_identity = || identity(&one.label, one).cmp(&identity(&other.label, other));
    size(one).cmp(&size(other)).then_with(by_identity)
}

impl PathTree<PathData> {
    /// Puts the rows in depth-first order with the largest siblings first, and returns the new id
    /// of each. Rows that count nothing, or lie beneath an opaque row, are dropped.
    pub fn arrange_by_size(&mut self) -> RowMap {
        let is_kept = |rows: &Self, id: RowId| {
            let row = &rows[id];
            (row.count > 0 || row.bytes > 0) && rows[row.parent].content != Content::Opaque
        };
        self.arrange(is_kept, largest_first)
    }

    pub fn sum(&self, rows: &[RowId]) -> Sizes {
        rows.iter().map(|&row| self[row].sizes()).sum()
    }

    /// The compressed bytes of a row that no row beneath it holds.
    pub fn flat_compressed_bytes(&self, row: RowId) -> u64 {
        let beneath = self.children(row).map(|child| self[child].compressed_bytes);
        self[row].compressed_bytes.saturating_sub(beneath.sum())
    }
}
