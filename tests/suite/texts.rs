//! JSON and text format as input. The tests of the Python module also hold them to protobuf's own
//! converters, on random messages.

use protoprofile::{Encoding, Input, Profiler};

use crate::support::*;

const SPAN: &str = r#"{"resourceSpans":[{"scopeSpans":[{"spans":[{"traceId":"5b8efff798038103d269b633813fc60c","spanId":"eee19b7ec3c1b174","kind":2}]}]}]}"#;

/// The binary that `text` stands for. The field `z` is there to be dropped.
fn binary_of(schema: &str, text: &str) -> Vec<u8> {
    let scratch = Scratch::empty();
    scratch.save("m.proto", schema).save("in.txt", text);
    scratch.run("trim in.txt --proto m.proto --type M --drop z --write out.pb").exits(0);
    scratch.read("out.pb")
}

#[test]
fn text_format_is_measured_as_what_protoc_makes_of_it() {
    for (name, profiler) in
        [("shelf", shelf()), ("shelf_next", Profiler::new(&LIBRARY)), ("trace", detecting())]
    {
        let text = profile(&profiler, &read_fixture(&format!("text/{name}.txtpb")));
        assert_eq!(
            content(&text),
            content(&profile(&profiler, &read_fixture(&format!("{name}.pb")))),
            "{name}"
        );
        assert_says(&text.notes().concat(), &["text format", "binary"]);
    }
}

#[test]
fn the_schema_decides_packing_presence_groups_and_names() {
    let proto3 = r#"syntax = "proto3"; message M { repeated sint32 a = 1; repeated int32 b = 2 [packed = false];
        int32 c = 3; optional int32 d = 4 [deprecated = true, json_name = "D"]; map<string, int32> e = 5; int32 z = 9; }"#;
    let json = r#"{"z": 1, "e": {"b": 0, "": 2}, "D": 0, "c": 0, "b": [-1], "a": [-1, 1]}"#;
    let entries = [nest(5, &[blob(1, ""), num(2, 2)]), nest(5, &[blob(1, "b"), num(2, 0)])];
    assert_eq!(
        binary_of(proto3, json),
        [blob(1, [1, 2]), num(2, u64::MAX), num(4, 0), entries.concat()].concat()
    );

    let edition = r#"edition = "2023"; option features.repeated_field_encoding = EXPANDED;
        message M { repeated int32 a = 1; M m = 2 [features.message_encoding = DELIMITED]; int32 c = 3; int32 z = 9; }"#;
    assert_eq!(
        binary_of(edition, "z: 1 a: [1, 2] m { c: 0 }"),
        [num(1, 1), num(1, 2), group(2, num(3, 0))].concat()
    );
}

#[test]
fn json_is_the_same_however_it_is_saved() {
    let one = "{\"id\": \"7\",\n \"books\": [{\"title\": \"Émma\"}]}\n";
    let wanted =
        content(&profile(&shelf(), &delimited(&[num(1, 7), book("Émma", 0)].concat()).repeat(3)));
    let utf16 = |text: &str| Vec::from_iter(text.encode_utf16().flat_map(u16::to_le_bytes));
    let record = |body: Vec<u8>| [&(body.len() as u32).to_be_bytes()[..], &body].concat();
    for bytes in [
        one.repeat(3).into_bytes(),
        one.replace('\n', "").repeat(3).into_bytes(),
        format!("\u{feff}[\r\n{one},{one},\r\n{one}]").into_bytes(),
        utf16(&format!("\u{feff}{}", one.repeat(3))),
        gzip(one.repeat(3).as_bytes()),
        record(zstd(one.as_bytes())).repeat(3),
    ] {
        let found = profile(&Profiler::new(&LIBRARY), &bytes);
        assert_eq!(
            (found.messages(), found.total_bytes(), content(&found)),
            (3, 33, wanted.clone())
        );
    }
}

#[test]
fn a_mistake_has_its_line_and_its_field_however_late_it_comes() {
    let many = "{\"id\": 1}\n".repeat(50_000);
    for (text, words) in [
        (
            format!("{many}{{\"books\": [{{\n\"pages\": true}}]}}"),
            &["line 50002", "books[0].pages"][..],
        ),
        (format!("{many}{{\"boks\": []}}"), &["line 50001", "boks"]),
        (format!("{many}{{\"id\": "), &["line 50001", "EOF"]),
        ("[{\"id\": 1},\n".into(), &["line 2", "never closed"]),
        ("id: 1\nbooks {\n  pages: \"many\"\n}".into(), &["line 3", "pages"]),
        ("id: 1\n\nbooks { titel: \"Emma\" }".into(), &["line 3", "titel"]),
        ("sections {\n".repeat(100_000), &["line 101", "deep"]),
        (format!("{{\"sections\": [{}", "{\"sections\": [".repeat(100_000)), &["line 1"]),
    ] {
        assert_says(&refusal(&shelf(), text.as_bytes()), words);
    }
}

#[test]
fn the_type_is_the_only_one_that_knows_every_name() {
    let schema = compiled("message A { optional int32 a = 1; optional int32 b = 2; } message B { optional int32 a = 1; }").unwrap();
    let profiler = Profiler::new(&schema);
    assert_eq!(profile(&profiler, br#"{"a": 1} {"b": 2}"#).root_type(), Some("A"));
    assert_says(&refusal(&profiler, br#"{"a": 1}"#), &["A, B", "root_type()"]);
    assert_says(&refusal(&profiler, br#"{"b": 1, "c": 2}"#), &["no type fits", "'c'"]);
    assert_says(
        &refusal(&detecting(), br#"{"version": 2}"#),
        &["no known type", "add_proto_files()"],
    );
    assert_says(&refusal(&detecting().raw(), SPAN.as_bytes()), &["only a schema"]);
    let forced = profiler.root_type("B").encoding(Encoding::Text);
    assert_eq!(forced.profile(Input::bytes(b"# nothing\n")).unwrap().total_bytes(), 0);
}

#[test]
fn otlp_has_ids_in_hex_or_in_base64() {
    let in_base64 = SPAN.replace("eee19b7ec3c1b174", "7uGbfsPBsXQ=");
    for json in [SPAN, &in_base64] {
        let found = profile(&detecting(), json.as_bytes());
        let ids = ["trace_id", "span_id"]
            .map(|id| row(&found, &format!("resource_spans.scope_spans.spans.{id}")).payload_bytes);
        assert_eq!(ids, [16, 8]);
    }
}

#[test]
fn in_a_folder_only_otlp_is_read_unless_a_type_or_json_is_asked_for() {
    let scratch = Scratch::new();
    scratch
        .save("out/spans.json", SPAN)
        .save("out/shelf.json", r#"{"loans": [1]}"#)
        .save("out/notes.txt", "id: 7");
    let messages = |arguments: &str| {
        column(&scratch.run(&format!("{arguments} --format json")).json()["files"], "messages")
    };
    assert_eq!(messages("out"), ["0", "0", "1"]);
    assert_eq!(messages(&format!("out {SHELF}")), ["1", "1", "0"]);
    assert_eq!(messages(&format!("out {SHELF} --encoding json --exclude spans.json")), ["0", "1"]);
    scratch.save("out/spans.json", &SPAN[..50]).run("out").refuses(&["spans.json", "line 1"]);
}

#[test]
fn json_with_a_field_called_fields_is_no_report() {
    let scratch = Scratch::empty();
    scratch
        .save("m.proto", "message M { optional int32 version = 1; repeated string fields = 2; }");
    scratch
        .save("old.json", r#"{"version": 1, "fields": ["a"]}"#)
        .save("new.json", r#"{"version": 1, "fields": ["abc"]}"#);
    let diff = scratch.run("diff old.json new.json --proto m.proto --format json").json();
    assert_eq!([&diff["old_bytes"], &diff["new_bytes"]], [5, 7]);
}
