//! What the survey needs of some packets. Finding that takes no state, so every thread does its own.

use super::atrace::{self, Marker};
use super::fields::*;
use super::ftrace::{self, BundleOutline, FtraceEvent};
use super::outline::UsualPacket;
use super::slices::{Phase, Track};
use crate::base::wire;

/// This is more than a batch has. One huge packet is handed over as it is scanned.
const MAX_HELD_SIGHTS: usize = 50_000;

/// An event, its print and that one's text each have a header of two bytes.
const MIN_MARKER_BYTES: usize = 6;

/// What the survey still needs of ftrace events.
#[derive(Clone, Copy)]
pub struct Needs {
    pub markers: bool,
    pub times: bool,
}

impl Needs {
    pub fn any(self) -> bool {
        self.markers || self.times
    }
}

pub enum Sight<'a> {
    Packet(&'a [u8]),
    /// A bundle of ftrace events begins.
    Bundle {
        to_boot_time: i64,
    },
    KernelTime(Option<u64>),
    /// An atrace marker that begins or ends a slice.
    Marker {
        timestamp: Option<u64>,
        phase: Phase,
        track: Track,
        pid: u32,
        name: Option<&'a [u8]>,
    },
}

pub struct Lookout<'a, 't> {
    needs: Needs,
    sights: Vec<Sight<'a>>,
    take: &'t mut dyn FnMut(&[Sight]),
}

/// Whether `packet` has ftrace events, or may change what their timestamps mean.
#[inline(always)]
fn bears_on_markers(packet: &[u8]) -> bool {
    if UsualPacket::of(packet).is_some() {
        return false;
    }
    let mut fields = wire::fields(packet);
    while let Some(field) = fields.next_after_integers(|_, _| ()) {
        if field.tag == FTRACE_EVENTS || field.tag == CLOCK_SNAPSHOT {
            return true;
        }
    }
    fields.cut_field().is_some()
}

impl<'a, 't> Lookout<'a, 't> {
    /// Has `take` called at least once, and shows it what lies in `packets` in order.
    pub fn scan(packets: &[&'a [u8]], needs: Needs, take: &'t mut dyn FnMut(&[Sight])) {
        let mut lookout = Self { needs, sights: Vec::with_capacity(4096), take };
        for packet in packets.iter().filter(|packet| needs.times || bears_on_markers(packet)) {
            lookout.push(Sight::Packet(packet));
            arrived_as(packet, FTRACE_EVENTS).for_each(|bundle| lookout.bundle(bundle));
        }
        (lookout.take)(&lookout.sights);
    }

    #[inline(always)]
    fn push(&mut self, sight: Sight<'a>) {
        self.sights.push(sight);
        if self.sights.len() == MAX_HELD_SIGHTS {
            std::hint::cold_path();
            (self.take)(&self.sights);
            self.sights.clear();
        }
    }

    #[inline(always)]
    fn marker(&mut self, event: FtraceEvent<'a>) {
        if event.printed().is_some_and(atrace::may_bound_slice)
            && let Some(Marker { name, phase, track, pid }) = event.marker()
        {
            self.push(Sight::Marker { timestamp: event.timestamp, phase, track, pid, name });
        }
    }

    fn bundle(&mut self, bundle: &'a [u8]) {
        // A bundle may give its clock after its events. If they will all be held until then, the clock is
        // filled in afterwards, which saves a pass over them.
        let place = self.sights.len();
        let is_held = place + 1 + bundle.len() / MIN_MARKER_BYTES < MAX_HELD_SIGHTS;
        let to_boot_time = if is_held { 0 } else { BundleOutline::of(bundle).to_boot_time };
        self.push(Sight::Bundle { to_boot_time });
        let take = self.needs.markers.then_some(
            #[inline(always)]
            |event| self.marker(event),
        );
        let BundleOutline { to_boot_time, from_compact_sched } =
            BundleOutline::with_prints(bundle, take);
        if is_held {
            self.sights[place] = Sight::Bundle { to_boot_time };
        }
        if !self.needs.times {
            return;
        }
        ftrace::events(bundle).for_each(|event| self.push(Sight::KernelTime(event.timestamp)));
        let compact = last_payload(from_compact_sched, ftrace::COMPACT_SCHED.number());
        let Some(compact) = compact else { return };
        for list in &ftrace::COMPACT_LISTS {
            let deltas = || integers(compact, list.timestamps);
            self.push(Sight::KernelTime(deltas().next()));
            self.push(Sight::KernelTime(deltas().reduce(u64::wrapping_add)));
        }
    }
}
