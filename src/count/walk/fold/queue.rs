//! The fold as threads share it. A journal that comes early is parked until its turn.

use std::collections::BTreeMap;
use std::sync::{Mutex, MutexGuard};

use super::{Entry, Fold, Journal, PieceId};
use crate::base::error::{Error, Result};
use crate::base::locking::{into_inner, lock};
use crate::base::waiting::WaitingRoom;
use crate::count::probe::Probe;
use crate::count::tally::{Placement, Tally};

/// Threads run ahead of the fold until the parked journals hold this much.
const MAX_PARKED_BYTES: usize = 8 << 20;
/// What a parked journal holds besides its entries.
const PARKING_BYTES: usize = 256;

/// Tells the tallies of threads apart.
#[derive(Clone, Copy)]
pub struct TallyId(usize);

pub struct FoldQueue<'p, P: Probe> {
    state: Mutex<QueueState<'p, P>>,
    /// Where all the threads of the walk wait. It is stopped when the run has failed.
    pub room: WaitingRoom,
}

struct QueueState<'p, P: Probe> {
    fold: Fold<'p, P>,
    /// The placement of each tally, by its id.
    placements: Vec<Placement>,
    next: PieceId,
    parked: BTreeMap<PieceId, (TallyId, Journal<P>)>,
    parked_bytes: usize,
    failure: Option<Error>,
}

impl<P: Probe> QueueState<'_, P> {
    fn apply(&mut self, tally: TallyId, entries: Vec<Entry<P>>) {
        for entry in entries {
            if self.failure.is_none() {
                self.failure = self.fold.apply(&mut self.placements[tally.0], entry).err();
            }
        }
    }

    /// Folds the whole of the next piece.
    fn advance(&mut self, tally: TallyId, journal: Journal<P>) {
        self.apply(tally, journal.entries);
        self.next = match self.fold.input {
            input if input == self.next.input => PieceId { input, number: self.next.number + 1 },
            input => PieceId { input, number: 0 },
        };
    }

    /// Folds the parked journals whose turn has come.
    fn advance_through_parked(&mut self) {
        while let Some((tally, journal)) = self.parked.remove(&self.next) {
            self.parked_bytes -= journal.bytes + PARKING_BYTES;
            self.advance(tally, journal);
        }
    }
}

impl<'p, P: Probe> FoldQueue<'p, P> {
    pub fn new(fold: Fold<'p, P>) -> Self {
        let state = QueueState {
            fold,
            placements: Vec::new(),
            next: PieceId::default(),
            parked: BTreeMap::new(),
            parked_bytes: 0,
            failure: None,
        };
        Self { state: Mutex::new(state), room: WaitingRoom::default() }
    }

    fn lock(&self) -> MutexGuard<'_, QueueState<'p, P>> {
        lock(&self.state)
    }

    pub fn finish(self) -> Result<(Tally, P)> {
        let state = into_inner(self.state);
        state.failure.map_or_else(|| Ok(state.fold.finish()), Err)
    }

    pub fn register(&self) -> (TallyId, P::Watcher) {
        let mut state = self.lock();
        state.placements.push(Placement::default());
        (TallyId(state.placements.len() - 1), state.fold.watcher())
    }

    /// Hands in the journal of a whole piece. `learn` then sees the fold as far as it has come.
    pub fn submit(
        &self,
        (tally, piece): (TallyId, PieceId),
        journal: Journal<P>,
        learn: impl FnOnce(&Fold<'p, P>, &Placement),
    ) {
        let mut state = self.lock();
        if piece == state.next {
            state.advance(tally, journal);
            state.advance_through_parked();
            self.report(&state, tally, learn);
            drop(state);
            self.room.wake_all();
        } else {
            state.parked_bytes += journal.bytes + PARKING_BYTES;
            state.parked.insert(piece, (tally, journal));
            self.report(&state, tally, learn);
        }
    }

    /// Whether all pieces before `piece` are folded.
    pub fn has_come_to(&self, piece: PieceId) -> bool {
        self.lock().next == piece
    }

    /// Waits until all pieces before `piece` are folded, and then folds its journal so far.
    pub fn catch_up(
        &self,
        (tally, piece): (TallyId, PieceId),
        journal: Journal<P>,
        learn: impl FnOnce(&Fold<'p, P>, &Placement),
    ) {
        self.room.wait_until(|| self.has_come_to(piece));
        if !self.room.has_stopped() {
            let state = &mut *self.lock();
            state.apply(tally, journal.entries);
            self.report(state, tally, learn);
        }
    }

    fn report(
        &self,
        state: &QueueState<'p, P>,
        tally: TallyId,
        learn: impl FnOnce(&Fold<'p, P>, &Placement),
    ) {
        match state.failure {
            Some(_) => self.room.stop(),
            None => learn(&state.fold, &state.placements[tally.0]),
        }
    }

    /// Hands in a tally for good. It is merged once `last_piece`, which it counted, is folded.
    pub fn retire(&self, (tally, last_piece): (TallyId, PieceId), entry: Entry<P>) {
        let state = &mut *self.lock();
        match state.parked.get_mut(&last_piece).filter(|(owner, _)| owner.0 == tally.0) {
            Some((_, journal)) => {
                state.parked_bytes -= journal.bytes;
                journal.push(entry);
                state.parked_bytes += journal.bytes;
            }
            None if self.room.has_stopped() => {}
            None => state.apply(tally, vec![entry]),
        }
    }

    /// The input to take a piece from: `wanted` or, if too much is parked, the one that the fold is
    /// waiting for. `None` if the thread should wait too.
    pub fn input_with_room(&self, wanted: usize) -> Option<usize> {
        let state = self.lock();
        if state.parked_bytes < MAX_PARKED_BYTES {
            return Some(wanted);
        }
        let current = state.parked.iter().take_while(|(piece, _)| piece.input == state.next.input);
        let bytes: usize = current.map(|(_, (_, journal))| journal.bytes + PARKING_BYTES).sum();
        (bytes < MAX_PARKED_BYTES).then_some(state.next.input)
    }
}
