//! Exits with code 2 when memory runs out, and trims the heap before a large block.

use std::alloc::{GlobalAlloc, Layout, System};

use protoprofile::cli;

/// The system's allocator, except that a failure exits with a message instead of aborting.
pub struct Allocator;

fn checked(memory: *mut u8) -> *mut u8 {
    if memory.is_null() {
        cli::exit_at_once("error: out of memory; try fewer --threads, or a smaller --depth\n");
    }
    memory
}

/// Gives the free gaps in the heap back to the system before a large block is allocated, since the
/// block cannot use them. The walk of a long timeline leaves many such gaps. `docs/performance.md`
/// gives the gain.
#[inline]
fn make_room_for(bytes: usize) {
    const LARGE_BYTES: usize = 16 << 20;
    if bytes >= LARGE_BYTES {
        // SAFETY: the standard library has no `malloc_trim`. It frees only pages that are not in use, and the
        // allocator locks itself for it.
        #[cfg(all(target_os = "linux", target_env = "gnu"))]
        unsafe {
            libc::malloc_trim(0);
        }
    }
}

// SAFETY: every call is passed on to `System` as it is, and the functions above neither allocate nor
// unwind. Stable Rust has no other way to choose what a failed allocation does.
unsafe impl GlobalAlloc for Allocator {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        make_room_for(layout.size());
        // SAFETY: the caller keeps the contract of the same method.
        checked(unsafe { System.alloc(layout) })
    }

    unsafe fn alloc_zeroed(&self, layout: Layout) -> *mut u8 {
        make_room_for(layout.size());
        // SAFETY: the caller keeps the contract of the same method.
        checked(unsafe { System.alloc_zeroed(layout) })
    }

    unsafe fn realloc(&self, memory: *mut u8, layout: Layout, size: usize) -> *mut u8 {
        make_room_for(size);
        // SAFETY: the caller keeps the contract of the same method.
        checked(unsafe { System.realloc(memory, layout, size) })
    }

    unsafe fn dealloc(&self, memory: *mut u8, layout: Layout) {
        // SAFETY: the caller keeps the contract of the same method.
        unsafe { System.dealloc(memory, layout) }
    }
}
