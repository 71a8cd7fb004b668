//! The options of a run, and the run itself: detect, plan, walk, name.

mod admission;
mod commands;
mod remarks;
mod saving;
mod stored;

use std::num::NonZero;
use std::sync::{Mutex, PoisonError};

use self::admission::Admission;
use crate::base::compression::Compression;
use crate::base::error::Result;
use crate::count::cost::{CompressedSize, Cost, CostUnit, Meters};
use crate::count::detect::{Reading, Wrappers};
use crate::count::plan::{PathOptions, Plan};
use crate::count::probe::{ByteStream, CostListener, Probe, Visit, Visitor};
use crate::count::tally::Tally;
use crate::count::walk::{self, MAX_BATCH_BYTES, NextInput, Settings, Vectors};
use crate::input::{Encoding, Framing, Input, Inputs, Progress};
use crate::profile::{NamedTally, Profile};
use crate::schema::{Root, Schema};
use crate::store::{self, Merger};

/// More threads than this only take memory.
const MAX_THREADS: usize = 256;

/// Makes profiles with one schema and one set of options. The options are those of the command
/// line, and have the same defaults.
#[derive(Debug, Clone)]
pub struct Profiler<'s> {
    pub(crate) schema: &'s Schema,
    pub(crate) root_type: RootType,
    /// The types that single inputs may be pinned to.
    pub(crate) pinned_types: Vec<String>,
    /// The type that the first input has if that fits it as well as any other.
    pub(crate) likely_type: Option<String>,
    pub(crate) options: PathOptions,
    pub(crate) cost: Option<Cost>,
    pub(crate) cost_unit: Option<CostUnit>,
    wrappers: Wrappers,
    threads: usize,
    batch_bytes: usize,
    pub(crate) vectors: Vectors,
    /// Whether unknown fields are tried as messages, where the options allow that.
    guesses: bool,
    /// Whether the keys that label outliers are tracked.
    labels_outliers: bool,
    /// Whether a large value that comes after its split is full gets a row, at the cost of the
    /// fields beneath it and beneath `(other)`.
    pub(crate) shows_overflow_values: bool,
    pub(crate) progress: Progress,
}

#[derive(Debug, Clone, PartialEq)]
pub(crate) enum RootType {
    Detected,
    Named(String),
    Raw,
}

/// A finished walk, whose paths have no names yet.
pub(crate) struct Counted {
    pub plan: Plan,
    pub tally: Tally,
    reading: Option<Reading>,
    /// Whether saved profiles have gone into it.
    is_merged: bool,
}

impl<'s> Profiler<'s> {
    /// A profiler that finds the root type and the wrappers by itself, and uses every core.
    pub fn new(schema: &'s Schema) -> Self {
        Self {
            schema,
            root_type: schema.root_type.clone().map_or(RootType::Detected, RootType::Named),
            pinned_types: Vec::new(),
            likely_type: None,
            options: PathOptions::default(),
            cost: None,
            cost_unit: None,
            wrappers: Wrappers::default(),
            threads: 0,
            batch_bytes: MAX_BATCH_BYTES,
            vectors: Vectors::best(),
            guesses: true,
            labels_outliers: false,
            shows_overflow_values: true,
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

    /// Splits every message of a type by one of its fields, as in `Item.name`, or by a named key such
    /// as `file`. May repeat.
    pub fn split_by(mut self, type_and_field: impl Into<String>) -> Self {
        self.options.by.push(type_and_field.into());
        self
    }

    /// Whether to count an ONNX tensor's external data, by its stated length. Off by default.
    pub fn external(mut self, external: bool) -> Self {
        self.options.external = external;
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
    #[doc(hidden)]
    pub fn batch_bytes(self, batch_bytes: usize) -> Self {
        Self { batch_bytes, ..self }
    }

    /// The profile of one input.
    pub fn profile(&self, input: Input) -> Result<Profile> {
        self.profile_all([input])
    }

    /// One exact profile over all `inputs`. Unless the root type is given, each has that of the first
    /// if it fits as well as any other, and else its own. Saved profiles may be among them.
    pub fn profile_all<'a>(&self, inputs: impl IntoIterator<Item = Input<'a>>) -> Result<Profile> {
        self.conclude_and_keep(self.tally(Box::new(Vec::from_iter(inputs).into_iter()))?)
    }

    /// Calls `visitor` for every field, in order, and for a message after its fields.
    ///
    /// Each call is final, so unknown fields are not guessed at, and a trace's own descriptors
    /// name fields only in the profile that is returned. So do the names of threads, processes and a
    /// tensor's consumer: a visit has an id in their place. The calls come one at a time.
    pub fn visit(&self, input: Input, visitor: impl FnMut(&Visit) + Send) -> Result<Profile> {
        let profiler = self.without_guesses().threads(1);
        let (counted, ..) = profiler.count_and_measure(
            Box::new([input].into_iter()),
            Visitor::new(visitor),
            &[],
        )?;
        profiler.conclude_and_keep(counted)
    }

    pub(crate) fn without_guesses(&self) -> Self {
        Self { guesses: false, ..self.clone() }
    }

    /// The plan for a root type that was given by name.
    pub(crate) fn plan(&self) -> Result<Plan> {
        self.plan_for(Vec::from_iter(self.named_root()?), false)
    }

    /// Counts `inputs`, with their costs if those were asked for, and adds the saved profiles among them.
    pub(crate) fn tally(&self, inputs: Inputs) -> Result<Counted> {
        let merger = Mutex::new(Merger::new(self.options.depth));
        let walked = match self.cost {
            Some(_) => self.walk_and_measure(inputs, (), &[], Some(&merger))?.0,
            None => self.walk(inputs, (), Some(&merger))?.0,
        };
        let mut merger = merger.into_inner().unwrap_or_else(PoisonError::into_inner);
        if merger.is_empty() {
            return Ok(walked);
        } else if !walked.tally.findings.inputs.is_empty() {
            let name = walked.tally.findings.inputs[0].path.clone();
            merger.add(&name, store::save(&walked.plan, walked.tally))?;
        }
        let (plan, tally) = merger.finish()?;
        let roots = tally.parts().map(|(_, part)| part.type_name.as_deref());
        self.require_flags(&plan.options, tally.findings.cost, roots, Some(&plan))?;
        Ok(Counted { plan, tally, reading: walked.reading, is_merged: true })
    }

    /// Walks `inputs` with `probe`. It charges any cost that was asked for, and measures the size
    /// by that and by the `other` codecs.
    pub(crate) fn count_and_measure<P: Probe>(
        &self,
        inputs: Inputs,
        probe: P,
        other: &[Cost],
    ) -> Result<(Counted, P, Vec<CompressedSize>)> {
        self.walk_and_measure(inputs, probe, other, None)
    }

    fn walk_and_measure<P: Probe>(
        &self,
        inputs: Inputs,
        probe: P,
        other: &[Cost],
        merger: Option<&Mutex<Merger>>,
    ) -> Result<(Counted, P, Vec<CompressedSize>)> {
        let other = other.iter().copied().filter(|&it| Some(it) != self.cost);
        let costs: Vec<_> = self.cost.into_iter().chain(other).collect();
        let mut cost_listener = CostListener::new(self.meters(&costs), self.cost.is_some());
        let (mut counted, (probe, _)) = match costs[..] {
            [] => self.walk(inputs, (probe, ByteStream::new(None)), merger)?,
            _ => self.beside_meters().walk(
                inputs,
                (probe, ByteStream::new(Some(&mut cost_listener))),
                merger,
            )?,
        };
        let measured = cost_listener.finish(&mut counted.tally)?;
        Ok((counted, probe, measured))
    }

    pub(crate) fn meters(&self, costs: &[Cost]) -> Meters {
        Meters::new(costs, self.cost_unit, self.thread_count())
    }

    /// The profiler that leaves the meters their threads.
    pub(crate) fn beside_meters(&self) -> Self {
        self.clone().threads(Meters::walking_threads(self.thread_count()))
    }

    /// Saved profiles go to `merger`. Without one they are an error.
    fn walk<P: Probe>(
        &self,
        mut inputs: Inputs,
        probe: P,
        merger: Option<&Mutex<Merger>>,
    ) -> Result<(Counted, P)> {
        let mut admission = Admission::new(self, merger);
        let first = admission.start(&mut inputs)?;
        let are_several = first.len() > 1 || inputs.size_hint().1 != Some(0);
        if first.is_empty() && merger.is_some_and(|it| it.lock().is_ok_and(|it| !it.is_empty())) {
            let plan = Plan::new(Default::default(), Vec::new(), &PathOptions::default())?;
            return Ok((
                Counted { plan, tally: Tally::default(), reading: None, is_merged: false },
                probe,
            ));
        }
        let mut plan = admission.plan(are_several)?;
        plan.guesses &= self.guesses;
        if self.labels_outliers {
            plan.track_labels();
        }

        let is_small = matches!(&first[..], [NextInput::Ready(only)] if !are_several
            && only.opened.source.at_hand().len() < self.batch_bytes && only.opened.source.is_exhausted());
        let threads = if is_small { 1 } else { self.thread_count() };
        let settings = Settings { threads, batch_bytes: self.batch_bytes, vectors: self.vectors };
        let inputs = Box::new(first.into_iter().chain(inputs.map(NextInput::Closed)));
        let (tally, probe) =
            walk::walk((&plan, probe), inputs, &|it| admission.admit(it), settings)?;
        Ok((Counted { plan, tally, reading: admission.reading, is_merged: false }, probe))
    }

    /// Makes the profile of `tally`, which is that of the walk or a copy. `look` sees it first as a draft.
    fn conclude_from<T>(
        &self,
        tally: Tally,
        Counted { plan, reading, is_merged, .. }: &Counted,
        look: impl FnOnce(&mut NamedTally) -> T,
    ) -> Result<(Profile, T)> {
        let mut named = NamedTally::new(plan, tally);
        if *is_merged {
            store::require_sums(&named.profile)?;
        }
        let conclusion = look(&mut named);
        let mut profile =
            if self.shows_overflow_values { named.with_overflow_values() } else { named.profile };
        self.explain(&mut profile, plan, reading.as_ref());
        Ok((profile, conclusion))
    }

    pub(crate) fn thread_count(&self) -> usize {
        let cores = || std::thread::available_parallelism().ok();
        NonZero::new(self.threads).or_else(cores).map_or(1, NonZero::get).min(MAX_THREADS)
    }

    fn named_root(&self) -> Result<Option<Root>> {
        let RootType::Named(name) = &self.root_type else { return Ok(None) };
        self.schema.root(name).map(Some)
    }
}
