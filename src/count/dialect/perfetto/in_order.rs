//! Applying the steps of packets in the order of the trace, although several threads scan them. A
//! step is one finding of the scanner, which the tracker or the survey must take in.
//!
//! A thread keeps the steps that it finds until its turn has come. From then on every other thread
//! waits for it in any case, so it applies the rest as it finds them, which saves storing them.

use std::sync::Mutex;

use super::scan::{Scanner, Step};
use crate::base::locking::lock;
use crate::base::waiting::Turn;
use crate::count::dialect::{Slots, Unneeded};

/// A thread that has this many steps stops to wait for its turn. A usual batch has fewer, but one
/// huge packet may have more.
pub const MAX_WAITING_STEPS: usize = 50_000;
/// A batch of small packets has about this many, two for each.
const USUAL_WAITING_STEPS: usize = 12_000;
/// Asking for the turn takes about as long as a scan of one small packet.
const PACKETS_BETWEEN_ASKING: usize = 16;

/// Scans `packets` for the `wanted` keys, and has `apply` take each step into the `shared` state
/// during the `turn`.
#[inline(always)]
pub fn scan_and_apply<'a, S>(
    packets: &mut impl Iterator<Item = &'a [u8]>,
    wanted: Slots,
    unneeded: Unneeded,
    turn: Turn,
    shared: &Mutex<S>,
    mut apply: impl FnMut(&mut S, &Step<'a>),
) {
    let mut waiting = Vec::with_capacity(USUAL_WAITING_STEPS);
    let mut before_turn = Scanner::new(
        wanted,
        unneeded,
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
        if index.is_multiple_of(PACKETS_BETWEEN_ASKING) && turn.has_come() {
            break;
        }
    }
    apply_waiting(&mut waiting, turn, shared, &mut apply);

    let state = &mut *lock(shared);
    let mut in_turn = Scanner::new(
        wanted,
        unneeded,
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
