//! The JSON formats, which are stored and must stay readable: keys may be added, never changed.
//! Each row takes one line, so that saved reports compare well as text.

use std::io::{self, Write};

use serde::Serialize;

use crate::analysis::advice::Advice;
use crate::analysis::diff::Diff;
use crate::analysis::snapshot::Sizes;
use crate::analysis::trim::{Savings, Trim};
use crate::analysis::view::{Selection, View};
use crate::profile::{MessageBytes, Outlier, Profile, REPORT_VERSION, TotalCost};
use crate::tally::Figures;
use crate::text;

/// The version of the formats that are not read back. Each may go its own way.
const DIFF_VERSION: u64 = 1;
const CHECK_VERSION: u64 = 1;
const ADVICE_VERSION: u64 = 1;
const TRIM_VERSION: u64 = 1;
const TYPES_VERSION: u64 = 1;

/// A JSON value, on one line and harmless in a terminal.
pub fn encode(value: &impl Serialize) -> io::Result<String> {
    Ok(text::printable(&serde_json::to_string(value)?))
}

/// Members are written in the order given, as they come.
struct Document<'w>(&'w mut dyn Write);

/// One line with these keys, in this order. Those after the semicolon are left out if they are `None`.
macro_rules! row {
    ($($key:literal: $value:expr),+ $(,)? $(; $($optional_key:literal: $option:expr),+ $(,)?)?) => {
        (|| {
            let members = [
                $(Some(($key, encode(&$value)?)),)+
                $($($option.map(|it| encode(&it)).transpose()?.map(|it| ($optional_key, it)),)+)?
            ];
            let members = members.into_iter().flatten().map(|(key, it)| format!("\"{key}\": {it}"));
            io::Result::Ok(members.collect::<Vec<_>>().join(", "))
        })()
    };
}

fn total_cost(profile: &Profile) -> Option<TotalCost> {
    Some(TotalCost { basis: profile.cost?, compressed_bytes: profile.compressed_bytes()? })
}

impl<'w> Document<'w> {
    fn begin(version: u64, out: &'w mut dyn Write) -> io::Result<Self> {
        write!(out, "{{\n  \"version\": {version}")?;
        Ok(Self(out))
    }

    fn member(&mut self, key: &str, value: impl Serialize) -> io::Result<()> {
        write!(self.0, ",\n  \"{key}\": {}", encode(&value)?)
    }

    fn optional(&mut self, key: &str, value: Option<impl Serialize>) -> io::Result<()> {
        value.map_or(Ok(()), |value| self.member(key, value))
    }

    fn rows(
        &mut self,
        key: &str,
        rows: impl Iterator<Item = io::Result<String>>,
    ) -> io::Result<()> {
        write!(self.0, ",\n  \"{key}\": [")?;
        let mut is_empty = true;
        for row in rows {
            write!(self.0, "{}\n    {{{}}}", if is_empty { "" } else { "," }, row?)?;
            is_empty = false;
        }
        write!(self.0, "{}]", if is_empty { "" } else { "\n  " })
    }

    fn end(mut self, warnings: &[String]) -> io::Result<()> {
        self.member("warnings", warnings)?;
        writeln!(self.0, "\n}}")
    }
}

pub fn report(profile: &Profile, selection: &Selection, out: &mut dyn Write) -> io::Result<()> {
    let view = View::for_programs(profile, selection);
    let mut document = Document::begin(REPORT_VERSION, out)?;
    document.member("root", profile.root_type())?;
    document.member("messages", profile.messages())?;
    document.member("input_bytes", profile.input_bytes())?;
    document.member("total_bytes", profile.total_bytes())?;
    let Figures { min, median, max, .. } = profile.message_sizes();
    document.member("message_bytes", MessageBytes { min, median, max })?;
    document.optional("cost", total_cost(profile))?;
    document.member("options", &profile.options)?;
    document
        .member("partial", profile.is_partial || view.nodes().count() < profile.row_ids().len())?;
    let fields = profile.table(view.nodes()).map(|it| {
        row! {
            "path": it.path, "type": it.type_name, "count": it.count, "bytes": it.bytes,
            "payload_bytes": it.payload_bytes, "min": it.min, "median": it.median, "max": it.max;
            "compressed_bytes": it.compressed_bytes,
        }
    });
    document.rows("fields", fields)?;
    let files = profile.files.iter().map(|it| {
        row! { "name": it.name, "root": it.root, "messages": it.messages, "input_bytes": it.input_bytes, "total_bytes": it.total_bytes }
    });
    document.rows("files", files)?;
    let damage = profile.damage().iter().map(|it| {
        row! { "input": it.input, "offset": it.offset, "path": it.path, "reason": it.reason }
    });
    document.rows("damage", damage)?;
    if let Some(largest) = &profile.largest {
        let largest = largest.iter().map(|it| {
            row! { "input": it.input, "offset": it.offset, "path": it.path, "label": it.label, "bytes": it.bytes }
        });
        document.rows("largest", largest)?;
    }
    document.end(profile.warnings())
}

pub fn diff(
    diff: &Diff,
    warnings: &[String],
    selection: &Selection,
    out: &mut dyn Write,
) -> io::Result<()> {
    let (ranked, is_partial) = diff.ranked(selection);
    let mut document = Document::begin(DIFF_VERSION, out)?;
    document.member("root", &diff.root_type)?;
    document.member("old_bytes", diff.total().old.bytes)?;
    document.member("new_bytes", diff.total().new.bytes)?;
    document.member("old_input_bytes", diff.input_bytes.0)?;
    document.member("new_input_bytes", diff.input_bytes.1)?;
    let compressed = |sizes: Sizes| diff.cost.map(|_| sizes.compressed_bytes);
    document.optional("cost", diff.cost)?;
    document.optional("old_compressed_bytes", compressed(diff.total().old))?;
    document.optional("new_compressed_bytes", compressed(diff.total().new))?;
    document.optional("old_units", diff.per.as_ref().map(|per| per.units.0))?;
    document.optional("new_units", diff.per.as_ref().map(|per| per.units.1))?;
    document.member("partial", is_partial)?;
    if let Some(files) = &diff.files {
        let files = files.iter().map(
            |it| row! { "name": it.name, "old_bytes": it.bytes().0, "new_bytes": it.bytes().1 },
        );
        document.rows("files", files)?;
    }
    let fields = ranked.map(|(path, it)| {
        row! {
            "path": path, "old_bytes": it.old.bytes, "new_bytes": it.new.bytes,
            "delta_bytes": it.delta(), "old_count": it.old.count, "new_count": it.new.count;
            "old_compressed_bytes": compressed(it.old), "new_compressed_bytes": compressed(it.new),
        }
    });
    document.rows("fields", fields)?;
    document.end(warnings)
}

pub fn advice(
    profile: &Profile,
    advice: &[Advice],
    selection: &Selection,
    out: &mut dyn Write,
) -> io::Result<()> {
    let mut document = Document::begin(ADVICE_VERSION, out)?;
    document.member("root", profile.root_type())?;
    document.member("total_bytes", profile.total_bytes())?;
    document.optional("cost", total_cost(profile))?;
    document.member("partial", advice.len() > selection.stored_rows())?;
    let rows = advice.iter().take(selection.stored_rows()).map(|it| {
        row! {
            "rule": it.rule, "field": it.field, "saves_bytes": it.saves_bytes, "exact": it.is_exact,
            "edit": it.edit, "breaks_readers": it.breaks_readers, "location": it.location;
            "field_compressed_bytes": it.field_compressed_bytes,
            "repeats": Some::<&[Vec<Outlier>]>(&it.repeats).filter(|repeats| !repeats.is_empty()),
        }
    });
    document.rows("advice", rows)?;
    document.end(profile.warnings())
}

pub fn trim(trim: &Trim, savings: &Savings, out: &mut dyn Write) -> io::Result<()> {
    let mut document = Document::begin(TRIM_VERSION, out)?;
    document.member("root", trim.profile.root_type())?;
    document.member("total_bytes", trim.profile.total_bytes())?;
    document.member("trimmed_bytes", savings.trimmed_bytes)?;
    let dropped = trim
        .dropped
        .iter()
        .map(|it| row! { "pattern": it.pattern, "count": it.count, "bytes": it.bytes });
    document.rows("dropped", dropped)?;
    let costs = savings.costs.iter().map(|(before, after)| {
        row! {
            "codec": before.basis.cost.codec, "level": before.basis.cost.level, "unit": before.basis.unit,
            "compressed_bytes": before.bytes, "trimmed_compressed_bytes": after,
        }
    });
    document.rows("costs", costs)?;
    document.end(trim.profile.warnings())
}

#[cfg(feature = "cli")]
pub fn check(
    verdicts: &[crate::analysis::budget::Verdict],
    warnings: &[String],
    out: &mut dyn Write,
) -> io::Result<()> {
    #[derive(Serialize)]
    struct Contributor<'a> {
        path: &'a str,
        bytes: u64,
    }
    let mut document = Document::begin(CHECK_VERSION, out)?;
    document.member("passed", !verdicts.iter().any(|verdict| verdict.is_breach()))?;
    let rows = verdicts.iter().map(|it| {
        let contributors = it.contributors.iter().map(|(path, bytes)| Contributor { path, bytes: *bytes });
        row! {
            "input": it.input, "line": it.line, "path": it.path, "limit": it.limit.key(),
            "passed": !it.is_breach(), "actual_bytes": it.actual_bytes, "allowed_bytes": it.allowed_bytes,
            "baseline_bytes": it.baseline_bytes, "contributors": contributors.collect::<Vec<_>>();
            "compressed": it.is_compressed.then_some(true),
        }
    });
    document.rows("results", rows)?;
    document.end(warnings)
}

/// Message types, each with its fit if an input was given: whether it fits, the distinct fields
/// recognised, and the occurrences that it knows and that count against it.
pub fn types<'a>(
    types: impl Iterator<Item = (&'a str, Option<crate::detect::Score>)>,
    out: &mut dyn Write,
) -> io::Result<()> {
    let mut document = Document::begin(TYPES_VERSION, out)?;
    let rows = types.map(|(name, score)| match score {
        None => row! { "name": name },
        Some(it) => row! {
            "name": name, "fits": it.fits, "fields": it.distinct, "known": it.known, "against": it.against,
        },
    });
    document.rows("types", rows)?;
    document.end(&[])
}
