//! The threads that compress. Sums do not depend on the order of jobs, so any thread may take any.

use std::io;
use std::sync::mpsc::{self, Receiver, SyncSender, TrySendError};
use std::sync::{Arc, Mutex};
use std::thread::{self, JoinHandle};

use super::job::{CompressedTotals, Job};
use crate::base::locking::lock;

/// The length of the queue. It keeps a helper busy while the submitting thread runs a job itself.
const WAITING_JOBS: usize = 2;

pub struct JobPool {
    jobs: SyncSender<Job>,
    waiting: Arc<Mutex<Receiver<Job>>>,
    helpers: Vec<JoinHandle<io::Result<CompressedTotals>>>,
    most_helpers: usize,
    /// The totals of the jobs that the submitting thread has run itself, or its first failure.
    caller_totals: io::Result<CompressedTotals>,
}

/// Adds the result of `job` to `totals`. After a failure, no more jobs are done.
fn run(job: &Job, totals: &mut io::Result<CompressedTotals>) {
    if let Ok(so_far) = totals
        && let Err(cause) = job.run(so_far)
    {
        *totals = Err(cause);
    }
}

/// Runs jobs from the queue until it is empty and its sender has been dropped.
fn work(waiting: &Mutex<Receiver<Job>>) -> io::Result<CompressedTotals> {
    let mut totals = Ok(CompressedTotals::default());
    loop {
        let Ok(job) = lock(waiting).recv() else { return totals };
        run(&job, &mut totals);
    }
}

impl JobPool {
    pub fn new(most_helpers: usize) -> Self {
        let (jobs, waiting) = mpsc::sync_channel(WAITING_JOBS);
        let waiting = Arc::new(Mutex::new(waiting));
        let caller_totals = Ok(CompressedTotals::default());
        Self { jobs, waiting, helpers: Vec::new(), most_helpers, caller_totals }
    }

    /// Queues `job` for a helper. To bound memory, it is run on this thread if the queue is full.
    pub fn submit(&mut self, job: Job) {
        if self.helpers.len() < self.most_helpers {
            // A failure to spawn is ignored, since fewer threads give the same result.
            let waiting = self.waiting.clone();
            if let Ok(helper) = thread::Builder::new().spawn(move || work(&waiting)) {
                self.helpers.push(helper);
            }
        }
        if self.helpers.is_empty() {
            run(&job, &mut self.caller_totals);
        } else if let Err(TrySendError::Full(job)) = self.jobs.try_send(job) {
            run(&job, &mut self.caller_totals);
        }
    }

    /// Does the `last` jobs, and waits for all the others.
    pub fn finish(mut self, last: impl Iterator<Item = Job>) -> io::Result<CompressedTotals> {
        drop(self.jobs);
        for job in last {
            run(&job, &mut self.caller_totals);
        }
        let mut totals = work(&self.waiting)?;
        for helper in self.helpers {
            totals.merge(helper.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))?);
        }
        totals.merge(self.caller_totals?);
        Ok(totals)
    }
}
