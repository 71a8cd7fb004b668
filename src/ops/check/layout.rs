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
    /// Whether the inputs come from fewer folders or archives than the baseline, and so may be
    /// only a part of the build.
    pub has_fewer_folders: bool,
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
        let has_fewer_folders = (1..old_folders.len()).contains(&inputs.given_folders.len());
        if inputs.by_place.keys().any(lies_where_saved) {
            let presence = old_places.iter().map(|place| presence_at(inputs, place)).collect();
            return Self { presence, top_folders: None, has_fewer_folders };
        }
        let tops =
            Sides { old: common_folder(&old_folders), new: common_folder(&inputs.given_folders) };
        let mut presence = Vec::new();
        for place in &old_places {
            let relative = place.strip_prefix(&tops.old).unwrap_or(place);
            presence.push(presence_at(inputs, &tops.new.join(relative)));
        }
        let mut layout = Self { presence, top_folders: Some(tops), has_fewer_folders };
        if !layout.presence.iter().any(|one| matches!(one, Presence::Input(_))) {
            layout.correct_for_new_names(inputs, old_folders.len());
        }
        layout
    }

    /// If the sides share no place, even their folders or archives may have been renamed, as with
    /// `app-1.zip` and `app-2.zip`. Their number then tells whether the inputs are the whole build.
    fn correct_for_new_names(&mut self, inputs: &InputPlaces, old_folder_count: usize) {
        let are_stored_results = inputs.given_folders.is_empty();
        let may_be_renamed = old_folder_count > 1 || are_stored_results;
        if self.has_fewer_folders {
            self.presence.fill(Presence::NotGiven);
        } else if may_be_renamed && inputs.extent != Extent::SomeListed {
            self.presence.fill(Presence::Missing);
        } else if self.top_folders.as_ref().is_some_and(|tops| tops.old == tops.new) {
            // In `check new.pb --baseline old.pb`, old.pb is not left out of the new build.
            for presence in &mut self.presence {
                if *presence == Presence::LeftOut {
                    *presence = Presence::NotGiven;
                }
            }
        }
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

/// The deepest folder that is or holds each of the `folders`.
fn common_folder(folders: &AHashSet<PathBuf>) -> PathBuf {
    let Some(first) = folders.iter().next() else { return PathBuf::new() };
    let holds_all = |above: &&Path| folders.iter().all(|folder| folder.starts_with(above));
    first.ancestors().find(holds_all).map(Path::to_owned).unwrap_or_default()
}
