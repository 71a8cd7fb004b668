//! The threads that compress. Sums do not depend on the order of jobs, so any thread may take any.

use std::io;
use std::sync::mpsc::{self, Receiver, SyncSender, TrySendError};
use std::sync::{Arc, Mutex};
use std::thread::{self, JoinHandle};

use super::job::{CostTotals, Job};
use crate::base::locking::lock;

/// With this many jobs waiting, a helper has work while the caller does a job of its own.
const WAITING_JOBS: usize = 2;

pub struct JobPool {
    jobs: SyncSender<Job>,
    waiting: Arc<Mutex<Receiver<Job>>>,
    helpers: Vec<JoinHandle<io::Result<CostTotals>>>,
    most_helpers: usize,
    /// The totals of the jobs that the caller has done, or the first failure.
    own: io::Result<CostTotals>,
}

/// Adds the result of `job` to `totals`. After a failure, no more jobs are done.
fn run(job: &Job, totals: &mut io::Result<CostTotals>) {
    if let Ok(so_far) = totals
        && let Err(cause) = job.run(so_far)
    {
        *totals = Err(cause);
    }
}

/// Does the jobs that come until their sender is dropped.
fn work(waiting: &Mutex<Receiver<Job>>) -> io::Result<CostTotals> {
    let mut totals = Ok(CostTotals::default());
    loop {
        let Ok(job) = lock(waiting).recv() else { return totals };
        run(&job, &mut totals);
    }
}

impl JobPool {
    pub fn new(most_helpers: usize) -> Self {
        let (jobs, waiting) = mpsc::sync_channel(WAITING_JOBS);
        let waiting = Arc::new(Mutex::new(waiting));
        let own = Ok(CostTotals::default());
        Self { jobs, waiting, helpers: Vec::new(), most_helpers, own }
    }

    /// Hands `job` to a helper or, if all are busy, does it. That keeps the memory flat.
    pub fn submit(&mut self, job: Job) {
        if self.helpers.len() < self.most_helpers {
            // Fewer threads than were asked for give the same result.
            let waiting = self.waiting.clone();
            if let Ok(helper) = thread::Builder::new().spawn(move || work(&waiting)) {
                self.helpers.push(helper);
            }
        }
        if self.helpers.is_empty() {
            run(&job, &mut self.own);
        } else if let Err(TrySendError::Full(job)) = self.jobs.try_send(job) {
            run(&job, &mut self.own);
        }
    }

    /// Does the `last` jobs, and waits for all the others.
    pub fn finish(mut self, last: impl Iterator<Item = Job>) -> io::Result<CostTotals> {
        drop(self.jobs);
        for job in last {
            run(&job, &mut self.own);
        }
        let mut totals = work(&self.waiting)?;
        for helper in self.helpers {
            totals.merge(helper.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))?);
        }
        totals.merge(self.own?);
        Ok(totals)
    }
}
