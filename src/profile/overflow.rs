//! The values that came after their split was full. They are counted together as `(other)`, from
//! which a large one can be taken out again.

use super::{Content, PathData, Profile, RowId};
use crate::base::path::Label;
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
}
