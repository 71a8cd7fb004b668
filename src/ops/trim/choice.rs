//! The first pass of a trim, which decides what is dropped.

use std::sync::Arc;

use super::checksums::ChecksumVerifier;
use super::dropped_paths::DroppedPaths;
use super::matches::Matches;
use super::request::TrimRequest;
use super::summary::Summary;
use super::unseen::RemainingUnseen;
use crate::base::error::{Error, Result};
use crate::base::remark::{Remark, remark};
use crate::base::setting::Setting;
use crate::count::dialect::Dialect;
use crate::count::plan::{OTHER, SoughtValues};
use crate::count::probe::ByteStream;
use crate::count::tally::{Step, Tally};
use crate::input::files::FileSet;
use crate::input::{FileFacts, Framing};
use crate::profile::{Coverage, Profile, Target};
use crate::run::{FinishedWalk, Run};

/// The profile of the input, and what the patterns match in it.
pub struct DropSelection {
    pub profile: Profile,
    pub dropped: DroppedPaths,
    pub summary: Summary,
}

impl DropSelection {
    /// Reads `files` once, and sets `run` up to read them in the same way again. A trim that writes
    /// fails here if the result cannot be one file, or if unseen bytes in it may hold a match.
    pub fn new(run: &mut Run, files: &FileSet, request: &TrimRequest) -> Result<Self> {
        // A report may give a large value in `(other)` a row of its own. No node of the tally
        // counts that row, so a later pass could not find its fields to drop them.
        run.shows_overflow_values = false;
        run.sought_values = SoughtValues::of(&request.drop).map(Arc::new);
        let writes = request.output.is_some();
        let walk = first_pass(run, files, writes)?;
        let has_opened_fields = walk.tally.findings.has_opened_fields;
        // The tally and the row of each node are available only while the profile is being built.
        let mut tally = Tally::default();
        let mut row_of_node = Vec::new();
        let mut coverages = Vec::new();
        let mut profile = run.profile_with(walk, |named| {
            for pattern in &request.drop {
                let target = Target::new(pattern, Some(named.paths.plan));
                coverages.push(named.profile.coverage(&target));
            }
            row_of_node = named.paths.tally.ids().map(|node| named.row_of(node)).collect();
            tally = std::mem::take(&mut named.paths.tally);
        })?;
        if writes {
            require_writable(&profile, has_opened_fields)?;
        }
        let mut matches = Matches::none(&profile);
        let mut summary = Summary::default();
        for (pattern, coverage) in request.drop.iter().zip(&coverages) {
            summary.dropped.push(matches.add(&profile, pattern, coverage)?);
        }
        let warnings = judge_unseen(&profile, &matches, request, &coverages, &mut summary)?;
        profile.remarks.warnings.extend(warnings);
        Ok(Self { profile, dropped: DroppedPaths { tally, row_of_node, matches }, summary })
    }
}

/// Walks the inputs. A trim that `writes` TFRecords gives them new checksums, which would hide a
/// fault in the data, so it also verifies the old ones.
fn first_pass(run: &Run, files: &FileSet, writes: bool) -> Result<FinishedWalk> {
    let (mut walk, ()) = run.walk_files(files, |inputs| run.walk(inputs, ()))?;
    forget_harmless_overflow(&mut walk.tally);
    if writes && walk.tally.findings.framings.contains(&Framing::TfRecord) {
        let mut verifier = ChecksumVerifier::default();
        run.walk(run.inputs_of(files)?, ((), ByteStream::new(Some(&mut verifier))))?;
        verifier.add_damage(&mut walk.tally.findings);
    }
    Ok(walk)
}

/// Withdraws the warning about each full split that has nothing in `(other)`. That can happen in a
/// trim, which still tests each value past the limit against its patterns.
fn forget_harmless_overflow(tally: &mut Tally) {
    let mut full_splits = std::mem::take(&mut tally.findings.full_splits);
    full_splits.retain(|&split| tally.find(split, &Step::Value(OTHER.into())).is_some());
    tally.findings.full_splits = full_splits;
}

/// An error if the result cannot be written as one file in the form of the input.
/// `has_opened_fields` says whether a bytes field was decompressed or taken out of an envelope.
fn require_writable(profile: &Profile, has_opened_fields: bool) -> Result<()> {
    // In OTLP's JSON, the names of the fields tell traces from logs. A trim writes binary, which
    // has no names.
    let needs_json = |name: &str| Dialect::of_root(name).is_some_and(Dialect::mixes_root_types);
    let mut roots = profile.rows.iter().filter(|row| row.is_root_message());
    let cause = if has_opened_fields {
        let start = "a field is compressed or in an envelope, and would be written without it";
        remark![start, "; leave out its ", Setting::BytesAs, ", or ", Setting::Write]
    } else if profile.files.len() > 1 {
        let mut advice = String::from(" takes one input; trim each file on its own");
        let can_be_named = |file: &&FileFacts| file.messages > 0 && file.archive.is_none();
        if let Some(example) = profile.files.iter().find(can_be_named) {
            advice += &format!(", such as {}", example.path);
        }
        remark![Setting::Write, advice]
    } else if profile.is_mixed() && roots.any(|row| needs_json(&row.type_name)) {
        remark![
            "its records differ in type, which binary would not show; trim each signal on its own"
        ]
    } else {
        return Ok(());
    };
    Err(Error::usage(cause))
}

/// Handles the unseen bytes that would stay although they may hold a match, and returns the
/// warnings. A value that lists several names, such as the category `ipc,toplevel`, gets a warning.
/// Damage is added to `summary`. Other unseen bytes are an error if the result is to be written. If
/// nothing is written, they and the damage get a warning.
fn judge_unseen(
    profile: &Profile,
    matches: &Matches,
    request: &TrimRequest,
    coverages: &[Coverage],
    summary: &mut Summary,
) -> Result<Vec<Remark>> {
    let mut warnings = Vec::new();
    for (pattern, coverage) in request.drop.iter().zip(coverages) {
        let mut left = RemainingUnseen::new(profile, matches, pattern, &coverage.unseen);
        warnings.extend(left.take_groups());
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
