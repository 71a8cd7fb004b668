//! One thread's view of the keys that a dialect tracks.
//!
//! Such a key depends on all earlier messages. So a thread first scans its piece, then takes its
//! turn at the input's tracker, and then walks with the keys' values, sorted by byte offset.

use std::sync::Arc;
use std::sync::atomic::AtomicU64;

use crate::base::waiting::{Turn, WaitingRoom};
use crate::count::dialect::{MessagesToScan, OmittableValues, Slot, TrackedValues, Tracker};

/// The trackers of one input, one for each entry of the plan's `tracked`. The input's pieces take
/// turns at them, in order.
pub struct SharedTracker {
    pub trackers: Vec<Box<dyn Tracker>>,
    ended_turns: AtomicU64,
}

impl SharedTracker {
    pub fn new(trackers: Vec<Box<dyn Tracker>>) -> Self {
        Self { trackers, ended_turns: 0.into() }
    }

    fn turn_of<'t>(&'t self, piece: u64, room: &'t WaitingRoom) -> Turn<'t> {
        Turn { number: piece, ended_turns: &self.ended_turns, room }
    }
}

/// Holds the tracker's values for the current piece, and finds the one for each message as the
/// walk comes to it.
#[derive(Default)]
pub struct Resolver {
    /// The tracker and the number of the piece, until the piece has had its turn.
    turn: Option<(Arc<SharedTracker>, u64)>,
    tracked_values: Arc<TrackedValues>,
    /// The index of the first value that the walk has not gone past.
    next: usize,
    /// The position up to which messages have been scanned.
    scanned_until: u64,
}

impl Resolver {
    pub fn begin_piece(&mut self, shared: &Arc<SharedTracker>, number: u64) {
        self.turn = Some((shared.clone(), number));
        self.forget_tracked_values();
    }

    /// Forgets the values, since positions start over in bytes that were inflated.
    pub fn forget_tracked_values(&mut self) {
        self.next = self.tracked_values.list.len();
        self.scanned_until = 0;
    }

    /// The last values, for a watcher and for the pieces of a message too large for a batch.
    pub fn tracked_values(&self) -> &Arc<TrackedValues> {
        &self.tracked_values
    }

    /// Makes these the current `tracked_values`, and rewinds to the first of them.
    pub fn resume(&mut self, tracked_values: Arc<TrackedValues>) {
        self.tracked_values = tracked_values;
        self.next = 0;
    }

    #[inline]
    pub fn has_scanned(&self, position: u64) -> bool {
        position < self.scanned_until
    }

    /// The number of bytes from `position` on that have been scanned.
    pub fn scanned_from(&self, position: u64) -> usize {
        self.scanned_until.saturating_sub(position) as usize
    }

    /// Has the `tracker` with this index resolve the keys in `messages`. They lie in `bytes`, which
    /// begin at `position`. Returns how many keys are missing because of a limit on memory.
    pub fn resolve(
        &mut self,
        tracker: usize,
        bytes: &[u8],
        position: u64,
        messages: &mut MessagesToScan,
        omittable: OmittableValues,
        room: &WaitingRoom,
    ) -> u64 {
        let Some((shared, piece)) = &self.turn else { return 0 };
        // The memory of the last values is used again, unless something else still holds them.
        let mut tracked_values =
            Arc::into_inner(std::mem::take(&mut self.tracked_values)).unwrap_or_default();
        tracked_values.begin(bytes, position);
        tracked_values.omittable = omittable;
        let turn = shared.turn_of(*piece, room);
        let lost = shared.trackers[tracker].resolve(messages, turn, &mut tracked_values);
        self.scanned_until = position + (messages.end - bytes.as_ptr().addr()) as u64;
        tracked_values.finish();
        self.resume(Arc::new(tracked_values));
        lost
    }

    /// Lets the next piece have its turn. This one resolves no more keys.
    pub fn pass_turn(&mut self, room: &WaitingRoom) {
        if let Some((shared, piece)) = self.turn.take() {
            shared.turn_of(piece, room).end();
        }
    }

    /// The index of the next value. A caller that looks ahead restores it with `return_to`.
    pub fn next_index(&self) -> usize {
        self.next
    }

    pub fn return_to(&mut self, index: usize) {
        self.next = index;
    }

    /// Notes that the walk has come to `position`, and will ask about nothing before it.
    #[inline(always)]
    pub fn skip_to(&mut self, position: u64) {
        debug_assert!(
            !self.has_scanned(position)
                || self.tracked_values.list[..self.next]
                    .last()
                    .is_none_or(|tracked| tracked.position < position)
        );
        while self.tracked_values.list.get(self.next).is_some_and(|next| next.position < position) {
            self.next += 1;
        }
    }

    /// The tracker's key for the message whose payload is at `position`. It is `None` if the
    /// tracker has no value, and `Some(None)` if it has found the key to be unset.
    #[inline]
    pub fn key_at(&self, position: u64, slot: Slot) -> Option<Option<&[u8]>> {
        let tracked =
            self.tracked_values.at(self.next, position).find(|tracked| tracked.slot == slot)?;
        Some(self.tracked_values.text_of(tracked))
    }

    /// A hash of the tracked keys in the field of `length` bytes at `position`, and of where in the
    /// field they apply. Fields have the same shape only if this is equal.
    #[inline(always)]
    pub fn hash_keys_within(&mut self, position: u64, length: usize) -> u64 {
        // A value's position is that of a payload. So one at `position` itself belongs to an
        // empty message that ends where this field begins.
        self.skip_to(position + 1);
        let mut hash = 0_u64;
        let mut index = self.next;
        while let Some(tracked) = self.tracked_values.list.get(index)
            && tracked.position <= position + length as u64
        {
            hash = (hash ^ tracked.hash ^ (tracked.position - position))
                .wrapping_mul(0x9e37_79b9_7f4a_7c15)
                .rotate_left(23);
            index += 1;
        }
        hash
    }
}
