//! Applying the steps of packets in the order of the trace, although several threads scan them. A
//! step is one thing that the scanner finds, such as an event, for the tracker or the survey.
//!
//! A thread buffers its steps until its turn has come. From then on the other threads must wait for
//! it anyway, so it applies each further step as soon as it finds it, without buffering.

use std::sync::Mutex;

use super::scan::{Scanner, Step};
use crate::base::locking::lock;
use crate::base::waiting::Turn;
use crate::count::dialect::{OmittableValues, Slots};

/// A thread that has this many steps stops to wait for its turn. A usual batch has fewer, but one
/// huge packet may have more.
pub const MAX_WAITING_STEPS: usize = 50_000;
/// A batch of small packets has about this many, two for each.
const USUAL_WAITING_STEPS: usize = 12_000;
/// Checking whether the turn has come takes about as long as a scan of one small packet.
const PACKETS_PER_TURN_CHECK: usize = 16;

/// Scans `packets` for the `wanted` keys. During the `turn`, it calls `apply` with the `shared`
/// state for each step, in order.
#[inline(always)]
pub fn scan_and_apply<'a, S>(
    packets: &mut impl Iterator<Item = &'a [u8]>,
    wanted: Slots,
    omittable: OmittableValues,
    turn: Turn,
    shared: &Mutex<S>,
    mut apply: impl FnMut(&mut S, &Step<'a>),
) {
    let mut waiting = Vec::with_capacity(USUAL_WAITING_STEPS);
    let mut before_turn = Scanner::new(
        wanted,
        omittable,
        #[inline(always)]
        |step| {
            waiting.push(step);
            if waiting.len() == MAX_WAITING_STEPS {
                apply_waiting(&mut waiting, turn, shared, &mut apply);
            }
        },
    );
    for (index, packet) in packets.by_ref().enumerate() {
        before_turn.scan_packet(packet);
        if index.is_multiple_of(PACKETS_PER_TURN_CHECK) && turn.has_come() {
            break;
        }
    }
    apply_waiting(&mut waiting, turn, shared, &mut apply);

    let state = &mut *lock(shared);
    let mut in_turn = Scanner::new(
        wanted,
        omittable,
        #[inline(always)]
        |step| apply(state, &step),
    );
    for packet in packets {
        in_turn.scan_packet(packet);
    }
}

#[inline(never)]
fn apply_waiting<'a, S>(
    waiting: &mut Vec<Step<'a>>,
    turn: Turn,
    shared: &Mutex<S>,
    apply: &mut impl FnMut(&mut S, &Step<'a>),
) {
    turn.wait();
    let state = &mut *lock(shared);
    for step in waiting.iter() {
        apply(state, step);
    }
    waiting.clear();
}
