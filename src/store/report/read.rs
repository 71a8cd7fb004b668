//! Reading a JSON report back. It has the figures of each row, but not the sizes behind them.

use std::sync::Arc;

use ahash::AHashMap;

use super::format::{FieldRow, MessageBytes, Report, ReportVersion, VERSION};
use super::sums;
use crate::base::error::{Error, Result};
use crate::base::path::{self, Label};
use crate::base::remark::remark;
use crate::base::setting::Setting;
use crate::base::text;
use crate::count::plan::ANY;
use crate::count::tally::{Figures, Histogram};
use crate::input::FileFacts;
use crate::profile::{
    Content, GUESSED_MESSAGE, Origin, Outlier, PathData, PathKind, PathTree, Profile,
    ProfileSource, ROOT, UNCOUNTED_DATA,
};
use crate::schema::{Field, Kind, Scalar};

/// The profile that the report in `json` shows, with paths of at most `depth` segments.
pub fn read(json: &[u8], depth: Option<usize>) -> Result<Profile> {
    let mut report = parse(json)?;
    sums::require_small(&report)?;
    let mut rows = tree_of(&report)?;
    if !report.partial {
        sums::require_sums(&report, &rows)?;
    }
    let counts_external_data = rows.iter().any(|row| row.is_extra(path::EXTERNAL));
    let depth = report.options.cut_to(depth)?;
    if let Some(depth) = depth.filter(|_| depth != report.options.depth) {
        cut(&mut rows, depth);
    }
    rows.arrange_by_size();
    report.options.depth = depth;
    let files = Vec::from_iter(report.files.into_iter().map(FileFacts::from));
    let inert = |outlier: Outlier| Outlier { path: text::printable(&outlier.path), ..outlier };
    let mut profile = Profile {
        root_type: report.root.map(Arc::from),
        input_bytes: report.input_bytes,
        has_external_data: counts_external_data
            || files.iter().any(|file| !file.data_files.is_empty())
            || report.warnings.iter().any(|warning| warning.contains(UNCOUNTED_DATA)),
        trace: report.trace.map(|trace| trace.summary(&files)),
        files: files.into(),
        archives: report.archives,
        baseline_rules: report.baseline,
        cost: report.cost.map(|cost| cost.basis),
        largest: report.largest.map(|all| all.into_iter().map(inert).collect()),
        source: if report.partial { ProfileSource::PartialReport } else { ProfileSource::Report },
        ..Profile::of_rows(rows, report.options)
    };
    profile.remarks.damage_count = report.damage.len() as u64;
    profile.remarks.damage.extend(report.damage.into_iter().map(Into::into));
    profile.remarks.warnings.extend(report.warnings);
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
    let mut rows = PathTree::new(PathData {
        kind: Arc::new(PathKind {
            type_name: report.root.as_deref().unwrap_or(GUESSED_MESSAGE).into(),
            origin: Origin::Root,
            content: Content::Fields,
            key: None,
        }),
        count: report.messages,
        bytes: report.total_bytes,
        compressed_bytes: report.cost.map_or(0, |cost| cost.compressed_bytes),
        payloads: Histogram::known_by(Figures {
            count: report.messages,
            total: 0,
            min,
            median,
            max,
        }),
        child_headers: Histogram::default(),
    });
    // A tool may have sorted the rows. A parent's path is always shorter than those of its children.
    let mut table = Vec::from_iter(&report.fields);
    table.sort_by_key(|row| row.path.len());
    let mut by_label = AHashMap::new();
    for stored in table {
        let mut labels =
            path::parse(&stored.path).map_err(|error| error.within(text::quote(&stored.path)))?;
        let Some(label) = labels.pop() else { continue };
        let parent =
            labels.into_iter().try_fold(ROOT, |at, label| by_label.get(&(at, label)).copied());
        let parent = match parent {
            Some(parent) => parent,
            None if report.partial => continue,
            None => return Err(sums::mismatch(&stored.path)),
        };
        let key = report.options.by.iter().position(|key| Some(key) == stored.key.as_ref());
        let mut data = data_of(stored, &label, &rows[parent]);
        data.key = key.and_then(|key| key.try_into().ok());
        let content =
            if matches!(label, Label::Value(_)) { Content::Values } else { Content::Fields };
        rows[parent].content = rows[parent].content.max(content);
        // Of the rows of an unknown number that has several types, the children go to a message.
        let can_hold = matches!(&*data.type_name, GUESSED_MESSAGE | "group");
        let id = rows.push(parent, label.clone(), data);
        let holder = by_label.entry((parent, label)).or_insert(id);
        if can_hold {
            *holder = id;
        }
    }
    Ok(rows)
}

fn data_of(stored: &FieldRow, label: &Label, parent: &PathData) -> PathData {
    let origin = match label {
        Label::Value(_) => parent.origin.clone(),
        Label::Field(name) if name.starts_with('(') => Origin::Extra,
        Label::Field(name) if name.parse::<u32>().is_ok() => Origin::Unknown,
        // A report has neither a field's number nor its kind.
        Label::Field(name) => {
            let field = Field::plain(
                parent.type_name.clone(),
                name.clone(),
                0,
                Kind::Scalar(Scalar::Bytes),
            );
            Origin::Known(Arc::new(field))
        }
    };
    let FieldRow { count, bytes, payload_bytes: total, min, median, max, .. } = *stored;
    PathData {
        kind: Arc::new(PathKind {
            type_name: text::printable(&stored.type_name).into(),
            origin,
            content: Content::Opaque,
            key: None,
        }),
        count,
        bytes,
        compressed_bytes: stored.compressed_bytes.unwrap_or(0),
        payloads: Histogram::known_by(Figures { count, total, min, median, max }),
        child_headers: Histogram::default(),
    }
}

/// Makes leaves of the messages at the last of `depth` segments, as a walk to that depth does.
fn cut(rows: &mut PathTree<PathData>, depth: usize) {
    let mut segments = vec![0];
    for id in rows.ids() {
        let row = &mut rows[id];
        segments.push(segments[row.parent] + usize::from(!row.is_value()));
        if segments[id] > depth {
            row.count = 0;
            row.bytes = 0;
        } else if segments[id] == depth {
            // The type of an `Any` is a value only where its payload can be entered.
            if row.content == Content::Fields || &*row.type_name == ANY {
                row.content = Content::Opaque;
            }
            if &*row.type_name == GUESSED_MESSAGE {
                row.type_name = "bytes".into();
            }
        }
    }
}
