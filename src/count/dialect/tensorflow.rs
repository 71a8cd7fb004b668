//! TensorFlow's graphs, saved models and examples.

use super::description::{Dialect, Models};
use super::evidence::{Evidence, KnownRoot, PartialPayload};
use super::hint::Hint;
use crate::base::wire::{LENGTH, Tag, VARINT};

pub static DIALECT: Dialect = Dialect {
    roots: &[
        KnownRoot::new("tensorflow.GraphDef", graph),
        KnownRoot::new("tensorflow.MetaGraphDef", meta_graph),
        KnownRoot::new("tensorflow.SavedModel", saved_model),
        KnownRoot::new("tensorflow.Example", example),
        KnownRoot::new("tensorflow.SequenceExample", sequence_example),
    ],
    hints: &[Hint::by("tensorflow.NodeDef", "Nodes", "See which operators", "NodeDef.op")],
    models: Some(Models {
        // The package has other messages too, such as examples and events.
        type_prefixes: &[
            "tensorflow.GraphDef",
            "tensorflow.MetaGraphDef",
            "tensorflow.SavedModel",
            "tensorflow.NodeDef",
            "tensorflow.FunctionDef",
        ],
        spare_fields: &["debug_info", "experimental_debug_info"],
    }),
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
    Evidence::strong_if(graph.any(NODE, is_node))
}

/// The list of operators comes before the graph, and may fill the sample.
fn meta_graph(meta_graph: PartialPayload) -> Evidence {
    const GRAPH_DEF: u32 = 2;
    const OPERATOR_ATTRIBUTE_TYPE: &[u32] = &[1, 2, 1, 4, 2];
    let lists_operators = meta_graph.any(OPERATOR_ATTRIBUTE_TYPE, |name| name.0 == b"type");
    let of_graph = meta_graph.all(GRAPH_DEF).map(graph).max().unwrap_or_default();
    of_graph.max(Evidence::strong_if(lists_operators))
}

fn saved_model(model: PartialPayload) -> Evidence {
    const META_GRAPHS: u32 = 2;
    model.all(META_GRAPHS).map(meta_graph).max().unwrap_or_default()
}

/// A feature is at most one list.
fn is_feature(feature: PartialPayload) -> bool {
    feature.fields().count() <= 1 && feature.fields().all(|(kind, list)| is_list(kind, list))
}

/// A list is of bytes, floats or integers, as its field says. Only integers may be varints.
fn is_list(kind: Tag, list: PartialPayload) -> bool {
    const INTEGERS: u32 = 3;
    const VALUE: u32 = 1;
    let is_value = |tag: Tag| {
        tag.number() == VALUE && (tag.wire_type() != VARINT || kind.number() == INTEGERS)
    };
    kind.wire_type() == LENGTH
        && kind.number() <= INTEGERS
        && list.fields().all(|(tag, _)| is_value(tag))
}

fn has_values(feature: PartialPayload) -> bool {
    (1..=3).any(|kind| feature.any(&[kind], |list| !list.0.is_empty()))
}

/// Whether `map` is nothing but named entries, whose values pass `is_value`.
fn is_map(map: PartialPayload, is_value: fn(PartialPayload) -> bool) -> bool {
    map.fields().all(|(tag, entry)| {
        tag == Tag::new(1, LENGTH)
            && entry.fields().all(|(tag, part)| match (tag.number(), tag.wire_type()) {
                (1, LENGTH) => part.0.is_empty() || part.is_text(),
                (2, LENGTH) => is_value(part),
                _ => false,
            })
    })
}

/// An example is nothing but a map from names to features.
fn example(example: PartialPayload) -> Evidence {
    let is_filled = |entry: PartialPayload| {
        entry.any(&[1], PartialPayload::is_text) && entry.any(&[2], has_values)
    };
    let has_only_features = example
        .fields()
        .all(|(tag, features)| tag == Tag::new(1, LENGTH) && is_map(features, is_feature));
    Evidence::strong_if(example.any(&[1, 1], is_filled) && has_only_features)
}

/// A sequence has a context like an example, and a map from names to lists of features.
fn sequence_example(sequence: PartialPayload) -> Evidence {
    let is_filled = |entry: PartialPayload| {
        entry.any(&[1], PartialPayload::is_text) && entry.any(&[2, 1], has_values)
    };
    let is_feature_list = |list: PartialPayload| {
        list.fields().all(|(tag, feature)| tag == Tag::new(1, LENGTH) && is_feature(feature))
    };
    let is_part = |tag: Tag, part: PartialPayload| match (tag.number(), tag.wire_type()) {
        (1, LENGTH) => is_map(part, is_feature),
        (2, LENGTH) => is_map(part, is_feature_list),
        _ => false,
    };
    let has_only_parts = sequence.fields().all(|(tag, part)| is_part(tag, part));
    Evidence::strong_if(sequence.any(&[2, 1], is_filled) && has_only_parts)
}
