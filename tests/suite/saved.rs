//! Saved profiles, and JSON reports that are shown again.

use fastrand::Rng;
use prost::Message;
use serde_json::Value;

use crate::random::{RandomSchema, spoil};
use crate::support::*;

#[test]
fn any_partition_saved_and_merged_in_any_order_equals_the_direct_report() {
    let seeds = std::env::var("PROTOPROFILE_SEEDS").map_or(60, |seeds| seeds.parse().unwrap());
    for seed in 0..seeds {
        let scratch = Scratch::new();
        let rng = &mut Rng::with_seed(seed);
        let random = RandomSchema::new(rng);
        let mut names = Vec::from_iter((0..rng.usize(2..6)).map(|index| format!("{index}.pb")));
        for name in &names {
            let mut bytes = random.message(rng, Some(0), 3);
            if rng.u8(..4) == 0 {
                spoil(rng, &mut bytes);
            }
            scratch.save(name, bytes);
        }
        let flags = [
            Some(if rng.u8(..4) == 0 {
                "--raw".into()
            } else {
                "--descriptor-set set.binpb --type M0".into()
            }),
            rng.bool().then(|| "--by file".into()),
            rng.bool().then(|| "--cost gzip".to_owned()),
        ];
        let mut flags = flags.into_iter().flatten().collect::<Vec<_>>().join(" ")
            + " --framing none --encoding binary --compression none";
        if let Some((index, number)) = random.key(rng).filter(|_| !flags.contains("--raw")) {
            flags += &format!(" --by M{index}.f{number}");
        }
        scratch.save("set.binpb", random.descriptor_set());
        let report = |inputs: &[String], flags: &str| {
            scratch.run(&format!("report {} {flags} --lenient -q", inputs.join(" ")))
        };
        let direct = |more: &str| report(&names, &format!("{flags} {more} --format json")).json();
        let whole = direct("");
        let shallow = direct("--depth 2");
        for step in 0.. {
            rng.shuffle(&mut names);
            let group = names.split_off(rng.usize(..names.len()));
            let name = format!("{step}.sizes");
            let has_messages = group.iter().any(|it| it.ends_with(".pb"));
            report(&group, &format!("{} -o {name}", if has_messages { &flags } else { "" }))
                .exits(0);
            names.push(name);
            if names.iter().all(|it| it.ends_with(".sizes")) {
                break;
            }
        }
        let merged = report(&names, "--format json").json();
        // A warning about the type says how the type was chosen, which the two runs do differently.
        for key in whole.as_object().unwrap().keys().filter(|&key| key != "warnings") {
            assert_eq!(merged[key], whole[key], "{key}, seed {seed}");
        }
        // A walk that goes less deep meets less damage, and takes a cut message for a cut leaf.
        if whole["damage"] == serde_json::json!([]) {
            assert_eq!(
                report(&names, "--depth 2 --format json").json()["fields"],
                shallow["fields"],
                "seed {seed}"
            );
        }
    }
}

#[test]
fn the_descriptors_of_one_trace_name_the_fields_of_another() {
    let extension = "package my; message Note { optional string text = 1; } extend perfetto.protos.TrackEvent { optional Note note = 1002; }";
    let set = prost_types::FileDescriptorSet {
        file: vec![protox_parse::parse("my.proto", extension).unwrap()],
    };
    let scratch = Scratch::new();
    scratch.save("a.pb", nest(1, &[num(8, 1), blob(72, blob(1, set.encode_to_vec()))]));
    scratch.save("b.pb", nest(1, &[num(8, 1), blob(11, blob(1002, blob(1, "a secret")))]));
    _ = ["a.pb a.sizes", "b.pb b.sizes"].map(|it| scratch.run(it).exits(0));
    let merged = scratch.run("report b.sizes a.sizes --format json").json();
    assert_eq!(merged, scratch.run("report a.pb b.pb --format json").json());
    assert!(column(&merged["fields"], "path").contains(&"packet.track_event.note.text".into()));
    let plain = String::from_utf8_lossy(&zstd::decode_all(&scratch.read("b.sizes")[..]).unwrap())
        .into_owned();
    assert!(!plain.contains("secret") && !plain.contains("sched_switch"));
}

#[test]
fn the_first_version_still_opens_and_is_what_its_proto_says() {
    let scratch = Scratch::new();
    let direct = scratch
        .run(&format!(
            "report shelf.pb shelf_cut.pb {SHELF} --by Book.title --by file --lenient --format json"
        ))
        .json();
    let stored = scratch.run("profile_v1.sizes --lenient --format json").json();
    assert_eq!(column(&stored["fields"], "path").len(), column(&direct["fields"], "path").len());
    assert_eq!(
        (top_level(&stored), &stored["damage"], &stored["cost"]["codec"]),
        (top_level(&direct), &direct["damage"], &"gzip".into())
    );

    scratch.save("sizes.proto", include_str!("../../src/store/saved/sizes.proto"));
    scratch.save("plain.pb", zstd::decode_all(&read_fixture("profile_v1.sizes")[..]).unwrap());
    let described =
        scratch.run("plain.pb --proto sizes.proto --type SavedProfile --format json").json();
    assert!(
        column(&described["fields"], "path").iter().all(|path| !path.contains(char::is_numeric)),
        "{described}"
    );
}

#[test]
fn a_profile_with_more_paths_than_a_walk_can_make_is_refused() {
    let magic = &read_fixture("profile_v1.sizes")[..26];
    let profile = [num(1, 1), blob(4, "").repeat(2_000_001)].concat();
    let scratch = Scratch::new();
    scratch.save("x.sizes", [magic, &zstd(&profile)].concat());
    scratch.run("x.sizes").refuses(&["more than 2,000,000 paths"]);
}

#[test]
fn a_cut_foreign_or_newer_file_is_refused_with_the_cause() {
    let scratch = Scratch::new();
    let whole = read_fixture("profile_v1.sizes");
    for length in [0, 5, 26, 40, whole.len() - 1] {
        scratch.save("x.sizes", &whole[..length]).run("x.sizes").refuses(&["x.sizes", "cut short"]);
    }
    let mut flipped = whole.clone();
    flipped[200] ^= 4;
    scratch.save("x", flipped).run("x").refuses(&["corrupt"]);
    scratch.save("x", whole.repeat(2)).run("x").refuses(&["more bytes after it"]);
    scratch
        .save("x.sizes", read_fixture("shelf.pb"))
        .run("x.sizes")
        .refuses(&["not a saved profile"]);
    scratch
        .save("x", [&whole[..26], &zstd(&num(1, 2))].concat())
        .run("x")
        .refuses(&["version 2", "newer"]);
    scratch.run("advise profile_v1.sizes").refuses(&["needs the messages"]);
}

#[test]
fn options_and_schemas_that_differ_are_refused() {
    let scratch = Scratch::new();
    scratch.run(&format!("shelf.pb a.sizes {SHELF}")).exits(0);
    for flags in ["--by Book.title", "--depth 2", "--cost gzip", "--by file"] {
        scratch.run(&format!("shelf_next.pb b.sizes {SHELF} {flags}")).exits(0);
        scratch.run("report a.sizes b.sizes").refuses(&[
            "a.sizes",
            "b.sizes",
            flags.split(' ').next().unwrap(),
        ]);
    }
    scratch.run("a.sizes --by Book.title").refuses(&["--by library.Book.title"]);
    scratch.run("a.sizes --type Book").refuses(&["library.Shelf"]);

    scratch
        .save("old.proto", "message M {}")
        .save("new.proto", "message M { optional M inner = 1; optional int32 id = 2; }");
    scratch
        .save("id.pb", num(2, 1))
        .save("inner.pb", blob(1, num(2, 1)))
        .save("junk.pb", blob(1, [0xff; 3]));
    for (input, schema) in [("id", "old"), ("junk", "old"), ("inner", "new")] {
        scratch
            .run(&format!(
                "{input}.pb {input}.sizes --proto {schema}.proto --type M --framing none"
            ))
            .exits(0);
    }
    assert_eq!(
        column(&scratch.run("report id.sizes inner.sizes --format json").json()["fields"], "path"),
        ["inner", "inner.id", "id"]
    );
    scratch.run("report junk.sizes inner.sizes").refuses(&["do not add up at inner"]);
}

#[test]
fn splits_that_overflowed_are_exact_alone_and_warn_in_a_merge() {
    let scratch = Scratch::new();
    let books = Vec::from_iter((0..10_005).flat_map(|index| book(&index.to_string(), 0)));
    scratch.save("in.pb", [books, book("late", 90_000)].concat());
    _ = ["a", "b"].map(|name| {
        scratch.run(&format!("in.pb {name}.sizes {SHELF} --by Book.title --depth 1")).exits(0)
    });
    assert_eq!(
        scratch.run("a.sizes --format json").json(),
        scratch.run(&format!("in.pb {SHELF} --by Book.title --depth 1 --format json")).json()
    );
    assert_says(&scratch.run("report a.sizes b.sizes").exits(0).err, &["overflowed"]);
}

#[test]
fn a_json_report_is_shown_again_as_it_was() {
    let scratch = Scratch::new();
    let flags = format!("{SHELF} --by Book.title --cost gzip");
    scratch.run(&format!("shelf.pb saved.json {flags}")).exits(0);
    for view in [
        "--format json",
        "--format tree",
        "--format top",
        "--format csv",
        "--format markdown --depth 2",
    ] {
        assert_eq!(
            scratch.run(&format!("saved.json {view}")).exits(0).out.split("  protoprofile ").next(),
            scratch.run(&format!("shelf.pb {flags} {view}")).out.split("  protoprofile ").next(),
            "{view}"
        );
    }
    for depth in 1..3 {
        let fields = |input: &str| -> Value {
            scratch.run(&format!("{input} --depth {depth} --format json")).json()["fields"].take()
        };
        assert_eq!(fields("saved.json"), fields(&format!("shelf.pb {flags}")));
    }
    assert_says(&scratch.run("report_v1.json").exits(0).out, &["library.Shelf", "cover"]);
    scratch.run("saved.json out.pprof").refuses(&["too little"]);
    scratch.run("report saved.json report_v1.json").refuses(&["do not merge"]);
}
