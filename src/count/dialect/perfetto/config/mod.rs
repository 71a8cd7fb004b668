//! The lines of a `TraceConfig` that would make its trace smaller, each with what it alone costs.

mod categories;
mod kernel;
mod sources;

use super::fields::{is_set, last_payload, payloads};
use crate::base::text;
use crate::count::dialect::{Advisor, ConfigEdit, ConfigSizes, NamedSize};

/// The depth reaches the columns of `compact_sched`.
pub const ADVISOR: Advisor = Advisor { keys: &["source", "category", "ftrace"], depth: 4, advise };

/// No real config has more sources, or more lines of one kind. It bounds the work on a false one.
const MAX_LINES: usize = 1000;

fn advise(config: Option<&[u8]>, sizes: &ConfigSizes) -> Vec<ConfigEdit> {
    const DATA_SOURCES: u32 = 2;
    let [packets, categories, events] = &sizes.values[..] else { return Vec::new() };
    let config = config.unwrap_or_default();
    let sources = payloads(config, DATA_SOURCES).filter_map(|source| last_payload(source, 1));
    let sources = Vec::from_iter(sources.take(MAX_LINES));
    let mut edits = sources::edits(&sources, packets);
    edits.extend(categories::edits(&sources, categories));
    edits.extend(kernel::edits(&sources, events, &sizes.fields));
    edits.extend(compression(config, sizes));
    edits
}

fn compression(config: &[u8], sizes: &ConfigSizes) -> Vec<ConfigEdit> {
    const COMPRESSION_TYPE: u32 = 24;
    const COMPRESSION: u32 = 47;
    if config.is_empty()
        || is_set(config, COMPRESSION_TYPE)
        || last_payload(config, COMPRESSION).is_some()
    {
        return Vec::new();
    }
    let forms = [
        (
            "perfetto.protos.TraceConfig.compression_type",
            "add compression_type: COMPRESSION_TYPE_DEFLATE",
            sizes.saved_by_gzip,
        ),
        (
            "perfetto.protos.TraceConfig.compression",
            "add compression { zstd {} }, if your Perfetto knows that newer form",
            sizes.saved_by_zstd,
        ),
    ];
    let edits = forms.into_iter().filter_map(|(field, edit, saved)| {
        Some(ConfigEdit { field, edit: edit.into(), saves_bytes: saved?, is_drastic: false })
    });
    edits.collect()
}

/// The texts of a repeated field in each of some `messages`.
fn lines<'a>(messages: impl Iterator<Item = &'a [u8]>, number: u32) -> Vec<&'a str> {
    let texts = messages.flat_map(|message| payloads(message, number));
    texts.filter_map(|line| str::from_utf8(line).ok()).take(MAX_LINES).collect()
}

/// One line as it stands in a config.
fn line(name: &str, value: &str) -> String {
    format!("{name}: {}", text::quote(value))
}

fn size_of_name(sizes: &[NamedSize], name: &str) -> NamedSize {
    sizes.iter().find(|size| size.name == name).cloned().unwrap_or_default()
}
