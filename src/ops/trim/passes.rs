//! The later passes of a trim, which survey the input, and then measure and write the result.
//!
//! The bytes go through a chain of listeners. `ClearedTables` empties the entries of tables that
//! nothing uses any more. `Mended` lets a trace's dialect repair each packet, so that what stays
//! keeps its names and its times. Last, an `Editor` leaves out the dropped fields.

use std::io::Write;

use super::dropped_paths::DroppedPaths;
use super::editor::{self, Editor, LargeLengths, Packing};
use super::equal_series::EqualSeries;
use super::kept_matches::KeptMatches;
use super::matches::Matches;
use super::mended::{Mended, Mendings};
use super::output::OutputWriter;
use super::recordable::MendedData;
use super::sink::Sink;
use super::summary::{Summary, TrimmedCost};
use super::tables::{ClearedTables, Removal, TableSurvey};
use crate::base::error::Result;
use crate::base::pattern::Pattern;
use crate::count::cost::{CompressedSize, Cost};
use crate::count::probe::{ByteStream, CostListener, Listener};
use crate::input::files::FileSet;
use crate::ops::message_copy::has_metrics;
use crate::profile::Profile;
use crate::run::{FinishedWalk, Run};

/// A trim whose paths are decided.
pub struct Passes<'t, 's> {
    run: Run<'s>,
    files: &'t FileSet,
    costs: Vec<Cost>,
    paths: DroppedPaths,
    mendings: Mendings,
    /// Whether a mender may keep some of the matches.
    is_mended: bool,
    removals: Vec<Removal>,
    input_bytes: u64,
}

impl<'t, 's> Passes<'t, 's> {
    /// `input_bytes` is what the first pass has read, and each later one must read too.
    pub fn new(
        run: Run<'s>,
        files: &'t FileSet,
        costs: Vec<Cost>,
        paths: DroppedPaths,
        input_bytes: u64,
    ) -> Self {
        let mendings = Mendings::default();
        Self {
            run,
            files,
            costs,
            paths,
            mendings,
            is_mended: false,
            removals: Vec::new(),
            input_bytes,
        }
    }

    /// Finds out how to mend what the `patterns` leave. If the rest of the input cannot keep its
    /// meaning, this returns why, and just the matches will go.
    pub fn prepare(
        &mut self,
        profile: &Profile,
        matches: &Matches,
        patterns: &[Pattern],
    ) -> Result<Option<String>> {
        if let Some(needed) = matches.needed_field(profile) {
            return Ok(Some(format!(
                "the rest of the input needs {needed}, so readers would misread or refuse it"
            )));
        }
        let Some(data) = MendedData::of(profile) else { return Ok(None) };
        let mut objection = patterns.iter().find_map(|pattern| data.objection_to(pattern));
        let keeps_data = data.holders.iter().any(|&id| !matches.is_dropped[id]);
        if objection.is_none() && keeps_data {
            let mut survey = Mended::surveying(&self.paths);
            self.pass(&mut survey)?;
            match survey.into_mendings() {
                Ok(mendings) => {
                    self.mendings = mendings;
                    self.is_mended = true;
                }
                Err(reason) => objection = Some(reason),
            }
        }
        Ok(objection.map(|reason| format!("{reason}, so the rest of the trace may be misread")))
    }

    /// Finds the entries of tables that go with the matches, and adds them to `summary`.
    pub fn survey_tables(&mut self, profile: &Profile, summary: &mut Summary) -> Result<()> {
        if let Some(mut survey) = TableSurvey::new(profile, &self.paths) {
            self.pass(&mut survey)?;
            self.removals = survey.finish(summary);
        }
        Ok(())
    }

    /// The warning that series of metrics become equal, if any do.
    pub fn survey_series(&self, profile: &Profile) -> Result<Option<String>> {
        if !has_metrics(profile) {
            return Ok(None);
        }
        let mut survey = EqualSeries::new(&self.paths);
        self.pass(&mut survey)?;
        Ok(survey.warning())
    }

    fn pass(&self, listener: &mut dyn Listener) -> Result<FinishedWalk> {
        let inputs = self.run.inputs_of(self.files)?;
        let (walk, _) = self
            .run
            .with_threads_left_for_meters()
            .walk(inputs, ((), ByteStream::new(Some(listener))))?;
        if walk.tally.findings.input_bytes() != self.input_bytes {
            return Err(editor::has_changed());
        }
        Ok(walk)
    }

    fn editor<'e>(
        &'e self,
        packing: Packing,
        lengths: LargeLengths,
        costs: &[Cost],
        out: Option<&'e mut (dyn Write + Send)>,
    ) -> Editor<'e> {
        Editor::new(&self.paths, packing, lengths, Sink::new(self.run.meters(costs), out))
    }

    /// Reads the input twice, and returns the size of the result, raw and by each codec.
    pub fn write_and_measure(
        &self,
        writer: Option<&mut OutputWriter>,
        summary: &mut Summary,
    ) -> Result<(u64, Vec<TrimmedCost>)> {
        let found = self.find_lengths(writer.is_some(), summary)?;
        // Sizes are those after inflating, so what is written has an editor of its own.
        let measuring = self.editor(Packing::Inflated, found.inflated, &self.costs, None);
        let mut writing = None;
        if let Some(lengths) = found.as_stored
            && let Some(writer) = writer
        {
            writing = Some(self.editor(Packing::AsStored, lengths, &[], Some(writer)));
        }
        let mended = Mended::new(&self.paths, &self.mendings, (measuring, writing));
        let mut cleared = ClearedTables::new(&self.removals, mended);
        self.pass(&mut cleared)?;
        let (measuring, writing) = cleared.inner.inner;
        if let Some(writing) = writing {
            let (_, sink) = writing.finish()?;
            sink.finish()?;
        }
        let (_, sink) = measuring.finish()?;
        let (trimmed_bytes, costs_after) = sink.finish()?;
        let mut costs = Vec::new();
        for (before, after) in found.costs_before.into_iter().zip(costs_after) {
            costs.push(TrimmedCost { before, bytes_after: after.bytes });
        }
        Ok((trimmed_bytes, costs))
    }

    /// Edits the input once and writes nothing. What stays of the matches goes in `summary`.
    fn find_lengths(&self, will_write: bool, summary: &mut Summary) -> Result<FoundLengths> {
        let dry_editor = |packing| self.editor(packing, LargeLengths::to_be_found(), &[], None);
        let inflated = dry_editor(Packing::Inflated);
        let as_stored = if will_write { Some(dry_editor(Packing::AsStored)) } else { None };
        let mended = Mended::new(&self.paths, &self.mendings, (inflated, as_stored));
        let mut kept = KeptMatches::new(&self.paths, mended);
        if self.is_mended {
            kept.result_size = Some(|mended| {
                let (inflated, _) = &mended.inner;
                inflated.size()
            });
        }
        let costs = CostListener::new(self.run.meters(&self.costs), false);
        let mut listeners = (costs, ClearedTables::new(&self.removals, kept));
        let mut walk = self.pass(&mut listeners)?;

        let (costs, ClearedTables { inner: kept, .. }) = listeners;
        summary.keep_of_matches(&kept.kept);
        let Mended { inner: (inflated, as_stored), .. } = kept.inner;
        let costs_before = costs.finish(&mut walk.tally)?;
        let (inflated, _) = inflated.finish()?;
        let as_stored = as_stored.map(Editor::finish).transpose()?.map(|(lengths, _)| lengths);
        Ok(FoundLengths { inflated, as_stored, costs_before })
    }
}

/// What a pass that writes nothing has found.
struct FoundLengths {
    inflated: LargeLengths,
    /// These are sought only if the result is to be written.
    as_stored: Option<LargeLengths>,
    /// The size of the input by each codec.
    costs_before: Vec<CompressedSize>,
}
