//! Reading the messages of an input before its walk, for keys that depend on what comes later, such
//! as a thread's name. A dialect's survey is shown the messages, and keeps what it needs of them.

use std::sync::Mutex;
use std::sync::atomic::AtomicU64;

use super::Settings;
use super::open_input::Reopen;
use crate::base::compression::MAX_INFLATED_BYTES;
use crate::base::locking::{OnPanic, lock};
use crate::base::spawning::run_on_threads;
use crate::base::waiting::{Turn, WaitingRoom};
use crate::base::wire::{self, Fault};
use crate::count::dialect::{CompressedPackets, Dialect, SurveyPass, Tracker};
use crate::count::plan::{Plan, TrackerSetup};
use crate::input::{Chunk, FileFacts, Framing, Opened, Source};

/// In an input that cannot be read twice, the read ahead buffers at most this many bytes.
const MAX_HELD_BYTES: usize = 64 << 20;
/// A third of a survey's work must be done in order, so more threads would only wait.
const MAX_THREADS: usize = 3;
/// A survey is shown at most this many messages at once, however many a compressed field holds.
const MAX_SHOWN_MESSAGES: usize = 20_000;

/// Makes a tracker for each entry of `plan.tracked`, for an input that has just been `opened`.
pub fn trackers_for(
    plan: &Plan,
    facts: &FileFacts,
    opened: &mut Opened,
    mut reopen: Option<Reopen>,
    settings: Settings,
) -> Vec<Box<dyn Tracker>> {
    let dialect = facts.root.as_deref().and_then(Dialect::of_root);
    let own_tracking = dialect.and_then(|dialect| dialect.tracking.as_ref());
    let compressed_packets = match dialect {
        Some(dialect) if plan.options.expand => dialect.compressed_packets.as_ref(),
        _ => None,
    };
    // This returns false if the survey has missed messages that it wanted.
    let mut read_ahead = |survey: &dyn SurveyPass| {
        let Some(field_number) = own_tracking.and_then(|own| own.read_ahead) else { return true };
        if opened.framer.framing() != Framing::None {
            return false;
        }
        let ended_turns = AtomicU64::new(0);
        let room = WaitingRoom::default();
        let reader =
            Reader { survey, field_number, compressed_packets, settings, ended_turns, room };
        match reopen.take().and_then(|reopen| reopen()) {
            Some(mut again) => reader.read(&mut again, true),
            None => reader.read(&mut opened.source, false),
        }
    };
    let mut trackers = Vec::new();
    for TrackerSetup { tracking, wanted, .. } in &plan.tracked {
        // Only the tracker of the input's own dialect may read ahead.
        if own_tracking.is_some_and(|own| own.scanned_types == tracking.scanned_types) {
            trackers.push((tracking.tracker)(*wanted, &mut read_ahead));
        } else {
            trackers.push((tracking.tracker)(*wanted, &mut |_| true));
        }
    }
    trackers
}

/// Cuts a source into runs of whole fields, which threads take in turn.
struct Runs<'s, 'a> {
    source: &'s mut Source<'a>,
    /// Whether the source was opened only for the read ahead. If not, the walk still needs it, so
    /// it is only peeked at, and all that is read stays in memory.
    may_consume: bool,
    /// How far past the source's position the next run begins.
    at: usize,
    /// The number of runs so far.
    count: u64,
    /// Whether a limit has kept the next field from being read.
    is_cut_short: bool,
}

impl<'a> Runs<'_, 'a> {
    /// The next run and its number. It has more than `batch_bytes` only if its first field does.
    fn next(&mut self, batch_bytes: usize) -> Option<(u64, Chunk<'a>)> {
        let limit = if self.may_consume { MAX_INFLATED_BYTES } else { MAX_HELD_BYTES };
        let mut length = batch_bytes;
        loop {
            let wanted = limit.min(self.at + length);
            if self.source.buffered().len() < wanted {
                // Reading more of a stream copies all that is held, so each read doubles it.
                self.source.peek(limit.min(wanted.next_power_of_two()));
            }
            let window = &self.source.peek(wanted)[self.at..];
            let run_bytes: usize = wire::fields(window).quickly().map(|field| field.bytes).sum();
            if run_bytes > 0 {
                let run = self.source.buffered_from(self.at as u64).first(run_bytes);
                if self.may_consume {
                    self.source.skip(run_bytes as u64);
                } else {
                    self.at += run_bytes;
                }
                self.count += 1;
                return Some((self.count - 1, run));
            }
            let is_damaged = !matches!(wire::field(window), Err(Fault::Short));
            let has_ended = self.at + window.len() < wanted;
            if is_damaged || has_ended {
                return None;
            }
            if wanted == limit {
                self.is_cut_short = true;
                return None;
            }
            length *= 2;
        }
    }
}

/// Shows a survey the payload of each field of the root that has the `field_number`.
struct Reader<'r> {
    survey: &'r dyn SurveyPass,
    field_number: u32,
    compressed_packets: Option<&'static CompressedPackets>,
    settings: Settings,
    /// The number of runs that have had their turn.
    ended_turns: AtomicU64,
    /// It is stopped once the survey wants no more messages.
    room: WaitingRoom,
}

impl Reader<'_> {
    fn has_enough(&self) -> bool {
        self.room.has_stopped()
    }

    /// Reads until the survey has enough. Returns false if a limit has cut that short.
    fn read(&self, source: &mut Source, may_consume: bool) -> bool {
        let runs = Mutex::new(Runs { source, may_consume, at: 0, count: 0, is_cut_short: false });
        let show_next = || {
            let _guard = OnPanic(|| self.room.stop());
            let next = lock(&runs).next(self.settings.batch_bytes);
            next.is_some_and(|(number, run)| self.show_run(number, &run))
        };
        // Threads are started only after two runs, since most surveys need only the start of their
        // input, and many inputs are small.
        if show_next() && show_next() {
            run_on_threads(self.settings.threads.min(MAX_THREADS), || while show_next() {});
        }
        self.has_enough() || !lock(&runs).is_cut_short
    }

    /// Shows the survey the run that has this `number`, and returns whether it wants more.
    fn show_run(&self, number: u64, run: &[u8]) -> bool {
        let turn = Turn { number, ended_turns: &self.ended_turns, room: &self.room };
        let mut unshown_from = 0;
        let vectors = self.settings.vectors;
        if let Some(compressed_packets) = self.compressed_packets
            && compressed_packets.may_be_in(run, vectors)
        {
            let mut inflated = Vec::new();
            let mut at = 0;
            for field in wire::fields(run) {
                if self.has_enough() {
                    break;
                }
                if compressed_packets.inflate(&field, &mut inflated).is_some() {
                    self.show(&run[unshown_from..at], turn);
                    self.show(&inflated, turn);
                    unshown_from = at + field.bytes;
                }
                at += field.bytes;
            }
        }
        self.show(&run[unshown_from..], turn);
        turn.end();
        self.survey.between_turns();
        !self.has_enough()
    }

    fn show(&self, fields: &[u8], turn: Turn) {
        let is_message = |field: &wire::Field| {
            field.tag.number() == self.field_number && field.varint().is_none()
        };
        let mut messages =
            wire::fields(fields).quickly().filter(is_message).map(|field| field.payload);
        while !self.has_enough() {
            let shown = Vec::from_iter(messages.by_ref().take(MAX_SHOWN_MESSAGES));
            if shown.is_empty() {
                break;
            }
            let wants_more = self.survey.take(&shown, turn);
            if !wants_more {
                self.room.stop();
            }
        }
    }
}
