//! Threads and processes. A packet or event is counted by the id of its owner, since the name may
//! come anywhere in the trace.

use std::hash::Hash;

use ahash::AHashMap;

use super::scan::{integers, last_integer, last_payload};
use crate::base::text;
use crate::base::wire::{self, LENGTH, Tag};
use crate::count::dialect::tagged;

/// Each table keeps this many entries.
const MAX_ENTRIES: usize = 50_000;
const MAX_NAME_BYTES: usize = 200;
/// Parents are followed this far, so that a cycle ends.
const MAX_TRACK_LEVELS: usize = 32;

/// A thread's ids. The kernel's events give no process, and have 0 for it.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Thread {
    pub pid: u32,
    pub tid: u32,
}

#[derive(Clone, Copy)]
pub enum Owner {
    Thread(Thread),
    Process(u32),
    /// A track that has not been described yet.
    Track(u64),
}

/// Something that a trace says about a thread or a process.
#[derive(Clone, Copy)]
pub enum Fact<'a> {
    /// The parent is given as a track, if the track has no owner of its own.
    Track {
        uuid: u64,
        owner: Option<Owner>,
    },
    SequenceThread(Thread),
    ThreadName(Thread, &'a [u8]),
    ProcessName(u32, &'a [u8]),
    Member {
        tid: u32,
        pid: u32,
        is_certain: bool,
    },
    /// The process that the tracing service has had the packet from.
    Writer(u32),
}

fn id(message: &[u8], number: u32) -> u32 {
    last_integer(message, number).unwrap_or(0) as u32
}

fn thread_descriptor<'a>(descriptor: &'a [u8], take: &mut impl FnMut(Fact<'a>)) -> Thread {
    let thread = Thread { pid: id(descriptor, 1), tid: id(descriptor, 2) };
    last_payload(descriptor, 5).into_iter().for_each(|name| take(Fact::ThreadName(thread, name)));
    thread
}

fn process_descriptor<'a>(descriptor: &'a [u8], take: &mut impl FnMut(Fact<'a>)) -> u32 {
    let pid = id(descriptor, 1);
    let command = tagged(descriptor, Tag::new(2, LENGTH)).next();
    let name = last_payload(descriptor, 6).or(command.map(|command| command.payload));
    name.into_iter().for_each(|name| take(Fact::ProcessName(pid, name)));
    pid
}

fn process_tree<'a>(tree: &'a [u8], take: &mut impl FnMut(Fact<'a>)) {
    for process in tagged(tree, Tag::new(1, LENGTH)).map(|field| field.payload) {
        let pid = id(process, 1);
        let command = tagged(process, Tag::new(3, LENGTH)).next();
        take(Fact::Member { tid: pid, pid, is_certain: true });
        command.into_iter().for_each(|word| take(Fact::ProcessName(pid, word.payload)));
    }
    for thread in tagged(tree, Tag::new(2, LENGTH)).map(|field| field.payload) {
        let tid = id(thread, 1);
        take(Fact::Member { tid, pid: id(thread, 3), is_certain: true });
        last_payload(thread, 2)
            .into_iter()
            .for_each(|name| take(Fact::ThreadName(Thread { pid: 0, tid }, name)));
    }
}

pub fn facts_in_packet<'a>(packet: &'a [u8], take: &mut impl FnMut(Fact<'a>)) {
    const PROCESS_TREE: Tag = Tag::new(2, LENGTH);
    const PROCESS_DESCRIPTOR: Tag = Tag::new(43, LENGTH);
    const THREAD_DESCRIPTOR: Tag = Tag::new(44, LENGTH);
    const TRACK_DESCRIPTOR: Tag = Tag::new(60, LENGTH);
    const TRUSTED_PID: Tag = Tag::new(79, wire::VARINT);
    for field @ wire::Field { payload, .. } in wire::fields(packet) {
        match field.tag {
            PROCESS_TREE => process_tree(payload, take),
            PROCESS_DESCRIPTOR => _ = process_descriptor(payload, take),
            THREAD_DESCRIPTOR => {
                let thread = thread_descriptor(payload, take);
                take(Fact::SequenceThread(thread));
            }
            TRACK_DESCRIPTOR => {
                let process = last_payload(payload, 3)
                    .map(|process| Owner::Process(process_descriptor(process, take)));
                let thread = last_payload(payload, 4)
                    .map(|thread| Owner::Thread(thread_descriptor(thread, take)));
                let owner = thread.or(process).or(last_integer(payload, 5).map(Owner::Track));
                take(Fact::Track { uuid: last_integer(payload, 1).unwrap_or(0), owner });
            }
            TRUSTED_PID => take(Fact::Writer(field.varint().unwrap_or(0) as u32)),
            _ => {}
        }
    }
}

/// Compact scheduling events name threads by their index in a table.
pub fn facts_in_bundle<'a>(bundle: &'a [u8], take: &mut impl FnMut(Fact<'a>)) {
    /// These are the numbers of the tids and of the indexes, for switches and for wakings.
    const LISTS: [(u32, u32); 2] = [(3, 6), (8, 11)];
    let Some(compact) = last_payload(bundle, 4) else { return };
    let mut names: Vec<_> =
        tagged(compact, Tag::new(5, LENGTH)).map(|field| (field.payload, None)).collect();
    for (tid, index) in LISTS
        .into_iter()
        .flat_map(|(tids, indexes)| integers(compact, tids).zip(integers(compact, indexes)))
    {
        if let Some((name, last_tid)) = names.get_mut(index as usize)
            && last_tid.replace(tid) != Some(tid)
        {
            take(Fact::ThreadName(Thread { pid: 0, tid: tid as u32 }, name));
        }
    }
}

/// `kind` is a field of an ftrace event.
pub fn facts_in_ftrace_event<'a>(kind: &wire::Field<'a>, take: &mut impl FnMut(Fact<'a>)) {
    // Each pair is the number of a tid and that of its name.
    let pairs: &[_] = match kind.tag.number() {
        // These are sched_switch, then sched_wakeup and sched_waking, then task_newtask and task_rename.
        4 => &[(2, 1), (6, 5)],
        17 | 20 => &[(2, 1)],
        235 => &[(1, 2)],
        236 => &[(1, 3)],
        _ => &[],
    };
    for &(tid, name) in pairs.iter().filter(|_| kind.tag.wire_type() == LENGTH) {
        if let Some((tid, name)) =
            last_integer(kind.payload, tid).zip(last_payload(kind.payload, name))
        {
            take(Fact::ThreadName(Thread { pid: 0, tid: tid as u32 }, name));
        }
    }
}

/// What an id is asked for.
#[derive(Clone, Copy, PartialEq)]
pub enum Question {
    Thread,
    Process,
}

/// The bytes that stand for an owner on a machine until its name is known. They are never plain
/// text, so a split shows them in hex.
pub fn owner_id(question: Question, machine: u32, owner: Owner) -> [u8; 14] {
    let (kind, number) = match owner {
        Owner::Thread(Thread { pid: pid @ 1.., .. }) if question == Question::Process => {
            (1, pid.into())
        }
        Owner::Thread(Thread { pid, tid }) => (0, u64::from(pid) << 32 | u64::from(tid)),
        Owner::Process(pid) => (1, pid.into()),
        Owner::Track(uuid) => (2, uuid),
    };
    let mut id = [question as u8, kind, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0];
    id[2..6].copy_from_slice(&machine.to_le_bytes());
    id[6..].copy_from_slice(&number.to_le_bytes());
    id
}

/// What is known of tracks, threads and processes. Each key begins with the id of a machine.
#[derive(Default)]
pub struct Owners {
    tracks: AHashMap<(u32, u64), Option<Owner>>,
    thread_names: AHashMap<(u32, Thread), Box<[u8]>>,
    process_names: AHashMap<(u32, u32), Box<[u8]>>,
    pids: AHashMap<(u32, u32), u32>,
}

fn keep<K: Eq + Hash, V>(table: &mut AHashMap<K, V>, key: K, value: V) {
    if table.len() < MAX_ENTRIES || table.contains_key(&key) {
        table.insert(key, value);
    }
}

fn keep_name<K: Eq + Hash>(table: &mut AHashMap<K, Box<[u8]>>, key: K, name: &[u8]) {
    let name = &name[..name.len().min(MAX_NAME_BYTES)];
    if !name.is_empty() && table.get(&key).is_none_or(|known| **known != *name) {
        keep(table, key, name.into());
    }
}

impl Owners {
    pub fn learn(&mut self, machine: u32, fact: Fact) {
        match fact {
            Fact::Track { uuid, owner } => {
                let owner = owner.map(|owner| {
                    if let Owner::Track(parent) = owner {
                        self.owner_of(machine, parent)
                    } else {
                        Some(owner)
                    }
                });
                // Asynchronous tracks are many, and must not crowd out those of threads.
                if matches!(
                    fact,
                    Fact::Track { owner: Some(Owner::Thread(_) | Owner::Process(_)), .. }
                ) || self.tracks.len() < MAX_ENTRIES / 2
                {
                    keep(&mut self.tracks, (machine, uuid), owner.flatten());
                }
            }
            Fact::ThreadName(thread, name) => {
                keep_name(&mut self.thread_names, (machine, thread), name)
            }
            Fact::ProcessName(pid, name) => {
                keep_name(&mut self.process_names, (machine, pid), name)
            }
            Fact::Member { tid, pid, is_certain }
                if is_certain || !self.pids.contains_key(&(machine, tid)) =>
            {
                keep(&mut self.pids, (machine, tid), pid);
            }
            Fact::Member { .. } | Fact::SequenceThread(_) | Fact::Writer(_) => {}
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

    /// The name for what `owner_id` has made, or else the number of the thread or process.
    pub fn name(&self, id: &[u8]) -> Option<String> {
        let (&[question, kind], rest) = id.split_first_chunk()?;
        let machine = u32::from_le_bytes(*rest.first_chunk()?);
        let number = u64::from_le_bytes(*rest.last_chunk()?);
        let owner = match kind {
            0 => Owner::Thread(Thread { pid: (number >> 32) as u32, tid: number as u32 }),
            1 => Owner::Process(number as u32),
            _ => self.owner_of(machine, number)?,
        };
        let thread_name = |Thread { pid, tid }| {
            let pids = [pid, 0, self.pids.get(&(machine, tid)).copied().unwrap_or(0)];
            pids.into_iter().find_map(|pid| self.thread_names.get(&(machine, Thread { pid, tid })))
        };
        // The kernel names a process as it does its main thread.
        let process_name = |pid| {
            self.process_names
                .get(&(machine, pid))
                .or_else(|| self.thread_names.get(&(machine, Thread { pid: 0, tid: pid })))
        };
        let (name, number) = match owner {
            Owner::Thread(Thread { tid: 0, pid: 0 }) => return Some("swapper".into()),
            Owner::Thread(thread) if question == Question::Thread as u8 => {
                (thread_name(thread), thread.tid)
            }
            Owner::Track(_) => return None,
            Owner::Process(_) if question == Question::Thread as u8 => return None,
            Owner::Process(pid) | Owner::Thread(Thread { pid: pid @ 1.., .. }) => {
                (process_name(pid), pid)
            }
            Owner::Thread(Thread { tid, .. }) => match self.pids.get(&(machine, tid)) {
                Some(&pid) => (process_name(pid), pid),
                None => return Some(format!("(process of thread {tid})")),
            },
        };
        Some(name.map_or(number.to_string(), |name| text::lossless(name).into()))
    }
}
