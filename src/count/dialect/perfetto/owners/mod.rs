//! Naming the owner of a packet or an event, which is its thread or its process.
//!
//! An owner's name may come anywhere in a trace, so the walk counts by an `OwnerId` instead. Once
//! the trace has ended, all facts about owners are applied in time order, and each id gets a name.

mod chromium;
pub mod facts;
pub mod of_packet;
mod tasks;

use std::cell::OnceCell;
use std::ops::Range;

use ahash::AHashMap;
use xxhash_rust::xxh3::xxh3_64_with_seed;

use self::facts::{Fact, FactKind};
use self::tasks::Tasks;
use super::slots::THREAD;
use super::tracks::{Owner, Thread, Tracks};
use crate::base::text;
use crate::count::dialect::Slot;

const MAX_FACTS: usize = 200_000;
const MAX_IDS: usize = 200_000;
const MAX_NAME_BYTES: usize = 200;
/// A track that is used before it is described gets an id of its own, up to this many. Events on
/// further ones count for their writers. The limit is low, since each id adds a copy of every path
/// to the tally, and some programs never describe their many asynchronous tracks.
const MAX_UNDESCRIBED_TRACKS: usize = 1000;

/// The bytes that stand for an owner until its name is known: the slot of the key, and then the
/// little-endian index of a [`CountedOwner`]. They are never plain text.
pub type OwnerId = [u8; 5];

/// What an id stands for.
struct CountedOwner {
    machine: u32,
    owner: Owner,
    /// For a track that was not described yet, the writer of the packet. It is the owner if the
    /// track turns out to have none.
    writer: Option<Owner>,
    /// A time at which the owner was active. It tells apart threads that reused the same tid.
    nanos: i64,
}

/// The kernel reuses a thread's id after the thread has ended. A lifetime is the period in which an
/// id meant one thread, and it lasts until the next lifetime of that id begins.
struct Lifetime {
    since_nanos: i64,
    /// The index of its [`CountedOwner`], once it has one.
    index: Option<u32>,
}

/// A cache of the last lifetime that was looked up.
struct LastLifetime {
    machine: u32,
    owner: Owner,
    nanos: Range<i64>,
    index: u32,
}

/// A fact that may have been stated many times. Only the first and the last time matter.
struct LoggedFact {
    machine: u32,
    fact: Fact<Box<[u8]>>,
    first_nanos: i64,
    last_nanos: i64,
}

/// What is known of threads and processes. A trace may cover several machines, so each tuple key of
/// these maps begins with a machine's id.
#[derive(Default)]
pub struct Owners {
    counted: Vec<CountedOwner>,
    /// Each list is sorted by time, and its first lifetime begins at `i64::MIN`.
    lifetimes: AHashMap<(u32, Owner), Vec<Lifetime>>,
    /// Events come in runs of one owner, which need no lookup.
    last_lifetime: Option<LastLifetime>,
    /// For tracks used before they were described: (machine, uuid, writer) to index in `counted`.
    undescribed: AHashMap<(u32, u64, Owner), u32>,
    facts: Vec<LoggedFact>,
    fact_index_by_hash: AHashMap<u64, usize>,
    /// The result of applying all the facts, which is made when the first name is asked for.
    tasks_by_machine: OnceCell<AHashMap<u32, Tasks>>,
    /// Whether a fact or an owner was dropped because of `MAX_FACTS` or `MAX_IDS`.
    pub is_full: bool,
}

impl Owners {
    /// Logs a `fact` that the trace states at this time, if there is room.
    pub fn learn(&mut self, machine: u32, nanos: i64, fact: Fact<&[u8]>) {
        let name = text::whole_characters(fact.name, MAX_NAME_BYTES);
        let begins_lifetime =
            matches!(fact.kind, FactKind::NewThread | FactKind::NewProcess | FactKind::Freed);
        // Facts are deduplicated by a hash. It includes the time only if the fact begins a
        // lifetime, so any other fact is logged once, however often it is stated.
        let time = if begins_lifetime { nanos as u64 } else { 0 };
        let mut seed: u64 = 0;
        for part in [fact.id, u64::from(fact.other) << 8 | fact.kind as u64, machine.into(), time] {
            seed = (seed ^ part).wrapping_mul(0x9e37_79b9_7f4a_7c15).rotate_left(29);
        }
        let hash = xxh3_64_with_seed(name, seed);
        if let Some(&index) = self.fact_index_by_hash.get(&hash) {
            let logged = &mut self.facts[index];
            logged.first_nanos = logged.first_nanos.min(nanos);
            logged.last_nanos = logged.last_nanos.max(nanos);
            return;
        }
        if self.facts.len() == MAX_FACTS {
            self.is_full = true;
            return;
        }
        if begins_lifetime {
            self.begin_lifetime(machine, fact.id, nanos);
        }
        self.fact_index_by_hash.insert(hash, self.facts.len());
        let fact = Fact { kind: fact.kind, id: fact.id, other: fact.other, name: name.into() };
        self.facts.push(LoggedFact { machine, fact, first_nanos: nanos, last_nanos: nanos });
    }

    fn lifetimes_of(&mut self, machine: u32, owner: Owner) -> &mut Vec<Lifetime> {
        let one_lifetime = || vec![Lifetime { since_nanos: i64::MIN, index: None }];
        self.lifetimes.entry((machine, owner)).or_insert_with(one_lifetime)
    }

    fn begin_lifetime(&mut self, machine: u32, tid: u64, nanos: i64) {
        let lifetimes = self.lifetimes_of(machine, Owner::Thread(Thread { pid: 0, tid }));
        let position = lifetimes.partition_point(|earlier| earlier.since_nanos <= nanos);
        lifetimes.insert(position, Lifetime { since_nanos: nanos, index: None });
        self.last_lifetime = None;
    }

    /// The id of `owner` at this time for the key in `slot`, or `None` if there are too many ids.
    #[inline(always)]
    pub fn id(&mut self, slot: Slot, machine: u32, owner: Owner, nanos: i64) -> Option<OwnerId> {
        if let Some(last) = &self.last_lifetime
            && last.owner == owner
            && last.machine == machine
            && last.nanos.contains(&nanos)
        {
            return Some(owner_id(slot, last.index));
        }
        Some(owner_id(slot, self.index_of_owner(machine, owner, nanos)?))
    }

    /// Like `id`, for a packet from `writer` on a track whose owner is `of_track`.
    #[inline(always)]
    pub fn id_on_track(
        &mut self,
        slot: Slot,
        machine: u32,
        of_track: Option<Owner>,
        writer: Option<Owner>,
        nanos: i64,
    ) -> Option<OwnerId> {
        if let Some(Owner::Track(uuid)) = of_track
            && let Some(writer) = writer
            && let Some(index) = self.index_of_undescribed(machine, uuid, writer, nanos)
        {
            return Some(owner_id(slot, index));
        }
        self.id(slot, machine, choose(slot, of_track, writer)?, nanos)
    }

    /// The index in `counted` for the lifetime of `owner` that holds this time. It is added if
    /// there is room.
    fn index_of_owner(&mut self, machine: u32, owner: Owner, nanos: i64) -> Option<u32> {
        let next_index = self.counted.len();
        if next_index >= MAX_IDS && !self.lifetimes.contains_key(&(machine, owner)) {
            self.is_full = true;
            return None;
        }
        let lifetimes = self.lifetimes_of(machine, owner);
        let position = lifetimes.iter().rposition(|lifetime| lifetime.since_nanos <= nanos)?;
        let since = lifetimes[position].since_nanos;
        let until = lifetimes.get(position + 1).map_or(i64::MAX, |later| later.since_nanos);
        let index = match lifetimes[position].index {
            Some(index) => index,
            None if next_index >= MAX_IDS => return None,
            None => {
                lifetimes[position].index = Some(next_index as u32);
                self.counted.push(CountedOwner { machine, owner, writer: None, nanos });
                next_index as u32
            }
        };
        self.last_lifetime = Some(LastLifetime { machine, owner, nanos: since..until, index });
        Some(index)
    }

    fn index_of_undescribed(
        &mut self,
        machine: u32,
        uuid: u64,
        writer: Owner,
        nanos: i64,
    ) -> Option<u32> {
        if let Some(&index) = self.undescribed.get(&(machine, uuid, writer)) {
            return Some(index);
        }
        if self.undescribed.len() == MAX_UNDESCRIBED_TRACKS {
            return None;
        }
        let index = self.counted.len() as u32;
        let owner = Owner::Track(uuid);
        self.counted.push(CountedOwner { machine, owner, writer: Some(writer), nanos });
        self.undescribed.insert((machine, uuid, writer), index);
        Some(index)
    }

    /// The name for an [`OwnerId`], or its tid or pid if it has no name. The trace must have ended.
    pub fn name(&self, id: &[u8], tracks: &Tracks) -> Option<String> {
        let (&slot, index) = id.split_first()?;
        let slot = Slot(slot);
        let index = u32::from_le_bytes(index.try_into().ok()?);
        let &CountedOwner { machine, owner, writer, nanos } = self.counted.get(index as usize)?;
        let as_described = |owner| match owner {
            Owner::Track(uuid) => tracks.owner_of(machine, uuid),
            known => Some(known),
        };
        let owner = choose(slot, as_described(owner), writer.and_then(as_described))?;

        let no_tasks = Tasks::default();
        let tasks_by_machine = self.tasks_by_machine.get_or_init(|| self.apply_facts());
        let tasks = tasks_by_machine.get(&machine).unwrap_or(&no_tasks);
        match owner {
            // This is the kernel's idle task.
            Owner::Thread(Thread { pid: 0, tid: 0 }) => Some("swapper".into()),
            Owner::Thread(thread) if slot == THREAD => Some(tasks.thread_name(thread, nanos)),
            Owner::Thread(thread) => Some(tasks.process_name_of(thread, nanos)),
            Owner::Process(pid) if slot != THREAD => Some(tasks.process_name(pid, nanos)),
            Owner::Process(_) | Owner::Track(_) => None,
        }
    }

    fn apply_facts(&self) -> AHashMap<u32, Tasks> {
        let mut times = Vec::new();
        for logged in &self.facts {
            times.push((logged.first_nanos, logged));
            if logged.last_nanos > logged.first_nanos {
                times.push((logged.last_nanos, logged));
            }
        }
        times.sort_by_key(|&(nanos, _)| nanos);
        let mut by_machine = AHashMap::<_, Tasks>::new();
        for (nanos, logged) in times {
            by_machine.entry(logged.machine).or_default().apply(&logged.fact, nanos);
        }
        by_machine
    }
}

/// The owner of a packet for the key in `slot`. The track's owner is used if it is a thread, or if
/// it is a process and the key is `process`. Otherwise the writer is used, if it is known.
#[inline(always)]
fn choose(slot: Slot, of_track: Option<Owner>, writer: Option<Owner>) -> Option<Owner> {
    match of_track {
        Some(Owner::Thread(_)) => of_track,
        Some(Owner::Process(_)) if slot != THREAD => of_track,
        _ => writer.or(of_track),
    }
}

#[inline(always)]
fn owner_id(slot: Slot, index: u32) -> OwnerId {
    let mut id = [slot.0; 5];
    id[1..].copy_from_slice(&index.to_le_bytes());
    id
}
