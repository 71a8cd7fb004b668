//! Sound inputs whose first bytes suggest something else, or nothing.

use serde_json::json;

use crate::support::*;

const ONNX: &str = "onnx.ModelProto";

fn otlp_resource(attribute: &str) -> Vec<u8> {
    nest(1, &[nest(1, &[blob(1, "note"), nest(2, &[blob(1, attribute)])])])
}

fn otlp_traces(attribute: &str) -> Vec<u8> {
    let span = nest(2, &[blob(1, [0xee; 16]), blob(2, [0xee; 8]), blob(5, "get")]);
    nest(1, &[otlp_resource(attribute), blob(2, span)])
}

fn otlp_metrics(attribute: &str) -> Vec<u8> {
    let point = [tag(3, 1), vec![1; 8]].concat();
    let metric = nest(2, &[blob(1, "load"), nest(5, &[blob(1, point)])]);
    nest(1, &[otlp_resource(attribute), blob(2, metric)])
}

#[test]
fn a_message_that_holds_json_is_a_message() {
    let json = br#"{"books":[{"title":"Emma"}]}"#;
    let long_json = |bytes: usize| format!(r#"{{"books":"{}"}}"#, "a".repeat(bytes - 12));
    let mut messages =
        vec![[num(1, 1), blob(5, json)].concat(), [num(1, 1), blob(5, gzip(json))].concat()];
    messages.push(messages[0].repeat(9000));
    // The first lengths are white space, and the last is a character of UTF-8.
    for bytes in [13, 32, 123, 20_000, 0x20 << 14 | 0x20 << 7 | 0x42] {
        messages.push(blob(1, long_json(bytes)));
    }
    let schema =
        compiled("message M { optional string books = 1; optional bytes raw = 5; }").unwrap();
    for (number, message) in messages.iter().enumerate() {
        let typed = protoprofile::Profiler::new(&schema).root_type("M");
        for profiler in [typed, detecting()] {
            let found = profile(&profiler, message);
            assert_eq!(found.total_bytes(), message.len() as u64, "message {number}");
            assert!(found.damage().is_empty(), "message {number}");
        }
    }
}

#[test]
fn json_that_its_type_knows_is_no_report() {
    let scratch = Scratch::new();
    let fields = "int32 version = 1; int32 input_bytes = 2; int32 total_bytes = 3;";
    scratch.save("job.proto", format!("syntax = 'proto3'; message Job {{ {fields} }}"));
    scratch.save("old.json", r#"{"version": 1, "input_bytes": 20, "total_bytes": 30}"#);
    scratch.save("new.json", r#"{"version": 1, "input_bytes": 20, "total_bytes": 300}"#);
    for flags in ["--proto job.proto", "--proto job.proto --type Job"] {
        let of_messages = scratch.run(&format!("old.json {flags} --format json")).json();
        assert_eq!(of_messages["total_bytes"], 6);
        scratch.save("report", of_messages.to_string());
        let shown_again = scratch.run(&format!("report ./report {flags} --format json")).json();
        assert_eq!(shown_again["fields"], of_messages["fields"]);
        for old in ["old.json", "./report"] {
            let diff = scratch.run(&format!("diff {old} new.json {flags} --format json")).json();
            assert_eq!(diff["new_bytes"], 7);
        }
    }
}

#[test]
fn a_baseline_that_its_type_knows_is_no_report() {
    let scratch = Scratch::new();
    scratch.save(
        "job.proto",
        "syntax = 'proto3'; message Job { int32 version = 1; int32 input_bytes = 2; }",
    );
    scratch.save("old.json", r#"{"version": 1, "input_bytes": 20}"#);
    scratch.save("new.json", r#"{"version": 1, "input_bytes": 200}"#);
    scratch.save(
        "protoprofile.toml",
        "type = 'Job'\nprotos = ['job.proto']\n[[budget]]\nmax_growth = 0",
    );
    scratch.run("check new.json --baseline old.json").exits(1);
    scratch.run("check old.json --baseline new.json").exits(0);
}

#[test]
fn a_type_is_found_past_a_large_field() {
    let node = nest(1, &[blob(2, "y"), blob(4, "Relu")]);
    for bytes in [70_000, 3 << 20] {
        let long = "é".repeat(bytes / 2);
        let packet = nest(1, &[nest(11, &[blob(23, &long)]), num(10, 1)]);
        let many_notes = nest(14, &[blob(1, "key"), blob(2, "value")]).repeat(5000);
        let cases = [
            ([num(1, 8), blob(6, &long), blob(7, &node)].concat(), ONNX),
            ([num(1, 8), nest(7, &[blob(10, &long), node.clone()])].concat(), ONNX),
            ([num(1, 8), blob(6, &long), many_notes, blob(7, &node)].concat(), ONNX),
            (otlp_traces(&long), "ExportTraceServiceRequest"),
            (grpc(0, &otlp_metrics(&long)), "ExportMetricsServiceRequest"),
            (packet.repeat(2), "perfetto.protos.Trace"),
        ];
        for (message, expected) in cases {
            let scratch = Scratch::empty();
            scratch.save("plain", &message).save("out/packed", gzip(&message));
            for input in ["plain", "out/packed", "out"] {
                let found = scratch.run(&format!("{input} --format json")).json();
                assert_says(&found["root"].to_string(), &[expected]);
            }
        }
    }
}

#[test]
fn the_users_types_are_told_apart_past_a_large_field() {
    let schema = compiled(
        "message Photo { optional bytes pixels = 1; optional int32 width = 2; }
         message Song { optional bytes samples = 1; optional string singer = 2; }",
    );
    let schema = schema.unwrap();
    let song = [blob(1, vec![0xff; 100_000]), blob(2, "Ella")].concat();
    assert_eq!(profile(&protoprofile::Profiler::new(&schema), &song).root_type(), Some("Song"));
}

#[test]
fn a_pprof_may_have_strings_that_are_no_text() {
    let strings = [&b""[..], b"cpu", b"ns", b"caf\xe9.go", b"\0\x01"].map(|text| blob(6, text));
    let sample = nest(2, &[blob(2, [5]), nest(3, &[num(1, 3), num(2, 4)])]);
    let pprof = [nest(1, &[num(1, 1), num(2, 2)]), sample, strings.concat()].concat();
    let found = profile(&detecting().split_by("label"), &pprof);
    assert_eq!(found.root_type(), Some("perftools.profiles.Profile"));
    assert!(found.damage().is_empty());
}

#[test]
fn a_line_break_after_each_delimited_record_is_framing() {
    let scratch = Scratch::new();
    // Some of these records have the lengths 10 and 13, which are line breaks too.
    let small = |count: usize| Vec::from_iter((0..count).map(|at| book(&"a".repeat(at % 40), 0)));
    let lists = [small(9)[8..].to_vec(), small(30), small(9000), vec![book("Emma", 200_000); 3]];
    for (records, line_break) in lists.iter().flat_map(|list| [(list, "\n"), (list, "\r\n")]) {
        let plain = Vec::from_iter(records.iter().map(|record| delimited(record)));
        let joined = plain.join(line_break.as_bytes());
        let ended = [&joined, line_break.as_bytes()].concat();
        scratch.save("plain", plain.concat());
        let expected =
            scratch.run(&format!("plain {SHELF} --framing delimited --format json")).json();
        for (content, flags) in [(&ended, ""), (&ended, "--framing delimited"), (&joined, "")] {
            let found = scratch
                .save("lines", content)
                .json_in_batches_of(&[50], &format!("lines {SHELF} {flags}"));
            assert_eq!(found["messages"], records.len());
            assert_eq!(top_level(&found)["books"], top_level(&expected)["books"]);
            assert_eq!(found["total_bytes"], content.len());
        }
    }
}

#[test]
fn records_of_ten_bytes_are_no_line_breaks() {
    let schema = compiled("message M { optional string text = 1; }").unwrap();
    let profiler = protoprofile::Profiler::new(&schema)
        .root_type("M")
        .framing(protoprofile::Framing::Delimited);
    for count in [2, 3, 100, 9000] {
        let found = profile(&profiler, &delimited(&blob(1, "(a(a(a(a")).repeat(count));
        assert_eq!(row(&found, "text").count, count as u64);
    }
}

#[test]
fn files_that_fit_different_types_are_compared_only_under_a_given_type() {
    let scratch = Scratch::empty();
    let shared = "a".repeat(500);
    scratch.save("traces", otlp_traces(&shared)).save("metrics", otlp_metrics(&shared));
    scratch.run("traces traces.sizes").exits(0);
    scratch.run("metrics metrics.sizes").exits(0);
    for sides in
        ["traces metrics", "metrics traces", "traces.sizes metrics", "metrics traces.sizes"]
    {
        scratch.run(&format!("diff {sides}")).refuses(&["Trace", "Metrics", "--type"]);
    }
    scratch.run("diff traces.sizes metrics.sizes").exits(2);
    scratch.run("diff traces metrics --type ExportTraceServiceRequest --lenient").exits(0);
}

#[test]
fn a_stored_side_is_compared_with_messages_only_if_its_schema_is_given() {
    let scratch = Scratch::new();
    scratch.save("out/a.pb", read_fixture("shelf.pb")).save("out/b.pb", read_fixture("trace.pb"));
    for (input, stored) in [("shelf.pb", "one.sizes"), ("out", "all.sizes"), ("out", "all.json")] {
        scratch.run(&format!("{input} -o {stored} --proto library.proto")).exits(0);
        scratch.run(&format!("diff {stored} {input}")).refuses(&[
            stored,
            "library.Shelf",
            "--proto",
        ]);
        scratch.run(&format!("diff {input} {stored}")).refuses(&[stored, "library.Shelf"]);
        let diff = scratch
            .run(&format!("diff {stored} {input} --proto library.proto --format json"))
            .json();
        assert_eq!(diff["fields"], json!([]));
    }
    scratch.save("saved/one.sizes", scratch.read("one.sizes"));
    scratch.run("diff one.sizes saved").exits(0);
}

#[test]
fn a_dump_that_was_asked_for_is_decoded_even_if_the_bytes_begin_like_zlib() {
    let scratch = Scratch::new();
    scratch.save("in.pb", [num(1, 29), num(2, 1), num(3, 2)].concat());
    scratch.run("in.pb --raw").exits(0);
    for flags in ["--encoding base64", "--encoding hex", "--framing lines"] {
        scratch.run(&format!("in.pb --raw {flags}")).exits(3);
    }
}

#[test]
fn a_snappy_block_that_parses_as_it_is_is_still_snappy() {
    // The length reads as the tag of field 305, and the start of the one literal as its value.
    let message = blob(2, [0xee; 2437]);
    let block = [varint(2440), vec![0xf4, 0x87, 0x09], message].concat();
    assert_eq!(paths(&profile(&detecting().raw(), &block)), ["2"]);
}
