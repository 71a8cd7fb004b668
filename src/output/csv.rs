//! CSV, with the columns of the JSON formats. No cell can run as a formula.

use std::io::{self, Write};

use super::Rendering;
use super::view::View;
use crate::base::path::Label;
use crate::ops::advise::AdviceReport;
use crate::ops::diff::Comparison;
use crate::profile::Profile;

const REPORT_COLUMNS: &str = "path,type,count,bytes,payload_bytes,min,median,max";
const DIFF_COLUMNS: &str = "path,old_bytes,new_bytes,delta_bytes,old_count,new_count";
const ADVICE_COLUMNS: &str = "rule,field,edit,saves_bytes,exact,breaks_readers";

/// The cells of one line.
#[derive(Default)]
struct CsvRow(Vec<String>);

impl CsvRow {
    fn text(mut self, text: &str) -> Self {
        let guard = if text.trim_start().starts_with(['=', '+', '-', '@']) { "'" } else { "" };
        self.0.push(match text.contains([',', '"', ';', '\t', '\r', '\n']) {
            true => format!("\"{guard}{}\"", text.replace('"', "\"\"")),
            false => format!("{guard}{text}"),
        });
        self
    }

    /// Adds a cell for each of the `values`, which need no quotes.
    fn plain(mut self, values: impl IntoIterator<Item = impl ToString>) -> Self {
        self.0.extend(values.into_iter().map(|value| value.to_string()));
        self
    }

    fn write(self, out: &mut dyn Write) -> io::Result<()> {
        writeln!(out, "{}", self.0.join(","))
    }
}

pub fn report(profile: &Profile, rendering: &Rendering, out: &mut dyn Write) -> io::Result<()> {
    writeln!(out, "{REPORT_COLUMNS}{}", profile.cost.map_or("", |_| ",compressed_bytes"))?;
    for row in profile.table(View::for_programs(profile, rendering).rows()) {
        let numbers = [row.count, row.bytes, row.payload_bytes, row.min, row.median, row.max];
        CsvRow::default()
            .text(&row.path)
            .text(&row.type_name)
            .plain(numbers)
            .plain(row.compressed_bytes)
            .write(out)?;
    }
    Ok(())
}

pub fn diff(diff: &Comparison, rendering: &Rendering, out: &mut dyn Write) -> io::Result<()> {
    let units = diff
        .changes
        .measure
        .units
        .map_or(Vec::new(), |units| vec![units.old.number(), units.new.number()]);
    let cost_columns = diff.cost.map_or("", |_| ",old_compressed_bytes,new_compressed_bytes");
    let unit_columns = if units.is_empty() { "" } else { ",old_units,new_units" };
    writeln!(out, "{DIFF_COLUMNS}{cost_columns}{unit_columns}")?;
    for file in diff.files.iter().flatten() {
        let bytes = file.bytes_or_zero();
        CsvRow::default()
            .text(&format!("(file){}", Label::Value(file.name.as_str().into())))
            .plain([bytes.old.into(), bytes.new.into(), bytes.delta()])
            .plain([file.old_bytes, file.new_bytes].map(|side| u8::from(side.is_some())))
            // A file has no compressed size of its own.
            .plain(diff.cost.iter().flat_map(|_| ["", ""]))
            .plain(&units)
            .write(out)?;
    }
    for row in
        diff.changes.ranked(rendering.focus.as_ref()).into_iter().take(rendering.stored_rows())
    {
        let change = diff.change(row);
        let delta = i128::from(change.new_bytes) - i128::from(change.old_bytes);
        CsvRow::default()
            .text(&change.path)
            .plain([change.old_bytes.into(), change.new_bytes.into(), delta])
            .plain([change.old_count, change.new_count])
            .plain(change.old_compressed_bytes)
            .plain(change.new_compressed_bytes)
            .plain(&units)
            .write(out)?;
    }
    Ok(())
}

pub fn advice(report: &AdviceReport, rendering: &Rendering, out: &mut dyn Write) -> io::Result<()> {
    writeln!(
        out,
        "{ADVICE_COLUMNS}{}",
        report.profile.cost.map_or("", |_| ",field_compressed_bytes")
    )?;
    for advice in report.advice.iter().take(rendering.stored_rows()) {
        CsvRow::default()
            .text(advice.rule)
            .text(&advice.field)
            .text(&advice.edit)
            .plain([advice.saves_bytes])
            .plain([advice.is_exact, advice.breaks_readers])
            .plain(advice.field_compressed_bytes)
            .write(out)?;
    }
    Ok(())
}
