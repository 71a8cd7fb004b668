//! The operations that Python calls. Each makes a request of its arguments, and runs it as a job.

use std::path::PathBuf;

use protoprofile::cli::OutputFile;
use protoprofile::{
    BudgetFile, Compression, FileSet, Location, Pattern, Profile, Profiler, Render, ReportRequest,
    Schema, TrimRequest,
};
use pyo3::prelude::*;

use crate::job::Job;
use crate::options::{ReadSettings, RunSettings};
use crate::outcome::{FilesRead, Outcome};
use crate::refusal::Result;
use crate::source::{Source, locations};

/// Finds the files of `sources`, and calls `question` with them on the job's worker thread.
fn ask<'py>(
    py: Python<'py>,
    sources: Vec<Source<'py>>,
    settings: ReadSettings,
    question: impl FnOnce(&Profiler, &FileSet, FilesRead) -> Result<Outcome> + Send + 'static,
) -> PyResult<Outcome> {
    let mut job = Job::new(py);
    let inputs = locations(&mut job, sources);
    job.run(move |caller| {
        let profiler = settings.profiler()?;
        caller.watch(&profiler);
        let files = settings.find(inputs)?;
        question(&profiler, &files, FilesRead::of(&settings.schema.0, &files))
    })
}

#[pyfunction]
pub fn profile<'py>(
    py: Python<'py>,
    sources: Vec<Source<'py>>,
    settings: ReadSettings,
    largest: Option<String>,
    largest_count: usize,
) -> PyResult<Outcome> {
    ask(py, sources, settings, move |profiler, files, files_read| {
        let mut request = ReportRequest::default();
        request.keeps_counts = true;
        if let Some(pattern) = &largest {
            request.largest = Some((Pattern::or_root(pattern)?, largest_count));
        }
        Ok(Outcome::new(profiler.report(files, &request)?, files_read))
    })
}

#[pyfunction]
pub fn advise<'py>(
    py: Python<'py>,
    sources: Vec<Source<'py>>,
    settings: ReadSettings,
) -> PyResult<Outcome> {
    ask(py, sources, settings, |profiler, files, files_read| {
        Ok(Outcome::new(profiler.advise(files)?, files_read))
    })
}

#[pyfunction]
pub fn trim<'py>(
    py: Python<'py>,
    sources: Vec<Source<'py>>,
    settings: ReadSettings,
    drop: Vec<String>,
    write: Option<PathBuf>,
    is_lenient: bool,
) -> PyResult<Outcome> {
    ask(py, sources, settings, move |profiler, files, mut files_read| {
        let mut request = TrimRequest::default();
        request.is_lenient = is_lenient;
        for pattern in &drop {
            request.drop.push(pattern.parse()?);
        }
        let Some(path) = &write else {
            return Ok(Outcome::new(profiler.trim(files, request)?, files_read));
        };
        let mut data = OutputFile::for_trim(path, files_read.paths(), files)?;
        request.output = Some(data.writer());
        request.compression = Compression::of_path(path);
        let report = profiler.trim(files, request)?;
        // Nothing is written for damaged input, unless the trim is lenient.
        if report.written_bytes().is_some() {
            data.commit(report.remarks())?;
        }
        // This keeps a later `write` of the report from overwriting the trimmed data.
        files_read.add([path]);
        Ok(Outcome::new(report, files_read))
    })
}

#[pyfunction]
pub fn diff<'py>(
    py: Python<'py>,
    old: Vec<Source<'py>>,
    new: Vec<Source<'py>>,
    settings: ReadSettings,
    per: Option<String>,
) -> PyResult<Outcome> {
    let mut job = Job::new(py);
    let old = locations(&mut job, old);
    let new = locations(&mut job, new);
    job.run(move |caller| {
        let profiler = settings.profiler()?;
        caller.watch(&profiler);
        let per = per.as_deref().map(Pattern::or_root).transpose()?;
        let old = settings.find(old)?;
        let new = settings.find(new)?;
        let comparison = profiler.diff(&old, &new, per.as_ref())?;
        let mut files_read = FilesRead::of(&settings.schema.0, &old);
        files_read.add(new.paths());
        Ok(Outcome::new(comparison, files_read))
    })
}

/// A budget file, with what it reads.
struct OpenedBudgets {
    budgets: BudgetFile,
    schema: Schema,
    inputs: FileSet,
    files_read: FilesRead,
}

impl OpenedBudgets {
    /// Without `inputs`, those that the budget file names are read.
    fn open(path: &PathBuf, inputs: Vec<Location>, settings: &RunSettings) -> Result<Self> {
        let budgets = BudgetFile::read(path)?;
        let schema = budgets.schema()?;
        let inputs = if inputs.is_empty() { budgets.inputs()? } else { inputs };
        let inputs = settings.find(inputs, budgets.framing())?;
        let mut files_read = FilesRead::of(&schema, &inputs);
        files_read.add([path]);
        Ok(Self { budgets, schema, inputs, files_read })
    }
}

#[pyfunction]
pub fn check<'py>(
    py: Python<'py>,
    sources: Vec<Source<'py>>,
    budget: PathBuf,
    baseline: Option<Vec<Source<'py>>>,
    settings: RunSettings,
) -> PyResult<Outcome> {
    let mut job = Job::new(py);
    let inputs = locations(&mut job, sources);
    let baseline = baseline.map(|sources| locations(&mut job, sources));
    job.run(move |caller| {
        let mut opened = OpenedBudgets::open(&budget, inputs, &settings)?;
        let mut old = None;
        if let Some(locations) = baseline {
            let files = settings.find(locations, opened.budgets.framing())?;
            opened.files_read.add(files.paths());
            old = Some(files);
        }
        let profiler = Profiler::new(&opened.schema).threads(settings.threads());
        caller.watch(&profiler);
        let report = profiler.check(&opened.budgets, &opened.inputs, old.as_ref())?;
        Ok(Outcome::new(report, opened.files_read))
    })
}

#[pyfunction]
pub fn baseline<'py>(
    py: Python<'py>,
    sources: Vec<Source<'py>>,
    budget: PathBuf,
    settings: RunSettings,
) -> PyResult<Outcome> {
    let mut job = Job::new(py);
    let inputs = locations(&mut job, sources);
    job.run(move |caller| {
        let opened = OpenedBudgets::open(&budget, inputs, &settings)?;
        let profiler = Profiler::new(&opened.schema).threads(settings.threads());
        caller.watch(&profiler);
        Ok(Outcome::new(profiler.baseline_for(&opened.budgets, &opened.inputs)?, opened.files_read))
    })
}

#[pyfunction]
pub fn merge(py: Python, outcomes: Vec<Py<Outcome>>) -> Result<Outcome> {
    py.detach(|| {
        let mut profiles = Vec::new();
        let mut files_read = FilesRead::default();
        for outcome in &outcomes {
            profiles.push(outcome.get().downcast::<Profile>()?);
            files_read.add_those_of(outcome.get());
        }
        Ok(Outcome::new(Profile::merge(profiles)?, files_read))
    })
}
