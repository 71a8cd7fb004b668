//! What a trim writes of any sound input is sound, and has the size that the trim reports. The first
//! two bytes choose what is dropped and the batch size.
#![no_main]

use protoprofile::test_hooks::TestHooks;
use protoprofile::{
    Encoding, FileChoice, FileSet, Framing, Input, Location, Profiler, TrimRequest,
};
use protoprofile_fuzz::{LIBRARY, trace_profiler};

/// A key, and a pattern to drop.
const OF_TRACES: [(Option<&str>, &str); 6] = [
    (None, "**.debug_annotations"),
    (Some("category"), r#"packet["(unset)"]"#),
    (Some("event"), r#"packet["layout"]"#),
    (Some("thread"), r#"**["main"]"#),
    (Some("time:1ms"), r#"**["0"]"#),
    (Some("atrace"), r#"**["a"]"#),
];
const OF_SHELVES: [&str; 2] = ["**.cover", "**.lamp"];

libfuzzer_sys::fuzz_target!(|data: &[u8]| {
    let [choice, batch, bytes @ ..] = data else { return };
    let choice = usize::from(*choice) % (OF_TRACES.len() + OF_SHELVES.len());
    let shelves = Profiler::new(&LIBRARY).root_type("library.Shelf");
    let (plain, key, pattern) = match OF_TRACES.get(choice) {
        Some(&(key, pattern)) => (trace_profiler(), key, pattern),
        None => (shelves, None, OF_SHELVES[choice - OF_TRACES.len()]),
    };
    let plain = plain.framing(Framing::None).encoding(Encoding::Binary).threads(1);
    let profiler = key.into_iter().fold(plain.clone(), Profiler::split_by);
    let Ok(files) = FileSet::find([Location::bytes("input", bytes)], FileChoice::default()) else {
        return;
    };
    let mut rest = Vec::new();
    let drop = vec![pattern.parse().unwrap()];
    let mut request = TrimRequest::default();
    request.drop = drop;
    request.output = Some(&mut rest);
    let trimmed = profiler.small_batches(usize::from(*batch) + 1).trim(&files, request);
    if let Some(written) = trimmed.ok().and_then(|report| report.written_bytes()) {
        assert_eq!(written, rest.len() as u64);
        assert_eq!(plain.profile(Input::bytes(&rest)).unwrap().damage(), []);
    }
});
