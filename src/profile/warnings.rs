//! What users should be told about a finished walk.

use std::collections::BTreeMap;

use super::{NamedTally, Profile, Row, path_of};
use crate::base::compression::MAX_INFLATED_BYTES;
use crate::base::path::{Label, NOT_PROTOBUF};
use crate::base::text::{counted, grouped};
use crate::count::plan::{OTHER, Paths};
use crate::count::tally::Findings;

pub fn wrappers(findings: &Findings) -> Vec<String> {
    let note = |(wrappers, &(first, count)): (&String, &(usize, u64))| match count - 1 {
        0 => format!("{}: found {wrappers}", findings.inputs[first].path),
        more => {
            format!("{} and {} more: found {wrappers}", findings.inputs[first].path, grouped(more))
        }
    };
    findings.wrappers.iter().map(note).collect()
}

pub fn of(named: &NamedTally) -> Vec<String> {
    let found = named.paths.tally.findings.warnings.iter().map(|(warning, &times)| match times {
        1 => warning.clone(),
        _ => format!("{warning} ({})", counted(times, "time")),
    });
    super::splits::warnings(named)
        .chain(found)
        .chain(opaque_wrappers(named))
        .chain(full_splits(named))
        .chain(external_data(&named.paths))
        .collect()
}

fn opaque_wrappers(named: &NamedTally) -> Option<String> {
    let unwrapping = named.paths.tally.parts().find_map(|(id, _)| named.paths[id].unwrapping())?;
    let is_compressed = |row: &Row| {
        row.field().is_some_and(|field| {
            &*field.owner == unwrapping.wrapper_type
                && unwrapping.compressed.iter().any(|tag| tag.number() == field.number)
        })
    };
    let opaque: u64 = named.profile.outermost(is_compressed).map(|row| row.count).sum();
    (opaque > 0).then(|| {
        format!(
            "{} stayed opaque: corrupt, inside another one, or over {} MiB when inflated",
            counted(opaque, unwrapping.noun),
            MAX_INFLATED_BYTES >> 20,
        )
    })
}

fn full_splits(named: &NamedTally) -> Option<String> {
    let full = named.paths.tally.findings.full_splits.iter();
    let full: BTreeMap<_, _> = full
        .filter_map(|&it| Some((named.row_of(it)?, named.paths.split_at(it)?.most_values()?)))
        .collect();
    let (&first, &most) = full.first_key_value()?;
    let path = path_of(&named.profile.rows, first);
    let elsewhere = match full.len() - 1 {
        0 => String::new(),
        more => format!(" and {} more", counted(more, "path")),
    };
    Some(format!(
        "--by met more than {} values at {}{elsewhere}; later ones are counted as {}",
        grouped(most as u64),
        if path.is_empty() { "the root" } else { &path },
        Label::Value(OTHER.into()),
    ))
}

pub fn other_files(profile: &Profile) -> Option<String> {
    let count =
        profile.files.iter().filter(|file| file.messages == 0 && file.root.is_none()).count();
    let (files, all) = (counted(count, "file"), grouped(profile.files.len() as u64));
    (count > 0).then(|| format!("{NOT_PROTOBUF} holds {files} of {all}; --by file names them"))
}

fn external_data(paths: &Paths) -> Option<String> {
    let (found, noun) =
        (paths.tally.findings.external, paths.plan.externals.as_ref()?.external.noun);
    let uncounted = (found.bytes > 0 && !paths.plan.options.external).then(|| {
        format!(
            "{} of {noun}s lie in external data files; --external counts them",
            counted(found.bytes, "byte")
        )
    });
    let unmeasured = found.located.checked_sub(found.measured).filter(|&it| it > 0).map(|count| {
        format!(
            "the external data of {} has no stated length, so not even --external counts it",
            counted(count, noun)
        )
    });
    [uncounted, unmeasured].into_iter().flatten().reduce(|one, other| format!("{one}; {other}"))
}
