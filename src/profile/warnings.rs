//! What users should be told about a finished walk.

use std::collections::BTreeMap;

use super::{NamedTally, Profile, Row};
use crate::base::compression::MAX_INFLATED_BYTES;
use crate::base::path::{Label, NOT_PROTOBUF};
use crate::base::remark::{Remark, remark};
use crate::base::setting::Setting;
use crate::base::text::{counted, quote, with_commas};
use crate::count::plan::{FILE_KEY, OTHER, Paths};
use crate::count::tally::Findings;
use crate::input::{ArchiveFacts, UnknownNames};

pub fn add_remarks(named: &mut NamedTally) {
    let findings = &named.paths.tally.findings;
    let mut notes = wrappers(findings);
    notes.extend(other_files(&named.profile));
    notes.extend(findings.notes.iter().map(|note| note.as_str().into()));
    if findings.cost.is_some() && named.paths.plan.options.external && findings.external.bytes > 0 {
        notes.push("external data is not compressed, and costs its raw size".into());
    }
    if findings.omits_window_fields {
        notes.push(long_timeline());
    }
    let mut warnings = super::traces::loss_warnings(&named.profile.files);
    warnings.extend(super::splits::warnings(named));
    for (warning, &times) in &findings.warnings {
        warnings.push(match times {
            1 => warning.clone(),
            _ => remark![warning.clone(), format!(" ({})", counted(times, "time"))],
        });
    }
    warnings.extend(named.profile.archives.iter().filter_map(repeated_name));
    warnings.extend(unknown_names(&named.profile));
    warnings.extend(opaque_wrappers(named));
    warnings.extend(full_splits(named));
    warnings.extend(external_data(&named.paths));
    named.profile.remarks.notes.extend(notes);
    named.profile.remarks.warnings.extend(warnings);
}

fn unknown_names(profile: &Profile) -> Option<Remark> {
    let files = Vec::from_iter(profile.files.iter().filter(|file| file.unknown_names.bytes() > 0));
    let mut place = files.first()?.path.clone();
    if files.len() > 1 {
        place += &format!(" and {} more", with_commas(files.len() as u64 - 1));
    }
    let mut names = UnknownNames::default();
    for file in files {
        names.add_all(&file.unknown_names);
    }
    let amount = counted(names.bytes(), "byte");
    let list = names.list();
    Some(format!("{place}: skipped {amount} under names that the schema lacks: {list}").into())
}

fn repeated_name(archive: &ArchiveFacts) -> Option<Remark> {
    let name = quote(archive.repeated_name.as_ref()?);
    let warning = format!(
        "{} has the name {name} twice; a zip counts only the last such member, and a tar counts each",
        archive.name
    );
    Some(warning.into())
}

fn long_timeline() -> Remark {
    remark![
        "the timeline is long, so its rows show no fields; to see those, widen the windows as in ",
        Setting::SplitBy.with("time:1m"),
        ", or give ",
        Setting::Depth.with("N")
    ]
}

/// A note for each combination of wrappers that was found, naming the first input that has it.
fn wrappers(findings: &Findings) -> Vec<Remark> {
    let notes = findings.wrappers.iter().map(|(wrappers, &(first, count))| {
        let path = &findings.inputs[first].path;
        match count - 1 {
            0 => format!("{path}: found {wrappers}").into(),
            more => format!("{path} and {} more: found {wrappers}", with_commas(more)).into(),
        }
    });
    notes.collect()
}

/// The warning for a trace's compressed packets that could not be inflated.
fn opaque_wrappers(named: &NamedTally) -> Option<Remark> {
    let plan = named.paths.plan;
    let mut dialects =
        named.paths.tally.parts().filter_map(|(id, _)| plan.dialect_of(named.paths[id].message));
    let compressed_packets = dialects.find_map(|dialect| dialect.compressed_packets.as_ref())?;
    let is_compressed =
        |row: &Row| row.field().is_some_and(|field| compressed_packets.is_compressed(field));
    let opaque: u64 = named.profile.rows.outermost(is_compressed).map(|row| row.count).sum();
    if opaque == 0 {
        return None;
    }
    let warning = format!(
        "{} stayed opaque: corrupt, inside another one, or over {} MiB when inflated",
        counted(opaque, compressed_packets.noun),
        MAX_INFLATED_BYTES >> 20,
    );
    Some(warning.into())
}

fn full_splits(named: &NamedTally) -> Option<Remark> {
    // The row of each full split, with the most values that it may have.
    let mut full = BTreeMap::new();
    for &node in &named.paths.tally.findings.full_splits {
        if let Some(row) = named.row_of(node)
            && let Some(most) = named.paths.split_at(node).and_then(|split| split.most_values())
        {
            full.insert(row, most);
        }
    }
    let (&first, &most) = full.first_key_value()?;
    let path = named.profile.rows.path_of(first);
    let elsewhere = match full.len() - 1 {
        0 => String::new(),
        more => format!(" and {} more", counted(more, "path")),
    };
    let rest = format!(
        " met more than {} values at {}{elsewhere}; later ones are counted as {}",
        with_commas(most as u64),
        if path.is_empty() { "the root" } else { &path },
        Label::Value(OTHER.into()),
    );
    Some(remark![Setting::SplitBy, rest])
}

/// The note that says how many files are not protobuf.
fn other_files(profile: &Profile) -> Option<Remark> {
    let count =
        profile.files.iter().filter(|file| file.messages == 0 && file.root.is_none()).count();
    if count == 0 {
        return None;
    }
    let all = with_commas(profile.files.len() as u64);
    let note = format!("{NOT_PROTOBUF} holds {} of {all}; ", counted(count, "file"));
    Some(remark![note, Setting::SplitBy.with(FILE_KEY), " names them"])
}

fn external_data(paths: &Paths) -> Option<Remark> {
    let found = paths.tally.findings.external;
    if found.references > 0 && !paths.plan.options.external {
        let bytes = counted(found.bytes, "byte");
        let amount = if found.bytes == 0 {
            "some".to_owned()
        } else if found.references_with_length < found.references {
            format!("{bytes} or more of")
        } else {
            format!("{bytes} of")
        };
        let warning = format!("{amount} tensors lie in external data files, and are left out");
        return Some(warning.into());
    }
    if found.references_with_length < found.references {
        let tensors = counted(found.references - found.references_with_length, "tensor");
        let warning = format!(
            "the external data of {tensors} has no stated length and no file, so it is not counted"
        );
        return Some(warning.into());
    }
    None
}
