//! The durations and losses of the traces in a profile, together.

use super::Profile;
use crate::base::pattern::Pattern;
use crate::base::remark::Remark;
use crate::base::text::counted;
use crate::input::FileFacts;
use crate::input::recording::{BufferUse, NANOS_PER_SECOND, Recording, seconds};

/// Whether `per` asks to divide by time. It does so for a trace, which has no path of that name.
pub fn is_second(per: &Pattern) -> bool {
    per.to_string() == "second"
}

#[derive(Debug, Clone)]
pub struct TraceSummary {
    /// The sum of the durations, if every trace has one.
    pub nanos: Option<u64>,
    /// The sum of the times that the kept data covers, if each is known.
    pub covered_nanos: Option<u64>,
    pub buffers: Vec<BufferUse>,
    pub lost_events: u64,
}

impl TraceSummary {
    /// The summary of those `files` that are traces, if any is.
    pub fn of(files: &[FileFacts]) -> Option<Self> {
        let recordings = Vec::from_iter(files.iter().filter_map(|file| file.recording.as_deref()));
        // A time is known only if every file of the traces' type has a recording.
        let first_root = &files.iter().find(|file| file.recording.is_some())?.root;
        let is_whole =
            files.iter().all(|file| file.root != *first_root || file.recording.is_some());
        let total = |figure: fn(&Recording) -> Option<u64>| {
            if !is_whole {
                return None;
            }
            recordings.iter().try_fold(0_u64, |sum, one| Some(sum.saturating_add(figure(one)?)))
        };
        Some(Self {
            nanos: total(|recording| recording.nanos),
            covered_nanos: total(Recording::covered_nanos),
            buffers: recordings.iter().flat_map(|recording| &recording.buffers).copied().collect(),
            lost_events: recordings
                .iter()
                .fold(0, |sum, recording| sum.saturating_add(recording.lost_events)),
        })
    }
}

/// What a size is divided by: a number of matches, or of nanoseconds. The unit of those is a second.
#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub struct Units {
    pub count: u64,
    pub are_nanos: bool,
}

impl Units {
    pub const ONE: Self = Self { count: 1, are_nanos: false };

    fn count_of_one(self) -> u128 {
        if self.are_nanos { NANOS_PER_SECOND.into() } else { 1 }
    }

    pub fn add(&mut self, more: Self) {
        self.count = self.count.saturating_add(more.count);
        self.are_nanos |= more.are_nanos;
    }

    /// What an amount for `each` unit comes to for them all, rounded down.
    pub fn times(self, each: u64) -> u64 {
        (u128::from(each) * u128::from(self.count) / self.count_of_one())
            .try_into()
            .unwrap_or(u64::MAX)
    }

    /// What an amount for `all` the units comes to for one, rounded down.
    pub fn share_of(self, all: u128) -> u64 {
        let share = all.saturating_mul(self.count_of_one()).checked_div(self.count.into());
        share.unwrap_or(0).try_into().unwrap_or(u64::MAX)
    }

    /// The number of units as JSON and CSV show it. It is whole unless it is of seconds.
    pub fn number(self) -> serde_json::Number {
        if self.are_nanos
            && let Some(seconds) = serde_json::Number::from_f64(seconds(self.count))
        {
            return seconds;
        }
        self.count.into()
    }
}

impl Profile {
    /// The matches of `per`, or the time that the traces cover. The count is 0 if there is none.
    pub(crate) fn units(&self, per: &Pattern) -> Units {
        if is_second(per)
            && let Some(trace) = &self.trace
        {
            return Units { count: trace.covered_nanos.unwrap_or(0), are_nanos: true };
        }
        Units { count: self.rows.sum(&self.rows.matches(per)).count, are_nanos: false }
    }
}

/// A warning for each kind of loss, with its amount over all `files`.
pub fn loss_warnings(files: &[FileFacts]) -> Vec<Remark> {
    let recordings = Vec::from_iter(files.iter().filter_map(|file| file.recording.as_deref()));
    let total = |figure: fn(&BufferUse) -> u64| {
        recordings.iter().fold(0_u64, |sum, recording| sum.saturating_add(recording.sum_of(figure)))
    };
    let mut warnings = Vec::new();
    if let overwritten @ 1.. = total(|buffer| buffer.overwritten_bytes) {
        let written = total(|buffer| buffer.written_bytes).max(overwritten);
        let percent = (100.0 * overwritten as f64 / written as f64).round();
        let held = match recordings[..] {
            [only] => {
                seconds_held(only).map(|seconds| format!("; at this rate it holds {seconds:.2} s"))
            }
            _ => None,
        };
        warnings.push(format!(
            "a ring buffer overwrote {}, which is {percent}% of what was written{}",
            counted(overwritten, "byte"),
            held.unwrap_or_default(),
        ));
    }
    if let chunks @ 1.. = total(|buffer| buffer.discarded_chunks) {
        warnings.push(format!(
            "a full buffer discarded {}, or about {}, so the data ends early",
            counted(chunks, "chunk"),
            counted(total(|buffer| buffer.discarded_bytes), "byte"),
        ));
    }
    if let losses @ 1.. = total(|buffer| buffer.writer_losses) {
        warnings.push(format!(
            "writers lost packets {} before they reached a buffer",
            counted(losses, "time")
        ));
    }
    let lost_events =
        recordings.iter().fold(0_u64, |sum, recording| sum.saturating_add(recording.lost_events));
    if lost_events > 0 {
        warnings.push(format!(
            "the kernel overwrote {} before they were read; raise buffer_size_kb or lower drain_period_ms",
            counted(lost_events, "ftrace event"),
        ));
    }
    warnings.into_iter().map(Remark::from).collect()
}

/// The seconds of data that fit in the ring buffer that is overwritten soonest.
fn seconds_held(recording: &Recording) -> Option<f64> {
    let seconds = seconds(recording.nanos?);
    let rings = recording
        .buffers
        .iter()
        .filter(|buffer| buffer.overwritten_bytes > 0 && buffer.written_bytes > 0);
    rings
        .map(|ring| seconds * ring.size_bytes as f64 / ring.written_bytes as f64)
        .min_by(f64::total_cmp)
}
