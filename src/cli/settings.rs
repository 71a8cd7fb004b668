//! From flags to the library's settings, in one place.

use std::io::{self, Read};
use std::path::PathBuf;

use crate::cli::args::{FileChoiceArgs, OutputArgs, ReadingArgs, RunArgs, SchemaArgs, WrapperArgs};
use crate::cli::destination::OutputTarget;
use crate::cli::failure::{Failure, Result};
use crate::cli::guards::Guard;
use crate::cli::{files, guards};
use crate::{FileChoice, FileSet, Format, Options, Profiler, Rendering, Schema, named_keys};

impl SchemaArgs {
    /// Loads the schema. Standard input may be a descriptor set, unless it is one of the `inputs`.
    pub fn load(&self, inputs: &[PathBuf]) -> Result<Schema> {
        files::require_one_standard_input(inputs.iter().chain(&self.descriptor_sets))?;
        let mut schema = Schema::new();
        for path in &self.descriptor_sets {
            if files::is_standard_stream(path) {
                let added = add_standard_input(&mut schema);
                added.map_err(|failure| Failure::new(format!("-: {failure}")))?;
            } else {
                schema.add_descriptor_set_file(path)?;
            }
        }
        schema.add_proto_files(&self.protos, &self.includes)?;
        Ok(schema)
    }
}

fn add_standard_input(schema: &mut Schema) -> Result<()> {
    let mut encoded = Vec::new();
    io::stdin().read_to_end(&mut encoded).map_err(|cause| Failure::new(cause.to_string()))?;
    Ok(schema.add_descriptor_set(&encoded)?)
}

impl WrapperArgs {
    pub fn options(&self) -> Options {
        Options {
            framing: self.framing,
            encoding: self.encoding,
            compression: self.compression,
            ..Options::default()
        }
    }
}

/// How many threads fit under a limit on address space, as `ulimit -v` sets. A thread that runs out
/// of it while starting aborts the process, and that cannot be caught.
#[cfg(unix)]
fn threads_that_fit() -> Option<usize> {
    /// glibc sets 128 MiB aside for the heap of a new thread. The rest is for its stack and data.
    const BYTES_FOR_EACH: libc::rlim_t = 192 << 20;
    let mut limit = libc::rlimit { rlim_cur: libc::RLIM_INFINITY, rlim_max: libc::RLIM_INFINITY };
    // SAFETY: the standard library has no `getrlimit`. The call only writes to `limit`.
    unsafe { libc::getrlimit(libc::RLIMIT_AS, &mut limit) };
    if limit.rlim_cur == libc::RLIM_INFINITY {
        return None;
    }
    Some((limit.rlim_cur / BYTES_FOR_EACH).max(1) as usize)
}

#[cfg(not(unix))]
fn threads_that_fit() -> Option<usize> {
    None
}

impl RunArgs {
    pub fn profiler<'s>(&self, schema: &'s Schema, options: Options) -> Profiler<'s> {
        // 0 stands for one thread for each core.
        let mut threads = self.threads.unwrap_or(0);
        if let Some(most) = threads_that_fit() {
            let cores = std::thread::available_parallelism().map_or(1, usize::from);
            threads = most.min(if threads == 0 { cores } else { threads });
        }
        let profiler = Profiler::with_options(schema, options).threads(threads);
        #[cfg(feature = "test-hooks")]
        let profiler = with_test_hooks(profiler);
        profiler
    }
}

/// With these two environment variables, tests reach the code that large inputs and other
/// processors need.
#[cfg(feature = "test-hooks")]
fn with_test_hooks(mut profiler: Profiler) -> Profiler {
    use crate::test_hooks::TestHooks;

    if std::env::var_os("PROTOPROFILE_PORTABLE").is_some() {
        profiler = profiler.portable();
    }
    match std::env::var("PROTOPROFILE_BATCH_BYTES").ok().and_then(|bytes| bytes.parse().ok()) {
        Some(bytes) => profiler.small_batches(bytes),
        None => profiler,
    }
}

impl FileChoiceArgs {
    /// The files that `--include` and `--exclude` choose, less any earlier results at these
    /// `targets`.
    pub fn without_results_at(&self, targets: &[OutputTarget]) -> FileChoice {
        let mut choice = FileChoice::default();
        for glob in &self.include {
            choice = choice.include(glob.clone());
        }
        for glob in &self.exclude {
            choice = choice.exclude(glob.clone());
        }
        for path in targets.iter().filter_map(guards::own_output_at) {
            choice = choice.own_output(path);
        }
        choice
    }
}

/// What a command reads, and the guard that keeps it from being overwritten.
pub struct OpenedInputs {
    pub files: FileSet,
    pub schema: Schema,
    pub guard: Guard,
}

impl ReadingArgs {
    /// The files at `paths`. A search of a folder passes over any earlier result at these
    /// `targets`.
    pub fn find(&self, paths: &[PathBuf], targets: &[OutputTarget]) -> Result<FileSet> {
        // Telling whether a file is an earlier result means reading it, which only a folder needs.
        let has_folder = paths.iter().any(|path| path.is_dir());
        let choice = self.file_choice.without_results_at(if has_folder { targets } else { &[] });
        files::find(paths, &choice.framing(self.wrappers.framing))
    }

    /// Finds the `inputs` and loads the schema. It fails if a result at `target` would replace a
    /// file that it must not.
    pub fn open(
        &self,
        inputs: &[PathBuf],
        target: &OutputTarget,
        output: &OutputArgs,
    ) -> Result<OpenedInputs> {
        let files = self.find(inputs, std::slice::from_ref(target))?;
        let schema = self.schema.load(inputs)?;
        let guard = Guard::new(inputs, &[&files], &schema, &self.schema.descriptor_sets, output);
        guard.allow(target)?;
        Ok(OpenedInputs { files, schema, guard })
    }

    /// Switches from the tree to the table of values if the user has split by a named key, such as
    /// `--by category`. The tree stays with `--format`, `--depth` or `--focus`, and with a split by
    /// time, which has its timeline.
    pub fn show_values_of_named_key(&self, rendering: &mut Rendering, output: &OutputArgs) {
        // A key's name ends at any `:` or `~`, as in `time:100ms`.
        let key_names =
            Vec::from_iter(self.by.iter().filter_map(|key| key.split([':', '~']).next()));
        // `file` is the one named key that belongs to no format of input, and it keeps the tree.
        let has_named_key =
            named_keys().any(|key| key.format.is_some() && key_names.contains(&key.name));
        let is_tree_by_default = rendering.format == Format::Tree && output.format.is_none();
        let asks_for_tree = self.depth.is_some() || rendering.focus.is_some();
        if has_named_key && is_tree_by_default && !asks_for_tree && !key_names.contains(&"time") {
            rendering.format = Format::Top;
        }
    }

    pub fn options(&self) -> Result<Options> {
        let mut options = self.wrappers.options();
        for given in &self.root_types {
            if let Some((glob, name)) = given.rsplit_once('=') {
                options.file_types.push((glob.parse()?, name.into()));
            } else if options.root_type.replace(given.clone()).is_some() {
                let message =
                    "--type gives one type for all files; pin others with --type GLOB=NAME";
                return Err(Failure::new(message));
            }
        }
        options.raw = self.raw;
        options.bytes_as = self.bytes_as.clone();
        options.expand = !self.no_expand;
        options.external = self.external;
        options.by = self.by.clone();
        options.depth = self.depth;
        options.cost = self.cost;
        options.cost_unit = self.cost_unit;
        Ok(options)
    }
}

/// The time to put in a pprof. It has none unless `SOURCE_DATE_EPOCH` gives one.
pub fn pprof_time_nanos() -> Result<Option<i64>> {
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
