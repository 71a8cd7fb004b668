//! Which old archive is the baseline of which new one, for their sizes as stored.

use ahash::{AHashMap, AHashSet};

use super::layout::Presence;
use super::measured::MeasuredSide;
use crate::input::ArchiveFacts;

#[derive(Default)]
pub struct ArchivePairs {
    /// The old archive, by the name of the new one.
    by_new_name: AHashMap<String, ArchiveFacts>,
    /// The old archives that have made way for ones with other names, as `app-1.tar` does for
    /// `app-2.tar`. Inputs with fewer archives may be a part of the build, and so replace none.
    pub replaced: Vec<ArchiveFacts>,
}

impl ArchivePairs {
    /// `presence` has an element for each of the first files of `old`.
    pub fn new(old: &MeasuredSide, new: &MeasuredSide, presence: &[Presence]) -> Self {
        let has_fewer = new.archives.len() < old.archives.len();
        // An archive's name depends on how it was given: `app.zip`, or `mac/app.zip` by a glob. But
        // if a member lies at the place of an old one, their archives are the same.
        let mut old_name_by_new = AHashMap::new();
        for (file, &presence) in old.files.iter().zip(presence) {
            if let Presence::Input(input) = presence
                && let Some(old_name) = &file.facts.archive
                && let Some(new_name) = &new.files[input].facts.archive
            {
                old_name_by_new.insert(new_name, old_name);
            }
        }
        let mut pairs = Self::default();
        for archive in &new.archives {
            let named = |name: &String| old.archives.iter().find(|old| old.name == *name);
            let pair = if old.archives.len() == 1 && new.archives.len() == 1 {
                old.archives.first()
            } else if let Some(old_name) = old_name_by_new.get(&archive.name) {
                named(old_name)
            } else if has_fewer && is_also_in_a_folder(&archive.name, &old.archives) {
                None
            } else {
                named(&archive.name)
            };
            if let Some(old_archive) = pair {
                pairs.by_new_name.insert(archive.name.clone(), old_archive.clone());
            }
        }
        if !has_fewer {
            let paired: AHashSet<_> = pairs.by_new_name.values().map(|old| &old.name).collect();
            let unpaired = old.archives.iter().filter(|old| !paired.contains(&old.name));
            pairs.replaced = unpaired.cloned().collect();
        }
        pairs
    }

    /// The old archive that the `new` one is compared with.
    pub fn baseline_of(&self, new: &ArchiveFacts) -> Option<&ArchiveFacts> {
        self.by_new_name.get(&new.name)
    }
}

/// Whether `archives` have one such as `win/app.zip`, so that the `name` `app.zip` may mean that one.
fn is_also_in_a_folder(name: &str, archives: &[ArchiveFacts]) -> bool {
    let in_folder = format!("/{name}");
    archives.iter().any(|archive| archive.name.ends_with(&in_folder))
}
