//! The queue in front of the fold. Threads finish pieces in any order, but the fold applies their
//! journals in input order. An "early" journal waits here for those of the pieces before it.

use std::collections::BTreeMap;
use std::sync::{Mutex, MutexGuard};

use super::{Entry, Fold, Journal, PieceId};
use crate::base::error::{Error, Result};
use crate::base::locking::{into_inner, lock};
use crate::base::waiting::WaitingRoom;
use crate::count::probe::Probe;
use crate::count::tally::{NodeMapping, Tally};
use crate::count::walk::shortcuts::Shortcuts;

/// Threads run ahead of the fold until the early journals hold this much.
const MAX_EARLY_BYTES: usize = 8 << 20;

/// The memory that an early journal takes, with an allowance for keeping it in the queue.
fn held_bytes<P: Probe>(journal: &Journal<P>) -> usize {
    journal.bytes + 256
}

/// Identifies a thread's tally. It is an index into `QueueState::mappings`.
#[derive(Clone, Copy, PartialEq)]
pub struct TallyId(usize);

pub struct FoldQueue<'p, P: Probe> {
    state: Mutex<QueueState<'p, P>>,
    /// Where all the threads of the walk wait. It is stopped when the run has failed.
    pub room: WaitingRoom,
    /// The shapes and claims that the threads have used, which only tests ask for.
    shortcuts: Mutex<Shortcuts>,
}

struct QueueState<'p, P: Probe> {
    fold: Fold<'p, P>,
    /// For each thread's tally, by its id: where its nodes count in the merged tally.
    mappings: Vec<NodeMapping>,
    /// The piece that the fold needs next.
    next: PieceId,
    /// The journals of later pieces, each with the tally that it is about.
    early: BTreeMap<PieceId, (TallyId, Journal<P>)>,
    early_bytes: usize,
    failure: Option<Error>,
}

impl<P: Probe> QueueState<'_, P> {
    fn apply(&mut self, tally: TallyId, entries: Vec<Entry<P>>) {
        for entry in entries {
            if self.failure.is_none() {
                self.failure = self.fold.apply(&mut self.mappings[tally.0], entry).err();
            }
        }
    }

    /// Folds the whole of the next piece.
    fn advance(&mut self, tally: TallyId, journal: Journal<P>) {
        self.apply(tally, journal.entries);
        // If the piece was the last of its input, applying it has incremented `fold.input`.
        if self.fold.input == self.next.input {
            self.next.number += 1;
        } else {
            self.next = PieceId { input: self.fold.input, number: 0 };
        }
    }

    /// Folds the early journals whose turn has come.
    fn advance_through_early(&mut self) {
        while let Some((tally, journal)) = self.early.remove(&self.next) {
            self.early_bytes -= held_bytes(&journal);
            self.advance(tally, journal);
        }
    }
}

impl<'p, P: Probe> FoldQueue<'p, P> {
    pub fn new(fold: Fold<'p, P>) -> Self {
        let state = QueueState {
            fold,
            mappings: Vec::new(),
            next: PieceId::default(),
            early: BTreeMap::new(),
            early_bytes: 0,
            failure: None,
        };
        Self { state: Mutex::new(state), room: WaitingRoom::default(), shortcuts: Mutex::default() }
    }

    fn lock(&self) -> MutexGuard<'_, QueueState<'p, P>> {
        lock(&self.state)
    }

    pub fn shortcuts(&self) -> MutexGuard<'_, Shortcuts> {
        lock(&self.shortcuts)
    }

    pub fn finish(self) -> Result<(Tally, P)> {
        let state = into_inner(self.state);
        match state.failure {
            Some(error) => Err(error),
            None => Ok(state.fold.finish()),
        }
    }

    /// Adds the tally of a thread, and returns its id and a new watcher for that thread.
    pub fn register(&self) -> (TallyId, P::Watcher) {
        let mut state = self.lock();
        state.mappings.push(NodeMapping::default());
        (TallyId(state.mappings.len() - 1), state.fold.watcher())
    }

    /// Submits the journal of a finished piece, without waiting for earlier pieces. Then calls
    /// `learn`, so that the thread can read what the fold has decided so far.
    pub fn submit(
        &self,
        tally: TallyId,
        piece: PieceId,
        journal: Journal<P>,
        learn: impl FnOnce(&Fold<'p, P>, &NodeMapping),
    ) {
        let mut state = self.lock();
        if piece == state.next {
            state.advance(tally, journal);
            state.advance_through_early();
            self.stop_or_learn(&state, tally, learn);
            drop(state);
            self.room.wake_all();
        } else {
            state.early_bytes += held_bytes(&journal);
            state.early.insert(piece, (tally, journal));
            self.stop_or_learn(&state, tally, learn);
        }
    }

    /// Whether all pieces before `piece` are folded.
    pub fn has_come_to(&self, piece: PieceId) -> bool {
        self.lock().next == piece
    }

    /// Waits until all earlier pieces are folded, then folds the unfinished `piece`'s `journal`.
    pub fn catch_up(
        &self,
        tally: TallyId,
        piece: PieceId,
        journal: Journal<P>,
        learn: impl FnOnce(&Fold<'p, P>, &NodeMapping),
    ) {
        self.room.wait_until(|| self.has_come_to(piece));
        if !self.room.has_stopped() {
            let state = &mut *self.lock();
            state.apply(tally, journal.entries);
            self.stop_or_learn(state, tally, learn);
        }
    }

    /// Stops the run if the fold has failed, and otherwise lets the thread `learn` from it.
    fn stop_or_learn(
        &self,
        state: &QueueState<'p, P>,
        tally: TallyId,
        learn: impl FnOnce(&Fold<'p, P>, &NodeMapping),
    ) {
        match state.failure {
            Some(_) => self.room.stop(),
            None => learn(&state.fold, &state.mappings[tally.0]),
        }
    }

    /// Takes a finished tally, as the `entry` that merges it. The merge must follow all the tally's
    /// journals, so it is appended to the journal of `last_piece` if that is still queued.
    pub fn retire(&self, tally: TallyId, last_piece: PieceId, entry: Entry<P>) {
        let state = &mut *self.lock();
        match state.early.get_mut(&last_piece) {
            Some((owner, journal)) if *owner == tally => {
                state.early_bytes -= journal.bytes;
                journal.push(entry);
                state.early_bytes += journal.bytes;
            }
            _ if self.room.has_stopped() => {}
            _ => state.apply(tally, vec![entry]),
        }
    }

    /// The index of the input to take a piece from. That is `wanted`, unless the early journals
    /// take too much memory: then it is the input that the fold is on, or `None` if the thread must
    /// wait.
    pub fn input_to_walk(&self, wanted: usize) -> Option<usize> {
        let state = self.lock();
        if state.early_bytes < MAX_EARLY_BYTES {
            return Some(wanted);
        }
        // Journals of later inputs are freed only by finishing the current input. So work on it
        // goes on, unless its own early journals reach the limit.
        let current = state.early.iter().take_while(|(piece, _)| piece.input == state.next.input);
        let bytes: usize = current.map(|(_, (_, journal))| held_bytes(journal)).sum();
        if bytes < MAX_EARLY_BYTES { Some(state.next.input) } else { None }
    }
}
