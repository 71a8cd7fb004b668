//! Any bytes in any wrapper, found or forced. The first two choose the options and the batch size.
#![no_main]

use protoprofile::{Compression, Encoding, Framing, Profiler};
use protoprofile_fuzz::{BUILT_IN, LIBRARY, check};

libfuzzer_sys::fuzz_target!(|data: &[u8]| {
    use Framing::*;
    let [choice, batch, bytes @ ..] = data else { return };
    let forced = [Delimited, Grpc, TfRecord, Confluent, K8s, U32Be, U32Le, Lines];
    let framing = if choice % 16 < 8 { Auto } else { forced[usize::from(choice % 8)] };
    let encoding = [Encoding::Auto, Encoding::Auto, Encoding::Base64, Encoding::Hex]
        [usize::from(choice / 16 % 4)];
    let profiler = match choice / 64 {
        0 => Profiler::new(&LIBRARY).root_type("library.Shelf"),
        1 => Profiler::new(&LIBRARY),
        2 => Profiler::new(&BUILT_IN),
        _ => Profiler::new(&BUILT_IN).raw(),
    };
    let compression =
        [Compression::Auto, Compression::Auto, Compression::Zlib, Compression::Snappy]
            [usize::from(batch / 64)];
    let profiler = profiler.framing(framing).encoding(encoding).compression(compression);
    check(profiler, bytes, usize::from(batch % 64) + 1);
});
