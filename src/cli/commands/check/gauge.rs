//! Measuring files as a budget file asks.

use ahash::AHashSet;

use crate::base::error::{Error, Result};
use crate::base::pattern::Pattern;
use crate::cli::Status;
use crate::cli::args::CheckArgs;
use crate::cli::console::Console;
use crate::cli::members::Members;
use crate::count::plan::{FILE_KEY, PathOptions};
use crate::input::{Input, Inputs};
use crate::ops::budget::{self, BudgetFile, Measured};
use crate::ops::snapshot::Snapshot;
use crate::ops::view;
use crate::profile::Profile;
use crate::run::Profiler;
use crate::schema::Schema;

/// The paths of this many files are kept. Those of later ones are found again if they breach.
const KEPT_SNAPSHOTS: usize = 100;

pub struct Gauge<'a> {
    pub file: &'a BudgetFile,
    profiler: Profiler<'a>,
    /// The options of the budget file, with every name in full.
    pub options: PathOptions,
    pub console: Console,
    pub status: Status,
    /// Paths that the schema lacks. A trace's own descriptors may still bring them.
    doubtful: Vec<(&'a Pattern, Error)>,
    /// Paths that name a split's value, and that no input has matched yet.
    unmatched: Vec<&'a Pattern>,
}

impl<'a> Gauge<'a> {
    /// Fails, with the line, on whatever would keep a budget from ever failing.
    pub fn new(file: &'a BudgetFile, args: &CheckArgs, schema: &'a Schema) -> Result<Self> {
        let mut profiler =
            args.run.profiler(schema).raw().framing(file.framing).external(file.external);
        (profiler.cost, profiler.cost_unit) = (file.cost, file.cost_unit);
        let planned =
            |profiler: &Profiler, line| profiler.plan().map_err(|error| file.blame(line, error));
        let mut plan = planned(&profiler, 1)?;
        if let Some(name) = &file.root_type {
            profiler = profiler.root_type(&name.value);
            plan = planned(&profiler, name.line)?;
        }
        for name in file.budgets.iter().filter_map(|budget| budget.root_type.as_ref()) {
            profiler.pinned_types.push(name.value.clone());
            plan = planned(&profiler, name.line)?;
        }
        for spec in &file.bytes_as {
            profiler = profiler.bytes_as(&spec.value);
            plan = planned(&profiler, spec.line)?;
        }
        // Each file is measured on its own anyway.
        for spec in file.by.iter().filter(|spec| spec.value != FILE_KEY) {
            profiler = profiler.split_by(&spec.value);
            plan = planned(&profiler, spec.line)?;
        }
        // A row for a late value costs the fields of `(other)`, which other budgets add up.
        profiler.shows_overflow_values = file.patterns().any(Pattern::names_a_value);
        let mut doubtful = Vec::new();
        for budget in &file.budgets {
            let Some((path, name)) =
                budget.path.as_ref().zip(budget.root_type.as_ref().or(file.root_type.as_ref()))
            else {
                continue;
            };
            let root = plan.definitions.message_named(schema.root(&name.value)?.name());
            let is_valid = root.map_or(Ok(()), |root| budget::validate(&plan, root, &path.value));
            match is_valid.map_err(|error| file.blame(path.line, error)) {
                Err(error)
                    if plan.dialect_of(root).is_some_and(|it| it.embedded_schema.is_some()) =>
                {
                    doubtful.push((&path.value, error))
                }
                other => other?,
            }
        }
        let mut console = Console::new(&args.run);
        match (file.budgets.iter().find_map(|budget| budget.growth()), &args.baseline) {
            (Some(limit), None) => {
                return Err(file.blame(limit.line, Error::usage("max_growth needs --baseline OLD")));
            }
            (None, Some(_)) => console
                .warn(&format!("--baseline has no effect: {} sets no max_growth", file.name())),
            _ => {}
        }
        let unmatched = file.patterns().filter(|it| it.names_a_value()).collect();
        Ok(Self {
            file,
            profiler,
            options: plan.options,
            console,
            status: Status::Done,
            doubtful,
            unmatched,
        })
    }

    /// Each of the `members` whose name `is_wanted`.
    pub fn measure(
        &mut self,
        members: &Members,
        is_wanted: &(dyn Fn(&str) -> bool + Sync),
    ) -> Result<Vec<Measured>> {
        let may_screen = !members.is_one_file() && !members.has_pipe() && self.doubtful.is_empty();
        let (file, profiler) = (self.file, &self.profiler);
        let screen = || budget::screen(file, profiler, chosen(members, is_wanted));
        // What fails the screen, such as a saved profile, may still pass on its own.
        let screened = may_screen
            .then(|| self.console.with_progress(&profiler.progress, &members.files, screen).ok());
        if let Some((profile, measured)) = screened.flatten().flatten() {
            self.status = self.status.max(self.console.review(&profile));
            return Ok(measured);
        }
        let mut measured = Vec::new();
        for input in chosen(members, is_wanted) {
            for mut one in self.measure_one(input, true)? {
                one.snapshot.take_if(|_| measured.len() >= KEPT_SNAPSHOTS && !members.has_pipe());
                measured.push(one);
            }
        }
        Ok(measured)
    }

    /// Gives their paths to those of the `measured` members that have one of these `names`.
    pub fn add_paths(
        &mut self,
        members: &Members,
        measured: &mut [Measured],
        names: &AHashSet<String>,
    ) -> Result<()> {
        let lacking = measured
            .iter_mut()
            .filter(|it| it.snapshot.is_none() && names.contains(&it.facts.name));
        let mut lacking: ahash::AHashMap<_, _> =
            lacking.map(|it| (it.facts.name.clone(), it)).collect();
        let mut inputs = (!lacking.is_empty()).then(|| members.inputs()).into_iter().flatten();
        while let Some(input) = (!lacking.is_empty()).then(|| inputs.next()).flatten() {
            if let Some(own) = lacking.remove(&input.short_name()) {
                own.snapshot = self.measure_one(input, false)?.pop().and_then(|it| it.snapshot);
            }
        }
        Ok(())
    }

    /// A saved profile gives each of its files, and a fault of an archive gives none.
    fn measure_one(&mut self, input: Input, is_first_time: bool) -> Result<Vec<Measured>> {
        let (profiler, path) = (&self.profiler, input.name().to_owned());
        let profile =
            self.console.with_progress(&profiler.progress, &[path.clone().into()], || {
                profiler.profile_of(Box::new([input].into_iter()))
            })?;
        if is_first_time {
            self.status = self.status.max(self.console.review(&profile));
        }
        self.note_matches(&profile).map_err(|error| error.within(&path))?;
        let snapshot = Snapshot::of(&profile);
        self.require_options(&snapshot).map_err(|error| error.within(&path))?;
        match &profile.files[..] {
            _ if snapshot.options.is_by_file() => Ok(self.each_file(&snapshot)),
            [] => Ok(Vec::new()),
            [only] => Ok(vec![Measured::new(&self.file.budgets, only.clone(), snapshot)]),
            _ => Err(sums_several(&path)),
        }
    }

    pub fn each_file(&self, by_file: &Snapshot) -> Vec<Measured> {
        by_file
            .files
            .iter()
            .map(|it| Measured::new(&self.file.budgets, it.clone(), by_file.of_file(it)))
            .collect()
    }

    /// A saved profile, read without the budget file's options, since it has its own.
    pub fn load(&mut self, input: Input) -> Result<Snapshot> {
        let profile =
            Profiler::new(self.profiler.schema).profile_of(Box::new([input].into_iter()))?;
        self.console.review_report(
            profile.damage_count > 0,
            profile.files.first().map_or("", |it| &it.path),
        );
        self.note_matches(&profile)?;
        Ok(Snapshot::of(&profile))
    }

    pub fn require_options(&self, snapshot: &Snapshot) -> Result<()> {
        let mut options = snapshot.options.clone();
        options.by.retain(|key| key != FILE_KEY);
        options.require(&self.options)
    }

    fn note_matches(&mut self, profile: &Profile) -> Result<()> {
        if let Some(pattern) = self.file.patterns().find(|it| view::may_be_hidden(profile, it)) {
            return Err(Error::usage(format!(
                "{pattern} cannot be measured, since a split has too many values to show its \
                 fields; put the budgets that name a value in a budget file of their own",
            )));
        }
        self.doubtful.retain(|(pattern, _)| !view::has_match(profile, pattern));
        self.unmatched.retain(|pattern| !view::has_match(profile, pattern));
        Ok(())
    }

    /// An error if a budget expects another type of a file than an earlier one has given it.
    pub fn require_one_type_each(&self, measured: &[Measured]) -> Result<()> {
        for budget in &self.file.budgets {
            let Some(name) = &budget.root_type else { continue };
            let root = self.profiler.schema.root(&name.value)?;
            let mut files =
                measured.iter().map(|it| &it.facts).filter(|it| budget.covers(&it.name));
            if let Some((file, other)) = files
                .find_map(|it| Some((it, it.root.as_deref().filter(|&it| it != &**root.name())?)))
            {
                let message = format!(
                    "{} is read as {other} for another budget, and a file has one type",
                    file.path
                );
                return Err(self.file.blame(name.line, Error::usage(message)));
            }
        }
        Ok(())
    }

    /// Tells of the budgets that have matched nothing.
    pub fn finish(&mut self) -> Result<()> {
        for pattern in &self.unmatched {
            self.console.warn(&format!("the budget for {pattern} matches nothing in any input; check how its value is spelled"));
        }
        self.doubtful.first().map_or(Ok(()), |(_, error)| Err(error.clone()))
    }
}

pub fn sums_several(name: &str) -> Error {
    Error::usage(format!(
        "{name} sums several files, so it cannot stand for any one of them; save it with --by file, \
         or give the budget `sum = true`"
    ))
}

/// An input without a name tells of a fault, and is always taken.
fn chosen<'w>(members: &Members, is_wanted: &'w (dyn Fn(&str) -> bool + Sync)) -> Inputs<'w> {
    let shortened = |input: Input<'static>| -> Input<'w> { input };
    Box::new(
        members
            .inputs()
            .filter(move |it| it.origin.short_name.as_deref().is_none_or(is_wanted))
            .map(shortened),
    )
}
