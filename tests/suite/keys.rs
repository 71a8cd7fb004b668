//! The general keys, and the named keys of OTLP and ONNX. The model covers oneofs, regular
//! expressions, repeated keys and zero values on random messages.

use protoprofile::{Framing, Input};

use crate::support::*;

#[test]
fn presence_comes_from_the_syntax_the_edition_and_the_field() {
    let scratch = Scratch::new();
    scratch.save("in.pb", blob(1, num(9, 1)));
    for (head, field, value) in [
        ("syntax = 'proto3';", "int32 key = 1;", "0"),
        ("syntax = 'proto3';", "string key = 1;", ""),
        ("syntax = 'proto3';", "optional int32 key = 1;", "(unset)"),
        ("syntax = 'proto3';", "oneof one { int32 key = 1; }", "(unset)"),
        ("syntax = 'proto2';", "optional int32 key = 1;", "(unset)"),
        ("edition = '2023';", "int32 key = 1;", "(unset)"),
        (
            "edition = '2023';",
            "int32 key = 1 [deprecated = true, features.field_presence = IMPLICIT];",
            "0",
        ),
        ("edition = '2023'; option features.field_presence = IMPLICIT;", "double key = 1;", "0"),
        (
            "edition = '2023';",
            "int32 key = 1 [features = { [pb.go] { a: B } field_presence: IMPLICIT }];",
            "0",
        ),
        (
            "edition = '2023'; option features = { field_presence: IMPLICIT };",
            "int32 key = 1;",
            "0",
        ),
        (
            "edition = '2023';",
            "int32 key = 1; } option features.field_presence = IMPLICIT; message Last {",
            "0",
        ),
        (
            "edition = '2023'; enum E { option features.field_presence = IMPLICIT; Z = 0; }",
            "int32 key = 1;",
            "(unset)",
        ),
        (
            "edition = '2023'; option features.field_presence = IMPLICIT;",
            "int32 key = 1 [features.field_presence = EXPLICIT];",
            "(unset)",
        ),
    ] {
        scratch.save(
            "m.proto",
            format!(
                "{head} message Root {{ repeated Item items = 1; }} message Item {{ {field} }}"
            ),
        );
        let found =
            scratch.run("in.pb --proto m.proto --type Root --by Item.key --format json").json();
        assert_eq!(found["fields"][1]["path"], format!("items[\"{value}\"]"), "{head} {field}");
    }
}

#[test]
fn numbers_split_messages_that_have_no_schema() {
    let layer = |name: &str, kind| nest(3, &[blob(1, name), nest(2, &[num(4, kind), num(5, 1)])]);
    let bytes =
        [layer("roads", 1), layer("water", 2), layer("roads", 2), num(3, 7)].concat().repeat(20);
    let raw = detecting().raw().framing(Framing::None);
    assert_eq!(
        values(&profile(&raw.clone().split_by("3.1"), &bytes), "3"),
        counts([("roads", 40), ("water", 20)])
    );
    assert_eq!(
        values(&profile(&raw.clone().split_by("3.2.4"), &bytes), "3.2"),
        counts([("1", 20), ("2", 40)])
    );
    assert_eq!(
        values(&profile(&raw.clone().split_by("3.1~r").depth(1), &bytes), "3"),
        counts([("r", 60)])
    );
    assert_says(&profile(&raw.split_by("8.1"), &bytes).warnings().concat(), &["split nothing"]);
}

#[test]
fn a_pattern_covers_the_values_that_a_regular_expression_matches() {
    let scratch = Scratch::new();
    scratch.save("in.pb", [book("lamp 1", 10), book("lamp 22", 10), book("rug", 10)].concat());
    for expression in [r"^lamp \d", r"^lamp \\d", r"\blamp\b"] {
        let found = scratch.run(&format!(r#"trim in.pb {SHELF} --by Book.title --drop 'books[~"{expression}"]' --format json"#)).json();
        assert_eq!(found["dropped"][0]["count"], 2, "{expression}");
    }
    let budget = "type = 'Shelf'\nprotos = ['library.proto']\nby = ['Book.title']\n[[budget]]\npath = 'books[~\"^lamp\"].cover'\nmax_bytes = 23";
    scratch.save("protoprofile.toml", budget).run("check in.pb").exits(1);
    scratch
        .run(&format!("in.pb {SHELF} --by 'Book.title~('"))
        .refuses(&["regular expression", "unclosed group"]);
}

#[test]
fn a_key_that_tells_little_earns_a_better_one() {
    let found = profile(&shelf().split_by("Book.binding"), &book("Emma", 1).repeat(3));
    assert_says(&found.warnings().concat(), &["100%", "(unset)", "split_by(Book.title)"]);
    assert_says(&refusal(&shelf().split_by("categry"), &book("Emma", 1)), &["has file"]);
    assert_says(&refusal(&shelf().split_by("thread"), &book("Emma", 1)), &["for Perfetto traces"]);
}

pub fn export() -> Vec<u8> {
    let attribute = |key: &str, value: &str| [blob(1, key), blob(2, blob(1, value))].concat();
    let span = |name: &str| {
        nest(2, &[blob(1, [1; 16]), blob(2, [2; 8]), blob(5, name), blob(9, attribute("url", "/"))])
    };
    let resource = |service| {
        nest(
            1,
            &[
                blob(1, blob(1, attribute("service.name", service))),
                nest(2, &[span("GET"), span("GET"), span("PUT")]),
            ],
        )
    };
    [resource("cart"), resource("shop"), resource("cart")].concat()
}

#[test]
fn telemetry_has_named_keys() {
    let bytes = export();
    let by = |key: &str, path: &str| values(&profile(&detecting().split_by(key), &bytes), path);
    assert_eq!(by("service", "resource_spans"), counts([("cart", 2), ("shop", 1)]));
    assert_eq!(by("span", "resource_spans.scope_spans.spans"), counts([("GET", 6), ("PUT", 3)]));
    assert_eq!(
        by("attribute", "resource_spans.scope_spans.spans.attributes"),
        counts([("url", 9)])
    );
    let top = Scratch::new().save("in.pb", &bytes).run("in.pb --by attribute --format top").out;
    assert!(top.find(r#"  ["url"]"#).unwrap() < top.find("(no attribute)").unwrap(), "{top}");
}

pub fn model(operators: [&str; 2]) -> Vec<u8> {
    let tensor = |name: &str, kind| nest(5, &[num(2, kind), blob(8, name), blob(9, [0; 90])]);
    let node = |operator: &str, input: &str| {
        nest(1, &[blob(1, "x"), blob(1, input), blob(2, "y"), blob(4, operator)])
    };
    let branch = nest(1, &[blob(4, "If"), blob(5, blob(6, node("Add", "bias")))]);
    let graph = [
        tensor("table", 10),
        node(operators[0], "table"),
        node(operators[1], "w"),
        node("Mul", "w"),
        branch,
        tensor("w", 1),
        tensor("bias", 1),
        tensor("idle", 1),
    ];
    [num(1, 8), nest(7, &graph)].concat()
}

#[test]
fn an_initializer_goes_by_its_first_consumer_in_its_own_file() {
    let bytes = model(["Gather", "MatMul"]);
    let other = model(["MatMul", "MatMul"]);
    let by = |key: &str| {
        values(&profile(&detecting().split_by(key).depth(2), &bytes), "graph.initializer")
    };
    assert_eq!(by("op"), counts([("(unset)", 1), ("Add", 1), ("Gather", 1), ("MatMul", 1)]));
    assert_eq!(by("dtype"), counts([("FLOAT", 3), ("FLOAT16", 1)]));
    assert_eq!(by("tensor").len(), 4);
    let both = detecting()
        .split_by("op")
        .profile_all([Input::bytes(&bytes), Input::bytes(&other)])
        .unwrap();
    assert_eq!(
        values(&both, "graph.initializer"),
        counts([("(unset)", 2), ("Add", 2), ("Gather", 1), ("MatMul", 3)])
    );
}

#[test]
fn a_value_of_a_map_is_labelled_with_its_key() {
    let scratch = Scratch::new();
    scratch.save(
        "m.proto",
        "message M { map<int32, V> by_id = 1; } message V { optional string name = 1; }",
    );
    scratch.save("m.pb", nest(1, &[blob(2, blob(1, "own")), num(1, 7)]));
    let found = scratch.json_in_any_batches("m.pb --proto m.proto --type M --largest by_id.value");
    assert_eq!(found["largest"][0]["label"], "7");
}
