//! How well the names in JSON or text format suit a type. Folders are full of JSON and text that
//! stand for no message, and parsing cannot tell those from a message with a mistake.

use std::collections::BTreeMap;

use crate::count::transcode;
use crate::input::Source;
use crate::input::syntax::Syntax;
use crate::schema::Root;

/// The names are sought in this much of a text.
pub const NAME_SAMPLE_BYTES: usize = 1 << 20;
/// If the names in that much do not suit the type, the search goes this far, since later ones may.
const MAX_SOUGHT_BYTES: usize = 16 << 20;

/// In JSON, these types have a special form, in which an object may have any keys.
const FREE_TYPES: [&str; 3] =
    ["google.protobuf.Struct", "google.protobuf.Value", "google.protobuf.Any"];

/// The names at the top level of a text, each with the bytes that its fields take.
pub struct TopNames {
    syntax: Syntax,
    bytes_by_name: BTreeMap<String, usize>,
    has_only_empty_objects: bool,
}

impl TopNames {
    pub fn of(head: &[u8], syntax: Syntax) -> Self {
        let mut bytes_by_name = BTreeMap::new();
        for field in syntax.top_fields(head) {
            *bytes_by_name.entry(field.name).or_default() += field.bytes;
        }
        let has_only_empty_objects = head.iter().all(|byte| b"{} \t\r\n".contains(byte));
        Self { syntax, bytes_by_name, has_only_empty_objects }
    }

    pub fn any_known_to(&self, root: &Root) -> bool {
        self.bytes_by_name.keys().any(|name| transcode::knows(root, name))
    }

    /// Whether the text is meant as a `root`. It is if that type knows over half of the names, or
    /// the names of fields that take over half of the bytes.
    pub fn fit_type(&self, root: &Root) -> bool {
        let takes_any_name = self.syntax == Syntax::Json && FREE_TYPES.contains(&&**root.name());
        if takes_any_name || self.has_only_empty_objects {
            return true;
        }
        let mut known_names = 0;
        let mut known_bytes = 0;
        for (name, bytes) in &self.bytes_by_name {
            if transcode::knows(root, name) {
                known_names += 1;
                known_bytes += bytes;
            }
        }
        let all_bytes: usize = self.bytes_by_name.values().sum();
        2 * known_names > self.bytes_by_name.len() || 2 * known_bytes > all_bytes
    }
}

/// Whether the text in `source` is meant as a `root`.
pub fn is_meant_as(source: &mut Source, syntax: Syntax, root: &Root) -> bool {
    let start = source.peek(NAME_SAMPLE_BYTES);
    if TopNames::of(start, syntax).fit_type(root) {
        return true;
    }
    start.len() == NAME_SAMPLE_BYTES
        && TopNames::of(source.peek(MAX_SOUGHT_BYTES), syntax).fit_type(root)
}
