//! Track descriptors, and the thread or the process that each track belongs to.
//!
//! A track is a timeline that events name by its uuid. One that gives no thread or process belongs
//! to the owner of its parent track.

use ahash::AHashMap;

use super::fields::{id_in, is_set};
use crate::base::wire::{self, LENGTH, Tag, VARINT};

/// Tracks past this many are not stored, and count as never described.
const MAX_TRACKS: usize = 50_000;
/// Parents are followed this far, so that a cycle ends.
const MAX_PARENTS: usize = 32;

// In `ThreadDescriptor`. `ProcessDescriptor` has the same `PID`.
const PID: u32 = 1;
const TID: u32 = 2;

/// A thread's ids. The kernel's events give no process, and have 0 for it.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Thread {
    pub pid: u32,
    /// In a sandbox, the high half is the pid, since another sandbox may use the same tid.
    pub tid: u64,
}

impl Thread {
    /// Reads a `ThreadDescriptor`. `of_chromium` is its track's `ChromeThreadDescriptor`, or empty.
    pub fn described_by(descriptor: &[u8], of_chromium: &[u8]) -> Self {
        const IS_SANDBOXED: u32 = 3;
        let pid = id_in(descriptor, PID);
        let mut tid = u64::from(id_in(descriptor, TID));
        if is_set(of_chromium, IS_SANDBOXED) {
            tid |= u64::from(pid) << 32;
        }
        Self { pid, tid }
    }
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Owner {
    Thread(Thread),
    Process(u32),
    /// Whoever owns the track with this uuid, which is not known yet.
    Track(u64),
}

/// What a `TrackDescriptor` says. Each message in it is kept as its payload.
#[derive(Default)]
pub struct TrackDescriptor<'a> {
    pub uuid: u64,
    parent_uuid: Option<u64>,
    pub name: Option<&'a [u8]>,
    pub process: Option<&'a [u8]>,
    pub thread: Option<&'a [u8]>,
    pub chromium_process: &'a [u8],
    pub chromium_thread: &'a [u8],
    pub counter: Option<&'a [u8]>,
}

impl<'a> TrackDescriptor<'a> {
    pub fn of(bytes: &'a [u8]) -> Self {
        const UUID: Tag = Tag::new(1, VARINT);
        const PARENT_UUID: Tag = Tag::new(5, VARINT);
        let mut track = Self::default();
        for field in wire::fields(bytes).quickly() {
            if field.tag == UUID {
                track.uuid = field.varint().unwrap_or(0);
            } else if field.tag == PARENT_UUID {
                track.parent_uuid = field.varint();
            } else if field.tag.wire_type() == LENGTH {
                match field.tag.number() {
                    // These are `name`, `static_name` and `atrace_name`.
                    2 | 10 | 13 => track.name = Some(field.payload),
                    3 => track.process = Some(field.payload),
                    4 => track.thread = Some(field.payload),
                    6 => track.chromium_process = field.payload,
                    7 => track.chromium_thread = field.payload,
                    8 => track.counter = Some(field.payload),
                    _ => {}
                }
            }
        }
        track
    }

    /// The track's own thread or process, or else its parent.
    pub fn owner(&self) -> Option<Owner> {
        if let Some(thread) = self.thread {
            return Some(Owner::Thread(Thread::described_by(thread, self.chromium_thread)));
        }
        if let Some(process) = self.process {
            return Some(Owner::Process(id_in(process, PID)));
        }
        self.parent_uuid.map(Owner::Track)
    }
}

/// The tracks that have been described. Each key begins with the id of a machine.
#[derive(Default)]
pub struct Tracks {
    owner_by_uuid: AHashMap<(u32, u64), Option<Owner>>,
    uuid_by_thread: AHashMap<(u32, Thread), u64>,
}

impl Tracks {
    /// Records the `owner` that the descriptor of a track gives.
    pub fn describe(&mut self, machine: u32, uuid: u64, mut owner: Option<Owner>) {
        if let Some(Owner::Thread(thread)) = owner
            && self.uuid_by_thread.len() < MAX_TRACKS
        {
            self.uuid_by_thread.insert((machine, thread), uuid);
        }
        // Asynchronous tracks are many, and must not crowd out those of threads and processes.
        let is_thread_or_process = matches!(owner, Some(Owner::Thread(_) | Owner::Process(_)));
        let limit = if is_thread_or_process { MAX_TRACKS } else { MAX_TRACKS / 2 };
        if let Some(Owner::Track(parent)) = owner {
            owner = self.owner_of(machine, parent);
        }
        if self.owner_by_uuid.len() < limit || self.owner_by_uuid.contains_key(&(machine, uuid)) {
            self.owner_by_uuid.insert((machine, uuid), owner);
        }
    }

    /// The owner of a track, or `None` for a global track. If the track or one of its ancestors has
    /// not been described yet, the result is `Owner::Track` with the uuid of that track.
    #[inline]
    pub fn owner_of(&self, machine: u32, mut uuid: u64) -> Option<Owner> {
        if uuid == 0 {
            return None;
        }
        for _ in 0..MAX_PARENTS {
            match self.owner_by_uuid.get(&(machine, uuid)) {
                Some(&Some(Owner::Track(parent))) => uuid = parent,
                Some(&owner) => return owner,
                None => return Some(Owner::Track(uuid)),
            }
        }
        None
    }

    /// The uuid of a thread's own track, if that has been described.
    pub fn uuid_of(&self, machine: u32, thread: Thread) -> Option<u64> {
        self.uuid_by_thread.get(&(machine, thread)).copied()
    }
}
