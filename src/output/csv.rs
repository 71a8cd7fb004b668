//! CSV, with the columns of the JSON formats. No cell can run as a formula.

use std::fmt::Display;
use std::io::{self, Write};

use crate::base::path::Label;
use crate::ops::advice::Advice;
use crate::ops::diff::Diff;
use crate::ops::view::{Selection, View};
use crate::profile::Profile;

const REPORT_COLUMNS: &str = "path,type,count,bytes,payload_bytes,min,median,max";
const DIFF_COLUMNS: &str = "path,old_bytes,new_bytes,delta_bytes,old_count,new_count";
const ADVICE_COLUMNS: &str = "rule,field,edit,saves_bytes,exact,breaks_readers";
pub const HEADINGS: [&str; 3] = [REPORT_COLUMNS, DIFF_COLUMNS, ADVICE_COLUMNS];

fn text_cell(text: &str) -> String {
    let guard = if text.trim_start().starts_with(['=', '+', '-', '@']) { "'" } else { "" };
    match text.contains([',', '"', ';', '\t', '\r', '\n']) {
        true => format!("\"{guard}{}\"", text.replace('"', "\"\"")),
        false => format!("{guard}{text}"),
    }
}

/// The cells of `costs` come last, and are left out if they are `None`.
fn row(
    texts: &[&str],
    numbers: &[&dyn Display],
    costs: &[Option<u64>],
    out: &mut dyn Write,
) -> io::Result<()> {
    let numbers = numbers.iter().map(ToString::to_string);
    let costs = costs.iter().flatten().map(ToString::to_string);
    let cells = texts.iter().map(|text| text_cell(text)).chain(numbers).chain(costs);
    writeln!(out, "{}", cells.collect::<Vec<_>>().join(","))
}

pub fn report(profile: &Profile, selection: &Selection, out: &mut dyn Write) -> io::Result<()> {
    writeln!(out, "{REPORT_COLUMNS}{}", profile.cost.map_or("", |_| ",compressed_bytes"))?;
    profile.table(View::for_programs(profile, selection).nodes()).try_for_each(|it| {
        row(
            &[&it.path, &it.type_name],
            &[&it.count, &it.bytes, &it.payload_bytes, &it.min, &it.median, &it.max],
            &[it.compressed_bytes],
            out,
        )
    })
}

pub fn diff(diff: &Diff, selection: &Selection, out: &mut dyn Write) -> io::Result<()> {
    let costs = diff.cost.map_or("", |_| ",old_compressed_bytes,new_compressed_bytes");
    writeln!(
        out,
        "{DIFF_COLUMNS}{costs}{}",
        diff.per.as_ref().map_or("", |_| ",old_units,new_units")
    )?;
    let units =
        [diff.per.as_ref().map(|per| per.units.0), diff.per.as_ref().map(|per| per.units.1)];
    for file in diff.files.iter().flatten() {
        let (path, (old, new)) =
            (format!("(file){}", Label::Value(file.name.as_str().into())), file.bytes());
        let [old_count, new_count] =
            [file.old_bytes, file.new_bytes].map(|it| u8::from(it.is_some()));
        let (delta, unknown) = (i128::from(new) - i128::from(old), &"" as &dyn Display);
        let numbers: [&dyn Display; 7] =
            [&old, &new, &delta, &old_count, &new_count, unknown, unknown];
        row(&[&path], &numbers[..if diff.cost.is_some() { 7 } else { 5 }], &units, out)?;
    }
    diff.ranked(selection).0.try_for_each(|(path, it)| {
        row(
            &[&path],
            &[&it.old.bytes, &it.new.bytes, &it.delta(), &it.old.count, &it.new.count],
            &[[it.old, it.new].map(|side| diff.cost.map(|_| side.compressed_bytes)), units]
                .concat(),
            out,
        )
    })
}

pub fn advice(
    profile: &Profile,
    advice: &[Advice],
    selection: &Selection,
    out: &mut dyn Write,
) -> io::Result<()> {
    writeln!(out, "{ADVICE_COLUMNS}{}", profile.cost.map_or("", |_| ",field_compressed_bytes"))?;
    advice.iter().take(selection.stored_rows()).try_for_each(|it| {
        row(
            &[it.rule, &it.field, &it.edit],
            &[&it.saves_bytes, &it.is_exact, &it.breaks_readers],
            &[it.field_compressed_bytes],
            out,
        )
    })
}
