//! From a tally to a profile.

use super::naming::{self, NodeRows};
use super::{
    PathData, PathKind, PathTree, Profile, ROOT, RowId, TraceSummary, TypeKind, resolve, warnings,
};
use crate::base::compression::Compression;
use crate::base::remark::Damage;
use crate::base::shared::Shared;
use crate::count::cost::Cost;
use crate::count::plan::{Paths, Plan, SplitKind};
use crate::count::tally::{Findings, NodeId, OverflowValue, Tally};
use crate::input::FileFacts;

/// A profile that still knows which nodes of its tally each row was made of.
pub struct NamedTally<'p> {
    pub profile: Profile,
    pub paths: Paths<'p>,
    row_of: NodeRows,
}

impl<'p> NamedTally<'p> {
    pub fn new(plan: &'p Plan, tally: Tally) -> Self {
        let mut paths = Paths::new(plan, tally);
        let resolved = resolve::resolve(&mut paths);
        let (mut rows, row_of) = naming::name(&mut paths.tally, &resolved);
        let mut kinds = Shared::new();
        for id in paths.tally.ids_from(1) {
            if let Some(row) = row_of.of(id).filter(|&row| rows[row].is_value())
                && let Some(SplitKind::Requested(index)) =
                    paths.split_at(paths.tally[id].parent).map(|split| split.kind)
            {
                let place =
                    plan.options.by.iter().position(|key| *key == plan.requests[index].name);
                let key = place.and_then(|place| place.try_into().ok());
                rows[row].kind = kinds.of(PathKind { key, ..PathKind::clone(&rows[row].kind) });
            }
        }
        let findings = &paths.tally.findings;
        // A fault in an archive comes as an input that holds nothing.
        let mut files = findings.inputs.clone();
        files.retain(|file| file.messages > 0 || file.input_bytes > 0);
        files.sort();
        let mut archives = findings.archives.clone();
        archives.sort();
        let mut profile = Profile {
            root_type: common_type(&files, &rows).map(Into::into),
            codec_found: codec_found(&rows, findings, plan),
            input_bytes: findings.input_bytes(),
            trace: TraceSummary::of(&files),
            files: files.into(),
            archives,
            baseline_rules: findings.baseline_rules.clone(),
            has_external_data: findings.external.located > 0,
            cost: findings.cost,
            ..Profile::of_rows(rows, plan.options.clone())
        };
        profile.remarks.damage_count = findings.damage_count;
        for damage in &findings.damage {
            let holder = paths.tally.upwards(damage.holder).find_map(|node| row_of.of(node));
            profile.remarks.damage.push(Damage {
                input: findings.inputs[damage.place.input].path.clone(),
                offset: damage.place.offset,
                path: profile.rows.path_of(holder.unwrap_or(ROOT)),
                reason: damage.reason.clone(),
            });
        }
        let mut named = Self { profile, paths, row_of };
        warnings::add_remarks(&mut named);
        named
    }

    /// The row that `node` counts in, unless nothing was counted there or it lies in an opaque row.
    pub fn row_of(&self, node: NodeId) -> Option<RowId> {
        self.row_of.of(node)
    }

    /// The profile, with rows for the large values that came after their split was full.
    pub fn with_overflow_values(mut self) -> Profile {
        let values = std::mem::take(&mut self.paths.tally.findings.overflow_values);
        let with_row = |value: OverflowValue| Some((self.row_of.of(value.split)?, value));
        self.profile.show_overflow_values(values.into_iter().filter_map(with_row));
        self.profile
    }
}

/// The type that all `files` and all their records have. Files that are empty or not protobuf have no say.
fn common_type<'f>(files: &'f [FileFacts], rows: &PathTree<PathData>) -> Option<&'f str> {
    let deciding = files.iter().filter(|file| file.root.is_some() || file.has_content());
    let mut types = deciding.map(|file| file.root.as_deref());
    let first = types.next()??;
    let mut typed =
        rows.iter().filter(|row| row.is_root_message() && row.type_kind != TypeKind::Several);
    let is_common = types.all(|other| other == Some(first))
        && typed.all(|row| row.bytes == 0 || &*row.type_name == first);
    is_common.then_some(first)
}

/// The codec that some of the bytes are stored in, if they count for more than is stored.
fn codec_found(rows: &PathTree<PathData>, findings: &Findings, plan: &Plan) -> Option<Cost> {
    let counts_other_files = plan.options.external && findings.external.bytes > 0;
    if rows[ROOT].bytes <= findings.input_bytes() || counts_other_files {
        return None;
    }
    if findings.codecs.contains(&Compression::Snappy) {
        Some(Cost::SNAPPY)
    } else if findings.codecs.contains(&Compression::Zstd) {
        Some(Cost::ZSTD)
    } else {
        Some(Cost::GZIP)
    }
}
