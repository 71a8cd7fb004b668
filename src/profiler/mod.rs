//! The options of a run, and the run itself: detect, plan, walk, name.

mod remarks;

use std::num::NonZero;

use crate::compression::Compression;
use crate::cost::{Cost, CostUnit, Measured, Meters};
use crate::detect::{self, Candidates, Choice, Reading, Wrappers};
use crate::error::Result;
use crate::input::{Encoding, Framing, Input, Opened, Progress};
use crate::pattern::Pattern;
use crate::plan::{ANY, PathOptions, Plan};
use crate::probe::{Accountant, Largest, Probe, Tape, Visit, Visitor};
use crate::profile::{Draft, Profile};
use crate::schema::{Root, Schema};
use crate::tally::Tally;
use crate::walk::{self, MAX_BATCH_BYTES, Pending, Settings, Vectors};

/// More threads than this only take memory.
const MAX_THREADS: usize = 256;

/// Makes profiles with one schema and one set of options. The options are those of the command
/// line, and have the same defaults.
#[derive(Debug, Clone)]
pub struct Profiler<'s> {
    pub(crate) schema: &'s Schema,
    pub(crate) root_type: RootType,
    pub(crate) options: PathOptions,
    pub(crate) cost: Option<Cost>,
    pub(crate) cost_unit: Option<CostUnit>,
    wrappers: Wrappers,
    threads: usize,
    batch_bytes: usize,
    pub(crate) vectors: Vectors,
    /// Whether unknown fields are tried as messages, where the options allow that.
    guesses: bool,
    /// Whether a large value that comes after its split is full gets a row, at the cost of the
    /// fields beneath it and beneath `(other)`.
    pub(crate) shows_late_values: bool,
    pub(crate) progress: Progress,
}

#[derive(Debug, Clone, PartialEq)]
pub(crate) enum RootType {
    Detected,
    Named(String),
    Raw,
}

/// The inputs of a run, once the root type is known.
struct Started<'a> {
    choice: Choice,
    inputs: Vec<Pending<'a>>,
    /// The reading of the input that the root type was, or would have been, found from.
    reading: Option<Reading>,
}

/// A finished walk, whose paths have no names yet.
pub(crate) struct Counted {
    pub plan: Plan,
    pub tally: Tally,
    reading: Option<Reading>,
    /// What the user should know about the choice of the root type.
    warning: Option<String>,
}

impl<'s> Profiler<'s> {
    /// A profiler that finds the root type and the wrappers by itself, and uses every core.
    pub fn new(schema: &'s Schema) -> Self {
        Self {
            schema,
            root_type: RootType::Detected,
            options: PathOptions::default(),
            cost: None,
            cost_unit: None,
            wrappers: Wrappers::default(),
            threads: 0,
            batch_bytes: MAX_BATCH_BYTES,
            vectors: Vectors::best(),
            guesses: true,
            shows_late_values: true,
            progress: Progress::default(),
        }
    }

    /// The root message type: a full name, or a short one that is unique.
    pub fn root_type(self, name: impl Into<String>) -> Self {
        Self { root_type: RootType::Named(name.into()), ..self }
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

    /// Whether each input is a text dump.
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

    /// Splits every message of a type by one of its fields, as in `Item.name`. May repeat.
    pub fn split_by(mut self, type_and_field: impl Into<String>) -> Self {
        self.options.by.push(type_and_field.into());
        self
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

    /// What is compressed as one. By default that is each message of gRPC, Confluent and lines, and
    /// otherwise each input.
    pub fn cost_unit(self, unit: CostUnit) -> Self {
        Self { cost_unit: Some(unit), ..self }
    }

    /// The most threads to use; 0 is one for each core. It never changes the result.
    pub fn threads(self, threads: usize) -> Self {
        Self { threads, ..self }
    }

    /// How many bytes a thread takes at a time, up to the default of 256 KiB. It never changes
    /// the result.
    pub fn batch_bytes(self, batch_bytes: usize) -> Self {
        Self { batch_bytes, ..self }
    }

    /// The profile of one input.
    pub fn profile(&self, input: Input) -> Result<Profile> {
        self.profile_all([input])
    }

    /// One exact profile over all `inputs`. They share the root type of the first that is not empty.
    pub fn profile_all<'a>(&self, inputs: impl IntoIterator<Item = Input<'a>>) -> Result<Profile> {
        Ok(self.conclude(self.tally(inputs.into_iter().collect())?, |_| ()).0)
    }

    /// Calls `visitor` for every field, in order, and for a message after its fields.
    ///
    /// Each call is final, so unknown fields are not guessed at, and a trace's own descriptors
    /// name fields only in the profile that is returned. The calls come one at a time.
    pub fn visit(&self, input: Input, visitor: impl FnMut(&Visit) + Send) -> Result<Profile> {
        let profiler = self.without_guesses().threads(1);
        let (counted, ..) = profiler.count_and_measure(vec![input], Visitor::new(visitor), &[])?;
        Ok(profiler.conclude(counted, |_| ()).0)
    }

    pub(crate) fn without_guesses(&self) -> Self {
        Self { guesses: false, ..self.clone() }
    }

    /// A profile with the `limit` biggest occurrences of `pattern`.
    pub(crate) fn largest(
        &self,
        inputs: Vec<Input>,
        pattern: Pattern,
        limit: usize,
    ) -> Result<Profile> {
        let (counted, largest, _) =
            self.count_and_measure(inputs, Largest::new(pattern, limit), &[])?;
        Ok(self.conclude(counted, |draft| largest.finish(draft)).0)
    }

    /// The plan for a root type that was given by name.
    pub(crate) fn plan(&self) -> Result<Plan> {
        self.plan_for(self.named_root()?)
    }

    /// How the start of `input` is best read.
    pub(crate) fn reading(&self, input: Input) -> Result<Reading> {
        Ok(self.open(input, Candidates::Of(self.schema))?.1)
    }

    /// Counts `inputs`, with their costs if those were asked for.
    pub(crate) fn tally(&self, inputs: Vec<Input>) -> Result<Counted> {
        Ok(match self.cost {
            Some(_) => self.count_and_measure(inputs, (), &[])?.0,
            None => self.count(inputs, ())?.0,
        })
    }

    /// Walks `inputs` with `probe`. It charges any cost that was asked for, and measures the size
    /// by that and by the `other` codecs.
    pub(crate) fn count_and_measure<P: Probe>(
        &self,
        inputs: Vec<Input>,
        probe: P,
        other: &[Cost],
    ) -> Result<(Counted, P, Vec<Measured>)> {
        let other = other.iter().copied().filter(|&it| Some(it) != self.cost);
        let costs: Vec<_> = self.cost.into_iter().chain(other).collect();
        let mut accountant = Accountant::new(self.meters(&costs), self.cost.is_some());
        let (mut counted, (probe, _)) = match costs[..] {
            [] => self.count(inputs, (probe, Tape::new(None)))?,
            _ => self.beside_meters().count(inputs, (probe, Tape::new(Some(&mut accountant))))?,
        };
        let measured = accountant.finish(&mut counted.tally)?;
        Ok((counted, probe, measured))
    }

    pub(crate) fn meters(&self, costs: &[Cost]) -> Meters {
        Meters::new(costs, self.cost_unit, self.thread_count())
    }

    /// The profiler that leaves the meters their threads.
    pub(crate) fn beside_meters(&self) -> Self {
        self.clone().threads(Meters::walking_threads(self.thread_count()))
    }

    /// Walks `inputs` with `probe`, and measures no cost.
    pub(crate) fn count<P: Probe>(&self, inputs: Vec<Input>, probe: P) -> Result<(Counted, P)> {
        let names = inputs.iter().map(|input| input.name().to_owned()).collect();
        let Started { choice: Choice { root, type_hash, warning }, inputs, reading } =
            self.start(inputs)?;
        let mut plan = self.plan_for(root.clone())?;
        plan.guesses &= self.guesses;
        plan.type_hash = type_hash;

        let is_small = matches!(&inputs[..], [Pending::Opened(only)]
            if only.source.at_hand().len() < self.batch_bytes && only.source.is_exhausted());
        let threads = if is_small { 1 } else { self.thread_count() };
        let settings = Settings { threads, batch_bytes: self.batch_bytes, vectors: self.vectors };
        let candidates = root.as_ref().map_or(Candidates::Raw, Candidates::Only);
        let opener = |input| Ok(self.open(input, candidates)?.0);
        let (tally, probe) = walk::walk((&plan, probe), (inputs, names), &opener, settings)?;

        Ok((Counted { plan, tally, reading, warning }, probe))
    }

    /// Makes the profile, which `look` sees first as a draft.
    pub(crate) fn conclude<T>(
        &self,
        counted: Counted,
        look: impl FnOnce(&mut Draft) -> T,
    ) -> (Profile, T) {
        let Counted { plan, tally, reading, warning } = counted;
        let mut draft = Draft::new(&plan, tally);
        let conclusion = look(&mut draft);
        let mut profile =
            if self.shows_late_values { draft.with_late_values() } else { draft.profile };
        profile.warnings.extend(warning);
        self.explain(&mut profile, &plan, reading.as_ref());
        (profile, conclusion)
    }

    pub(crate) fn thread_count(&self) -> usize {
        let cores = || std::thread::available_parallelism().ok();
        NonZero::new(self.threads).or_else(cores).map_or(1, NonZero::get).min(MAX_THREADS)
    }

    fn named_root(&self) -> Result<Option<Root>> {
        let RootType::Named(name) = &self.root_type else { return Ok(None) };
        self.schema.root(name).map(Some)
    }

    fn plan_for(&self, root: Option<Root>) -> Result<Plan> {
        let may_name_any_type =
            |root: &Root| !self.options.bytes_as.is_empty() || &**root.name() == ANY;
        let root = root
            .map(|root| if may_name_any_type(&root) { self.schema.widened(root) } else { root });
        Plan::new(root, &self.options)
    }

    fn open<'a>(&self, input: Input<'a>, candidates: Candidates) -> Result<(Opened<'a>, Reading)> {
        detect::open(input, self.wrappers, candidates, &self.progress)
    }

    fn start<'a>(&self, inputs: Vec<Input<'a>>) -> Result<Started<'a>> {
        let named = self.named_root()?;
        let candidates = match (&self.root_type, &named) {
            (RootType::Detected, _) => Candidates::Of(self.schema),
            (_, named) => named.as_ref().map_or(Candidates::Raw, Candidates::Only),
        };
        let (mut closed, mut inputs, mut reading) = (inputs.into_iter(), Vec::new(), None);
        for input in closed.by_ref() {
            let again = input.again();
            let (opened, found) = self.open(input, candidates)?;
            if !found.is_empty() {
                inputs.push(Pending::Opened(opened));
                reading = Some(found);
                break;
            }
            // There may be more empty files than can be open at once.
            inputs.push(again.map_or(Pending::Opened(opened), Pending::Closed));
        }
        inputs.extend(closed.map(Pending::Closed));
        let choice = match (&self.root_type, &reading) {
            (RootType::Detected, Some(reading)) => reading.choose_root(candidates)?,
            _ => Choice { root: named.clone(), ..Choice::default() },
        };
        Ok(Started { choice, inputs, reading })
    }
}
