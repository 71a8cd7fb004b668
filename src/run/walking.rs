//! Walking the inputs of a run, and merging the saved profiles among them.

use std::sync::Mutex;

use super::open_inputs::{InputOpener, SavedInputs};
use super::{FinishedWalk, Run};
use crate::base::error::Result;
use crate::base::locking::into_inner;
use crate::count::cost::{CompressedSize, Cost, Meters};
use crate::count::plan::{PathOptions, Plan};
use crate::count::probe::{ByteStream, CostListener, Probe};
use crate::count::tally::Tally;
use crate::count::walk::{self, NextInput, Settings};
use crate::input::Inputs;
use crate::store::saved::{self, Merger, SeenProfiles};

impl Run<'_> {
    /// Walks `inputs` with `probe`, and measures no cost. A saved profile among them is an error.
    pub(crate) fn walk<P: Probe>(&self, inputs: Inputs, probe: P) -> Result<(FinishedWalk, P)> {
        self.walk_messages(inputs, probe, None)
    }

    /// Like `walk`, but if `options.cost` is set, it also charges compressed sizes to the paths.
    pub(crate) fn walk_with_costs<P: Probe>(
        &self,
        inputs: Inputs,
        probe: P,
    ) -> Result<(FinishedWalk, P)> {
        let Some(cost) = self.options.cost else {
            // An idle `ByteStream` gives the same probe type as below, so the walk compiles once.
            let (walk, (probe, _)) = self.walk(inputs, (probe, ByteStream::new(None)))?;
            return Ok((walk, probe));
        };
        let (walk, probe, _) =
            self.walk_with_listener(inputs, probe, self.charging_listener(cost), None)?;
        Ok((walk, probe))
    }

    /// Walks `inputs`, with any cost that was asked for, and adds the saved profiles among them.
    /// It is an error if those were made with other options.
    pub(crate) fn walk_and_merge(&self, inputs: Inputs) -> Result<FinishedWalk> {
        let walk = self.walk_and_merge_unchecked(inputs, &mut SeenProfiles::default())?;
        self.require_merge_fits(&walk)?;
        Ok(walk)
    }

    /// Like `walk_and_merge`, but the caller must check that the saved profiles fit the options.
    /// `seen` has the saved profiles of earlier calls, so that none counts twice.
    pub(crate) fn walk_and_merge_unchecked(
        &self,
        inputs: Inputs,
        seen: &mut SeenProfiles,
    ) -> Result<FinishedWalk> {
        let saved = Mutex::new(SavedInputs {
            merger: Merger::new(self.options.depth),
            seen: std::mem::take(seen),
        });
        let mut walk = match self.options.cost {
            Some(cost) => {
                self.walk_with_listener(inputs, (), self.charging_listener(cost), Some(&saved))?.0
            }
            None => self.walk_messages(inputs, (), Some(&saved))?.0,
        };
        let SavedInputs { mut merger, seen: all_seen } = into_inner(saved);
        *seen = all_seen;
        if merger.is_empty() {
            return Ok(walk);
        }
        // What was walked becomes a saved profile too, and is merged like the others. A saved
        // profile does not keep `data_paths`, so they are put back afterwards.
        let walked = walk.tally.findings.inputs.clone();
        let data_paths = std::mem::take(&mut walk.tally.findings.data_paths);
        if let Some(first) = walked.first() {
            let own = saved::save(&walk.plan, std::mem::take(&mut walk.tally));
            if walked.iter().any(|file| file.messages > 0) {
                merger.add(&first.path, own)?;
            } else {
                merger.add_non_protobuf_files(&first.path, own)?;
            }
        }
        let (plan, mut tally) = merger.finish()?;
        tally.findings.data_paths = data_paths;
        let warnings = std::mem::take(&mut seen.warnings);
        Ok(FinishedWalk { plan, tally, walked_beside_saved: Some(walked), warnings, ..walk })
    }

    /// A listener that measures `cost`, and charges it to the paths.
    fn charging_listener(&self, cost: Cost) -> CostListener {
        CostListener::charging(self.meters(&[cost]))
    }

    /// Walks `inputs`, and returns the compressed sizes that `meters` measure. No path is charged.
    pub(crate) fn walk_with_meters(
        &self,
        inputs: Inputs,
        meters: Meters,
    ) -> Result<(FinishedWalk, Vec<CompressedSize>)> {
        let listener = CostListener::new(meters);
        let (walk, (), sizes) = self.walk_with_listener(inputs, (), listener, None)?;
        Ok((walk, sizes))
    }

    fn walk_with_listener<P: Probe>(
        &self,
        inputs: Inputs,
        probe: P,
        mut listener: CostListener,
        saved: Option<&Mutex<SavedInputs>>,
    ) -> Result<(FinishedWalk, P, Vec<CompressedSize>)> {
        let probes = (probe, ByteStream::new(Some(&mut listener)));
        let run = self.with_threads_left_for_meters();
        let (mut walk, (probe, _)) = run.walk_messages(inputs, probes, saved)?;
        let sizes = listener.finish(&mut walk.tally)?;
        Ok((walk, probe, sizes))
    }

    pub(crate) fn meters(&self, costs: &[Cost]) -> Meters {
        Meters::new(costs, self.options.cost_unit, self.options.thread_count())
    }

    /// The same run, but it walks on only some of the threads. The meters compress on the others.
    pub(crate) fn with_threads_left_for_meters(&self) -> Self {
        let mut run = self.clone();
        run.options.threads = Meters::walking_threads(self.options.thread_count());
        run
    }

    /// Walks the `inputs` that hold messages. Saved profiles go to `saved`, and are an error if
    /// that is `None`.
    fn walk_messages<P: Probe>(
        &self,
        mut inputs: Inputs,
        probe: P,
        saved: Option<&Mutex<SavedInputs>>,
    ) -> Result<(FinishedWalk, P)> {
        let mut opener = InputOpener::new(self, saved);
        // These are the inputs up to the one that decides the type, without any saved profiles.
        let leading = opener.start(&mut inputs)?;
        if leading.is_empty() && opener.has_met_saved_profiles() {
            let plan = Plan::new(Default::default(), Vec::new(), &PathOptions::default())?;
            return Ok((FinishedWalk::new(plan, Tally::default()), probe));
        }
        let (_, most_left) = inputs.size_hint();
        let are_several = leading.len() > 1 || most_left != Some(0);
        let mut plan = opener.plan(are_several)?;
        plan.guesses_unknown_fields &= self.guesses_unknown_fields;
        // A merge needs every field's counts, and any later input may be a saved profile.
        let may_merge = are_several || opener.has_met_saved_profiles();
        plan.may_omit_timeline_fields =
            self.may_omit_timeline_fields && !may_merge && plan.splits_only_timeline_types();
        plan.sought_values.clone_from(&self.sought_values);
        if let Some(also_track) = self.also_track {
            plan.track_also(also_track);
        }
        let mut threads = self.options.thread_count();
        if !are_several {
            threads = threads.min(useful_threads(&plan));
            if let [NextInput::Ready(only)] = &leading[..]
                && only.opened.source.is_exhausted()
                && only.opened.source.buffered().len() < self.batch_bytes
            {
                // The whole input is less than one batch.
                threads = 1;
            }
        }
        let settings = Settings { threads, batch_bytes: self.batch_bytes, vectors: self.vectors };
        let inputs =
            Box::new(leading.into_iter().chain(inputs.map(Box::new).map(NextInput::Closed)));
        let (tally, probe) =
            walk::walk(&plan, probe, inputs, &|input| opener.open(input), settings)?;
        let (reading, unrecognised) = opener.finish();
        Ok((FinishedWalk { reading, unrecognised, ..FinishedWalk::new(plan, tally) }, probe))
    }
}

/// The most threads that are useful for one large input. With tracked keys, threads take turns at
/// the tracker, so more would mostly wait. Each also holds 8 MiB, or 16 for a timeline.
fn useful_threads(plan: &Plan) -> usize {
    if plan.has_timeline() {
        3
    } else if !plan.tracked.is_empty() {
        8
    } else {
        usize::MAX
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::run::Profiler;
    use crate::schema::Schema;

    #[test]
    fn tracked_keys_limit_the_threads_of_one_input() {
        let schema = Schema::new();
        let trace = Profiler::new(&schema).root_type("perfetto.protos.Trace");
        let threads = |key| useful_threads(&trace.clone().split_by(key).start().plan().unwrap());
        assert_eq!(["time", "thread", "source"].map(threads), [3, 8, usize::MAX]);
    }
}
