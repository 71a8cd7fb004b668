//! Refusing work that the memory would not hold.
//!
//! A failed allocation aborts the process, and a library cannot catch that. So code whose memory
//! grows with its input asks first. What it asks for is an estimate, and is not set aside.

use std::hint::black_box;
use std::io;

/// What is kept free for all the small allocations that nobody asks about.
const MARGIN_BYTES: usize = 32 << 20;

/// An error unless the process could get this many more `bytes` of memory now.
pub fn require_memory(bytes: usize) -> io::Result<()> {
    // WebAssembly never gives memory back, so asking would itself use it up.
    if cfg!(target_family = "wasm") {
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

/// To be called with each new `count` of paths. It is an error unless they could be named and shown.
pub fn require_room_for_paths(count: usize) -> io::Result<()> {
    const PATHS_BETWEEN_CHECKS: usize = 1 << 15;
    const BYTES_FOR_EACH: usize = 512;
    if !count.is_multiple_of(PATHS_BETWEEN_CHECKS) {
        return Ok(());
    }
    require_memory((count + PATHS_BETWEEN_CHECKS) * BYTES_FOR_EACH)
}
