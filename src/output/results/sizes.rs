//! The columns with which every table of a profile begins: size, share and bar. If compressed sizes
//! were measured, these columns show them, and columns of raw sizes follow.

use crate::output::document::{
    Column, ColumnKind, Space, Text, TextStyle, columns, grid_columns, words,
};
use crate::output::units;
use crate::profile::{Profile, ROOT, Sizes};

const BAR_COLUMNS: usize = 6;

/// The columns of [`size_cells`], then those of the other `figures`, and then the names.
pub fn size_columns(profile: &Profile, figures: &[&str], name: Text, space: Space) -> Vec<Column> {
    let size = match profile.cost {
        None => "size",
        Some(_) if space == Space::Comment => "compressed",
        Some(basis) => basis.cost.name(),
    };
    let mut all = columns(ColumnKind::Figure, &[size, "share"]);
    all.extend(columns(ColumnKind::Bar, &[""]));
    if profile.cost.is_some() {
        all.extend(columns(ColumnKind::Figure, &["raw", "share"]));
    }
    all.extend(grid_columns(figures, name));
    all
}

/// The first cells of a row. The bar is full at `full_bar` bytes, and blank if that is 0.
pub fn size_cells(profile: &Profile, sizes: Sizes, full_bar: u64) -> Vec<Text> {
    let bytes = sizes.measured(profile.cost.is_some());
    let mut cells = vec![
        words(units::size(bytes)),
        words(units::share(bytes, profile.measured_bytes(ROOT))),
        bar(units::fraction(bytes, full_bar)),
    ];
    if profile.cost.is_some() {
        cells.push(words(units::size(sizes.bytes)));
        cells.push(words(units::share(sizes.bytes, profile.total_bytes())));
    }
    cells
}

fn bar(fraction: f64) -> Text {
    let eighths = (fraction.clamp(0.0, 1.0) * (8 * BAR_COLUMNS) as f64).round() as usize;
    let tip = ["", "▏", "▎", "▍", "▌", "▋", "▊", "▉"][eighths % 8];
    words(format!("{:BAR_COLUMNS$}", "█".repeat(eighths / 8) + tip)).in_style(TextStyle::Blue)
}
