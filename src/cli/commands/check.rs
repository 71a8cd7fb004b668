//! `check`.

use std::slice;

use crate::{BudgetFile, CheckReport, Format, Options};

use crate::cli::args::CheckArgs;
use crate::cli::destination::{Destination, OutputPlace};
use crate::cli::failure::{Failure, Result};
use crate::cli::guards::Guard;
use crate::cli::{Status, files, progress};

/// The formats that can be read back as a baseline.
const BASELINE_FORMATS: [Format; 2] = [Format::Sizes, Format::Json];

/// A first budget file, which works for any build.
const STARTER: &str = r#"inputs = ["out"]     # files, folders or archives
[[budget]]
sum = true           # all files together
max_growth = "5%"    # since `check --save-baseline main.sizes`"#;

pub fn run(args: &CheckArgs) -> Result<Status> {
    let mut destination = match args.save_baseline.as_deref() {
        Some(path) => {
            Destination::at(Some(path), args.output.format, &BASELINE_FORMATS, &args.run)?
        }
        None => Destination::of::<CheckReport>(&args.output, &args.run)?,
    };
    destination.rendering.rows = args.rows;
    if args.budget.try_exists().is_ok_and(|exists| !exists) {
        let message =
            format!("there is no budget file {}; begin with this one", args.budget.display());
        return Err(Failure::new(message).with_example(STARTER));
    }
    let budgets = BudgetFile::read(&args.budget)?;
    let schema = budgets.schema()?;
    files::require_one_standard_input(args.inputs.iter().chain(&args.baseline))?;
    // The baseline may lie in a folder of inputs.
    let mut results = vec![destination.place.clone()];
    results.extend(args.baseline.clone().map(OutputPlace::File));
    let choice = args.members.choice_without(&results).framing(budgets.framing());
    let inputs = if args.inputs.is_empty() {
        files::find_at(budgets.inputs()?, &choice)?
    } else {
        files::find(&args.inputs, &choice)?
    };
    let mut baseline = None;
    if let Some(path) = &args.baseline {
        baseline = Some(files::find(slice::from_ref(path), &choice)?);
    }

    let mut also_read = vec![args.budget.clone()];
    also_read.extend(args.baseline.clone());
    also_read.extend_from_slice(schema.files_read());
    for files in baseline.iter().chain([&inputs]) {
        also_read.extend(files.paths().cloned());
    }
    let guard =
        Guard { named_inputs: args.inputs.clone(), also_read, is_forced: args.output.force };
    guard.allow(&destination.place)?;

    let profiler = args.run.profiler(&schema, Options::default());
    if args.save_baseline.is_some() {
        // The file is replaced on every run, so it must not be one that the user made.
        guard.allow_only_own_output(&destination.place, "")?;
        let profile = progress::show_during(&profiler, &args.run, || {
            profiler.baseline_for(&budgets, &inputs)
        })?;
        return super::deliver(&profile, &destination, &args.run);
    }
    let check = || profiler.check(&budgets, &inputs, baseline.as_ref());
    let report = progress::show_during(&profiler, &args.run, check)?;
    let status = super::deliver(&report, &destination, &args.run)?;
    Ok(if report.passed() { status } else { Status::OverBudget })
}
