//! The public entry point: a schema and options. Each operation on it starts a `Run`.

use super::options::Options;
use super::state::Run;
use crate::base::compression::Compression;
use crate::base::error::Result;
use crate::base::name_glob::NameGlob;
use crate::count::cost::{Cost, CostUnit};
use crate::count::probe::{Visit, Visitor};
use crate::count::walk::{MAX_BATCH_BYTES, Vectors};
use crate::input::{Encoding, Framing, Input, Progress};
use crate::profile::Profile;
use crate::schema::Schema;

/// Makes profiles, and runs every other operation, with one schema and one set of [`Options`].
#[derive(Debug, Clone)]
pub struct Profiler<'s> {
    schema: &'s Schema,
    options: Options,
    progress: Progress,
    // Only tests change these two, and neither changes a result.
    pub(crate) batch_bytes: usize,
    pub(crate) vectors: Vectors,
}

impl<'s> Profiler<'s> {
    /// A profiler that finds the root type and the wrappers by itself, and uses every core.
    pub fn new(schema: &'s Schema) -> Self {
        Self::with_options(schema, Options::default())
    }

    /// A profiler with these `options`. The methods that follow each set one of them.
    pub fn with_options(schema: &'s Schema, mut options: Options) -> Self {
        if options.root_type.is_none() {
            options.root_type.clone_from(&schema.root_type);
        }
        let progress = Progress::default();
        Self { schema, options, progress, batch_bytes: MAX_BATCH_BYTES, vectors: Vectors::best() }
    }

    /// A run with these options, which an operation may then adapt.
    pub(crate) fn start(&self) -> Run<'s> {
        let mut run = Run::new(self.schema, self.options.clone(), self.progress.clone());
        run.batch_bytes = self.batch_bytes;
        run.vectors = self.vectors;
        run
    }

    /// Sets [`Options::root_type`].
    pub fn root_type(mut self, name: impl Into<String>) -> Self {
        self.options.root_type = Some(name.into());
        self.options.raw = false;
        self
    }

    /// Adds to [`Options::file_types`].
    pub fn root_type_of(mut self, files: NameGlob, name: impl Into<String>) -> Self {
        self.options.file_types.push((files, name.into()));
        self
    }

    /// Sets [`Options::raw`].
    pub fn raw(mut self) -> Self {
        self.options.raw = true;
        self
    }

    /// Sets [`Options::framing`].
    pub fn framing(mut self, framing: Framing) -> Self {
        self.options.framing = framing;
        self
    }

    /// Sets [`Options::compression`].
    pub fn compression(mut self, compression: Compression) -> Self {
        self.options.compression = compression;
        self
    }

    /// Sets [`Options::encoding`].
    pub fn encoding(mut self, encoding: Encoding) -> Self {
        self.options.encoding = encoding;
        self
    }

    /// Sets [`Options::expand`].
    pub fn expand(mut self, expand: bool) -> Self {
        self.options.expand = expand;
        self
    }

    /// Sets [`Options::threads`].
    pub fn threads(mut self, threads: usize) -> Self {
        self.options.threads = threads;
        self
    }

    /// Adds to [`Options::bytes_as`].
    pub fn bytes_as(mut self, field_and_type: impl Into<String>) -> Self {
        self.options.bytes_as.push(field_and_type.into());
        self
    }

    /// Adds to [`Options::by`].
    pub fn split_by(mut self, key: impl Into<String>) -> Self {
        self.options.by.push(key.into());
        self
    }

    /// Sets [`Options::external`].
    pub fn external(mut self, external: bool) -> Self {
        self.options.external = Some(external);
        self
    }

    /// Sets [`Options::depth`].
    pub fn depth(mut self, depth: usize) -> Self {
        self.options.depth = Some(depth);
        self
    }

    /// Sets [`Options::cost`].
    pub fn cost(mut self, cost: Cost) -> Self {
        self.options.cost = Some(cost);
        self
    }

    /// Sets [`Options::cost_unit`].
    pub fn cost_unit(mut self, cost_unit: CostUnit) -> Self {
        self.options.cost_unit = Some(cost_unit);
        self
    }

    /// How far the runs of this profiler and of its clones have come.
    pub fn progress(&self) -> Progress {
        self.progress.clone()
    }

    /// The profile of one input.
    pub fn profile(&self, input: Input) -> Result<Profile> {
        self.profile_all([input])
    }

    /// One exact profile over all `inputs`, which may include saved profiles. Unless the root type
    /// is given, each input gets the type of the first input, unless another type fits it better.
    pub fn profile_all<'a>(&self, inputs: impl IntoIterator<Item = Input<'a>>) -> Result<Profile> {
        let inputs = Box::new(Vec::from_iter(inputs).into_iter());
        let mut run = self.start();
        run.keeps_counts = true;
        run.profile_of(run.walk_and_merge(inputs)?)
    }

    /// Calls `visitor` for every field, in order, and for a message after its fields.
    ///
    /// A call cannot be corrected later. So unknown fields are not guessed at, and a trace's own
    /// descriptors name fields only in the profile that is returned. Threads, processes and a
    /// tensor's consumer also get their names only there, and a visit has an id instead. The calls
    /// come one at a time.
    pub fn visit(&self, input: Input, mut visitor: impl FnMut(&Visit) + Send) -> Result<Profile> {
        self.visit_dynamically(input, &mut visitor)
    }

    /// This is apart from [`Self::visit`] so that the walk is not compiled again for each closure.
    fn visit_dynamically(
        &self,
        input: Input,
        visitor: &mut (dyn FnMut(&Visit) + Send),
    ) -> Result<Profile> {
        let mut run = self.start();
        run.keeps_counts = true;
        run.guesses_unknown_fields = false;
        run.options.threads = 1;
        let inputs = Box::new([input].into_iter());
        let (walk, _) = run.walk_with_costs(inputs, Visitor::new(visitor))?;
        run.profile_of(walk)
    }
}
