//! Finding the files in folders and by globs.

use std::path::{Component, Path, PathBuf};

use ahash::AHashSet;
use walkdir::WalkDir;

use super::Start;
use super::given::Given;
use crate::base::error::{Error, Result};
use crate::cli::files::is_standard_stream;

/// `path` with forward slashes.
pub fn name_of(path: &Path) -> String {
    let parts = path.components().filter(|part| *part != Component::CurDir);
    PathBuf::from_iter(parts).display().to_string().replace(std::path::MAIN_SEPARATOR, "/")
}

/// The files of `starts` in order of path, each once, without the run's `own` output in a folder.
/// Folders are searched, but not for hidden entries.
pub fn files(starts: &[Start], own: Option<PathBuf>) -> Result<Vec<Given>> {
    let mut found = Vec::new();
    for (start, base) in starts {
        let name = |path: &Path, base: &Path| name_of(path.strip_prefix(base).unwrap_or(path));
        let about = start.symlink_metadata().ok().filter(|_| !is_standard_stream(start));
        if !about.as_ref().is_some_and(|it| it.is_dir() || it.is_symlink() && start.is_dir()) {
            let base = base.as_deref().or(start.parent()).unwrap_or(Path::new(""));
            found.push((
                about.is_some_and(|it| it.is_symlink()),
                Given::new(start.clone(), name(start, base), false),
            ));
            continue;
        }
        let is_visible = |entry: &walkdir::DirEntry| {
            entry.depth() == 0 || !entry.file_name().as_encoded_bytes().starts_with(b".")
        };
        let before = found.len();
        for entry in WalkDir::new(start).follow_links(true).into_iter().filter_entry(is_visible) {
            match entry {
                Ok(entry) if entry.file_type().is_file() => {
                    let name = name(entry.path(), base.as_ref().unwrap_or(start));
                    found
                        .push((entry.path_is_symlink(), Given::new(entry.into_path(), name, true)));
                }
                // A link to a folder above leads to files that are reached anyway.
                Err(cause) if cause.loop_ancestor().is_none() => {
                    return Err(Error::unreadable(start.display(), cause));
                }
                _ => {}
            }
        }
        if found.len() == before {
            return Err(Error::usage(format!("the folder {} holds no files", start.display())));
        }
    }
    // A file that is reached twice goes by its own name, and not by that of a link.
    found.sort_by(|(a_is_link, a), (b_is_link, b)| {
        (a_is_link, a.path.as_os_str()).cmp(&(b_is_link, b.path.as_os_str()))
    });
    let (mut seen, mut folder) = (AHashSet::new(), (PathBuf::from("\0"), PathBuf::new()));
    found.retain(|(is_link, Given { path, is_member, .. })| {
        let (parent, file_name) =
            (path.parent().unwrap_or(path), path.file_name().unwrap_or_default());
        if parent.as_os_str() != folder.0.as_os_str() {
            folder = (
                parent.into(),
                Path::new(".").join(parent).canonicalize().unwrap_or_else(|_| parent.into()),
            );
        }
        let real = is_link
            .then(|| path.canonicalize().ok())
            .flatten()
            .unwrap_or_else(|| folder.1.join(file_name));
        !(*is_member && own.as_ref() == Some(&real)) && seen.insert(real.into_os_string())
    });
    let mut files: Vec<_> = found.into_iter().map(|(_, given)| given).collect();
    files.sort_by(|a, b| a.path.cmp(&b.path));
    Ok(files)
}

/// The paths in `folder` that the glob `pattern` matches, each with the fixed start of the glob.
/// The glob crate's own search panics on a name that is not UTF-8.
pub fn matching(folder: &Path, pattern: &str) -> Result<Vec<Start>> {
    let options =
        glob::MatchOptions { require_literal_leading_dot: true, ..glob::MatchOptions::new() };
    let (mut paths, mut fixed_start) = (vec![folder.to_owned()], None);
    for part in Path::new(pattern).components().map(|part| part.as_os_str().to_string_lossy()) {
        let name = glob::Pattern::new(&part).map_err(|cause| Error::usage(cause.to_string()))?;
        if glob::Pattern::escape(&part) == part {
            paths.iter_mut().for_each(|path| path.push(&*part));
            continue;
        }
        fixed_start = fixed_start.or(paths.first().cloned());
        let is_any_folder = part == "**";
        for parent in std::mem::take(&mut paths) {
            let start = Path::new(".").join(&parent);
            let is_wanted = |entry: &walkdir::DirEntry| {
                entry.depth() == 0
                    || name.matches_with(&entry.file_name().to_string_lossy(), options)
                        && (!is_any_folder || entry.path().is_dir())
            };
            let walk = WalkDir::new(&start)
                .follow_links(is_any_folder)
                .max_depth(if is_any_folder { usize::MAX } else { 1 });
            for entry in walk.into_iter().filter_entry(is_wanted).filter(|_| start.is_dir()) {
                let entry = entry.map_err(|cause| Error::unreadable(parent.display(), cause))?;
                let found = entry
                    .path()
                    .strip_prefix(&start)
                    .ok()
                    .filter(|_| is_any_folder || entry.depth() > 0);
                paths.extend(found.map(|it| parent.join(it)));
            }
        }
    }
    let existing = paths.into_iter().filter(|path| path.exists());
    Ok(existing.map(|path| (path, fixed_start.clone())).collect())
}
