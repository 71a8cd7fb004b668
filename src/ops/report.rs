//! The profile of a set of files.

use super::largest::Largest;
use crate::base::error::{Error, Result};
use crate::base::pattern::Pattern;
use crate::base::remark::remark;
use crate::base::setting::Setting;
use crate::count::dialect::AlsoTrack;
use crate::input::Inputs;
use crate::input::files::FileSet;
use crate::profile::Profile;
use crate::run::{FinishedWalk, Profiler, Run};

/// What [`Profiler::report`] is to do besides counting.
#[derive(Debug, Clone, Default)]
#[non_exhaustive]
pub struct ReportRequest {
    /// Also lists the biggest single occurrences of a pattern, and this many of them.
    pub largest: Option<(Pattern, usize)>,
    /// Keeps what [`Profile::save`] and [`Profile::merge`] need, which is a copy of the counts.
    pub keeps_counts: bool,
    /// Lets a long timeline omit the fields beneath its windows, to save memory. A note says if it
    /// does. It has no effect with `largest`, `keeps_counts` or a limit on depth.
    pub is_overview: bool,
}

impl Profiler<'_> {
    /// One profile over `files`. They may be saved profiles, or one JSON report.
    pub fn report(&self, files: &FileSet, request: &ReportRequest) -> Result<Profile> {
        let mut run = self.start();
        run.keeps_counts = request.keeps_counts;
        run.may_omit_timeline_fields = request.is_overview
            && request.largest.is_none()
            && !request.keeps_counts
            && run.options.depth.is_none();
        let mut profile = match (run.report_in(files)?, &request.largest) {
            (Some(_), Some(_)) => {
                let start = "a JSON report holds too little for ";
                let message = remark![start, Setting::Largest, "; give the input itself"];
                return Err(Error::usage(message).within(files.name()));
            }
            (Some(stored), None) => stored,
            (None, Some((pattern, count))) => run.largest(files, pattern, *count)?,
            (None, None) => run.count_files(files)?,
        };
        if run.options.cost_unit.is_some() && run.options.cost.is_none() {
            let warning = remark![Setting::CostUnit, " has no effect without ", Setting::Cost];
            profile.remarks.warnings.push(warning);
        }
        Ok(profile)
    }
}

impl Run<'_> {
    fn largest(&self, files: &FileSet, pattern: &Pattern, count: usize) -> Result<Profile> {
        let (walk, largest) =
            self.walk_files(files, |inputs| self.walk_for_largest(inputs, pattern, count))?;
        let mut profile = self.profile_with(walk, |named| largest.finish(named))?;
        if profile.rows.matches(pattern).is_empty() {
            profile.remarks.warnings.push(profile.no_match(pattern, Setting::Largest));
        }
        Ok(profile)
    }

    pub(super) fn walk_for_largest(
        &self,
        inputs: Inputs,
        pattern: &Pattern,
        count: usize,
    ) -> Result<(FinishedWalk, Largest)> {
        let mut run = self.clone();
        run.also_track = Some(AlsoTrack::OccurrenceNames);
        run.walk_with_costs(inputs, Largest::new(pattern.clone(), count))
    }
}
