//! ONNX models.

mod consumers;

use super::DataReference;
use super::{
    Dialect, Evidence, External, Hint, KeySpec, KnownRoot, NamedKey, PartialPayload, Tracking,
    tagged,
};
use crate::base::setting::Setting::{Format, SplitBy};
use crate::base::wire::{LENGTH, Tag};

pub const DIALECT: Dialect = Dialect {
    roots: &[KnownRoot::new("onnx.ModelProto", evidence)],
    noun: "ONNX models",
    keys: &[
        NamedKey {
            name: "tensor",
            about: "tensors, by their name",
            otherwise: None,
            splits: &[KeySpec::Field("onnx.TensorProto.name")],
        },
        NamedKey {
            name: "dtype",
            about: "tensors, by their type, such as FLOAT16",
            otherwise: None,
            splits: &[KeySpec::Enum("onnx.TensorProto.data_type", "onnx.TensorProto.DataType")],
        },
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
        Hint {
            type_name: "onnx.TensorProto",
            subject: "Tensors",
            lead: "See which",
            runs: &[
                &[(SplitBy, "tensor"), (Format, "top")],
                &[(SplitBy, "dtype"), (Format, "top")],
            ],
        },
        Hint {
            type_name: "onnx.NodeProto",
            subject: "Nodes",
            lead: "See the operators",
            runs: &[&[(SplitBy, "op"), (Format, "top")]],
        },
    ],
    tracking: Some(Tracking {
        scope: "onnx.NodeProto",
        interned: &[],
        slots_for: |_| None,
        read_ahead: None,
        tracker: |_, _| Box::<consumers::Consumers>::default(),
    }),
    external: Some(External {
        holder: "onnx.TensorProto",
        reference: Tag::new(13, LENGTH),
        read: external_data,
        noun: "tensor",
    }),
    ..Dialect::PLAIN
};

/// A model has a small version number, and a graph of operators or of named, typed tensors.
fn evidence(model: PartialPayload) -> Evidence {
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
    Evidence::graded(
        model.any(GRAPH_NODE, is_node) || model.any(GRAPH_INITIALIZER, is_tensor),
        model.any(OPSET_IMPORT, |opset| is_small(opset.integer(2)))
            || model.any(GRAPH_INITIALIZER, |tensor| is_small(tensor.integer(2))),
    )
}

/// An entry is a key and a value, both text.
fn external_data(entry: &[u8], reference: &mut DataReference) {
    /// No data file is this large, and sums of smaller sizes cannot overflow.
    const ABSURD_BYTES: u64 = 1 << 42;
    let text = |number| {
        let field = tagged(entry, Tag::new(number, LENGTH)).last();
        String::from_utf8_lossy(field.map_or(&[], |field| field.payload))
    };
    let value = text(2);
    let size = value.trim().parse().ok().filter(|&bytes| bytes < ABSURD_BYTES);
    match &*text(1) {
        "location" => reference.location = Some(value.into_owned()),
        "offset" => reference.offset = size,
        "length" => reference.length = size,
        _ => {}
    }
}
