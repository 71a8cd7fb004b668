//! `check`.

mod baseline;
mod gauge;

use std::path::{Path, PathBuf};

use ahash::AHashSet;

use self::baseline::Baseline;
use self::gauge::Gauge;
use crate::base::error::{Error, Result};
use crate::base::text::counted;
use crate::cli::args::{CHECK_FORMATS, CheckArgs, Format};
use crate::cli::destination::Destination;
use crate::cli::members::{self, Choice, Members, Start};
use crate::cli::{Status, settings};
use crate::ops::budget::{self, BudgetFile, Measured, Verdict};
use crate::output::{json, markdown, tree};
use crate::schema::Schema;

/// The paths behind a breach are sought in this many files.
const MAX_EXPLAINED_FILES: usize = 1_000;

pub fn run(args: &CheckArgs) -> Result<Status> {
    let destination =
        Destination::new(args.output.output.as_deref(), &args.output, &args.run, &CHECK_FORMATS)?;
    let name = args.budget.display().to_string();
    let text = std::fs::read(&args.budget)
        .map_err(|cause| Error::unreadable(format!("the budget file {name}"), cause))?;
    let file = BudgetFile::parse(&name, &text)?;
    let folder = args.budget.parent().unwrap_or(Path::new(""));
    let (schema, schema_files) = load_schema(&file, folder)?;
    let mut gauge = Gauge::new(&file, args, &schema)?;
    let mut choice = Choice { globs: args.members.clone(), pins: Vec::new() };
    for budget in &file.budgets {
        let files = budget.files.as_ref().map_or("**".parse(), |files| Ok(files.value.clone()))?;
        choice.pins.extend(budget.root_type.as_ref().map(|name| (files, name.value.clone())));
    }
    let inputs = match args.inputs.is_empty() {
        true => Members::from_starts(listed_inputs(&file, folder)?, choice.clone(), &destination)?,
        false => Members::of(&args.inputs, choice.clone(), &destination)?,
    };
    let old = args
        .baseline
        .as_ref()
        .map(|it| {
            Members::of(
                std::slice::from_ref(it),
                Choice { globs: Default::default(), ..choice },
                &destination,
            )
        })
        .transpose()?;
    let read = inputs.files.iter().chain(old.iter().flat_map(|it| &it.files));
    destination.guard(read.chain(&schema_files).chain([&args.budget]), &schema)?;

    let verdicts = judge(
        &mut gauge,
        &inputs,
        old.filter(|_| file.budgets.iter().any(|it| it.growth().is_some())),
    )?;
    let warnings = &gauge.console.warnings;
    destination.write(warnings, |out| match destination.format {
        Format::Json => json::check(&verdicts, warnings, out),
        Format::Markdown => markdown::check(&verdicts, out),
        _ => tree::check(&name, &verdicts, destination.terminal, out),
    })?;
    Ok(if verdicts.iter().any(Verdict::is_breach) { Status::OverBudget } else { gauge.status })
}

fn judge(gauge: &mut Gauge, inputs: &Members, old: Option<Members>) -> Result<Vec<Verdict>> {
    let (file, budgets) = (gauge.file, &gauge.file.budgets[..]);
    let mut now = gauge.measure(inputs, &|name| budgets.iter().any(|it| it.covers(name)))?;
    for files in budgets.iter().filter_map(|budget| budget.files.as_ref()) {
        if !now.iter().any(|it| files.value.covers(&it.facts.name)) {
            let message =
                format!("files {}: no input has such a name, so nothing could fail", files.value);
            return Err(file.blame(files.line, Error::usage(message)));
        }
    }
    gauge.require_one_type_each(&now)?;
    let mut baseline = match old {
        Some(old) => Baseline::new(gauge, old, &now)?,
        None => Baseline::default(),
    };
    let has_breach = |now: &&Measured| {
        budget::judge(budgets, now, baseline.of(now)).iter().any(Verdict::is_breach)
    };
    let breaching = now.iter().filter(has_breach).take(MAX_EXPLAINED_FILES);
    let breaching: AHashSet<_> = breaching.map(|it| it.facts.name.clone()).collect();
    gauge.add_paths(inputs, &mut now, &breaching)?;
    baseline.add_paths(gauge, &breaching)?;

    let mut verdicts =
        Vec::from_iter(now.iter().flat_map(|now| budget::judge(budgets, now, baseline.of(now))));
    for (index, budget) in budgets.iter().enumerate().filter(|(_, budget)| budget.is_sum) {
        let own = now.iter().filter(|it| budget.covers(&it.facts.name));
        let paired = Vec::from_iter(own.map(|now| (now, baseline.of(now))));
        verdicts.extend(budget::judge_sum((index, budget), &paired, baseline.sum(index, budget)));
    }
    let others = Vec::from_iter(now.iter().filter(|it| it.facts.root.is_none()));
    let has_path = |it: &&&Measured| {
        budgets.iter().any(|budget| budget.path.is_some() && budget.covers(&it.facts.name))
    };
    if let Some(first) = others.iter().find(has_path) {
        let (files, example) =
            (counted(others.iter().filter(has_path).count(), "file"), &first.facts.path);
        gauge.console.warn(&format!(
            "{files} did not read as protobuf, and so can have no path; the first is {example}"
        ));
    }
    gauge.finish()?;
    Ok(verdicts)
}

/// The schema, and the files that were named for it.
fn load_schema(file: &BudgetFile, folder: &Path) -> Result<(Schema, Vec<PathBuf>)> {
    let mut schema = Schema::new();
    for set in &file.descriptor_sets {
        settings::add_descriptor_set(&mut schema, &folder.join(&set.value))
            .map_err(|error| file.blame(set.line, error))?;
    }
    let [sets, protos, includes] = [&file.descriptor_sets, &file.protos, &file.includes]
        .map(|names| names.iter().map(|name| folder.join(&name.value)).collect::<Vec<_>>());
    if let Some(first) = file.protos.first() {
        schema.add_proto_files(&protos, includes).map_err(|error| file.blame(first.line, error))?;
    }
    Ok((schema, [sets, protos].concat()))
}

fn listed_inputs(file: &BudgetFile, folder: &Path) -> Result<Vec<Start>> {
    if file.inputs.is_empty() {
        let message = "there is no input; set `inputs`, or name files on the command line";
        return Err(file.blame(1, Error::usage(message)));
    }
    let mut starts = Vec::new();
    for listed in &file.inputs {
        let fail = |cause: &dyn std::fmt::Display| {
            file.blame(listed.line, Error::usage(format!("input {}: {cause}", listed.value)))
        };
        let found = members::matching(folder, &listed.value).map_err(|it| fail(&it))?;
        if found.is_empty() {
            return Err(fail(&"no file matches, so nothing could fail"));
        }
        starts.extend(found);
    }
    Ok(starts)
}
