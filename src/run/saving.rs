//! Saving, loading and adding up the profiles that the library hands out.

use std::borrow::Borrow;
use std::io::{self, Write};
use std::sync::Arc;

use super::{Counted, Profiler};
use crate::base::error::Result;
use crate::count::plan::Paths;
use crate::count::tally::Votes;
use crate::input::{Input, Progress};
use crate::profile::{Counts, Profile};
use crate::schema::Schema;
use crate::store::{self, Merger, Saved};

impl Profile {
    /// Writes a saved profile: the `.sizes` format, which needs no schema to be read or merged.
    pub fn save(&self, mut out: impl Write) -> io::Result<()> {
        self.saved().write(&mut out)
    }

    /// Reads a saved profile that this release or an earlier one wrote.
    pub fn load(input: Input) -> Result<Self> {
        let (name, mut merger) = (input.name().to_owned(), Merger::new(None));
        merger.add(&name, Saved::read(input.open(&Progress::default())?)?)?;
        Self::of_merger(merger)
    }

    /// Adds profiles up, in any order, to what one run over all their inputs would give. They must
    /// have been made with the same options and cost.
    ///
    /// The profiles are taken one at a time. The sum lists every input, and so grows by a name and
    /// three numbers for each.
    pub fn merge(profiles: impl IntoIterator<Item = impl Borrow<Self>>) -> Result<Self> {
        let mut merger = Merger::new(None);
        for (number, profile) in (1_u64..).zip(profiles) {
            merger.add(&format!("profile {number}"), profile.borrow().saved())?;
        }
        Self::of_merger(merger)
    }

    fn saved(&self) -> Saved {
        let counts = self.counts.as_ref().expect("a profile that left the library has its counts");
        store::save(&counts.plan, counts.tally.clone())
    }

    fn of_merger(merger: Merger) -> Result<Self> {
        let (plan, tally) = merger.finish()?;
        let counted = Counted { plan, tally, reading: None, is_merged: true };
        Profiler::new(&Schema::new()).conclude_and_keep(counted)
    }
}

impl Profiler<'_> {
    /// Makes a profile that keeps its counts, so that it can be saved and merged.
    pub(crate) fn conclude_and_keep(&self, counted: Counted) -> Result<Profile> {
        let (profile, ()) = self.conclude_from(counted.tally.clone(), &counted, |_| ())?;
        let Counted { mut plan, mut tally, .. } = counted;
        if plan.options.expand && !plan.guesses {
            // What this walk did not try as a message must stay opaque in a sum with one that did.
            plan.guesses = true;
            let mut paths = Paths::new(&plan, tally);
            let untried = Vec::from_iter(paths.tally.ids().filter(|&id| paths[id].is_guess));
            untried.into_iter().for_each(|id| paths.vote(id, Votes::REFUTED));
            tally = paths.tally;
        }
        Ok(Profile { counts: Some(Arc::new(Counts { plan, tally })), ..profile })
    }
}
