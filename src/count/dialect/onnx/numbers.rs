//! The numbers of the fields that more than one file reads.

// In `ModelProto`.
pub const IR_VERSION: u32 = 1;
pub const GRAPH: u32 = 7;
// In `TensorProto`.
pub const DIMS: u32 = 1;
pub const DATA_TYPE: u32 = 2;
pub const TENSOR_NAME: u32 = 8;
// In `NodeProto`.
pub const INPUT: u32 = 1;
pub const OUTPUT: u32 = 2;
pub const OP_TYPE: u32 = 4;
pub const ATTRIBUTE: u32 = 5;
// In `AttributeProto`.
pub const TENSOR: u32 = 5;
// In `GraphProto`.
pub const NODE: u32 = 1;
pub const INITIALIZER: u32 = 5;
