//! `check`, which holds files to their budgets, or saves the baseline for a later check.

use std::path::Path;
use std::slice;

use crate::cli::args::CheckArgs;
use crate::cli::destination::{Destination, OutputTarget};
use crate::cli::failure::{Failure, Result};
use crate::cli::guards::Guard;
use crate::cli::{Status, files, progress};
use crate::{BudgetFile, CheckReport, Format, Options};

/// The formats that can be read back as a baseline.
const BASELINE_FORMATS: [Format; 2] = [Format::Sizes, Format::Json];

/// An example budget file, which is shown when there is none. It works for any build.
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
    let budgets = read_budgets(&args.budget)?;
    let schema = budgets.schema()?;
    files::require_one_standard_input(args.inputs.iter().chain(&args.baseline))?;
    // The output and the baseline may lie in a folder of inputs, and must not count as inputs.
    let mut results = vec![destination.target.clone()];
    results.extend(args.baseline.clone().map(OutputTarget::File));
    let choice = args.file_choice.without_results_at(&results).framing(budgets.framing());
    let inputs = if args.inputs.is_empty() {
        files::find_at(budgets.inputs()?, &choice)?
    } else {
        files::find(&args.inputs, &choice)?
    };
    let mut baseline = None;
    if let Some(path) = &args.baseline {
        baseline = Some(files::find(slice::from_ref(path), &choice)?);
    }

    let found = Vec::from_iter(baseline.iter().chain([&inputs]));
    let mut other_files = vec![args.budget.clone()];
    other_files.extend(args.baseline.clone());
    let guard = Guard::new(&args.inputs, &found, &schema, &other_files, &args.output);
    guard.allow(&destination.target)?;

    let profiler = args.run.profiler(&schema, Options::default());
    if args.save_baseline.is_some() {
        // The file is replaced on every run, so it must not be one that the user made.
        guard.allow_only_own_output(&destination.target, "")?;
        let measure = || profiler.baseline_for(&budgets, &inputs);
        let profile = progress::show_during(&profiler, &args.run, measure)?;
        return super::deliver(&profile, &destination, &args.run);
    }
    let check = || profiler.check(&budgets, &inputs, baseline.as_ref());
    let report = progress::show_during(&profiler, &args.run, check)?;
    let status = super::deliver(&report, &destination, &args.run)?;
    Ok(if report.passed() { status } else { Status::OverBudget })
}

fn read_budgets(path: &Path) -> Result<BudgetFile> {
    if let Ok(false) = path.try_exists() {
        let message = format!("there is no budget file {}; begin with this one", path.display());
        return Err(Failure { message, example: Some(STARTER) });
    }
    Ok(BudgetFile::read(path)?)
}
