//! What advice shows: each edit, with its saving and whom it would break.

use std::io::{self, Write};

use super::common;
use crate::base::remark::Remarks;
use crate::base::setting::Setting;
use crate::base::text::{self, counted};
use crate::ops::advise::{Advice, AdviceReport, AdviceRule};
use crate::output::document::{
    Block, ColumnKind, Document, Layout, Space, Table, Text, TextStyle, columns, count,
    grid_columns, quote, words,
};
use crate::output::format::Format;
use crate::output::rendering::{Render, Rendering};
use crate::output::{csv, json, markdown, terminal, units};

/// The edits that are shown, unless a number is asked for.
const DEFAULT_EDITS: usize = 10;
/// By default, an edit is left out if it saves less than the whole divided by this.
const LEAST_SAVING_DIVISOR: u64 = 1000;
/// The characters that are left for an edit's summary in a line of 80.
const SUMMARY_WIDTH: usize = 51;
/// The characters that the column `cost` takes from `SUMMARY_WIDTH`, if it is shown.
const COST_WIDTH: usize = 8;

impl Render for AdviceReport {
    const FORMATS: &[Format] = &[Format::Tree, Format::Json, Format::Csv, Format::Markdown];

    fn remarks(&self) -> &Remarks {
        &self.profile.remarks
    }

    fn render(&self, rendering: &Rendering, out: &mut dyn Write) -> io::Result<()> {
        let warnings = common::worded_warnings(self, rendering)?;
        let build = |space| document(self, rendering, space);
        match rendering.format {
            Format::Tree => terminal::write_fitting(build, &warnings, rendering, out),
            Format::Markdown => markdown::write(build(Space::Comment), &warnings, rendering, out),
            Format::Csv => csv::write(every_edit(self, rendering), out),
            Format::Json => json::advice(self, &warnings, rendering, out),
            Format::Pprof | Format::Top | Format::Html | Format::Sizes => {
                common::unsupported_format::<Self>(rendering.format)
            }
        }
    }
}

fn document<'r>(report: &AdviceReport, rendering: &Rendering, space: Space) -> Document<'r> {
    let mut document = common::document_about("advice for", &report.profile);
    let mut shown = Vec::from_iter(report.advice.iter().filter(|advice| !advice.edits_builtin));
    let edit_count = shown.len();
    if rendering.rows.is_none() {
        let least_saving = whole_bytes(report).div_ceil(LEAST_SAVING_DIVISOR);
        shown.retain(|advice| advice.prevents_loss || advice.saves_bytes >= least_saving);
    }
    shown.truncate(space.rows_for_each(rendering.rows_or(DEFAULT_EDITS), 1));
    if shown.is_empty() {
        document.blocks.push(Block::Paragraph(words("No rule finds much to save.")));
    } else {
        let mut footnotes = Vec::new();
        document.blocks.push(Block::Table(table(&shown, report, &mut footnotes)));
        for (index, name) in footnotes.iter().enumerate() {
            let line = words(format!("[{}] ", index + 1)).and(quote(name));
            document.blocks.push(Block::Paragraph(line));
        }
        document.notes.push(legend(&shown));
        if report.profile.cost.is_some() {
            document.notes.push("A cost is that of the whole field, compressed.".into());
        }
        if report.external_bytes > 0 {
            let size = units::size(whole_bytes(report));
            document.notes.push(format!("Shares are of {size}, with the external data."));
        }
    }
    if shown.len() < edit_count {
        let all_rows = rendering.word(&Setting::Rows.with(0));
        let rest = counted(edit_count - shown.len(), "more saving");
        document.notes.push(format!("{all_rows} shows {rest}."));
    }
    document.notes.extend(report.hints.iter().map(|hint| rendering.word(hint)));
    document
}

fn whole_bytes(report: &AdviceReport) -> u64 {
    report.total_bytes().saturating_add(report.external_bytes)
}

fn legend(shown: &[&Advice]) -> String {
    let mut legend = String::from("Savings are raw bytes, and overlap.");
    if shown.iter().any(|advice| !advice.is_exact) {
        legend += " ~ is an estimate.";
    }
    if shown.iter().any(|advice| advice.breaks_readers) {
        legend += " ! breaks old readers.";
    }
    legend
}

/// A long edit is never shortened to fit the window, since the user needs all of it to act on it.
fn table<'r>(shown: &[&Advice], report: &AdviceReport, footnotes: &mut Vec<String>) -> Table<'r> {
    let mut figures = vec!["saves", "share"];
    if report.profile.cost.is_some() {
        figures.push("cost");
    }
    let rows = Vec::from_iter(shown.iter().map(|advice| row(advice, report, footnotes)));
    let table = Table::new(grid_columns(&figures, words("edit")), rows);
    Table { layout: Layout::GridOfWholeNames, ..table }
}

/// The summary of `advice`. For a model, it may name up to two weights (tensors). If it is too long
/// for its line, those names move to the `footnotes` and are replaced by marks such as `[1]`.
fn summary(advice: &Advice, report: &AdviceReport, footnotes: &mut Vec<String>) -> String {
    let mut summary = advice.summary.clone();
    let cost_width = if report.profile.cost.is_some() { COST_WIDTH } else { 0 };
    if summary.chars().count() + cost_width <= SUMMARY_WIDTH {
        return summary;
    }
    for name in advice.weights.iter().flatten().take(2) {
        let name = text::quote(name);
        if let Some((before, after)) = summary.split_once(&format!(" {name}")) {
            footnotes.push(name);
            summary = format!("{before} [{}]{after}", footnotes.len());
        }
    }
    summary
}

fn row(advice: &Advice, report: &AdviceReport, footnotes: &mut Vec<String>) -> Vec<Text> {
    let mut row = Vec::new();
    if advice.prevents_loss {
        row.push(words("no loss"));
        row.push(Text::default());
    } else {
        let estimate = if advice.is_exact { "" } else { "~" };
        row.push(words(format!("{estimate}{}", units::size(advice.saves_bytes))));
        row.push(words(units::share(advice.saves_bytes, whole_bytes(report))));
    }
    if report.profile.cost.is_some() {
        row.push(words(advice.field_compressed_bytes.map(units::size).unwrap_or_default()));
    }
    let rule = advice.rule.name();
    let edit = quote(summary(advice, report, footnotes));
    row.push(if advice.rule == AdviceRule::Config {
        edit
    } else if advice.breaks_readers {
        words(format!("{rule}! ")).and(edit).in_style(TextStyle::Yellow)
    } else {
        words(format!("{rule}: ")).and(edit)
    });
    row
}

/// All the advice, with the columns of the JSON.
fn every_edit<'r>(report: &'r AdviceReport, rendering: &Rendering) -> Table<'r> {
    let mut headings = vec!["rule", "field", "edit", "saves_bytes", "exact", "breaks_readers"];
    if report.profile.cost.is_some() {
        headings.push("field_compressed_bytes");
    }
    let rows = report.advice.iter().take(rendering.rows_for_programs()).map(|advice| {
        let mut row = vec![words(advice.rule.name()), quote(&advice.field), quote(&advice.edit)];
        row.push(count(advice.saves_bytes));
        row.push(words(advice.is_exact.to_string()));
        row.push(words(advice.breaks_readers.to_string()));
        row.extend(advice.field_compressed_bytes.map(count));
        row
    });
    Table::new(columns(ColumnKind::Figure, &headings), rows)
}
