//! The reasons for which a check gives no verdict at all.

use std::path::PathBuf;

use super::budget::BudgetFile;
use super::judge::Judgement;
use super::measured::MeasuredSide;
use super::measurement::cannot_be_measured;
use super::verdict::Outcome;
use crate::base::error::{Error, ErrorKind, Result};
use crate::base::remark::remark;
use crate::base::setting::Setting;
use crate::base::text::counted;
use crate::input::ArchiveFacts;
use crate::input::facts::ending_of;
use crate::input::files::FileSet;
use crate::schema::Schema;

/// An error if an archive hides members: behind a fault, or behind another of the same name.
pub fn require_known_members(now: &MeasuredSide) -> Result<()> {
    if let Some(path) = &now.broken_archive {
        return Err(cannot_be_measured(path, "it is cut short or corrupt; make it again"));
    }
    for archive in &now.archives {
        if let Some(name) = &archive.repeated_name {
            let cause = format!("it has {name} twice, and unpacking keeps only one; make it again");
            return Err(cannot_be_measured(&archive.name, cause));
        }
    }
    Ok(())
}

/// An error if an `--exclude` seems meant for some of the archives. It chooses only among their
/// members, so such an archive would still count, and could hide the growth of the others.
pub fn require_no_excluded_archive(inputs: &FileSet) -> Result<()> {
    let archives = inputs.archives();
    for glob in inputs.choice().exclusions() {
        let is_matched =
            |archive: &&ArchiveFacts| glob.covers(&archive.name) || glob.covers(&archive.path);
        let matched = Vec::from_iter(archives.iter().filter(is_matched));
        // A glob that matches them all, as `*.zip` does, is meant for archives within them.
        if let Some(first) = matched.first()
            && matched.len() < archives.len()
        {
            return Err(Error::usage(remark![
                Setting::Exclude.with(glob),
                format!(
                    " matches {}, but chooses only among the members of archives; ",
                    first.path
                ),
                "to leave that out, give just the others",
            ]));
        }
    }
    Ok(())
}

/// An error if the check neither passes nor fails, since all depends on what was not seen.
pub fn require_a_verdict(budgets: &BudgetFile, judgements: &[Judgement]) -> Result<()> {
    let mut undecided = Vec::new();
    for Judgement { verdict, .. } in judgements {
        match &verdict.outcome {
            Outcome::Exceeded => return Ok(()),
            Outcome::Unseen(cause) => undecided.push((verdict, cause)),
            Outcome::Passed => {}
        }
    }
    let Some(&(verdict, cause)) = undecided.first() else { return Ok(()) };
    let subject = verdict.path.as_deref().unwrap_or(&verdict.input);
    let start = format!("{} of {subject} may be exceeded by what was not seen: ", verdict.limit());
    let more = match undecided.len() - 1 {
        0 => String::new(),
        more => format!(". The same may be so of {}", counted(more, "more limit")),
    };
    let error = Error::new(ErrorKind::Input, remark![start, cause.clone(), more]);
    Err(budgets.at_line(verdict.line, error))
}

/// An error if a budget is about messages and none of its files has any, so that it cannot fail.
pub fn require_protobuf(
    budgets: &BudgetFile,
    now: &MeasuredSide,
    files_by_budget: &[Vec<usize>],
) -> Result<()> {
    for (budget, indexes) in budgets.budgets.iter().zip(files_by_budget) {
        let covered = now.at(indexes);
        if budget.needs_messages()
            && let Some(first) = covered.first()
            && covered.iter().all(|file| file.facts.messages == 0)
        {
            let cause = "no file of the budget reads as protobuf";
            return Err(cannot_be_measured(&first.facts.path, cause));
        }
    }
    Ok(())
}

/// An error if a budget has no file, and so could never fail.
pub fn require_files(
    budgets: &BudgetFile,
    inputs: &FileSet,
    now: &MeasuredSide,
    files_by_budget: &[Vec<usize>],
) -> Result<()> {
    for (budget, indexes) in budgets.budgets.iter().zip(files_by_budget) {
        let has_archive = now.archives.iter().any(|archive| budget.names_archive(&archive.name));
        if !indexes.is_empty() || has_archive {
            continue;
        }
        let Some(files) = &budget.files else { return Err(inputs.choice().nothing_to_read()) };
        if now.files.is_empty() && !inputs.choice().takes_all() {
            return Err(inputs.choice().nothing_to_read());
        }
        let cause = if now.archives.iter().any(|archive| budget.covers(&archive.name)) {
            "an archive is held only as stored; for this limit, name its members"
        } else {
            "no input has such a name, so nothing could fail"
        };
        let message = format!("files {}: {cause}", files.value);
        return Err(budgets.at_line(files.line, Error::usage(message)));
    }
    Ok(())
}

/// An error if a budget gives a file another type than an earlier one has.
pub fn require_one_type(
    budgets: &BudgetFile,
    now: &MeasuredSide,
    files_by_budget: &[Vec<usize>],
    schema: &Schema,
) -> Result<()> {
    for (budget, indexes) in budgets.budgets.iter().zip(files_by_budget) {
        let Some(name) = &budget.root_type else { continue };
        let expected = schema.root(&name.value)?;
        for file in now.at(indexes) {
            if let Some(root) = &file.facts.root
                && **root != **expected.name()
            {
                let path = &file.facts.path;
                let message =
                    format!("{path} is read as {root} for another budget, and a file has one type");
                return Err(budgets.at_line(name.line, Error::usage(message)));
            }
        }
    }
    Ok(())
}

/// An error if an archive among the `inputs` has its like in the folder `baseline`. An archive in a
/// folder is not opened, so all the members would count as new.
pub fn require_no_closed_archive(baseline: &FileSet, inputs: &FileSet) -> Result<()> {
    let endings =
        Vec::from_iter(inputs.archives().iter().filter_map(|archive| ending_of(&archive.name)));
    let is_archive = |path: &&PathBuf| {
        ending_of(&path.to_string_lossy()).is_some_and(|ending| endings.contains(&ending))
    };
    let Some(path) = baseline.paths().find(is_archive) else { return Ok(()) };
    Err(Error::usage(remark![
        format!(
            "{} is not opened, since it lies in a folder; give the old archives to ",
            path.display()
        ),
        Setting::SaveBaseline,
        ", and compare with what that saves",
    ]))
}
