//! Holding the measured inputs to every budget.

use std::cmp::Reverse;

use ahash::AHashSet;

use super::baseline::Baseline;
use super::cause::{self, MAX_CONTRIBUTORS};
use super::measured::{self, MeasuredFile, MeasuredSide};
use super::measurement::{Amount, Gap};
use super::verdict::{Contributor, Verdict};
use super::{Budget, Limit};
use crate::base::error::Result;
use crate::base::path::Label;
use crate::base::remark::Remark;
use crate::base::text::counted;
use crate::input::ArchiveFacts;
use crate::ops::diff::Sides;
use crate::profile::Profile;

/// A verdict, and what it is about.
pub struct Judgement {
    pub verdict: Verdict,
    budget: usize,
    /// The indexes of its files on each side. It has none if it is about archives.
    pub files: Sides<Vec<usize>>,
}

pub struct Judge<'j> {
    pub budgets: &'j [Budget],
    pub inputs: &'j MeasuredSide,
    pub baseline: &'j Baseline,
}

fn at<'f>(side: &'f MeasuredSide, indexes: &[usize]) -> Vec<&'f MeasuredFile> {
    indexes.iter().map(|&index| &side.files[index]).collect()
}

impl Judge<'_> {
    /// The verdicts on each file, then on each archive, then on each sum. Growth that cannot be
    /// judged for an archive as stored is added to `warnings`.
    pub fn judge(&self, warnings: &mut Vec<Remark>) -> Result<Vec<Judgement>> {
        let numbered = || self.budgets.iter().enumerate();
        let mut all = Vec::new();
        for (index, file) in self.inputs.files.iter().enumerate() {
            for (number, _) in
                numbered().filter(|(_, budget)| !budget.is_sum && file.is_covered_by(budget))
            {
                all.extend(self.judge_file(number, index)?);
            }
        }
        for archive in &self.inputs.archives {
            for (number, _) in
                numbered().filter(|(_, budget)| !budget.is_sum && budget.holds_archives())
            {
                all.extend(self.judge_archive(number, archive)?);
            }
        }
        for (number, _) in numbered().filter(|(_, budget)| budget.is_sum) {
            all.extend(self.judge_sum(number)?);
        }
        for (_, budget) in numbered().filter(|(_, budget)| budget.needs_messages()) {
            self.require_protobuf(budget)?;
        }
        let may_not_grow = |budget: &Budget| budget.holds_archives() && budget.growth().is_some();
        if let Some(archive) = self.inputs.archives.first()
            && self.baseline.side.archives.is_empty()
            && self.budgets.iter().any(may_not_grow)
        {
            let name = &archive.name;
            warnings.push(format!(
                "the baseline has no archive's size, so max_growth holds the members of {name} but \
                 not its size as stored; save the baseline from an archive"
            ).into());
        }
        Ok(all)
    }

    fn require_protobuf(&self, budget: &Budget) -> Result<()> {
        let mut covered = self.inputs.files.iter().filter(|file| file.is_covered_by(budget));
        match covered.clone().next() {
            Some(first) if covered.all(|file| file.facts.messages == 0) => {
                Err(first.lacking(&Gap::NoProtobuf))
            }
            _ => Ok(()),
        }
    }

    /// The verdicts of the budget with this `number`. Without an `old` amount, growth has none.
    fn hold(
        &self,
        number: usize,
        name: &str,
        now: Amount,
        old: Option<Amount>,
        files: Sides<Vec<usize>>,
    ) -> Result<Vec<Judgement>> {
        let budget = &self.budgets[number];
        if let Some(per) = &budget.per {
            let lacks_units = |amount: Amount| amount.units.count == 0 && amount.bytes > 0;
            let gap = Gap::NoUnits(per.value.to_string());
            if lacks_units(now) {
                return Err(gap.error(name));
            } else if old.is_some_and(lacks_units) {
                return Err(gap.error(&format!("the baseline of {name}")));
            }
        }
        let is_about_archives = files.new.is_empty();
        let limits = budget.limits.iter().filter(|limit| match limit.value {
            Limit::Each(_) => !is_about_archives,
            limit => !limit.needs_baseline() || old.is_some(),
        });
        let judgements = limits.map(|limit| Judgement {
            verdict: Verdict::new(budget, limit, name, now, old.unwrap_or_default()),
            budget: number,
            files: files.clone(),
        });
        Ok(judgements.collect())
    }

    fn judge_file(&self, number: usize, index: usize) -> Result<Vec<Judgement>> {
        let file = &self.inputs.files[index];
        let budget = &self.budgets[number];
        let now = file.amount(number)?;
        if budget.per.is_some() && file.facts.messages == 0 {
            // A file that is not protobuf has no units to be divided by.
            return Ok(Vec::new());
        }
        let old_index = self.baseline.pair_of(index).filter(|_| budget.growth().is_some());
        let old =
            old_index.map(|index| self.baseline.side.files[index].amount(number)).transpose()?;
        let files = Sides { old: Vec::from_iter(old_index), new: vec![index] };
        self.hold(number, &file.facts.path, now, Some(old.unwrap_or_default()), files)
    }

    fn judge_archive(&self, number: usize, archive: &ArchiveFacts) -> Result<Vec<Judgement>> {
        let as_stored = |side: &MeasuredSide, archive: &ArchiveFacts| -> Result<Amount> {
            let members =
                side.files.iter().filter(|file| file.facts.archive.as_ref() == Some(&archive.name));
            let members = Vec::from_iter(members.filter(|_| self.budgets[number].per.is_some()));
            let units = measured::sum(&members, number, &self.budgets[number])?.units;
            Ok(Amount { units, ..Amount::stored(archive.input_bytes) })
        };
        let old = match self.baseline.archive_for(archive, self.inputs.archives.len()) {
            Some(old) => Some(as_stored(&self.baseline.side, old)?),
            None => (!self.baseline.side.archives.is_empty()).then(Amount::default),
        };
        let name = format!("{} as stored", archive.name);
        self.hold(number, &name, as_stored(self.inputs, archive)?, old, Sides::default())
    }

    fn judge_sum(&self, number: usize) -> Result<Vec<Judgement>> {
        let budget = &self.budgets[number];
        let covered = (0..self.inputs.files.len())
            .filter(|&index| self.inputs.files[index].is_covered_by(budget));
        let new = Vec::from_iter(covered);
        let old = budget.growth().map_or(Vec::new(), |_| self.baseline.summed_by(budget, &new));
        let files = Sides { old: at(&self.baseline.side, &old), new: at(self.inputs, &new) };
        let now = measured::sum(&files.new, number, budget)?;
        let before = measured::sum(&files.old, number, budget)?;
        let glob =
            budget.files.as_ref().map(|files| format!(" of {}", files.value)).unwrap_or_default();
        let name = format!("{}{glob} together", counted(new.len(), "file"));
        let mut all = self.hold(number, &name, now, Some(before), Sides { old, new })?;
        if budget.holds_archives() && !self.inputs.archives.is_empty() {
            // Each archive takes the place of its members.
            let as_stored =
                |side: &MeasuredSide, files: &[&MeasuredFile], units| -> Result<Amount> {
                    let loose = Vec::from_iter(
                        files.iter().copied().filter(|file| file.facts.archive.is_none()),
                    );
                    let mut amount = Amount {
                        units,
                        ..Amount::stored(measured::sum(&loose, number, budget)?.bytes)
                    };
                    side.archives
                        .iter()
                        .for_each(|archive| amount.add(Amount::stored(archive.input_bytes)));
                    Ok(amount)
                };
            let old_side = Some(&self.baseline.side).filter(|side| !side.archives.is_empty());
            let old = old_side.map(|side| as_stored(side, &files.old, before.units)).transpose()?;
            let now = as_stored(self.inputs, &files.new, now.units)?;
            all.extend(self.hold(
                number,
                &format!("{name}, as stored"),
                now,
                old,
                Sides::default(),
            )?);
        }
        Ok(all)
    }

    /// The paths and files that weigh most in a breach.
    pub fn contributors(&self, judgement: &Judgement) -> Vec<Contributor> {
        let budget = &self.budgets[judgement.budget];
        let files = Sides {
            old: at(&self.baseline.side, &judgement.files.old),
            new: at(self.inputs, &judgement.files.new),
        };
        let explain = |files: &Sides<Vec<&MeasuredFile>>| {
            let needs_old = judgement.verdict.limit.needs_baseline();
            let old = if needs_old { profiles_of(&files.old)? } else { Vec::new() };
            Some(cause::explain(
                &judgement.verdict,
                budget,
                &Sides { old, new: profiles_of(&files.new)? },
            ))
        };
        if !budget.is_sum {
            let explanation = explain(&files);
            return explanation
                .into_iter()
                .flat_map(|found| found.cause.into_iter().chain(found.others))
                .collect();
        }
        let heaviest = self.heaviest_files(judgement);
        let mut contributors = Vec::from_iter(heaviest.iter().map(|&(index, bytes)| Contributor {
            path:
                Label::Value(self.inputs.files[index].facts.names.name.as_str().into()).to_string(),
            bytes,
        }));
        let verdict = &judgement.verdict;
        let whole = verdict.excess(verdict.baseline_bytes.unwrap_or(0), verdict.actual_bytes);
        match heaviest.first() {
            // One file is the cause, and the path in it goes after its name.
            Some(&(index, bytes)) if bytes > whole / 2 => {
                let old = Vec::from_iter(self.baseline.pair_of(index));
                let own =
                    Sides { old: at(&self.baseline.side, &old), new: at(self.inputs, &[index]) };
                if let Some(cause) = explain(&own)
                    .and_then(|found| found.cause)
                    .filter(|cause| cause.bytes > whole / 2)
                {
                    let dot = if cause.path.starts_with('[') { "" } else { "." };
                    contributors[0] = Contributor {
                        path: format!("{}{dot}{}", contributors[0].path, cause.path),
                        ..cause
                    };
                }
            }
            _ => drop(contributors.splice(..0, explain(&files).and_then(|found| found.cause))),
        }
        contributors.truncate(MAX_CONTRIBUTORS);
        contributors
    }

    /// The indexes of the inputs that weigh most in the breach of a sum, each with its weight.
    fn heaviest_files(&self, judgement: &Judgement) -> Vec<(usize, u64)> {
        let Judgement { verdict, budget: number, files } = judgement;
        let weigh = |&index: &usize| {
            let now = self.inputs.files[index].amount(*number).ok()?;
            let old = self.baseline.pair_of(index).filter(|_| verdict.limit.needs_baseline());
            // Growth can be laid at a file's door only if the baseline tells files apart.
            let old =
                old.map(|old| self.baseline.side.files[old].amount(*number)).transpose().ok()?;
            let bytes = match verdict.limit {
                Limit::Each(_) => now.largest_payload,
                _ => now.bytes.saturating_sub(old.map_or(0, |old| old.bytes)),
            };
            Some((index, bytes)).filter(|_| bytes > 0)
        };
        let mut weighed = Vec::from_iter(files.new.iter().filter_map(weigh));
        weighed.sort_by_key(|&(_, bytes)| Reverse(bytes));
        weighed.truncate(MAX_CONTRIBUTORS);
        weighed
    }
}

/// The profiles that hold the paths of `files`, if all are at hand.
fn profiles_of<'f>(files: &[&'f MeasuredFile]) -> Option<Vec<&'f Profile>> {
    let mut profiles = Vec::new();
    let mut groups = AHashSet::new();
    for file in measured::without_data_files(files) {
        match (&file.profile, &file.group) {
            (Some(profile), _) => profiles.push(profile),
            (None, Some(group)) if groups.insert(std::sync::Arc::as_ptr(group)) => {
                profiles.push(&group.profile)
            }
            (None, Some(_)) => {}
            (None, None) => return None,
        }
    }
    // A group's paths are those of all its files, so they explain nothing about one alone.
    (groups.is_empty() || files.len() > 1).then_some(profiles)
}
