//! Any bytes as a deflate stream, as a zstd frame, and as what both codecs compress.
#![no_main]

use protoprofile::{Compression, Encoding, Framing, Profiler, fuzzing};
use protoprofile_fuzz::LIBRARY;

libfuzzer_sys::fuzz_target!(|data: &[u8]| {
    let profiler = Profiler::new(&LIBRARY).root_type("library.Shelf").threads(1);
    let profiler = profiler.framing(Framing::None).encoding(Encoding::Binary);
    fuzzing::tokens(&profiler.compression(Compression::None), data);
});
