//! Apple's Core ML models.

use std::ops::Range;

use ahash::AHashSet;
use xxhash_rust::xxh3::xxh3_128;

use super::external::{DataHeader, DataReference, ExternalDataFormat};
use super::reading::{PAIR_VALUE, last_integer, last_payload, nested_payloads, payloads};
use super::weights::{Usage, Weight, WeightData, Weights, ambiguous};
use super::{Dialect, Evidence, Hint, KeySpec, KnownRoot, ModelFormat, NamedKey, PartialPayload};
use crate::base::wire::{LENGTH, Tag};

const MODEL: &str = "CoreML.Specification.Model";
// In `MILSpec.Value`.
const IMMEDIATE_VALUE: u32 = 3;
const VALUE_TYPE: Tag = Tag::new(2, LENGTH);
const BLOB_FILE_VALUE: Tag = Tag::new(5, LENGTH);

/// In a weight file, each blob has a header. The offset in the model is that of the header.
const BLOB_HEADER: DataHeader = DataHeader { bytes: 64, read: blob_range };

pub static DIALECT: Dialect = Dialect {
    roots: &[KnownRoot::new(MODEL, evidence)],
    noun: "Core ML models",
    keys: &[NamedKey::new(
        "layer",
        "layers by their name, and a program's operations by their output",
        &[
            KeySpec::Field("CoreML.Specification.NeuralNetworkLayer.name"),
            KeySpec::Field("CoreML.Specification.MILSpec.Operation.outputs.name"),
        ],
    )],
    hints: &[
        Hint::by("CoreML.Specification.NeuralNetworkLayer", "Layers", "See which", "layer"),
        Hint::by("CoreML.Specification.MILSpec.Operation", "Operations", "See which", "layer"),
    ],
    external: Some(ExternalDataFormat {
        referring_type: "CoreML.Specification.MILSpec.Value",
        fields: &[VALUE_TYPE, BLOB_FILE_VALUE],
        inline_fields: &["immediateValue"],
        read: read_reference,
    }),
    models: Some(ModelFormat {
        type_prefixes: &["CoreML.Specification."],
        droppable_fields: &["docString", "metadata", "userDefined"],
    }),
    weights: Some(Weights {
        root: MODEL,
        how_to_share: "keep one constant for all their users, or point each at one blob",
        how_to_remove: "remove each const operation, and write the weight file again",
        read: read_weights,
    }),
    ..Dialect::PLAIN
};

/// A model has a small version number, named and typed inputs and outputs, and then its kind, in a
/// field whose number is 200 or more.
fn evidence(model: PartialPayload) -> Evidence {
    const VERSION: u32 = 1;
    const DESCRIPTION: u32 = 2;
    const FIRST_KIND: u32 = 200;
    const INPUT: &[u32] = &[DESCRIPTION, 1];
    const OUTPUT: &[u32] = &[DESCRIPTION, 10];
    const FUNCTION_INPUT: &[u32] = &[DESCRIPTION, 20, 2];
    const FUNCTION_OUTPUT: &[u32] = &[DESCRIPTION, 20, 3];
    // In an input or an output.
    const NAME: u32 = 1;
    const TYPE: u32 = 3;
    let has = |path| model.any(path, |feature| feature.has_text(NAME) && feature.has(TYPE, LENGTH));
    let is_described = (has(INPUT) && has(OUTPUT)) || (has(FUNCTION_INPUT) && has(FUNCTION_OUTPUT));
    let is_model = is_described && matches!(model.integer(VERSION), Some(1..50));
    Evidence::strong_if(is_model && model.fields().any(|(tag, _)| tag.number() >= FIRST_KIND))
        .or_weak_if(is_model)
}

/// The header of a blob gives its length. Where the header cannot be read, as in an archive or a
/// missing file, the length that the value's type implies is used instead.
fn read_reference(tag: Tag, payload: &[u8], reference: &mut DataReference) {
    const FILE_NAME: u32 = 1;
    const OFFSET: u32 = 2;
    if tag == VALUE_TYPE {
        reference.length =
            tensor_bytes(payload).filter(|&bytes| bytes < DataReference::MAX_DATA_FILE_BYTES);
        return;
    }
    let name = String::from_utf8_lossy(last_payload(payload, FILE_NAME).unwrap_or_default());
    let offset = last_integer(payload, OFFSET).unwrap_or(0);
    reference.is_external = true;
    reference.location = Some(name.trim_start_matches("@model_path/").into());
    reference.offset = Some(offset.min(DataReference::MAX_DATA_FILE_BYTES));
    reference.header = Some(BLOB_HEADER);
}

/// The size of a value of this `ValueType`, if that is a tensor of numbers with a fixed shape.
fn tensor_bytes(value_type: &[u8]) -> Option<u64> {
    const TENSOR_TYPE: u32 = 1;
    // In `TensorType`.
    const DATA_TYPE: u32 = 1;
    const DIMENSIONS: u32 = 3;
    // In `Dimension`, and in its constant.
    const CONSTANT: u32 = 1;
    const SIZE: u32 = 1;
    let tensor = last_payload(value_type, TENSOR_TYPE)?;
    let mut bits = element_bits(last_integer(tensor, DATA_TYPE)?)?;
    for dimension in payloads(tensor, DIMENSIONS) {
        let constant = last_payload(dimension, CONSTANT)?;
        bits = bits.checked_mul(last_integer(constant, SIZE).unwrap_or(0))?;
    }
    Some(bits.div_ceil(8))
}

/// The bits of one element, given a value of the enum `MILSpec.DataType`. Elements that are smaller
/// than a byte are packed.
fn element_bits(data_type: u64) -> Option<u64> {
    Some(match data_type {
        37 => 1,                 // UINT1
        36 => 2,                 // UINT2
        39 => 3,                 // UINT3
        25 | 35 => 4,            // INT4, UINT4
        38 => 6,                 // UINT6
        21 | 31 | 40 | 41 => 8,  // INT8, UINT8, FLOAT8E4M3FN, FLOAT8E5M2
        10 | 13 | 22 | 32 => 16, // FLOAT16, BFLOAT16, INT16, UINT16
        11 | 23 | 33 => 32,      // FLOAT32, INT32, UINT32
        12 | 24 | 34 => 64,      // FLOAT64, INT64, UINT64
        _ => return None,
    })
}

/// A blob's header has a magic number and a type in four bytes each, then the size and the offset
/// of the data in eight each, all little-endian.
fn blob_range(header: &[u8]) -> Option<Range<u64>> {
    const MAGIC: [u8; 4] = 0xdead_beef_u32.to_le_bytes();
    let number_at = |at: usize| Some(u64::from_le_bytes(*header.get(at..)?.first_chunk()?));
    let size = number_at(8)?;
    let offset = number_at(16)?;
    if !header.starts_with(&MAGIC) || size.max(offset) >= DataReference::MAX_DATA_FILE_BYTES {
        return None;
    }
    Some(offset..offset + size)
}

// In a block of a program.
const BLOCK_OUTPUTS: u32 = 2;
const OPERATIONS: u32 = 3;
// In an operation.
const OPERATION_TYPE: u32 = 1;
const INPUTS: u32 = 2;
const OUTPUTS: u32 = 3;
const BLOCKS: u32 = 4;
const ATTRIBUTES: u32 = 5;
// In a binding, which gives an input by name or as a value. An output has the same `NAME`.
const NAME: u32 = 1;
const VALUE: u32 = 2;

/// The weights of an ML program. The layers of the older neural networks cannot share any.
fn read_weights(model: &[u8]) -> Vec<Weight<'_>> {
    let blocks = blocks_of(model);
    let mut used = AHashSet::new();
    let mut defined = Vec::new();
    for operation in blocks.iter().flat_map(|block| payloads(block, OPERATIONS)) {
        used.extend(bindings_of(operation).flat_map(|binding| payloads(binding, NAME)));
        defined.extend(nested_payloads(operation, OUTPUTS, NAME));
    }
    // These names must stay as they are: those defined more than once, and the outputs of blocks.
    let mut exposed = ambiguous(defined);
    exposed.extend(blocks.iter().flat_map(|block| payloads(block, BLOCK_OUTPUTS)));

    let mut weights = Vec::new();
    for (index, block) in blocks.iter().enumerate() {
        for operation in payloads(block, OPERATIONS) {
            let output = payloads(operation, OUTPUTS).next().unwrap_or_default();
            let name = last_payload(output, NAME).unwrap_or_default();
            let is_const = last_payload(operation, OPERATION_TYPE) == Some(b"const");
            // Outside a `const`, `name` is the operation's result, which no weight can replace.
            let usage = if !is_const || exposed.contains(name) {
                Usage::Exposed
            } else if used.contains(name) {
                Usage::Used
            } else {
                Usage::Unused
            };
            let inputs = bindings_of(operation).flat_map(|binding| payloads(binding, VALUE));
            for value in map_values(operation, ATTRIBUTES).chain(inputs) {
                if is_const || last_payload(value, BLOB_FILE_VALUE.number()).is_some() {
                    weights.extend(weight(name, value, usage, index));
                }
            }
        }
    }
    weights
}

fn map_values(message: &[u8], number: u32) -> impl Iterator<Item = &[u8]> {
    nested_payloads(message, number, PAIR_VALUE)
}

fn bindings_of(operation: &[u8]) -> impl Iterator<Item = &[u8]> {
    const BINDINGS: u32 = 1;
    map_values(operation, INPUTS).flat_map(|argument| payloads(argument, BINDINGS))
}

/// The blocks of the functions of a model's program, followed by all that are nested in them.
fn blocks_of(model: &[u8]) -> Vec<&[u8]> {
    const ML_PROGRAM: u32 = 502;
    const FUNCTIONS: u32 = 2;
    const BLOCK_SPECIALIZATIONS: u32 = 3;
    let mut blocks = Vec::new();
    for function in payloads(model, ML_PROGRAM).flat_map(|program| map_values(program, FUNCTIONS)) {
        blocks.extend(map_values(function, BLOCK_SPECIALIZATIONS));
    }
    let mut next = 0;
    while let Some(&block) = blocks.get(next) {
        blocks.extend(nested_payloads(block, OPERATIONS, BLOCKS));
        next += 1;
    }
    blocks
}

/// The result is `None` for text, such as the attribute that names an operation.
fn weight<'m>(name: &'m [u8], value: &[u8], usage: Usage, block: usize) -> Option<Weight<'m>> {
    let value_type = last_payload(value, VALUE_TYPE.number())?;
    let kind = xxh3_128(value_type);
    let scope = Some(block);
    if let Some(blob) = last_payload(value, BLOB_FILE_VALUE.number()) {
        let mut reference = DataReference::default();
        read_reference(BLOB_FILE_VALUE, blob, &mut reference);
        let field = "CoreML.Specification.MILSpec.Value.blobFileValue";
        let data = WeightData::External(reference);
        return Some(Weight { name, field, kind, scope, data, usage });
    }
    let hash = xxh3_128(last_payload(value, IMMEDIATE_VALUE)?);
    let bytes =
        tensor_bytes(value_type).filter(|&bytes| bytes < DataReference::MAX_DATA_FILE_BYTES)?;
    let field = "CoreML.Specification.MILSpec.Value.immediateValue";
    Some(Weight { name, field, kind, scope, data: WeightData::Inline { hash, bytes }, usage })
}
