//! What advice needs to know of one trace: its config, and the sizes of what is in it.

use super::edit::{Action, Block, Change, Position, SourceName};
use crate::count::dialect::reading::{last_payload, payloads};
use crate::count::dialect::{MeasuredInput, NamedSize};
use crate::input::recording::BufferUse;

/// The keys that a trace is split by for this advice. `MeasuredInput::values` has them in this
/// order.
pub const KEYS: &[&str] =
    &["source", "category", "ftrace", "perfetto.protos.SystemInfo.tracing_service_version"];

/// No real config has more data sources, categories or ftrace lines than this. A config that does
/// gets no advice about them, which bounds the work on it.
pub const MAX_LINES: usize = 1000;

pub struct Trace<'a> {
    /// The encoded `TraceConfig`.
    pub config: &'a [u8],
    pub sources: Vec<Source<'a>>,
    pub buffers: &'a [BufferUse],
    /// The major version of the Perfetto that recorded it, if the trace says.
    pub version: Option<u32>,
    /// The packets, by the kind of data in them.
    pub packets: &'a [NamedSize],
    /// The track events, by their comma-separated categories, such as `ipc,toplevel`.
    pub category_groups: &'a [NamedSize],
    /// The ftrace events that are not in compact form, by their kind.
    pub ftrace_events: &'a [NamedSize],
    pub fields: &'a [NamedSize],
}

/// One data source of a config.
pub struct Source<'a> {
    pub id: SourceName,
    /// The encoded `DataSourceConfig`.
    pub config: &'a [u8],
}

impl<'a> Trace<'a> {
    /// Returns `None` if the input has no config to edit.
    pub fn of(input: &'a MeasuredInput) -> Option<Self> {
        let [packets, category_groups, ftrace_events, versions] = &input.values[..] else {
            return None;
        };
        let config = input.recording.config.as_deref()?;
        Some(Self {
            config,
            sources: sources_of(config)?,
            buffers: &input.recording.buffers,
            version: versions.first().and_then(|version| major_version(&version.name)),
            packets,
            category_groups,
            ftrace_events,
            fields: &input.fields,
        })
    }

    pub fn sources_named(&self, name: &str) -> Vec<&Source<'a>> {
        self.sources.iter().filter(|source| source.id.name == name).collect()
    }

    /// The changes that remove each data source that has this `name`.
    pub fn removal_of(&self, name: &str) -> Vec<Change> {
        let remove = |source: &Source| Change {
            block: Block::Source(source.id.clone()),
            action: Action::RemoveSource,
        };
        self.sources_named(name).into_iter().map(remove).collect()
    }
}

/// Returns `None` if a name is not UTF-8, or if there are more than `MAX_LINES` data sources.
fn sources_of(config: &[u8]) -> Option<Vec<Source<'_>>> {
    const DATA_SOURCES: u32 = 2;
    const CONFIG: u32 = 1;
    const NAME: u32 = 1;
    let mut named = Vec::new();
    for source in payloads(config, DATA_SOURCES) {
        let config = last_payload(source, CONFIG).unwrap_or_default();
        let name = last_payload(config, NAME).unwrap_or_default();
        named.push((str::from_utf8(name).ok()?, config));
        if named.len() > MAX_LINES {
            return None;
        }
    }
    let mut sources = Vec::new();
    for (at, &(name, config)) in named.iter().enumerate() {
        let index = named[..at].iter().filter(|(other, _)| *other == name).count();
        let count = named.iter().filter(|(other, _)| *other == name).count();
        let id = SourceName { name: name.to_owned(), position: Position { index, count } };
        sources.push(Source { id, config });
    }
    Some(sources)
}

/// Reads `Perfetto v25.0 (N/A)`. Chromium's own service says `v0.0`, which is no version.
fn major_version(text: &str) -> Option<u32> {
    let (major, _) = text.strip_prefix("Perfetto v")?.split_once('.')?;
    let major = major.parse().ok()?;
    if major == 0 { None } else { Some(major) }
}

/// The values of a repeated string in `block`.
pub fn texts(block: &[u8], number: u32) -> Vec<&str> {
    payloads(block, number).filter_map(|text| str::from_utf8(text).ok()).collect()
}

/// The size that has this `name`, or else a size of 0.
pub fn size_named(sizes: &[NamedSize], name: &str) -> NamedSize {
    sizes.iter().find(|size| size.name == name).cloned().unwrap_or_default()
}

/// The ftrace events of an input by their kind, whether or not it has a config.
pub fn ftrace_events(input: &MeasuredInput) -> &[NamedSize] {
    match &input.values[..] {
        [_, _, events, _] => events,
        _ => &[],
    }
}
