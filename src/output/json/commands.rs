//! The documents of `advise`, `trim`, `check` and `types`.

use std::io::{self, Write};

use serde::Serialize;

use super::{Document, encode, total_cost};
use crate::count::detect::Score;
use crate::ops::advice::Advice;
use crate::ops::budget::Verdict;
use crate::ops::trim::{Savings, Trim};
use crate::ops::view::Selection;
use crate::profile::{Outlier, Profile};

const CHECK_VERSION: u64 = 1;
const ADVICE_VERSION: u64 = 1;
const TRIM_VERSION: u64 = 1;
const TYPES_VERSION: u64 = 1;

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

pub fn check(verdicts: &[Verdict], warnings: &[String], out: &mut dyn Write) -> io::Result<()> {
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
    types: impl Iterator<Item = (&'a str, Option<Score>)>,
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
