//! From keyword arguments to the library's settings.

use std::path::PathBuf;
use std::sync::Arc;

use protoprofile::cli::pprof_time_nanos;
use protoprofile::{
    FileChoice, FileSet, Flags, Format, Frames, Framing, Location, Options, Profiler, Rendering,
    Schema, require_memory,
};
use pyo3::prelude::*;
use pyo3::pybacked::PyBackedBytes;

use crate::keywords::{Keywords, value_named};
use crate::refusal::{Refusal, Result};

/// A schema, which links its tables on first use and keeps them for later calls.
#[pyclass(frozen, from_py_object, module = "protoprofile._native")]
#[derive(Clone)]
pub struct LoadedSchema(pub Arc<Schema>);

#[pymethods]
impl LoadedSchema {
    #[new]
    fn new(
        sets: Vec<PyBackedBytes>,
        set_files: Vec<PathBuf>,
        protos: Vec<PathBuf>,
        proto_path: Vec<PathBuf>,
    ) -> Result<Self> {
        // Asking for 0 bytes still tests a safety margin. Failing here beats an abort while parsing.
        require_memory(0)?;
        let mut schema = Schema::new();
        for set in &sets {
            schema.add_descriptor_set(set)?;
        }
        for path in &set_files {
            schema.add_descriptor_set_file(path)?;
        }
        schema.add_proto_files(protos, proto_path)?;
        Ok(Self(Arc::new(schema)))
    }
}

/// Which files are read, and on how many threads.
#[derive(FromPyObject)]
#[pyo3(from_item_all)]
pub struct RunSettings {
    include: Vec<String>,
    exclude: Vec<String>,
    threads: usize,
}

impl RunSettings {
    /// The threads that were asked for, or fewer if the address space would not hold them.
    pub fn threads(&self) -> usize {
        /// glibc sets 128 MiB aside for the heap of a new thread. The rest is for its stack and data.
        const BYTES_PER_THREAD: usize = 192 << 20;
        let mut threads = self.threads;
        if threads == 0 {
            threads = std::thread::available_parallelism().map_or(1, usize::from);
        }
        while threads > 1 && require_memory(threads.saturating_mul(BYTES_PER_THREAD)).is_err() {
            threads /= 2;
        }
        threads
    }

    pub fn find(&self, locations: Vec<Location>, framing: Framing) -> Result<FileSet> {
        let mut choice = FileChoice::default().framing(framing);
        for glob in &self.include {
            choice = choice.include(glob.parse()?);
        }
        for glob in &self.exclude {
            choice = choice.exclude(glob.parse()?);
        }
        Ok(FileSet::find(locations, choice)?)
    }
}

/// How the files are read.
#[derive(FromPyObject)]
#[pyo3(from_item_all)]
pub struct ReadSettings {
    pub schema: LoadedSchema,
    run: RunSettings,
    /// The library's [`Options`], in JSON.
    options: String,
}

impl ReadSettings {
    fn options(&self) -> Result<Options> {
        // The text is parsed in two steps, so that an error in a value names its keyword, and not a
        // line and a column of JSON that the user never saw.
        let value: serde_json::Value =
            serde_json::from_str(&self.options).map_err(|error| Refusal(error.to_string()))?;
        serde_path_to_error::deserialize(value).map_err(|error| Refusal(error.to_string()))
    }

    pub fn find(&self, locations: Vec<Location>) -> Result<FileSet> {
        self.run.find(locations, self.options()?.framing)
    }

    pub fn profiler(&self) -> Result<Profiler<'_>> {
        Ok(Profiler::with_options(&self.schema.0, self.options()?).threads(self.run.threads()))
    }
}

/// How a result is shown.
#[derive(FromPyObject)]
pub struct View {
    format: Option<String>,
    n: Option<usize>,
    focus: Option<String>,
    frames: String,
    uncompressed: bool,
}

impl View {
    /// `default_format` is used unless the view names a format.
    pub fn rendering(&self, default_format: Format) -> Result<Rendering<'static>> {
        let mut rendering = Rendering::new(default_format);
        if let Some(name) = &self.format {
            rendering.format = value_named("format", &Format::NAMES, name)?;
        }
        rendering.rows = self.n;
        if let Some(focus) = &self.focus {
            rendering.focus = Some(focus.parse()?);
        }
        rendering.frames = value_named("frames", &Frames::NAMES, &self.frames)?;
        rendering.is_uncompressed = self.uncompressed;
        // JSON and pprof spell settings as flags, so that they match the command's output exactly.
        rendering.wording = match rendering.format {
            Format::Json | Format::Pprof => &Flags,
            _ => &Keywords,
        };
        if rendering.format == Format::Pprof {
            rendering.time_nanos = pprof_time_nanos()?;
        }
        Ok(rendering)
    }
}
