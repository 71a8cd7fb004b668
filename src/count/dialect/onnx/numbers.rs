//! The numbers of the fields by which a graph, its nodes and their subgraphs are read.

// In `NodeProto`.
pub const INPUT: u32 = 1;
pub const OUTPUT: u32 = 2;
pub const OP_TYPE: u32 = 4;
pub const ATTRIBUTE: u32 = 5;
// In `AttributeProto`.
pub const TENSOR: u32 = 5;
pub const GRAPHS: [u32; 2] = [6, 11];
// In `GraphProto`.
pub const NODE: u32 = 1;
