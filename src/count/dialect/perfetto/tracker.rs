//! Applying the facts in packets to the state of their trace, in order.

use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::sync::{Arc, Mutex, PoisonError};

use super::owners::{self, Fact, Owner, Owners, Question, Thread};
use super::scan::{CATEGORIES, CATEGORY_IIDS, CATEGORY_TABLE, Key, PacketFact, Scanner, integers};
use super::sequences::{Sequence, Sequences};
use super::slices::{Phase, Slices, Track};
use super::{PROCESS, THREAD};
use crate::count::dialect::{Answers, Slot, Slots, Text, Tracker, tagged};

pub struct TraceTracker {
    wanted: Slots,
    /// The number of facts in the last batch, which the next is likely to have too.
    facts: AtomicUsize,
    state: Mutex<TraceState>,
}

#[derive(Default)]
struct TraceState {
    sequences: Sequences,
    slices: Slices,
    owners: Owners,
    /// Whether the current packet says that it needs its sequence's state.
    needs_state: bool,
    /// The process that has written the current packet, if it says.
    writer: Option<u32>,
    lost: u64,
}

impl TraceTracker {
    pub fn new(wanted: Slots) -> Self {
        Self { wanted, facts: 0.into(), state: Mutex::default() }
    }
}

impl Tracker for TraceTracker {
    fn resolve(&self, packets: &[&[u8]], wait_for_turn: &dyn Fn(), answers: &mut Answers) -> u64 {
        let mut scanner = Scanner::new(self.wanted, self.facts.load(Relaxed));
        packets.iter().for_each(|packet| scanner.packet(packet));
        self.facts.store(scanner.facts.len() * 5 / 4, Relaxed);
        wait_for_turn();
        let mut state = self.state.lock().unwrap_or_else(PoisonError::into_inner);
        scanner.facts.iter().for_each(|fact| state.apply(fact, self.wanted, answers));
        std::mem::take(&mut state.lost)
    }

    fn name_of_id(&self, id: &str) -> Option<String> {
        self.state
            .lock()
            .unwrap_or_else(PoisonError::into_inner)
            .owners
            .name(&hex::decode(id).ok()?)
    }
}

/// The interned categories of `event` and then the others, joined. One that is missing is left out.
fn categories(event: &[u8], sequence: Option<&Sequence>) -> Option<Arc<Text>> {
    /// Past this many, an event is no real one.
    const MAX_CATEGORIES: usize = 100;
    let interned = integers(event, CATEGORY_IIDS)
        .filter_map(|id| Some(&*sequence?.name(CATEGORY_TABLE, id)?.bytes));
    let names = Vec::from_iter(
        interned.chain(tagged(event, CATEGORIES).map(|field| field.payload)).take(MAX_CATEGORIES),
    );
    (!names.is_empty()).then(|| Text::new(&names.join(&b',')).into())
}

impl TraceState {
    fn machine(&self) -> u32 {
        (self.sequences.current_id >> 32) as u32
    }

    #[inline(always)]
    fn apply(&mut self, fact: &PacketFact, wanted: Slots, answers: &mut Answers) {
        let sequence = &mut self.sequences.current;
        match *fact {
            PacketFact::Sequence { id, needs_state } => {
                self.sequences.switch_to(id);
                self.needs_state = needs_state;
            }
            PacketFact::Use { slot, message, key, phase, track } => {
                self.use_key((slot, message), key, (phase, track), answers)
            }
            PacketFact::Clear => *sequence = Sequence::default(),
            PacketFact::Loss => sequence.is_invalid = true,
            // After a loss, trace_processor keeps the names that it has, and takes no more.
            PacketFact::Define { .. } if sequence.is_invalid => {}
            PacketFact::Define { table, id, name } => self.sequences.define(table, id, name),
            PacketFact::DefaultTrack(uuid) => sequence.default_track = uuid,
            PacketFact::Fact(Fact::SequenceThread(thread)) => sequence.thread = Some(thread),
            PacketFact::Fact(Fact::Writer(pid)) => self.writer = Some(pid),
            PacketFact::Fact(fact) => self.owners.learn(self.machine(), fact),
            PacketFact::Packet { message, track } => {
                let owners = self.owners_of_packet(track);
                self.give_owners(message, owners, wanted, answers);
            }
            PacketFact::FtraceEvent { message, tid } => {
                self.writer = None;
                self.give_owners(
                    message,
                    [Some(Owner::Thread(Thread { pid: 0, tid })); 2],
                    wanted,
                    answers,
                );
            }
        }
    }

    #[inline(always)]
    fn use_key(
        &mut self,
        (slot, message): (Slot, &[u8]),
        key: Key,
        (phase, track): (Phase, Track),
        answers: &mut Answers,
    ) {
        let machine = self.machine();
        let current = &self.sequences.current;
        let track = match (track, current.default_track) {
            (Track::Event(0), 0) => Track::Sequence(self.sequences.current_id as u32),
            (Track::Event(0), uuid) => Track::Event(uuid),
            _ => track,
        };
        let lane = (slot, machine, track);
        if phase == Phase::End {
            match self.slices.end(lane) {
                Some(name) => return answers.give(message, slot, name.as_deref()),
                None => self.lost += u64::from(self.slices.has_forgotten),
            }
        }
        // trace_processor skips a packet that needs a state which has been lost.
        let sequence = Some(current).filter(|state| !(state.is_invalid && self.needs_state));
        let made = &mut None;
        let name = match key {
            Key::Unset => None,
            Key::Text(text) if phase != Phase::Begin => {
                return answers.give_bytes(message, slot, text);
            }
            Key::Text(text) => Some(&*made.insert(Text::new(text).into())),
            Key::Categories(event) => {
                categories(event, sequence).map(|joined| &*made.insert(joined))
            }
            Key::Interned(table, id) => {
                let name = sequence.and_then(|sequence| sequence.name(table, id));
                self.lost += u64::from(name.is_none() && self.sequences.has_forgotten);
                name
            }
        };
        answers.give(message, slot, name.map(|name| &**name));
        if phase == Phase::Begin {
            self.slices.begin(lane, name.cloned());
        }
    }

    /// The thread and the process of the packet's track or, where that has none, those that wrote it.
    fn owners_of_packet(&mut self, track: u64) -> [Option<Owner>; 2] {
        let machine = self.machine();
        let sequence = &self.sequences.current;
        let own = self.owners.owner_of(machine, track);
        let writer = self
            .owners
            .owner_of(machine, sequence.default_track)
            .or(sequence.thread.map(Owner::Thread));
        let process = self.writer.take().map(Owner::Process);
        match own {
            Some(Owner::Thread(_)) => [own; 2],
            Some(Owner::Process(_)) => [writer, own],
            _ => [writer.or(own), writer.or(own).or(process)],
        }
    }

    fn give_owners(
        &self,
        message: &[u8],
        [thread, process]: [Option<Owner>; 2],
        wanted: Slots,
        answers: &mut Answers,
    ) {
        for (slot, question, owner) in
            [(THREAD, Question::Thread, thread), (PROCESS, Question::Process, process)]
        {
            if let Some(owner) = owner.filter(|_| wanted.has(slot)) {
                answers.give_bytes(
                    message,
                    slot,
                    &owners::owner_id(question, self.machine(), owner),
                );
            }
        }
    }
}
