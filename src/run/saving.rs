//! Saving, loading and adding up profiles.

use std::borrow::Borrow;
use std::io::{self, Write};

use super::{FinishedWalk, Profiler};
use crate::base::error::{Error, Result};
use crate::input::{Input, Progress};
use crate::profile::Profile;
use crate::schema::Schema;
use crate::store::saved::{self, Merger, Saved};

impl Profile {
    /// Writes a saved profile: the `.sizes` format, which needs no schema to be read or merged.
    ///
    /// It fails for a profile of [`Profiler::report`] that has not kept its counts.
    pub fn save(&self, mut out: impl Write) -> io::Result<()> {
        self.saved().map_err(io::Error::other)?.write(&mut out)
    }

    /// Reads a saved profile that this release or an earlier one wrote.
    pub fn load(input: Input) -> Result<Self> {
        let name = input.name().to_owned();
        let mut merger = Merger::new(None);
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
            merger.add(&format!("profile {number}"), profile.borrow().saved()?)?;
        }
        Self::of_merger(merger)
    }

    fn saved(&self) -> Result<Saved> {
        let counts = self.counts.as_ref();
        let counts =
            counts.ok_or(Error::usage("this profile has not kept the counts that saving needs"))?;
        Ok(saved::save(&counts.plan, counts.tally.clone()))
    }

    fn of_merger(merger: Merger) -> Result<Self> {
        let (plan, tally) = merger.finish()?;
        let walk = FinishedWalk {
            walked_beside_saved: Some(Vec::new()),
            ..FinishedWalk::new(plan, tally)
        };
        let schema = Schema::new();
        let mut run = Profiler::new(&schema).start();
        run.keeps_counts = true;
        run.profile_of(walk)
    }
}
