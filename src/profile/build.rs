//! From a tally to a profile.

use super::tree::RowMap;
use super::{
    PathData, PathKind, PathTree, Profile, ROOT, Row, RowId, TraceSummary, TypeKind, naming,
    resolve, warnings,
};
use crate::base::compression::Compression;
use crate::base::interner::Interner;
use crate::base::remark::Damage;
use crate::count::cost::Cost;
use crate::count::plan::{Paths, Plan, SplitKind};
use crate::count::tally::{Findings, NodeId, Tally};
use crate::input::FileFacts;

/// A profile that still knows which nodes of its tally each row was made of.
pub struct NamedTally<'p> {
    pub profile: Profile,
    pub paths: Paths<'p>,
    /// The row of each node, by the node's index.
    node_rows: RowMap,
}

impl<'p> NamedTally<'p> {
    pub fn new(plan: &'p Plan, tally: Tally) -> Self {
        let mut paths = Paths::new(plan, tally);
        let resolved = resolve::resolve(&mut paths);
        let (mut rows, node_rows) = naming::name(&mut paths.tally, &resolved);
        set_keys(&mut rows, &node_rows, &paths);
        let findings = &paths.tally.findings;
        // A fault in an archive is recorded as an input with no bytes. Leave such entries out.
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
            has_external_data: findings.external.references > 0,
            cost: findings.cost,
            ..Profile::of_rows(rows, plan.options.clone())
        };
        profile.remarks.data_files.clone_from(&findings.data_paths);
        profile.remarks.damage_count = findings.damage_count;
        for damage in &findings.damage {
            // If the damaged message has no row, use its nearest ancestor that has one.
            let message_row = paths
                .tally
                .upwards(damage.message_node)
                .find_map(|node| node_rows.get(node.index()));
            profile.remarks.damage.push(Damage {
                input: findings.inputs[damage.position.input].path.clone(),
                offset: damage.position.offset,
                line: damage.line,
                path: profile.rows.path_of(message_row.unwrap_or(ROOT)),
                reason: damage.reason.clone(),
            });
        }
        let mut named = Self { profile, paths, node_rows };
        warnings::add_remarks(&mut named);
        named
    }

    /// The row that `node` counts in, or `None` if it counted nothing or lies in an opaque row.
    pub fn row_of(&self, node: NodeId) -> Option<RowId> {
        self.node_rows.get(node.index())
    }

    /// The profile, with rows for the large values that came after their split was full.
    pub fn with_overflow_values(mut self) -> Profile {
        let values = std::mem::take(&mut self.paths.tally.findings.overflow_values);
        let rows_before = self.profile.rows.len();
        for value in values {
            if let Some(split) = self.row_of(value.split) {
                self.profile.show_overflow_value(split, value);
            }
        }
        if self.profile.rows.len() > rows_before {
            self.profile.rows.arrange_by_size();
        }
        self.profile
    }
}

/// Sets `key` in each row that is a value of a requested split: its key's index in `options.by`.
fn set_keys(rows: &mut PathTree<PathData>, node_rows: &RowMap, paths: &Paths) {
    let plan = paths.plan;
    let mut kinds = Interner::new();
    for id in paths.tally.ids_from(1) {
        if let Some(row) = node_rows.get(id.index())
            && rows[row].is_value()
            && let Some(split) = paths.split_at(paths.tally[id].parent)
            && let SplitKind::Requested(request) = split.kind
        {
            let index = plan.options.by.iter().position(|key| *key == plan.requests[request].name);
            let key = index.and_then(|index| index.try_into().ok());
            rows[row].kind = kinds.of(PathKind { key, ..PathKind::clone(&rows[row].kind) });
        }
    }
}

/// The root type of all `files` and all their records, or `None` if they differ. Files that are not
/// protobuf are ignored, and so are empty ones that have no type.
fn common_type<'f>(files: &'f [FileFacts], rows: &PathTree<PathData>) -> Option<&'f str> {
    let mut deciding = files.iter().filter(|file| file.root.is_some() || file.has_content());
    let first = deciding.next()?.root.as_deref()?;
    let files_differ = deciding.any(|file| file.root.as_deref() != Some(first));
    let has_other_type = |row: &Row| {
        let has_one_type = row.is_root_message() && row.type_kind != TypeKind::Several;
        has_one_type && row.bytes > 0 && &*row.type_name != first
    };
    if files_differ || rows.iter().any(has_other_type) { None } else { Some(first) }
}

/// The codec to suggest for measuring costs, if something was stored compressed. That shows as more
/// bytes in the rows than in the inputs, unless external data could explain it. Compressed fields
/// record no codec in `findings`, so gzip is the default.
fn codec_found(rows: &PathTree<PathData>, findings: &Findings, plan: &Plan) -> Option<Cost> {
    let counts_external_data = plan.options.external && findings.external.bytes > 0;
    if rows[ROOT].bytes <= findings.input_bytes() || counts_external_data {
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
