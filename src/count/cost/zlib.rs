//! Deflating with the classic zlib, which is what most programs send and store.
//!
//! The library that inflates here follows zlib-ng, whose result can be nearly twice as large at the
//! same level. flate2 has one backend in a program, so zlib is called directly.

use std::ffi::c_int;
use std::io;
use std::mem::MaybeUninit;

use libz_sys::{Z_DEFAULT_STRATEGY, Z_DEFLATED, Z_FINISH, Z_OK, Z_STREAM_END, z_stream};

/// What gzip puts around a stream that has no file name.
pub const GZIP_WRAPPER_BYTES: usize = 18;
/// A window of 32 KiB. The sign asks for no wrapper.
const WINDOW_BITS: c_int = -15;
const MEMORY_LEVEL: c_int = 8;

/// The stream is boxed because zlib keeps its address. It is never read as a `z_stream`, since that
/// type does not allow the null functions that ask for zlib's own allocator.
pub struct Deflater(Box<MaybeUninit<z_stream>>);

fn require(status: c_int, wanted: c_int) -> io::Result<()> {
    if status == wanted { Ok(()) } else { Err(io::Error::other(format!("zlib error {status}"))) }
}

impl Deflater {
    pub fn new(level: u8) -> io::Result<Self> {
        let mut stream = Box::new(MaybeUninit::zeroed());
        // SAFETY: the pointer is to a zeroed stream of the size that is passed, as zlib asks.
        let status = unsafe {
            libz_sys::deflateInit2_(
                stream.as_mut_ptr(),
                level.into(),
                Z_DEFLATED,
                WINDOW_BITS,
                MEMORY_LEVEL,
                Z_DEFAULT_STRATEGY,
                libz_sys::zlibVersion(),
                size_of::<z_stream>() as c_int,
            )
        };
        require(status, Z_OK).map(|()| Self(stream))
    }

    /// Makes `out` a whole stream of `plain`, whose matches may reach back into `before`.
    pub fn deflate(&mut self, before: &[u8], plain: &[u8], out: &mut Vec<u8>) -> io::Result<()> {
        // No code takes more than nine bits for a byte.
        out.resize(plain.len() + plain.len() / 4 + 64, 0);
        let length = |bytes: &[u8]| bytes.len().try_into().map_err(io::Error::other);
        let stream = self.0.as_mut_ptr();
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
        // SAFETY: `new` has initialised the stream, and nothing uses it after this.
        unsafe { libz_sys::deflateEnd(self.0.as_mut_ptr()) };
    }
}
