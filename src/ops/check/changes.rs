//! What has changed since the baseline, in the files that the budgets cover.

use std::collections::BTreeMap;

use ahash::AHashSet;

use super::BudgetFile;
use super::baseline::Baseline;
use super::measured::{self, MeasuredFile, MeasuredSide};
use crate::ops::diff::{Side, Sides, SizeChange};
use crate::profile::ranking;

/// Changes to fields are summed over at most this many files, which are those that changed most.
const MAX_FILES_WITH_FIELDS: usize = 1_000;

/// How the files that the budgets cover differ from their baseline. Files have their size as
/// stored, and fields theirs after decompression. Each list has the largest change first.
#[derive(Debug, serde::Serialize)]
#[non_exhaustive]
pub struct AuditChanges {
    /// The size of all those files in the baseline.
    pub old_bytes: u64,
    /// Their size now.
    pub new_bytes: u64,
    /// The archives whose size as stored has changed.
    pub archives: Vec<SizeChange>,
    /// The files that changed, came or went. A model's data files have entries of their own.
    pub files: Vec<SizeChange>,
    /// Each `Type.field` that changed, summed over the 1,000 files that changed most. A field has
    /// its headers and, if it is a leaf, its payloads.
    pub fields: Vec<SizeChange>,
}

/// The indexes of a file on each side, and how the size of its content has changed.
struct FilePair {
    indexes: Sides<Option<usize>>,
    change: SizeChange,
}

/// The files that are compared, with the largest change first and the unchanged ones last.
pub struct ComparedFiles {
    pairs: Vec<FilePair>,
    changed_count: usize,
}

impl ComparedFiles {
    pub fn new(budgets: &BudgetFile, inputs: &MeasuredSide, baseline: &Baseline) -> Self {
        let is_covered = |file: &MeasuredFile| !file.budgets_in(budgets).is_empty();
        let sides = Sides { old: &baseline.side, new: inputs };
        let mut unpaired = AHashSet::from_iter(baseline.side.indexes_without_data_files());
        let mut indexes = Vec::new();
        for new in inputs.indexes_without_data_files() {
            if is_covered(&inputs.files[new]) {
                // An old file counts once, even if it is the baseline of several inputs.
                let old = baseline.pair_of(new).filter(|old| unpaired.remove(old));
                indexes.push(Sides { old, new: Some(new) });
            }
        }
        for old in unpaired {
            if baseline.is_listed_as_removed(old) && is_covered(&baseline.side.files[old]) {
                indexes.push(Sides { old: Some(old), new: None });
            }
        }
        let mut pairs = Vec::from_iter(indexes.into_iter().map(|one| FilePair::new(one, sides)));
        pairs.sort_by(|one, other| one.change.rank().cmp(&other.change.rank()));
        let changed_count = pairs.iter().filter(|pair| pair.change.is_change()).count();
        Self { pairs, changed_count }
    }

    /// The pairs whose fields are summed, which are those that changed most. But a stored result
    /// that does not tell its files apart can be compared only whole, so with one it is all pairs
    /// or none.
    fn pairs_for_fields(&self, sides: Sides<&MeasuredSide>) -> &[FilePair] {
        let mut files = sides.old.files.iter().chain(&sides.new.files);
        if self.changed_count > 0 && files.any(|file| file.group.is_some()) {
            return if self.pairs.len() <= MAX_FILES_WITH_FIELDS { &self.pairs } else { &[] };
        }
        &self.pairs[..self.changed_count.min(MAX_FILES_WITH_FIELDS)]
    }

    /// The indexes of the files on one `side` whose profiles [`Self::finish`] needs.
    pub fn needing_profiles(&self, side: Side, sides: Sides<&MeasuredSide>) -> Vec<usize> {
        self.pairs_for_fields(sides).iter().filter_map(|pair| pair.indexes[side]).collect()
    }

    pub fn finish(self, inputs: &MeasuredSide, baseline: &Baseline) -> AuditChanges {
        let sides = Sides { old: &baseline.side, new: inputs };
        let fields = self.changed_fields(sides).unwrap_or_default();
        let mut stored = BTreeMap::<String, Sides<Option<u64>>>::new();
        for side in [Side::Old, Side::New] {
            for pair in &self.pairs {
                let Some(index) = pair.indexes[side] else { continue };
                let file = &sides[side].files[index].facts;
                stored.entry(pair.change.name.clone()).or_default()[side] = Some(file.own_bytes());
                for data in &file.data_files {
                    stored.entry(data.name.clone()).or_default()[side] = Some(data.input_bytes);
                }
            }
        }
        let total = |side| stored.values().filter_map(|bytes| bytes[side]).sum();
        AuditChanges {
            old_bytes: total(Side::Old),
            new_bytes: total(Side::New),
            archives: changed_archives(inputs, baseline),
            files: SizeChange::ranked(stored),
            fields,
        }
    }

    /// The result is `None` if some of the files have no profile at hand.
    fn changed_fields(&self, sides: Sides<&MeasuredSide>) -> Option<Vec<SizeChange>> {
        let mut by_name = BTreeMap::<String, Sides<Option<u64>>>::new();
        for side in [Side::Old, Side::New] {
            let files = sides[side].at(&self.needing_profiles(side, sides));
            for profile in measured::profiles_of(&files)? {
                for field in ranking::fields(profile, None, false) {
                    let sum = &mut by_name.entry(field.name(profile)).or_default()[side];
                    *sum = Some(sum.unwrap_or(0).saturating_add(field.sizes.bytes));
                }
            }
        }
        Some(SizeChange::ranked(by_name))
    }
}

impl FilePair {
    fn new(indexes: Sides<Option<usize>>, sides: Sides<&MeasuredSide>) -> Self {
        let old = indexes.old.map(|index| &sides.old.files[index].facts);
        let new = indexes.new.map(|index| &sides.new.files[index].facts);
        let change = SizeChange {
            name: new.or(old).map(|file| file.names.name.clone()).unwrap_or_default(),
            old_bytes: old.map(|file| file.total_bytes),
            new_bytes: new.map(|file| file.total_bytes),
        };
        Self { indexes, change }
    }
}

fn changed_archives(inputs: &MeasuredSide, baseline: &Baseline) -> Vec<SizeChange> {
    if baseline.side.archives.is_empty() {
        return Vec::new();
    }
    let mut by_name = BTreeMap::new();
    for archive in &inputs.archives {
        let old = baseline.archives.baseline_of(archive);
        let bytes = Sides { old: old.map(|old| old.input_bytes), new: Some(archive.input_bytes) };
        by_name.insert(archive.name.clone(), bytes);
    }
    for old in &baseline.archives.replaced {
        by_name.insert(old.name.clone(), Sides { old: Some(old.input_bytes), new: None });
    }
    SizeChange::ranked(by_name)
}
