//! A job: some segments that one thread compresses, and whose cost it charges to accounts.
//!
//! A unit here is what is compressed on its own: a file or a message. A long one is cut into
//! segments, so that threads can share it. An account is a number under which the caller wants the
//! cost of some bytes summed.

use std::io;
use std::ops::Range;

use zstd::zstd_safe::{self, CCtx, CParameter};

use super::basis::{Algorithm, Cost};
use super::charger::{Charger, Span};
use super::zlib::{Deflater, GZIP_WRAPPER_BYTES};
use super::{deflate_tokens, snappy_tokens, zstd_tokens};

pub struct Job {
    /// The index of the meter that the job is for.
    pub meter: usize,
    pub cost: Cost,
    pub bytes: Vec<u8>,
    /// Runs of bytes, each with its account, that cover the segments in order. It is empty if only
    /// the total is wanted, as it must be with `may_estimate`.
    pub spans: Vec<Span>,
    pub segments: Vec<Segment>,
    /// Whether tiny units after the first `SAMPLED_UNITS` may be estimated instead of compressed.
    pub may_estimate: bool,
}

/// A unit under this size is tiny: nearly all of its time goes to setting up the codec's tables.
const TINY_BYTES: usize = 256;
/// A job compresses this many tiny units, and estimates the cost of its other tiny units from them.
const SAMPLED_UNITS: usize = 400;

/// The tiny units of one job. The first are compressed as a sample, and the others are skipped.
#[derive(Default)]
struct TinyUnits {
    sampled_count: usize,
    sampled_bytes: u64,
    sample_cost: u64,
    skipped_bytes: u64,
}

/// A unit, or a part of a long one.
pub struct Segment {
    /// Where it lies in the job's `bytes`.
    pub range: Range<usize>,
    /// How many bytes before the range belong to the same unit. Matches may reach back into them.
    pub history_bytes: usize,
}

/// The compressed sizes that some jobs have measured.
#[derive(Default)]
pub struct CompressedTotals {
    /// The compressed bytes, by meter.
    pub totals: Vec<u64>,
    /// The compressed size of each account, in units of `1 / FRACTIONS_PER_BYTE` of a byte.
    pub accounts: Vec<u64>,
}

/// Adds zeros to `sums` until it has this `index`.
fn make_room(sums: &mut Vec<u64>, index: usize) {
    sums.resize(sums.len().max(index + 1), 0);
}

impl CompressedTotals {
    pub fn add_total(&mut self, meter: usize, bytes: u64) {
        make_room(&mut self.totals, meter);
        self.totals[meter] += bytes;
    }

    pub fn charge(&mut self, account: usize, scaled_cost: u64) {
        make_room(&mut self.accounts, account);
        self.accounts[account] += scaled_cost;
    }

    pub fn merge(&mut self, other: Self) {
        for (meter, bytes) in other.totals.into_iter().enumerate() {
            self.add_total(meter, bytes);
        }
        for (account, scaled_cost) in other.accounts.into_iter().enumerate() {
            self.charge(account, scaled_cost);
        }
    }
}

impl Job {
    pub fn new(meter: usize, cost: Cost) -> Self {
        Self {
            meter,
            cost,
            bytes: Vec::new(),
            spans: Vec::new(),
            segments: Vec::new(),
            may_estimate: false,
        }
    }

    pub fn run(&self, totals: &mut CompressedTotals) -> io::Result<()> {
        let mut charger = None;
        if let Some(last_account) = self.spans.iter().map(|span| span.account).max() {
            make_room(&mut totals.accounts, last_account as usize);
            charger = Some(Charger::new(&self.spans, &mut totals.accounts));
        }
        let mut compressor = Compressor::new(self.cost)?;
        let mut stream = Vec::new();
        let mut total = 0;
        let mut tiny = TinyUnits::default();
        for Segment { range, history_bytes } in &self.segments {
            let (before, plain) =
                self.bytes[range.start - history_bytes..range.end].split_at(*history_bytes);
            let is_tiny = self.may_estimate && before.is_empty() && plain.len() < TINY_BYTES;
            if is_tiny && tiny.sampled_count == SAMPLED_UNITS {
                tiny.skipped_bytes += plain.len() as u64;
                continue;
            }
            let cost_bytes = compressor.compress(before, plain, &mut stream)?;
            total += cost_bytes as u64;
            if is_tiny {
                tiny.sampled_count += 1;
                tiny.sampled_bytes += plain.len() as u64;
                tiny.sample_cost += cost_bytes as u64;
            }
            let Some(charger) = &mut charger else { continue };
            // The two sizes can differ, since only a unit's first segment pays for the codec's header.
            charger.begin_segment(stream.len(), cost_bytes);
            let charge = |tokens: &[_], end_bit| charger.block(tokens, end_bit);
            let read = match self.cost.codec {
                Algorithm::Gzip => deflate_tokens::read(&stream, charge),
                Algorithm::Zstd => zstd_tokens::read(&stream, plain, charge),
                Algorithm::Snappy => snappy_tokens::read(&stream, charge),
            };
            if read.is_none() || charger.end_segment() != plain.len() {
                return Err(io::Error::other("tokens were misread; this is a bug in protoprofile"));
            }
        }
        // The skipped units are taken to compress as well as the sample did.
        total += tiny.skipped_bytes * tiny.sample_cost / tiny.sampled_bytes.max(1);
        totals.add_total(self.meter, total);
        Ok(())
    }
}

/// A codec with the state that it keeps from one segment to the next.
enum Compressor<'a> {
    Gzip(Deflater),
    Zstd { context: CCtx<'a>, level: u8 },
    Snappy(Box<snap::raw::Encoder>),
}

impl<'a> Compressor<'a> {
    fn new(cost: Cost) -> io::Result<Self> {
        Ok(match cost.codec {
            Algorithm::Gzip => Self::Gzip(Deflater::new(cost.level)?),
            Algorithm::Zstd => Self::Zstd { context: CCtx::create(), level: cost.level },
            Algorithm::Snappy => Self::Snappy(Box::new(snap::raw::Encoder::new())),
        })
    }

    /// Compresses `plain` into `stream`, and returns how many bytes that costs. A unit has one
    /// header, which is paid for by the segment that has nothing `before` it.
    fn compress(
        &mut self,
        before: &'a [u8],
        plain: &[u8],
        stream: &mut Vec<u8>,
    ) -> io::Result<usize> {
        let is_first = before.is_empty();
        match self {
            Self::Gzip(deflater) => {
                deflater.deflate(before, plain, stream)?;
                let wrapper = if is_first { GZIP_WRAPPER_BYTES } else { 0 };
                Ok(stream.len() + wrapper)
            }
            Self::Zstd { context, level } => {
                compress_with_zstd(context, *level, before, plain, stream)
                    .map_err(|code| io::Error::other(zstd_safe::get_error_name(code)))?;
                let header = zstd_tokens::header_bytes(stream).unwrap_or(0);
                Ok(if is_first { stream.len() } else { stream.len() - header })
            }
            Self::Snappy(encoder) => {
                *stream = encoder.compress_vec(plain)?;
                Ok(stream.len())
            }
        }
    }
}

fn compress_with_zstd<'a>(
    context: &mut CCtx<'a>,
    level: u8,
    before: &'a [u8],
    plain: &[u8],
    frame: &mut Vec<u8>,
) -> zstd_safe::SafeResult {
    context.set_parameter(CParameter::CompressionLevel(level.into()))?;
    // Without this, matches could reach into `before` from further away than the window allows.
    context.set_parameter(CParameter::ForceMaxWindow(!before.is_empty()))?;
    context.ref_prefix(before)?;
    frame.clear();
    frame.reserve(zstd_safe::compress_bound(plain.len()));
    context.compress2(frame, plain)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::count::cost::FRACTIONS_PER_BYTE;

    /// Runs, noise of any alphabet and copies, so that every kind of block and table occurs.
    fn any_bytes(rng: &mut fastrand::Rng) -> Vec<u8> {
        let mut bytes = vec![0];
        let longest = 1 << rng.u32(1..16);
        for _ in 0..rng.usize(..(400_000 / longest).min(3_000)) {
            let length = rng.usize(..longest);
            let start = rng.usize(..bytes.len());
            let alphabet = rng.u8(..);
            match rng.u8(..4) {
                0 => bytes.resize(bytes.len() + length, alphabet),
                1 => bytes.extend((0..length).map(|_| rng.u8(..=alphabet))),
                _ => bytes.extend_from_within(start..(start + length).min(bytes.len())),
            }
        }
        bytes
    }

    #[test]
    fn tokens_cover_the_input_and_other_accounts_move_no_cost() {
        for seed in 0..200 {
            let rng = &mut fastrand::Rng::with_seed(seed);
            let name = match seed % 5 {
                0 => "snappy".into(),
                1 | 2 => format!("gzip:{}", rng.u8(1..10)),
                _ => format!("zstd:{}", rng.u8(1..18)),
            };
            let bytes = any_bytes(rng);
            let cost = name.parse().unwrap();
            let history_bytes = if rng.bool() { rng.usize(..bytes.len()) } else { 0 };
            let mut ends = [(); 2].map(|()| rng.usize(..=bytes.len() - history_bytes) as u32);
            ends.sort_unstable();
            let lengths =
                [ends[0], ends[1] - ends[0], (bytes.len() - history_bytes) as u32 - ends[1]];
            let totals = |lengths: &[u32]| {
                let spans = (0..).zip(lengths).map(|(account, &length)| Span { account, length });
                let segments = vec![Segment { range: history_bytes..bytes.len(), history_bytes }];
                let mut totals = CompressedTotals::default();
                let job = Job {
                    bytes: bytes.clone(),
                    spans: spans.collect(),
                    segments,
                    ..Job::new(0, cost)
                };
                job.run(&mut totals).map(|()| totals).expect(&name)
            };
            let fine = totals(&lengths);
            let coarse = totals(&[ends[1], lengths[2]]);
            assert_eq!(fine.accounts.iter().sum::<u64>(), fine.totals[0] * FRACTIONS_PER_BYTE);
            assert_eq!(fine.accounts[2], coarse.accounts[1], "seed {seed}");
        }
    }
}
