//! Descriptor sets, as `protoc -o` writes them.

use super::{Dialect, Evidence, Hint, KnownRoot, PartialPayload};

pub static DIALECT: Dialect = Dialect {
    roots: &[KnownRoot::new("google.protobuf.FileDescriptorSet", evidence)],
    hints: &[Hint::by(
        "google.protobuf.FileDescriptorProto",
        "Files",
        "See which files",
        "FileDescriptorProto.name",
    )],
    ..Dialect::PLAIN
};

fn evidence(set: PartialPayload) -> Evidence {
    const FILE_NAME: &[u32] = &[1, 1];
    Evidence::strong_if(set.any(FILE_NAME, |name| name.is_text() && name.0.ends_with(b".proto")))
}
