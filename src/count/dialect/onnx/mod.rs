//! ONNX models.

mod external_data;
mod initializers;
mod nodes;
mod numbers;

use self::external_data::{DATA_LOCATION, EXTERNAL_DATA, read_reference};
use self::nodes::{NAME_OF_CONSTANT, NodeTracker};
use self::numbers::{
    DATA_TYPE, DIMS, GRAPH, INITIALIZER, IR_VERSION, NODE, OP_TYPE, OUTPUT, TENSOR_NAME,
};
use super::reading::integers;
use super::{
    Dialect, Evidence, ExternalDataFormat, Hint, KeySpec, KnownRoot, ModelFormat, NamedKey,
    PartialPayload, Tracking,
};
use crate::base::wire::LENGTH;

pub static DIALECT: Dialect = Dialect {
    roots: &[KnownRoot::new("onnx.ModelProto", model), KnownRoot::new("onnx.TensorProto", tensor)],
    noun: "ONNX models",
    keys: &[
        NamedKey::new(
            "tensor",
            "tensors by their name, and that of a Constant by its output",
            &[KeySpec::Interned("onnx.TensorProto.name", NAME_OF_CONSTANT)],
        ),
        NamedKey::new(
            "dtype",
            "tensors, by their type, such as FLOAT16",
            &[KeySpec::Enum("onnx.TensorProto.data_type", "onnx.TensorProto.DataType")],
        ),
        NamedKey {
            name: "op",
            about: "nodes by their operator, and initializers by that of their first consumer",
            alternative: Some("tensor"),
            splits: &[
                KeySpec::Field("onnx.NodeProto.op_type"),
                KeySpec::IdField("onnx.TensorProto.name"),
            ],
        },
    ],
    hints: &[
        Hint::by("onnx.TensorProto", "Tensors", "See which", "tensor").only_if_one_stands_out(),
        Hint::by("onnx.NodeProto", "Nodes", "See the operators", "op"),
        Hint::by("onnx.TensorProto", "Tensors", "See their types", "dtype"),
    ],
    tracking: Some(Tracking::plain(&["onnx.NodeProto"], &[], |wanted, _| {
        Box::new(NodeTracker::new(wanted))
    })),
    external: Some(ExternalDataFormat {
        referring_type: "onnx.TensorProto",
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
    models: Some(ModelFormat {
        // A tensor on its own is data, and no model.
        type_prefixes: &[
            "onnx.ModelProto",
            "onnx.GraphProto",
            "onnx.FunctionProto",
            "onnx.NodeProto",
        ],
        droppable_fields: &["doc_string", "metadata_props", "value_info"],
    }),
    weights: Some(initializers::WEIGHTS),
    ..Dialect::PLAIN
};

/// A model has a small version number, and a graph of operators or of named, typed tensors.
fn model(model: PartialPayload) -> Evidence {
    // In a model, and in each of its imports.
    const OPSET_IMPORT: u32 = 8;
    const VERSION: u32 = 2;
    let is_small = |number: Option<u64>| matches!(number, Some(1..100));
    if !is_small(model.integer(IR_VERSION)) {
        return Evidence::None;
    }
    let is_node = |node: PartialPayload| {
        node.any(&[OP_TYPE], PartialPayload::is_identifier) && node.has_text(OUTPUT)
    };
    let has_type = |tensor: PartialPayload| is_small(tensor.integer(DATA_TYPE));
    let is_tensor = |tensor: PartialPayload| {
        tensor.has_text(TENSOR_NAME)
            && (has_type(tensor) || tensor.has(EXTERNAL_DATA.number(), LENGTH))
    };
    let has_graph =
        model.any(&[GRAPH, NODE], is_node) || model.any(&[GRAPH, INITIALIZER], is_tensor);
    let has_opset_version = model.any(&[OPSET_IMPORT], |opset| is_small(opset.integer(VERSION)));
    let has_typed_tensor = model.any(&[GRAPH, INITIALIZER], has_type);
    Evidence::strong_if(has_graph).or_weak_if(has_opset_version || has_typed_tensor)
}

/// The data of a tensor is as long as its shape and its type say.
fn tensor(tensor: PartialPayload) -> Evidence {
    /// The raw data, and the packed floats and doubles.
    const DATA: [u32; 3] = [9, 4, 10];
    /// The size of an element, indexed by `TensorProto.DataType`, up to `BFLOAT16`. It is 0 for
    /// `UNDEFINED` and `STRING`.
    const ELEMENT_BYTES: [u64; 17] = [0, 4, 1, 1, 2, 2, 4, 8, 0, 1, 2, 8, 4, 8, 8, 16, 2];
    let data_type = tensor.integer(DATA_TYPE).unwrap_or(0).try_into().unwrap_or(usize::MAX);
    let element_bytes = ELEMENT_BYTES.get(data_type).copied().unwrap_or(0);
    let bytes = integers(tensor.0, DIMS).try_fold(element_bytes, u64::checked_mul).unwrap_or(0);
    let has_data =
        bytes > 0 && DATA.iter().any(|&field| tensor.declared_length(field) == Some(bytes));
    let has_shape_or_name =
        integers(tensor.0, DIMS).next().is_some() || tensor.has_text(TENSOR_NAME);
    Evidence::strong_if(has_data && has_shape_or_name)
}
