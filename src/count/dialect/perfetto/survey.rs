//! A read of the trace before its walk, for what the tracker cannot know from the packets so far:
//! when the trace begins and ends, and which slice each atrace end closes.

use std::sync::Mutex;

use super::backlog::{Backlog, before_turn};
use super::days::Days;
use super::fields::*;
use super::lookout::{self, Needs, Sight};
use super::names::{Name, Names};
use super::pairing::{Corrections, Pairing};
use super::slices::{Lane, Phase, Slices};
use super::timekeeper::{Stamp, Timekeeper};
use super::{ATRACE, SPAN, TIME};
use crate::base::locking::{into_inner, lock};
use crate::base::waiting::Ticket;
use crate::count::dialect::{ReadAhead, Slots};

/// Past this, later ends are paired in the order of the file.
const MAX_CORRECTION_BYTES: usize = 32 << 20;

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
        let surveyor = Surveyor {
            wanted,
            timekeeper: Timekeeper::new(),
            started: None,
            disabled: None,
            days: Days::default(),
            in_file_order: Slices::new(),
            pairing: Pairing::new(Some(None)),
            names: Names::default(),
            machine: 0,
            to_boot_time: 0,
        };
        let first_needs = surveyor.needs();
        let surveyor = Mutex::new(surveyor);
        // Needs only shrink, so a thread that scans by stale ones finds all that is needed.
        let needs = Mutex::new(first_needs);
        let survey = |packets: &[&[u8]], ticket: Ticket| {
            let earlier_needs = *lock(&needs);
            let mut rest = packets.iter();
            let mut apply = |sights: &[Sight]| {
                let mut surveyor = lock(&surveyor);
                sights.iter().for_each(|sight| surveyor.apply(sight));
            };
            let mut backlog = Backlog::new(ticket, &mut apply);
            lookout::scan(
                before_turn(&mut rest, ticket),
                earlier_needs,
                #[inline(always)]
                |sight| backlog.push(sight),
            );
            backlog.work_off();

            let surveyor = &mut *lock(&surveyor);
            lookout::scan(
                rest,
                earlier_needs,
                #[inline(always)]
                |sight| surveyor.apply(&sight),
            );
            *lock(&needs) = surveyor.needs();
            surveyor.needs().any()
        };
        let has_read_enough = !first_needs.any() || read_ahead(&survey);
        let surveyor = into_inner(surveyor);
        let is_partial = !has_read_enough || wanted.has(ATRACE) && !surveyor.pairs();
        let bounds = surveyor.days.bounds();
        Self {
            origin: surveyor.started.or(bounds.map(|(first, _)| first)),
            span_nanos: bounds
                .filter(|_| wanted.has(SPAN) && has_read_enough)
                .map(|(first, last)| last.abs_diff(first)),
            atrace_names: if wanted.has(ATRACE) {
                surveyor.pairing.finish()
            } else {
                Corrections::none()
            },
            names: surveyor.names,
            is_partial,
        }
    }
}

struct Surveyor {
    wanted: Slots,
    timekeeper: Timekeeper,
    started: Option<i64>,
    disabled: Option<i64>,
    days: Days,
    /// The open slices as the tracker will see them.
    in_file_order: Slices<SliceName>,
    pairing: Pairing<SliceName>,
    names: Names,
    /// The machine of the current packet, and what turns the times of its bundle into boot time.
    machine: u32,
    to_boot_time: i64,
}

impl Surveyor {
    fn pairs(&self) -> bool {
        self.wanted.has(ATRACE) && self.pairing.correction_bytes < MAX_CORRECTION_BYTES
    }

    fn needs_times(&self) -> bool {
        self.wanted.has(SPAN) || self.wanted.has(TIME) && self.started.is_none()
    }

    fn needs(&self) -> Needs {
        Needs { markers: self.pairs(), times: self.needs_times() }
    }

    #[inline(always)]
    fn apply(&mut self, sight: &Sight) {
        match *sight {
            Sight::Packet(packet) => self.packet(packet),
            Sight::Bundle { to_boot_time } => self.to_boot_time = to_boot_time,
            Sight::KernelTime(timestamp) if self.needs_times() => {
                self.note_time(self.kernel_nanos(timestamp));
            }
            Sight::Marker { timestamp, phase, track, pid, name } if self.pairs() => {
                let nanos = self.kernel_nanos(timestamp).or(timestamp.map(|raw| raw as i64));
                let lane = Lane::new(ATRACE.0, self.machine, track, pid);
                self.pair(phase, nanos.unwrap_or(0), lane, name);
            }
            Sight::KernelTime(_) | Sight::Marker { .. } => {}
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

    fn pair(&mut self, phase: Phase, nanos: i64, lane: Lane, name: Option<&[u8]>) {
        let name = if phase == Phase::End {
            self.in_file_order.end(lane).flatten()
        } else {
            let name = name.map(|name| self.names.of(name));
            self.in_file_order.begin(lane, name.clone());
            name
        };
        self.pairing.add(phase, nanos, lane, name);
    }
}
