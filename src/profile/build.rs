//! From a tally to a profile.

use super::{Damage, Profile, RowId, naming, path_of, resolve, warnings};
use crate::count::cost::Cost;
use crate::count::plan::{Paths, Plan};
use crate::count::tally::{FileFacts, NodeId, OverflowValue, Tally};

/// A profile that still knows which nodes its rows were made of.
pub struct NamedTally<'p> {
    pub profile: Profile,
    pub paths: Paths<'p>,
    row_of: Vec<Option<RowId>>,
}

impl<'p> NamedTally<'p> {
    pub fn new(plan: &'p Plan, tally: Tally) -> Self {
        let mut paths = Paths::new(plan, tally);
        let resolved = resolve::resolve(&mut paths);
        let (rows, row_of) = naming::name(&paths.tally, &resolved);
        let findings = &paths.tally.findings;
        let damage = findings.damage.iter().map(|it| Damage {
            input: findings.inputs[it.place.input].path.clone(),
            offset: it.place.offset,
            path: path_of(
                &rows,
                paths
                    .tally
                    .upwards(it.holder)
                    .find_map(|it| row_of[it.index()])
                    .unwrap_or(Profile::ROOT),
            ),
            reason: it.reason.clone(),
        });
        // A fault in an archive comes as an input that holds nothing.
        let mut files = Vec::from_iter(
            findings.inputs.iter().filter(|it| it.messages + it.input_bytes > 0).cloned(),
        );
        files.sort();
        let decides =
            |file: &&FileFacts| file.root.is_some() || file.messages > 0 && file.total_bytes > 0;
        let mut roots = files.iter().filter(decides).map(|file| file.root.as_deref());
        let root_type = roots.next().flatten().filter(|&first| roots.all(|it| it == Some(first)));
        let profile = Profile {
            root_type: root_type.map(Into::into),
            is_partial: false,
            damage: damage.collect(),
            codec_found: (rows[Profile::ROOT].bytes > findings.input_bytes()
                && !plan.options.external)
                .then(|| {
                    let is_zstd = findings.wrappers.keys().any(|it| it.contains(Cost::ZSTD.name()));
                    if is_zstd { Cost::ZSTD } else { Cost::GZIP }
                }),
            rows,
            input_bytes: findings.input_bytes(),
            files,
            options: plan.options.clone(),
            cost: findings.cost,
            damage_count: findings.damage_count,
            largest: None,
            notes: warnings::wrappers(findings),
            warnings: Vec::new(),
            better_root_type: None,
            rows_without_fields: Vec::new(),
            counts: None,
        };
        let mut named = Self { profile, paths, row_of };
        named.profile.warnings = warnings::of(&named);
        named.profile.notes.extend(warnings::other_files(&named.profile));
        named.profile.notes.extend(named.paths.tally.findings.notes.iter().cloned());
        named
    }

    /// The row that `node` counts in, unless nothing was counted there or it lies in an opaque row.
    pub fn row_of(&self, node: NodeId) -> Option<RowId> {
        self.row_of[node.index()]
    }

    /// The profile, with rows for the large values that came after their split was full.
    pub fn with_overflow_values(mut self) -> Profile {
        let late = std::mem::take(&mut self.paths.tally.findings.overflow_values).into_iter();
        let with_row = |value: OverflowValue| Some((self.row_of[value.split.index()]?, value));
        self.profile.show_overflow_values(late.filter_map(with_row));
        self.profile
    }
}
