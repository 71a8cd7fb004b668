//! Where the files of a baseline would lie among the inputs.
//!
//! A name is relative to the folder that was given, so `check out` and `check out/s` call different
//! files `m.pb`. A place is an absolute path, and tells such files apart.

use std::path::{Component, Path, PathBuf};

use ahash::AHashSet;

use super::measured::MeasuredFile;
use crate::input::files::FileSet;

/// How the two sides of a check lie. Inputs that are known only from a stored result are left out.
pub struct Places {
    inputs: AHashSet<PathBuf>,
    /// The folders that the names of the inputs are relative to.
    input_folders: AHashSet<PathBuf>,
    /// What lay in `old_root` would now lie in `new_root`. Both are empty if the baseline was saved
    /// from where the inputs lie. Otherwise each is the folder that holds all of its side.
    old_root: PathBuf,
    new_root: PathBuf,
    /// Whether the sides show the same layout. If they do not, only names tell what belongs together.
    are_laid_out_alike: bool,
    extent: Extent,
}

/// How much of their folders the inputs are.
enum Extent {
    /// They were found by a search, which went to any depth.
    Searched,
    /// They were listed, and no file of their kind lies beside them, as after a shell's `*.pb`.
    AllListed,
    /// They were listed, and others of their kind lie beside them.
    SomeListed,
}

impl Places {
    /// `inputs` have been measured from the files of `new`.
    pub fn new(new: &FileSet, inputs: &[MeasuredFile], old: &[MeasuredFile]) -> Self {
        let inputs = Vec::from_iter(inputs.iter().filter(|input| input.stored_result.is_none()));
        let input_folders = inputs.iter().map(|input| absolute(given_folder(input))).collect();
        let mut places = Self {
            inputs: inputs.iter().map(|input| place_of(input)).collect(),
            extent: extent_of(new, &input_folders),
            input_folders,
            old_root: PathBuf::new(),
            new_root: PathBuf::new(),
            are_laid_out_alike: true,
        };
        if !places.has_input_where_saved(old) {
            places.old_root = common_folder(old.iter().map(|file| absolute(given_folder(file))));
            places.new_root = common_folder(places.input_folders.iter().cloned());
            places.are_laid_out_alike =
                old.iter().any(|file| places.inputs.contains(&places.expected_place(file)));
        }
        places
    }

    /// Whether some input lies at a path or in a folder that a stored result was saved from.
    fn has_input_where_saved(&self, old: &[MeasuredFile]) -> bool {
        let mut saved_from = AHashSet::new();
        for file in old.iter().filter(|file| file.stored_result.is_some()) {
            saved_from.insert(place_of(file));
            // The working folder tells nothing, since it may hold the old build and the new one.
            if given_folder(file) != Path::new(".") {
                saved_from.insert(absolute(given_folder(file)));
            }
        }
        self.inputs.iter().flat_map(|place| place.ancestors()).any(|path| saved_from.contains(path))
    }

    /// Where the `old` file would lie in the new build.
    pub fn expected_place(&self, old: &MeasuredFile) -> PathBuf {
        let place = place_of(old);
        self.new_root.join(place.strip_prefix(&self.old_root).unwrap_or(&place))
    }

    /// Whether the new build has a file at the place of the `old` one, as an input or not.
    pub fn is_still_there(&self, old: &MeasuredFile) -> bool {
        let place = self.expected_place(old);
        self.are_laid_out_alike && (self.inputs.contains(&place) || place.is_file())
    }

    /// Whether the `old` file would be among the inputs if the new build had it.
    pub fn would_be_given(&self, old: &MeasuredFile) -> bool {
        let depth = match self.extent {
            Extent::Searched => usize::MAX,
            Extent::AllListed => 1,
            Extent::SomeListed => return false,
        };
        let place = self.expected_place(old);
        let mut folders = place.ancestors().skip(1).take(depth);
        !self.are_laid_out_alike || folders.any(|folder| self.input_folders.contains(folder))
    }
}

fn extent_of(new: &FileSet, folders: &AHashSet<PathBuf>) -> Extent {
    if new.is_searched() {
        return Extent::Searched;
    }
    let listed: AHashSet<_> = new.paths().map(|path| absolute(path)).collect();
    let endings: AHashSet<_> = listed.iter().map(|path| path.extension()).collect();
    // A folder that cannot be listed shows no other files.
    for entry in folders.iter().flat_map(|folder| folder.read_dir()).flatten().flatten() {
        let path = entry.path();
        if endings.contains(&path.extension()) && !listed.contains(&path) && path.is_file() {
            return Extent::SomeListed;
        }
    }
    Extent::AllListed
}

pub fn place_of(file: &MeasuredFile) -> PathBuf {
    absolute(given_folder(file)).join(file.facts.names.in_given_folder())
}

/// The names that `input` would have if a folder further up had been given.
pub fn longer_names(input: &MeasuredFile) -> Vec<String> {
    if input.stored_result.is_some() || input.facts.archive.is_some() {
        return Vec::new();
    }
    let mut name = input.facts.names.in_given_folder().to_owned();
    let mut names = Vec::new();
    for part in absolute(given_folder(input)).components().rev() {
        let Component::Normal(folder) = part else { break };
        name = format!("{}/{name}", folder.display());
        names.push(name.clone());
    }
    names
}

/// The folder or archive that the name of `file` is relative to.
fn given_folder(file: &MeasuredFile) -> &Path {
    match file.facts.path_before_name() {
        "" => Path::new("."),
        folder => Path::new(folder),
    }
}

/// The deepest folder that is or holds each of the `folders`.
fn common_folder(mut folders: impl Iterator<Item = PathBuf>) -> PathBuf {
    let mut common = folders.next().unwrap_or_default();
    for folder in folders {
        let shared = common.ancestors().find(|ancestor| folder.starts_with(ancestor));
        common = shared.map(Path::to_owned).unwrap_or_default();
    }
    common
}

/// `path` from the root, without any `..`. It follows no link, since the file may have gone. Where
/// there is no working folder, as in a browser, the path stays relative.
fn absolute(path: &Path) -> PathBuf {
    let mut place = PathBuf::new();
    for part in std::path::absolute(path).as_deref().unwrap_or(path).components() {
        if part == Component::ParentDir {
            place.pop();
        } else {
            place.push(part);
        }
    }
    place
}
