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
    pub payloads: Histogram,
    /// For each occurrence of an entered message, the headers of its children.
    pub child_headers: Histogram,
}

/// What lies at a path. A split repeats the same few kinds beneath each value, so rows share them.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub struct PathKind {
    pub type_name: Arc<str>,
    pub origin: Origin,
    pub content: Content,
    /// For a value, the index of its key among those of the options, if that is known.
    pub key: Option<u16>,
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

/// Known fields are equal if they are the same definition.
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
    /// The values of a split, which add up to its bytes.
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
        all.for_each(|sizes| sum.add(sizes));
        sum
    }
}

impl PathData {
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
        match self.content {
            _ if self.is_root_message() => 0,
            Content::Opaque => self.bytes,
            Content::Fields => self.bytes.saturating_sub(self.payloads.total()),
            Content::Values => 0,
        }
    }
}

impl Numbered for PathData {
    /// A JSON report gives a named field the number 0, which no real one has.
    fn field_number(&self) -> Option<u32> {
        self.field().map(|field| field.number).filter(|&number| number > 0)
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
    /// Arranges the rows largest first, and returns the new id of each. Rows that count nothing, or
    /// lie beneath an opaque row, are dropped.
    pub fn arrange_by_size(&mut self) -> RowMap {
        let counts = |rows: &Self, id: RowId| {
            let row = &rows[id];
            (row.count > 0 || row.bytes > 0) && rows[row.parent].content != Content::Opaque
        };
        self.arrange(counts, largest_first)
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
