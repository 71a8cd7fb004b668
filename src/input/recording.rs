//! What a trace says about its own recording: how long that ran, and what it lost.

use std::sync::Arc;

pub const NANOS_PER_SECOND: u64 = 1_000_000_000;

pub fn seconds(nanos: u64) -> f64 {
    nanos as f64 / NANOS_PER_SECOND as f64
}

pub fn nanos(seconds: f64) -> u64 {
    (seconds * NANOS_PER_SECOND as f64).round() as u64
}

#[derive(Debug, Clone, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Recording {
    /// The time from the start of tracing to its end, if the trace gives both.
    pub nanos: Option<u64>,
    /// The time that the data spans without its first and last hundredth, if that was sought.
    pub span_nanos: Option<u64>,
    pub buffers: Vec<BufferUse>,
    /// The events that the kernel overwrote before they were read.
    pub lost_events: u64,
    /// The encoded config, if that was sought. No stored result keeps it.
    pub config: Option<Arc<[u8]>>,
}

/// What went through one buffer. Saved profiles keep it as this message.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, prost::Message)]
pub struct BufferUse {
    #[prost(uint64, tag = "1")]
    pub size_bytes: u64,
    #[prost(uint64, tag = "2")]
    pub written_bytes: u64,
    /// What a ring buffer has overwritten.
    #[prost(uint64, tag = "3")]
    pub overwritten_bytes: u64,
    /// What came after the buffer was full. The trace counts only the chunks, so their bytes are
    /// reckoned by the mean size of the others.
    #[prost(uint64, tag = "4")]
    pub discarded_chunks: u64,
    #[prost(uint64, tag = "5")]
    pub discarded_bytes: u64,
    /// How often a writer lost packets before they reached the buffer.
    #[prost(uint64, tag = "6")]
    pub writer_losses: u64,
}

impl BufferUse {
    pub fn lost_bytes(&self) -> u64 {
        self.overwritten_bytes.saturating_add(self.discarded_bytes)
    }
}

impl Recording {
    pub fn sum_of(&self, figure: impl Fn(&BufferUse) -> u64) -> u64 {
        self.buffers.iter().map(figure).fold(0, u64::saturating_add)
    }

    /// Takes the span of the timestamps. Where there are several buffers, a quiet one has data from
    /// long after a busy one was full. So the span is at most the kept share of the whole time.
    pub fn set_span(&mut self, span_nanos: Option<u64>) {
        self.span_nanos = span_nanos;
        let Some(span) = span_nanos else { return };
        let used = Vec::from_iter(self.buffers.iter().filter(|buffer| buffer.written_bytes > 0));
        let has_lost_nothing = used.iter().any(|buffer| buffer.lost_bytes() == 0);
        let whole = match self.nanos {
            Some(nanos) if used.len() > 1 => nanos,
            None if has_lost_nothing => span,
            _ => return,
        };
        self.span_nanos = Some(span.min(self.kept_share_of(whole)));
    }

    /// `nanos`, times the share of all the writers' bytes that the buffers have kept.
    fn kept_share_of(&self, nanos: u64) -> u64 {
        let written = self.sum_of(|buffer| buffer.written_bytes);
        let kept = written.saturating_sub(self.sum_of(|buffer| buffer.overwritten_bytes));
        let all = written.saturating_add(self.sum_of(|buffer| buffer.discarded_bytes));
        let share = (u128::from(nanos) * u128::from(kept)).checked_div(all.into());
        share.map_or(nanos, |share| share as u64)
    }

    /// The time that the kept data covers, if that is known and above 0.
    pub fn covered_nanos(&self) -> Option<u64> {
        let is_full = self.sum_of(|buffer| buffer.discarded_chunks) > 0;
        let covered = match self.nanos {
            Some(nanos) if !is_full => self.kept_share_of(nanos),
            _ => self.span_nanos?,
        };
        if covered > 0 { Some(covered) } else { None }
    }
}
