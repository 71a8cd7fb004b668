//! A run from start to end: its options, opening each input, the walk, and naming what was counted.

mod baselines;
mod data_files;
mod files;
mod open_inputs;
mod remarks;
mod saving;
mod stored;
mod suggestion;
mod walking;

use std::num::NonZero;
use std::sync::Arc;

pub use self::open_inputs::StoredTypes;
pub use self::walking::FinishedWalk;
use crate::base::compression::Compression;
use crate::base::error::Result;
use crate::base::name_glob::NameGlob;
use crate::count::cost::{Cost, CostUnit};
use crate::count::detect::Wrappers;
use crate::count::dialect::Interest;
use crate::count::plan::{PathOptions, SoughtValues, is_numbered};
use crate::count::probe::{Visit, Visitor};
use crate::count::walk::{MAX_BATCH_BYTES, Vectors};
use crate::input::{Encoding, Framing, Input, Progress};
use crate::profile::Profile;
use crate::schema::Schema;
use crate::store::saved::SeenParts;

/// More threads than this only take memory.
const MAX_THREADS: usize = 256;

/// Makes profiles, and answers every other question, with one schema and one set of options. The
/// options are those of the command line, and have the same defaults.
#[derive(Debug, Clone)]
pub struct Profiler<'s> {
    pub(crate) schema: &'s Schema,
    pub(crate) root_type: RootType,
    /// The first glob that covers a file gives it its type.
    pub(crate) pinned_types: Vec<(NameGlob, String)>,
    /// How a stored result has read its files, if the run is to be compared with one.
    pub(crate) stored_types: Option<Arc<StoredTypes>>,
    /// The type that the first input has if that fits it as well as any other.
    pub(crate) likely_type: Option<String>,
    /// Its `external` plays no part.
    pub(crate) options: PathOptions,
    /// Whether external data counts, if the user has said so.
    pub(crate) external: Option<bool>,
    pub(crate) cost: Option<Cost>,
    pub(crate) cost_unit: Option<CostUnit>,
    pub(crate) wrappers: Wrappers,
    threads: usize,
    pub(crate) batch_bytes: usize,
    pub(crate) vectors: Vectors,
    /// Whether unknown fields are tried as messages, where the options allow that.
    guesses: bool,
    /// What is tracked besides the keys of the splits.
    pub(crate) interest: Option<Interest>,
    /// Whether a large value that comes after its split is full gets a row, at the cost of the
    /// fields beneath it and beneath `(other)`.
    pub(crate) shows_overflow_values: bool,
    /// Whether the rows of a long timeline may do without their fields.
    pub(crate) may_close_windows: bool,
    /// What a trim's patterns ask of values, so that those without a row can be judged too.
    pub(crate) sought_values: Option<Arc<SoughtValues>>,
    pub(crate) progress: Progress,
}

#[derive(Debug, Clone, PartialEq)]
pub enum RootType {
    Detected,
    Named(String),
    Raw,
}

impl<'s> Profiler<'s> {
    /// A profiler that finds the root type and the wrappers by itself, and uses every core.
    pub fn new(schema: &'s Schema) -> Self {
        Self {
            schema,
            root_type: schema.root_type.clone().map_or(RootType::Detected, RootType::Named),
            pinned_types: Vec::new(),
            stored_types: None,
            likely_type: None,
            options: PathOptions::default(),
            external: None,
            cost: None,
            cost_unit: None,
            wrappers: Wrappers::default(),
            threads: 0,
            batch_bytes: MAX_BATCH_BYTES,
            vectors: Vectors::best(),
            guesses: true,
            interest: None,
            shows_overflow_values: true,
            may_close_windows: false,
            sought_values: None,
            progress: Progress::default(),
        }
    }

    /// The root message type: a full name, or a short one that is unique.
    pub fn root_type(self, name: impl Into<String>) -> Self {
        Self { root_type: RootType::Named(name.into()), ..self }
    }

    /// The root message type of the files that `files` covers. May repeat, and the first glob that
    /// covers a file decides.
    pub fn root_type_of(mut self, files: NameGlob, name: impl Into<String>) -> Self {
        self.pinned_types.push((files, name.into()));
        self
    }

    /// Uses no schema. Paths are field numbers.
    pub fn raw(self) -> Self {
        Self { root_type: RootType::Raw, ..self }
    }

    /// How messages lie in each input.
    pub fn framing(mut self, framing: Framing) -> Self {
        self.wrappers.framing = framing;
        self
    }

    /// How each input is compressed.
    pub fn compression(mut self, compression: Compression) -> Self {
        self.wrappers.compression = compression;
        self
    }

    /// Whether each input is a text dump, JSON or text format.
    pub fn encoding(mut self, encoding: Encoding) -> Self {
        self.wrappers.encoding = encoding;
        self
    }

    /// Whether to look inside compressed packets, `Any` and unknown fields, and to use a trace's
    /// own descriptors. On by default.
    pub fn expand(mut self, expand: bool) -> Self {
        self.options.expand = expand;
        self
    }

    /// Says that a bytes field holds a message, as in `Order.receipt=shop.Receipt`. May repeat.
    pub fn bytes_as(mut self, field_and_type: impl Into<String>) -> Self {
        self.options.bytes_as.push(field_and_type.into());
        self
    }

    /// Splits every message of a type by one of its fields, as in `Item.name`, or by a named key such
    /// as `file`. May repeat. With a key of numbers, such as `3.1`, no root type is sought.
    pub fn split_by(mut self, type_and_field: impl Into<String>) -> Self {
        self.options.by.push(type_and_field.into());
        self
    }

    /// Whether to count the external data of ONNX tensors. On by default. Data whose file cannot be
    /// found beside the input counts by its stated length, with a warning.
    pub fn external(self, external: bool) -> Self {
        Self { external: Some(external), ..self }
    }

    /// Gives paths at most this many segments. A message at the last one is a leaf.
    pub fn depth(mut self, segments: usize) -> Self {
        self.options.depth = Some(segments);
        self
    }

    /// Also compresses the input, and charges each bit of the result to the path whose bytes it
    /// encodes. Paths are then ranked by that.
    pub fn cost(self, cost: Cost) -> Self {
        Self { cost: Some(cost), ..self }
    }

    /// What is compressed as one. By default that is each message where messages travel singly: in
    /// gRPC, Confluent and lines, as compressed records, and as OTLP or Prometheus requests.
    /// Otherwise it is each input.
    pub fn cost_unit(self, unit: CostUnit) -> Self {
        Self { cost_unit: Some(unit), ..self }
    }

    /// The most threads to use; 0 is one for each core. It never changes the result. With 1, no
    /// thread is started.
    pub fn threads(self, threads: usize) -> Self {
        Self { threads, ..self }
    }

    /// How far the runs of this profiler and of its clones have come.
    pub fn progress(&self) -> Progress {
        self.progress.clone()
    }

    /// The profile of one input.
    pub fn profile(&self, input: Input) -> Result<Profile> {
        self.profile_all([input])
    }

    /// One exact profile over all `inputs`. Unless the root type is given, each has that of the first
    /// if it fits as well as any other, and else its own. Saved profiles may be among them.
    pub fn profile_all<'a>(&self, inputs: impl IntoIterator<Item = Input<'a>>) -> Result<Profile> {
        let inputs = Box::new(Vec::from_iter(inputs).into_iter());
        let walk = self.walk_and_merge(inputs, &mut SeenParts::default())?;
        self.require_merge_fits(&walk)?;
        self.name_and_keep(walk, |_| ())
    }

    /// Calls `visitor` for every field, in order, and for a message after its fields.
    ///
    /// Each call is final, so unknown fields are not guessed at, and a trace's own descriptors
    /// name fields only in the profile that is returned. So do the names of threads, processes and a
    /// tensor's consumer: a visit has an id in their place. The calls come one at a time.
    pub fn visit(&self, input: Input, mut visitor: impl FnMut(&Visit) + Send) -> Result<Profile> {
        self.visit_dynamically(input, &mut visitor)
    }

    /// This is apart from [`Self::visit`] so that the walk is not compiled again for each closure.
    fn visit_dynamically(
        &self,
        input: Input,
        visitor: &mut (dyn FnMut(&Visit) + Send),
    ) -> Result<Profile> {
        let profiler = self.without_guesses().threads(1);
        let inputs = Box::new([input].into_iter());
        let (walk, _) = profiler.walk_with_costs(inputs, Visitor::new(visitor), &[])?;
        profiler.name_and_keep(walk, |_| ())
    }

    /// A profiler with the same schema and the same means of working, but none of the options.
    pub(crate) fn with_default_options(&self) -> Self {
        Self {
            root_type: RootType::Detected,
            threads: self.threads,
            batch_bytes: self.batch_bytes,
            vectors: self.vectors,
            progress: self.progress.clone(),
            ..Self::new(self.schema)
        }
    }

    /// Whether the type of an input is to be found from its bytes.
    pub(crate) fn detects_types(&self) -> bool {
        self.root_type == RootType::Detected && !self.options.by.iter().any(|key| is_numbered(key))
    }

    pub(crate) fn without_guesses(&self) -> Self {
        Self { guesses: false, ..self.clone() }
    }

    pub(crate) fn within_threads(self, most: usize) -> Self {
        Self { threads: self.thread_count().min(most), ..self }
    }

    pub(crate) fn thread_count(&self) -> usize {
        let cores = || std::thread::available_parallelism().ok();
        NonZero::new(self.threads).or_else(cores).map_or(1, NonZero::get).min(MAX_THREADS)
    }
}
