//! What a thread finds in packets before its turn to apply it has come.
//!
//! Once the turn has come, every other thread waits for the rest of the scan in any case. So that
//! rest is applied as it is found, which saves storing each item and telling its kind twice.

use crate::base::waiting::Turn;

/// This is more than a batch has. With one huge packet, the thread waits for its turn in the middle.
const MAX_ITEMS: usize = 50_000;
/// Asking for the turn takes about as long as a scan of one small packet.
const PACKETS_BETWEEN_ASKING: usize = 16;

pub struct Backlog<'t, T> {
    items: Vec<T>,
    turn: Turn<'t>,
    apply: &'t mut dyn FnMut(&[T]),
}

impl<'t, T> Backlog<'t, T> {
    pub fn new(turn: Turn<'t>, apply: &'t mut dyn FnMut(&[T])) -> Self {
        Self { items: Vec::new(), turn, apply }
    }

    #[inline(always)]
    pub fn push(&mut self, item: T) {
        self.items.push(item);
        if self.items.len() == MAX_ITEMS {
            self.work_off();
        }
    }

    /// Waits for the turn, and applies the items in order.
    #[cold]
    pub fn work_off(&mut self) {
        self.turn.wait();
        (self.apply)(&self.items);
        self.items.clear();
    }
}

/// The next of `packets`, until the `turn` has come.
#[inline(always)]
pub fn before_turn<P>(
    packets: &mut impl Iterator<Item = P>,
    turn: Turn,
) -> impl Iterator<Item = P> {
    let is_early =
        move |count: &usize| !count.is_multiple_of(PACKETS_BETWEEN_ASKING) || !turn.has_come();
    (0..).take_while(is_early).map_while(
        #[inline(always)]
        |_| packets.next(),
    )
}

#[cfg(test)]
mod tests {
    use std::sync::atomic::AtomicU64;

    use super::super::tracker::TraceTracker;
    use super::super::{CATEGORY, EVENT, THREAD, TIME};
    use super::*;
    use crate::base::waiting::WaitingRoom;
    use crate::base::wire;
    use crate::count::dialect::{Answers, Scopes, Slots, Tracker, Wanted};

    #[test]
    fn the_answers_do_not_depend_on_when_the_turn_comes() {
        let trace = include_bytes!("../../../../fixtures/trace.pb").repeat(MAX_ITEMS / 5);
        let packets = Vec::from_iter(wire::fields(&trace).map(|field| field.payload));
        let slots = Slots::of(&[EVENT, CATEGORY, THREAD, TIME]);
        let answers_in = |turn: Turn| {
            let wanted = Wanted { slots, window_nanos: 1_000_000, ..Wanted::default() };
            let tracker = TraceTracker::new(wanted, &mut |_| true);
            let mut answers = Answers::default();
            answers.begin(&trace, 0);
            tracker.resolve(&mut Scopes::new(&packets, &[], wire::Tag(0)), turn, &mut answers);
            Vec::from_iter(answers.list.iter().map(|answer| (answer.position, answer.hash)))
        };
        let room = &WaitingRoom::default();
        let first = Turn { number: 0, ended_turns: &AtomicU64::new(0), room };
        let at_once = answers_in(first);
        assert!(at_once.len() > MAX_ITEMS);

        // The second turn comes at some point of the scan.
        std::thread::scope(|scope| {
            let second = scope.spawn(|| answers_in(Turn { number: 1, ..first }));
            answers_in(first);
            first.end();
            assert!(second.join().unwrap() == at_once);
        });

        // The third never comes, so every item goes through the backlog, which fills up.
        room.stop();
        assert!(answers_in(Turn { number: 2, ..first }) == at_once);
    }
}
