//! Reading a JSON report back. It has the figures of each row, such as the median, but not the
//! histogram that they came from.

use std::sync::Arc;

use ahash::AHashMap;

use super::format::{FieldRow, MessageBytes, Report, ReportVersion, VERSION};
use super::{older, sums};
use crate::base::error::{Error, Result};
use crate::base::memory::require_memory;
use crate::base::path::{self, Label};
use crate::base::remark::remark;
use crate::base::setting::Setting;
use crate::base::text;
use crate::count::plan::ANY;
use crate::count::tally::{Histogram, SizeStatistics};
use crate::input::FileFacts;
use crate::profile::{
    Content, GUESSED_MESSAGE, Origin, PathData, PathKind, PathTree, Profile, ROOT, TypeKind,
};
use crate::schema::{Field, Kind, Scalar};

/// The profile that the report in `json` shows, with paths of at most `depth` segments.
pub fn read(json: &[u8], depth: Option<usize>) -> Result<Profile> {
    /// The rows, once they are parsed and named, take about this many times the memory of the text.
    const GROWTH: usize = 8;
    require_memory(json.len().saturating_mul(GROWTH))
        .map_err(|cause| Error::unreadable("this report", cause))?;
    let report = parse(json)?;
    sums::require_no_overflow(&report)?;
    let rows = tree_of(&report)?;
    if !report.partial {
        sums::require_sums(&report, &rows)?;
    }
    let files = Vec::from_iter(report.files.into_iter().map(FileFacts::from));
    let mut profile = Profile {
        root_type: report.root.map(Arc::from),
        input_bytes: report.input_bytes,
        trace: report.trace.map(|trace| trace.summary(&files)),
        files: files.into(),
        archives: report.archives,
        baseline_rules: report.baseline,
        cost: report.cost.map(|cost| cost.basis),
        largest: report.largest,
        is_stored: true,
        is_partial: report.partial,
        has_histograms: false,
        // Its damage and warnings are those of the run that wrote it.
        has_past_remarks: true,
        ..Profile::of_rows(rows, report.options)
    };
    for outlier in profile.largest.iter_mut().flatten() {
        outlier.path = text::printable(&outlier.path);
        outlier.keyed_path = outlier.keyed_path.as_deref().map(text::printable);
    }
    profile.remarks.damage_count = report.damage.len() as u64;
    profile.remarks.damage.extend(report.damage.into_iter().map(Into::into));
    profile.remarks.warnings.extend(report.warnings);
    profile.has_external_data = report.has_external_data || older::shows_external_data(&profile);
    older::add_missing_files(&mut profile);

    let new_depth = profile.options.depth_when_limited_to(depth)?;
    if new_depth != profile.options.depth
        && let Some(levels) = new_depth
    {
        limit_depth(&mut profile.rows, levels);
    }
    profile.options.depth = new_depth;
    profile.rows.arrange_by_size();
    older::add_missing_keys(&mut profile);
    Ok(profile)
}

fn parse(json: &[u8]) -> Result<Report<Vec<FieldRow>>> {
    let json = text::decode(json);
    let invalid = |cause| {
        let message = format!("this JSON is not a size report ({cause}); save one with ");
        Error::usage(remark![message, Setting::Format.with("json")])
    };
    let ReportVersion { version } = serde_json::from_str(&json).map_err(invalid)?;
    if !(1..=VERSION).contains(&version) {
        return Err(Error::usage(format!(
            "this report has format version {version}, which needs a newer protoprofile"
        )));
    }
    let mut report: Report<_> = serde_json::from_str(&json).map_err(invalid)?;
    report.root = report.root.as_deref().map(text::printable);
    Ok(report)
}

/// The rows of the report's table, each after its parent.
fn tree_of(report: &Report<Vec<FieldRow>>) -> Result<PathTree<PathData>> {
    let MessageBytes { min, median, max } = report.message_bytes;
    let figures = SizeStatistics { count: report.messages, total: 0, min, median, max };
    let mut rows = PathTree::new(PathData {
        kind: PathKind::of_root(report.root.as_deref().map(Arc::from), Content::Fields).into(),
        count: report.messages,
        bytes: report.total_bytes,
        compressed_bytes: report.cost.map_or(0, |cost| cost.compressed_bytes),
        payloads: Histogram::from_figures(figures),
        child_headers: Histogram::default(),
    });
    // A tool may have reordered the rows. Sorting by length puts each parent before its children.
    let mut table = Vec::from_iter(&report.fields);
    table.sort_by_key(|row| row.path.len());
    let mut by_label = AHashMap::new();
    for stored in table {
        let mut labels =
            path::parse(&stored.path).map_err(|error| error.within(text::quote(&stored.path)))?;
        let Some(label) = labels.pop() else { continue };
        let child_of = |parent, label| by_label.get(&(parent, label)).copied();
        let parent = match labels.into_iter().try_fold(ROOT, child_of) {
            Some(parent) => parent,
            None if report.partial => continue,
            None => return Err(sums::mismatch(&stored.path)),
        };
        let key_index = report.options.by.iter().position(|key| Some(key) == stored.key.as_ref());
        let mut data = data_of(stored, &label, &rows[parent]);
        data.key = key_index.and_then(|index| index.try_into().ok());
        // A row begins as `Opaque`, and its children show what it holds. In the order of `Content`,
        // `Values` is above `Fields`, so it wins if there are children of both kinds.
        let content =
            if matches!(label, Label::Value(_)) { Content::Values } else { Content::Fields };
        rows[parent].content = rows[parent].content.max(content);
        // An unknown field has a row for each of its wire types, all with one path. Only a message
        // can have children, so `by_label` must lead to that row.
        let is_message = data.is_unnamed_message();
        let id = rows.push(parent, label.clone(), data);
        let row_at_path = by_label.entry((parent, label)).or_insert(id);
        if is_message {
            *row_at_path = id;
        }
    }
    Ok(rows)
}

/// The sizes and the kind of a `stored` row. Its origin is inferred from its `label`.
fn data_of(stored: &FieldRow, label: &Label, parent: &PathData) -> PathData {
    let origin = match label {
        Label::Value(_) => parent.origin.clone(),
        Label::Field(name) if name.starts_with('(') => Origin::Extra,
        Label::Field(name) if name.parse::<u32>().is_ok() => Origin::Unknown,
        // A report gives only the name and the owner of a field, so its number and kind here are
        // placeholders. The true type is in `type_name` below, and `field_number` stays `None`.
        Label::Field(name) => {
            let owner = parent.type_name.clone();
            let field = Field::plain(owner, name.clone(), 0, Kind::Scalar(Scalar::Bytes));
            Origin::Known(Arc::new(field))
        }
    };
    let FieldRow { count, bytes, payload_bytes: total, min, median, max, .. } = *stored;
    let type_name = text::printable(&stored.type_name);
    let type_kind = type_kind_of(&type_name);
    PathData {
        kind: PathKind::new(type_name.into(), type_kind, origin, Content::Opaque).into(),
        count,
        bytes,
        compressed_bytes: stored.compressed_bytes.unwrap_or(0),
        payloads: Histogram::from_figures(SizeStatistics { count, total, min, median, max }),
        child_headers: Histogram::default(),
    }
}

/// The kind of the type that a report calls `name`.
fn type_kind_of(name: &str) -> TypeKind {
    match name {
        "" => TypeKind::Several,
        GUESSED_MESSAGE => TypeKind::GuessedMessage,
        "group" => TypeKind::UnknownGroup,
        "bytes" => TypeKind::Bytes,
        "string" | "bool" | "enum" | "float" | "double" | "varint" => TypeKind::Scalar,
        "int32" | "uint32" | "sint32" | "fixed32" | "sfixed32" => TypeKind::Scalar,
        "int64" | "uint64" | "sint64" | "fixed64" | "sfixed64" => TypeKind::Scalar,
        _ => TypeKind::Message,
    }
}

/// Turns the messages that lie `depth` fields deep into leaves, as a walk to that depth does.
/// Arranging the tree then drops the rows beneath them, which are empty or have an opaque parent.
fn limit_depth(rows: &mut PathTree<PathData>, depth: usize) {
    // This is indexed by row. `ids` begins after the root, which has no segment.
    let mut segments = vec![0];
    for id in rows.ids() {
        let row = &mut rows[id];
        segments.push(segments[row.parent] + usize::from(!row.is_value()));
        if segments[id] > depth {
            row.count = 0;
            row.bytes = 0;
        } else if segments[id] == depth {
            // Values add no segment, so a split at this depth stays. But a walk splits an `Any` by
            // its payload's type only where it can enter the payload, so that one is removed.
            if row.content == Content::Fields || &*row.type_name == ANY {
                row.content = Content::Opaque;
            }
            if row.type_kind == TypeKind::GuessedMessage {
                row.type_kind = TypeKind::Bytes;
                row.type_name = "bytes".into();
            }
        }
    }
}
