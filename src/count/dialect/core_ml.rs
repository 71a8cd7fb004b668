//! Apple's Core ML models.

use std::ops::Range;

use ahash::AHashSet;
use xxhash_rust::xxh3::xxh3_128;

use super::description::{Dialect, Models};
use super::evidence::{Evidence, KnownRoot, PartialPayload};
use super::external::{DataHeader, DataReference, External};
use super::hint::Hint;
use super::keys::{KeySpec, NamedKey};
use super::reading::{last_integer, last_payload, payloads};
use super::weights::{Usage, Weight, WeightData, Weights, ambiguous};
use crate::base::wire::{LENGTH, Tag};

const MODEL: &str = "CoreML.Specification.Model";
// In `MILSpec.Value`.
const IMMEDIATE_VALUE: u32 = 3;
const VALUE_TYPE: Tag = Tag::new(2, LENGTH);
const BLOB_FILE_VALUE: Tag = Tag::new(5, LENGTH);

/// Each blob of a weight file follows a header of its own, to which the model refers.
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
    external: Some(External {
        holder: "CoreML.Specification.MILSpec.Value",
        fields: &[VALUE_TYPE, BLOB_FILE_VALUE],
        inline_fields: &["immediateValue"],
        read: read_reference,
    }),
    models: Some(Models {
        type_prefixes: &["CoreML.Specification."],
        spare_fields: &["docString", "metadata", "userDefined"],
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
    const DESCRIPTION: u32 = 2;
    const FUNCTIONS: u32 = 20;
    let is_feature = |feature: PartialPayload| {
        feature.any(&[1], PartialPayload::is_text) && feature.has(3, LENGTH)
    };
    let has_features = |input: &[u32], output: &[u32]| {
        model.any(input, is_feature) && model.any(output, is_feature)
    };
    let is_described = has_features(&[DESCRIPTION, 1], &[DESCRIPTION, 10])
        || has_features(&[DESCRIPTION, FUNCTIONS, 2], &[DESCRIPTION, FUNCTIONS, 3]);
    let is_model =
        is_described && model.integer(1).is_some_and(|version| (1..50).contains(&version));
    Evidence::strong_if(is_model && model.fields().any(|(tag, _)| tag.number() >= 200))
        .or_weak_if(is_model)
}

/// The header of a blob gives its length. Where that cannot be read, as in an archive or a missing
/// file, the length is the one that the value's type implies.
fn read_reference(tag: Tag, payload: &[u8], reference: &mut DataReference) {
    const FILE_NAME: u32 = 1;
    const OFFSET: u32 = 2;
    if tag == VALUE_TYPE {
        reference.length =
            tensor_bytes(payload).filter(|&bytes| bytes < DataReference::ABSURD_BYTES);
        return;
    }
    let name = String::from_utf8_lossy(last_payload(payload, FILE_NAME).unwrap_or_default());
    let offset = last_integer(payload, OFFSET).unwrap_or(0);
    reference.is_external = true;
    reference.location = Some(name.trim_start_matches("@model_path/").into());
    reference.offset = Some(offset.min(DataReference::ABSURD_BYTES));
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

/// The width of a value of the enum `MILSpec.DataType`. Narrow elements are packed.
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

/// A blob's header has a mark and a type in four bytes each, then the size and the offset of the
/// data in eight each, all little-endian.
fn blob_range(header: &[u8]) -> Option<Range<u64>> {
    const MARK: [u8; 4] = 0xdead_beef_u32.to_le_bytes();
    let number_at = |at: usize| Some(u64::from_le_bytes(*header.get(at..)?.first_chunk()?));
    let size = number_at(8)?;
    let offset = number_at(16)?;
    if !header.starts_with(&MARK) || size.max(offset) >= DataReference::ABSURD_BYTES {
        return None;
    }
    Some(offset..offset + size)
}

/// The weights of an ML program. The layers of the older neural networks cannot share any.
fn read_weights(model: &[u8]) -> Vec<Weight<'_>> {
    // In a block.
    const BLOCK_OUTPUTS: u32 = 2;
    const OPERATIONS: u32 = 3;
    // In an operation.
    const TYPE: u32 = 1;
    const INPUTS: u32 = 2;
    const OUTPUTS: u32 = 3;
    const BLOCKS: u32 = 4;
    const ATTRIBUTES: u32 = 5;
    // In an argument, and in each of its bindings. An output has its name in the same field.
    const BINDINGS: u32 = 1;
    const NAME: u32 = 1;
    const VALUE: u32 = 2;
    let mut blocks = outer_blocks(model);
    let mut weights = Vec::new();
    let mut used = AHashSet::new();
    let mut outputs = AHashSet::new();
    let mut defined = Vec::new();
    let mut index = 0;
    while let Some(&block) = blocks.get(index) {
        outputs.extend(payloads(block, BLOCK_OUTPUTS));
        for operation in payloads(block, OPERATIONS) {
            blocks.extend(payloads(operation, BLOCKS));
            let output = payloads(operation, OUTPUTS).next().unwrap_or_default();
            let name = last_payload(output, NAME).unwrap_or_default();
            defined.extend(payloads(operation, OUTPUTS).flat_map(|one| payloads(one, NAME)));
            let is_const = last_payload(operation, TYPE) == Some(b"const");
            let mut values = Vec::from_iter(map_values(operation, ATTRIBUTES));
            for binding in map_values(operation, INPUTS).flat_map(|one| payloads(one, BINDINGS)) {
                used.extend(payloads(binding, NAME));
                values.extend(payloads(binding, VALUE));
            }
            for value in values {
                if is_const {
                    // The name may yet turn out to be used.
                    weights.extend(weight(name, value, Usage::Unused, index));
                } else if last_payload(value, BLOB_FILE_VALUE.number()).is_some() {
                    // The name is that of the operation's result, which no weight can replace.
                    weights.extend(weight(name, value, Usage::Exposed, index));
                }
            }
        }
        index += 1;
    }
    let ambiguous = ambiguous(defined);
    for weight in weights.iter_mut().filter(|weight| weight.usage == Usage::Unused) {
        if outputs.contains(weight.name) || ambiguous.contains(weight.name) {
            weight.usage = Usage::Exposed;
        } else if used.contains(weight.name) {
            weight.usage = Usage::Used;
        }
    }
    weights
}

fn map_values(message: &[u8], number: u32) -> impl Iterator<Item = &[u8]> {
    payloads(message, number).flat_map(|entry| payloads(entry, 2))
}

/// The blocks of the functions of a model's program.
fn outer_blocks(model: &[u8]) -> Vec<&[u8]> {
    const ML_PROGRAM: u32 = 502;
    const FUNCTIONS: u32 = 2;
    const BLOCK_SPECIALIZATIONS: u32 = 3;
    let functions = payloads(model, ML_PROGRAM).flat_map(|program| map_values(program, FUNCTIONS));
    functions.flat_map(|function| map_values(function, BLOCK_SPECIALIZATIONS)).collect()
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
    let bytes = tensor_bytes(value_type).filter(|&bytes| bytes < DataReference::ABSURD_BYTES)?;
    let field = "CoreML.Specification.MILSpec.Value.immediateValue";
    Some(Weight { name, field, kind, scope, data: WeightData::Inline { hash, bytes }, usage })
}
