//! JSON and text format as input. `tests/converters` also holds them to Python's protobuf and to
//! protoc, on random messages.

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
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
fn text_format_may_begin_with_a_very_long_comment() {
    let text = "# licence licence\n".repeat(5000) + "books { title: 'Emma' }";
    assert_eq!(row(&profile(&shelf(), text.as_bytes()), "books.title").bytes, 6);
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
fn a_mistake_in_the_syntax_has_its_line_however_late_it_comes() {
    let many = "{\"id\": 1}\n".repeat(50_000);
    for (text, words) in [
        (format!("{many}{{\"books\": [{{\n\"pages\" 1}}]}}"), ["line 50002", "colon"]),
        (format!("{{\"id\": \"1\n{many}"), ["line 1", "not closed"]),
        ("id: 1\nbooks {\n  title: \"\\q\"\n}".into(), ["line 3", "escape"]),
        ("sections {\n".repeat(100_000), ["line 201", "deep"]),
        ("{\"sections\": [".repeat(100_000), ["line 1", "deep"]),
    ] {
        assert_says(&refusal(&shelf(), text.as_bytes()), &words);
    }
}

#[test]
fn a_name_that_the_schema_lacks_is_skipped_with_one_warning() {
    let wanted = content(&profile(&shelf(), &book("Sense and Sensibility", 0)));
    for (text, said) in [
        (r#"{"books": [{"isbn": [1, {}], "title": "Sense and Sensibility"}]}"#, "isbn (13 bytes)"),
        ("books { title: 'Sense and Sensibility' isbn < a: 1 > # Old.\n}", "isbn (9 bytes)"),
        ("books { title: 'Sense and Sensibility' } [v2.rank]: 1", "[v2.rank] (11 bytes)"),
    ] {
        let found = profile(&shelf(), text.as_bytes());
        assert_eq!(content(&found), wanted, "{text}");
        assert_eq!(found.warnings().len(), 1);
        assert_says(&found.warnings()[0], &[said]);
        let size = found.bytes_at(&"books".parse().unwrap());
        assert_says(&size.unwrap_err().to_string(), &["skipped"]);
    }
}

#[test]
fn an_unknown_value_of_an_enum_is_skipped_with_its_entry() {
    let scratch = Scratch::empty();
    let schema = "syntax = 'proto3'; enum E { A = 0; B = 1; }
        message M { E one = 1; repeated E many = 2; map<int32, E> by_id = 3; string pad = 4; }";
    let json = r#"{"one": "C", "many": ["B", "C"], "byId": {"1": "C"}, "pad": "0123456789"}"#;
    scratch.save("m.proto", schema).save("in/a.json", json).save("in/b.json", json);
    let report = scratch.run("in --proto m.proto --type M --format json").json();
    assert_eq!(report["total_bytes"], 2 * (3 + 12));
    assert_eq!(report["files"][0]["unknown_names"]["C"], 20);
    assert_eq!(report["warnings"].as_array().unwrap().len(), 1);
    assert_says(&report["warnings"].to_string(), &["a.json and 1 more", "C (40 bytes)"]);
}

#[test]
fn over_half_unknown_is_refused_wherever_it_lies() {
    let unknown = "{\"colour\": \"red\"}\n".repeat(20_000);
    let known = "{\"id\": 1}\n".repeat(20_000);
    let comment = format!("# {}\nid: 1 colour: 'red'", "x".repeat(100));
    for text in [format!("{known}{unknown}"), r#"{"id": 1, "colour": "red"}"#.into(), comment] {
        assert_says(&refusal(&shelf(), text.as_bytes()), &["over half", "Shelf.colour"]);
    }
}

#[test]
fn what_was_skipped_is_neither_written_nor_passed() {
    let scratch = Scratch::new();
    scratch
        .save("a.json", r#"{"books": [{"title": "Sense and Sensibility", "isbn": "0123456789"}]}"#);
    for lenience in ["", "--lenient"] {
        let trim = format!("trim a.json {SHELF} --drop books.title --write out.pb {lenience}");
        scratch.run(&trim).refuses(&["20 bytes", "skipped"]);
    }
    // The message has 25 bytes, and the 20 that were skipped lie in it.
    for (limit, code) in [("max_each = 24", 1), ("max_each = 44", 2), ("max_each = 45", 0)] {
        let budgets = format!("type = 'Shelf'\nprotos = ['library.proto']\n[[budget]]\n{limit}\n");
        scratch.save("protoprofile.toml", budgets).run("check a.json").exits(code);
    }
}

#[test]
fn a_value_that_does_not_fit_and_a_cut_are_damage() {
    let many = "{\"id\": 1}\n".repeat(50_000);
    let pages = "{\"books\": [{\n\"pages\": true, \"title\": \"a\"}]}";
    for (text, bytes, words) in [
        (format!("{many}{pages}"), 100_005, ["line 50002", "books.pages"]),
        (format!("{many}{{\"id\": 12"), 100_000, ["line 50001", "cut"]),
        ("{\"books\": [{\"title\": \"a\", \"cover\": \"AA\n".into(), 5, ["line 1", "cut"]),
        ("[{\"id\": 1},\n".into(), 2, ["line 2", "cut"]),
        ("id: 1\nbooks {\n  title: [REDACTED]\n}".into(), 4, ["line 3", "books.title"]),
        ("id: 1\nid: 2".into(), 2, ["line 2", "second"]),
        ("id: 1\nbooks {\n".into(), 4, ["line 2", "cut"]),
    ] {
        let found = profile(&shelf(), text.as_bytes());
        assert_eq!((found.total_bytes(), found.damage().len()), (bytes, 1), "{words:?}");
        assert_says(&found.damage()[0].to_string(), &words);
    }
}

#[test]
fn each_form_that_the_specifications_allow_is_read() {
    let schema = r#"syntax = "proto3";
        import "google/protobuf/any.proto"; import "google/protobuf/struct.proto";
        import "google/protobuf/timestamp.proto";
        message M { reserved "gone"; string s = 1; repeated int32 n = 2; float f = 3; repeated M m = 4;
            google.protobuf.Any any = 5; google.protobuf.Value v = 6; google.protobuf.Timestamp t = 7;
            map<sint32, M> by = 8; int32 z = 9; }"#;
    let largest_float = [&[3 << 3 | 5][..], &f32::MAX.to_le_bytes()].concat();
    let entry = |key, value: &[Vec<u8>]| nest(8, &[num(1, key), nest(2, value)]);
    for (text, binary) in [
        (r#"{"z": 1, "n": ["1e2", 1.0], "s": null}"#, blob(2, [100, 1])),
        (r#"{"z": 1, "f": 3.4028235e+38}"#, largest_float),
        (r#"{"@type": "t/M", "z": 1, "s": "\ud83d\ude00\/"}"#, blob(1, "😀/")),
        (r#"{"z": 1, "v": null}"#, nest(6, &[num(1, 0)])),
        (r#"{"z": 1, "t": "1970-01-01T01:00:05+01:00"}"#, nest(7, &[num(1, 5)])),
        (
            r#"{"z": 1, "any": {"s": "a", "@type": "t/M"}}"#,
            nest(5, &[blob(1, "t/M"), blob(2, blob(1, "a"))]),
        ),
        (r#"{"z": 1, "any": {"value": "eAE="}}"#, nest(5, &[blob(2, num(15, 1))])),
        ("m [{}, <>], z: 1; gone { a: 'a long value' }", [blob(4, ""), blob(4, "")].concat()),
        (
            "n: 0x10 z: 1 s: 'a' \"\\x62\\143\" n: [010, - 0]",
            [blob(1, "abc"), blob(2, [16, 8, 0])].concat(),
        ),
        ("goo.gle/debugstr  \ns: \t \"a\"\nz: 1", blob(1, "a")),
        (
            "z: 1 by { key: 1 } by { value { s: 'a' } key: -2 } by { key: 1 value { s: 'b' } }",
            [entry(3, &[blob(1, "a")]), entry(2, &[blob(1, "b")])].concat(),
        ),
    ] {
        assert_eq!(binary_of(schema, text), binary, "{text}");
    }
}

#[test]
fn an_extension_of_a_message_set_lies_in_an_item() {
    let schema = "message M { optional Set set = 1; optional int32 z = 9; }
        message Set { option message_set_wire_format = true; extensions 4 to max; }
        message Note { optional int32 n = 1; extend Set { optional Note in_set = 700; } }";
    let item = group(1, [num(2, 700), blob(3, num(1, 5))].concat());
    for text in ["z: 1 set { [Note] { n: 5 } }", r#"{"z": 1, "set": {"[Note.in_set]": {"n": 5}}}"#]
    {
        assert_eq!(binary_of(schema, text), blob(1, &item), "{text}");
    }
}

#[test]
fn whatever_is_read_of_a_spoiled_text_is_sound_binary() {
    let json = r#"{"books": [{"title": "\u00c9", "pages": [1, "2"]}], "id": "7", "extras": [{"id": 1,
        "@type": "t/library.Shelf"}, {"@type": "t/google.protobuf.Struct", "value": {"b": [1], "a": null}}]}"#;
    let texts = [
        (Encoding::Json, json.repeat(2).into()),
        (Encoding::Text, read_fixture("text/shelf.txtpb")),
    ];
    let marks = b"{}[]<>:,;\"'\\#-0n \n\x1e\xff";
    let mut rng = fastrand::Rng::with_seed(4);
    for (encoding, whole) in texts {
        let profiler = shelf().encoding(encoding).threads(1);
        let mut read = 0;
        for _ in 0..600 {
            let mut text: Vec<u8> = whole.clone();
            let at = rng.usize(..text.len());
            match rng.u8(..3) {
                0 => text.truncate(at),
                1 => text[at] = marks[rng.usize(..marks.len())],
                _ => _ = text.drain(at..text.len().min(at + rng.usize(1..20))),
            }
            let Ok(found) = profiler.profile(Input::bytes(&text)) else { continue };
            let is_all_in_text = found.damage().iter().all(|damage| damage.line.is_some());
            assert!(is_all_in_text, "{}", text.escape_ascii());
            read += 1;
        }
        assert!(read > 200, "{encoding}: {read}");
    }
}

#[test]
fn a_stream_of_grpcurl_is_several_messages() {
    let stream = "books {\n  title: \"Emma\"\n}\n\x1e".repeat(30_000) + "id: 7\n";
    let found = profile(&Profiler::new(&LIBRARY).root_type("Shelf"), stream.as_bytes());
    assert_eq!((found.messages(), found.total_bytes()), (30_001, 30_000 * 8 + 2));
}

#[test]
fn the_type_is_the_one_that_skips_the_least() {
    let schema = compiled("message A { optional int32 a = 1; optional int32 b = 2; } message B { optional int32 a = 1; }").unwrap();
    let profiler = Profiler::new(&schema);
    assert_eq!(profile(&profiler, br#"{"a": 1} {"b": 2}"#).root_type(), Some("A"));
    assert_eq!(profile(&profiler, br#"{"a": 1000, "b": 2000, "c": 3}"#).root_type(), Some("A"));
    assert_eq!(profile(&profiler, br#"{"@type": "t/B", "a": 1}"#).root_type(), Some("B"));
    assert_says(&refusal(&profiler, br#"{"a": 1}"#), &["A, B", "root_type()"]);
    assert_says(&refusal(&profiler, br#"{"b": 1, "c": 2}"#), &["no known type fits"]);
    assert_says(
        &refusal(&detecting(), br#"{"version": 2}"#),
        &["no known type", "add_proto_files()"],
    );
    assert_says(&refusal(&detecting().raw(), SPAN.as_bytes()), &["only a schema"]);
    assert_eq!(profile(&detecting(), br#"{"resourceSpans": []}"#).messages(), 1);
    let forced = profiler.root_type("B").encoding(Encoding::Text);
    assert_eq!(forced.profile(Input::bytes(b"# nothing\n")).unwrap().total_bytes(), 0);
}

#[test]
fn a_text_that_no_type_fits_is_called_what_it_looks_like() {
    for (text, words) in [
        (
            r#"{"apiVersion": "v1", "kind": "Pod", "metadata": {"name": "a"}}"#,
            ["Kubernetes JSON", "kubectl"],
        ),
        ("kind: Pod\nmetadata:\n  name: a\n", ["YAML", "yq"]),
        ("name: hello world\nversion: 2\n", ["YAML", "yq"]),
        ("---\nname: two words\n", ["YAML", "yq"]),
        ("name: 'net'\nlayer { name: 'data' }\n", ["text format", "no known type"]),
    ] {
        assert_says(&refusal(&detecting(), text.as_bytes()), &words);
    }
}

#[test]
fn rows_of_a_database_may_have_ids_and_the_escapes_of_copy() {
    let rows = [book("Emma", 0), Vec::new(), book("Persuasion", 90)];
    let wanted = content(&profile(&shelf(), &rows.each_ref().map(|row| delimited(row)).concat()));
    let wrapped = |row: &[u8]| {
        let digits = BASE64_STANDARD.encode(row);
        Vec::from_iter(digits.as_bytes().chunks(76).map(String::from_utf8_lossy)).join("\\n")
    };
    type Form<'f> = &'f dyn Fn(usize, &[u8]) -> String;
    let forms: [Form; 5] = [
        &|_, row| format!("\\\\x{}\n\\N\n", hex::encode(row)),
        &|id, row| format!("order-{id}|{}\n", hex::encode(row)),
        &|id, row| format!(" {id} | \\x{}\r\n", hex::encode(row)),
        &|id, row| format!("1{id}\t\\\\x{}\n99\t\\N\n", hex::encode(row)),
        &|id, row| format!("1{id}\t{}\n", wrapped(row)),
    ];
    for form in forms {
        let text = String::from_iter(rows.iter().enumerate().map(|(id, row)| form(id, row)));
        // Without `\x`, the empty row is printed as a NULL is.
        let messages = if text.contains("\\x") { 3 } else { 2 };
        for profiler in [shelf(), Profiler::new(&LIBRARY)] {
            let found = profile(&profiler, text.as_bytes());
            assert_eq!((found.messages(), content(&found)), (messages, wanted.clone()), "{text}");
        }
    }
}

#[test]
fn a_member_whose_first_names_are_unknown_is_read_as_it_is_alone() {
    let scratch = Scratch::new();
    let unknown = "x".repeat(1 << 20);
    let title = "x".repeat(2 << 20);
    scratch.save(
        "out/a.json",
        format!(r#"{{"new": "{unknown}", "books": [{{"title": "{title}"}}]}}"#),
    );
    let size =
        |input| scratch.run(&format!("{input} {SHELF} --format json")).json()["fields"].clone();
    assert_eq!(size("out"), size("out/a.json"));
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
    let mistaken = SPAN.replace("2}", "2]");
    scratch.save("out/spans.json", mistaken).run("out").refuses(&["spans.json", "line 1"]);
    scratch.save("out/spans.json", &SPAN[..50]).run("out").exits(3);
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

#[test]
fn a_schema_of_only_extensions_hides_no_built_in_type() {
    let scratch = Scratch::new();
    let extension = "extend perfetto.protos.TrackEvent { optional int32 lamp = 9900; }";
    scratch.save("spans.json", SPAN).save("more.proto", extension);
    let report = scratch.run("spans.json --proto more.proto --format json").json();
    assert_eq!(report["fields"][0]["path"], "resource_spans");
}
