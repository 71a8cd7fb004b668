//! From flags to the library's settings, in one place.

use std::io::{self, Read};
use std::path::PathBuf;

use protoprofile::{FileChoice, FileSet, Profiler, Rendering, Schema};

use crate::args::{MemberArgs, ReadingArgs, RunArgs, SchemaArgs, ViewArgs, WrapperArgs};
use crate::destination::OutputPlace;
use crate::failure::{Failure, Result};
use crate::{files, guards, memory};

impl SchemaArgs {
    /// Loads the schema. Standard input may be a descriptor set, unless it is one of the `inputs`.
    pub fn load(&self, inputs: &[PathBuf]) -> Result<Schema> {
        files::require_one_standard_input(inputs.iter().chain(&self.descriptor_sets))?;
        let mut schema = Schema::new();
        for path in &self.descriptor_sets {
            match files::is_standard_stream(path) {
                true => add_standard_input(&mut schema)
                    .map_err(|failure| Failure::new(format!("-: {}", failure.message)))?,
                false => schema.add_descriptor_set_file(path)?,
            }
        }
        schema.add_proto_files(&self.protos, &self.includes)?;
        Ok(schema)
    }

    /// Every file that a run over `inputs` reads with the loaded `schema`.
    pub fn files_read<'a>(
        &'a self,
        schema: &'a Schema,
        inputs: impl IntoIterator<Item = &'a FileSet>,
    ) -> Vec<&'a PathBuf> {
        let inputs = inputs.into_iter().flat_map(FileSet::paths);
        inputs.chain(&self.descriptor_sets).chain(schema.files_read()).collect()
    }
}

fn add_standard_input(schema: &mut Schema) -> Result<()> {
    let mut encoded = Vec::new();
    io::stdin().read_to_end(&mut encoded).map_err(|cause| Failure::new(cause.to_string()))?;
    Ok(schema.add_descriptor_set(&encoded)?)
}

impl WrapperArgs {
    pub fn apply<'s>(&self, profiler: Profiler<'s>) -> Profiler<'s> {
        profiler.compression(self.compression).encoding(self.encoding).framing(self.framing)
    }
}

impl RunArgs {
    pub fn profiler<'s>(&self, schema: &'s Schema) -> Profiler<'s> {
        let mut threads = self.threads.unwrap_or(0);
        if let Some(most) = memory::threads_that_fit() {
            let cores = std::thread::available_parallelism().map_or(1, usize::from);
            threads = most.min(if threads == 0 { cores } else { threads });
        }
        let profiler = Profiler::new(schema).threads(threads);
        #[cfg(feature = "test-hooks")]
        let profiler = with_test_hooks(profiler);
        profiler
    }
}

/// With these two variables, tests reach the code that large inputs and other processors need.
#[cfg(feature = "test-hooks")]
fn with_test_hooks(mut profiler: Profiler) -> Profiler {
    use protoprofile::test_hooks::TestHooks;

    if std::env::var_os("PROTOPROFILE_PORTABLE").is_some() {
        profiler = profiler.portable();
    }
    match std::env::var("PROTOPROFILE_BATCH_BYTES").ok().and_then(|bytes| bytes.parse().ok()) {
        Some(bytes) => profiler.small_batches(bytes),
        None => profiler,
    }
}

impl MemberArgs {
    fn choice(&self) -> FileChoice {
        let choice = self.include.iter().cloned().fold(FileChoice::default(), FileChoice::include);
        self.exclude.iter().cloned().fold(choice, FileChoice::exclude)
    }

    /// The choice of files for a run whose result goes to `output`.
    pub fn choice_without(&self, output: &OutputPlace) -> FileChoice {
        match guards::own_output_at(output) {
            Some(path) => self.choice().own_output(path),
            None => self.choice(),
        }
    }
}

impl ReadingArgs {
    /// The files at `paths`, for a run whose result goes to `output`.
    pub fn find(&self, paths: &[PathBuf], output: &OutputPlace) -> Result<FileSet> {
        // Telling whether the output is an earlier result means reading it, which only a folder needs.
        let choice = match paths.iter().any(|path| path.is_dir()) {
            true => self.members.choice_without(output),
            false => self.members.choice(),
        };
        files::find(paths, &choice.framing(self.wrappers.framing))
    }

    pub fn profiler<'s>(&self, schema: &'s Schema, run: &RunArgs) -> Result<Profiler<'s>> {
        let mut profiler = self.wrappers.apply(run.profiler(schema)).expand(!self.no_expand);
        profiler = self.by.iter().fold(profiler, Profiler::split_by);
        profiler = self.bytes_as.iter().fold(profiler, Profiler::bytes_as);
        if let Some(depth) = self.depth {
            profiler = profiler.depth(depth);
        }
        if let Some(external) = self.external {
            profiler = profiler.external(external);
        }
        if let Some(cost) = self.cost {
            profiler = profiler.cost(cost);
        }
        if let Some(unit) = self.cost_unit {
            profiler = profiler.cost_unit(unit);
        }
        self.with_root_types(profiler)
    }

    fn with_root_types<'s>(&self, mut profiler: Profiler<'s>) -> Result<Profiler<'s>> {
        let mut for_all_files = Vec::new();
        for given in &self.root_types {
            match given.rsplit_once('=') {
                Some((glob, name)) => profiler = profiler.root_type_of(glob.parse()?, name),
                None => for_all_files.push(given),
            }
        }
        match for_all_files[..] {
            [] if self.raw => Ok(profiler.raw()),
            [] => Ok(profiler),
            [name] => Ok(profiler.root_type(name)),
            _ => Err(Failure::new(
                "--type gives one type for all files; pin others with --type GLOB=NAME",
            )),
        }
    }
}

impl ViewArgs {
    pub fn apply(&self, rendering: &mut Rendering) {
        rendering.rows = self.rows;
        rendering.focus = self.focus.clone();
    }
}

/// The time to put in a pprof. It has none unless a reproducible build gives one.
pub fn time_nanos() -> Result<Option<i64>> {
    let Some(epoch) = std::env::var_os("SOURCE_DATE_EPOCH").filter(|epoch| !epoch.is_empty())
    else {
        return Ok(None);
    };
    let seconds = epoch.to_str().and_then(|text| text.trim().parse::<i64>().ok());
    match seconds.and_then(|seconds| seconds.checked_mul(1_000_000_000)) {
        Some(nanos) => Ok(Some(nanos)),
        None => Err(Failure::new(format!(
            "SOURCE_DATE_EPOCH is {}, not a time in seconds",
            epoch.display()
        ))),
    }
}
