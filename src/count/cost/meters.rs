//! Cutting a stream into units, and long units into segments. The boundaries depend on offsets
//! alone, so the result is the same on any number of threads and from a pipe.

use super::basis::{Cost, CostBasis, CostUnit, UnitsUsed};
use super::charger::{FRACTIONS_PER_BYTE, Span};
use super::job::{CompressedTotals, Job, Segment};
use super::pool::JobPool;

use crate::base::error::{Error, Result};
use crate::input::framing::Framer;

/// Small units are gathered until a job has this many bytes.
const JOB_BYTES: usize = 256 << 10;

/// The size of a stream after compression.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct CompressedSize {
    pub basis: CostBasis,
    pub bytes: u64,
}

/// Measures one stream with any number of codecs. Only the first codec charges the accounts.
pub struct Meters {
    meters: Vec<Meter>,
    pool: JobPool,
    asked_unit: Option<CostUnit>,
    /// The unit of the current input.
    unit: CostUnit,
    /// Which kinds of unit the inputs so far have used. It is `None` before the first input.
    used: Option<UnitsUsed>,
    is_in_message: bool,
    /// The cost of the framing between messages that are compressed singly, which is its raw size.
    framing_cost: CompressedTotals,
}

/// Gathers the stream into jobs for one codec.
struct Meter {
    job: Job,
    /// The offset in `job.bytes` at which the current segment begins.
    start: usize,
    /// How many bytes before that segment belong to the same unit. Its matches may reach into them.
    history_bytes: usize,
}

impl Meter {
    /// Adds to the current segment. Each time that it is full, its job is submitted.
    fn add(&mut self, mut bytes: &[u8], mut spans: &mut [Span], pool: &mut JobPool) {
        loop {
            let room = self.start + self.job.cost.segment_bytes() - self.job.bytes.len();
            let Some(fitting) = bytes.split_off(..room) else {
                // The bytes do not fill the segment.
                self.job.bytes.extend_from_slice(bytes);
                self.job.spans.extend_from_slice(spans);
                return;
            };
            self.job.bytes.extend_from_slice(fitting);
            self.take_spans(&mut spans, room as u32);
            let unit_bytes = self.history_bytes + self.job.bytes.len() - self.start;
            self.end_segment();
            self.hand_over(unit_bytes.min(self.job.cost.window_bytes()), pool);
        }
    }

    /// Moves the spans that cover the next `bytes` to the job, and splits the last if it is longer.
    fn take_spans(&mut self, spans: &mut &mut [Span], mut bytes: u32) {
        while bytes > 0
            && let Some(span) = spans.first_mut()
        {
            let length = span.length.min(bytes);
            self.job.spans.push(Span { length, ..*span });
            span.length -= length;
            bytes -= length;
            if span.length == 0 {
                spans.split_off_first_mut();
            }
        }
    }

    fn end_segment(&mut self) {
        let range = self.start..self.job.bytes.len();
        let history_bytes = self.history_bytes;
        self.start = range.end;
        self.history_bytes = 0;
        if !range.is_empty() {
            self.job.segments.push(Segment { range, history_bytes });
        }
    }

    /// Submits the job, and begins the next with the last `history_bytes` of this one.
    fn hand_over(&mut self, history_bytes: usize, pool: &mut JobPool) {
        let mut next = Job::new(self.job.meter, self.job.cost);
        next.may_estimate = self.job.may_estimate;
        next.bytes.reserve(self.job.bytes.len());
        next.spans.reserve(self.job.spans.len());
        next.bytes.extend_from_slice(&self.job.bytes[self.job.bytes.len() - history_bytes..]);
        self.start = history_bytes;
        self.history_bytes = history_bytes;
        pool.submit(std::mem::replace(&mut self.job, next));
    }

    fn end_unit(&mut self, pool: &mut JobPool) {
        self.end_segment();
        if self.job.bytes.len() >= JOB_BYTES {
            self.hand_over(0, pool);
        }
    }
}

impl Meters {
    /// Of `threads`, this many should walk. Compressing is the larger part of the work.
    pub fn walking_threads(threads: usize) -> usize {
        threads.div_ceil(3)
    }

    /// The pool gets those of the `threads` that the walk does not use.
    pub fn new(costs: &[Cost], asked_unit: Option<CostUnit>, threads: usize) -> Self {
        let mut meters = Vec::new();
        for (index, &cost) in costs.iter().enumerate() {
            meters.push(Meter { job: Job::new(index, cost), start: 0, history_bytes: 0 });
        }
        Self {
            meters,
            pool: JobPool::new(threads - Self::walking_threads(threads)),
            asked_unit,
            unit: asked_unit.unwrap_or(CostUnit::File),
            used: None,
            is_in_message: false,
            framing_cost: CompressedTotals::default(),
        }
    }

    /// Lets the meters estimate the cost of tiny units from a sample. `add` must then get no spans.
    pub fn allow_estimates(&mut self) {
        for meter in &mut self.meters {
            meter.job.may_estimate = true;
        }
    }

    pub fn begin_input(&mut self, framer: Framer) {
        let usual = if framer.is_sent_singly { CostUnit::Message } else { CostUnit::File };
        self.unit = self.asked_unit.unwrap_or(usual);
        let unit = UnitsUsed::from(self.unit);
        self.used = Some(self.used.map_or(unit, |earlier| earlier.and(unit)));
    }

    pub fn begin_message(&mut self) {
        self.is_in_message = true;
    }

    /// Takes the next bytes. `spans` cover them exactly, or are empty in every call.
    pub fn add(&mut self, bytes: &[u8], mut spans: &mut [Span]) {
        if self.unit == CostUnit::Message && !self.is_in_message {
            let totals = &mut self.framing_cost;
            for meter in 0..self.meters.len() {
                totals.add_total(meter, bytes.len() as u64);
            }
            for span in spans {
                totals.charge(span.account as usize, u64::from(span.length) * FRACTIONS_PER_BYTE);
            }
            return;
        }
        // Only the first meter gets the spans, since only it charges the accounts.
        for meter in &mut self.meters {
            meter.add(bytes, std::mem::take(&mut spans), &mut self.pool);
        }
    }

    pub fn end_message(&mut self) {
        self.is_in_message = false;
        if self.unit == CostUnit::Message {
            self.end_unit();
        }
    }

    pub fn end_unit(&mut self) {
        self.is_in_message = false;
        for meter in &mut self.meters {
            meter.end_unit(&mut self.pool);
        }
    }

    /// Returns the compressed size for each codec, and the first codec's share for each account.
    /// Those shares are in `1 / FRACTIONS_PER_BYTE` of a byte.
    pub fn finish(self) -> Result<(Vec<CompressedSize>, Vec<u64>)> {
        let costs: Vec<_> = self.meters.iter().map(|meter| meter.job.cost).collect();
        let jobs = self.meters.into_iter().map(|meter| meter.job);
        let last_jobs = jobs.filter(|job| !job.segments.is_empty());
        let failure = |cause| Error::io("cannot compress", cause);
        let mut totals = self.pool.finish(last_jobs).map_err(failure)?;
        totals.merge(self.framing_cost);
        let unit = self.used.unwrap_or(self.unit.into());
        let mut sizes = Vec::new();
        for (meter, cost) in costs.into_iter().enumerate() {
            let bytes = totals.totals.get(meter).copied().unwrap_or(0);
            sizes.push(CompressedSize { basis: CostBasis { cost, unit }, bytes });
        }
        Ok((sizes, totals.accounts))
    }
}
