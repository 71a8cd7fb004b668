//! Turning packets into a list of `Step`s: the events, names and facts that the wanted keys need,
//! in the order in which they take effect. It needs no state, so each thread scans its own packets.

use super::atrace::Marker;
use super::fields::*;
use super::ftrace::{self, FtraceEvent};
use super::owners::facts::{self, Fact};
use super::packet::{self, FieldSet, Packet};
use super::slots::*;
use super::track_event::{GivenName, TrackEvent};
use crate::base::prefetch;
use crate::count::dialect::{OmittableValues, Slot, Slots};

pub const OWNER_KEYS: Slots = Slots::of(&[THREAD, PROCESS]);
/// The keys that split both packets and ftrace events, and that need their times.
pub const TIMED_KEYS: Slots = Slots::of(&[THREAD, PROCESS, TIME]);
/// The keys that need atrace markers. For threads and processes, a marker tells a thread's pid.
const MARKER_KEYS: Slots = Slots::of(&[ATRACE, SLICE_MARKERS, THREAD, PROCESS]);
/// The keys of a packet that depend on its track event.
const PACKET_KEYS: Slots = Slots::of(&[EVENT, CATEGORY, THREAD, PROCESS, TIME]);
const INNER_NAME_KEYS: Slots = Slots::of(&[ANNOTATION_NAME, HISTOGRAM_NAME]);
const NAME_KEYS: Slots =
    Slots::of(&[EVENT_NAME, EVENT_CATEGORIES, ANNOTATION_NAME, HISTOGRAM_NAME]);

/// If no key of packets or track events is wanted, a packet without any of these fields is skipped.
const ALWAYS_SCANNED: FieldSet = FieldSet::of(&[FTRACE_EVENTS, CLOCK_SNAPSHOT, TRACE_CONFIG]);

/// One thing that the tracker or the survey must process. A `message` or `packet` field is the
/// payload that the resulting key value belongs to.
pub enum Step<'a> {
    /// A packet begins. All steps until the next `Packet` belong to it.
    Packet(Packet<'a>),
    /// The `packet`'s track event.
    Event {
        packet: &'a [u8],
        event: TrackEvent<'a>,
    },
    /// The `message`, which is a track event or is nested in one, has a name to look up.
    Name {
        slot: Slot,
        message: &'a [u8],
        name: GivenName<'a>,
    },
    /// A bundle of ftrace events begins. Adding this to their timestamps gives boot time.
    Bundle {
        to_boot_time: i64,
    },
    FtraceEvent {
        message: &'a [u8],
        timestamp: Option<u64>,
        tid: Option<u32>,
    },
    /// The ftrace event `message` is an atrace marker.
    Marker {
        message: &'a [u8],
        timestamp: Option<u64>,
        marker: Marker<'a>,
    },
    CompactSched(&'a [u8]),
    /// The last ftrace event says this about a thread or a process.
    Fact(Fact<&'a [u8]>),
    /// An event in a `CompactSched` says this about a thread.
    CompactFact {
        timestamp: u64,
        fact: Fact<&'a [u8]>,
    },
}

pub struct Scanner<F> {
    wanted: Slots,
    /// The keys that are not needed for small messages. No `Step::Name` is made for those.
    omittable: OmittableValues,
    /// The callback that receives each step.
    take: F,
}

impl<'a, F: FnMut(Step<'a>)> Scanner<F> {
    pub fn new(wanted: Slots, omittable: OmittableValues, take: F) -> Self {
        Self { wanted, omittable, take }
    }

    #[inline(always)]
    fn push(&mut self, step: Step<'a>) {
        (self.take)(step);
    }

    #[inline(always)]
    pub fn scan_packet(&mut self, bytes: &'a [u8]) {
        match Packet::of_sdk_layout(bytes) {
            Some(packet) => self.push_steps_of(packet),
            None => self.scan_unusual_packet(bytes),
        }
    }

    #[inline(never)]
    fn scan_unusual_packet(&mut self, bytes: &'a [u8]) {
        self.push_steps_of(Packet::of(bytes));
    }

    #[inline(always)]
    fn push_steps_of(&mut self, packet: Packet<'a>) {
        let bytes = packet.bytes;
        let wants_events = self.wanted.has_any(PACKET_KEYS.with(NAME_KEYS));
        if !wants_events && !packet.has_any(ALWAYS_SCANNED) {
            return;
        }
        self.push(Step::Packet(packet));
        if wants_events && let Some(event) = packet.event {
            let event = TrackEvent::of(event);
            if self.wanted.has_any(PACKET_KEYS) {
                self.push(Step::Event { packet: bytes, event });
            }
            if packet.has_several_events {
                self.push_names_of_all_events(bytes);
            } else if self.wanted.has_any(NAME_KEYS) {
                self.push_names_of_event(&event);
            }
        }
        if packet.has(FTRACE_EVENTS) && self.wanted.has_any(TIMED_KEYS.with(MARKER_KEYS)) {
            self.scan_bundles(bytes);
        }
    }

    #[cold]
    fn push_names_of_all_events(&mut self, packet: &'a [u8]) {
        let mut rest = packet;
        while let Some((tag, payload)) = next_even_if_truncated(&mut rest) {
            if packet::is_event(tag) {
                self.push_names_of_event(&TrackEvent::of(payload));
            }
        }
    }

    #[inline(always)]
    fn push_names_of_event(&mut self, event: &TrackEvent<'a>) {
        // The walk itself reads a name that is not interned.
        if matches!(event.name, GivenName::Interned(..)) {
            self.push_name(EVENT_NAME, event.bytes, event.name);
        }
        if !matches!(event.categories, GivenName::Unset) {
            self.push_name(EVENT_CATEGORIES, event.bytes, event.categories);
        }
        if event.has_inner_names && self.wanted.has_any(INNER_NAME_KEYS) {
            self.push_names_within_event(event.bytes);
        }
    }

    #[inline(always)]
    fn push_name(&mut self, slot: Slot, message: &'a [u8], name: GivenName<'a>) {
        if self.wanted.has(slot) && !self.omittable.covers(message, slot) {
            self.push(Step::Name { slot, message, name });
        }
    }

    fn push_names_within_event(&mut self, event: &'a [u8]) {
        // In `ChromeHistogramSample`.
        const HISTOGRAM_TEXT: u32 = 2;
        const HISTOGRAM_ID: u32 = 4;
        let mut rest = event;
        while let Some((tag, inner)) = next_even_if_truncated(&mut rest) {
            if tag == ANNOTATIONS {
                self.scan_annotation(inner, 0);
            } else if tag == HISTOGRAM_SAMPLE
                && last_payload(inner, HISTOGRAM_TEXT).is_none()
                && let Some(id) = last_integer(inner, HISTOGRAM_ID)
            {
                self.push_name(HISTOGRAM_NAME, inner, GivenName::Interned(HISTOGRAM_TABLE, id));
            }
        }
    }

    fn scan_annotation(&mut self, annotation: &'a [u8], level: usize) {
        if let Some(id @ 1..) = last_integer(annotation, ANNOTATION_NAME_ID.number()) {
            self.push_name(ANNOTATION_NAME, annotation, GivenName::Interned(ANNOTATION_TABLE, id));
        }
        let mut rest = annotation;
        while let Some((tag, inner)) = next_even_if_truncated(&mut rest) {
            if NESTED_ANNOTATIONS.contains(&tag) && level < MAX_LEVELS {
                self.scan_annotation(inner, level + 1);
            }
        }
    }

    #[inline(never)]
    fn scan_bundles(&mut self, packet: &'a [u8]) {
        let mut rest = packet;
        while let Some((tag, bundle)) = next_even_if_truncated(&mut rest) {
            if tag != FTRACE_EVENTS {
                continue;
            }
            if self.wanted.has_any(TIMED_KEYS) || self.wanted.has(SLICE_MARKERS) {
                self.push(Step::Bundle { to_boot_time: ftrace::to_boot_time(bundle) });
            }
            let mut rest = bundle;
            while let Some((tag, payload)) = next_even_if_truncated(&mut rest) {
                if tag == ftrace::EVENT {
                    self.scan_ftrace_event(payload);
                } else if tag == ftrace::COMPACT_SCHED && self.wanted.has_any(TIMED_KEYS) {
                    self.scan_compact_sched(payload);
                }
            }
        }
    }

    #[inline(always)]
    fn scan_ftrace_event(&mut self, message: &'a [u8]) {
        prefetch::lines::<2>(message);
        let event = FtraceEvent::of(message);
        let FtraceEvent { timestamp, tid, .. } = event;
        let wants_owners = self.wanted.has_any(OWNER_KEYS);
        if self.wanted.has_any(TIMED_KEYS) {
            self.push(Step::FtraceEvent { message, timestamp, tid });
        }
        if wants_owners {
            facts::of_ftrace_event(&event, |fact| self.push(Step::Fact(fact)));
        }
        if !self.wanted.has_any(MARKER_KEYS) {
            return;
        }
        let Some(marker) = event.marker() else { return };
        if wants_owners
            && marker.pid > 0
            && let Some(tid) = tid
        {
            self.push(Step::Fact(facts::thread_in_process(tid, marker.pid)));
        }
        if self.wanted.has(ATRACE) || self.wanted.has(SLICE_MARKERS) {
            self.push(Step::Marker { message, timestamp, marker });
        }
    }

    fn scan_compact_sched(&mut self, compact: &'a [u8]) {
        self.push(Step::CompactSched(compact));
        if self.wanted.has_any(OWNER_KEYS) {
            facts::of_compact_sched(compact, |timestamp, fact| {
                self.push(Step::CompactFact { timestamp, fact });
            });
        }
    }
}
