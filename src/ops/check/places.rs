//! Where the inputs of a check lie.
//!
//! A file's name is relative to the folder that was given, so `check out` and `check out/s` call
//! different files `m.pb`. A place is an absolute path, and tells such files apart.

use std::path::{Component, Path, PathBuf};

use ahash::{AHashMap, AHashSet};

use super::measured::MeasuredSide;
use crate::input::FileFacts;
use crate::input::files::{FileChoice, FileSet};

/// The places of the inputs. An input that is known only from a stored result has none.
pub struct InputPlaces {
    pub working_folder: WorkingFolder,
    /// The index of the input at each place.
    pub by_place: AHashMap<PathBuf, usize>,
    /// The index of an input by each name that it would have if a folder further up had been
    /// given. Under `check out/s`, the file `m.pb` is here as `s/m.pb`, `out/s/m.pb` and so on.
    pub by_longer_name: AHashMap<String, usize>,
    /// The folders and archives that the names of the inputs are relative to.
    pub given_folders: AHashSet<PathBuf>,
    /// Those of them that were not searched, but only hold a file that was listed beside a folder.
    /// Under `check out/mac out/README`, that is `out`.
    unsearched_folders: AHashSet<PathBuf>,
    pub has_archive: bool,
    pub extent: Extent,
    choice: FileChoice,
}

/// Whether the inputs are all the files in their folders, or only some.
#[derive(Clone, Copy, PartialEq)]
pub enum Extent {
    /// They were found by a search, which went to any depth.
    Searched,
    /// They were listed, and no file of their kind lies beside them, as after a shell's `*.pb`.
    AllListed,
    /// They were listed, and others of their kind lie beside them.
    SomeListed,
}

impl InputPlaces {
    /// `inputs` have been measured from `files`.
    pub fn new(files: &FileSet, inputs: &MeasuredSide) -> Self {
        let working_folder = WorkingFolder::current();
        let mut by_place = AHashMap::new();
        let mut by_longer_name = AHashMap::new();
        let mut given_folders = AHashSet::new();
        let mut has_archive = false;
        // A name with a slash shows that a glob such as `out/**/*.pb` has searched its folder.
        let mut with_subfolders = AHashSet::new();
        let folders = folders_of_files(inputs, &working_folder);
        for (index, (input, folder)) in inputs.files.iter().zip(folders).enumerate() {
            if input.stored_result.is_some() {
                continue;
            }
            let name = input.facts.names.in_given_folder();
            by_place.insert(folder.join(name), index);
            if input.facts.archive.is_some() {
                has_archive = true;
            } else {
                for longer_name in longer_names(&folder, name) {
                    by_longer_name.entry(longer_name).or_insert(index);
                }
            }
            if name.contains('/') {
                with_subfolders.insert(folder.clone());
            }
            given_folders.insert(folder);
        }
        let searched = files.searched_folders();
        let searched: AHashSet<_> =
            searched.iter().map(|path| working_folder.absolute(Path::new(path))).collect();
        let mut unsearched_folders = AHashSet::new();
        if !searched.is_empty() {
            unsearched_folders.clone_from(&given_folders);
            unsearched_folders
                .retain(|one| !searched.contains(one) && !with_subfolders.contains(one));
        }
        // A folder or an archive was given even if no budget covers a file in it. Stored results
        // have no folders.
        if inputs.files.iter().all(|input| input.stored_result.is_none()) {
            given_folders.extend(searched);
        }
        let extent = extent_of(files, &given_folders, &working_folder);
        let choice = files.choice().clone();
        Self {
            working_folder,
            by_place,
            by_longer_name,
            given_folders,
            unsearched_folders,
            has_archive,
            extent,
            choice,
        }
    }

    /// Whether a file at `place` would be an input, if there were one.
    pub fn would_include(&self, place: &Path) -> bool {
        let depth = match self.extent {
            Extent::Searched => usize::MAX,
            Extent::AllListed => 1,
            Extent::SomeListed => return false,
        };
        let mut folders = place.ancestors().skip(1).take(depth);
        let Some(folder) = folders.find(|&folder| self.given_folders.contains(folder)) else {
            return false;
        };
        if self.unsearched_folders.contains(folder) && place.parent() != Some(folder) {
            return false;
        }
        // The baseline may name the file from another folder, so its name there is no guide.
        place.strip_prefix(folder).is_ok_and(|name| self.choice.takes_path(name))
    }
}

/// For each file of `side`, the place of the folder or archive that its name is relative to.
pub fn folders_of_files(side: &MeasuredSide, working_folder: &WorkingFolder) -> Vec<PathBuf> {
    let archive_paths = archive_paths_by_name(side);
    let mut folders = Vec::new();
    for file in &side.files {
        let mut folder = file.facts.path_before_name();
        if let Some(archive) = &file.facts.archive {
            folder = path_of_its_archive(&file.facts).unwrap_or(archive_paths[archive]);
        }
        folders.push(working_folder.absolute(Path::new(folder)));
    }
    folders
}

/// The place of each archive of `side`.
pub fn archive_places(side: &MeasuredSide, working_folder: &WorkingFolder) -> Vec<PathBuf> {
    let archive_paths = archive_paths_by_name(side);
    let mut places = Vec::new();
    for archive in &side.archives {
        let mut path = archive.path.as_str();
        if path.is_empty() {
            path = archive_paths.get(&archive.name).copied().unwrap_or(&archive.name);
        }
        places.push(working_folder.absolute(Path::new(path)));
    }
    places
}

/// The paths of archives as far as their members tell them. Where none does, as in a JSON report
/// without paths, the archive's name stands for its path.
fn archive_paths_by_name(side: &MeasuredSide) -> AHashMap<&String, &str> {
    let mut paths = AHashMap::new();
    for file in &side.files {
        let Some(archive) = &file.facts.archive else { continue };
        let path = paths.entry(archive).or_insert(archive.as_str());
        if let Some(told) = path_of_its_archive(&file.facts) {
            *path = told;
        }
    }
    paths
}

/// `out/app.zip` for a member whose path is `out/app.zip:m.pb`.
fn path_of_its_archive(member: &FileFacts) -> Option<&str> {
    member.path_before_name().strip_suffix(':')
}

/// `name` with one, two and more of the last components of `folder` before it.
fn longer_names(folder: &Path, name: &str) -> Vec<String> {
    let mut name = name.to_owned();
    let mut names = Vec::new();
    for component in folder.components().rev() {
        let Component::Normal(component) = component else { break };
        name = format!("{}/{name}", component.display());
        names.push(name.clone());
    }
    names
}

fn extent_of(
    files: &FileSet,
    given_folders: &AHashSet<PathBuf>,
    working_folder: &WorkingFolder,
) -> Extent {
    if files.is_searched() {
        return Extent::Searched;
    }
    let listed: AHashSet<_> = files.paths().map(|path| working_folder.absolute(path)).collect();
    let endings: AHashSet<_> = listed.iter().map(|path| path.extension()).collect();
    for folder in given_folders {
        // A folder that cannot be listed shows no other files.
        let Ok(entries) = folder.read_dir() else { continue };
        for entry in entries.flatten() {
            let path = entry.path();
            if endings.contains(&path.extension()) && !listed.contains(&path) && path.is_file() {
                return Extent::SomeListed;
            }
        }
    }
    Extent::AllListed
}

/// The folder that relative paths start from. Where there is none, as in a browser, it is empty.
pub struct WorkingFolder {
    pub path: PathBuf,
}

impl WorkingFolder {
    fn current() -> Self {
        Self { path: std::env::current_dir().unwrap_or_default() }
    }

    /// `path` from the root, without any `..`. It follows no link, since the file may have gone.
    pub fn absolute(&self, path: &Path) -> PathBuf {
        let mut place = PathBuf::new();
        for component in self.path.join(path).components() {
            if component == Component::ParentDir {
                place.pop();
            } else {
                place.push(component);
            }
        }
        place
    }
}
