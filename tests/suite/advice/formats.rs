//! The advice of built-in formats. Each saving is held to the same input with the edit made.

use serde_json::{Value, json};

use crate::support::*;

fn advice(scratch: &Scratch, arguments: &str, rule: &str) -> Option<Value> {
    let found = scratch.run(&format!("advise {arguments} --format json")).json();
    found["advice"].as_array().unwrap().iter().find(|advice| advice["rule"] == rule).cloned()
}

fn assert_saves(advice: &Value, real_bytes: usize) {
    let promised = advice["saves_bytes"].as_u64().unwrap() as usize;
    assert!(promised.abs_diff(real_bytes) <= real_bytes / 20, "{promised} for {real_bytes}");
}

fn noise(seed: u64, bytes: usize) -> Vec<u8> {
    let mut rng = fastrand::Rng::with_seed(seed);
    (0..bytes).map(|_| rng.u8(..)).collect()
}

const FLOAT: u64 = 1;
const INT32: u64 = 6;

fn initializer(name: &str, data_type: u64, dims: &[u64], data: Vec<u8>) -> Vec<u8> {
    let dims = dims.iter().flat_map(|&size| num(1, size)).collect();
    nest(5, &[dims, num(2, data_type), blob(8, name), data])
}

fn weight(name: &str, seed: u64) -> Vec<u8> {
    initializer(name, FLOAT, &[1000], blob(9, noise(seed, 4000)))
}

fn node(inputs: &[&str], more: Vec<u8>) -> Vec<u8> {
    let inputs = inputs.iter().flat_map(|name| blob(1, name)).collect();
    nest(1, &[inputs, blob(2, "y"), blob(4, "Sum"), more])
}

fn model(graph: &[Vec<u8>]) -> Vec<u8> {
    [num(1, 8), nest(7, graph)].concat()
}

/// The names that `rule` gives for `model`, or null.
fn weights(model: Vec<u8>, rule: &str) -> Value {
    let scratch = Scratch::empty();
    scratch.save("m.onnx", model);
    let found = advice(&scratch, "m.onnx --type onnx.ModelProto", rule);
    found.map_or(Value::Null, |advice| advice["weights"].clone())
}

#[test]
fn only_weights_of_one_type_and_shape_are_shared() {
    let data = blob(9, noise(1, 400_000));
    let mut last_differs = data.clone();
    *last_differs.last_mut().unwrap() ^= 1;
    let graph = [
        node(&["a", "b", "integers", "square", "near"], vec![]),
        initializer("a", FLOAT, &[100_000], data.clone()),
        initializer("b", FLOAT, &[100_000], data.clone()),
        initializer("integers", INT32, &[100_000], data.clone()),
        initializer("square", FLOAT, &[100, 1000], data),
        initializer("near", FLOAT, &[100_000], last_differs),
    ];
    let scratch = Scratch::empty();
    scratch.save("m.onnx", model(&graph));
    let shared = advice(&scratch, "m.onnx --depth 1", "duplicates").unwrap();
    assert_eq!(shared["weights"], json!([["a", "b"]]));
    assert_eq!(shared["breaks_readers"], false);
    assert_saves(&shared, graph[2].len());
    scratch.json_in_any_batches("advise m.onnx");
}

#[test]
fn a_weight_is_unused_only_if_nothing_names_it() {
    let subgraph = nest(5, &[blob(1, "body"), nest(6, &[node(&["inner"], vec![])])]);
    let mut graph =
        vec![node(&["plain"], subgraph), blob(11, blob(1, "in")), blob(12, blob(1, "out"))];
    graph.push(blob(14, nest(2, &[blob(1, "SCALE_TENSOR"), blob(2, "scale")])));
    for name in ["plain", "inner", "in", "out", "scale", "of_function", "spare"] {
        graph.push(weight(name, 1));
    }
    let whole = [model(&graph), blob(25, blob(7, blob(1, "of_function")))].concat();
    assert_eq!(weights(whole.clone(), "unused"), json!([["spare"]]));
    assert_eq!(weights(whole.clone(), "duplicates"), json!([["plain", "inner", "of_function"]]));

    let trained = [whole, blob(20, "")].concat();
    assert_eq!(weights(trained.clone(), "unused"), Value::Null);
    assert_eq!(weights(trained, "duplicates"), Value::Null);
    assert_eq!(weights(model(&[weight("stored", 1)]), "unused"), Value::Null);
}

#[test]
fn a_damaged_model_has_no_unused_weight() {
    let whole =
        model(&[node(&["a"], vec![]), weight("a", 1), weight("b", 2), node(&["b"], vec![])]);
    let scratch = Scratch::empty();
    scratch.save("m.onnx", &whole[..whole.len() - 12]);
    let text = scratch.run("advise m.onnx --type onnx.ModelProto").exits(3).out;
    assert!(!text.contains("unused"), "{text}");
}

fn external(name: &str, offset: usize) -> Vec<u8> {
    let entry = |key: &str, value: &str| nest(13, &[blob(1, key), blob(2, value)]);
    let place = [entry("location", "w.bin"), entry("offset", &offset.to_string())].concat();
    initializer(name, FLOAT, &[1000], [place, entry("length", "4000"), num(14, 1)].concat())
}

#[test]
fn external_weights_count_unless_they_share_their_range() {
    let mut graph = vec![node(&["a", "tied", "other", "copy"], vec![])];
    graph.extend([external("a", 0), external("tied", 0), external("other", 4000)]);
    graph.extend([external("copy", 8000), external("alias", 4000), external("spare", 12_000)]);
    let scratch = Scratch::empty();
    scratch.save("m.onnx", model(&graph));
    assert_eq!(advice(&scratch, "m.onnx", "duplicates"), None, "the data is missing");
    assert_says(&scratch.run("advise m.onnx").err, &["\"w.bin\" is missing"]);

    scratch.save("w.bin", [1, 2, 1, 3].map(|seed| noise(seed, 4000)).concat());
    let shared = advice(&scratch, "m.onnx", "duplicates").unwrap();
    assert_eq!(shared["weights"], json!([["a", "copy"]]));
    assert_eq!(shared["saves_bytes"], 4000);
    assert_eq!(advice(&scratch, "m.onnx", "unused").unwrap()["saves_bytes"], 4000);
    let text = scratch.run("advise m.onnx").out;
    assert_says(&text, &["24.", "with the external data"]);
    assert!(!text.contains("Warning"), "{text}");
    assert_eq!(advice(&scratch, "m.onnx --external=false", "unused"), None);
}

#[test]
fn data_that_another_weight_or_model_holds_is_no_saving() {
    let scratch = Scratch::empty();
    scratch.save("w.bin", noise(1, 4000).repeat(2));
    let saved = |name: &str, inputs: &[&str], weights: &[(&str, usize)]| {
        let mut graph = vec![node(inputs, vec![])];
        graph.extend(weights.iter().map(|&(name, offset)| external(name, offset)));
        scratch.save(name, model(&graph));
    };
    saved("one.onnx", &["a"], &[("a", 0), ("b", 4000)]);
    saved("two.onnx", &["a", "b"], &[("a", 0), ("b", 4000)]);
    saved("tied.onnx", &["a", "b", "c"], &[("a", 0), ("b", 4000), ("c", 4000)]);
    saved("overlap.onnx", &["a"], &[("a", 0), ("b", 100)]);
    assert!(advice(&scratch, "one.onnx", "unused").is_some());
    assert!(advice(&scratch, "two.onnx", "duplicates").is_some());
    for inputs in ["one.onnx two.onnx", "tied.onnx", "overlap.onnx"] {
        assert_eq!(advice(&scratch, inputs, "unused"), None, "{inputs}");
        assert_eq!(advice(&scratch, inputs, "duplicates"), None, "{inputs}");
    }
    let text = scratch.run("advise one.onnx two.onnx").out;
    assert_says(&text, &["Shares are of 8."]);
}

#[test]
fn a_weight_replaces_only_those_whose_users_see_it() {
    let branch = |graph: &[Vec<u8>]| nest(5, &[blob(1, "branch"), nest(6, graph)]);
    let holding = |name: &str, seed| branch(&[node(&[name], vec![]), weight(name, seed)]);
    let shared = |branches: &[Vec<u8>], outer: Vec<u8>| {
        weights(model(&[node(&["a"], branches.concat()), outer]), "duplicates")
    };
    assert_eq!(shared(&[holding("b", 1), holding("c", 1)], vec![]), Value::Null);
    assert_eq!(
        shared(&[holding("b", 1), holding("c", 1)], weight("a", 1)),
        json!([["a", "b", "c"]])
    );
    assert_eq!(shared(&[holding("b", 1), holding("b", 2)], weight("a", 1)), Value::Null);

    let shadow = branch(&[blob(1, blob(2, "a")), node(&["b"], vec![]), weight("b", 1)]);
    assert_eq!(shared(&[shadow], weight("a", 1)), Value::Null);
    let both = branch(&[node(&["b", "c"], vec![]), weight("b", 1), weight("c", 1)]);
    assert_eq!(shared(&[both], vec![]), json!([["b", "c"]]));
    let tensor = weight("", 1);
    let late_constant = nest(1, &[blob(2, "a"), blob(4, "Constant"), blob(5, tensor)]);
    assert_eq!(shared(&[holding("b", 1)], late_constant), Value::Null);
}

#[test]
fn long_names_and_costs_fit_the_screen() {
    let names = ["a", "b", "c"].map(|letter| letter.repeat(70));
    let mut graph = vec![node(&[&names[0], &names[1]], vec![])];
    graph.extend(names.iter().map(|name| weight(name, 1)));
    let scratch = Scratch::empty();
    scratch.save("m.onnx", model(&graph)).save("in.pb", otlp(&series_of(50)));
    let of_model = scratch.run("advise m.onnx").out;
    assert_says(&of_model, &["use [1] in place of [2]", &format!("[2] \"{}\"", names[1])]);
    for text in [of_model, scratch.run("advise in.pb --cost gzip").out] {
        assert!(text.lines().all(|line| line.len() <= 80), "{text}");
    }
}

#[test]
fn the_blobs_of_a_core_ml_program_are_shared() {
    let entry = |number, key: &str, value| nest(number, &[blob(1, key), blob(2, value)]);
    let mut file = Vec::new();
    let mut operations = Vec::new();
    for (name, seed) in [("a", 1), ("b", 1), ("c", 2), ("spare", 3)] {
        let offset = file.len() as u64;
        file.extend(
            [0x1_dead_beef, 4000, offset + 64, 0, 0, 0, 0, 0].map(u64::to_le_bytes).concat(),
        );
        file.extend(noise(seed, 4000));
        let tensor_type = nest(1, &[num(1, 11), blob(3, blob(1, num(1, 1000)))]);
        let place = nest(5, &[blob(1, "@model_path/weight.bin"), num(2, offset)]);
        let value = entry(5, "val", [blob(2, tensor_type), place].concat());
        operations.push(nest(3, &[blob(1, "const"), blob(3, blob(1, name)), value]));
    }
    let bindings = ["a", "b", "c"].map(|name| blob(1, blob(1, name))).concat();
    operations.push(nest(3, &[blob(1, "concat"), entry(2, "values", bindings)]));
    let function = entry(3, "CoreML5", operations.concat());
    let scratch = Scratch::empty();
    scratch.save("m.mlmodel", blob(502, entry(2, "main", function))).save("weight.bin", file);
    let arguments = "m.mlmodel --type CoreML.Specification.Model";
    let shared = advice(&scratch, arguments, "duplicates").unwrap();
    assert_eq!(shared["weights"], json!([["a", "b"]]));
    assert_eq!(shared["saves_bytes"], 4000);
    assert_eq!(advice(&scratch, arguments, "unused").unwrap()["weights"], json!([["spare"]]));
}

type Labels = Vec<(&'static str, String)>;

/// The labels of three routes for each of some users. Without users, each route has one series.
fn series_of(users: usize) -> Vec<Labels> {
    let mut all = Vec::new();
    for route in ["/a", "/b", "/c"] {
        let labels = vec![("__name__", "requests".to_owned()), ("route", route.to_owned())];
        if users == 0 {
            all.push(labels.clone());
        }
        for user in 0..users {
            all.push([labels.clone(), vec![("user", format!("u{user}"))]].concat());
        }
    }
    all
}

fn pairs(number: u32, labels: &Labels, value_of: fn(&str) -> Vec<u8>) -> Vec<u8> {
    let pair =
        |(name, value): &(_, String)| nest(number, &[blob(1, name), blob(2, value_of(value))]);
    labels.iter().flat_map(pair).collect()
}

fn otlp(all: &[Labels]) -> Vec<u8> {
    let time = [tag(3, 1), 1_700_000_000_000_000_000_u64.to_le_bytes().into()].concat();
    let point = |labels| nest(1, &[pairs(7, labels, |value| blob(1, value)), time.clone()]);
    let points = Vec::from_iter(all.iter().map(point));
    blob(1, blob(2, nest(2, &[blob(1, "requests"), nest(7, &points)])))
}

fn remote_write(all: &[Labels]) -> Vec<u8> {
    let series = |labels| nest(1, &[pairs(1, labels, |value| value.into()), blob(2, num(2, 7))]);
    all.iter().flat_map(series).collect()
}

fn remote_write_2(all: &[Labels]) -> Vec<u8> {
    let mut symbols = vec![""];
    let mut series = Vec::new();
    for labels in all {
        let mut indexes = Vec::new();
        for text in labels.iter().flat_map(|(name, value)| [name, value.as_str()]) {
            if !symbols.contains(&text) {
                symbols.push(text);
            }
            indexes.extend(varint(symbols.iter().position(|&one| one == text).unwrap() as u64));
        }
        series.extend(nest(5, &[blob(1, indexes), blob(2, num(2, 7))]));
    }
    symbols.iter().flat_map(|symbol| blob(4, symbol)).chain(series).collect()
}

fn scrape(all: &[Labels]) -> Vec<u8> {
    let gauge = blob(2, [tag(1, 1), 1.5_f64.to_le_bytes().into()].concat());
    let series = |labels| nest(4, &[pairs(1, labels, |value| value.into()), gauge.clone()]);
    delimited(&[blob(1, "requests"), num(3, 1), all.iter().flat_map(series).collect()].concat())
}

#[test]
fn cardinality_saves_what_an_export_without_the_label_does() {
    let scratch = Scratch::empty();
    for encode in [otlp, remote_write, remote_write_2, scrape] {
        let with = encode(&series_of(50));
        let without = encode(&series_of(0));
        scratch.save("with.pb", &with).save("without.pb", &without);
        let found = advice(&scratch, "with.pb", "cardinality").unwrap();
        assert_says(found["edit"].as_str().unwrap(), &["\"user\"", "150 that", "into 3"]);
        assert_saves(&found, with.len() - without.len());
        assert_eq!(advice(&scratch, "without.pb", "cardinality"), None);
    }
}

#[test]
fn a_series_with_an_unknown_symbol_does_not_hide_the_later_ones() {
    let whole = remote_write_2(&series_of(50));
    // Symbols come first, so the first series begins at the first tag of field 5.
    let symbol_bytes = whole.windows(3).position(|bytes| bytes[0] == 0x2a && bytes[2] == 0x0a);
    let (symbols, series) = whole.split_at(symbol_bytes.unwrap());
    let broken = nest(5, &[blob(1, [varint(1), varint(9999)].concat()), blob(2, num(2, 7))]);
    let scratch = Scratch::empty();
    scratch.save("in.pb", [symbols, &broken, series].concat());
    let found = advice(&scratch, "in.pb", "cardinality").unwrap();
    assert_says(found["edit"].as_str().unwrap(), &["\"user\"", "150 that"]);
}

#[test]
fn neither_buckets_nor_later_samples_are_cardinality() {
    let scratch = Scratch::empty();
    let bucket = |bound: u32| vec![("__name__", "time".to_owned()), ("le", bound.to_string())];
    for encode in [otlp, remote_write, scrape] {
        scratch.save("buckets.pb", encode(&Vec::from_iter((0..50).map(bucket))));
        assert_eq!(advice(&scratch, "buckets.pb", "cardinality"), None);
    }
    scratch.save("samples.pb", remote_write(&series_of(1)).repeat(50));
    assert_eq!(advice(&scratch, "samples.pb", "cardinality"), None);
}

#[test]
fn a_trim_warns_only_if_it_makes_series_equal() {
    let scratch = Scratch::empty();
    scratch.save("in.pb", otlp(&series_of(50)));
    let warnings = |name: &str| {
        let command = format!("trim in.pb --by attribute --drop '**.attributes[\"{name}\"]'");
        scratch.json_in_any_batches(&command)["warnings"].to_string()
    };
    assert_says(&warnings("user"), &["147 series equal"]);
    assert_eq!(warnings("__name__"), "[]");
}

#[test]
fn a_series_counts_once_wherever_and_however_often_it_comes() {
    let scratch = Scratch::empty();
    let export = otlp(&series_of(50));
    scratch.save("batch.pb", Vec::from_iter(series_of(50).chunks(1).flat_map(otlp)));
    scratch.save("joined.pb", export.repeat(3)).save("stream.pb", delimited(&export).repeat(3));
    for name in ["batch.pb", "joined.pb", "stream.pb"] {
        assert_says(&scratch.run(&format!("advise {name}")).out, &["so 150 series become 3\n"]);
        let command = format!("trim {name} --by attribute --drop '**.attributes[\"user\"]'");
        assert_says(&scratch.run(&command).err, &[" 147 series equal"]);
    }
}

#[test]
fn series_of_two_resources_are_equal_only_without_what_tells_them_apart() {
    let of_pod = |pod: &str| {
        let resource = pairs(1, &vec![("pod", pod.to_owned())], |value| blob(1, value));
        let point = blob(1, [tag(3, 1), vec![1; 8]].concat());
        nest(1, &[blob(1, resource), blob(2, nest(2, &[blob(1, "up"), blob(5, point)]))])
    };
    let scratch = Scratch::empty();
    scratch.save("in.pb", [of_pod("a"), of_pod("b")].concat());
    let trimmed = scratch.run("trim in.pb --by attribute --drop '**.attributes[\"pod\"]'");
    assert_says(&trimmed.err, &["makes 1 series equal to another"]);
}

#[test]
fn compression_that_a_protocol_provides_breaks_no_reader() {
    let scratch = Scratch::new();
    let books = book("Emma", 30).repeat(90);
    scratch.save("otlp.pb", otlp(&series_of(50))).save("write.pb", remote_write(&series_of(50)));
    scratch.save("calls.grpc", grpc(0, &books)).save("plain.pb", books);
    for (arguments, start, breaks) in [
        ("otlp.pb".to_owned(), "send it with gzip", false),
        ("write.pb".to_owned(), "send it with snappy", false),
        (format!("calls.grpc {SHELF}"), "send it with gzip", false),
        (format!("plain.pb {SHELF}"), "store or send it", true),
    ] {
        let found = advice(&scratch, &arguments, "compress").unwrap();
        assert!(found["edit"].as_str().unwrap().starts_with(start), "{found}");
        assert_eq!(found["breaks_readers"], breaks);
    }
}

#[test]
fn text_has_no_edit_to_a_built_in_schema() {
    let scratch = Scratch::empty();
    scratch.save("in.pb", otlp(&series_of(50)));
    assert!(advice(&scratch, "in.pb", "constant").is_some());
    for format in ["tree", "markdown"] {
        let text = scratch.run(&format!("advise in.pb -n 0 --format {format}")).exits(0).out;
        assert!(!text.contains("constant") && !text.contains("duplicates"), "{text}");
        assert_says(&text, &["cardinality"]);
    }
}

#[test]
fn text_has_a_line_for_each_of_ten_entries() {
    let scratch = Scratch::empty();
    let fields = String::from_iter((1..16).map(|at| format!("optional int32 f{at} = {at};")));
    scratch.save("m.proto", format!("message M {{ {fields} }}"));
    scratch.save("m.pb", Vec::from_iter((1..16).flat_map(|at| num(at, u64::MAX))));
    let text = scratch.run("advise m.pb --proto m.proto --type M").exits(0).out;
    assert_eq!(text.lines().filter(|line| line.contains('%')).count(), 10, "{text}");
    assert!(text.lines().count() <= 20 && text.lines().all(|line| line.len() <= 80), "{text}");
}

#[test]
fn a_remote_write_is_measured_and_written_in_snappy() {
    let scratch = Scratch::empty();
    let plain = remote_write(&series_of(50));
    scratch.save("sent", snap::raw::Encoder::new().compress_vec(&plain).unwrap());
    scratch.save("plain", plain);
    let found = scratch.run("trim sent --drop **.samples --format json").json();
    assert_eq!(column(&found["costs"], "codec"), ["snappy"]);

    scratch.run("trim sent --drop **.samples --write sent.out").exits(0);
    scratch.run("trim plain --drop **.samples --write plain.out").exits(0);
    let inflated = snap::raw::Decoder::new().decompress_vec(&scratch.read("sent.out")).unwrap();
    assert_eq!(inflated, scratch.read("plain.out"));
}
