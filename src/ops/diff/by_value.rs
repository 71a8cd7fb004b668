//! The change of each value of each key, over all its paths.

use super::{Change, Changes, ChangesBuilder, Comparison, Side, Sides};
use crate::base::pattern::Pattern;
use crate::count::plan::is_timeline;
use crate::profile::ROOT;

pub struct ChangedValues {
    pub key: String,
    /// The values are the top-level rows.
    pub changes: Changes,
    /// The change of what lies in no value.
    pub without: Change,
}

impl Comparison {
    pub(crate) fn is_split(&self) -> bool {
        let Sides { old, new } = self.outlines();
        !old.options.by.is_empty() || !new.options.by.is_empty()
    }

    pub(crate) fn by_value(&self, focus: Option<&Pattern>) -> Vec<ChangedValues> {
        let mut tables = Vec::<(String, ChangesBuilder, Change)>::new();
        for side in [Side::New, Side::Old] {
            let profile = self.profiles[side].unpacked();
            for table in profile.value_tables(focus) {
                let index =
                    tables.iter().position(|(key, ..)| *key == table.key).unwrap_or_else(|| {
                        tables.push((table.key.into(), ChangesBuilder::new(), Change::default()));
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
            changes.rows.iter_mut().for_each(|row| row.is_window = is_timeline(&key));
            ChangedValues { key, changes, without }
        });
        finished.collect()
    }
}
