//! What the survey needs of some packets. Finding that takes no state, so every thread does its own.

use super::atrace::{self, Marker};
use super::fields::*;
use super::ftrace::{self, BundleOutline};
use super::outline::UsualPacket;
use super::slices::{Phase, Track};
use crate::base::wire;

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

/// Shows `take` what lies in `packets`, in order.
#[inline(never)]
pub fn scan<'a>(
    packets: impl Iterator<Item = &'a &'a [u8]>,
    needs: Needs,
    mut take: impl FnMut(Sight<'a>),
) {
    for packet in packets.filter(|packet| needs.times || bears_on_markers(packet)) {
        take(Sight::Packet(packet));
        for bundle in arrived_as(packet, FTRACE_EVENTS) {
            let outline = BundleOutline::of(bundle);
            take(Sight::Bundle { to_boot_time: outline.to_boot_time });
            if needs.markers {
                markers(bundle, &mut take);
            }
            if needs.times {
                times(bundle, &outline, &mut take);
            }
        }
    }
}

#[inline(always)]
fn markers<'a>(bundle: &'a [u8], take: &mut impl FnMut(Sight<'a>)) {
    for event in ftrace::likely_prints(bundle) {
        if event.printed().is_some_and(atrace::may_bound_slice)
            && let Some(Marker { name, phase, track, pid }) = event.marker()
        {
            take(Sight::Marker { timestamp: event.timestamp, phase, track, pid, name });
        }
    }
}

fn times<'a>(bundle: &'a [u8], outline: &BundleOutline, take: &mut impl FnMut(Sight<'a>)) {
    ftrace::events(bundle).for_each(|event| take(Sight::KernelTime(event.timestamp)));
    let compact = last_payload(outline.from_compact_sched, ftrace::COMPACT_SCHED.number());
    let Some(compact) = compact else { return };
    for list in &ftrace::COMPACT_LISTS {
        let deltas = || integers(compact, list.timestamps);
        take(Sight::KernelTime(deltas().next()));
        take(Sight::KernelTime(deltas().reduce(u64::wrapping_add)));
    }
}
