//! What each input is compared with. A file is paired only with the one of its own whole name.

use std::path::Path;

use ahash::{AHashMap, AHashSet};

use super::gauge::{Gauge, sums_several};
use crate::base::error::Result;
use crate::cli::members::{self, Members};
use crate::count::cost::CostBasis;
use crate::count::tally::FileFacts;
use crate::ops::budget::{Budget, Measured};
use crate::ops::snapshot::{self, Snapshot};
use crate::store;

#[derive(Default)]
pub struct Baseline {
    members: Option<Members>,
    files: Vec<Measured>,
    /// The index of the baseline of each input, by the input's name.
    pairs: AHashMap<String, usize>,
    /// A stored result that does not tell its files apart.
    whole: Option<Measured>,
}

impl Baseline {
    pub fn new(gauge: &mut Gauge, members: Members, inputs: &[Measured]) -> Result<Self> {
        let (mut baseline, name) = (Self::default(), members.files[0].display().to_string());
        let stored = match members.report(true)? {
            Some(report) => Some(of_report(gauge, report, &name)?),
            None => members
                .is_saved_profile()
                .then(|| members.inputs().next())
                .flatten()
                .map(|it| gauge.load(it))
                .transpose()?,
        };
        match stored {
            Some(snapshot) => baseline.take_stored(gauge, snapshot, inputs, &name)?,
            None => baseline.take_members(gauge, &members, inputs)?,
        }
        let by_name: AHashMap<_, _> =
            baseline.files.iter().enumerate().map(|(index, it)| (&it.facts.name, index)).collect();
        // One file that was given as the baseline of one file is its baseline, whatever its name.
        let is_given = members.is_one_file() && inputs.len() == 1 && baseline.files.len() == 1;
        let budgets = &gauge.file.budgets;
        let limits_growth =
            |name| budgets.iter().any(|it| !it.is_sum && it.growth().is_some() && it.covers(name));
        for FileFacts { name: own, path, root, .. } in inputs.iter().map(|it| &it.facts) {
            let Some(index) = by_name
                .get(own)
                .copied()
                .or(is_given.then_some(0))
                .or(baseline.pairs.get(own).copied())
            else {
                if limits_growth(own) {
                    gauge.console.warn(&format!("{path} has no baseline, so all of it is growth"));
                }
                continue;
            };
            let old = &baseline.files[index].facts;
            if old.messages > 0 && old.total_bytes > 0 && root.is_some() {
                snapshot::require_type(old.root.as_deref(), root.as_deref())
                    .map_err(|it| it.within(format!("{name}, for {path}")))?;
            }
            baseline.pairs.insert(own.clone(), index);
        }
        Ok(Self { members: Some(members), ..baseline })
    }

    fn take_stored(
        &mut self,
        gauge: &mut Gauge,
        snapshot: Snapshot,
        inputs: &[Measured],
        name: &str,
    ) -> Result<()> {
        require_comparable(gauge, &snapshot).map_err(|error| error.within(name))?;
        let budgets = &gauge.file.budgets;
        match &snapshot.files[..] {
            _ if snapshot.options.is_by_file() => self.files = gauge.each_file(&snapshot),
            [only] => self.files.push(Measured::new(budgets, only.clone(), snapshot)),
            [] => {
                let facts = facts_of(&snapshot, String::new());
                let is_held_alone = budgets.iter().any(|it| it.growth().is_some() && !it.is_sum);
                if let Some(input) =
                    inputs.iter().find(|it| is_held_alone && it.facts.messages < facts.messages)
                {
                    gauge.console.warn(&format!(
                        "{name} has more messages than {}, so it may sum several files; save it again with --by file",
                        input.facts.path
                    ));
                }
                self.pairs = inputs.iter().map(|it| (it.facts.name.clone(), 0)).collect();
                self.files.push(Measured::new(budgets, facts, snapshot));
                self.whole = self.files.first().cloned();
            }
            files => {
                let is_about_all = |budget: &Budget| {
                    budget.is_sum && files.iter().all(|it| budget.covers(&it.name))
                };
                if !budgets.iter().filter(|it| it.growth().is_some()).all(is_about_all) {
                    return Err(sums_several(name));
                }
                self.whole = Some(Measured::new(budgets, FileFacts::default(), snapshot));
            }
        }
        Ok(())
    }

    /// In a folder or archive, a stored result may stand for the file that it is named after.
    fn take_members(
        &mut self,
        gauge: &mut Gauge,
        members: &Members,
        inputs: &[Measured],
    ) -> Result<()> {
        let file = gauge.file;
        let names: AHashSet<_> = inputs.iter().map(|it| it.facts.name.as_str()).collect();
        let endings: AHashSet<_> = names.iter().map(|&name| Path::new(name).extension()).collect();
        // A sum also counts the files that have gone, as far as they are like the inputs.
        let is_in_sum = |name: &str| {
            let mut sums = file.budgets.iter().filter(|it| it.is_sum && it.growth().is_some());
            sums.any(|it| it.covers(name)) && endings.contains(&Path::new(name).extension())
        };
        let is_one_file = members.is_one_file();
        let is_wanted = |name: &str| is_one_file || names.contains(name) || is_in_sum(name);
        self.files = gauge.measure(members, &is_wanted)?;

        let found: AHashSet<_> = self.files.iter().map(|it| it.facts.name.clone()).collect();
        let mut stand_ins = AHashMap::new();
        for &name in names.iter().filter(|&&name| !found.contains(name)) {
            for ending in ["json", store::ENDING] {
                let path = Path::new(name);
                stand_ins.extend(
                    [path.with_extension(ending), path.with_added_extension(ending)]
                        .map(|it| (it, name)),
                );
            }
        }
        let mut stored = (!stand_ins.is_empty() && !is_one_file && !members.has_pipe())
            .then(|| members.inputs());
        for input in stored.iter_mut().flatten() {
            let Some(&own) = stand_ins.get(Path::new(&input.short_name())) else { continue };
            let path = input.name().to_owned();
            let snapshot = match path.ends_with(store::ENDING) {
                true => gauge.load(input)?,
                false => of_report(gauge, members::read_report(input, Path::new(&path))?, &path)?,
            };
            require_comparable(gauge, &snapshot).map_err(|error| error.within(&path))?;
            let snapshot = match &snapshot.files[..] {
                [only] if snapshot.options.is_by_file() => snapshot.of_file(only),
                [] | [_] => snapshot,
                _ => return Err(sums_several(&path)),
            };
            stand_ins.retain(|_, name| *name != own);
            self.files.push(Measured::new(
                &file.budgets,
                facts_of(&snapshot, own.into()),
                snapshot,
            ));
        }
        Ok(())
    }

    pub fn of(&self, input: &Measured) -> Option<&Measured> {
        self.pairs.get(&input.facts.name).map(|&index| &self.files[index])
    }

    /// What the budget at `index`, which is a sum, measures in the whole baseline.
    pub fn sum(&self, index: usize, budget: &Budget) -> u64 {
        let paired: AHashSet<_> =
            self.pairs.iter().filter(|it| budget.covers(it.0)).map(|it| *it.1).collect();
        let own = self
            .files
            .iter()
            .enumerate()
            .filter(|(at, it)| paired.contains(at) || budget.covers(&it.facts.name));
        let sum = || own.fold(0, |sum: u64, (_, it)| sum.saturating_add(it.amounts[index].bytes));
        self.whole.as_ref().map_or_else(sum, |whole| whole.amounts[index].bytes)
    }

    /// Gives their paths to the baselines of the inputs that have these `names`.
    pub fn add_paths(&mut self, gauge: &mut Gauge, names: &AHashSet<String>) -> Result<()> {
        self.members
            .as_ref()
            .map_or(Ok(()), |members| gauge.add_paths(members, &mut self.files, names))
    }
}

fn facts_of(snapshot: &Snapshot, name: String) -> FileFacts {
    let (root, total) = (snapshot.root_type.clone(), snapshot.total());
    FileFacts {
        name,
        root,
        messages: total.count,
        total_bytes: total.bytes,
        ..FileFacts::default()
    }
}

fn of_report(
    gauge: &mut Gauge,
    report: crate::profile::StoredReport,
    name: &str,
) -> Result<Snapshot> {
    gauge.console.review_report(!report.damage.is_empty(), name);
    Snapshot::of_report(report).map_err(|error| error.within(name))
}

fn require_comparable(gauge: &Gauge, snapshot: &Snapshot) -> Result<()> {
    gauge.require_options(snapshot)?;
    let is_compared = gauge.file.budgets.iter().any(|it| it.is_compressed && it.growth().is_some());
    gauge
        .file
        .cost
        .filter(|_| is_compared)
        .map_or(Ok(()), |cost| CostBasis::require(snapshot.cost, cost))
}
