//! A read of the trace before its walk, for what the tracker cannot know from the packets so far:
//! when the trace begins and ends, and which slice each atrace end closes.

use std::collections::BTreeMap;
use std::sync::Arc;

use ahash::AHashMap;
use xxhash_rust::xxh3::xxh3_64;

use super::fields::*;
use super::ftrace::{self, FtraceEvent};
use super::pairing::{Corrections, Pairing};
use super::slices::{Lane, Phase, SliceValue, Slices};
use super::timekeeper::{Stamp, Timekeeper};
use super::{ATRACE, SPAN, TIME};
use crate::count::dialect::{ReadAhead, Slots, Text};

/// Past this, later ends are paired in the order of the file.
const MAX_CORRECTION_BYTES: usize = 32 << 20;
const MAX_SHARED_NAMES: usize = 10_000;

pub const DAY_NANOS: i64 = 86_400 * 1_000_000_000;
const MINUTE_NANOS: i64 = 60 * 1_000_000_000;
const MAX_DAYS: usize = 10_000;

/// The name of a slice, if it has one.
pub type SliceName = Option<Arc<Text>>;

impl SliceValue for SliceName {
    fn held_bytes(&self) -> usize {
        self.as_ref().map_or(0, |text| text.bytes.len())
    }
}

pub struct Survey {
    /// When tracing started, or else the first timestamp.
    pub origin: Option<i64>,
    pub span_nanos: Option<u64>,
    pub atrace_names: Corrections<SliceName>,
    /// Whether a limit has kept a part of the trace from being read.
    pub is_partial: bool,
}

impl Survey {
    /// Reads as much of the trace as the `wanted` keys need, which for most is nothing.
    pub fn of(wanted: Slots, read_ahead: ReadAhead) -> Self {
        let mut surveyor = Surveyor {
            wanted,
            timekeeper: Timekeeper::new(),
            started: None,
            disabled: None,
            days: Days::default(),
            in_file_order: Slices::new(),
            pairing: Pairing::new(Some(None)),
            shared_names: AHashMap::new(),
        };
        let has_read_enough = !surveyor.needs_more()
            || read_ahead(&mut |packet| {
                surveyor.packet(packet);
                surveyor.needs_more()
            });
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
    /// Recent names by their hash, so that most slices need no allocation.
    shared_names: AHashMap<u64, Arc<Text>>,
}

impl Surveyor {
    fn pairs(&self) -> bool {
        self.wanted.has(ATRACE) && self.pairing.correction_bytes < MAX_CORRECTION_BYTES
    }

    fn needs_times(&self) -> bool {
        self.wanted.has(SPAN) || self.wanted.has(TIME) && self.started.is_none()
    }

    fn needs_more(&self) -> bool {
        self.pairs() || self.needs_times()
    }

    fn packet(&mut self, packet: &[u8]) {
        let stamp = Stamp::of(packet);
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
        for bundle in arrived_as(packet, FTRACE_EVENTS) {
            self.bundle(stamp.machine(), bundle);
        }
    }

    fn bundle(&mut self, machine: u32, bundle: &[u8]) {
        let ftrace::BundleOutline { to_boot_time, from_compact_sched } =
            ftrace::BundleOutline::of(bundle);
        let needs_times = self.needs_times();
        for event in ftrace::events(bundle) {
            if !needs_times && event.kind != ftrace::PRINT {
                continue;
            }
            let nanos =
                self.timekeeper.kernel_moment(machine, event.timestamp, to_boot_time).nanos();
            if needs_times {
                self.note_time(nanos);
            }
            if self.pairs() {
                self.pair(machine, &event, nanos.or(event.timestamp.map(|raw| raw as i64)));
            }
        }
        let Some(compact) = last_payload(from_compact_sched, ftrace::COMPACT_SCHED.number())
            .filter(|_| needs_times)
        else {
            return;
        };
        for list in &ftrace::COMPACT_LISTS {
            let deltas = || integers(compact, list.timestamps);
            for timestamp in [deltas().next(), deltas().reduce(u64::wrapping_add)] {
                self.note_time(
                    self.timekeeper.kernel_moment(machine, timestamp, to_boot_time).nanos(),
                );
            }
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

    fn pair(&mut self, machine: u32, event: &FtraceEvent, nanos: Option<i64>) {
        let Some(marker) = event.marker() else { return };
        let lane = Lane::new(ATRACE.0, machine, marker.track, marker.pid);
        let name = match marker.phase {
            Phase::Neither => return,
            Phase::End => self.in_file_order.end(lane).flatten(),
            Phase::Begin => marker.name.map(|name| self.shared(name)),
        };
        if marker.phase == Phase::Begin {
            self.in_file_order.begin(lane, name.clone());
        }
        self.pairing.add(marker.phase, nanos.unwrap_or(0), lane, name);
    }

    fn shared(&mut self, name: &[u8]) -> Arc<Text> {
        if self.shared_names.len() == MAX_SHARED_NAMES {
            self.shared_names.clear();
        }
        self.shared_names.entry(xxh3_64(name)).or_insert_with(|| Text::new(name).into()).clone()
    }
}

/// The timestamps of a trace by their day, so that a few that make no sense can be told from the rest.
#[derive(Default)]
struct Days {
    by_number: BTreeMap<i64, Day>,
    /// Writers put 0 for a time that they do not know, so it counts only in a trace that begins there.
    has_zero: bool,
}

struct Day {
    count: u64,
    first: i64,
    last: i64,
}

impl Days {
    fn add(&mut self, nanos: i64) {
        let number = nanos.div_euclid(DAY_NANOS);
        if nanos == 0 {
            self.has_zero = true;
        } else if let Some(day) = self.by_number.get_mut(&number) {
            day.count += 1;
            day.first = day.first.min(nanos);
            day.last = day.last.max(nanos);
        } else if self.by_number.len() < MAX_DAYS {
            self.by_number.insert(number, Day { count: 1, first: nanos, last: nanos });
        }
    }

    /// The first and the last timestamp of the run of days that has the most.
    fn bounds(&self) -> Option<(i64, i64)> {
        let days = Vec::from_iter(&self.by_number);
        let runs = days.chunk_by(|(one, _), (next, _)| **one + 1 == **next);
        let Some(run) =
            runs.rev().max_by_key(|run| run.iter().map(|(_, day)| day.count).sum::<u64>())
        else {
            return self.has_zero.then_some((0, 0));
        };
        let (_, earliest) = run.first()?;
        let (_, latest) = run.last()?;
        let begins_at_zero = self.has_zero && (0..MINUTE_NANOS).contains(&earliest.first);
        Some((if begins_at_zero { 0 } else { earliest.first }, latest.last))
    }
}
