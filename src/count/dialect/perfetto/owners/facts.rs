//! What packets and ftrace events say about threads and processes.

use super::super::fields::*;
use super::super::ftrace::{self, FtraceEvent};
use super::{Owner, Thread, chromium};

/// One thing that a trace says about the thread or the process with this `id`.
#[derive(Clone, Copy)]
pub struct Fact<Name> {
    pub kind: FactKind,
    pub id: u64,
    /// Another id, as the kind says.
    pub other: u32,
    /// It is empty if the fact gives none.
    pub name: Name,
}

#[derive(Clone, Copy, PartialEq)]
pub enum FactKind {
    /// The scheduler has called the thread so.
    KernelName,
    /// The thread has renamed itself, and with that its process if it is the main one.
    Renamed,
    /// The thread `other` has started it.
    NewThread,
    NewProcess,
    Freed,
    /// The thread is in the process `other`, by a list of threads or by its own marker.
    ListedThread,
    /// The process is the child of the process `other`.
    ListedProcess,
    /// The thread of the process `other` has a descriptor with this name, or with this type.
    DescribedThread,
    TypedThread,
    /// The process has a descriptor with this name or type, or with this command.
    DescribedProcess,
    Command,
}

type Take<'t, 'a> = &'t mut dyn FnMut(Fact<&'a [u8]>);

fn id(message: &[u8], number: u32) -> u32 {
    last_integer(message, number).unwrap_or(0) as u32
}

fn text(message: &[u8], number: u32) -> &[u8] {
    last_payload(message, number).unwrap_or_default()
}

/// Takes a `ThreadDescriptor`, with the `ChromeThreadDescriptor` that may stand beside it.
pub fn thread_descriptor<'a>(
    descriptor: &'a [u8],
    of_chromium: &[u8],
    take: Take<'_, 'a>,
) -> Thread {
    const IS_SANDBOXED: u32 = 3;
    let pid = id(descriptor, 1);
    let sandbox = if is_set(of_chromium, IS_SANDBOXED) { u64::from(pid) << 32 } else { 0 };
    let tid = sandbox | u64::from(id(descriptor, 2));
    let name = match text(descriptor, 5) {
        [] => chromium::thread_name(id(descriptor, 4)),
        name => name,
    };
    take(Fact { kind: FactKind::DescribedThread, id: tid, other: pid, name });
    take(Fact {
        kind: FactKind::TypedThread,
        id: tid,
        other: pid,
        name: chromium::thread_name(id(of_chromium, 1)),
    });
    Thread { pid, tid }
}

/// Takes a `ProcessDescriptor`, with the `ChromeProcessDescriptor` that may stand beside it.
pub fn process_descriptor<'a>(descriptor: &'a [u8], of_chromium: &[u8], take: Take<'_, 'a>) -> u32 {
    let pid = id(descriptor, 1);
    let names = [
        text(descriptor, 6),
        chromium::process_name(id(descriptor, 4)),
        chromium::process_name(id(of_chromium, 1)),
    ];
    let name = names.into_iter().find(|name| !name.is_empty()).unwrap_or_default();
    take(Fact { kind: FactKind::DescribedProcess, id: pid.into(), other: 0, name });
    if let Some(name) = program(descriptor, 2) {
        take(Fact { kind: FactKind::Command, id: pid.into(), other: 0, name });
    }
    pid
}

/// Takes a `TrackDescriptor`, and returns the track's thread or process, or else its parent.
pub fn track_descriptor<'a>(track: &'a [u8], take: Take<'_, 'a>) -> Option<Owner> {
    let process =
        last_payload(track, 3).map(|process| process_descriptor(process, text(track, 6), take));
    let thread = last_payload(track, DESCRIBED_THREAD)
        .map(|thread| thread_descriptor(thread, text(track, 7), take));
    thread
        .map(Owner::Thread)
        .or(process.map(Owner::Process))
        .or(last_integer(track, 5).map(Owner::Track))
}

/// The program in a command line. Some processes, such as Chromium's, join their arguments to it.
fn program(message: &[u8], number: u32) -> Option<&[u8]> {
    let mut words = payloads(message, number);
    let first = words.next()?;
    match words.next() {
        Some(_) => Some(first),
        None => first.split(|&byte| byte == b' ').next(),
    }
}

pub fn process_tree<'a>(tree: &'a [u8], take: Take<'_, 'a>) {
    const KTHREADD: u32 = 2;
    const WORKER: &[u8] = b"kworker/";
    for process in payloads(tree, 1) {
        let Some(mut name) = program(process, 3) else { continue };
        let parent = id(process, 2);
        // The name of a kernel worker ends in the queue that it happens to be working for.
        if parent == KTHREADD && name.starts_with(WORKER) {
            name = name.split(|byte| b"+-".contains(byte)).next().unwrap_or(name);
        }
        take(Fact {
            kind: FactKind::ListedProcess,
            id: id(process, 1).into(),
            other: parent,
            name,
        });
    }
    for thread in payloads(tree, 2) {
        take(Fact {
            kind: FactKind::ListedThread,
            id: id(thread, 1).into(),
            other: id(thread, 3),
            name: text(thread, 2),
        });
    }
}

fn kernel_name(tid: u32, name: &[u8]) -> Fact<&[u8]> {
    Fact { kind: FactKind::KernelName, id: tid.into(), other: 0, name }
}

/// Compact scheduling events name threads by their index in a table. Each fact comes with its timestamp.
pub fn compact_sched<'a>(compact: &'a [u8], mut take: impl FnMut(u64, Fact<&'a [u8]>)) {
    // A name is taken again only when it goes to another thread.
    let mut names = Vec::from_iter(payloads(compact, 5).map(|name| (name, None)));
    for list in &ftrace::COMPACT_LISTS {
        let mut timestamp = 0_u64;
        let threads = integers(compact, list.tids).zip(integers(compact, list.name_indexes));
        let mut deltas = integers(compact, list.timestamps);
        for (tid, index) in threads {
            timestamp = timestamp.wrapping_add(deltas.next().unwrap_or(0));
            if let Some((name, last_tid)) = names.get_mut(index as usize)
                && last_tid.replace(tid) != Some(tid)
            {
                take(timestamp, kernel_name(tid as u32, name));
            }
        }
    }
}

#[inline(always)]
pub fn ftrace_event<'a>(event: &FtraceEvent<'a>, mut take: impl FnMut(Fact<&'a [u8]>)) {
    const SCHED_WAKEUP: u32 = 17;
    const CLONE_THREAD: u64 = 0x1_0000;
    let details = event.details;
    let about = |kind, tid, name| Fact {
        kind,
        id: id(details, tid).into(),
        other: 0,
        name: text(details, name),
    };
    match event.kind {
        ftrace::SCHED_SWITCH => {
            take(about(FactKind::KernelName, 2, 1));
            take(about(FactKind::KernelName, 6, 5));
        }
        SCHED_WAKEUP | ftrace::SCHED_WAKING => take(about(FactKind::KernelName, 2, 1)),
        ftrace::TASK_NEWTASK => {
            let is_thread = last_integer(details, 3).is_some_and(|flags| flags & CLONE_THREAD != 0);
            let kind = if is_thread { FactKind::NewThread } else { FactKind::NewProcess };
            take(Fact { other: event.tid.unwrap_or(0), ..about(kind, 1, 2) });
        }
        ftrace::TASK_RENAME => take(about(FactKind::Renamed, 1, 3)),
        ftrace::SCHED_PROCESS_FREE => take(about(FactKind::Freed, 2, 1)),
        _ => {}
    }
}
