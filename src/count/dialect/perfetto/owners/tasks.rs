//! The threads and processes of one machine, built from facts in time order. The rules are those of
//! trace_processor: ids may be reused, and a name is never replaced by one from a worse source.

use ahash::AHashMap;

use super::super::tracks::Thread;
use super::facts::{Fact, FactKind};
use crate::base::placeholder::PROCESS_OF_THREAD;
use crate::base::text;

/// To find a thread's process, the chain of threads that started it is followed this many steps.
const MAX_STARTERS: usize = 100;
/// When an id has been reused, only this many of its latest threads are searched.
const MAX_ID_REUSES: usize = 1000;
/// Stands for the process of a thread where the trace does not give it.
const UNKNOWN_PID: u32 = 0;

/// Where a thread's name comes from. Each wins over those before it.
#[derive(Clone, Copy, PartialEq, PartialOrd)]
enum NameSource {
    Kernel,
    List,
    Type,
    Descriptor,
}

struct KnownThread {
    /// When the thread that had its id before was freed, or `i64::MIN` if there was none.
    since_nanos: i64,
    has_ended: bool,
    name: Option<(NameSource, String)>,
    /// An index into the processes.
    process: Option<usize>,
    /// The index of the thread that started it, if that is in the same process.
    starter: Option<usize>,
}

struct KnownProcess {
    pid: u32,
    since_nanos: i64,
    has_ended: bool,
    name: Option<String>,
    command: Option<String>,
    parent_pid: Option<u32>,
    main_thread: usize,
}

#[derive(Default)]
pub struct Tasks {
    threads: Vec<KnownThread>,
    processes: Vec<KnownProcess>,
    /// For each id, the indexes of all threads or processes that have had it, oldest first.
    threads_by_tid: AHashMap<u64, Vec<usize>>,
    processes_by_pid: AHashMap<u32, Vec<usize>>,
    /// When each id was last freed.
    freed_nanos: AHashMap<u64, i64>,
}

impl Tasks {
    pub fn apply(&mut self, fact: &Fact<Box<[u8]>>, nanos: i64) {
        let &Fact { kind, id, other, .. } = fact;
        // The idle task has this id on every processor, and its name never changes.
        if id == 0 {
            return;
        }
        let pid = id as u32;
        let mut name = None;
        if !fact.name.is_empty() {
            name = Some(text::escape_invalid_utf8(&fact.name).into_owned());
        }
        match kind {
            FactKind::KernelName => {
                let thread = self.thread(id, UNKNOWN_PID);
                self.name_thread(thread, NameSource::Kernel, name);
            }
            FactKind::Renamed => self.rename(id, name),
            FactKind::NewThread => {
                let starter = self.thread(other.into(), UNKNOWN_PID);
                self.free(id, nanos);
                let thread = self.thread(id, UNKNOWN_PID);
                self.threads[thread].starter = Some(starter);
                self.threads[thread].process = self.threads[starter].process;
                self.name_thread(thread, NameSource::Kernel, name);
            }
            FactKind::NewProcess => {
                self.free(id, nanos);
                self.process(pid);
                self.rename(id, name);
            }
            FactKind::Freed => self.free(id, nanos),
            FactKind::ListedThread => self.add_to_process(id, other, NameSource::List, name),
            FactKind::DescribedThread => {
                self.add_to_process(id, other, NameSource::Descriptor, name)
            }
            FactKind::TypedThread => self.add_to_process(id, other, NameSource::Type, name),
            FactKind::ListedProcess => self.list_process(pid, other, name, nanos),
            FactKind::DescribedProcess => {
                let process = self.process(pid);
                if self.processes[process].name.is_none() {
                    self.processes[process].name = name;
                }
            }
            FactKind::Command => {
                let process = self.process(pid);
                self.processes[process].command = name;
            }
        }
    }

    fn since_nanos(&self, id: u64) -> i64 {
        self.freed_nanos.get(&id).copied().unwrap_or(i64::MIN)
    }

    /// The threads that have had this id, the latest first.
    fn threads_with_id(&self, tid: u64) -> impl Iterator<Item = usize> {
        self.threads_by_tid.get(&tid).into_iter().flatten().rev().take(MAX_ID_REUSES).copied()
    }

    /// Whether the thread at `index` could be in the process `pid`.
    fn may_be_in(&self, index: usize, pid: u32) -> bool {
        let Some(process) = self.threads[index].process else { return true };
        pid == UNKNOWN_PID || self.processes[process].pid == pid
    }

    /// The index of the living thread with this `tid` that could be in `pid`, added if missing.
    fn thread(&mut self, tid: u64, pid: u32) -> usize {
        let is_alive = |&index: &usize| {
            let thread = &self.threads[index];
            !thread.has_ended
                && thread.process.is_none_or(|process| !self.processes[process].has_ended)
        };
        let found =
            self.threads_with_id(tid).filter(is_alive).find(|&index| self.may_be_in(index, pid));
        if let Some(index) = found {
            return index;
        }
        let since_nanos = self.since_nanos(tid);
        self.threads.push(KnownThread {
            since_nanos,
            has_ended: false,
            name: None,
            process: None,
            starter: None,
        });
        self.threads_by_tid.entry(tid).or_default().push(self.threads.len() - 1);
        self.threads.len() - 1
    }

    fn living_process(&self, pid: u32) -> Option<usize> {
        let &index = self.processes_by_pid.get(&pid)?.last()?;
        if self.processes[index].has_ended { None } else { Some(index) }
    }

    /// The process that has this id now. It is added, with its main thread, if there is none.
    fn process(&mut self, pid: u32) -> usize {
        if let Some(index) = self.living_process(pid) {
            return index;
        }
        let index = self.processes.len();
        let main_thread = self.thread(pid.into(), pid);
        self.processes.push(KnownProcess {
            pid,
            since_nanos: self.since_nanos(pid.into()),
            has_ended: false,
            name: None,
            command: None,
            parent_pid: None,
            main_thread,
        });
        self.processes_by_pid.entry(pid).or_default().push(index);
        self.join(main_thread, index);
        index
    }

    /// Puts a thread in a process, and with it the threads that started it.
    fn join(&mut self, thread: usize, process: usize) {
        let mut next = Some(thread);
        while let Some(index) = next
            && self.threads[index].process.is_none()
        {
            self.threads[index].process = Some(process);
            next = self.threads[index].starter;
        }
    }

    fn add_to_process(&mut self, tid: u64, pid: u32, source: NameSource, name: Option<String>) {
        let process = if pid != UNKNOWN_PID { Some(self.process(pid)) } else { None };
        let thread = self.thread(tid, pid);
        if let Some(process) = process {
            self.join(thread, process);
        }
        self.name_thread(thread, source, name);
    }

    fn name_thread(&mut self, thread: usize, source: NameSource, name: Option<String>) {
        let known = &mut self.threads[thread].name;
        if let Some(name) = name
            && known.as_ref().is_none_or(|&(earlier, _)| source >= earlier)
        {
            *known = Some((source, name));
        }
    }

    fn rename(&mut self, tid: u64, name: Option<String>) {
        let thread = self.thread(tid, UNKNOWN_PID);
        self.name_thread(thread, NameSource::Kernel, name.clone());
        if let Some(process) = self.threads[thread].process.map(|index| &mut self.processes[index])
            && u64::from(process.pid) == tid
        {
            process.name = name;
        }
    }

    /// Applies a `ListedProcess`. A changed parent means a new process that reuses the id.
    fn list_process(&mut self, pid: u32, parent_pid: u32, name: Option<String>, nanos: i64) {
        let earlier_parent =
            self.living_process(pid).and_then(|index| self.processes[index].parent_pid);
        if earlier_parent.is_some_and(|earlier| earlier != parent_pid) {
            self.free(pid.into(), nanos);
        }
        let index = self.process(pid);
        let process = &mut self.processes[index];
        process.parent_pid = Some(parent_pid);
        process.name = name.or(process.name.take());
    }

    /// Ends the thread with this id, and also the process with this id if there is one.
    fn free(&mut self, tid: u64, nanos: i64) {
        for index in Vec::from_iter(self.threads_with_id(tid)) {
            self.threads[index].has_ended = true;
        }
        if let Some(process) = self.living_process(tid as u32) {
            self.processes[process].has_ended = true;
        }
        self.freed_nanos.insert(tid, nanos);
    }

    /// The thread that had these ids at this time, or else the earliest that had them.
    fn thread_at(&self, thread: Thread, nanos: i64) -> Option<usize> {
        let Thread { pid, tid } = thread;
        let mut found = None;
        for index in self.threads_with_id(tid).filter(|&index| self.may_be_in(index, pid)) {
            found = Some(index);
            if self.threads[index].since_nanos <= nanos {
                break;
            }
        }
        found
    }

    pub fn thread_name(&self, thread: Thread, nanos: i64) -> String {
        if let Some(index) = self.thread_at(thread, nanos)
            && let Some((_, name)) = &self.threads[index].name
        {
            return name.clone();
        }
        (thread.tid as u32).to_string()
    }

    /// The name of the process that `thread` was in at this time.
    pub fn process_name_of(&self, thread: Thread, nanos: i64) -> String {
        let starters = std::iter::successors(self.thread_at(thread, nanos), |&index| {
            self.threads[index].starter
        });
        match starters.take(MAX_STARTERS).find_map(|index| self.threads[index].process) {
            Some(process) => self.name_of_process(process),
            None if thread.pid != UNKNOWN_PID => self.process_name(thread.pid, nanos),
            None => format!("{PROCESS_OF_THREAD}{})", thread.tid),
        }
    }

    pub fn process_name(&self, pid: u32, nanos: i64) -> String {
        let uses = self.processes_by_pid.get(&pid).map_or(&[][..], Vec::as_slice);
        let at_that_time = uses.iter().rfind(|&&index| self.processes[index].since_nanos <= nanos);
        match at_that_time.or(uses.first()) {
            Some(&index) => self.name_of_process(index),
            None => pid.to_string(),
        }
    }

    /// A process with no name and no command takes the name of its main thread, as in the kernel.
    fn name_of_process(&self, index: usize) -> String {
        let process = &self.processes[index];
        if let Some(name) = process.name.as_ref().or(process.command.as_ref()) {
            return name.clone();
        }
        match &self.threads[process.main_thread].name {
            Some((_, name)) => name.clone(),
            None => process.pid.to_string(),
        }
    }
}
