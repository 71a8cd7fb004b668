//! What advice shows: each edit, with its saving and whom it would break.

use std::io::{self, Write};

use super::{outliers, parts};
use crate::base::error::Result;
use crate::base::remark::{Remark, Remarks};
use crate::base::setting::Setting;
use crate::base::text::counted;
use crate::ops::advise::{Advice, AdviceReport, AdviceRule};
use crate::output::document::{
    Block, ColumnKind, Document, Ink, Layout, Space, Table, Text, columns, count, list, quote,
    words,
};
use crate::output::format::Format;
use crate::output::rendering::{Render, Rendering};
use crate::output::{csv, json, markdown, terminal, units};
use crate::profile::Profile;

const BUILTIN_EDITS: &str =
    "These change a built-in schema or its writer, which its own project would have to do:";
const CAVEAT: &str = "Savings are in raw bytes, and those on one field overlap; ~ is an estimate.";

impl Render for AdviceReport {
    const FORMATS: &[Format] = &[Format::Tree, Format::Json, Format::Csv, Format::Markdown];

    fn remarks(&self) -> &Remarks {
        &self.profile.remarks
    }

    fn warnings_for(&self, rendering: &Rendering) -> Result<Vec<Remark>> {
        parts::common_warnings(self, rendering)
    }

    fn render(&self, rendering: &Rendering, out: &mut dyn Write) -> io::Result<()> {
        let warnings = parts::worded_warnings(self, rendering)?;
        let build = |space| document(self, rendering, space);
        match rendering.format {
            Format::Tree => terminal::write(build(Space::WHOLE_SCREEN), &warnings, rendering, out),
            Format::Markdown => markdown::write(build(Space::Comment), &warnings, rendering, out),
            Format::Csv => csv::write(every_edit(self, rendering), out),
            Format::Json => json::advice(self, &warnings, rendering, out),
            Format::Pprof | Format::Top | Format::Html | Format::Sizes => {
                parts::refuse::<Self>(rendering.format)
            }
        }
    }
}

fn document<'r>(report: &AdviceReport, rendering: &Rendering, space: Space) -> Document<'r> {
    let mut document = parts::document_about("advice for", &report.profile);
    if report.advice.is_empty() {
        document.blocks.push(Block::Paragraph(words("No rule finds anything to save.")));
        return document;
    }
    let (shown, rest_note) = shown_advice(report, rendering);
    let (own, builtin) = shown.split_at(shown.partition_point(|advice| !advice.edits_builtin));
    if !own.is_empty() {
        document.blocks.push(table(own, &report.profile, space));
    }
    if !builtin.is_empty() {
        document.blocks.push(Block::Paragraph(words(BUILTIN_EDITS).in_ink(Ink::Faint)));
        document.blocks.push(table(builtin, &report.profile, space));
    }
    document.notes.push(CAVEAT.into());
    document.notes.extend(rest_note);
    document.notes.extend(report.hints.iter().map(|hint| rendering.word(hint)));
    document
}

/// The advice that people see, and a note on the rest. Edits to built-in schemas come last, and only
/// if every row is asked for.
fn shown_advice<'a>(
    report: &'a AdviceReport,
    rendering: &Rendering,
) -> (Vec<&'a Advice>, Option<String>) {
    let all = report.advice.len();
    let mut shown = Vec::from_iter(&report.advice);
    if rendering.rows != Some(0) {
        shown.retain(|advice| !advice.edits_builtin);
    }
    let builtin = all - shown.len();
    if rendering.rows.is_none() {
        let least_saving = report.profile.total_bytes().div_ceil(1000);
        shown.retain(|advice| advice.prevents_loss || advice.saves_bytes >= least_saving);
    }
    let small = all - builtin - shown.len();
    shown.sort_by_key(|advice| advice.edits_builtin);
    shown.truncate(rendering.shown_rows());
    let rest = all - shown.len();
    if rest == 0 {
        return (shown, None);
    }
    let which = if rest == small {
        ", each under 0.1%"
    } else if rest == small + builtin {
        ", each small or to a built-in schema"
    } else {
        ""
    };
    let all_rows = rendering.word(&Setting::Rows.with(0));
    (shown, Some(format!("{all_rows} shows {}{which}.", counted(rest, "more saving"))))
}

fn table<'r>(shown: &[&Advice], profile: &Profile, space: Space) -> Block<'r> {
    let mut headings = columns(ColumnKind::Figure, &["saves", "share"]);
    headings.extend(columns(ColumnKind::Name, &["rule", "field"]));
    headings.extend(columns(ColumnKind::Detail, &["edit", "compatibility"]));
    let rows = Vec::from_iter(shown.iter().map(|advice| row(advice, profile, space)));
    let layout = Layout::Entries { gap: "  ", indent: 16 };
    Block::Table(Table { layout, ..Table::new(headings, rows) })
}

fn row(advice: &Advice, profile: &Profile, space: Space) -> Vec<Text> {
    let estimate = if advice.is_exact { "" } else { "~" };
    let mut saving = format!("{estimate}{}", units::size(advice.saves_bytes));
    let mut share = units::share(advice.saves_bytes, profile.total_bytes());
    if advice.prevents_loss {
        saving = "no loss".into();
        share = String::new();
    }
    vec![
        words(format!("{saving:>8}")),
        words(format!("{share:>5}")),
        words(advice.rule.name()).in_ink(Ink::Bold),
        quote(&advice.field),
        edit(advice, profile, space),
        compatibility(advice),
    ]
}

/// Where the edit goes, what it is, where the values lie that repeat, and what the field costs.
fn edit(advice: &Advice, profile: &Profile, space: Space) -> Text {
    // The edit of a config quotes the input.
    let mut edit =
        if advice.rule == AdviceRule::Config { quote(&advice.edit) } else { words(&advice.edit) };
    if let Some(location) = &advice.location {
        edit = quote(location).then(words(": ")).then(edit);
    }
    let lead_width = if space == Space::Comment { 0 } else { 10 };
    let mut lines = vec![edit];
    for places in advice.located_values() {
        let mut lead = format!("{} at", units::size(places[0].bytes));
        for place in places {
            lines.push(words(format!("{lead:>lead_width$} ")).then(outliers::place(place)));
            lead = "and at".into();
        }
    }
    if let (Some(basis), Some(bytes)) = (profile.cost, advice.field_compressed_bytes) {
        lines.push(words(format!("all of it costs {} with {basis}", units::size(bytes))));
    }
    list(lines)
}

fn compatibility(advice: &Advice) -> Text {
    if advice.rule == AdviceRule::Config {
        // A config changes what is recorded, and not how it is read.
        Text::default()
    } else if advice.breaks_readers {
        words("breaks old readers").in_ink(Ink::Yellow)
    } else {
        words("old readers keep working").in_ink(Ink::Green)
    }
}

/// All the advice, with the columns of the JSON.
fn every_edit<'r>(report: &'r AdviceReport, rendering: &Rendering) -> Table<'r> {
    let mut headings = vec!["rule", "field", "edit", "saves_bytes", "exact", "breaks_readers"];
    if report.profile.cost.is_some() {
        headings.push("field_compressed_bytes");
    }
    let rows = report.advice.iter().take(rendering.stored_rows()).map(|advice| {
        let mut row = vec![words(advice.rule.name()), quote(&advice.field), quote(&advice.edit)];
        row.push(count(advice.saves_bytes));
        row.push(words(advice.is_exact.to_string()));
        row.push(words(advice.breaks_readers.to_string()));
        row.extend(advice.field_compressed_bytes.map(count));
        row
    });
    Table::new(columns(ColumnKind::Figure, &headings), rows)
}
