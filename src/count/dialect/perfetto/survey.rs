//! A read of the trace before its walk, for what the tracker cannot know from the packets so far:
//! when the trace begins and ends, and which slice each atrace end closes.

use std::sync::Mutex;

use super::backlog::{Backlog, before_turn};
use super::days::Days;
use super::fields::*;
use super::lookout::{self, Needs, Sight};
use super::marker_queue::{MARKERS_IN_A_LIST, MarkerQueue, TimedMarker};
use super::names::{Name, Names};
use super::pairing::Corrections;
use super::slices::Lane;
use super::timekeeper::{Stamp, Timekeeper};
use super::{ATRACE, SPAN, TIME};
use crate::base::locking::{into_inner, lock};
use crate::base::waiting::Turn;
use crate::count::dialect::{ReadAhead, Slots, Surveying};

/// The name of a slice, if it has one.
pub type SliceName = Option<Name>;

pub struct Survey {
    /// When tracing started, or else the first timestamp.
    pub origin: Option<i64>,
    pub span_nanos: Option<u64>,
    pub atrace_names: Corrections<SliceName>,
    /// What those names are from.
    pub names: Names,
    /// Whether a limit has kept a part of the trace from being read.
    pub is_partial: bool,
}

impl Survey {
    /// Reads as much of the trace as the `wanted` keys need, which for most is nothing.
    pub fn of(wanted: Slots, read_ahead: ReadAhead) -> Self {
        let queue = MarkerQueue::new();
        let surveyor = Surveyor {
            wanted,
            timekeeper: Timekeeper::new(),
            started: None,
            disabled: None,
            days: Days::default(),
            markers: Vec::new(),
            queue: &queue,
            names: Names::default(),
            machine: 0,
            to_boot_time: 0,
        };
        let needs = surveyor.needs();
        let shared =
            SharedSurveyor { surveyor: surveyor.into(), needs: needs.into(), queue: &queue };
        let has_read_enough = !needs.any() || read_ahead(&shared);
        let Surveyor { started, days, markers, names, .. } = into_inner(shared.surveyor);
        queue.push(markers);
        let (atrace_names, lacks_later_ends) = queue.finish();
        let bounds = days.bounds();
        Self {
            origin: started.or(bounds.map(|(first, _)| first)),
            span_nanos: bounds
                .filter(|_| wanted.has(SPAN) && has_read_enough)
                .map(|(first, last)| last.abs_diff(first)),
            atrace_names,
            names,
            is_partial: !has_read_enough || lacks_later_ends,
        }
    }
}

struct SharedSurveyor<'q> {
    surveyor: Mutex<Surveyor<'q>>,
    /// Needs only shrink, so a thread that scans by stale ones finds all that is needed.
    needs: Mutex<Needs>,
    queue: &'q MarkerQueue,
}

impl Surveying for SharedSurveyor<'_> {
    fn take(&self, packets: &[&[u8]], turn: Turn) -> bool {
        let needs = *lock(&self.needs);
        let mut rest = packets.iter();
        let mut apply = |sights: &[Sight]| {
            let mut surveyor = lock(&self.surveyor);
            sights.iter().for_each(|sight| surveyor.apply(sight));
        };
        let mut backlog = Backlog::new(turn, &mut apply);
        lookout::scan(
            before_turn(&mut rest, turn),
            needs,
            #[inline(always)]
            |sight| backlog.push(sight),
        );
        backlog.work_off();

        let surveyor = &mut *lock(&self.surveyor);
        lookout::scan(
            rest,
            needs,
            #[inline(always)]
            |sight| surveyor.apply(&sight),
        );
        *lock(&self.needs) = surveyor.needs();
        surveyor.needs().any()
    }

    fn between_turns(&self) {
        self.queue.work_off();
    }
}

struct Surveyor<'q> {
    wanted: Slots,
    timekeeper: Timekeeper,
    started: Option<i64>,
    disabled: Option<i64>,
    days: Days,
    /// The markers that are not in the queue yet.
    markers: Vec<TimedMarker>,
    queue: &'q MarkerQueue,
    names: Names,
    /// The machine of the current packet, and what turns the times of its bundle into boot time.
    machine: u32,
    to_boot_time: i64,
}

impl Surveyor<'_> {
    fn needs_times(&self) -> bool {
        self.wanted.has(SPAN) || self.wanted.has(TIME) && self.started.is_none()
    }

    fn needs(&self) -> Needs {
        Needs { markers: self.wanted.has(ATRACE), times: self.needs_times() }
    }

    #[inline(always)]
    fn apply(&mut self, sight: &Sight) {
        match *sight {
            Sight::Packet(packet) => self.packet(packet),
            Sight::Bundle { to_boot_time } => self.to_boot_time = to_boot_time,
            Sight::KernelTime(timestamp) if self.needs_times() => {
                self.note_time(self.kernel_nanos(timestamp));
            }
            Sight::Marker { timestamp, phase, track, pid, name } => {
                let nanos = self.kernel_nanos(timestamp).or(timestamp.map(|raw| raw as i64));
                let lane = Lane::new(ATRACE.0, self.machine, track, pid);
                let name = name.map(|name| self.names.of(name));
                self.markers.push(TimedMarker { phase, nanos: nanos.unwrap_or(0), lane, name });
                if self.markers.len() == MARKERS_IN_A_LIST {
                    let empty = Vec::with_capacity(MARKERS_IN_A_LIST);
                    self.queue.push(std::mem::replace(&mut self.markers, empty));
                }
            }
            Sight::KernelTime(_) => {}
        }
    }

    #[inline(always)]
    fn kernel_nanos(&self, timestamp: Option<u64>) -> Option<i64> {
        self.timekeeper.kernel_moment(self.machine, timestamp, self.to_boot_time).nanos()
    }

    fn packet(&mut self, packet: &[u8]) {
        let stamp = Stamp::of(packet);
        self.machine = stamp.machine();
        let nanos = self.timekeeper.read(&stamp).moment.nanos();
        if !stamp.is_about_trace {
            self.note_time(nanos);
        } else if let Some(event) = last_payload(packet, SERVICE_EVENT.number()) {
            // An event in a clock that nothing relates to the trace's own still has its place.
            let nanos = nanos
                .or(last_integer(packet, TIMESTAMP.number()).and_then(|raw| raw.try_into().ok()));
            self.started = self.started.or(nanos.filter(|_| is_set(event, TRACING_STARTED)));
            self.disabled = self.disabled.max(nanos.filter(|_| is_set(event, TRACING_DISABLED)));
        }
    }

    /// Logs and the kernel's buffers may hold data from long before tracing started.
    fn note_time(&mut self, nanos: Option<i64>) {
        let is_during_trace = |&nanos: &i64| {
            self.started.is_none_or(|start| nanos >= start)
                && self.disabled.is_none_or(|end| nanos <= end)
        };
        if let Some(nanos) = nanos.filter(is_during_trace) {
            self.days.add(nanos);
        }
    }
}
