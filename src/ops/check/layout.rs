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
    /// If the baseline is from elsewhere: the folder on each side that stands for the build.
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
        let tops = top_folders(&old_folders, &inputs.given_folders);
        let mut presence = Vec::new();
        for place in &old_places {
            presence.push(presence_at(inputs, &moved(place, &tops.old, &tops.new)));
        }
        // If the sides share no place, even their folders or archives may have been renamed, as from
        // `app-1.zip` to `app-2.zip`. Their number then tells whether the inputs are the whole build.
        if !presence.iter().any(|one| matches!(one, Presence::Input(_))) {
            let may_be_renamed = old_folders.len() > 1 || inputs.given_folders.is_empty();
            if has_fewer_folders && inputs.given_folders.contains(&tops.new) {
                presence.fill(Presence::NotGiven);
            } else if !has_fewer_folders && may_be_renamed && inputs.extent != Extent::SomeListed {
                presence.fill(Presence::Missing);
            } else if tops.old == tops.new {
                forget_left_out(&mut presence);
            }
        }
        Self { presence, top_folders: Some(tops), has_fewer_folders }
    }
}

/// In `check new.pb --baseline old.pb`, the old file still lies beside the new one. That does not
/// make it a part of the new build.
fn forget_left_out(presence: &mut [Presence]) {
    for one in presence {
        if *one == Presence::LeftOut {
            *one = Presence::NotGiven;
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

/// The two folders that correspond. Each is the deepest that holds all of its side, unless the
/// inputs are a part. If the baseline is of `base/mac` and `base/win`, then `out/mac` lies in `out`
/// as they do in `base`, so the top of the inputs is `out`.
fn top_folders(old_folders: &AHashSet<PathBuf>, given: &AHashSet<PathBuf>) -> Sides<PathBuf> {
    let old_top = common_folder(old_folders);
    let lowest = common_folder(given);
    let mut new_top = lowest.as_path();
    let mut most_matches = 1;
    for candidate in lowest.ancestors() {
        let is_given = |old: &&PathBuf| given.contains(&moved(old, &old_top, candidate));
        let matches = old_folders.iter().filter(is_given).count();
        // In a tie the higher folder wins, since more of the path then agrees.
        if matches >= most_matches {
            most_matches = matches;
            new_top = candidate;
        }
    }
    Sides { old: old_top, new: new_top.to_owned() }
}

/// Where `path` would be if the folder `from`, which holds it, were moved to `to`.
fn moved(path: &Path, from: &Path, to: &Path) -> PathBuf {
    to.join(path.strip_prefix(from).unwrap_or(path))
}

/// The deepest folder that is or holds each of the `folders`.
fn common_folder(folders: &AHashSet<PathBuf>) -> PathBuf {
    let Some(first) = folders.iter().next() else { return PathBuf::new() };
    let holds_all = |above: &&Path| folders.iter().all(|folder| folder.starts_with(above));
    first.ancestors().find(holds_all).map(Path::to_owned).unwrap_or_default()
}
