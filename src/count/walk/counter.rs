//! One thread's tally, and its exchange with the fold: it hands in a journal, and learns what the
//! fold has decided.

use std::sync::Arc;

use ahash::AHashMap;

use super::fast_path::FastPath;
use super::fold::{
    self, Entry, Fold, FoldQueue, Journal, MAX_JOURNAL_BYTES, NodeOutcome, PieceId, TallyId,
    ValueSet, always_has_row,
};
use crate::base::remark::MAX_LISTED_DAMAGE;
use crate::base::waiting::WaitingRoom;
use crate::count::plan::{Paths, Plan};
use crate::count::probe::{ByteRole, Occurrence, Probe, Watcher};
use crate::count::tally::{Extra, NodeId, NodeMapping, Step, Tally, Unreadable, Votes};

/// A thread waits for the fold when it has this many nodes that the fold has not decided on. That
/// bounds the memory of paths that the fold will drop.
const MAX_UNDECIDED_NODES: usize = 16_000;
/// A thread tries to hand its journal in early after this many occurrences of undecided values.
const VALUES_BETWEEN_HAND_INS: usize = 16;
/// A thread's tally is replaced by an empty one when it has this many more decided nodes than the
/// merged tally. At least that many of its nodes have then been dropped, or count under `(other)`.
const MAX_WASTED_NODES: usize = 50_000;
/// In a split by file or by time, a tally is replaced at this many nodes. Most are for past files
/// or windows and will not be used again, but would use up the tally's limited cells.
const MAX_PAST_NODES: usize = 10_000;

/// One thread's tally and journal.
///
/// The pieces that one counter sees must come in input order. Its journal leaves out what it has
/// reported before, and what it has learned holds only for later pieces.
pub struct Counter<'f, 'p, P: Probe> {
    pub paths: Paths<'p>,
    pub fast_path: FastPath,
    pub watcher: P::Watcher,
    queue: &'f FoldQueue<'p, P>,
    id: TallyId,
    piece: PieceId,
    journal: Journal<P>,
    decisions: FoldDecisions,
    /// How many damaged places this counter has put in its journals. Only the first few are listed.
    listed_damage: usize,
    undecided_values: usize,
    /// The extra that was counted last. It saves looking up `(framing)` for every record.
    last_extra: Option<CountedExtra>,
}

#[derive(Clone, Copy)]
struct CountedExtra {
    parent: NodeId,
    extra: Extra,
    node: NodeId,
}

/// How much of a piece a journal covers.
enum Portion {
    WholePiece,
    /// The piece is not finished. The thread must wait until all earlier pieces are folded.
    SoFar,
}

/// What the fold has decided about the nodes of one tally.
#[derive(Default)]
struct FoldDecisions {
    /// For each node that has been decided on, whether it counts at its own path.
    keeps_path: Vec<bool>,
    /// For each full split, the values that have rows.
    full_splits: AHashMap<NodeId, ValueSet>,
    /// The number of nodes in the merged tally.
    merged_nodes: usize,
}

impl FoldDecisions {
    /// Learns what the `fold` has decided since the last call, and returns the guesses that have
    /// turned out to be refuted.
    fn update<P: Probe>(
        &mut self,
        paths: &Paths,
        fold: &Fold<P>,
        mapping: &NodeMapping,
    ) -> Vec<NodeId> {
        let mut refuted = Vec::new();
        let decided = self.keeps_path.len();
        for id in paths.tally.ids_from(decided).take(mapping.len() - decided) {
            let node = &paths.tally[id];
            let outcome = fold.outcome_of(&node.step, mapping.of(id));
            self.keeps_path.push(matches!(outcome, NodeOutcome::Kept));
            match outcome {
                NodeOutcome::Overflowed(with_rows) => {
                    self.full_splits.insert(node.parent, with_rows);
                }
                NodeOutcome::Dropped if mapping.of(node.parent).is_some() => {
                    // Its parent was not dropped, so the cause may be a guess around it.
                    let is_refuted = |&guess: &NodeId| {
                        mapping.of(guess).is_some_and(|mapped| fold.is_refuted(mapped))
                    };
                    let outermost = paths.guesses_around(node.parent).filter(is_refuted).last();
                    if let Some(guess) = outermost {
                        refuted.push(guess);
                    }
                }
                NodeOutcome::Kept | NodeOutcome::Dropped => {}
            }
        }
        self.merged_nodes = fold.node_count();
        refuted
    }
}

impl<'f, 'p, P: Probe> Counter<'f, 'p, P> {
    pub fn new(plan: &'p Plan, queue: &'f FoldQueue<'p, P>, fast_path: FastPath) -> Self {
        let (id, watcher) = queue.register();
        Self {
            paths: Paths::new(plan, Tally::default()),
            fast_path,
            watcher,
            queue,
            id,
            piece: PieceId::default(),
            journal: Journal::default(),
            decisions: FoldDecisions::default(),
            listed_damage: 0,
            undecided_values: 0,
            last_extra: None,
        }
    }

    pub fn room(&self) -> &'f WaitingRoom {
        &self.queue.room
    }

    /// Whether the run has failed, so that no thread need go on.
    pub fn has_stopped(&self) -> bool {
        self.room().has_stopped()
    }

    /// Whether the tally has so many dead nodes that a new counter should walk this `input`.
    pub fn should_start_afresh(&self, input: usize) -> bool {
        let plan = self.paths.plan;
        let begins_new_file = input != self.piece.input && plan.options.is_by_file();
        let leaves_paths_behind = begins_new_file || plan.has_timeline();
        if leaves_paths_behind && self.paths.tally.node_count() > MAX_PAST_NODES {
            return true;
        }
        self.decisions.keeps_path.len() >= self.decisions.merged_nodes + MAX_WASTED_NODES
    }

    /// Whether the counter has seen a later piece, and so cannot take this one.
    pub fn has_passed(&self, piece: PieceId) -> bool {
        piece < self.piece
    }

    pub fn begin_piece(&mut self, piece: PieceId) {
        self.piece = piece;
    }

    pub fn end_piece(&mut self) {
        self.hand_in(Portion::WholePiece);
    }

    /// Waits for the fold if the thread holds too much that only the fold can deal with.
    #[inline]
    pub fn catch_up_if_ahead(&mut self) {
        let undecided = self.paths.tally.node_count() - self.decisions.keeps_path.len();
        let bytes = self.journal.bytes + self.watcher.seen_bytes();
        if undecided > MAX_UNDECIDED_NODES || bytes > MAX_JOURNAL_BYTES {
            self.hand_in(Portion::SoFar);
        }
    }

    /// Notes an occurrence of a value that the fold has yet to decide on. Messages with that value
    /// can have no shapes until then, so the journal is sometimes handed in early, if that needs no
    /// wait.
    pub fn meet_undecided_value(&mut self) {
        self.undecided_values += 1;
        if self.undecided_values.is_multiple_of(VALUES_BETWEEN_HAND_INS)
            && self.queue.has_come_to(self.piece)
        {
            self.hand_in(Portion::SoFar);
        }
    }

    fn hand_in(&mut self, portion: Portion) {
        self.note_watched();
        let journal = std::mem::take(&mut self.journal);
        let mut refuted = Vec::new();
        let learn = |fold: &Fold<P>, mapping: &NodeMapping| {
            refuted = self.decisions.update(&self.paths, fold, mapping);
        };
        match portion {
            Portion::WholePiece => self.queue.submit(self.id, self.piece, journal, learn),
            Portion::SoFar => self.queue.catch_up(self.id, self.piece, journal, learn),
        }
        for guess in refuted {
            self.stop_entering(guess);
        }
    }

    /// Gives the tally and the watcher to the fold for good.
    pub fn retire(mut self) {
        self.fast_path.flush(&mut self.paths);
        self.queue.shortcuts().shape_hits += self.fast_path.shape_hits();
        let entry =
            Entry::Retired { tally: Box::new(self.paths.tally), watcher: Box::new(self.watcher) };
        self.queue.retire(self.id, self.piece, entry);
    }

    pub fn note_claim(&self, has_held: bool) {
        let mut shortcuts = self.queue.shortcuts();
        if has_held {
            shortcuts.confirmed_claims += 1;
        } else {
            shortcuts.failed_claims += 1;
        }
    }

    pub fn note(&mut self, entry: Entry<P>) {
        self.journal.push(entry);
    }

    /// Puts what the watcher has seen so far in the journal.
    pub fn note_watched(&mut self) {
        let bytes = self.watcher.seen_bytes();
        if let Some(seen) = self.watcher.take_seen(&self.paths) {
            self.journal.bytes += bytes;
            self.note(Entry::Watched(seen));
        }
    }

    /// Finds or adds a child. It is `None` if it would be new in a refuted guess or a failed run.
    #[inline]
    pub fn child(&mut self, parent: NodeId, step: &Step) -> Option<NodeId> {
        self.paths.tally.find(parent, step).or_else(|| self.add(parent, step))
    }

    /// The node that `steps` lead to from `node`, if it counts.
    pub fn descendant(&mut self, mut node: NodeId, steps: &[Step]) -> Option<NodeId> {
        for step in steps {
            node = self.child(node, step)?;
        }
        Some(node)
    }

    #[cold]
    fn add(&mut self, parent: NodeId, step: &Step) -> Option<NodeId> {
        if self.has_stopped() || self.paths.is_in_refuted_guess(parent) {
            return None;
        }
        let id = self.paths.add(parent, step.clone());
        self.note(Entry::Path { parent, step: step.clone() });
        if fold::is_too_deep(&self.paths[id]) {
            // The fold will end the run here, so it is told at once.
            self.hand_in(Portion::SoFar);
        } else {
            self.catch_up_if_ahead();
        }
        Some(id)
    }

    /// Whether the fold is known to have given `value` a path of its own.
    #[inline]
    pub fn has_own_row(&self, value: NodeId) -> bool {
        self.decisions.keeps_path.get(value.index()) == Some(&true)
    }

    /// Whether the fold is known to count `value` under `(other)`.
    pub fn has_overflowed(&self, split: NodeId, value: &Arc<str>) -> bool {
        let with_rows = self.decisions.full_splits.get(&split);
        with_rows.is_some_and(|with_rows| !with_rows.contains(value) && !always_has_row(value))
    }

    #[inline]
    pub fn count_leaf(&mut self, occurrence: &Occurrence, payload: Option<&[u8]>) {
        self.paths.tally.count(
            occurrence.node,
            occurrence.header,
            occurrence.payload + occurrence.external,
            1,
        );
        self.watcher.leaf(&self.paths, occurrence, payload);
    }

    /// Counts `bytes` that are no field as a child of `parent`, unless there are none.
    #[inline]
    pub fn count_extra(&mut self, parent: NodeId, extra: Extra, offset: u64, bytes: u64) {
        if bytes == 0 {
            return;
        }
        let node = match self.last_extra {
            Some(last) if last.parent == parent && last.extra == extra => Some(last.node),
            _ => self.child(parent, &Step::Extra(extra)),
        };
        if let Some(node) = node {
            self.last_extra = Some(CountedExtra { parent, extra, node });
            self.count_leaf(&Occurrence::bare(node, offset, bytes), None);
        }
    }

    /// Shows `bytes` of an `extra` in `parent` to a watcher that needs every byte.
    #[inline]
    pub fn pass_extra(&mut self, parent: NodeId, extra: Extra, role: ByteRole, bytes: &[u8]) {
        if self.watcher.reads_all() {
            // A mark that covers no bytes must not add a row. `Reassign` applies to earlier bytes.
            let has_bytes = !bytes.is_empty() || role == ByteRole::Reassign;
            let node = if has_bytes { self.child(parent, &Step::Extra(extra)) } else { None };
            self.watcher.pass(node.unwrap_or(parent), role, bytes);
        }
    }

    /// Counts the unreadable rest of `message` as damage. Inside a guess, it refutes the innermost
    /// guess instead.
    pub fn count_damage(&mut self, message: NodeId, rest: Unreadable) {
        let guess = self.paths.guesses_around(message).next();
        if let Some(guess) = guess {
            if !self.paths.is_in_refuted_guess(guess) {
                self.note(Entry::Refuted(guess));
                self.stop_entering(guess);
            }
            return;
        }
        self.count_extra(message, Extra::Damaged, rest.offset, rest.bytes);
        self.paths.tally.findings.damage_count += 1;
        if self.listed_damage < MAX_LISTED_DAMAGE {
            self.listed_damage += 1;
            self.note(Entry::Damage { message_node: message, rest });
        }
    }

    fn stop_entering(&mut self, guess: NodeId) {
        self.paths.vote(guess, Votes::REFUTED);
        self.fast_path.forget(&mut self.paths, guess);
    }
}
