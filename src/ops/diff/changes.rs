//! The paths of two sides in one tree, each with its old and its new sizes.

use std::cmp::Reverse;
use std::ops::{Index, IndexMut};

use ahash::{AHashSet, RandomState};
use hashbrown::HashTable;

use crate::base::path::{self, Label, NOT_PROTOBUF};
use crate::base::pattern::Pattern;
use crate::count::plan::OTHER;
use crate::profile::{Numbered, PathTree, Profile, ROOT, Row, RowId, Sizes, TreeRow, Units};

/// When sides are divided by their units, sizes are compared in this many parts of a byte.
pub const PARTS_OF_A_BYTE: u64 = 1_000_000;

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Side {
    Old,
    New,
}

impl Side {
    pub fn other(self) -> Self {
        if self == Self::Old { Self::New } else { Self::Old }
    }
}

/// Something that each side of a diff has.
#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub struct Sides<T> {
    pub old: T,
    pub new: T,
}

impl<T> Sides<T> {
    /// The sides of which `side` has the `first`.
    pub fn starting_with(side: Side, first: T, second: T) -> Self {
        match side {
            Side::Old => Self { old: first, new: second },
            Side::New => Self { old: second, new: first },
        }
    }

    pub fn map<U>(self, mut change: impl FnMut(T) -> U) -> Sides<U> {
        Sides { old: change(self.old), new: change(self.new) }
    }

    pub fn as_ref(&self) -> Sides<&T> {
        Sides { old: &self.old, new: &self.new }
    }
}

impl Sides<u64> {
    pub fn delta(self) -> i128 {
        i128::from(self.new) - i128::from(self.old)
    }

    pub fn distance(self) -> u64 {
        self.old.abs_diff(self.new)
    }
}

impl<T> Index<Side> for Sides<T> {
    type Output = T;

    fn index(&self, side: Side) -> &T {
        if side == Side::Old { &self.old } else { &self.new }
    }
}

impl<T> IndexMut<Side> for Sides<T> {
    fn index_mut(&mut self, side: Side) -> &mut T {
        if side == Side::Old { &mut self.old } else { &mut self.new }
    }
}

/// How the sizes of two sides are compared.
#[derive(Debug, Clone, Copy, Default)]
pub struct Measure {
    pub is_compressed: bool,
    /// What each side is divided by. Both are above 0.
    pub units: Option<Sides<Units>>,
}

impl Measure {
    /// The same, for raw bytes.
    pub fn raw(self) -> Self {
        Self { is_compressed: false, ..self }
    }

    /// The sizes as they are compared: in bytes or, if there are units, in [`PARTS_OF_A_BYTE`].
    pub fn of(self, sizes: Sides<Sizes>) -> Sides<u64> {
        let bytes = sizes.map(|side| side.measured(self.is_compressed));
        let Some(units) = self.units else { return bytes };
        let for_each_unit = |side: Side| {
            units[side].share_of(u128::from(bytes[side]) * u128::from(PARTS_OF_A_BYTE))
        };
        Sides { old: for_each_unit(Side::Old), new: for_each_unit(Side::New) }
    }

    fn sees_change(self, sizes: Sides<Sizes>) -> bool {
        self.units.is_none() && sizes.old.count != sizes.new.count
            || self.raw().of(sizes).distance() > 0
            || self.of(sizes).distance() > 0
    }
}

#[derive(Debug, Clone, Copy, Default)]
pub struct Change {
    pub sizes: Sides<Sizes>,
    /// Whether one side lacks the path only as far as is known, since its `(other)` may hold it.
    pub may_be_in_other: bool,
    pub is_window: bool,
    field_number: Option<u32>,
    /// The largest change here or beneath, if anything changed at all. So a parent stays visible
    /// when the changes of its children cancel.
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

    /// The paths whose exact sizes or counts changed, largest change first and equal ones by path.
    pub fn ranked(&self, focus: Option<&Pattern>) -> Vec<RowId> {
        let relations = self.rows.relations(focus);
        let exact = Measure { units: None, ..self.measure };
        let is_listed =
            |&id: &RowId| exact.sees_change(self.rows[id].sizes) && relations[id].is_covered();
        let mut ranked = Vec::from_iter(self.rows.ids().filter(is_listed));
        let path_ranks = path::ranks(self.rows.iter().map(|row| (row.parent, &row.label)));
        ranked.sort_by_key(|&id| {
            (Reverse(self.measure.of(self.rows[id].sizes).distance()), path_ranks[id])
        });
        ranked
    }
}

/// How the rows of one profile join those that are there.
#[derive(Clone, Copy, Default)]
pub struct Joining {
    /// Its top level goes beneath a row for its type, as it would among files of other types.
    pub adds_type_row: bool,
    /// A field that the rows so far have only by its number goes by that number too.
    pub follows_numbers: bool,
}

/// Joins profiles by path. Rows that differ only in their type become one.
pub struct ChangesBuilder {
    rows: PathTree<Change>,
    /// Every row but the root, by its parent and label.
    by_label: HashTable<RowId>,
    hasher: RandomState,
    /// The rows that go by number, although one side has a name for them.
    renumbered: AHashSet<RowId>,
}

impl ChangesBuilder {
    pub fn new() -> Self {
        Self {
            rows: PathTree::new(Change::default()),
            by_label: HashTable::new(),
            hasher: RandomState::new(),
            renumbered: AHashSet::new(),
        }
    }

    pub fn add_total(&mut self, side: Side, sizes: Sizes) {
        self.rows[ROOT].sizes[side].add(sizes);
    }

    /// Adds `sizes` to a child of `parent`, and returns it.
    pub fn add(&mut self, side: Side, parent: RowId, label: Label, sizes: Sizes) -> RowId {
        let row = self.find(parent, &label).unwrap_or_else(|| {
            let Self { rows, by_label, hasher, .. } = self;
            let row = rows.push(parent, label, Change::default());
            let hash = |&row: &RowId| hasher.hash_one((rows[row].parent, &rows[row].label));
            by_label.insert_unique(hash(&row), row, hash);
            row
        });
        self.rows[row].sizes[side].add(sizes);
        row
    }

    fn find(&self, parent: RowId, label: &Label) -> Option<RowId> {
        let is_sought =
            |&row: &RowId| self.rows[row].parent == parent && self.rows[row].label == *label;
        self.by_label.find(self.hasher.hash_one((parent, label)), is_sought).copied()
    }

    pub fn add_profile(&mut self, side: Side, profile: &Profile, joining: Joining) {
        self.add_total(side, profile.rows[ROOT].sizes());
        let type_label = Label::Value(profile.root_type().unwrap_or(path::NO_SCHEMA).into());
        let mut uncounted_messages = profile.messages();
        let mut joined = vec![ROOT];
        for (own_id, row) in profile.rows.iter().enumerate().skip(1) {
            let mut parent = joined[row.parent];
            let sizes = row.sizes();
            if joining.adds_type_row && row.parent == ROOT && !row.is_extra(NOT_PROTOBUF) {
                let count = std::mem::take(&mut uncounted_messages);
                parent = self.add(side, ROOT, type_label.clone(), Sizes { count, ..sizes });
            }
            let number = if joining.follows_numbers { self.number_for(parent, row) } else { None };
            let is_renumbered = number.is_some();
            let id = self.add(side, parent, number.unwrap_or_else(|| row.label.clone()), sizes);
            self.rows[id].is_window |= profile.is_window(own_id);
            self.rows[id].field_number = self.rows[id].field_number.or(row.field_number());
            if is_renumbered {
                self.renumbered.insert(id);
            }
            joined.push(id);
        }
    }

    /// The number that a named `row` goes by beneath `parent`, if it goes by one.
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
        (self.renumbered.contains(&parent) || has(&number)).then_some(number)
    }

    pub fn finish(self, measure: Measure) -> Changes {
        let Self { mut rows, by_label, renumbered, .. } = self;
        drop(by_label);
        let other = Label::Value(OTHER.into());
        let mut has_children = vec![Sides::<bool>::default(); rows.len()];
        let mut has_other = has_children.clone();
        for row in &rows[1..] {
            for side in
                [Side::Old, Side::New].into_iter().filter(|&side| row.sizes[side].is_present())
            {
                has_children[row.parent][side] = true;
                has_other[row.parent][side] |= row.label == other;
            }
        }
        // What one side has only as bytes, and the other as a message, is compared as a whole.
        let mut is_kept = vec![true; rows.len()];
        for id in rows.ids() {
            let TreeRow { parent, .. } = rows[id];
            let is_one_sided = has_children[parent].old != has_children[parent].new;
            let is_on_both =
                rows[parent].sizes.old.is_present() && rows[parent].sizes.new.is_present();
            is_kept[id] =
                is_kept[parent] && !(renumbered.contains(&parent) && is_on_both && is_one_sided);
            let may_hold = |side: Side| {
                let shows_no_fields = rows[parent].is_value()
                    && rows[parent].sizes[side].largest_payload > 0
                    && !has_children[parent][side]
                    && has_other[rows[parent].parent][side];
                let is_overflow = rows[id].is_value() && has_other[parent][side];
                !rows[id].sizes[side].is_present() && (is_overflow || shows_no_fields)
            };
            // What only one side has in `(other)`, the other side may have in rows of its own.
            let sizes = rows[id].sizes;
            let is_lone_other =
                rows[id].label == other && sizes.old.is_present() != sizes.new.is_present();
            rows[id].may_be_in_other = rows[parent].may_be_in_other
                || is_lone_other
                || may_hold(Side::Old)
                || may_hold(Side::New);
        }
        for id in (ROOT..rows.len()).rev().filter(|&id| is_kept[id]) {
            let sizes = rows[id].sizes;
            let own = measure.sees_change(sizes).then(|| measure.of(sizes).distance());
            let largest = rows[id].largest_change.max(own);
            let parent = rows[id].parent;
            rows[id].largest_change = largest;
            rows[parent].largest_change = rows[parent].largest_change.max(largest);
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
