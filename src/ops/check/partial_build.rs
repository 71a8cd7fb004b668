//! Refusing to compare a part of a build with the baseline of the whole.
//!
//! `check out/s --baseline old` calls `out/s/m.pb` just `m.pb`. If `old` is a copy of `out`, then
//! its `m.pb` is another file, and a comparison with that could hide any growth.

use std::path::Path;

use ahash::AHashSet;

use super::layout::{Layout, Presence};
use super::measured::MeasuredFile;
use super::places::InputPlaces;
use crate::base::error::{Error, Result};
use crate::base::remark::remark;
use crate::base::setting::Setting;

/// An error if an old file that is no input's baseline may be one of the `inputs`, named from a
/// folder further up. `paired` holds the indexes of the other old files.
pub fn require_no_longer_name(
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

/// An error if a folder above the inputs has as many of the old files as the inputs' own folders
/// do. The baseline may then be of that folder.
pub fn require_no_better_folder(
    old: &[MeasuredFile],
    paired: &AHashSet<usize>,
    places: &InputPlaces,
    layout: &Layout,
) -> Result<()> {
    let is_found =
        |index: &usize| paired.contains(index) || layout.presence[*index].is_still_there();
    let found_count = (0..old.len()).filter(is_found).count();
    for folder in folders_above(places, layout) {
        let mut names = Vec::from_iter(old.iter().map(|file| &file.facts.names.name));
        names.retain(|name| folder.join(name).is_file());
        if let Some(name) = names.first()
            && names.len() >= found_count
        {
            let folder = folder.strip_prefix(&places.working_folder.0).unwrap_or(folder).display();
            return Err(Error::usage(remark![
                format!(
                    "the baseline may be of the folder {folder}, which has {name} as it does; give \
                     {folder}, and choose files with "
                ),
                Setting::Include,
                ", or save a baseline of just these inputs",
            ]));
        }
    }
    Ok(())
}

/// The folders above the inputs that a baseline from elsewhere could be a copy of.
fn folders_above<'l>(places: &InputPlaces, layout: &'l Layout) -> Vec<&'l Path> {
    let Some(tops) = &layout.top_folders else { return Vec::new() };
    // An archive is a whole in itself, and `base/out` is plainly the counterpart of `out`.
    if places.has_archive || tops.old.file_name() == tops.new.file_name() {
        return Vec::new();
    }
    let has_input_at_place = layout.presence.iter().any(|one| matches!(one, Presence::Input(_)));
    let is_compared_with_top = has_input_at_place || places.given_folders.contains(&tops.new);
    let mut folders = Vec::new();
    for folder in tops.new.ancestors() {
        // The working folder may hold the sources that the build has copied, under the same names.
        if tops.old.starts_with(folder) || places.working_folder.0.starts_with(folder) {
            break;
        }
        if folder != tops.new || !is_compared_with_top {
            folders.push(folder);
        }
    }
    folders
}
