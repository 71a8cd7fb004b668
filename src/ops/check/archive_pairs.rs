//! Which old archive is the baseline of which new one, for their sizes as stored.

use std::path::PathBuf;

use ahash::{AHashMap, AHashSet};

use super::measured::MeasuredSide;
use super::overlay::{in_new_build, is_whole_build, top_folders};
use super::places::{WorkingFolder, archive_places};
use crate::input::ArchiveFacts;

#[derive(Default)]
pub struct ArchivePairs {
    /// The old archive, by the name of the new one.
    by_new_name: AHashMap<String, ArchiveFacts>,
    /// The old archives that have made way for other versions, as `app-1.tar` does for `app-2.tar`.
    /// It is empty unless the whole build is given.
    pub replaced: Vec<ArchiveFacts>,
}

impl ArchivePairs {
    /// Pairs archives by their places and then, if the whole build is given, by their names.
    pub fn new(old: &MeasuredSide, new: &MeasuredSide, working_folder: &WorkingFolder) -> Self {
        let old_places = archive_places(old, working_folder);
        let new_places = archive_places(new, working_folder);
        let all_old: AHashSet<PathBuf> = old_places.iter().cloned().collect();
        let all_new: AHashSet<PathBuf> = new_places.iter().cloned().collect();
        let is_from_elsewhere = all_old.is_disjoint(&all_new);
        let tops = top_folders(&all_old, &all_new);
        let new_by_place: AHashMap<_, _> = new_places.iter().zip(&new.archives).collect();
        let new_names: AHashSet<_> = new.archives.iter().map(|archive| &archive.name).collect();

        let mut pairs = Self::default();
        let mut unpaired = Vec::new();
        for (archive, mut place) in old.archives.iter().zip(old_places) {
            if is_from_elsewhere {
                place = in_new_build(&place, &tops);
            }
            if let Some(new_archive) = new_by_place.get(&place) {
                pairs.by_new_name.insert(new_archive.name.clone(), archive.clone());
            } else {
                unpaired.push(archive);
            }
        }
        if !is_whole_build(&all_old, &all_new, &working_folder.path) {
            return pairs;
        }
        for archive in unpaired {
            let name = &archive.name;
            if new_names.contains(name) && !pairs.by_new_name.contains_key(name) {
                pairs.by_new_name.insert(name.clone(), archive.clone());
            } else {
                pairs.replaced.push(archive.clone());
            }
        }
        pairs
    }

    /// The old archive that the `new` one is compared with.
    pub fn baseline_of(&self, new: &ArchiveFacts) -> Option<&ArchiveFacts> {
        self.by_new_name.get(&new.name)
    }
}
