//! Which old file is the baseline of which input.

use ahash::{AHashMap, AHashSet};

use super::measured::{MeasuredFile, MeasuredSide};
use super::measurement::WhyUnmeasured;
use super::measurer::{ChosenFiles, Measurer};
use super::places::{InputPlaces, longer_names, place_of};
use crate::base::error::{Error, Result};
use crate::base::remark::remark;
use crate::base::setting::Setting;
use crate::count::plan::FILE_KEY;
use crate::input::files::FileSet;
use crate::input::kind::SAVED_PROFILE_ENDING;
use crate::ops::diff::Side;

/// For each input, the index of the old file that had its place, or else of the one that has its
/// name. Links may give an input the names of several old files. It is then paired with the
/// smallest, so that no growth is missed.
pub fn pair_files(
    old: &[MeasuredFile],
    inputs: &[MeasuredFile],
    places: &InputPlaces,
) -> Result<Vec<Option<usize>>> {
    let mut by_name = AHashMap::new();
    let mut by_place = AHashMap::new();
    for (index, file) in old.iter().enumerate() {
        by_name.insert(&file.facts.names.name, index);
        by_place.insert(place_of(file), index);
    }
    for (index, file) in old.iter().enumerate() {
        for link in &file.facts.names.links {
            by_name.entry(link).or_insert(index);
        }
    }
    let mut pairs = Vec::new();
    let mut known_by_name_only = Vec::new();
    for of_one_source in inputs.chunk_by(|one, next| one.source().id == next.source().id) {
        for input in of_one_source {
            let names = &input.facts.names;
            let mut own = by_place.get(&place_of(input)).filter(|_| input.stored_result.is_none());
            if own.is_none() {
                known_by_name_only.push(input);
                own = by_name.get(&names.name).filter(|&&index| {
                    let was_link = old[index].facts.names.name != names.name;
                    was_link || !places.is_other_file(&old[index], input)
                });
            }
            let linked = names.links.iter().filter_map(|link| by_name.get(link));
            let candidates = own.into_iter().chain(linked);
            let mut pair = candidates.min_by_key(|&&index| old[index].facts.total_bytes);
            // The one file of a saved profile goes by the profile's name in a merge by file.
            if let Some(stored_result) = &input.stored_result
                && of_one_source.len() == 1
            {
                pair = pair.or(by_name.get(&stored_result.names.name));
            }
            pairs.push(pair.copied());
        }
    }
    require_no_longer_name(old, &pairs, &known_by_name_only)?;
    Ok(pairs)
}

/// An error if an old file that is in none of the `pairs` may be one of the `inputs`, named from a
/// folder further up. The names of the two sides then do not correspond.
fn require_no_longer_name(
    old: &[MeasuredFile],
    pairs: &[Option<usize>],
    inputs: &[&MeasuredFile],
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

/// Pairs every input with a report that is too old to list its files. If the report has more
/// messages than an input, it may sum several files. Unless only the growth of all files together
/// is limited, that is an error for several inputs, and earns a warning for one.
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
    for (index, input) in inputs.iter().enumerate() {
        if pairs[index].is_none() {
            for name in names_of_results_for(&input.facts.names.name) {
                input_by_name.insert(name, index);
            }
        }
    }
    // A file that has been read already, on either side, is not taken for such a result.
    for file in inputs.iter().chain(&side.files) {
        input_by_name.remove(&file.source().names.name);
    }
    if input_by_name.is_empty() {
        return Ok(());
    }
    let names = input_by_name.keys().cloned().collect();
    let chosen = ChosenFiles { are_reports: true, ..ChosenFiles::named(old, Side::Old, names) };
    let found = measurer.measure(&chosen)?.files;
    // A result that holds several files cannot be the baseline of one.
    for pair in found.windows(2) {
        if pair[0].source().id == pair[1].source().id {
            return Err(pair[0].error_for(WhyUnmeasured::SummedWithOthers));
        }
    }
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
