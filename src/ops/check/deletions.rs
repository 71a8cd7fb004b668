//! Telling a file that was deleted from one that only seems so, because names have versions in them.
//!
//! A deleted file makes room in a sum, so a mistake here would hide growth. In doubt, a file counts
//! as not given.

use std::path::Path;

use ahash::{AHashMap, AHashSet};

use super::measured::MeasuredFile;
use super::overlay::without_version;
use super::places::InputPlaces;

/// The new build, as far as it shows that a missing old file has not been deleted.
pub struct DeletionDoubts<'d> {
    /// The places of the inputs, and all the folders above those.
    with_inputs: AHashSet<&'d Path>,
    /// For each folder that has been listed: its entries that hold no input, without their versions.
    not_given_by_folder: AHashMap<&'d Path, AHashSet<String>>,
    /// The top subfolders of the inputs, without versions. It is `None` if an input has the name of
    /// an old file.
    subfolders_if_no_name_is_shared: Option<AHashSet<String>>,
}

impl<'d> DeletionDoubts<'d> {
    pub fn new(places: &'d InputPlaces, inputs: &[MeasuredFile], old: &[MeasuredFile]) -> Self {
        let with_inputs = places.by_place.keys().flat_map(|place| place.ancestors()).collect();
        let names: AHashSet<_> = inputs.iter().map(name_of).collect();
        let mut subfolders_if_no_name_is_shared = None;
        if !old.iter().any(|file| names.contains(name_of(file))) {
            subfolders_if_no_name_is_shared =
                Some(inputs.iter().filter_map(top_subfolder).collect());
        }
        Self { with_inputs, not_given_by_folder: AHashMap::new(), subfolders_if_no_name_is_shared }
    }

    /// Whether the old `file`, which would lie at `place`, may belong to a part that was not given.
    pub fn may_be_not_given(&mut self, file: &MeasuredFile, place: &'d Path) -> bool {
        // This is the file itself, or the highest folder above it that has no inputs.
        let without_inputs = place.ancestors().take_while(|path| !self.with_inputs.contains(path));
        let Some(missing) = without_inputs.last() else { return false };
        if missing != place && self.is_in_foreign_subfolder(file) {
            return true;
        }
        self.has_successor_that_is_no_input(missing)
    }

    /// `out/linux-1.3` has no name in common with a baseline of `linux-1.2` and `mac-1.2`, and lacks
    /// both subfolders. That does not show that they were deleted.
    fn is_in_foreign_subfolder(&self, file: &MeasuredFile) -> bool {
        let Some(subfolders) = &self.subfolders_if_no_name_is_shared else { return false };
        top_subfolder(file).is_some_and(|subfolder| !subfolders.contains(&subfolder))
    }

    /// Under `--exclude mac-1.3`, the folder `mac-1.2` is `missing`, but its successor is there.
    fn has_successor_that_is_no_input(&mut self, missing: &'d Path) -> bool {
        let (Some(folder), Some(name)) = (missing.parent(), missing.file_name()) else {
            return false;
        };
        let not_given = self.not_given_by_folder.entry(folder).or_insert_with(|| {
            // An archive, or a folder that cannot be listed, shows no entries.
            let entries = folder.read_dir().into_iter().flatten().flatten();
            let others = entries.filter(|entry| !self.with_inputs.contains(&*entry.path()));
            others.map(|entry| without_version(&entry.file_name().to_string_lossy())).collect()
        });
        not_given.contains(&without_version(&name.to_string_lossy())) && !missing.exists()
    }
}

fn name_of(file: &MeasuredFile) -> &str {
    file.facts.names.in_given_folder()
}

fn top_subfolder(file: &MeasuredFile) -> Option<String> {
    let (subfolder, _) = name_of(file).split_once('/')?;
    Some(without_version(subfolder))
}
