//! Prefetching bytes into the cache before they are read. The hardware prefetcher stops at the end
//! of each page, so a scan that hops from one small field to the next would wait for memory.
//! `docs/performance.md` gives the gain.

/// How far ahead of the scan to prefetch.
const AHEAD_BYTES: usize = 3072;
const LINE_BYTES: usize = 64;

/// Prefetches `LINES` cache lines from `AHEAD_BYTES` after the start of `rest`, even past its end.
#[inline(always)]
pub fn lines<const LINES: usize>(rest: &[u8]) {
    for index in 0..LINES {
        line(rest, index);
    }
}

/// Prefetches about `length` bytes, so that a scan which calls this with the length of each field
/// skips no cache line. The amount is either 256 or 512 bytes, since a branch is easier to predict
/// than a loop of any length.
#[inline(always)]
pub fn span(rest: &[u8], length: usize) {
    lines::<4>(rest);
    if length > 4 * LINE_BYTES {
        for index in 4..8 {
            line(rest, index);
        }
    }
}

#[inline(always)]
fn line(rest: &[u8], index: usize) {
    let _address = rest.as_ptr().wrapping_add(AHEAD_BYTES + index * LINE_BYTES);
    #[cfg(target_arch = "x86_64")]
    // SAFETY: every x86-64 processor has the instruction, and it faults at no address. Safe code can
    // only load, which waits.
    unsafe {
        std::arch::x86_64::_mm_prefetch::<{ std::arch::x86_64::_MM_HINT_T0 }>(_address.cast())
    };
}
