//! A read of the trace before its walk, for what the tracker cannot know from the packets so far:
//! when the trace begins and ends, and which slice each atrace end closes.

use std::sync::Mutex;

use super::atrace::Marker;
use super::clocks::Moment;
use super::fields::*;
use super::ftrace::COMPACT_LISTS;
use super::in_order::scan_and_apply;
use super::marker_queue::{CorrectedEnds, MARKERS_IN_A_LIST, MarkerQueue, TimedMarker};
use super::names::Names;
use super::packet::{FieldSet, Packet};
use super::scan::Step;
use super::slots::{ATRACE, SLICE_MARKERS, SPAN, TIME};
use super::state::TraceState;
use super::timestamps::Timestamps;
use crate::base::locking::{into_inner, lock};
use crate::base::waiting::Turn;
use crate::count::dialect::{OmittableValues, ReadAhead, Slots, SurveyPass};

/// The timestamps of these packets do not show when there was data. The tracing service writes most
/// of them, and ftrace events have timestamps of their own.
const NOT_DATA: FieldSet = FieldSet::of(&[
    CLOCK_SNAPSHOT,
    SERVICE_EVENT,
    EXTENSION_DESCRIPTOR,
    TRACE_CONFIG,
    TRACE_STATS,
    FTRACE_STATS,
    FTRACE_EVENTS,
]);

const NOTHING: Slots = Slots::of(&[]);

pub struct Survey {
    /// Where the key `time` counts from: when tracing started, or else the first timestamp.
    pub origin: Option<i64>,
    /// The time that the data spans, if `SPAN` is wanted and no limit has cut the read short.
    pub span_nanos: Option<u64>,
    /// Whether much of the data lies far outside the time from the start of tracing to its end.
    pub has_data_outside: bool,
    pub atrace_ends: CorrectedEnds,
    /// The names that those ends refer to.
    pub names: Names,
    /// Whether a limit stopped the read early, or left atrace ends uncorrected.
    pub is_partial: bool,
}

impl Survey {
    /// Reads as much of the trace as the `wanted` keys need, which for most is nothing.
    pub fn of(wanted: Slots, read_ahead: ReadAhead) -> Self {
        let queue = MarkerQueue::new();
        let surveyor = Surveyor {
            wanted,
            state: TraceState::default(),
            first_start_in_file: None,
            earliest_start: None,
            latest_end: None,
            timestamps: Timestamps::default(),
            markers: Vec::new(),
            queue: &queue,
            packet_time: Moment::Unset,
        };
        let needs = surveyor.needs();
        let shared =
            SharedSurveyor { surveyor: surveyor.into(), needs: needs.into(), queue: &queue };
        let has_met_limit = needs != NOTHING && !read_ahead(&shared);
        let Surveyor {
            first_start_in_file,
            earliest_start,
            latest_end,
            timestamps,
            markers,
            state,
            ..
        } = into_inner(shared.surveyor);
        queue.push(markers);
        let atrace_ends = queue.finish();
        let recorded = earliest_start.unwrap_or(i64::MIN)..=latest_end.unwrap_or(i64::MAX);
        let mut span_nanos = None;
        if wanted.has(SPAN) && !has_met_limit {
            span_nanos = timestamps.span_nanos(&recorded);
        }
        Self {
            origin: first_start_in_file.or_else(|| timestamps.first()),
            span_nanos,
            has_data_outside: wanted.has(SPAN) && timestamps.has_much_data_outside(&recorded),
            is_partial: has_met_limit || atrace_ends.is_partial,
            atrace_ends,
            names: state.sequences.names,
        }
    }
}

struct SharedSurveyor<'q> {
    surveyor: Mutex<Surveyor<'q>>,
    /// A copy of `Surveyor::needs` that a thread can read before its turn. The set only shrinks, so
    /// a thread that reads a stale value still scans for everything that is needed.
    needs: Mutex<Slots>,
    queue: &'q MarkerQueue,
}

impl SurveyPass for SharedSurveyor<'_> {
    fn take(&self, packets: &[&[u8]], turn: Turn) -> bool {
        let needs = *lock(&self.needs);
        let packets = &mut packets.iter().copied();
        scan_and_apply(
            packets,
            needs,
            OmittableValues::default(),
            turn,
            &self.surveyor,
            #[inline(always)]
            |surveyor, step| surveyor.apply(step),
        );
        let needs = lock(&self.surveyor).needs();
        *lock(&self.needs) = needs;
        needs != NOTHING
    }

    fn between_turns(&self) {
        self.queue.pair_if_idle();
    }
}

struct Surveyor<'q> {
    wanted: Slots,
    state: TraceState,
    /// The origin of the key `time`. Concatenated traces have several starts.
    first_start_in_file: Option<i64>,
    /// With `latest_end`, the bounds of the data that counts for the span.
    earliest_start: Option<i64>,
    latest_end: Option<i64>,
    timestamps: Timestamps,
    /// The markers that are not in the queue yet.
    markers: Vec<TimedMarker>,
    queue: &'q MarkerQueue,
    packet_time: Moment,
}

impl Surveyor<'_> {
    /// The span needs every timestamp. The key `time` needs them only until the start is known.
    fn needs_times(&self) -> bool {
        self.wanted.has(SPAN) || (self.wanted.has(TIME) && self.first_start_in_file.is_none())
    }

    /// What the rest of the trace must be scanned for. Here `TIME` asks for timestamps, and
    /// `SLICE_MARKERS` for markers with their times.
    fn needs(&self) -> Slots {
        let mut needs = NOTHING;
        if self.wanted.has(ATRACE) {
            needs = needs.with(Slots::of(&[SLICE_MARKERS]));
        }
        if self.needs_times() {
            needs = needs.with(Slots::of(&[TIME]));
        }
        needs
    }

    #[inline(always)]
    fn apply(&mut self, step: &Step) {
        match *step {
            Step::Packet(ref packet) => self.take_packet(packet),
            Step::Event { packet, ref event } => {
                let moment = self.state.event_time(event).unwrap_or(self.packet_time);
                self.note_time(moment, packet.len());
            }
            Step::Bundle { to_boot_time } => self.state.to_boot_time = to_boot_time,
            Step::FtraceEvent { message, timestamp, .. } => {
                self.note_time(self.state.kernel_time(timestamp), message.len());
            }
            Step::CompactSched(compact) => self.take_compact_sched(compact),
            Step::Marker { timestamp, ref marker, .. } => self.take_marker(timestamp, marker),
            Step::Name { .. } | Step::Fact(_) | Step::CompactFact { .. } => {}
        }
    }

    fn take_packet(&mut self, packet: &Packet) {
        self.state.enter(packet);
        self.packet_time = self.state.packet_time(packet);
        if let Some(event) = packet.message(SERVICE_EVENT)
            && let Some(nanos) = self.packet_time.nanos()
        {
            if is_set(event, TRACING_STARTED) {
                self.first_start_in_file.get_or_insert(nanos);
                self.earliest_start = Some(nanos.min(self.earliest_start.unwrap_or(nanos)));
            }
            if is_set(event, TRACING_DISABLED) {
                self.latest_end = self.latest_end.max(Some(nanos));
            }
        }
        // The time of a packet with a track event is noted with that event.
        if packet.event.is_none() && !packet.has_any(NOT_DATA) {
            self.note_time(self.packet_time, packet.bytes.len());
        }
    }

    /// Notes the first and the last time of each list in a `CompactSched`, and divides its bytes
    /// evenly among those times.
    fn take_compact_sched(&mut self, compact: &[u8]) {
        let share = compact.len().div_ceil(2 * COMPACT_LISTS.len());
        for list in &COMPACT_LISTS {
            let first = integers(compact, list.timestamps).next();
            // Each timestamp after the first is a delta.
            let last = integers(compact, list.timestamps).reduce(u64::wrapping_add);
            self.note_time(self.state.kernel_time(first), share);
            self.note_time(self.state.kernel_time(last), share);
        }
    }

    #[inline(always)]
    fn take_marker(&mut self, timestamp: Option<u64>, marker: &Marker) {
        let Some(edge) = marker.edge(self.state.machine) else { return };
        let nanos = self.state.marker_nanos(timestamp);
        let name = marker.name.map(|name| self.state.sequences.names.of(name));
        self.markers.push(TimedMarker { edge, nanos, name });
        if self.markers.len() == MARKERS_IN_A_LIST {
            let empty = Vec::with_capacity(MARKERS_IN_A_LIST);
            self.queue.push(std::mem::replace(&mut self.markers, empty));
        }
    }

    #[inline(always)]
    fn note_time(&mut self, moment: Moment, bytes: usize) {
        if let Some(nanos) = moment.nanos()
            && self.needs_times()
        {
            self.timestamps.add(nanos, bytes);
        }
    }
}
