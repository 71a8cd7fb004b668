//! Threads and processes. A packet or an event is counted by the id of its owner, since what the
//! trace says about that owner may come anywhere. Once the trace has ended, all those facts are played
//! in order of time, and each id gets the name of the thread or process that it was then.

mod chromium;
pub mod facts;
mod tasks;

use std::cell::OnceCell;
use std::ops::Range;

use ahash::AHashMap;
use xxhash_rust::xxh3::xxh3_64_with_seed;

use self::facts::{Fact, FactKind};
use self::tasks::Tasks;

/// Each table keeps this many entries.
const MAX_ENTRIES: usize = 50_000;
const MAX_FACTS: usize = 200_000;
const MAX_NAME_BYTES: usize = 200;
/// Parents are followed this far, so that a cycle ends.
const MAX_TRACK_LEVELS: usize = 32;

/// A thread's ids. The kernel's events give no process, and have 0 for it.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Thread {
    pub pid: u32,
    /// The id of a thread in a sandbox has its pid in the high half, since others may share it.
    pub tid: u64,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Owner {
    Thread(Thread),
    Process(u32),
    /// A track that has not been described yet.
    Track(u64),
}

/// What an id is asked for.
#[derive(Clone, Copy, PartialEq)]
pub enum Question {
    Thread,
    Process,
}

/// The bytes that stand for an owner until its name is known: a question, and the index of a
/// [`Sighting`]. They are never plain text.
pub type OwnerId = [u8; 5];

/// An owner, and a time at which it was at work.
struct Sighting {
    machine: u32,
    owner: Owner,
    nanos: i64,
}

/// A stretch of time in which an owner's id meant one thread.
struct Life {
    since_nanos: i64,
    sighting: Option<u32>,
}

/// The life of an owner that has a sighting.
struct KnownLife {
    machine: u32,
    owner: Owner,
    nanos: Range<i64>,
    sighting: u32,
}

/// A fact that may have been stated many times. Only the first and the last time matter.
struct LoggedFact {
    machine: u32,
    fact: Fact<Box<[u8]>>,
    first_nanos: i64,
    last_nanos: i64,
}

/// What is known of tracks, threads and processes. Each key begins with the id of a machine.
#[derive(Default)]
pub struct Owners {
    tracks: AHashMap<(u32, u64), Option<Owner>>,
    lives: AHashMap<(u32, Owner), Vec<Life>>,
    sightings: Vec<Sighting>,
    /// Events come in runs of one owner, which need no lookup.
    last_life: Option<KnownLife>,
    /// The same for the fact that each marker states: its machine, its ids and its index.
    last_listed: Option<((u32, u64, u32), usize)>,
    facts: Vec<LoggedFact>,
    fact_indexes: AHashMap<u64, usize>,
    tasks_by_machine: OnceCell<AHashMap<u32, Tasks>>,
    /// Whether a limit has kept anything out.
    pub is_full: bool,
}

impl Owners {
    /// Takes the descriptor of a track. Its `owner` is its parent, if it has none of its own.
    pub fn describe_track(&mut self, machine: u32, uuid: u64, owner: Option<Owner>) {
        let (owner, limit) = match owner {
            Some(Owner::Thread(_) | Owner::Process(_)) => (owner, MAX_ENTRIES),
            // Asynchronous tracks are many, and must not crowd out those of threads.
            Some(Owner::Track(parent)) => (self.owner_of(machine, parent), MAX_ENTRIES / 2),
            None => (None, MAX_ENTRIES / 2),
        };
        if self.tracks.len() < limit || self.tracks.contains_key(&(machine, uuid)) {
            self.tracks.insert((machine, uuid), owner);
        }
    }

    /// The owner of a track as far as it is known. A global track has none.
    pub fn owner_of(&self, machine: u32, mut uuid: u64) -> Option<Owner> {
        for _ in (0..MAX_TRACK_LEVELS).filter(move |_| uuid != 0) {
            match self.tracks.get(&(machine, uuid)) {
                Some(&Some(Owner::Track(parent))) => uuid = parent,
                Some(&owner) => return owner,
                None => return Some(Owner::Track(uuid)),
            }
        }
        None
    }

    #[inline(always)]
    pub fn learn(&mut self, machine: u32, nanos: i64, fact: Fact<&[u8]>) {
        let is_of_marker = fact.kind == FactKind::ListedThread && fact.name.is_empty();
        let ids = (machine, fact.id, fact.other);
        let known = self.last_listed.filter(|&(last, _)| is_of_marker && last == ids);
        let Some(index) =
            known.map(|(_, index)| index).or_else(|| self.index_of(machine, nanos, fact))
        else {
            return;
        };
        if is_of_marker {
            self.last_listed = Some((ids, index));
        }
        let logged = &mut self.facts[index];
        logged.first_nanos = logged.first_nanos.min(nanos);
        logged.last_nanos = logged.last_nanos.max(nanos);
    }

    /// The index of `fact`, which is logged if it is new and there is room.
    fn index_of(&mut self, machine: u32, nanos: i64, fact: Fact<&[u8]>) -> Option<usize> {
        let name = &fact.name[..fact.name.len().min(MAX_NAME_BYTES)];
        let changes_life =
            matches!(fact.kind, FactKind::NewThread | FactKind::NewProcess | FactKind::Freed);
        let time = if changes_life { nanos as u64 } else { 0 };
        let parts = [fact.id, u64::from(fact.other) << 8 | fact.kind as u64, machine.into(), time];
        let seed = parts.into_iter().fold(0, |seed: u64, part| {
            (seed ^ part).wrapping_mul(0x9e37_79b9_7f4a_7c15).rotate_left(29)
        });
        let hash = xxh3_64_with_seed(name, seed);
        if let Some(&index) = self.fact_indexes.get(&hash) {
            Some(index)
        } else if self.facts.len() < MAX_FACTS {
            self.fact_indexes.insert(hash, self.facts.len());
            let fact = Fact { kind: fact.kind, id: fact.id, other: fact.other, name: name.into() };
            if changes_life {
                self.begin_life(machine, fact.id, nanos);
            }
            self.facts.push(LoggedFact { machine, fact, first_nanos: nanos, last_nanos: nanos });
            Some(self.facts.len() - 1)
        } else {
            self.is_full = true;
            None
        }
    }

    fn lives_of(&mut self, machine: u32, owner: Owner) -> &mut Vec<Life> {
        let first_life = || vec![Life { since_nanos: i64::MIN, sighting: None }];
        self.lives.entry((machine, owner)).or_insert_with(first_life)
    }

    fn begin_life(&mut self, machine: u32, tid: u64, nanos: i64) {
        let lives = self.lives_of(machine, Owner::Thread(Thread { pid: 0, tid }));
        let index = lives.partition_point(|life| life.since_nanos <= nanos);
        lives.insert(index, Life { since_nanos: nanos, sighting: None });
        self.last_life = None;
    }

    /// The index of the sighting that stands for `owner` at this time, unless there are too many.
    #[inline(always)]
    pub fn sighting(&mut self, machine: u32, owner: Owner, nanos: i64) -> Option<u32> {
        match &self.last_life {
            Some(last)
                if last.owner == owner
                    && last.machine == machine
                    && last.nanos.contains(&nanos) =>
            {
                Some(last.sighting)
            }
            _ => self.seek_sighting(machine, owner, nanos),
        }
    }

    fn seek_sighting(&mut self, machine: u32, owner: Owner, nanos: i64) -> Option<u32> {
        let next = self.sightings.len();
        if next == MAX_FACTS && !self.lives.contains_key(&(machine, owner)) {
            self.is_full = true;
            return None;
        }
        let lives = self.lives_of(machine, owner);
        let index = lives.iter().rposition(|life| life.since_nanos <= nanos)?;
        let until = lives.get(index + 1).map_or(i64::MAX, |later| later.since_nanos);
        let life = &mut lives[index];
        let is_new = life.sighting.is_none() && next < MAX_FACTS;
        let sighting = if is_new { *life.sighting.insert(next as u32) } else { life.sighting? };
        self.last_life =
            Some(KnownLife { machine, owner, nanos: life.since_nanos..until, sighting });
        self.sightings.extend(is_new.then_some(Sighting { machine, owner, nanos }));
        Some(sighting)
    }

    pub fn id(question: Question, sighting: u32) -> OwnerId {
        let mut id = [question as u8; 5];
        id[1..].copy_from_slice(&sighting.to_le_bytes());
        id
    }

    /// The name for an [`OwnerId`], or else the number of its thread or process. The trace must have ended.
    pub fn name(&self, id: &[u8]) -> Option<String> {
        let (&question, index) = id.split_first()?;
        let &Sighting { machine, owner, nanos } =
            self.sightings.get(u32::from_le_bytes(index.try_into().ok()?) as usize)?;
        let owner = match owner {
            Owner::Track(uuid) => self.owner_of(machine, uuid)?,
            known => known,
        };
        let no_tasks = Tasks::default();
        let tasks = self
            .tasks_by_machine
            .get_or_init(|| self.play_facts())
            .get(&machine)
            .unwrap_or(&no_tasks);
        match owner {
            Owner::Thread(Thread { pid: 0, tid: 0 }) => Some("swapper".into()),
            Owner::Thread(thread) if question == Question::Thread as u8 => {
                Some(tasks.thread_name(thread, nanos))
            }
            Owner::Thread(thread) => Some(tasks.process_name_of(thread, nanos)),
            Owner::Process(pid) if question == Question::Process as u8 => {
                Some(tasks.process_name(pid, nanos))
            }
            Owner::Process(_) | Owner::Track(_) => None,
        }
    }

    fn play_facts(&self) -> AHashMap<u32, Tasks> {
        let mut times = Vec::new();
        for logged in &self.facts {
            times.push((logged.first_nanos, logged));
            times.extend(
                (logged.last_nanos > logged.first_nanos).then_some((logged.last_nanos, logged)),
            );
        }
        times.sort_by_key(|&(nanos, _)| nanos);
        let mut by_machine = AHashMap::<_, Tasks>::new();
        for (nanos, logged) in times {
            by_machine.entry(logged.machine).or_default().apply(&logged.fact, nanos);
        }
        by_machine
    }
}
