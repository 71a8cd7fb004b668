//! The external data of ONNX tensors.

use protoprofile::Profiler;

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
    check("").refuses(&["w.bin", "external = false"]);
    check("external = false").exits(0);
    scratch.save("w.bin", [0; 100]);
    check("").exits(0);
    scratch.save("w.bin", [0; 5000]);
    check("").exits(1);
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
