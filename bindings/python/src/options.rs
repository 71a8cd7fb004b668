//! From keyword arguments to the library's settings.

use std::path::PathBuf;
use std::sync::Arc;

use protoprofile::{
    Compression, CostUnit, Encoding, FileChoice, FileSet, Format, Frames, Framing, Location,
    Profiler, Rendering, Schema,
};
use pyo3::prelude::*;
use pyo3::pybacked::PyBackedBytes;

use crate::keywords::{Keywords, Result, named};
use crate::settings::time_nanos;
use crate::wording::Flags;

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
        let mut schema = Schema::new();
        sets.iter().try_for_each(|set| schema.add_descriptor_set(set))?;
        set_files.iter().try_for_each(|path| schema.add_descriptor_set_file(path))?;
        schema.add_proto_files(protos, proto_path)?;
        Ok(Self(Arc::new(schema)))
    }
}

/// Which files are read, and on how many threads.
#[derive(FromPyObject)]
#[pyo3(from_item_all)]
pub struct Running {
    include: Vec<String>,
    exclude: Vec<String>,
    pub threads: usize,
}

impl Running {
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
pub struct Reading {
    pub schema: LoadedSchema,
    running: Running,
    root_type: Option<String>,
    pinned_types: Vec<(String, String)>,
    raw: bool,
    framing: String,
    encoding: String,
    compression: String,
    bytes_as: Vec<String>,
    expand: bool,
    external: Option<bool>,
    by: Vec<String>,
    depth: Option<usize>,
    cost: Option<String>,
    cost_unit: Option<String>,
}

impl Reading {
    fn framing(&self) -> Result<Framing> {
        named("framing", &Framing::NAMES, &self.framing)
    }

    pub fn find(&self, locations: Vec<Location>) -> Result<FileSet> {
        self.running.find(locations, self.framing()?)
    }

    pub fn profiler(&self) -> Result<Profiler<'_>> {
        let mut profiler = Profiler::new(&self.schema.0)
            .threads(self.running.threads)
            .framing(self.framing()?)
            .encoding(named("encoding", &Encoding::NAMES, &self.encoding)?)
            .compression(named("compression", &Compression::NAMES, &self.compression)?)
            .expand(self.expand);
        profiler = self.by.iter().fold(profiler, Profiler::split_by);
        profiler = self.bytes_as.iter().fold(profiler, Profiler::bytes_as);
        profiler = self.root_type.iter().fold(profiler, Profiler::root_type);
        profiler = self.depth.into_iter().fold(profiler, Profiler::depth);
        profiler = self.external.into_iter().fold(profiler, Profiler::external);
        for (glob, name) in &self.pinned_types {
            profiler = profiler.root_type_of(glob.parse()?, name);
        }
        if let Some(cost) = &self.cost {
            profiler = profiler.cost(cost.parse()?);
        }
        if let Some(unit) = &self.cost_unit {
            profiler = profiler.cost_unit(named("cost_unit", &CostUnit::NAMES, unit)?);
        }
        Ok(if self.raw { profiler.raw() } else { profiler })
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
    /// `usual` is the format unless one has been named.
    pub fn rendering(&self, usual: Format) -> Result<Rendering<'static>> {
        let given = self.format.as_ref().map(|name| named("format", &Format::NAMES, name));
        let mut rendering = Rendering::new(given.transpose()?.unwrap_or(usual));
        rendering.rows = self.n;
        rendering.focus = self.focus.as_deref().map(str::parse).transpose()?;
        rendering.frames = named("frames", &Frames::NAMES, &self.frames)?;
        rendering.is_uncompressed = self.uncompressed;
        // What programs read is the same, byte for byte, as what the command writes.
        rendering.wording = match rendering.format {
            Format::Json | Format::Pprof => &Flags,
            _ => &Keywords,
        };
        if rendering.format == Format::Pprof {
            rendering.time_nanos = time_nanos()?;
        }
        Ok(rendering)
    }
}
