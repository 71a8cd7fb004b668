//! Which old file is the baseline of which input.

use std::cmp::Reverse;

use ahash::{AHashMap, AHashSet};

use super::measured::{MeasuredFile, MeasuredSide};
use super::measurement::WhyUnmeasured;
use super::measurer::{ChosenFiles, Measurer};
use super::places::{Places, longer_names, place_of};
use crate::base::error::{Error, Result};
use crate::base::remark::remark;
use crate::base::setting::Setting;
use crate::count::plan::FILE_KEY;
use crate::input::files::FileSet;
use crate::input::kind::SAVED_PROFILE_ENDING;
use crate::ops::diff::Side;

/// For each input, the index of the old file that belongs at its place, or else of the one with its
/// name. Links may give an input the names of several old files. It is then paired with the
/// smallest, so that no growth is missed.
pub fn pair_files(
    old: &[MeasuredFile],
    inputs: &[MeasuredFile],
    places: &Places,
) -> Result<Vec<Option<usize>>> {
    let mut by_name = AHashMap::new();
    let mut by_place = AHashMap::new();
    for (index, file) in old.iter().enumerate() {
        by_name.insert(&file.facts.names.name, index);
        by_place.insert(places.expected_place(file), index);
    }
    for (index, file) in old.iter().enumerate() {
        for link in &file.facts.names.links {
            by_name.entry(link).or_insert(index);
        }
    }
    let all_files = old.iter().chain(inputs);
    let shared_names: AHashSet<_> =
        all_files.filter_map(|file| file.facts.names.inner_name.as_deref()).collect();
    let by_place_or_name = |input: &MeasuredFile| {
        if input.stored_result.is_none()
            && let Some(index) = by_place.get(&place_of(input))
        {
            return Some(index);
        }
        let name = &input.facts.names.name;
        let index = by_name.get(name)?;
        let namesake = &old[*index];
        // The first archive that has a name keeps it, and that may be another one on each side.
        if shared_names.contains(&**name) && namesake.facts.archive != input.facts.archive {
            return None;
        }
        // A namesake that is still at its own place is another file, unless the name was a link's.
        let is_other_file = input.stored_result.is_none()
            && namesake.facts.names.name == *name
            && places.is_still_there(namesake);
        if is_other_file { None } else { Some(index) }
    };
    let mut pairs = Vec::new();
    for of_one_source in inputs.chunk_by(|one, next| one.source().id == next.source().id) {
        for input in of_one_source {
            let linked = input.facts.names.links.iter().filter_map(|link| by_name.get(link));
            let candidates = by_place_or_name(input).into_iter().chain(linked);
            let mut pair = candidates.min_by_key(|&&index| old[index].facts.total_bytes);
            // A baseline that was merged from profiles of one file each lists them by their own names.
            if let Some(stored_result) = &input.stored_result
                && of_one_source.len() == 1
            {
                pair = pair.or(by_name.get(&stored_result.names.name));
            }
            pairs.push(pair.copied());
        }
    }
    require_no_longer_name(old, &pairs, inputs)?;
    Ok(pairs)
}

/// An error if an old file that is in none of the `pairs` may be one of the `inputs`, named from a
/// folder further up. The names of the two sides then do not correspond.
fn require_no_longer_name(
    old: &[MeasuredFile],
    pairs: &[Option<usize>],
    inputs: &[MeasuredFile],
) -> Result<()> {
    let mut unpaired: AHashSet<_> = old.iter().map(|file| &file.facts.names.name).collect();
    for &index in pairs.iter().flatten() {
        unpaired.remove(&old[index].facts.names.name);
    }
    for input in inputs {
        if let Some(name) = longer_names(input).iter().find(|name| unpaired.contains(name)) {
            return Err(Error::usage(remark![
                format!(
                    "{} is called {} here, but the baseline may call it {name}; give the folder \
                     that holds {name}, and choose files with ",
                    input.facts.path, input.facts.names.name,
                ),
                Setting::Include,
            ]));
        }
    }
    Ok(())
}

/// Pairs every input with a report that is too old to list its files. A report with more messages
/// than an input may sum several files. That is an error for several inputs, and a warning for one.
/// It does no harm if every limit on growth is for the sum of all files.
pub fn pair_with_unlisted(
    measurer: &mut Measurer,
    old: &MeasuredFile,
    inputs: &[MeasuredFile],
) -> Result<Vec<Option<usize>>> {
    let mut growing = measurer.budget_file.budgets.iter().filter(|budget| budget.limits_growth());
    let needs_only_total = growing.all(|budget| budget.is_sum && budget.files.is_none());
    let smaller_input = inputs.iter().find(|input| input.facts.messages < old.facts.messages);
    if !needs_only_total && let Some(input) = smaller_input {
        if inputs.len() > 1 {
            return Err(old.error_for(WhyUnmeasured::SummedWithOthers));
        }
        measurer.remarks.warnings.push(remark![
            format!("{} has more messages than {}, ", old.source().path, input.facts.path),
            "so it may sum several files; save it again with ",
            Setting::SplitBy.with(FILE_KEY),
        ]);
    }
    Ok(vec![Some(0); inputs.len()])
}

/// Pairs each input that has no baseline yet with a stored result that is named after it, as
/// `x.pb.json` is after `x.pb`.
pub fn add_results_named_after_inputs(
    measurer: &mut Measurer,
    old: &FileSet,
    inputs: &[MeasuredFile],
    side: &mut MeasuredSide,
    pairs: &mut [Option<usize>],
) -> Result<()> {
    let mut input_by_name = AHashMap::new();
    let mut shared_names = AHashSet::new();
    for (index, input) in inputs.iter().enumerate() {
        for name in names_of_results_for(&input.facts.names.name) {
            if input_by_name.insert(name.clone(), index).is_some_and(|other| other != index) {
                shared_names.insert(name);
            }
        }
    }
    // `x.json` may be of `x.pb` or of `x.onnx`, so with both it stands for neither.
    input_by_name.retain(|name, &mut index| pairs[index].is_none() && !shared_names.contains(name));
    // A file that has been read already, on either side, is not taken for such a result.
    for file in inputs.iter().chain(&side.files) {
        input_by_name.remove(&file.source().names.name);
    }
    if input_by_name.is_empty() {
        return Ok(());
    }
    let names = input_by_name.keys().cloned().collect();
    let chosen = ChosenFiles { are_reports: true, ..ChosenFiles::named(old, Side::Old, names) };
    let mut found = measurer.measure(&chosen)?.files;
    // A result that holds several files cannot be the baseline of one.
    for adjacent in found.windows(2) {
        if adjacent[0].source().id == adjacent[1].source().id {
            return Err(adjacent[0].error_for(WhyUnmeasured::SummedWithOthers));
        }
    }
    // The longer name comes first, since `x.pb.json` is more exact than `x.json`.
    found.sort_by_key(|file| Reverse(file.source().names.name.len()));
    for file in found {
        if let Some(&input) = input_by_name.get(&file.source().names.name)
            && pairs[input].is_none()
        {
            pairs[input] = Some(side.files.len());
            side.files.push(file);
        }
    }
    Ok(())
}

/// The names that a stored result of the file `x.pb` may have: `x.pb.json`, `x.json` and the like.
fn names_of_results_for(name: &str) -> Vec<String> {
    let stem = match name.rsplit_once('.') {
        Some((stem, ending)) if !ending.contains('/') => stem,
        _ => name,
    };
    let mut names = Vec::new();
    for ending in ["json", SAVED_PROFILE_ENDING] {
        names.push(format!("{name}.{ending}"));
        names.push(format!("{stem}.{ending}"));
    }
    names
}
