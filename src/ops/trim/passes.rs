//! The later passes of a trim, which survey the input, and then measure and write the result.
//!
//! The bytes go through a chain of listeners. `ClearedTables` empties the entries of tables that
//! nothing uses any more. `MendedPackets` lets a trace's dialect repair each packet, so that what
//! stays keeps its names and its times. Last, an `Editor` leaves out the dropped fields.

use super::dropped_paths::DroppedPaths;
use super::editor::{self, Editor, Packing};
use super::equal_series::EqualSeries;
use super::mending::{MendedPackets, PacketSurvey};
use super::output::OutputWriter;
use super::recordable::TracePackets;
use super::sink::Sink;
use super::summary::{CompressedSavings, Summary};
use super::tables::{ClearedTables, Removal, TableSurvey};
use crate::base::error::Result;
use crate::base::pattern::Pattern;
use crate::count::cost::Cost;
use crate::count::dialect::{Dialect, Mender};
use crate::count::probe::{ByteStream, CostListener, Listener};
use crate::input::files::FileSet;
use crate::ops::message_copy::has_metrics;
use crate::profile::{Profile, Row};
use crate::run::{FinishedWalk, Options, Run};

/// A trim after its first pass, which has decided the paths to drop.
pub struct Passes<'t, 's> {
    run: Run<'s>,
    files: &'t FileSet,
    dropped: DroppedPaths,
    /// The bytes that the first pass read. If a later pass reads another amount, an input changed.
    input_bytes: u64,
    /// There is one for each input, or none if nothing is mended.
    menders: Vec<Box<dyn Mender>>,
    removals: Vec<Removal>,
}

impl<'t, 's> Passes<'t, 's> {
    pub fn new(run: Run<'s>, files: &'t FileSet, dropped: DroppedPaths, input_bytes: u64) -> Self {
        Self { run, files, dropped, input_bytes, menders: Vec::new(), removals: Vec::new() }
    }

    /// Finds out how to mend what the `patterns` leave. If the rest of the input cannot keep its
    /// meaning, this returns the reason, and the matches will be dropped without mending.
    pub fn prepare(&mut self, profile: &Profile, patterns: &[Pattern]) -> Result<Option<String>> {
        let matches = &self.dropped.matches;
        let mut objections = Vec::from_iter(self.objection_to_numbered_key());
        if let Some(needed) = matches.needed_field(profile) {
            objections.push(format!(
                "the rest of the input needs {needed}, so readers would misread or refuse it"
            ));
        }
        objections.extend(matches.objection_for_models(profile));
        if let Some(path) = &matches.whole_message
            && self.reads_records()
        {
            objections.push(format!(
                "a trim removes fields and not records, so each record of {path} stays as an empty one"
            ));
        }
        if !objections.is_empty() {
            return Ok(Some(objections.join("; ")));
        }
        let objection = self.survey_packets(profile, patterns)?;
        Ok(objection.map(|reason| format!("{reason}, so the rest of the trace may be misread")))
    }

    /// Splitting by a key of field numbers, such as `2.1`, turns off type detection. The trim then
    /// cannot tell what a trace, a model or a table needs. This detects the type without the key,
    /// and objects if the format has any of those.
    fn objection_to_numbered_key(&self) -> Option<String> {
        let options = &self.run.options;
        let key_prevents_detection = options.has_no_type_option() && !options.detects_types();
        if !key_prevents_detection {
            return None;
        }
        let options = Options { by: Vec::new(), depth: Some(1), ..options.clone() };
        // An input whose type cannot be found is of no known format.
        let with_schema = self.run.with_other_options(options).count_files(self.files).ok()?;
        let root = with_schema.root_type()?;
        let dialect = Dialect::of_root(root)?;
        if dialect.mending.is_none() && dialect.models.is_none() && dialect.tables.is_none() {
            return None;
        }
        Some(format!(
            "a key of numbers reads this {root} without its schema, so nothing shows that the rest \
             keeps its meaning; give the key by name"
        ))
    }

    /// Finds the menders of any traces, or else returns why they cannot be mended.
    fn survey_packets(
        &mut self,
        profile: &Profile,
        patterns: &[Pattern],
    ) -> Result<Option<String>> {
        let Some(packets) = TracePackets::of(profile) else { return Ok(None) };
        if let Some(objection) = patterns.iter().find_map(|pattern| packets.objection_to(pattern)) {
            return Ok(Some(objection));
        }
        if packets.drops_from_nested_trace(&self.dropped.matches) {
            return Ok(Some("a trace that lies in another message cannot be mended".into()));
        }
        if packets.are_all_dropped(&self.dropped.matches) {
            return Ok(None);
        }
        let mut survey = PacketSurvey::new(&self.dropped, packets.mending);
        self.pass(&mut survey)?;
        match survey.results.into_iter().collect() {
            Ok(menders) => self.menders = menders,
            Err(objection) => return Ok(Some(objection)),
        }
        Ok(None)
    }

    /// Finds the table entries to remove along with the matches, and adds them to `summary`.
    pub fn survey_tables(&mut self, profile: &Profile, summary: &mut Summary) -> Result<()> {
        if let Some(mut survey) = TableSurvey::new(profile, &self.dropped) {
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
        let mut survey = EqualSeries::new(&self.dropped);
        self.pass(&mut survey)?;
        Ok(survey.warning())
    }

    fn pass(&self, listener: &mut dyn Listener) -> Result<FinishedWalk> {
        self.pass_beside_meters(listener, &[])
    }

    /// Reads the inputs again for `listener`, and leaves threads for compressing with any `codecs`.
    fn pass_beside_meters(
        &self,
        listener: &mut dyn Listener,
        codecs: &[Cost],
    ) -> Result<FinishedWalk> {
        let inputs = self.run.inputs_of(self.files)?;
        let run = if codecs.is_empty() {
            self.run.clone()
        } else {
            self.run.with_threads_left_for_meters()
        };
        let (walk, _) = run.walk(inputs, ((), ByteStream::new(Some(listener))))?;
        if walk.tally.findings.input_bytes() != self.input_bytes {
            return Err(editor::input_has_changed());
        }
        Ok(walk)
    }

    /// The chain of listeners that ends in `editors`.
    fn chain<L>(&self, editors: L) -> ClearedTables<'_, MendedPackets<'_, L>> {
        let mended = MendedPackets::new(&self.dropped, &self.menders, editors);
        ClearedTables::new(&self.removals, mended)
    }

    /// Returns the size of the result, raw and with each of the `codecs`. `profile` is the input's.
    ///
    /// Compressed packets and records are measured as inflated, but are written compressed. So one
    /// editor measures, and another writes.
    pub fn write_and_measure(
        &self,
        profile: &Profile,
        codecs: &[Cost],
        writer: Option<&mut OutputWriter>,
        summary: &mut Summary,
    ) -> Result<(u64, Vec<CompressedSavings>)> {
        // These editors only learn the new lengths of large messages. `again` hands those on to
        // editors that have real sinks.
        let no_sink = || Sink::new(self.run.meters(&[]), None);
        let measuring = Editor::new(&self.dropped, Packing::Inflated, no_sink());
        let mut writing = None;
        if writer.is_some() {
            writing = Some(Editor::new(&self.dropped, Packing::AsStored, no_sink()));
        }
        let mut editors = (measuring, writing);

        // This pass compresses the untrimmed input, and finds the new lengths of large messages.
        let mut costs_before = Vec::new();
        if !codecs.is_empty() || self.may_meet_large_messages(profile) {
            let meters = CostListener::new(self.run.meters(codecs));
            let mut listeners = (meters, self.chain(editors));
            let mut walk = self.pass_beside_meters(&mut listeners, codecs)?;
            let (meters, chain) = listeners;
            costs_before = meters.finish(&mut walk.tally)?;
            editors = chain.inner.inner;
        }

        // The last pass measures the result, and writes it.
        let (measuring, writing) = editors;
        let measuring = measuring.into_second_pass(Sink::new(self.run.meters(codecs), None))?;
        let writing = match (writing, writer) {
            (Some(editor), Some(writer)) => {
                Some(editor.into_second_pass(Sink::new(self.run.meters(&[]), Some(writer)))?)
            }
            _ => None,
        };
        let mut chain = self.chain((measuring, writing));
        self.pass_beside_meters(&mut chain, codecs)?;
        let mended = chain.inner;
        summary.move_to_kept(&mended.kept_matches.kept);
        let (measuring, writing) = mended.inner;
        if let Some(writing) = writing {
            writing.finish()?;
        }
        let (trimmed_bytes, costs_after) = measuring.finish()?;
        let mut costs = Vec::new();
        for (before, after) in costs_before.into_iter().zip(costs_after) {
            costs.push(CompressedSavings { before, bytes_after: after.bytes });
        }
        Ok((trimmed_bytes, costs))
    }

    fn reads_records(&self) -> bool {
        !self.dropped.tally.findings.framings.is_empty()
    }

    /// Whether any message with a length may be too large for an editor to hold. A damaged one may
    /// declare any length.
    fn may_meet_large_messages(&self, profile: &Profile) -> bool {
        // A root message has a length only if it is a record.
        let has_length = |row: &&Row| self.reads_records() || !row.is_root_message();
        let mut rows = profile.rows.iter().filter(has_length);
        profile.remarks.damage_count > 0
            || rows.any(|row| row.sizes().largest_payload > editor::MAX_HELD_BYTES)
    }
}
