//! From flags to the library's settings, in one place.

use std::fs::File;
use std::io::{self, Read};
use std::path::{Path, PathBuf};

use super::args::{ReadingArgs, RunArgs, SchemaArgs, ViewArgs, WrapperArgs};
use super::destination::Destination;
use super::members::{Choice, Members};
use super::{files, memory};
use crate::base::error::{Error, Result};
use crate::count::plan::PathOptions;
use crate::count::walk::Vectors;
use crate::ops::view::Selection;
use crate::run::Profiler;
use crate::schema::Schema;

pub fn add_descriptor_set(schema: &mut Schema, path: &Path) -> Result<()> {
    let mut encoded = Vec::new();
    let read = match files::is_standard_stream(path) {
        true => io::stdin().read_to_end(&mut encoded),
        false => File::open(path).and_then(|mut file| file.read_to_end(&mut encoded)),
    };
    read.map_err(|cause| Error::unreadable(path.display(), cause))?;
    schema.add_descriptor_set(&encoded).map_err(|error| error.within(path.display()))
}

impl SchemaArgs {
    /// Loads the schema, and makes sure that the result will replace neither it nor the `inputs`.
    pub fn load(&self, inputs: &[PathBuf], destination: &Destination) -> Result<Schema> {
        let read = inputs.iter().chain(&self.descriptor_sets);
        files::require_one_standard_input(read.clone())?;
        let mut schema = Schema::new();
        self.descriptor_sets.iter().try_for_each(|path| add_descriptor_set(&mut schema, path))?;
        schema.add_proto_files(&self.protos, &self.includes)?;
        destination.guard(read, &schema)?;
        Ok(schema)
    }
}

impl WrapperArgs {
    pub fn apply<'s>(&self, profiler: Profiler<'s>) -> Profiler<'s> {
        profiler.compression(self.compression).encoding(self.encoding).framing(self.framing)
    }
}

impl RunArgs {
    pub fn profiler<'s>(&self, schema: &'s Schema) -> Profiler<'s> {
        let mut profiler = Profiler::new(schema).threads(self.threads.unwrap_or(0));
        if let Some(most) = memory::threads_that_fit() {
            profiler = profiler.clone().threads(profiler.thread_count().min(most));
        }
        // With these two, tests reach the code that large inputs and other processors need.
        if std::env::var_os("PROTOPROFILE_PORTABLE").is_some() {
            profiler.vectors = Vectors::PORTABLE;
        }
        match std::env::var("PROTOPROFILE_BATCH_BYTES").ok().and_then(|it| it.parse().ok()) {
            Some(bytes) => profiler.batch_bytes(bytes),
            None => profiler,
        }
    }
}

impl ReadingArgs {
    pub fn members(&self, paths: &[PathBuf], destination: &Destination) -> Result<Members> {
        let pins = self.root_types.iter().filter_map(|spec| spec.rsplit_once('='));
        let pins = pins.map(|(glob, name)| Ok((glob.parse()?, name.to_owned())));
        let choice = Choice { globs: self.members.clone(), pins: pins.collect::<Result<_>>()? };
        Members::of(paths, choice, destination)
    }

    pub fn profiler<'s>(&self, schema: &'s Schema, run: &RunArgs) -> Result<Profiler<'s>> {
        let mut profiler = self.wrappers.apply(run.profiler(schema));
        profiler.options = PathOptions {
            by: self.by.clone(),
            bytes_as: self.bytes_as.clone(),
            depth: self.depth,
            expand: !self.no_expand,
            external: self.external,
        };
        (profiler.cost, profiler.cost_unit) = (self.cost, self.cost_unit);
        let pins = self.root_types.iter().filter_map(|spec| spec.rsplit_once('='));
        profiler.pinned_types = pins.map(|(_, name)| name.to_owned()).collect();
        match Vec::from_iter(self.root_types.iter().filter(|spec| !spec.contains('=')))[..] {
            [] if self.raw => Ok(profiler.raw()),
            [] => Ok(profiler),
            [name] => Ok(profiler.root_type(name)),
            _ => Err(Error::usage(
                "--type gives one type for all files; pin others with --type GLOB=NAME",
            )),
        }
    }

    /// Fails if `command`, which is about the bytes in the input, is asked to count others.
    pub fn refuse_external(&self, command: &str) -> Result<()> {
        match self.external {
            true => Err(Error::usage(format!(
                "{command} works on the bytes in the input, so it has no --external"
            ))),
            false => Ok(()),
        }
    }
}

impl ViewArgs {
    pub fn selection(&self) -> Selection {
        Selection { rows: self.rows, focus: self.focus.clone() }
    }
}

/// The time to put in a pprof. It has none unless a reproducible build gives one.
pub fn time_nanos() -> Result<Option<i64>> {
    let Some(epoch) = std::env::var_os("SOURCE_DATE_EPOCH").filter(|it| !it.is_empty()) else {
        return Ok(None);
    };
    let nanos =
        epoch.to_str().and_then(|it| it.trim().parse::<i64>().ok()?.checked_mul(1_000_000_000));
    nanos.map(Some).ok_or_else(|| {
        Error::usage(format!("SOURCE_DATE_EPOCH is {}, not a time in seconds", epoch.display()))
    })
}
