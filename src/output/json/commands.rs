//! The documents of `advise`, `trim`, `check` and `types`.

use std::io::{self, Write};

use serde::Serialize;

use super::write_marked;
use crate::count::cost::CostBasis;
use crate::ops::advise::AdviceReport;
use crate::ops::check::{AuditChanges, CheckReport, Contributor, Outcome};
use crate::ops::trim::{KeptReason, NamedAmount, TrimReport};
use crate::ops::types::TypeList;
use crate::output::rendering::Rendering;
use crate::profile::{Outlier, Units};
use crate::store::report::TotalCost;

const CHECK_VERSION: u64 = 1;
const ADVICE_VERSION: u64 = 1;
const TRIM_VERSION: u64 = 1;
const TYPES_VERSION: u64 = 1;

#[derive(Serialize)]
struct AdviceDocument<'d> {
    root: Option<&'d str>,
    total_bytes: u64,
    #[serde(skip_serializing_if = "Option::is_none")]
    cost: Option<TotalCost>,
    /// Whether the limit on rows has left some advice out.
    partial: bool,
    advice: Vec<AdviceRow<'d>>,
}

#[derive(Serialize)]
struct AdviceRow<'d> {
    rule: &'d str,
    field: &'d str,
    saves_bytes: u64,
    exact: bool,
    edit: &'d str,
    breaks_readers: bool,
    location: Option<&'d str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    field_compressed_bytes: Option<u64>,
    #[serde(skip_serializing_if = "<[_]>::is_empty")]
    repeats: &'d [Vec<Outlier>],
    #[serde(skip_serializing_if = "<[_]>::is_empty")]
    weights: &'d [Vec<String>],
    edits_builtin: bool,
}

pub fn advice(
    report: &AdviceReport,
    warnings: &[String],
    rendering: &Rendering,
    out: &mut dyn Write,
) -> io::Result<()> {
    let rows = report.advice.iter().take(rendering.rows_for_programs()).map(|advice| AdviceRow {
        rule: advice.rule.name(),
        field: &advice.field,
        saves_bytes: advice.saves_bytes,
        exact: advice.is_exact,
        edit: &advice.edit,
        breaks_readers: advice.breaks_readers,
        location: advice.location.as_deref(),
        field_compressed_bytes: advice.field_compressed_bytes,
        repeats: &advice.repeats,
        weights: &advice.weights,
        edits_builtin: advice.edits_builtin,
    });
    let document = AdviceDocument {
        root: report.profile.root_type(),
        total_bytes: report.profile.total_bytes(),
        cost: TotalCost::of(&report.profile),
        partial: report.advice.len() > rendering.rows_for_programs(),
        advice: rows.collect(),
    };
    write_marked(ADVICE_VERSION, document, warnings, out)
}

#[derive(Serialize)]
struct TrimDocument<'d> {
    root: Option<&'d str>,
    total_bytes: u64,
    trimmed_bytes: u64,
    #[serde(skip_serializing_if = "Option::is_none")]
    written_bytes: Option<u64>,
    dropped: Vec<DroppedRow<'d>>,
    also_dropped: Vec<PortionRow<'d>>,
    kept: Vec<PortionRow<'d>>,
    costs: Vec<TrimmedCostRow>,
}

#[derive(Serialize)]
struct DroppedRow<'d> {
    pattern: &'d str,
    count: u64,
    bytes: u64,
}

#[derive(Serialize)]
struct PortionRow<'d> {
    name: &'d str,
    count: u64,
    bytes: u64,
    #[serde(skip_serializing_if = "Option::is_none")]
    reason: Option<KeptReason>,
}

fn portion_row(portion: &NamedAmount, reason: Option<KeptReason>) -> PortionRow<'_> {
    PortionRow { name: &portion.name, count: portion.count, bytes: portion.bytes, reason }
}

#[derive(Serialize)]
struct TrimmedCostRow {
    #[serde(flatten)]
    basis: CostBasis,
    compressed_bytes: u64,
    trimmed_compressed_bytes: u64,
}

pub fn trim(report: &TrimReport, warnings: &[String], out: &mut dyn Write) -> io::Result<()> {
    let summary = &report.summary;
    let dropped = summary.dropped.iter().map(|dropped| DroppedRow {
        pattern: &dropped.name,
        count: dropped.count,
        bytes: dropped.bytes,
    });
    let also_dropped = summary.also_dropped.iter().map(|entries| portion_row(entries, None));
    let kept = summary.kept.iter().map(|(kept, why)| portion_row(kept, Some(*why)));
    let costs = report.costs.iter().map(|cost| TrimmedCostRow {
        basis: cost.before.basis,
        compressed_bytes: cost.before.bytes,
        trimmed_compressed_bytes: cost.bytes_after,
    });
    let document = TrimDocument {
        root: report.profile.root_type(),
        total_bytes: report.profile.total_bytes(),
        trimmed_bytes: report.trimmed_bytes,
        written_bytes: report.written_bytes(),
        dropped: dropped.collect(),
        also_dropped: also_dropped.collect(),
        kept: kept.collect(),
        costs: costs.collect(),
    };
    write_marked(TRIM_VERSION, document, warnings, out)
}

#[derive(Serialize)]
struct CheckDocument<'d> {
    passed: bool,
    results: Vec<VerdictRow<'d>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    changes: Option<&'d AuditChanges>,
}

#[derive(Serialize)]
struct VerdictRow<'d> {
    input: &'d str,
    line: usize,
    path: Option<&'d str>,
    limit: &'d str,
    passed: bool,
    actual_bytes: u64,
    unseen_bytes: u64,
    allowed_bytes: u64,
    baseline_bytes: Option<u64>,
    contributors: &'d [Contributor],
    #[serde(skip_serializing_if = "Option::is_none")]
    largest: Option<&'d Outlier>,
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    compressed: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    units: Option<serde_json::Number>,
    #[serde(skip_serializing_if = "Option::is_none")]
    baseline_units: Option<serde_json::Number>,
}

pub fn check(report: &CheckReport, warnings: &[String], out: &mut dyn Write) -> io::Result<()> {
    let rows = report.verdicts.iter().map(|verdict| VerdictRow {
        input: &verdict.input,
        line: verdict.line,
        path: verdict.path.as_deref(),
        limit: verdict.limit.key(),
        passed: verdict.outcome == Outcome::Passed,
        actual_bytes: verdict.actual_bytes,
        unseen_bytes: verdict.unseen_bytes,
        allowed_bytes: verdict.allowed_bytes,
        baseline_bytes: verdict.baseline_bytes,
        contributors: &verdict.contributors,
        largest: verdict.largest.as_ref(),
        compressed: verdict.is_compressed,
        units: verdict.units.map(Units::number),
        baseline_units: verdict.baseline_units.map(Units::number),
    });
    let document = CheckDocument {
        passed: report.passed(),
        changes: report.changes(),
        results: rows.collect(),
    };
    write_marked(CHECK_VERSION, document, warnings, out)
}

#[derive(Serialize)]
struct TypesDocument<'d> {
    types: Vec<TypeRow<'d>>,
}

#[derive(Serialize)]
struct TypeRow<'d> {
    name: &'d str,
    #[serde(flatten)]
    score: Option<ScoreKeys>,
}

#[derive(Serialize)]
struct ScoreKeys {
    fits: bool,
    /// The distinct fields that were recognised.
    fields: usize,
    /// The occurrences whose field number the type knows.
    known: u64,
    /// The occurrences that count against the type, such as those with a wrong wire type.
    against: u64,
}

pub fn types(
    list: &TypeList,
    warnings: &[String],
    rendering: &Rendering,
    out: &mut dyn Write,
) -> io::Result<()> {
    let rows = list.types.iter().take(rendering.rows_for_programs()).map(|listed| TypeRow {
        name: &listed.name,
        score: listed.score.map(|score| ScoreKeys {
            fits: score.fits,
            fields: score.fields,
            known: score.known,
            against: score.against,
        }),
    });
    write_marked(TYPES_VERSION, TypesDocument { types: rows.collect() }, warnings, out)
}
