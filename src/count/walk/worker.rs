//! What one thread does with each piece that the splitter gives it.

use std::sync::Arc;

use super::batch::BatchWalker;
use super::claims::Claim;
use super::counter::Counter;
use super::external::SharedLedger;
use super::fast_path::Matches;
use super::fold::{Entry, PieceId};
use super::handler::Handler;
use super::record_parts::RecordParts;
use super::resolver::SharedTracker;
use super::splitter::{Batch, ByteObserver, Piece, Splitter};
use crate::base::compression::InflateError;
use crate::count::detect::RecordTypes;
use crate::count::dialect::TrackedValues;
use crate::count::probe::{ByteRole, Occurrence, Probe, Watcher};
use crate::count::tally::{Extra, NodeId, Step};

/// How any thread finds the path of a message that is too large for a batch.
pub struct Route {
    /// The steps from the message around it.
    pub steps: Vec<Step>,
    /// The tracked keys in the message, if they were resolved when it was opened.
    pub tracked_values: Option<Arc<TrackedValues>>,
}

/// What all the pieces of one input share.
#[derive(Default)]
pub struct InputContext {
    /// The steps from the root of a tally to where the input counts.
    pub steps: Vec<Step>,
    pub record_types: Option<Arc<RecordTypes>>,
    pub tracker: Option<Arc<SharedTracker>>,
    /// There is none unless the input's type can refer to external data.
    pub ledger: Option<SharedLedger>,
}

/// One thread of a walk.
pub struct Worker<'f, 'p, P: Probe> {
    pub handler: Handler<'f, 'p, P>,
    /// The index of the input that this worker's last piece came from.
    input: Option<usize>,
    /// The splitter's open messages as of that piece, from the root inwards.
    open: Vec<KnownMessage>,
    inflate_buffer: Vec<u8>,
    /// The start of the claim that `matches` describes. It is cleared when the next piece is taken.
    matched_at: Option<ClaimStart>,
    matches: Matches,
}

/// An open message: the splitter's serial number for it, and its node in this thread's tally. The
/// node is `None` if it lies in a refuted guess or the run has failed.
struct KnownMessage {
    serial: u64,
    node: Option<NodeId>,
}

struct ClaimStart {
    /// The serial number of the open message.
    serial: u64,
    offset: u64,
}

/// The work on a piece that remains after the thread has unlocked the splitter.
pub struct TakenPiece<'a> {
    /// The batch, and the node of the message or the part that it lies in.
    batch: Option<(Batch<'a>, NodeId)>,
    /// Whether the batch came from a claim, so that `Worker::matches` describes its fields.
    is_matched: bool,
    pub ends_input: bool,
}

impl<'f, 'p, P: Probe> Worker<'f, 'p, P> {
    pub fn new(counter: Counter<'f, 'p, P>) -> Self {
        Self {
            handler: Handler::new(counter),
            input: None,
            open: Vec::new(),
            inflate_buffer: Vec::new(),
            matched_at: None,
            matches: Matches::default(),
        }
    }

    pub fn counter(&mut self) -> &mut Counter<'f, 'p, P> {
        &mut self.handler.counter
    }

    pub fn begin_piece(&mut self, piece: PieceId, context: &InputContext) {
        self.handler.counter.begin_piece(piece);
        if self.input != Some(piece.input) {
            self.switch_to_input(piece.input, context);
        }
        if let Some(tracker) = &context.tracker {
            self.handler.keys.resolver.begin_piece(tracker, piece.number);
        }
    }

    fn switch_to_input(&mut self, input: usize, context: &InputContext) {
        self.input = Some(input);
        self.open.clear();
        self.matched_at = None;
        let handler = &mut self.handler;
        let counter = &mut handler.counter;
        handler.input = input;
        handler.part = counter.descendant(NodeId::ROOT, &context.steps).unwrap_or(NodeId::ROOT);
        handler.record_parts = RecordParts::new(handler.part, context.record_types.clone());
        handler.ledger.clone_from(&context.ledger);
        // An id means something else in each input, so the known keys and shapes no longer hold.
        if counter.paths.plan.tracked.iter().any(|tracked| tracked.wanted.has_ids) {
            handler.keys.known = Default::default();
            counter.fast_path.flush(&mut counter.paths);
        }
    }

    /// The tag of the fields that the worker can match to shapes in the open message of `input`.
    /// Returns `None` if a watcher, a tracker or external data needs to see those fields.
    pub fn tag_to_match(&self, input: usize, splitter: &Splitter<Route>) -> Option<u8> {
        let counter = &self.handler.counter;
        let only_counts = !P::Watcher::IS_ACTIVE
            && counter.paths.plan.tracked.is_empty()
            && self.handler.ledger.is_none();
        if !only_counts || self.input != Some(input) {
            return None;
        }
        let message = self.open.last()?;
        if splitter.open_messages().last()?.serial != message.serial {
            return None;
        }
        counter.fast_path.tag_with_shapes(&counter.paths, message.node?)
    }

    /// Matches the fields of a claim, which have the tag that [`Self::tag_to_match`] gave.
    pub fn match_claim(&mut self, claim: &Claim) {
        self.handler.counter.fast_path.find_matches(&claim.bytes, &mut self.matches);
        let offset = claim.offset;
        self.matched_at = self.open.last().map(|open| ClaimStart { serial: open.serial, offset });
    }

    /// Takes the fields that `match_claim` has matched as a batch, if the splitter is at the first.
    fn take_matched<'a>(&mut self, splitter: &mut Splitter<'a, Route>) -> Option<Batch<'a>> {
        let ClaimStart { serial, offset } = self.matched_at.take()?;
        if splitter.open_messages().last()?.serial != serial {
            return None;
        }
        splitter.take_found(offset..offset + self.matches.end as u64, self.matches.field_count())
    }

    /// Takes the next piece, and does the work on it that needs the splitter to be locked.
    pub fn take<'a>(&mut self, splitter: &mut Splitter<'a, Route>) -> TakenPiece<'a> {
        if self.handler.record_parts.headers_name_types() {
            self.handler.use_default_part();
            if let Some((hash, hint)) = splitter.named_type() {
                self.handler.use_part_of_header(*hash, || Some(hint.clone()));
            }
        }
        // `message` is the node of the innermost open message, if it has a node. `nearest` is the
        // innermost node that any open message has, or else the part.
        let message = self.catch_up_with_open_messages(splitter);
        let part = self.handler.part;
        let nearest = self.open.iter().rev().find_map(|open| open.node).unwrap_or(part);
        let is_wanted =
            message.is_some_and(|node| !self.handler.counter.paths.is_in_refuted_guess(node));
        if !is_wanted {
            self.matched_at = None;
        }
        if let Some(batch) = self.take_matched(splitter) {
            let batch = message.map(|node| (batch, node));
            return TakenPiece { batch, is_matched: true, ends_input: false };
        }
        let counter = &mut self.handler.counter;
        let piece = with_observer(counter, part, nearest, false, |observer| {
            splitter.next(is_wanted, observer)
        });
        // A listener was told that the bytes which the splitter skipped belong to `nearest`. If
        // they have turned out to be damage or another extra, they are reassigned.
        match &piece {
            &Piece::Extra { extra, .. } => counter.pass_extra(part, extra, ByteRole::Reassign, &[]),
            Piece::Damage(rest) | Piece::Truncated { tail: rest, .. } if rest.bytes > 0 => {
                counter.pass_extra(nearest, Extra::Damaged, ByteRole::Reassign, &[]);
            }
            _ => {}
        }
        let ends_input = matches!(piece, Piece::Ended { .. });
        let batch = self.count_unless_batch(splitter, piece, message);
        TakenPiece { batch: batch.zip(message), is_matched: false, ends_input }
    }

    /// Counts a `piece` that lies in `message`. If it is or gives a batch, that is returned
    /// instead, to be walked after the splitter is unlocked.
    fn count_unless_batch<'a>(
        &mut self,
        splitter: &mut Splitter<'a, Route>,
        piece: Piece<'a>,
        message: Option<NodeId>,
    ) -> Option<Batch<'a>> {
        let part = self.handler.part;
        let counter = &mut self.handler.counter;
        match piece {
            Piece::Batch(batch) => return Some(batch),
            Piece::Large(header) => return self.large_field(splitter, message?, header),
            // A compressed record comes as an extra only if it is too large to inflate.
            Piece::Extra { extra: Extra::Compressed, offset, bytes } => {
                let framer = splitter.framer();
                self.batch_walker().opaque_message(framer, offset, bytes, &InflateError::TooLarge);
                self.counter().watcher.end_record();
            }
            Piece::Extra { extra, offset, bytes } => {
                counter.count_extra(part, extra, offset, bytes);
            }
            Piece::Opaque(0) => {}
            Piece::Opaque(bytes) => counter.count_leaf(&Occurrence::bare(part, 0, bytes), None),
            Piece::Damage(rest) => counter.count_damage(message?, rest),
            Piece::Closed { end, end_tag, is_text } => {
                let growth = message.map_or(0, |node| self.handler.end_open_message(node));
                if growth > 0 {
                    self.counter().note(Entry::Fields { headers: 0, growth: growth as i64 });
                }
                self.counter().note(Entry::Closed { end, end_tag, is_text });
            }
            Piece::Truncated { end, tail } => {
                // The tail is counted after the walk, when it is known which guesses were right. A
                // probe cannot wait for that, so it is shown the tail now, unless that lies in a
                // guess.
                if let Some(message) = message
                    && tail.bytes > 0
                    && counter.paths[message].guess_depth.is_none()
                    && let Some(node) = counter.child(message, &Step::Extra(Extra::Damaged))
                {
                    let occurrence = Occurrence::bare(node, tail.offset, tail.bytes);
                    counter.watcher.leaf(&counter.paths, &occurrence, None);
                    counter.note_watched();
                }
                counter.note(Entry::Truncated { end, tail });
            }
            Piece::Ended { end, ending } => {
                counter.note_watched();
                counter.note(Entry::Ended { end, ending });
            }
        }
        None
    }

    /// Walks the batch of a piece, unless it has none or that has been done.
    pub fn walk_batch(&mut self, taken: &mut TakenPiece) {
        let Some((batch, message)) = taken.batch.take() else { return };
        let matches = std::mem::take(&mut self.matches);
        if taken.is_matched {
            self.batch_walker().walk_matched(&batch, message, &matches);
        } else {
            self.batch_walker().walk(&batch, message);
        }
        self.matches = matches;
    }

    pub fn end_piece(&mut self, mut taken: TakenPiece) {
        self.walk_batch(&mut taken);
        self.handler.pass_turn();
        self.handler.counter.end_piece();
    }

    fn batch_walker(&mut self) -> BatchWalker<'_, 'f, 'p, P> {
        BatchWalker {
            handler: &mut self.handler,
            inflate_buffer: &mut self.inflate_buffer,
            messages: 0,
            next_line: 0,
            counted_bytes: 0,
        }
    }

    /// Finds the nodes and the tracked keys of the messages that other threads have opened. It
    /// returns the node of the innermost, or the part if none is open.
    fn catch_up_with_open_messages(&mut self, splitter: &Splitter<Route>) -> Option<NodeId> {
        let messages = splitter.open_messages();
        // Forget the messages that have closed since this thread's last piece.
        self.open.truncate(messages.len());
        while let Some(known) = self.open.last()
            && known.serial != messages[self.open.len() - 1].serial
        {
            self.open.pop();
        }
        let mut node = self.open.last().map_or(Some(self.handler.part), |known| known.node);
        for message in &messages[self.open.len()..] {
            let steps = &message.route.steps;
            node = node.and_then(|outer| self.handler.counter.descendant(outer, steps));
            self.open.push(KnownMessage { serial: message.serial, node });
        }
        if let Some(tracked_values) =
            messages.last().and_then(|message| message.route.tracked_values.as_ref())
        {
            self.handler.counter.watcher.set_tracked_values(Some(tracked_values));
            self.handler.keys.resolver.resume(tracked_values.clone());
        }
        node
    }
}

/// Runs some `work` of the splitter, and shows the watcher the bytes that it moves past. They
/// belong to `node`, except a record's prefix and suffix, which are framing of the `part`. With
/// `feeds_payload`, the work must skip one leaf. The observer's first call is then its header, and
/// the bytes of later calls also go to [`Watcher::feed`].
pub fn with_observer<P: Probe, T>(
    counter: &mut Counter<P>,
    part: NodeId,
    node: NodeId,
    feeds_payload: bool,
    work: impl FnOnce(&mut ByteObserver) -> T,
) -> T {
    let is_needed = feeds_payload || counter.watcher.reads_all();
    let mut is_past_header = false;
    let mut take = |role, bytes: &[u8]| {
        if feeds_payload && is_past_header {
            counter.watcher.feed(node, bytes);
        }
        is_past_header = true;
        match role {
            ByteRole::Prefix | ByteRole::Suffix => {
                counter.pass_extra(part, Extra::Framing, role, bytes);
            }
            _ => counter.watcher.pass(node, role, bytes),
        }
        counter.catch_up_if_ahead();
    };
    work(&mut ByteObserver(if is_needed { Some(&mut take) } else { None }))
}
