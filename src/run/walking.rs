//! The steps of a run: plan, walk, merge, name.

use std::sync::{Arc, Mutex};

use super::Profiler;
use super::open_inputs::{InputOpener, SavedInputs};
use crate::base::error::{Error, ErrorKind, Result};
use crate::base::locking::into_inner;
use crate::base::path::DAMAGED;
use crate::base::remark::{Remark, remark};
use crate::base::setting::Setting;
use crate::count::cost::{CompressedSize, Cost, Meters};
use crate::count::detect::Reading;
use crate::count::dialect;
use crate::count::plan::{ANY, PathOptions, Paths, Plan};
use crate::count::probe::{ByteStream, CostListener, Probe};
use crate::count::tally::{Tally, Votes};
use crate::count::walk::{self, NextInput, Settings};
use crate::input::{FileFacts, Inputs};
use crate::profile::{Counts, NamedTally, Profile};
use crate::schema::Root;
use crate::store::saved::{self, Merger, SeenParts};

/// A finished walk, whose paths have no names yet.
pub struct FinishedWalk {
    pub plan: Plan,
    pub tally: Tally,
    /// The size after compression by each codec that was measured.
    pub compressed_sizes: Vec<CompressedSize>,
    /// How the input that decided the type was read.
    pub(super) reading: Option<Reading>,
    /// The paths of the inputs that were read as protobuf only because nothing spoke against it.
    pub(super) unrecognised: Vec<String>,
    /// If saved profiles have gone into the tally: the files that were walked beside them.
    pub(super) walked_beside_saved: Option<Vec<FileFacts>>,
    pub(super) notes: Vec<Remark>,
    pub(super) warnings: Vec<Remark>,
}

impl FinishedWalk {
    pub(super) fn new(plan: Plan, tally: Tally) -> Self {
        Self {
            plan,
            tally,
            compressed_sizes: Vec::new(),
            reading: None,
            unrecognised: Vec::new(),
            walked_beside_saved: None,
            notes: Vec::new(),
            warnings: Vec::new(),
        }
    }

    pub fn is_merged(&self) -> bool {
        self.walked_beside_saved.is_some()
    }

    /// The files whose bytes this run has read.
    pub(super) fn walked_files(&self) -> &[FileFacts] {
        self.walked_beside_saved.as_ref().unwrap_or(&self.tally.findings.inputs)
    }
}

impl Profiler<'_> {
    pub(super) fn named_root(&self) -> Result<Option<Root>> {
        let Some(name) = self.options.named_type() else { return Ok(None) };
        self.schema.root(name).map(Some)
    }

    /// The plan before any input has been seen.
    pub(crate) fn plan(&self) -> Result<Plan> {
        self.plan_for(self.named_root()?, self.options.detects_types())
    }

    /// The plan for the `first` root and the pinned ones and, if it `detects`, for any that is found.
    pub(super) fn plan_for(&self, first: Option<Root>, detects: bool) -> Result<Plan> {
        let mut known = Vec::from_iter(first);
        for (_, name) in &self.options.file_types {
            known.push(self.schema.root(name)?);
        }
        known.extend(self.stored_types.iter().flat_map(|stored| stored.roots()));
        for root in &mut known {
            if !self.options.bytes_as.is_empty() || &**root.name() == ANY {
                *root = self.schema.widened(root.clone());
            }
        }
        let extended = dialect::roots().filter(|root| root.is_extended_by_users);
        let extended = Vec::from_iter(extended.map(|root| root.name));
        // A bytes field may hold a built-in type beside the user's own. The plan reports a wrong name.
        let inner_names = self.options.bytes_as.iter().filter_map(|spec| spec.split_once('='));
        let inner = inner_names.filter_map(|(_, name)| self.schema.builtin_beside_own(name.trim()));
        let needed = Vec::from_iter(known.iter().cloned().chain(inner));
        let definitions = if detects {
            self.schema.for_several(&needed, Some(&extended))
        } else if known.is_empty() {
            Arc::default()
        } else {
            self.schema.for_several(&needed, None)
        };
        let mut roots =
            Vec::from_iter(known.iter().filter_map(|root| definitions.message_named(root.name())));
        roots.sort();
        roots.dedup();
        Plan::new(definitions, roots, &self.options.paths())
    }

    /// Walks `inputs` with `probe`, and measures no cost. A saved profile among them is an error.
    pub(crate) fn walk<P: Probe>(&self, inputs: Inputs, probe: P) -> Result<(FinishedWalk, P)> {
        self.walk_some(inputs, probe, None)
    }

    /// The same, but it charges any cost that was asked for to the paths, and also measures the
    /// size by the `other` codecs.
    pub(crate) fn walk_with_costs<P: Probe>(
        &self,
        inputs: Inputs,
        probe: P,
        other: &[Cost],
    ) -> Result<(FinishedWalk, P)> {
        self.walk_some_with_costs(inputs, probe, other, None)
    }

    /// Walks `inputs`, with their cost if one was asked for, and adds the saved profiles among them.
    pub(crate) fn walk_and_merge(
        &self,
        inputs: Inputs,
        seen: &mut SeenParts,
    ) -> Result<FinishedWalk> {
        let saved = Mutex::new(SavedInputs {
            merger: Merger::new(self.options.depth),
            seen: std::mem::take(seen),
        });
        let (mut walk, ()) = match self.options.cost {
            Some(_) => self.walk_some_with_costs(inputs, (), &[], Some(&saved))?,
            None => self.walk_some(inputs, (), Some(&saved))?,
        };
        let SavedInputs { mut merger, seen: all_seen } = into_inner(saved);
        *seen = all_seen;
        if merger.is_empty() {
            return Ok(walk);
        }
        let walked = walk.tally.findings.inputs.clone();
        if let Some(first) = walked.first() {
            let own = saved::save(&walk.plan, std::mem::take(&mut walk.tally));
            match walked.iter().any(|file| file.messages > 0) {
                true => merger.add(&first.path, own)?,
                false => merger.add_other_files(&first.path, own)?,
            }
        }
        let (plan, tally) = merger.finish()?;
        let warnings = std::mem::take(&mut seen.warnings);
        Ok(FinishedWalk { plan, tally, walked_beside_saved: Some(walked), warnings, ..walk })
    }

    fn walk_some_with_costs<P: Probe>(
        &self,
        inputs: Inputs,
        probe: P,
        other: &[Cost],
        saved: Option<&Mutex<SavedInputs>>,
    ) -> Result<(FinishedWalk, P)> {
        let other = other.iter().copied().filter(|&cost| Some(cost) != self.options.cost);
        let costs = Vec::from_iter(self.options.cost.into_iter().chain(other));
        let mut listener = CostListener::new(self.meters(&costs), self.options.cost.is_some());
        let (mut walk, (probe, _)) = match costs[..] {
            [] => self.walk_some(inputs, (probe, ByteStream::new(None)), saved)?,
            _ => self.beside_meters().walk_some(
                inputs,
                (probe, ByteStream::new(Some(&mut listener))),
                saved,
            )?,
        };
        walk.compressed_sizes = listener.finish(&mut walk.tally)?;
        Ok((walk, probe))
    }

    pub(crate) fn meters(&self, costs: &[Cost]) -> Meters {
        Meters::new(costs, self.options.cost_unit, self.options.thread_count())
    }

    /// The profiler that leaves the meters their threads.
    pub(crate) fn beside_meters(&self) -> Self {
        self.clone().threads(Meters::walking_threads(self.options.thread_count()))
    }

    /// Walks those of `inputs` that are no saved profiles. The others go to `saved`.
    fn walk_some<P: Probe>(
        &self,
        mut inputs: Inputs,
        probe: P,
        saved: Option<&Mutex<SavedInputs>>,
    ) -> Result<(FinishedWalk, P)> {
        let mut opener = InputOpener::new(self, saved);
        let first = opener.start(&mut inputs)?;
        if first.is_empty() && opener.has_met_saved_profiles() {
            let plan = Plan::new(Default::default(), Vec::new(), &PathOptions::default())?;
            return Ok((FinishedWalk::new(plan, Tally::default()), probe));
        }
        let (_, most_left) = inputs.size_hint();
        let are_several = first.len() > 1 || most_left != Some(0);
        let mut plan = opener.plan(are_several)?;
        plan.guesses &= self.guesses;
        // One of several inputs may be a saved profile, to whose fields the others must add theirs.
        plan.may_close_windows =
            self.may_close_windows && !are_several && plan.keys_end_at_windows();
        plan.sought_values.clone_from(&self.sought_values);
        if let Some(interest) = self.interest {
            plan.track_also(interest);
        }
        let is_small = !are_several
            && matches!(&first[..], [NextInput::Ready(only)] if only.opened.source.is_exhausted()
                && only.opened.source.at_hand().len() < self.batch_bytes);
        let useful_threads = match (are_several, is_small) {
            (true, _) => usize::MAX,
            (false, true) => 1,
            (false, false) => useful_threads(&plan),
        };
        let threads = self.options.thread_count().min(useful_threads);
        let settings = Settings { threads, batch_bytes: self.batch_bytes, vectors: self.vectors };
        let inputs = Box::new(first.into_iter().chain(inputs.map(Box::new).map(NextInput::Closed)));
        let (tally, probe) =
            walk::walk(&plan, probe, inputs, &|input| opener.open(input), settings)?;
        let (reading, unrecognised) = opener.finish();
        Ok((FinishedWalk { reading, unrecognised, ..FinishedWalk::new(plan, tally) }, probe))
    }

    /// Makes the profile of a walk. `look` sees it first, while it still knows its tally.
    pub(crate) fn name(
        &self,
        mut walk: FinishedWalk,
        look: impl FnOnce(&mut NamedTally),
    ) -> Result<Profile> {
        let tally = std::mem::take(&mut walk.tally);
        self.name_tally(tally, &walk, look)
    }

    /// The same, for a profile that keeps its counts so that it can be saved and merged.
    pub(crate) fn name_and_keep(
        &self,
        walk: FinishedWalk,
        look: impl FnOnce(&mut NamedTally),
    ) -> Result<Profile> {
        let profile = self.name_tally(walk.tally.clone(), &walk, look)?;
        let FinishedWalk { mut plan, mut tally, .. } = walk;
        if plan.options.expand && !plan.guesses {
            // What this walk did not try as a message must stay opaque in a sum with one that did.
            plan.guesses = true;
            let mut paths = Paths::new(&plan, tally);
            for id in paths.tally.ids() {
                paths.vote(id, Votes::REFUTED);
            }
            tally = paths.tally;
        }
        Ok(Profile { counts: Some(Arc::new(Counts { plan, tally })), ..profile })
    }

    fn name_tally(
        &self,
        tally: Tally,
        walk: &FinishedWalk,
        look: impl FnOnce(&mut NamedTally),
    ) -> Result<Profile> {
        let mut named = NamedTally::new(&walk.plan, tally);
        if walk.is_merged() {
            saved::require_sums(&named.profile)?;
            named.profile.is_stored = true;
        }
        require_recognised(&named, &walk.unrecognised)?;
        look(&mut named);
        let mut profile =
            if self.shows_overflow_values { named.with_overflow_values() } else { named.profile };
        profile.options.external = match profile.has_external_data {
            true => profile.options.external,
            false => self.options.external == Some(true),
        };
        profile.remarks.notes.extend(walk.notes.iter().cloned());
        profile.remarks.warnings.extend(walk.warnings.iter().cloned());
        self.explain(&mut profile, &walk.plan, walk.reading.as_ref());
        Ok(profile)
    }
}

/// The most threads that walk one large input. Where keys are tracked, threads take turns for a part of each piece, so
/// more of them would mostly wait. Each also holds 8 MiB of its own, and twice that for a timeline.
fn useful_threads(plan: &Plan) -> usize {
    if plan.has_timeline() {
        3
    } else if !plan.tracked.is_empty() {
        8
    } else {
        usize::MAX
    }
}

/// An error if under half of one of the `unrecognised` inputs could be read. Nothing says that such
/// an input is protobuf at all, so it must not be called corrupt.
fn require_recognised(named: &NamedTally, unrecognised: &[String]) -> Result<()> {
    let findings = &named.paths.tally.findings;
    for listed in findings.damage.chunk_by(|one, next| one.place.input == next.place.input) {
        let input = &findings.inputs[listed[0].place.input];
        // Only the first places are listed, but the rows of a single input hold them all.
        let unreadable: u64 = match findings.inputs.len() {
            1 => {
                named.profile.rows.outermost(|row| row.is_extra(DAMAGED)).map(|row| row.bytes).sum()
            }
            _ => listed.iter().map(|damage| damage.bytes).sum(),
        };
        if unreadable > input.total_bytes / 2 && unrecognised.contains(&input.path) {
            let message = remark![
                format!(
                    "{} is not recognised: no known type fits it, and under half of it ",
                    input.path
                ),
                "reads as protobuf. It may be another format, or cut short. If it is protobuf, give ",
                Setting::RootType,
                ", ",
                Setting::Framing,
                " or ",
                Setting::Raw,
            ];
            return Err(Error::new(ErrorKind::Input, message));
        }
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::schema::Schema;

    #[test]
    fn tracked_keys_limit_the_threads_of_one_input() {
        let schema = Schema::new();
        let trace = Profiler::new(&schema).root_type("perfetto.protos.Trace");
        let threads = |key| useful_threads(&trace.clone().split_by(key).plan().unwrap());
        assert_eq!(["time", "thread", "source"].map(threads), [3, 8, usize::MAX]);
    }
}
