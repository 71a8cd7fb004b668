//! One function for each question. Each turns its arguments into a request, and runs it as a job.

use std::path::PathBuf;

use protoprofile::{
    BudgetFile, Compression, FileSet, Location, Pattern, Profile, Profiler, ReportRequest, Schema,
    TrimRequest,
};
use pyo3::prelude::*;

use crate::job::Job;
use crate::keywords::Result;
use crate::options::{Reading, Running};
use crate::outcome::{FilesRead, Outcome};
use crate::source::{Source, locations};

/// Runs a `question` about the files that `sources` stand for.
fn ask<'py>(
    py: Python<'py>,
    sources: Vec<Source<'py>>,
    reading: Reading,
    question: impl FnOnce(&Profiler, &FileSet, FilesRead) -> Result<Outcome> + Send + 'static,
) -> PyResult<Outcome> {
    let mut job = Job::new(py);
    let inputs = locations(&mut job, sources);
    job.run(move |caller| {
        let profiler = caller.watching(reading.profiler()?);
        let files = reading.find(inputs)?;
        question(&profiler, &files, FilesRead::of(&reading.schema.0, [&files]))
    })
}

#[pyfunction]
pub fn profile<'py>(
    py: Python<'py>,
    sources: Vec<Source<'py>>,
    reading: Reading,
    largest: Option<String>,
    listed: usize,
) -> PyResult<Outcome> {
    ask(py, sources, reading, move |profiler, files, files_read| {
        let mut request = ReportRequest::default();
        request.keeps_counts = true;
        if let Some(pattern) = &largest {
            request.largest = Some((Pattern::or_root(pattern)?, listed));
        }
        Ok(Outcome::new(profiler.report(files, &request)?, files_read))
    })
}

#[pyfunction]
pub fn advise<'py>(
    py: Python<'py>,
    sources: Vec<Source<'py>>,
    reading: Reading,
) -> PyResult<Outcome> {
    ask(py, sources, reading, |profiler, files, files_read| {
        Ok(Outcome::new(profiler.advise(files)?, files_read))
    })
}

#[pyfunction]
pub fn trim<'py>(
    py: Python<'py>,
    sources: Vec<Source<'py>>,
    reading: Reading,
    drop: Vec<String>,
    write: Option<PathBuf>,
    is_lenient: bool,
) -> PyResult<Outcome> {
    ask(py, sources, reading, move |profiler, files, files_read| {
        let mut request = TrimRequest::default();
        request.is_lenient = is_lenient;
        for pattern in &drop {
            request.drop.push(pattern.parse()?);
        }
        let Some(path) = &write else {
            return Ok(Outcome::new(profiler.trim(files, request)?, files_read));
        };
        let mut data = files_read.open_output(path, &Vec::from_iter(files.paths().cloned()))?;
        request.output = Some(data.writer());
        request.compression = Compression::of_path(path);
        let report = profiler.trim(files, request)?;
        if report.written_bytes().is_some() {
            data.commit()?;
        }
        Ok(Outcome::new(report, files_read.and(&write)))
    })
}

#[pyfunction]
pub fn diff<'py>(
    py: Python<'py>,
    old: Vec<Source<'py>>,
    new: Vec<Source<'py>>,
    reading: Reading,
    per: Option<String>,
) -> PyResult<Outcome> {
    let mut job = Job::new(py);
    let old = locations(&mut job, old);
    let new = locations(&mut job, new);
    job.run(move |caller| {
        let profiler = caller.watching(reading.profiler()?);
        let per = per.as_deref().map(Pattern::or_root).transpose()?;
        let old = reading.find(old)?;
        let new = reading.find(new)?;
        let comparison = profiler.diff(&old, &new, per.as_ref())?;
        Ok(Outcome::new(comparison, FilesRead::of(&reading.schema.0, [&old, &new])))
    })
}

/// A budget file, with what it reads.
struct Gate {
    budgets: BudgetFile,
    schema: Schema,
    inputs: FileSet,
    files_read: FilesRead,
}

impl Gate {
    /// Without `inputs`, those that the budget file names are read.
    fn open(path: &PathBuf, inputs: Vec<Location>, running: &Running) -> Result<Self> {
        let budgets = BudgetFile::read(path)?;
        let schema = budgets.schema()?;
        let inputs = if inputs.is_empty() { budgets.inputs()? } else { inputs };
        let inputs = running.find(inputs, budgets.framing())?;
        let files_read = FilesRead::of(&schema, [&inputs]).and([path]);
        Ok(Self { budgets, schema, inputs, files_read })
    }
}

#[pyfunction]
pub fn check<'py>(
    py: Python<'py>,
    sources: Vec<Source<'py>>,
    budget: PathBuf,
    baseline: Option<Vec<Source<'py>>>,
    running: Running,
) -> PyResult<Outcome> {
    let mut job = Job::new(py);
    let inputs = locations(&mut job, sources);
    let baseline = baseline.map(|sources| locations(&mut job, sources));
    job.run(move |caller| {
        let gate = Gate::open(&budget, inputs, &running)?;
        let baseline = baseline.map(|old| running.find(old, gate.budgets.framing())).transpose()?;
        let profiler = caller.watching(Profiler::new(&gate.schema).threads(running.threads));
        let report = profiler.check(&gate.budgets, &gate.inputs, baseline.as_ref())?;
        Ok(Outcome::new(report, gate.files_read.and(baseline.iter().flat_map(FileSet::paths))))
    })
}

#[pyfunction]
pub fn baseline<'py>(
    py: Python<'py>,
    sources: Vec<Source<'py>>,
    budget: PathBuf,
    running: Running,
) -> PyResult<Outcome> {
    let mut job = Job::new(py);
    let inputs = locations(&mut job, sources);
    job.run(move |caller| {
        let gate = Gate::open(&budget, inputs, &running)?;
        let profiler = caller.watching(Profiler::new(&gate.schema).threads(running.threads));
        Ok(Outcome::new(profiler.baseline_for(&gate.budgets, &gate.inputs)?, gate.files_read))
    })
}

#[pyfunction]
pub fn merge(py: Python, outcomes: Vec<Py<Outcome>>) -> Result<Outcome> {
    py.detach(|| {
        let outcomes = outcomes.iter().map(Py::get);
        let profiles: Result<Vec<&Profile>> = outcomes.clone().map(Outcome::downcast).collect();
        let files_read = outcomes.fold(FilesRead::default(), FilesRead::and_those_of);
        Ok(Outcome::new(Profile::merge(profiles?)?, files_read))
    })
}
