//! The types of a built-in set, as `build.rs` lists them. Reading a thousand descriptors for their
//! names would be a fifth of a run on a small input.
//!
//! The entries hold offsets and no pointers, so that the loader has nothing to relocate.

use std::fmt;
use std::ops::Range;

use super::descriptor::Descriptor;
use super::syntax::Syntax;

/// A set that has no source lines, extensions or MessageSets, and defines every type that it names
/// or imports one that does.
pub struct Listing {
    pub encoded: &'static [u8],
    /// The names of the types and of their files, end to end.
    pub names: &'static str,
    /// The types, in the order in which linking the set would define them.
    pub entries: &'static [Entry],
}

/// One type of a [`Listing`]. Its `Debug` form is the Rust that `build.rs` writes.
#[derive(Debug)]
pub struct Entry {
    pub kind: EntryKind,
    pub full_name: Range<u32>,
    pub file_name: Range<u32>,
    /// Where its descriptor lies in the set.
    pub descriptor: Range<u32>,
    pub syntax: Syntax,
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum EntryKind {
    Message,
    MapEntry,
    Enum,
}

/// An entry, with the listing that its offsets point into.
#[derive(Clone, Copy)]
pub struct ListedType {
    listing: &'static Listing,
    pub entry: &'static Entry,
}

impl Listing {
    pub fn types(&'static self) -> impl Iterator<Item = ListedType> {
        self.entries.iter().map(move |entry| ListedType { listing: self, entry })
    }
}

impl ListedType {
    pub fn full_name(self) -> &'static str {
        &self.listing.names[widened(&self.entry.full_name)]
    }

    pub fn file_name(self) -> &'static str {
        &self.listing.names[widened(&self.entry.file_name)]
    }

    pub fn descriptor(self) -> Descriptor<'static> {
        Descriptor(&self.listing.encoded[widened(&self.entry.descriptor)])
    }
}

impl fmt::Debug for ListedType {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str(self.full_name())
    }
}

fn widened(range: &Range<u32>) -> Range<usize> {
    range.start as usize..range.end as usize
}
