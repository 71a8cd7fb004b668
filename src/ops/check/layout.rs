//! Where each file of a baseline would lie in the new build, and what lies there now.
//!
//! A baseline that was saved from `out` describes the places in `out`. One that lies elsewhere, such
//! as the folder `old`, is laid over the inputs, so that `old/s/m.pb` would lie at `out/s/m.pb`.

use std::path::{Path, PathBuf};

use ahash::AHashSet;

use super::measured::MeasuredFile;
use super::places::{Extent, InputPlaces, given_folder};
use crate::ops::diff::Sides;

/// How the files of a baseline stand to the inputs.
pub struct Layout {
    /// One for each old file.
    pub presence: Vec<Presence>,
    /// If the baseline is from elsewhere: the deepest folder that holds all of each side.
    pub top_folders: Option<Sides<PathBuf>>,
}

/// Whether the new build still has a file of the baseline.
#[derive(Clone, Copy, PartialEq)]
pub enum Presence {
    /// The input with this index lies at its place.
    Input(usize),
    /// A file lies at its place, but is no input.
    LeftOut,
    /// It would be an input if the build still had it at that place.
    Missing,
    /// It belongs to a part of the build that was not given.
    NotGiven,
}

impl Presence {
    pub fn is_still_there(self) -> bool {
        matches!(self, Self::Input(_) | Self::LeftOut)
    }
}

impl Layout {
    pub fn new(inputs: &InputPlaces, old: &[MeasuredFile]) -> Self {
        let mut old_folders = AHashSet::new();
        let mut old_places = Vec::new();
        // These are the files and the folders that a stored baseline was saved from.
        let mut saved_from = AHashSet::new();
        for file in old {
            let folder = inputs.working_folder.absolute(given_folder(file));
            let place = folder.join(file.facts.names.in_given_folder());
            if file.stored_result.is_some() {
                saved_from.insert(place.clone());
                // Lying under `.` does not show the same build, since `.` may hold an old and a new one.
                if given_folder(file) != Path::new(".") {
                    saved_from.insert(folder.clone());
                }
            }
            old_folders.insert(folder);
            old_places.push(place);
        }
        // If any input lies where the baseline was saved from, the old places hold as they are.
        let lies_where_saved =
            |place: &PathBuf| place.ancestors().any(|up| saved_from.contains(up));
        if inputs.by_place.keys().any(lies_where_saved) {
            let presence = old_places.iter().map(|place| presence_at(inputs, place)).collect();
            return Self { presence, top_folders: None };
        }
        Self::from_elsewhere(inputs, &old_folders, &old_places)
    }

    fn from_elsewhere(
        inputs: &InputPlaces,
        old_folders: &AHashSet<PathBuf>,
        old_places: &[PathBuf],
    ) -> Self {
        let old_top = common_folder(old_folders);
        let new_top = common_folder(&inputs.given_folders);
        let mut new_places = Vec::new();
        for place in old_places {
            new_places.push(new_top.join(place.strip_prefix(&old_top).unwrap_or(place)));
        }
        let presence = if new_places.iter().any(|place| inputs.by_place.contains_key(place)) {
            new_places.iter().map(|place| presence_at(inputs, place)).collect()
        } else {
            vec![presence_without_places(inputs, old_folders.len()); old_places.len()]
        };
        Self { presence, top_folders: Some(Sides { old: old_top, new: new_top }) }
    }
}

fn presence_at(inputs: &InputPlaces, place: &Path) -> Presence {
    if let Some(&index) = inputs.by_place.get(place) {
        Presence::Input(index)
    } else if place.is_file() {
        Presence::LeftOut
    } else if inputs.would_include(place) {
        Presence::Missing
    } else {
        Presence::NotGiven
    }
}

/// The presence of every old file if the two sides share no place, as when each name has a new
/// version number. The inputs then replace the whole baseline, unless they look like a part: they
/// are some of a folder's files, or come from fewer folders or archives.
fn presence_without_places(inputs: &InputPlaces, old_folder_count: usize) -> Presence {
    // Inputs that are stored results have no folders to count.
    let folder_count = inputs.given_folders.len();
    let has_fewer_folders = folder_count > 0 && folder_count < old_folder_count;
    if inputs.extent == Extent::SomeListed || has_fewer_folders {
        return Presence::NotGiven;
    }
    Presence::Missing
}

/// The deepest folder that is or holds each of the `folders`.
fn common_folder(folders: &AHashSet<PathBuf>) -> PathBuf {
    let Some(first) = folders.iter().next() else { return PathBuf::new() };
    let holds_all = |above: &&Path| folders.iter().all(|folder| folder.starts_with(above));
    first.ancestors().find(holds_all).map(Path::to_owned).unwrap_or_default()
}
