//! Failing with an error, not an abort, when memory is about to run out.
//!
//! A failed allocation aborts the process, and a library cannot catch that. So code whose memory
//! grows with its input can call `require_memory` first, with an estimate. That makes a trial
//! allocation and frees it again, so nothing is reserved.

use std::hint::black_box;
use std::io;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use super::error::{Error, ErrorKind, Result};

/// What is kept free for all the small allocations that are not checked.
const MARGIN_BYTES: usize = 32 << 20;

static IS_GUARDED: AtomicBool = AtomicBool::new(false);

/// From now on, each run in this process fails where it expects to run out of memory, so that the
/// process is not aborted. That also refuses some inputs that would just have fitted. Python
/// calls this. The binary does not, since its allocator exits cleanly.
pub fn guard_memory() {
    IS_GUARDED.store(true, Relaxed);
}

/// After [`guard_memory`], an error unless the process could get this many more `bytes` now.
pub fn require_memory(bytes: usize) -> io::Result<()> {
    if !IS_GUARDED.load(Relaxed) {
        return Ok(());
    }
    let mut trial = Vec::<u8>::new();
    trial.try_reserve_exact(bytes.saturating_add(MARGIN_BYTES))?;
    // The compiler may leave out an allocation that nothing uses.
    black_box(&trial);
    Ok(())
}

/// An error unless a block of input of this `length` fits, with the copies that decoding it makes.
pub fn require_room_for_block(length: usize) -> io::Result<()> {
    const SMALL_BYTES: usize = 4 << 20;
    const COPIES: usize = 4;
    if length <= SMALL_BYTES {
        return Ok(());
    }
    require_memory(length.saturating_mul(COPIES))
}

/// An error unless there is enough memory to name and show `count` paths.
pub fn require_room_for_paths(count: usize) -> Result<()> {
    const BYTES_FOR_EACH: usize = 512;
    if require_memory(count.saturating_mul(BYTES_FOR_EACH)).is_err() {
        let message = "there are so many paths that the run is out of memory";
        return Err(Error::new(ErrorKind::Limit, message));
    }
    Ok(())
}
