//! TensorFlow's graphs, saved models and examples.

use super::{Dialect, Evidence, Hint, KnownRoot, PartialPayload};
use crate::base::setting::Setting::{Format, SplitBy};
use crate::base::wire::{LENGTH, Tag, VARINT};

pub const DIALECT: Dialect = Dialect {
    roots: &[
        KnownRoot::new("tensorflow.GraphDef", graph),
        KnownRoot::new("tensorflow.MetaGraphDef", meta_graph),
        KnownRoot::new("tensorflow.SavedModel", saved_model),
        KnownRoot::new("tensorflow.Example", example),
    ],
    hints: &[Hint {
        type_name: "tensorflow.NodeDef",
        subject: "Nodes",
        lead: "See which operators",
        runs: &[&[(SplitBy, "NodeDef.op"), (Format, "top")]],
    }],
    ..Dialect::PLAIN
};

/// A node has a name, an operator, and an attribute that gives the type of its tensors.
fn graph(graph: PartialPayload) -> Evidence {
    const NODE: &[u32] = &[1];
    let is_node = |node: PartialPayload| {
        let name = &[1];
        let operator = &[2];
        let attribute_key = &[5, 1];
        node.any(name, PartialPayload::is_text)
            && node.any(operator, PartialPayload::is_identifier)
            && node.any(attribute_key, |key| matches!(key.0, b"T" | b"dtype" | b"_output_shapes"))
    };
    Evidence::graded(graph.any(NODE, is_node), false)
}

/// The list of operators comes before the graph, and may fill the sample.
fn meta_graph(meta_graph: PartialPayload) -> Evidence {
    const GRAPH_DEF: u32 = 2;
    const OPERATOR_ATTRIBUTE_TYPE: &[u32] = &[1, 2, 1, 4, 2];
    let lists_operators = meta_graph.any(OPERATOR_ATTRIBUTE_TYPE, |name| name.0 == b"type");
    let of_graph = meta_graph.all(GRAPH_DEF).map(graph).max().unwrap_or_default();
    of_graph.max(Evidence::graded(lists_operators, false))
}

fn saved_model(model: PartialPayload) -> Evidence {
    const META_GRAPHS: u32 = 2;
    model.all(META_GRAPHS).map(meta_graph).max().unwrap_or_default()
}

/// An example is nothing but a map from names to lists, each of one of three kinds.
fn example(example: PartialPayload) -> Evidence {
    let is_list = |(kind, list): (Tag, PartialPayload)| {
        kind.wire_type() == LENGTH
            && kind.number() <= 3
            && list.fields().all(|(tag, _)| {
                tag.number() == 1 && (tag.wire_type() != VARINT || kind.number() == 3)
            })
    };
    let is_feature =
        |value: PartialPayload| value.fields().count() <= 1 && value.fields().all(is_list);
    let is_entry = |(tag, entry): (Tag, PartialPayload)| {
        tag == Tag::new(1, LENGTH)
            && entry.fields().all(|(tag, part)| match (tag.number(), tag.wire_type()) {
                (1, LENGTH) => part.0.is_empty() || part.is_text(),
                (2, LENGTH) => is_feature(part),
                _ => false,
            })
    };
    let is_map = |(tag, features): (Tag, PartialPayload)| {
        tag == Tag::new(1, LENGTH) && features.fields().all(is_entry)
    };
    let has_values = example.any(&[1, 1], |entry| {
        entry.any(&[1], PartialPayload::is_text)
            && (1..=3).any(|kind| entry.any(&[2, kind], |list| !list.0.is_empty()))
    });
    Evidence::graded(has_values && example.fields().all(is_map), false)
}
