//! The durations and losses of the traces in a profile, together.

use crate::base::remark::Remark;
use crate::base::text::counted;
use crate::input::FileFacts;
use crate::input::recording::{BufferUse, Recording, seconds};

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
        let recordings = recordings(files);
        let trace_type = &files.iter().find(|file| file.recording.is_some())?.root;
        // A time is known only if every file of the traces' type has a recording that gives it.
        let lacks_recording =
            |file: &FileFacts| file.root == *trace_type && file.recording.is_none();
        let total = |time_of: fn(&Recording) -> Option<u64>| {
            if files.iter().any(lacks_recording) {
                return None;
            }
            recordings.iter().try_fold(0_u64, |sum, one| Some(sum.saturating_add(time_of(one)?)))
        };
        Some(Self {
            nanos: total(|recording| recording.nanos),
            covered_nanos: total(Recording::covered_nanos),
            buffers: recordings.iter().flat_map(|recording| &recording.buffers).copied().collect(),
            lost_events: lost_events(&recordings),
        })
    }
}

fn recordings(files: &[FileFacts]) -> Vec<&Recording> {
    files.iter().filter_map(|file| file.recording.as_deref()).collect()
}

fn lost_events(recordings: &[&Recording]) -> u64 {
    recordings.iter().map(|recording| recording.lost_events).fold(0, u64::saturating_add)
}

/// A warning for each kind of loss, with its amount over all `files`.
pub fn loss_warnings(files: &[FileFacts]) -> Vec<Remark> {
    let recordings = recordings(files);
    let total = |figure: fn(&BufferUse) -> u64| {
        recordings.iter().fold(0_u64, |sum, recording| sum.saturating_add(recording.sum_of(figure)))
    };
    let mut warnings = Vec::new();
    let overwritten = total(|buffer| buffer.overwritten_bytes);
    if overwritten > 0 {
        let written = total(|buffer| buffer.written_bytes).max(overwritten);
        let percent = (100.0 * overwritten as f64 / written as f64).round();
        let bytes = counted(overwritten, "byte");
        let mut warning =
            format!("a ring buffer overwrote {bytes}, which is {percent}% of what was written");
        if let [recording] = recordings[..]
            && !recording.has_unknown_time
            && let Some(seconds) = seconds_held(recording)
        {
            warning += &format!("; at this rate it holds {seconds:.2} s");
        }
        warnings.push(warning);
    }
    let chunks = total(|buffer| buffer.discarded_chunks);
    if chunks > 0 {
        warnings.push(format!(
            "a full buffer discarded {}, or about {}, so the data ends early",
            counted(chunks, "chunk"),
            counted(total(|buffer| buffer.discarded_bytes), "byte"),
        ));
    }
    let losses = total(|buffer| buffer.writer_losses);
    if losses > 0 {
        warnings.push(format!(
            "writers lost packets {} before they reached a buffer",
            counted(losses, "time")
        ));
    }
    let lost_events = lost_events(&recordings);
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
    let is_ring = |buffer: &&BufferUse| buffer.overwritten_bytes > 0 && buffer.written_bytes > 0;
    let held_by = |ring: &BufferUse| seconds * ring.size_bytes as f64 / ring.written_bytes as f64;
    recording.buffers.iter().filter(is_ring).map(held_by).min_by(f64::total_cmp)
}
