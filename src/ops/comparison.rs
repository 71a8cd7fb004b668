//! The diff as the library shows it.

use std::fmt;

use super::diff::{Change, Diff};
use super::snapshot::{Sizes, Snapshot};
use super::view::Selection;
use crate::base::error::Result;
use crate::profile::Profile;

/// What grew and what shrank between two profiles.
pub struct Comparison {
    pub(crate) diff: Diff,
    /// The warnings of both sides, and their damage in words.
    pub(crate) warnings: Vec<String>,
}

/// One path on both sides of a [`Comparison`]. A side that lacks the path has zeros.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub struct PathChange {
    /// The path, as in [`PathSizes`](crate::PathSizes). It is empty for the total.
    pub path: String,
    /// Occurrences in the old profile.
    pub old_count: u64,
    /// Occurrences in the new profile.
    pub new_count: u64,
    /// Headers and payloads in the old profile.
    pub old_bytes: u64,
    /// Headers and payloads in the new profile.
    pub new_bytes: u64,
    /// The old share of the compressed size, if both profiles measured the same cost alike.
    pub old_compressed_bytes: Option<u64>,
    /// The new share of it.
    pub new_compressed_bytes: Option<u64>,
}

impl Comparison {
    /// Compares two profiles. They must have the same options and, unless one has several, the
    /// same root type.
    pub fn new(old: &Profile, new: &Profile) -> Result<Self> {
        let [mut before, mut after] = [old, new].map(Snapshot::of);
        before.align(&mut after).map_err(|error| error.within("the old profile"))?;
        let damage = old.damage().iter().chain(new.damage()).map(|it| format!("damaged: {it}"));
        let warnings = old.warnings().iter().chain(new.warnings()).cloned().chain(damage).collect();
        Ok(Self { diff: Diff::new(&before, &after, None), warnings })
    }

    /// The sizes of the whole inputs. Its counts are those of root messages.
    pub fn total(&self) -> PathChange {
        self.change(String::new(), self.diff.total())
    }

    /// Every path that changed, largest change first: in compressed bytes, if both sides have them.
    pub fn changes(&self) -> impl Iterator<Item = PathChange> {
        self.diff.ranked(&Selection::default()).0.map(|(path, it)| self.change(path, it))
    }

    fn change(&self, path: String, Change { old, new, .. }: &Change) -> PathChange {
        let compressed = |sizes: &Sizes| self.diff.cost.map(|_| sizes.compressed_bytes);
        PathChange {
            path,
            old_count: old.count,
            new_count: new.count,
            old_bytes: old.bytes,
            new_bytes: new.bytes,
            old_compressed_bytes: compressed(old),
            new_compressed_bytes: compressed(new),
        }
    }
}

impl fmt::Debug for Comparison {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.debug_struct("Comparison").field("total", &self.total()).finish_non_exhaustive()
    }
}
