//! The properties that the fuzz targets share.

use std::sync::LazyLock;

use protoprofile::test_hooks::TestHooks;
use protoprofile::{Encoding, Framing, Input, Profile, Profiler, Schema};

pub const SHELF: &[u8] = include_bytes!("../fixtures/shelf.pb");

pub static BUILT_IN: LazyLock<Schema> = LazyLock::new(Schema::new);

pub static LIBRARY: LazyLock<Schema> = LazyLock::new(|| {
    let mut schema = Schema::new();
    schema.add_descriptor_set(include_bytes!("../fixtures/library.binpb")).unwrap();
    schema
});

pub fn trace_profiler() -> Profiler<'static> {
    let profiler = Profiler::new(&BUILT_IN).root_type("perfetto.protos.Trace");
    profiler.framing(Framing::None).encoding(Encoding::Binary)
}

/// Bytes in memory and a stream in batches of `batch_bytes` must agree, and must add up.
pub fn check(profiler: Profiler, bytes: &[u8], batch_bytes: usize) -> Option<Profile> {
    let whole = profiler.clone().threads(1).profile(Input::bytes(bytes).named("input"));
    let streamed =
        profiler.threads(2).small_batches(batch_bytes).profile(Input::reader(bytes).named("input"));
    let (whole, streamed) = match (whole, streamed) {
        (Ok(whole), Ok(streamed)) => (whole, streamed),
        (whole, streamed) => {
            assert_eq!(
                whole.err().map(|error| error.kind()),
                streamed.err().map(|error| error.kind())
            );
            return None;
        }
    };
    assert_eq!(whole.input_bytes(), bytes.len() as u64);
    assert_eq!(outputs(&whole), outputs(&streamed));
    Some(whole)
}

fn outputs(profile: &Profile) -> (String, Vec<u8>) {
    let (mut json, mut pprof) = (Vec::new(), Vec::new());
    profile.write_json(&mut json).unwrap();
    // This fails unless the samples add up to the total.
    profile.write_pprof(&mut pprof).unwrap();
    (String::from_utf8(json).unwrap(), pprof)
}
