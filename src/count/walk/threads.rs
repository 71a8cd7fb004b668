//! Sharing inputs among threads. Each thread takes an input of its own while there are any, and
//! then helps with those still open. Threads take turns at an input's splitter, so one reads or
//! decompresses while the others walk.

use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};
use std::sync::{Arc, Mutex, MutexGuard};

use super::Settings;
use super::claims::{Claims, NextStep, SettledClaims};
use super::counter::Counter;
use super::external::DataLedger;
use super::fast_path::FastPath;
use super::fold::{Entry, FoldQueue, PieceId};
use super::open_input::{CountsAs, NextInput, Opener, PendingInputs, ReadyInput};
use super::read_ahead;
use super::resolver::SharedTracker;
use super::splitter::Splitter;
use super::worker::{InputContext, Route, Worker};
use crate::base::error::Result;
use crate::base::locking::{OnPanic, lock};
use crate::base::remark::Remark;
use crate::base::spawning::run_on_threads;
use crate::base::waiting::{WaitingRoom, lock_spinning_first};
use crate::count::plan::Plan;
use crate::count::probe::Probe;
use crate::input::framing::Framer;
use crate::input::{FileFacts, Opened, Wrapper};

struct OpenInput<'a> {
    index: usize,
    /// To hold this lock is to have a turn at the splitter. It holds `None` after the last piece.
    pieces: Mutex<Option<Pieces<'a>>>,
    settled_claims: SettledClaims,
    context: InputContext,
    /// Whether this input must be read before the next is fetched, as a large tar member must.
    blocks_next_input: bool,
}

struct Pieces<'a> {
    splitter: Splitter<'a, Route>,
    claims: Claims,
    next_number: u64,
    /// The first piece takes this, and reports it to the fold.
    introduction: Option<Introduction>,
}

struct Introduction {
    facts: FileFacts,
    wrappers: Vec<Wrapper>,
    warning: Option<Remark>,
}

impl Introduction {
    /// Tells the fold that the input begins.
    fn note(self, worker: &mut Worker<impl Probe>, framer: Framer, context: &InputContext) {
        let Self { facts, wrappers, warning } = self;
        let part = worker.handler.part;
        let tracker = context.tracker.clone();
        let ledger = context.ledger.clone();
        let counter = worker.counter();
        counter.note(Entry::Began { part, framer, facts: facts.into(), wrappers, tracker, ledger });
        if let Some(warning) = warning {
            counter.paths.tally.findings.warn(warning, 1);
        }
    }
}

pub struct Threads<'w, 'p, 'a, P: Probe> {
    plan: &'p Plan,
    queue: &'w FoldQueue<'p, P>,
    room: &'w WaitingRoom,
    settings: Settings,
    opener: Opener<'w, 'a>,
    /// The inputs that no thread has taken yet. It is `None` once one has failed.
    pending: Mutex<Option<std::iter::Enumerate<PendingInputs<'a>>>>,
    /// The number of inputs that threads have taken from `pending` and are still opening.
    opening: AtomicUsize,
    open: Mutex<Vec<Arc<OpenInput<'a>>>>,
}

impl<'w, 'p, 'a, P: Probe> Threads<'w, 'p, 'a, P> {
    pub fn new(
        plan: &'p Plan,
        queue: &'w FoldQueue<'p, P>,
        inputs: PendingInputs<'a>,
        opener: Opener<'w, 'a>,
        settings: Settings,
    ) -> Self {
        let pending = Mutex::new(Some(inputs.enumerate()));
        let opening = AtomicUsize::new(0);
        let open = Mutex::default();
        Self { plan, queue, room: &queue.room, settings, opener, pending, opening, open }
    }

    /// Walks every input, on the calling thread and on others.
    pub fn run(&self) {
        run_on_threads(self.settings.threads, || self.work());
    }

    fn new_worker(&self) -> Worker<'w, 'p, P> {
        Worker::new(Counter::new(self.plan, self.queue, FastPath::new(self.settings.vectors)))
    }

    /// Hands the worker's tally to the fold, and replaces the worker with a new one.
    fn start_afresh(&self, worker: &mut Worker<'w, 'p, P>) {
        let old = std::mem::replace(worker, self.new_worker());
        old.handler.counter.retire();
    }

    fn begin_piece(&self, worker: &mut Worker<'w, 'p, P>, piece: PieceId, context: &InputContext) {
        // A counter takes pieces only in order, so going back to an earlier input needs a new one.
        if worker.counter().has_passed(piece) {
            self.start_afresh(worker);
        }
        worker.begin_piece(piece, context);
    }

    /// The main loop of a thread. It stays on its `own` input, unless the fold needs an earlier
    /// one.
    fn work(&self) {
        let _guard = OnPanic(|| self.room.stop());
        let mut worker = self.new_worker();
        while let Some(own) = self.next_input(&mut worker) {
            while let Some(input) = self.input_to_walk(&own) {
                let has_more = self.walk_piece(&input, &mut worker);
                if !has_more {
                    lock(&self.open).retain(|other| other.index != input.index);
                    if input.index == own.index {
                        break;
                    }
                }
            }
        }
        if self.room.has_stopped() {
            // A thread may be waiting for the next member of a tar, which comes only when the open
            // one has been dropped.
            lock(&self.open).clear();
        }
        worker.handler.counter.retire();
    }

    /// The input that a thread takes as its own: an open one that holds up the next, or else the
    /// next pending one, or else the open one that has the fewest threads.
    fn next_input(&self, worker: &mut Worker<'w, 'p, P>) -> Option<Arc<OpenInput<'a>>> {
        loop {
            let mut pending = lock(&self.pending);
            if self.room.has_stopped() {
                return None;
            }
            if let Some(urgent) = lock(&self.open).iter().find(|input| input.blocks_next_input) {
                return Some(urgent.clone());
            }
            let Some((index, next)) = pending.as_mut().and_then(Iterator::next) else {
                drop(pending);
                // A thread ends when nothing is pending or open, so it first waits for the inputs
                // that others are still opening.
                self.room.wait_until(|| self.opening.load(SeqCst) == 0);
                // Each thread that walks an input holds an `Arc` of it, so the reference count
                // tells which input has the fewest threads.
                return lock(&self.open)
                    .iter()
                    .min_by_key(|input| Arc::strong_count(input))
                    .cloned();
            };
            self.opening.fetch_add(1, SeqCst);
            // If this input holds up the next, `pending` stays locked until this one is in `open`.
            let held_pending = if next.blocks_next_input() {
                Some(pending)
            } else {
                drop(pending);
                None
            };
            let opened = self.open_next(index, next);
            self.opening.fetch_sub(1, SeqCst);
            self.room.wake_all();
            drop(held_pending);
            let entry = match opened {
                Ok(Some(input)) => return Some(input),
                Ok(None) => Entry::Skipped,
                Err(error) => {
                    // The run ends when the fold comes to this input, so later ones are not needed.
                    lock(&self.pending).take();
                    Entry::Failed(error)
                }
            };
            // The fold waits for every input, so one that is not walked still needs a piece.
            self.begin_piece(worker, PieceId { input: index, number: 0 }, &InputContext::default());
            worker.counter().note(entry);
            worker.counter().end_piece();
        }
    }

    /// The result is `None` if the input has nothing to walk.
    fn open_next(&self, index: usize, next: NextInput<'a>) -> Result<Option<Arc<OpenInput<'a>>>> {
        let ready = match next {
            NextInput::Ready(ready) => Some(*ready),
            NextInput::Closed(closed) => (self.opener)(*closed)?,
        };
        Ok(ready.map(|ready| self.open(index, ready)))
    }

    fn open(&self, index: usize, ready: ReadyInput<'a>) -> Arc<OpenInput<'a>> {
        let ReadyInput { mut opened, counts_as, facts, provenance, warning, reopen } = ready;
        let plan = self.plan;
        let trackers = read_ahead::trackers_for(plan, &facts, &mut opened, reopen, self.settings);
        let Opened { source, framer, wrappers } = opened;
        let mut splitter = Splitter::new(source, framer, self.settings.batch_bytes);
        let mut context = InputContext {
            steps: counts_as.steps(plan, &facts.names.name),
            ..InputContext::default()
        };
        if !trackers.is_empty() {
            context.tracker = Some(Arc::new(SharedTracker::new(trackers)));
        }
        let blocks_next_input = provenance.blocks_next_input();
        let root = facts.root.as_ref().and_then(|name| plan.definitions.message_named(name));
        if plan.may_have_external_data(root) {
            let find_sibling = if plan.options.external { provenance.find_sibling } else { None };
            let ledger = DataLedger::new(&facts, find_sibling, provenance.counted_data);
            context.ledger = Some(Arc::new(Mutex::new(ledger)));
        }
        match counts_as {
            CountsAs::Messages { record_types, .. } => context.record_types = record_types,
            CountsAs::NotProtobuf => splitter.is_opaque = true,
        }
        let introduction = Some(Introduction { facts, wrappers, warning });
        let pieces = Pieces { splitter, claims: Claims::default(), next_number: 0, introduction };
        let pieces = Mutex::new(Some(pieces));

        let settled_claims = SettledClaims::default();
        let input =
            Arc::new(OpenInput { index, pieces, settled_claims, context, blocks_next_input });
        lock(&self.open).push(input.clone());
        input
    }

    /// The thread's `own` input or, if that is too far ahead of the fold, the input that the fold
    /// is waiting for. It may block. Returns `None` if the run has failed.
    fn input_to_walk(&self, own: &Arc<OpenInput<'a>>) -> Option<Arc<OpenInput<'a>>> {
        let mut found = None;
        self.room.wait_until(|| {
            found = match self.queue.input_to_walk(own.index) {
                None => None,
                // A greater index means that `own` has ended, which `walk_piece` will report.
                Some(index) if index >= own.index => Some(own.clone()),
                Some(index) => lock(&self.open).iter().find(|input| input.index == index).cloned(),
            };
            found.is_some()
        });
        if self.room.has_stopped() { None } else { found }
    }

    /// Walks the next piece of `input`, and says whether there may be more.
    fn walk_piece(&self, input: &OpenInput<'a>, worker: &mut Worker<'w, 'p, P>) -> bool {
        // Retiring a tally takes as long as many batches, so it is not done during a turn.
        if worker.counter().should_start_afresh(input.index) {
            self.start_afresh(worker);
        }

        let (mut turn, claimed_until) = self.turn_after_claims(input, worker);
        if self.room.has_stopped() {
            return false;
        }
        let Some(pieces) = turn.as_mut() else { return false };
        let piece = PieceId { input: input.index, number: pieces.next_number };
        pieces.next_number += 1;
        self.begin_piece(worker, piece, &input.context);
        if let Some(introduction) = pieces.introduction.take() {
            introduction.note(worker, pieces.splitter.framer(), &input.context);
        }
        let mut taken = worker.take(&mut pieces.splitter);
        if let Some(end) = claimed_until {
            // The claim was right if the piece that was just taken ends where the claim does.
            let has_held = pieces.splitter.position() == end;
            pieces.claims.settle(&input.settled_claims, has_held, self.room);
            worker.counter().note_claim(has_held);
        }
        if input.context.ledger.is_some() {
            // Shared external data counts where it is first met, so batches must be walked in
            // order. This one is therefore walked before the splitter is unlocked.
            worker.walk_batch(&mut taken);
        }
        let has_more = !taken.ends_input;
        let mut finished_input = None;
        if !has_more {
            finished_input = turn.take();
            input.settled_claims.end(self.room);
        }
        // Closing the input takes time, so the turn is given up first.
        drop(turn);
        drop(finished_input);
        worker.end_piece(taken);
        has_more
    }

    /// Locks the splitter once all earlier claims are settled. If the worker has made and matched a
    /// claim in the meantime, the second result is the offset at which that claim ends.
    fn turn_after_claims<'i>(
        &self,
        input: &'i OpenInput<'a>,
        worker: &mut Worker<'w, 'p, P>,
    ) -> (MutexGuard<'i, Option<Pieces<'a>>>, Option<u64>) {
        let settled = &input.settled_claims;
        loop {
            let mut turn = lock_spinning_first(&input.pieces);
            if self.room.has_stopped() {
                return (turn, None);
            }
            let Some(pieces) = turn.as_mut() else { return (turn, None) };
            let tag = worker.tag_to_match(input.index, &pieces.splitter);
            match pieces.claims.next_step(&pieces.splitter, settled, tag) {
                NextStep::Take => return (turn, None),
                NextStep::WaitFor(count) => {
                    drop(turn);
                    settled.wait_for(count, self.room);
                }
                NextStep::Match(claim) => {
                    drop(turn);
                    worker.match_claim(&claim);
                    settled.wait_for(claim.number, self.room);
                    let end = claim.offset + claim.bytes.len() as u64;
                    return (lock_spinning_first(&input.pieces), Some(end));
                }
            }
        }
    }
}
