//! What dropping some fields saves, raw and compressed, and the input without them.
//!
//! The input is read several times, so that memory stays flat however large a field is. The first
//! pass decides the guesses, and so the paths to drop. The last writes and measures the result.
//! Between them come the passes that the input needs:
//!
//! - A trace is surveyed for what its packets need of each other.
//! - A format with tables or series of metrics is surveyed too, one whole message at a time.
//! - One pass compresses the input as it is, and finds the new length of each message that is too
//!   large to hold.

mod checksums;
mod choice;
mod dropped_paths;
mod editor;
mod equal_series;
mod kept_matches;
mod matches;
mod mending;
mod output;
mod packets;
mod passes;
mod recordable;
mod references;
mod request;
mod sink;
mod summary;
mod tables;
mod unseen;

use self::choice::DropSelection;
use self::output::OutputWriter;
use self::passes::Passes;
pub use self::request::TrimRequest;
pub(crate) use self::summary::{CompressedSavings, KeptReason, NamedAmount, Summary};
use crate::base::compression::Compression;
use crate::base::error::{Error, Result};
use crate::base::remark::remark;
use crate::base::setting::Setting;
use crate::count::cost::Cost;
use crate::count::dialect::Dialect;
use crate::count::tally::Findings;
use crate::input::files::FileSet;
use crate::ops::diff::is_same_for_any_cost_unit;
use crate::profile::Profile;
use crate::run::Profiler;

/// What a trim saves.
#[derive(Debug)]
pub struct TrimReport {
    /// The profile of the input.
    pub(crate) profile: Profile,
    pub(crate) summary: Summary,
    pub(crate) trimmed_bytes: u64,
    pub(crate) costs: Vec<CompressedSavings>,
    written_bytes: Option<u64>,
}

impl TrimReport {
    /// The size of what was written, if anything was. Damaged input is written only on request.
    pub fn written_bytes(&self) -> Option<u64> {
        self.written_bytes
    }
}

impl Profiler<'_> {
    /// Measures `files` without the fields that `request` drops: raw, and compressed with the
    /// profiler's cost. Without a cost, a trim that writes nothing uses the codecs that the format
    /// is sent in, or else gzip and zstd.
    pub fn trim(&self, files: &FileSet, request: TrimRequest) -> Result<TrimReport> {
        /// One thread at a time does the editing, so more than this would only take memory.
        const MAX_THREADS: usize = 6;
        let mut run = self.start().without_external_data("trim")?.within_threads(MAX_THREADS);
        let asked_cost = run.options.cost.take();
        files.copy_pipes_to_files()?;
        let DropSelection { mut profile, dropped, mut summary } =
            DropSelection::new(&mut run, files, &request)?;

        let codecs = match asked_cost {
            Some(cost) => vec![cost],
            // Compressing would take most of the time that writing does.
            None if request.output.is_some() => Vec::new(),
            None => usual_costs(&profile).to_vec(),
        };
        let mut compression = request.compression;
        if compression == Compression::Auto && must_stay_snappy(&profile, &dropped.tally.findings) {
            compression = Compression::Snappy;
        }

        // A strict trim writes nothing that is damaged, or that readers may misread.
        let mut output = request.output;
        let is_strict = output.is_some() && !request.is_lenient;
        let way_out = remark!["; ", Setting::Lenient, " writes it all the same"];
        if is_strict && profile.remarks.damage_count > 0 {
            output = None;
            let warning = "nothing was written, since the input is damaged";
            profile.remarks.warnings.push(remark![warning, way_out.clone()]);
        }
        let mut passes = Passes::new(run, files, dropped, profile.input_bytes());
        if let Some(objection) = passes.prepare(&profile, &request.drop)? {
            if is_strict {
                return Err(Error::usage(remark![objection, way_out]));
            }
            profile.remarks.warnings.push(objection);
        }
        passes.survey_tables(&profile, &mut summary)?;
        profile.remarks.warnings.extend(summary.warning_about_tables());
        profile.remarks.warnings.extend(passes.survey_series(&profile)?);

        let mut writer =
            output.map(|out| OutputWriter::new(out, compression, asked_cost)).transpose()?;
        let (trimmed_bytes, costs) =
            passes.write_and_measure(&profile, &codecs, writer.as_mut(), &mut summary)?;
        let written_bytes = writer.map(OutputWriter::finish).transpose()?;
        if written_bytes.is_some()
            && let Some(data_file) = profile.remarks.data_files.first()
        {
            let warning = format!(
                "the result loads only with its data files beside it, such as {}",
                data_file.display()
            );
            profile.remarks.warnings.push(warning);
        }
        Ok(TrimReport { profile, summary, trimmed_bytes, costs, written_bytes })
    }
}

/// The codecs that the format of `profile` is sent in, or else gzip and zstd.
fn usual_costs(profile: &Profile) -> &'static [Cost] {
    match profile.root_type().and_then(Dialect::of_root) {
        Some(dialect) if !dialect.sent_with.is_empty() => dialect.sent_with,
        _ => &[Cost::GZIP, Cost::ZSTD],
    }
}

/// Whether the input is one request that came in Snappy, of a format whose receivers take nothing
/// else, as Prometheus's do.
fn must_stay_snappy(profile: &Profile, findings: &Findings) -> bool {
    usual_costs(profile) == [Cost::SNAPPY]
        && findings.codecs.contains(&Compression::Snappy)
        && is_same_for_any_cost_unit(profile)
}
