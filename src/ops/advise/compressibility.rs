//! The gzip and zstd sizes of uncompressed inputs: measured, or estimated from a sample.

use crate::base::error::Result;
use crate::count::cost::{CompressedSize, Cost, CostUnit, Meters};
use crate::count::dialect::Dialect;
use crate::input::files::FileSet;
use crate::input::{FileKind, Progress};
use crate::ops::diff::is_same_for_any_cost_unit;
use crate::profile::Profile;
use crate::run::Run;

/// Compressing more bytes than this would take most of the run, so a sample is used if it can be.
const MAX_EXACT_BYTES: u64 = 64 << 20;
/// With more messages than this, the cost of the tiny ones may be estimated from some of them.
const MAX_EXACT_MESSAGES: u64 = 100_000;

/// Evenly spaced excerpts of the input. Each is several times as long as its codec's window. A
/// shorter one would lose too many back-references to the data before it.
struct Sampling {
    cost: Cost,
    excerpts: u64,
    excerpt_bytes: u64,
}

const SAMPLINGS: [Sampling; 2] = [
    Sampling { cost: Cost::GZIP, excerpts: 32, excerpt_bytes: 256 << 10 },
    Sampling { cost: Cost::ZSTD, excerpts: 8, excerpt_bytes: 4 << 20 },
];

#[derive(Default)]
pub struct Compressibility {
    /// The size with each codec. It is empty if the inputs are compressed already.
    pub sizes: Vec<CompressedSize>,
    pub is_exact: bool,
}

/// The codec that every receiver of the messages of `profile` accepts, if the format has one.
pub fn protocol_codec(profile: &Profile) -> Option<Cost> {
    Dialect::of_root(profile.root_type()?)?.sent_with.first().copied()
}

impl Run<'_> {
    /// The size of `files` with gzip and zstd. Unless they are sampled, it also measures the user's
    /// cost and the protocol's codec. `whole` is the profile of all the files.
    pub(super) fn compressibility(
        &self,
        files: &FileSet,
        whole: &Profile,
    ) -> Result<Compressibility> {
        let total = whole.total_bytes();
        let is_stored_plain = total == whole.input_bytes();
        if !is_stored_plain {
            return Ok(Compressibility::default());
        }
        // A sample is taken without a walk. So it cannot stand for a stream, whose messages may
        // each be compressed on their own.
        let are_whole_files = is_same_for_any_cost_unit(whole)
            && files.first_of_kind(FileKind::MessageList).is_none();
        let is_sampled = |codec| SAMPLINGS.iter().any(|sampling| sampling.cost == codec);
        if total > MAX_EXACT_BYTES
            && are_whole_files
            && protocol_codec(whole).is_none_or(is_sampled)
        {
            let mut sizes = Vec::new();
            for sampling in &SAMPLINGS {
                sizes.extend(self.estimate(files, total, sampling)?);
            }
            return Ok(Compressibility { sizes, is_exact: false });
        }
        let mut costs = Vec::from_iter(self.options.cost);
        for cost in [Cost::GZIP, Cost::ZSTD].into_iter().chain(protocol_codec(whole)) {
            if !costs.contains(&cost) {
                costs.push(cost);
            }
        }
        let may_estimate = whole.messages() > MAX_EXACT_MESSAGES;
        let (_, sizes) = self.walk_files(files, |inputs| {
            let mut meters = self.meters(&costs);
            if may_estimate {
                meters.allow_estimates();
            }
            self.walk_with_meters(inputs, meters)
        })?;
        // One file that is compressed whole is never estimated, however many messages it has.
        let is_compressed_whole = whole.files.len() == 1
            && sizes.iter().all(|size| size.basis.unit.single() == Some(CostUnit::File));
        Ok(Compressibility { sizes, is_exact: !may_estimate || is_compressed_whole })
    }

    /// Compresses a sample of the files, which are treated as one sequence of `total` bytes.
    fn estimate(
        &self,
        files: &FileSet,
        total: u64,
        sampling: &Sampling,
    ) -> Result<Vec<CompressedSize>> {
        let stride = total / sampling.excerpts;
        let unsampled = stride - sampling.excerpt_bytes;
        let mut meters =
            Meters::new(&[sampling.cost], Some(CostUnit::File), self.options.thread_count());
        // An excerpt is taken wherever the position is a multiple of the stride. With this start,
        // each excerpt is centred in one stride's worth of the input.
        let mut position = unsampled / 2 + sampling.excerpt_bytes;
        let mut sampled = 0;
        for input in files.inputs() {
            self.progress.require_not_cancelled()?;
            let mut source = input.open(&Progress::default())?;
            while !source.peek(1).is_empty() {
                let offset_in_stride = position % stride;
                if offset_in_stride < sampling.excerpt_bytes {
                    let bytes = source.peek((sampling.excerpt_bytes - offset_in_stride) as usize);
                    let length = bytes.len() as u64;
                    meters.add(bytes, &mut []);
                    // This makes each excerpt compress on its own.
                    meters.end_unit();
                    sampled += length;
                    position += source.skip(length);
                } else {
                    position += source.skip(stride - offset_in_stride);
                }
            }
            source.stored().check()?;
        }
        let (mut sizes, _) = meters.finish()?;
        for size in &mut sizes {
            size.bytes = (size.bytes as f64 * total as f64 / sampled.max(1) as f64) as u64;
        }
        Ok(sizes)
    }
}
