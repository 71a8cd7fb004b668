//! Where the files of a check lie on disk.
//!
//! A name is relative to the folder that was given, so `check out` and `check out/s` call different
//! files `m.pb`. A place is an absolute path, and tells such files apart.

use std::collections::BTreeSet;
use std::path::{Component, Path, PathBuf};

use ahash::AHashSet;

use super::measured::MeasuredFile;
use crate::input::FileId;

/// The places of the inputs. An input that is known only from a stored result has none.
pub struct InputPlaces<'f> {
    places: AHashSet<PathBuf>,
    /// The folders that the names of the inputs are relative to.
    folders: BTreeSet<PathBuf>,
    ids: AHashSet<&'f FileId>,
    /// Whether the baseline was saved from where the inputs lie, so that its paths still hold.
    is_rebuilt_in_place: bool,
}

impl<'f> InputPlaces<'f> {
    pub fn new(inputs: &'f [MeasuredFile], old: &[MeasuredFile]) -> Self {
        let mut places = AHashSet::new();
        let mut folders = BTreeSet::new();
        let mut ids = AHashSet::new();
        for input in inputs.iter().filter(|input| input.stored_result.is_none()) {
            places.insert(place_of(input));
            folders.insert(given_folder(input));
            ids.extend(&input.facts.id);
        }
        let mut old_places = AHashSet::new();
        for file in old.iter().filter(|file| file.stored_result.is_some()) {
            old_places.insert(place_of(file));
            old_places.extend(place_of_given_folder(file));
        }
        let mut around_inputs = places.iter().flat_map(|place| place.ancestors());
        let is_rebuilt_in_place = around_inputs.any(|place| old_places.contains(place));
        Self { places, folders, ids, is_rebuilt_in_place }
    }

    /// Whether `old` is another file than `input`, although they have one name. It is if another
    /// input has its place, or if it is still there and the input lies deeper in its folder.
    pub fn is_other_file(&self, old: &MeasuredFile, input: &MeasuredFile) -> bool {
        if old.stored_result.is_none() || input.stored_result.is_some() {
            return false;
        }
        let place = place_of(old);
        let has_input = |folder| place_of(input).starts_with(folder);
        self.places.contains(&place)
            || (place_of_given_folder(old).is_some_and(has_input) && self.is_passed_over(&place))
    }

    /// Whether the build still has the `old` file, which was only not given as an input.
    pub fn still_has(&self, old: &MeasuredFile) -> bool {
        if self.is_rebuilt_in_place && self.is_passed_over(&place_of(old)) {
            return true;
        }
        self.folders.iter().any(|folder| self.is_passed_over(&folder.join(inner_name(old))))
    }

    /// Whether there is a file at `path`, and it is no input.
    fn is_passed_over(&self, path: &Path) -> bool {
        let Ok(metadata) = path.metadata() else { return false };
        metadata.is_file() && !self.ids.contains(&FileId::on_disk(path, &metadata))
    }
}

pub fn place_of(file: &MeasuredFile) -> PathBuf {
    absolute(Path::new(&file.facts.path))
}

/// The names that `input` would have if a folder further up had been given.
pub fn longer_names(input: &MeasuredFile) -> Vec<String> {
    if input.stored_result.is_some() || input.facts.archive.is_some() {
        return Vec::new();
    }
    let mut name = inner_name(input).to_owned();
    let mut names = Vec::new();
    for part in absolute(&given_folder(input)).components().rev() {
        let Component::Normal(folder) = part else { break };
        name = format!("{}/{name}", folder.display());
        names.push(name.clone());
    }
    names
}

fn inner_name(file: &MeasuredFile) -> &str {
    file.facts.names.inner_name.as_ref().unwrap_or(&file.facts.names.name)
}

/// The folder that the name of `file` is relative to.
fn given_folder(file: &MeasuredFile) -> PathBuf {
    let folder = file.facts.path.strip_suffix(inner_name(file)).unwrap_or_default();
    if folder.is_empty() { ".".into() } else { folder.into() }
}

/// The working folder has no place here, since it holds old and new builds alike.
fn place_of_given_folder(file: &MeasuredFile) -> Option<PathBuf> {
    let folder = given_folder(file);
    if folder == Path::new(".") { None } else { Some(absolute(&folder)) }
}

/// Without a working folder, as in a browser, a path stays as it is.
fn absolute(path: &Path) -> PathBuf {
    std::path::absolute(path).unwrap_or_else(|_| path.to_owned())
}
