//! Asking for bytes before they are read. The processor's own reading ahead stops at the end of each
//! page, so a scan that hops from one small field to the next would wait for memory.
//! `docs/performance.md` gives the gain.

/// How far ahead of the scan the bytes lie that are asked for.
const AHEAD_BYTES: usize = 3072;
const LINE_BYTES: usize = 64;

/// Asks for `LINES` cache lines that lie some way after the start of `rest`, perhaps past its end.
#[inline(always)]
pub fn lines<const LINES: usize>(rest: &[u8]) {
    for index in 0..LINES {
        line(rest, index);
    }
}

/// Asks for about `length` bytes ahead, so that a scan which calls this with the length of each
/// field leaves no line out. It asks for either 256 or 512, since a branch is easier to predict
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
