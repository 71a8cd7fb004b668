//! The walk: one pass over the bytes, which decodes no message.
//!
//! The work goes down this chain. `threads` shares out the inputs, and `splitter` cuts each into
//! pieces. A `worker` takes a piece, `batch` walks its records, and `walker` and `fast_path` walk
//! their fields. `handler` chooses the node that a field counts at, and `counter` holds the
//! thread's tally. At the end of a piece, `fold` settles what depends on the order of the input.

mod batch;
mod bytes;
mod bytes_as;
mod claims;
mod compressed_packets;
mod counter;
mod external;
mod fast_path;
mod fold;
mod handler;
mod keys;
mod large_field;
mod open_input;
mod read_ahead;
mod record_parts;
mod resolver;
pub(crate) mod shortcuts;
mod splitter;
mod threads;
mod vectors;
mod walker;
mod worker;

use self::fold::{Fold, FoldQueue};
pub(crate) use self::open_input::{CountsAs, NextInput, ReadyInput, Reopen};
use self::open_input::{Opener, PendingInputs};
pub(crate) use self::splitter::MAX_BATCH_BYTES;
use self::threads::Threads;
pub(crate) use self::vectors::Vectors;
use crate::base::error::Result;
use crate::count::plan::Plan;
use crate::count::probe::Probe;
use crate::count::tally::Tally;

/// How a walk does its work. None of these settings changes the result.
#[derive(Debug, Clone, Copy)]
pub struct Settings {
    pub threads: usize,
    pub batch_bytes: usize,
    pub vectors: Vectors,
}

/// Counts `inputs`. `opener` opens those that are closed.
pub(crate) fn walk<'a, P: Probe>(
    plan: &Plan,
    probe: P,
    inputs: PendingInputs<'a>,
    opener: Opener<'_, 'a>,
    settings: Settings,
) -> Result<(Tally, P)> {
    let queue = FoldQueue::new(Fold::new(plan, probe));
    Threads::new(plan, &queue, inputs, opener, settings).run();
    #[cfg(any(feature = "test-hooks", fuzzing))]
    shortcuts::LAST_SHORTCUTS.set(*queue.shortcuts());
    queue.finish()
}
