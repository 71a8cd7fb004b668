//! What packets and ftrace events say about threads and processes.

use super::super::fields::*;
use super::super::ftrace::{self, FtraceEvent};
use super::super::packet::Packet;
use super::super::tracks::{Thread, TrackDescriptor};
use super::chromium;

/// The field that holds Chromium's type of a thread or process, in Perfetto's own descriptors.
const LEGACY_TYPE: u32 = 4;
/// The same field in `ChromeThreadDescriptor` and `ChromeProcessDescriptor`.
const CHROMIUM_TYPE: u32 = 1;

/// One thing that a trace says about the thread or the process with this `id`.
#[derive(Clone, Copy)]
pub struct Fact<Name> {
    pub kind: FactKind,
    pub id: u64,
    /// The id of a related thread or process, or 0. Each `FactKind` says what the relation is.
    pub other: u32,
    /// The name is empty if the fact gives none.
    pub name: Name,
}

#[derive(Clone, Copy, PartialEq)]
pub enum FactKind {
    /// The scheduler knows the thread by this name.
    KernelName,
    /// The thread has renamed itself. If it is the main thread, that also renames its process.
    Renamed,
    /// The thread `other` has started it.
    NewThread,
    /// The thread `other` has started it, as the first thread of a process.
    NewProcess,
    /// The kernel has freed the thread, so its id may be used again.
    Freed,
    /// The thread is in the process `other`, according to a process tree or an atrace marker.
    ListedThread,
    /// The process is the child of the process `other`.
    ListedProcess,
    /// The thread of the process `other` has a descriptor with this name.
    DescribedThread,
    /// The same, for the name that Chromium's type of the thread stands for.
    TypedThread,
    /// The process has a descriptor with this name, or with a type that stands for it.
    DescribedProcess,
    /// The name is the program in the process's command line.
    Command,
}

/// A callback that receives each fact found in a message.
type Take<'t, 'a> = &'t mut dyn FnMut(Fact<&'a [u8]>);

fn text(message: &[u8], number: u32) -> &[u8] {
    last_payload(message, number).unwrap_or_default()
}

/// Reports the facts in a `packet`'s descriptors and process tree. `track` is its track descriptor.
pub fn of_packet<'a>(packet: &Packet<'a>, track: Option<&TrackDescriptor<'a>>, take: Take<'_, 'a>) {
    if let Some(tree) = packet.message(PROCESS_TREE) {
        process_tree(tree, take);
    }
    if let Some(process) = packet.message(PROCESS_DESCRIPTOR) {
        process_descriptor(process, &[], take);
    }
    if let Some(thread) = packet.message(THREAD_DESCRIPTOR) {
        thread_descriptor(thread, &[], take);
    }
    let Some(track) = track else { return };
    if let Some(process) = track.process {
        process_descriptor(process, track.chromium_process, take);
    }
    if let Some(thread) = track.thread {
        thread_descriptor(thread, track.chromium_thread, take);
    }
}

/// Reads a `ThreadDescriptor`. `of_chromium` is its track's `ChromeThreadDescriptor`, or empty.
fn thread_descriptor<'a>(descriptor: &'a [u8], of_chromium: &[u8], take: Take<'_, 'a>) {
    const THREAD_NAME: u32 = 5;
    let Thread { pid, tid } = Thread::described_by(descriptor, of_chromium);
    let mut name = text(descriptor, THREAD_NAME);
    if name.is_empty() {
        name = chromium::thread_name(id_in(descriptor, LEGACY_TYPE));
    }
    take(Fact { kind: FactKind::DescribedThread, id: tid, other: pid, name });
    let name = chromium::thread_name(id_in(of_chromium, CHROMIUM_TYPE));
    take(Fact { kind: FactKind::TypedThread, id: tid, other: pid, name });
}

/// Reads a `ProcessDescriptor`. `of_chromium` is its track's `ChromeProcessDescriptor`, or empty.
fn process_descriptor<'a>(descriptor: &'a [u8], of_chromium: &[u8], take: Take<'_, 'a>) {
    const PID: u32 = 1;
    const COMMAND_LINE: u32 = 2;
    const PROCESS_NAME: u32 = 6;
    let pid = id_in(descriptor, PID);
    let names = [
        text(descriptor, PROCESS_NAME),
        chromium::process_name(id_in(descriptor, LEGACY_TYPE)),
        chromium::process_name(id_in(of_chromium, CHROMIUM_TYPE)),
    ];
    let name = names.into_iter().find(|name| !name.is_empty()).unwrap_or_default();
    take(Fact { kind: FactKind::DescribedProcess, id: pid.into(), other: 0, name });
    if let Some(name) = program(descriptor, COMMAND_LINE) {
        take(Fact { kind: FactKind::Command, id: pid.into(), other: 0, name });
    }
}

/// The program of the command line in the repeated field `number`. Some processes, such as
/// Chromium's, write the whole command line as one string, which is then cut at its first space.
fn program(message: &[u8], number: u32) -> Option<&[u8]> {
    let mut words = payloads(message, number);
    let first = words.next()?;
    match words.next() {
        Some(_) => Some(first),
        None => first.split(|&byte| byte == b' ').next(),
    }
}

fn process_tree<'a>(tree: &'a [u8], take: Take<'_, 'a>) {
    // In a tree.
    const PROCESSES: u32 = 1;
    const THREADS: u32 = 2;
    // In a process.
    const PID: u32 = 1;
    const PARENT: u32 = 2;
    const COMMAND_LINE: u32 = 3;
    // In a thread.
    const TID: u32 = 1;
    const NAME: u32 = 2;
    const GROUP_ID: u32 = 3;
    /// The pid of the parent of all kernel threads.
    const KTHREADD: u32 = 2;
    const WORKER: &[u8] = b"kworker/";
    for process in payloads(tree, PROCESSES) {
        let Some(mut name) = program(process, COMMAND_LINE) else { continue };
        let parent = id_in(process, PARENT);
        // Drop the worker's current queue from its name: `kworker/0:1-events` is `kworker/0:1`.
        if parent == KTHREADD && name.starts_with(WORKER) {
            name = name.split(|byte| b"+-".contains(byte)).next().unwrap_or(name);
        }
        let pid = id_in(process, PID);
        take(Fact { kind: FactKind::ListedProcess, id: pid.into(), other: parent, name });
    }
    for thread in payloads(tree, THREADS) {
        let tid = id_in(thread, TID);
        let name = text(thread, NAME);
        let pid = id_in(thread, GROUP_ID);
        take(Fact { kind: FactKind::ListedThread, id: tid.into(), other: pid, name });
    }
}

/// What an atrace marker says about the thread that has written it.
pub fn thread_in_process(tid: u32, pid: u32) -> Fact<&'static [u8]> {
    Fact { kind: FactKind::ListedThread, id: tid.into(), other: pid, name: &[] }
}

/// Reports the thread names in a `CompactSched`, each with its event's timestamp. An event gives a
/// name as an index into a table of names.
pub fn of_compact_sched<'a>(compact: &'a [u8], mut take: impl FnMut(u64, Fact<&'a [u8]>)) {
    const NAME_TABLE: u32 = 5;
    // Each name is paired with the last tid that had it, so that repeats are not reported.
    let mut names = Vec::from_iter(payloads(compact, NAME_TABLE).map(|name| (name, None)));
    for list in &ftrace::COMPACT_LISTS {
        let mut timestamp = 0_u64;
        let threads = integers(compact, list.tids).zip(integers(compact, list.name_indexes));
        let mut deltas = integers(compact, list.timestamps);
        for (tid, index) in threads {
            timestamp = timestamp.wrapping_add(deltas.next().unwrap_or(0));
            if let Some((name, last_tid)) = names.get_mut(index as usize)
                && *last_tid != Some(tid)
            {
                *last_tid = Some(tid);
                let id = u64::from(tid as u32);
                take(timestamp, Fact { kind: FactKind::KernelName, id, other: 0, name });
            }
        }
    }
}

#[inline(always)]
pub fn of_ftrace_event<'a>(event: &FtraceEvent<'a>, mut take: impl FnMut(Fact<&'a [u8]>)) {
    const TASK_RENAME: u32 = 236;
    const SCHED_PROCESS_FREE: u32 = 240;
    // The flags field of `task_newtask`, and the bit that means a new thread, not a new process.
    const CLONE_FLAGS: u32 = 3;
    const CLONE_THREAD: u64 = 0x1_0000;
    let details = event.details;
    // Each kind of event has the id and the name of a thread in fields with other numbers.
    let about = |kind, tid_field, name_field| Fact {
        kind,
        id: id_in(details, tid_field).into(),
        other: 0,
        name: text(details, name_field),
    };
    match event.kind {
        ftrace::SCHED_SWITCH => {
            // These are the thread that stops running, and the one that starts.
            take(about(FactKind::KernelName, 2, 1));
            take(about(FactKind::KernelName, 6, 5));
        }
        ftrace::SCHED_WAKEUP | ftrace::SCHED_WAKING => take(about(FactKind::KernelName, 2, 1)),
        ftrace::TASK_NEWTASK => {
            let is_thread = last_integer(details, CLONE_FLAGS).unwrap_or(0) & CLONE_THREAD != 0;
            let kind = if is_thread { FactKind::NewThread } else { FactKind::NewProcess };
            take(Fact { other: event.tid.unwrap_or(0), ..about(kind, 1, 2) });
        }
        TASK_RENAME => take(about(FactKind::Renamed, 1, 3)),
        SCHED_PROCESS_FREE => take(about(FactKind::Freed, 2, 1)),
        _ => {}
    }
}
