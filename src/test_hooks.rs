//! Ways for this crate's tests to reach, with small inputs and on any processor, the code that
//! large inputs and other processors need. It exists only under the feature `test-hooks`.

use crate::Profiler;
use crate::count::walk::Vectors;
use crate::count::walk::shortcuts::LAST_SHORTCUTS;
pub use crate::count::walk::shortcuts::Shortcuts;

/// The shortcuts that were taken for the last profile that the calling thread asked for.
pub fn last_shortcuts() -> Shortcuts {
    LAST_SHORTCUTS.get()
}

/// Settings of a [`Profiler`] that never change its results.
pub trait TestHooks {
    /// How many bytes a thread takes at a time, up to the default of 256 KiB.
    fn small_batches(self, bytes: usize) -> Self;

    /// Uses no vector instructions that a processor could lack.
    fn portable(self) -> Self;
}

impl TestHooks for Profiler<'_> {
    fn small_batches(mut self, bytes: usize) -> Self {
        self.batch_bytes = bytes;
        self
    }

    fn portable(mut self) -> Self {
        self.vectors = Vectors::PORTABLE;
        self
    }
}
