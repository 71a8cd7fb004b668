//! Finding the root type: on evidence, from envelopes, and never for a stranger.

use fastrand::Rng;
use protoprofile::{Input, Profiler};

use crate::support::*;

fn fixed64(number: u32, value: u64) -> Vec<u8> {
    [tag(number, 1), value.to_le_bytes().into()].concat()
}

fn short_root(profiler: &Profiler, bytes: &[u8]) -> Option<String> {
    profile(profiler, bytes).root_type().and_then(|name| name.rsplit('.').next()).map(Into::into)
}

#[test]
fn each_built_in_root_is_found() {
    const NOW: u64 = 1_800_000_000_000_000_000;
    let key_value = [blob(1, "k"), nest(2, &[blob(1, "v")])];
    let otlp = |record: &[Vec<u8>]| {
        nest(1, &[nest(1, &[nest(1, &key_value)]), nest(2, &[nest(2, record)])])
    };
    let mut pprof = Vec::new();
    profile(&shelf(), &book("Emma", 0)).write_pprof(&mut pprof).unwrap();
    let onnx = [num(1, 9), nest(7, &[nest(1, &[blob(2, "y"), blob(4, "Relu")])])].concat();
    let graph =
        nest(1, &[blob(1, "x"), blob(2, "Const"), nest(5, &[blob(1, "T"), nest(2, &[num(6, 1)])])]);
    let feature = nest(2, &[nest(1, &[blob(1, "Emma")])]);
    let input = [blob(1, "image"), blob(3, "")];
    let piece = nest(1, &[blob(1, "the"), tag(2, 5), vec![0; 4]]);
    for (bytes, root) in [
        (read_fixture("trace.pb"), "Trace"),
        (read_fixture("library.binpb"), "FileDescriptorSet"),
        (pprof, "Profile"),
        (onnx, "ModelProto"),
        (otlp(&[blob(1, [0xff; 16]), blob(2, [0xff; 8])]), "ExportTraceServiceRequest"),
        (
            otlp(&[blob(1, "cpu"), nest(5, &[nest(1, &[fixed64(3, NOW)])])]),
            "ExportMetricsServiceRequest",
        ),
        (otlp(&[fixed64(1, NOW), nest(5, &[blob(1, "line\n")])]), "ExportLogsServiceRequest"),
        (otlp(&[nest(2, &[num(1, 1)]), fixed64(3, NOW)]), "ExportProfilesServiceRequest"),
        (nest(1, &[nest(1, &[blob(1, "__name__"), blob(2, "up")])]), "WriteRequest"),
        (blob(2, &graph), "MetaGraphDef"),
        ([num(1, 1), blob(2, blob(2, &graph))].concat(), "SavedModel"),
        (graph, "GraphDef"),
        (nest(1, &[nest(1, &[blob(1, "title"), feature.clone()])]), "Example"),
        (
            blob(2, nest(1, &[blob(1, "frames"), blob(2, blob(1, &feature[2..]))])),
            "SequenceExample",
        ),
        ([num(1, 2), num(1, 3), num(2, 1), blob(9, [0xff; 24])].concat(), "TensorProto"),
        ([fixed64(1, 1.8e9_f64.to_bits()), blob(3, "brain.Event:2")].concat(), "Event"),
        (
            [blob(4, ""), blob(4, "__name__"), blob(4, "up"), blob(5, blob(1, [1, 2]))].concat(),
            "Request",
        ),
        ([blob(1, "up"), num(3, 1), blob(4, blob(2, fixed64(1, 1)))].concat(), "MetricFamily"),
        (blob(1, blob(1, b"\x01\x00\x1c\x00")), "ResourceTable"),
        ([blob(1, blob(3, "selector")), blob(3, num(1, 17))].concat(), "XmlNode"),
        (nest(3, &[blob(1, "roads"), num(15, 2)]), "tile"),
        (
            [num(1, 4), nest(2, &[nest(1, &input), nest(10, &input)]), blob(500, "")].concat(),
            "Model",
        ),
        (nest(1, &[blob(1, "2.0"), num(3, NOW / 1_000_000_000)]), "FeedMessage"),
        ([nest(1, &[blob(1, "<unk>"), num(3, 2)]), piece.repeat(9)].concat(), "ModelProto"),
        (
            [b"k8s\0".into(), nest(1, &[blob(1, "batch/v1"), blob(2, "Job")]), blob(2, "")]
                .concat(),
            "Job",
        ),
    ] {
        assert_eq!(short_root(&detecting(), &bytes).as_deref(), Some(root));
    }
}

/// A message of an imagined schema, with small field numbers as real ones have.
fn stranger(rng: &mut Rng, levels: usize) -> Vec<u8> {
    let count = rng.usize(1..6);
    let mut numbers = rng.choose_multiple(1..12, count);
    numbers.sort_unstable();
    let field = |number| match rng.u8(..if levels > 0 { 7 } else { 5 }) {
        0 | 1 => num(number, rng.u64(..) >> rng.u32(20..64)),
        2 => fixed64(number, rng.u64(..)),
        3 => blob(number, format!("name {}", rng.u16(..))),
        4 => blob(number, rng.choice(["Conv", "id", "a.txt", ""]).unwrap()),
        _ => blob(number, stranger(rng, levels - 1)).repeat(rng.usize(1..4)),
    };
    numbers.into_iter().flat_map(field).collect()
}

#[test]
fn at_most_one_stranger_in_a_hundred_gets_a_built_in_name() {
    let named = (0..2000).filter_map(|seed| {
        let found = detecting().profile(Input::bytes(&stranger(&mut Rng::with_seed(seed), 3)));
        found.unwrap().root_type().map(str::to_owned)
    });
    let named: Vec<_> = named.collect();
    println!("{} of 2,000: {named:?}", named.len());
    assert!(named.len() <= 20);
}

#[test]
fn a_built_in_type_must_know_half_of_the_bytes_and_an_own_type_warns() {
    let set = |unknown| nest(1, &[blob(1, "a.proto"), blob(900, vec![0xff; unknown])]);
    assert_eq!(short_root(&detecting(), &set(1)).unwrap(), "FileDescriptorSet");
    assert_eq!(short_root(&detecting(), &set(90)), None);
    let bytes = [book("Emma", 0), blob(900, [0xff; 90])].concat();
    let found = profile(&Profiler::new(&LIBRARY), &bytes);
    assert_says(&found.warnings().concat(), &["library.Shelf", "unknown"]);
}

#[test]
fn a_packed_run_of_the_wrong_length_counts_against_a_type() {
    let schema =
        compiled("message A { repeated double a = 1; } message B { repeated float b = 1; }");
    assert_eq!(short_root(&Profiler::new(&schema.unwrap()), &blob(1, [0xff; 12])).unwrap(), "B");
}

#[test]
fn envelopes_choose_the_type_or_say_that_they_cannot() {
    let schema =
        compiled("message A { optional string a = 1; } message B { optional string b = 1; }");
    let schema = schema.unwrap();
    let profiler = Profiler::new(&schema);
    let body = blob(1, "text");
    let envelope = |kind| {
        [b"k8s\0".to_vec(), nest(1, &[blob(1, "v1"), blob(2, kind)]), blob(2, &body)].concat()
    };
    assert_eq!(short_root(&profiler, &[b"\0\0\0\0\x07\x02\x02", &body[..]].concat()).unwrap(), "B");
    let joined = profile(&profiler, &envelope("B").repeat(3));
    assert_eq!((joined.root_type(), joined.messages(), row(&joined, "b").count), (Some("B"), 3, 3));
    let unknown = profile(&profiler, &envelope("Pod"));
    assert_eq!(unknown.root_type(), None);
    assert_says(&unknown.warnings().concat(), &["\"Pod\""]);
    let mixed = profile(&profiler, &[envelope("A"), envelope("B")].concat());
    assert_eq!((mixed.root_type(), row(&mixed, r#"["B"].b"#).count), (None, 1));

    let misfits =
        "message X { message W { optional int32 a = 1; } } message W { optional int32 a = 1; }";
    let unfit = profile(&Profiler::new(&compiled(misfits).unwrap()), &envelope("W"));
    assert_says(&unfit.warnings().concat(), &["no type of that name fits"]);
}

#[test]
fn empty_inputs_never_decide() {
    let trace = read_fixture("trace.pb");
    let inputs = (0..300).map(|_| Input::bytes(b"")).chain([Input::bytes(&trace)]);
    let found = detecting().profile_all(inputs).unwrap();
    assert_eq!((found.root_type(), found.messages()), (Some("perfetto.protos.Trace"), 301));
}

#[test]
fn an_any_of_a_missing_type_is_named_with_its_bytes() {
    let any = nest(4, &[blob(1, "types/other.Thing"), blob(2, [0xff; 50])]);
    assert_says(&profile(&shelf(), &any).warnings().concat(), &["other.Thing", "73 bytes"]);
}

#[test]
fn a_trace_of_unknown_data_is_still_a_trace() {
    let packet = nest(1, &[num(8, 5), blob(5000, [0xff; 500])]);
    let corrupt = blob(1, [0xff; 9]);
    let found = profile(&detecting(), &[packet.repeat(5), corrupt].concat());
    assert_eq!(found.root_type(), Some("perfetto.protos.Trace"));
}

#[test]
fn nothing_fitting_means_raw() {
    let found = profile(&detecting(), &read_fixture("shelf.pb"));
    assert_eq!((found.root_type(), &*row(&found, "2").type_name), (None, "message?"));
    assert_says(&found.notes().concat(), &["raw()"]);
}

#[test]
fn own_types_that_tie_are_listed_unless_their_paths_are_equal() {
    let tied = compiled("message A { optional int32 a = 1; } message B { optional int32 b = 1; }")
        .unwrap();
    assert_says(&refusal(&Profiler::new(&tied), &num(1, 1)), &["A, B", "root_type()"]);
    let alike = compiled("message A { optional int32 a = 1; } message B { optional int32 a = 1; }")
        .unwrap();
    assert_eq!(profile(&Profiler::new(&alike), &num(1, 1)).root_type(), Some("A"));
}

#[test]
fn a_wrong_or_mistyped_type_gets_a_better_one() {
    let found = profile(&shelf().root_type("Person"), &read_fixture("shelf.pb"));
    assert_says(&found.warnings().concat(), &["root_type(library.Shelf) fits better"]);
    assert_says(&refusal(&shelf().root_type("Shlef"), b""), &["library.Shelf"]);
    assert_says(
        &refusal(&detecting().root_type("FileDescriptorSet"), b""),
        &["google.protobuf.", "perfetto.protos."],
    );
}
