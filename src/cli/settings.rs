//! From flags to the library's settings, in one place.

use std::path::{Path, PathBuf};

use super::args::{ReadingArgs, RunArgs, SchemaArgs, ViewArgs};
use super::memory;
use crate::analysis::view::Selection;
use crate::error::{Error, Result};
use crate::plan::PathOptions;
use crate::profiler::Profiler;
use crate::schema::Schema;
use crate::walk::Vectors;

pub fn add_descriptor_set(schema: &mut Schema, path: &Path) -> Result<()> {
    let encoded = std::fs::read(path).map_err(|cause| Error::unreadable(path.display(), cause))?;
    schema.add_descriptor_set(&encoded).map_err(|error| error.within(path.display()))
}

impl SchemaArgs {
    pub fn load(&self) -> Result<Schema> {
        let mut schema = Schema::new();
        self.descriptor_sets.iter().try_for_each(|path| add_descriptor_set(&mut schema, path))?;
        schema.add_proto_files(&self.protos, &self.includes)?;
        Ok(schema)
    }

    pub fn files(&self) -> impl Iterator<Item = &PathBuf> {
        self.descriptor_sets.iter().chain(&self.protos)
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
    pub fn profiler<'s>(&self, schema: &'s Schema, run: &RunArgs) -> Profiler<'s> {
        let mut profiler =
            run.profiler(schema).framing(self.wrappers.framing).encoding(self.wrappers.encoding);
        profiler.options = PathOptions {
            by: self.by.clone(),
            bytes_as: self.bytes_as.clone(),
            depth: self.depth,
            expand: !self.no_expand,
        };
        match &self.root_type {
            Some(name) => profiler.root_type(name),
            None if self.raw => profiler.raw(),
            None => profiler,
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
