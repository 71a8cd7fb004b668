//! ONNX models.

use super::{Dialect, SplitHint};

pub const DIALECT: Dialect = Dialect {
    roots: &["onnx.ModelProto"],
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
