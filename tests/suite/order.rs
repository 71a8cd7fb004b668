//! What depends on the order of the input is the same on any number of threads, in any batches.

use std::collections::BTreeMap;

use fastrand::Rng;
use protoprofile::{Framing, Input, Profile};
use serde_json::json;

use crate::support::*;

fn numbered_books(numbers: std::ops::Range<usize>) -> Vec<u8> {
    numbers.flat_map(|number| book(&number.to_string(), 0)).collect()
}

#[test]
fn the_first_ten_thousand_values_keep_their_rows_in_every_thread() {
    // Each thread meets late values before it meets some of the first ones again.
    let bytes = [numbered_books(0..40_000), numbered_books(0..12_000)].concat();
    let found = profile(&shelf().split_by("Book.title"), &bytes);
    assert_eq!(
        found.paths().filter(|row| row.path.ends_with(']') && row.count == 2).count(),
        10_000
    );
    assert_eq!(row(&found, r#"books["9999"].title"#).count, 2);
    assert_eq!(row(&found, r#"books["(other)"].title"#).count, 32_000);
}

#[test]
fn a_large_value_gets_an_exact_row_however_late_it_comes() {
    let late = |size| book("late", size);
    let bytes = [
        numbered_books(0..11_000),
        late(1),
        numbered_books(11_000..40_000),
        (0..100).flat_map(|index| late(200 + index % 3)).collect(),
    ];
    let found = profile(&shelf().split_by("Book.title"), &bytes.concat());
    let late = row(&found, r#"books["late"]"#);
    let other = row(&found, r#"books["(other)"]"#);
    assert_eq!((late.count, late.min, late.median, late.max), (101, 9, 210, 211));
    assert_eq!(late.bytes as usize, bytes[1].len() + bytes[3].len());
    assert_eq!((other.count, other.max), (30_000, 7));
    assert_says(&found.warnings().concat(), &[r#"books["late"] came after"#, "no fields"]);
}

#[test]
fn a_gate_never_passes_on_fields_that_a_late_value_hides() {
    let scratch = Scratch::new();
    scratch.save("in.pb", [numbered_books(0..10_001), book("late", 9000)].concat());
    let check = |paths: &[&str]| {
        let budgets =
            paths.iter().map(|path| format!("[[budget]]\npath = '{path}'\nmax_bytes = 99\n"));
        let head = "type = 'Shelf'\ndescriptor_sets = ['library.binpb']\nby = ['Book.title']\n";
        scratch.save("gate.toml", head.to_owned() + &budgets.collect::<String>());
        scratch.run("check in.pb --budget gate.toml")
    };
    check(&["books.cover"]).exits(1);
    check(&[r#"books["late"]"#]).exits(1);
    check(&[r#"books["late"].cover"#]).refuses(&["not seen", "split was full"]);
}

#[test]
fn a_guess_is_judged_by_the_paths_that_it_has_at_any_one_time() {
    let wide = |inner| {
        let part = |start| {
            blob(7, blob(inner, (start..start + 1000).flat_map(|n| num(n, 0)).collect::<Vec<_>>()))
        };
        (0..60).flat_map(|index| part(1 + 1000 * index)).collect::<Vec<_>>()
    };
    let refuting = blob(7, blob(1, [0xff]));
    let type_of = |parts: [&[u8]; 3]| {
        row(&profile(&shelf().raw().framing(Framing::None), &parts.concat()), "7").type_name
    };
    assert_eq!(type_of([&wide(1), &wide(2), &refuting]), "bytes");
    assert_eq!(type_of([&wide(1), &refuting, &wide(2)]), "message?");
}

/// Packets that intern, use and clear names at random, and how often each name is used.
fn interning_packets(rng: &mut Rng, count: usize) -> (Vec<Vec<u8>>, BTreeMap<String, u64>) {
    let mut names = BTreeMap::new();
    let mut uses = BTreeMap::new();
    let packet = |_| {
        let sequence = rng.u64(1..4);
        let id = rng.u64(1..6);
        let mut fields = vec![num(10, sequence), nest(11, &[num(9, 1), num(10, id)])];
        if rng.u8(..30) == 0 {
            names.retain(|&(other, _), _| other != sequence);
            fields.push(num(13, 1));
        }
        if rng.u8(..4) == 0 {
            let id = rng.u64(1..6);
            let name = format!("name {}", rng.u8(..20));
            fields.push(nest(12, &[nest(2, &[num(1, id), blob(2, &name)])]));
            names.insert((sequence, id), name);
        }
        *uses
            .entry(names.get(&(sequence, id)).cloned().unwrap_or("(unset)".into()))
            .or_default() += 1;
        rng.shuffle(&mut fields);
        fields.concat()
    };
    ((0..count).map(packet).collect(), uses)
}

fn uses(found: &Profile) -> BTreeMap<String, u64> {
    let values = found.paths().filter_map(|row| {
        let name = row.path.split_once("track_event[\"")?.1.strip_suffix("\"]")?;
        Some((name.to_owned(), row.count))
    });
    values.collect()
}

#[test]
fn packets_of_one_shape_keep_their_own_interned_names() {
    let (packets, expected) = interning_packets(&mut Rng::with_seed(1), 30_000);
    let trace: Vec<_> = packets.iter().flat_map(|packet| blob(1, packet)).collect();
    for depth in [2, 9] {
        let profiler =
            detecting().split_by("TrackEvent.name").depth(depth).threads(3).small_batches(9000);
        assert_eq!(uses(&profiler.profile(Input::bytes(&trace)).unwrap()), expected);
    }
}

#[test]
fn interned_names_follow_the_packets_however_those_are_held() {
    for seed in 0..5 {
        let rng = &mut Rng::with_seed(seed);
        let (packets, expected) = interning_packets(rng, 600);
        let traces: Vec<Vec<_>> =
            packets.chunks(7).map(|run| run.iter().flat_map(|it| blob(1, it)).collect()).collect();
        let compress = |trace: &Vec<u8>| {
            if rng.bool() { nest(1, &[blob(50, zlib(trace))]) } else { trace.clone() }
        };
        let forms = [
            ("Trace", Framing::None, traces.iter().flat_map(compress).collect::<Vec<_>>()),
            ("Trace", Framing::Grpc, traces.iter().flat_map(|it| grpc(1, &gzip(it))).collect()),
            (
                "TracePacket",
                Framing::Delimited,
                packets.iter().flat_map(|it| delimited(it)).collect(),
            ),
        ];
        for (root, framing, bytes) in forms {
            let profiler =
                detecting().root_type(format!("perfetto.protos.{root}")).framing(framing);
            assert_eq!(
                uses(&profile(&profiler.split_by("TrackEvent.name"), &bytes)),
                expected,
                "{root}"
            );
        }
    }
}

#[test]
fn idle_sequences_are_forgotten_before_busy_ones_and_a_warning_says_so() {
    let define = |sequence| {
        nest(1, &[num(10, sequence), nest(12, &[nest(2, &[num(1, 1), blob(2, "paint")])])])
    };
    let event = |sequence| nest(1, &[num(10, sequence), nest(11, &[num(10, 1)])]);
    let mut bytes: Vec<_> =
        (1..100_000).flat_map(|sequence| [define(sequence), event(1)].concat()).collect();
    bytes.extend(event(2));
    let profiler = detecting().root_type("perfetto.protos.Trace").split_by("TrackEvent.name");
    let found = profiler.profile(Input::bytes(&bytes)).unwrap();
    let count = |name| row(&found, &format!("packet.track_event[\"{name}\"]")).count;
    assert_eq!((count("paint"), count("(unset)")), (99_999, 1));
    assert_says(&found.warnings().concat(), &["too many interned names"]);
}

#[test]
fn an_outlier_has_its_index_and_label_from_other_threads_fields() {
    let scratch = Scratch::new();
    scratch.save(
        "m.proto",
        "message M { repeated M m = 1; optional string name = 2; repeated bytes b = 3; }",
    );
    let inner =
        |size| nest(1, &[blob(3, "x").repeat(40), blob(3, vec![0; size]), blob(2, "late name")]);
    scratch
        .save("a.pb", [inner(5), inner(90)].concat())
        .save("b.pb", [inner(9), inner(9), inner(70)].concat());
    let found =
        scratch.json_in_any_batches("report a.pb b.pb --proto m.proto --type M --largest m.b -n 2");
    let listed = found["largest"]
        .as_array()
        .unwrap()
        .iter()
        .map(|it| json!([it["input"], it["path"], it["label"]]));
    let expected =
        json!([["a.pb", "m[1].b[40]", "late name"], ["b.pb", "m[2].b[40]", "late name"]]);
    assert_eq!(json!(Vec::from_iter(listed)), expected);
}

#[test]
fn advice_is_the_same_in_any_batches() {
    let scratch = Scratch::new();
    let loans: Vec<_> = (0..90).flat_map(|loan| num(7, (-loan) as u64)).collect();
    let section = nest(8, &[loans.clone(), book("Emma", 80), blob(7, varint(u64::MAX).repeat(9))]);
    scratch.save("in.pb", [section.repeat(5), loans, read_fixture("shelf.pb")].concat());
    let found = scratch.json_in_any_batches(&format!("advise in.pb shelf.pb {SHELF}"));
    let rules: Vec<_> = found["advice"].as_array().unwrap().iter().map(|it| &it["rule"]).collect();
    assert!(
        ["pack", "zigzag", "duplicates"].iter().all(|rule| rules.iter().any(|it| it == rule)),
        "{rules:?}"
    );
}

#[test]
fn many_inputs_are_folded_in_their_order() {
    let inputs =
        [numbered_books(0..9000), book("a", 1), numbered_books(5000..30_000), book("b", 1)];
    let profiler = shelf().framing(Framing::None).split_by("Book.title");
    let joined =
        content(&profiler.clone().threads(1).profile(Input::bytes(&inputs.concat())).unwrap());
    for threads in [2, 5] {
        let profiler = profiler.clone().threads(threads).small_batches(900);
        assert_eq!(
            content(&profiler.profile_all(inputs.iter().map(|it| Input::bytes(it))).unwrap()),
            joined
        );
    }
}

#[test]
fn a_visitor_that_panics_ends_the_walk() {
    let visit =
        || shelf().small_batches(9).visit(Input::bytes(&numbered_books(0..99)), |_| panic!("stop"));
    assert!(std::panic::catch_unwind(visit).is_err());
}
