//! Any bytes as a saved profile, after decompression.
#![no_main]

libfuzzer_sys::fuzz_target!(|data: &[u8]| protoprofile::fuzzing::saved(data));
