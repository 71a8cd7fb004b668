//! Records that name different types are each read as their own.

use protoprofile::{Cost, Input, Profiler, Schema};

use crate::support::*;

const EVENTS: &str = r#"
    syntax = "proto3";
    message Order { string id = 1; string day = 2; }
    message Refund { string id = 1; string reason = 2; int32 cents = 3; }"#;

fn confluent(schema_id: u8, index: u8, message: &[u8]) -> Vec<u8> {
    [&[0, 0, 0, 0, schema_id, 2, 2 * index][..], message].concat()
}

fn order() -> Vec<u8> {
    confluent(1, 0, &blob(2, "2027-01-01"))
}

fn refund() -> Vec<u8> {
    confluent(1, 1, &[blob(2, "r".repeat(100)), num(3, 5)].concat())
}

/// Each record after its length in four bytes.
fn topic(records: &[Vec<u8>]) -> Vec<u8> {
    records.iter().flat_map(|record| grpc(0, record).split_off(1)).collect()
}

/// So many of one record that what follows is not seen when the input is opened.
fn long_run(record: Vec<u8>) -> Vec<u8> {
    let one = topic(&[record]);
    one.repeat(70_000 / one.len())
}

fn events() -> Schema {
    compiled(EVENTS).unwrap()
}

#[test]
fn each_record_lies_under_its_own_type() {
    let schema = events();
    let records = [order(), refund(), refund(), order(), refund()];
    let lines = records.iter().map(|record| hex::encode(record) + "\n").collect::<String>();
    for (bytes, framing) in [(topic(&records), 11), (lines.into_bytes(), 7)] {
        for profiler in [Profiler::new(&schema), Profiler::new(&schema).root_type("Refund")] {
            let found = profile(&profiler.cost(Cost::GZIP), &bytes);
            assert_eq!(found.root_type(), None);
            assert_eq!(values(&found, ""), counts([("Order", 2), ("Refund", 3)]));
            assert_eq!(row(&found, r#"["Order"].day"#).bytes, 24);
            assert_eq!(row(&found, r#"["Refund"].reason"#).bytes, 306);
            assert_eq!(row(&found, r#"["Refund"].(framing)"#).bytes, 3 * framing);
        }
    }
}

#[test]
fn a_type_may_first_come_late() {
    let schema = events();
    let unknown = confluent(1, 7, &num(1, 1));
    let new_version = confluent(2, 0, &blob(1, "id"));
    let bytes = [long_run(order()), topic(&[refund(), unknown, new_version])].concat();
    let found = profile(&Profiler::new(&schema), &bytes);
    assert_eq!(row(&found, r#"["Refund"].reason"#).count, 1);
    assert_eq!(row(&found, r#"["(no schema)"].1"#).count, 1);
    assert_eq!(row(&found, r#"["Order"].id"#).count, 1);
    assert_says(&found.notes().concat(), &["by number", "records differ", "Order, Refund"]);
}

#[test]
fn a_cut_record_is_damage_of_its_own_type() {
    let bytes = topic(&[order(), order(), order(), refund(), refund()]);
    let found = profile(&Profiler::new(&events()), &bytes[..bytes.len() - 50]);
    assert_says(&found.damage()[0].path, &["Refund"]);
}

#[test]
fn a_given_type_overrules_a_header_only_if_all_records_have_it() {
    let schema = events();
    let as_order = Profiler::new(&schema).root_type("Order");
    assert_eq!(profile(&as_order, &long_run(refund())).root_type(), Some("Order"));
    let bytes = [long_run(refund()), topic(&[order()])].concat();
    for batch_bytes in [5, 5000] {
        let profiler = as_order.clone().small_batches(batch_bytes);
        assert_says(&refusal(&profiler, &bytes), &["different types", "Order"]);
    }
}

#[test]
fn types_in_files_of_their_own_are_told_apart_by_their_schema_ids() {
    let scratch = Scratch::empty();
    scratch.save("p/click.proto", "syntax = 'proto3'; message Click { int32 x = 1; int32 y = 2; }");
    scratch.save("p/view.proto", "syntax = 'proto3'; message View { string page = 1; }");
    let click = confluent(1, 0, &[num(1, 3), num(2, 4)].concat());
    let view = confluent(2, 0, &blob(1, "home"));
    scratch.save("topic.bin", topic(&[click.clone(), view.clone(), click, view]));
    for pin in ["", "--type Click"] {
        let report = scratch.run(&format!("topic.bin --proto p --format json {pin}")).json();
        assert_eq!(top_level(&report), counts([(r#"["Click"]"#, 30), (r#"["View"]"#, 34)]));
    }
}

#[test]
fn a_late_schema_id_that_could_be_of_several_files_goes_by_number() {
    let scratch = Scratch::empty();
    scratch.save("p/click.proto", "syntax = 'proto3'; message Click { int32 x = 1; }");
    scratch.save("p/view.proto", "syntax = 'proto3'; message View { string page = 2; }");
    let late = topic(&[confluent(2, 0, &blob(2, "home"))]);
    scratch.save("topic.bin", [long_run(confluent(1, 0, &num(1, 3))), late].concat());
    let types_with = |protos: &str| {
        let report = scratch.run(&format!("topic.bin --proto {protos} --type Click --format json"));
        Vec::from_iter(top_level(&report.json()).into_keys())
    };
    assert_eq!(types_with("p"), [r#"["(no schema)"]"#, r#"["Click"]"#]);
    assert_eq!(types_with("p/click.proto"), ["(framing)", "2", "x"]);
}

fn with_topics() -> Scratch {
    let scratch = Scratch::empty();
    scratch.save("events.proto", EVENTS);
    scratch.save("old/topic.bin", topic(&[order(), refund(), order()]));
    scratch.save("new/topic.bin", topic(&[refund(), order(), refund(), order(), refund()]));
    scratch
}

#[test]
fn a_saved_profile_and_a_diff_keep_the_types() {
    let scratch = with_topics();
    let run = |arguments: &str| scratch.run(&format!("{arguments} --proto events.proto"));
    run("old/topic.bin old.sizes").exits(0);
    run("old/topic.bin old.json").exits(0);
    let direct = run("old/topic.bin --format json").json();
    assert_eq!(run("old.sizes --format json").json()["fields"], direct["fields"]);
    for old in ["old/topic.bin", "old", "old.sizes", "old.json"] {
        let changes = run(&format!("diff {old} new/topic.bin --format json")).json();
        let paths = column(&changes["fields"], "path");
        assert!(paths.contains(&r#"["Refund"].reason"#.into()), "{old}: {paths:?}");
        assert!(paths.iter().all(|path| path.starts_with(r#"["Refund"]"#)), "{old}: {paths:?}");
    }
}

#[test]
fn a_file_has_one_row_with_its_types_beneath() {
    let schema = events();
    let mixed = topic(&[order(), refund()]);
    let plain = topic(&[order()]);
    let inputs = [Input::bytes(&mixed).named("mixed"), Input::bytes(&plain).named("plain")];
    let profiler = Profiler::new(&schema).split_by("file").cost(Cost::ZSTD);
    let found = profiler.profile_all(inputs).unwrap();
    assert_adds_up(&found);
    assert_eq!(values(&found, ""), counts([("mixed", 2), ("plain", 1)]));
    assert_eq!(row(&found, r#"["mixed"]"#).bytes, mixed.len() as u64);
    assert_eq!(row(&found, r#"["mixed"]["Refund"].reason"#).bytes, 102);
    assert_eq!(row(&found, r#"["plain"].day"#).bytes, 12);
}

#[test]
fn trim_drops_the_field_of_one_type_only() {
    let scratch = with_topics();
    scratch.run("trim old/topic.bin --proto events.proto --drop reason --write small.bin").exits(0);
    let short_refund = confluent(1, 1, &num(3, 5));
    assert_eq!(scratch.read("small.bin"), topic(&[order(), short_refund, order()]));
}

#[test]
fn a_budget_with_a_type_sees_the_other_types_as_they_are() {
    let scratch = with_topics();
    let check = |budget: &str, arguments: &str| {
        let text = format!("protos = ['events.proto']\ntype = 'Order'\n[[budget]]\n{budget}");
        scratch.save("protoprofile.toml", text);
        scratch.run(&format!("check {arguments}"))
    };
    check("path = 'day'\nmax_bytes = 24", "new/topic.bin").exits(0);
    check("path = 'day'\nmax_bytes = 23", "new/topic.bin").exits(1);
    check("max_growth = '5%'", "old --save-baseline old.sizes").exits(0);
    check("max_growth = '5%'", "old --baseline old.sizes").exits(0);
    check("max_growth = '5%'", "new --baseline old.sizes").exits(1);
}

#[test]
fn a_budget_cannot_rule_out_records_that_go_by_number() {
    let scratch = with_topics();
    let unknown = confluent(1, 7, &blob(2, [0xff; 90]));
    scratch.save("odd.bin", [topic(&[order()]), long_run(refund()), topic(&[unknown])].concat());
    for by in ["", "by = ['file']"] {
        let head =
            format!("protos = ['events.proto']\ntype = 'Order'\n{by}\n[[budget]]\npath = 'day'");
        for (limit, code) in [(50, 2), (200, 0)] {
            scratch.save("protoprofile.toml", format!("{head}\nmax_bytes = {limit}"));
            scratch.run("check odd.bin").exits(code);
        }
    }
}

#[test]
fn the_largest_may_be_sought_by_file_and_type() {
    let pattern = r#"["topic.bin"]["Refund"].reason"#;
    let arguments =
        format!("new --proto events.proto --by file --largest '{pattern}' --format json");
    assert_eq!(with_topics().run(&arguments).json()["largest"].as_array().unwrap().len(), 3);
}

const SPANS: &str = r#"{"resourceSpans":[{"scopeSpans":[{"spans":[{"name":"get"}]}]}]}"#;
const LOGS: &str = r#"{"resourceLogs":[{"scopeLogs":[{"logRecords":[{"eventName":"seen"}]}]}]}"#;
const PROFILES: &str = r#"{"resourceProfiles":[{"schemaUrl":"here"}]}"#;

#[test]
fn signals_that_only_json_tells_apart_are_not_written_as_binary() {
    let scratch = Scratch::empty();
    scratch.save("all.jsonl", [SPANS, LOGS].join("\n"));
    scratch.run("trim all.jsonl --drop '**.event_name'").exits(0);
    scratch.run("trim all.jsonl --drop '**.event_name' --write out.pb").refuses(&["each signal"]);
}

#[test]
fn binary_records_of_several_signals_are_refused() {
    let request = |item: &[Vec<u8>]| blob(1, blob(2, nest(2, item)));
    let spans = request(&[blob(1, [0xff; 16]), blob(2, [0xff; 8]), blob(5, "get")]);
    let time = [&[9][..], &1_800_000_000_000_000_000_u64.to_le_bytes()].concat();
    let logs = request(&[time, nest(5, &[blob(1, "seen")])]);
    let framings =
        |record: &[u8]| [(hex::encode(record) + "\n").into(), grpc(0, record), delimited(record)];
    for (spans, logs) in framings(&spans).into_iter().zip(framings(&logs)) {
        let scratch = Scratch::empty();
        let many_spans = spans.repeat(3000);
        scratch.save("in", &many_spans).run("in").exits(0);
        scratch.save("in", [many_spans, logs].concat());
        scratch.run("in").refuses(&["ExportLogsServiceRequest", "each signal"]);
    }
}

#[test]
fn each_signal_of_otlp_json_is_read_as_its_own() {
    for spans in [1, 2000] {
        let lines = [vec![SPANS; spans], vec![LOGS, SPANS, PROFILES, LOGS]].concat().join("\n");
        for profiler in [detecting(), detecting().root_type("ExportTraceServiceRequest")] {
            let found = profile(&profiler, lines.as_bytes());
            let count_of = |ending: &str| {
                let rows = found.paths().filter(|row| row.path.ends_with(ending));
                Vec::from_iter(rows.map(|row| row.count))
            };
            assert_eq!(count_of("spans.name"), [spans as u64 + 1]);
            assert_eq!(count_of("log_records.event_name"), [2]);
            assert_eq!(count_of("resource_profiles.schema_url"), [1]);
            assert_eq!(values(&found, "").len(), 3);
        }
    }
}

#[test]
fn an_index_that_the_schema_lacks_earns_a_warning_in_a_later_file_too() {
    let scratch = Scratch::empty();
    scratch.save("events.proto", EVENTS).save("a.bin", refund());
    scratch.save("b.bin", confluent(1, 7, &[blob(2, "late"), num(3, 5)].concat()));
    let flags = "--proto events.proto --framing confluent";
    let alone = scratch.run(&format!("report b.bin {flags}")).exits(0).err;
    assert_says(&alone, &["[7]"]);
    assert_says(&scratch.run(&format!("report a.bin b.bin {flags}")).exits(0).err, &["[7]"]);
}
