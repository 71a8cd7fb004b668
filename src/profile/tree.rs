//! The tree of named paths. A profile holds sizes in one, and a diff holds changes.

use std::cmp::Ordering;
use std::ops::{Deref, DerefMut};

use super::siblings::Siblings;
use crate::base::path::{self, Label};
use crate::base::pattern::Pattern;

/// An index into a [`PathTree`].
pub type RowId = usize;

/// The root has no label, and is its own parent.
pub const ROOT: RowId = 0;

/// One path. It dereferences to its `data`.
#[derive(Debug, Clone)]
pub struct TreeRow<T> {
    pub parent: RowId,
    /// The first row after this one's descendants. It is valid only after `arrange`.
    pub end: RowId,
    pub label: Label,
    pub data: T,
}

impl<T> TreeRow<T> {
    pub fn is_value(&self) -> bool {
        matches!(self.label, Label::Value(_))
    }
}

impl<T> Deref for TreeRow<T> {
    type Target = T;

    fn deref(&self) -> &T {
        &self.data
    }
}

impl<T> DerefMut for TreeRow<T> {
    fn deref_mut(&mut self) -> &mut T {
        &mut self.data
    }
}

/// A tree stored as a list in which each row comes after its parent. After `arrange` the list is in
/// depth-first order, which [`Self::children`] and every other use of `end` rely on.
#[derive(Debug, Clone)]
pub struct PathTree<T>(Vec<TreeRow<T>>);

impl<T: Default> Default for PathTree<T> {
    fn default() -> Self {
        Self::new(T::default())
    }
}

impl<T> Deref for PathTree<T> {
    type Target = [TreeRow<T>];

    fn deref(&self) -> &[TreeRow<T>] {
        &self.0
    }
}

impl<T> DerefMut for PathTree<T> {
    fn deref_mut(&mut self) -> &mut [TreeRow<T>] {
        &mut self.0
    }
}

/// A `Vec<Option<RowId>>` in a quarter of the memory, since there may be a million rows.
pub struct RowMap(Vec<u32>);

impl RowMap {
    const NONE: u32 = u32::MAX;

    pub fn new(length: usize) -> Self {
        Self(vec![Self::NONE; length])
    }

    pub fn get(&self, index: usize) -> Option<RowId> {
        let row = self.0[index];
        if row == Self::NONE { None } else { Some(row as RowId) }
    }

    pub fn set(&mut self, index: usize, row: Option<RowId>) {
        self.0[index] = row.map_or(Self::NONE, |row| row as u32);
    }
}

/// Where a row lies relative to the matches of a pattern.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum MatchRelation {
    /// No match lies at, above or beneath it.
    Apart,
    /// A match lies beneath it.
    Above,
    /// It matches, and nothing above it does.
    Outermost,
    /// It lies beneath a match.
    Within,
}

impl MatchRelation {
    pub fn is_covered(self) -> bool {
        matches!(self, Self::Outermost | Self::Within)
    }
}

impl<T> PathTree<T> {
    pub fn new(root: T) -> Self {
        Self(vec![TreeRow { parent: ROOT, end: 1, label: Label::Field("".into()), data: root }])
    }

    pub fn reserve(&mut self, rows: usize) {
        self.0.reserve_exact(rows);
    }

    pub fn push(&mut self, parent: RowId, label: Label, data: T) -> RowId {
        self.0.push(TreeRow { parent, end: 0, label, data });
        self.len() - 1
    }

    /// Every row but the root.
    pub fn ids(&self) -> std::ops::Range<RowId> {
        ROOT + 1..self.len()
    }

    /// Puts the rows in depth-first order, with siblings in this `order`, and returns the new id of
    /// each row. A row for which `is_kept` is false is dropped with all its descendants.
    pub fn arrange(
        &mut self,
        is_kept: impl Fn(&Self, RowId) -> bool,
        order: impl Fn(&TreeRow<T>, &TreeRow<T>) -> Ordering,
    ) -> RowMap {
        let kept_ids = self.ids().filter(|&id| is_kept(self, id));
        let siblings = Siblings::new(self.len(), kept_ids.map(|id| (id as u32, self[id].parent)));
        let mut new_ids = RowMap::new(self.len());
        let mut kept = 0;
        let mut pending = vec![ROOT];
        while let Some(id) = pending.pop() {
            new_ids.set(id, Some(kept));
            kept += 1;
            let first = pending.len();
            pending.extend(siblings.of(id).iter().map(|&child| child as RowId));
            pending[first..].sort_by(|&one, &other| order(&self[one], &self[other]));
            pending[first..].reverse();
        }
        self.move_rows(&new_ids, kept);
        // Children come after their parent, so going backwards finds where each subtree ends.
        for id in self.ids().rev() {
            let TreeRow { parent, end, .. } = self[id];
            self[parent].end = self[parent].end.max(end);
        }
        new_ids
    }

    /// Moves each row to its new id, and drops those that have none. It works in place, since a
    /// second tree would double the memory. Each `end` is set as if the row had no children.
    fn move_rows(&mut self, new_ids: &RowMap, kept: usize) {
        // This is where the row at each index must go. Dropped rows go last.
        let mut targets = Vec::with_capacity(self.len());
        let mut next_dropped = kept;
        for (id, row) in self.0.iter_mut().enumerate() {
            let target = new_ids.get(id).unwrap_or(next_dropped);
            if target == next_dropped {
                next_dropped += 1;
            }
            targets.push(target as u32);
            row.parent = new_ids.get(row.parent).unwrap_or(ROOT);
            row.end = target + 1;
        }
        for id in self.ids() {
            while targets[id] as RowId != id {
                let target = targets[id] as RowId;
                self.0.swap(id, target);
                targets.swap(id, target);
            }
        }
        self.0.truncate(kept);
    }

    pub fn children(&self, parent: RowId) -> impl Iterator<Item = RowId> {
        let mut next = parent + 1;
        std::iter::from_fn(move || {
            if next >= self[parent].end {
                return None;
            }
            let child = next;
            next = self[child].end;
            Some(child)
        })
    }

    pub fn has_children(&self, row: RowId) -> bool {
        self[row].end > row + 1
    }

    /// The row `top` and its descendants, as a new tree.
    pub fn subtree(&self, top: RowId) -> Self
    where
        T: Clone,
    {
        let mut rows = self[top..self[top].end].to_vec();
        for row in &mut rows {
            row.parent = row.parent.saturating_sub(top);
            row.end -= top;
        }
        rows[ROOT].label = Label::Field("".into());
        Self(rows)
    }

    /// The labels from the root down to `row`.
    pub fn labels_of(&self, mut row: RowId) -> Vec<&Label> {
        let mut labels = Vec::new();
        while row != ROOT {
            labels.push(&self[row].label);
            row = self[row].parent;
        }
        labels.reverse();
        labels
    }

    /// The number of fields in the path of `row`, which is what a limit on depth counts.
    pub fn depth_of(&self, row: RowId) -> usize {
        self.labels_of(row).iter().filter(|label| matches!(label, Label::Field(_))).count()
    }

    pub fn path_of(&self, row: RowId) -> String {
        path::join(self.labels_of(row))
    }

    /// The rows that `is_wanted` picks, without those that lie beneath another of them.
    pub fn outermost(
        &self,
        is_wanted: impl Fn(&TreeRow<T>) -> bool,
    ) -> impl Iterator<Item = &TreeRow<T>> {
        let mut next = ROOT + 1;
        std::iter::from_fn(move || {
            let found = self[next..].iter().find(|row| is_wanted(row))?;
            next = found.end;
            Some(found)
        })
    }
}

/// The data of a row that may know the number of its field.
pub trait Numbered {
    fn field_number(&self) -> Option<u32>;
}

impl<T: Numbered> PathTree<T> {
    /// The relation of each row to `pattern`, by row id. Without a pattern, all rows are `Within`.
    /// With one, the root is always `Above`.
    pub fn relations(&self, pattern: Option<&Pattern>) -> Vec<MatchRelation> {
        let Some(pattern) = pattern else { return vec![MatchRelation::Within; self.len()] };
        let mut progress = vec![pattern.start()];
        let mut relations = vec![MatchRelation::Above];
        for id in self.ids() {
            let row = &self[id];
            progress.push(pattern.step(progress[row.parent], &row.label, row.field_number()));
            let relation = if relations[row.parent].is_covered() {
                MatchRelation::Within
            } else if pattern.matches(progress[id]) {
                MatchRelation::Outermost
            } else {
                MatchRelation::Apart
            };
            relations.push(relation);
        }
        for id in self.ids().rev() {
            let parent = self[id].parent;
            if relations[id] != MatchRelation::Apart && relations[parent] == MatchRelation::Apart {
                relations[parent] = MatchRelation::Above;
            }
        }
        relations
    }

    /// The outermost matches of `pattern`. The pattern for the root message matches the root row.
    pub fn matches(&self, pattern: &Pattern) -> Vec<RowId> {
        if pattern.is_root() {
            return vec![ROOT];
        }
        let relations = self.relations(Some(pattern));
        self.ids().filter(|&id| relations[id] == MatchRelation::Outermost).collect()
    }
}
