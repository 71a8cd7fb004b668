//! The resources of Android app bundles, as aapt2 writes them.

use super::description::Dialect;
use super::evidence::{Evidence, KnownRoot, PartialPayload};
use super::hint::Hint;
use super::keys::{KeySpec, NamedKey};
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

/// A table begins with a pool of source paths in Android's own layout, which may fill the sample.
/// Without one, it names its tool, or has a package with a numbered type that Android knows.
fn table(table: PartialPayload) -> Evidence {
    const POOL_HEADER: &[u8] = b"\x01\x00\x1c\x00";
    const TYPES: [&str; 14] = [
        "anim", "animator", "array", "attr", "bool", "color", "dimen", "drawable", "id", "layout",
        "mipmap", "raw", "string", "style",
    ];
    let is_type = |one: PartialPayload| {
        one.any(&[1], |id| id.has(1, VARINT))
            && one.any(&[2], |name| TYPES.iter().any(|known| known.as_bytes() == name.0))
    };
    let has_pool = table.any(&[1, 1], |pool| pool.0.starts_with(POOL_HEADER));
    let names_tool = table.any(&[4, 1], |tool| tool.0.starts_with(b"Android Asset Packaging Tool"));
    Evidence::strong_if(has_pool || names_tool || table.any(&[2, 3], is_type))
}

/// The top element declares one of Android's namespaces, or else has a name and a line of source.
fn xml(node: PartialPayload) -> Evidence {
    const NAMESPACE_URI: &[u32] = &[1, 1, 2];
    const ELEMENT_NAME: &[u32] = &[1, 3];
    let is_name = |name: PartialPayload| name.is_text() && !name.0.contains(&b' ');
    let has_namespace =
        node.any(NAMESPACE_URI, |uri| uri.0.starts_with(b"http://schemas.android.com/"));
    let has_line = node.any(&[3], |source| source.has(1, VARINT));
    let is_element =
        node.any(ELEMENT_NAME, is_name) && node.fields().map(|(tag, _)| tag.number()).eq([1, 3]);
    Evidence::strong_if(has_namespace || is_element && has_line)
}
