//! The old and the new size of something that has a name.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use super::pair::Sides;

/// A file, an archive or a field whose size has changed.
#[derive(Debug, Clone, PartialEq, Eq, serde::Serialize)]
#[non_exhaustive]
pub struct SizeChange {
    /// The name of the file or the archive, or `Type.field`.
    pub name: String,
    /// The old size, unless it is new.
    pub old_bytes: Option<u64>,
    /// The new size, unless it has gone.
    pub new_bytes: Option<u64>,
}

impl SizeChange {
    /// The entries of `sizes` that changed, largest change first, and ties by name.
    pub(crate) fn ranked(sizes: BTreeMap<String, Sides<Option<u64>>>) -> Vec<Self> {
        let mut changes = Vec::new();
        for (name, bytes) in sizes {
            changes.push(Self { name, old_bytes: bytes.old, new_bytes: bytes.new });
        }
        changes.retain(Self::is_change);
        changes.sort_by(|one, other| one.rank().cmp(&other.rank()));
        changes
    }

    /// The sort key: the largest changes come first, and unchanged items last.
    pub(crate) fn rank(&self) -> impl Ord {
        (Reverse(self.bytes_or_zero().distance()), !self.is_change(), &self.name)
    }

    pub(crate) fn is_change(&self) -> bool {
        self.old_bytes != self.new_bytes
    }

    pub(crate) fn bytes_or_zero(&self) -> Sides<u64> {
        Sides { old: self.old_bytes.unwrap_or(0), new: self.new_bytes.unwrap_or(0) }
    }

    pub(crate) fn is_present(&self) -> Sides<bool> {
        Sides { old: self.old_bytes.is_some(), new: self.new_bytes.is_some() }
    }
}
