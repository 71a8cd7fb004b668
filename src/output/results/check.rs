//! What a check shows: its verdicts, and then what has changed since the baseline.

use std::cmp::Reverse;
use std::io::{self, Write};

use super::changes::{ChangeFigures, NEW, size_changes};
use super::{common, outliers};
use crate::base::remark::Remarks;
use crate::base::setting::Setting;
use crate::base::text::{counted, with_commas};
use crate::ops::check::{AuditChanges, CheckReport, Limit, Outcome, Verdict};
use crate::ops::diff::Sides;
use crate::output::document::{
    Block, ColumnKind, Document, Layout, Space, Table, Text, TextStyle, columns, list, quote,
    stressed, words,
};
use crate::output::format::Format;
use crate::output::rendering::{Render, Rendering};
use crate::output::{json, markdown, terminal, units};
use crate::profile::Units;

/// A comment is read at a glance, and a build may breach a limit in every file.
const MAX_VERDICTS_IN_COMMENT: usize = 10;
/// The rows of each table of changes, unless a number is asked for.
const CHANGE_ROWS: usize = 7;
/// Verdicts that pass are listed only if there are at most this many verdicts in all. The second
/// limit holds beside the tables of changes, which take most of a screen.
const FEW_VERDICTS: usize = 20;
const FEW_VERDICTS_BESIDE_CHANGES: usize = 6;

impl Render for CheckReport {
    const FORMATS: &[Format] = &[Format::Tree, Format::Json, Format::Markdown];

    fn remarks(&self) -> &Remarks {
        &self.remarks
    }

    fn render(&self, rendering: &Rendering, out: &mut dyn Write) -> io::Result<()> {
        let warnings = common::worded_warnings(self, rendering)?;
        let build = |space| document(self, rendering, space);
        match rendering.format {
            Format::Tree => terminal::write_fitting(build, &warnings, rendering, out),
            Format::Markdown => markdown::write(build(Space::Comment), &warnings, rendering, out),
            Format::Json => json::check(self, &warnings, out),
            Format::Pprof | Format::Top | Format::Csv | Format::Html | Format::Sizes => {
                common::unsupported_format::<Self>(rendering.format)
            }
        }
    }
}

fn document<'r>(report: &CheckReport, rendering: &Rendering, space: Space) -> Document<'r> {
    let space_of_each = if report.changes.is_some() { space.half() } else { space };
    let mut blocks = verdicts(report, rendering, space_of_each);
    if let Some(changes) = &report.changes {
        blocks.push(Block::Paragraph(words(summary(changes))));
        let mut tables = vec![
            ("archive", &changes.archives),
            ("file", &changes.files),
            ("field", &changes.fields),
        ];
        tables.retain(|(_, changed)| !changed.is_empty());
        for (noun, changed) in &tables {
            let limit = space_of_each.rows_for_each(rendering.rows_or(CHANGE_ROWS), tables.len());
            blocks.push(Block::Table(size_changes(changed, noun, noun, limit, space)));
        }
    }
    Document { topic: "budgets", blocks, ..Document::default() }
}

/// The table of as many verdicts as there is space for, and a sentence on how to see the rest.
fn verdicts<'r>(report: &CheckReport, rendering: &Rendering, space: Space) -> Vec<Block<'r>> {
    let mut listed = listed_verdicts(report);
    let shown = match space {
        Space::Screen { rows: Some(rows) } => {
            listed.sort_by_key(|verdict| Reverse(excess(verdict)));
            count_that_fits(&listed, rows)
        }
        Space::Comment if report.changes.is_some() => listed.len().min(MAX_VERDICTS_IN_COMMENT),
        Space::Comment | Space::Screen { rows: None } => listed.len(),
    };
    let mut left_out = listed.split_off(shown);
    left_out.retain(|verdict| verdict.outcome != Outcome::Passed);

    let mut headings = columns(ColumnKind::Name, &["result", "input", "path"]);
    headings.extend(columns(ColumnKind::Detail, &["size", "largest parts"]));
    let rows = listed.into_iter().map(|verdict| verdict_row(report, verdict, rendering, space));
    let mut table = Table::new(headings, Vec::from_iter(rows));
    table.layout = Layout::Entries { gap: " ", indent: "FAIL ".len() };
    table.conclusion = Some(stressed(conclusion(&report.verdicts)).in_style(TextStyle::Bold));

    let mut blocks = vec![Block::Table(table)];
    if !left_out.is_empty() {
        let setting = match space {
            Space::Screen { .. } => Setting::Rows.with(0),
            Space::Comment => Setting::Format.with("json"),
        };
        let start = words(format!("{} did not pass; ", counted(left_out.len(), "more limit")));
        let sentence = start.and(quote(rendering.word(&setting))).and(words(" lists them all."));
        blocks.push(Block::Paragraph(sentence));
    }
    blocks
}

/// The bytes by which a verdict is over its limit.
fn excess(verdict: &Verdict) -> u64 {
    if verdict.is_breach() { verdict.actual_bytes - verdict.allowed_bytes } else { 0 }
}

/// How many of the `verdicts` fit in this many `lines`. The first is shown in any case.
fn count_that_fits(verdicts: &[&Verdict], lines: usize) -> usize {
    let mut used = 0;
    for (index, verdict) in verdicts.iter().enumerate() {
        // One line names the input and the path, and one has the finding.
        used += 2 + verdict.contributors.len();
        if used > lines {
            return index.max(1);
        }
    }
    verdicts.len()
}

/// All the verdicts that do not pass, breaches first, and the others too if they are few.
fn listed_verdicts(report: &CheckReport) -> Vec<&Verdict> {
    let few = if report.changes.is_some() { FEW_VERDICTS_BESIDE_CHANGES } else { FEW_VERDICTS };
    let mut listed = Vec::from_iter(&report.verdicts);
    if listed.len() > few {
        listed.retain(|verdict| verdict.outcome != Outcome::Passed);
    }
    listed.sort_by_key(|verdict| match verdict.outcome {
        Outcome::Exceeded => 0,
        Outcome::Unseen(_) => 1,
        Outcome::Passed => 2,
    });
    listed
}

fn verdict_row(
    report: &CheckReport,
    verdict: &Verdict,
    rendering: &Rendering,
    space: Space,
) -> Vec<Text> {
    // The marks are padded to one width.
    let mark = match verdict.outcome {
        Outcome::Exceeded => stressed("FAIL").in_style(TextStyle::Red),
        Outcome::Unseen(_) => stressed("?").and(words("   ")).in_style(TextStyle::Yellow),
        Outcome::Passed => words("ok  ").in_style(TextStyle::Green),
    };
    let budget = format!("({}:{})", report.budget_file, verdict.line);
    let path = match (&verdict.path, space) {
        (Some(path), Space::Screen { .. }) => quote(format!("{path} {budget}")),
        (None, Space::Screen { .. }) => quote(budget),
        (Some(path), Space::Comment) => quote(path),
        (None, Space::Comment) => words("all of it"),
    };
    let mut reasons = Vec::new();
    if let Outcome::Unseen(cause) = &verdict.outcome {
        reasons.push(quote(rendering.word(cause)));
    }
    if let Some(largest) = &verdict.largest {
        let mut place = outliers::in_its_record(largest);
        if largest.input != verdict.input {
            place = quote(&largest.input).and(words(": ")).and(place);
        }
        reasons.push(place);
    }
    for part in &verdict.contributors {
        let amount = if verdict.limit.needs_baseline() {
            units::change(part.bytes.into())
        } else {
            units::size(part.bytes)
        };
        reasons.push(match space {
            Space::Screen { .. } => words(format!("{amount:>10}  ")).and(quote(&part.path)),
            Space::Comment => quote(&part.path).and(words(format!(" {amount}"))),
        });
    }
    vec![mark, quote(&verdict.input), path, words(finding(verdict)), list(reasons)]
}

/// What was measured and how it stands to the limit: `1.20 kB, over max_bytes 1.00 kB by 200 B`.
fn finding(verdict: &Verdict) -> String {
    let mut measured = measurement(verdict);
    if verdict.is_compressed {
        measured.insert_str(0, "compressed ");
    }
    let limit = format!("{} {}", verdict.limit.key(), allowance(verdict));
    match verdict.outcome {
        Outcome::Exceeded => {
            format!("{measured}, over {limit} by {}", units::size(excess(verdict)))
        }
        Outcome::Unseen(_) => format!("{measured}, may be over {limit}"),
        Outcome::Passed if verdict.unseen_bytes > 0 => {
            let unseen = units::size(verdict.unseen_bytes);
            format!("{measured}, within {limit}, also with the {unseen} not seen")
        }
        Outcome::Passed => format!("{measured}, within {limit}"),
    }
}

fn measurement(verdict: &Verdict) -> String {
    let actual = size_with_units(verdict, verdict.actual_bytes, verdict.units);
    match verdict.limit {
        Limit::Bytes(_) => actual,
        Limit::Each(_) if verdict.path.is_none() => format!("largest message {actual}"),
        Limit::Each(_) => format!("largest payload {actual}"),
        Limit::Share(_) => {
            format!("{actual} ({})", units::share(verdict.actual_bytes, verdict.total_bytes))
        }
        Limit::GrowthBytes(_) | Limit::GrowthPercent(_) => {
            let old_bytes = verdict.baseline_bytes.unwrap_or(0);
            let old = size_with_units(verdict, old_bytes, verdict.baseline_units);
            let comparable = verdict.comparable_baseline(old_bytes);
            let is_new = comparable == 0 && verdict.actual_bytes > 0;
            let growth =
                if is_new { NEW.into() } else { units::growth(comparable, verdict.actual_bytes) };
            format!("{actual}, was {old} ({growth})")
        }
    }
}

/// The limit as the budget gives it and, if that is no plain size, the bytes that it comes to.
fn allowance(verdict: &Verdict) -> String {
    let allowed = size(verdict, verdict.allowed_bytes);
    let each = match verdict.units {
        Some(units) if units.are_nanos => "/s",
        Some(_) => " for each",
        None => "",
    };
    match verdict.limit {
        Limit::Bytes(_) if verdict.units.is_none() => allowed,
        Limit::Each(_) => allowed,
        Limit::Bytes(bytes) | Limit::GrowthBytes(bytes) => {
            format!("{}{each} = {allowed}", units::size(bytes))
        }
        Limit::Share(share) => format!("{share} = {allowed}"),
        Limit::GrowthPercent(percent) => format!("{percent}{each} = {allowed}"),
    }
}

/// `bytes` as a rounded size, or in full if the verdict's size and limit differ but round alike.
fn size(verdict: &Verdict, bytes: u64) -> String {
    let looks_equal = units::size(verdict.actual_bytes) == units::size(verdict.allowed_bytes);
    if looks_equal && verdict.actual_bytes != verdict.allowed_bytes {
        return format!("{} B", with_commas(bytes));
    }
    units::size(bytes)
}

/// A size with the units that it is spread over, if any: `1.20 kB in 2.05 s`.
fn size_with_units(verdict: &Verdict, bytes: u64, among: Option<Units>) -> String {
    let size = size(verdict, bytes);
    match among {
        Some(among) if among.are_nanos => format!("{size} in {}", units::duration(among.count)),
        Some(among) => format!("{size} in {}", counted(among.count, "unit")),
        None => size,
    }
}

fn conclusion(verdicts: &[Verdict]) -> String {
    let checked = counted(verdicts.len(), "limit");
    match verdicts.iter().filter(|verdict| verdict.is_breach()).count() {
        0 => format!("Passed: {checked} checked."),
        breaches => format!("Failed: {breaches} of {checked} exceeded."),
    }
}

/// One sentence on all the files that were compared.
fn summary(changes: &AuditChanges) -> String {
    if changes.files.is_empty() && changes.archives.is_empty() {
        return "No file has changed in size.".into();
    }
    if changes.files.is_empty() {
        return format!("{} changed as stored.", counted(changes.archives.len(), "archive"));
    }
    let total = ChangeFigures::between(Sides { old: changes.old_bytes, new: changes.new_bytes });
    format!("{} changed. In all: {}.", counted(changes.files.len(), "file"), total.sentence())
}
