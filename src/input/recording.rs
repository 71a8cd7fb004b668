//! What a trace says about its own recording: how long that ran, and what it lost.

use std::sync::Arc;

pub const NANOS_PER_SECOND: u64 = 1_000_000_000;

/// Ends an error such as "... needs the time that a trace covers, and it", for a trace whose
/// [`Recording::covered_nanos`] is not known.
pub const HAS_NO_TIME: &str =
    "does not give that; if it joins several recordings, give each by itself";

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
    /// The time that the timestamps span, without the first and last hundredth of the data. It is
    /// known only if the run has asked for it.
    pub span_nanos: Option<u64>,
    /// Whether the trace joins several recordings, and does not say what time each of them covers.
    pub has_unknown_time: bool,
    pub buffers: Vec<BufferUse>,
    /// The events that the kernel overwrote before they were read.
    pub lost_events: u64,
    /// The trace's encoded config, if the run has asked for it. No stored result keeps it.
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
    /// The chunks that came after the buffer was full.
    #[prost(uint64, tag = "4")]
    pub discarded_chunks: u64,
    /// The bytes of the discarded chunks, estimated from the mean size of the other chunks.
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

    /// The time that the kept data covers, if that is known and above 0.
    ///
    /// That is the duration, times the share of the bytes that were kept. But if a full buffer has
    /// discarded chunks, they may have come in one short burst, so their share of the bytes says
    /// nothing about time. Then, or if there is no duration, the span of the timestamps is used.
    pub fn covered_nanos(&self) -> Option<u64> {
        if self.has_unknown_time {
            return None;
        }
        let is_full = self.sum_of(|buffer| buffer.discarded_chunks) > 0;
        let covered = match self.kept_share_of_duration() {
            Some(nanos) if !is_full => nanos,
            _ => self.span_nanos?,
        };
        if covered > 0 { Some(covered) } else { None }
    }

    /// Sets the span of the timestamps. If one of several buffers has lost data, the others still
    /// have timestamps from the lost period, so the span is too long. It is then capped at the kept
    /// share of the duration, and is unknown without a duration.
    pub fn set_span(&mut self, span_nanos: u64) {
        let used_buffers = self.buffers.iter().filter(|buffer| buffer.written_bytes > 0).count();
        if used_buffers > 1 && self.sum_of(BufferUse::lost_bytes) > 0 {
            self.span_nanos = self.kept_share_of_duration().map(|nanos| nanos.min(span_nanos));
        } else {
            self.span_nanos = Some(span_nanos);
        }
    }

    /// The duration, times the share of all the writers' bytes that the buffers have kept.
    fn kept_share_of_duration(&self) -> Option<u64> {
        let nanos = self.nanos?;
        let written = self.sum_of(|buffer| buffer.written_bytes);
        let kept = written.saturating_sub(self.sum_of(|buffer| buffer.overwritten_bytes));
        let all = written.saturating_add(self.sum_of(|buffer| buffer.discarded_bytes));
        if all == 0 {
            return Some(nanos);
        }
        Some((u128::from(nanos) * u128::from(kept) / u128::from(all)) as u64)
    }
}
