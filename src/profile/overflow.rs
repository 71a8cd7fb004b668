//! Giving rows to the large values that came after their split was full.

use super::{Content, Profile, Row, RowId, order, path_of};
use crate::base::path::Label;
use crate::count::plan::OTHER;
use crate::count::tally::{Histogram, OverflowValue};

impl Profile {
    /// Takes each late value that holds 1% or more of its split out of `(other)`.
    ///
    /// The fields of late values were counted together, and cannot be told apart. So the new row
    /// has no children, and `(other)` loses its own. `late` gives each value with its split's row.
    pub(super) fn show_overflow_values(
        &mut self,
        late: impl Iterator<Item = (RowId, OverflowValue)>,
    ) {
        for (split, value) in late {
            if u128::from(value.bytes) * 100 < self.rows[split].bytes.into() {
                continue;
            }
            let (path, label) = (path_of(&self.rows, split), Label::Value(value.text.clone()));
            let other = Label::Value(OTHER.into());
            let shared = self.cost.map_or("", |_| ", and share their cost by their raw bytes");
            let outcome = self.take_from_other(split, value);
            self.warnings.push(match outcome {
                Some(()) => format!(
                    "{path}{label} came after the split was full, so it and {other} show no fields{shared}"
                ),
                None => format!(
                    "{path}{other} includes {label}, which holds 1% or more of the split; \
                     there was no room to keep its sizes"
                ),
            });
        }
        if !self.rows_without_fields.is_empty() {
            let new_ids = order::arrange(&mut self.rows);
            let moved = self.rows_without_fields.iter().filter_map(|&row| new_ids[row]);
            self.rows_without_fields = moved.collect();
        }
    }

    fn take_from_other(&mut self, split: RowId, value: OverflowValue) -> Option<()> {
        let (label, payloads) = (Label::Value(value.text), value.payloads?);
        let child = |label: &Label| self.children(split).find(|&id| self.rows[id].label == *label);
        let other = child(&Label::Value(OTHER.into())).filter(|_| child(&label).is_none())?;
        let (ids, other) = ([other, self.rows.len()], &mut self.rows[other]);
        other.payloads =
            other.payloads.without(&payloads).filter(|_| value.bytes <= other.bytes)?;
        let cost = u128::from(other.compressed_bytes) * u128::from(value.bytes);
        let compressed_bytes = cost.checked_div(other.bytes.into())? as u64;
        other.compressed_bytes -= compressed_bytes;
        (other.count, other.bytes) = (other.payloads.count(), other.bytes - value.bytes);
        (other.content, other.child_headers) = (Content::Opaque, Histogram::default());
        let row = Row {
            label,
            count: payloads.count(),
            bytes: value.bytes,
            compressed_bytes,
            payloads,
            ..other.clone()
        };
        self.rows.push(row);
        self.rows_without_fields.extend(ids);
        Some(())
    }
}
