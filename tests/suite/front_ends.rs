//! What the library has for the Python module and the page.

use std::io::{self, Cursor};

use protoprofile::{
    FileChoice, FileSet, Format, Input, Location, Profile, Profiler, Rendering, ReportRequest,
    Schema,
};

use crate::support::*;

fn report(profiler: &Profiler, location: Location) -> Result<Profile, protoprofile::Error> {
    let files = FileSet::find([location], FileChoice::default())?;
    let mut request = ReportRequest::default();
    request.keeps_counts = true;
    profiler.report(&files, &request)
}

#[test]
fn a_list_of_messages_has_no_framing_and_goes_by_index() {
    let messages = [num(1, 7), Vec::new(), blob(2, [0xff]), num(1, 300)];
    let location = Location::messages("list", messages.into_iter().map(Ok));
    let found = report(&shelf().small_batches(8), location).unwrap();
    assert_eq!((found.messages(), found.input_bytes(), found.total_bytes()), (4, 8, 8));
    assert_eq!(found.damage()[0].offset, 2);
}

#[test]
fn a_list_that_fails_is_an_error_and_not_a_shorter_list() {
    let messages = [Ok(num(1, 7)), Err(io::Error::other("gone"))];
    let error = report(&shelf(), Location::messages("list", messages.into_iter())).unwrap_err();
    assert_eq!(error.to_string(), "cannot read list");
    assert_eq!(error.remark().to_string(), "cannot read list: gone");
}

#[test]
fn a_cancelled_run_ends_with_an_error() {
    let profiler = shelf();
    let progress = profiler.progress();
    let endless = (0..).map(move |index| {
        if index == 100_000 {
            progress.cancel();
        }
        Ok(num(1, 7))
    });
    let error = report(&profiler, Location::messages("list", endless)).unwrap_err();
    assert_eq!(error.to_string(), "the run was cancelled");
}

#[test]
fn files_in_memory_import_each_other_by_name() {
    let text = |name: &str, text: &str| (name.to_owned(), text.as_bytes().to_vec());
    let mut schema = Schema::new();
    let files = [
        text(
            "a.proto",
            "package p; import 'some/folder/b.proto'; message A { optional q.B b = 1; }",
        ),
        text("b.proto", "package q; message B { optional int32 size = 2; }"),
    ];
    schema.add_proto_texts(&files).unwrap();
    let location = Location::seekable("a.pb", 4, || Cursor::new(nest(1, &[num(2, 1)])));
    let found = report(&Profiler::new(&schema).root_type("A"), location).unwrap();
    assert_eq!(paths(&found), ["b", "b.size"]);
    assert_eq!(found.warnings(), [""; 0]);
}

#[test]
fn files_in_memory_may_share_a_name() {
    let text = |name: &str, text: &str| (name.to_owned(), text.as_bytes().to_vec());
    let top = "import 'a/common.proto'; import 'b/common.proto';
        message Top { optional a.Part left = 1; optional b.Part right = 2; }";
    let files = [
        text("top.proto", top),
        text("common.proto", "package a; message Part { optional int32 width = 1; }"),
        text("common.proto", "package b; message Part { optional int32 height = 1; }"),
    ];
    let mut schema = Schema::new();
    schema.add_proto_texts(&files).unwrap();
    let bytes = [nest(1, &[num(1, 300)]), nest(2, &[num(1, 1)])].concat();
    let profiler = Profiler::new(&schema).root_type("Top");
    let found = report(&profiler, Location::bytes("top.pb", bytes)).unwrap();
    assert_eq!(paths(&found), ["left", "left.width", "right", "right.height"]);
}

#[test]
fn a_key_that_splits_something_applies_and_has_a_table_of_values() {
    let profile = |key: &str| {
        let shelf_bytes = nest(2, &[blob(1, "Emma")]);
        report(&shelf().split_by(key), Location::bytes("shelf.pb", shelf_bytes)).unwrap()
    };
    assert!(!profile("Person.name").keys_apply());
    assert!(!profile("file").keys_apply());
    let by_title = profile("Book.title");
    assert!(by_title.keys_apply());
    let values = by_title.values(&Rendering::new(Format::Top)).unwrap();
    assert_eq!(values.tables[0].rows, [["8 B", "100%", "██████", "1", "1", r#"["Emma"]"#]]);
}

#[test]
fn the_size_of_a_pattern_is_an_error_where_it_could_be_too_low() {
    let bytes = nest(2, &[blob(1, "Emma")]);
    let size = |profiler: Profiler, pattern: &str| {
        let found = profiler.profile(Input::bytes(&bytes)).unwrap();
        found.bytes_at(&pattern.parse().unwrap()).ok()
    };
    assert_eq!(size(shelf(), "**.title"), Some(6));
    assert_eq!(size(shelf(), "books.cover"), Some(0));
    assert_eq!(size(shelf(), "books.covre"), None);
    assert_eq!(size(shelf().depth(1), "books"), Some(8));
    assert_eq!(size(shelf().depth(1), "**.title"), None);
}

#[test]
fn the_keys_on_offer_are_those_of_the_format() {
    let found = Profiler::new(&Schema::new()).profile(Input::file("fixtures/trace.pb")).unwrap();
    let keys = Vec::from_iter(found.keys().into_iter().map(|(key, _)| key));
    assert!(keys.contains(&"category".into()) && !keys.contains(&"service".into()), "{keys:?}");
}
