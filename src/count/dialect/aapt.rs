//! The resources of Android app bundles, as aapt2 writes them.

use super::{Dialect, Evidence, Hint, KeySpec, KnownRoot, NamedKey, PartialPayload};
use crate::base::wire::VARINT;

pub static DIALECT: Dialect = Dialect {
    roots: &[
        KnownRoot::new("aapt.pb.ResourceTable", table),
        KnownRoot::new("aapt.pb.XmlNode", xml),
    ],
    noun: "Android app bundles",
    keys: &[NamedKey::new(
        "resource",
        "resources, by their name",
        &[KeySpec::Field("aapt.pb.Entry.name")],
    )],
    hints: &[Hint::by("aapt.pb.Entry", "Resources", "See which", "resource")],
    ..Dialect::PLAIN
};

/// A table begins with a pool of source paths in Android's own layout, which may fill the sample. A
/// table without that pool must name aapt2 as its tool, or have a package with a resource type that
/// Android knows.
fn table(table: PartialPayload) -> Evidence {
    const SOURCE_POOL_DATA: &[u32] = &[1, 1];
    const PACKAGE_TYPE: &[u32] = &[2, 3];
    const FINGERPRINT_TOOL: &[u32] = &[4, 1];
    const POOL_HEADER: &[u8] = b"\x01\x00\x1c\x00";
    const TOOL: &[u8] = b"Android Asset Packaging Tool";
    let has_pool = table.any(SOURCE_POOL_DATA, |pool| pool.0.starts_with(POOL_HEADER));
    let names_tool = table.any(FINGERPRINT_TOOL, |tool| tool.0.starts_with(TOOL));
    Evidence::strong_if(has_pool || names_tool || table.any(PACKAGE_TYPE, is_known_type))
}

fn is_known_type(resource_type: PartialPayload) -> bool {
    const TYPE_ID: u32 = 1;
    const NAME: u32 = 2;
    const ID: u32 = 1;
    const TYPES: [&str; 14] = [
        "anim", "animator", "array", "attr", "bool", "color", "dimen", "drawable", "id", "layout",
        "mipmap", "raw", "string", "style",
    ];
    resource_type.any(&[TYPE_ID], |type_id| type_id.has(ID, VARINT))
        && resource_type.any(&[NAME], |name| TYPES.iter().any(|known| known.as_bytes() == name.0))
}

/// The top element declares one of Android's namespaces, or else has a name and a line number.
fn xml(node: PartialPayload) -> Evidence {
    const ELEMENT: u32 = 1;
    const SOURCE: u32 = 3;
    const NAMESPACE_URI: &[u32] = &[ELEMENT, 1, 2];
    const ELEMENT_NAME: &[u32] = &[ELEMENT, 3];
    const LINE_NUMBER: u32 = 1;
    let has_namespace =
        node.any(NAMESPACE_URI, |uri| uri.0.starts_with(b"http://schemas.android.com/"));
    let has_line = node.any(&[SOURCE], |source| source.has(LINE_NUMBER, VARINT));
    let is_element = node.any(ELEMENT_NAME, PartialPayload::is_text_without_spaces)
        && node.fields().map(|(tag, _)| tag.number()).eq([ELEMENT, SOURCE]);
    Evidence::strong_if(has_namespace || (is_element && has_line))
}
