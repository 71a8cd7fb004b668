//! The keys of a JSON report, which its writer and its reader share. Keys may be added, but never
//! changed. Those that have a default are the ones that an earlier release did not write.

use std::collections::BTreeMap;
use std::num::NonZeroU64;

use serde::{Deserialize, Serialize};

use super::timeline::WindowRow;
use crate::base::remark::Damage;
use crate::base::text::printable;
use crate::count::cost::CostBasis;
use crate::count::plan::PathOptions;
use crate::input::files::BaselineRules;
use crate::input::recording::{self, BufferUse, Recording};
use crate::input::{ArchiveFacts, DataFile, FileFacts, FileNames, UnknownNames, WhyUnread};
use crate::profile::{Outlier, PathSizes, Profile, TraceSummary};

/// The version that this release writes, and the newest that it reads.
pub const VERSION: u64 = 1;

/// All that is read of a report before its version is known to be readable.
#[derive(Deserialize)]
pub struct ReportVersion {
    pub version: u64,
}

/// A whole report. `Rows` is a list of [`FieldRow`]s, which the writer makes one at a time.
#[derive(Serialize, Deserialize)]
pub struct Report<Rows> {
    pub version: u64,
    pub root: Option<String>,
    #[serde(default)]
    pub messages: u64,
    pub input_bytes: u64,
    pub total_bytes: u64,
    #[serde(default)]
    pub message_bytes: MessageBytes,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub cost: Option<TotalCost>,
    #[serde(default)]
    pub options: PathOptions,
    #[serde(default)]
    pub partial: bool,
    #[serde(default, skip_serializing_if = "is_false")]
    pub has_external_data: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub trace: Option<TraceKeys>,
    pub fields: Rows,
    #[serde(default)]
    pub files: Vec<FileRow>,
    #[serde(default)]
    pub archives: Vec<ArchiveFacts>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub baseline: Option<BaselineRules>,
    #[serde(default)]
    pub damage: Vec<DamageRow>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub largest: Option<Vec<Outlier>>,
    #[serde(default)]
    pub warnings: Vec<String>,
    #[serde(skip_deserializing, skip_serializing_if = "Option::is_none")]
    pub timeline: Option<Vec<WindowRow>>,
}

#[derive(Clone, Copy, Default, Serialize, Deserialize)]
pub struct MessageBytes {
    pub min: u64,
    pub median: u64,
    pub max: u64,
}

#[derive(Clone, Copy, Serialize, Deserialize)]
pub struct TotalCost {
    #[serde(flatten)]
    pub basis: CostBasis,
    pub compressed_bytes: u64,
}

impl TotalCost {
    pub fn of(profile: &Profile) -> Option<Self> {
        Some(Self { basis: profile.cost?, compressed_bytes: profile.compressed_bytes()? })
    }
}

#[derive(Serialize, Deserialize)]
pub struct TraceKeys {
    seconds: Option<f64>,
    buffers: Vec<BufferRow>,
    lost_ftrace_events: u64,
}

#[derive(Serialize, Deserialize)]
struct BufferRow {
    size_bytes: u64,
    written_bytes: u64,
    lost_bytes: u64,
}

impl From<&TraceSummary> for TraceKeys {
    fn from(trace: &TraceSummary) -> Self {
        let buffers = trace.buffers.iter().map(|buffer| BufferRow {
            size_bytes: buffer.size_bytes,
            written_bytes: buffer.written_bytes,
            lost_bytes: buffer.lost_bytes(),
        });
        Self {
            seconds: trace.nanos.map(recording::seconds),
            buffers: buffers.collect(),
            lost_ftrace_events: trace.lost_events,
        }
    }
}

impl TraceKeys {
    /// The summary that these keys were written from. They lack `covered_nanos`, so that is
    /// computed from `files`.
    pub fn summary(self, files: &[FileFacts]) -> TraceSummary {
        let buffers = self.buffers.into_iter().map(|row| BufferUse {
            size_bytes: row.size_bytes,
            written_bytes: row.written_bytes,
            overwritten_bytes: row.lost_bytes,
            ..BufferUse::default()
        });
        TraceSummary {
            nanos: self.seconds.map(recording::nanos),
            covered_nanos: TraceSummary::of(files).and_then(|trace| trace.covered_nanos),
            buffers: buffers.collect(),
            lost_events: self.lost_ftrace_events,
        }
    }
}

#[derive(Serialize, Deserialize)]
pub struct FieldRow {
    pub path: String,
    #[serde(rename = "type")]
    pub type_name: String,
    pub count: u64,
    pub bytes: u64,
    pub payload_bytes: u64,
    pub min: u64,
    pub median: u64,
    pub max: u64,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub compressed_bytes: Option<u64>,
    /// The `--by` key that this row is a value of. It is set only if there are several keys.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub key: Option<String>,
}

impl From<PathSizes> for FieldRow {
    fn from(sizes: PathSizes) -> Self {
        Self {
            path: sizes.path,
            type_name: sizes.type_name,
            count: sizes.count,
            bytes: sizes.bytes,
            payload_bytes: sizes.payload_bytes,
            min: sizes.min,
            median: sizes.median,
            max: sizes.max,
            compressed_bytes: sizes.compressed_bytes,
            key: None,
        }
    }
}

fn is_false(flag: &bool) -> bool {
    !flag
}

#[derive(Serialize, Deserialize)]
pub struct FileRow {
    name: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub path: Option<String>,
    root: Option<String>,
    messages: u64,
    pub input_bytes: u64,
    pub total_bytes: u64,
    #[serde(skip_serializing_if = "Option::is_none")]
    inner_name: Option<String>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    links: Vec<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    archive: Option<String>,
    #[serde(default, skip_serializing_if = "is_false")]
    lfs_pointer: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    closed: Option<WhyUnread>,
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    unknown_names: BTreeMap<String, u64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    damaged_text_bytes: Option<NonZeroU64>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    data_files: Vec<DataFileRow>,
    #[serde(skip_serializing_if = "Option::is_none")]
    covered_seconds: Option<f64>,
}

#[derive(Serialize, Deserialize)]
struct DataFileRow {
    name: String,
    input_bytes: u64,
    #[serde(default, skip_serializing_if = "is_false")]
    missing: bool,
    #[serde(default, skip_serializing_if = "is_false")]
    shared: bool,
}

impl From<&FileFacts> for FileRow {
    fn from(facts: &FileFacts) -> Self {
        let FileNames { name, inner_name, links } = facts.names.clone();
        let covered_nanos = facts.recording.as_deref().and_then(Recording::covered_nanos);
        let data_files = facts.data_files.iter().map(|file| DataFileRow {
            name: file.name.clone(),
            input_bytes: file.input_bytes,
            missing: file.is_missing,
            shared: file.is_shared,
        });
        Self {
            name,
            path: Some(facts.path.clone()),
            root: facts.root.clone(),
            messages: facts.messages,
            input_bytes: facts.input_bytes,
            total_bytes: facts.total_bytes,
            inner_name,
            links,
            archive: facts.archive.clone(),
            lfs_pointer: facts.is_lfs_pointer,
            closed: facts.why_unread,
            unknown_names: facts.unknown_names.0.clone(),
            damaged_text_bytes: NonZeroU64::new(facts.damaged_text_bytes),
            covered_seconds: covered_nanos.map(recording::seconds),
            data_files: data_files.collect(),
        }
    }
}

impl From<FileRow> for FileFacts {
    fn from(row: FileRow) -> Self {
        let data_files = row.data_files.into_iter().map(|file| DataFile {
            name: file.name,
            input_bytes: file.input_bytes,
            is_missing: file.missing,
            is_shared: file.shared,
            ..DataFile::default()
        });
        let recording = row.covered_seconds.map(|seconds| Recording {
            span_nanos: Some(recording::nanos(seconds)),
            ..Recording::default()
        });
        Self {
            path: row.path.unwrap_or_else(|| row.name.clone()),
            names: FileNames { name: row.name, inner_name: row.inner_name, links: row.links },
            root: row.root.as_deref().map(printable),
            messages: row.messages,
            input_bytes: row.input_bytes,
            total_bytes: row.total_bytes,
            archive: row.archive,
            is_lfs_pointer: row.lfs_pointer,
            why_unread: row.closed,
            unknown_names: UnknownNames(row.unknown_names),
            damaged_text_bytes: row.damaged_text_bytes.map_or(0, NonZeroU64::get),
            recording: recording.map(Into::into),
            data_files: data_files.collect(),
            id: None,
        }
    }
}

#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
pub struct DamageRow {
    input: String,
    offset: u64,
    #[serde(skip_serializing_if = "Option::is_none")]
    line: Option<u64>,
    path: String,
    reason: String,
}

impl From<Damage> for DamageRow {
    fn from(Damage { input, offset, line, path, reason }: Damage) -> Self {
        Self { input, offset, line, path, reason }
    }
}

impl From<DamageRow> for Damage {
    fn from(DamageRow { input, offset, line, path, reason }: DamageRow) -> Self {
        Self { input, offset, line, path, reason }
    }
}
