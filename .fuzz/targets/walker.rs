//! Any bytes as one message. The first two choose the options and the batch size.
#![no_main]

use protoprofile::test_hooks::TestHooks;
use protoprofile::{Encoding, Framing, Profiler};
use protoprofile_fuzz::{LIBRARY, check, trace_profiler};

const TRACKED_KEYS: [&str; 8] = [
    "TrackEvent.name",
    "TrackEvent.categories",
    "DebugAnnotation.name",
    "event",
    "category",
    "atrace",
    "thread",
    "process",
];

libfuzzer_sys::fuzz_target!(|data: &[u8]| {
    let [choice, batch, bytes @ ..] = data else { return };
    let shelf = Profiler::new(&LIBRARY).root_type("library.Shelf");
    let trace = trace_profiler();
    let profiler = match choice % 8 {
        0 => shelf,
        1 => shelf.expand(false),
        2 => shelf.split_by("Book.title").split_by("Shelf.tags").split_by("Lamp.watts"),
        3 => shelf.split_by("Shelf.keeper.name").depth(2),
        4 => Profiler::new(&LIBRARY).root_type("library.Book").split_by("Book.binding"),
        5 => shelf.raw(),
        6 => trace,
        _ => trace.split_by(TRACKED_KEYS[usize::from(choice / 8) % TRACKED_KEYS.len()]),
    };
    let profiler = profiler.framing(Framing::None).encoding(Encoding::Binary);
    if let Some(profile) = check(profiler.clone(), bytes, usize::from(*batch) + 1) {
        // Only inflating changes the size.
        assert!(
            profile.total_bytes() == bytes.len() as u64
                || choice % 8 > 5
                || !profile.notes().is_empty()
        );
        protoprofile::fuzzing::probes(&profiler.small_batches(usize::from(*batch) + 1), bytes);
    }
});
