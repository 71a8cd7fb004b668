//! Several files: their names, their types, and what changed among them.

use serde_json::json;

use crate::support::*;

fn mixed() -> Scratch {
    let scratch = Scratch::new();
    scratch
        .save("out/a/shelf.pb", read_fixture("shelf.pb"))
        .save("out/trace.pb", read_fixture("trace.pb"));
    scratch
        .save("out/icon.png", PNG)
        .save("out/notes.txt", "Built on Tuesday.\n")
        .save("out/empty.pb", "");
    scratch
}

#[test]
fn each_file_has_its_own_type_and_the_same_rows_as_alone() {
    let scratch = mixed();
    let found = scratch.json_in_any_batches("out --proto library.proto");
    let shelf = read_fixture("shelf.pb").len() as u64;
    let trace = read_fixture("trace.pb").len() as u64;
    let expected = [
        ("(not protobuf)", PNG.len() as u64 + 18),
        (r#"["library.Shelf"]"#, shelf),
        (r#"["perfetto.protos.Trace"]"#, trace),
    ];
    assert_eq!(
        (&found["root"], top_level(&found)),
        (&json!(null), expected.map(|(path, bytes)| (path.into(), bytes)).into())
    );
    assert_eq!(
        column(&found["files"], "name"),
        ["a/shelf.pb", "empty.pb", "icon.png", "notes.txt", "trace.pb"]
    );
    let alone = scratch.run("trace.pb --format json").json();
    let beneath = column(&found["fields"], "path")
        .into_iter()
        .filter_map(|it| Some(it.strip_prefix(r#"["perfetto.protos.Trace"]."#)?.to_owned()));
    assert_eq!(Vec::from_iter(beneath), column(&alone["fields"], "path"));
    assert!(top_level(&scratch.run("out --format json").json()).contains_key(r#"["(no schema)"]"#));
    for format in ["pprof", "tree", "top", "markdown", "html", "csv"] {
        scratch
            .run(&format!("out --by file --by TrackEvent.name --cost gzip --format {format}"))
            .exits(0);
    }
}

#[test]
fn a_type_can_be_pinned_and_a_tie_is_broken_by_name() {
    let scratch = Scratch::new();
    scratch.save(
        "two.proto",
        "message B { optional string b = 1; } message A { optional string a = 1; }",
    );
    scratch.save("out/x.pb", blob(1, "hello")).save("out/y.bin", blob(1, "world"));
    let tied = scratch.run("out --proto two.proto --format json").json();
    assert_eq!(tied["root"], "A");
    assert_says(&tied["warnings"].to_string(), &["equally well"]);
    let pinned =
        scratch.run("out --proto two.proto --type A --type '*.bin=B' --format json").json();
    assert_eq!(column(&pinned["files"], "root"), ["A", "B"]);
    scratch.run("out --proto two.proto --type A --type B").refuses(&["GLOB=NAME"]);
}

#[test]
fn a_damaged_file_that_fits_stays_damage() {
    let scratch = Scratch::new();
    let spoiled = [book("Emma", 5).repeat(2), vec![0xff; 300]].concat();
    for bytes in [read_fixture("shelf_cut.pb"), spoiled] {
        scratch.save("out/a.pb", read_fixture("shelf.pb")).save("out/b.pb", bytes);
        for flags in [SHELF, "--proto library.proto"] {
            assert_says(&scratch.run(&format!("out {flags}")).exits(3).err, &["b.pb"]);
        }
    }
}

#[test]
fn a_file_counts_once_and_the_output_not_at_all() {
    let scratch = Scratch::new();
    scratch.save("out/a.pb", book("Emma", 3)).save("other/a.pb", book("Emma", 3));
    #[cfg(unix)]
    for (target, link) in [("a.pb", "out/0.pb"), (".", "out/loop")] {
        std::os::unix::fs::symlink(target, scratch.path(link)).unwrap();
    }
    for _ in 0..2 {
        scratch.run(&format!("report out out/a.pb ./out {SHELF} -o out/sizes.json")).exits(0);
    }
    let names = |command: &str| {
        column(&scratch.run(&format!("{command} --format json")).json()["files"], "name")
    };
    assert_eq!(names("out/sizes.json"), ["a.pb"]);
    assert_eq!(
        names("report out/a.pb other/a.pb shelf.pb --raw"),
        ["other/a.pb", "out/a.pb", "shelf.pb"]
    );
    scratch.run(&format!("out {SHELF} -o out/a.pb")).refuses(&["also an input"]);
}

#[test]
fn a_diff_leads_with_the_files() {
    let scratch = Scratch::new();
    for (name, size) in
        [("old/same", 5), ("new/same", 5), ("old/grew", 5), ("new/grew", 90), ("old/gone", 9)]
    {
        scratch.save(name, book("x", size));
    }
    let diff = |flags: &str| scratch.run(&format!("diff old new {SHELF} {flags}")).exits(0);
    let expected = json!([{"name": "grew", "old_bytes": 12, "new_bytes": 97}, {"name": "gone", "old_bytes": 16, "new_bytes": 0}]);
    assert_eq!(diff("--format json").json()["files"], expected);
    for format in ["tree", "top", "markdown", "csv"] {
        let out = diff(&format!("--format {format}")).out;
        assert!(out.find("grew").unwrap() < out.find("cover").unwrap(), "{out}");
    }
    assert_says(&diff("--by file --format markdown").out, &[r#"`["grew"].Book.cover`"#]);
}

#[test]
fn a_new_type_among_the_files_moves_no_other_row() {
    let scratch = mixed();
    scratch.save("old/trace.pb", read_fixture("trace.pb"));
    let changed = scratch.run("diff old out --proto library.proto --format json").json();
    assert!(
        column(&changed["fields"], "path").iter().all(|path| !path.contains("Trace")),
        "{changed}"
    );
}

#[test]
fn a_diff_for_each_unit_shows_what_grew_in_proportion() {
    let scratch = Scratch::new();
    scratch.save("old.pb", book("Emma", 10).repeat(10)).save("new.pb", book("Emma", 15).repeat(30));
    let diff = |flags: &str| scratch.run(&format!("diff old.pb new.pb {SHELF} {flags}"));
    let out = diff("--per books").exits(0).out;
    assert_says(&out, &["10 → 30", "+5.00 B", "cover"]);
    assert!(!out.contains("title"), "{out}");
    assert_eq!(diff("--per . --format json").json()["new_units"], 1);
    diff("--per keeper").refuses(&["matches nothing"]);
}

#[test]
fn root_messages_have_sizes_and_can_be_listed() {
    let scratch = Scratch::new();
    let books = [10, 5000, 30].map(|size| book("x", size));
    scratch.save("in.pb", books.iter().flat_map(|it| grpc(0, it)).collect::<Vec<_>>());
    let found = scratch.json_in_any_batches(&format!("in.pb {SHELF} --largest . -n 2"));
    assert_eq!(found["message_bytes"], json!({"min": 17, "median": 37, "max": 5009}));
    assert_eq!(column(&found["largest"], "path"), ["[1]", "[2]"]);
}

#[cfg(windows)]
#[test]
fn wildcards_are_expanded_in_inputs_but_not_in_the_values_of_options() {
    let scratch = mixed();
    scratch.save("out/skipped.bin", read_fixture("trace.pb"));
    scratch.save("other.bin", "");
    let found =
        scratch.run(r"report 'out\*.PB' 'out/*.b?n' --exclude '*.bin' --format json").json();
    assert_eq!(column(&found["files"], "name"), ["empty.pb", "trace.pb"]);
}
