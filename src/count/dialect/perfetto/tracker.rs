//! Applying the facts in packets to the state of their trace, in order.

use std::sync::{Arc, Mutex, MutexGuard};

use super::backlog::{Backlog, before_turn};
use super::counters::Counters;
use super::fields::{CATEGORIES, CATEGORY_IIDS, CATEGORY_TABLE, integers, payloads};
use super::names::Name;
use super::outline::Key;
use super::owners::{Owner, Owners, Question, Thread};
use super::scan::{KeyUse, PacketFact, Scanner};
use super::sequences::Sequences;
use super::slices::{Lane, Phase, Slices, Track};
use super::survey::{SliceName, Survey};
use super::timekeeper::{Moment, Timekeeper};
use super::windows::Windows;
use super::{ATRACE, EVENT, PROCESS, THREAD, TIME};
use crate::base::locking::lock;
use crate::base::waiting::Turn;
use crate::count::dialect::{
    Answers, NO_STATE, ReadAhead, SPLIT_FURTHER_IN, Scopes, Slot, Tracker, Wanted,
};
use crate::input::recording::Recording;

pub struct TraceTracker {
    wanted: Wanted,
    state: Mutex<TraceState>,
}

struct TraceState {
    wanted: Wanted,
    survey: Survey,
    sequences: Sequences,
    slices: Slices<SliceName>,
    atrace_ends: u64,
    counters: Counters,
    owners: Owners,
    timekeeper: Timekeeper,
    windows: Windows,
    config: Option<Arc<[u8]>>,
    /// Whether the current packet says that it needs its sequence's state.
    needs_state: bool,
    /// The process that has written the current packet, if it says.
    writer: Option<u32>,
    /// The time of the current packet or ftrace event.
    moment: Moment,
    /// The same or, if that is not known, the latest time so far.
    nanos: i64,
    latest_nanos: i64,
    /// What turns the timestamps of the current bundle into boot time.
    to_boot_time: i64,
    lost: u64,
}

impl TraceTracker {
    pub fn new(wanted: Wanted, read_ahead: ReadAhead) -> Self {
        let mut survey = Survey::of(wanted.slots, read_ahead);
        let mut sequences = Sequences::default();
        sequences.names = std::mem::take(&mut survey.names);
        let state = TraceState {
            wanted,
            windows: Windows::new(wanted.window_nanos, survey.origin),
            survey,
            sequences,
            slices: Slices::new(),
            atrace_ends: 0,
            counters: Counters::default(),
            owners: Owners::default(),
            timekeeper: Timekeeper::new(),
            config: None,
            needs_state: false,
            writer: None,
            moment: Moment::Unset,
            nanos: 0,
            latest_nanos: 0,
            to_boot_time: 0,
            lost: 0,
        };
        Self { wanted, state: Mutex::new(state) }
    }

    fn state(&self) -> MutexGuard<'_, TraceState> {
        lock(&self.state)
    }
}

impl Tracker for TraceTracker {
    fn resolve(&self, packets: &mut Scopes, turn: Turn, answers: &mut Answers) -> u64 {
        let unneeded = answers.unneeded;
        // A copy can stay in registers.
        let mut rest = packets.clone();
        let mut apply = |facts: &[PacketFact]| {
            let mut state = self.state();
            facts.iter().for_each(|fact| state.apply(fact, answers));
        };
        let mut backlog = Backlog::new(turn, &mut apply);
        let mut early = Scanner::new(
            self.wanted.slots,
            unneeded,
            #[inline(always)]
            |fact| backlog.push(fact),
        );
        for packet in before_turn(&mut rest, turn) {
            early.packet(packet);
        }
        backlog.work_off();

        let state = &mut *self.state();
        let mut in_turn = Scanner::new(
            self.wanted.slots,
            unneeded,
            #[inline(always)]
            |fact| state.apply(&fact, answers),
        );
        for packet in &mut rest {
            in_turn.packet(packet);
        }
        *packets = rest;
        std::mem::take(&mut state.lost)
    }

    fn name_of_id(&self, id: &str) -> Option<String> {
        self.state().owners.name(&hex::decode(id).ok()?)
    }

    fn finish(&self, recording: Option<&mut Recording>) -> Vec<&'static str> {
        let state = self.state();
        if let Some(recording) = recording {
            recording.span_nanos = state.survey.span_nanos;
            recording.config.clone_from(&state.config);
        }
        let partial = "only the start of a trace could be put in order of time, so its first timestamp \
                       may be missed and its later atrace ends may go to the wrong slice";
        let full = "a trace has too many threads and names to keep, so later ones go by their id";
        let is_partial = state.survey.is_partial || state.survey.atrace_names.has_forgotten;
        is_partial
            .then_some(partial)
            .into_iter()
            .chain(state.owners.is_full.then_some(full))
            .collect()
    }
}

/// The interned categories of `event` and then the others, joined. One that is missing is left out.
fn categories(event: &[u8], sequences: &mut Sequences) -> Option<Name> {
    /// Past this many, an event is no real one.
    const MAX_CATEGORIES: usize = 100;
    let interned =
        integers(event, CATEGORY_IIDS).filter_map(|id| sequences.text(CATEGORY_TABLE, id));
    let names =
        Vec::from_iter(interned.chain(payloads(event, CATEGORIES.number())).take(MAX_CATEGORIES));
    let joined = (!names.is_empty()).then(|| names.join(&b','))?;
    Some(sequences.names.of(&joined))
}

impl TraceState {
    fn machine(&self) -> u32 {
        (self.sequences.current_id >> 32) as u32
    }

    /// Whether trace_processor skips the current packet. A sequence that has been forgotten here may
    /// well have its state.
    #[inline(always)]
    fn lacks_state(&self) -> bool {
        let sequence = &self.sequences.current;
        self.needs_state
            && (sequence.is_invalid || !sequence.has_been_cleared && !self.sequences.has_forgotten)
    }

    #[inline(always)]
    fn apply(&mut self, fact: &PacketFact, answers: &mut Answers) {
        let machine = self.machine();
        let sequence = &mut self.sequences.current;
        match *fact {
            PacketFact::Sequence { id, needs_state } => {
                self.sequences.switch_to(id);
                self.needs_state = needs_state;
            }
            PacketFact::Use(ref key_use) => self.use_key(key_use, answers),
            PacketFact::Clear => self.sequences.clear_current(),
            PacketFact::Loss => sequence.is_invalid = true,
            PacketFact::Stamp { ref stamp, writer } => {
                let moment = self.timekeeper.read(stamp).moment;
                self.set_time(moment);
                self.writer = writer;
            }
            // After a loss, trace_processor keeps the names that it has, and takes no more.
            PacketFact::Define { .. } if sequence.is_invalid => {}
            PacketFact::Define { table, id, name } => self.sequences.define(table, id, name),
            PacketFact::DefaultTrack(uuid) => sequence.default_track = uuid,
            PacketFact::Counter(track) => self.counters.describe(machine, track),
            PacketFact::Config(config) => _ = self.config.get_or_insert_with(|| config.into()),
            PacketFact::Track { uuid, owner } => self.owners.describe_track(machine, uuid, owner),
            PacketFact::SequenceThread(thread) => sequence.thread = Some(thread),
            PacketFact::Writer(pid) => self.writer = Some(pid),
            PacketFact::Task(fact) => self.owners.learn(machine, self.nanos, fact),
            PacketFact::Packet { message, track } => self.give_packet(message, track, answers),
            PacketFact::FtracePacket(message) => {
                self.give_all(message, SPLIT_FURTHER_IN.as_bytes(), answers)
            }
            PacketFact::Bundle { to_boot_time } => self.to_boot_time = to_boot_time,
            PacketFact::KernelTime { timestamp, message, tid } => {
                self.set_time(self.timekeeper.kernel_moment(machine, timestamp, self.to_boot_time));
                let Some(message) = message else { return };
                self.give_time(message, answers);
                let thread = tid.map(|tid| Owner::Thread(Thread { pid: 0, tid: tid.into() }));
                self.give_owner(message, THREAD, thread, answers);
                self.give_owner(message, PROCESS, thread, answers);
            }
        }
    }

    /// Gives the current packet, whose event is on `track`, its time, its thread and its process.
    #[inline(always)]
    fn give_packet(&mut self, packet: &[u8], track: u64, answers: &mut Answers) {
        if self.lacks_state() {
            return self.give_all(packet, NO_STATE.as_bytes(), answers);
        }
        self.give_time(packet, answers);
        let [thread, process] = self.owners_of_packet(track);
        self.give_owner(packet, THREAD, thread, answers);
        self.give_owner(packet, PROCESS, process, answers);
    }

    #[inline(always)]
    fn set_time(&mut self, moment: Moment) {
        self.moment = moment;
        self.nanos = moment.nanos().unwrap_or(self.latest_nanos);
        self.latest_nanos = self.latest_nanos.max(self.nanos);
    }

    #[inline(always)]
    fn use_key(&mut self, key_use: &KeyUse, answers: &mut Answers) {
        let &KeyUse { slot, message, key, phase, track, is_counter, pid } = key_use;
        if self.lacks_state() && slot != ATRACE {
            return answers.give_bytes(message, slot, NO_STATE.as_bytes());
        }
        let machine = self.machine();
        let sequence = &self.sequences.current;
        let track = match (track, sequence.default_track) {
            (Track::Event(0), 0) => Track::Sequence(self.sequences.current_id as u32),
            (Track::Event(0), uuid) => Track::Event(uuid),
            _ => track,
        };
        let lane = Lane::new(slot.0, machine, track, pid);
        if phase == Phase::End {
            let mut begun = self.slices.end(lane);
            if slot == ATRACE {
                if let Some(by_time) = self.survey.atrace_names.next(self.atrace_ends) {
                    begun = by_time.clone().map(Some);
                }
                self.atrace_ends += 1;
            }
            match begun {
                Some(name) => return self.give_name(message, slot, &name, answers),
                None => self.lost += u64::from(self.slices.has_forgotten && slot != ATRACE),
            }
        }
        if is_counter
            && let Track::Event(uuid) = track
            && let Some(counter) = self.counters.of(machine, uuid)
            && let Some(text) = if slot == EVENT { &counter.name } else { &counter.categories }
        {
            return answers.give(message, slot, Some(text));
        }
        let may_be_lost = self.sequences.has_forgotten && !matches!(key, Key::Unset);
        let name = match key {
            Key::Unset => None,
            Key::Text(text) if phase != Phase::Begin => {
                return answers.give_bytes(message, slot, text);
            }
            Key::Text(text) => Some(self.sequences.names.of(text)),
            Key::FewCategories(ids) => self.sequences.joined_categories(ids),
            Key::Categories(event) => categories(event, &mut self.sequences),
            Key::Interned(table, id) => self.sequences.name(table, id).cloned(),
        };
        self.lost += u64::from(may_be_lost && name.is_none());
        self.give_name(message, slot, &name, answers);
        if phase == Phase::Begin {
            self.slices.begin(lane, name);
        }
    }

    #[inline(always)]
    fn give_name(&self, message: &[u8], slot: Slot, name: &SliceName, answers: &mut Answers) {
        answers.give(message, slot, name.as_ref().map(|name| self.sequences.names.text(name)));
    }

    /// The thread and the process of the packet's track or, where that has none, those that wrote it.
    #[inline(always)]
    fn owners_of_packet(&self, track: u64) -> [Option<Owner>; 2] {
        if !self.wanted.slots.has(THREAD) && !self.wanted.slots.has(PROCESS) {
            return [None; 2];
        }
        let machine = self.machine();
        let sequence = &self.sequences.current;
        let own = self.owners.owner_of(machine, track);
        let writer = self
            .owners
            .owner_of(machine, sequence.default_track)
            .or(sequence.thread.map(Owner::Thread));
        match own {
            Some(Owner::Thread(_)) => [own; 2],
            Some(Owner::Process(_)) => [writer, own],
            _ => [writer.or(own), writer.or(own).or(self.writer.map(Owner::Process))],
        }
    }

    #[inline(always)]
    fn give_owner(
        &mut self,
        message: &[u8],
        slot: Slot,
        owner: Option<Owner>,
        answers: &mut Answers,
    ) {
        if let Some(owner) = owner.filter(|_| self.wanted.slots.has(slot))
            && let Some(sighting) = self.owners.sighting(self.machine(), owner, self.nanos)
        {
            let question = if slot == THREAD { Question::Thread } else { Question::Process };
            answers.give_bytes(message, slot, &Owners::id(question, sighting));
        }
    }

    #[inline(always)]
    fn give_time(&mut self, message: &[u8], answers: &mut Answers) {
        if self.wanted.slots.has(TIME) {
            answers.give(message, TIME, self.windows.value(self.moment));
        }
    }

    /// Gives a packet one `value` for its time, its thread and its process.
    fn give_all(&self, packet: &[u8], value: &[u8], answers: &mut Answers) {
        for slot in [TIME, THREAD, PROCESS].into_iter().filter(|&slot| self.wanted.slots.has(slot))
        {
            answers.give_bytes(packet, slot, value);
        }
    }
}
