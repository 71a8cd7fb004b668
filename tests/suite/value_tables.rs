//! Tables of values, and the rows that saved profiles get when they are split by file.

use crate::support::*;

const NODE: &str = "syntax = 'proto3'; message Root { Node node = 1; } message Node { string name = 1; Node child = 2; }";

/// Nodes that lie each in the last, and end in one with a name of `padding` bytes.
fn nested(padding: usize) -> Vec<u8> {
    let mut node = blob(1, "x".repeat(padding));
    for name in ["d", "c", "b", "a"] {
        node = [blob(1, name), blob(2, node)].concat();
    }
    blob(1, node)
}

fn line_with<'t>(text: &'t str, words: &str) -> &'t str {
    text.lines().find(|line| line.contains(words)).unwrap_or_else(|| panic!("{text}"))
}

#[test]
fn the_rest_of_nested_values_counts_each_byte_once() {
    let scratch = Scratch::empty();
    scratch.save("node.proto", NODE).save("old.pb", nested(50)).save("new.pb", nested(90));
    let flags = "--proto node.proto --type Root --by Node.name --format top -n 1";
    let report = scratch.run(&format!("old.pb {flags}")).exits(0).out;
    assert_says(line_with(&report, "(4 more)"), &["69 B"]);
    assert_says(&report, &["Rows overlap"]);
    let diff = scratch.run(&format!("diff old.pb new.pb {flags}")).exits(0).out;
    assert_says(&diff, &["Rows overlap"]);
    assert_says(line_with(&diff, " more)"), &["74 B"]);
}

#[test]
fn the_other_values_are_never_new_or_removed() {
    let books =
        |count: u32| Vec::from_iter((0..count).flat_map(|number| book(&number.to_string(), 0)));
    let scratch = Scratch::new();
    scratch.save("few.pb", books(10_000)).save("many.pb", books(10_009));
    for sides in ["few.pb many.pb", "many.pb few.pb"] {
        for format in ["tree", "top"] {
            let command = format!("diff {sides} {SHELF} --by Book.title --format {format}");
            let text = scratch.run(&command).exits(0).out;
            assert_says(line_with(&text, r#"  ["(other)"]"#), &["?"]);
        }
    }
}

/// Saves `north.sizes` of two files and a picture, and `south.sizes` of one file, in `fleet`.
fn fleet(flags: &str) -> Scratch {
    let scratch = Scratch::new();
    std::fs::create_dir(scratch.path("fleet")).unwrap();
    scratch.save("north/a.pb", book("Emma", 100)).save("north/b.pb", book("Emma", 50));
    scratch.save("north/logo.png", b"\x89PNG\r\n\x1a\n").save("a.pb", book("Sanditon", 9));
    scratch.run(&format!("north fleet/north.sizes {SHELF} {flags}")).exits(0);
    scratch.run(&format!("a.pb fleet/south.sizes {SHELF} {flags}")).exits(0);
    scratch
}

#[test]
fn each_saved_profile_is_a_file_by_its_own_name() {
    let scratch = fleet("--by Book.title --cost gzip");
    let north = (book("Emma", 100).len() + book("Emma", 50).len()) as u64;
    let south = book("Sanditon", 9).len() as u64;
    scratch.run("fleet all.sizes --by file").exits(0);
    for command in ["fleet --by file", "all.sizes"] {
        let report = scratch.run(&format!("{command} --format json")).json();
        let rows =
            [(r#"["north.sizes"]"#, north), (r#"["south.sizes"]"#, south), ("(not protobuf)", 8)];
        assert_eq!(top_level(&report), counts(rows));
        assert_eq!(
            column(&report["files"], "name"),
            ["north.sizes", "north.sizes/logo.png", "south.sizes"]
        );
    }
    let diff = scratch.run("diff all.sizes fleet --by file --format json").json();
    assert_eq!(diff["fields"], serde_json::json!([]));
}

#[test]
fn a_saved_profile_that_is_a_file_keeps_what_was_not_seen() {
    let scratch = fleet("");
    scratch
        .save("north/c.pb", "version https://git-lfs.github.com/spec/v1\noid sha256:0\nsize 9\n");
    scratch.run(&format!("north fleet/north.sizes {SHELF}")).exits(0);
    scratch.run("fleet all.sizes --by file").exits(0);
    let check = |host: &str, limit: u32| {
        let budget = format!(
            "type = 'Shelf'\ndescriptor_sets = ['library.binpb']\n\
             [[budget]]\nfiles = '{host}.sizes'\npath = 'books.cover'\nmax_bytes = {limit}\n"
        );
        scratch.save("protoprofile.toml", budget).run("check all.sizes")
    };
    check("south", 11).exits(0);
    check("south", 10).exits(1);
    assert_says(&check("north", 1000).exits(2).err, &["LFS"]);
}
