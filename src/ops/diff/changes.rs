//! The paths of two sides in one tree, each with its old and its new sizes.

use std::cmp::Reverse;

use ahash::{AHashSet, RandomState};
use hashbrown::HashTable;

use super::pair::{Side, Sides};
use crate::base::path::{self, Label, NOT_PROTOBUF};
use crate::base::pattern::Pattern;
use crate::count::plan::OTHER;
use crate::profile::{Numbered, PathTree, Profile, ROOT, Row, RowId, Sizes, TreeRow, Units};

/// When sides are divided by their units, sizes are compared as integers in millionths of a byte.
pub const MILLIONTHS_PER_BYTE: u64 = 1_000_000;

/// How the sizes of two sides are compared.
#[derive(Debug, Clone, Copy, Default)]
pub struct Measure {
    pub is_compressed: bool,
    /// What each side is divided by, for `per`. Both are above 0.
    pub units: Option<Sides<Units>>,
}

impl Measure {
    /// This measure, but of uncompressed bytes.
    pub fn raw(self) -> Self {
        Self { is_compressed: false, ..self }
    }

    /// The sizes as they are compared: in bytes or, if there are units, in [`MILLIONTHS_PER_BYTE`].
    pub fn of(self, sizes: Sides<Sizes>) -> Sides<u64> {
        let bytes = sizes.map(|side| side.measured(self.is_compressed));
        let Some(units) = self.units else { return bytes };
        let for_each_unit = |side: Side| {
            units[side].share_of(u128::from(bytes[side]) * u128::from(MILLIONTHS_PER_BYTE))
        };
        Sides { old: for_each_unit(Side::Old), new: for_each_unit(Side::New) }
    }

    fn sees_change(self, sizes: Sides<Sizes>) -> bool {
        // Sides that are divided by their units are expected to differ in their counts.
        let has_other_count = self.units.is_none() && sizes.old.count != sizes.new.count;
        has_other_count || self.raw().of(sizes).distance() > 0 || self.of(sizes).distance() > 0
    }
}

#[derive(Debug, Clone, Copy, Default)]
pub struct Change {
    pub sizes: Sides<Sizes>,
    /// Whether the side that lacks the path may hold it in `(other)`, since a split was full.
    pub may_be_in_other: bool,
    /// Whether the row is a window of time in a timeline.
    pub is_window: bool,
    field_number: Option<u32>,
    /// The largest change in this row or beneath it, or `None` if nothing changed. It keeps a
    /// parent visible when the changes of its children cancel out.
    pub largest_change: Option<u64>,
}

impl Numbered for Change {
    fn field_number(&self) -> Option<u32> {
        self.field_number
    }
}

/// Every path of either side, with siblings in order of their change.
#[derive(Debug)]
pub struct Changes {
    pub rows: PathTree<Change>,
    pub measure: Measure,
}

impl Changes {
    /// The change of `rows` together.
    pub fn sum(&self, rows: &[RowId]) -> Change {
        let mut sum = Change::default();
        for &row in rows {
            sum.sizes.old.add(self.rows[row].sizes.old);
            sum.sizes.new.add(self.rows[row].sizes.new);
            sum.may_be_in_other |= self.rows[row].may_be_in_other;
        }
        sum
    }

    /// The paths whose counts or undivided sizes changed, largest change first, and ties by path.
    pub fn ranked(&self, focus: Option<&Pattern>) -> Vec<RowId> {
        let relations = self.rows.relations(focus);
        // JSON and CSV give exact bytes, so units affect only the order.
        let undivided = Measure { units: None, ..self.measure };
        let is_listed =
            |&id: &RowId| undivided.sees_change(self.rows[id].sizes) && relations[id].is_covered();
        let mut ranked = Vec::from_iter(self.rows.ids().filter(is_listed));
        let path_ranks = path::ranks(self.rows.iter().map(|row| (row.parent, &row.label)));
        ranked.sort_by_key(|&id| {
            (Reverse(self.measure.of(self.rows[id].sizes).distance()), path_ranks[id])
        });
        ranked
    }
}

/// How the rows of a profile join those that the builder has already.
#[derive(Clone, Copy, Default)]
pub struct JoinOptions {
    /// Put its top-level rows under a row for its root type, as in a profile of several types.
    pub adds_type_row: bool,
    /// The other side is stored, and may have been made without this schema. Where it has a field
    /// only by number, label it so here too.
    pub follows_numbers: bool,
}

/// Joins profiles by path. Rows that differ only in their type become one.
#[derive(Default)]
pub struct ChangesBuilder {
    rows: PathTree<Change>,
    /// Every row but the root, by its parent and label.
    by_label: HashTable<RowId>,
    hasher: RandomState,
    /// The rows that are labelled by a field's number, although one side has a name for the field.
    labelled_by_number: AHashSet<RowId>,
}

impl ChangesBuilder {
    pub fn add_total(&mut self, side: Side, sizes: Sizes) {
        self.rows[ROOT].sizes[side].add(sizes);
    }

    /// Adds `sizes` to the child of `parent` with this `label`, which is created if it is missing.
    pub fn add(&mut self, side: Side, parent: RowId, label: Label, sizes: Sizes) -> RowId {
        let row = match self.find(parent, &label) {
            Some(row) => row,
            None => self.push(parent, label),
        };
        self.rows[row].sizes[side].add(sizes);
        row
    }

    fn push(&mut self, parent: RowId, label: Label) -> RowId {
        let row = self.rows.push(parent, label, Change::default());
        let hash = |&id: &RowId| hash_of(&self.hasher, self.rows[id].parent, &self.rows[id].label);
        self.by_label.insert_unique(hash(&row), row, hash);
        row
    }

    fn find(&self, parent: RowId, label: &Label) -> Option<RowId> {
        let is_sought =
            |&row: &RowId| self.rows[row].parent == parent && self.rows[row].label == *label;
        self.by_label.find(hash_of(&self.hasher, parent, label), is_sought).copied()
    }

    pub fn add_profile(&mut self, side: Side, profile: &Profile, joining: JoinOptions) {
        self.add_total(side, profile.rows[ROOT].sizes());
        let type_label = Label::Value(profile.root_type().unwrap_or(path::NO_SCHEMA).into());
        let mut uncounted_messages = profile.messages();
        // The row in the joint tree of each row of the profile.
        let mut joined = vec![ROOT];
        for (profile_id, row) in profile.rows.iter().enumerate().skip(1) {
            let mut parent = joined[row.parent];
            let sizes = row.sizes();
            if joining.adds_type_row && row.parent == ROOT && !row.is_extra(NOT_PROTOBUF) {
                // The row of the type gains the bytes of each field, but the messages only once.
                let count = std::mem::take(&mut uncounted_messages);
                parent = self.add(side, ROOT, type_label.clone(), Sizes { count, ..sizes });
            }
            let number = if joining.follows_numbers { self.number_for(parent, row) } else { None };
            let is_labelled_by_number = number.is_some();
            let id = self.add(side, parent, number.unwrap_or_else(|| row.label.clone()), sizes);
            self.rows[id].is_window |= profile.is_window(profile_id);
            self.rows[id].field_number = self.rows[id].field_number.or(row.field_number());
            if is_labelled_by_number {
                self.labelled_by_number.insert(id);
            }
            joined.push(id);
        }
    }

    /// The number to label `row` with, if the other side has the field only by number.
    fn number_for(&self, parent: RowId, row: &Row) -> Option<Label> {
        if row.is_value() {
            return None;
        }
        let number = row.field_number()?;
        let has = |label: &Label| self.find(parent, label).is_some();
        if has(&row.label) {
            return None;
        }
        let number = Label::Field(number.to_string().into());
        // Beneath a field that the other side could not name, it has only numbers.
        if self.labelled_by_number.contains(&parent) || has(&number) { Some(number) } else { None }
    }

    pub fn finish(self, measure: Measure) -> Changes {
        let Self { mut rows, by_label, labelled_by_number, .. } = self;
        drop(by_label);
        let has_children = sides_with_child(&rows, |_| true);
        mark_what_other_may_hold(&mut rows, &has_children);
        let is_kept = rows_to_keep(&rows, &labelled_by_number, &has_children);
        // Children come after their parent, so going backwards passes the largest change upwards.
        for id in (ROOT..rows.len()).rev().filter(|&id| is_kept[id]) {
            let sizes = rows[id].sizes;
            if measure.sees_change(sizes) {
                let own = measure.of(sizes).distance();
                rows[id].largest_change = rows[id].largest_change.max(Some(own));
            }
            let parent = rows[id].parent;
            rows[parent].largest_change = rows[parent].largest_change.max(rows[id].largest_change);
        }
        let rank =
            |row: &TreeRow<Change>| Reverse((measure.of(row.sizes).distance(), row.largest_change));
        rows.arrange(
            |_, id| is_kept[id],
            |one, other| (rank(one), &one.label).cmp(&(rank(other), &other.label)),
        );
        Changes { rows, measure }
    }
}

/// Whether each row stays. If one side has an unnamed field as bytes and the other has it as a
/// message, only the field's total is compared, and the rows beneath it are dropped.
fn rows_to_keep(
    rows: &PathTree<Change>,
    labelled_by_number: &AHashSet<RowId>,
    has_children: &[Sides<bool>],
) -> Vec<bool> {
    let mut is_kept = vec![true; rows.len()];
    for id in rows.ids() {
        let parent = rows[id].parent;
        let sizes = rows[parent].sizes;
        let is_on_both = sizes.old.is_present() && sizes.new.is_present();
        let is_entered_on_one = has_children[parent].old != has_children[parent].new;
        let compares_total_only =
            labelled_by_number.contains(&parent) && is_on_both && is_entered_on_one;
        is_kept[id] = is_kept[parent] && !compares_total_only;
    }
    is_kept
}

fn hash_of(hasher: &RandomState, parent: RowId, label: &Label) -> u64 {
    hasher.hash_one((parent, label))
}

/// For each row: the sides on which it has a child with a label that `is_wanted` picks.
fn sides_with_child(
    rows: &PathTree<Change>,
    is_wanted: impl Fn(&Label) -> bool,
) -> Vec<Sides<bool>> {
    let mut found = vec![Sides::<bool>::default(); rows.len()];
    for row in rows[1..].iter().filter(|row| is_wanted(&row.label)) {
        found[row.parent].old |= row.sizes.old.is_present();
        found[row.parent].new |= row.sizes.new.is_present();
    }
    found
}

/// Sets each row's `may_be_in_other`. A late value is one that came after its split was full.
fn mark_what_other_may_hold(rows: &mut PathTree<Change>, has_children: &[Sides<bool>]) {
    let other = Label::Value(OTHER.into());
    let has_other = sides_with_child(rows, |label| *label == other);
    for id in rows.ids() {
        let row = &rows[id];
        let parent = &rows[row.parent];
        let may_be_hidden_on = |side: Side| {
            let is_late_value = row.is_value() && has_other[row.parent][side];
            // A late value that holds 1% of its split gets a row, but its fields get none.
            let is_field_of_late_value = parent.is_value()
                && parent.sizes[side].largest_payload > 0
                && !has_children[row.parent][side]
                && has_other[parent.parent][side];
            !row.sizes[side].is_present() && (is_late_value || is_field_of_late_value)
        };
        // What only one side has in `(other)`, the other side may have in rows of its own.
        let is_lone_other =
            row.label == other && row.sizes.old.is_present() != row.sizes.new.is_present();
        rows[id].may_be_in_other = parent.may_be_in_other
            || is_lone_other
            || may_be_hidden_on(Side::Old)
            || may_be_hidden_on(Side::New);
    }
}
