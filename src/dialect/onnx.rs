//! ONNX models.

use super::{Dialect, Evidence, Glimpse, KnownRoot, SplitHint};
use crate::wire::LENGTH;

pub const DIALECT: Dialect = Dialect {
    roots: &[KnownRoot::new("onnx.ModelProto", evidence)],
    hints: &[
        SplitHint { type_name: "onnx.TensorProto", subject: "Tensors", split: "TensorProto.name" },
        SplitHint { type_name: "onnx.NodeProto", subject: "Nodes", split: "NodeProto.op_type" },
    ],
    notes: &[(
        "onnx.TensorProto.external_data",
        "this model keeps tensors in external data files, which are not counted",
    )],
    ..Dialect::PLAIN
};

/// A model has a small version number, and a graph of operators or of named, typed tensors.
fn evidence(model: Glimpse) -> Evidence {
    const IR_VERSION: u32 = 1;
    const GRAPH_NODE: &[u32] = &[7, 1];
    const GRAPH_INITIALIZER: &[u32] = &[7, 5];
    const OPSET_IMPORT: &[u32] = &[8];
    let is_small = |number: Option<u64>| number.is_some_and(|it| (1..100).contains(&it));
    if !is_small(model.integer(IR_VERSION)) {
        return Evidence::None;
    }
    let is_node = |node: Glimpse| {
        let (output, op_type) = (&[2], &[4]);
        node.any(op_type, Glimpse::is_identifier) && node.any(output, Glimpse::is_text)
    };
    let is_tensor = |tensor: Glimpse| {
        let (data_type, name, external_data) = (2, &[8], 13);
        tensor.any(name, Glimpse::is_text)
            && (is_small(tensor.integer(data_type)) || tensor.has(external_data, LENGTH))
    };
    Evidence::graded(
        model.any(GRAPH_NODE, is_node) || model.any(GRAPH_INITIALIZER, is_tensor),
        model.any(OPSET_IMPORT, |opset| is_small(opset.integer(2)))
            || model.any(GRAPH_INITIALIZER, |it| is_small(it.integer(2))),
    )
}
