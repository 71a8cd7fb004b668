//! The files of one side of a check, each with what every budget measures in it.

use std::sync::Arc;

use ahash::{AHashMap, AHashSet};

use super::Budget;
use super::measurement::{self, Amount, Gap, Measurement};
use crate::base::error::Result;
use crate::count::cost::CostUnit;
use crate::input::{ArchiveFacts, DataFile, FileFacts, FileId, FileNames};
use crate::ops::diff::has_any_unit;
use crate::profile::Profile;

pub struct MeasuredFile {
    pub facts: FileFacts,
    /// The stored result that the file is known from, if it was not read itself.
    pub holder: Option<FileFacts>,
    /// One for each budget.
    pub measurements: Vec<Measurement>,
    /// Its paths, which only a breach needs.
    pub profile: Option<Profile>,
    /// The files that its stored result sums it with, if that does not tell them apart.
    pub group: Option<Arc<FileGroup>>,
    /// What was compressed as one, if that makes a difference.
    pub cost_unit: Option<CostUnit>,
}

/// Files that can be measured only together.
pub struct FileGroup {
    pub profile: Profile,
    measurements: Vec<Measurement>,
}

/// What tells one stored file from another: its id or, in a stored result, its name there.
#[derive(PartialEq, Eq, Hash)]
enum FileKey<'f> {
    Id(&'f FileId),
    Named { holder: Option<&'f str>, name: &'f str },
}

fn telling_unit(profile: &Profile) -> Option<CostUnit> {
    profile.cost.and_then(|basis| basis.unit.single()).filter(|_| !has_any_unit(profile))
}

impl MeasuredFile {
    pub fn new(facts: FileFacts, measurements: Vec<Measurement>) -> Self {
        Self { facts, holder: None, measurements, profile: None, group: None, cost_unit: None }
    }

    pub fn of_profile(budgets: &[Budget], facts: FileFacts, profile: Profile) -> Self {
        let measurements =
            budgets.iter().map(|budget| measurement::measure(budget, &profile)).collect();
        Self {
            cost_unit: telling_unit(&profile),
            profile: Some(profile),
            ..Self::new(facts, measurements)
        }
    }

    /// Each file of `profile`, which sums several.
    pub fn of_sum(budgets: &[Budget], profile: Profile) -> Vec<Self> {
        let measurements =
            budgets.iter().map(|budget| measurement::measure(budget, &profile)).collect();
        let cost_unit = telling_unit(&profile);
        // Without a list of data files, the external data cannot be laid at any one file's door.
        let has_unlisted_data = profile.has_external_data
            && profile.options.external
            && profile.files.iter().all(|file| file.data_files.is_empty());
        let group = Arc::new(FileGroup { profile, measurements });
        let of_file = |facts: &FileFacts| {
            let measurements = budgets.iter().map(|budget| match has_unlisted_data {
                true => Err(Gap::SummedWithOthers),
                false => by_facts_alone(budget, facts),
            });
            Self {
                group: Some(group.clone()),
                cost_unit,
                ..Self::new(facts.clone(), measurements.collect())
            }
        };
        group.profile.files.iter().map(of_file).collect()
    }

    /// A data file as a file of its own. A stored result lists it only with its model.
    pub fn of_data_file(budgets: &[Budget], model: &Self, data: &DataFile) -> Self {
        let facts = FileFacts {
            names: FileNames::new(data.name.clone()),
            path: data.name.clone(),
            input_bytes: data.input_bytes,
            total_bytes: data.input_bytes,
            archive: model.facts.archive.clone(),
            ..FileFacts::default()
        };
        let measurements = budgets.iter().map(|budget| by_facts_alone(budget, &facts)).collect();
        Self { holder: model.holder.clone(), ..Self::new(facts, measurements) }
    }

    /// The input that it was measured from: itself, or a stored result.
    pub fn source(&self) -> &FileFacts {
        self.holder.as_ref().unwrap_or(&self.facts)
    }

    pub fn is_covered_by(&self, budget: &Budget) -> bool {
        let mut names = self.facts.names.all().chain(self.source().names.all());
        names.any(|name| budget.covers(name))
    }

    /// The whole amount for the budget at `index`, or the error that says what it lacks.
    pub fn amount(&self, index: usize) -> Result<Amount> {
        self.measurements[index].clone().map_err(|gap| self.lacking(&gap))
    }

    pub fn lacking(&self, gap: &Gap) -> crate::base::error::Error {
        match (&self.holder, gap) {
            (None, _) => gap.error(&self.facts.path),
            (Some(holder), Gap::SummedWithOthers) => gap.error(&holder.path),
            (Some(holder), _) => {
                gap.error(&format!("{} in {}", self.facts.names.name, holder.path))
            }
        }
    }

    fn key<'f>(&'f self, id: &'f Option<FileId>, name: &'f str) -> FileKey<'f> {
        let holder = self.holder.as_ref().map(|holder| &*holder.path);
        id.as_ref().map_or(FileKey::Named { holder, name }, FileKey::Id)
    }
}

/// What can be measured of a file without its paths.
fn by_facts_alone(budget: &Budget, facts: &FileFacts) -> Measurement {
    measurement::require_present(budget, facts)?;
    let holds_no_path = facts.messages == 0 && !budget.is_compressed;
    if !holds_no_path && (budget.needs_messages() || budget.is_compressed) {
        return Err(Gap::SummedWithOthers);
    }
    let bytes = if budget.is_of_stored_bytes() { measurement::stored_bytes(facts) } else { 0 };
    Ok(Amount { total: facts.total_bytes, ..Amount::stored(bytes) })
}

/// The inputs of a check, or its baseline.
#[derive(Default)]
pub struct MeasuredSide {
    pub files: Vec<MeasuredFile>,
    pub archives: Vec<ArchiveFacts>,
}

/// `files` without those that are data files of others among them, and so counted with those.
pub fn without_data_files<'f>(files: &[&'f MeasuredFile]) -> Vec<&'f MeasuredFile> {
    let keys_of = |model: &&'f MeasuredFile| {
        let model = *model;
        model.facts.data_files.iter().map(move |data| model.key(&data.id, &data.name))
    };
    let data_files: AHashSet<_> = files.iter().flat_map(keys_of).collect();
    let is_data = |file: &MeasuredFile| {
        file.facts.root.is_none()
            && data_files.contains(&file.key(&file.facts.id, &file.facts.names.name))
    };
    files.iter().copied().filter(|file| !is_data(file)).collect()
}

/// What the budget at `index` measures in `files` together. Each stored byte counts once.
pub fn sum(files: &[&MeasuredFile], index: usize, budget: &Budget) -> Result<Amount> {
    let files = without_data_files(files);
    let mut sum = Amount::default();
    let mut groups = AHashMap::<_, Vec<&MeasuredFile>>::new();
    let mut counted_data = AHashSet::new();
    let mut counted_again = 0;
    for file in &files {
        match (&file.measurements[index], &file.group) {
            (Err(Gap::SummedWithOthers), Some(group)) => {
                groups.entry(Arc::as_ptr(group)).or_default().push(file)
            }
            _ => sum.add(file.amount(index)?),
        }
        for data in file.facts.data_files.iter().filter(|_| budget.is_of_stored_bytes()) {
            if !counted_data.insert(file.key(&data.id, &data.name)) {
                counted_again += data.input_bytes;
            }
        }
    }
    for members in groups.values() {
        sum.add(group_amount(members, index, budget)?);
    }
    sum.bytes = sum.bytes.saturating_sub(counted_again);
    Ok(sum)
}

/// What the `members` of one group measure together, if they are all that need the group for that.
fn group_amount(members: &[&MeasuredFile], index: usize, budget: &Budget) -> Result<Amount> {
    let first = members[0];
    let group = first.group.as_ref().ok_or_else(|| first.lacking(&Gap::SummedWithOthers))?;
    let files = &group.profile.files;
    let mut amount = group.measurements[index].clone().map_err(|gap| first.lacking(&gap))?;
    if members.len() == files.len() {
        return Ok(amount);
    }
    // The files that are not protobuf have been measured by themselves.
    let (others, protobuf): (Vec<_>, Vec<_>) = files.iter().partition(|file| file.messages == 0);
    if budget.is_compressed
        || members.len() != protobuf.len()
        || members.iter().any(|file| file.facts.messages == 0)
    {
        return Err(first.lacking(&Gap::SummedWithOthers));
    }
    for other in others {
        amount.total = amount.total.saturating_sub(other.total_bytes);
        if budget.is_of_stored_bytes() {
            amount.bytes = amount.bytes.saturating_sub(other.input_bytes);
        }
    }
    Ok(amount)
}
