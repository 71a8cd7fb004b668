//! How far a run has come.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::Relaxed};

use crate::base::error::{Error, ErrorKind, Result};

/// The total of a run that reads a pipe or an archive, whose sizes are not known beforehand.
const UNKNOWN: u64 = u64::MAX;

/// How far a [`Profiler`](crate::Profiler) has come, for another thread to show. Clones share it.
#[derive(Debug, Clone, Default)]
pub struct Progress(Arc<ProgressCounts>);

#[derive(Debug, Default)]
struct ProgressCounts {
    done: AtomicU64,
    total: AtomicU64,
    is_cancelled: AtomicBool,
}

impl Progress {
    /// The stored bytes that have been read so far.
    pub fn bytes(&self) -> u64 {
        self.0.done.load(Relaxed)
    }

    /// The stored bytes that there are to read, if that is known. It grows when files turn out to
    /// need a second read.
    pub fn total_bytes(&self) -> Option<u64> {
        match self.0.total.load(Relaxed) {
            0 | UNKNOWN => None,
            total => Some(total),
        }
    }

    /// Makes the runs of the profiler end with an error, within a few megabytes of input.
    pub fn cancel(&self) {
        self.0.is_cancelled.store(true, Relaxed);
    }

    pub(crate) fn require_not_cancelled(&self) -> Result<()> {
        if self.0.is_cancelled.load(Relaxed) {
            return Err(Error::new(ErrorKind::Io, "the run was cancelled"));
        }
        Ok(())
    }

    pub(crate) fn advance(&self, bytes: u64) {
        self.0.done.fetch_add(bytes, Relaxed);
    }

    /// Adds to the total. `None` makes it unknown.
    pub(crate) fn add_to_total(&self, bytes: Option<u64>) {
        let total = self.0.total.load(Relaxed).saturating_add(bytes.unwrap_or(UNKNOWN));
        self.0.total.store(total, Relaxed);
    }
}
