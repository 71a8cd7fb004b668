//! Schemas as they come.

use fastrand::Rng;
use prost::Message;
use prost_types::{DescriptorProto, FileDescriptorSet};
use protoprofile::{Input, Profiler, Schema};

use crate::random::spoil;
use crate::support::*;

fn library_set() -> FileDescriptorSet {
    FileDescriptorSet::decode(&read_fixture("library.binpb")[..]).unwrap()
}

#[track_caller]
fn assert_reads_the_shelf(schema: &Schema) {
    let bytes = read_fixture("shelf.pb");
    let found = profile(&Profiler::new(schema).root_type(".library.Shelf"), &bytes);
    assert_eq!((content(&found), found.warnings()), (content(&profile(&shelf(), &bytes)), &[][..]));
}

#[test]
fn sets_may_repeat_come_in_any_order_and_be_gzipped() {
    let mut reversed = library_set();
    reversed.file.reverse();
    assert_reads_the_shelf(&schema_of(&gzip(&reversed.encode_to_vec().repeat(2))));
}

#[test]
fn editions_and_import_cycles_do_no_harm() {
    let mut set = library_set();
    for (file, syntax) in set.file.iter_mut().zip(["editions", "", "editions"]) {
        file.syntax = Some(syntax.into());
        file.dependency = vec![file.name().into()];
        file.public_dependency = vec![0, 7];
    }
    assert_reads_the_shelf(&schema_of(&set.encode_to_vec()));
}

#[test]
fn proto_files_may_be_saved_on_windows() {
    let scratch = Scratch::new();
    let windows = |name| String::from_utf8(read_fixture(name)).unwrap().replace('\n', "\r\n");
    scratch.save(
        "a b/library.proto",
        [b"\xef\xbb\xbf", windows("library.proto").as_bytes(), b"// caf\xe9"].concat(),
    );
    let utf16 = format!("\u{feff}{}", windows("person.proto"));
    scratch.save(
        "include/person.proto",
        utf16.encode_utf16().flat_map(u16::to_le_bytes).collect::<Vec<_>>(),
    );
    let mut schema = Schema::new();
    schema.add_proto_files([scratch.path("a b/library.proto")], [scratch.path("include")]).unwrap();
    assert_reads_the_shelf(&schema);
}

#[test]
fn a_proto_is_never_silently_empty() {
    let old_mac = compiled("// A comment.\rmessage A { optional int32 a = 1; }").unwrap();
    assert_eq!(paths(&profile(&Profiler::new(&old_mac), &num(1, 1))), ["a"]);
    assert_says(&compiled("").unwrap_err(), &["test.proto defines no message"]);
}

#[test]
fn a_missing_import_leaves_its_types_opaque() {
    let mut set = library_set();
    set.file.retain(|file| file.name() == "library.proto");
    let source = String::from_utf8(read_fixture("library.proto")).unwrap();
    for schema in
        [schema_of(&set.encode_to_vec()), compiled(&source.replace("person.", "gone.")).unwrap()]
    {
        let found = profile(&Profiler::new(&schema).root_type("Shelf"), &read_fixture("shelf.pb"));
        assert_eq!(row(&found, "books.author").count, 3);
        assert!(!paths(&found).contains(&"books.author.name".into()));
        assert_eq!(row(&found, r#"extras["library.Book"].value.title"#).bytes, 11);
        assert_says(&found.warnings().concat(), &["Person"]);
    }
}

#[test]
fn errors_in_a_proto_give_the_file_and_line() {
    let error = |source| compiled(source).unwrap_err();
    assert_says(&error("syntax = \"proto3\";\nmessage A {\n  int32 a = ;\n}"), &["test.proto:3:"]);
    assert_says(
        &error("syntax = \"proto3\";\nmessage A {\n  int32 a = 1;\n  bool b = 1;\n}"),
        &["test.proto:4:"],
    );
}

#[test]
fn a_schema_in_the_wrong_flag_is_named() {
    let scratch = Scratch::new();
    scratch.run("shelf.pb --descriptor-set library.proto").refuses(&["library.proto", "--proto"]);
    scratch.run("shelf.pb --proto library.binpb").refuses(&["library.binpb", "--descriptor-set"]);
}

#[test]
fn a_message_set_is_split_by_extension() {
    let schema = compiled(
        "message Set { option message_set_wire_format = true; extensions 4 to max; }
         message Note { extend Set { optional Note note = 400000000; } optional string text = 1; }",
    );
    let item = |type_id, body| group(1, [blob(3, body), num(2, type_id)].concat());
    let bytes = [item(400_000_000, blob(1, "hi")), item(9, num(1, 1))].concat();
    let found = profile(&Profiler::new(&schema.unwrap()).root_type("Set"), &bytes);
    assert_eq!(row(&found, r#"item["Note"].message.text"#).bytes, 4);
    assert_eq!(row(&found, r#"item["9"].message"#).type_name, "bytes");
}

#[test]
fn names_cannot_pass_for_paths_or_for_each_other() {
    let mut set = library_set();
    let file = set.file.last_mut().unwrap();
    let shelf: &mut DescriptorProto = &mut file.message_type[0];
    shelf.field[0].name = Some("=a.b[\x1b".into());
    file.extension[0].name = Some("books".into());
    let schema = schema_of(&set.encode_to_vec());
    let found = profile(
        &Profiler::new(&schema).root_type("Shelf"),
        &[blob(100, "abc"), blob(2, ""), num(1, 1)].concat(),
    );
    assert_eq!(paths(&found), ["books(100)", "_a_b__", "books"]);
}

#[test]
fn no_descriptor_bytes_cause_a_panic() {
    let set = read_fixture("library.binpb");
    let bytes = read_fixture("shelf.pb");
    let mut profiled = 0;
    for seed in 0..400 {
        let mut spoiled = set.clone();
        spoil(&mut Rng::with_seed(seed), &mut spoiled);
        let mut schema = Schema::new();
        if schema.add_descriptor_set(&spoiled).is_ok()
            && let Ok(found) =
                Profiler::new(&schema).root_type("Shelf").profile(Input::bytes(&bytes))
        {
            assert_adds_up(&found);
            profiled += 1;
        }
    }
    assert!(profiled > 50, "{profiled}");
}

#[test]
fn no_proto_text_causes_a_panic() {
    let source = read_fixture("library.proto");
    let outcomes = (0..100).map(|seed| {
        let mut spoiled = source.clone();
        spoil(&mut Rng::with_seed(seed), &mut spoiled);
        compiled(&String::from_utf8_lossy(&spoiled))
    });
    assert!(outcomes.filter_map(Result::err).all(|error| error.contains("test.proto")));
}

#[test]
fn own_extensions_are_added_to_the_built_in_schema() {
    let schema = compiled(
        "package game; extend perfetto.protos.TrackEvent { optional string level = 9900; }",
    );
    let found = profile(
        &Profiler::new(&schema.unwrap()),
        &nest(1, &[num(8, 1), nest(11, &[blob(9900, "cave")])]),
    );
    assert_eq!(row(&found, "packet.track_event.level").bytes, 8);
}
