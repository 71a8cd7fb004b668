//! `check`.

use std::path::{Path, PathBuf};

use crate::analysis::budget::{self, Budget, BudgetFile, Verdict};
use crate::analysis::snapshot::Snapshot;
use crate::analysis::view;
use crate::cli::args::{CHECK_FORMATS, CheckArgs, Format};
use crate::cli::console::Console;
use crate::cli::destination::Destination;
use crate::cli::files::{self, Side};
use crate::cli::{Status, settings};
use crate::error::{Error, Result};
use crate::input::Input;
use crate::output::{json, markdown, tree};
use crate::pattern::Pattern;
use crate::profiler::Profiler;
use crate::schema::Schema;

struct Audit<'a> {
    file: &'a BudgetFile,
    profiler: Profiler<'a>,
    console: Console,
    status: Status,
    /// Paths that the schema lacks. A trace's own descriptors may still bring them.
    doubtful: Vec<(&'a Pattern, Error)>,
    /// Paths that name a split's value, and that no input has matched yet.
    unmatched: Vec<&'a Pattern>,
}

pub fn run(args: &CheckArgs) -> Result<Status> {
    let destination =
        Destination::new(args.output.output.as_deref(), &args.output, &args.run, &CHECK_FORMATS)?;
    let name = args.budget.display().to_string();
    let text = std::fs::read(&args.budget)
        .map_err(|cause| Error::unreadable(format!("the budget file {name}"), cause))?;
    let file = BudgetFile::parse(&name, &text)?;
    let folder = args.budget.parent().unwrap_or(Path::new(""));

    let (schema, schema_files) = load_schema(&file, folder)?;
    let mut audit = Audit::new(&file, args, &schema)?;
    let inputs = if args.inputs.is_empty() {
        listed_inputs(&file, folder)?
    } else {
        files::expand(&args.inputs)?
    };
    let baselines = files::expand(args.baseline.as_slice())?;
    destination.guard(
        inputs.iter().chain(&baselines).chain(&schema_files).chain([&args.budget]),
        &schema,
    )?;
    let verdicts = audit.judge(&inputs, args.baseline.as_deref(), &baselines)?;

    let warnings = &audit.console.warnings;
    destination.write(warnings, |out| match destination.format {
        Format::Json => json::check(&verdicts, warnings, out),
        Format::Markdown => markdown::check(&verdicts, out),
        _ => tree::check(&name, &verdicts, destination.terminal, out),
    })?;
    Ok(if verdicts.iter().any(Verdict::is_breach) { Status::OverBudget } else { audit.status })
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

fn listed_inputs(file: &BudgetFile, folder: &Path) -> Result<Vec<PathBuf>> {
    if file.inputs.is_empty() {
        return Err(file.blame(
            1,
            Error::usage("there is no input; set `inputs`, or name files on the command line"),
        ));
    }
    let mut paths = Vec::new();
    for listed in &file.inputs {
        let fail = |cause: &dyn std::fmt::Display| {
            file.blame(listed.line, Error::usage(format!("input {}: {cause}", listed.value)))
        };
        let found = files::matching(folder, &listed.value).map_err(|it| fail(&it))?;
        if found.is_empty() {
            return Err(fail(&"no file matches, so nothing could fail"));
        }
        paths.extend(found);
    }
    let mut inputs = files::expand(&paths)?;
    inputs.dedup();
    Ok(inputs)
}

impl<'a> Audit<'a> {
    /// Fails, with the line, on whatever would keep a budget from ever failing.
    fn new(file: &'a BudgetFile, args: &CheckArgs, schema: &'a Schema) -> Result<Self> {
        let mut profiler =
            args.run.profiler(schema).root_type(&file.root_type.value).framing(file.framing);
        (profiler.cost, profiler.cost_unit) = (file.cost, file.cost_unit);
        let planned =
            |profiler: &Profiler, line| profiler.plan().map_err(|error| file.blame(line, error));
        let mut plan = planned(&profiler, file.root_type.line)?;
        for spec in &file.bytes_as {
            profiler = profiler.bytes_as(&spec.value);
            plan = planned(&profiler, spec.line)?;
        }
        for spec in &file.by {
            profiler = profiler.split_by(&spec.value);
            plan = planned(&profiler, spec.line)?;
        }
        // A row for a late value costs the fields of `(other)`, which other budgets add up.
        profiler.shows_late_values = file.patterns().any(Pattern::names_a_value);
        let mut doubtful = Vec::new();
        for path in file.budgets.iter().filter_map(|budget| budget.path.as_ref()) {
            match budget::validate(&plan, &path.value).map_err(|error| file.blame(path.line, error))
            {
                Err(error) if plan.late_schema.is_some() => doubtful.push((&path.value, error)),
                other => other?,
            }
        }
        let growth = file
            .budgets
            .iter()
            .flat_map(|budget| &budget.limits)
            .find(|it| it.value.needs_baseline());
        let mut console = Console::new(&args.run);
        match (growth, &args.baseline) {
            (Some(limit), None) => {
                return Err(file.blame(limit.line, Error::usage("max_growth needs --baseline OLD")));
            }
            (None, Some(_)) => console
                .warn(&format!("--baseline has no effect: {} sets no max_growth", file.name())),
            _ => {}
        }
        let unmatched = file.patterns().filter(|it| it.names_a_value()).collect();
        Ok(Self { file, profiler, console, status: Status::Done, doubtful, unmatched })
    }

    /// `baselines` are the files that `baseline` stands for.
    fn judge(
        &mut self,
        inputs: &[PathBuf],
        baseline: Option<&Path>,
        baselines: &[PathBuf],
    ) -> Result<Vec<Verdict>> {
        let folder = baseline.filter(|path| path.is_dir());
        let shared =
            baseline.filter(|_| folder.is_none()).map(|path| self.baseline(path)).transpose()?;
        let mut verdicts = Vec::new();
        for input in inputs {
            let now = self.measure(files::input(input), input)?;
            let own = folder.map(|folder| match counterpart(input, folder, baselines) {
                Some(path) => self.baseline(path),
                None => {
                    self.console.warn(&format!(
                        "{} has no baseline, so all of it is growth",
                        input.display()
                    ));
                    Ok(Snapshot::empty_like(&now))
                }
            });
            let own = own.transpose()?;
            let name = input.display().to_string();
            verdicts.extend(budget::judge(
                &self.file.budgets,
                &name,
                &now,
                own.as_ref().or(shared.as_ref()),
            ));
        }
        for pattern in &self.unmatched {
            self.console.warn(&format!("the budget for {pattern} matches nothing in any input; check how its value is spelled"));
        }
        self.doubtful.first().map_or(Ok(verdicts), |(_, error)| Err(error.clone()))
    }

    fn baseline(&mut self, path: &Path) -> Result<Snapshot> {
        match Side::open(path, &[path.to_owned()])? {
            Side::Inputs(mut inputs) => self.measure(inputs.remove(0), path),
            Side::Saved(saved) => {
                let plan = self.profiler.plan()?;
                let root_type = plan.root.map(|root| &*plan.definitions[root].full_name);
                saved
                    .require(root_type, &plan.options)
                    .map_err(|error| error.within(path.display()))?;
                let grows =
                    |it: &&Budget| it.limits.iter().any(|limit| limit.value.needs_baseline());
                let is_compared = self.file.budgets.iter().filter(grows).any(|it| it.is_compressed);
                if let Some(cost) = self.file.cost.filter(|_| is_compared) {
                    saved.require_cost(cost).map_err(|error| error.within(path.display()))?;
                }
                self.console.review_saved(&saved, path);
                Ok(saved)
            }
        }
    }

    fn measure(&mut self, input: Input, path: &Path) -> Result<Snapshot> {
        let profiler = &self.profiler;
        let profile = self
            .console
            .with_progress(&profiler.progress, &[path.to_owned()], || profiler.profile(input))?;
        self.status = self.status.max(self.console.review(&profile));
        if let Some(pattern) = self.file.patterns().find(|it| view::may_be_hidden(&profile, it)) {
            return Err(Error::usage(format!(
                "{}: {pattern} cannot be measured, since a split has too many values to show its \
                 fields; put the budgets that name a value in a budget file of their own",
                path.display(),
            )));
        }
        self.doubtful.retain(|(pattern, _)| !view::has_match(&profile, pattern));
        self.unmatched.retain(|pattern| !view::has_match(&profile, pattern));
        Ok(Snapshot::of(&profile))
    }
}

/// The file in `folder` whose path there is the longest ending of `input`, with or without `.json`.
fn counterpart<'a>(input: &Path, folder: &Path, baselines: &'a [PathBuf]) -> Option<&'a PathBuf> {
    let parts: Vec<_> = input.components().collect();
    (0..parts.len()).map(|skipped| folder.join(PathBuf::from_iter(&parts[skipped..]))).find_map(
        |path| {
            let names =
                [path.clone(), path.with_added_extension("json"), path.with_extension("json")];
            names.iter().find_map(|name| Some(&baselines[baselines.binary_search(name).ok()?]))
        },
    )
}
