//! An outlier names its record, its line and its label.

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use serde_json::{Value, json};

use crate::support::*;

const ORDERS: &str = r#"
    syntax = "proto3";
    message Order {
        string id = 1; string service = 2; string note = 3; repeated Item items = 4;
        map<string, bytes> files = 5; map<string, string> tags = 6;
    }
    message Item { string name = 1; bytes image = 2; string about = 3; }"#;
const TYPE: &str = "--proto orders.proto --type Order";

fn order(id: &str, image_bytes: usize) -> Vec<u8> {
    let item = nest(4, &[blob(2, vec![0xff; image_bytes]), blob(1, "lamp")]);
    [blob(1, id), blob(2, "cart"), item].concat()
}

fn with_input(input: impl AsRef<[u8]>) -> Scratch {
    let scratch = Scratch::empty();
    scratch.save("orders.proto", ORDERS).save("in", input);
    scratch
}

/// The largest outlier, which must not depend on threads or batches.
fn first(scratch: &Scratch, arguments: &str) -> Value {
    scratch.json_in_any_batches(&format!("in {TYPE} -n 1 {arguments}"))["largest"][0].take()
}

fn parts(outlier: &Value, keys: &[&str]) -> Value {
    keys.iter().map(|&key| outlier[key].clone()).collect()
}

#[test]
fn a_record_of_a_stream_has_its_index_its_label_and_its_values() {
    let size = |index| if index == 30 { 900 } else { 5 };
    let orders = (0..40).flat_map(|index| delimited(&order(&format!("o-{index}"), size(index))));
    let scratch = with_input(gzip(&Vec::from_iter(orders)));
    let arguments = "--by Order.service --by Item.name --largest '**.image'";
    let keys = ["record", "line", "record_label", "label", "values", "offset_in"];
    assert_eq!(
        parts(&first(&scratch, arguments), &keys),
        json!([30, null, "o-30", "lamp", ["cart", "lamp"], "decompressed"])
    );
    let text = scratch.run(&format!("in {TYPE} {arguments}")).out;
    assert_says(&text, &[r#""lamp" in "o-30" in "cart""#, "in the decompressed bytes of in"]);
    let page = scratch.run(&format!("in {TYPE} {arguments} --format html")).out;
    assert_says(&page, &[r#"record 30, \"o-30\", offset"#]);
}

#[test]
fn a_tombstone_and_a_damaged_record_count_and_trailers_do_not() {
    let kafka = |message: Vec<u8>| grpc(0, &message).split_off(1);
    let topic = [kafka(order("a", 1)), b"\xff\xff\xff\xff".to_vec(), kafka(order("c", 90))];
    let found = first(&with_input(topic.concat()), "--framing u32be --largest .");
    assert_eq!(parts(&found, &["record", "path", "label"]), json!([2, "[2]", "c"]));

    let mut corrupt = gzip(&order("b", 1));
    corrupt.truncate(15);
    let frames = [
        grpc(0, &order("a", 1)),
        grpc(1, &corrupt),
        grpc(0x80, b"grpc-status: 0\r\n"),
        grpc(1, &gzip(&order("c", 90))),
    ];
    let found = first(&with_input(frames.concat()), "--framing grpc --largest .");
    assert_eq!(parts(&found, &["record", "label"]), json!([2, "c"]));
}

#[test]
fn every_line_counts_whatever_ends_it() {
    let [small, large] = [order("a", 1), order("b", 90)].map(hex::encode);
    let lines = [&small, "", "\\N", &small, "0a!", &large, &small];
    for ending in ["\n", "\r\n", "\r"] {
        let scratch = with_input(lines.join(ending));
        let found = first(&scratch, "--encoding hex --framing lines --largest items");
        assert_eq!(parts(&found, &["record", "line"]), json!([5, 6]), "{ending:?}");
    }
}

#[test]
fn the_frames_in_one_line_are_records_of_their_own() {
    let two_frames = |id, bytes| [grpc(0, &order("a", 1)), grpc(0, &order(id, bytes))].concat();
    let lines = [two_frames("b", 1), two_frames("c", 90)].map(|line| BASE64_STANDARD.encode(line));
    let found = first(&with_input(lines.join("\n")), "--framing lines --largest .");
    assert_eq!(parts(&found, &["record", "line", "label"]), json!([3, 2, "c"]));
}

#[test]
fn a_row_goes_by_the_id_before_it() {
    for separator in ['|', '\t'] {
        let row = |id, bytes| format!("{id}{separator}{}\n", hex::encode(order("own", bytes)));
        let scratch = with_input([row("row-1", 1), row("row-2", 90), row("row-3", 1)].concat());
        assert_eq!(first(&scratch, "--largest .")["label"], "row-2");
        let image = first(&scratch, "--largest '**.image'");
        assert_eq!(parts(&image, &["label", "record_label"]), json!(["lamp", "row-2"]));
    }
}

#[test]
fn a_message_in_json_has_the_line_on_which_it_begins() {
    let text = "{\"id\": \"a\"} {\"id\": \"b\"}\r\n\r\n{\r\n\"note\": \"a longer one\"\r\n}\r\n{}";
    let keys = ["record", "line", "offset", "offset_in"];
    let found = first(&with_input(text), "--largest .");
    assert_eq!(parts(&found, &keys), json!([2, 3, text.find("{\r").unwrap(), "text"]));

    let alone = with_input(r#"{"id": "a", "note": "b"}"#);
    assert_eq!(parts(&first(&alone, "--largest note"), &keys), json!([0, null, 3, "binary"]));
    assert_says(&alone.run(&format!("in {TYPE} --largest note")).out, &["binary that in stands"]);
}

#[test]
fn each_file_counts_its_own_records() {
    let stream = |sizes: [usize; 3]| sizes.map(|size| delimited(&order("o", size))).concat();
    let scratch = with_input(stream([1, 1, 80]));
    scratch.save("next", stream([1, 90, 1]));
    let found = scratch.json_in_any_batches(&format!("report in next {TYPE} --largest . -n 2"));
    let places = [0, 1].map(|rank| parts(&found["largest"][rank], &["input", "record"]));
    assert_eq!(places, [json!(["next", 1]), json!(["in", 2])]);
}

#[test]
fn a_string_goes_by_its_start_and_a_message_by_its_first_short_one() {
    let note = format!("a{}", "é".repeat(100));
    let scratch = with_input([blob(3, &note), blob(2, "cart"), blob(1, "later")].concat());
    assert_eq!(first(&scratch, "--largest note")["label"], format!("a{}…", "é".repeat(31)));
    assert_eq!(first(&scratch, "--largest .")["label"], "cart");

    let scratch = with_input(nest(4, &[blob(3, "bright"), blob(1, "lamp")]));
    let about = first(&scratch, "--largest items.about");
    assert_eq!(parts(&about, &["label", "outer_label"]), json!(["bright", "lamp"]));
}

#[test]
fn text_shows_the_key_of_an_entry() {
    let file = |name, bytes| nest(5, &[blob(1, name), blob(2, vec![0; bytes])]);
    let scratch = with_input([file("a", 1), file("b", 90), nest(6, &[blob(2, "v")])].concat());
    assert_eq!(first(&scratch, "--largest files.value")["path"], "files[1].value");
    let text = |pattern| scratch.run(&format!("in {TYPE} --largest {pattern}")).out;
    assert_says(&text("files.value"), &["files[\"b\"].value\n"]);
    assert_says(&text("tags"), &["tags[\"\"]\n"]);
}

#[test]
fn a_breach_of_max_each_names_its_record() {
    let line = |id, bytes| hex::encode(order(id, bytes)) + "\n";
    let scratch = with_input([line("a", 1), "\n".into(), line("b", 900), line("c", 2)].concat());
    let budgets = "protos = ['orders.proto']\ntype = 'Order'\n\
        [[budget]]\nmax_each = 100\n[[budget]]\npath = 'items.image'\nmax_each = 100\n";
    scratch.save("protoprofile.toml", budgets);
    let text = scratch.run("check in").exits(1).out;
    assert_says(&text, &[r#"line 3: [2] "b""#, r#"line 3: items[0].image "lamp" in "b""#]);
    let out = scratch.run("check in --format json").exits(1).out;
    let report: Value = serde_json::from_str(&out).unwrap();
    assert_eq!(parts(&report["results"][1]["largest"], &["record", "line"]), json!([2, 3]));
}

#[test]
fn a_map_key_that_is_empty_or_left_out_is_shown_as_empty() {
    for key in [blob(1, ""), Vec::new()] {
        let scratch = with_input(nest(5, &[key, blob(2, [0xff; 99])]));
        let shown = |flags| scratch.run(&format!("in {TYPE} --largest {flags}")).exits(0).out;
        assert_says(&shown("files.value"), &[r#"files[""].value"#]);
        assert_says(&shown("files --depth 1"), &["files[0]"]);
    }
}
