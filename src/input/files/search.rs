//! Finding the files at locations, each once however many names it has.

use std::fs::{File, Metadata};
use std::path::{Path, PathBuf};

use ahash::AHashMap;
use walkdir::WalkDir;

use super::loose_file::LooseFile;
use super::paths::{GIT_FOLDER, dangling_link, name_of, walk_failure, with_slashes};
use super::storage::Storage;
use super::{FileChoice, Location, zip_archive};
use crate::base::error::{Error, ErrorKind, Result};
use crate::base::remark::Remark;
use crate::input::{FileId, FileKind, Framing, kind};

/// One name of a file.
struct FoundName {
    file: LooseFile,
    /// Whether a symbolic link leads to the file under this name.
    is_link: bool,
}

/// The files at `locations`, in order of path. What was left out is added to `notes`.
pub fn find(
    locations: Vec<Location>,
    choice: &FileChoice,
    notes: &mut Vec<Remark>,
) -> Result<Vec<LooseFile>> {
    let mut found = Vec::new();
    for location in locations {
        match location.storage.paths() {
            [folder] if folder.is_dir() => {
                search_folder(&location, folder, choice, &mut found, notes)?;
            }
            _ => found.extend(given_file(location, choice)?),
        }
    }
    let mut files = one_for_each_file(found);
    for file in files.iter_mut().filter(|file| !file.is_member && file.kind == FileKind::Plain) {
        file.kind = kind_of(file, choice.framing)?;
        if file.kind == FileKind::Report {
            let keys = file.storage.look_at_head(kind::top_keys);
            file.top_keys = keys.map_err(|cause| Error::unreadable(&file.path, cause))?;
        }
    }
    Ok(files)
}

fn given_file(location: Location, choice: &FileChoice) -> Result<Option<FoundName>> {
    let Location { name: path, mut storage, base, kind, .. } = location;
    let mut name = path.clone();
    let mut id = FileId::unique();
    let mut is_link = false;
    if let Some(on_disk) = storage.paths().first().cloned() {
        let base = base.as_deref().or(on_disk.parent()).unwrap_or(Path::new(""));
        name = name_of(on_disk.strip_prefix(base).unwrap_or(&on_disk));
        is_link = on_disk.is_symlink();
        let metadata = match on_disk.metadata() {
            Ok(metadata) => metadata,
            Err(_) if is_link && !choice.takes(&name) => return Ok(None),
            Err(cause) if is_link => return Err(dangling_link(&path, cause)),
            Err(cause) => return Err(Error::unreadable(&path, cause)),
        };
        if metadata.is_file() {
            id = FileId::on_disk(&on_disk, &metadata);
            storage = Storage::Disk { paths: vec![on_disk], bytes: metadata.len() };
        } else {
            let pipe = File::open(&on_disk).map_err(|cause| Error::unreadable(&path, cause))?;
            storage = Storage::pipe(Box::new(pipe));
        }
    }
    let file = LooseFile {
        given_path: path.clone(),
        path,
        names: vec![name],
        id,
        is_member: false,
        kind,
        top_keys: Vec::new(),
        storage,
    };
    Ok(Some(FoundName { file, is_link }))
}

fn search_folder(
    location: &Location,
    folder: &Path,
    choice: &FileChoice,
    found: &mut Vec<FoundName>,
    notes: &mut Vec<Remark>,
) -> Result<()> {
    let base = location.base.as_deref().unwrap_or(folder);
    let name_in_base = |path: &Path| name_of(path.strip_prefix(base).unwrap_or(path));
    let id_of = |path: &PathBuf| Some(FileId::on_disk(path, &path.metadata().ok()?));
    let own_outputs = Vec::from_iter(choice.own_outputs.iter().filter_map(id_of));
    let git_folder = folder.join(GIT_FOLDER);
    if git_folder.symlink_metadata().is_ok() {
        notes.push(format!("{} is left out", git_folder.display()).into());
    }
    let found_before = found.len();
    // The depth of the outermost linked folder that the search is in.
    let mut linked_depth = None;
    let entries = WalkDir::new(folder).follow_links(true).into_iter();
    for entry in entries.filter_entry(|entry| entry.path() != git_folder) {
        let entry = match entry {
            Ok(entry) => entry,
            Err(cause) if is_harmless(&cause, choice, name_in_base) => continue,
            Err(cause) => return Err(walk_failure(&cause)),
        };
        // An entry that is no deeper than the linked folder lies outside it. (`None < Some(_)`.)
        if linked_depth >= Some(entry.depth()) {
            linked_depth = None;
        }
        if entry.path_is_symlink() && entry.depth() > 0 {
            linked_depth.get_or_insert(entry.depth());
        }
        if entry.file_type().is_file() {
            let metadata = entry.path().metadata();
            let metadata =
                metadata.map_err(|cause| Error::unreadable(entry.path().display(), cause))?;
            let name = name_in_base(entry.path());
            let file = member(location, entry.into_path(), name, &metadata);
            if !own_outputs.contains(&file.id) {
                found.push(FoundName { file, is_link: linked_depth.is_some() });
            }
        }
    }
    // An empty folder is an error, unless a glob has matched it. Only then is `base` set.
    if found.len() == found_before && location.base.is_none() {
        return Err(Error::usage(format!("the folder {} holds no files", folder.display())));
    }
    Ok(())
}

/// Whether the error `cause` can be ignored, because it hides no file that the run would read.
fn is_harmless(
    cause: &walkdir::Error,
    choice: &FileChoice,
    name_in_base: impl Fn(&Path) -> String,
) -> bool {
    // A link to one of its own ancestors leads to files that are reached anyway.
    if cause.loop_ancestor().is_some() {
        return true;
    }
    let Some(path) = cause.path() else { return false };
    if cause.depth() == 0 {
        return false;
    }
    let name = name_in_base(path);
    // A folder may hold files that are included, though its own name is not.
    if path.is_dir() { choice.excludes(&name) } else { !choice.takes(&name) }
}

fn member(location: &Location, path: PathBuf, name: String, metadata: &Metadata) -> LooseFile {
    LooseFile {
        path: with_slashes(&path),
        given_path: location.name.clone(),
        names: vec![name],
        id: FileId::on_disk(&path, metadata),
        is_member: true,
        kind: FileKind::Plain,
        top_keys: Vec::new(),
        storage: Storage::Disk { paths: vec![path], bytes: metadata.len() },
    }
}

/// Merges the entries that have the same file id. A file's real name comes before those of links.
fn one_for_each_file(mut found: Vec<FoundName>) -> Vec<LooseFile> {
    found.sort_by(|one, other| {
        (one.is_link, &one.file.path).cmp(&(other.is_link, &other.file.path))
    });
    let mut files = Vec::<LooseFile>::new();
    let mut index_by_id = AHashMap::new();
    for FoundName { file, .. } in found {
        let index = *index_by_id.entry(file.id.clone()).or_insert(files.len());
        let Some(first) = files.get_mut(index) else {
            files.push(file);
            continue;
        };
        // A file that the user has named is not a member, even if a given folder contains it too.
        first.is_member &= file.is_member;
        if !first.names.contains(&file.names[0]) {
            first.names.extend(file.names);
        }
        if let Storage::Disk { paths, .. } = &mut first.storage {
            paths.extend_from_slice(file.storage.paths());
        }
    }
    files.sort_by(|one, other| Path::new(&one.path).cmp(Path::new(&other.path)));
    files
}

fn kind_of(file: &LooseFile, framing: Framing) -> Result<FileKind> {
    let kind = file.storage.look_at_head(FileKind::of);
    let is_forced = framing != Framing::Auto;
    match kind.map_err(|cause| Error::unreadable(&file.path, cause))? {
        // Records of a forced framing may begin as a zip does, by chance.
        FileKind::Zip if !zip_archive::has_index(&file.storage) && is_forced => Ok(FileKind::Plain),
        FileKind::Zip if !file.storage.has_independent_readers() => {
            let message = format!(
                "{} is a zip archive, whose index is at its end; give it as a file, not a pipe",
                file.path
            );
            Err(Error::new(ErrorKind::Input, message))
        }
        kind => Ok(kind),
    }
}
