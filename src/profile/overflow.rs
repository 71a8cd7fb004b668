//! The values that came after their split was full. They are counted together as `(other)`, from
//! which a large one can be taken out again.

use super::{Content, PathData, Profile, ROOT, RowId};
use crate::base::path::Label;
use crate::base::pattern::{MatchProgress, Pattern};
use crate::count::plan::OTHER;
use crate::count::tally::{Histogram, OverflowValue};

impl Profile {
    /// Takes each value that holds 1% or more of its split out of `(other)`.
    ///
    /// The fields of such values were counted together, and cannot be told apart. So the new row
    /// has no children, and `(other)` loses its own. `values` gives each with its split's row.
    pub(super) fn show_overflow_values(
        &mut self,
        values: impl Iterator<Item = (RowId, OverflowValue)>,
    ) {
        let rows_before = self.rows.len();
        for (split, value) in values {
            if u128::from(value.bytes) * 100 < self.rows[split].bytes.into() {
                continue;
            }
            let path = self.rows.path_of(split);
            let label = Label::Value(value.text.clone());
            let other = Label::Value(OTHER.into());
            let shared = self.cost.map_or("", |_| ", and share their cost by their raw bytes");
            let outcome = self.take_from_other(split, value);
            self.remarks.warnings.push(match outcome {
                Some(()) => format!(
                    "{path}{label} came after the split was full, so it and {other} show no fields{shared}"
                ),
                None => format!(
                    "{path}{other} includes {label}, which holds 1% or more of the split; \
                     there was no room to keep its sizes"
                ),
            });
        }
        if self.rows.len() > rows_before {
            self.rows.arrange_by_size();
        }
    }

    fn take_from_other(&mut self, split: RowId, value: OverflowValue) -> Option<()> {
        let payloads = value.payloads?;
        let other = self.value_row(split, OTHER)?;
        if self.value_row(split, &value.text).is_some() {
            return None;
        }
        let other = &mut self.rows[other];
        other.payloads =
            other.payloads.without(&payloads).filter(|_| value.bytes <= other.bytes)?;
        let cost = u128::from(other.compressed_bytes) * u128::from(value.bytes);
        let compressed_bytes = cost.checked_div(other.bytes.into())? as u64;
        other.compressed_bytes -= compressed_bytes;
        other.count = other.payloads.count();
        other.bytes -= value.bytes;
        other.content = Content::Opaque;
        other.child_headers = Histogram::default();
        let data = PathData {
            count: payloads.count(),
            bytes: value.bytes,
            compressed_bytes,
            payloads,
            ..other.data.clone()
        };
        self.rows.push(split, Label::Value(value.text), data);
        Some(())
    }

    fn value_row(&self, split: RowId, value: &str) -> Option<RowId> {
        self.rows.children(split).find(|&row| self.rows[row].has_value(value))
    }

    /// Whether `pattern` could match bytes that a full split hides: a value in `(other)`, or a field
    /// of a row that shows none. If the profile `is_merged`, a value that has a row may also lie
    /// partly in `(other)`.
    pub(crate) fn may_hide_matches(&self, pattern: &Pattern, is_merged: bool) -> bool {
        let rows = &self.rows;
        let relations = rows.relations(Some(pattern));
        let others = rows.ids().filter(|&row| rows[row].has_value(OTHER));
        others.map(|other| rows[other].parent).any(|split| {
            if split != ROOT && relations[split].is_covered() {
                return false;
            }
            let labels = rows.labels_of(split).into_iter();
            let at_split = labels.fold(pattern.start(), |at, label| pattern.step(at, label));
            self.may_hide_values(pattern, split, at_split, is_merged)
                || self.may_hide_fields(pattern, split, at_split)
        })
    }

    /// Whether a value without a row would take `pattern` further than `(other)` does.
    fn may_hide_values(
        &self,
        pattern: &Pattern,
        split: RowId,
        at_split: MatchProgress,
        is_merged: bool,
    ) -> bool {
        let lacks_row = |value: &&str| is_merged || self.value_row(split, value).is_none();
        let named = pattern.named_values().filter(lacks_row);
        let reached = named.map(|value| pattern.step(at_split, &Label::Value(value.into())));
        let reached = reached.fold(pattern.step_matching_value(at_split), MatchProgress::union);
        let by_any_value =
            pattern.step_matching_value(at_split) != pattern.step_other_value(at_split);
        let by_other = pattern.step(at_split, &Label::Value(OTHER.into()));
        by_any_value || reached.union(by_other) != by_other
    }

    fn may_hide_fields(&self, pattern: &Pattern, split: RowId, at_split: MatchProgress) -> bool {
        let rows = &self.rows;
        let some_show_fields = rows.children(split).any(|row| rows.has_children(row));
        let hides_fields = |&row: &RowId| !rows.has_children(row) && rows[row].payloads.total() > 0;
        some_show_fields
            && rows.children(split).filter(hides_fields).any(|row| {
                let at_row = pattern.step(at_split, &rows[row].label);
                !pattern.matches(at_row) && !pattern.step_unnamed(at_row).is_hopeless()
            })
    }
}
