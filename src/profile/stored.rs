//! A JSON report, read back. It has the figures of each row, but not the sizes behind them.

use std::sync::Arc;

use ahash::AHashMap;
use serde::Deserialize;

use super::report_format::{MessageBytes, REPORT_VERSION, TotalCost};
use super::{Content, Damage, GUESSED_MESSAGE, Origin, Outlier, Profile, Row, RowId, order};
use crate::base::error::{Error, Result};
use crate::base::path::{self, Label};
use crate::base::text;
use crate::count::plan::{ANY, PathOptions};
use crate::count::tally::{Figures, FileFacts, Histogram};
use crate::schema::{Field, Kind, Scalar};

#[derive(Deserialize)]
struct Versioned {
    version: u64,
}

/// The keys that have a default are those that a release has not needed, or not written.
#[derive(Deserialize)]
pub struct StoredReport {
    pub root: Option<String>,
    #[serde(default)]
    pub messages: u64,
    pub input_bytes: u64,
    pub total_bytes: u64,
    pub message_bytes: Option<MessageBytes>,
    pub cost: Option<TotalCost>,
    #[serde(default)]
    pub options: PathOptions,
    #[serde(default)]
    pub partial: bool,
    #[serde(default)]
    pub files: Vec<FileFacts>,
    pub fields: Vec<StoredRow>,
    #[serde(default)]
    pub damage: Vec<StoredDamage>,
    largest: Option<Vec<Outlier>>,
    #[serde(default)]
    warnings: Vec<String>,
}

#[derive(Deserialize)]
pub struct StoredRow {
    pub path: String,
    #[serde(default, rename = "type")]
    pub type_name: String,
    pub count: u64,
    pub bytes: u64,
    #[serde(default)]
    pub compressed_bytes: u64,
    #[serde(default)]
    payload_bytes: u64,
    #[serde(default)]
    min: u64,
    #[serde(default)]
    median: u64,
    pub max: u64,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct StoredDamage {
    input: String,
    offset: u64,
    path: String,
    reason: String,
}

impl StoredReport {
    /// Whether a file that begins with `head` is a JSON object, and so meant as a report.
    pub fn could_begin(head: &[u8]) -> bool {
        let text = text::decode(head);
        text.strip_prefix('{').is_some_and(|rest| rest.trim_start().starts_with('"'))
    }

    pub fn parse(json: &[u8]) -> Result<Self> {
        let json = text::decode(json);
        let invalid = |cause| {
            Error::usage(format!(
                "this JSON is not a size report ({cause}); save one with --format json"
            ))
        };
        let Versioned { version } = serde_json::from_str(&json).map_err(invalid)?;
        if !(1..=REPORT_VERSION).contains(&version) {
            return Err(Error::usage(format!(
                "this report has format version {version}, which needs a newer protoprofile"
            )));
        }
        let mut report: Self = serde_json::from_str(&json).map_err(invalid)?;
        report.root = report.root.as_deref().map(text::printable);
        report.fields.iter_mut().for_each(|row| row.type_name = text::printable(&row.type_name));
        Ok(report)
    }

    /// The profile that the report shows, with paths of at most `depth` segments.
    pub fn into_profile(self, depth: Option<usize>) -> Result<Profile> {
        let mut sizes = self.fields.iter().flat_map(|it| [it.count, it.bytes, it.compressed_bytes]);
        if sizes.try_fold(0_u64, u64::checked_add).is_none() {
            return Err(Error::usage("the sizes in this report are too large to be true"));
        }
        let MessageBytes { min, median, max } = self.message_bytes.unwrap_or_default();
        let root = Row {
            parent: Profile::ROOT,
            end: 0,
            level: 0,
            label: Label::Field("".into()),
            type_name: self.root.as_deref().unwrap_or(GUESSED_MESSAGE).into(),
            origin: Origin::Root,
            content: Content::Fields,
            count: self.messages,
            bytes: self.total_bytes,
            compressed_bytes: self.cost.map_or(0, |it| it.compressed_bytes),
            payloads: Histogram::known_by(Figures {
                count: self.messages,
                total: 0,
                min,
                median,
                max,
            }),
            child_headers: Histogram::default(),
        };
        let depth = self.options.cut_to(depth)?;
        let (mut rows, mut by_label) = (vec![root], AHashMap::<(RowId, Label), RowId>::new());
        for stored in &self.fields {
            let mut labels =
                path::parse(&stored.path).map_err(|it| it.within(text::quote(&stored.path)))?;
            let segments = labels.iter().filter(|it| matches!(it, Label::Field(_))).count();
            let is_last = depth == Some(segments) && depth != self.options.depth;
            let Some(label) = labels.pop().filter(|_| depth.is_none_or(|it| segments <= it)) else {
                continue;
            };
            let parent = labels
                .into_iter()
                .try_fold(Profile::ROOT, |at, label| by_label.get(&(at, label)).copied());
            // The type of an `Any` is a value only where its payload can be entered.
            let is_type = is_last && stored.type_name == ANY && matches!(label, Label::Value(_));
            let Some(parent) = parent.filter(|_| !is_type) else { continue };
            let mut row = stored.row(label.clone(), parent, &rows[parent]);
            let can_hold = matches!(&*row.type_name, GUESSED_MESSAGE | "group");
            if is_last && &*row.type_name == GUESSED_MESSAGE {
                row.type_name = "bytes".into();
            }
            rows[parent].content = if row.is_value() {
                Content::Values
            } else {
                rows[parent].content.max(Content::Fields)
            };
            let known = by_label.entry((parent, label)).or_insert(rows.len());
            *known = if can_hold { rows.len() } else { *known };
            rows.push(row);
        }
        order::arrange(&mut rows);
        let damage = self.damage.into_iter().map(|StoredDamage { input, offset, path, reason }| {
            Damage { input, offset, path, reason }
        });
        let largest = self.largest.map(|all| {
            all.into_iter().map(|it| Outlier { path: text::printable(&it.path), ..it }).collect()
        });
        Ok(Profile {
            root_type: self.root.map(Arc::from),
            rows,
            input_bytes: self.input_bytes,
            files: self.files,
            options: PathOptions { depth, ..self.options },
            cost: self.cost.map(|it| it.basis),
            codec_found: None,
            damage_count: damage.len() as u64,
            damage: damage.collect(),
            largest,
            notes: Vec::new(),
            warnings: self.warnings,
            better_root_type: None,
            is_partial: self.partial,
            rows_without_fields: Vec::new(),
            counts: None,
        })
    }
}

impl StoredRow {
    fn row(&self, label: Label, parent: RowId, above: &Row) -> Row {
        let origin = match &label {
            Label::Value(_) => above.origin.clone(),
            Label::Field(name) if name.starts_with('(') => Origin::Extra,
            Label::Field(name) if name.parse::<u32>().is_ok() => Origin::Unknown,
            Label::Field(name) => Origin::Known(Arc::new(Field::plain(
                (above.type_name.clone(), name.clone()),
                0,
                Kind::Scalar(Scalar::Bytes),
            ))),
        };
        let Self { count, bytes, compressed_bytes, payload_bytes: total, min, median, max, .. } =
            *self;
        Row {
            parent,
            end: 0,
            level: 0,
            label,
            type_name: self.type_name.as_str().into(),
            origin,
            content: Content::Opaque,
            count,
            bytes,
            compressed_bytes,
            payloads: Histogram::known_by(Figures { count, total, min, median, max }),
            child_headers: Histogram::default(),
        }
    }
}
