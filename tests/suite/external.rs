//! The external data of ONNX tensors.

use protoprofile::Profiler;

use crate::support::*;

fn model(lengths: &[&str]) -> Vec<u8> {
    let entry = |key: &str, value: &str| nest(13, &[blob(1, key), blob(2, value)]);
    let tensor = |length: &&str| {
        nest(5, &[blob(8, "w"), entry("location", "w.bin"), entry("length", length)])
    };
    [num(1, 8), nest(7, &Vec::from_iter(lengths.iter().map(tensor)))].concat()
}

fn onnx() -> Profiler<'static> {
    detecting().root_type("onnx.ModelProto")
}

#[test]
fn what_encloses_external_data_grows_by_it_at_any_depth() {
    let bytes = model(&["90000000", "5", "5", "5", "5"]);
    for depth in 1..6 {
        for by in [onnx(), onnx().split_by("TensorProto.name")] {
            let found = profile(&by.clone().external(true).depth(depth), &bytes);
            assert_eq!(found.total_bytes(), bytes.len() as u64 + 90_000_020, "{depth}");
            assert_says(
                &profile(&by.depth(depth), &bytes).warnings().concat(),
                &["90,000,020 bytes", "--external"],
            );
        }
    }
    let found = profile(&onnx().external(true), &bytes);
    assert_eq!((row(&found, "graph.initializer.(external)").count, found.warnings()), (5, &[][..]));
    assert!(row(&found, "graph.initializer").max > 90_000_000);
}

#[test]
fn data_without_a_length_is_told_of() {
    assert_says(
        &profile(&onnx().external(true), &model(&["7", "many"])).warnings().concat(),
        &["1 tensor", "no stated length"],
    );
}

#[test]
fn a_budget_adds_it_to_the_file() {
    let scratch = Scratch::new();
    scratch.save("m.onnx", model(&["5000"]));
    for (external, code) in [(false, 0), (true, 1)] {
        scratch.save(
            "protoprofile.toml",
            format!("type = 'ModelProto'\nexternal = {external}\n[[budget]]\nmax_bytes = 5000"),
        );
        scratch.run("check m.onnx").exits(code);
    }
}
