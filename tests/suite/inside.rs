//! Looking inside: compressed packets, a trace's own descriptors, `Any`, `--as` and guesses.

use prost::Message;
use prost_types::FileDescriptorSet;
use protoprofile::Profiler;

use crate::support::*;

fn trace() -> Profiler<'static> {
    detecting().root_type("perfetto.protos.Trace")
}

fn any(type_name: &str, value: &[u8]) -> Vec<u8> {
    nest(4, &[blob(1, format!("type.googleapis.com/{type_name}")), blob(2, value)])
}

#[test]
fn compressed_packets_count_at_the_plain_path() {
    let packets = read_fixture("trace.pb");
    let wrappers = [
        nest(1, &[blob(50, zlib(&packets))]),
        nest(1, &[num(10, 1), blob(133, zstd(&packets)), num(3, 7)]),
        nest(1, &[blob(50, gzip(&packets))]),
    ];
    let found = profile(&detecting(), &[wrappers.concat(), packets.clone()].concat());
    assert_eq!(content(&found), content(&profile(&trace(), &packets.repeat(4))));
    assert_eq!((row(&found, "(framing)").count, row(&found, "(framing)").bytes), (3, 3 * 7 + 4));
    assert_eq!(
        row(&profile(&trace().expand(false), &wrappers[0]), "packet.compressed_packets").count,
        1
    );
}

#[test]
fn a_packet_that_does_not_inflate_or_is_nested_stays_opaque() {
    let whole = zlib(&read_fixture("trace.pb"));
    let nested = zlib(&nest(1, &[blob(50, &whole)]));
    let payloads = [&whole[..whole.len() - 1], b"not zlib", &nested];
    let found = profile(&trace(), &payloads.map(|payload| nest(1, &[blob(50, payload)])).concat());
    assert_eq!(row(&found, "packet.compressed_packets").count, 3);
    assert_says(&found.warnings().concat(), &["3 compressed packets stayed opaque"]);
}

#[test]
fn damage_in_a_compressed_packet_has_the_outer_offset() {
    let plain = nest(1, &[num(8, 1)]);
    let found =
        profile(&trace(), &[plain.clone(), nest(1, &[blob(50, zlib(&blob(1, [0x0f])))])].concat());
    assert_eq!(
        (found.damage()[0].offset, &*found.damage()[0].path),
        (plain.len() as u64, "packet")
    );
}

#[test]
fn a_traces_own_descriptors_name_what_came_before() {
    let source = "package game; message Cost { optional string stage = 1; repeated int32 ticks = 2; }
        extend perfetto.protos.TrackEvent { optional Cost cost = 9900; optional string note = 9901; optional Cost bad = 9902; }";
    let set = FileDescriptorSet { file: vec![protox_parse::parse("game.proto", source).unwrap()] }
        .encode_to_vec();
    let cost = nest(9900, &[blob(1, "paint"), num(2, 1), blob(2, [1, 2])]);
    let events =
        nest(1, &[num(8, 1), nest(11, &[cost, blob(9901, num(1, 1)), blob(9902, [0xff])])])
            .repeat(5);
    for carrier in [blob(1, &set), blob(2, gzip(&set))] {
        let found = profile(&trace(), &[events.clone(), nest(1, &[blob(72, carrier)])].concat());
        let row = |name| row(&found, &format!("packet.track_event.{name}"));
        assert_eq!((row("cost.stage").bytes, row("cost.ticks").count), (35, 10));
        assert_eq!(
            (row("note").type_name, row("bad").type_name),
            ("string".into(), "game.Cost".into())
        );
        assert_eq!(found.damage(), []);
    }
}

#[test]
fn any_is_split_by_type_and_entered() {
    let url_last = nest(4, &[blob(2, blob(1, "late")), blob(1, "x/library.Book")]);
    let bytes = [
        any("library.Shelf", &any("library.Book", &blob(1, "Emma"))),
        any("other.Thing", &[0xff; 9]),
        url_last,
    ];
    let found = profile(&shelf(), &bytes.concat());
    assert_eq!(row(&found, "extras").count, 3);
    assert_eq!(
        row(&found, r#"extras["library.Shelf"].value.extras["library.Book"].value.title"#).bytes,
        6
    );
    assert_eq!(row(&found, r#"extras["library.Book"].value.title"#).bytes, 6);
    assert_eq!(row(&found, r#"extras["other.Thing"].value"#).type_name, "bytes");
    assert_eq!(row(&profile(&shelf().expand(false), &bytes.concat()), "extras.value").count, 3);
}

#[test]
fn errors_in_any_and_as_fields_are_damage() {
    let bytes =
        [any("library.Book", &[0x0f]), blob(5, [blob(1, "Emma"), vec![0]].concat())].concat();
    let found = profile(&shelf().bytes_as("Shelf.inventory=Book"), &bytes);
    assert_eq!(row(&found, "inventory.title").bytes, 6);
    let places: Vec<_> = found.damage().iter().map(|it| &*it.path).collect();
    assert_eq!(places, [r#"extras["library.Book"].value"#, "inventory"]);
    assert_says(
        &refusal(&shelf().bytes_as("Shelf.id=Book"), b""),
        &["bytes_as(Shelf.id=Book)", "not bytes"],
    );
}

#[test]
fn a_guess_needs_every_occurrence_to_parse_and_one_to_be_more_than_text() {
    let bytes = [
        [blob(1, "hi"), blob(1, "")].concat(),
        [blob(2, "hi"), blob(2, num(1, 1))].concat(),
        [blob(3, num(1, 1)), blob(3, [0xff])].concat(),
    ];
    let found = profile(&shelf().raw(), &bytes.concat());
    assert_eq!(
        ["1", "2", "3"].map(|path| row(&found, path).type_name),
        ["bytes", "message?", "bytes"]
    );
    assert_eq!(found.damage(), []);
}

#[test]
fn a_number_that_is_a_group_and_a_message_has_one_row_for_each_child() {
    let found = profile(&shelf().raw(), &[group(5, num(1, 1)), blob(5, num(1, 300))].concat());
    assert_eq!(paths(&found), ["5", "5.1", "5"]);
    assert_eq!((row(&found, "5.1").count, row(&found, "5.1").bytes), (2, 5));
}

#[test]
fn both_forms_of_a_message_share_their_guesses() {
    let found =
        profile(&shelf(), &[group(2, blob(50, "hi")), blob(2, blob(50, num(1, 1)))].concat());
    assert_eq!(
        (row(&found, "books.50").count, &*row(&found, "books.50").type_name),
        (2, "message?")
    );
}
