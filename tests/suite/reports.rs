//! Splits, outliers and many files.

use protoprofile::Framing;
use serde_json::json;

use crate::support::*;

#[test]
fn the_last_key_wins_wherever_it_lies() {
    let bytes = [
        book("Emma", 10),
        nest(2, &[blob(1, "Draft"), blob(2, "xx"), blob(1, "Emma")]),
        nest(2, &[num(4, 1)]),
    ];
    let found = profile(&shelf().split_by("Book.title").split_by("Book.binding"), &bytes.concat());
    assert_eq!(row(&found, r#"books["Emma"]["(unset)"].cover"#).payload_bytes, 12);
    assert_eq!(row(&found, r#"books["(unset)"]["HARDBACK"]"#).count, 1);
    assert_eq!(
        stacks(&found)[r#"Shelf;#books;Book["Emma"]["(unset)"];#cover;bytes"#],
        [2, 10, 2, 10, 12]
    );
}

#[test]
fn keys_of_each_type_are_shown_as_values() {
    let weight = [tag(7, 1), 0.5_f64.to_le_bytes().to_vec()].concat();
    let bytes = nest(
        2,
        &[blob(1, b"caf\xe9"), blob(2, [0, 255]), num(4, 9), num(5, -3_i64 as u64), weight],
    );
    for (field, value) in [
        ("title", r"caf\\xe9"),
        ("cover", "00ff"),
        ("binding", "9"),
        ("overdue_days", "-3"),
        ("weight", "0.5"),
    ] {
        let found = profile(&shelf().split_by(format!("Book.{field}")), &bytes);
        assert_eq!(paths(&found)[1], format!("books[\"{value}\"]"));
    }
}

#[test]
fn a_key_may_be_a_map_key_or_lie_deeper() {
    let tag = |key, value| nest(3, &[blob(1, key), blob(2, value)]);
    let section = |room| nest(8, &[book("Emma", 0), tag("floor", "1"), tag("room", room)]);
    let bytes = [section("east"), section("west"), section("east")].concat();
    let by_room = profile(&shelf().split_by(r#"Shelf.tags["room"].value"#), &bytes);
    assert_eq!(row(&by_room, r#"sections["east"].books"#).count, 2);
    assert_eq!(
        row(&profile(&shelf().split_by("Shelf.tags"), &bytes), r#"sections.tags["floor"].value"#)
            .bytes,
        9
    );
}

#[test]
fn the_records_of_a_stream_can_be_split() {
    let records = ["Emma", "Sanditon", "Emma"].map(|title| delimited(&blob(1, title))).concat();
    let found = profile(
        &shelf().root_type("Book").framing(Framing::Delimited).split_by("Book.title"),
        &records,
    );
    assert_eq!((found.messages(), row(&found, r#"["Emma"].title"#).count), (3, 2));
}

#[test]
fn interned_names_belong_to_a_sequence_until_it_is_cleared() {
    let event = nest(11, &[num(10, 1)]);
    let interning = |name| nest(12, &[nest(2, &[num(1, 1), blob(2, name)])]);
    let packets = [
        nest(1, &[event.clone(), interning("paint"), num(10, 1)]),
        nest(1, &[num(10, 2), num(13, 1), interning("layout"), event.clone()]),
        nest(1, &[num(10, 1), event.clone()]),
        nest(1, &[num(10, 1), num(41, 1), event.clone()]),
        nest(1, &[num(10, 2), event.clone()]),
        nest(1, &[num(10, 2), nest(11, &[blob(23, "paint")])]),
    ];
    let found = profile(
        &detecting().split_by("TrackEvent.name"),
        &nest(1, &[blob(50, zlib(&packets.concat()))]),
    );
    let count = |name| row(&found, &format!("packet.track_event[\"{name}\"]")).count;
    assert_eq!(["paint", "layout", "(unset)"].map(count), [3, 2, 1]);
}

#[test]
fn a_bad_split_names_what_is_wrong() {
    for (by, words) in [
        ("Bok.title", "library.Book"),
        ("Book.titel", "title"),
        ("Book.author", "name, born"),
        ("Book", "Type.field"),
    ] {
        assert_says(&refusal(&shelf().split_by(by), b""), &["split_by(", words]);
    }
}

#[test]
fn the_largest_occurrences_have_a_place_and_a_label() {
    let scratch = Scratch::new();
    let keeper = nest(9, &[blob(40, [0xff; 400_000]), blob(1, "Ada")]);
    scratch
        .save("big.pb", [nest(8, &[]), nest(8, &[book("a", 5), book("b", 50), keeper])].concat());
    let largest = |pattern| {
        scratch.run(&format!("big.pb {SHELF} --largest '{pattern}' -n 1 --format json")).json()["largest"].take()
    };
    let cover = json!({"input": "big.pb", "record": 0, "offset": 23, "offset_in": "file", "values": [], "path": "sections[1].books[1].cover", "label": "b", "bytes": 52});
    assert_eq!(largest("**.cover"), json!([cover]));
    assert_eq!(
        (&largest("**.40")[0]["label"], &largest("**.40")[0]["bytes"]),
        (&json!("Ada"), &json!(400_005))
    );
}

#[test]
fn many_files_make_one_exact_profile() {
    let scratch = Scratch::new();
    for (index, size) in [10, 30, 20, 100, 40].into_iter().enumerate() {
        let bytes = book("x", size);
        scratch.save(
            &format!("all/{}/{index}.pb", index % 2),
            if index == 0 { gzip(&bytes) } else { bytes },
        );
    }
    scratch.save("all/.DS_Store", "junk").save("all/0/00.pb", "");
    let run = |threads| {
        scratch.run(&format!(
            "report all --proto library.proto --type Shelf --format json --threads {threads}"
        ))
    };
    assert_eq!(run(1).out, run(4).out);
    let report = run(2).json();
    assert_eq!((&report["messages"], &report["fields"][1]["median"]), (&json!(6), &json!(30)));
    scratch
        .save("notes.json", r#"{"a": 1}"#)
        .run(&format!("report all notes.json {SHELF}"))
        .refuses(&["notes.json"]);
    scratch.run(&format!("report shelf.pb gone.pb {SHELF}")).refuses(&["gone.pb"]);
}

#[test]
fn a_report_is_partial_only_if_rows_are_cut() {
    let partial = |flags| {
        Scratch::new().run(&format!("shelf.pb {SHELF} --format json {flags}")).json()["partial"]
            .take()
    };
    assert_eq!(
        ["", "-n 0", "-n 50", "-n 1", "--focus books"].map(partial),
        [false, false, false, true, true]
    );
}

#[test]
fn values_stay_text_and_appear_only_when_asked_for() {
    let scratch = Scratch::new();
    scratch.save("evil.pb", book("=lamp</script><b>\x1b[2J|`\n\u{202e}", 9));
    for (format, active) in [
        ("html", "<b>"),
        ("tree", "\x1b"),
        ("top", "\u{202e}"),
        ("markdown", "J|`"),
        ("csv", "\n="),
        ("json", "\x1b"),
    ] {
        let shown =
            scratch.run(&format!("evil.pb {SHELF} --by Book.title --format {format}")).exits(0).out;
        assert!(shown.contains("lamp") && !shown.contains(active), "{format}");
        assert!(
            !scratch.run(&format!("evil.pb {SHELF} --format {format}")).out.contains("=lamp"),
            "{format}"
        );
    }
}

#[test]
fn markdown_fits_in_a_comment() {
    let scratch = Scratch::new();
    scratch.save(
        "long.pb",
        (0..20).flat_map(|index| book(&format!("{index:x<9000}"), 1)).collect::<Vec<_>>(),
    );
    let markdown =
        scratch.run(&format!("long.pb {SHELF} --by Book.title --format markdown")).exits(0).out;
    assert!(markdown.len() < 65_536 && markdown.contains("would not fit"));
}
