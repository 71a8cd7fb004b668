//! How a change of size is shown, in a diff, a check or a trim.

use super::common::rest_name;
use crate::base::text::counted;
use crate::ops::diff::{Change, MILLIONTHS_PER_BYTE, Measure, Sides, SizeChange};
use crate::output::document::{Space, Table, Text, TextStyle, grid_columns, quote, words};
use crate::output::units;

pub const HEADINGS: [&str; 4] = ["old", "new", "change", "percent"];
pub const NEW: &str = "new";
const REMOVED: &str = "removed";
/// The limit for a table at the top of a pull-request comment, which leaves room for later tables.
pub const LEADING_TABLE_BYTES: usize = 5_000;

/// The figures of a change, as text.
pub struct ChangeFigures {
    old: String,
    new: String,
    pub change: String,
    percent: String,
}

impl ChangeFigures {
    pub fn between(bytes: Sides<u64>) -> Self {
        Self {
            old: units::size(bytes.old),
            new: units::size(bytes.new),
            change: units::change(bytes.delta()),
            percent: units::growth(bytes.old, bytes.new),
        }
    }

    pub fn of(change: Change, measure: Measure) -> Self {
        let sizes = measure.of(change.sizes);
        let mut figures = Self::between(sizes);
        if measure.units.is_some() {
            // A size that is divided by units is counted in fractions of a byte.
            let size = |millionths: u64| {
                units::fractional_size(millionths as f64 / MILLIONTHS_PER_BYTE as f64)
            };
            figures.old = size(sizes.old);
            figures.new = size(sizes.new);
            figures.change = format!("{}{}", units::sign(sizes.delta()), size(sizes.distance()));
        }
        figures.mark_presence(change.sizes.map(|side| side.is_present()));
        if change.may_be_in_other {
            figures.percent = "?".into();
        }
        figures
    }

    /// Puts `new` or `removed` in place of the percentage if only one side has the item. A size of
    /// 0 does not show that, since a size may round to nothing.
    fn mark_presence(&mut self, is_present: Sides<bool>) {
        if is_present.new && !is_present.old {
            self.percent = NEW.into();
        } else if is_present.old && !is_present.new {
            self.percent = REMOVED.into();
        }
    }

    /// `1.00 kB → 1.20 kB (+200 B, +20.0%)`.
    pub fn sentence(self) -> String {
        format!("{} → {} ({}, {})", self.old, self.new, self.change, self.percent)
    }

    /// A row that has the four [`HEADINGS`] and a `name`.
    pub fn row(self, name: Text) -> Vec<Text> {
        vec![words(self.old), words(self.new), signed(self.change), signed(self.percent), name]
    }
}

/// A cell that is red if it shows growth, and green if it shows a fall.
pub fn signed(figure: String) -> Text {
    if figure.starts_with('+') || figure == NEW {
        words(figure).in_style(TextStyle::Red)
    } else if figure.starts_with('-') || figure == REMOVED {
        words(figure).in_style(TextStyle::Green)
    } else {
        words(figure)
    }
}

/// A table of the first `limit` of the `changes`, with one row for the rest. `noun` is used in that
/// row, as in `3 more files`. `heading` is the heading of the column of names.
pub fn size_changes<'r>(
    changes: &[SizeChange],
    noun: &str,
    heading: &str,
    limit: usize,
    space: Space,
) -> Table<'r> {
    let (shown, others) = changes.split_at(limit.min(changes.len()));
    let mut rows = Vec::new();
    for change in shown {
        let mut figures = ChangeFigures::between(change.bytes_or_zero());
        figures.mark_presence(change.is_present());
        rows.push(figures.row(quote(&change.name)));
    }
    if !others.is_empty() {
        let mut sum = Sides::<u64>::default();
        for change in others {
            sum.old = sum.old.saturating_add(change.bytes_or_zero().old);
            sum.new = sum.new.saturating_add(change.bytes_or_zero().new);
        }
        let name = rest_name(counted(others.len(), &format!("more {noun}")), space);
        rows.push(ChangeFigures::between(sum).row(name));
    }
    let columns = grid_columns(&HEADINGS, words(heading));
    Table { max_bytes: LEADING_TABLE_BYTES, ..Table::new(columns, rows) }
}
