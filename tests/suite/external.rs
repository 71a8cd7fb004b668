//! The external data of ONNX tensors and Core ML weights.

use protoprofile::{Cost, Input, Profiler};

use crate::support::*;

/// A model whose tensors each have an offset into `w.bin` and, unless it is empty, a length.
fn model(ranges: &[(u64, &str)]) -> Vec<u8> {
    let entry = |key: &str, value: &str| nest(13, &[blob(1, key), blob(2, value)]);
    let tensor = |&(offset, length): &(u64, &str)| {
        let length = if length.is_empty() { Vec::new() } else { entry("length", length) };
        let place = [entry("location", "w.bin"), entry("offset", &offset.to_string())].concat();
        nest(5, &[blob(8, "w"), place, length, num(14, 1)])
    };
    [num(1, 8), nest(7, &Vec::from_iter(ranges.iter().map(tensor)))].concat()
}

fn onnx() -> Profiler<'static> {
    detecting().root_type("onnx.ModelProto")
}

#[test]
fn what_encloses_external_data_grows_by_it_at_any_depth() {
    let bytes = model(&[(20, "90000000"), (0, "5"), (5, "5"), (10, "5"), (15, "5")]);
    for depth in 1..6 {
        for by in [onnx(), onnx().split_by("TensorProto.name")] {
            let found = profile(&by.clone().depth(depth), &bytes);
            assert_eq!(found.total_bytes(), bytes.len() as u64 + 90_000_020, "{depth}");
            assert_eq!(
                profile(&by.external(false).depth(depth), &bytes).total_bytes(),
                bytes.len() as u64
            );
        }
    }
    let found = profile(&onnx(), &bytes);
    assert_eq!(row(&found, "graph.initializer.(external)").count, 5);
    assert!(row(&found, "graph.initializer").max > 90_000_000);
    assert_says(&found.warnings().concat(), &["w.bin"]);
}

#[test]
fn each_stored_byte_counts_once() {
    let scratch = Scratch::new();
    let bytes = model(&[(0, "1000"), (0, "1000"), (500, "1000"), (1500, "")]);
    let members = [("m.onnx", bytes.clone()), ("w.bin", vec![0xff; 5000])];
    scratch.save("out/m.onnx", &bytes).save("out/w.bin", &members[1].1);
    scratch.save("out.zip", zipped(&members)).save("out.tar", tarred(&members));
    for input in ["out/m.onnx", "out", "out.zip", "out.tar"] {
        let report = scratch.run(&format!("{input} --type m.onnx=ModelProto --format json")).json();
        assert_eq!(
            [&report["total_bytes"], &report["input_bytes"]],
            [bytes.len() + 5000; 2],
            "{input}"
        );
    }
}

#[test]
fn a_budget_holds_the_data_file_and_needs_it() {
    let scratch = Scratch::new();
    scratch.save("m.onnx", model(&[(0, "100")]));
    let check = |setting: &str| {
        let budgets = format!("type = 'ModelProto'\n{setting}\n[[budget]]\nmax_bytes = 5000");
        scratch.save("protoprofile.toml", budgets).run("check m.onnx")
    };
    check("").refuses(&["w.bin", "`external`"]);
    check("external = false").exits(0);
    scratch.save("w.bin", [0; 100]);
    check("").exits(0);
    scratch.save("w.bin", [0; 5000]);
    check("").exits(1);
}

#[test]
fn a_compressed_budget_holds_the_whole_data_file() {
    let scratch = Scratch::new();
    scratch.save("out/m.onnx", model(&[(0, "100")]));
    for sum in [false, true] {
        let budget = format!("[[budget]]\ncompressed = true\nsum = {sum}\nmax_growth = 0");
        scratch.save("protoprofile.toml", format!("inputs = ['out']\ncost = 'gzip'\n{budget}"));
        scratch.save("out/w.bin", [0xff; 100]).run("check --save-baseline main.sizes").exits(0);
        scratch.run("check --baseline main.sizes").exits(0);
        let grown = scratch.save("out/w.bin", [0xff; 900]).run("check --baseline main.sizes");
        assert_says(&grown.exits(1).out, &["+800 B", "w.bin"]);
    }
}

#[test]
fn data_that_has_become_external_does_not_pass_the_budget_of_its_field() {
    let scratch = Scratch::new();
    scratch.save("m.onnx", model(&[(0, "900")])).save("w.bin", [0; 900]);
    let check = |path: &str| {
        let budgets = format!("type = 'ModelProto'\n[[budget]]\npath = '{path}'\nmax_bytes = 99");
        scratch.save("protoprofile.toml", budgets).run("check m.onnx")
    };
    check("**.raw_data").refuses(&["(external) (900 bytes)"]);
    check("**.name").exits(0);
}

#[test]
fn a_result_does_not_replace_a_data_file() {
    let scratch = Scratch::new();
    scratch.save("m.onnx", [model(&[(0, "100")]), blob(6, "a note")].concat());
    scratch.save("w.bin", [0; 100]).save("protoprofile.toml", "[[budget]]\nmax_bytes = 999");
    scratch.run("m.onnx --format json -o w.bin").refuses(&["--force"]);
    for command in [
        "m.onnx --format json -o",
        "m.onnx --depth 1 --external=false --format json -o",
        "diff m.onnx m.onnx --format json -o",
        "advise m.onnx --format json -o",
        "check m.onnx --format json -o",
        "check m.onnx --format sizes --save-baseline",
        "trim m.onnx --drop doc_string --write",
    ] {
        scratch.run(&format!("{command} w.bin --force")).refuses(&["is never overwritten"]);
        assert_eq!(scratch.read("w.bin"), [0; 100], "{command}");
    }
    let trimmed = scratch.run("trim m.onnx --drop doc_string --write small.onnx");
    assert_says(&trimmed.exits(0).err, &["only with its data files beside it, such as w.bin"]);
}

#[test]
fn the_option_is_no_mismatch_without_external_data() {
    let scratch = Scratch::new();
    scratch.run("trace.pb without.sizes --external=false").exits(0);
    assert_says(
        &scratch.run("diff without.sizes trace.pb --external").exits(0).out,
        &["No path changed"],
    );
}

#[test]
fn a_report_remembers_external_data_that_it_left_out() {
    let scratch = Scratch::new();
    scratch.save("m.onnx", model(&[(0, "100")]));
    let report = scratch.run("m.onnx --type ModelProto --external=false --format json").json();
    assert_eq!(report["has_external_data"], true);
    // A report of today needs no warning for that, and one of an earlier release has no key.
    for left_out in ["warnings", "has_external_data"] {
        let mut stored = report.clone();
        stored.as_object_mut().unwrap().remove(left_out);
        scratch.save("old.json", stored.to_string());
        assert_says(&scratch.run("diff old.json m.onnx").exits(0).out, &["No path changed"]);
    }
}

#[test]
fn only_its_data_location_makes_a_tensor_external() {
    let entries = [
        nest(13, &[blob(1, "location"), blob(2, "w.bin")]),
        nest(13, &[blob(1, "length"), blob(2, "5000")]),
    ]
    .concat();
    for (tensor, external_bytes) in [
        (entries.clone(), 0),
        ([entries.clone(), num(14, 0)].concat(), 0),
        ([num(14, 1), entries.clone(), num(14, 0)].concat(), 0),
        ([num(14, 1), entries].concat(), 5000),
    ] {
        let model = nest(7, &[blob(5, &tensor)]);
        for (root, bytes) in [("onnx.ModelProto", &model), ("onnx.TensorProto", &tensor)] {
            let found = profile(&detecting().root_type(root), bytes);
            assert_eq!(found.total_bytes(), bytes.len() as u64 + external_bytes);
            assert_eq!(found.warnings().is_empty(), external_bytes == 0);
        }
    }
}

#[test]
fn external_data_costs_its_raw_size_at_any_depth() {
    let bytes = model(&[(0, "90000"), (0, "90000"), (90000, "500")]);
    let gzip = onnx().cost(Cost::GZIP);
    let own = profile(&gzip.clone().external(false), &bytes).compressed_bytes().unwrap();
    for depth in 1..5 {
        for by in [gzip.clone(), gzip.clone().split_by("tensor")] {
            let found = profile(&by.depth(depth), &bytes);
            assert_eq!(found.compressed_bytes(), Some(own + 90_500), "{depth}");
            assert!(row(&found, "graph").compressed_bytes > Some(90_500));
            assert_says(&found.notes().concat(), &["raw size"]);
        }
    }
    let found = profile(&gzip, &bytes);
    assert_eq!(row(&found, "graph.initializer.(external)").compressed_bytes, Some(90_500));
    let offsets = (0..300).map(|index| (index << 33, "4000000000000"));
    gzip.profile(Input::bytes(&model(&Vec::from_iter(offsets)))).unwrap();
}

#[test]
fn the_cost_of_external_data_is_saved() {
    let scratch = Scratch::new();
    scratch.save("m.onnx", model(&[(0, "5000")])).save("w.bin", [0; 5000]);
    scratch.run("m.onnx m.sizes --type ModelProto --cost zstd").exits(0);
    let direct = scratch.run("m.onnx --type ModelProto --cost zstd --format json").json();
    assert!(direct["cost"]["compressed_bytes"].as_u64() > Some(5000));
    assert_eq!(scratch.run("m.sizes --format json").json()["cost"], direct["cost"]);
}

const FLOAT16: u64 = 10;
const UINT3: u64 = 39;
const MODEL_FILE: &str = "Data/com.apple.CoreML/model.mlmodel";
const WEIGHT_FILE: &str = "Data/com.apple.CoreML/weights/weight.bin";

/// A constant of a Core ML program: its name, data type, shape and size in bytes.
type Weight = (&'static str, u64, &'static [u64], usize);

const WEIGHTS: [Weight; 2] = [("dense", FLOAT16, &[100, 30], 6000), ("palette", UINT3, &[11], 5)];

/// The model and the weight file of a Core ML package.
fn core_ml_package(weights: &[Weight]) -> (Vec<u8>, Vec<u8>) {
    let mut file = [(weights.len() as u32).to_le_bytes(), 2_u32.to_le_bytes()].concat();
    let mut operations = Vec::new();
    for &(name, data_type, shape, bytes) in weights {
        let offset = file.len().next_multiple_of(64);
        file.resize(offset, 0);
        file.extend([0xdead_beef_u32, 1].map(u32::to_le_bytes).concat());
        file.extend([bytes as u64, offset as u64 + 64].map(u64::to_le_bytes).concat());
        file.resize(offset + 64, 0);
        file.resize(offset + 64 + bytes, 0x55);

        let dimensions = shape.iter().flat_map(|&size| blob(3, blob(1, num(1, size))));
        let value_type = nest(1, &[num(1, data_type), dimensions.collect()]);
        let place = nest(5, &[blob(1, "@model_path/weights/weight.bin"), num(2, offset as u64)]);
        let attribute = nest(5, &[blob(1, "val"), nest(2, &[blob(2, value_type), place])]);
        operations.push(nest(3, &[blob(1, "const"), blob(3, blob(1, name)), attribute]));
    }
    let function = nest(3, &[blob(1, "CoreML6"), nest(2, &operations)]);
    let program = nest(2, &[blob(1, "main"), blob(2, function)]);
    let feature = |number, name| nest(number, &[blob(1, name), blob(3, blob(5, ""))]);
    let description = nest(2, &[feature(1, "x"), feature(10, "y")]);
    ([num(1, 7), description, blob(502, program)].concat(), file)
}

/// The external bytes beneath each layer of a report, largest first.
fn external_rows(report: &serde_json::Value) -> Vec<(String, u64)> {
    let mut rows = Vec::new();
    for row in report["fields"].as_array().unwrap() {
        let path = row["path"].as_str().unwrap();
        if path.ends_with("(external)") {
            rows.push((path.split('"').nth(1).unwrap().into(), row["bytes"].as_u64().unwrap()));
        }
    }
    rows
}

#[test]
fn core_ml_weights_count_once_under_their_layers() {
    let (model, weights) = core_ml_package(&WEIGHTS);
    let members = [(MODEL_FILE, model.clone()), (WEIGHT_FILE, weights.clone())];
    let scratch = Scratch::new();
    scratch.save("net.zip", zipped(&members));
    for (name, bytes) in &members {
        scratch.save(&format!("net.mlpackage/{name}"), bytes);
    }
    for input in ["net.mlpackage", "net.zip", &format!("net.mlpackage/{MODEL_FILE}")] {
        let report = scratch.json_in_any_batches(&format!("{input} --by layer"));
        assert_eq!(external_rows(&report), [("dense".into(), 6000), ("palette".into(), 5)]);
        assert_eq!(report["total_bytes"], model.len() + 6005, "{input}");
        assert_eq!(report["input_bytes"], model.len() + weights.len(), "{input}");
    }
}

#[test]
fn the_header_of_a_blob_gives_its_size() {
    let (model, weights) = core_ml_package(&[("new", 99, &[7], 700), ("wrong", FLOAT16, &[7], 90)]);
    let scratch = Scratch::new();
    scratch.save(MODEL_FILE, model).save(WEIGHT_FILE, weights);
    let report = scratch.run("Data --by layer --format json").json();
    assert_eq!(external_rows(&report), [("new".into(), 700), ("wrong".into(), 90)]);
}

#[test]
fn a_core_ml_model_needs_its_whole_weight_file() {
    let (model, weights) = core_ml_package(&WEIGHTS);
    let scratch = Scratch::new();
    scratch.save(MODEL_FILE, &model).save("protoprofile.toml", "[[budget]]\nmax_bytes = 50000");
    let alone = scratch.run("Data --format json");
    assert_says(&alone.err, &["weight.bin", "missing"]);
    assert_eq!(alone.json()["total_bytes"], model.len() + 6005);
    scratch.run("check Data").exits(2);
    for (content, code) in [(&weights[..3000], 2), (&[0; 9000], 2), (&weights, 0)] {
        scratch.save(WEIGHT_FILE, content).run("check Data").exits(code);
    }
}

#[test]
fn data_that_two_models_share_is_left_out_once() {
    let scratch = Scratch::empty();
    scratch.save("a.onnx", model(&[(0, "1000")])).save("b.onnx", model(&[(500, "1000")]));
    scratch.save("w.bin", [0xff; 1500]);
    let run = scratch.run("report a.onnx b.onnx --type ModelProto --external=false").exits(0);
    assert_says(&run.err, &["1,500 bytes of tensors"]);
}
