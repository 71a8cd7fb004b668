//! Reading what a trace says about its own recording: its start, its end and its losses.

use std::collections::{BTreeMap, BTreeSet};

use super::fields::*;
use super::packet::Packet;
use crate::base::wire::Tag;
use crate::count::dialect::{ReportReader, SelfReport};
use crate::input::recording::{BufferUse, Recording};

pub const SELF_REPORT: SelfReport = SelfReport {
    root_field: PACKET,
    fields: &[SERVICE_EVENT, TRACE_STATS, FTRACE_STATS],
    is_relevant,
    reader: || Box::<Statistics>::default(),
};

/// Writers fill a trace's buffers in chunks, which have this size unless they ask for another.
const USUAL_CHUNK_BYTES: u64 = 4096;
/// trace_processor accepts no more CPUs than this. Higher CPU numbers share one count here.
const MAX_CPUS: u64 = 1024;

/// Of the service's events, only the start and the end of tracing matter. It also reports each
/// flush and each read of its buffers, which can be thousands.
fn is_relevant(tag: Tag, payload: &[u8]) -> bool {
    tag != SERVICE_EVENT || is_set(payload, TRACING_STARTED) || is_set(payload, TRACING_DISABLED)
}

#[derive(Default)]
struct Statistics {
    /// When tracing started and when it was disabled. Traces that were joined end to end into one
    /// file have several of each.
    starts: BTreeSet<u64>,
    ends: BTreeSet<u64>,
    /// The buffers of the joined traces before the current one.
    earlier_buffers: Vec<BufferUse>,
    buffers: Vec<BufferUse>,
    overruns_by_cpu: BTreeMap<u64, Overruns>,
    /// The events that the kernel overwrote during the joined traces before the current one.
    earlier_lost_events: u64,
}

/// The kernel's count of overwritten events, when tracing began and when it ended.
#[derive(Default)]
struct Overruns {
    at_start: u64,
    at_end: u64,
}

impl ReportReader for Statistics {
    fn take(&mut self, packet: &[u8]) {
        const BUFFER_STATS: u32 = 1;
        let packet = Packet::of(packet);
        if let Some(event) = packet.message(SERVICE_EVENT) {
            self.service_event(event, packet.timestamp);
        }
        // The counts are cumulative, so the latest statistics replace the earlier ones.
        if let Some(stats) = packet.message(TRACE_STATS) {
            self.buffers = payloads(stats, BUFFER_STATS).map(buffer_use).collect();
        }
        if let Some(stats) = packet.message(FTRACE_STATS) {
            self.ftrace_stats(stats);
        }
    }

    fn finish(self: Box<Self>) -> Recording {
        let mut recording = Recording { nanos: self.duration(), ..Recording::default() };
        recording.lost_events = self.lost_events();
        recording.buffers = [self.earlier_buffers, self.buffers].concat();
        // Joined traces have a known duration only if each has a start and an end, and no losses.
        if self.starts.len() > 1 || self.ends.len() > 1 {
            let has_lost_data = recording.sum_of(BufferUse::lost_bytes) > 0;
            recording.has_unknown_time = has_lost_data || self.starts.len() != self.ends.len();
        }
        recording
    }
}

impl Statistics {
    fn service_event(&mut self, event: &[u8], timestamp: Option<u64>) {
        if is_set(event, TRACING_STARTED)
            && let Some(start) = timestamp
        {
            let is_new = self.starts.insert(start);
            if is_new && self.starts.len() > 1 {
                self.earlier_buffers.append(&mut self.buffers);
                self.earlier_lost_events = self.lost_events();
                self.overruns_by_cpu.clear();
            }
        }
        if is_set(event, TRACING_DISABLED) {
            self.ends.extend(timestamp);
        }
    }

    /// The events that the kernel has overwritten so far, on all CPUs.
    fn lost_events(&self) -> u64 {
        let mut lost = self.earlier_lost_events;
        for cpu in self.overruns_by_cpu.values() {
            lost = lost.saturating_add(cpu.at_end.saturating_sub(cpu.at_start));
        }
        lost
    }

    /// The time from the first start to the last end, without the gaps from an end to the next
    /// start. Time in which the machine sleeps counts too.
    fn duration(&self) -> Option<u64> {
        let mut start = *self.starts.first()?;
        let last_end = *self.ends.last()?;
        let mut nanos = last_end.checked_sub(start)?;
        for &next_start in self.starts.range(..last_end) {
            if let Some(end) = self.ends.range(start..next_start).next_back() {
                nanos -= next_start - end;
            }
            start = next_start;
        }
        Some(nanos)
    }

    fn ftrace_stats(&mut self, stats: &[u8]) {
        const PHASE: u32 = 1;
        const START_OF_TRACE: u64 = 1;
        const CPU_STATS: u32 = 2;
        const CPU: u32 = 1;
        const OVERRUN: u32 = 3;
        let is_start = last_integer(stats, PHASE) == Some(START_OF_TRACE);
        for of_cpu in payloads(stats, CPU_STATS) {
            let cpu = last_integer(of_cpu, CPU).unwrap_or(0).min(MAX_CPUS);
            let overruns = self.overruns_by_cpu.entry(cpu).or_default();
            let count = if is_start { &mut overruns.at_start } else { &mut overruns.at_end };
            *count = last_integer(of_cpu, OVERRUN).unwrap_or(0);
        }
    }
}

fn buffer_use(stats: &[u8]) -> BufferUse {
    const BYTES_WRITTEN: u32 = 1;
    const CHUNKS_WRITTEN: u32 = 2;
    const CHUNKS_OVERWRITTEN: u32 = 3;
    const BUFFER_SIZE: u32 = 12;
    const BYTES_OVERWRITTEN: u32 = 13;
    const CHUNKS_DISCARDED: u32 = 18;
    const WRITER_PACKET_LOSS: u32 = 19;
    let integer = |number| last_integer(stats, number).unwrap_or(0);
    let written_bytes = integer(BYTES_WRITTEN);
    let written_chunks = integer(CHUNKS_WRITTEN);
    let discarded_chunks = integer(CHUNKS_DISCARDED);
    let chunk_bytes = written_bytes.checked_div(written_chunks).unwrap_or(USUAL_CHUNK_BYTES);
    // An old service counts only the chunks that it overwrites.
    let overwritten_bytes = last_integer(stats, BYTES_OVERWRITTEN)
        .unwrap_or(integer(CHUNKS_OVERWRITTEN).saturating_mul(chunk_bytes));
    BufferUse {
        size_bytes: integer(BUFFER_SIZE),
        written_bytes,
        overwritten_bytes,
        discarded_chunks,
        discarded_bytes: discarded_chunks.saturating_mul(chunk_bytes),
        writer_losses: integer(WRITER_PACKET_LOSS),
    }
}
