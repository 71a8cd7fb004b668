//! The walk: one pass over the bytes, no decoded messages. `docs/architecture.md` has the map.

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
mod settings;
pub(crate) mod shortcuts;
mod splitter;
mod threads;
mod vectors;
mod walker;
mod worker;

use self::fold::{Fold, FoldQueue};
use self::open_input::Opener;
pub(crate) use self::open_input::{CountsAs, NextInput, ReadyInput, Reopen};
pub(crate) use self::settings::Settings;
pub(crate) use self::splitter::MAX_BATCH_BYTES;
use self::threads::Threads;
pub(crate) use self::vectors::Vectors;
use crate::base::error::Result;
use crate::count::plan::Plan;
use crate::count::probe::Probe;
use crate::count::tally::Tally;

/// Counts `inputs`. `opener` opens those that are closed.
pub(crate) fn walk<'a, P: Probe>(
    plan: &Plan,
    probe: P,
    inputs: Box<dyn Iterator<Item = NextInput<'a>> + Send + 'a>,
    opener: Opener<'_, 'a>,
    settings: Settings,
) -> Result<(Tally, P)> {
    let queue = FoldQueue::new(Fold::new(plan, probe));
    Threads::new(plan, &queue, inputs, opener, settings).run();
    #[cfg(any(feature = "test-hooks", fuzzing))]
    shortcuts::LAST_SHORTCUTS.set(*queue.shortcuts());
    queue.finish()
}
