//! From a finished walk to its profile.

use std::sync::Arc;

use super::{FinishedWalk, Run};
use crate::base::error::{Error, ErrorKind, Result};
use crate::base::path::DAMAGED;
use crate::base::remark::remark;
use crate::base::setting::Setting;
use crate::count::plan::Paths;
use crate::count::tally::{Tally, Votes};
use crate::profile::{Counts, NamedTally, Profile};
use crate::store::saved;

impl Run<'_> {
    /// The profile of a finished walk.
    pub(crate) fn profile_of(&self, walk: FinishedWalk) -> Result<Profile> {
        self.profile_with(walk, |_| ())
    }

    /// Like `profile_of`, for a probe that reports by tally node. `add_findings` gets the profile
    /// together with its tally, so it can turn those nodes into rows.
    pub(crate) fn profile_with(
        &self,
        mut walk: FinishedWalk,
        add_findings: impl FnOnce(&mut NamedTally),
    ) -> Result<Profile> {
        if !self.keeps_counts {
            let tally = std::mem::take(&mut walk.tally);
            return self.name_paths(tally, &walk, add_findings);
        }
        let profile = self.name_paths(walk.tally.clone(), &walk, add_findings)?;
        let FinishedWalk { mut plan, mut tally, .. } = walk;
        if plan.options.expand && !plan.guesses_unknown_fields {
            // This walk has not looked into unknown fields. Each is marked as a refuted guess, so
            // that it stays opaque when merged with a walk that has. `vote` ignores other nodes.
            plan.guesses_unknown_fields = true;
            let mut paths = Paths::new(&plan, tally);
            for id in paths.tally.ids() {
                paths.vote(id, Votes::REFUTED);
            }
            tally = paths.tally;
        }
        Ok(Profile { counts: Some(Arc::new(Counts { plan, tally })), ..profile })
    }

    fn name_paths(
        &self,
        tally: Tally,
        walk: &FinishedWalk,
        add_findings: impl FnOnce(&mut NamedTally),
    ) -> Result<Profile> {
        let mut named = NamedTally::new(&walk.plan, tally);
        if walk.is_merged() {
            saved::require_sums(&named.profile)?;
            named.profile.is_stored = true;
        }
        require_recognised(&named, &walk.unrecognised)?;
        add_findings(&mut named);
        let mut profile =
            if self.shows_overflow_values { named.with_overflow_values() } else { named.profile };
        // Without external data the option makes no difference, so it is kept only if it was given.
        if !profile.has_external_data {
            profile.options.external = self.options.external == Some(true);
        }
        profile.remarks.notes.extend(walk.notes.iter().cloned());
        profile.remarks.warnings.extend(walk.warnings.iter().cloned());
        self.add_schema_remarks(&mut profile, &walk.plan, walk.reading.as_ref());
        Ok(profile)
    }
}

/// An error if over half of one of the `unrecognised` inputs is damaged. Nothing says that such an
/// input is protobuf at all, so it is reported as not recognised rather than as corrupt.
fn require_recognised(named: &NamedTally, unrecognised: &[String]) -> Result<()> {
    let findings = &named.paths.tally.findings;
    for listed in findings.damage.chunk_by(|one, next| one.position.input == next.position.input) {
        let input = &findings.inputs[listed[0].position.input];
        // The list of damage is capped. With a single input, the rows give the full amount.
        let unreadable: u64 = if findings.inputs.len() == 1 {
            named.profile.rows.outermost(|row| row.is_extra(DAMAGED)).map(|row| row.bytes).sum()
        } else {
            listed.iter().map(|damage| damage.bytes).sum()
        };
        if unreadable > input.total_bytes / 2 && unrecognised.contains(&input.path) {
            let path = &input.path;
            let message = remark![
                format!("{path} is not recognised: no known type fits it, and under half of it "),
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
