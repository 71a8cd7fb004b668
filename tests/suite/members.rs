//! What the members of folders and archives are read as, and what is kept of those that are not read.

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use serde_json::{Value, json};

use crate::support::*;

const JSON_SHELF: &str = r#"{"id": "7", "books": [{"title": "Emma", "cover": "AAAA"}]}"#;
const TEXT_SHELF: &str = "# Mine.\nid: 7\nbooks { title: 'Emma {' }\n[library.motto]: \"Read\"\n";
const PACKAGE: &str = r#"{"name": "app", "version": "1.0.0", "private": true}"#;

/// The entry in `files` of the report that `arguments` give, which a saved profile must keep too.
fn only_file(scratch: &Scratch, arguments: &str) -> Value {
    let direct = scratch.run(&format!("{arguments} --format json")).json();
    scratch.run(&format!("{arguments} -o saved.sizes")).exits(0);
    scratch.run("saved.sizes -o saved.json").exits(0);
    let stored = scratch.run("saved.json --format json").json();
    assert_eq!(stored["files"], direct["files"]);
    direct["files"][0].clone()
}

#[test]
fn a_file_that_is_not_read_says_whether_it_may_hold_messages() {
    let shelf = [("shelf.pb", read_fixture("shelf.pb"))];
    let css = b"body { margin: 0 }\n".repeat(400);
    let cases = [
        ("a.zip", zipped(&shelf), "", json!("archive")),
        ("a.tar", tarred(&shelf), "", json!("archive")),
        ("a.tgz", gzip(&tarred(&shelf)), "", json!("archive")),
        ("a.zip.zst", zstd(&zipped(&shelf)), "", json!("archive")),
        ("a", b"7z\xbc\xaf\x27\x1c\0\x04 and more".to_vec(), "", json!("archive")),
        ("a", b"\xfd7zXZ\0\0\x04 and more".to_vec(), "", json!("codec")),
        ("a", b"BZh91AY&SY\xff\xff\0".to_vec(), "", json!("codec")),
        ("a.br", b"\x1f\xff\x01\0\x07".to_vec(), "", json!("codec")),
        ("a.gz", gzip(&shelf[0].1), "--compression none", json!("codec")),
        ("a.css.gz", gzip(&css)[..60].to_vec(), "", json!("codec")),
        ("a.json", JSON_SHELF.into(), "--encoding binary", json!("text")),
        ("a.txt.gz", gzip(TEXT_SHELF.as_bytes()), "--encoding binary", json!("text")),
        ("a.hex", hex::encode(&shelf[0].1).into(), "--encoding binary", json!("text")),
        ("a.png", PNG.into(), "", json!(null)),
        ("a.css.gz", gzip(&css), "", json!(null)),
        ("package.json", PACKAGE.into(), "", json!(null)),
        ("package.json", PACKAGE.into(), "--encoding binary", json!(null)),
    ];
    for (name, content, flags, closed) in cases {
        let scratch = Scratch::new();
        scratch.save("all.tar", tarred(&[(name, content.clone())]));
        scratch.save(&format!("out/{name}"), content);
        for input in ["out", "all.tar"] {
            let file = only_file(&scratch, &format!("{input} {SHELF} {flags}"));
            assert_eq!(file["messages"], 0, "{name} {flags}");
            assert_eq!(file["closed"], closed, "{name} {flags}");
        }
    }
}

#[test]
fn json_of_one_of_the_users_types_is_marked_where_no_type_is_pinned() {
    let scratch = Scratch::new();
    scratch.save("out/a.json", JSON_SHELF).save("other/package.json", PACKAGE);
    assert_eq!(only_file(&scratch, "out --proto library.proto")["closed"], "text");
    assert_eq!(only_file(&scratch, "other --proto library.proto")["closed"], json!(null));
}

#[test]
fn under_a_pinned_type_a_member_has_the_figures_that_it_has_alone() {
    let lines = format!("{JSON_SHELF}\n").repeat(30_000);
    let utf16 = format!("\u{feff}{JSON_SHELF}").encode_utf16().flat_map(u16::to_le_bytes).collect();
    let contents: [Vec<u8>; 8] = [
        JSON_SHELF.into(),
        format!("[{JSON_SHELF}, {{}}]").into(),
        "{}".into(),
        lines.into(),
        utf16,
        TEXT_SHELF.into(),
        gzip(TEXT_SHELF.as_bytes()),
        hex::encode(read_fixture("shelf.pb")).into(),
    ];
    for content in contents {
        let scratch = Scratch::new();
        scratch.save("out.tar", tarred(&[("a", content.clone())])).save("out/a", content);
        let alone = scratch.run(&format!("out/a {SHELF} --format json")).json();
        for input in ["out --type Shelf", "out --type a=Shelf", "out.tar --type Shelf"] {
            let found = scratch.run(&format!("{input} --proto library.proto --format json")).json();
            assert_eq!(found["messages"], alone["messages"]);
            assert_eq!(found["fields"], alone["fields"]);
        }
    }
}

#[test]
fn a_member_of_the_type_with_a_mistake_is_never_passed_over_in_silence() {
    let scratch = Scratch::new();
    for text in [&JSON_SHELF[..40], r#"{"books": [{"title": 5}]}"#] {
        scratch.save("out/a", text).run(&format!("out {SHELF}")).exits(3);
    }
    for (text, words) in
        [("id: 7 books { title: }", "line 1"), ("books { titel: 'Emma' }", "over half")]
    {
        scratch.save("out/a", text).run(&format!("out {SHELF}")).refuses(&[words]);
    }
    scratch.save("out/a", r#"{"id": "7", "boks": [{"title": "Emma"}]}"#);
    let found = scratch.run(&format!("out {SHELF} --format json")).json();
    assert_says(&found["warnings"].to_string(), &["a counts as (not protobuf)", "may hold"]);
}

#[test]
fn a_text_of_the_type_with_a_stray_character_is_marked() {
    let mut dump = hex::encode(read_fixture("shelf.pb"));
    dump.insert(400, '\u{a0}');
    let scratch = Scratch::new();
    let mut listing = String::new();
    for (row, bytes) in read_fixture("shelf.pb").chunks(16).enumerate() {
        listing += &format!("{:08x}: {}  text\n", 16 * row, hex::encode(bytes));
    }
    let listing = listing.replace("00000100: ", "00000100:\u{a0}");
    for text in
        [dump, listing, format!("{JSON_SHELF}\0"), TEXT_SHELF.replace("books", "\x1b[1mbooks")]
    {
        let found = scratch.save("out/a", text).run(&format!("out {SHELF} --format json")).json();
        assert_eq!(found["files"][0]["closed"], "text");
        assert_says(&found["warnings"].to_string(), &["may hold messages"]);
    }
}

/// What a folder's only file is marked as, under the pinned type.
fn mark_of(name: &str, content: impl AsRef<[u8]>) -> Value {
    let scratch = Scratch::new();
    scratch.save(&format!("out/{name}"), content);
    scratch.run(&format!("out {SHELF} --format json")).json()["files"][0]["closed"].clone()
}

#[test]
fn messages_that_lie_among_other_text_are_marked() {
    let log = "2027-01-02 INFO start of the server\n".repeat(40_000);
    let shelf = read_fixture("shelf.pb");
    let base64 = BASE64_STANDARD.encode(&shelf);
    let wrapped = Vec::from_iter(base64.as_bytes().chunks(76).map(String::from_utf8_lossy));
    for text in [
        JSON_SHELF.replace(r#""books""#, "\x1b[34;1m\"books\"\x1b[0m"),
        JSON_SHELF.replace('"', "'"),
        format!(r#"{{"result": {{"all": [{JSON_SHELF}]}}}}"#),
        json!({"stream": "stdout", "text": JSON_SHELF}).to_string(),
        format!("request {{\n{TEXT_SHELF}}}\n"),
        format!("{log}{JSON_SHELF}\n"),
        format!("{log}{TEXT_SHELF}"),
        format!("{log}{base64}\n"),
        format!("{log}{}\nDone.\n", wrapped.join("\n")),
        format!("{log}sent body={} in 3 ms\n", hex::encode(&shelf)),
        format!("{log}b'{}'\n", shelf.escape_ascii()),
    ] {
        assert_eq!(mark_of("a", &text), "text", "{}", text.trim_start_matches(&log));
    }
}

#[test]
fn other_text_is_not_marked() {
    let rng = &mut fastrand::Rng::with_seed(1);
    let mut checksums = String::new();
    for index in 0..3000 {
        let sum = Vec::from_iter((0..20).map(|_| rng.u8(..)));
        checksums += &format!("Name: res/{index}.png\nDigest: {}\n\n", BASE64_STANDARD.encode(sum));
    }
    let licence =
        "Licence of the library\n\nYou may copy the \"books\", and their id: all of it.\n";
    for (name, text) in [
        ("README.md", format!("# Shelves\n\nFor example:\n\n```json\n{JSON_SHELF}\n```\n")),
        ("LICENSE", licence.into()),
        ("MANIFEST.MF", checksums),
        ("icons.json", r#"{"icons": [{"id": 1, "src": "a.png", "size": 48}]}"#.into()),
    ] {
        assert_eq!(mark_of(name, text), json!(null), "{name}");
    }
}

#[test]
fn text_in_a_wide_encoding_is_called_that() {
    let text = format!("\u{feff}{}", &JSON_SHELF[3..]);
    let units = || text.chars().map(u32::from);
    for (bytes, name) in [
        (Vec::from_iter(units().flat_map(u32::to_le_bytes)), "UTF-32"),
        (Vec::from_iter(units().flat_map(u32::to_be_bytes)), "UTF-32"),
        (Vec::from_iter(text.encode_utf16().flat_map(u16::to_le_bytes)), "UTF-16"),
    ] {
        Scratch::new().save("a", &bytes).run(&format!("a {SHELF}")).refuses(&[name]);
        assert_eq!(mark_of("a", bytes), "text");
    }
}

#[test]
fn a_schema_in_single_quotes_is_called_a_schema() {
    let source = "syntax = 'proto3';\nmessage Shelf { string name = 1; }\n";
    Scratch::empty().save("a", source).run("a").refuses(&["a .proto schema"]);
}

#[test]
fn a_member_of_the_type_in_another_framing_than_the_given_one_is_damage() {
    let scratch = Scratch::new();
    let records = delimited(&read_fixture("shelf.pb")).repeat(3);
    scratch.save("out/a", records).save("out/icon.png", PNG).save("out/package.json", PACKAGE);
    for framing in ["none", "grpc"] {
        scratch.run(&format!("out {SHELF} --framing {framing}")).exits(3);
    }
    scratch.run(&format!("out {SHELF} --framing delimited")).exits(0);
}

#[test]
fn joined_tars_are_read_to_the_end() {
    let first = tarred(&[("a.pb", read_fixture("shelf.pb"))]);
    let second = tarred(&[("b.pb", read_fixture("shelf.pb"))]);
    let plain = [&first[..], &[0; 8192], &second].concat();
    let scratch = Scratch::new();
    for joined in [gzip(&plain), plain, [gzip(&first), gzip(&second)].concat()] {
        let found = scratch.save("both", joined).run(&format!("both {SHELF} --format json")).json();
        assert_eq!(column(&found["files"], "name"), ["a.pb", "b.pb"]);
        assert_eq!(found["archives"][0]["repeated_name"], json!(null));
    }
    scratch.save("more", [first, read_fixture("shelf.pb")].concat());
    scratch.run(&format!("more {SHELF}")).exits(3);
}

#[test]
fn an_archive_tells_of_a_name_that_it_has_twice() {
    let shelf = || read_fixture("shelf.pb");
    let mut zip = zipped(&[("0.pb", shelf()), ("one.pb", shelf()), ("two.pb", shelf())]);
    while let Some(at) = zip.windows(6).position(|bytes| bytes == b"two.pb") {
        zip[at..at + 3].copy_from_slice(b"one");
    }
    let spelled_twice = zipped(&[("one.pb", shelf()), ("./one.pb", shelf())]);
    let tar = tarred(&[("one.pb", shelf()), ("one.pb", shelf())]);
    let scratch = Scratch::new();
    for archive in [zip, spelled_twice, tar] {
        scratch.save("twice", archive).run(&format!("twice {SHELF} -o saved.sizes")).exits(0);
        scratch.run("saved.sizes -o saved.json").exits(0);
        let found = scratch.run("saved.json --format json").json();
        assert_eq!(found["archives"][0]["repeated_name"], "one.pb");
        assert_says(&found["warnings"].to_string(), &["one.pb", "twice"]);
    }
}
