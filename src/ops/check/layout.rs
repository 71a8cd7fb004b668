//! Where each file of a baseline would lie in the new build, and what lies there now.
//!
//! A baseline that was saved from `out` describes the places in `out`. One that lies elsewhere, such
//! as the folder `old`, is laid over the inputs, so that `old/s/m.pb` would lie at `out/s/m.pb`.

use std::path::{Path, PathBuf};

use ahash::AHashSet;

use super::measured::MeasuredSide;
use super::overlay;
use super::places::{Extent, InputPlaces, WorkingFolder, archive_places, folders_of_files};
use crate::ops::diff::Sides;

/// How the files of a baseline stand to the inputs.
pub struct Layout {
    /// For each old file: where it would lie in the new build.
    pub places: Vec<PathBuf>,
    /// One for each old file.
    pub presence: Vec<Presence>,
    /// If the baseline is from elsewhere: the folder on each side that stands for the build.
    pub top_folders: Option<Sides<PathBuf>>,
    /// Whether each folder or archive of the baseline has its counterpart among those given.
    pub is_whole_build: bool,
}

/// Whether the new build still has a file of the baseline.
#[derive(Clone, Copy, PartialEq)]
pub enum Presence {
    /// The input with this index lies at its place.
    Input(usize),
    /// A file lies at its place, but is no input.
    NotAnInput,
    /// It would be an input, but has been deleted or renamed.
    Missing,
    /// It belongs to a part of the build that was not given.
    NotGiven,
}

impl Presence {
    pub fn is_still_there(self) -> bool {
        matches!(self, Self::Input(_) | Self::NotAnInput)
    }
}

impl Layout {
    pub fn new(inputs: &InputPlaces, old: &MeasuredSide) -> Self {
        let OldPlaces { mut of_files, folders, saved_from } =
            OldPlaces::new(old, &inputs.working_folder);
        let given = &inputs.given_folders;
        // Inputs that are stored results have no folders, and are taken as a whole build.
        let is_whole_build = given.is_empty()
            || overlay::is_whole_build(&folders, given, &inputs.working_folder.path);
        // If any input lies where the baseline was saved from, the old places hold as they are.
        let lies_where_saved =
            |place: &PathBuf| place.ancestors().any(|up| saved_from.contains(up));
        let mut top_folders = None;
        if !inputs.by_place.keys().any(lies_where_saved) {
            let tops = top_folders.insert(overlay::top_folders(&folders, given));
            for place in &mut of_files {
                *place = overlay::in_new_build(place, tops);
            }
        }

        let mut presence = Vec::from_iter(of_files.iter().map(|place| presence_at(inputs, place)));
        let shares_a_place = presence.iter().any(|one| matches!(one, Presence::Input(_)));
        // If no place matches, the names of the folders decide.
        if !shares_a_place && let Some(tops) = &top_folders {
            // A single old folder is already laid over the inputs, whatever its name.
            let may_be_renamed = folders.len() > 1 || given.is_empty();
            if !is_whole_build && given.contains(&tops.new) {
                // The one folder that is given was laid over several old ones, and is none of them.
                presence.fill(Presence::NotGiven);
            } else if is_whole_build && may_be_renamed && inputs.extent != Extent::SomeListed {
                // The folders were renamed, as from `app-1.zip` to `app-2.zip`.
                presence.fill(Presence::Missing);
            } else if tops.old == tops.new {
                disown_files_beside_inputs(&mut presence);
            }
        }
        Self { places: of_files, presence, top_folders, is_whole_build }
    }
}

/// Where a baseline lies, or where it lay when it was saved.
struct OldPlaces {
    of_files: Vec<PathBuf>,
    /// The folders and archives that were given.
    folders: AHashSet<PathBuf>,
    /// The files and the folders that a stored baseline was saved from.
    saved_from: AHashSet<PathBuf>,
}

impl OldPlaces {
    fn new(old: &MeasuredSide, working_folder: &WorkingFolder) -> Self {
        let mut of_files = Vec::new();
        let mut folders = AHashSet::new();
        let mut saved_from = AHashSet::new();
        for (file, folder) in old.files.iter().zip(folders_of_files(old, working_folder)) {
            let place = folder.join(file.facts.names.in_given_folder());
            if file.stored_result.is_some() {
                saved_from.extend([place.clone(), folder.clone()]);
            }
            folders.insert(folder);
            of_files.push(place);
        }
        // A folder or an archive is a part of the build even if no budget has covered a file in it.
        folders.extend(archive_places(old, working_folder));
        for folder in old.saved_rules.iter().flat_map(|rules| &rules.folders) {
            let folder = working_folder.absolute(Path::new(folder));
            saved_from.insert(folder.clone());
            folders.insert(folder);
        }
        // Lying under `.` does not show the same build, since `.` may hold an old and a new one.
        saved_from.remove(&working_folder.path);
        Self { of_files, folders, saved_from }
    }
}

/// In `check new.pb --baseline old.pb`, the old file still lies beside the new one. That does not
/// make it a part of the new build.
fn disown_files_beside_inputs(presence: &mut [Presence]) {
    for one in presence {
        if *one == Presence::NotAnInput {
            *one = Presence::NotGiven;
        }
    }
}

fn presence_at(inputs: &InputPlaces, place: &Path) -> Presence {
    if let Some(&index) = inputs.by_place.get(place) {
        Presence::Input(index)
    } else if place.is_file() {
        Presence::NotAnInput
    } else if inputs.would_include(place) {
        Presence::Missing
    } else {
        Presence::NotGiven
    }
}
