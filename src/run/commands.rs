//! The runs that only the command line makes. Their profiles keep no counts, which saves a copy.

use super::{Counted, Profiler};
use crate::base::error::Result;
use crate::base::pattern::Pattern;
use crate::count::detect::{self, Candidates, Reading};
use crate::count::probe::{Largest, Probe};
use crate::input::{Input, Inputs};
use crate::profile::{NamedTally, Profile};

impl Profiler<'_> {
    pub(crate) fn profile_of(&self, inputs: Inputs) -> Result<Profile> {
        Ok(self.conclude(self.tally(inputs)?, |_| ())?.0)
    }

    /// A profile with the `limit` biggest occurrences of `pattern`.
    pub(crate) fn largest(
        &self,
        inputs: Inputs,
        pattern: Pattern,
        limit: usize,
    ) -> Result<Profile> {
        let profiler = Self { labels_outliers: true, ..self.clone() };
        let (counted, largest, _) =
            profiler.count_and_measure(inputs, Largest::new(pattern, limit), &[])?;
        Ok(self.conclude(counted, |named| largest.finish(named))?.0)
    }

    /// How the start of `input` is best read.
    pub(crate) fn reading(&self, input: Input) -> Result<Reading> {
        Ok(detect::open(input.open(&self.progress)?, self.wrappers, Candidates::Of(self.schema))?.1)
    }

    /// Walks `inputs` with `probe`, and measures no cost.
    pub(crate) fn count<P: Probe>(&self, inputs: Inputs, probe: P) -> Result<(Counted, P)> {
        self.walk(inputs, probe, None)
    }

    /// Makes the profile, which `look` sees first as a draft.
    pub(crate) fn conclude<T>(
        &self,
        mut counted: Counted,
        look: impl FnOnce(&mut NamedTally) -> T,
    ) -> Result<(Profile, T)> {
        let tally = std::mem::take(&mut counted.tally);
        self.conclude_from(tally, &counted, look)
    }
}
