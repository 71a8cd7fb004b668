//! Whether an old file that is missing has really been deleted.
//!
//! A deleted file makes room in a sum, so a mistake here would hide growth. A version in a name can
//! make a file seem deleted that was only left out. Where that may be so, a file makes room only if
//! an input is its successor: one with the same name apart from versions.

use std::path::Path;

use ahash::{AHashMap, AHashSet};

use super::layout::Layout;
use super::measured::{MeasuredFile, MeasuredSide};
use super::overlay::without_version;
use super::places::InputPlaces;
use crate::input::files::FileSet;
use crate::ops::diff::Sides;

/// Whether a glob leaves out a new file, but nothing of the baseline. Under `--exclude mac-1.3`,
/// the old `mac-1.2` is missing, and yet has not been deleted.
pub fn excludes_only_new_files(files: Sides<&FileSet>, old: &MeasuredSide) -> bool {
    for glob in files.new.choice().exclusions() {
        let text = glob.to_string();
        // An ending, as in `*.map`, is the same in every version.
        if text.strip_prefix("*.").is_some_and(|ending| ending.chars().all(char::is_alphabetic)) {
            continue;
        }
        // The members that a glob leaves out of an archive are never listed.
        let may_exclude_new = files.new.has_archive() || files.new.has_loose_file_in(glob);
        let was_saved_with =
            old.saved_rules.as_ref().is_some_and(|rules| rules.exclude.contains(&text));
        let excludes_old = files.old.has_loose_file_in(glob)
            || old.files.iter().any(|file| file.facts.names.are_covered_by(glob));
        if may_exclude_new && !was_saved_with && !excludes_old {
            return true;
        }
    }
    false
}

/// The indexes of the old files that lie in a folder without inputs, if the sides have no name in
/// common. `out/linux-1.3` is such a side beside a baseline of `linux-1.2` and `mac-1.2`, and does
/// not show that `mac-1.2` was deleted.
pub fn in_folders_of_other_builds(
    files: Sides<&[MeasuredFile]>,
    places: &InputPlaces,
    layout: &Layout,
) -> AHashSet<usize> {
    let new_names: AHashSet<_> = files.new.iter().map(name_of).collect();
    let mut indexes = AHashSet::new();
    if files.old.iter().any(|file| new_names.contains(name_of(file))) {
        return indexes;
    }
    let with_inputs: AHashSet<&Path> =
        places.by_place.keys().flat_map(|place| place.ancestors()).collect();
    for (index, place) in layout.places.iter().enumerate() {
        let is_in_subfolder = name_of(&files.old[index]).contains('/');
        if is_in_subfolder && !place.parent().is_some_and(|folder| with_inputs.contains(folder)) {
            indexes.insert(index);
        }
    }
    indexes
}

/// The names of files that have no pair, by which a missing file's successor is found.
pub struct Successors {
    /// For each name without versions: how many files of each side have it.
    counts: AHashMap<Vec<String>, Sides<usize>>,
}

impl Successors {
    pub fn among(unpaired: Sides<Vec<&MeasuredFile>>) -> Self {
        let mut counts = AHashMap::<_, Sides<usize>>::new();
        for file in unpaired.old {
            counts.entry(name_without_versions(file)).or_default().old += 1;
        }
        for file in unpaired.new {
            counts.entry(name_without_versions(file)).or_default().new += 1;
        }
        Self { counts }
    }

    /// Whether the `old` file has one. Of `win32.dll` and `win64.dll`, both have or neither has,
    /// since their names do not show which of them a single successor would replace.
    pub fn exist_for(&self, old: &MeasuredFile) -> bool {
        self.counts.get(&name_without_versions(old)).is_some_and(|count| count.new >= count.old)
    }
}

fn name_of(file: &MeasuredFile) -> &str {
    file.facts.names.in_given_folder()
}

fn name_without_versions(file: &MeasuredFile) -> Vec<String> {
    name_of(file).split('/').map(without_version).collect()
}
