//! `.proto` files as people write and keep them.

use protoprofile::Profiler;

use crate::support::*;

fn paths_in(report: &serde_json::Value) -> Vec<&str> {
    report["fields"].as_array().unwrap().iter().map(|it| it["path"].as_str().unwrap()).collect()
}

#[test]
fn editions_and_any_options_load() {
    let source = r#"
        edition = "2024";
        import option "custom.proto";
        option (a.b).c = { text: "}" list: [1, -inf] [type.googleapis.com/x.Y] { z <n: 0x1F> } };
        /* message Hidden { */
        export message A {
          local enum Kind { option allow_alias = true; LOW = -1 [(note) = ';']; reserved OLD; }
          Kind message = 0x1 [features.field_presence = IMPLICIT, default = LOW];
          oneof choice { option (x) = 1; string option_text = 02; }
          map<string, .A> parts = 3;
          reserved old, older;
          extensions 100 to max [declaration = { number: 100, full_name: ".x" }];
        }
        service S { rpc Get(A) returns (stream A) { option (http) = { get: "/{id}" }; } }"#;
    let schema = compiled(source).unwrap();
    let bytes = [num(1, 1), blob(2, "a"), nest(3, &[nest(2, &[num(1, 1)])])].concat();
    assert_eq!(
        paths(&profile(&Profiler::new(&schema).root_type("A"), &bytes)),
        ["parts", "parts.value", "parts.value.message", "option_text", "message"]
    );
}

#[test]
fn a_json_name_may_be_in_parts_and_have_escapes() {
    let schema =
        compiled(r#"message M { optional int32 a = 1 [json_name = "x" '\x79']; }"#).unwrap();
    assert_eq!(paths(&profile(&Profiler::new(&schema).root_type("M"), br#"{"xy": 5}"#)), ["a"]);
}

#[test]
fn a_folder_is_an_import_root_and_imports_are_sought_above_a_file() {
    let scratch = Scratch::new();
    scratch
        .save("api/shop/v1/item.proto", "package shop; message Item { optional string name = 1; }");
    let order =
        r#"package shop; import "shop/v1/item.proto"; message Order { optional Item item = 1; }"#;
    scratch.save("api/shop/v1/order.proto", order).save("in.pb", nest(1, &[blob(1, "lamp")]));
    for schema in ["api", "api/shop/v1/order.proto"] {
        let found =
            scratch.run(&format!("in.pb --proto {schema} --type Order --format json")).json();
        assert_eq!(paths_in(&found), ["item", "item.name"]);
    }
}

#[test]
fn a_name_resolves_first_among_imported_files() {
    let scratch = Scratch::new();
    scratch.save("api/outer.proto", "package a; message Item { optional string imported = 1; }");
    scratch.save("api/inner.proto", "package a.b; message Item { optional string nearer = 1; }");
    let order = r#"package a.b; import "outer.proto"; message Order { optional Item item = 1; }"#;
    scratch.save("api/order.proto", order).save("in.pb", nest(1, &[blob(1, "lamp")]));
    let found = scratch.run("in.pb --proto api --type Order --format json").json();
    assert_eq!(paths_in(&found), ["item", "item.imported"]);
}

#[test]
fn a_descriptor_set_may_come_on_standard_input_with_any_comments() {
    let scratch = Scratch::new();
    let comment = nest(1, &[blob(1, "notes.proto"), nest(9, &[nest(1, &[blob(3, b"caf\xe9")])])]);
    scratch.save("set.binpb", [read_fixture("library.binpb"), comment].concat());
    let set = std::fs::File::open(scratch.path("set.binpb")).unwrap();
    let run = finish(scratch.command("shelf.pb --descriptor-set - --format json").stdin(set));
    assert_eq!(run.json()["root"], "library.Shelf");
    scratch.run("- --descriptor-set -").refuses(&["only once"]);
}

#[test]
fn the_pprof_schema_has_its_newest_fields() {
    let bytes = [nest(4, &[nest(4, &[num(3, 7)])]), num(15, 1)].concat();
    let found = profile(&detecting().root_type("perftools.profiles.Profile"), &bytes);
    assert_eq!(paths(&found), ["location", "location.line", "location.line.column", "doc_url"]);
}
