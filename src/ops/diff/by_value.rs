//! The change of each value of each key, over all its paths.

use super::{Change, Changes, ChangesBuilder, Comparison, Side};
use crate::base::pattern::Pattern;
use crate::count::plan::is_timeline;
use crate::profile::ROOT;

pub struct ChangedValues<'d> {
    pub key: &'d str,
    /// The values are the top-level rows.
    pub changes: Changes,
    /// The change of what lies in no value.
    pub without: Change,
}

impl Comparison {
    pub(crate) fn is_split(&self) -> bool {
        !self.profiles.old.options.by.is_empty() || !self.profiles.new.options.by.is_empty()
    }

    pub(crate) fn by_value(&self, focus: Option<&Pattern>) -> Vec<ChangedValues<'_>> {
        let mut tables = Vec::<(&str, ChangesBuilder, Change)>::new();
        for side in [Side::New, Side::Old] {
            for table in self.profiles[side].value_tables(focus) {
                let index =
                    tables.iter().position(|(key, ..)| *key == table.key).unwrap_or_else(|| {
                        tables.push((table.key, ChangesBuilder::new(), Change::default()));
                        tables.len() - 1
                    });
                let (_, builder, without) = &mut tables[index];
                without.sizes[side] = table.without;
                for value in table.values {
                    builder.add(side, ROOT, value.label.clone(), value.sizes);
                }
            }
        }
        let finished = tables.into_iter().map(|(key, builder, without)| {
            let mut changes = builder.finish(self.changes.measure);
            changes.rows.iter_mut().for_each(|row| row.is_window = is_timeline(key));
            ChangedValues { key, changes, without }
        });
        finished.collect()
    }
}
