//! The rules `duplicates` and `unused` for the weights (tensors) of a model. Each model is read
//! once more for them, and so is the external data of weights that have the same type and shape.

use std::cmp::Reverse;
use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom};
use std::ops::Range;
use std::path::PathBuf;

use ahash::{AHashMap, AHashSet};
use xxhash_rust::xxh3::Xxh3Default;

use super::abridged_model::AbridgedModel;
use super::advice::{Advice, AdviceRule};
use crate::base::error::Result;
use crate::base::text::{counted, quote};
use crate::count::dialect::{DataReference, Dialect, Usage, Weight, WeightData, Weights};
use crate::count::probe::ByteStream;
use crate::input::facts::resolve_name;
use crate::input::files::FileSet;
use crate::input::{FileFacts, FileId, Input, SiblingFile, SiblingFileLookup};
use crate::profile::Profile;
use crate::run::Run;
use crate::schema::Schema;

/// Sharing a smaller weight saves about as much as referring to it by a longer name may cost.
const LEAST_SHARED_BYTES: u64 = 64;
/// An edit names at most this many weights, or sets of them.
const NAMED_IN_EDIT: usize = 5;

/// A weight whose data has been found.
struct FoundWeight<'m> {
    weight: &'m Weight<'m>,
    bytes: u64,
    /// Where the data lies, if it is external.
    location: Option<DataRange>,
}

/// A range of bytes in a data file.
#[derive(Clone, PartialEq, Eq, Hash)]
struct DataRange {
    file: FileId,
    path: PathBuf,
    range: Range<u64>,
}

/// How to read the weights of `file`, if it is one model.
pub fn weights_of(file: &FileFacts) -> Option<&'static Weights> {
    let root = file.root.as_deref()?;
    let weights = Dialect::of_root(root)?.weights.as_ref()?;
    if weights.root == root && file.messages == 1 { Some(weights) } else { None }
}

impl Run<'_> {
    /// The profile of `files` with the data that their models keep in other files.
    pub(super) fn with_external_data(&self, files: &FileSet) -> Result<Profile> {
        let mut run = self.clone();
        run.options.external = None;
        run.options.cost = None;
        run.options.cost_unit = None;
        let (walk, ()) = run.walk_files(files, |inputs| run.walk(inputs, ()))?;
        run.profile_of(walk)
    }

    /// The advice for each model among `files`, whose profile is `whole`. External data gets advice
    /// only if that profile counts it.
    pub(super) fn model_advice(&self, files: &FileSet, whole: &Profile) -> Result<Vec<Advice>> {
        let unshared_files = files_of_one_model(whole);
        let mut models = AHashMap::new();
        for file in whole.files.iter() {
            // If some of a model in JSON or text was skipped, that part may use any weight.
            if let Some(format) = weights_of(file)
                && file.skipped_text_bytes() == 0
            {
                models.insert(&*file.path, (file, format));
            }
        }
        let mut all_advice = Vec::new();
        if models.is_empty() {
            return Ok(all_advice);
        }
        for input in self.inputs_of(files)? {
            let Some(&(file, format)) = models.get(input.name()) else { continue };
            let find_sibling = input.provenance.find_sibling.clone();
            let Some(model) = self.abridge(input, format)? else { continue };
            let weights = (format.read)(&model);
            let found = weights.iter().filter_map(|weight| locate(weight, find_sibling.as_ref()));
            let mut found = Vec::from_iter(found);
            let with_overlaps = files_with_overlaps(&found);
            // The saving is known only in a data file that no other model uses, and in which no two
            // ranges overlap.
            let has_known_saving = |location: &DataRange| {
                unshared_files.contains(&location.file) && !with_overlaps.contains(&location.file)
            };
            found.retain(|item| item.location.as_ref().is_none_or(has_known_saving));
            let shared = self.duplicates(&found, format)?;
            for mut advice in shared.into_iter().chain(unused(&found, format)) {
                if models.len() > 1 {
                    advice.summary += &format!(" ({})", file.names.name);
                    advice.edit = format!("in {}, {}", file.names.name, advice.edit);
                }
                all_advice.push(advice);
            }
        }
        Ok(all_advice)
    }

    /// A copy of the model in `input`, with its long payloads shortened. It is `None` if the model
    /// is damaged, since the lost part may use any weight.
    fn abridge(&self, input: Input<'static>, format: &Weights) -> Result<Option<Vec<u8>>> {
        let builtin = Schema::new();
        let run = self.with_root_type(format.root, &builtin);
        let mut model = AbridgedModel::default();
        let probe = ((), ByteStream::new(Some(&mut model)));
        let (walk, _) = run.walk(Box::new([input].into_iter()), probe)?;
        let is_damaged = run.profile_of(walk)?.remarks.damage_count > 0;
        Ok(if is_damaged { None } else { model.finish() })
    }

    fn duplicates(&self, found: &[FoundWeight], format: &Weights) -> Result<Option<Advice>> {
        let mut sets = self.equal_sets(found)?;
        sets.sort_by_key(|set| (Reverse(bytes_of_copies(set)), set[0].weight.name));
        let Some(largest) = sets.first() else { return Ok(None) };
        let names = Vec::from_iter(sets.iter().map(|set| names_of(set)));
        let listed = Vec::from_iter(names.iter().map(|set| some_of(&quoted(set), " = ")));
        let edit =
            format!("share equal weights: {}: {}", format.how_to_share, some_of(&listed, "; "));
        let copies: usize = sets.iter().map(|set| set.len() - 1).sum();
        let mut summary =
            format!("use {} in place of {}", quote(&names[0][0]), quote(&names[0][1]));
        if copies > 1 {
            summary += &format!(", and {} more", copies - 1);
        }
        let saving = sets.iter().map(|set| bytes_of_copies(set)).sum();
        let field = largest[0].weight.field.into();
        let advice = Advice::new(AdviceRule::Duplicates, field, edit, saving);
        Ok(Some(Advice { summary, weights: names, ..advice }))
    }

    /// The sets of used weights that are equal. The first of a set can replace the others. A weight
    /// whose data range is shared is never among those others, since removing it would free
    /// nothing.
    fn equal_sets<'s, 'm>(
        &self,
        found: &'s [FoundWeight<'m>],
    ) -> Result<Vec<Vec<&'s FoundWeight<'m>>>> {
        let mut weights_at_location = AHashMap::<&DataRange, usize>::new();
        let mut by_kind_and_size = AHashMap::<_, Vec<&FoundWeight>>::new();
        for item in found {
            if let Some(location) = &item.location {
                *weights_at_location.entry(location).or_default() += 1;
            }
            if item.weight.usage == Usage::Used && item.bytes >= LEAST_SHARED_BYTES {
                by_kind_and_size.entry((item.weight.kind, item.bytes)).or_default().push(item);
            }
        }
        let mut sets = AHashMap::<_, Vec<&FoundWeight>>::new();
        // Hashing may read a data file, so it is done only for weights that could be equal.
        for item in by_kind_and_size.into_values().filter(|set| set.len() > 1).flatten() {
            self.progress.require_not_cancelled()?;
            let Some(hash) = hash_of(item) else { continue };
            let kind = item.weight.kind;
            // A weight with no scope lies in the main graph, and can replace one in any subgraph.
            let has_equal_in_main_graph = sets.contains_key(&(kind, hash, None));
            let scope = if has_equal_in_main_graph { None } else { item.weight.scope };
            let set = sets.entry((kind, hash, scope)).or_default();
            let is_sole_user =
                item.location.as_ref().is_none_or(|location| weights_at_location[location] == 1);
            if set.is_empty() || is_sole_user {
                set.push(item);
            }
        }
        Ok(sets.into_values().filter(|set| set.len() > 1).collect())
    }
}

/// The data files that only one input refers to.
fn files_of_one_model(whole: &Profile) -> AHashSet<&FileId> {
    let mut models = AHashMap::<&FileId, usize>::new();
    let data_files = whole.files.iter().flat_map(|file| &file.data_files);
    for id in data_files.filter_map(|data| data.id.as_ref()) {
        *models.entry(id).or_default() += 1;
    }
    models.retain(|_, count| *count == 1);
    models.into_keys().collect()
}

/// The data files in which two ranges overlap without being the same.
fn files_with_overlaps(found: &[FoundWeight]) -> AHashSet<FileId> {
    let mut by_file = AHashMap::<&FileId, Vec<&DataRange>>::new();
    for location in found.iter().filter_map(|item| item.location.as_ref()) {
        by_file.entry(&location.file).or_default().push(location);
    }
    let mut with_overlaps = AHashSet::new();
    for (file, mut locations) in by_file {
        locations.sort_by_key(|location| location.range.start);
        locations.dedup();
        if locations.windows(2).any(|pair| pair[0].range.end > pair[1].range.start) {
            with_overlaps.insert(file.clone());
        }
    }
    with_overlaps
}

fn unused(found: &[FoundWeight], format: &Weights) -> Option<Advice> {
    let mut unused = Vec::from_iter(found.iter().filter(|item| item.weight.usage == Usage::Unused));
    unused.sort_by_key(|item| Reverse(item.bytes));
    // A data range is freed once, and only if no weight that stays uses it too.
    let kept = found.iter().filter(|item| item.weight.usage != Usage::Unused);
    let mut locations = AHashSet::from_iter(kept.filter_map(|item| item.location.as_ref()));
    let mut saving = 0;
    for item in &unused {
        if item.location.as_ref().is_none_or(|location| locations.insert(location)) {
            saving += item.bytes;
        }
    }
    if saving == 0 {
        return None;
    }
    let names = names_of(&unused);
    let edit = format!("nothing uses {}: {}", some_of(&quoted(&names), ", "), format.how_to_remove);
    let mut summary = format!("remove {}", quote(&names[0]));
    if names.len() > 1 {
        summary += &format!(" and {}", counted(names.len() - 1, "more weight"));
    }
    let advice = Advice::new(AdviceRule::Unused, unused[0].weight.field.into(), edit, saving);
    Some(Advice { summary, weights: vec![names], ..advice })
}

/// The bytes of all weights in `set` but the first.
fn bytes_of_copies(set: &[&FoundWeight]) -> u64 {
    set[1..].iter().map(|copy| copy.bytes).sum()
}

fn names_of(weights: &[&FoundWeight]) -> Vec<String> {
    weights.iter().map(|item| item.weight.shown_name()).collect()
}

fn quoted(names: &[String]) -> Vec<String> {
    names.iter().map(|name| quote(name)).collect()
}

/// Joins the first `items`, and counts the rest: `a, b, c, d, e, 3 more`.
fn some_of(items: &[String], separator: &str) -> String {
    if items.len() <= NAMED_IN_EDIT {
        return items.join(separator);
    }
    let first = items[..NAMED_IN_EDIT].join(separator);
    format!("{first}{separator}{} more", items.len() - NAMED_IN_EDIT)
}

/// Finds the data of `weight`. It returns `None` for unreadable external data, as in an archive.
fn locate<'m>(
    weight: &'m Weight<'m>,
    find_sibling: Option<&SiblingFileLookup>,
) -> Option<FoundWeight<'m>> {
    match &weight.data {
        WeightData::Inline { bytes, .. } => {
            Some(FoundWeight { weight, bytes: *bytes, location: None })
        }
        WeightData::External(reference) => {
            let location = location_of(reference, find_sibling?)?;
            let bytes = location.range.end - location.range.start;
            Some(FoundWeight { weight, bytes, location: Some(location) })
        }
    }
}

/// Where the data of `reference` lies. `find_sibling` looks up files in the model's folder.
fn location_of(reference: &DataReference, find_sibling: &SiblingFileLookup) -> Option<DataRange> {
    let name = resolve_name("", &reference.location.as_ref()?.replace('\\', "/"))?;
    let SiblingFile::Found { id, bytes, path: Some(path) } = find_sibling(&name) else {
        return None;
    };
    let start = reference.offset.unwrap_or(0);
    let range = match reference.header {
        Some(header) => header.range_at(&path, start)?,
        None => start..reference.length.map_or(bytes, |length| start + length),
    };
    if range.is_empty() || range.end > bytes {
        return None;
    }
    Some(DataRange { file: id, path, range })
}

fn hash_of(found: &FoundWeight) -> Option<u128> {
    match &found.weight.data {
        WeightData::Inline { hash, .. } => Some(*hash),
        WeightData::External(_) => hash_in_file(found.location.as_ref()?).ok(),
    }
}

fn hash_in_file(location: &DataRange) -> io::Result<u128> {
    let mut file = File::open(&location.path)?;
    file.seek(SeekFrom::Start(location.range.start))?;
    let mut hasher = Xxh3Default::new();
    let mut buffer = vec![0; 64 << 10];
    let mut left = location.range.end - location.range.start;
    while left > 0 {
        let length = left.min(buffer.len() as u64) as usize;
        file.read_exact(&mut buffer[..length])?;
        hasher.update(&buffer[..length]);
        left -= length as u64;
    }
    Ok(hasher.digest128())
}
