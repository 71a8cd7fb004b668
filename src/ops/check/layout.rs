//! Where each file of a baseline would lie in the new build, and what lies there now.
//!
//! A baseline that was saved from `out` describes the places in `out`. One that lies elsewhere, such
//! as the folder `old`, is laid over the inputs, so that `old/s/m.pb` would lie at `out/s/m.pb`.

use std::path::{Path, PathBuf};

use ahash::AHashSet;

use super::measured::MeasuredSide;
use super::overlay;
use super::places::{Extent, InputPlaces, folders_of_files};
use crate::ops::diff::Sides;

/// How the files of a baseline stand to the inputs.
pub struct Layout {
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
    /// It would be an input if the build still had it at that place.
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
        let working_folder = &inputs.working_folder;
        let mut old_folders = AHashSet::new();
        let mut old_places = Vec::new();
        // These are the files and the folders that a stored baseline was saved from.
        let mut saved_from = AHashSet::new();
        for (file, folder) in old.files.iter().zip(folders_of_files(old, working_folder)) {
            let place = folder.join(file.facts.names.in_given_folder());
            if file.stored_result.is_some() {
                saved_from.insert(place.clone());
                // Lying under `.` does not show the same build, since `.` may hold an old and a new one.
                if folder != working_folder.path {
                    saved_from.insert(folder.clone());
                }
            }
            old_folders.insert(folder);
            old_places.push(place);
        }
        let given = &inputs.given_folders;
        // Inputs that are stored results have no folders, and are taken as a whole build.
        let is_whole_build =
            given.is_empty() || overlay::is_whole_build(&old_folders, given, &working_folder.path);
        // If any input lies where the baseline was saved from, the old places hold as they are.
        let lies_where_saved =
            |place: &PathBuf| place.ancestors().any(|up| saved_from.contains(up));
        if inputs.by_place.keys().any(lies_where_saved) {
            let presence = old_places.iter().map(|place| presence_at(inputs, place)).collect();
            return Self { presence, top_folders: None, is_whole_build };
        }
        let tops = overlay::top_folders(&old_folders, given);
        let mut presence = Vec::new();
        for place in &old_places {
            presence.push(presence_at(inputs, &overlay::in_new_build(place, &tops)));
        }
        let shares_a_place = presence.iter().any(|one| matches!(one, Presence::Input(_)));
        if !shares_a_place {
            // A single old folder is already laid over the inputs, whatever its name.
            let may_be_renamed = old_folders.len() > 1 || given.is_empty();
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
        Self { presence, top_folders: Some(tops), is_whole_build }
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
