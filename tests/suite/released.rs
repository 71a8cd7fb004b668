//! Every public item of every release, used as a program written against that release would.

use std::fmt::Debug;

use protoprofile::{
    Comparison, Compression, Cost, CostUnit, Damage, Encoding, Error, ErrorKind, Framing, Input,
    Node, PathChange, PathSizes, Profile, Profiler, Schema, Visit,
};

use crate::support::*;

fn is_shareable<T: Debug + Send + Sync>(_: &T) {}

#[test]
fn the_items_of_the_first_release_work() {
    let mut schema = Schema::new();
    schema.add_proto_files([fixture("library.proto")], [fixture("")]).unwrap();
    schema.add_descriptor_set(&read_fixture("library.binpb")).unwrap();
    let profiler = Profiler::new(&schema)
        .raw()
        .root_type("Shelf")
        .framing(Framing::None)
        .encoding(Encoding::Binary)
        .expand(true)
        .bytes_as("Shelf.inventory=Book")
        .split_by("Book.title")
        .depth(2)
        .threads(2);
    let bytes = [book("Emma", 0), vec![0x0f]].concat();
    let inputs = [Input::bytes(&bytes).named("cut"), Input::reader(&b""[..])];
    let found: Profile = profiler.clone().profile_all(inputs).unwrap().clone();
    is_shareable(&(&schema, &Schema::default(), &profiler, &found));
    assert_eq!((found.root_type(), found.messages()), (Some("library.Shelf"), 2));
    assert_eq!((found.input_bytes(), found.total_bytes()), (9, 9));
    assert_eq!((found.notes(), found.warnings()), (&[][..], &[][..]));

    let first = found.paths().next().unwrap();
    let PathSizes { path, type_name, count, bytes: size, payload_bytes, min, median, max, .. } =
        first.clone();
    assert_eq!((&*path, &*type_name), ("books", "library.Book"));
    assert_eq!([count, size, payload_bytes, min, median, max], [1, 8, 6, 6, 6, 6]);
    let Damage { input, offset, path, reason, .. } = found.damage()[0].clone();
    assert_eq!((&*input, offset, &*path, reason.is_empty()), ("cut", 8, "", false));
    let mut pprof = Vec::new();
    let mut json = Vec::new();
    found.write_pprof(&mut pprof).and_then(|()| found.write_json(&mut json)).unwrap();
    assert_eq!((pprof[0], json[0]), (0x1f, b'{'));

    let mut visits = Vec::new();
    let visit = |&Visit { path, offset, header_bytes, payload_bytes, .. }: &Visit| {
        visits.push((path.to_owned(), offset, header_bytes, payload_bytes));
    };
    profiler.visit(Input::bytes(&bytes), visit).unwrap();
    assert_eq!(visits[1], (r#"books["Emma"]"#.into(), 0, 2, 6));

    let error: Error = profiler.profile(Input::file(fixture("missing"))).unwrap_err().clone();
    is_shareable(&error);
    assert_says(&(&error as &dyn std::error::Error).to_string(), &["missing"]);
    let kinds =
        [ErrorKind::Io, ErrorKind::Schema, ErrorKind::Usage, ErrorKind::Input, ErrorKind::Limit];
    assert_eq!(kinds.iter().position(|&kind| kind == error.kind()), Some(0));
    assert_says(&format!("{:?}", Input::bytes(b"").named("name")), &["name"]);
}

#[test]
fn the_wrappers_of_the_first_release_keep_their_names() {
    use Framing::{Confluent, Delimited, Grpc, K8s, TfRecord};
    let framings = [Framing::default(), Framing::None, Delimited, Grpc, TfRecord, Confluent, K8s];
    let names = ["auto", "none", "delimited", "grpc", "tfrecord", "confluent", "k8s"];
    assert_eq!(framings.map(|framing| framing.to_string()), names);
    let encodings = [Encoding::default(), Encoding::Binary, Encoding::Base64, Encoding::Hex];
    assert_eq!(encodings.map(|encoding| encoding.to_string()), ["auto", "binary", "base64", "hex"]);
}

#[test]
fn later_wrappers_keep_their_names() {
    use Compression::{Gzip, Snappy, Zlib, Zstd};
    let codecs = [Compression::default(), Compression::None, Gzip, Zlib, Zstd, Snappy];
    assert_eq!(codecs.map(|it| it.to_string()), ["auto", "none", "gzip", "zlib", "zstd", "snappy"]);
    let framings = [Framing::U32Be, Framing::U32Le, Framing::Lines];
    assert_eq!(framings.map(|it| it.to_string()), ["u32be", "u32le", "lines"]);
    assert_eq!(profile(&shelf().compression(Gzip), &gzip(&book("Emma", 0))).total_bytes(), 8);
}

#[test]
fn costs_and_external_data_can_be_asked_for() {
    let (cost, bytes): (Cost, _) = ("gzip:9".parse().unwrap(), book("Emma", 300));
    let profiler = shelf().cost(cost).cost_unit(CostUnit::Message).external(false);
    let found = profile(&profiler, &bytes);
    assert!(found.compressed_bytes().is_some_and(|it| it < found.total_bytes()));
    assert_eq!(row(&found, "books").compressed_bytes, found.compressed_bytes());
}

#[test]
fn the_items_for_services_work() {
    let pool = prost_reflect::DescriptorPool::decode(&read_fixture("library.binpb")[..]).unwrap();
    Schema::try_from(&pool).unwrap();
    let schema = Schema::try_from(&pool.get_message_by_name("library.Shelf").unwrap()).unwrap();
    let bytes = [book("Emma", 0), vec![0x0f]].concat();
    let mut seen = Vec::new();
    let visit = |it: &Visit| seen.push((it.number, it.payload.map(<[u8]>::to_vec)));
    let one = Profiler::new(&schema).visit(Input::bytes(&bytes), visit).unwrap();
    assert_eq!(seen[0], (Some(1), Some(b"Emma".into())));
    assert_says(&one.damage()[0].to_string(), &["offset 8"]);
    assert_eq!(
        [Cost::GZIP, Cost::ZSTD].map(|it| it.to_string().parse().ok()),
        [Some(Cost::GZIP), Some(Cost::ZSTD)]
    );

    let mut saved = Vec::new();
    Profile::merge([&one, &one]).unwrap().save(&mut saved).unwrap();
    let two = Profile::load(Input::bytes(&saved)).unwrap();
    let title: Node = two.top_level().next().unwrap().children().next().unwrap();
    assert_eq!((title.name(), title.is_value(), title.number()), ("title", false, Some(1)));
    assert_eq!(title.parent().unwrap().sizes(), row(&two, "books"));

    let comparison = Comparison::new(&one, &two).unwrap();
    is_shareable(&(&comparison, title));
    let change: PathChange = comparison.changes().next().unwrap().clone();
    let PathChange { path, old_count, new_count, old_bytes, new_bytes, .. } = change;
    assert_eq!((&*path, [old_count, new_count, old_bytes, new_bytes]), ("books", [1, 2, 8, 16]));
    let total = comparison.total();
    assert_eq!((total.old_compressed_bytes, total.new_compressed_bytes), (None, None));
    let mut json = Vec::new();
    comparison.write_json(&mut json).unwrap();
    assert_eq!(json[0], b'{');
}
