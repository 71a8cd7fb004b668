//! What the tests share: a wire encoder, ways to run the library and the program, a pprof reader.

mod archive;
mod encode;
mod pprof;
#[cfg(feature = "cli")]
mod program;

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::LazyLock;

pub use protoprofile::test_hooks::TestHooks;
use protoprofile::{Input, PathSizes, Profile, Profiler, Schema};

pub use self::archive::*;
pub use self::encode::*;
pub use self::pprof::*;
#[cfg(feature = "cli")]
pub use self::program::*;

pub fn fixture(name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("fixtures").join(name)
}

pub fn read_fixture(name: &str) -> Vec<u8> {
    std::fs::read(fixture(name)).unwrap()
}

pub static BUILT_IN: LazyLock<Schema> = LazyLock::new(Schema::new);
pub static LIBRARY: LazyLock<Schema> = LazyLock::new(|| schema_of(&read_fixture("library.binpb")));

pub fn schema_of(descriptor_set: &[u8]) -> Schema {
    let mut schema = Schema::new();
    schema.add_descriptor_set(descriptor_set).unwrap();
    schema
}

pub fn compiled(source: &str) -> Result<Schema, String> {
    let folder = tempfile::tempdir().unwrap();
    let file = folder.path().join("test.proto");
    std::fs::write(&file, source).unwrap();
    let mut schema = Schema::new();
    let added = schema.add_proto_files([file], [""; 0]);
    added.map(|()| schema).map_err(|error| error.to_string())
}

pub fn shelf() -> Profiler<'static> {
    Profiler::new(&LIBRARY).root_type("library.Shelf")
}

pub fn detecting() -> Profiler<'static> {
    Profiler::new(&BUILT_IN)
}

/// One `Shelf.books` entry.
pub fn book(title: &str, cover_bytes: usize) -> Vec<u8> {
    let cover = if cover_bytes > 0 { blob(2, vec![0xff; cover_bytes]) } else { Vec::new() };
    blob(2, [blob(1, title), cover].concat())
}

/// The profile of `bytes`, which must add up and be the same however they are read.
#[track_caller]
pub fn profile(profiler: &Profiler, bytes: &[u8]) -> Profile {
    let whole = profiler.clone().threads(1).profile(Input::bytes(bytes).named("input")).unwrap();
    assert_adds_up(&whole);
    let expected = outputs(&whole);
    let small = [1, 7, 60].map(|batch| batch + bytes.len() / 2000);
    for (threads, batch_bytes) in [(1, small[0]), (3, small[1]), (2, small[2])] {
        let profiler = profiler.clone().threads(threads).small_batches(batch_bytes);
        let streamed = profiler.profile(Input::reader(bytes).named("input")).unwrap();
        assert_eq!(outputs(&streamed), expected, "{threads} threads, batches of {batch_bytes}");
    }
    whole
}

fn outputs(profile: &Profile) -> (String, BTreeMap<String, [u64; 5]>, Vec<String>) {
    let mut json = Vec::new();
    profile.write_json(&mut json).unwrap();
    (String::from_utf8(json).unwrap(), stacks(profile), profile.warnings().to_vec())
}

/// The parts of a path: each name with the dot before it, and each value in its brackets.
pub fn labels(mut path: &str) -> Vec<&str> {
    let mut labels = Vec::new();
    while !path.is_empty() {
        let length = match path.strip_prefix('[') {
            Some(quoted) => {
                let mut strings = serde_json::Deserializer::from_str(quoted).into_iter::<String>();
                strings.next().unwrap().unwrap();
                strings.byte_offset() + 2
            }
            None => 1 + path[1..].find(['.', '[']).unwrap_or(path.len() - 1),
        };
        labels.push(&path[..length]);
        path = &path[length..];
    }
    labels
}

/// Every byte is counted once: a split's values add up to its bytes, a message's fields to its
/// payloads, and the pprof to the total.
#[track_caller]
pub fn assert_adds_up(profile: &Profile) {
    // By the path of the parent: the sums of the values and of the fields beneath it.
    let mut beneath = BTreeMap::<String, [u64; 2]>::new();
    let mut entered = BTreeMap::<String, (u64, u64)>::new();
    for row in profile.paths() {
        let last = *labels(&row.path).last().unwrap();
        let children = beneath.entry(row.path[..row.path.len() - last.len()].into()).or_default();
        children[usize::from(!last.starts_with('['))] += row.bytes;
        // An unknown number may also occur as a leaf, which has the same path.
        let is_number = last.trim_start_matches('.').parse::<u32>().is_ok();
        if !is_number || ["group", "message?"].contains(&&*row.type_name) {
            let sums = entered.entry(row.path).or_default();
            *sums = (sums.0 + row.bytes, sums.1 + row.payload_bytes);
        }
    }
    assert_costs_add_up(profile);
    assert_eq!(beneath.remove("").unwrap_or_default().iter().sum::<u64>(), profile.total_bytes());
    for (path, sums) in beneath {
        let (bytes, payload_bytes) = entered[&path];
        match sums {
            [values, 0] => assert_eq!(values, bytes, "beneath {path}"),
            [0, fields] => assert_eq!(fields, payload_bytes, "beneath {path}"),
            // `--by thread` leaves the packets of ftrace whole, beside those that it splits.
            [values, fields] => assert!((payload_bytes..bytes).contains(&(values + fields))),
        }
    }
    assert_eq!(
        stacks(profile).values().map(|values| values[4]).sum::<u64>(),
        profile.total_bytes()
    );
}

/// The top level, and the values of a split, add up to their parent. No other children exceed it.
#[track_caller]
fn assert_costs_add_up(profile: &Profile) {
    let Some(total) = profile.compressed_bytes() else { return };
    let mut own = BTreeMap::from([(String::new(), total)]);
    let mut beneath = BTreeMap::new();
    for row in profile.paths() {
        let last = *labels(&row.path).last().unwrap();
        let cost = row.compressed_bytes.unwrap();
        let parent = row.path[..row.path.len() - last.len()].to_owned();
        let is_exact = parent.is_empty() || last.starts_with('[');
        let children = beneath.entry(parent).or_insert((0, true));
        *children = (children.0 + cost, children.1 && is_exact);
        *own.entry(row.path).or_default() += cost;
    }
    for (path, (sum, is_exact)) in beneath {
        assert!(sum == own[&path] || sum < own[&path] && !is_exact, "the costs beneath {path}");
    }
}

#[track_caller]
pub fn row(profile: &Profile, path: &str) -> PathSizes {
    let found = profile.paths().find(|row| row.path == path);
    found.unwrap_or_else(|| panic!("no {path} among {:?}", paths(profile)))
}

pub fn paths(profile: &Profile) -> Vec<String> {
    profile.paths().map(|row| row.path).collect()
}

/// The rows, without those of wrappers.
pub fn content(profile: &Profile) -> Vec<PathSizes> {
    profile.paths().filter(|row| row.path != "(framing)").collect()
}

#[track_caller]
pub fn assert_says(text: &str, words: &[&str]) {
    for word in words {
        assert!(text.contains(word), "no {word:?} in: {text}");
    }
}

#[track_caller]
pub fn refusal(profiler: &Profiler, bytes: &[u8]) -> String {
    profiler.profile(Input::bytes(bytes)).map(drop).unwrap_err().to_string()
}

pub const PNG: &[u8] = b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR\0\0\0\x01\0\0\0\x01\x08\x06\0\0\0";

/// The values of `key` in a list of JSON objects, as text.
pub fn column(rows: &serde_json::Value, key: &str) -> Vec<String> {
    let text = |value: &serde_json::Value| value.as_str().map_or(value.to_string(), str::to_owned);
    rows.as_array().unwrap().iter().map(|row| text(&row[key])).collect()
}

/// The top-level paths of a JSON report, with their bytes.
pub fn top_level(report: &serde_json::Value) -> BTreeMap<String, u64> {
    let rows =
        column(&report["fields"], "path").into_iter().zip(column(&report["fields"], "bytes"));
    rows.filter(|(path, _)| labels(path).len() == 1)
        .map(|(path, bytes)| (path, bytes.parse().unwrap()))
        .collect()
}

/// The values of the split at `path`, each with its count.
pub fn values(profile: &Profile, path: &str) -> BTreeMap<String, u64> {
    let value = |row: PathSizes| {
        let text = row.path.strip_prefix(path)?.strip_prefix('[')?.strip_suffix(']')?;
        Some((serde_json::from_str(text).ok()?, row.count))
    };
    profile.paths().filter_map(value).collect()
}

pub fn counts<const N: usize>(expected: [(&str, u64); N]) -> BTreeMap<String, u64> {
    expected.map(|(value, count)| (value.into(), count)).into()
}
