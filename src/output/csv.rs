//! CSV, with the columns of the JSON formats. No cell can run as a formula.

use std::fmt::Display;
use std::io::{self, Write};

use crate::analysis::advice::Advice;
use crate::analysis::diff::Diff;
use crate::analysis::view::{Selection, View};
use crate::profile::Profile;

const REPORT_COLUMNS: &str = "path,type,count,bytes,payload_bytes,min,median,max";
const DIFF_COLUMNS: &str = "path,old_bytes,new_bytes,delta_bytes,old_count,new_count";
const ADVICE_COLUMNS: &str = "rule,field,edit,saves_bytes,exact,breaks_readers";
#[cfg(feature = "cli")]
pub const HEADINGS: [&str; 3] = [REPORT_COLUMNS, DIFF_COLUMNS, ADVICE_COLUMNS];

fn text_cell(text: &str) -> String {
    let guard = if text.trim_start().starts_with(['=', '+', '-', '@']) { "'" } else { "" };
    match text.contains([',', '"', ';', '\t', '\r', '\n']) {
        true => format!("\"{guard}{}\"", text.replace('"', "\"\"")),
        false => format!("{guard}{text}"),
    }
}

fn row(texts: &[&str], numbers: &[&dyn Display], out: &mut dyn Write) -> io::Result<()> {
    let cells =
        texts.iter().map(|text| text_cell(text)).chain(numbers.iter().map(ToString::to_string));
    writeln!(out, "{}", cells.collect::<Vec<_>>().join(","))
}

pub fn report(profile: &Profile, selection: &Selection, out: &mut dyn Write) -> io::Result<()> {
    writeln!(out, "{REPORT_COLUMNS}")?;
    profile.table(View::for_programs(profile, selection).nodes()).try_for_each(|it| {
        row(
            &[&it.path, &it.type_name],
            &[&it.count, &it.bytes, &it.payload_bytes, &it.min, &it.median, &it.max],
            out,
        )
    })
}

pub fn diff(diff: &Diff, selection: &Selection, out: &mut dyn Write) -> io::Result<()> {
    writeln!(out, "{DIFF_COLUMNS}")?;
    diff.ranked(selection).0.try_for_each(|(path, it)| {
        row(
            &[&path],
            &[&it.old.bytes, &it.new.bytes, &it.delta(), &it.old.count, &it.new.count],
            out,
        )
    })
}

pub fn advice(advice: &[Advice], selection: &Selection, out: &mut dyn Write) -> io::Result<()> {
    writeln!(out, "{ADVICE_COLUMNS}")?;
    advice.iter().take(selection.stored_rows()).try_for_each(|it| {
        row(
            &[it.rule, &it.field, &it.edit],
            &[&it.saves_bytes, &it.is_exact, &it.breaks_readers],
            out,
        )
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn formulas_become_text() {
        assert_eq!(
            ["=1+1", "@a,b", "a;=1", "a[\"x\"]"].map(text_cell),
            ["'=1+1", "\"'@a,b\"", "\"a;=1\"", "\"a[\"\"x\"\"]\""]
        );
    }
}
