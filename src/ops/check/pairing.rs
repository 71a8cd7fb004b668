//! Which old file is the baseline of which input.

use std::cmp::Reverse;

use ahash::{AHashMap, AHashSet};

use super::layout::{Layout, Presence};
use super::measured::{MeasuredFile, MeasuredSide};
use super::measurement::WhyUnmeasured;
use super::measurer::{ChosenFiles, Measurer};
use super::partial_build;
use super::places::InputPlaces;
use crate::base::error::{Error, Result};
use crate::base::remark::remark;
use crate::base::setting::Setting;
use crate::count::plan::FILE_KEY;
use crate::input::files::FileSet;
use crate::input::kind::SAVED_PROFILE_ENDING;
use crate::ops::diff::Side;

/// For each input, the index of the old file that belongs at its place, or else of the one with its
/// name. It is an error if the inputs may be a part of the build that the baseline is of.
pub fn pair_files(
    old: &[MeasuredFile],
    inputs: &[MeasuredFile],
    places: &InputPlaces,
    layout: &Layout,
) -> Result<Vec<Option<usize>>> {
    let old_files = OldFiles::new(old, inputs, layout);
    let mut pairs = Vec::new();
    // The files of one stored result are adjacent.
    for of_one_source in inputs.chunk_by(|one, next| one.source().id == next.source().id) {
        for input in of_one_source {
            let input_index = pairs.len();
            let mut pair = old_files.baseline_of(input_index, input);
            // An input that is a saved profile of one file, `a.sizes`, may be listed in the baseline
            // as `a.sizes` and not by the name of that file.
            if let Some(stored_result) = &input.stored_result
                && of_one_source.len() == 1
            {
                pair = pair.or(old_files.named(&stored_result.names.name));
            }
            pairs.push(pair);
        }
    }
    let paired = pairs.iter().flatten().copied().collect();
    partial_build::require_names_from_one_folder(old, &paired, inputs, places)?;
    partial_build::require_no_better_folder(old, &paired, places, layout)?;
    Ok(pairs)
}

/// The old files, and the ways to look up the index of one.
struct OldFiles<'o> {
    files: &'o [MeasuredFile],
    layout: &'o Layout,
    /// By the index of the input that lies at its place.
    by_input: AHashMap<usize, usize>,
    /// By its own name or, if no file has that, by the name of a link to it.
    by_name: AHashMap<&'o str, usize>,
    /// The names that several files of one side have, each in its own folder or archive.
    shared_names: AHashSet<&'o str>,
}

impl<'o> OldFiles<'o> {
    fn new(files: &'o [MeasuredFile], inputs: &'o [MeasuredFile], layout: &'o Layout) -> Self {
        let mut by_input = AHashMap::new();
        let mut by_name = AHashMap::new();
        for (index, file) in files.iter().enumerate() {
            if let Presence::Input(input) = layout.presence[index] {
                by_input.insert(input, index);
            }
            by_name.insert(&*file.facts.names.name, index);
            for link in &file.facts.names.links {
                by_name.entry(link).or_insert(index);
            }
        }
        // A file has an `inner_name` only if its name clashed with another's.
        let both_sides = files.iter().chain(inputs);
        let shared_names =
            both_sides.filter_map(|file| file.facts.names.inner_name.as_deref()).collect();
        Self { files, layout, by_input, by_name, shared_names }
    }

    fn named(&self, name: &str) -> Option<usize> {
        self.by_name.get(name).copied()
    }

    /// Links may give an input the names of several old files. Its baseline is then the smallest,
    /// so that no growth is missed.
    fn baseline_of(&self, input_index: usize, input: &MeasuredFile) -> Option<usize> {
        let at_place = self.by_input.get(&input_index).copied();
        let mut candidates = Vec::from_iter(at_place.or_else(|| self.with_name_of(input)));
        candidates.extend(input.facts.names.links.iter().filter_map(|link| self.named(link)));
        candidates.into_iter().min_by_key(|&index| self.files[index].facts.total_bytes)
    }

    /// The old file with the name of `input`, unless that is known to be another file.
    fn with_name_of(&self, input: &MeasuredFile) -> Option<usize> {
        let name = &*input.facts.names.name;
        let index = self.named(name)?;
        let old = &self.files[index].facts;
        // Of several members with one name, the first keeps it, and that may be in another archive
        // on each side.
        if self.shared_names.contains(name) && old.archive != input.facts.archive {
            return None;
        }
        // Under `check android.zip`, a member of the baseline's `ios.zip` is no file's baseline.
        let presence = self.layout.presence[index];
        if presence == Presence::NotGiven && !self.layout.is_whole_build {
            return None;
        }
        // An old file that is still in the build is another file, unless the name was only a link
        // to it.
        let was_link = old.names.name != name;
        if input.stored_result.is_none() && !was_link && presence.is_still_there() {
            return None;
        }
        Some(index)
    }
}

/// Pairs the inputs with a report that is too old to list its files. Such a report can stand for a
/// single input, or for the sum of all.
pub fn pair_with_unlisted(
    measurer: &mut Measurer,
    old: &MeasuredFile,
    inputs: &[MeasuredFile],
) -> Result<Vec<Option<usize>>> {
    let pairs = vec![Some(0); inputs.len()];
    let mut growing = measurer.budget_file.budgets.iter().filter(|budget| budget.limits_growth());
    if growing.all(|budget| budget.is_sum && budget.files.is_none()) {
        return Ok(pairs);
    }
    let report = &old.source().path;
    let way_out = remark!["save it again with ", Setting::SplitBy.with(FILE_KEY)];
    if inputs.len() > 1 {
        let cause = format!("{report} lists no files, so it cannot stand for each of several; ");
        return Err(Error::usage(remark![cause, way_out]));
    }
    if let Some(input) = inputs.first()
        && input.facts.messages < old.facts.messages
    {
        let cause = format!("{report} has more messages than {}, ", input.facts.path);
        measurer.remarks.warnings.push(remark![cause, "so it may sum several files; ", way_out]);
    }
    Ok(pairs)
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
    let mut file_counts = AHashMap::<String, usize>::new();
    for file in &found {
        *file_counts.entry(file.source().names.name.clone()).or_default() += 1;
    }
    // The longer name comes first, since `x.pb.json` is more exact than `x.json`.
    found.sort_by_key(|file| Reverse(file.source().names.name.len()));
    for file in found {
        if let Some(&input) = input_by_name.get(&file.source().names.name)
            && pairs[input].is_none()
        {
            // A result that holds several files cannot be the baseline of one.
            if file_counts[&file.source().names.name] > 1 {
                return Err(file.error_for(WhyUnmeasured::SummedWithOthers));
            }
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
