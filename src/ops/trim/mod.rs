//! What dropping some fields saves, raw and compressed, and the input without them.
//!
//! The input is read three times. The first pass decides the guesses and so the paths to drop. The
//! second measures the input, and the new length of each message that is too large to hold. The
//! third writes and measures the result. So memory is flat, however large a field is. A trace is
//! read once more after the first, to survey what its packets need of each other. So is a format with
//! tables, whose root messages that survey holds one at a time.

mod checksums;
mod editor;
mod kept_matches;
mod matches;
mod mended;
mod output;
mod recordable;
mod references;
mod sink;
mod summary;
mod tables;
mod unseen;

use std::io::{self, Write};
use std::sync::Arc;

use self::checksums::ChecksumVerifier;
use self::editor::{DroppedPaths, Editor, LargeLengths, Packing};
use self::kept_matches::KeptMatches;
use self::matches::Matches;
use self::mended::{Mended, Mendings};
use self::output::OutputWriter;
use self::recordable::MendedData;
use self::sink::Sink;
pub(crate) use self::summary::{Portion, Summary, Why};
use self::tables::{ClearedTables, Removal, TableSurvey};
use self::unseen::UnseenLeft;
use crate::base::compression::Compression;
use crate::base::error::{Error, Result};
use crate::base::pattern::Pattern;
use crate::base::remark::{Remark, remark};
use crate::base::setting::Setting;
use crate::count::cost::{CompressedSize, Cost};
use crate::count::plan::{OTHER, SoughtValues};
use crate::count::probe::{ByteStream, CostListener, Listener};
use crate::count::tally::{Step, Tally};
use crate::input::files::FileSet;
use crate::profile::{Coverage, Profile, Target};
use crate::run::{FinishedWalk, Profiler};

/// What [`Profiler::trim`] drops, and where the rest goes.
#[derive(Default)]
#[non_exhaustive]
pub struct TrimRequest<'w> {
    /// The paths to remove.
    pub drop: Vec<Pattern>,
    /// Where to write the rest of the one input, in its framing. Packets and records that were
    /// compressed are compressed again.
    pub output: Option<&'w mut (dyn Write + Send)>,
    /// How to compress all that is written: with gzip, with zstd, or not at all.
    pub compression: Compression,
    /// Whether to write all the same if the input is damaged, or if the rest would change its
    /// meaning. Such a trim of a trace removes just the matches.
    pub is_lenient: bool,
}

/// What a trim saves.
#[derive(Debug)]
pub struct TrimReport {
    /// The profile of the input.
    pub(crate) profile: Profile,
    pub(crate) summary: Summary,
    pub(crate) trimmed_bytes: u64,
    pub(crate) costs: Vec<TrimmedCost>,
    written_bytes: Option<u64>,
}

impl TrimReport {
    /// The size of what was written, if anything was. Damaged input is written only on request.
    pub fn written_bytes(&self) -> Option<u64> {
        self.written_bytes
    }
}

/// The size by one codec, before and after.
#[derive(Debug)]
pub struct TrimmedCost {
    pub before: CompressedSize,
    pub bytes_after: u64,
}

/// A trim whose paths are decided.
struct Trim<'t, 's> {
    profiler: Profiler<'s>,
    files: &'t FileSet,
    costs: Vec<Cost>,
    paths: DroppedPaths,
    mendings: Mendings,
    /// Whether a mender may keep some of the matches.
    is_mended: bool,
    removals: Vec<Removal>,
    input_bytes: u64,
}

impl Profiler<'_> {
    /// Measures `files` without the fields that `request` drops: raw, and compressed with the
    /// profiler's cost or else with both codecs.
    pub fn trim(&self, files: &FileSet, request: TrimRequest) -> Result<TrimReport> {
        /// One thread at a time does the editing, so more than this would only take memory.
        const MAX_THREADS: usize = 6;
        let mut profiler = self.without_external_data("trim")?.within_threads(MAX_THREADS);
        let costs =
            profiler.options.cost.take().map_or(vec![Cost::GZIP, Cost::ZSTD], |cost| vec![cost]);
        // A value that is taken out of `(other)` has no path of its own, so it could not be dropped.
        profiler.shows_overflow_values = false;
        profiler.sought_values = SoughtValues::of(&request.drop).map(Arc::new);
        files.keep_pipes()?;
        let walk = profiler.first_pass(files, request.output.is_some())?;
        if request.output.is_some() && walk.tally.findings.has_opened_fields {
            let message = remark![
                "a field is compressed or in an envelope, and would be written without it; leave out its ",
                Setting::BytesAs,
                ", or ",
                Setting::Write
            ];
            return Err(Error::usage(message));
        }
        let mut tally = Tally::default();
        let mut row_of_node = Vec::new();
        let mut coverages = Vec::new();
        let mut profile = profiler.name(walk, |named| {
            for pattern in &request.drop {
                let target = Target::new(pattern, Some(named.paths.plan));
                coverages.push(named.profile.coverage(&target));
            }
            row_of_node = named.paths.tally.ids().map(|node| named.row_of(node)).collect();
            tally = std::mem::take(&mut named.paths.tally);
        })?;
        let mut matches = Matches::none(&profile);
        let mut summary = Summary::default();
        for (pattern, coverage) in request.drop.iter().zip(&coverages) {
            summary.dropped.push(matches.add(&profile, pattern, coverage)?);
        }
        let warnings = judge_unseen(&profile, &matches, &request, &coverages, &mut summary)?;
        profile.remarks.warnings.extend(warnings);
        let is_strict = request.output.is_some() && !request.is_lenient;
        let mut output = request.output;
        if output.is_some() && profile.files.len() > 1 {
            return Err(Error::usage(remark![
                Setting::Write,
                " takes one input; trim each file on its own"
            ]));
        }
        if profile.remarks.damage_count > 0 && !request.is_lenient && output.take().is_some() {
            let warning = "nothing was written, since the input is damaged; ";
            profile.remarks.warnings.push(remark![
                warning,
                Setting::Lenient,
                " writes it all the same"
            ]);
        }
        let of_nodes = |of_rows: &[bool]| {
            row_of_node.iter().map(|row| row.is_some_and(|row| of_rows[row])).collect()
        };
        let paths = DroppedPaths {
            tally,
            is_dropped: of_nodes(&matches.is_dropped),
            is_match: of_nodes(&matches.is_match),
            is_dropped_by: matches.is_dropped_by.iter().map(|of_rows| of_nodes(of_rows)).collect(),
        };
        let mut trim = Trim {
            profiler,
            files,
            costs,
            paths,
            mendings: Mendings::default(),
            is_mended: false,
            removals: Vec::new(),
            input_bytes: profile.input_bytes(),
        };
        if let Some(objection) = trim.prepare(&profile, &matches, &request.drop)? {
            if is_strict {
                let way_out = " writes it all the same";
                return Err(Error::usage(remark![objection, "; ", Setting::Lenient, way_out]));
            }
            profile.remarks.warnings.push(objection);
        }
        if let Some(mut survey) = TableSurvey::new(&profile, &trim.paths) {
            trim.pass(&mut survey)?;
            trim.removals = survey.finish(&mut summary);
        }
        profile.remarks.warnings.extend(summary.warning_of_tables());
        let mut writer =
            output.map(|out| OutputWriter::new(out, request.compression)).transpose()?;
        let (trimmed_bytes, costs) = trim.run(writer.as_mut(), &mut summary)?;
        let written_bytes = writer.map(OutputWriter::finish).transpose()?;
        Ok(TrimReport { profile, summary, trimmed_bytes, costs, written_bytes })
    }

    /// New checksums would hide a fault in the data, so the old ones are verified if it `writes`.
    fn first_pass(&self, files: &FileSet, writes: bool) -> Result<FinishedWalk> {
        let (walk, ()) = self.walk_files(files, |inputs| {
            let mut verifier = ChecksumVerifier::default();
            let listener = writes.then_some(&mut verifier as &mut dyn Listener);
            let (mut walk, _) = self.walk(inputs, ((), ByteStream::new(listener)))?;
            verifier.add_damage(&mut walk.tally.findings);
            forget_harmless_overflow(&mut walk.tally);
            Ok((walk, ()))
        })?;
        Ok(walk)
    }
}

/// A full split has lost nothing, and needs no warning, if each later value was judged by its text.
fn forget_harmless_overflow(tally: &mut Tally) {
    let mut full_splits = std::mem::take(&mut tally.findings.full_splits);
    full_splits.retain(|&split| tally.find(split, &Step::Value(OTHER.into())).is_some());
    tally.findings.full_splits = full_splits;
}

/// The warnings about unseen bytes that would stay. If the result is to be written, any but damage
/// are an error. The damage goes in `summary`.
fn judge_unseen(
    profile: &Profile,
    matches: &Matches,
    request: &TrimRequest,
    coverages: &[Coverage],
    summary: &mut Summary,
) -> Result<Vec<Remark>> {
    let mut warnings = Vec::new();
    for (pattern, coverage) in request.drop.iter().zip(coverages) {
        let mut left = UnseenLeft::new(profile, matches, pattern, &coverage.unseen);
        if request.output.is_none() {
            warnings.extend(left.describe());
        }
        for damage in left.take_damage() {
            if !summary.kept.contains(&damage) {
                summary.kept.push(damage);
            }
        }
        if request.output.is_some()
            && let Some(refusal) = left.describe()
        {
            return Err(Error::usage(refusal));
        }
    }
    Ok(warnings)
}

impl Trim<'_, '_> {
    /// Finds out how to mend what the `patterns` leave. If the rest of the input cannot keep its
    /// meaning, this returns why, and just the matches will go.
    fn prepare(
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

    fn pass(&self, listener: &mut dyn Listener) -> Result<FinishedWalk> {
        let inputs = self.profiler.inputs_of(self.files)?;
        let (walk, _) =
            self.profiler.beside_meters().walk(inputs, ((), ByteStream::new(Some(listener))))?;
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
        Editor::new(&self.paths, packing, lengths, Sink::new(self.profiler.meters(costs), out))
    }

    /// The size of the result, raw and by each codec. Those are sizes after inflating, so what is
    /// written has an editor of its own, which compresses again.
    fn run(
        &self,
        writer: Option<&mut OutputWriter>,
        summary: &mut Summary,
    ) -> Result<(u64, Vec<TrimmedCost>)> {
        let sizer = |packing| self.editor(packing, LargeLengths::to_be_found(), &[], None);
        let costs_before = CostListener::new(self.profiler.meters(&self.costs), false);
        let sizers = (sizer(Packing::Inflated), writer.is_some().then(|| sizer(Packing::AsStored)));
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
        if let Some((sizer, writer)) = writing_sizer.zip(writer) {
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

fn unwritable(cause: io::Error) -> Error {
    Error::io("cannot write the result", cause)
}
