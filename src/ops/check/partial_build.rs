//! Refusing to compare a part of a build with the baseline of the whole.
//!
//! `check out/s --baseline old` calls `out/s/m.pb` just `m.pb`. If `old` is a copy of `out`, then
//! its `m.pb` is another file, and a comparison with that could hide any growth.

use std::path::{Path, PathBuf};

use ahash::AHashSet;

use super::layout::Layout;
use super::measured::MeasuredFile;
use super::places::InputPlaces;
use crate::base::error::{Error, Result};
use crate::base::name_glob::with_its_folders;
use crate::base::remark::remark;
use crate::base::setting::Setting;
use crate::input::facts::folder_of;
use crate::ops::diff::Sides;

/// An error if an unpaired old file has the name that one of the `inputs` would have from a folder
/// further up. `paired` holds the indexes of the old files that are some input's baseline.
pub fn require_names_from_one_folder(
    old: &[MeasuredFile],
    paired: &AHashSet<usize>,
    inputs: &[MeasuredFile],
    places: &InputPlaces,
) -> Result<()> {
    for (index, file) in old.iter().enumerate() {
        let old_name = &file.facts.names.name;
        if !paired.contains(&index)
            && let Some(&input) = places.by_longer_name.get(old_name)
        {
            let input = &inputs[input].facts;
            return Err(Error::usage(remark![
                format!(
                    "{} is called {} here, but the baseline may call it {old_name}; give the folder \
                     that holds {old_name}, and choose files with ",
                    input.path, input.names.name,
                ),
                Setting::Include,
            ]));
        }
    }
    Ok(())
}

/// An error if the baseline fits a folder above the inputs as well as it fits the inputs.
pub fn require_no_better_folder(
    old: &[MeasuredFile],
    paired: &AHashSet<usize>,
    places: &InputPlaces,
    layout: &Layout,
) -> Result<()> {
    let Some(tops) = &layout.top_folders else { return Ok(()) };
    let is_found =
        |index: &usize| paired.contains(index) || layout.presence[*index].is_still_there();
    let found_count = (0..old.len()).filter(is_found).count();
    if found_count == 0 {
        require_no_subfolder_like(&tops.new, old)?;
    }
    for folder in folders_above(tops, places) {
        let mut in_common = Vec::from_iter(old.iter().map(|file| &*file.facts.names.name));
        in_common.retain(|name| folder.join(name).is_file());
        if found_count == 0 {
            // Every file may have a new name, as with hashes. The subfolders then still tell.
            in_common.extend(subfolder_only_in(folder, &tops.new, old));
        }
        if let Some(name) = in_common.first()
            && in_common.len() >= found_count
        {
            let folder =
                folder.strip_prefix(&places.working_folder.path).unwrap_or(folder).display();
            return Err(Error::usage(remark![
                format!(
                    "the baseline may be of the folder {folder}, since both have {name}; give \
                     {folder}, and choose files with "
                ),
                Setting::Include,
                ", or save a baseline of just these inputs",
            ]));
        }
    }
    Ok(())
}

/// An error if `given` is `out/s`, and the `old` side has a subfolder `s` that `given` lacks.
fn require_no_subfolder_like(given: &Path, old: &[MeasuredFile]) -> Result<()> {
    for file in old {
        let folder = folder_of(file.facts.names.in_given_folder());
        for subfolder in with_its_folders(folder) {
            if !subfolder.is_empty()
                && given.ends_with(subfolder)
                && !given.join(subfolder).is_dir()
            {
                return Err(Error::usage(remark![
                    format!(
                        "the inputs may be only the baseline's {subfolder}; give the folder that \
                         holds {subfolder}, and choose files with "
                    ),
                    Setting::Include,
                ]));
            }
        }
    }
    Ok(())
}

/// A top-level subfolder of the `old` side that `folder` has too, and that `other_folder` lacks.
fn subfolder_only_in<'o>(
    folder: &Path,
    other_folder: &Path,
    old: &'o [MeasuredFile],
) -> Option<&'o str> {
    for file in old {
        if let Some((subfolder, _)) = file.facts.names.name.split_once('/')
            && folder.join(subfolder).is_dir()
            && !other_folder.join(subfolder).is_dir()
        {
            return Some(subfolder);
        }
    }
    None
}

/// The folders above the inputs that a baseline from elsewhere could be a copy of.
fn folders_above<'t>(tops: &'t Sides<PathBuf>, places: &InputPlaces) -> Vec<&'t Path> {
    // An archive is a whole in itself, and `base/out` is plainly the counterpart of `out`.
    if places.has_archive || tops.old.file_name() == tops.new.file_name() {
        return Vec::new();
    }
    let mut folders = Vec::new();
    for folder in tops.new.ancestors().skip(1) {
        // The working folder may hold the sources that the build has copied, under the same names.
        if tops.old.starts_with(folder) || places.working_folder.path.starts_with(folder) {
            break;
        }
        folders.push(folder);
    }
    folders
}
