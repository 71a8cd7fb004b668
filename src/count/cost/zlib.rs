//! Deflating with the classic zlib, which is what most programs send and store.
//!
//! The library that inflates here follows zlib-ng, whose result can be nearly twice as large at the
//! same level. flate2 has one backend in a program, so zlib is called directly.

use std::ffi::{c_int, c_uint, c_void};
use std::io;
use std::ptr::null_mut;

use libz_sys::{Z_DEFAULT_STRATEGY, Z_DEFLATED, Z_FINISH, Z_OK, Z_STREAM_END, z_stream};

/// The size of gzip's header and trailer, when the header has no file name.
pub const GZIP_WRAPPER_BYTES: usize = 18;
/// A window of 32 KiB. The negative sign asks for raw deflate, with no header or trailer.
const WINDOW_BITS: c_int = -15;
const MEMORY_LEVEL: c_int = 8;

pub struct Deflater {
    /// zlib's state points back into the stream. A `Box` would assert unique access whenever it was
    /// moved or borrowed, and so invalidate that pointer. So the stream is held by a raw pointer
    /// until `drop`.
    stream: *mut z_stream,
}

/// zlib's memory is allocated in these words, which are aligned for anything that it stores. The
/// first word of a block holds the block's length in words, for `free`.
type Word = u64;

/// zlib has no allocator of its own in WebAssembly, so it is always given this one.
extern "C" fn allocate(_: *mut c_void, items: c_uint, size: c_uint) -> *mut c_void {
    let count = 1 + (items as usize * size as usize).div_ceil(size_of::<Word>());
    let mut words = vec![0; count].into_boxed_slice();
    words[0] = count as Word;
    Box::into_raw(words).cast::<Word>().wrapping_add(1).cast()
}

/// # Safety
///
/// `address` must have come from [`allocate`], and must not be used again.
unsafe extern "C" fn free(_: *mut c_void, address: *mut c_void) {
    let first = address.cast::<Word>().wrapping_sub(1);
    // SAFETY: `first` begins a boxed slice that `allocate` has leaked, and holds its length.
    drop(unsafe { Box::from_raw(std::ptr::slice_from_raw_parts_mut(first, *first as usize)) });
}

fn require(status: c_int, wanted: c_int) -> io::Result<()> {
    if status == wanted { Ok(()) } else { Err(io::Error::other(format!("zlib error {status}"))) }
}

impl Deflater {
    pub fn new(level: u8) -> io::Result<Self> {
        let blank = Box::new(z_stream {
            next_in: null_mut(),
            avail_in: 0,
            total_in: 0,
            next_out: null_mut(),
            avail_out: 0,
            total_out: 0,
            msg: null_mut(),
            state: null_mut(),
            zalloc: allocate,
            zfree: free,
            opaque: null_mut(),
            data_type: 0,
            adler: 0,
            reserved: 0,
        });
        let deflater = Self { stream: Box::into_raw(blank) };
        // SAFETY: the pointer is to a blank stream of the size that is passed, as zlib asks.
        let status = unsafe {
            libz_sys::deflateInit2_(
                deflater.stream,
                level.into(),
                Z_DEFLATED,
                WINDOW_BITS,
                MEMORY_LEVEL,
                Z_DEFAULT_STRATEGY,
                libz_sys::zlibVersion(),
                size_of::<z_stream>() as c_int,
            )
        };
        require(status, Z_OK)?;
        Ok(deflater)
    }

    /// Replaces `out` with a whole deflate stream of `plain`. Matches may reach back into `before`.
    pub fn deflate(&mut self, before: &[u8], plain: &[u8], out: &mut Vec<u8>) -> io::Result<()> {
        // This is room for the worst case, in which each byte takes nine bits.
        out.resize(plain.len() + plain.len() / 4 + 64, 0);
        let length = |bytes: &[u8]| bytes.len().try_into().map_err(io::Error::other);
        let stream = self.stream;
        let before_length = length(before)?;
        let plain_length = length(plain)?;
        let out_length = length(out)?;
        // SAFETY: `new` has initialised the stream. Each pointer is given with the length of its
        // slice, zlib only reads the input, and it uses none of them after this call.
        let unused = unsafe {
            require(libz_sys::deflateReset(stream), Z_OK)?;
            if !before.is_empty() {
                require(
                    libz_sys::deflateSetDictionary(stream, before.as_ptr(), before_length),
                    Z_OK,
                )?;
            }
            (*stream).next_in = plain.as_ptr().cast_mut();
            (*stream).avail_in = plain_length;
            (*stream).next_out = out.as_mut_ptr();
            (*stream).avail_out = out_length;
            require(libz_sys::deflate(stream, Z_FINISH), Z_STREAM_END)?;
            (*stream).avail_out
        };
        out.truncate(out.len() - unused as usize);
        Ok(())
    }
}

impl Drop for Deflater {
    fn drop(&mut self) {
        // SAFETY: the stream is the box that `new` has leaked, and nothing uses it after this. If
        // zlib failed to initialise it, it has no state, and `deflateEnd` does nothing.
        unsafe {
            libz_sys::deflateEnd(self.stream);
            drop(Box::from_raw(self.stream));
        }
    }
}
