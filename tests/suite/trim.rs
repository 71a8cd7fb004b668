//! `trim`: what it writes, and that it measures what it writes.

use fastrand::Rng;
use prost::Message;
use prost_reflect::{DescriptorPool, DynamicMessage, Value};
use protoprofile::{Cost, Input};

use crate::support::*;

const NODE: &str = "syntax = 'proto2'; message Node { repeated Node child = 1; optional bytes data = 2;
    repeated sint64 numbers = 3; optional string name = 20; optional group Part = 5 { repeated Node child = 1; } }";

/// A sound message with padded lengths and groups. One in a while is too large to hold.
fn node(rng: &mut Rng, depth: usize) -> Vec<u8> {
    let mut fields = Vec::new();
    for _ in 0..rng.usize(1..6) {
        let (number, payload) = match rng.u8(..if depth == 0 { 3 } else { 7 }) {
            0 if rng.u8(..60) == 0 => (2, vec![7; rng.usize(1_000_000..2_200_000)]),
            0 => (2, vec![7; rng.usize(..200)]),
            1 => (3, varint(rng.u64(..))),
            2 => (20, b"name".repeat(rng.usize(..40))),
            3 => {
                fields.extend(group(5, blob(1, node(rng, depth - 1))));
                continue;
            }
            _ => (1, node(rng, depth - 1)),
        };
        let length = padded(payload.len() as u64, rng.usize(..8).saturating_sub(5));
        fields.extend([tag(number, 2), length, payload].concat());
    }
    fields
}

fn clear(message: &mut DynamicMessage, path: &str, is_dropped: &dyn Fn(&str) -> bool) {
    let fields: Vec<_> = message.fields().map(|(field, _)| field).collect();
    for field in fields {
        let path = format!("{path}.{}", field.name());
        match message.get_field_mut(&field) {
            _ if is_dropped(&path) => message.clear_field(&field),
            Value::Message(inner) => clear(inner, &path, is_dropped),
            Value::List(items) => {
                items
                    .iter_mut()
                    .filter_map(Value::as_message_mut)
                    .for_each(|it| clear(it, &path, is_dropped));
            }
            _ => {}
        }
    }
}

#[test]
fn a_trimmed_message_equals_the_original_with_those_fields_cleared() {
    let set = prost_types::FileDescriptorSet {
        file: vec![protox_parse::parse("node.proto", NODE).unwrap()],
    };
    let scratch = Scratch::new();
    let schema = schema_of(&set.encode_to_vec());
    let root =
        DescriptorPool::from_file_descriptor_set(set).unwrap().get_message_by_name("Node").unwrap();
    let mut trimmed = 0;
    let mut large = 0;
    for seed in 0..60 {
        let rng = &mut Rng::with_seed(seed);
        let bytes = node(rng, 4);
        let pattern = rng
            .choice([
                "**.data",
                "**.name",
                "child.child",
                "**.part",
                "child.numbers",
                "**.part.child",
            ])
            .unwrap();
        scratch.save("node.proto", NODE).save("in.pb", &bytes);
        let command = format!(
            "trim in.pb --proto node.proto --type Node --framing none --drop '{pattern}' --cost zstd --write out.pb --force"
        );
        if scratch.run(&command).code == 2 {
            continue;
        }
        let found = scratch.json_in_batches_of(&[5 + bytes.len() / 500], &command);
        let written = scratch.read("out.pb");
        let mut expected = DynamicMessage::decode(root.clone(), &bytes[..]).unwrap();
        clear(&mut expected, "", &|path| {
            pattern.strip_prefix("**").map_or(&path[1..] == pattern, |it| path.ends_with(it))
        });
        assert!(
            DynamicMessage::decode(root.clone(), &written[..]).unwrap() == expected,
            "seed {seed}"
        );
        let profiler = protoprofile::Profiler::new(&schema)
            .root_type("Node")
            .framing(protoprofile::Framing::None);
        let again = profiler.cost(Cost::ZSTD).profile(Input::bytes(&written)).unwrap();
        assert_eq!(found["trimmed_bytes"], written.len());
        assert_eq!(
            found["costs"][0]["trimmed_compressed_bytes"].as_u64(),
            again.compressed_bytes()
        );
        trimmed += 1;
        large += usize::from(bytes.len() > 1 << 20);
    }
    assert!(trimmed >= 30 && large >= 3, "{trimmed} {large}");
}

fn written(scratch: &Scratch, input: &[u8], flags: &str) -> Vec<u8> {
    scratch.save("in.pb", input).json_in_batches_of(
        &[4 + input.len() / 300],
        &format!("trim in.pb {flags} --write out.pb --force"),
    );
    scratch.read("out.pb")
}

#[test]
fn every_framing_is_kept() {
    type Frame = fn(&[u8]) -> Vec<u8>;
    let plain_grpc: Frame = |it| grpc(0, it);
    let confluent: Frame =
        |it| [&(it.len() as u32 + 6).to_le_bytes()[..], &[0, 0, 0, 0, 9, 0], it].concat();
    let k8s: Frame = |it| [b"k8s\0".to_vec(), blob(1, ""), blob(2, it), blob(3, "")].concat();
    let line: Frame = |it| (hex::encode(grpc(0, it)) + "\n").into();
    let cases: [(&str, Frame); 6] = [
        ("delimited", delimited),
        ("grpc", plain_grpc),
        ("tfrecord", tfrecord),
        ("u32le", confluent),
        ("k8s", k8s),
        ("lines", line),
    ];
    let scratch = Scratch::new();
    for (framing, frame) in cases {
        for title in ["Emma".to_owned(), "Emma".repeat(300_000)] {
            let flags = format!("{SHELF} --framing {framing} --drop books.cover --cost zstd:1");
            let found = written(&scratch, &frame(&book(&title, 300)).repeat(2), &flags);
            assert!(found == frame(&book(&title, 0)).repeat(2), "{framing}, {} bytes", title.len());
        }
    }
}

#[test]
fn padded_lengths_stay_as_wide_and_values_can_be_dropped() {
    let padded_book =
        |fields: &[u8]| [tag(2, 2), padded(fields.len() as u64, 3), fields.to_vec()].concat();
    let input =
        [book("Emma", 200), padded_book(&[blob(1, "Sanditon"), blob(2, "xy")].concat())].concat();
    let scratch = Scratch::new();
    let by = format!("{SHELF} --by Book.title");
    let sanditon = padded_book(&blob(1, "Sanditon"));
    assert_eq!(
        written(&scratch, &input, &format!("{by} --drop books.cover")),
        [book("Emma", 0), sanditon].concat()
    );
    assert_eq!(
        written(&scratch, &input, &format!(r#"{by} --drop 'books["Sanditon"]'"#)),
        book("Emma", 200)
    );
}

#[test]
fn records_are_not_emptied_in_place_of_being_dropped() {
    let scratch = Scratch::new();
    let record = |title| delimited(&blob(1, title));
    scratch.save("in.pb", [record("Emma"), record("Sanditon")].concat());
    let flags = "--descriptor-set library.binpb --type Book --framing delimited --by Book.title";
    let trim = format!(r#"trim in.pb {flags} --drop '["Emma"]'"#);
    assert_says(&scratch.run(&trim).exits(0).err, &["stays as an empty one"]);
    scratch.run(&format!("{trim} --write out.pb")).refuses(&["not records", "--lenient"]);
    scratch.run(&format!("{trim} --write out.pb --lenient")).exits(0);
    assert_eq!(scratch.read("out.pb"), [delimited(&[]), record("Sanditon")].concat());
}

#[test]
fn compressed_records_are_compressed_again() {
    let scratch = Scratch::new();
    let title = "Emma".repeat(1000);
    let input = [grpc(1, &gzip(&book(&title, 300))), grpc(0, &book("Sanditon", 9))].concat();
    let found = written(&scratch, &input, &format!("{SHELF} --drop books.cover"));
    assert!(
        found.len() < input.len()
            && found[0] == 1
            && found.ends_with(&grpc(0, &book("Sanditon", 0)))
    );
    let plain = [grpc(0, &book(&title, 0)), grpc(0, &book("Sanditon", 0))].concat();
    assert_eq!(content(&profile(&shelf(), &found)), content(&profile(&shelf(), &plain)));
}

#[test]
fn compressed_packets_are_compressed_again() {
    let packet = |more: Vec<u8>| nest(1, &[num(8, 1), num(10, 1), more]);
    let input = nest(1, &[blob(50, zlib(&packet(blob(12, blob(2, num(1, 1)))).repeat(300)))]);
    let scratch = Scratch::new();
    let found = written(&scratch, &input, "--drop packet.interned_data");
    assert!(found.len() < input.len());
    let plain = packet(Vec::new()).repeat(300);
    assert_eq!(content(&profile(&detecting(), &found)), content(&profile(&detecting(), &plain)));
    scratch.save("packed.pb", &input);
    let report = scratch.run("trim packed.pb --drop packet.interned_data --format json").json();
    assert_eq!(report["trimmed_bytes"], profile(&detecting(), &found).total_bytes());
}

#[test]
fn a_compressed_file_has_the_level_of_the_cost() {
    let scratch = Scratch::new();
    let books = (0..3000).map(|index| book(&format!("volume {}", index * index), 9));
    scratch.save("in.pb", Vec::from_iter(books).concat());
    for (codec, ending) in [("gzip", "gz"), ("zstd", "zst")] {
        let bytes_at = |level: u8| {
            let name = format!("{level}.{ending}");
            let flags = format!("--drop books.cover --cost {codec}:{level} --write {name}");
            scratch.run(&format!("trim in.pb {SHELF} {flags}")).exits(0);
            scratch.read(&name).len()
        };
        assert_ne!(bytes_at(1), bytes_at(9), "{codec}");
    }
}

#[test]
fn a_model_is_written_only_without_whole_spare_fields() {
    let scratch = Scratch::new();
    let model = read_fixture("guides/new.onnx");
    let metadata = nest(14, &[blob(1, "source"), blob(2, "train.py")]);
    scratch.save("in.pb", [model.clone(), blob(6, "a description"), metadata].concat());
    let trim = |flags: &str| scratch.run(&format!("trim in.pb {flags} --write out.pb --force"));
    trim("--drop metadata_props --drop metadata_props.key").exits(0);
    trim("--drop doc_string --drop metadata_props").exits(0);
    assert_eq!(scratch.read("out.pb"), model);

    for flags in [
        "--drop '**.raw_data'",
        r#"--by tensor --drop '**["head"]'"#,
        "--drop graph.node",
        "--drop metadata_props.key",
    ] {
        trim(flags).refuses(&["the model may not load", "only a whole doc_string"]);
    }
    trim("--drop graph.node.input --drop doc_string --drop graph.initializer")
        .refuses(&["without graph.initializer and graph.node.input ("]);
    trim("--drop 'graph.*'").refuses(&["without graph.initializer and ", " more paths ("]);
    trim(r#"--by 7.5.8 --drop '7.5["head"]'"#)
        .refuses(&["this onnx.ModelProto without its schema"]);
    assert_eq!(scratch.read("out.pb"), model);

    for flags in ["--drop '**.raw_data' --lenient", "--raw --drop 7.5.9"] {
        trim(flags).exits(0);
        assert!(scratch.read("out.pb").len() < model.len() / 10);
    }
}

#[test]
fn a_model_of_any_format_keeps_its_parts_in_whatever_message_it_lies() {
    let scratch = Scratch::new();
    let trim = |bytes: &[u8], flags: &str| {
        scratch.save("in.pb", bytes).run(&format!("trim in.pb {flags} --write out.pb --force"))
    };
    let model = read_fixture("guides/new.onnx");
    let any = [blob(1, "type.googleapis.com/onnx.ModelProto"), blob(2, &model)].concat();
    let onnx_graph = nest(1, &[blob(4, "Relu"), blob(6, "a note")]);
    let tensorflow_graph = nest(1, &[blob(1, "x"), blob(2, "Const"), nest(6, &[blob(1, "y")])]);
    let core_ml = nest(2, &[nest(1, &[blob(1, "image")]), nest(100, &[blob(3, "the author")])]);
    for (bytes, root, needed, spare) in [
        (&any, "google.protobuf.Any", "'**.raw_data'", "value"),
        (&onnx_graph, "onnx.GraphProto", "node", "node.doc_string"),
        (&tensorflow_graph, "tensorflow.GraphDef", "node.op", "node.experimental_debug_info"),
        (&core_ml, "CoreML.Specification.Model", "description.input", "description.metadata"),
    ] {
        trim(bytes, &format!("--type {root} --drop {needed}")).refuses(&["the model may not load"]);
        trim(bytes, &format!("--type {root} --drop {spare}")).exits(0);
    }
    trim(&blob(8, "a tensor is no model"), "--type onnx.TensorProto --drop name").exits(0);
}

#[test]
fn a_result_gets_no_name_that_promises_another_format() {
    let scratch = Scratch::new();
    let trim =
        |name: &str| scratch.run(&format!("trim shelf.pb {SHELF} --drop books --write {name}"));
    for name in ["out.json", "out.PBTXT", "out.jsonl.gz", "out.zstd", "out.tar.gz"] {
        trim(name).refuses(&[name, "a trim "]);
        assert!(!scratch.path(name).exists());
    }
    trim("json.gz").exits(0);
}

#[test]
fn a_pipe_is_trimmed_like_a_file() {
    let scratch = Scratch::new();
    let command = format!("trim - {SHELF} --drop books.cover --write - -o saving.json");
    let piped = finish(
        scratch.command(&command).stdin(std::fs::File::open(scratch.path("shelf.pb")).unwrap()),
    );
    assert_eq!(
        piped.exits(0).bytes,
        written(&scratch, &read_fixture("shelf.pb"), &format!("{SHELF} --drop books.cover"))
    );
}

#[test]
fn nothing_is_written_or_lost_when_in_doubt() {
    let scratch = Scratch::new();
    let trim = |arguments: &str| scratch.run(&format!("trim {SHELF} {arguments}"));
    trim("shelf.pb --drop cover").refuses(&["matches no field", "**."]);
    trim("shelf_cut.pb --drop '**.(damaged)'").refuses(&["cannot be dropped"]);
    trim("shelf.pb --drop books --write shelf.pb").refuses(&["also an input"]);
    trim("shelf.pb --drop books --write library.binpb").refuses(&["also an input"]);
    trim("shelf.pb --drop books --write - -o -").refuses(&["a place each"]);
    trim("shelf.pb --drop books --write out -o ./out").refuses(&["a place each"]);
    trim("shelf.pb shelf_next.pb --drop books --write out").refuses(&["one input"]);
    assert_says(&trim("shelf_cut.pb --drop books.title --write out").exits(3).err, &["--lenient"]);
    assert!(!scratch.path("out").exists());
    trim("shelf_cut.pb --drop books.title --write out --lenient").exits(0);
    assert!(!paths(&profile(&shelf(), &scratch.read("out"))).contains(&"books.title".into()));
}
