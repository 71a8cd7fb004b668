//! The weights of a model: the initializers and the constants of its graph and its subgraphs.
//! Constants in functions and sparse initializers get no advice.
//!
//! A name counts as used if any graph or function refers to it, whatever its scope. So an unused
//! weight may be missed, but a used one is never reported as unused.

use ahash::AHashSet;
use xxhash_rust::xxh3::Xxh3Default;

use super::external_data::{DATA_LOCATION, EXTERNAL_DATA, read_reference};
use super::nodes::graphs_in;
use super::numbers::{
    ATTRIBUTE, DATA_TYPE, DIMS, GRAPH, INITIALIZER, INPUT, IR_VERSION, NODE, OP_TYPE, OUTPUT,
    TENSOR, TENSOR_NAME,
};
use crate::base::wire::{self, LENGTH};
use crate::count::dialect::external::DataReference;
use crate::count::dialect::reading::{
    PAIR_VALUE, integers, last_integer, last_payload, nested_payloads, payloads,
};
use crate::count::dialect::weights::{Usage, Weight, WeightData, Weights, ambiguous, full_length};

pub const WEIGHTS: Weights = Weights {
    root: "onnx.ModelProto",
    how_to_share: "use the first of each set in place of the rest, and remove those, also from the graph's input",
    how_to_remove: "remove each initializer, and any entry of its name in the graph's input",
    read,
};

// In `ModelProto`.
const TRAINING_INFO: u32 = 20;
const FUNCTIONS: u32 = 25;
// In `FunctionProto`.
const FUNCTION_OUTPUT: u32 = 5;
const FUNCTION_NODE: u32 = 7;
const DEFAULT_ATTRIBUTE: u32 = 11;
// In `GraphProto`.
const GRAPH_INPUT: u32 = 11;
const GRAPH_OUTPUT: u32 = 12;
const QUANTIZATION_ANNOTATION: u32 = 14;
const SPARSE_INITIALIZER: u32 = 15;
// In `NodeProto`.
const DOMAIN: u32 = 7;
// In `TensorProto`.
const SEGMENT: u32 = 3;
const DATA_FIELDS: [(u32, &str); 7] = [
    (4, "onnx.TensorProto.float_data"),
    (5, "onnx.TensorProto.int32_data"),
    (6, "onnx.TensorProto.string_data"),
    (7, "onnx.TensorProto.int64_data"),
    (9, "onnx.TensorProto.raw_data"),
    (10, "onnx.TensorProto.double_data"),
    (11, "onnx.TensorProto.uint64_data"),
];

fn read(model: &[u8]) -> Vec<Weight<'_>> {
    let graphs = with_subgraphs(Vec::from_iter(payloads(model, GRAPH)));
    // Two kinds of model get no advice: one with training, which changes its weights, and one
    // without nodes, which only stores weights for another model.
    if payloads(model, TRAINING_INFO).next().is_some() || nodes_of(&graphs).next().is_none() {
        return Vec::new();
    }
    let used = used_names(model, &graphs);
    let exposed = exposed_names(model, &graphs);
    let ambiguous = ambiguous(defined_names(&graphs));
    let mut weights = Vec::new();
    let mut add = |name, tensor, mut usage, scope| {
        if exposed.contains(name) || (usage == Usage::Used && ambiguous.contains(name)) {
            usage = Usage::Exposed;
        }
        weights.extend(weight(name, tensor, usage, scope));
    };
    for (index, graph) in graphs.iter().enumerate() {
        // The initializers of the main graph, which is the first, can be named in every graph.
        let scope = if index == 0 { None } else { Some(index) };
        for tensor in payloads(graph, INITIALIZER) {
            let name = last_payload(tensor, TENSOR_NAME).unwrap_or_default();
            add(name, tensor, if used.contains(name) { Usage::Used } else { Usage::Unused }, scope);
        }
        // A constant's scope is only its own graph, even if that is the main one, since a subgraph
        // may run before the constant is made.
        for node in payloads(graph, NODE).filter(|node| is_constant(node)) {
            let name = last_payload(node, OUTPUT).unwrap_or_default();
            for tensor in nested_payloads(node, ATTRIBUTE, TENSOR) {
                add(name, tensor, Usage::Used, Some(index));
            }
        }
    }
    weights
}

/// The names to which `graphs` give a value, each as often as it is given one. The inputs of the
/// main graph are left out: an initializer with the name of one is only its default, and no second
/// value.
fn defined_names<'m>(graphs: &[&'m [u8]]) -> Vec<&'m [u8]> {
    const SPARSE_VALUES: u32 = 1;
    let mut names = Vec::from_iter(nodes_of(graphs).flat_map(|node| payloads(node, OUTPUT)));
    names.extend(graphs.iter().skip(1).flat_map(|graph| names_in(graph, GRAPH_INPUT)));
    for graph in graphs {
        let sparse = nested_payloads(graph, SPARSE_INITIALIZER, SPARSE_VALUES);
        let tensors = payloads(graph, INITIALIZER).chain(sparse);
        names.extend(tensors.filter_map(|tensor| last_payload(tensor, TENSOR_NAME)));
    }
    names
}

fn is_constant(node: &[u8]) -> bool {
    last_payload(node, OP_TYPE) == Some(b"Constant")
        && last_payload(node, DOMAIN).unwrap_or_default().is_empty()
}

fn nodes_of<'m>(graphs: &[&'m [u8]]) -> impl Iterator<Item = &'m [u8]> {
    graphs.iter().flat_map(|graph| payloads(graph, NODE))
}

/// `graphs`, followed by all the graphs that are nested in their nodes, at any depth.
fn with_subgraphs(mut graphs: Vec<&[u8]>) -> Vec<&[u8]> {
    let mut next = 0;
    while let Some(&graph) = graphs.get(next) {
        graphs.extend(nested_payloads(graph, NODE, ATTRIBUTE).flat_map(graphs_in));
        next += 1;
    }
    graphs
}

/// The name, which is field 1, of each message in the repeated field with this `number`.
fn names_in(message: &[u8], number: u32) -> impl Iterator<Item = &[u8]> {
    const NAME: u32 = 1;
    nested_payloads(message, number, NAME)
}

/// The inputs of all nodes and the outputs of all graphs and functions, also within functions.
fn used_names<'m>(model: &'m [u8], graphs: &[&'m [u8]]) -> AHashSet<&'m [u8]> {
    let mut used = AHashSet::new();
    let mut in_functions = Vec::new();
    for function in payloads(model, FUNCTIONS) {
        used.extend(payloads(function, FUNCTION_OUTPUT));
        in_functions.extend(payloads(function, DEFAULT_ATTRIBUTE).flat_map(graphs_in));
        for node in payloads(function, FUNCTION_NODE) {
            used.extend(payloads(node, INPUT));
            in_functions.extend(payloads(node, ATTRIBUTE).flat_map(graphs_in));
        }
    }
    for graph in with_subgraphs(in_functions).iter().chain(graphs) {
        used.extend(names_in(graph, GRAPH_OUTPUT));
        used.extend(nested_payloads(graph, NODE, INPUT));
    }
    used
}

/// The names that must stay as they are: the outputs, the names in notes on quantization, and the
/// inputs that a caller may give. Before version 4 of the format, every initializer had to be
/// listed as an input, so inputs do not count there.
fn exposed_names<'m>(model: &'m [u8], graphs: &[&'m [u8]]) -> AHashSet<&'m [u8]> {
    // In an annotation.
    const PARAMETERS: u32 = 2;
    let lists_every_initializer = matches!(last_integer(model, IR_VERSION), Some(1..4));
    let mut exposed = AHashSet::new();
    for graph in graphs {
        exposed.extend(names_in(graph, GRAPH_OUTPUT));
        exposed.extend(names_in(graph, QUANTIZATION_ANNOTATION));
        for annotation in payloads(graph, QUANTIZATION_ANNOTATION) {
            exposed.extend(nested_payloads(annotation, PARAMETERS, PAIR_VALUE));
        }
        if !lists_every_initializer {
            exposed.extend(names_in(graph, GRAPH_INPUT));
        }
    }
    exposed
}

/// The result is `None` for a tensor that has no name or no data, or that is a part of another.
/// Weights are equal only if their data lies in the same field, so `raw_data` never equals
/// `float_data`.
fn weight<'m>(
    name: &'m [u8],
    tensor: &[u8],
    usage: Usage,
    scope: Option<usize>,
) -> Option<Weight<'m>> {
    if name.is_empty() || last_payload(tensor, SEGMENT).is_some() {
        return None;
    }
    let mut kind = Xxh3Default::new();
    for number in integers(tensor, DIMS).chain([last_integer(tensor, DATA_TYPE)?]) {
        kind.update(&number.to_le_bytes());
    }
    let kind = kind.digest128();

    let mut reference = DataReference::default();
    let mut data_field = None;
    let mut hasher = Xxh3Default::new();
    let mut bytes = 0;
    for field in wire::fields(tensor) {
        if [EXTERNAL_DATA, DATA_LOCATION].contains(&field.tag) {
            read_reference(field.tag, field.payload, &mut reference);
        }
        let mut data_fields = DATA_FIELDS.into_iter();
        if let Some((_, name)) = data_fields.find(|&(number, _)| number == field.tag.number()) {
            data_field = Some(name);
            hasher.update(&field.tag.0.to_le_bytes());
            hasher.update(&field.payload.len().to_le_bytes());
            hasher.update(field.payload);
            let is_one_number = field.tag.wire_type() != LENGTH;
            bytes += if is_one_number { field.bytes as u64 } else { full_length(field.payload) };
        }
    }
    if reference.is_external {
        let field = "onnx.TensorProto.external_data";
        let data = WeightData::External(reference);
        return Some(Weight { name, field, kind, scope, data, usage });
    }
    let data = WeightData::Inline { hash: hasher.digest128(), bytes };
    Some(Weight { name, field: data_field?, kind, scope, data, usage })
}
