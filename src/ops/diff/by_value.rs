//! The change of each value of each key, over all its paths.

use super::{Change, Changes, ChangesBuilder, Comparison, Side, Sides};
use crate::base::pattern::Pattern;
use crate::count::plan::is_timeline;
use crate::profile::values::ValueRows;
use crate::profile::{ROOT, RowId};

pub struct ChangedValues {
    pub key: String,
    /// The values are the top-level rows.
    pub changes: Changes,
    /// The change of the bytes that belong to no value of this key.
    pub outside_values: Change,
    rows: Sides<ValueRows>,
}

impl ChangedValues {
    /// The change of some values together. Each byte counts once.
    pub fn sum(&self, values: &[RowId]) -> Change {
        let mut sum = self.changes.sum(values);
        if values.len() > 1 {
            // Values may be nested, so adding their changes could count bytes twice.
            let labels = || values.iter().map(|&id| &self.changes.rows[id].label);
            sum.sizes = self.rows.as_ref().map(|rows| rows.sum(labels()));
        }
        sum
    }

    /// Whether the row of one value lies beneath that of another, on either side.
    pub fn overlap(&self) -> bool {
        self.rows.old.overlap() || self.rows.new.overlap()
    }
}

/// The table of one key, while its sides are added.
#[derive(Default)]
struct OpenTable {
    key: String,
    builder: ChangesBuilder,
    outside_values: Change,
    rows: Sides<ValueRows>,
}

impl Comparison {
    pub(crate) fn is_split(&self) -> bool {
        let Sides { old, new } = self.outlines();
        !old.options.by.is_empty() || !new.options.by.is_empty()
    }

    pub(crate) fn by_value(&self, focus: Option<&Pattern>) -> Vec<ChangedValues> {
        let mut tables = Vec::<OpenTable>::new();
        for side in [Side::New, Side::Old] {
            let profile = self.profiles[side].unpacked();
            for table in profile.value_tables(focus) {
                let known = tables.iter().position(|open| open.key == table.key);
                let index = known.unwrap_or(tables.len());
                if known.is_none() {
                    tables.push(OpenTable { key: table.key.into(), ..OpenTable::default() });
                }
                let open = &mut tables[index];
                open.outside_values.sizes[side] = table.outside_values;
                open.rows[side] = table.rows;
                for value in table.values {
                    open.builder.add(side, ROOT, value.label.clone(), value.sizes);
                }
            }
        }
        let mut finished = Vec::new();
        for OpenTable { key, builder, outside_values, rows } in tables {
            let mut changes = builder.finish(self.changes.measure);
            for row in changes.rows.iter_mut() {
                row.is_window = is_timeline(&key);
            }
            finished.push(ChangedValues { key, changes, outside_values, rows });
        }
        finished
    }
}
