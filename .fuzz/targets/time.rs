//! Any bytes as a trace, split by a key that needs its times. The first two choose the key and the
//! batch size.
#![no_main]

use protoprofile_fuzz::{check, trace_profiler};

const KEYS: [&str; 5] = ["time", "time:1ms", "thread", "process", "atrace"];

libfuzzer_sys::fuzz_target!(|data: &[u8]| {
    let [choice, batch, bytes @ ..] = data else { return };
    let profiler = trace_profiler().split_by(KEYS[usize::from(*choice) % KEYS.len()]);
    check(profiler, bytes, usize::from(*batch) + 1);
});
