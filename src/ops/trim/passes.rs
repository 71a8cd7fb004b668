//! The later passes of a trim, which survey the input, and then measure and write the result.

use std::io::Write;

use super::editor::{self, DroppedPaths, Editor, LargeLengths, Packing};
use super::kept_matches::KeptMatches;
use super::matches::Matches;
use super::mended::{Mended, Mendings};
use super::output::OutputWriter;
use super::recordable::MendedData;
use super::sink::Sink;
use super::tables::{ClearedTables, Removal, TableSurvey};
use super::{Summary, TrimmedCost};
use crate::base::error::Result;
use crate::base::pattern::Pattern;
use crate::count::cost::Cost;
use crate::count::probe::{ByteStream, CostListener, Listener};
use crate::input::files::FileSet;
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

    fn pass(&self, listener: &mut dyn Listener) -> Result<FinishedWalk> {
        let inputs = self.run.inputs_of(self.files)?;
        let (walk, _) =
            self.run.beside_meters().walk(inputs, ((), ByteStream::new(Some(listener))))?;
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

    /// The size of the result, raw and by each codec. Those are sizes after inflating, so what is
    /// written has an editor of its own, which compresses again.
    pub fn write_and_measure(
        &self,
        writer: Option<&mut OutputWriter>,
        summary: &mut Summary,
    ) -> Result<(u64, Vec<TrimmedCost>)> {
        let sizer = |packing| self.editor(packing, LargeLengths::to_be_found(), &[], None);
        let costs_before = CostListener::new(self.run.meters(&self.costs), false);
        let writing_sizer = if writer.is_some() { Some(sizer(Packing::AsStored)) } else { None };
        let sizers = (sizer(Packing::Inflated), writing_sizer);
        let sizers = Mended::new(&self.paths, &self.mendings, sizers);
        let mut sizers = KeptMatches::new(&self.paths, sizers);
        if self.is_mended {
            sizers.result_size = Some(|mended| mended.inner.0.size());
        }
        let mut listeners = (costs_before, ClearedTables::new(&self.removals, sizers));
        let mut walk = self.pass(&mut listeners)?;
        let (costs_before, ClearedTables { inner: sizers, .. }) = listeners;
        summary.keep_of_matches(&sizers.kept);
        let (measuring_sizer, writing_sizer) = sizers.inner.inner;
        let before = costs_before.finish(&mut walk.tally)?;

        let (lengths, _) = measuring_sizer.finish()?;
        let measuring = self.editor(Packing::Inflated, lengths, &self.costs, None);
        let mut writing = None;
        if let Some(sizer) = writing_sizer
            && let Some(writer) = writer
        {
            let (lengths, _) = sizer.finish()?;
            writing = Some(self.editor(Packing::AsStored, lengths, &[], Some(writer)));
        }
        let editors = Mended::new(&self.paths, &self.mendings, (measuring, writing));
        let mut editors = ClearedTables::new(&self.removals, editors);
        self.pass(&mut editors)?;
        let (measuring, writing) = editors.inner.inner;
        if let Some(writing) = writing {
            let (_, sink) = writing.finish()?;
            sink.finish()?;
        }
        let (_, sink) = measuring.finish()?;
        let (trimmed_bytes, after) = sink.finish()?;
        let costs = before.into_iter().zip(after);
        let costs = costs.map(|(before, after)| TrimmedCost { before, bytes_after: after.bytes });
        Ok((trimmed_bytes, costs.collect()))
    }
}
