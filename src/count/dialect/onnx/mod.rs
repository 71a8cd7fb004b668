//! ONNX models.

mod external_data;
mod initializers;
mod nodes;
mod numbers;

use self::external_data::{DATA_LOCATION, EXTERNAL_DATA, read_reference};
use self::nodes::{NodeTracker, TENSOR_NAME};
use super::description::Dialect;
use super::evidence::{Evidence, KnownRoot, PartialPayload};
use super::external::External;
use super::hint::Hint;
use super::keys::{KeySpec, NamedKey};
use super::reading::integers;
use super::tracking::Tracking;
use crate::base::wire::LENGTH;

pub static DIALECT: Dialect = Dialect {
    roots: &[KnownRoot::new("onnx.ModelProto", model), KnownRoot::new("onnx.TensorProto", tensor)],
    noun: "ONNX models",
    keys: &[
        NamedKey::new(
            "tensor",
            "tensors by their name, and that of a Constant by its output",
            &[KeySpec::Interned("onnx.TensorProto.name", TENSOR_NAME)],
        ),
        NamedKey::new(
            "dtype",
            "tensors, by their type, such as FLOAT16",
            &[KeySpec::Enum("onnx.TensorProto.data_type", "onnx.TensorProto.DataType")],
        ),
        NamedKey {
            name: "op",
            about: "nodes by their operator, and initializers by that of their first consumer",
            otherwise: Some("tensor"),
            splits: &[
                KeySpec::Field("onnx.NodeProto.op_type"),
                KeySpec::IdField("onnx.TensorProto.name"),
            ],
        },
    ],
    hints: &[
        Hint::by("onnx.TensorProto", "Tensors", "See which", "tensor").if_sizes_differ(),
        Hint::by("onnx.NodeProto", "Nodes", "See the operators", "op"),
        Hint::by("onnx.TensorProto", "Tensors", "See their types", "dtype"),
    ],
    tracking: Some(Tracking::plain(&["onnx.NodeProto"], &[], |wanted, _| {
        Box::new(NodeTracker::new(wanted))
    })),
    external: Some(External {
        holder: "onnx.TensorProto",
        fields: &[EXTERNAL_DATA, DATA_LOCATION],
        inline_fields: &[
            "raw_data",
            "float_data",
            "double_data",
            "int32_data",
            "int64_data",
            "uint64_data",
        ],
        read: read_reference,
    }),
    weights: Some(initializers::WEIGHTS),
    ..Dialect::PLAIN
};

/// A model has a small version number, and a graph of operators or of named, typed tensors.
fn model(model: PartialPayload) -> Evidence {
    const IR_VERSION: u32 = 1;
    const GRAPH_NODE: &[u32] = &[7, 1];
    const GRAPH_INITIALIZER: &[u32] = &[7, 5];
    const OPSET_IMPORT: &[u32] = &[8];
    let is_small = |number: Option<u64>| number.is_some_and(|number| (1..100).contains(&number));
    if !is_small(model.integer(IR_VERSION)) {
        return Evidence::None;
    }
    let is_node = |node: PartialPayload| {
        let output = &[2];
        let op_type = &[4];
        node.any(op_type, PartialPayload::is_identifier)
            && node.any(output, PartialPayload::is_text)
    };
    let is_tensor = |tensor: PartialPayload| {
        let data_type = 2;
        let name = &[8];
        let external_data = 13;
        tensor.any(name, PartialPayload::is_text)
            && (is_small(tensor.integer(data_type)) || tensor.has(external_data, LENGTH))
    };
    let has_graph = model.any(GRAPH_NODE, is_node) || model.any(GRAPH_INITIALIZER, is_tensor);
    let has_opset_version = model.any(OPSET_IMPORT, |opset| is_small(opset.integer(2)));
    let has_data_type = model.any(GRAPH_INITIALIZER, |tensor| is_small(tensor.integer(2)));
    Evidence::strong_if(has_graph).or_weak_if(has_opset_version || has_data_type)
}

/// The data of a tensor is as long as its shape and its type say.
fn tensor(tensor: PartialPayload) -> Evidence {
    const DIMS: u32 = 1;
    const DATA_TYPE: u32 = 2;
    const NAME: &[u32] = &[8];
    /// The raw data, and the packed floats and doubles.
    const DATA: [u32; 3] = [9, 4, 10];
    /// The bytes of an element, from `FLOAT`, which is type 1, to `BFLOAT16`. Strings have none.
    const ELEMENT_BYTES: [u64; 17] = [0, 4, 1, 1, 2, 2, 4, 8, 0, 1, 2, 8, 4, 8, 8, 16, 2];
    let data_type = tensor.integer(DATA_TYPE).unwrap_or(0).try_into().unwrap_or(usize::MAX);
    let element_bytes = ELEMENT_BYTES.get(data_type).copied().unwrap_or(0);
    let bytes = integers(tensor.0, DIMS).try_fold(element_bytes, u64::checked_mul).unwrap_or(0);
    let has_data =
        bytes > 0 && DATA.iter().any(|&field| tensor.declared_length(field) == Some(bytes));
    let is_described =
        integers(tensor.0, DIMS).next().is_some() || tensor.any(NAME, PartialPayload::is_text);
    Evidence::strong_if(has_data && is_described)
}
