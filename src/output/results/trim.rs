//! What a trim shows: what went, what stayed, and the sizes before and after.

use std::io::{self, Write};

use super::changes::ChangeFigures;
use super::common;
use crate::base::remark::Remarks;
use crate::ops::diff::Sides;
use crate::ops::trim::{NamedAmount, TrimReport};
use crate::output::document::{Block, Document, Table, count, grid_columns, quote, words};
use crate::output::format::Format;
use crate::output::rendering::{Render, Rendering};
use crate::output::{json, markdown, terminal, units};

impl Render for TrimReport {
    const FORMATS: &[Format] = &[Format::Tree, Format::Json, Format::Markdown];

    fn remarks(&self) -> &Remarks {
        &self.profile.remarks
    }

    fn render(&self, rendering: &Rendering, out: &mut dyn Write) -> io::Result<()> {
        let warnings = common::worded_warnings(self, rendering)?;
        match rendering.format {
            Format::Tree => terminal::write(document(self), &warnings, rendering, out),
            Format::Markdown => markdown::write(document(self), &warnings, rendering, out),
            Format::Json => json::trim(self, &warnings, out),
            Format::Pprof | Format::Top | Format::Csv | Format::Html | Format::Sizes => {
                common::unsupported_format::<Self>(rendering.format)
            }
        }
    }
}

fn document(report: &TrimReport) -> Document<'_> {
    let mut document = common::document_about("saved in", &report.profile);
    document.blocks.push(Block::Table(dropped_table(report)));
    if !report.summary.kept.is_empty() {
        let rows = report.summary.kept.iter().map(|(kept, why)| {
            vec![words(units::size(kept.bytes)), quote(&kept.name).and(words(format!(": {why}")))]
        });
        let table = Table::new(grid_columns(&["size"], words("kept")), rows);
        document.blocks.push(Block::Table(table));
    }
    document.blocks.push(Block::Table(sizes_table(report)));
    document
}

fn dropped_table(report: &TrimReport) -> Table<'_> {
    let row = |portion: &NamedAmount, name| {
        vec![words(units::size(portion.bytes)), count(portion.count), name]
    };
    let mut rows = Vec::new();
    for dropped in &report.summary.dropped {
        rows.push(row(dropped, quote(&dropped.name)));
    }
    for entries in &report.summary.also_dropped {
        rows.push(row(entries, quote(&entries.name).and(words(": only the matches used it"))));
    }
    Table::new(grid_columns(&["size", "count"], words("dropped")), rows)
}

fn sizes_table(report: &TrimReport) -> Table<'_> {
    let row =
        |old, new, measure: &str| ChangeFigures::between(Sides { old, new }).row(words(measure));
    let mut rows = vec![row(report.profile.total_bytes(), report.trimmed_bytes, "raw")];
    for cost in &report.costs {
        rows.push(row(cost.before.bytes, cost.bytes_after, &cost.before.basis.to_string()));
    }
    if let Some(written) = report.written_bytes() {
        rows.push(row(report.profile.input_bytes(), written, "the file, as written"));
    }
    Table::new(grid_columns(&["before", "after", "change", "percent"], words("measure")), rows)
}
