//! Any bytes as JSON or text format. The first chooses the syntax and the type.
#![no_main]

use protoprofile::{Encoding, Profiler};
use protoprofile_fuzz::{BUILT_IN, LIBRARY, check};

libfuzzer_sys::fuzz_target!(|data: &[u8]| {
    let [choice, bytes @ ..] = data else { return };
    let encoding = if choice % 2 == 0 { Encoding::Json } else { Encoding::Text };
    let profiler = match choice / 2 % 4 {
        0 => Profiler::new(&LIBRARY).root_type("library.Shelf"),
        1 => Profiler::new(&LIBRARY),
        2 => Profiler::new(&BUILT_IN).root_type("google.protobuf.Struct"),
        _ => Profiler::new(&BUILT_IN).root_type("opentelemetry.proto.trace.v1.TracesData"),
    };
    check(profiler.encoding(encoding), bytes, usize::from(choice / 8) + 1);
});
