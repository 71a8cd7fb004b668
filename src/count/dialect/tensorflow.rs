//! TensorFlow's graphs, saved models and examples.

use super::reading::{PAIR_KEY, PAIR_VALUE};
use super::{Dialect, Evidence, Hint, KnownRoot, ModelFormat, PartialPayload};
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
    models: Some(ModelFormat {
        // The package has other messages too, such as examples and events.
        type_prefixes: &[
            "tensorflow.GraphDef",
            "tensorflow.MetaGraphDef",
            "tensorflow.SavedModel",
            "tensorflow.NodeDef",
            "tensorflow.FunctionDef",
        ],
        droppable_fields: &["debug_info", "experimental_debug_info"],
    }),
    ..Dialect::PLAIN
};

/// A node has a name, an operator, and an attribute that gives the type of its tensors.
fn graph(graph: PartialPayload) -> Evidence {
    const NODE: &[u32] = &[1];
    // In a node.
    const NAME: u32 = 1;
    const OPERATOR: &[u32] = &[2];
    const ATTRIBUTE_KEY: &[u32] = &[5, PAIR_KEY];
    let is_node = |node: PartialPayload| {
        node.has_text(NAME)
            && node.any(OPERATOR, PartialPayload::is_identifier)
            && node.any(ATTRIBUTE_KEY, |key| matches!(key.0, b"T" | b"dtype" | b"_output_shapes"))
    };
    Evidence::strong_if(graph.any(NODE, is_node))
}

/// The list of operators comes before the graph, and may fill all the bytes that detection reads.
fn meta_graph(meta_graph: PartialPayload) -> Evidence {
    const GRAPH_DEF: u32 = 2;
    /// This is `meta_info_def.stripped_op_list.op.attr.type`.
    const OPERATOR_ATTRIBUTE_TYPE: &[u32] = &[1, 2, 1, 4, 2];
    let lists_operators = meta_graph.any(OPERATOR_ATTRIBUTE_TYPE, |name| name.0 == b"type");
    let of_graph = meta_graph.all(GRAPH_DEF).map(graph).max().unwrap_or_default();
    of_graph.max(Evidence::strong_if(lists_operators))
}

fn saved_model(model: PartialPayload) -> Evidence {
    const META_GRAPHS: u32 = 2;
    model.all(META_GRAPHS).map(meta_graph).max().unwrap_or_default()
}

/// The number of the only field of `Features`, `FeatureLists`, `FeatureList` and each value list.
const ITEMS: u32 = 1;
// In `Feature`. Field 2, between these two, is the list of floats.
const BYTES_LIST: u32 = 1;
const INTEGER_LIST: u32 = 3;

/// An example is nothing but a map from names to features.
fn example(example: PartialPayload) -> Evidence {
    const FEATURES: u32 = 1;
    let is_filled =
        |entry: PartialPayload| entry.has_text(PAIR_KEY) && entry.any(&[PAIR_VALUE], has_values);
    let has_only_features = has_only(example, FEATURES, |features| is_map(features, is_feature));
    Evidence::strong_if(example.any(&[FEATURES, ITEMS], is_filled) && has_only_features)
}

/// A sequence has a context like an example, and a map from names to lists of features.
fn sequence_example(sequence: PartialPayload) -> Evidence {
    const CONTEXT: u32 = 1;
    const FEATURE_LISTS: u32 = 2;
    let is_filled = |entry: PartialPayload| {
        entry.has_text(PAIR_KEY) && entry.any(&[PAIR_VALUE, ITEMS], has_values)
    };
    let has_only_maps = sequence.fields().all(|(tag, map)| match (tag.number(), tag.wire_type()) {
        (CONTEXT, LENGTH) => is_map(map, is_feature),
        (FEATURE_LISTS, LENGTH) => is_map(map, |list| has_only(list, ITEMS, is_feature)),
        _ => false,
    });
    Evidence::strong_if(sequence.any(&[FEATURE_LISTS, ITEMS], is_filled) && has_only_maps)
}

/// Whether every field of `message` has this `number`, and a payload that passes the `test`.
fn has_only(message: PartialPayload, number: u32, test: impl Fn(PartialPayload) -> bool) -> bool {
    message.fields().all(|(tag, payload)| tag == Tag::new(number, LENGTH) && test(payload))
}

/// Whether `map` is nothing but named entries, whose values pass `is_value`.
fn is_map(map: PartialPayload, is_value: fn(PartialPayload) -> bool) -> bool {
    has_only(map, ITEMS, |entry| {
        entry.fields().all(|(tag, part)| match (tag.number(), tag.wire_type()) {
            (PAIR_KEY, LENGTH) => part.0.is_empty() || part.is_text(),
            (PAIR_VALUE, LENGTH) => is_value(part),
            _ => false,
        })
    })
}

/// A feature is at most one list.
fn is_feature(feature: PartialPayload) -> bool {
    feature.fields().count() <= 1 && feature.fields().all(|(kind, list)| is_list(kind, list))
}

/// `kind` is the list's tag in `Feature`: bytes, floats or integers. Only integers may be varints.
fn is_list(kind: Tag, list: PartialPayload) -> bool {
    let is_value = |tag: Tag| {
        tag.number() == ITEMS && (tag.wire_type() != VARINT || kind.number() == INTEGER_LIST)
    };
    kind.wire_type() == LENGTH
        && kind.number() <= INTEGER_LIST
        && list.fields().all(|(tag, _)| is_value(tag))
}

fn has_values(feature: PartialPayload) -> bool {
    (BYTES_LIST..=INTEGER_LIST).any(|kind| feature.any(&[kind], |list| !list.0.is_empty()))
}
