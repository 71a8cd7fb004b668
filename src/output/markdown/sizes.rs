//! A profile as Markdown.

use std::io::{self, Write};

use super::{MAX_TABLE_BYTES, closed_note, code, name, table, title};
use crate::base::text::{self, grouped};
use crate::output::view::{Line, View};
use crate::output::wording::{self, Subject};
use crate::output::{Rendering, units};
use crate::profile::{Outlier, Profile};

pub fn report(profile: &Profile, rendering: &Rendering, out: &mut dyn Write) -> io::Result<()> {
    let damage =
        wording::damage(profile).map(|damage| format!(" **{damage}**")).unwrap_or_default();
    title("of", Subject::of(profile), &format!("{}.{damage}", wording::totals(profile)), out)?;
    if let Some(largest) = &profile.largest {
        let headings = [">Size", "Occurrence", "Label", "Input", ">Offset"];
        return table(
            &headings,
            largest.iter().map(outlier_cells),
            MAX_TABLE_BYTES,
            rendering,
            out,
        );
    }
    let view = View::for_people(profile, rendering);
    let sizes: &[_] = match profile.cost {
        Some(_) => &[">Compressed", ">Share", ">Raw", ">Share"],
        None => &[">Size", ">Share"],
    };
    let headings = [sizes, &[">Count", ">Min", ">Median", ">Max", "Path"]].concat();
    let rows = view.lines.iter().map(|line| line_cells(profile, line));
    table(&headings, rows, MAX_TABLE_BYTES, rendering, out)?;
    if let Some(note) = wording::cost_note(profile) {
        writeln!(out, "\n{}", rendering.word(&note))?;
    }
    closed_note(&view, rendering, out)
}

fn outlier_cells(outlier: &Outlier) -> Vec<String> {
    let label = outlier.label.as_deref().map(|label| code(&text::quote(label)));
    vec![
        units::size(outlier.bytes),
        code(&outlier.path),
        label.unwrap_or_default(),
        code(&outlier.input),
        outlier.offset.to_string(),
    ]
}

fn line_cells(profile: &Profile, line: &Line) -> Vec<String> {
    let sizes = profile.rows.sum(line.rows());
    let size_and_share = |bytes, total| [units::size(bytes), units::share(bytes, total)];
    let mut cells = Vec::new();
    if let Some(total) = profile.compressed_bytes() {
        cells.extend(size_and_share(sizes.compressed_bytes, total));
    }
    cells.extend(size_and_share(sizes.bytes, profile.total_bytes()));
    cells.push(grouped(sizes.count));
    cells.extend(match line {
        Line::Row { row, .. } => {
            let figures = profile.rows[*row].payloads.figures();
            [figures.min, figures.median, figures.max].map(grouped)
        }
        Line::Rest { .. } => Default::default(),
    });
    cells.push(name(&profile.rows, line));
    cells
}
