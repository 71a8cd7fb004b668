//! The values that came after their split was full. They are counted together as `(other)`, from
//! which a large one can be taken out again.

use super::{Content, PathData, Profile, RowId};
use crate::base::path::Label;
use crate::count::plan::OTHER;
use crate::count::tally::{Histogram, OverflowValue};

impl Profile {
    /// Takes `value` out of the `(other)` of its `split`, if it holds 1% or more of that split. The
    /// caller must arrange the rows afterwards.
    ///
    /// The fields of such values were counted together, and cannot be told apart. So the new row
    /// has no children, and `(other)` loses its own.
    pub(super) fn show_overflow_value(&mut self, split: RowId, value: OverflowValue) {
        if u128::from(value.bytes) * 100 < self.rows[split].bytes.into() {
            return;
        }
        let path = self.rows.path_of(split);
        let label = Label::Value(value.text.clone());
        let other = Label::Value(OTHER.into());
        let shared =
            if self.cost.is_some() { ", and share their cost by their raw bytes" } else { "" };
        let warning = if self.take_from_other(split, value).is_some() {
            format!(
                "{path}{label} came after the split was full, so it and {other} show no fields{shared}"
            )
        } else {
            format!(
                "{path}{other} includes {label}, which holds 1% or more of the split, \
                 but could not be counted apart"
            )
        };
        self.remarks.warnings.push(warning);
    }

    /// Moves `value` from `(other)` to a new row. Returns `None` if it has a row already, or its
    /// sizes are unknown or not among those of `(other)`. Compressed bytes are shared in proportion
    /// to raw ones.
    fn take_from_other(&mut self, split: RowId, value: OverflowValue) -> Option<()> {
        let payloads = value.payloads?;
        let other = self.value_row(split, OTHER)?;
        if self.value_row(split, &value.text).is_some() {
            return None;
        }
        let other = &mut self.rows[other];
        if value.bytes > other.bytes {
            return None;
        }
        other.payloads = other.payloads.without(&payloads)?;
        let cost = u128::from(other.compressed_bytes) * u128::from(value.bytes);
        let compressed_bytes = (cost / u128::from(other.bytes.max(1))) as u64;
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
}
