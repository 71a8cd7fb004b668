//! From the paths that a user gives to the inputs that they stand for.

use std::fs::File;
use std::io::{self, Read};
use std::path::{Path, PathBuf};

use walkdir::WalkDir;

use crate::analysis::snapshot::Snapshot;
use crate::error::{Error, Result};
use crate::input::Input;

/// Enough to tell a saved report from protobuf, in any encoding of text.
const SNIFFED_BYTES: u64 = 256;

pub fn is_standard_stream(path: &Path) -> bool {
    path == Path::new("-")
}

pub fn is_proto(path: &Path) -> bool {
    path.extension().is_some_and(|ending| ending.eq_ignore_ascii_case("proto"))
}

pub fn require_one_standard_input<'a>(paths: impl IntoIterator<Item = &'a PathBuf>) -> Result<()> {
    match paths.into_iter().filter(|path| is_standard_stream(path)).count() {
        2.. => Err(Error::usage("standard input (-) can be read only once")),
        _ => Ok(()),
    }
}

/// The paths in `folder` that the glob `pattern` matches. The glob crate's own search panics on a
/// name that is not UTF-8.
pub fn matching(folder: &Path, pattern: &str) -> Result<Vec<PathBuf>> {
    let options =
        glob::MatchOptions { require_literal_leading_dot: true, ..glob::MatchOptions::new() };
    let mut paths = vec![folder.to_owned()];
    for part in Path::new(pattern).components().map(|part| part.as_os_str().to_string_lossy()) {
        let name = glob::Pattern::new(&part).map_err(|cause| Error::usage(cause.to_string()))?;
        if glob::Pattern::escape(&part) == part {
            paths.iter_mut().for_each(|path| path.push(&*part));
            continue;
        }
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
    paths.retain(|path| path.exists());
    Ok(paths)
}

/// The files that `paths` stand for, sorted. Folders are searched, but not for hidden entries.
pub fn expand(paths: &[PathBuf]) -> Result<Vec<PathBuf>> {
    require_one_standard_input(paths)?;
    let mut files = Vec::new();
    for path in paths {
        if is_standard_stream(path) || !path.is_dir() {
            files.push(path.clone());
            continue;
        }
        let is_visible = |entry: &walkdir::DirEntry| {
            entry.depth() == 0 || !entry.file_name().as_encoded_bytes().starts_with(b".")
        };
        let before = files.len();
        for entry in WalkDir::new(path).follow_links(true).into_iter().filter_entry(is_visible) {
            let entry = entry.map_err(|cause| Error::unreadable(path.display(), cause))?;
            if entry.file_type().is_file() {
                files.push(entry.into_path());
            }
        }
        if files.len() == before {
            return Err(Error::usage(format!("the folder {} holds no files", path.display())));
        }
    }
    files.sort();
    Ok(files)
}

pub fn reader(path: &Path) -> Result<Box<dyn Read + Send>> {
    Ok(match is_standard_stream(path) {
        true => Box::new(io::stdin()),
        false => {
            Box::new(File::open(path).map_err(|cause| Error::unreadable(path.display(), cause))?)
        }
    })
}

pub fn input(path: &Path) -> Input<'static> {
    if is_standard_stream(path) { Input::reader(io::stdin()).named("-") } else { Input::file(path) }
}

/// Inputs, and the files that they read.
pub struct Inputs {
    pub inputs: Vec<Input<'static>>,
    pub files: Vec<PathBuf>,
}

impl Inputs {
    pub fn new(paths: &[PathBuf]) -> Result<Self> {
        let files = expand(paths)?;
        Ok(Self { inputs: files.iter().map(|file| input(file)).collect(), files })
    }
}

/// What `diff` and `--baseline` take.
pub enum Side {
    Saved(Snapshot),
    Inputs(Vec<Input<'static>>),
}

impl Side {
    /// `files` are what [`expand`] made of `path`.
    pub fn open(path: &Path, files: &[PathBuf]) -> Result<Self> {
        let [file] = files else {
            return Ok(Self::Inputs(files.iter().map(|file| input(file)).collect()));
        };
        let unreadable = |cause| Error::unreadable(file.display(), cause);
        let mut reader = reader(file)?;
        let mut bytes = Vec::new();
        reader.by_ref().take(SNIFFED_BYTES).read_to_end(&mut bytes).map_err(unreadable)?;
        if Snapshot::is_saved(&bytes) {
            reader.read_to_end(&mut bytes).map_err(unreadable)?;
            return Snapshot::parse(&bytes)
                .map(Self::Saved)
                .map_err(|error| error.within(file.display()));
        }
        // A pipe cannot be opened again, so it goes on from the bytes that were taken.
        Ok(Self::Inputs(vec![match file.is_file() && !is_standard_stream(path) {
            true => Input::file(file),
            false => Input::reader(io::Cursor::new(bytes).chain(reader))
                .named(file.display().to_string()),
        }]))
    }
}
