//! Descriptor sets, as `protoc -o` writes them.

use super::{Dialect, SplitHint};

pub const DIALECT: Dialect = Dialect {
    roots: &["google.protobuf.FileDescriptorSet"],
    hints: &[SplitHint {
        type_name: "google.protobuf.FileDescriptorProto",
        subject: "Files",
        split: "FileDescriptorProto.name",
    }],
    ..Dialect::PLAIN
};
